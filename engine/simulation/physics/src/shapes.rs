//! Rapier's shapes for colliders, and a cache of those that are slow to make.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::rc::Rc;
use std::sync::{Arc, Weak};

use glam::Vec3;
use lindwurm_assets::{Mesh, Shape};
use lindwurm_base::Name;
use lindwurm_vm::ObjectId;
use lindwurm_world::Store;
use rapier3d::parry::shape::{HeightFieldFlags, TriMeshFlags};
use rapier3d::parry::utils::Array2;
use rapier3d::prelude::{Cuboid, SharedShape};
use rustc_hash::{FxHashMap, FxHasher};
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
    Terrain { hash: u64 },
}

/// It outlives scenes, and copies of a game share it.
#[derive(Clone, Default)]
pub(crate) struct ShapeCache(Rc<RefCell<Cached>>);

#[derive(Default)]
struct Cached {
    mesh_hashes: FxHashMap<Option<Name>, (Weak<Mesh>, u64)>,
    meshes: FxHashMap<MeshKey, SharedShape>,
    /// By their hashes, the latest first.
    terrains: Vec<(u64, SharedShape)>,
}

#[derive(PartialEq, Eq, Hash)]
struct MeshKey {
    hash: u64,
    scale_bits: [u32; 3],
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
        let mut hasher = FxHasher::default();
        for point in mesh.positions() {
            point.to_array().map(f32::to_bits).hash(&mut hasher);
        }
        mesh.triangles().hash(&mut hasher);
        hashes.insert(source, (Arc::downgrade(&mesh), hasher.finish()));
        hasher.finish()
    }

    pub fn shape(&self, store: &Store, entity: ObjectId, description: ShapeDescription) -> SharedShape {
        match description {
            ShapeDescription::Box(size) => SharedShape::new(cuboid(size)),
            ShapeDescription::Sphere(radius) => SharedShape::ball(radius),
            ShapeDescription::Capsule { radius, height } => {
                SharedShape::capsule_y((height / 2.0 - radius).max(SMALLEST), radius)
            }
            ShapeDescription::Cylinder { radius, height } => SharedShape::cylinder(height / 2.0, radius),
            ShapeDescription::Mesh { source, hash, scale, is_convex } => {
                let meshes = &mut self.shapes.0.borrow_mut().meshes;
                if meshes.len() >= MOST_CACHED_MESHES {
                    meshes.clear();
                }
                let key = MeshKey { hash, scale_bits: scale.to_array().map(f32::to_bits), is_convex };
                meshes.entry(key).or_insert_with(|| mesh_shape(&self.mesh(source), scale, is_convex)).clone()
            }
            ShapeDescription::Terrain { hash } => {
                let terrains = &mut self.shapes.0.borrow_mut().terrains;
                if let Some((_, shape)) = terrains.iter().find(|(known, _)| *known == hash) {
                    return shape.clone();
                }
                let shape = terrain_shape(&self.heightfield(store, entity));
                terrains.insert(0, (hash, shape.clone()));
                terrains.truncate(MOST_CACHED_TERRAINS);
                shape
            }
        }
    }
}

fn terrain_shape(heightfield: &Heightfield) -> SharedShape {
    let side = heightfield.cells as usize + 1;
    let heights = Array2::from_fn(side, side, |z, x| heightfield.sample(x as i32, z as i32));
    let scale = Vec3::new(heightfield.size.x, 1.0, heightfield.size.y);
    SharedShape::heightfield_with_flags(heights, scale, HeightFieldFlags::FIX_INTERNAL_EDGES)
}

/// A mesh that makes no shape of its kind, as a flat one makes no hull, counts as its box.
fn mesh_shape(mesh: &Mesh, scale: Vec3, is_convex: bool) -> SharedShape {
    let points: Vec<_> = mesh.positions().map(|point| point * scale).collect();
    let size = mesh.bounds().size() * scale.abs();
    let shape = if !is_convex {
        let flags = TriMeshFlags::MERGE_DUPLICATE_VERTICES | TriMeshFlags::DELETE_DEGENERATE_TRIANGLES;
        SharedShape::trimesh_with_flags(points, mesh.triangles().to_vec(), flags).ok()
    } else if size.min_element() > SMALLEST {
        SharedShape::convex_hull(&points)
    } else {
        None
    };
    shape.unwrap_or_else(|| SharedShape::new(cuboid(size)))
}
