//! Reading a class's objects row by row, for work on very many of them. What is handed out can go to other threads.

use std::marker::PhantomData;

use lindwurm_base::Name;
use lindwurm_vm::{Cell, ObjectId, Plain, Ref};

use crate::table::Table;
use crate::world::Selection;
use crate::{Column, World};

/// The objects of one concrete class, among them dormant and dying ones, and gaps.
#[derive(Clone, Copy)]
pub struct Rows<'a>(pub(crate) &'a Table);

/// One field of each row.
pub struct Values<'a, T>(&'a [u64], PhantomData<fn() -> T>);

impl<T: Plain> Values<'_, T> {
    #[inline(always)]
    pub fn at(&self, row: usize) -> T {
        T::read(Cell::words(&self.0[row * T::WORDS..][..T::WORDS]))
    }
}

impl<'a> Rows<'a> {
    pub fn ids(self) -> &'a [ObjectId] {
        &self.0.ids
    }

    pub fn values<T: Plain>(self, column: Column<T>) -> Values<'a, T> {
        Values(&self.0.columns[column.0].words, PhantomData)
    }

    pub fn refs(self, column: Column<Ref>) -> &'a [Ref] {
        &self.0.columns[column.0].refs
    }
}

impl World {
    /// Of a class and of each subclass that has live objects.
    pub fn rows(&self, class: Name) -> impl Iterator<Item = Rows<'_>> {
        let tables = self.select(Selection::Class(class));
        (0..tables.len()).map(move |at| &self.tables[tables[at]]).filter(|table| table.live > 0).map(Rows)
    }
}
