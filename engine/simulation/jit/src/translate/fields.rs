//! Objects, and their fields as they lie in the store's columns.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use lindwurm_base::Name;
use lindwurm_program::code::Reg;
use lindwurm_vm::Flat;
use lindwurm_world::offsets as store;

use super::emitter::{Emitter, Region};
use super::lists::{element, require_below};
use super::paths::{Access, Cell};
use crate::context::Shared;
use crate::helpers::NO_PART;
use crate::offsets::RC_VALUE;

/// The address of an element of the `Vec` at an offset.
fn index_into(
    e: &mut Emitter,
    (holder, offset): (Value, usize),
    index: Value,
    bytes: usize,
    otherwise: Block,
) -> Value {
    let length = e.header(holder, offset as i32 + e.vec.len);
    require_below(e, index, length, otherwise);
    let data = e.header(holder, offset as i32 + e.vec.data);
    element(e, data, index, bytes as i64)
}

fn the_store(e: &mut Emitter) -> Value {
    e.header(e.context, offset_of!(Shared, store) as i32)
}

/// What the store knows of an object. It goes to `otherwise` if that is dead.
pub(super) fn record_of(e: &mut Emitter, object: Value, otherwise: Block) -> Value {
    let (store, mask) = (the_store(e), e.int(store::SLOT_MASK as i64));
    let slot = e.ins().band(object, mask);
    let record = index_into(e, (store, store::OBJECTS), slot, store::OBJECT_SIZE, otherwise);
    let id = e.header(record, store::ID as i32);
    let is_same = e.ins().icmp(IntCC::Equal, id, object);
    e.require(is_same, otherwise);
    record
}

fn number(e: &mut Emitter, record: Value, offset: usize) -> Value {
    let number = e.load(I32, Region::Headers, record, offset as i32);
    e.ins().uextend(I64, number)
}

fn byte(e: &mut Emitter, holder: Value, offset: usize) -> Value {
    e.load(I8, Region::Headers, holder, offset as i32)
}

pub(super) fn table_number(e: &mut Emitter, record: Value) -> Value {
    number(e, record, store::TABLE)
}

pub(super) fn is_alive(e: &mut Emitter, object: Reg) -> Value {
    let (object, answer, done) = (e.read_int(object), e.builder.declare_var(I8), e.builder.create_block());
    let no = e.ins().iconst(I8, 0);
    e.builder.def_var(answer, no);
    let record = record_of(e, object, done);
    let life = byte(e, record, store::LIFE);
    let is_alive = e.compare(IntCC::NotEqual, life, store::DYING.into());
    e.builder.def_var(answer, is_alive);
    e.jump(done);
    e.switch_to(done);
    e.builder.use_var(answer)
}

/// As `Store::begin_simple_write`. Marking the object twice does no harm, should the interpreter do the op after all.
fn begin_simple_write(e: &mut Emitter, record: Value, table: Value, column: Value) {
    let (layout, slow) = (e.header(table, store::LAYOUT as i32), e.slow());
    let facts =
        index_into(e, (layout, RC_VALUE as usize + store::LAYOUT_COLUMNS), column, store::COLUMN_LAYOUT_SIZE, slow);
    let (is_started, is_bound) = (byte(e, record, store::IS_STARTED), byte(e, facts, store::BOUND));
    e.require(is_started, slow);
    e.forbid(is_bound, slow);
    let (watched, unwatched) = (byte(e, facts, store::WATCHED), e.builder.create_block());
    e.require(watched, unwatched);
    let is_only_if_tagged = e.compare(IntCC::Equal, watched, store::WATCHED_IF_TAGGED.into());
    e.require(is_only_if_tagged, slow);
    let [own, below] = [store::TAGS, store::TAGS_BELOW].map(|tags| byte(e, record, tags));
    let tags = e.ins().bor(own, below);
    e.forbid(tags, slow);
    e.jump(unwatched);
    e.switch_to(unwatched);
    e.store(Region::Marks, is_started, record, store::IS_MODIFIED as i32);
}

/// A field as a row of its column.
pub(super) fn cell_of(e: &mut Emitter, object: Reg, column: usize, access: Access) -> Cell {
    let (object, fault) = (e.read_int(object), e.fault());
    let record = record_of(e, object, fault);
    let (store, table, column) = (the_store(e), table_number(e, record), e.int(column as i64));
    let table = index_into(e, (store, store::TABLES), table, store::TABLE_SIZE, fault);
    if access == Access::Write {
        begin_simple_write(e, record, table, column);
    }
    let column = index_into(e, (table, store::COLUMNS), column, store::COLUMN_SIZE, fault);
    if access == Access::Write {
        let unnamed = e.int(0);
        e.store(Region::Marks, unnamed, column, store::STAMP as i32);
    }
    Cell {
        holder: column,
        words: (store::VALUES + offset_of!(Flat, words)) as i32,
        refs: (store::VALUES + offset_of!(Flat, refs)) as i32,
        index: number(e, record, store::ROW),
    }
}

/// The address of a field, of which so many words are used.
pub(super) fn words_of(e: &mut Emitter, object: Reg, column: usize, used: u16, access: Access) -> Value {
    assert!(used <= e.node.field.words, "an op stays within its field");
    let (cell, fault) = (cell_of(e, object, column, access), e.fault());
    cell.address(e, cell.words, e.node.field.words, fault)
}

pub(super) fn part(e: &mut Emitter, to: Reg, object: Reg, index: u32) {
    let arguments = [e.context, e.read_int(object), e.int(index.into())];
    let (part, fault) = (e.call_helper(e.helpers.part, &arguments), e.fault());
    let is_missing = e.compare(IntCC::Equal, part, NO_PART);
    e.forbid(is_missing, fault);
    e.write(to, part);
}

pub(super) fn encloser(e: &mut Emitter, to: Reg, object: Reg, class: Option<Name>) {
    let arguments = [e.context, e.read_int(object), e.int(class.map_or(0, Name::to_word) as i64)];
    let encloser = e.call_helper(e.helpers.encloser, &arguments);
    e.write(to, encloser);
}
