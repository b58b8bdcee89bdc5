use glam::{Quat, Vec3};
use lindwurm_base::{MAX_NESTING, Name, native};
use lindwurm_vm::{Cell, Fault, Host, NativeFrame, ObjectId, Objects, Outcome, looking, turn};

use super::{Table, getter, object_list};
use crate::game::Run;
use crate::layout::Role;
use crate::{Word, World};

pub(super) const ALL: Table = &[
    ("Entity.world_position", |run, frame| getter(run, frame, |world, id| world.pose(id).position)),
    ("Entity.world_rotation", |run, frame| getter(run, frame, |world, id| world.pose(id).rotation)),
    ("Entity.forward", |run, frame| getter(run, frame, |world, id| world.pose(id).rotation * Vec3::NEG_Z)),
    ("Entity.parent", |run, frame| getter(run, frame, |world, id| world.entity_chain(id).nth(1).unwrap_or_default())),
    ("Entity.parent=", reparent),
    ("Entity.children", |run, frame| {
        getter(run, frame, |world, id| {
            object_list(
                world.children(id).into_iter().filter(|&child| world.role(child) == Some(Role::Entity)).collect(),
            )
        })
    }),
    ("Entity.component", |run, frame| {
        let class: Option<Name> = run.argument(frame, 1);
        getter(run, frame, |world, id| class.and_then(|class| world.component(id, class)).unwrap_or_default())
    }),
    ("Entity.rotate", |run, frame| {
        let (id, by) = (run.receiver(frame)?, turn(run.argument(frame, 1), run.argument(frame, 2)));
        set_rotation(run.world, id, by * run.world.get(id, run.world.columns.entity.rotation))
    }),
    ("Entity.look_at", |run, frame| {
        let (id, point) = (run.receiver(frame)?, run.argument::<Vec3>(frame, 1));
        let Some(facing) = looking(point - run.world.pose(id).position, Vec3::Y) else { return Ok(()) };
        set_rotation(run.world, id, run.world.pose(run.world.parent(id)).rotation.conjugate() * facing)
    }),
    ("Entity.move_to", |run, frame| {
        let (id, point) = (run.receiver(frame)?, run.argument(frame, 1));
        let place = run.world.seen_from_parent(id, point, Quat::IDENTITY);
        let (position, _) = place.ok_or_else(|| Fault::new("a position cannot be NaN or infinite"))?;
        position.write(run.world.field_mut(id, run.world.columns.entity.position.0)?);
        Ok(())
    }),
    ("Component.owner", |run, frame| {
        let id = run.receiver(frame)?;
        let owner = run.world.entity_chain(run.world.parent(id)).next();
        run.machine.arguments(frame).give(owner.ok_or_else(|| Fault::new("this Tween is on no entity"))?)
    }),
    ("Entity.despawn", despawn),
    ("Component.despawn", despawn),
    ("View.despawn", despawn),
    ("Entity.click", click),
    ("View.click", click),
];

impl World {
    pub(crate) fn component(&self, entity: ObjectId, class: Name) -> Option<ObjectId> {
        let components =
            self.raw_children(entity).filter(|&child| self.is_live(child) && self.role(child) == Some(Role::Component));
        components.filter(|&child| self.is_a(child, class)).min_by_key(|child| child.0)
    }

    /// Refuses a parent that would make the tree deeper than everything that walks it expects.
    pub(crate) fn check_depth(&self, parent: ObjectId) -> Outcome {
        let above = std::iter::successors(self.find(parent), |inner| self.find(inner.parent));
        if above.count() > MAX_NESTING {
            Err(Fault::new(format!("objects cannot be nested more than {MAX_NESTING} levels deep")))
        } else {
            Ok(())
        }
    }
}

fn set_rotation(world: &mut World, id: ObjectId, rotation: Quat) -> Outcome {
    if !rotation.is_finite() {
        return Err(Fault::new("a rotation cannot be NaN or infinite"));
    }
    rotation.normalize().write(world.field_mut(id, world.columns.entity.rotation.0)?);
    Ok(())
}

fn despawn(run: &mut Run, frame: &NativeFrame) -> Outcome {
    let id = run.receiver(frame)?;
    run.world.despawn(id);
    Ok(())
}

fn click(run: &mut Run, frame: &NativeFrame) -> Outcome {
    let id = run.receiver(frame)?;
    run.send_with_components(id, native!("click"), Cell::default());
    Ok(())
}

/// The entity keeps its `position` and `rotation`, which now count from the new parent.
fn reparent(run: &mut Run, frame: &NativeFrame) -> Outcome {
    let (id, wanted) = (run.receiver(frame)?, run.argument(frame, 1));
    let parent = if run.world.is_alive(wanted) { wanted } else { run.world.scene };
    if run.world.entity_chain(parent).any(|above| above == id) {
        return Err(Fault::new("an entity cannot be below itself"));
    }
    run.world.check_depth(parent)?;
    for changed in [id, run.world.parent(id)] {
        run.world.object_mut(changed).changed = true;
    }
    run.world.attach(id, parent);
    Ok(())
}
