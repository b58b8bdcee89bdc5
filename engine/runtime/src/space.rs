//! Where entities are. Nothing is cached: a place in the scene is worked out from the parents when it is asked for.

use glam::{Affine3A, Quat, Vec3, Vec4};
use lindwurm_base::Name;
use lindwurm_vm::{Cell, ObjectId, Word};

use crate::World;
use crate::layout::Role;
use crate::world::{Life, Object, Selection};

/// A place in the scene, without the shear that uneven scales can add.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Pose {
    pub position: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
}

const ORIGIN: Pose = Pose { position: Vec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE };

fn within(inner: Pose, outer: Pose) -> Pose {
    Pose {
        position: outer.position + outer.rotation * (outer.scale * inner.position),
        rotation: outer.rotation * inner.rotation,
        scale: outer.scale * inner.scale,
    }
}

impl World {
    /// The object and those above it, as long as they are entities.
    #[inline]
    pub fn entity_chain(&self, id: ObjectId) -> impl Iterator<Item = ObjectId> {
        let entity = |id| (self.role(id) == Some(Role::Entity)).then_some(id);
        std::iter::successors(entity(id), move |&inner| entity(self.parent(inner)))
    }

    #[inline]
    fn local_pose(&self, id: ObjectId) -> Pose {
        let entity = self.columns.entity;
        Pose {
            position: self.get(id, entity.position),
            rotation: self.get(id, entity.rotation),
            scale: self.get(id, entity.scale),
        }
    }

    /// Of anything but an entity, the scene's origin.
    pub(crate) fn pose(&self, id: ObjectId) -> Pose {
        self.entity_chain(id).map(|entity| self.local_pose(entity)).reduce(within).unwrap_or(ORIGIN)
    }

    /// An entity's pose from one above it, in the scene's metres. It stays the same to the bit while only that moves.
    pub(crate) fn pose_on(&self, id: ObjectId, above: ObjectId) -> Pose {
        let between = self.entity_chain(id).take_while(|&entity| entity != above).map(|entity| self.local_pose(entity));
        within(between.reduce(within).unwrap_or(ORIGIN), Pose { scale: self.pose(above).scale, ..ORIGIN })
    }

    pub fn matrix(&self, id: ObjectId) -> Affine3A {
        let matrix = |pose: Pose| Affine3A::from_scale_rotation_translation(pose.scale, pose.rotation, pose.position);
        self.entity_chain(id)
            .map(|entity| matrix(self.local_pose(entity)))
            .reduce(|inner, outer| outer * inner)
            .unwrap_or_default()
    }

    /// An entity's matrix within its parent, unless it is hidden.
    #[inline(always)]
    fn shown_matrix(&self, entity: &Object) -> Option<Affine3A> {
        let (columns, row, at) =
            (&self.tables[entity.table as usize].columns, entity.row as usize, self.columns.entity);
        let vector = |column: usize| Vec4::read(Cell::words(&columns[column].words[2 * row..2 * row + 2]));
        (columns[at.visible.0].words[row] != 0).then(|| {
            let (position, scale) = (vector(at.position.0).truncate(), vector(at.scale.0).truncate());
            Affine3A::from_scale_rotation_translation(scale, Quat::from_vec4(vector(at.rotation.0)), position)
        })
    }

    /// Visits the live components of a class whose entities are visible, each with its entity and that one's matrix.
    /// Siblings mostly follow each other, so what is above them is worked out once.
    #[inline]
    pub fn each_placed(&self, class: Name, mut visit: impl FnMut(ObjectId, ObjectId, Affine3A)) {
        let (mut holder, mut outer) = (self.scene, Some(Affine3A::IDENTITY));
        for &table in self.select(Selection::Class(class)).iter() {
            for &id in &self.tables[table].ids {
                let Some(component) = self.find(id).filter(|component| component.life == Life::Alive) else { continue };
                let entity = self.object(component.parent);
                if entity.parent != holder {
                    holder = entity.parent;
                    let within = |inner, above| Some(self.shown_matrix(self.object(above))? * inner);
                    outer = self.entity_chain(holder).try_fold(Affine3A::IDENTITY, within);
                }
                if let Some(outer) = &outer
                    && let Some(inner) = self.shown_matrix(entity)
                {
                    visit(id, entity.id, if holder == self.scene { inner } else { *outer * inner });
                }
            }
        }
    }

    /// Moves an entity to a place in the scene, whatever its parent's.
    pub(crate) fn place(&mut self, id: ObjectId, position: Vec3, rotation: Quat) {
        if let Some((position, rotation)) = self.seen_from_parent(id, position, rotation) {
            self.set(id, self.columns.entity.position, position);
            self.set(id, self.columns.entity.rotation, rotation);
        }
    }

    /// What an entity's fields must be for it to be at a place in the scene, if any can.
    #[inline]
    pub(crate) fn seen_from_parent(&self, id: ObjectId, position: Vec3, rotation: Quat) -> Option<(Vec3, Quat)> {
        let parent = self.parent(id);
        let (position, rotation) = match self.role(parent) {
            Some(Role::Entity) => (
                self.matrix(parent).inverse().transform_point3(position),
                self.pose(parent).rotation.conjugate() * rotation,
            ),
            _ => (position, rotation),
        };
        (position.is_finite() && rotation.is_finite()).then_some((position, rotation))
    }

    #[inline]
    pub fn is_paused(&self, id: ObjectId) -> bool {
        (self.watch.pauses_entities || self.get(self.scene, self.columns.scene.paused)) && self.is_below_a_pause(id)
    }

    fn is_below_a_pause(&self, id: ObjectId) -> bool {
        let entity = match self.layout(id).role {
            Role::Entity => id,
            Role::Component => self.parent(id),
            _ => return false,
        };
        let columns = self.columns.entity;
        for above in self.entity_chain(entity) {
            let paused = self.get(above, columns.paused);
            if paused || self.get(above, columns.runs_paused) {
                return paused && !self.get(above, columns.runs_paused);
            }
        }
        self.get(self.scene, self.columns.scene.paused)
    }
}
