//! A convex shape among the colliders near it, which it can be cast and slid against.

use glam::{DVec3, Vec3};
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::partitioning::BvhNode;
use rapier3d::parry::query::contact;
use rapier3d::prelude::{Aabb, Collider, ColliderHandle, PhysicsWorld, Pose, Ray, Triangle};
use smallvec::SmallVec;

use super::bounds::Bounds;
use super::convex::{Convex, Separation};
use crate::description::{is_one_way, is_underside};

/// The gap that it keeps to everything, in metres.
pub(super) const SKIN: f64 = 0.01;
/// So much around what it needs is gathered, so that most ticks gather once.
const MARGIN: f64 = 0.02;

/// A convex collider, or one triangle of another.
#[derive(Clone)]
pub(crate) struct Obstacle {
    shape: Convex,
    collider: ColliderHandle,
    is_one_way: bool,
    /// A plane that parts the two while the mover is at `measured_at`. Elsewhere it still gives a least gap.
    separation: Separation,
    measured_at: DVec3,
    /// If not, the plane is only that of their boxes.
    is_exact: bool,
}

impl Obstacle {
    fn least_gap(&self, at: DVec3) -> f64 {
        self.separation.gap + self.separation.normal.dot(at - self.measured_at)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Contact {
    pub collider: ColliderHandle,
    pub gap: f64,
    /// Away from the collider.
    pub normal: DVec3,
    pub point: DVec3,
}

/// Which obstacles stop a cast.
pub(super) type Stops<'a> = &'a dyn Fn(&Contact) -> bool;
pub(super) const ALL: Stops = &|_| true;

pub(super) struct Mover<'a> {
    pub rapier: &'a PhysicsWorld,
    own: &'a Collider,
    shape: Convex,
    pub position: DVec3,
    /// The box around its core, from its position.
    core: Bounds,
    obstacles: &'a mut Vec<Obstacle>,
    /// The positions for which `obstacles` has all.
    region: Bounds,
    /// 1 for each axis that it may move along.
    pub plane: DVec3,
    /// The y of a normal that is just walkable.
    pub least_level: f64,
    pub passes: Passed,
    /// What reaches no further than this into the skin does not stop it, so that it does not catch on seams.
    pub slack: f64,
}

/// The nearest to a motion that goes into none of some planes.
pub(super) fn clip(motion: DVec3, normals: &[DVec3]) -> DVec3 {
    let is_free = |motion: &DVec3| normals.iter().all(|normal| motion.dot(*normal) >= -1e-9);
    let along_one =
        normals.iter().filter(|normal| motion.dot(**normal) < 0.0).map(|&normal| motion.reject_from_normalized(normal));
    let pairs = normals.iter().enumerate().flat_map(|(at, a)| normals[..at].iter().map(move |b| a.cross(*b)));
    let along_two = pairs.filter_map(DVec3::try_normalize).map(|crease| motion.project_onto_normalized(crease));
    [motion].into_iter().chain(along_one).chain(along_two).find(is_free).unwrap_or_default()
}

/// A curved surface is met again and again with nearly the same normal, which must not count as a crease.
pub(super) fn add_plane(normals: &mut SmallVec<[DVec3; 8]>, normal: DVec3) {
    normals.retain(|known| known.dot(normal) < 0.999);
    normals.push(normal);
}

pub(super) type Passed = [Option<lindwurm_world::Serial>; 6];

impl<'a> Mover<'a> {
    /// `None` if the collider is not convex.
    pub fn new(rapier: &'a PhysicsWorld, own: &'a Collider, obstacles: &'a mut Vec<Obstacle>) -> Option<Self> {
        let shape = Convex::of(own.shared_shape(), own.position())?;
        let (Bounds { low, high }, position) = (shape.core_bounds(), shape.center);
        Some(Self {
            rapier,
            own,
            shape,
            position,
            core: Bounds { low: low - position, high: high - position },
            obstacles,
            region: Bounds::EMPTY,
            plane: DVec3::ONE,
            least_level: 1.0,
            slack: 0.0,
            passes: Passed::default(),
        })
    }

    fn can_meet(&self, other: &Collider) -> bool {
        !other.is_sensor()
            && !is_underside(other)
            && other.parent() != self.own.parent()
            && self.own.collision_groups().test(other.collision_groups())
            && (self.passes[0].is_none()
                || other.parent().is_none_or(|body| {
                    !self.passes.contains(&Some(crate::simulation::serial_in(self.rapier.bodies[body].user_data)))
                }))
    }

    /// Makes sure of the obstacles for all positions in a box.
    pub fn look_around(&mut self, positions: Bounds) {
        if self.region.contains(positions) {
            return;
        }
        self.region = self.region.with(positions.grown(MARGIN));
        self.obstacles.clear();
        let (core, rapier) = (self.core.swept(self.region), self.rapier);
        // Far from the origin, floats are coarse.
        let reach = self.shape.radius + 3.0 * SKIN + self.position.abs().max_element() * f64::from(2.0 * f32::EPSILON);
        let (core, reach) = (Aabb::new(core.low.as_vec3(), core.high.as_vec3()), reach as f32);
        let around = core.loosened(reach);
        let mut near: SmallVec<[_; 16]> =
            rapier.query_pipeline().intersect_aabb_conservative(around).map(|(handle, _)| handle).collect();
        // The tree's order depends on its past, and that of a restored game is another.
        near.sort_unstable_by_key(|handle| handle.into_raw_parts());
        for handle in near {
            if self.can_meet(&rapier.colliders[handle]) {
                self.gather(handle, &core, reach);
            }
        }
    }

