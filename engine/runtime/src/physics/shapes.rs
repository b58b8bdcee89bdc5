//! What a body is made of, read from its entity's components.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::rc::Rc;
use std::sync::{Arc, Weak};

use glam::Vec3;
use lindwurm_assets::{Mesh, Shape};
use lindwurm_base::{Name, name, native};
use lindwurm_vm::{ObjectId, Ref};
use rapier3d::parry::shape::{HeightFieldFlags, TriMeshFlags};
use rapier3d::parry::utils::Array2;
use rapier3d::prelude::{
    ActiveCollisionTypes, ActiveEvents, ActiveHooks, CoefficientCombineRule, Collider, ColliderBuilder, Group,
    InteractionGroups, InteractionTestMode, LockedAxes, Pose, RigidBody, RigidBodyType, SharedShape,
};
use rustc_hash::{FxHashMap, FxHasher};
use serde::{Deserialize, Serialize};

use crate::world::serial;
use crate::{World, columns};

columns! {
    pub(super) struct ColliderColumns for Collider {
        shape: Option<Name>, size: Vec3, radius: f32, mesh: ObjectId, sensor: bool, offset: Vec3, layer: ObjectId, one_way: bool,
        enabled: bool,
    }
    pub(super) struct BodyColumns for Body {
        kind: Option<Name>, mass: f32, velocity: Vec3, restitution: f32, friction: f32, damping: f32, spin: Vec3,
        gravity_scale: f32, lock_position: Ref, lock_rotation: Ref, fast: bool,
    }
    pub(super) struct LayerColumns for CollisionLayer { ignores: Ref }
    pub(super) struct ModelColumns for Model { mesh: ObjectId }
}

