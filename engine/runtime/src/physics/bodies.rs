//! Keeps rapier's bodies and colliders in line with the entities that were stirred, and reads back those that moved.

use glam::{Quat, Vec3};
use lindwurm_base::native;
use lindwurm_vm::ObjectId;
use rapier3d::prelude::{ColliderHandle, Pose as RapierPose, RigidBodyBuilder, RigidBodyHandle, RigidBodyType};
use serde::{Deserialize, Serialize};

use super::character::Walker;
use super::shapes::{Makeup, Mover};
use super::{FARTHEST, Physics, rapier_pose};
use crate::World;
use crate::game::DT;
use crate::space::Pose;
use crate::watch::{Concern, Stir};
use crate::world::serial;

/// What rapier has of one entity.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Link {
    /// Its own, if it has a Body or is a Character.
    pub body: Option<RigidBodyHandle>,
    /// The body that its colliders are on: its own, or the nearest above it.
    pub host: Option<RigidBodyHandle>,
    /// One for each of the makeup's shapes.
    pub colliders: Vec<ColliderHandle>,
    pub makeup: Makeup,
    /// As the fields had them after the last step; a difference is a script's doing. On another's body, the pose
    /// counts from that.
    pub pose: Pose,
    velocity: Vec3,
    spin: Vec3,
    paused: bool,
    pub walker: Walker,
    #[serde(skip)]
    pub entity: ObjectId,
    /// Its Body.
    #[serde(skip)]
    pub component: Option<ObjectId>,
}

impl Physics {
    fn drop_colliders(&mut self, link: &mut Link) {
        let key = serial(link.entity);
        self.scratch.suspects.extend(self.touching.range((key, 0)..=(key, u64::MAX)));
        link.colliders.drain(..).for_each(|collider| _ = self.rapier.remove_collider(collider));
    }

    /// Rapier puts whatever is slow to sleep, which would stop a body that a motor drives, or that drifts with nothing
    /// to hold it.
    fn wake_drifters(&mut self) {
        const AT_REST: f32 = 1e-3;
        let rapier = &mut self.rapier;
        for &handle in &self.scratch.bodies {
            let Some(body) = rapier.bodies.get(handle).filter(|body| body.is_sleeping()) else { continue };
            let Some(link) = self.links.get(&(body.user_data as u64)) else { continue };
            let (velocity, spin) = (link.velocity, link.spin.map(f32::to_radians));
            let mut pairs = body.colliders().iter().flat_map(|&own| rapier.narrow_phase.contact_pairs_with(own));
            let is_held = pairs.any(|pair| pair.has_any_active_contact())
                || rapier.impulse_joints.attached_joints(handle).next().is_some();
            drop(pairs);
            let mut joints = rapier.impulse_joints.attached_joints(handle);
            let is_driven = joints.any(|(.., joint)| joint.data.motors.iter().any(|motor| motor.target_vel != 0.0));
            drop(joints);
            if body.is_dynamic() && (is_driven || !is_held) && (velocity.length() > AT_REST || spin.length() > AT_REST)
            {
                rapier.bodies[handle].set_linvel(velocity, true);
                rapier.bodies[handle].set_angvel(spin, true);
            }
        }
    }

    fn unlink(&mut self, mut link: Link) {
        self.drop_colliders(&mut link);
        link.body.into_iter().for_each(|body| _ = self.rapier.remove_body(body));
        self.scratch.departed.push(link.entity);
    }
}

impl World {
    pub(super) fn match_bodies(&mut self, physics: &mut Physics) {
        let mut stirred = std::mem::take(&mut physics.scratch.stirred);
        while let Some(id) = self.watch.stirred.pop() {
            let marks = self.find(id).is_some().then(|| &mut self.object_mut(id).marks);
            let stir = marks.map_or(Stir::Remade, |marks| {
                marks.unseen = false;
                std::mem::take(&mut marks.stir)
            });
            self.gather_bodies(id, stir, &mut stirred);
        }
        self.watch.unseen.clear();
        physics.fresh.clear();
        physics.scratch.departed.clear();
        // A body comes before the colliders that are on it.
        let depth = |id| if self.is_live(id) { self.entity_chain(id).count() } else { 0 };
        stirred.sort_unstable_by_key(|&(id, stir)| (serial(id), std::cmp::Reverse(stir)));
        stirred.dedup_by_key(|(id, _)| *id);
        if !stirred.is_sorted_by_key(|&(id, _)| depth(id)) {
            stirred.sort_unstable_by_key(|&(id, _)| (depth(id), serial(id)));
        }
        stirred.drain(..).for_each(|(entity, stir)| self.match_body(physics, entity, stir));
        physics.scratch.stirred = stirred;
    }

