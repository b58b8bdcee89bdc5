//! When a chunk unloads, its entities go dormant. Those that are just as their markup has them are then removed, since
//! they can be made again; so only what the game has changed takes memory.

use lindwurm_base::native;
use lindwurm_program::Type;
use lindwurm_vm::{ObjectId, Objects, Word, values};
use lindwurm_world::{Life, Role, Store};

use super::ChunkColumns;

/// The entities directly in a chunk, which load and unload with it.
pub(super) fn contents(store: &Store, chunk: ObjectId) -> impl Iterator<Item = ObjectId> {
    store.all_children(chunk).filter(|&id| store.role(id) == Some(Role::Entity) && store.is_alive(id))
}

pub(super) fn put_to_sleep(store: &mut Store, columns: ChunkColumns, chunk: ObjectId) {
    store.set_unwatched(chunk, columns.loaded, false);
    let mut waiting = Vec::new();
    for top in contents(store, chunk).collect::<Vec<_>>() {
        waiting.push(top);
        while let Some(id) = waiting.pop() {
            if store.is_live(id) {
                store.set_life(id, Life::Dormant);
            }
            if store.is_a(id, native!("Chunk")) {
                store.set_unwatched(id, columns.loaded, false);
            }
            // Making it again would start it again.
            if store.is_modified(id) || store.layout(id).has_start_code {
                store.set_modified(top, true);
            }
            // An entity that is made again is another object, so one that a neighbour's field holds must stay.
            for named in objects_named_by(store, id) {
                let neighbour = store.ancestors(named).find(|&above| store.parent(above) == chunk);
                if let Some(neighbour) = neighbour.filter(|&neighbour| neighbour != top) {
                    store.set_modified(neighbour, true);
                }
            }
            waiting.extend(store.all_children(id));
        }
    }
}

/// Those that its fields hold, but for top-level ones where a field holds one object.
fn objects_named_by(store: &Store, id: ObjectId) -> Vec<ObjectId> {
    let mut named = Vec::new();
    for (index, column) in store.layout(id).columns.iter().enumerate().filter(|(_, column)| column.holds_objects) {
        if let Type::Object(_) = column.field.ty.without_optional() {
            let other = ObjectId::read(store.cell(id, index));
            if store.exists(other) && store.parent(other) != ObjectId::NONE {
                named.push(other);
            }
        } else {
            store.read(id, index).visit_objects(&mut |reference| named.push(values::live(reference)));
        }
    }
    named
}

/// Removes what can be made again, until the allowance is spent. Says whether nothing is left to remove.
pub(super) fn remove_spare(store: &mut Store, columns: ChunkColumns, chunk: ObjectId, allowance: &mut i64) -> bool {
    let (keeps_state, was_modified) = (store.get(chunk, columns.keeps_state), store.is_modified(chunk));
    let is_as_written = |id| !store.is_modified(id) && store.encloser(id) == chunk;
    let is_spare = |&id: &ObjectId| store.life(id) == Some(Life::Dormant) && (!keeps_state || is_as_written(id));
    let mut spare: Vec<_> = contents(store, chunk).filter(is_spare).collect();
    spare.sort_unstable();
    while *allowance > 0
        && let Some(id) = spare.pop()
    {
        let before = store.dying().len();
        store.despawn(id);
        *allowance -= (store.dying().len() - before) as i64;
        if let Some(slot) = store.part_slots_mut(chunk).iter_mut().rfind(|part| **part == id) {
            *slot = ObjectId::NONE;
        }
    }
    if !keeps_state && spare.is_empty() {
        // What play has despawned comes back too.
        for slot in 0..store.part_slots(chunk).len() {
            if !store.is_alive(store.part_slots(chunk)[slot]) {
                store.part_slots_mut(chunk)[slot] = ObjectId::NONE;
            }
        }
    }
    store.set_modified(chunk, was_modified);
    spare.is_empty()
}
