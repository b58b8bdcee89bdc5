//! Characters. They move after all bodies have: first with what they stand on, and then by their own velocity.

use glam::{Quat, Vec3};
use lindwurm_base::native;
use lindwurm_vm::{List, ObjectId, looking};
use lindwurm_world::{Serial, columns};
use rapier3d::control::{CharacterAutostep, CharacterLength, KinematicCharacterController};
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::query::{ShapeCastOptions, contact};
use rapier3d::prelude::{
    Collider, ColliderHandle, PhysicsWorld, Pose, QueryFilter, QueryPipeline, Ray, RigidBodyHandle, RigidBodySet, Shape,
};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::Pair;
use crate::bodies::BodyLink;
use crate::contacts::Meeting;
use crate::description::is_one_way;
use crate::simulation::{DT, FARTHEST, Step, TICK, serial_in, within_reach};

columns! {
    pub(crate) struct CharacterColumns for Character {
        direction: Vec3, route: List<Vec3>, speed: f32, acceleration: f32, air_control: f32, turn_speed: f32, velocity: Vec3,
        gravity_scale: f32, max_fall_speed: f32, max_slope: f32, step_height: f32, strength: f32, lock_z: bool,
        grounded: bool, ground: ObjectId, ground_normal: Vec3, wall_normal: Option<Vec3>, air_time: f64,
    }
}

/// The gap that it keeps to everything, in metres.
const SKIN: f32 = 0.01;
/// What wind has to move, in kilograms.
const MASS: f32 = 70.0;
/// In metres. A floor that has moved farther in one tick was put there, and takes nobody along.
const MOST_CARRIED: f32 = 2.0;

/// What a character remembers beyond its fields.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct CharacterState {
    pub has_walked: bool,
    /// What it stands on, and where that was.
    pub footing: Option<(ColliderHandle, Pose)>,
    /// The entities that it is up against, by age.
    neighbours: Vec<(Serial, Meeting)>,
}

impl CharacterState {
    pub fn meeting_with(&self, entity: Serial) -> Option<Meeting> {
        self.neighbours.iter().find(|(other, _)| *other == entity).map(|(_, meeting)| *meeting)
    }
}

/// What a character means to do in this tick.
#[derive(Clone, Copy)]
struct Plan {
    /// The level velocity that its `direction` or `route` asks for.
    intent: Vec3,
    velocity: Vec3,
    displacement: Vec3,
    /// 1 for each axis that it may move along.
    plane: Vec3,
    stands: bool,
    step_height: f32,
    /// In radians.
    max_slope: f32,
}

/// What has come of a [`Plan`].
struct Move {
    displacement: Vec3,
    rotation: Quat,
    velocity: Vec3,
    /// What it stands on, with its normal.
    ground: Option<(ColliderHandle, Vec3)>,
    wall_normal: Option<Vec3>,
    /// The dynamic bodies that it has walked into, each with the direction.
    pushed: SmallVec<[(RigidBodyHandle, Vec3); 2]>,
    neighbours: SmallVec<[(Serial, Meeting); 4]>,
}

/// One character's shape on its way through a tick.
struct Sweep<'a> {
    scene: QueryPipeline<'a>,
    shape: &'a dyn Shape,
    pose: Pose,
    /// The y of a normal that is just walkable.
    least_level: f32,
    controller: KinematicCharacterController,
    /// What it has run into, each with its normal.
    bumps: SmallVec<[(ColliderHandle, Vec3); 4]>,
}