/// Scripts can set any size; the solver needs one within these, in metres.
const SIZES: (f32, f32) = (1e-4, 1e6);
const STATIC_FRICTION: f32 = 0.5;
/// A mesh that is scaled in every tick must not fill memory.
const MOST_CACHED_SHAPES: usize = 1024;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Mover {
    #[default]
    Still,
    Dynamic,
    Kinematic,
    Character,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Makeup {
    pub mover: Mover,
    pub scale: Vec3,
    shapes: Vec<Piece>,
    mass: f32,
    restitution: f32,
    friction: f32,
    damping: f32,
    gravity_scale: f32,
    /// Along x, y and z, and then about them.
    locks: [bool; 6],
    fast: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Piece {
    solid: Solid,
    offset: Vec3,
    sensor: bool,
    one_way: bool,
    /// Its layer's bit, and those of the layers that it meets.
    layers: (u32, u32),
}

/// An edition is a hash of what the shape is made from, which tells when that was edited.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Solid {
    Box(Vec3),
    Sphere(f32),
    Capsule { radius: f32, height: f32 },
    Cylinder { radius: f32, height: f32 },
    Mesh { source: Option<Name>, edition: u64, scale: Vec3, is_convex: bool },
    Terrain { edition: u64 },
}

/// Shapes that are slow to make. They outlive scenes, and copies of a world share them.
#[derive(Clone, Default)]
pub(crate) struct ShapeCache(Rc<RefCell<Cached>>);

#[derive(Default)]
struct Cached {
    editions: FxHashMap<Option<Name>, (Weak<Mesh>, u64)>,
    shapes: FxHashMap<(u64, [u32; 3], bool), SharedShape>,
    /// The latest few.
    terrains: Vec<(u64, SharedShape)>,
}

pub(super) fn sane(length: f32) -> f32 {
    if length.is_nan() { SIZES.0 } else { length.abs().clamp(SIZES.0, SIZES.1) }
}

pub(super) fn cuboid(size: Vec3) -> rapier3d::prelude::Cuboid {
    rapier3d::prelude::Cuboid::new(size.map(sane) / 2.0)
}

impl World {
    /// Bit 0 is for colliders that have no layer.
    pub(super) fn layer_bit(&self, layer: ObjectId) -> u32 {
        let number = self.is_live(layer).then(|| self.each(native!("CollisionLayer")).position(|other| other == layer));
        number.flatten().and_then(|number| 2u32.checked_shl(number as u32)).filter(|&bit| bit != 0).unwrap_or(1)
    }

    fn layers(&self, layer: ObjectId) -> (u32, u32) {
        let ignored = if self.is_live(layer) { self.words(layer, self.columns.physics.layer.ignores) } else { &[] };
        (self.layer_bit(layer), ignored.iter().fold(u32::MAX, |met, &other| met & !self.layer_bit(ObjectId(other))))
    }

    fn solid(&self, collider: ObjectId, scale: Vec3, is_dynamic: bool) -> Solid {
        let columns = self.columns.physics.collider;
        let (size, radius) = ((self.get(collider, columns.size) * scale).map(sane), self.get(collider, columns.radius));
        let (around, height) = (sane(radius * scale.x.abs().max(scale.z.abs())), size.y);
        match self.get(collider, columns.shape).map_or("", Name::as_str) {
            "sphere" => Solid::Sphere(sane(radius * scale.abs().max_element())),
            "capsule" => Solid::Capsule { radius: around, height },
            "cylinder" => Solid::Cylinder { radius: around, height },
            word @ ("mesh" | "convex") => {
                let of_model = || {
                    let model = self.component(self.parent(collider), native!("Model"))?;
                    self.name(self.get(model, self.columns.physics.model.mesh))
                };
                let source = self.name(self.get(collider, columns.mesh)).or_else(of_model);
                let is_convex = is_dynamic || word == "convex";
                Solid::Mesh { source, edition: self.edition(source), scale: scale.map(sane).copysign(scale), is_convex }
            }
            _ => Solid::Box(size),
        }
    }

    fn mesh(&self, source: Option<Name>) -> Arc<Mesh> {
        source.and_then(|name| self.meshes.as_ref()?(name)).unwrap_or_else(|| Shape::Cube.mesh().into())
    }

    fn edition(&self, source: Option<Name>) -> u64 {
        let (mesh, editions) = (self.mesh(source), &mut self.shapes.0.borrow_mut().editions);
        if let Some((_, edition)) = editions.get(&source).filter(|(known, _)| known.as_ptr() == Arc::as_ptr(&mesh)) {
            return *edition;
        }
        let mut hasher = FxHasher::default();
        mesh.positions().for_each(|point| point.to_array().map(f32::to_bits).hash(&mut hasher));
        mesh.triangles().hash(&mut hasher);
        editions.insert(source, (Arc::downgrade(&mesh), hasher.finish()));
        hasher.finish()
    }

    fn shape(&self, entity: ObjectId, solid: Solid) -> SharedShape {
        const MOST_CACHED_TERRAINS: usize = 4;
        match solid {
            Solid::Box(size) => SharedShape::new(cuboid(size)),
            Solid::Sphere(radius) => SharedShape::ball(radius),
            Solid::Capsule { radius, height } => SharedShape::capsule_y((height / 2.0 - radius).max(SIZES.0), radius),
            Solid::Cylinder { radius, height } => SharedShape::cylinder(height / 2.0, radius),
            Solid::Mesh { source, edition, scale, is_convex } => {
                let shapes = &mut self.shapes.0.borrow_mut().shapes;
                if shapes.len() >= MOST_CACHED_SHAPES {
                    shapes.clear();
                }
                let key = (edition, scale.to_array().map(f32::to_bits), is_convex);
                shapes.entry(key).or_insert_with(|| mesh_shape(&self.mesh(source), scale, is_convex)).clone()
            }
            Solid::Terrain { edition } => {
                let terrains = &mut self.shapes.0.borrow_mut().terrains;
                if let Some((_, shape)) = terrains.iter().find(|(known, _)| *known == edition) {
                    return shape.clone();
                }
                let ground = self.ground(entity);
                let side = ground.cells as usize + 1;
                let heights = Array2::from_fn(side, side, |z, x| ground.sample(x as i32, z as i32));
                let scale = Vec3::new(ground.size.x, 1.0, ground.size.y);
                let shape = SharedShape::heightfield_with_flags(heights, scale, HeightFieldFlags::FIX_INTERNAL_EDGES);
                terrains.insert(0, (edition, shape.clone()));
                terrains.truncate(MOST_CACHED_TERRAINS);
                shape
            }
        }
    }
}

fn mesh_shape(mesh: &Mesh, scale: Vec3, is_convex: bool) -> SharedShape {
    let (points, size) = (mesh.positions().map(|point| point * scale), mesh.bounds().size() * scale.abs());
    let shape = match is_convex {
        true => (size.min_element() > SIZES.0).then(|| SharedShape::convex_hull(&points.collect::<Vec<_>>())).flatten(),
        false => {
            let flags = TriMeshFlags::MERGE_DUPLICATE_VERTICES | TriMeshFlags::DELETE_DEGENERATE_TRIANGLES;
            SharedShape::trimesh_with_flags(points.collect(), mesh.triangles().to_vec(), flags).ok()
        }
    };
    shape.unwrap_or_else(|| SharedShape::new(cuboid(size)))
}

impl Makeup {
    pub fn of(world: &World, entity: ObjectId, scale: Vec3) -> Self {
        let mut makeup = Self { scale, friction: STATIC_FRICTION, ..Self::default() };
        if world.component(entity, native!("Character")).is_some() {
            makeup.mover = Mover::Character;
        } else if let Some(body) = world.component(entity, native!("Body")) {
            let columns = world.columns.physics.body;
            let locks = |column| {
                [name!("x"), name!("y"), name!("z")].map(|axis| world.words(body, column).contains(&axis.to_word()))
            };
            let ([x, y, z], [pitch, yaw, roll]) = (locks(columns.lock_position), locks(columns.lock_rotation));
            makeup = Self {
                mover: if world.is(body, columns.kind, name!("dynamic")) { Mover::Dynamic } else { Mover::Kinematic },
                mass: world.get(body, columns.mass).clamp(1e-6, 1e12),
                restitution: world.get(body, columns.restitution).clamp(0.0, 1.0),
                friction: world.get(body, columns.friction).clamp(0.0, 1e6),
                damping: world.get(body, columns.damping).clamp(0.0, 1e6),
                gravity_scale: world.get(body, columns.gravity_scale).clamp(-1e6, 1e6),
                locks: [x, y, z, pitch, yaw, roll],
                fast: world.get(body, columns.fast),
                ..makeup
            };
        }
        let is_dynamic = makeup.mover == Mover::Dynamic;
        let columns = world.columns.physics.collider;
        let is_collider = |&child: &ObjectId| {
            world.is_live(child) && world.is_a(child, native!("Collider")) && world.get(child, columns.enabled)
        };
        let mut colliders: smallvec::SmallVec<[_; 4]> = world.raw_children(entity).filter(is_collider).collect();
        colliders.sort_unstable();
        makeup.shapes.extend(colliders.into_iter().map(|collider| Piece {
            solid: world.solid(collider, scale, is_dynamic),
            offset: super::within_reach(world.get(collider, columns.offset) * scale),
            sensor: world.get(collider, columns.sensor),
            one_way: world.get(collider, columns.one_way),
            layers: world.layers(world.get(collider, columns.layer)),
        }));
        if world.is_a(entity, native!("Terrain")) {
            let solid = Solid::Terrain { edition: world.ground(entity).edition() };
            let layers = world.layers(world.get(entity, world.columns.terrain.layer));
            makeup.shapes.push(Piece { solid, offset: Vec3::ZERO, sensor: false, one_way: false, layers });
        }
        makeup
    }

    pub fn is_empty(&self) -> bool {
        self.shapes.is_empty()
    }

    pub fn needs_assets(&self) -> bool {
        self.shapes.iter().any(|piece| matches!(piece.solid, Solid::Mesh { .. } | Solid::Terrain { .. }))
    }

    pub fn has_the_colliders_of(&self, other: &Self) -> bool {
        (self.mover, self.mass, self.restitution, self.friction, &self.shapes)
            == (other.mover, other.mass, other.restitution, other.friction, &other.shapes)
    }

    pub fn kind(&self) -> RigidBodyType {
        if self.mover == Mover::Dynamic { RigidBodyType::Dynamic } else { RigidBodyType::KinematicPositionBased }
    }

    /// 1 for each axis that it may move along, and turn about.
    pub fn freedom(&self) -> (Vec3, Vec3) {
        let free = self.locks.map(|is_locked| f32::from(!is_locked));
        (Vec3::from_slice(&free), Vec3::from_slice(&free[3..]))
    }

    pub fn tune(&self, body: &mut RigidBody) {
        let locks = self.locks.iter().rev().fold(0, |bits, &is_locked| bits << 1 | u8::from(is_locked));
        body.set_body_type(self.kind(), true);
        body.set_linear_damping(self.damping);
        body.set_angular_damping(self.damping);
        body.set_gravity_scale(self.gravity_scale, true);
        body.set_locked_axes(LockedAxes::from_bits_truncate(locks), true);
        body.enable_ccd(self.fast);
        body.wake_up(true);
    }

    /// Where its shapes are when the entity is at a pose.
    pub fn places(&self, pose: Pose) -> impl Iterator<Item = Pose> {
        self.shapes.iter().map(move |piece| pose * Pose::from_translation(piece.offset))
    }

    pub fn colliders(&self, world: &World, entity: ObjectId, pose: Pose) -> impl Iterator<Item = Collider> {
        let solids = self.shapes.iter().filter(|piece| !piece.sensor).count();
        self.shapes.iter().zip(self.places(pose)).map(move |(piece, place)| {
            let (own, met) = (Group::from_bits_retain(piece.layers.0), Group::from_bits_retain(piece.layers.1));
            let sharers = if solids == 0 { self.shapes.len() } else { solids };
            ColliderBuilder::new(world.shape(entity, piece.solid))
                .position(place)
                .sensor(piece.sensor)
                .mass(if piece.sensor && solids > 0 { 0.0 } else { self.mass / sharers as f32 })
                .friction(self.friction)
                .restitution(self.restitution)
                .restitution_combine_rule(CoefficientCombineRule::Max)
                .collision_groups(InteractionGroups::new(own, met, InteractionTestMode::And))
                .active_collision_types(ActiveCollisionTypes::all() - ActiveCollisionTypes::FIXED_FIXED)
                .active_events(ActiveEvents::COLLISION_EVENTS)
                .active_hooks(if piece.one_way { ActiveHooks::MODIFY_SOLVER_CONTACTS } else { ActiveHooks::empty() })
                .user_data(serial(entity).into())
                .build()
        })
    }
}

pub(super) fn is_one_way(collider: &Collider) -> bool {
    !collider.active_hooks().is_empty()
}
