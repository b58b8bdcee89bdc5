//! Where entities are. Nothing is cached: a place in the scene is worked out from the parents when it is asked for.

use glam::{Affine3A, BVec3A, Quat, Vec3, Vec3A, Vec3Swizzles};
use lindwurm_vm::ObjectId;

use crate::{Role, Store};

/// A place in the scene, without the shear that uneven scales can add.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Pose {
    pub position: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
}

pub(crate) const ORIGIN: Pose = Pose { position: Vec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE };

pub(crate) fn within(inner: Pose, outer: Pose) -> Pose {
    Pose {
        position: outer.position + outer.rotation * (outer.scale * inner.position),
        rotation: outer.rotation * inner.rotation,
        scale: outer.scale * inner.scale,
    }
}

/// As glam's `from_scale_rotation_translation`, but four lanes at a time.
#[inline(always)]
pub(crate) fn matrix_of(position: Vec3, rotation: Quat, scale: Vec3) -> Affine3A {
    let (q, w) = (Vec3A::from_vec4(rotation.into()), rotation.w);
    let (twice, scale) = (q + q, Vec3A::from(scale));
    let squares = q * twice;
    let diagonal = 1.0 - (squares.yzx() + squares.zxy());
    let (products, turns) = (q * twice.yzx(), twice.zxy() * w);
    let (below, above) = ((products + turns).zxy(), products - turns);
    let column = |a: Vec3A, b: Vec3A, c: Vec3A| Vec3A::select(X, a, Vec3A::select(Y, b, c));

    Affine3A::from_cols(
        column(diagonal, below, above) * scale.xxx(),
        column(above, diagonal, below) * scale.yyy(),
        column(below, above, diagonal) * scale.zzz(),
        position.into(),
    )
}

const X: BVec3A = BVec3A::new(true, false, false);
const Y: BVec3A = BVec3A::new(false, true, false);

impl Store {
    #[inline]
    pub(crate) fn local_pose(&self, id: ObjectId) -> Pose {
        let entity = self.entity;
        Pose {
            position: self.get(id, entity.position),
            rotation: self.get(id, entity.rotation),
            scale: self.get(id, entity.scale),
        }
    }

    /// An entity's place in the scene. Anything else, and a dead object, is at the origin.
    pub fn pose(&self, id: ObjectId) -> Pose {
        self.entity_chain(id).map(|entity| self.local_pose(entity)).reduce(within).unwrap_or(ORIGIN)
    }

    /// An entity's pose relative to one above it, in the scene's metres. It stays the same to the bit while only the one
    /// above moves.
    pub fn pose_relative_to(&self, id: ObjectId, above: ObjectId) -> Pose {
        let between = self.entity_chain(id).take_while(|&entity| entity != above).map(|entity| self.local_pose(entity));
        within(between.reduce(within).unwrap_or(ORIGIN), Pose { scale: self.pose(above).scale, ..ORIGIN })
    }

    pub fn matrix(&self, id: ObjectId) -> Affine3A {
        let matrix = |pose: Pose| matrix_of(pose.position, pose.rotation, pose.scale);
        self.entity_chain(id)
            .map(|entity| matrix(self.local_pose(entity)))
            .reduce(|inner, outer| outer * inner)
            .unwrap_or_default()
    }

    /// Moves an entity to a place in the scene, whatever its parent's.
    pub fn place(&mut self, id: ObjectId, position: Vec3, rotation: Quat) {
        if let Some((position, rotation)) = self.to_parent_space(id, position, rotation) {
            self.set(id, self.entity.position, position);
            self.set(id, self.entity.rotation, rotation);
        }
    }

    /// What an entity's fields must be for it to be at a place in the scene, if any can.
    #[inline]
    pub fn to_parent_space(&self, id: ObjectId, mut position: Vec3, mut rotation: Quat) -> Option<(Vec3, Quat)> {
        let parent = self.parent(id);
        if self.role(parent) == Some(Role::Entity) {
            position = self.matrix(parent).inverse().transform_point3(position);
            rotation = self.pose(parent).rotation.conjugate() * rotation;
        }
        (position.is_finite() && rotation.is_finite()).then_some((position, rotation))
    }
}
