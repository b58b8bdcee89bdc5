//! Reading and writing native fields in place.

use lindwurm_base::Name;
use lindwurm_program::Type;
use lindwurm_vm::{CellMut, Failure, Fault, Flat, ObjectId, Ref, Word};

use crate::world::slot;
use crate::{Column, World};

impl World {
    /// A cell whose change nobody is told of.
    #[inline]
    pub(crate) fn unwatched(&mut self, id: ObjectId, column: usize) -> CellMut<'_> {
        let object = &self.objects[slot(id)];
        self.tables[object.table as usize].cell_mut(object.row as usize, column)
    }

    /// Writes what the engine itself has worked out, and so need not hear of.
    #[inline]
    pub(crate) fn keep<T: Word>(&mut self, id: ObjectId, column: Column<T>, value: T) {
        value.write(self.unwatched(id, column.0));
    }

    #[inline]
    pub(crate) fn is(&self, id: ObjectId, column: Column<Option<Name>>, word: Name) -> bool {
        self.cell(id, column.0).words[0] == word.to_word()
    }

    pub fn text(&self, id: ObjectId, column: Column<Ref>) -> &str {
        self.cell(id, column.0).refs[0].text()
    }

    /// The items of a list that holds no strings, lists or maps.
    pub fn words(&self, id: ObjectId, column: Column<Ref>) -> &[u64] {
        self.cell(id, column.0).refs[0].words()
    }

    fn stride(&self, id: ObjectId, column: Column<Ref>) -> lindwurm_program::Size {
        if let Type::List(item) = &self.layout(id).columns[column.0].field.ty {
            item.size()
        } else {
            Default::default()
        }
    }

    pub(crate) fn item<T: Word>(&self, id: ObjectId, column: Column<Ref>, index: usize) -> Option<T> {
        let list = self.cell(id, column.0).refs[0].list().filter(|list| index < list.len)?;
        Some(T::read(list.cell(index, self.stride(id, column))))
    }

    pub(crate) fn list_mut(&mut self, id: ObjectId, column: Column<Ref>) -> &mut Flat {
        let CellMut { refs, .. } = self.cell_mut(id, column.0);
        refs[0].list_mut()
    }

    /// Takes items off the front of a list.
    pub(crate) fn drop_items(&mut self, id: ObjectId, column: Column<Ref>, count: usize) {
        if count > 0 {
            let stride = self.stride(id, column);
            let list = self.list_mut(id, column);
            list.keep_only(count..list.len, stride);
        }
    }

    /// Reports a run-time error that no code has made, once, at the nearest class or scene whose markup holds the object.
    pub(crate) fn complain(&mut self, id: ObjectId, why: String) {
        let outward =
            std::iter::successors(self.find(id), |inner| self.find(inner.encloser).or(self.find(inner.parent)));
        let item = |object: &crate::world::Object| {
            let own = Some(self.layout(object.id).class.item).filter(|item| !item.is_native());
            self.program.item(own.or(object.name.filter(|_| object.parent == ObjectId::NONE))?)
        };
        let place = outward.filter_map(item).map(|item| (item.name, item.anchor.at(item.span))).next();
        if self.failed_at.insert(place.map(|(_, place)| place).unwrap_or_default()) {
            let fault = Fault::new(format!("`{}` cannot go on: {why}", self.describe(id)));
            self.outbox.failures.push(Failure { fault, stack: place.into_iter().collect() });
        }
    }
}