    /// Adds what is within `reach` of a box.
    fn gather(&mut self, handle: ColliderHandle, core: &Aabb, reach: f32) {
        let collider = &self.rapier.colliders[handle];
        let (shape, pose, is_one_way) = (collider.shape(), collider.position(), is_one_way(collider));
        if let Some(convex) = Convex::of(collider.shared_shape(), pose) {
            return self.add(convex, handle, is_one_way);
        }
        let (local, rotation) = (core.transform_by(&pose.inverse()), pose.rotation.as_dquat().normalize());
        let mut add = |triangle: &Triangle| {
            let corners =
                triangle.vertices().map(|corner| DVec3::from(pose.translation) + rotation * DVec3::from(corner));
            self.add(Convex::triangle(corners), handle, is_one_way);
        };
        if let Some(mesh) = shape.as_trimesh() {
            let is_near = |node: &BvhNode| {
                let apart = (node.mins() - local.maxs).max(local.mins - node.maxs()).max(Vec3::ZERO);
                apart.length_squared() <= reach * reach
            };
            for number in mesh.bvh().leaves(is_near) {
                add(&mesh.triangle(number));
            }
        } else if let Some(terrain) = shape.as_heightfield() {
            terrain.map_elements_in_local_aabb(&local.loosened(reach), &mut |_, triangle| add(triangle));
        }
    }

    fn add(&mut self, shape: Convex, collider: ColliderHandle, is_one_way: bool) {
        let here = Bounds::between(self.position, self.position);
        let (apart, radii) = (self.core.swept(here).way_from(shape.core_bounds()), self.shape.radius + shape.radius);
        let (normal, distance) = apart.normalize_and_length();
        let gap = if distance > 0.0 { distance - radii } else { f64::NEG_INFINITY };
        let separation = Separation { gap, normal, point: shape.center };
        self.obstacles.push(Obstacle {
            shape,
            collider,
            is_one_way,
            separation,
            measured_at: self.position,
            is_exact: false,
        });
    }

    fn measure(&mut self, number: usize, at: DVec3) -> Contact {
        if !self.obstacles[number].is_exact || self.obstacles[number].measured_at != at {
            self.shape.center = at;
            let obstacle = &self.obstacles[number];
            let apart = self.shape.separation(&obstacle.shape, obstacle.separation.normal);
            let separation = apart.unwrap_or_else(|| self.overlap(obstacle, at));
            let obstacle = &mut self.obstacles[number];
            (obstacle.separation, obstacle.measured_at, obstacle.is_exact) = (separation, at, true);
        }
        let Obstacle { collider, separation: Separation { gap, normal, point }, .. } = self.obstacles[number];
        Contact { collider, gap, normal, point }
    }

    #[cold]
    fn overlap(&self, obstacle: &Obstacle, at: DVec3) -> Separation {
        let (own, other) = (Pose::from_rotation(self.own.rotation()), &self.rapier.colliders[obstacle.collider]);
        let met = match obstacle.shape.as_triangle().map(|corners| corners.map(|corner| (corner - at).as_vec3())) {
            Some([a, b, c]) => contact(&Pose::IDENTITY, &Triangle::new(a, b, c), &own, self.own.shape(), 1.0),
            None => {
                let place = Pose::from_parts((obstacle.shape.center - at).as_vec3(), other.rotation());
                contact(&place, other.shape(), &own, self.own.shape(), 1.0)
            }
        };
        let met = met.ok().flatten().filter(|met| met.dist.is_finite() && met.normal1.is_normalized());
        let (gap, normal, point) = met.map_or((0.0, Vec3::Y, Vec3::ZERO), |met| (met.dist, met.normal1, met.point1));
        Separation { gap: gap.into(), normal: normal.as_dvec3().normalize(), point: at + point.as_dvec3() }
    }

    /// A one-way platform is there only for what is above it.
    fn counts(&self, number: usize, contact: &Contact) -> bool {
        !self.obstacles[number].is_one_way || contact.gap > 0.0 && contact.normal.y >= self.least_level
    }

    /// What is within a distance of at most three skins.
    pub fn contacts(&mut self, distance: f64) -> SmallVec<[Contact; 8]> {
        self.look_around(Bounds::between(self.position, self.position));
        let mut found = SmallVec::new();
        for number in 0..self.obstacles.len() {
            if self.obstacles[number].least_gap(self.position) <= distance {
                let contact = self.measure(number, self.position);
                found.extend((contact.gap <= distance && self.counts(number, &contact)).then_some(contact));
            }
        }
        found
    }

