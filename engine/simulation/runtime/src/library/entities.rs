//! The tree of entities, components and views.

use lindwurm_base::{Name, native};
use lindwurm_vm::{Cell, Fault, List, NativeFrame, ObjectId, Objects, Outcome, Work};
use lindwurm_world::{Role, Store};

use crate::native::{Existing, Native, native_fn};

pub(super) const NATIVES: &[Native] = &[
    native_fn!("Entity.parent=", |run, frame, this: Existing, value: ObjectId| {
        let is_suspended =
            |id| run.world.store.exists(id) && run.world.store.ancestors(id).any(|above| run.world.is_suspended(above));
        if !run.world.state.suspended.is_empty() && (is_suspended(this) || is_suspended(value)) {
            return Err(Fault::new("an entity cannot be moved into or out of a suspended scene"));
        }
        reparent(&mut run.world.store, this, value, frame)?;
    }),
    native_fn!("Entity.children", |run, frame, this: Existing| -> List<ObjectId> {
        let store = &run.world.store;
        frame.spend(Work::Turns(4 * store.all_children(this).count()));
        store.children(this).into_iter().filter(|&child| store.role(child) == Some(Role::Entity)).collect()
    }),
    native_fn!("Entity.component", |run, frame, this: Existing, of: Option<Name>| -> ObjectId {
        frame.spend(Work::Turns(2 * run.world.store.all_children(this).count()));
        of.and_then(|class| run.world.store.component(this, class)).unwrap_or(ObjectId::NONE)
    }),
    native_fn!("Entity.despawn", |run, _, this: Existing| run.world.store.despawn(this)),
    native_fn!("Component.despawn", |run, _, this: Existing| run.world.store.despawn(this)),
    native_fn!("View.despawn", |run, _, this: Existing| run.world.store.despawn(this)),
    native_fn!("Entity.click", |run, _, this: Existing| {
        run.send_with_components(this, native!("click"), Cell::default());
    }),
    native_fn!("View.click", |run, _, this: Existing| {
        run.send_with_components(this, native!("click"), Cell::default());
    }),
];

fn levels_below(store: &Store, id: ObjectId, frame: &NativeFrame) -> usize {
    frame.spend(Work::Turns(1));
    store.all_children(id).map(|child| 1 + levels_below(store, child, frame)).max().unwrap_or(0)
}

/// The entity keeps its `position` and `rotation`, which now count from the new parent.
fn reparent(store: &mut Store, id: ObjectId, wanted: ObjectId, frame: &NativeFrame) -> Outcome {
    let parent = if store.is_alive(wanted) { wanted } else { store.scene() };
    if store.entity_chain(parent).any(|above| above == id) {
        return Err(Fault::new("an entity cannot be below itself"));
    }
    if store.entity_chain(parent).count() >= store.entity_chain(id).count() {
        store.check_depth(parent, levels_below(store, id, frame))?;
    }
    store.set_modified(id, true);
    store.set_modified(store.parent(id), true);
    store.attach(id, parent);
    Ok(())
}
