//! A Repeater's copies. The RepeaterItem that is written in it is only their pattern, and is despawned at once. A copy
//! is made from its blueprint and has the Repeater as its encloser, so that its code sees all that the pattern's does.

use std::ops::Range;

use lindwurm_base::{MAX_OBJECTS, native};
use lindwurm_program::Blueprint;
use lindwurm_vm::ObjectId;
use lindwurm_world::{Batch, Store};

use super::ViewTree;
use crate::World;
use crate::bindings::Errors;
use crate::feature::TemplateCopy;
use crate::reload::Reload;
use crate::run::Run;

/// What a Repeater that is no List has at most: more than can be seen.
const MOST_COPIES: i64 = 10_000;
const MOST_ROWS: i64 = 1000;
/// Repeaters in Repeaters multiply.
const MOST_IN_ALL: usize = 50_000;

/// With its slot.
pub(super) fn pattern_of<'p>(repeater: &Blueprint<'p>) -> Option<(usize, Blueprint<'p>)> {
    let mut parts = repeater.parts().into_iter().enumerate().filter_map(|(slot, part)| Some((slot, part.blueprint?)));
    parts.rfind(|(_, part)| repeater.program.is_a(part.class.key, native!("RepeaterItem")))
}

impl ViewTree<'_> {
    /// In order of creation, which is that of their indexes.
    pub(super) fn copies_in(&self, repeater: ObjectId) -> Vec<ObjectId> {
        let store = self.store;
        let is_copy = |&id: &ObjectId| {
            store.is_live(id) && store.encloser(id) == repeater && !store.part_slots(repeater).contains(&id)
        };
        let mut copies: Vec<_> = store.all_children(repeater).filter(is_copy).collect();
        copies.sort_unstable();
        copies
    }

    /// How many items a Repeater has, in sight or not.
    pub fn item_count(&self, id: ObjectId) -> i64 {
        let count = self.store.get(id, self.columns.repeater.count).max(0);
        if self.store.is_a(id, native!("List")) {
            return count.max(self.store.item_count(id, self.columns.list.items) as i64);
        }
        count
    }
}

pub(super) fn copies_with_slot(world: &World, repeater: ObjectId, blueprint: &Blueprint) -> Vec<TemplateCopy> {
    let Some((slot, _)) = pattern_of(blueprint) else { return Vec::new() };
    world.views().copies_in(repeater).into_iter().map(|copy| (copy, slot)).collect()
}

/// Copies take in the edits of their pattern, as parts would.
pub(super) fn reload_copies<'p>(reload: &mut Reload<'p>, repeater: ObjectId, old: &Blueprint<'p>, new: &Blueprint<'p>) {
    let patterns = pattern_of(old).zip(pattern_of(new));
    for copy in reload.world.views().copies_in(repeater) {
        if let Some(((_, before), (_, after))) = &patterns {
            reload.object(copy, before, after);
            // The name is the pattern's.
            reload.world.store.set_name(copy, None);
        } else {
            reload.remove(copy, None, None);
        }
    }
}

/// The indexes that are to have a copy. A List is first scrolled to a new selection, and kept within its rows.
fn wanted_items(world: &mut World, id: ObjectId) -> Range<i64> {
    let count = world.views().item_count(id);
    if !world.store.is_a(id, native!("List")) {
        if count > MOST_COPIES {
            world.complain(id, format!("a Repeater has at most {MOST_COPIES} items; use a List for more"));
        }
        return 0..count.min(MOST_COPIES);
    }
    let (store, columns) = (&mut world.store, world.features.views.list);
    if count > 0 && store.get(id, columns.selected) >= count && !store.is_bound(id, columns.selected.index()) {
        store.set(id, columns.selected, count - 1);
    }
    let rows = store.get(id, columns.visible_rows).clamp(1, MOST_ROWS);
    let selected = store.get(id, columns.selected);
    let mut first = store.get(id, columns.scroll);
    if selected != store.get(id, columns.revealed) && (0..count).contains(&selected) {
        first = first.clamp(selected - rows + 1, selected);
        store.set(id, columns.revealed, selected);
    }
    first = first.min(count - rows).max(0);
    store.set(id, columns.scroll, first);
    first..count.min(first + rows)
}

