//! `fast` bodies that would pass through another moving body within a step. Rapier sweeps only dynamic ones, and not
//! against each other. Such a pair is put in contact before the step, and the solver does the rest.

use glam::Vec3;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::partitioning::{Bvh, BvhBuildStrategy};
use rapier3d::parry::query::{NonlinearRigidMotion, ShapeCastOptions, cast_shapes, cast_shapes_nonlinear};
use rapier3d::prelude::{Aabb, Collider, ColliderHandle, PhysicsWorld, Pose, QueryFilter, RigidBody, RigidBodyHandle};

use crate::description::is_one_way;
use crate::simulation::{FASTEST, Simulation, TICK};

/// How a body is going to move in this step, if nothing is in its way. The time goes from 0 to 1.
fn motion_of(body: &RigidBody) -> NonlinearRigidMotion {
    let (now, next) = (*body.position(), *body.next_position());
    if body.is_dynamic() {
        return NonlinearRigidMotion::new(now, Vec3::ZERO, body.linvel().clamp_length_max(FASTEST) * TICK, Vec3::ZERO);
    }
    let turn = next.rotation * now.rotation.conjugate();
    let turn = if next.rotation == now.rotation {
        Vec3::ZERO
    } else if turn.w < 0.0 {
        (-turn).to_scaled_axis()
    } else {
        turn.to_scaled_axis()
    };
    NonlinearRigidMotion::new(now, Vec3::ZERO, next.translation - now.translation, turn)
}

fn motion_on(rapier: &PhysicsWorld, collider: &Collider) -> Option<NonlinearRigidMotion> {
    let (motion, place) = (motion_of(&rapier.bodies[collider.parent()?]), *collider.position_wrt_parent()?);
    Some(NonlinearRigidMotion::new(motion.start * place, place.inverse().translation, motion.linvel, motion.angvel))
}

fn swept_box(collider: &Collider, motion: &NonlinearRigidMotion) -> Aabb {
    let [start, middle, end] =
        [0.0, 0.5, 1.0].map(|time| collider.shape().compute_aabb(&motion.position_at_time(time)));
    start.merged(&middle).merged(&end)
}

/// When two colliders that are apart now are going to meet, if the solver would not see that in time.
fn impact(rapier: &PhysicsWorld, a: ColliderHandle, b: ColliderHandle) -> Option<f32> {
    let is_met = rapier.narrow_phase.contact_pair(a, b).is_some_and(|pair| pair.has_any_active_contact());
    let (a, b) = (&rapier.colliders[a], &rapier.colliders[b]);
    let mut joints = rapier.impulse_joints.joints_between(a.parent()?, b.parent()?);
    let passes = is_one_way(a) || is_one_way(b) || joints.any(|(_, joint)| !joint.data.contacts_enabled);
    if is_met || passes || b.is_sensor() || a.parent() == b.parent() || !a.collision_groups().test(b.collision_groups())
    {
        return None;
    }
    let (first, second) = (motion_on(rapier, a)?, motion_on(rapier, b)?);
    let hit = if first.angvel == Vec3::ZERO && second.angvel == Vec3::ZERO {
        if first.linvel.distance(second.linvel) < a.shape().ccd_thickness().min(b.shape().ccd_thickness()) / 2.0 {
            return None;
        }
        let options = ShapeCastOptions::with_max_time_of_impact(1.0);
        cast_shapes(&first.start, first.linvel, a.shape(), &second.start, second.linvel, b.shape(), options)
    } else {
        cast_shapes_nonlinear(&first, a.shape(), &second, b.shape(), 0.0, 1.0, true)
    };
    Some(hit.ok()??.time_of_impact).filter(|&time| time > 0.0)
}

/// Whether scenery is between a body and another place for it.
fn is_walled_off(rapier: &PhysicsWorld, body: RigidBodyHandle, to: &Pose) -> bool {
    let (body, from) = (&rapier.bodies[body], rapier.bodies[body].translation());
    body.colliders().iter().map(|&own| &rapier.colliders[own]).filter(|own| !own.is_sensor()).any(|own| {
        let filter = QueryFilter::only_fixed().exclude_sensors().groups(own.collision_groups());
        let ray = rapier3d::prelude::Ray::new(own.translation(), to.translation - from);
        rapier.query_pipeline_with_filter(filter).cast_ray(&ray, 1.0, true).is_some()
    })
}

impl Simulation {
    /// `scratch.bodies` must have the bodies that are awake.
    pub fn bring_fast_bodies_together(&mut self) {
        let rapier = &self.rapier;
        let listed = &mut self.scratch.fast;
        listed.extend(self.scratch.bodies.iter().filter(|&&body| rapier.bodies[body].is_ccd_enabled()));
        listed.sort_unstable_by_key(|body| body.into_raw_parts());
        listed.dedup();
        let fast = listed.drain(..).filter_map(|body| rapier.bodies.get(body));
        let solids = fast.flat_map(RigidBody::colliders).filter(|&&own| !rapier.colliders[own].is_sensor());
        let swept = |&own: &ColliderHandle| {
            Some((own, swept_box(&rapier.colliders[own], &motion_on(rapier, &rapier.colliders[own])?)))
        };
        let (movers, boxes): (Vec<_>, Vec<_>) = solids.filter_map(swept).unzip();
        if movers.is_empty() {
            return;
        }
        let (tree, mut impacts) = (Bvh::from_leaves(BvhBuildStrategy::Binned, &boxes), Vec::new());
        let scene = rapier.query_pipeline_with_filter(QueryFilter::only_dynamic());
        let body_of = |collider: ColliderHandle| rapier.colliders[collider].parent();
        for (&own, around) in movers.iter().zip(&boxes) {
            let is_kinematic = body_of(own).is_some_and(|body| rapier.bodies[body].is_kinematic());
            let near = scene.intersect_aabb_conservative(*around).filter(|(_, other)| {
                is_kinematic || other.parent().is_some_and(|body| rapier.bodies[body].is_ccd_enabled())
            });
            let others =
                tree.intersect_aabb(around).map(|number| movers[number as usize]).chain(near.map(|(other, _)| other));
            for other in others.filter(|&other| body_of(other).is_some_and(|body| rapier.bodies[body].is_dynamic())) {
                impacts.extend(impact(rapier, own, other).zip(body_of(own).zip(body_of(other))));
            }
        }
        impacts.sort_by(|(a, first), (b, second)| {
            let order =
                |(one, other): &(RigidBodyHandle, RigidBodyHandle)| (one.into_raw_parts(), other.into_raw_parts());
            a.total_cmp(b).then(order(first).cmp(&order(second)))
        });
        let mut placed = rustc_hash::FxHashSet::default();
        for (time, (one, other)) in impacts {
            if placed.contains(&one) || placed.contains(&other) {
                continue;
            }
            let [then, others_then] =
                [one, other].map(|body| motion_of(&self.rapier.bodies[body]).position_at_time(time));
            // A kinematic body keeps to its own way, so the other is brought to where it is now.
            let moves = match &self.rapier.bodies[one] {
                body if body.is_dynamic() => vec![(one, then), (other, others_then)],
                body => vec![(other, *body.position() * then.inverse() * others_then)],
            };
            if !moves.iter().any(|(body, to)| is_walled_off(&self.rapier, *body, to)) {
                for (body, to) in moves {
                    self.rapier.bodies[body].set_position(to, true);
                    placed.insert(body);
                }
            }
        }
    }
}
