use lindwurm_base::Name;
use lindwurm_vm::{ObjectId, Text};
use lindwurm_world::{Column, Store};

/// The file that a `path` field names, if any.
pub(crate) fn file_of(store: &Store, id: ObjectId, column: Column<Option<Text>>) -> Option<Name> {
    Name::existing(store.get(id, column)?.as_str()).filter(|path| !path.as_str().is_empty())
}

/// The Texture that an `[icon]` tag names.
pub(crate) fn icon_called(store: &Store, name: &str) -> Option<ObjectId> {
    store.global(Name::existing(name)?).filter(|&id| store.is_a(id, lindwurm_base::native!("Texture")))
}
