//! Colliders as lines, for an inspector to draw.

use glam::Vec3;
use lindwurm_base::native;
use lindwurm_vm::ObjectId;
use lindwurm_world::Store;
use rapier3d::prelude::{Shape, TypedShape};

use crate::Physics;
use crate::simulation::rapier_pose;

/// One collider's edges, in the scene.
pub struct Outline {
    pub entity: ObjectId,
    pub is_sensor: bool,
    pub lines: Vec<[Vec3; 2]>,
}

fn edges(shape: &dyn Shape) -> (Vec<Vec3>, Vec<[u32; 2]>) {
    const STEPS: u32 = 20;
    match shape.as_typed_shape() {
        TypedShape::Ball(ball) => ball.to_outline(STEPS),
        TypedShape::Cuboid(cuboid) => cuboid.to_outline(),
        TypedShape::Capsule(capsule) => capsule.to_outline(STEPS),
        TypedShape::Cylinder(cylinder) => cylinder.to_outline(STEPS),
        TypedShape::ConvexPolyhedron(hull) => {
            (hull.points().to_vec(), hull.edges().iter().map(|edge| edge.vertices).collect())
        }
        TypedShape::TriMesh(mesh) => {
            (mesh.vertices().to_vec(), mesh.indices().iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]).collect())
        }
        _ => shape.compute_local_aabb().to_outline(),
    }
}

impl Physics {
    /// Every Collider as its fields have it now. A terrain's is what it looks like, and is left out.
    pub fn collider_outlines(&self, store: &Store) -> Vec<Outline> {
        let mut entities: Vec<_> = store.each(native!("Collider")).map(|collider| store.parent(collider)).collect();
        entities.sort_unstable();
        entities.dedup();
        let mut outlines = Vec::new();
        for entity in entities {
            let pose = store.pose(entity);
            for collider in
                self.context.describe(store, entity).colliders(store, &self.context, entity, rapier_pose(pose))
            {
                let (points, edges) = edges(collider.shape());
                let lines = edges.iter().map(|ends| ends.map(|end| collider.position() * points[end as usize]));
                outlines.push(Outline { entity, is_sensor: collider.is_sensor(), lines: lines.collect() });
            }
        }
        outlines
    }
}
