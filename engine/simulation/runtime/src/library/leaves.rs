//! The natives that run no code and that many objects call in every tick. The machine calls them from its inner loop.

use glam::{Quat, Vec3};
use lindwurm_vm::{Cell, CellMut, Fault, Host, ObjectId, Outcome, SchemaType, Word, declared, looking, with_arguments};
use lindwurm_world::turning::{facing_within, turned};
use lindwurm_world::{Pose, Store};

use crate::World;
use crate::native::Leaf;

/// As [`native_fn`](crate::native::native_fn), for a closure that takes the [`World`] and then the parameters.
macro_rules! leaf {
    ($key:literal, |$world:ident $(, $name:ident: $ty:ty)*| -> $result:ty $body:block) => {
        Leaf {
            key: $key,
            parameters: &[$(declared!($name: $ty)),*],
            result_fits: <$result as SchemaType>::fits,
            body: |$world, registers| with_arguments!(registers, ($($name: $ty),*), Outcome::<$result>::Ok($body)),
        }
    };
    ($key:literal, |$world:ident $(, $name:ident: $ty:ty)*| $body:expr) => {
        leaf!($key, |$world $(, $name: $ty)*| -> () { $body })
    };
}

pub(crate) const LEAVES: &[Leaf] = &[
    leaf!("Entity.world_position", |world, this: ObjectId| -> Vec3 { pose(&world.store, this)?.position }),
    leaf!("Entity.world_rotation", |world, this: ObjectId| -> Quat { pose(&world.store, this)?.rotation }),
    leaf!("Entity.forward", |world, this: ObjectId| -> Vec3 { pose(&world.store, this)?.rotation * Vec3::NEG_Z }),
    leaf!("Entity.parent", |world, this: ObjectId| -> ObjectId {
        entity_above(&world.store, this)?.unwrap_or(ObjectId::NONE)
    }),
    leaf!("Entity.rotate", |world, this: ObjectId, axis: Vec3, degrees: f32| rotate(world, this, axis, degrees)?),
    leaf!("Entity.look_at", |world, this: ObjectId, point: Vec3| look_at(world, this, point)?),
    leaf!("Entity.set_world_position", |world, this: ObjectId, point: Vec3| set_world_position(world, this, point)?),
    leaf!("Component.owner", |world, this: ObjectId| -> ObjectId {
        entity_above(&world.store, this)?.ok_or_else(|| Fault::new("this Tween is on no entity"))?
    }),
    leaf!("Game.tick_count", |world, _this: ObjectId| -> i64 { world.state.tick as i64 }),
    leaf!("random()", |world| -> f64 { world.state.random.share() }),
    leaf!("random(float,float)", |world, low: f64, high: f64| -> f64 {
        low + (high - low) * world.state.random.share()
    }),
];

#[inline]
fn pose(store: &Store, id: ObjectId) -> Outcome<Pose> {
    store.check_exists(id)?;
    Ok(store.pose(id))
}

#[inline]
fn entity_above(store: &Store, id: ObjectId) -> Outcome<Option<ObjectId>> {
    store.check_exists(id)?;
    Ok(store.entity_chain(store.parent(id)).next())
}

fn set_world_position(world: &mut World, id: ObjectId, point: Vec3) -> Outcome {
    world.store.check_exists(id)?;
    let within = world.store.to_parent_space(id, point, Quat::IDENTITY);
    let (position, _) = within.ok_or_else(|| Fault::new("a position cannot be NaN or infinite"))?;
    position.write(world.field_mut(id, world.store.entity_columns().position.index())?);
    Ok(())
}

fn look_at(world: &mut World, id: ObjectId, point: Vec3) -> Outcome {
    let store = &world.store;
    let Some(facing) = looking(point - pose(store, id)?.position, Vec3::Y) else { return Ok(()) };
    let rotation = facing_within(store.pose(store.parent(id)), facing).ok_or_else(not_finite)?;
    rotation.write(world.field_mut(id, store.entity_columns().rotation.index())?);
    Ok(())
}

#[inline(always)]
fn rotate(world: &mut World, id: ObjectId, axis: Vec3, degrees: f32) -> Outcome {
    if !degrees.is_finite() {
        return Err(not_finite());
    }

    let words = world.plain_field_mut::<2>(id, world.store.entity_columns().rotation.index())?;
    let rotation = turned(Quat::read(Cell::words(words)), axis, degrees).ok_or_else(not_finite)?;
    rotation.write(CellMut { words, refs: &mut [] });
    Ok(())
}

#[cold]
fn not_finite() -> Fault {
    Fault::new("a rotation cannot be NaN or infinite")
}
