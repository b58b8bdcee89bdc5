//! Colliders that lie flush, as tiles do, act as one: a body that slides over them meets no edge between them.

use std::sync::{Mutex, PoisonError};

use glam::Vec3;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::partitioning::{Bvh, BvhBuildStrategy};
use rapier3d::parry::query::{contact, intersection_test};
use rapier3d::prelude::{
    Aabb, Ball, Collider, ColliderHandle, ColliderSet, Pose, RigidBody, RigidBodyHandle, RigidBodySet,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::description::{is_one_way, is_underside};
use crate::simulation::TICK;

/// In metres. What stands out further than this from its neighbour is an edge.
const FLUSH: f32 = 0.003;
/// How deep a body that rests may be in its floor, and how far rapier looks ahead for contacts.
const SUNK: f32 = 0.008;
const NEAR: f32 = 0.03;

/// The solid colliders that have no body. Rapier's own tree cannot be read while it steps.
#[derive(Clone, Default)]
pub(crate) struct Scenery(Bvh);

/// A tree of the colliders of each body that has many, made when a step first asks for it.
#[derive(Default)]
pub(crate) struct BodyParts(Mutex<FxHashMap<RigidBodyHandle, Bvh>>);

impl BodyParts {
    fn near(
        &self,
        around: &Aabb,
        handle: RigidBodyHandle,
        body: &RigidBody,
        all: &ColliderSet,
    ) -> SmallVec<[ColliderHandle; 8]> {
        const FEW: usize = 16;
        let (parts, bounds) = (body.colliders(), |&part: &ColliderHandle| all[part].compute_aabb().loosened(SUNK));
        if parts.len() <= FEW {
            return parts.iter().filter(|part| bounds(part).intersects(around)).copied().collect();
        }
        let mut trees = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let grow = || Bvh::from_iter(BvhBuildStrategy::Binned, parts.iter().map(bounds).enumerate());
        trees.entry(handle).or_insert_with(grow).intersect_aabb(around).map(|leaf| parts[leaf as usize]).collect()
    }
}

impl Scenery {
    pub fn of(colliders: &ColliderSet) -> Self {
        let mut scenery = Self::default();
        for (handle, collider) in colliders.iter().filter(|(_, collider)| collider.parent().is_none()) {
            scenery.put(handle, collider);
        }
        scenery
    }

    pub fn put(&mut self, handle: ColliderHandle, collider: &Collider) {
        if !collider.is_sensor() && !is_underside(collider) {
            self.0.insert(collider.compute_aabb().loosened(SUNK), handle.into_raw_parts().0);
        }
    }

    pub fn remove(&mut self, handle: ColliderHandle) {
        self.0.remove(handle.into_raw_parts().0);
    }

    /// Whether a body's contact with the `ground` is at an edge that a neighbour hides: the body is on that neighbour's
    /// surface, and the ground does not rise above it. `normal` points away from the ground.
    pub fn hides(
        &self,
        (bodies, colliders): (&RigidBodySet, &ColliderSet),
        parts: &BodyParts,
        (ground, body): (ColliderHandle, ColliderHandle),
        normal: Vec3,
        points: &[Vec3],
    ) -> bool {
        const PROBE: Ball = Ball { radius: 0.05 };
        let Some(&first) = points.first() else { return false };
        let (own, moving, around) = (&colliders[ground], &colliders[body], Aabb::new(first, first));
        let neighbours: SmallVec<[_; 8]> = match own.parent() {
            Some(parent) => parts.near(&around, parent, &bodies[parent], colliders),
            None => {
                self.0.intersect_aabb(&around).filter_map(|leaf| Some(colliders.get_unknown_gen(leaf)?.1)).collect()
            }
        };
        neighbours.into_iter().filter(|&other| other != ground).map(|other| &colliders[other]).any(|other| {
            let is_solid = !other.is_sensor()
                && (!is_one_way(other) || is_one_way(own))
                && other.collision_groups().test(moving.collision_groups());
            let met =
                || contact(other.position(), other.shape(), moving.position(), moving.shape(), NEAR).ok().flatten();
            let Some(surface) = is_solid.then(met).flatten().filter(|met| met.normal1.dot(normal) < 0.99999) else {
                return false;
            };
            let is_flush = |&point: &Vec3| {
                let height = (point - surface.point1).dot(surface.normal1);
                let probe = Pose::from_translation(point + surface.normal1 * (PROBE.radius + FLUSH - height));
                height <= FLUSH
                    && intersection_test(own.position(), own.shape(), &probe, &PROBE).is_ok_and(|it| !it.intersecting)
            };
            points.iter().all(is_flush)
        })
    }
}

/// Whether a fast body is only going to skim over ground that it has not reached yet. Rapier's sweep would stop it at
/// the edge.
pub(crate) fn will_skim(ground: &Collider, moving: &Collider, body: &RigidBody) -> bool {
    let (ball, turn) = (moving.shape().as_ball(), body.angvel().length() * TICK);
    if ball.is_none() && turn > 0.02 || body.linvel().length() * TICK < moving.shape().ccd_thickness() / 4.0 {
        return false;
    }
    let (bounds, place) = (ground.shape().compute_local_aabb(), ground.position().inverse() * *moving.position());
    let (now, way) = (moving.shape().compute_aabb(&place), ground.rotation().inverse() * body.linvel() * TICK);
    let swept = now.merged(&now.translated(way));
    // A ball rides deeper the faster it rolls, since its point of contact turns with it through a step.
    let sunk = SUNK + ball.map_or(0.0, |ball| ball.radius * (turn * turn / 8.0).min(0.25));
    let is_beside = (swept.mins.cmpge(bounds.maxs - sunk) | swept.maxs.cmple(bounds.mins + sunk)).any();
    // A ball's box reaches a tile long before the ball does.
    let is_off_the_face =
        (place.translation.cmplt(bounds.mins) | place.translation.cmpgt(bounds.maxs)).bitmask().count_ones() > 1;
    is_beside && (ball.is_some() && is_off_the_face || !now.intersects(&bounds.loosened(NEAR)))
}
