//! Spawners. Their entity parts are never made as parts; each copy is made from the same markup as a part would be.

use glam::Vec3;
use lindwurm_base::native;
use lindwurm_program::Size;
use lindwurm_vm::{Fault, Flat, NativeFrame, ObjectId, Objects, Outcome, Ref};

use crate::game::Run;
use crate::lifecycle::Batch;
use crate::natives::{Table, object_list};
use crate::{World, columns};

columns! {
    pub(super) struct SpawnerColumns for Spawner { area: Vec3, limit: i64, total: Option<i64>, made: i64, offspring: Ref }
}

pub(super) const NATIVES: Table = &[
    ("Spawner.make", make),
    ("Spawner.brood", |run, frame| {
        let (id, world) = (run.receiver(frame)?, &*run.world);
        run.machine.arguments(frame).give(object_list(world.offspring(id).map(|(copy, _)| copy).collect()))
    }),
];

fn make(run: &mut Run, frame: &NativeFrame) -> Outcome {
    let id = run.receiver(frame)?;
    let copy = run.world.make_copy(id)?;
    run.start_spawned();
    run.machine.arguments(frame).give(copy.unwrap_or_default())
}

impl World {
    /// The copies that are alive, each with its template's slot.
    pub(crate) fn offspring(&self, spawner: ObjectId) -> impl Iterator<Item = (ObjectId, usize)> {
        let all = self.words(spawner, self.columns.places.spawner.offspring).chunks_exact(2);
        all.map(|entry| (ObjectId(entry[0]), entry[1] as usize)).filter(|&(copy, _)| self.is_alive(copy))
    }

    pub(crate) fn set_offspring(&mut self, spawner: ObjectId, copies: Vec<(ObjectId, usize)>) {
        let words = copies.iter().flat_map(|&(copy, slot)| [copy.0, slot as u64]).collect();
        let list = Flat { len: copies.len(), words, refs: Vec::new() };
        self.set(spawner, self.columns.places.spawner.offspring, Ref::from_list(list));
    }

    pub(super) fn template_of(&self, holder: ObjectId, id: ObjectId) -> Option<usize> {
        self.is_a(holder, native!("Spawner"))
            .then(|| self.offspring(holder).find(|&(copy, _)| copy == id))?
            .map(|(_, slot)| slot)
    }

    /// The copy waits in `unstarted`.
    fn make_copy(&mut self, id: ObjectId) -> Outcome<Option<ObjectId>> {
        let (columns, program) = (self.columns.places.spawner, self.program.clone());
        let (made, limit) = (self.get(id, columns.made), self.get(id, columns.limit));
        // The dead are cleared away only when they might make the difference.
        let listed = self.words(id, columns.offspring).len() / 2;
        if (listed as i64 >= limit || listed.is_power_of_two()) && self.offspring(id).count() < listed {
            self.set_offspring(id, self.offspring(id).collect());
        }
        let is_full = self.words(id, columns.offspring).len() as i64 / 2 >= limit;
        if is_full || self.get(id, columns.total).is_some_and(|total| made >= total) || !self.is_live(id) {
            return Ok(None);
        }
        self.check_room()?;
        let slots = self.blueprint_of(&program, id).map(|blueprint| blueprint.parts()).unwrap_or_default();
        let parts = slots.iter().enumerate().filter_map(|(slot, part)| Some((slot, part.blueprint.as_ref()?)));
        let templates: Vec<_> = parts.filter(|(_, part)| self.is_deferred(id, part)).collect();
        let chosen = templates.get(self.below(templates.len() as u64) as usize);
        let &(slot, template) =
            chosen.ok_or_else(|| Fault::new("this Spawner has no entity in it to make copies of"))?;
        let (entity, mut batch) = (self.columns.entity, Batch::default());
        let copy = self.create(template, self.parent(id), id, &mut batch);
        let within = Vec3::from_array([(); 3].map(|()| self.chance() as f32 - 0.5)) * self.get(id, columns.area);
        let rotation = self.get(id, entity.rotation);
        self.put(copy, self.get(id, entity.position) + rotation * (within + self.get(copy, entity.position)));
        self.set(copy, entity.rotation, rotation * self.get(copy, entity.rotation));
        self.set(id, columns.made, made + 1);
        self.list_mut(id, columns.offspring)
            .push_blank(Size { words: 2, refs: 0 })
            .words
            .copy_from_slice(&[copy.0, slot as u64]);
        self.unstarted = self.finish(batch);
        Ok(Some(copy))
    }
}
