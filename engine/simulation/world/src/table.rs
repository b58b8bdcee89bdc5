use std::marker::PhantomData;
use std::ops::Range;
use std::rc::Rc;

use lindwurm_vm::{Cell, CellMut, DeepCopier, Flat, ObjectId, Plain, Ref};

use crate::stamped::Stamped;
use crate::{Column, Layout};

/// The objects of one concrete class, a column for each field. Rows stand in order of creation.
///
/// A row that is vacated stays as a gap, so that none moves during a tick; once gaps are half of all, they are
/// closed, a few rows for each further one that is vacated, so that no tick pays for the whole table.
#[derive(Clone)]
pub struct Table {
    pub(crate) layout: Rc<Layout>,
    pub(crate) columns: Vec<Stamped<Flat>>,
    pub(crate) ids: Stamped<Vec<ObjectId>>,
    gaps: usize,
    /// While gaps are being closed: the run of them that is moving towards the end.
    closing: Option<Range<usize>>,
    /// No row before this one is alive. It only saves looking.
    pub(crate) first_live: std::cell::Cell<usize>,
    /// How many of its objects are alive.
    pub(crate) live: usize,
    /// The columns that some row [was given](crate::Store::given), or once was.
    pub(crate) given: crate::ColumnSet,
}

/// One field of each row. Unlike its table, this can go to other threads.
pub struct Values<'a, T>(&'a [u64], PhantomData<fn() -> T>);

impl<T: Plain> Values<'_, T> {
    #[inline(always)]
    pub fn at(&self, row: usize) -> T {
        T::read(Cell::words(&self.0[row * T::WORDS..][..T::WORDS]))
    }

    /// Whether these rows, of which there is at least one, all have the same bits.
    #[inline]
    pub fn are_alike(&self, rows: &std::ops::Range<usize>) -> bool {
        let words = &self.0[rows.start * T::WORDS..rows.end * T::WORDS];
        words[T::WORDS..] == words[..words.len() - T::WORDS]
    }
}

impl Table {
    /// Gives it strings, lists and maps of its own.
    pub(crate) fn detach_values(&mut self, copier: &mut DeepCopier) {
        self.columns.iter_mut().flat_map(|column| &mut column.unnoticed().refs).for_each(|value| copier.detach(value));
    }

    /// As a detached clone, but into the memory that it has, and only the columns that may differ.
    pub(crate) fn copy_from(&mut self, other: &Self, copier: &mut DeepCopier) {
        let (mut columns, mut ids) = (std::mem::take(&mut self.columns), std::mem::take(&mut self.ids));
        columns.resize_with(other.columns.len(), Stamped::default);
        for (own, theirs) in columns.iter_mut().zip(&other.columns) {
            own.follow(theirs, |own, theirs| {
                own.len = theirs.len;
                own.words.clone_from(&theirs.words);
                own.refs.clone_from(&theirs.refs);
                own.refs.iter_mut().for_each(|value| copier.detach(value));
            });
        }
        ids.follow(&other.ids, Vec::clone_from);
        let (layout, closing, first_live, given) =
            (other.layout.clone(), other.closing.clone(), other.first_live.clone(), other.given.clone());
        *self = Self { layout, columns, ids, closing, first_live, given, ..*other };
    }

    #[inline]
    pub fn layout(&self) -> &Rc<Layout> {
        &self.layout
    }

    /// Each row's object, dormant and dying ones too. A gap has [`ObjectId::NONE`].
    #[inline]
    pub fn ids(&self) -> &[ObjectId] {
        &self.ids
    }

    pub fn values<T: Plain>(&self, column: Column<T>) -> Values<'_, T> {
        Values(&self.columns[column.index()].words, PhantomData)
    }

    /// Each row's plain words, side by side.
    pub fn words(&self, column: usize) -> &[u64] {
        &self.columns[column].words
    }

    /// Each row's string, list or map.
    pub fn refs<T>(&self, column: Column<T>) -> &[Ref] {
        &self.columns[column.index()].refs
    }

    pub(crate) fn new(layout: Rc<Layout>) -> Self {
        Self {
            columns: layout.columns.iter().map(|_| Stamped::default()).collect(),
            layout,
            ids: Stamped::default(),
            gaps: 0,
            closing: None,
            live: 0,
            given: Default::default(),
            first_live: 0.into(),
        }
    }

    /// Adds a row with the class's own values.
    pub(crate) fn push(&mut self, id: ObjectId) -> usize {
        for (values, column) in self.columns.iter_mut().zip(&self.layout.columns) {
            values.push(column.blank.whole());
        }
        self.ids.push(id);
        self.ids.len() - 1
    }

    pub(crate) fn vacate(&mut self, row: usize) {
        debug_assert!(self.ids[row] != ObjectId::NONE, "the row is a gap already");
        self.ids[row] = ObjectId::NONE;
        self.gaps += 1;
    }

    #[inline(always)]
    pub(crate) fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        self.columns[column].cell(row, self.layout.columns[column].size)
    }

    #[inline(always)]
    pub(crate) fn cell_mut(&mut self, row: usize, column: usize) -> CellMut<'_> {
        self.columns[column].cell_mut(row, self.layout.columns[column].size)
    }

    pub fn objects(&self) -> impl Iterator<Item = ObjectId> {
        self.ids.iter().copied().filter(|&id| id != ObjectId::NONE)
    }

    /// Goes on closing gaps for so many rows, and tells of each object that has a new one. The memory is kept.
    pub(crate) fn close_gaps(&mut self, rows: usize, mut moved: impl FnMut(ObjectId, usize)) {
        let Some(run) = self.closing.take().or((self.gaps * 2 > self.ids.len()).then_some(0..0)) else { return };
        let (end, mut next) = (self.ids.len().min(run.end + rows), run.start);
        self.first_live.update(|row| row.min(run.start));
        for (values, column) in self.columns.iter_mut().zip(&self.layout.columns) {
            values.move_down((run.end..end).filter(|&row| self.ids[row] != ObjectId::NONE), run.start, column.size);
        }
        for row in run.end..end {
            let id = std::mem::take(&mut self.ids[row]);
            if id != ObjectId::NONE {
                moved(id, next);
                self.ids[next] = id;
                next += 1;
            }
        }
        if end < self.ids.len() {
            self.closing = Some(next..end);
            return;
        }
        for (values, column) in self.columns.iter_mut().zip(&self.layout.columns) {
            values.resize(next, column.size);
        }
        self.ids.truncate(next);
        self.gaps -= end - next;
        debug_assert_eq!(self.gaps, self.ids.len() - self.objects().count());
    }

    /// Keeps these rows, in this order.
    pub(crate) fn rearrange(&mut self, rows: &[usize]) {
        for (values, column) in self.columns.iter_mut().zip(&self.layout.columns) {
            **values = values.picked(rows.iter().copied(), column.size);
        }
        *self.ids = rows.iter().map(|&row| self.ids[row]).collect();
        self.gaps = 0;
        self.first_live.set(0);
        self.closing = None;
    }
}
