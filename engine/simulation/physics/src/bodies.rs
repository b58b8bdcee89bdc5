//! Keeps rapier's bodies and colliders in line with the entities that have changed, and reads back those that moved.

use std::cmp::Reverse;

use glam::{Quat, Vec3};
use lindwurm_base::native;
use lindwurm_vm::ObjectId;
use lindwurm_world::{Pose, Serial, Store};
use rapier3d::prelude::{
    ColliderHandle, ContactPair, Pose as RapierPose, RigidBodyBuilder, RigidBodyHandle, RigidBodyType,
};
use serde::{Deserialize, Serialize};

use crate::character::CharacterState;
use crate::description::{BodyDescription, BodyType, Stretch};
use crate::sensors::is_long;
use crate::simulation::{FARTHEST, Simulation, Step, TICK, rapier_pose, serial_in, user_data_of};
use crate::{Context, Pair, Staleness};

/// What rapier has of one entity.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct BodyLink {
    /// Its own, if it has a Body or is a Character.
    pub body: Option<RigidBodyHandle>,
    /// The body that its colliders are on: its own, or the nearest above it.
    pub host: Option<RigidBodyHandle>,
    /// One for each of the description's.
    pub colliders: Vec<ColliderHandle>,
    pub description: BodyDescription,
    /// The pose, velocity and spin are as the fields had them after the last step, so a difference is a script's doing.
    /// On another's body, the pose counts from that.
    pub pose: Pose,
    velocity: Vec3,
    spin: Vec3,
    is_paused: bool,
    pub character: CharacterState,
    pub last_move: ScriptedMove,
    #[serde(skip)]
    pub entity: ObjectId,
    /// Its Body.
    #[serde(skip)]
    pub component: Option<ObjectId>,
}

/// How code or an animation last moved a kinematic body.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct ScriptedMove {
    /// The simulation's count of steps then.
    step: u64,
    way: Vec3,
    is_jump: bool,
}

impl ScriptedMove {
    /// A move is a jump if it is long, and neither like the one just before nor a speeding up from that.
    fn then(self, step: u64, way: Vec3) -> Self {
        const LONGEST_START: f32 = 0.5;
        let before = if self.step + 1 == step { self.way } else { Vec3::ZERO };
        let pace = if self.is_jump { 0.0 } else { before.length() };
        let is_jump = way.length() > LONGEST_START + 2.0 * pace && way.distance(before) > way.length() / 2.0;
        Self { step, way, is_jump }
    }

    pub fn is_jump_in(self, step: u64) -> bool {
        self.is_jump && self.step == step
    }
}

impl BodyLink {
    fn new(entity: ObjectId, pose: Pose) -> Self {
        Self {
            body: None,
            host: None,
            colliders: Vec::new(),
            description: BodyDescription::default(),
            pose,
            velocity: Vec3::NAN,
            spin: Vec3::NAN,
            is_paused: false,
            character: CharacterState::default(),
            last_move: ScriptedMove::default(),
            entity,
            component: None,
        }
    }

    /// Has the body take the fields' velocity and spin, whatever those are.
    fn forget_motion(&mut self) {
        self.velocity = Vec3::NAN;
        self.spin = Vec3::NAN;
    }

    /// Moves the entity to where physics has taken it.
    pub fn follow(&mut self, store: &mut Store, context: &Context, to: &RapierPose) {
        let (columns, topics) = (store.entity_columns(), &context.topics);
        if let Some((position, rotation)) = store.to_parent_space(self.entity, to.translation, to.rotation) {
            store.set_unwatched(self.entity, columns.position, position);
            store.set_unwatched(self.entity, columns.rotation, rotation);
        }
        store.set_modified(self.entity, true);
        if store.has_tag_below(self.entity, topics.body) {
            store.note_move(self.entity, &[]);
        } else {
            store.note_move(self.entity, &[topics.of(Staleness::Moved), topics.unseen]);
        }
        self.pose = store.pose(self.entity);
    }
}

impl Simulation {
    fn drop_colliders(&mut self, link: &mut BodyLink) {
        self.scratch.changed_pairs.extend(self.touching.range(Pair::all_of(Serial::of(link.entity))));
        for collider in link.colliders.drain(..) {
            // One that has gone with its body may have left its slot to another.
            if self.rapier.remove_collider(collider).is_some() {
                self.scenery.remove(collider);
            }
        }
    }