    /// The share of a motion after which it is a skin from one obstacle. It advances by what is sure to be free.
    fn cast_at(&mut self, number: usize, from: DVec3, motion: DVec3) -> Option<(f64, Contact)> {
        const MOST_ROUNDS: usize = 24;
        let (limit, mut share) = (SKIN - self.slack, 0.0);
        for round in 0.. {
            let (obstacle, at) = (&self.obstacles[number], from + motion * share);
            if obstacle.least_gap(at).min(obstacle.least_gap(from + motion)) >= limit {
                break;
            }
            let contact = self.measure(number, at);
            let approach = -motion.dot(contact.normal);
            if approach <= 1e-8 || contact.gap - approach * (1.0 - share) >= limit {
                break;
            } else if contact.gap <= limit + 1e-5 || round == MOST_ROUNDS {
                let share = (share - (SKIN - contact.gap) / approach).clamp(0.0, share);
                return self.counts(number, &contact).then_some((share, contact));
            }
            share += (contact.gap - limit) / approach;
        }
        None
    }

    /// Moves as far as it can, and gives what stopped it with the share of the motion that is left.
    pub fn advance(&mut self, motion: DVec3, stops: Stops) -> Option<(Contact, f64)> {
        let (from, mut first) = (self.position, None::<(f64, Contact)>);
        self.look_around(Bounds::between(from, from + motion));
        // What has been measured is nearest. Once that has stopped it, most of the rest is out of reach.
        let count = self.obstacles.len();
        let mut order: SmallVec<[_; 64]> = (0..count).filter(|&it| self.obstacles[it].is_exact).collect();
        order.extend((0..count).filter(|&it| !self.obstacles[it].is_exact));
        for number in order {
            let (obstacle, end) = (&self.obstacles[number], from + motion * first.map_or(1.0, |(share, _)| share));
            if obstacle.least_gap(from).min(obstacle.least_gap(end)) > SKIN + 1e-5 {
                continue;
            }
            let hit = self.cast_at(number, from, motion).filter(|(_, contact)| stops(contact));
            // Of two at once, such as a floor's face and its neighbour's edge, the one that faces the motion counts.
            let rank = |(share, contact): &(f64, Contact)| share + 1e-6 * contact.normal.dot(motion);
            first = first.into_iter().chain(hit).min_by(|a, b| rank(a).total_cmp(&rank(b)));
        }
        self.position += motion * first.map_or(1.0, |(share, _)| share);
        first.map(|(share, contact)| (contact, 1.0 - share))
    }

    /// Moves along whatever is in the way, until `ends` says so of something that it meets.
    pub fn slide(&mut self, motion: DVec3, stops: Stops, mut ends: impl FnMut(Contact) -> bool) {
        const MOST_TURNS: usize = 6;
        let (mut wanted, mut normals) = (motion * self.plane, SmallVec::new());
        for _ in 0..MOST_TURNS {
            let motion = clip(wanted, &normals);
            let hit = if motion.length_squared() > 1e-14 { self.advance(motion, stops) } else { None };
            let Some((contact, left)) = hit.filter(|&(contact, _)| !ends(contact)) else { return };
            wanted *= left;
            add_plane(&mut normals, (contact.normal * self.plane).normalize_or(contact.normal));
        }
    }

    /// The collider that has come furthest into it by moving in this tick, and the way out ahead of that. `motion_of`
    /// gives how far each has come.
    pub fn push(&mut self, motion_of: impl Fn(&Collider) -> DVec3) -> Option<(ColliderHandle, DVec3)> {
        let mut strongest = None::<(ColliderHandle, DVec3)>;
        for number in 0..self.obstacles.len() {
            let motion = motion_of(&self.rapier.colliders[self.obstacles[number].collider]);
            let hit = if motion == DVec3::ZERO { None } else { self.cast_at(number, self.position + motion, -motion) };
            let push = hit
                .map(|(share, hit)| (hit.collider, self.way_out(hit.normal, motion.dot(hit.normal) * (1.0 - share))));
            strongest = strongest.into_iter().chain(push).max_by(|a, b| a.1.length().total_cmp(&b.1.length()));
        }
        strongest
    }

    /// Straight up from ground, or it would creep down slopes.
    pub fn way_out(&self, normal: DVec3, depth: f64) -> DVec3 {
        if normal.y >= self.least_level.max(0.5) { DVec3::Y * depth / normal.y } else { normal * depth }
    }

    /// The normal of the surface that is first met going down from a point, unless the point is inside something.
    pub fn surface_below(&self, point: DVec3, reach: f64) -> Option<DVec3> {
        let meets = |_, other: &Collider| self.can_meet(other);
        let scene = self.rapier.query_pipeline_with_filter(rapier3d::prelude::QueryFilter::new().predicate(&meets));
        let (_, hit) = scene.cast_ray_and_get_normal(&Ray::new(point.as_vec3(), Vec3::NEG_Y), reach as f32, true)?;
        (hit.time_of_impact > 0.0).then(|| hit.normal.as_dvec3() * f64::from(hit.normal.y.signum()))
    }
}