impl Sweep<'_> {
    /// The colliders within a distance, each with its gap, and where it is met.
    fn near(&self, distance: f32) -> impl Iterator<Item = (&Collider, f32, Meeting)> {
        let around = self.shape.compute_aabb(&self.pose).loosened(distance);
        self.scene.intersect_aabb_conservative(around).filter_map(move |(_, other)| {
            let met = contact(&self.pose, self.shape, other.position(), other.shape(), distance).ok()??;
            Some((other, met.dist, Meeting { point: met.point2, normal: met.normal1 }))
        })
    }

    /// Gets out of whatever has moved into it, but for dynamic bodies, which the solver moves.
    fn come_free(&mut self, bodies: &RigidBodySet) {
        for _ in 0..4 {
            let gives_way = |other: &Collider| other.parent().is_some_and(|body| bodies[body].is_dynamic());
            let overlaps = self.near(SKIN / 2.0).filter(|(other, ..)| !gives_way(other));
            let Some((_, gap, meeting)) = overlaps.min_by(|a, b| a.1.total_cmp(&b.1)) else { return };
            self.pose.translation -= meeting.normal * (SKIN - gap);
        }
    }

    fn slide(&mut self, by: Vec3) {
        if by.length_squared() > 1e-9 {
            let bump = |hit: rapier3d::control::CharacterCollision| self.bumps.push((hit.handle, hit.hit.normal1));
            let moved = self.controller.move_shape(TICK, &self.scene, self.shape, &self.pose, by, bump);
            self.pose.translation += moved.translation;
        }
    }

    /// Comes down on walkable ground within reach, and gives that with its normal.
    fn land(&mut self, reach: f32) -> Option<(ColliderHandle, Vec3)> {
        // A cast that begins in contact is unreliable, so this one begins a little higher.
        let from = Pose::from_translation(Vec3::Y * SKIN / 2.0) * self.pose;
        let options = ShapeCastOptions {
            max_time_of_impact: reach + SKIN / 2.0,
            target_distance: SKIN * 0.9,
            stop_at_penetration: false,
            compute_impact_geometry_on_penetration: true,
        };
        let (handle, hit) = self.scene.cast_shape(&from, Vec3::NEG_Y, self.shape, options)?;
        let mut normal = hit.normal1;
        if normal.y < self.least_level && normal.y > 0.05 {
            // A round foot on the edge of a step: what counts is the face behind the edge.
            let inward = -normal.with_y(0.0).normalize_or_zero();
            let (ray, ground) =
                (Ray::new(hit.witness1 + inward * 0.02 + Vec3::Y * 0.1, Vec3::NEG_Y), &self.scene.colliders[handle]);
            normal = ground.shape().cast_ray_and_get_normal(ground.position(), &ray, 0.2, true)?.normal;
        }
        if normal.y >= self.least_level {
            self.pose.translation.y = from.translation.y - hit.time_of_impact + SKIN * 0.1;
            return Some((handle, normal));
        }
        None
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
        let plan = self.plan(id, start.translation, intent);
        let Some(mut moved) = sweep(&self.simulation.rapier, &self.context.no_bodies, link, body, plan) else { return };
        self.note_neighbours(link, &moved);
        self.write_fields(id, &moved);
        let turn = self.store.get(id, self.context.character.turn_speed).to_radians() * TICK;
        if let Some(facing) = looking(plan.intent, Vec3::Y).filter(|_| turn > 0.0) {
            moved.rotation = moved.rotation.rotate_towards(facing, turn).normalize();
        }
        // Rounding must not make a character that stands still creep.
        if moved.displacement.length_squared() > 1e-8 || moved.rotation != start.rotation {
            let end = Pose::from_parts(within_reach(start.translation + moved.displacement), moved.rotation);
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
        let speed = store.get(id, columns.speed).clamp(0.0, FARTHEST);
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

    fn plan(&self, id: ObjectId, position: Vec3, intent: Vec3) -> Plan {
        let (store, columns) = (&*self.store, self.context.character);
        let plane = if store.get(id, columns.lock_z) { Vec3::new(1.0, 1.0, 0.0) } else { Vec3::ONE };
        let velocity = store.get(id, columns.velocity).clamp_length_max(FARTHEST);
        let force_fields = self.simulation.scratch.force_fields.iter();
        let blown: Vec3 = force_fields.map(|field| field.velocity_change(position, velocity, MASS)).sum();
        let gravity = self.simulation.rapier.gravity.y * store.get(id, columns.gravity_scale) * TICK + blown.y;
        let stands = store.get(id, columns.grounded) && velocity.y <= 0.0 && gravity <= 0.0;
        let grip = store.get(id, columns.acceleration) * if stands { 1.0 } else { store.get(id, columns.air_control) };
        let level = velocity.with_y(0.0).move_towards(intent, grip.max(0.0) * TICK) + blown.with_y(0.0);
        let rise = if stands { 0.0 } else { (velocity.y + gravity).max(-store.get(id, columns.max_fall_speed)) };
        // The mean of the two speeds makes a jump exactly as high as was asked for.
        let mean_rise = if stands { 0.0 } else { (velocity.y + rise) / 2.0 };
        Plan {
            intent,
            velocity: within_reach(level.with_y(rise) * plane),
            displacement: within_reach(level.with_y(mean_rise) * plane * TICK),
            plane,
            stands,
            step_height: store.get(id, columns.step_height).clamp(0.0, 1e3),
            max_slope: store.get(id, columns.max_slope).clamp(0.0, 89.0).to_radians(),
        }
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

/// Takes a character's shape along its plan, and changes nothing. `None` if it has only sensors.
fn sweep(
    rapier: &PhysicsWorld,
    no_bodies: &RigidBodySet,
    link: &BodyLink,
    body: RigidBodyHandle,
    plan: Plan,
) -> Option<Move> {
    let own = link.colliders.iter().map(|&own| &rapier.colliders[own]).find(|own| !own.is_sensor())?;
    let bounds = own.compute_aabb();
    let footing =
        link.character.footing.and_then(|(handle, was)| Some((handle, was, *rapier.colliders.get(handle)?.position())));
    let stops = |handle: ColliderHandle, other: &Collider| {
        let is_underfoot = || {
            footing.is_some_and(|(on, ..)| on == handle) || other.compute_aabb().maxs.y <= bounds.mins.y + 4.0 * SKIN
        };
        !other.is_sensor()
            && other.parent() != Some(body)
            && own.collision_groups().test(other.collision_groups())
            && (!is_one_way(other) || is_underfoot())
    };
    let mut sweep = Sweep {
        // With no bodies to see, rapier's controller leaves moving platforms to this code.
        scene: QueryPipeline {
            bodies: no_bodies,
            ..rapier.query_pipeline_with_filter(QueryFilter::new().predicate(&stops))
        },
        shape: own.shape(),
        pose: *own.position(),
        least_level: plan.max_slope.cos(),
        controller: controller(plan, bounds.half_extents().x),
        bumps: SmallVec::new(),
    };
    let mut rotation = rapier.bodies[body].position().rotation;
    if let Some((_, was, is)) = footing
        && was != is
        && was.translation.distance(is.translation) <= MOST_CARRIED
    {
        let carried = is * (was.inverse() * sweep.pose.translation) - sweep.pose.translation;
        sweep.pose.translation.y += carried.y;
        sweep.slide(carried.with_y(0.0) * plan.plane);
        let (yaw, ..) = (is.rotation * was.rotation.inverse()).to_euler(glam::EulerRot::YXZ);
        rotation = (Quat::from_rotation_y(yaw * plan.plane.z) * rotation).normalize();
    }
    sweep.come_free(&rapier.bodies);
    sweep.bumps.clear();
    let before = sweep.pose.translation;
    sweep.slide(plan.displacement);
    let drop = if plan.stands { plan.step_height.max(plan.displacement.length() * plan.max_slope.tan()) } else { 0.0 };
    let ground = if plan.velocity.y <= 0.0 { sweep.land(drop + SKIN) } else { None };
    let mut moved = Move {
        displacement: (sweep.pose.translation - own.translation()) * plan.plane,
        rotation,
        velocity: plan.velocity,
        ground,
        wall_normal: None,
        pushed: SmallVec::new(),
        neighbours: sweep.near(3.0 * SKIN).map(|(other, _, meeting)| (serial_in(other.user_data), meeting)).collect(),
    };
    moved.neighbours.sort_by_key(|(other, _)| *other);
    let walked = sweep.pose.translation - before;
    for &(handle, normal) in sweep.bumps.iter().filter(|(_, normal)| normal.y < sweep.least_level) {
        let away = normal.with_y(0.0).normalize_or_zero();
        let dynamic_body = rapier.colliders[handle].parent().filter(|&other| rapier.bodies[other].is_dynamic());
        if normal.y < -0.5 {
            moved.velocity.y = moved.velocity.y.min(0.0);
        } else if let Some(other) = dynamic_body {
            moved.pushed.push((other, -away));
        } else if walked.dot(away) > plan.displacement.dot(away) / 2.0 {
            moved.velocity -= away * moved.velocity.dot(away).min(0.0);
            moved.wall_normal = Some(away);
        }
    }
    Some(moved)
}

fn controller(plan: Plan, radius: f32) -> KinematicCharacterController {
    let autostep = CharacterAutostep {
        max_height: CharacterLength::Absolute(plan.step_height),
        min_width: CharacterLength::Absolute(radius * 0.6),
        include_dynamic_bodies: true,
    };
    KinematicCharacterController {
        offset: CharacterLength::Absolute(SKIN),
        autostep: (plan.stands && plan.step_height > 0.0).then_some(autostep),
        max_slope_climb_angle: plan.max_slope,
        min_slope_slide_angle: plan.max_slope,
        snap_to_ground: None,
        ..Default::default()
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
