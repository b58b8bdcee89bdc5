//! Where entities are. Nothing is cached: a place in the scene is worked out from the parents when it is asked for.

use glam::{Affine3A, Quat, Vec3};
use lindwurm_vm::ObjectId;

use crate::pose_matrix::matrix_of;
use crate::{Role, Store};

/// A place in the scene, without the shear that uneven scales can add.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Pose {
    pub position: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
}

pub(crate) const ORIGIN: Pose = Pose { position: Vec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE };

pub(crate) fn within(mut inner: Pose, outer: Pose) -> Pose {
    let mut scale = outer.scale;
    if (scale.x != scale.y || scale.x != scale.z) && inner.rotation != Quat::IDENTITY {
        // Each of its axes is stretched as it lies in the parent, and a mirror turns it the other way.
        let (signs, axes) = (scale.signum(), Vec3::AXES.map(|axis| inner.rotation * axis));
        if scale.abs().min_element() != scale.abs().max_element() {
            scale = signs * Vec3::from(axes.map(|axis| (axis * scale).length()));
        }
        let turn = inner.rotation.xyz() * signs * signs.element_product();
        inner.rotation = Quat::from_vec4(turn.extend(inner.rotation.w));
    }
    Pose {
        position: outer.position + outer.rotation * (outer.scale * inner.position),
        rotation: outer.rotation * inner.rotation,
        scale: scale * inner.scale,
    }
}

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
        Pose::of_chain(self.entity_chain(id).map(|entity| self.local_pose(entity)))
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
            let outer = self.pose(parent);
            let (turned, signs) = (outer.rotation.conjugate() * rotation, outer.scale.signum());
            rotation = Quat::from_vec4((turned.xyz() * signs * signs.element_product()).extend(turned.w));
        }
        (position.is_finite() && rotation.is_finite()).then_some((position, rotation))
    }
}
