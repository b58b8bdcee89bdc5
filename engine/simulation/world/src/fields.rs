//! Reading and writing objects' fields.

use lindwurm_base::{Name, SchemaEnum};
use lindwurm_program::{Type, Value};
use lindwurm_vm::{Cell, CellMut, Enum, Fault, List, ObjectId, Outcome, Text, Word, values};

use crate::layout::Watched;
use crate::{Bound, Column, ColumnSet, Life, Role, Store, TableId, slot_of};

impl Store {
    #[inline(always)]
    pub fn cell(&self, id: ObjectId, column: usize) -> Cell<'_> {
        let object = self.object(id);
        self.table(object.table).cell(object.row as usize, column)
    }

    /// A cell to write to. The object counts as modified, and those who watch the column are told.
    #[inline]
    pub fn cell_mut(&mut self, id: ObjectId, column: usize) -> CellMut<'_> {
        self.object_mut(id).is_modified = true;
        self.note_write(id, column);
        self.cell_unwatched(id, column)
    }

    /// A cell to write to without anyone's being told.
    #[inline]
    pub fn cell_unwatched(&mut self, id: ObjectId, column: usize) -> CellMut<'_> {
        let object = self.object(id);
        let (table, row) = (object.table, object.row);
        self.tables[table.index()].cell_mut(row as usize, column)
    }

    /// The object must be of the column's class.
    #[inline(always)]
    pub fn get<T: Word>(&self, id: ObjectId, column: Column<T>) -> T {
        debug_assert_eq!(self.layout(id).columns[column.index()].size, T::SIZE, "the column is another class's");
        T::read(self.cell(id, column.index()))
    }

    /// Writes a field as [`Self::cell_mut`] does.
    #[inline]
    pub fn set<T: Word>(&mut self, id: ObjectId, column: Column<T>, value: T) {
        value.write(self.cell_mut(id, column.index()));
    }

    /// Writes what the engine itself has worked out, and so need not hear of.
    #[inline]
    pub fn set_unwatched<T: Word>(&mut self, id: ObjectId, column: Column<T>, value: T) {
        value.write(self.cell_unwatched(id, column.index()));
    }

    #[inline]
    pub fn word<T: SchemaEnum>(&self, id: ObjectId, column: Column<Enum<T>>) -> T {
        self.get(id, column).0
    }

    pub fn text(&self, id: ObjectId, column: Column<Text>) -> &str {
        self.cell(id, column.index()).refs[0].text()
    }

    /// The items of a list that holds no strings, lists or maps, as they lie.
    pub fn words<T>(&self, id: ObjectId, column: Column<List<T>>) -> &[u64] {
        self.cell(id, column.index()).refs[0].words()
    }

    pub fn items<T: Word>(&self, id: ObjectId, column: Column<List<T>>) -> impl DoubleEndedIterator<Item = T> + Clone {
        self.cell(id, column.index()).refs[0].items(T::SIZE).map(T::read)
    }

    pub fn item_count<T>(&self, id: ObjectId, column: Column<List<T>>) -> usize {
        self.cell(id, column.index()).refs[0].list_len()
    }

    pub fn push_item<T: Word>(&mut self, id: ObjectId, column: Column<List<T>>, item: T) {
        item.write(self.cell_mut(id, column.index()).refs[0].list_mut().push_blank(T::SIZE));
    }

    /// Takes items off the front of a list.
    pub fn drop_items<T: Word>(&mut self, id: ObjectId, column: Column<List<T>>, count: usize) {
        if count > 0 {
            let CellMut { refs, .. } = self.cell_mut(id, column.index());
            let list = refs[0].list_mut();
            list.move_down(count..list.len, 0, T::SIZE);
            list.resize(list.len - count, T::SIZE);
        }
    }

    pub fn value(&self, id: ObjectId, column: Column<Value>) -> Value {
        self.read(id, column.index())
    }

    pub fn field_type(&self, id: ObjectId, column: usize) -> &Type {
        &self.layout(id).columns[column].field.ty
    }

    pub fn read(&self, id: ObjectId, column: usize) -> Value {
        values::read(self.cell(id, column), self.field_type(id, column), self)
    }

    /// The stored fields from a column on, each with its type and value.
    pub fn fields_from(&self, id: ObjectId, first: usize) -> impl Iterator<Item = (Name, &Type, Value)> {
        let columns = self.layout(id).columns.iter().enumerate().skip(first);
        columns.map(move |(index, column)| (column.field.key, &column.field.ty, self.read(id, index)))
    }

    /// Every stored field with its type and value.
    pub fn fields(&self, id: ObjectId) -> impl Iterator<Item = (Name, &Type, Value)> {
        self.fields_from(id, 0)
    }

    /// The columns that `spawn` gave a value, which then no edit of a default reaches.
    pub fn given(&self, id: ObjectId) -> &ColumnSet {
        &self.links(id).given
    }

    pub fn mark_given(&mut self, id: ObjectId, column: usize) {
        self.links_mut(id).given.insert(column);
        let table = self.table_of(id);
        self.tables[table.index()].given.insert(column);
    }

    pub(crate) fn set_given(&mut self, id: ObjectId, given: ColumnSet) {
        let table = self.table_of(id);
        self.tables[table.index()].given.extend(&given);
        self.links_mut(id).given = given;
    }

    /// Exchanges all the words of a column for as many others, without anyone's being told.
    pub fn swap_words(&mut self, table: TableId, column: usize, words: &mut Vec<u64>) {
        let own = &mut self.tables[table.index()].columns[column].words;
        assert_eq!(own.len(), words.len(), "a column has a value for each row");
        std::mem::swap(own, words);
    }

    /// Gives each row its class's value, but for the objects that were [given](Self::given) one, and these.
    pub fn reset_column(&mut self, table: TableId, number: usize, except: &[ObjectId]) {
        let (rows, layout) = (self.table(table), self.table(table).layout.clone());
        let column = &layout.columns[number];
        let mut kept: Vec<_> = except.iter().map(|&id| self.object(id).row as usize).collect();
        if rows.given.contains(number) {
            kept.extend(
                rows.objects().filter(|&id| self.given(id).contains(number)).map(|id| self.object(id).row as usize),
            );
        }
        kept.push(rows.ids.len());
        kept.sort_unstable();
        kept.dedup();
        let mut first = 0;
        for end in kept {
            self.tables[table.index()].columns[number].fill(first..end, column.blank.whole());
            for row in (first..end).take_while(|_| column.watched != Watched::Never) {
                let id = self.table(table).ids[row];
                if id != ObjectId::NONE {
                    self.note_write(id, number);
                }
            }
            first = end + 1;
        }
    }

    /// Whether a binding of the object, or of one that encloses it, gives the column its value.
    pub fn is_bound(&self, id: ObjectId, column: usize) -> bool {
        let column = &self.layout(id).columns[column];
        let binds = |holder: ObjectId| {
            let mut bindings = self.layout(holder).bindings.iter().map(|(_, binding)| binding);
            bindings
                .any(|binding| binding.field == column.field.key && self.part_at(holder, &binding.parts) == Some(id))
        };
        match column.bound {
            Bound::No => false,
            Bound::Yes => true,
            Bound::InSomeParts => self.enclosers(id).any(binds),
        }
    }

    /// The guards of an assignment that the compiler cannot judge.
    ///
    /// # Errors
    /// If the object is dead or a scene that is not loaded, or the field is bound.
    pub fn check_assignable(&self, id: ObjectId, column: usize) -> Outcome {
        self.check_exists(id)?;
        if self.is_bound(id, column) {
            let field = self.layout(id).columns[column].field.key;
            return Err(Fault::new(format!("this object's `{field}` is bound, so it cannot be assigned")));
        }
        if self.object(id).life == Life::Dormant && self.layout(id).role == Role::Scene {
            let scene = self.describe(id);
            return Err(Fault::new(format!(
                "`{scene}` is not loaded, and `load` will start it afresh; keep the value in a field of the Game"
            )));
        }
        Ok(())
    }

    /// A cell to write to as a script's assignment does.
    ///
    /// # Errors
    /// See [`Self::check_assignable`].
    #[inline]
    pub fn assign(&mut self, id: ObjectId, column: usize) -> Outcome<CellMut<'_>> {
        if !self.begin_simple_write(id, column) {
            self.check_assignable(id, column)?;
            self.object_mut(id).is_modified = true;
            self.note_write(id, column);
        }
        Ok(self.cell_unwatched(id, column))
    }

    /// Most assignments need no guard, and nobody watches them. If this is one, all is done but the unwatched write.
    #[inline(always)]
    pub fn begin_simple_write(&mut self, id: ObjectId, column: usize) -> bool {
        let Some(object) = self.objects.get_mut(slot_of(id)).filter(|object| object.id == id) else { return false };
        let column = &self.tables[object.table.index()].layout.columns[column];
        let is_unwatched = match column.watched {
            Watched::Never => true,
            Watched::IfTagged => object.tags | object.tags_below == 0,
            Watched::Always => false,
        };
        let is_simple = is_unwatched && object.is_started && column.bound == Bound::No;
        if is_simple {
            object.is_modified = true;
        }
        is_simple
    }

    /// A field whose type takes exactly so many words.
    #[inline(always)]
    pub fn plain_cell<const WORDS: usize>(&self, id: ObjectId, column: usize) -> &[u64; WORDS] {
        let object = self.object(id);
        &self.table(object.table).columns[column].words.as_chunks().0[object.row as usize]
    }

    #[inline(always)]
    pub fn plain_cell_unwatched<const WORDS: usize>(&mut self, id: ObjectId, column: usize) -> &mut [u64; WORDS] {
        let object = self.object(id);
        let (table, row) = (object.table, object.row);
        &mut self.tables[table.index()].columns[column].words.as_chunks_mut().0[row as usize]
    }
}
