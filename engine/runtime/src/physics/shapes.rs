//! What a body is made of, read from its entity's components.

use std::sync::Arc;

use glam::Vec3;
use lindwurm_assets::{Mesh, Shape};
use lindwurm_base::{Name, name, native};
use lindwurm_vm::ObjectId;
use rapier3d::prelude::{
    ActiveCollisionTypes, CoefficientCombineRule, ColliderBuilder, PhysicsWorld, RigidBodyBuilder, RigidBodyHandle,
    RigidBodyType,
};
use serde::{Deserialize, Serialize};

use crate::World;

/// Scripts can set any size; the solver needs one within these, in metres.
const SIZES: (f32, f32) = (1e-4, 1e6);
const STATIC_FRICTION: f32 = 0.5;

/// A body is built anew when this changes.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Makeup {
    body: Option<Body>,
    /// Each with whether it is a sensor.
    shapes: Vec<(Solid, bool)>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Body {
    is_dynamic: bool,
    mass: f32,
    restitution: f32,
    friction: f32,
    damping: f32,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum Solid {
    Box(Vec3),
    Sphere(f32),
    Capsule {
        radius: f32,
        height: f32,
    },
    /// A built-in shape's word or a file's path; with a file, its triangle count and size tell when it was edited.
    Mesh {
        source: Option<Name>,
        edition: Option<(usize, Vec3)>,
        scale: Vec3,
    },
}

fn sane(length: f32) -> f32 {
    if length.is_nan() { SIZES.0 } else { length.abs().clamp(SIZES.0, SIZES.1) }
}

impl World {
    fn solid(&self, collider: ObjectId, scale: Vec3) -> Solid {
        let columns = self.columns.collider;
        let (shape, size, radius) = (
            self.get(collider, columns.shape),
            (self.get(collider, columns.size) * scale).map(sane),
            self.get(collider, columns.radius),
        );
        if shape == Some(name!("sphere")) {
            Solid::Sphere(sane(radius * scale.abs().max_element()))
        } else if shape == Some(name!("capsule")) {
            Solid::Capsule { radius: sane(radius * scale.x.abs().max(scale.z.abs())), height: size.y }
        } else if shape == Some(name!("mesh")) {
            let of_model = || {
                self.component(self.parent(collider), native!("Model"))
                    .map(|model| self.get(model, self.columns.model.mesh))
            };
            let mesh = Some(self.get(collider, columns.mesh))
                .filter(|&mesh| self.is_live(mesh))
                .or_else(of_model)
                .filter(|&mesh| self.is_live(mesh));
            let source = mesh.and_then(|mesh| self.name(mesh));
            let triangles = self.mesh(source);
            let edition = Some((triangles.triangles().len(), triangles.bounds().size()));
            Solid::Mesh { source, edition, scale: scale.map(sane) }
        } else {
            Solid::Box(size)
        }
    }

    fn mesh(&self, source: Option<Name>) -> Arc<Mesh> {
        source.and_then(|name| self.meshes.as_ref()?(name)).unwrap_or_else(|| Shape::Cube.mesh().into())
    }
}

impl Makeup {
    pub fn of(world: &World, body: Option<ObjectId>, colliders: impl Iterator<Item = ObjectId>, scale: Vec3) -> Self {
        let columns = world.columns.body;
        let body = body.map(|body| Body {
            is_dynamic: world.get(body, columns.kind) == Some(name!("dynamic")),
            mass: world.get(body, columns.mass).clamp(1e-6, 1e12),
            restitution: world.get(body, columns.restitution).clamp(0.0, 1.0),
            friction: world.get(body, columns.friction).clamp(0.0, 1e6),
            damping: world.get(body, columns.damping).clamp(0.0, 1e6),
        });
        Self {
            body,
            shapes: colliders
                .map(|collider| (world.solid(collider, scale), world.get(collider, world.columns.collider.sensor)))
                .collect(),
        }
    }

    pub fn kind(&self) -> RigidBodyType {
        match self.body {
            Some(Body { is_dynamic: true, .. }) => RigidBodyType::Dynamic,
            Some(_) => RigidBodyType::KinematicPositionBased,
            None => RigidBodyType::Fixed,
        }
    }

    pub fn build(&self, world: &World, builder: RigidBodyBuilder, rapier: &mut PhysicsWorld) -> RigidBodyHandle {
        let body = self.body.unwrap_or(Body {
            is_dynamic: false,
            mass: 1.0,
            restitution: 0.0,
            friction: STATIC_FRICTION,
            damping: 0.0,
        });
        let handle = rapier.insert_body(builder.linear_damping(body.damping).angular_damping(body.damping));
        for (solid, is_sensor) in &self.shapes {
            let shape = match *solid {
                Solid::Box(size) => ColliderBuilder::cuboid(size.x / 2.0, size.y / 2.0, size.z / 2.0),
                Solid::Sphere(radius) => ColliderBuilder::ball(radius),
                Solid::Capsule { radius, height } => {
                    ColliderBuilder::capsule_y((height / 2.0 - radius).max(SIZES.0), radius)
                }
                Solid::Mesh { source, scale, .. } => {
                    let mesh = world.mesh(source);
                    let (points, half): (Vec<_>, _) = (
                        mesh.positions().map(|point| point * scale).collect(),
                        (mesh.bounds().size() * scale / 2.0).map(sane),
                    );
                    let shape = match body.is_dynamic {
                        true => (half.min_element() > SIZES.0).then(|| ColliderBuilder::convex_hull(&points)).flatten(),
                        false => ColliderBuilder::trimesh(points, mesh.triangles().to_vec()).ok(),
                    };
                    shape.unwrap_or(ColliderBuilder::cuboid(half.x, half.y, half.z))
                }
            };
            let collider = shape
                .sensor(*is_sensor)
                .mass(body.mass / self.shapes.len() as f32)
                .friction(body.friction)
                .restitution(body.restitution);
            let collider = collider.restitution_combine_rule(CoefficientCombineRule::Max);
            rapier.insert_collider(
                collider.active_collision_types(ActiveCollisionTypes::all() - ActiveCollisionTypes::FIXED_FIXED),
                Some(handle),
            );
        }
        handle
    }
}
