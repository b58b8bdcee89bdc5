//! Characters. They move after all bodies have: first with what they stand on, and then by their own velocity.

use glam::{Quat, Vec3};
use lindwurm_base::native;
use lindwurm_vm::{ObjectId, Ref};
use rapier3d::control::{CharacterAutostep, CharacterLength, KinematicCharacterController};
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::query::{ShapeCastOptions, contact};
use rapier3d::prelude::{
    Collider, ColliderHandle, PhysicsWorld, Pose, QueryFilter, QueryPipeline, Ray, RigidBodySet, Shape,
};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::bodies::Link;
use super::contacts::Meeting;
use super::shapes::is_one_way;
use super::{FARTHEST, Physics, within_reach};
use crate::game::DT;
use crate::world::serial;
use crate::{World, columns};

columns! {
    pub(super) struct CharacterColumns for Character {
        direction: Vec3, route: Ref, speed: f32, acceleration: f32, air_control: f32, turn_speed: f32, velocity: Vec3,
        gravity_scale: f32, max_fall_speed: f32, max_slope: f32, step_height: f32, strength: f32, lock_z: bool,
        grounded: bool, ground: ObjectId, ground_normal: Vec3, wall_normal: Option<Vec3>, air_time: f64,
    }
}

/// The gap that it keeps to everything, in metres.
const SKIN: f32 = 0.01;
/// What wind has to move, in kilograms.
const MASS: f32 = 70.0;
const TICK: f32 = DT as f32;
/// In metres. A floor that has moved farther in one tick was put there, and takes nobody along.
const MOST_CARRIED: f32 = 2.0;

/// What a character remembers beyond its fields.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Walker {
    pub is_walking: bool,
    /// What it stands on, and where that was.
    pub footing: Option<(ColliderHandle, Pose)>,
    /// The entities that it is up against.
    brushing: Vec<(u64, Meeting)>,
}

impl Walker {
    pub fn brushes(&self, entity: u64) -> Option<Meeting> {
        self.brushing.iter().find(|(other, _)| *other == entity).map(|(_, meeting)| *meeting)
    }
}

/// One character's shape on its way through a tick.
struct Stride<'a> {
    scene: QueryPipeline<'a>,
    shape: &'a dyn Shape,
    pose: Pose,
    /// The y of a normal that is just walkable.
    level_enough: f32,
    controller: KinematicCharacterController,
    /// What it has run into, each with its normal.
    bumps: SmallVec<[(ColliderHandle, Vec3); 4]>,
}

impl Stride<'_> {
    /// The colliders within a distance, each with its gap, and where it is met.
    fn near(&self, distance: f32) -> impl Iterator<Item = (&Collider, f32, Meeting)> {
        let around = self.shape.compute_aabb(&self.pose).loosened(distance);
        self.scene.intersect_aabb_conservative(around).filter_map(move |(_, other)| {
            let met = contact(&self.pose, self.shape, other.position(), other.shape(), distance).ok()??;
            Some((other, met.dist, (met.point2, met.normal1)))
        })
    }

    /// Gets out of whatever has moved into it, but for dynamic bodies, which the solver moves.
    fn come_free(&mut self, bodies: &RigidBodySet) {
        for _ in 0..4 {
            let gives_way = |other: &Collider| other.parent().is_some_and(|body| bodies[body].is_dynamic());
            let overlaps = self.near(SKIN / 2.0).filter(|(other, ..)| !gives_way(other));
            let Some((_, gap, (_, towards))) = overlaps.min_by(|a, b| a.1.total_cmp(&b.1)) else { return };
            self.pose.translation -= towards * (SKIN - gap);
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
        if normal.y < self.level_enough && normal.y > 0.05 {
            // A round foot on the edge of a step: what counts is the face behind the edge.
            let inward = -normal.with_y(0.0).normalize_or_zero();
            let (ray, ground) =
                (Ray::new(hit.witness1 + inward * 0.02 + Vec3::Y * 0.1, Vec3::NEG_Y), &self.scene.colliders[handle]);
            normal = ground.shape().cast_ray_and_get_normal(ground.position(), &ray, 0.2, true)?.normal;
        }
        (normal.y >= self.level_enough).then(|| {
            self.pose.translation.y = from.translation.y - hit.time_of_impact + SKIN * 0.1;
            (handle, normal)
        })
    }
}

impl World {
    pub(super) fn move_characters(&mut self, physics: &mut Physics) {
        let mut characters = std::mem::take(&mut physics.scratch.characters);
        characters.extend(self.each(native!("Character")).filter(|&character| !self.is_paused(character)));
        for character in characters.drain(..) {
            let key = serial(self.parent(character));
            if let Some(mut link) = physics.links.remove(&key) {
                self.walk(character, &mut link, physics);
                physics.links.insert(key, link);
            }
        }
        physics.scratch.characters = characters;
    }

