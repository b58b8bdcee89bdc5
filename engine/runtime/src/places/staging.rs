//! Making a holder's parts over several ticks, and waking them all in one. Chunks and prepared scenes both do.
//!
//! A part that waits is dormant: it is saved and takes in edits as any object does, and takes no part in the game. The
//! work of a tick is counted in objects and never in time, so it ends in the same tick on every machine.

use lindwurm_base::Name;
use lindwurm_program::{Blueprint, Value};
use lindwurm_vm::{ObjectId, Work};

use crate::World;
use crate::layout::Role;
use crate::lifecycle::{Batch, authored};
use crate::natives::{Table, getter};
use crate::watch::Concern;
use crate::world::Life;

pub(super) const NATIVES: Table = &[
    ("prepare(Scene)", |run, frame| {
        let scene = run.receiver(frame)?;
        if run.world.prepared != Some(scene) {
            run.world.prepare(Some(scene));
            frame.spend(Work::Turns(8 * run.world.ties(scene).parts.len()));
        }
        Ok(())
    }),
    ("Game.loading_progress", |run, frame| {
        getter(run, frame, |world, _| {
            frame.spend(Work::Items(world.staged_scene().map_or(0, |scene| world.ties(scene).parts.len())));
            world.progress()
        })
    }),
];

impl World {
    /// How many objects a tick may make or remove.
    pub(super) fn allowance(&self) -> i64 {
        self.get(self.game, self.columns.game.loading_budget).max(1)
    }

    /// Makes deferred parts, dormant, until none is missing or the allowance is spent. Says whether none is.
    pub(super) fn stage(&mut self, holder: ObjectId, allowance: &mut i64) -> bool {
        let (program, mut slot) = (self.program.clone(), 0);
        let Some(blueprint) = self.blueprint_of(&program, holder) else { return true };
        while let Some(empty) = self.ties(holder).parts[slot..].iter().position(|&part| part == ObjectId::NONE) {
            slot += empty + 1;
            let Some(part) = super::part_of(&blueprint, slot - 1) else { continue };
            if *allowance <= 0 {
                return false;
            }
            let (before, mut batch) = (self.next_serial, Batch::dormant());
            let id = self.create(&part, holder, holder, &mut batch);
            self.ties_mut(holder).parts[slot - 1] = id;
            self.ties_mut(id).unlinked = batch.has_links();
            self.finish(batch);
            *allowance -= (self.next_serial - before) as i64;
        }
        true
    }

    /// Writes again the values that name other parts, which may not have been there yet.
    fn relink(&mut self, id: ObjectId, blueprint: &Blueprint, batch: &mut Batch) {
        let layout = self.layout(id).clone();
        for number in (0..layout.columns.len()).filter(|&number| layout.columns[number].holds_objects) {
            let (value, mut names_any) = (authored(blueprint, &layout, number), false);
            value.map_objects(&mut |_| {
                names_any = true;
                Value::None
            });
            if names_any {
                self.write(id, number, value, batch);
            }
        }
        for (slot, part) in blueprint.parts().into_iter().enumerate() {
            let inner = self.ties(id).parts.get(slot).copied().filter(|&inner| self.find(inner).is_some());
            inner.zip(part.blueprint).into_iter().for_each(|(inner, part)| self.relink(inner, &part, batch));
        }
    }

    /// Wakes what is dormant below a holder, and gives those of them that have yet to start.
    pub(crate) fn wake(&mut self, holder: ObjectId) -> Vec<ObjectId> {
        let (program, mut batch) = (self.program.clone(), Batch::default());
        let mut blueprint = None;
        for slot in 0..self.ties(holder).parts.len() {
            let part = self.ties(holder).parts[slot];
            if self.find(part).is_some() && std::mem::take(&mut self.ties_mut(part).unlinked) {
                let outer = blueprint.get_or_insert_with(|| self.blueprint_of(&program, holder));
                let inner = outer.as_ref().and_then(|outer| super::part_of(outer, slot));
                inner.into_iter().for_each(|inner| self.relink(part, &inner, &mut batch));
            }
        }
        self.finish(batch);
        let (mut waiting, mut unstarted): (Vec<_>, _) = (self.raw_children(holder).collect(), Vec::new());
        while let Some(id) = waiting.pop() {
            if self.object(id).life == Life::Dormant {
                self.set_life(id, Life::Alive);
                unstarted.extend((!self.object(id).started).then_some(id));
                // What is in a chunk within a chunk waits for that one to load.
                let is_chunk = self.layout(id).concern == Concern::Chunk;
                waiting
                    .extend(self.raw_children(id).filter(|&child| !is_chunk || self.role(child) != Some(Role::Entity)));
            }
        }
        unstarted.sort_unstable();
        unstarted
    }

    /// Begins on a scene, and drops what has been made of another.
    pub(crate) fn prepare(&mut self, scene: Option<ObjectId>) {
        if self.prepared == scene {
            return;
        }
        if let Some(old) = self.prepared.filter(|&old| old != self.scene && self.find(old).is_some()) {
            self.raw_children(old).collect::<Vec<_>>().into_iter().for_each(|child| self.despawn(child));
            self.ties_mut(old).parts = Box::default();
        }
        (self.prepared, self.input.devices.fetched) = (scene, None);
        if let Some(scene) = scene.filter(|&scene| scene != self.scene) {
            let count = self.name(scene).and_then(|name| self.program.object(name)).map_or(0, |of| of.parts().len());
            self.ties_mut(scene).parts = vec![ObjectId::NONE; count].into();
        }
    }

    /// The scene that is being prepared, unless it is the one that runs.
    fn staged_scene(&self) -> Option<ObjectId> {
        self.prepared.filter(|&scene| scene != self.scene && self.find(scene).is_some())
    }

    pub(crate) fn stage_scene(&mut self, mut allowance: i64) {
        if let Some(scene) = self.staged_scene() {
            self.stage(scene, &mut allowance);
        }
    }

    fn progress(&self) -> f64 {
        let Some(scene) = self.staged_scene() else { return f64::from(self.prepared.is_some()) };
        let (parts, blueprint) = (&self.ties(scene).parts, self.blueprint_of(&self.program, scene));
        // Parts are made in order, and the slot of one that a subclass removes stays empty.
        let is_due = |&(slot, &part): &(usize, &ObjectId)| {
            part == ObjectId::NONE && blueprint.as_ref().is_some_and(|scene| super::part_of(scene, slot).is_some())
        };
        parts
            .iter()
            .enumerate()
            .find(is_due)
            .map_or(1.0, |(slot, _)| slot as f64 / parts.len() as f64)
            .min(self.fetched().into())
    }

    /// The scene whose assets will be needed next.
    pub fn prepared_scene(&self) -> Option<Name> {
        self.name(self.staged_scene()?)
    }
}