    fn match_body(&mut self, physics: &mut Physics, entity: ObjectId, stir: Stir) {
        let (key, is_live) = (serial(entity), self.is_live(entity));
        let (old, scale) = (physics.links.remove(&key), if is_live { self.pose(entity).scale } else { Vec3::ONE });
        let is_remade = stir == Stir::Remade
            || old.as_ref().is_none_or(|old| old.makeup.scale != scale)
            || is_live && stir == Stir::Moved && self.is_ground_of_noise(entity);
        let makeup = (is_live && is_remade).then(|| Makeup::of(self, entity, scale));
        if !is_live || makeup.as_ref().is_some_and(Makeup::is_empty) {
            self.watch.joints |= old.is_some() && !physics.joints.is_empty();
            return old.into_iter().for_each(|old| physics.unlink(old));
        }
        let mut link = match (old, makeup) {
            (Some(old), Some(makeup)) if old.makeup != makeup => self.remake(physics, entity, Some(old), makeup),
            (Some(old), _) => old,
            (None, Some(makeup)) => self.remake(physics, entity, None, makeup),
            (None, None) => return,
        };
        if is_remade {
            link.component = self.component(entity, native!("Body"));
        }
        match link.body {
            Some(body) => self.push(&mut link, physics, body),
            None => self.carry(&mut link, physics),
        }
        physics.links.insert(key, link);
    }

    /// Keeps the body if there is still to be one, so that its joints and its children's colliders stay on it.
    fn remake(&mut self, physics: &mut Physics, entity: ObjectId, old: Option<Link>, makeup: Makeup) -> Link {
        let pose = self.pose(entity);
        let mut link = old.unwrap_or_else(|| Link {
            body: None,
            host: None,
            colliders: Vec::new(),
            makeup: Makeup::default(),
            pose,
            velocity: Vec3::NAN,
            spin: Vec3::NAN,
            paused: false,
            walker: Walker::default(),
            entity,
            component: None,
        });
        let is_made_of = |&part: &ObjectId| matches!(self.layout(part).concern, Concern::Makeup) || part == entity;
        let parts: smallvec::SmallVec<[_; 4]> = self.raw_children(entity).chain([entity]).filter(is_made_of).collect();
        parts.into_iter().for_each(|part| self.check_least(part));
        if !makeup.has_the_colliders_of(&link.makeup) {
            physics.drop_colliders(&mut link);
        }
        if link.body.is_some() != (makeup.mover != Mover::Still) || makeup.scale != link.makeup.scale {
            self.watch.joints = true;
        }
        link.body = match (link.body, makeup.mover) {
            (body, Mover::Still) => {
                body.into_iter().for_each(|body| _ = physics.rapier.remove_body(body));
                None
            }
            (None, _) => {
                link.pose = pose;
                let body = RigidBodyBuilder::new(makeup.kind()).pose(rapier_pose(pose));
                Some(physics.rapier.insert_body(body.user_data(serial(entity).into())))
            }
            (body, _) => body,
        };
        if let Some(body) = link.body {
            makeup.tune(&mut physics.rapier.bodies[body]);
            if link.colliders.is_empty() {
                let colliders = makeup.colliders(self, entity, RapierPose::IDENTITY);
                link.colliders.extend(colliders.map(|made| physics.rapier.insert_collider(made, Some(body))));
            }
            (link.host, link.paused, link.velocity, link.spin) = (Some(body), false, Vec3::NAN, Vec3::NAN);
        }
        Link { makeup, ..link }
    }

    /// Places colliders that have no body of their own.
    fn carry(&self, link: &mut Link, physics: &mut Physics) {
        let body_of = |above: ObjectId| Some((above, physics.links.get(&serial(above))?.body?));
        let holder = self.entity_chain(link.entity).skip(1).find_map(body_of);
        let host = holder.map(|(_, body)| body);
        let pose = holder.map_or_else(|| self.pose(link.entity), |(above, _)| self.pose_on(link.entity, above));
        if link.host != host || link.colliders.is_empty() {
            physics.drop_colliders(link);
            let colliders = link.makeup.colliders(self, link.entity, rapier_pose(pose));
            link.colliders.extend(colliders.map(|made| physics.rapier.insert_collider(made, host)));
        } else if pose != link.pose {
            for (&handle, place) in link.colliders.iter().zip(link.makeup.places(rapier_pose(pose))) {
                let collider = &mut physics.rapier.colliders[handle];
                if host.is_some() { collider.set_position_wrt_parent(place) } else { collider.set_position(place) }
            }
        }
        (link.host, link.pose) = (host, pose);
    }

