use std::ops::Range;
use std::rc::Rc;

use lindwurm_vm::{Cell, CellMut, Flat, ObjectId};

use crate::layout::Layout;

/// The objects of one concrete class, a column for each field. Rows stand in order of creation.
///
/// A row that is vacated stays as a gap, so that none moves during a tick; once gaps are half of all, they are
/// closed, a few rows for each further one that is vacated, so that no tick pays for the whole table.
#[derive(Clone)]
pub(crate) struct Table {
    pub layout: Rc<Layout>,
    pub columns: Vec<Flat>,
    /// [`ObjectId::NONE`] in a gap.
    pub ids: Vec<ObjectId>,
    pub gaps: usize,
    /// While gaps are being closed: the run of them that is moving towards the end.
    closing: Option<Range<usize>>,
    /// How many of its objects are alive.
    pub live: usize,
}

impl Table {
    pub fn new(layout: Rc<Layout>) -> Self {
        Self {
            columns: vec![Flat::default(); layout.columns.len()],
            layout,
            ids: Vec::new(),
            gaps: 0,
            closing: None,
            live: 0,
        }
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

    #[inline(always)]
    pub fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        self.columns[column].cell(row, self.layout.columns[column].size)
    }

    #[inline(always)]
    pub fn cell_mut(&mut self, row: usize, column: usize) -> CellMut<'_> {
        self.columns[column].cell_mut(row, self.layout.columns[column].size)
    }

    pub fn objects(&self) -> impl Iterator<Item = ObjectId> {
        self.ids.iter().copied().filter(|&id| id != ObjectId::NONE)
    }

    /// Goes on closing gaps for so many rows, and tells of each object that has a new one. The memory is kept.
    pub fn close_gaps(&mut self, rows: usize, mut moved: impl FnMut(ObjectId, usize)) {
        let Some(run) = self.closing.take().or((self.gaps * 2 > self.ids.len()).then_some(0..0)) else { return };
        let (end, mut next) = (self.ids.len().min(run.end + rows), run.start);
        for (values, column) in self.columns.iter_mut().zip(&self.layout.columns) {
            values.move_down((run.end..end).filter(|&row| self.ids[row] != ObjectId::NONE), run.start, column.size);
        }
        for row in run.end..end {
            let id = std::mem::take(&mut self.ids[row]);
            if id != ObjectId::NONE {
                moved(id, next);
                (self.ids[next], next) = (id, next + 1);
            }
        }
        if end < self.ids.len() {
            return self.closing = Some(next..end);
        }
        self.columns.iter_mut().zip(&self.layout.columns).for_each(|(values, column)| values.resize(next, column.size));
        self.ids.truncate(next);
        self.gaps -= end - next;
    }

    /// Keeps these rows, in this order.
    pub fn rearrange(&mut self, rows: &[usize]) {
        for (values, column) in self.columns.iter_mut().zip(&self.layout.columns) {
            *values = values.picked(rows.iter().copied(), column.size);
        }
        self.ids = rows.iter().map(|&row| self.ids[row]).collect();
        (self.gaps, self.closing) = (0, None);
    }
}
