//! Physics. Fields are the truth: each tick rapier is brought into line with them, stepped, and read back. So scripts,
//! edits and saves all move bodies in the one way, and no other module names rapier.

mod contacts;
mod shapes;

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;
use lindwurm_base::native;
use lindwurm_vm::ObjectId;
use rapier3d::prelude::{PhysicsWorld, Pose as RapierPose, RigidBodyBuilder, RigidBodyHandle, RigidBodyType};
use serde::{Deserialize, Serialize};

use self::shapes::Makeup;
use crate::World;
use crate::game::{DT, Run};
use crate::space::Pose;
use crate::world::serial;

/// Names the layout of [`Physics`] as saves hold it. It changes with rapier's version; a save with another has its
/// physics rebuilt from its fields.
pub(crate) const ENGINE: &str = "rapier3d 0.36, links 1";
/// Beyond this many metres, or metres a second, the solver's numbers overflow.
const FARTHEST: f32 = 1e7;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Physics {
    rapier: Box<PhysicsWorld>,
    /// By the entity's serial number, which is also its body's user data.
    links: BTreeMap<u64, Link>,
    /// The pairs of serial numbers that touch, the older first.
    touching: BTreeSet<(u64, u64)>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Link {
    body: RigidBodyHandle,
    makeup: Makeup,
    /// As the fields had them after the last step; a difference is a script's doing.
    pose: Pose,
    velocity: Vec3,
    /// Its spin while it is paused.
    paused: Option<Vec3>,
    /// Filled in at each step, since ids differ after a restore.
    #[serde(skip)]
    entity: ObjectId,
    #[serde(skip)]
    component: Option<ObjectId>,
}

impl Clone for Physics {
    fn clone(&self) -> Self {
        let from = &*self.rapier;
        let rapier = PhysicsWorld {
            gravity: from.gravity,
            integration_parameters: from.integration_parameters,
            islands: from.islands.clone(),
            broad_phase: from.broad_phase.clone(),
            narrow_phase: from.narrow_phase.clone(),
            bodies: from.bodies.clone(),
            colliders: from.colliders.clone(),
            ..PhysicsWorld::default()
        };
        Self { rapier: rapier.into(), links: self.links.clone(), touching: self.touching.clone() }
    }
}

impl Physics {
    /// Gives restored bodies their entities' new ids.
    pub fn relink(&mut self, ids: &rustc_hash::FxHashMap<u64, ObjectId>) {
        self.links.iter_mut().for_each(|(serial, link)| link.entity = ids.get(serial).copied().unwrap_or_default());
    }

    /// What a state's hash needs beyond the fields.
    pub fn digest(&self) -> impl std::hash::Hash {
        let spin =
            |link: &Link| self.rapier.bodies.get(link.body).map(|body| body.angvel().to_array().map(f32::to_bits));
        (self.touching.clone(), self.links.values().map(spin).collect::<Vec<_>>())
    }
}

fn rapier_pose(pose: Pose) -> RapierPose {
    let position = if pose.position.is_nan() {
        Vec3::ZERO
    } else {
        pose.position.clamp(Vec3::splat(-FARTHEST), Vec3::splat(FARTHEST))
    };
    RapierPose::from_parts(position, pose.rotation.normalize())
}

impl World {
    /// Adds, rebuilds and removes bodies so that they match the live colliders.
    fn match_bodies(&mut self, physics: &mut Physics) {
        let mut colliders: Vec<_> =
            self.each(native!("Collider")).map(|collider| (self.parent(collider), collider)).collect();
        colliders.sort_unstable_by_key(|(entity, collider)| (entity.0, collider.0));
        physics.links.values_mut().for_each(|link| link.entity = ObjectId::NONE);
        for group in colliders.chunk_by(|a, b| a.0 == b.0) {
            let (entity, key) = (group[0].0, serial(group[0].0));
            let (pose, component) = (self.pose(entity), self.component(entity, native!("Body")));
            let makeup = Makeup::of(self, component, group.iter().map(|&(_, collider)| collider), pose.scale);
            if physics.links.get(&key).is_none_or(|link| link.makeup != makeup) {
                let old = physics.links.remove(&key).and_then(|link| physics.rapier.remove_body(link.body));
                let spin =
                    old.filter(|_| makeup.kind() == RigidBodyType::Dynamic).map_or(Vec3::ZERO, |old| old.angvel());
                let body =
                    RigidBodyBuilder::new(makeup.kind()).pose(rapier_pose(pose)).angvel(spin).user_data(key.into());
                let body = makeup.build(self, body, &mut physics.rapier);
                physics
                    .links
                    .insert(key, Link { body, makeup, pose, velocity: Vec3::ZERO, paused: None, entity, component });
            }
            physics.links.entry(key).and_modify(|link| (link.entity, link.component) = (entity, component));
        }
        for (_, gone) in physics.links.extract_if(.., |_, link| link.entity == ObjectId::NONE) {
            physics.rapier.remove_body(gone.body);
        }
    }

    /// Hands a body what scripts have done to its fields.
    fn push(&mut self, link: &mut Link, rapier: &mut PhysicsWorld) {
        let (body, kind, is_paused) = (&mut rapier.bodies[link.body], link.makeup.kind(), self.is_paused(link.entity));
        let velocity = link
            .component
            .map_or(Vec3::ZERO, |body| self.get(body, self.columns.body.velocity))
            .clamp_length_max(FARTHEST);
        if kind == RigidBodyType::Dynamic && is_paused != link.paused.is_some() {
            let spin = std::mem::replace(&mut link.paused, is_paused.then(|| body.angvel()));
            body.set_body_type(if is_paused { RigidBodyType::KinematicPositionBased } else { kind }, true);
            body.set_angvel(spin.unwrap_or_default(), true);
            link.velocity = Vec3::NAN;
        }
        let mut pose = self.pose(link.entity);
        if kind == RigidBodyType::KinematicPositionBased && !is_paused && velocity != Vec3::ZERO {
            self.place(link.entity, pose.position + velocity * DT as f32, pose.rotation);
            pose = self.pose(link.entity);
        }
        match kind {
            _ if (pose.position, pose.rotation) == (link.pose.position, link.pose.rotation) => {}
            RigidBodyType::KinematicPositionBased => body.set_next_kinematic_position(rapier_pose(pose)),
            _ => body.set_position(rapier_pose(pose), true),
        }
        if kind == RigidBodyType::Dynamic && !is_paused && velocity != link.velocity {
            body.set_linvel(velocity, true);
        }
        (link.pose, link.velocity) = (pose, velocity);
    }

    fn pull(&mut self, link: &mut Link, rapier: &PhysicsWorld) {
        let body = &rapier.bodies[link.body];
        if let Some(component) = link.component.filter(|_| body.is_dynamic() && body.linvel().is_finite()) {
            if !body.is_sleeping() {
                self.place(link.entity, body.position().translation, body.position().rotation);
            }
            self.set(component, self.columns.body.velocity, body.linvel());
            (link.pose, link.velocity) = (self.pose(link.entity), body.linvel());
        }
    }
}

impl Run<'_> {
    pub fn step_physics(&mut self) {
        let world = &mut *self.world;
        if world.physics.links.is_empty() && world.each(native!("Collider")).next().is_none() {
            return;
        }
        let mut physics = std::mem::take(&mut world.physics);
        world.match_bodies(&mut physics);
        let is_running = physics.links.values().any(|link| !world.is_paused(link.entity));
        if is_running {
            let gravity = world.get(world.game, world.columns.game.gravity).clamp_length_max(FARTHEST);
            if std::mem::replace(&mut physics.rapier.gravity, gravity) != gravity {
                physics.rapier.wake_up_all(true);
            }
            physics.links.values_mut().for_each(|link| world.push(link, &mut physics.rapier));
            physics.rapier.step();
            physics.links.values_mut().for_each(|link| world.pull(link, &physics.rapier));
        }
        world.physics = physics;
        if is_running {
            self.announce_contacts();
            self.despawn_fallen();
        }
    }

    fn despawn_fallen(&mut self) {
        let Some(floor) = self.world.value(self.world.scene, self.world.columns.scene.despawn_below).as_float() else {
            return;
        };
        let is_below = |link: &&Link| {
            link.makeup.kind() == RigidBodyType::Dynamic
                && link.paused.is_none()
                && f64::from(link.pose.position.y) < floor
        };
        for entity in self.world.physics.links.values().filter(is_below).map(|link| link.entity).collect::<Vec<_>>() {
            if self.world.is_live(entity) {
                self.call_method(entity, native!("despawn"), |run| run.world.despawn(entity));
            }
        }
    }
}
