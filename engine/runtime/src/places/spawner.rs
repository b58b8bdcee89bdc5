//! Spawners, which make copies of their templates over time.

use glam::Vec3;
use lindwurm_vm::{Fault, ObjectId, Outcome, Work};

use crate::lifecycle::Batch;
use crate::natives::Table;
use crate::{World, columns};

columns! { pub(super) struct SpawnerColumns for Spawner { area: Vec3, max_alive: i64, max_total: Option<i64>, made: i64 } }

pub(super) const NATIVES: Table = &[("Spawner.spawn_copy", |run, frame| {
    let id = run.receiver(frame)?;
    let copy = run.world.make_copy(id)?;
    if copy.is_none() {
        frame.spend(Work::Turns(run.world.listed_offspring(id)));
    }
    run.start_spawned();
    run.machine.arguments(frame).give(copy.unwrap_or_default())
})];

impl World {
    /// The copy waits in `unstarted`.
    fn make_copy(&mut self, id: ObjectId) -> Outcome<Option<ObjectId>> {
        let (columns, program) = (self.columns.places.spawner, self.program.clone());
        let (made, most) = (self.get(id, columns.made), self.get(id, columns.max_alive));
        let is_full = |world: &Self| world.listed_offspring(id) as i64 >= most;
        if is_full(self) {
            self.drop_dead_offspring(id);
        }
        if is_full(self) || self.get(id, columns.max_total).is_some_and(|total| made >= total) || !self.is_live(id) {
            return Ok(None);
        }
        self.check_room()?;
        let templates = self.templates(&program, id);
        let chosen = templates.get(self.below(templates.len() as u64) as usize);
        let (slot, template) =
            chosen.ok_or_else(|| Fault::new("this Spawner has no entity in it to make copies of"))?;
        let (entity, mut batch) = (self.columns.entity, Batch::default());
        let copy = self.create(template, self.parent(id), id, &mut batch);
        let within = Vec3::from_array([(); 3].map(|()| self.chance() as f32 - 0.5)) * self.get(id, columns.area);
        let rotation = self.get(id, entity.rotation);
        self.put(copy, self.get(id, entity.position) + rotation * (within + self.get(copy, entity.position)));
        self.set(copy, entity.rotation, rotation * self.get(copy, entity.rotation));
        self.set(id, columns.made, made + 1);
        self.add_offspring(id, copy, *slot);
        self.unstarted = self.finish(batch);
        Ok(Some(copy))
    }
}
