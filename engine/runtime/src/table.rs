use std::rc::Rc;

use lindwurm_vm::{Cell, CellMut, Flat, ObjectId};

use crate::layout::Layout;

/// The objects of one concrete class, a column for each field. Rows stand in order of creation.
///
/// A row that is vacated stays as a gap, so that none moves during a tick; gaps are closed once they are half of all.
#[derive(Clone)]
pub(crate) struct Table {
    pub layout: Rc<Layout>,
    pub columns: Vec<Flat>,
    /// [`ObjectId::NONE`] in a gap.
    pub ids: Vec<ObjectId>,
    pub gaps: usize,
    /// How many of its objects are alive.
    pub live: usize,
}

impl Table {
    pub fn new(layout: Rc<Layout>) -> Self {
        Self { columns: vec![Flat::default(); layout.columns.len()], layout, ids: Vec::new(), gaps: 0, live: 0 }
    }

    /// Adds a row with the class's own values.
    pub fn push(&mut self, id: ObjectId) -> usize {
        self.columns
            .iter_mut()
            .zip(&self.layout.columns)
            .for_each(|(values, column)| values.push(column.blank.whole()));
        self.ids.push(id);
        self.ids.len() - 1
    }

    pub fn vacate(&mut self, row: usize) {
        self.ids[row] = ObjectId::NONE;
        self.gaps += 1;
    }

    #[inline]
    pub fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        self.columns[column].cell(row, self.layout.columns[column].size)
    }

    #[inline]
    pub fn cell_mut(&mut self, row: usize, column: usize) -> CellMut<'_> {
        self.columns[column].cell_mut(row, self.layout.columns[column].size)
    }

    pub fn objects(&self) -> impl Iterator<Item = ObjectId> {
        self.ids.iter().copied().filter(|&id| id != ObjectId::NONE)
    }

    /// Puts the rows that are no gaps in this order. If that is theirs already, the columns keep their memory.
    pub fn rearrange(&mut self, rows: &[usize]) {
        let only_closes_gaps = rows.is_sorted();
        for (values, column) in self.columns.iter_mut().zip(&self.layout.columns) {
            match only_closes_gaps {
                true => values.keep_only(rows.iter().copied(), column.size),
                false => *values = values.picked(rows.iter().copied(), column.size),
            }
        }
        match only_closes_gaps {
            true => self.ids.retain(|&id| id != ObjectId::NONE),
            false => self.ids = rows.iter().map(|&row| self.ids[row]).collect(),
        }
        self.gaps = 0;
    }
}
