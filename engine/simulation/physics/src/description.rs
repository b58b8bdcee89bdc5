//! What a body is made of, read from its entity's components.

use glam::{Mat3, Quat, Vec3};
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
use crate::shapes::{ShapeDescription, Side, sane_length};
use crate::simulation::{user_data_of, within_reach};

schema_enum! {
    pub(crate) enum ColliderShape { Box, Sphere, Capsule, Mesh, Cylinder, Convex, Outline }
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

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stance {
    Standing,
    AsItIs,
}

/// What an entity's scale and its parents' do to its shapes.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stretch {
    pub scale: Vec3,
    /// The whole of it, below a parent that is scaled unevenly. That may shear.
    pub skew: Option<Mat3>,
}

impl Stretch {
    pub fn of(store: &Store, entity: ObjectId) -> Self {
        let pose = store.pose(entity);
        let is_uneven = |above| {
            let scale = store.get(above, store.entity_columns().scale).abs();
            scale.min_element() != scale.max_element()
        };
        // Rounded, or it would differ whenever a parent turns, and have the shapes made anew.
        let skew = store.entity_chain(entity).skip(1).any(is_uneven).then(|| {
            let matrix = Mat3::from_quat(pose.rotation.conjugate()) * Mat3::from(store.matrix(entity).matrix3);
            Mat3::from_cols_array(&matrix.to_cols_array().map(|entry| (entry * 4096.0).round() / 4096.0 + 0.0))
        });
        Self { scale: pose.scale, skew: skew.filter(Mat3::is_finite) }
    }
}

