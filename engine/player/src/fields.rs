//! Reads fields whose values have a type of their own in Rust.

use lindwurm_base::Name;
use lindwurm_program::Value;
use lindwurm_runtime::{Column, ObjectId, Word, World};
use lindwurm_vm::{Cell, CellMut};

/// The Rust value for an enum field's word. `all` is in the order of the schema's enum.
pub(crate) fn variant<T: Copy>(world: &World, id: ObjectId, column: Column<Option<Name>>, all: &[T]) -> T {
    all[world.word_index(id, column)]
}

pub(crate) fn file_of(world: &World, id: ObjectId, column: Column<Value>) -> Option<Name> {
    Some(world.get(id, column.unread())).filter(|path| !path.is_empty()).and_then(|path| Name::existing(path.text()))
}

/// A struct whose members each take one word.
pub(crate) struct Members<const N: usize>(pub [u64; N]);

impl<const N: usize> Word for Members<N> {
    fn read(cell: Cell) -> Self {
        Self(std::array::from_fn(|member| cell.words[member]))
    }

    fn write(self, cell: CellMut) {
        cell.words[..N].copy_from_slice(&self.0);
    }
}