    fn unlink(&mut self, mut link: BodyLink) {
        self.joints_are_stale |= !self.joints.is_empty();
        self.drop_colliders(&mut link);
        self.hollow_sensors.remove(&Serial::of(link.entity));
        if let Some(body) = link.body {
            self.rapier.remove_body(body);
        }
        self.scratch.departed.push(link.entity);
    }

    /// Rapier puts whatever is slow to sleep, which would stop a body that a motor drives, or that glides on with nothing
    /// to slow it.
    fn wake_drifters(&mut self) {
        const AT_REST: f32 = 1e-3;
        /// In metres a second. A body in a heap that creeps more slowly than this is left to sleep.
        const CREEPING: f32 = 0.01;
        let rapier = &mut self.rapier;
        for &handle in &self.scratch.bodies {
            let Some(body) = rapier.bodies.get(handle).filter(|body| body.is_sleeping()) else { continue };
            let Some(link) = self.links.get(&serial_in(body.user_data)) else { continue };
            let (velocity, spin) = (link.velocity, link.spin.map(f32::to_radians));
            let pairs = || body.colliders().iter().flat_map(|&own| rapier.narrow_phase.contact_pairs_with(own));
            let joints = || rapier.impulse_joints.attached_joints(handle);
            let grips = |pair: &ContactPair| {
                pair.has_any_active_contact()
                    && [pair.collider1, pair.collider2].iter().any(|&it| rapier.colliders[it].friction() > 0.0)
            };
            let is_held = pairs().any(grips) || joints().next().is_some();
            let is_driven = joints().any(|(.., joint)| joint.data.motors.iter().any(|motor| motor.target_vel != 0.0));
            let is_moving = velocity.length() > AT_REST || spin.length() > AT_REST;
            if body.is_dynamic() && is_moving && (is_driven || !is_held || velocity.length() > CREEPING) {
                rapier.bodies[handle].set_linvel(velocity, true);
                rapier.bodies[handle].set_angvel(spin, true);
            }
        }
    }
}

