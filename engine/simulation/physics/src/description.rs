//! What a body is made of, read from its entity's components.

use glam::Vec3;
use lindwurm_base::{Name, native, schema_enum};
use lindwurm_vm::{Enum, List, ObjectId};
use lindwurm_world::{Store, columns};
use rapier3d::prelude::{
    ActiveCollisionTypes, ActiveEvents, ActiveHooks, CoefficientCombineRule, Collider, ColliderBuilder, Group,
    InteractionGroups, InteractionTestMode, LockedAxes, Pose, RigidBody, RigidBodyType,
};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::Context;
use crate::shapes::{ShapeDescription, sane_length};
use crate::simulation::{user_data_of, within_reach};

schema_enum! {
    pub(crate) enum ColliderShape { Box, Sphere, Capsule, Mesh, Cylinder, Convex }
    pub(crate) enum BodyKind { Dynamic, Kinematic }
    pub(crate) enum SpaceAxis { X, Y, Z }
}

columns! {
    pub(crate) struct ColliderColumns for Collider {
        shape: Enum<ColliderShape>, size: Vec3, radius: f32, mesh: ObjectId, sensor: bool, offset: Vec3, layer: ObjectId,
        one_way: bool, enabled: bool,
    }
    pub(crate) struct BodyColumns for Body {
        kind: Enum<BodyKind>, mass: f32, velocity: Vec3, restitution: f32, friction: f32, damping: f32, spin: Vec3,
        gravity_scale: f32, lock_position: List<Enum<SpaceAxis>>, lock_rotation: List<Enum<SpaceAxis>>, fast: bool,
    }
    pub(crate) struct LayerColumns for CollisionLayer { ignores: List<ObjectId> }
    pub(crate) struct ModelColumns for Model { mesh: ObjectId }
}

