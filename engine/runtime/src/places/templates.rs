//! What Spawners and LegendEntries share. Their entity parts are never made as parts; each copy is made from the same
//! markup as a part would be.

use lindwurm_base::native;
use lindwurm_program::{Blueprint, Program, Size};
use lindwurm_vm::{Flat, ObjectId, Objects, Ref};

use crate::natives::{Table, object_list};
use crate::{World, columns};

columns! { pub(super) struct HolderColumns for TemplateHolder { offspring: Ref } }

pub(super) const NATIVES: Table = &[("TemplateHolder.copies", |run, frame| {
    let (id, world) = (run.receiver(frame)?, &*run.world);
    run.machine.arguments(frame).give(object_list(world.offspring(id).map(|(copy, _)| copy).collect()))
})];

impl World {
    /// Each with its slot.
    pub(super) fn templates<'p>(&self, program: &'p Program, holder: ObjectId) -> Vec<(usize, Blueprint<'p>)> {
        let slots = self.blueprint_of(program, holder).map(|blueprint| blueprint.parts()).unwrap_or_default();
        let parts = slots.into_iter().enumerate().filter_map(|(slot, part)| Some((slot, part.blueprint?)));
        parts.filter(|(_, part)| self.is_deferred(holder, part)).collect()
    }

    /// The copies that are alive, each with its template's slot.
    pub(crate) fn offspring(&self, holder: ObjectId) -> impl Iterator<Item = (ObjectId, usize)> {
        let all = self.words(holder, self.columns.places.holder.offspring).chunks_exact(2);
        all.map(|entry| (ObjectId(entry[0]), entry[1] as usize)).filter(|&(copy, _)| self.is_alive(copy))
    }

    /// How many copies it lists, of which some may be dead.
    pub(super) fn listed_offspring(&self, holder: ObjectId) -> usize {
        self.words(holder, self.columns.places.holder.offspring).len() / 2
    }

    pub(crate) fn set_offspring(&mut self, holder: ObjectId, copies: Vec<(ObjectId, usize)>) {
        let words = copies.iter().flat_map(|&(copy, slot)| [copy.0, slot as u64]).collect();
        let list = Flat { len: copies.len(), words, refs: Vec::new() };
        self.set(holder, self.columns.places.holder.offspring, Ref::from_list(list));
    }

    pub(super) fn drop_dead_offspring(&mut self, holder: ObjectId) {
        if self.offspring(holder).count() < self.listed_offspring(holder) {
            self.set_offspring(holder, self.offspring(holder).collect());
        }
    }

    pub(super) fn add_offspring(&mut self, holder: ObjectId, copy: ObjectId, slot: usize) {
        if self.listed_offspring(holder).is_power_of_two() {
            self.drop_dead_offspring(holder);
        }
        let list = self.list_mut(holder, self.columns.places.holder.offspring);
        list.push_blank(Size { words: 2, refs: 0 }).words.copy_from_slice(&[copy.0, slot as u64]);
    }

    pub(super) fn template_of(&self, holder: ObjectId, id: ObjectId) -> Option<usize> {
        self.is_a(holder, native!("TemplateHolder"))
            .then(|| self.offspring(holder).find(|&(copy, _)| copy == id))?
            .map(|(_, slot)| slot)
    }
}
