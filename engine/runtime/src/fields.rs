//! Reading and writing native fields in place.

use lindwurm_base::Name;
use lindwurm_program::Type;
use lindwurm_vm::{CellMut, Failure, Fault, Flat, ObjectId, Ref, Word};

use crate::world::slot;
use crate::{Column, World};

/// Many objects can fail in the same way, each under its own name.
const MOST_COMPLAINTS: usize = 100;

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
            list.move_down(count..list.len, 0, stride);
            list.resize(list.len - count, stride);
        }
    }

    /// Reports a run-time error that no code has made, once, at the nearest class or scene whose markup holds the object.
    pub(crate) fn complain(&mut self, id: ObjectId, why: String) {
        let outward = std::iter::successors(self.find(id), |inner| {
            self.find(self.ties(inner.id).encloser).or(self.find(inner.parent))
        });
        let item = |object: &crate::world::Object| {
            let own = Some(self.layout(object.id).class.item).filter(|item| !item.is_native());
            self.program.item(own.or(self.name(object.id).filter(|_| object.parent == ObjectId::NONE))?)
        };
        let place = outward.filter_map(item).map(|item| (item.name, item.anchor.at(item.span))).next();
        let message = format!("`{}`: {why}", self.describe(id));
        if self.complaints.len() < MOST_COMPLAINTS && self.complaints.insert(message.clone()) {
            let is_last = self.complaints.len() == MOST_COMPLAINTS;
            let more = if is_last {
                format!("; after these {MOST_COMPLAINTS}, no more such errors are shown")
            } else {
                String::new()
            };
            self.outbox
                .failures
                .push(Failure { fault: Fault::new(message + &more), stack: place.into_iter().collect() });
        }
    }

    /// Reports a native field that code has taken below its least, such as a negative size. Its reader makes do.
    pub(crate) fn check_least(&mut self, id: ObjectId) {
        let is_nonsense = |(number, column): (usize, &crate::layout::ColumnLayout)| {
            let (least, cell) = (column.field.min? as f32, self.cell(id, number));
            let lowest = match column.field.ty {
                Type::Float => f32::read(cell),
                Type::Int => i64::read(cell) as f32,
                Type::Vector(vector) => {
                    glam::Vec4::read(cell).to_array().into_iter().take(vector.lanes().len()).reduce(f32::min)?
                }
                _ => return None,
            };
            (lowest < least && column.field.key.is_native())
                .then(|| format!("`{}` must be at least {least}", column.field.key))
        };
        if let Some(why) = self.layout(id).columns.iter().enumerate().find_map(is_nonsense) {
            self.complain(id, why);
        }
    }
}
