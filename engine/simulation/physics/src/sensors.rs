//! The touches of sensors that rapier misses: of what crosses one within a tick, and of what is wholly inside a mesh.

use glam::Vec3;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::query::{RayCast, ShapeCastOptions, cast_shapes};
use rapier3d::prelude::{Collider, Pose, Ray, RigidBodyHandle};

use crate::Pair;
use crate::contacts::Meeting;
use crate::description::is_underside;
use crate::simulation::{Simulation, serial_in};

/// Whether a tick's way could take something through a sensor.
pub(crate) fn is_long(way: Vec3) -> bool {
    const SHORTEST: f32 = 0.02;
    way.length_squared() > SHORTEST * SHORTEST
}

/// Whether a point is inside a sensor of triangles. From inside, a ray meets an odd number of them.
pub(crate) fn encloses(sensor: &Collider, point: Vec3) -> bool {
    /// It lies along no edge that anyone would model.
    const ASKEW: Vec3 = Vec3::new(0.371_390_7, 0.742_781_4, 0.557_086_1);
    let Some(mesh) = sensor.shape().as_trimesh().filter(|_| sensor.is_sensor()) else { return false };
    let from = sensor.position().inverse_transform_point(point);
    let is_odd = |direction: Vec3| {
        let ray = Ray::new(from, direction);
        let near = mesh.bvh().leaves(|node| node.aabb().intersects_local_ray(&ray, f32::MAX));
        near.filter(|&number| mesh.triangle(number).intersects_local_ray(&ray, f32::MAX)).count() % 2 == 1
    };
    // A mesh that is open has no inside, so both ways must agree.
    mesh.local_aabb().contains_local_point(from) && is_odd(ASKEW) && is_odd(-ASKEW)
}

fn can_sense(a: &Collider, b: &Collider) -> bool {
    (a.is_sensor() || b.is_sensor())
        && a.parent() != b.parent()
        && a.collision_groups().test(b.collision_groups())
        && !is_underside(b)
}

impl Simulation {
    /// Tells of the way that a character has gone in this step.
    pub fn note_passage(&mut self, body: RigidBodyHandle, way: Vec3) {
        self.scratch.passages.extend(is_long(way).then_some((body, way)));
    }

    /// Due when all has moved. What was found in the last step counts no more.
    pub fn find_hidden_touches(&mut self) {
        self.scratch.changed_pairs.extend(self.hidden_touches.keys());
        self.hidden_touches.clear();
        let mut found = std::mem::take(&mut self.scratch.found_touches);
        for &(body, way) in &self.scratch.passages {
            for &own in self.rapier.bodies[body].colliders() {
                self.find_crossed(&self.rapier.colliders[own], way, &mut found);
            }
        }
        self.scratch.passages.clear();
        for link in self.hollow_sensors.iter().filter_map(|entity| self.links.get(entity)) {
            for sensor in link.colliders.iter().map(|&sensor| &self.rapier.colliders[sensor]) {
                let scene = self.rapier.query_pipeline();
                let near = scene.intersect_aabb_conservative(sensor.compute_aabb()).map(|(_, other)| other);
                for other in near.filter(|other| can_sense(sensor, other) && encloses(sensor, other.translation())) {
                    let normal = (other.translation() - sensor.translation()).normalize_or(Vec3::Y);
                    found.push((pair_of(sensor, other), Meeting { point: other.translation(), normal }));
                }
            }
        }
        // Which of two colliders is found first depends on the tree's past.
        found.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.point.element_sum().total_cmp(&b.1.point.element_sum())));
        for (pair, meeting) in found.drain(..) {
            self.scratch.changed_pairs.push(pair);
            self.hidden_touches.entry(pair).or_insert(meeting);
        }
        self.scratch.found_touches = found;
    }

    /// `own` is at the end of its way. What it touches there is rapier's to tell.
    fn find_crossed(&self, own: &Collider, way: Vec3, found: &mut Vec<(Pair, Meeting)>) {
        // What is at both ends of a shorter way covers nearly all between them.
        if way.length() < own.shape().ccd_thickness() {
            return;
        }
        let (start, end) = (Pose::from_translation(-way) * *own.position(), own.compute_aabb());
        let scene = self.rapier.query_pipeline();
        for (_, other) in scene.intersect_aabb_conservative(end.merged(&end.translated(-way))) {
            let pair = pair_of(own, other);
            if !can_sense(own, other) || self.touching.contains(&pair) {
                continue;
            }
            let options = ShapeCastOptions::with_max_time_of_impact(1.0);
            if let Ok(Some(hit)) =
                cast_shapes(&start, way, own.shape(), other.position(), Vec3::ZERO, other.shape(), options)
            {
                let (point, normal) = (other.position() * hit.witness2, own.rotation() * hit.normal1);
                let point = if point.is_finite() { point } else { own.translation() };
                found.push((pair, Meeting { point, normal: normal.normalize_or(way.normalize()) }));
            }
        }
    }
}

fn pair_of(first: &Collider, second: &Collider) -> Pair {
    Pair(serial_in(first.user_data), serial_in(second.user_data))
}
