//! Rapier's shapes for colliders, and a cache of those that are slow to make.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::rc::Rc;
use std::sync::{Arc, Weak};

use glam::{Mat3, Vec3};
use lindwurm_assets::{Mesh, Shape};
use lindwurm_base::{Name, StableHasher};
use lindwurm_vm::ObjectId;
use lindwurm_world::Store;
use rapier3d::parry::shape::{HeightField, HeightFieldCellStatus, HeightFieldFlags, TriMeshFlags};
use rapier3d::parry::transformation::try_convex_hull;
use rapier3d::parry::utils::Array2;
use rapier3d::prelude::{Aabb, Cuboid, SharedShape, TypedShape};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{Context, Heightfield};

/// Scripts can set any size, and the solver needs one between these, in metres.
const SMALLEST: f32 = 1e-4;
const LARGEST: f32 = 1e6;
/// A mesh that is scaled in every tick must not fill memory.
const MOST_CACHED_MESHES: usize = 1024;
const MOST_CACHED_TERRAINS: usize = 4;

/// A `hash` is of the triangles or heights, and tells when those were edited.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum ShapeDescription {
    Box(Vec3),
    Sphere(f32),
    Capsule { radius: f32, height: f32 },
    Cylinder { radius: f32, height: f32 },
    Mesh { source: Option<Name>, hash: u64, scale: Vec3, is_convex: bool },
    Terrain { hash: u64, side: Side },
    Walls { hash: u64, scale: Vec3, is_convex: bool },
}

/// Rapier's terrain stops only what comes from above, so a second one lies upside down in the same place.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Side {
    Top,
    Under,
}

impl ShapeDescription {
    pub fn is_underside(self) -> bool {
        matches!(self, Self::Terrain { side: Side::Under, .. })
    }
}

/// It outlives scenes, and copies of a game share it.
#[derive(Clone, Default)]
pub(crate) struct ShapeCache(Rc<RefCell<Cached>>);

#[derive(Default)]
struct Cached {
    mesh_hashes: FxHashMap<Option<Name>, (Weak<Mesh>, u64)>,
    meshes: FxHashMap<MeshKey, SharedShape>,
    /// By their hashes, the latest first.
    terrains: Vec<(u64, [SharedShape; 2])>,
}

#[derive(PartialEq, Eq, Hash)]
struct MeshKey {
    hash: u64,
    matrix_bits: [u32; 9],
    is_convex: bool,
}

pub(crate) fn sane_length(length: f32) -> f32 {
    if length.is_nan() { SMALLEST } else { length.abs().clamp(SMALLEST, LARGEST) }
}

pub(crate) fn cuboid(size: Vec3) -> Cuboid {
    Cuboid::new(size.map(sane_length) / 2.0)
}

impl Context {
    fn mesh(&self, source: Option<Name>) -> Arc<Mesh> {
        source.and_then(|name| self.assets.mesh(name)).unwrap_or_else(|| Shape::Cube.mesh().into())
    }

    pub fn mesh_hash(&self, source: Option<Name>) -> u64 {
        let mesh = self.mesh(source);
        let hashes = &mut self.shapes.0.borrow_mut().mesh_hashes;
        if let Some((_, hash)) = hashes.get(&source).filter(|(known, _)| known.as_ptr() == Arc::as_ptr(&mesh)) {
            return *hash;
        }
        let mut hasher = StableHasher::default();
        for point in mesh.positions() {
            point.to_array().map(f32::to_bits).hash(&mut hasher);
        }
        mesh.triangles().hash(&mut hasher);
        hashes.insert(source, (Arc::downgrade(&mesh), hasher.finish()));
        hasher.finish()
    }

    pub fn shape(
        &self,
        store: &Store,
        entity: ObjectId,
        description: ShapeDescription,
        skew: Option<Mat3>,
    ) -> SharedShape {
        let plain = match description {
            ShapeDescription::Box(size) => SharedShape::new(cuboid(size)),
            ShapeDescription::Sphere(radius) => SharedShape::ball(radius),
            ShapeDescription::Capsule { radius, height } => {
                SharedShape::capsule_y((height / 2.0 - radius).max(SMALLEST), radius)
            }
            ShapeDescription::Cylinder { radius, height } => SharedShape::cylinder(height / 2.0, radius),
            ShapeDescription::Mesh { hash, scale, is_convex, .. }
            | ShapeDescription::Walls { hash, scale, is_convex } => {
                let mesh = || match description {
                    ShapeDescription::Mesh { source, .. } => self.mesh(source),
                    _ => self.walls.walls(store, entity).mesh().map_or_else(|| self.mesh(None), Arc::new),
                };
                let meshes = &mut self.shapes.0.borrow_mut().meshes;
                if meshes.len() >= MOST_CACHED_MESHES {
                    meshes.clear();
                }
                let matrix = skew.unwrap_or(Mat3::IDENTITY) * Mat3::from_diagonal(scale);
                let key = MeshKey { hash, matrix_bits: matrix.to_cols_array().map(f32::to_bits), is_convex };
                return meshes.entry(key).or_insert_with(|| mesh_shape(&mesh(), matrix, is_convex)).clone();
            }
            ShapeDescription::Terrain { hash, side } => {
                let terrains = &mut self.shapes.0.borrow_mut().terrains;
                if let Some((_, sides)) = terrains.iter().find(|(known, _)| *known == hash) {
                    return sides[side as usize].clone();
                }
                terrains.insert(0, (hash, terrain_shapes(&self.heightfield(store, entity))));
                terrains.truncate(MOST_CACHED_TERRAINS);
                return terrains[0].1[side as usize].clone();
            }
        };
        match skew {
            Some(skew) => {
                hull(&corners_of(&plain).into_iter().map(|corner| sane_point(skew * corner)).collect::<Vec<_>>())
            }
            None => plain,
        }
    }
}

