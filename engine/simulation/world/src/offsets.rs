//! Where the store keeps what compiled script reads and writes, in bytes. That code does what `plain_cell`,
//! `begin_simple_write` and `is_alive` do, so a change to those is a change to it.

use std::mem::offset_of;

use lindwurm_vm::Flat;

use crate::layout::{Bound, ColumnLayout, Layout, Watched};
use crate::stamped::Stamped;
use crate::store::{Life, Object, Store};
use crate::table::Table;

pub const SLOT_MASK: u64 = (1 << crate::id::SLOT_BITS) - 1;

/// These two are `Vec`s.
pub const OBJECTS: usize = offset_of!(Store, objects);
pub const TABLES: usize = offset_of!(Store, tables);

pub const OBJECT_SIZE: usize = size_of::<Object>();
pub const ID: usize = offset_of!(Object, id);
/// These two have 32 bits.
pub const TABLE: usize = offset_of!(Object, table.0);
pub const ROW: usize = offset_of!(Object, row);
/// These five are bytes.
pub const LIFE: usize = offset_of!(Object, life);
pub const IS_STARTED: usize = offset_of!(Object, is_started);
pub const IS_MODIFIED: usize = offset_of!(Object, is_modified);
pub const TAGS: usize = offset_of!(Object, tags);
pub const TAGS_BELOW: usize = offset_of!(Object, tags_below);
pub const DYING: u8 = Life::Dying as u8;

pub const TABLE_SIZE: usize = size_of::<Table>();
/// An `Rc<Layout>`.
pub const LAYOUT: usize = offset_of!(Table, layout);
/// A `Vec`.
pub const COLUMNS: usize = offset_of!(Table, columns);

pub const COLUMN_SIZE: usize = size_of::<Stamped<Flat>>();
/// A `Flat`.
pub const VALUES: usize = Stamped::<Flat>::VALUE_OFFSET;
/// It has 64 bits. Whatever writes to the values, or to a list in them, sets it to zero.
pub const STAMP: usize = Stamped::<Flat>::STAMP_OFFSET;

/// A `Vec`.
pub const LAYOUT_COLUMNS: usize = offset_of!(Layout, columns);
pub const COLUMN_LAYOUT_SIZE: usize = size_of::<ColumnLayout>();
/// These two are bytes, and zero for a column that is never so.
pub const BOUND: usize = offset_of!(ColumnLayout, bound);
pub const WATCHED: usize = offset_of!(ColumnLayout, watched);
pub const WATCHED_IF_TAGGED: u8 = Watched::IfTagged as u8;

const _: () = assert!(Bound::No as u8 == 0 && Watched::Never as u8 == 0);

/// Fails to compile if one of these changes its type.
fn _types<'a>(store: &'a Store, object: &Object, table: &'a Table) -> impl Sized + 'a {
    let _: (u64, u32, u32, bool, bool, u8, u8) = (
        object.id.0,
        object.table.0,
        object.row,
        object.is_started,
        object.is_modified,
        object.tags,
        object.tags_below,
    );
    let typed: (&Vec<Object>, &Vec<Table>, &std::rc::Rc<Layout>) = (&store.objects, &store.tables, &table.layout);
    let more: (&Vec<Stamped<Flat>>, &Vec<ColumnLayout>) = (&table.columns, &table.layout.columns);
    (typed, more)
}
