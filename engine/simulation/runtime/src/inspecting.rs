//! What an inspector asks of a world.

use lindwurm_base::Name;
use lindwurm_vm::ObjectId;
use lindwurm_world::Store;

use crate::World;

/// The live top-level objects that the project declares, by name.
pub fn top_level_objects(store: &Store) -> Vec<ObjectId> {
    let is_declared =
        |name: Name| !name.is_native() && store.program().item(name).is_some_and(|item| item.anchor.file().is_some());
    let mut all: Vec<_> = store.globals().filter(|&(name, id)| is_declared(name) && store.is_live(id)).collect();
    all.sort_unstable();
    all.into_iter().map(|(_, id)| id).collect()
}

/// The top-level object or spawned class whose markup holds an object, and the slots that lead down to it.
pub fn address_of(world: &World, id: ObjectId) -> Option<(Name, Vec<usize>)> {
    let store = &world.store;
    let encloser = store.exists(id).then(|| store.encloser(id))?;
    if !store.exists(encloser) {
        let own_name = store.name(id).filter(|&name| store.global(name) == Some(id));
        return Some((own_name.unwrap_or(store.layout(id).class.key), Vec::new()));
    }
    let (root, mut slots) = address_of(world, encloser)?;
    slots.push(world.slot_in_encloser(id, &world.blueprint_of(store.program(), encloser)?)?);
    Some((root, slots))
}
