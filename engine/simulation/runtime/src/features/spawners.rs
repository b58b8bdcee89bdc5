//! Spawners, which make copies of their templates. When they do is written in script, in the schema.

use glam::Vec3;
use lindwurm_vm::{Fault, ObjectId, Outcome, Work};
use lindwurm_world::{Batch, Binder, columns};

use super::templates::{give_position, templates_of};
use crate::World;
use crate::feature::{Declaration, Feature};
use crate::native::{Existing, native_fn};

columns! { struct SpawnerColumns for Spawner { area: Vec3, max_alive: i64, max_total: Option<i64>, made: i64 } }

#[derive(Clone)]
pub struct Spawners {
    columns: SpawnerColumns,
}

impl Feature for Spawners {
    const DECLARATION: Declaration = Declaration {
        natives: &[native_fn!("Spawner.spawn_copy", |run, frame, this: Existing| -> ObjectId {
            if !has_room(run.world, this) {
                frame.spend(Work::Turns(run.world.features.templates.listed_count(&run.world.store, this)));
                ObjectId::NONE
            } else {
                let (copy, created) = make_copy(run.world, this)?;
                run.start_with_bindings(created);
                copy
            }
        })],
        ..Declaration::EMPTY
    };

    fn bind(binder: &mut Binder) -> Self {
        Self { columns: SpawnerColumns::bind(binder.program()) }
    }
}

fn has_room(world: &mut World, spawner: ObjectId) -> bool {
    let (store, columns, templates) = (&mut world.store, world.features.spawners.columns, world.features.templates);
    let most = store.get(spawner, columns.max_alive);
    if templates.listed_count(store, spawner) as i64 >= most {
        templates.forget_dead_copies(store, spawner);
    }
    let is_spent = store.get(spawner, columns.max_total).is_some_and(|total| store.get(spawner, columns.made) >= total);
    (templates.listed_count(store, spawner) as i64) < most && !is_spent && store.is_live(spawner)
}

/// Gives the copy, and all objects that are to start with it.
fn make_copy(world: &mut World, spawner: ObjectId) -> Outcome<(ObjectId, Vec<ObjectId>)> {
    world.store.check_room()?;
    let program = world.store.program().clone();
    let templates = templates_of(world, &program, spawner);
    let (store, random, columns) = (&mut world.store, &mut world.state.random, world.features.spawners.columns);
    let Some((slot, template)) = templates.get(random.below(templates.len() as u64) as usize) else {
        return Err(Fault::new("this Spawner has no entity in it to make copies of"));
    };
    let (entity, mut batch) = (store.entity_columns(), Batch::default());
    let copy = store.create(template, store.parent(spawner), spawner, &mut batch);
    let offset = Vec3::from_array([(); 3].map(|()| random.share() as f32 - 0.5)) * store.get(spawner, columns.area);
    let rotation = store.get(spawner, entity.rotation);
    let position = store.get(spawner, entity.position) + rotation * (offset + store.get(copy, entity.position));
    give_position(store, copy, position);
    store.set(copy, entity.rotation, rotation * store.get(copy, entity.rotation));
    store.set(spawner, columns.made, store.get(spawner, columns.made) + 1);
    world.features.templates.add_copy(store, spawner, (copy, *slot));
    Ok((copy, world.finish(batch)))
}
