//! Making a holder's deferred parts over several ticks, and waking them all in one. Chunks and prepared scenes both do.
//!
//! A part that waits is dormant: it is saved and takes in edits as any object does, and takes no part in the game. The
//! work of a tick is counted in objects and never in time, so it ends in the same tick on every machine.

use lindwurm_program::Blueprint;
use lindwurm_vm::ObjectId;
use lindwurm_world::{Batch, Life, Role, Store, authored};

use crate::World;
use crate::blueprints::part_in_slot;
use crate::feature::class_hook;

impl World {
    /// Makes deferred parts, dormant, until none is missing or the allowance is spent. Says whether none is missing.
    pub(crate) fn stage(&mut self, holder: ObjectId, allowance: &mut i64) -> bool {
        let program = self.store.program().clone();
        let Some(blueprint) = self.blueprint_of(&program, holder) else { return true };
        for slot in 0..self.store.part_slots(holder).len() {
            if self.store.part_slots(holder)[slot] != ObjectId::NONE {
                continue;
            }
            let Some(part) = part_in_slot(&blueprint, slot) else { continue };
            if *allowance <= 0 {
                return false;
            }
            let before = self.store.next_serial();
            self.stage_part(holder, slot, &part);
            *allowance -= (self.store.next_serial().0 - before.0) as i64;
        }
        true
    }

    /// Makes the part of an empty slot, dormant.
    pub(crate) fn stage_part(&mut self, holder: ObjectId, slot: usize, part: &Blueprint) -> ObjectId {
        let mut batch = Batch::dormant();
        let id = self.store.create(part, holder, holder, &mut batch);
        self.store.part_slots_mut(holder)[slot] = id;
        self.store.set_unlinked(id, batch.has_pending_references());
        self.finish(batch);
        id
    }

    /// Wakes what is dormant below a holder, and gives those of them that have yet to start.
    pub(crate) fn wake(&mut self, holder: ObjectId) -> Vec<ObjectId> {
        self.link_parts(holder);
        let store = &mut self.store;
        let (mut waiting, mut unstarted): (Vec<_>, _) = (store.all_children(holder).collect(), Vec::new());
        while let Some(id) = waiting.pop() {
            if store.life(id) != Some(Life::Dormant) {
                continue;
            }
            store.set_life(id, Life::Alive);
            if !store.has_started(id) {
                unstarted.push(id);
            }
            let loads_by_itself = class_hook(store.layout(id), |hooks| hooks.is_loaded).is_some();
            let wakes_now = |&child: &ObjectId| !loads_by_itself || store.role(child) != Some(Role::Entity);
            waiting.extend(store.all_children(id).filter(wakes_now));
        }
        unstarted.sort_unstable();
        unstarted
    }

    /// Writes again the values that name other parts, which may not have been there when a part was made.
    fn link_parts(&mut self, holder: ObjectId) {
        if !self.store.part_slots(holder).iter().any(|&part| self.store.is_unlinked(part)) {
            return;
        }
        let (program, mut batch) = (self.store.program().clone(), Batch::default());
        let Some(blueprint) = self.blueprint_of(&program, holder) else { return };
        for slot in 0..self.store.part_slots(holder).len() {
            let part = self.store.part_slots(holder)[slot];
            if self.store.is_unlinked(part) {
                self.store.set_unlinked(part, false);
                if let Some(inner) = part_in_slot(&blueprint, slot) {
                    write_references(&mut self.store, part, &inner, &mut batch);
                }
            }
        }
        self.store.link(&mut batch);
    }

    /// Begins on a scene, and drops what has been made of another.
    pub(crate) fn prepare(&mut self, scene: Option<ObjectId>) {
        if self.state.prepared_scene == scene {
            return;
        }
        if let Some(old) = self.staged_scene() {
            self.store.despawn_children(old);
        }
        self.state.prepared_scene = scene;
        self.state.input.devices.fetched = None;
        if let Some(scene) = self.staged_scene() {
            let slots = self.blueprint_of(self.store.program(), scene).map_or(0, |blueprint| blueprint.parts().len());
            self.store.set_part_slots(scene, vec![ObjectId::NONE; slots]);
        }
    }

    /// The scene that is being prepared, unless it is the one that runs.
    pub(crate) fn staged_scene(&self) -> Option<ObjectId> {
        self.state.prepared_scene.filter(|&scene| scene != self.store.scene() && self.store.exists(scene))
    }

    pub(crate) fn stage_scene(&mut self, mut allowance: i64) {
        if let Some(scene) = self.staged_scene() {
            self.stage(scene, &mut allowance);
        }
    }

    /// How far the prepared scene and its assets have come, from 0 to 1.
    pub(crate) fn loading_progress(&self) -> f64 {
        let Some(scene) = self.staged_scene() else { return f64::from(self.state.prepared_scene.is_some()) };
        let (parts, blueprint) = (self.store.part_slots(scene), self.blueprint_of(self.store.program(), scene));
        // Parts are made in order, and the slot of one that a subclass removes stays empty.
        let is_missing = |&slot: &usize| {
            parts[slot] == ObjectId::NONE && blueprint.as_ref().is_some_and(|scene| part_in_slot(scene, slot).is_some())
        };
        let made = (0..parts.len()).find(is_missing).map_or(1.0, |slot| slot as f64 / parts.len() as f64);
        made.min(self.state.input.devices.fetched().into())
    }
}

/// Writes the authored values that name objects, of an object and of its parts.
fn write_references(store: &mut Store, id: ObjectId, blueprint: &Blueprint, batch: &mut Batch) {
    let layout = store.layout(id).clone();
    for column in (0..layout.columns.len()).filter(|&column| layout.columns[column].holds_objects) {
        let (value, mut names_any) = (authored(blueprint, &layout, column), false);
        value.visit_objects(&mut |_| names_any = true);
        if names_any {
            store.write_in_batch(id, column, value, batch);
        }
    }
    for (slot, part) in blueprint.parts().into_iter().enumerate() {
        let inner = store.part_slots(id).get(slot).copied().filter(|&inner| store.exists(inner));
        if let Some((inner, part)) = inner.zip(part.blueprint) {
            write_references(store, inner, &part, batch);
        }
    }
}
