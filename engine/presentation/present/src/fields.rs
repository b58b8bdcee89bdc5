use lindwurm_base::Name;
use lindwurm_program::Value;
use lindwurm_vm::ObjectId;
use lindwurm_world::{Column, Store};

/// The file that a `path` field names, if any.
pub(crate) fn file_of(store: &Store, id: ObjectId, column: Column<Value>) -> Option<Name> {
    let path = store.get(id, column.shared());
    if path.is_empty() { None } else { Name::existing(path.text()) }
}
