//! The colliders that stand in a walker's way, for navigation meshes.

use std::hash::Hasher;
use std::sync::Arc;

use glam::Vec3;
use lindwurm_base::native;
use lindwurm_navigation::{Bounds, Solid};
use lindwurm_vm::ObjectId;
use lindwurm_world::Store;
use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::prelude::{Pose, SharedShape, TypedShape};

use crate::description::{BodyKind, is_underside, layer_bit};
use crate::simulation::rapier_pose;
use crate::{Physics, Staleness};

/// Of a round shape.
const SEGMENTS: u32 = 12;

struct Placed {
    shape: SharedShape,
    pose: Pose,
    bounds: Bounds,
}

impl Solid for Placed {
    fn bounds(&self) -> Bounds {
        self.bounds
    }

    fn triangles(&self, within: Bounds, visit: &mut dyn FnMut([Vec3; 3])) {
        let near = Aabb::new(within.min.max(self.bounds.min - 1.0), within.max.min(self.bounds.max + 1.0))
            .transform_by(&self.pose.inverse());
        let mut placed = |corners: [Vec3; 3]| visit(corners.map(|corner| self.pose * corner));
        let (points, faces) = match self.shape.as_typed_shape() {
            TypedShape::TriMesh(mesh) => {
                let mut found: Vec<_> = mesh.bvh().intersect_aabb(&near).collect();
                found.sort_unstable();
                for index in found {
                    placed(*mesh.triangle(index).vertices());
                }
                return;
            }
            TypedShape::HeightField(ground) => {
                return ground.map_elements_in_local_aabb(&near, &mut |_, triangle| placed(*triangle.vertices()));
            }
            TypedShape::Ball(ball) => ball.to_trimesh(SEGMENTS, SEGMENTS / 2),
            TypedShape::Capsule(capsule) => capsule.to_trimesh(SEGMENTS, SEGMENTS / 2),
            TypedShape::Cylinder(cylinder) => cylinder.to_trimesh(SEGMENTS),
            TypedShape::ConvexPolyhedron(hull) => hull.to_trimesh(),
            _ => self.shape.compute_local_aabb().to_trimesh(),
        };
        for face in faces {
            placed(face.map(|corner| points[corner as usize]));
        }
    }

    fn fingerprint(&self) -> u64 {
        // A terrain has too many triangles to go through.
        let Some(ground) = self.shape.as_heightfield() else {
            return lindwurm_navigation::fingerprint_of_triangles(self);
        };
        let mut hasher = rustc_hash::FxHasher::default();
        ground
            .heights()
            .data()
            .iter()
            .chain(&self.pose.rotation.to_array())
            .for_each(|number| hasher.write_u32(number.to_bits()));
        hasher.finish()
    }

    fn contains(&self, point: Vec3) -> bool {
        self.shape.is_convex() && self.shape.contains_point(&self.pose, point)
    }
}

impl Physics {
    /// Whether it is a Character or a dynamic Body, or is on one.
    pub fn moves_by_itself(&self, store: &Store, entity: ObjectId) -> bool {
        let is_dynamic = |body| store.word(body, self.context.body.kind) == BodyKind::Dynamic;
        let moves = |above| {
            store.component(above, native!("Character")).is_some()
                || store.component(above, native!("Body")).is_some_and(is_dynamic)
        };
        store.entity_chain(entity).any(moves)
    }

    /// An object and those below it, as far as they have a part in physics. One that is dead is given as it is.
    pub fn colliding_entities(&self, store: &Store, id: ObjectId) -> impl Iterator<Item = ObjectId> + use<> {
        let mut found = Vec::new();
        self.context.topics.gather(store, id, Staleness::Moved, &mut found);
        found.into_iter().map(|(entity, _)| entity)
    }

    /// An entity's colliders, but for sensors and those of some layers.
    pub fn solids(&self, store: &Store, entity: ObjectId, ignored: &[ObjectId]) -> Vec<Arc<dyn Solid>> {
        let seen = ignored.iter().fold(u32::MAX, |seen, &layer| seen & !layer_bit(store, layer));
        let description = self.context.describe(store, entity);
        let colliders = description.colliders(store, &self.context, entity, rapier_pose(store.pose(entity)));
        let solid = colliders
            .filter(|it| !it.is_sensor() && !is_underside(it) && it.collision_groups().memberships.bits() & seen != 0);
        let placed = solid.map(|collider| {
            let Aabb { mins, maxs } = collider.compute_aabb();
            Placed {
                shape: collider.shared_shape().clone(),
                pose: *collider.position(),
                bounds: Bounds { min: mins, max: maxs },
            }
        });
        placed.map(|placed| Arc::new(placed) as Arc<dyn Solid>).collect()
    }
}