/// Of an entity that has no Body.
const DEFAULT_FRICTION: f32 = 0.5;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum BodyType {
    #[default]
    Fixed,
    Dynamic,
    Kinematic,
    Character,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct BodyDescription {
    pub body_type: BodyType,
    pub scale: Vec3,
    colliders: Vec<ColliderDescription>,
    mass: f32,
    restitution: f32,
    friction: f32,
    damping: f32,
    gravity_scale: f32,
    /// Along x, y and z, and then about them.
    locks: [bool; 6],
    is_fast: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct ColliderDescription {
    shape: ShapeDescription,
    offset: Vec3,
    is_sensor: bool,
    is_one_way: bool,
    layers: Layers,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Layers {
    own: u32,
    met: u32,
}

/// Bit 0 is for colliders that have no layer.
pub(crate) fn layer_bit(store: &Store, layer: ObjectId) -> u32 {
    if !store.is_live(layer) {
        return 1;
    }
    let number = store.each(native!("CollisionLayer")).position(|other| other == layer);
    number.and_then(|number| 1u32.checked_shl(number as u32 + 1)).unwrap_or(1)
}

impl Context {
    pub fn describe(&self, store: &Store, entity: ObjectId, scale: Vec3) -> BodyDescription {
        let mut description = BodyDescription { scale, friction: DEFAULT_FRICTION, ..BodyDescription::default() };
        if store.component(entity, native!("Character")).is_some() {
            description.body_type = BodyType::Character;
        } else if let Some(body) = store.component(entity, native!("Body")) {
            description = self.describe_body(store, body, scale);
        }
        let is_collider = |&child: &ObjectId| {
            store.is_live(child) && store.is_a(child, native!("Collider")) && store.get(child, self.collider.enabled)
        };
        let mut colliders: SmallVec<[_; 4]> = store.all_children(entity).filter(is_collider).collect();
        colliders.sort_unstable();
        for collider in colliders {
            description.colliders.push(ColliderDescription {
                shape: self.describe_shape(store, collider, scale, description.body_type),
                offset: within_reach(store.get(collider, self.collider.offset) * scale),
                is_sensor: store.get(collider, self.collider.sensor),
                is_one_way: store.get(collider, self.collider.one_way),
                layers: self.layers(store, store.get(collider, self.collider.layer)),
            });
        }
        if store.is_a(entity, native!("Terrain")) {
            description.colliders.push(ColliderDescription {
                shape: ShapeDescription::Terrain { hash: self.heightfield(store, entity).content_hash() },
                offset: Vec3::ZERO,
                is_sensor: false,
                is_one_way: false,
                layers: self.layers(store, store.get(entity, self.terrain.layer)),
            });
        }
        description
    }

    fn describe_body(&self, store: &Store, body: ObjectId, scale: Vec3) -> BodyDescription {
        let columns = self.body;
        let locks = |column| {
            [SpaceAxis::X, SpaceAxis::Y, SpaceAxis::Z].map(|axis| store.items(body, column).any(|it| it == Enum(axis)))
        };
        let [x, y, z] = locks(columns.lock_position);
        let [pitch, yaw, roll] = locks(columns.lock_rotation);
        BodyDescription {
            body_type: match store.word(body, columns.kind) {
                BodyKind::Dynamic => BodyType::Dynamic,
                BodyKind::Kinematic => BodyType::Kinematic,
            },
            scale,
            colliders: Vec::new(),
            mass: store.get(body, columns.mass).clamp(1e-6, 1e12),
            restitution: store.get(body, columns.restitution).clamp(0.0, 1.0),
            friction: store.get(body, columns.friction).clamp(0.0, 1e6),
            damping: store.get(body, columns.damping).clamp(0.0, 1e6),
            gravity_scale: store.get(body, columns.gravity_scale).clamp(-1e6, 1e6),
            locks: [x, y, z, pitch, yaw, roll],
            is_fast: store.get(body, columns.fast),
        }
    }

    fn describe_shape(&self, store: &Store, collider: ObjectId, scale: Vec3, body_type: BodyType) -> ShapeDescription {
        let size = (store.get(collider, self.collider.size) * scale).map(sane_length);
        let radius = store.get(collider, self.collider.radius);
        let level_radius = sane_length(radius * scale.x.abs().max(scale.z.abs()));
        let mesh = |is_convex| {
            let source = self.mesh_of(store, collider);
            let scale = scale.map(sane_length).copysign(scale);
            ShapeDescription::Mesh { source, hash: self.mesh_hash(source), scale, is_convex }
        };
        match store.word(collider, self.collider.shape) {
            ColliderShape::Box => ShapeDescription::Box(size),
            ColliderShape::Sphere => ShapeDescription::Sphere(sane_length(radius * scale.abs().max_element())),
            ColliderShape::Capsule => ShapeDescription::Capsule { radius: level_radius, height: size.y },
            ColliderShape::Cylinder => ShapeDescription::Cylinder { radius: level_radius, height: size.y },
            ColliderShape::Mesh => mesh(body_type == BodyType::Dynamic),
            ColliderShape::Convex => mesh(true),
        }
    }

    /// A Collider's own `mesh`, or else that of its entity's Model.
    fn mesh_of(&self, store: &Store, collider: ObjectId) -> Option<Name> {
        store.name(store.get(collider, self.collider.mesh)).or_else(|| {
            let model = store.component(store.parent(collider), native!("Model"))?;
            store.name(store.get(model, self.model.mesh))
        })
    }

    fn layers(&self, store: &Store, layer: ObjectId) -> Layers {
        let mut met = u32::MAX;
        if store.is_live(layer) {
            for ignored in store.items(layer, self.layer.ignores) {
                met &= !layer_bit(store, ignored);
            }
        }
        Layers { own: layer_bit(store, layer), met }
    }
}

impl BodyDescription {
    pub fn is_empty(&self) -> bool {
        self.colliders.is_empty()
    }

    pub fn collider_count(&self) -> usize {
        self.colliders.len()
    }

    pub fn needs_assets(&self) -> bool {
        self.colliders
            .iter()
            .any(|it| matches!(it.shape, ShapeDescription::Mesh { .. } | ShapeDescription::Terrain { .. }))
    }

    pub fn has_the_colliders_of(&self, other: &Self) -> bool {
        (self.body_type, self.mass, self.restitution, self.friction, &self.colliders)
            == (other.body_type, other.mass, other.restitution, other.friction, &other.colliders)
    }

    pub fn rapier_type(&self) -> RigidBodyType {
        if self.body_type == BodyType::Dynamic { RigidBodyType::Dynamic } else { RigidBodyType::KinematicPositionBased }
    }

    /// 1 for each axis that it may move along, and 0 for the others.
    pub fn free_axes(&self) -> Vec3 {
        Vec3::from_slice(&self.locks.map(|is_locked| f32::from(!is_locked)))
    }

    /// 1 for each axis that it may turn about, and 0 for the others.
    pub fn free_rotations(&self) -> Vec3 {
        Vec3::from_slice(&self.locks.map(|is_locked| f32::from(!is_locked))[3..])
    }

    /// Gives a body all that is not in its colliders.
    pub fn tune(&self, body: &mut RigidBody) {
        let locks = self.locks.iter().rev().fold(0, |bits, &is_locked| bits << 1 | u8::from(is_locked));
        body.set_body_type(self.rapier_type(), true);
        body.set_linear_damping(self.damping);
        body.set_angular_damping(self.damping);
        body.set_gravity_scale(self.gravity_scale, true);
        body.set_locked_axes(LockedAxes::from_bits_truncate(locks), true);
        body.enable_ccd(self.is_fast);
        body.wake_up(true);
    }

    /// Where its colliders are when the entity is at a pose.
    pub fn collider_poses(&self, pose: Pose) -> impl Iterator<Item = Pose> {
        self.colliders.iter().map(move |collider| pose * Pose::from_translation(collider.offset))
    }

    pub fn colliders(
        &self,
        store: &Store,
        context: &Context,
        entity: ObjectId,
        pose: Pose,
    ) -> impl Iterator<Item = Collider> {
        let solids = self.colliders.iter().filter(|collider| !collider.is_sensor).count();
        // Sensors weigh nothing, unless there are only sensors.
        let share = self.mass / if solids == 0 { self.colliders.len() } else { solids } as f32;
        self.colliders.iter().zip(self.collider_poses(pose)).map(move |(collider, place)| {
            let [own, met] = [collider.layers.own, collider.layers.met].map(Group::from_bits_retain);
            ColliderBuilder::new(context.shape(store, entity, collider.shape))
                .position(place)
                .sensor(collider.is_sensor)
                .mass(if collider.is_sensor && solids > 0 { 0.0 } else { share })
                .friction(self.friction)
                .restitution(self.restitution)
                .restitution_combine_rule(CoefficientCombineRule::Max)
                .collision_groups(InteractionGroups::new(own, met, InteractionTestMode::And))
                .active_collision_types(ActiveCollisionTypes::all() - ActiveCollisionTypes::FIXED_FIXED)
                .active_events(ActiveEvents::COLLISION_EVENTS)
                .active_hooks(if collider.is_one_way {
                    ActiveHooks::MODIFY_SOLVER_CONTACTS
                } else {
                    ActiveHooks::empty()
                })
                .user_data(user_data_of(entity))
                .build()
        })
    }
}

pub(crate) fn is_one_way(collider: &Collider) -> bool {
    !collider.active_hooks().is_empty()
}
