//! Reads fields whose values have a type of their own in Rust.

use lindwurm_base::Name;
use lindwurm_program::Value;
use lindwurm_runtime::{Column, ObjectId, World};

/// The Rust value for an enum field's word. `all` is in the order of the schema's enum.
pub(crate) fn variant<T: Copy>(world: &World, id: ObjectId, column: Column<Option<Name>>, all: &[T]) -> T {
    all[world.word_index(id, column)]
}

pub(crate) fn file_of(world: &World, id: ObjectId, column: Column<Value>) -> Option<Name> {
    world.value(id, column).as_str().and_then(Name::existing)
}