/// Marks in a collider's user data, above its entity's serial number.
const ONE_WAY: u128 = 1 << 64;
const UNDERSIDE: u128 = 1 << 65;
const WALKS: u128 = UNDERSIDE << 1;
/// From this bit on, the limbs of one ragdoll have the same number.
const RAGDOLL_SHIFT: u32 = 80;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct BodyDescription {
    pub body_type: BodyType,
    pub stretch: Stretch,
    /// How much lower it is than when it stands.
    pub crouch_depth: f32,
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
    /// What is done to the shape, if a scale of its own lengths cannot do it.
    skew: Option<Mat3>,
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
    pub fn describe(&self, store: &Store, entity: ObjectId) -> BodyDescription {
        self.describe_in(store, entity, Stance::AsItIs)
    }

    pub fn describe_in(&self, store: &Store, entity: ObjectId, stance: Stance) -> BodyDescription {
        let (stretch, character) = (Stretch::of(store, entity), store.component(entity, native!("Character")));
        let mut description = BodyDescription { stretch, friction: DEFAULT_FRICTION, ..BodyDescription::default() };
        if character.is_some() {
            description.body_type = BodyType::Character;
        } else if let Some(body) = store.component(entity, native!("Body")) {
            description = self.describe_body(store, body, stretch);
        }
        let is_collider = |&child: &ObjectId| {
            store.is_live(child) && store.is_a(child, native!("Collider")) && store.get(child, self.collider.enabled)
        };
        let mut colliders: SmallVec<[_; 4]> = store.all_children(entity).filter(is_collider).collect();
        colliders.sort_unstable();
        for collider in colliders {
            // A body that physics turns would change its shape with every tick.
            let can_shear = matches!(description.body_type, BodyType::Fixed | BodyType::Kinematic);
            let is_angular = matches!(
                store.word(collider, self.collider.shape),
                ColliderShape::Box | ColliderShape::Mesh | ColliderShape::Convex | ColliderShape::Outline
            );
            let is_a_scale = |skew: &Mat3| is_angular && skew.abs_diff_eq(Mat3::from_diagonal(stretch.scale), 1e-3);
            let skew = stretch.skew.filter(|skew| can_shear && !is_a_scale(skew));
            let (scale, offset) =
                (if skew.is_some() { Vec3::ONE } else { stretch.scale }, store.get(collider, self.collider.offset));
            description.colliders.push(ColliderDescription {
                shape: self.describe_shape(store, collider, scale, description.body_type),
                skew,
                offset: within_reach(skew.map_or(offset * scale, |skew| skew * offset)),
                is_sensor: store.get(collider, self.collider.sensor),
                is_one_way: store.get(collider, self.collider.one_way),
                layers: self.layers(store, store.get(collider, self.collider.layer)),
            });
        }
        if let Some(character) =
            character.filter(|&it| stance == Stance::AsItIs && store.get(it, self.character.crouched))
        {
            description.crouch_to(store.get(character, self.character.crouch_height) * stretch.scale.y.abs());
        }
        if store.is_a(entity, native!("TileChunk")) {
            description.colliders.extend(self.describe_chunk(store, entity, stretch));
        } else if store.is_a(entity, native!("Terrain")) {
            let hash = self.heightfield(store, entity).content_hash();
            description.colliders.extend([Side::Top, Side::Under].map(|side| ColliderDescription {
                shape: ShapeDescription::Terrain { hash, side },
                skew: None,
                offset: Vec3::ZERO,
                is_sensor: false,
                is_one_way: false,
                layers: self.layers(store, store.get(entity, self.terrain.layer)),
            }));
        }
        description
    }

    fn describe_chunk(&self, store: &Store, chunk: ObjectId, stretch: Stretch) -> Option<ColliderDescription> {
        let layer = Some(store.parent(chunk)).filter(|&layer| store.is_a(layer, native!("TileLayer")))?;
        let (walls, columns) =
            (Some(self.walls.walls(store, chunk)).filter(|walls| !walls.is_empty())?, self.walls.layer);
        let scale = stretch.scale * Vec3::ONE.with_z(store.get(layer, columns.depth));
        Some(ColliderDescription {
            shape: ShapeDescription::Walls {
                hash: walls.content_hash(),
                scale: scale.map(sane_length).copysign(scale),
                is_convex: false,
            },
            skew: None,
            offset: Vec3::ZERO,
            is_sensor: false,
            is_one_way: store.get(layer, columns.one_way),
            layers: self.layers(store, store.get(layer, columns.collision_layer)),
        })
    }

    fn describe_body(&self, store: &Store, body: ObjectId, stretch: Stretch) -> BodyDescription {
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
            stretch,
            crouch_depth: 0.0,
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
            ColliderShape::Mesh => mesh(
                body_type == BodyType::Dynamic
                    || body_type == BodyType::Character && !store.get(collider, self.collider.sensor),
            ),
            ColliderShape::Convex => mesh(true),
            ColliderShape::Outline => ShapeDescription::Walls {
                hash: self.walls.walls(store, store.parent(collider)).content_hash(),
                scale: scale.map(sane_length).copysign(scale).with_z(size.z),
                // Walls alone have no inside for a sensor to notice.
                is_convex: matches!(body_type, BodyType::Dynamic | BodyType::Character)
                    || store.get(collider, self.collider.sensor),
            },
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
    /// Lowers the top of its first solid collider.
    fn crouch_to(&mut self, wanted: f32) {
        let Some(collider) = self.colliders.iter_mut().find(|collider| !collider.is_sensor) else { return };
        let (height, least) = match &mut collider.shape {
            ShapeDescription::Box(size) => (&mut size.y, 0.0),
            ShapeDescription::Capsule { radius, height } => (height, 2.0 * *radius),
            ShapeDescription::Cylinder { height, .. } => (height, 0.0),
            ShapeDescription::Sphere(_)
            | ShapeDescription::Mesh { .. }
            | ShapeDescription::Terrain { .. }
            | ShapeDescription::Walls { .. } => return,
        };
        self.crouch_depth = (*height - sane_length(wanted).max(least)).max(0.0);
        *height -= self.crouch_depth;
        collider.offset.y -= self.crouch_depth / 2.0;
    }

    /// Whether it has a sensor of triangles, whose inside rapier does not know.
    pub fn has_hollow_sensor(&self) -> bool {
        self.colliders
            .iter()
            .any(|it| it.is_sensor && matches!(it.shape, ShapeDescription::Mesh { is_convex: false, .. }))
    }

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

    pub fn has_a_solid_collider(&self) -> bool {
        self.colliders.iter().any(|it| !it.is_sensor)
    }

    pub fn forget_colliders(&mut self) {
        self.colliders.clear();
    }

    /// A collider of a child is part of this body, and so as slippery and as bouncy.
    pub fn lend_surface(&self, collider: &mut rapier3d::prelude::Collider) {
        collider.set_friction(self.friction);
        collider.set_restitution(self.restitution);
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
        body.set_allow_fast_rotation(true);
        body.wake_up(true);
    }

    /// Where its colliders are when the entity is at a pose.
    pub fn collider_poses(&self, pose: Pose) -> impl Iterator<Item = Pose> {
        const UPSIDE_DOWN: Quat = Quat::from_xyzw(1.0, 0.0, 0.0, 0.0);
        let turn =
            |collider: &ColliderDescription| if collider.shape.is_underside() { UPSIDE_DOWN } else { Quat::IDENTITY };
        self.colliders.iter().map(move |collider| pose * Pose::from_parts(collider.offset, turn(collider)))
    }

    pub fn colliders(
        &self,
        store: &Store,
        context: &Context,
        entity: ObjectId,
        pose: Pose,
    ) -> impl Iterator<Item = Collider> {
        let ragdoll = if store.is_a(entity, native!("RagdollLimb")) { user_data_of(store.parent(entity)) } else { 0 };
        let solids = self.colliders.iter().filter(|collider| !collider.is_sensor).count();
        // Sensors weigh nothing, unless there are only sensors.
        let share = self.mass / if solids == 0 { self.colliders.len() } else { solids } as f32;
        self.colliders.iter().zip(self.collider_poses(pose)).map(move |(collider, place)| {
            let [own, met] = [collider.layers.own, collider.layers.met].map(Group::from_bits_retain);
            let is_scenery = matches!(self.body_type, BodyType::Fixed | BodyType::Kinematic);
            let marks = [
                (ONE_WAY, collider.is_one_way),
                (UNDERSIDE, collider.shape.is_underside()),
                (WALKS, self.body_type == BodyType::Character),
            ];
            ColliderBuilder::new(context.shape(store, entity, collider.shape, collider.skew))
                .position(place)
                .sensor(collider.is_sensor)
                .mass(if collider.is_sensor && solids > 0 { 0.0 } else { share })
                .friction(self.friction)
                .restitution(self.restitution)
                .restitution_combine_rule(CoefficientCombineRule::Max)
                .collision_groups(InteractionGroups::new(own, met, InteractionTestMode::And))
                .active_collision_types(ActiveCollisionTypes::all() - ActiveCollisionTypes::FIXED_FIXED)
                .active_events(ActiveEvents::COLLISION_EVENTS)
                .active_hooks(if is_scenery && !collider.is_sensor || collider.is_one_way {
                    ActiveHooks::FILTER_CONTACT_PAIRS | ActiveHooks::MODIFY_SOLVER_CONTACTS
                } else if ragdoll != 0 {
                    ActiveHooks::FILTER_CONTACT_PAIRS
                } else {
                    ActiveHooks::empty()
                })
                .user_data(
                    user_data_of(entity)
                        | ragdoll << RAGDOLL_SHIFT
                        | marks.into_iter().filter(|(_, has)| *has).map(|(mark, _)| mark).sum::<u128>(),
                )
                .build()
        })
    }
}

pub(crate) fn is_one_way(collider: &Collider) -> bool {
    collider.user_data & ONE_WAY != 0
}

pub(crate) fn is_underside(collider: &Collider) -> bool {
    collider.user_data & UNDERSIDE != 0
}

pub(crate) fn walks(collider: &Collider) -> bool {
    collider.user_data & WALKS != 0
}

pub(crate) fn are_of_one_ragdoll(a: &Collider, b: &Collider) -> bool {
    a.user_data >> RAGDOLL_SHIFT != 0 && a.user_data >> RAGDOLL_SHIFT == b.user_data >> RAGDOLL_SHIFT
}
