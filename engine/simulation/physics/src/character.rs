//! Characters. They move after all bodies have: first with what they stand on, and then by their own velocity.

mod bounds;
mod convex;
mod crouch;
mod mover;
mod travel;
mod walk;

use glam::Vec3;
use lindwurm_base::native;
use lindwurm_vm::{List, ObjectId, looking};
use lindwurm_world::{Serial, columns};
use rapier3d::prelude::{ColliderHandle, PhysicsWorld, Pose, RigidBodyHandle};
use serde::{Deserialize, Serialize};

pub(crate) use self::mover::Obstacle;
use self::travel::{Move, Plan, travel};
use crate::Pair;
use crate::bodies::BodyLink;
use crate::contacts::Meeting;
use crate::simulation::{DT, FASTEST, Step, TICK, within_reach};

columns! {
    pub(crate) struct CharacterColumns for Character {
        direction: Vec3, route: List<Vec3>, speed: f32, acceleration: f32, air_control: f32, turn_speed: f32, velocity: Vec3,
        gravity_scale: f32, max_fall_speed: f32, max_slope: f32, step_height: f32, strength: f32, lock_z: bool,
        grounded: bool, ground: ObjectId, ground_normal: Vec3, wall_normal: Option<Vec3>, air_time: f64,
        crouch: bool, crouched: bool, crouch_height: f32, camera_offset: f32,
        root_velocity: Option<Vec3>, passes: List<ObjectId>,
    }
}

/// What wind has to move, in kilograms.
const MASS: f32 = 70.0;
/// The share of its way that `camera_offset` makes up in a tick, and the most metres that it lags.
const CAMERA_EASE: f32 = 0.15;
const MOST_CAMERA_LAG: f32 = 0.5;
/// In metres. A floor with no Body that has moved farther in one tick was put there, and takes nobody along.
const MOST_CARRIED: f32 = 2.0;

/// What a character remembers beyond its fields.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct CharacterState {
    pub has_walked: bool,
    /// What it stands on, and where that was.
    pub footing: Option<(ColliderHandle, Pose)>,
    /// The velocity of the platform that it has left, until it lands.
    pub drift: Vec3,
    is_crushed: bool,
    /// The entities that it is up against, by age.
    neighbours: Vec<(Serial, Meeting)>,
}

impl CharacterState {
    pub fn meeting_with(&self, entity: Serial) -> Option<Meeting> {
        self.neighbours.iter().find(|(other, _)| *other == entity).map(|(_, meeting)| *meeting)
    }
}

