//! The natives that run no code and that many objects call in every tick. The machine calls them from its inner loop.

use glam::{Quat, Vec3};
use lindwurm_vm::{Cell, CellMut, Fault, Host, ObjectId, Outcome, Registers, Word, looking, turn, with_arguments};

use crate::World;

type Leaf = fn(&mut World, &mut Registers) -> Outcome;

macro_rules! leaf {
    (|$world:ident $(, $name:ident: $ty:ty)*| $body:expr) => {
        |$world, registers| with_arguments!(registers, ($($name: $ty),*), $body)
    };
}

/// A leaf that only reads its receiver, which must not be dead.
macro_rules! getter {
    (|$world:ident, $id:ident| $body:expr) => {
        leaf!(|$world, $id: ObjectId| $world.existing($id).map(|_| $body))
    };
}

pub(crate) const LEAVES: &[(&str, Leaf)] = &[
    ("Entity.world_position", getter!(|world, id| world.pose(id).position)),
    ("Entity.world_rotation", getter!(|world, id| world.pose(id).rotation)),
    ("Entity.forward", getter!(|world, id| world.pose(id).rotation * Vec3::NEG_Z)),
    ("Entity.parent", getter!(|world, id| world.entity_chain(id).nth(1).unwrap_or_default())),
    ("Entity.rotate", leaf!(|world, id: ObjectId, axis: Vec3, degrees: f32| rotate(world, id, axis, degrees))),
    ("Entity.look_at", leaf!(|world, id: ObjectId, target: Vec3| look_at(world, id, target))),
    ("Entity.set_world_position", leaf!(|world, id: ObjectId, place: Vec3| set_world_position(world, id, place))),
    ("Component.owner", leaf!(|world, id: ObjectId| owner(world, id))),
    ("Game.tick_count", leaf!(|world, _game: ObjectId| Outcome::Ok(world.tick as i64))),
    ("random()", leaf!(|world| Outcome::Ok(world.chance()))),
    ("random(float,float)", leaf!(|world, low: f64, high: f64| Outcome::Ok(low + (high - low) * world.chance()))),
];

fn owner(world: &World, id: ObjectId) -> Outcome<ObjectId> {
    world.entity_chain(world.existing(id)?.parent).next().ok_or_else(|| Fault::new("this Tween is on no entity"))
}

fn set_world_position(world: &mut World, id: ObjectId, place: Vec3) -> Outcome {
    world.existing(id)?;
    let within = world.seen_from_parent(id, place, Quat::IDENTITY);
    let (position, _) = within.ok_or_else(|| Fault::new("a position cannot be NaN or infinite"))?;
    position.write(world.field_mut(id, world.columns.entity.position.0)?);
    Ok(())
}

fn look_at(world: &mut World, id: ObjectId, target: Vec3) -> Outcome {
    let parent = world.existing(id)?.parent;
    let Some(facing) = looking(target - world.pose(id).position, Vec3::Y) else { return Ok(()) };
    let rotation = world.pose(parent).rotation.conjugate() * facing;
    unit(rotation)?.write(world.field_mut(id, world.columns.entity.rotation.0)?);
    Ok(())
}

#[inline(always)]
fn rotate(world: &mut World, id: ObjectId, axis: Vec3, degrees: f32) -> Outcome {
    if !degrees.is_finite() {
        return Err(not_finite());
    }
    let by = turn(axis, degrees);
    let words = world.plain_field_mut::<2>(id, world.columns.entity.rotation.0)?;
    // The last turn's rounding is taken out, and not this one's, so that this need not wait for the product.
    (by * unit(Quat::read(Cell::words(words)))?).write(CellMut { words, refs: &mut [] });
    Ok(())
}

#[inline(always)]
fn unit(rotation: Quat) -> Outcome<Quat> {
    let excess = rotation.length_squared() - 1.0;
    match excess.abs() < 1e-4 {
        // This near to 1, a step of Newton's method is as exact as the root.
        true => Ok(rotation * (1.0 - excess / 2.0)),
        false if rotation.is_finite() => Ok(rotation.normalize()),
        false => Err(not_finite()),
    }
}

#[cold]
fn not_finite() -> Fault {
    Fault::new("a rotation cannot be NaN or infinite")
}
