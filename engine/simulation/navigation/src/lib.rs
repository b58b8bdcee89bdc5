//! Navigation meshes, the paths over them, and how walkers keep out of each other's way.
//!
//! A mesh is cut into tiles, which are baked when they are first needed and dropped when something in them changes. Every
//! answer follows from the present solids, areas and links alone, so it is the same on every machine and after a restore.
//!
//! This crate's Rust API is internal to Lindwurm.

mod avoidance;
mod bake;
mod funnel;
mod mesh;
mod search;
mod surface;
#[cfg(test)]
mod tests;
mod tile;

use glam::{Affine3A, Vec3};
use std::hash::{Hash, Hasher};

pub use self::avoidance::{Walker, velocities};
pub use self::mesh::{NavMesh, Spot};
pub use self::search::{Path, Waypoint};

/// Whom a mesh is for. Lengths are in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    pub radius: f32,
    pub height: f32,
    pub step_height: f32,
    /// In degrees.
    pub max_slope: f32,
    pub cell_size: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Bounds {
    pub fn meets(self, other: Self) -> bool {
        self.min.cmple(other.max).all() && other.min.cmple(self.max).all()
    }

    fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    fn at(point: Vec3) -> Self {
        Self { min: point, max: point }
    }
}

/// Something to walk on or around.
pub trait Solid: Send + Sync {
    fn bounds(&self) -> Bounds;
    /// At least those that reach into a box, always in the same order.
    fn triangles(&self, within: Bounds, visit: &mut dyn FnMut([Vec3; 3]));
    /// Differs if the triangles do.
    fn fingerprint(&self) -> u64 {
        fingerprint_of_triangles(self)
    }

    /// A surface of triangles has no inside.
    fn contains(&self, point: Vec3) -> bool;
}

/// A box in which walking costs more, or is forbidden.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Area {
    /// Of the cube from -0.5 to 0.5.
    pub place: Affine3A,
    /// For each metre, at least 1. With none it is no way at all.
    pub cost: Option<f32>,
}

impl Area {
    fn bounds(&self) -> Bounds {
        let (center, reach) = (Vec3::from(self.place.translation), self.place.matrix3.abs() * Vec3::splat(0.5));
        Bounds { min: center - reach, max: center + reach }
    }
}

/// A way from one point to another that is not walked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    pub id: u64,
    pub from: Vec3,
    pub to: Vec3,
    /// For each metre.
    pub cost: f32,
}

pub fn fingerprint_of_triangles(solid: &(impl Solid + ?Sized)) -> u64 {
    let mut hasher = rustc_hash::FxHasher::default();
    solid.triangles(solid.bounds(), &mut |corners| {
        corners.map(|corner| corner.to_array().map(f32::to_bits)).hash(&mut hasher);
    });
    hasher.finish()
}