impl Step<'_> {
    pub fn move_characters(&mut self) {
        let mut characters = std::mem::take(&mut self.simulation.scratch.characters);
        characters.extend(self.store.each(native!("Character")).filter(|&character| !self.store.is_paused(character)));
        for character in characters.drain(..) {
            let entity = Serial::of(self.store.parent(character));
            if let Some(mut link) = self.simulation.links.remove(&entity) {
                self.walk(character, &mut link);
                self.simulation.links.insert(entity, link);
            }
        }
        self.simulation.scratch.characters = characters;
    }

    fn walk(&mut self, id: ObjectId, link: &mut BodyLink) {
        let Some(body) = link.body else { return };
        let start = *self.simulation.rapier.bodies[body].position();
        let intent = self.intent(id, link.pose.position);
        let plan = self.plan(id, link, intent);
        self.store.set_unwatched(id, self.context.character.root_velocity, None);
        let (rapier, obstacles) = (&self.simulation.rapier, &mut self.simulation.scratch.obstacles);
        let own = link.colliders.iter().map(|&own| &rapier.colliders[own]).find(|own| !own.is_sensor());
        let Some(mut moved) = own.and_then(|own| travel(rapier, own, plan, obstacles)) else { return };
        // On a steep slope it gathers speed only for the height that it really loses.
        if plan.displacement.y < 0.0 && moved.climbed > plan.displacement.y + 1e-5 {
            let before = self.store.get(id, self.context.character.velocity).y.min(0.0);
            let share = (moved.climbed / plan.displacement.y).clamp(0.0, 1.0);
            moved.velocity.y = moved.velocity.y.max(before + (moved.velocity.y - before) * share);
        }
        self.note_neighbours(link, &moved);
        self.write_fields(id, &moved);
        self.ease_camera(id, link, if plan.stands && moved.ground.is_some() { moved.climbed } else { 0.0 });
        let mut rotation =
            if moved.turn == glam::Quat::IDENTITY { start.rotation } else { (moved.turn * start.rotation).normalize() };
        let turn = self.store.get(id, self.context.character.turn_speed).to_radians() * TICK;
        if let Some(facing) = looking(plan.intent, Vec3::Y).filter(|_| turn > 0.0) {
            rotation = rotation.rotate_towards(facing, turn).normalize();
        }
        // Rounding must not make a character that stands still creep.
        if moved.displacement.length_squared() > 1e-9 || rotation != start.rotation {
            let end = Pose::from_parts(within_reach(start.translation + moved.displacement), rotation);
            self.simulation.note_passage(body, moved.displacement);
            put(&mut self.simulation.rapier, body, end);
            link.follow(self.store, self.context, &end);
            if self.store.has_tag_below(link.entity, self.context.topics.body) {
                self.simulation.scratch.holders.push(link.entity);
            }
        }
        let strongest = self.store.get(id, self.context.character.strength) * TICK;
        for (other, direction) in moved.pushed {
            let other = &mut self.simulation.rapier.bodies[other];
            let needed = (moved.velocity - other.linvel()).dot(direction).max(0.0) * other.mass();
            other.apply_impulse(direction * needed.min(strongest), true);
        }
        self.check_fall(link);
    }

    /// The level velocity that it wants. A point of its route that is reached is dropped.
    fn intent(&mut self, id: ObjectId, position: Vec3) -> Vec3 {
        let (store, columns) = (&mut *self.store, self.context.character);
        let speed = store.get(id, columns.speed).clamp(0.0, FASTEST);
        let level = if store.get(id, columns.lock_z) { Vec3::X } else { Vec3::new(1.0, 0.0, 1.0) };
        while let Some(point) = store.get(id, columns.route).get(0) {
            let way = (point - position) * level;
            if way.length() > (2.0 * speed * TICK).max(0.1) {
                return way.normalize_or_zero() * speed;
            }
            store.drop_items(id, columns.route, 1);
        }
        store.get(id, columns.direction).with_y(0.0).clamp_length_max(1.0) * speed
    }

    fn plan(&self, id: ObjectId, link: &BodyLink, intent: Vec3) -> Plan {
        let (store, columns, position) = (&*self.store, self.context.character, link.pose.position);
        let drift = link.character.drift;
        let plane = if store.get(id, columns.lock_z) { Vec3::new(1.0, 1.0, 0.0) } else { Vec3::ONE };
        let velocity = store.get(id, columns.velocity).clamp_length_max(FASTEST);
        let force_fields = self.simulation.scratch.force_fields.iter();
        let blown: Vec3 = force_fields.map(|field| field.velocity_change(position, velocity, MASS)).sum();
        let gravity = self.simulation.rapier.gravity.y * store.get(id, columns.gravity_scale) * TICK + blown.y;
        let stands = store.get(id, columns.grounded) && velocity.y <= 0.0 && gravity <= 0.0;
        let grip = store.get(id, columns.acceleration) * if stands { 1.0 } else { store.get(id, columns.air_control) };
        let walked = || velocity.with_y(0.0).move_towards(intent, grip.max(0.0) * TICK);
        let level = store.get(id, columns.root_velocity).filter(|_| stands).unwrap_or_else(walked) + blown.with_y(0.0);
        let rise = if stands { 0.0 } else { (velocity.y + gravity).max(-store.get(id, columns.max_fall_speed)) };
        // The mean of the two speeds makes a jump exactly as high as was asked for.
        let mean_rise = if stands { 0.0 } else { (velocity.y + rise) / 2.0 };
        Plan {
            intent,
            velocity: within_reach(level.with_y(rise) * plane),
            drift,
            displacement: within_reach((level.with_y(mean_rise) + drift) * plane).clamp_length_max(FASTEST) * TICK,
            footing: link.character.footing.filter(|&(floor, was)| self.takes_along(floor, was)),
            plane,
            stands,
            was_crushed: link.character.is_crushed,
            passes: {
                let mut all = store.items(id, columns.passes).map(lindwurm_world::Serial::of);
                std::array::from_fn(|_| all.next())
            },
            step_height: store.get(id, columns.step_height).clamp(0.0, 1e3),
            max_slope: store.get(id, columns.max_slope).clamp(0.0, 89.0).to_radians(),
        }
    }

    /// Whether a floor is still there, and has moved rather than been put elsewhere.
    fn takes_along(&self, floor: ColliderHandle, was: Pose) -> bool {
        let rapier = &self.simulation.rapier;
        let Some(floor) = rapier.colliders.get(floor) else { return false };
        let body = floor.parent().map(|body| &rapier.bodies[body]);
        let link = body.and_then(|body| self.simulation.link_of(body.user_data));
        let reach = MOST_CARRIED + body.map_or(0.0, |body| body.velocity_at_point(floor.translation()).length() * TICK);
        was.translation.distance(floor.translation()) <= reach
            && link.is_none_or(|link| !link.last_move.is_jump_in(self.simulation.steps))
    }

    /// A camera is left behind by what the character has `climbed`, and makes that up smoothly.
    fn ease_camera(&mut self, id: ObjectId, link: &BodyLink, climbed: f32) {
        let (column, rest) = (self.context.character.camera_offset, -link.description.crouch_depth);
        let before = self.store.get(id, column) - rest;
        let most = before.abs().max(MOST_CAMERA_LAG);
        let lag = (before - climbed).clamp(-most, most) * (1.0 - CAMERA_EASE);
        self.store.set_unwatched(id, column, rest + if lag.abs() < 1e-4 { 0.0 } else { lag });
    }

    fn note_neighbours(&mut self, link: &mut BodyLink, moved: &Move) {
        let (state, own) = (&mut link.character, Serial::of(link.entity));
        let before = state.neighbours.iter().map(|(other, _)| *other);
        let now = moved.neighbours.iter().map(|(other, _)| *other);
        if !now.clone().eq(before.clone()) {
            self.simulation.scratch.changed_pairs.extend(now.chain(before).map(|other| Pair(own, other)));
        }
        state.neighbours.clear();
        state.neighbours.extend_from_slice(&moved.neighbours);
        state.has_walked = true;
        state.drift = moved.drift;
        let crusher = moved.crushed_by.and_then(|other| self.simulation.links.get(&other));
        if let (false, Some(crusher)) = (std::mem::replace(&mut state.is_crushed, crusher.is_some()), crusher) {
            self.outcome.crushed.push((link.entity, crusher.entity));
        }
        state.footing = moved.ground.map(|(handle, _)| (handle, *self.simulation.rapier.colliders[handle].position()));
    }

    fn write_fields(&mut self, id: ObjectId, moved: &Move) {
        let (store, columns, simulation) = (&mut *self.store, self.context.character, &*self.simulation);
        let is_grounded = moved.ground.is_some();
        let under =
            moved.ground.and_then(|(handle, _)| simulation.link_of(simulation.rapier.colliders[handle].user_data));
        store.set_unwatched(id, columns.ground, under.map_or(ObjectId::NONE, |under| under.entity));
        store.set_unwatched(id, columns.grounded, is_grounded);
        store.set_unwatched(id, columns.ground_normal, moved.ground.map_or(Vec3::Y, |(_, normal)| normal));
        store.set_unwatched(id, columns.wall_normal, moved.wall_normal);
        store.set_unwatched(id, columns.air_time, if is_grounded { 0.0 } else { store.get(id, columns.air_time) + DT });
        store.set_unwatched(
            id,
            columns.velocity,
            if is_grounded { moved.velocity.with_y(0.0) } else { moved.velocity },
        );
    }
}

/// Moves a body so that queries see it there before the next step.
fn put(rapier: &mut PhysicsWorld, body: RigidBodyHandle, pose: Pose) {
    rapier.bodies[body].set_position(pose, true);
    for &handle in rapier.bodies[body].colliders() {
        let collider = &mut rapier.colliders[handle];
        collider.set_position(collider.position_wrt_parent().map_or(pose, |place| pose * *place));
        let bounds = collider.compute_broad_phase_aabb(&rapier.integration_parameters, &rapier.bodies);
        rapier.broad_phase.set_aabb(&rapier.integration_parameters, handle, bounds);
    }
}
