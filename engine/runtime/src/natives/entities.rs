use lindwurm_base::{MAX_NESTING, Name, native};
use lindwurm_vm::{Cell, Fault, NativeFrame, ObjectId, Objects, Outcome, Work};

use super::{Table, getter, object_list};
use crate::World;
use crate::game::Run;
use crate::layout::Role;

pub(super) const ALL: Table = &[
    ("Entity.parent=", reparent),
    ("Entity.children", |run, frame| {
        getter(run, frame, |world, id| {
            frame.spend(Work::Turns(4 * world.raw_children(id).count()));
            object_list(
                world.children(id).into_iter().filter(|&child| world.role(child) == Some(Role::Entity)).collect(),
            )
        })
    }),
    ("Entity.component", |run, frame| {
        let class: Option<Name> = run.argument(frame, 1);
        getter(run, frame, |world, id| {
            frame.spend(Work::Turns(2 * world.raw_children(id).count()));
            class.and_then(|class| world.component(id, class)).unwrap_or_default()
        })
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

    /// How many levels there are below an object.
    fn levels_below(&self, id: ObjectId, frame: &NativeFrame) -> usize {
        frame.spend(Work::Turns(1));
        self.raw_children(id).map(|child| 1 + self.levels_below(child, frame)).max().unwrap_or(0)
    }

    /// Refuses a parent that would make the tree deeper than everything that walks it expects.
    pub(crate) fn check_depth(&self, parent: ObjectId) -> Outcome {
        self.check_depth_with(parent, 0)
    }

    fn check_depth_with(&self, parent: ObjectId, levels_below: usize) -> Outcome {
        let above = std::iter::successors(self.find(parent), |inner| self.find(inner.parent));
        if above.count() + levels_below > MAX_NESTING {
            Err(Fault::new(format!("objects cannot be nested more than {MAX_NESTING} levels deep")))
        } else {
            Ok(())
        }
    }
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
    let depth = |id| run.world.entity_chain(id).count();
    if depth(parent) >= depth(id) {
        run.world.check_depth_with(parent, run.world.levels_below(id, frame))?;
    }
    for changed in [id, run.world.parent(id)] {
        run.world.object_mut(changed).changed = true;
    }
    run.world.attach(id, parent);
    Ok(())
}