fn despawn_patterns(store: &mut Store, repeater: ObjectId) {
    for slot in 0..store.part_slots(repeater).len() {
        let part = store.part_slots(repeater)[slot];
        if store.is_live(part) && store.is_a(part, native!("RepeaterItem")) {
            store.despawn(part);
        }
    }
}

/// Gives the objects that were made.
fn add_copies(world: &mut World, repeater: ObjectId, count: usize) -> Vec<ObjectId> {
    let room = MOST_IN_ALL.saturating_sub(world.store.count(native!("RepeaterItem")));
    if room < count {
        world.complain(repeater, format!("all Repeaters together have at most {MOST_IN_ALL} items"));
    }
    if room == 0 {
        return Vec::new();
    }
    let (program, mut batch) = (world.store.program().clone(), Batch::default());
    let Some((_, pattern)) = world.blueprint_of(&program, repeater).as_ref().and_then(pattern_of) else {
        return Vec::new();
    };
    for _ in 0..count.min(room) {
        if world.store.object_count() < MAX_OBJECTS {
            let copy = world.store.create(&pattern, repeater, repeater, &mut batch);
            // The name is the pattern's.
            world.store.set_name(copy, None);
        }
    }
    let mut created = world.finish(batch);
    for &id in &created {
        if world.store.is_a(id, native!("Repeater")) {
            despawn_patterns(&mut world.store, id);
        }
    }
    created.retain(|&id| world.store.is_live(id));
    created
}

/// Gives each Repeater its copies, and says whether any came, went or got another index.
pub(super) fn update(run: &mut Run) -> bool {
    let (index, mut has_changed) = (run.world.features.views.item.index, false);
    for repeater in run.world.store.all(native!("Repeater")) {
        let world = &mut *run.world;
        despawn_patterns(&mut world.store, repeater);
        if !world.store.is_live(repeater) || !world.store.has_started(repeater) {
            continue;
        }
        let wanted = wanted_items(world, repeater);
        let missing = wanted.clone().count().saturating_sub(world.views().copies_in(repeater).len());
        let created = if missing > 0 { add_copies(world, repeater, missing) } else { Vec::new() };
        has_changed |= !created.is_empty();
        for (copy, number) in world.views().copies_in(repeater).into_iter().zip(wanted.start..) {
            has_changed |= world.store.get(copy, index) != number || number >= wanted.end;
            world.store.set(copy, index, number);
            if number >= wanted.end {
                world.store.despawn(copy);
            }
        }
        let bindings = run.bindings_of(&created);
        run.evaluate_each(&bindings, Errors::Ignore);
        run.start(created);
    }
    has_changed
}

/// Whether a view is in a pattern, or in a copy whose item has just gone. Its bindings may fail, and that is no error.
pub(super) fn is_in_spare_row(run: &mut Run, id: ObjectId) -> bool {
    for item in run.world.views().chain(id).collect::<Vec<_>>() {
        let repeater = run.world.store.parent(item);
        if !run.world.store.is_a(item, native!("RepeaterItem")) || !run.world.store.is_a(repeater, native!("Repeater"))
        {
            continue;
        }
        // The Repeater's own bindings may not have had their turn yet.
        let bindings = run.bindings_of(&[repeater]);
        run.evaluate_each(&bindings, Errors::Ignore);
        let (store, views) = (&run.world.store, run.world.views());
        if store.part_slots(repeater).contains(&item)
            || store.get(item, views.columns.item.index) >= views.item_count(repeater)
        {
            return true;
        }
    }
    false
}
