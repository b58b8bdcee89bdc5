//! Where entities were before the last tick, so that a picture can show them between two ticks. It is no part of a
//! game's state.

use glam::{Affine3A, Vec3};
use lindwurm_vm::ObjectId;

use crate::pose_matrix::matrix_of;
use crate::space::{ORIGIN, within};
use crate::store::Object;
use crate::{Pose, Role, Store, slot_of};

/// In metres: a step that is never taken for a teleport.
const SHORT_STEP: f32 = 0.25;
/// The cosine of half of 45 degrees. A larger turn in one tick is shown at once.
const SHARP_TURN: f32 = 0.924;

#[derive(Clone, Copy)]
struct Trace {
    id: ObjectId,
    parent: ObjectId,
    pose: Pose,
    /// The step that led to `pose`.
    step: Vec3,
    /// The length of the last step that was no teleport.
    pace: f32,
}

impl Trace {
    const NONE: Self = Self { id: ObjectId::NONE, parent: ObjectId::NONE, pose: ORIGIN, step: Vec3::ZERO, pace: 0.0 };

    fn is_of(&self, entity: &Object) -> bool {
        self.id == entity.id && self.parent == entity.parent
    }

    /// Whether a step fits how the entity has been moving. If not, it is a teleport.
    fn goes_on_with(&self, step: Vec3) -> bool {
        step.length() <= SHORT_STEP + 2.0 * self.pace || step.distance(self.step) <= step.length() / 2.0
    }
}

#[derive(Clone, Default)]
pub struct Motion {
    /// By slot.
    traces: Vec<Trace>,
    /// The share of a tick by which the picture is behind the world. With 0, all is shown where it is.
    pub lag: f32,
}

impl Motion {
    /// Due before each tick.
    pub fn remember(&mut self, store: &Store) {
        self.traces.resize(store.objects.len(), Trace::NONE);
        for table in store.tables.iter().filter(|table| table.layout.role == Role::Entity) {
            let (positions, rotations) = (table.values(store.entity.position), table.values(store.entity.rotation));
            let scales = table.values(store.entity.scale);
            for (row, &id) in table.ids().iter().enumerate().filter(|(_, id)| **id != ObjectId::NONE) {
                let (entity, trace) = (&store.objects[slot_of(id)], &mut self.traces[slot_of(id)]);
                let pose = Pose { position: positions.at(row), rotation: rotations.at(row), scale: scales.at(row) };
                if trace.is_of(entity) {
                    let step = pose.position - trace.pose.position;
                    let pace = if trace.goes_on_with(step) { step.length() } else { trace.pace };
                    *trace = Trace { pose, step, pace, ..*trace };
                } else {
                    *trace = Trace { id, parent: entity.parent, pose, ..Trace::NONE };
                }
            }
        }
    }

    /// An entity's pose within its parent, as the picture has it.
    #[inline(never)]
    pub(crate) fn shown(&self, entity: &Object, now: Pose) -> Pose {
        let trace = self.traces.get(slot_of(entity.id)).filter(|trace| self.lag > 0.0 && trace.is_of(entity));
        let is_moving = |trace: &&Trace| trace.pose != now && trace.goes_on_with(now.position - trace.pose.position);
        let Some(Trace { pose: before, .. }) = trace.filter(is_moving) else { return now };
        let turns_gently = now.rotation.dot(before.rotation).abs() >= SHARP_TURN;
        // A sprite that is mirrored must not shrink to nothing on the way.
        let grows_gently = (now.scale - before.scale).abs().cmple(now.scale.abs().max(before.scale.abs()) / 2.0).all();
        Pose {
            position: now.position + (before.position - now.position) * self.lag,
            rotation: if turns_gently { now.rotation.lerp(before.rotation, self.lag) } else { now.rotation },
            scale: if grows_gently { now.scale + (before.scale - now.scale) * self.lag } else { now.scale },
        }
    }

    fn chain(&self, store: &Store, id: ObjectId) -> impl Iterator<Item = Pose> {
        store.entity_chain(id).map(|entity| self.shown(store.object(entity), store.local_pose(entity)))
    }

    /// As [`Store::pose`], for the picture.
    pub fn pose(&self, store: &Store, id: ObjectId) -> Pose {
        self.chain(store, id).reduce(within).unwrap_or(ORIGIN)
    }

    /// As [`Store::matrix`], for the picture.
    pub fn matrix(&self, store: &Store, id: ObjectId) -> Affine3A {
        let matrices = self.chain(store, id).map(|pose| matrix_of(pose.position, pose.rotation, pose.scale));
        matrices.reduce(|inner, outer| outer * inner).unwrap_or_default()
    }

    /// The lag of an object's own clock, which stands still in a pause.
    pub fn lag_of(&self, store: &Store, id: ObjectId) -> f32 {
        if self.lag > 0.0 && !store.is_paused(id) { self.lag } else { 0.0 }
    }
}