impl Step<'_> {
    pub fn update_bodies(&mut self) {
        let (store, topics) = (&mut *self.store, &self.context.topics);
        let mut stale = std::mem::take(&mut self.simulation.scratch.stale);
        for (staleness, topic) in topics.stale {
            while let Some(id) = store.take_changed(topic) {
                topics.gather(store, id, staleness, &mut stale);
            }
        }
        store.forget_changes(topics.unseen);
        self.simulation.recent.clear();
        self.simulation.scratch.departed.clear();
        stale.sort_unstable_by_key(|&(id, staleness)| (Serial::of(id), Reverse(staleness)));
        stale.dedup_by_key(|(id, _)| *id);
        // A body comes before the colliders that are on it.
        let depth = |id| if store.is_live(id) { store.entity_chain(id).count() } else { 0 };
        if !stale.is_sorted_by_key(|&(id, _)| depth(id)) {
            stale.sort_unstable_by_key(|&(id, _)| (depth(id), Serial::of(id)));
        }
        for (entity, staleness) in stale.drain(..) {
            self.update_body(entity, staleness);
        }
        self.simulation.scratch.stale = stale;
    }

    fn update_body(&mut self, entity: ObjectId, staleness: Staleness) {
        let old = self.simulation.links.remove(&Serial::of(entity));
        let link = if self.store.is_live(entity) { self.renew_link(entity, staleness, old) } else { Err(old) };
        match link {
            Ok(mut link) => {
                match link.body {
                    Some(body) => self.push_fields(&mut link, body),
                    None => self.place_colliders(&mut link),
                }
                self.simulation.links.insert(Serial::of(entity), link);
            }
            Err(Some(old)) => self.simulation.unlink(old),
            Err(None) => {}
        }
    }

    /// Gives the old link back as an error if the entity has no shapes now.
    #[expect(clippy::result_large_err, reason = "both sides are a link")]
    fn renew_link(
        &mut self,
        entity: ObjectId,
        staleness: Staleness,
        mut old: Option<BodyLink>,
    ) -> Result<BodyLink, Option<BodyLink>> {
        let has_new_heights = staleness == Staleness::Moved && self.context.is_terrain_of_noise(self.store, entity);
        let has_the_same_shapes = staleness != Staleness::Remade && !has_new_heights;
        if let Some(link) =
            old.take_if(|old| has_the_same_shapes && old.description.stretch == Stretch::of(self.store, entity))
        {
            return Ok(link);
        }
        let description = self.context.describe(self.store, entity);
        if description.is_empty() {
            return Err(old);
        }
        let mut link = match old {
            Some(old) if old.description == description => old,
            other => self.remake(entity, other, description),
        };
        link.component = self.store.component(entity, native!("Body"));
        Ok(link)
    }

    /// Keeps the body if there is still to be one, so that its joints and its children's colliders stay on it.
    fn remake(&mut self, entity: ObjectId, old: Option<BodyLink>, description: BodyDescription) -> BodyLink {
        let (store, simulation) = (&*self.store, &mut *self.simulation);
        let pose = store.pose(entity);
        let mut link = old.unwrap_or_else(|| BodyLink::new(entity, pose));
        let sources = [native!("Collider"), native!("Body"), native!("Character")];
        let is_source = |&part: &ObjectId| sources.iter().any(|&class| store.is_a(part, class));
        self.outcome.reread.extend(store.all_children(entity).filter(is_source).chain([entity]));
        if !description.has_the_colliders_of(&link.description) {
            simulation.drop_colliders(&mut link);
        }
        if description.body_type != BodyType::Character || !description.has_a_solid_collider() {
            link.character = Default::default();
        }
        let needs_body = description.body_type != BodyType::Fixed;
        simulation.joints_are_stale |=
            link.body.is_some() != needs_body || description.stretch != link.description.stretch;
        if description.has_hollow_sensor() {
            simulation.hollow_sensors.insert(Serial::of(entity));
        } else {
            simulation.hollow_sensors.remove(&Serial::of(entity));
        }
        if let Some(body) = link.body.take_if(|_| !needs_body) {
            simulation.rapier.remove_body(body);
        }
        if needs_body && link.body.is_none() {
            link.pose = pose;
            let body = RigidBodyBuilder::new(description.rapier_type()).pose(rapier_pose(pose));
            link.body = Some(simulation.rapier.insert_body(body.user_data(user_data_of(entity))));
        }
        if let Some(body) = link.body {
            description.tune(&mut simulation.rapier.bodies[body]);
            if link.colliders.is_empty() {
                for collider in description.colliders(store, self.context, entity, RapierPose::IDENTITY) {
                    link.colliders.push(simulation.rapier.insert_collider(collider, Some(body)));
                }
            }
            link.host = Some(body);
            link.is_paused = false;
            link.forget_motion();
        }
        BodyLink { description, ..link }
    }

    /// Places colliders that have no body of their own.
    fn place_colliders(&mut self, link: &mut BodyLink) {
        let (store, simulation) = (&*self.store, &mut *self.simulation);
        let body_of = |above: ObjectId| Some((above, simulation.links.get(&Serial::of(above))?.body?));
        let (host, pose) = match store.entity_chain(link.entity).skip(1).find_map(body_of) {
            Some((above, body)) => (Some(body), store.pose_relative_to(link.entity, above)),
            None => (None, store.pose(link.entity)),
        };
        if link.host != host || link.colliders.is_empty() {
            simulation.drop_colliders(link);
            for collider in link.description.colliders(store, self.context, link.entity, rapier_pose(pose)) {
                link.colliders.push(simulation.rapier.insert_collider(collider, host));
            }
        } else if pose != link.pose {
            for (&handle, place) in link.colliders.iter().zip(link.description.collider_poses(rapier_pose(pose))) {
                let collider = &mut simulation.rapier.colliders[handle];
                if host.is_some() {
                    collider.set_position_wrt_parent(place);
                } else {
                    collider.set_position(place);
                }
            }
        }
        let body = host.and_then(|host| simulation.links.get(&serial_in(simulation.rapier.bodies[host].user_data)));
        if let Some(body) = body.map(|body| &body.description) {
            for &handle in &link.colliders {
                body.lend_surface(&mut simulation.rapier.colliders[handle]);
            }
        }
        for &collider in link.colliders.iter().filter(|_| host.is_none()) {
            simulation.scenery.put(collider, &simulation.rapier.colliders[collider]);
        }
        link.host = host;
        link.pose = pose;
    }

    /// Hands a body what scripts have done to its fields.
    fn push_fields(&mut self, link: &mut BodyLink, handle: RigidBodyHandle) {
        let (body_type, is_paused) = (link.description.body_type, self.store.is_paused(link.entity));
        let [velocity, spin] = [self.context.body.velocity, self.context.body.spin].map(|column| {
            link.component.map_or(Vec3::ZERO, |body| self.store.get(body, column)).clamp_length_max(FARTHEST)
        });
        let mut pose = self.store.pose(link.entity);
        if body_type == BodyType::Kinematic && pose.position != link.pose.position {
            link.last_move = link.last_move.then(self.simulation.steps, pose.position - link.pose.position);
        }
        if body_type == BodyType::Kinematic && !is_paused && (velocity != Vec3::ZERO || spin != Vec3::ZERO) {
            let turn = Quat::from_scaled_axis(spin.map(f32::to_radians) * TICK);
            // This write is watched, which brings the body here again in the next tick.
            self.store.place(link.entity, pose.position + velocity * TICK, (turn * pose.rotation).normalize());
            pose = self.store.pose(link.entity);
        }
        let is_moved = pose.position != link.pose.position || pose.rotation != link.pose.rotation;
        if is_moved && body_type == BodyType::Dynamic {
            self.take_joints_along(link.entity, link.pose);
            pose = self.store.pose(link.entity);
        }
        let body = &mut self.simulation.rapier.bodies[handle];
        self.simulation.scratch.fast.extend(body.is_ccd_enabled().then_some(handle));
        if body_type == BodyType::Dynamic && link.is_paused != is_paused {
            link.is_paused = is_paused;
            body.set_body_type(
                if is_paused { RigidBodyType::KinematicPositionBased } else { RigidBodyType::Dynamic },
                true,
            );
            link.forget_motion();
        }
        if is_moved && body_type == BodyType::Kinematic && !link.last_move.is_jump_in(self.simulation.steps) {
            body.set_next_kinematic_position(rapier_pose(pose));
        } else if is_moved {
            body.set_position(rapier_pose(pose), true);
        }
        if pose.position != link.pose.position {
            link.character.footing = None;
            link.character.drift = Vec3::ZERO;
        }
        if body_type == BodyType::Dynamic && !is_paused {
            if velocity != link.velocity {
                body.set_linvel(velocity * link.description.free_axes(), true);
            }
            if spin != link.spin {
                body.set_angvel(spin.map(f32::to_radians) * link.description.free_rotations(), true);
            }
        }
        link.pose = pose;
        link.velocity = velocity;
        link.spin = spin;
    }

    pub fn read_bodies(&mut self) {
        self.simulation.wake_drifters();
        let Simulation { rapier, links, scratch, .. } = &mut *self.simulation;
        let (store, context) = (&mut *self.store, self.context);
        let floor = store.get(store.scene(), context.scene.despawn_below);
        let is_asleep = |&body: &RigidBodyHandle| rapier.bodies.get(body).is_some_and(|body| body.is_sleeping());
        let moved = rapier.islands.active_bodies().chain(scratch.bodies.iter().copied().filter(is_asleep));
        for body in moved.filter_map(|handle| rapier.bodies.get(handle)) {
            let Some(link) = links.get_mut(&serial_in(body.user_data)) else { continue };
            let way = if body.is_dynamic() { body.translation() - link.pose.position } else { body.linvel() * TICK };
            scratch.passages.extend(link.body.filter(|_| is_long(way)).map(|body| (body, way)));
            let Some(component) = link.component.filter(|_| body.is_dynamic() && body.linvel().is_finite()) else {
                continue;
            };
            link.follow(store, context, body.position());
            if store.has_tag_below(link.entity, context.topics.body) {
                scratch.holders.push(link.entity);
            }
            link.velocity = body.linvel();
            link.spin = body.angvel().map(f32::to_degrees);
            store.set_unwatched(component, context.body.velocity, link.velocity);
            store.set_unwatched(component, context.body.spin, link.spin);
            if floor.is_some_and(|floor| link.pose.position.y < floor) {
                self.outcome.fallen.push(link.entity);
            }
        }
    }

    /// What physics moves by itself stays where that has put it, though the entity above it was moved too.
    pub fn free_from_holders(&mut self) {
        let Simulation { rapier, links, scratch, .. } = &mut *self.simulation;
        for holder in scratch.holders.drain(..) {
            self.context.topics.gather(self.store, holder, Staleness::Moved, &mut scratch.stale);
            for (entity, _) in scratch.stale.drain(..).filter(|&(entity, _)| entity != holder) {
                if let Some(link) = links.get_mut(&Serial::of(entity))
                    && matches!(link.description.body_type, BodyType::Dynamic | BodyType::Character)
                    && let Some(body) = link.body
                {
                    link.follow(self.store, self.context, rapier.bodies[body].position());
                }
            }
        }
    }
}