    /// The level velocity that it wants. A point of its route that is reached is dropped.
    fn intent(&mut self, id: ObjectId, at: Vec3) -> Vec3 {
        let columns = self.columns.physics.character;
        let speed = self.get(id, columns.speed).clamp(0.0, FARTHEST);
        let level = if self.get(id, columns.lock_z) { Vec3::X } else { Vec3::new(1.0, 0.0, 1.0) };
        while let Some(point) = self.item::<Vec3>(id, columns.route, 0) {
            let way = (point - at) * level;
            if way.length() > (2.0 * speed * TICK).max(0.1) {
                return way.normalize_or_zero() * speed;
            }
            self.drop_items(id, columns.route, 1);
        }
        self.get(id, columns.direction).with_y(0.0).clamp_length_max(1.0) * speed
    }

    fn walk(&mut self, id: ObjectId, link: &mut Link, physics: &mut Physics) -> Option<()> {
        let (columns, body) = (self.columns.physics.character, link.body?);
        let (start, intent) = (*physics.rapier.bodies[body].position(), self.intent(id, link.pose.position));
        let plane = if self.get(id, columns.lock_z) { Vec3::new(1.0, 1.0, 0.0) } else { Vec3::ONE };
        let mut velocity = self.get(id, columns.velocity).clamp_length_max(FARTHEST);
        let blown: Vec3 =
            physics.scratch.fields.iter().map(|field| field.change(start.translation, velocity, MASS)).sum();
        let gravity = physics.rapier.gravity.y * self.get(id, columns.gravity_scale) * TICK + blown.y;
        let stands = self.get(id, columns.grounded) && velocity.y <= 0.0 && gravity <= 0.0;
        let grip = self.get(id, columns.acceleration) * if stands { 1.0 } else { self.get(id, columns.air_control) };
        let level = velocity.with_y(0.0).move_towards(intent, grip.max(0.0) * TICK) + blown.with_y(0.0);
        let rise = if stands { 0.0 } else { (velocity.y + gravity).max(-self.get(id, columns.max_fall_speed)) };
        // The mean of the two speeds makes a jump exactly as high as was asked for.
        let wanted = within_reach(level.with_y(if stands { 0.0 } else { (velocity.y + rise) / 2.0 }) * plane * TICK);
        velocity = within_reach(level.with_y(rise) * plane);

        let rapier = &*physics.rapier;
        let own = link.colliders.iter().map(|&own| &rapier.colliders[own]).find(|own| !own.is_sensor())?;
        let (bounds, step) = (own.compute_aabb(), self.get(id, columns.step_height).clamp(0.0, 1e3));
        let footing = link
            .walker
            .footing
            .and_then(|(handle, was)| Some((handle, was, *rapier.colliders.get(handle)?.position())));
        let stops = |handle: ColliderHandle, other: &Collider| {
            let is_underfoot = || {
                footing.is_some_and(|(on, ..)| on == handle)
                    || other.compute_aabb().maxs.y <= bounds.mins.y + 4.0 * SKIN
            };
            !other.is_sensor()
                && other.parent() != Some(body)
                && own.collision_groups().test(other.collision_groups())
                && (!is_one_way(other) || is_underfoot())
        };
        let slope = self.get(id, columns.max_slope).clamp(0.0, 89.0).to_radians();
        // With no bodies to see, rapier's controller leaves moving platforms to this code.
        let bodies = &physics.fresh.no_bodies;
        let mut stride = Stride {
            scene: QueryPipeline { bodies, ..rapier.query_pipeline_with_filter(QueryFilter::new().predicate(&stops)) },
            shape: own.shape(),
            pose: *own.position(),
            level_enough: slope.cos(),
            controller: KinematicCharacterController {
                offset: CharacterLength::Absolute(SKIN),
                autostep: (stands && step > 0.0).then_some(CharacterAutostep {
                    max_height: CharacterLength::Absolute(step),
                    min_width: CharacterLength::Absolute(bounds.half_extents().x * 0.6),
                    include_dynamic_bodies: true,
                }),
                max_slope_climb_angle: slope,
                min_slope_slide_angle: slope,
                snap_to_ground: None,
                ..Default::default()
            },
            bumps: SmallVec::new(),
        };
        let mut rotation = start.rotation;
        if let Some((_, was, is)) =
            footing.filter(|(_, was, is)| was != is && was.translation.distance(is.translation) <= MOST_CARRIED)
        {
            let carried = is * (was.inverse() * stride.pose.translation) - stride.pose.translation;
            stride.pose.translation.y += carried.y;
            stride.slide(carried.with_y(0.0) * plane);
            let (yaw, ..) = (is.rotation * was.rotation.inverse()).to_euler(glam::EulerRot::YXZ);
            rotation = (Quat::from_rotation_y(yaw * plane.z) * rotation).normalize();
        }
        stride.come_free(&rapier.bodies);
        stride.bumps.clear();
        let before = stride.pose.translation;
        stride.slide(wanted);
        let reach = if stands { step.max(wanted.length() * slope.tan()) } else { 0.0 } + SKIN;
        let ground = (velocity.y <= 0.0).then(|| stride.land(reach)).flatten();

        let (made, mut wall, mut shoves) = (stride.pose.translation - before, None, SmallVec::<[_; 2]>::new());
        for &(handle, normal) in stride.bumps.iter().filter(|(_, normal)| normal.y < stride.level_enough) {
            let away = normal.with_y(0.0).normalize_or_zero();
            let shoved = rapier.colliders[handle].parent().filter(|&other| rapier.bodies[other].is_dynamic());
            if normal.y < -0.5 {
                velocity.y = velocity.y.min(0.0);
            } else if let Some(other) = shoved {
                shoves.push((other, -away));
            } else if made.dot(away) > wanted.dot(away) / 2.0 {
                velocity -= away * velocity.dot(away).min(0.0);
                wall = Some(away);
            }
        }
        let key = serial(link.entity);
        let mut brushing: SmallVec<[_; 4]> =
            stride.near(3.0 * SKIN).map(|(other, _, meeting)| (other.user_data as u64, meeting)).collect();
        brushing.sort_by_key(|(other, _)| *other);
        if !brushing.iter().map(|(other, _)| other).eq(link.walker.brushing.iter().map(|(other, _)| other)) {
            physics
                .scratch
                .suspects
                .extend(brushing.iter().chain(&link.walker.brushing).map(|(other, _)| (key, *other)));
        }
        link.walker.brushing.clear();
        link.walker.brushing.extend(brushing);
        link.walker.is_walking = true;
        link.walker.footing = ground.map(|(handle, _)| (handle, *rapier.colliders[handle].position()));
        let under = ground.and_then(|(handle, _)| physics.links.get(&(rapier.colliders[handle].user_data as u64)));
        self.keep(id, columns.ground, under.map(|under| under.entity).unwrap_or_default());
        self.keep(id, columns.grounded, ground.is_some());
        self.keep(id, columns.ground_normal, ground.map_or(Vec3::Y, |(_, normal)| normal));
        self.keep(id, columns.wall_normal, wall);
        self.keep(id, columns.air_time, if ground.is_some() { 0.0 } else { self.get(id, columns.air_time) + DT });
        self.keep(id, columns.velocity, if ground.is_some() { velocity.with_y(0.0) } else { velocity });

        let turn = self.get(id, columns.turn_speed).to_radians() * TICK;
        if let Some(facing) = lindwurm_vm::looking(intent, Vec3::Y).filter(|_| turn > 0.0) {
            rotation = rotation.rotate_towards(facing, turn).normalize();
        }
        let moved = (stride.pose.translation - own.translation()) * plane;
        drop(stride);
        // Rounding must not make a character that stands still creep.
        if moved.length_squared() > 1e-8 || rotation != start.rotation {
            let end = Pose::from_parts(within_reach(start.translation + moved), rotation);
            put(&mut physics.rapier, body, end);
            self.follow(link, &end);
            physics.scratch.holders.extend(self.object(link.entity).marks.holds_bodies.then_some(link.entity));
        }
        for (other, along) in shoves {
            let other = &mut physics.rapier.bodies[other];
            let needed = (velocity - other.linvel()).dot(along).max(0.0) * other.mass();
            other.apply_impulse(along * needed.min(self.get(id, columns.strength) * TICK), true);
        }
        let floor = self.get(self.scene, self.columns.scene.despawn_below);
        physics.scratch.fallen.extend(floor.filter(|&floor| link.pose.position.y < floor).map(|_| link.entity));
        Some(())
    }
}

/// Moves a body so that queries see it there before the next step.
fn put(rapier: &mut PhysicsWorld, body: rapier3d::prelude::RigidBodyHandle, pose: Pose) {
    rapier.bodies[body].set_position(pose, true);
    for &handle in rapier.bodies[body].colliders() {
        let collider = &mut rapier.colliders[handle];
        collider.set_position(collider.position_wrt_parent().map_or(pose, |place| pose * *place));
        let bounds = collider.compute_broad_phase_aabb(&rapier.integration_parameters, &rapier.bodies);
        rapier.broad_phase.set_aabb(&rapier.integration_parameters, handle, bounds);
    }
}