    /// Hands a body what scripts have done to its fields.
    fn push(&mut self, link: &mut Link, physics: &mut Physics, handle: RigidBodyHandle) {
        let (mover, is_paused, columns) = (link.makeup.mover, self.is_paused(link.entity), self.columns.physics.body);
        let read = |column| link.component.map_or(Vec3::ZERO, |body| self.get(body, column)).clamp_length_max(FARTHEST);
        let (velocity, spin, mut pose) = (read(columns.velocity), read(columns.spin), self.pose(link.entity));
        if mover == Mover::Kinematic && !is_paused && (velocity, spin) != (Vec3::ZERO, Vec3::ZERO) {
            let turn = Quat::from_scaled_axis(spin.map(f32::to_radians) * DT as f32);
            // This stirs it for the next tick too.
            self.place(link.entity, pose.position + velocity * DT as f32, (turn * pose.rotation).normalize());
            pose = self.pose(link.entity);
        }
        let is_moved = (pose.position, pose.rotation) != (link.pose.position, link.pose.rotation);
        if is_moved && mover == Mover::Dynamic {
            self.loosen_joints(link.entity, physics);
        }
        let body = &mut physics.rapier.bodies[handle];
        if mover == Mover::Dynamic && std::mem::replace(&mut link.paused, is_paused) != is_paused {
            let kind = if is_paused { RigidBodyType::KinematicPositionBased } else { RigidBodyType::Dynamic };
            body.set_body_type(kind, true);
            (link.velocity, link.spin) = (Vec3::NAN, Vec3::NAN);
        }
        match mover {
            _ if !is_moved => {}
            Mover::Kinematic => body.set_next_kinematic_position(rapier_pose(pose)),
            _ => body.set_position(rapier_pose(pose), true),
        }
        if pose.position != link.pose.position {
            link.walker.footing = None;
        }
        if mover == Mover::Dynamic && !is_paused {
            let (moves, turns) = link.makeup.freedom();
            if velocity != link.velocity {
                body.set_linvel(velocity * moves, true);
            }
            if spin != link.spin {
                body.set_angvel(spin.map(f32::to_radians) * turns, true);
            }
        }
        (link.pose, link.velocity, link.spin) = (pose, velocity, spin);
    }

    pub(super) fn read_bodies(&mut self, physics: &mut Physics) {
        physics.wake_drifters();
        let (rapier, columns) = (&physics.rapier, self.columns.physics.body);
        let floor = self.get(self.scene, self.columns.scene.despawn_below);
        let asleep = physics
            .scratch
            .bodies
            .iter()
            .copied()
            .filter(|&body| rapier.bodies.get(body).is_some_and(|body| body.is_sleeping()));
        for body in rapier.islands.active_bodies().chain(asleep).filter_map(|handle| rapier.bodies.get(handle)) {
            let Some(link) = physics.links.get_mut(&(body.user_data as u64)) else { continue };
            if let Some(component) = link.component.filter(|_| body.is_dynamic() && body.linvel().is_finite()) {
                self.follow(link, body.position());
                physics.scratch.holders.extend(self.object(link.entity).marks.holds_bodies.then_some(link.entity));
                (link.velocity, link.spin) = (body.linvel(), body.angvel().map(f32::to_degrees));
                self.keep(component, columns.velocity, link.velocity);
                self.keep(component, columns.spin, link.spin);
                physics.scratch.fallen.extend(floor.filter(|&floor| link.pose.position.y < floor).map(|_| link.entity));
            }
        }
    }

    /// What physics moves by itself stays where that has put it, though the entity above it was moved too.
    pub(super) fn free_from_holders(&mut self, physics: &mut Physics) {
        let Physics { rapier, links, scratch, .. } = physics;
        for holder in scratch.holders.drain(..) {
            self.gather_bodies(holder, Stir::Moved, &mut scratch.stirred);
            for (entity, _) in scratch.stirred.drain(..).filter(|&(entity, _)| entity != holder) {
                if let Some(link) = links.get_mut(&serial(entity))
                    && matches!(link.makeup.mover, Mover::Dynamic | Mover::Character)
                    && let Some(body) = link.body
                {
                    self.follow(link, rapier.bodies[body].position());
                }
            }
        }
    }

    /// Moves an entity to where physics has taken it.
    pub(super) fn follow(&mut self, link: &mut Link, to: &RapierPose) {
        if let Some((position, rotation)) = self.seen_from_parent(link.entity, to.translation, to.rotation) {
            self.keep(link.entity, self.columns.entity.position, position);
            self.keep(link.entity, self.columns.entity.rotation, rotation);
        }
        let object = self.object_mut(link.entity);
        object.changed = true;
        let marks = object.marks;
        self.note_moved_chunks(link.entity);
        if marks.holds_bodies {
            self.stir(link.entity, Stir::Moved);
        }
        link.pose = self.pose(link.entity);
    }
}
