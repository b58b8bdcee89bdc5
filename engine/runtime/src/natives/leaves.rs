//! The natives that run no code and that many objects call in every tick. The machine calls them from its inner loop.

use glam::{Quat, Vec3};
use lindwurm_vm::{Arguments, Fault, Host, ObjectId, Outcome, Word, looking, turn};

use crate::World;

type Leaf = fn(&mut World, &mut Arguments) -> Outcome;

pub(crate) const LEAVES: &[(&str, Leaf)] = &[
    ("Entity.world_position", |world, a| a.give(world.pose(receiver(world, a)?).position)),
    ("Entity.world_rotation", |world, a| a.give(world.pose(receiver(world, a)?).rotation)),
    ("Entity.forward", |world, a| a.give(world.pose(receiver(world, a)?).rotation * Vec3::NEG_Z)),
    ("Entity.parent", |world, a| a.give(world.entity_chain(receiver(world, a)?).nth(1).unwrap_or_default())),
    ("Entity.rotate", |world, a| {
        let by = turn(a.get(1), a.get(2));
        change_rotation(world, a.get(0), |old| by * old)
    }),
    ("Entity.look_at", |world, a| {
        let id = receiver(world, a)?;
        let Some(facing) = looking(a.get::<Vec3>(1) - world.pose(id).position, Vec3::Y) else { return Ok(()) };
        let rotation = world.pose(world.parent(id)).rotation.conjugate() * facing;
        change_rotation(world, id, |_| rotation)
    }),
    ("Entity.move_to", |world, a| {
        let id = receiver(world, a)?;
        let place = world.seen_from_parent(id, a.get(1), Quat::IDENTITY);
        let (position, _) = place.ok_or_else(|| Fault::new("a position cannot be NaN or infinite"))?;
        position.write(world.field_mut(id, world.columns.entity.position.0)?);
        Ok(())
    }),
    ("Component.owner", |world, a| {
        let owner = world.entity_chain(world.parent(receiver(world, a)?)).next();
        a.give(owner.ok_or_else(|| Fault::new("this Tween is on no entity"))?)
    }),
    ("Game.tick_count", |world, a| a.give(world.tick as i64)),
    ("random()", |world, a| a.give(world.chance())),
    ("random(float,float)", |world, a| {
        let (low, high): (f64, f64) = (a.get(0), a.get(1));
        a.give(low + (high - low) * world.chance())
    }),
];

#[inline]
fn receiver(world: &World, arguments: &Arguments) -> Outcome<ObjectId> {
    world.existing(arguments.get(0)).map(|object| object.id)
}

#[inline]
fn change_rotation(world: &mut World, id: ObjectId, change: impl FnOnce(Quat) -> Quat) -> Outcome {
    let cell = world.field_mut(id, world.columns.entity.rotation.0)?;
    let rotation = change(Quat::read(lindwurm_vm::Cell::words(cell.words)));
    let excess = rotation.length_squared() - 1.0;
    match excess.abs() < 1e-4 {
        // This near to 1, a step of Newton's method is as exact as the root.
        true => (rotation * (1.0 - excess / 2.0)).write(cell),
        false if rotation.is_finite() => rotation.normalize().write(cell),
        false => return Err(Fault::new("a rotation cannot be NaN or infinite")),
    }
    Ok(())
}
