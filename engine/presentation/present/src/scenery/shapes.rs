//! Meshes whose triangles can be found by place, for tracing light and casting decals.

use std::sync::Arc;

use glam::{Affine3A, Vec2, Vec3};
use lindwurm_frame::{Mesh, Vertex};
use parry3d::bounding_volume::Aabb;
use parry3d::partitioning::{Bvh, BvhBuildStrategy};
use parry3d::query::Ray;
use rustc_hash::FxHashMap;

pub(super) struct Shape {
    pub mesh: Arc<Mesh>,
    pub tree: Bvh,
}

#[derive(Default)]
pub(super) struct Shapes(FxHashMap<usize, Arc<Shape>>);

impl Shapes {
    pub fn get(&mut self, mesh: &Arc<Mesh>) -> Arc<Shape> {
        let make = || {
            let around = |corners: &[u32; 3]| {
                let [a, b, c] = corners.map(|corner| mesh.vertices()[corner as usize].position);
                Aabb::new(a.min(b).min(c), a.max(b).max(c))
            };
            Arc::new(Shape { mesh: mesh.clone(), tree: tree_of(mesh.triangles().iter().map(around)) })
        };
        self.0.entry(Arc::as_ptr(mesh).addr()).or_insert_with(make).clone()
    }

    pub fn forget_unused(&mut self) {
        self.0.retain(|_, shape| Arc::strong_count(&shape.mesh) > 1);
    }
}

pub(super) fn tree_of(boxes: impl Iterator<Item = Aabb>) -> Bvh {
    Bvh::from_leaves(BvhBuildStrategy::Binned, &boxes.collect::<Vec<_>>())
}

/// Around a box that has been moved.
pub(super) fn box_around(world: &Affine3A, center: Vec3, size: Vec3) -> Aabb {
    let (center, reach) = (world.transform_point3(center), world.matrix3.abs() * (size / 2.0));
    Aabb::new(center - reach, center + reach)
}

/// How far along a ray it meets a triangle, in multiples of `direction`, and the shares of the second and third corner there.
pub(super) fn crossing(origin: Vec3, direction: Vec3, [a, b, c]: [Vec3; 3]) -> Option<(f32, Vec2)> {
    let (normal, turn) = ((b - a).cross(c - a), (origin - a).cross(direction));
    let scale = -direction.dot(normal).recip();
    let (u, v, distance) = ((c - a).dot(turn) * scale, -(b - a).dot(turn) * scale, (origin - a).dot(normal) * scale);
    (u >= 0.0 && v >= 0.0 && u + v <= 1.0 && distance >= 0.0).then_some((distance, Vec2::new(u, v)))
}

impl Shape {
    pub fn corners(&self, triangle: u32) -> [&Vertex; 3] {
        self.mesh.triangles()[triangle as usize].map(|corner| &self.mesh.vertices()[corner as usize])
    }

    pub fn submesh_of(&self, triangle: u32) -> usize {
        self.mesh.submeshes().partition_point(|submesh| submesh.triangles.end <= triangle)
    }

    /// The nearest triangle that counts, and how far it is.
    pub fn cast(&self, origin: Vec3, direction: Vec3, most: f32, counts: impl Fn(u32) -> bool) -> Option<(u32, f32)> {
        self.tree.cast_ray(&Ray::new(origin, direction), most, |triangle, _| {
            crossing(origin, direction, self.corners(triangle).map(|corner| corner.position))
                .filter(|_| counts(triangle))
                .map(|(distance, _)| distance)
        })
    }
}