/// Of a round shape, enough of them to be off by a hundredth of its radius.
fn corners_of(shape: &SharedShape) -> Vec<Vec3> {
    const AROUND: u32 = 24;
    match shape.as_typed_shape() {
        TypedShape::Ball(ball) => ball.to_trimesh(AROUND, AROUND / 2).0,
        TypedShape::Capsule(capsule) => capsule.to_trimesh(AROUND, AROUND / 2).0,
        TypedShape::Cylinder(cylinder) => cylinder.to_trimesh(AROUND).0,
        _ => shape.compute_local_aabb().vertices().into(),
    }
}

fn sane_point(point: Vec3) -> Vec3 {
    point.map(|lane| if lane.is_nan() { 0.0 } else { lane.clamp(-LARGEST, LARGEST) })
}

/// In the order of [`Side`].
fn terrain_shapes(heightfield: &Heightfield) -> [SharedShape; 2] {
    let (side, flags) = (heightfield.cells as usize + 1, HeightFieldFlags::FIX_INTERNAL_EDGES);
    let heights = Array2::from_fn(side, side, |z, x| heightfield.sample(x as i32, z as i32));
    let scale = Vec3::new(heightfield.size.x, 1.0, heightfield.size.y);
    let mut under =
        HeightField::with_flags(Array2::from_fn(side, side, |z, x| -heights[(side - 1 - z, x)]), scale, flags);
    // Turned over, each cell is split along its other diagonal.
    under.cells_statuses_mut().data_mut().fill(HeightFieldCellStatus::ZIGZAG_SUBDIVISION);
    [SharedShape::heightfield_with_flags(heights, scale, flags), SharedShape::new(under)]
}

fn mesh_shape(mesh: &Mesh, matrix: Mat3, is_convex: bool) -> SharedShape {
    let points: Vec<_> = mesh.positions().map(|point| sane_point(matrix * point)).collect();
    if is_convex {
        return hull(&points);
    }
    let has_area = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|corner| points[corner as usize]);
        // A sliver's normal is noise.
        (b - a).cross(c - a).length() > 1e-7 * (b - a).length() * (c - a).length() + 1e-12
    };
    let triangles: Vec<_> = mesh.triangles().iter().copied().filter(has_area).collect();
    let flags = TriMeshFlags::FIX_INTERNAL_EDGES_TWO_SIDED | TriMeshFlags::DELETE_DEGENERATE_TRIANGLES;
    let is_whole = |shape: &SharedShape| shape.as_trimesh().is_some_and(|mesh| mesh.num_triangles() > 0);
    SharedShape::trimesh_with_flags(points.clone(), triangles, flags)
        .ok()
        .filter(is_whole)
        .unwrap_or_else(|| box_around(&points))
}

/// Points that make none, as flat ones do, count as their box.
fn hull(points: &[Vec3]) -> SharedShape {
    if points.len() < 4 {
        return box_around(points);
    }
    let size = Aabb::from_points(points.iter().copied()).extents();
    let is_solid = size.min_element() > SMALLEST.max(size.max_element() * 1e-5);
    let has_mass = |shape: &SharedShape| {
        let mass = shape.mass_properties(1.0);
        mass.mass() > 0.0 && mass.local_com.is_finite() && mass.principal_inertia().is_finite()
    };
    let faces = if is_solid { try_convex_hull(points).ok() } else { None };
    faces
        .and_then(|(corners, faces)| SharedShape::convex_mesh(corners, &faces))
        .filter(has_mass)
        .unwrap_or_else(|| box_around(points))
}

fn box_around(points: &[Vec3]) -> SharedShape {
    let bounds =
        if points.is_empty() { Aabb::new(Vec3::ZERO, Vec3::ZERO) } else { Aabb::from_points(points.iter().copied()) };
    let centred = cuboid(bounds.extents().max(Vec3::splat(bounds.extents().max_element() * 1e-4)));
    let (corners, faces) = centred.to_trimesh();
    let moved = SharedShape::convex_mesh(corners.into_iter().map(|corner| corner + bounds.center()).collect(), &faces);
    moved.filter(|shape| shape.mass_properties(1.0).mass() > 0.0).unwrap_or_else(|| SharedShape::new(centred))
}
