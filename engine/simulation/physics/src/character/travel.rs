//! One character's way through a tick: with what it stands on, out of what has moved into it, and then on by itself.
//! Every part of that is a cast, so nothing can put it through the level.

use super::mover::Passed;
use glam::{DVec3, Quat, Vec3};
use lindwurm_world::Serial;
use rapier3d::prelude::{Collider, ColliderHandle, PhysicsWorld, Pose, RigidBodyHandle};
use smallvec::SmallVec;

use super::bounds::Bounds;
use super::mover::{Contact, Mover, Obstacle, SKIN, add_plane, clip};
use super::walk::{Walker, Walls};
use crate::contacts::Meeting;
use crate::simulation::{DT, serial_in};

/// In metres. It is crushed by what stays deeper in it than this.
const CRUSHING: f64 = 0.05;

/// What a character means to do in this tick.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    /// The level velocity that its `direction` or `route` asks for.
    pub intent: Vec3,
    /// The entities that it goes through.
    pub passes: Passed,
    /// Without the `drift`.
    pub velocity: Vec3,
    /// The velocity of the platform that it has left.
    pub drift: Vec3,
    pub displacement: Vec3,
    /// 1 for each axis that it may move along.
    pub plane: Vec3,
    pub stands: bool,
    pub was_crushed: bool,
    pub step_height: f32,
    /// In radians.
    pub max_slope: f32,
    /// What it stood on, and where that was, if that may take it along.
    pub footing: Option<(ColliderHandle, Pose)>,
}

/// What has come of a [`Plan`].
pub(super) struct Move {
    pub displacement: Vec3,
    /// The height that its own motion has gained.
    pub climbed: f32,
    pub turn: Quat,
    pub velocity: Vec3,
    pub drift: Vec3,
    /// What it stands on, with its normal.
    pub ground: Option<(ColliderHandle, Vec3)>,
    pub wall_normal: Option<Vec3>,
    /// The dynamic bodies that it has walked into, each with the direction.
    pub pushed: SmallVec<[(RigidBodyHandle, Vec3); 2]>,
    pub neighbours: SmallVec<[(Serial, Meeting); 4]>,
    pub crushed_by: Option<Serial>,
}

fn dynamic_body(rapier: &PhysicsWorld, collider: ColliderHandle) -> Option<RigidBodyHandle> {
    rapier.colliders[collider].parent().filter(|&body| rapier.bodies[body].is_dynamic())
}

fn move_as_one(rapier: &PhysicsWorld, a: ColliderHandle, b: ColliderHandle) -> bool {
    a == b || rapier.colliders[a].parent().is_some_and(|body| rapier.colliders[b].parent() == Some(body))
}

/// What it is inside of does not hold it there.
fn is_outside(contact: &Contact) -> bool {
    contact.gap > -0.001
}

/// Gives how far the floor has gone, and how it has turned.
fn ride(mover: &mut Mover, (floor, was): (ColliderHandle, Pose)) -> (DVec3, Quat) {
    let (rapier, at) = (mover.rapier, mover.position);
    let is = *rapier.colliders[floor].position();
    if is == was {
        return (DVec3::ZERO, Quat::IDENTITY);
    }
    let turn = (is.rotation.as_dquat().normalize() * was.rotation.as_dquat().normalize().conjugate()).normalize();
    let carried = (DVec3::from(is.translation) + turn * (at - DVec3::from(was.translation)) - at) * mover.plane;
    mover.slide(carried, &|other| is_outside(other) && !move_as_one(rapier, floor, other.collider), |_| false);
    let (yaw, ..) = turn.as_quat().to_euler(glam::EulerRot::YXZ);
    (carried, Quat::from_rotation_y(yaw * mover.plane.z as f32))
}

/// Gets out of the way of kinematic bodies, and out of all else but dynamic ones, which the solver moves. Gives what is
/// crushing it, if there is no way out.
fn come_free(mover: &mut Mover, floor: Option<ColliderHandle>, was_crushed: bool) -> Option<ColliderHandle> {
    const MOST_TRIES: usize = 4;
    let (rapier, at) = (mover.rapier, mover.position.as_vec3());
    let floors_body = floor.and_then(|floor| rapier.colliders[floor].parent());
    let motion_of = |other: &Collider| {
        let body = other.parent().filter(|&body| Some(body) != floors_body).map(|body| &rapier.bodies[body]);
        body.filter(|body| body.is_kinematic()).map_or(DVec3::ZERO, |body| body.velocity_at_point(at).as_dvec3() * DT)
    };
    if let Some((pusher, way)) = mover.push(motion_of) {
        mover.slide(way, &|other| is_outside(other) && !move_as_one(rapier, pusher, other.collider), |_| false);
    }
    // Far from the origin, a float's rounding alone puts it a little into the skin.
    let least = SKIN - 1e-4 - f64::from(at.abs().max_element() * f32::EPSILON).min(SKIN / 2.0);
    let is_firm = |contact: &Contact| dynamic_body(rapier, contact.collider).is_none();
    for tries in 0.. {
        let deepest = mover.contacts(least).into_iter().filter(is_firm).min_by(|a, b| a.gap.total_cmp(&b.gap))?;
        // The nearest way out of what crushes it would soon be through the far side.
        let is_held = was_crushed && deepest.gap < -CRUSHING && rapier.colliders[deepest.collider].parent().is_some();
        if is_held || tries == MOST_TRIES {
            return (deepest.gap < -CRUSHING).then_some(deepest.collider);
        }
        mover.slide(
            mover.way_out(deepest.normal, SKIN - deepest.gap),
            &|other| is_outside(other) && is_firm(other),
            |_| false,
        );
    }
    None
}

/// Changes nothing. `None` if the collider is not convex.
pub(super) fn travel(rapier: &PhysicsWorld, own: &Collider, plan: Plan, obstacles: &mut Vec<Obstacle>) -> Option<Move> {
    let mut mover = Mover::new(rapier, own, obstacles)?;
    mover.passes = plan.passes;
    let (start, way, step_height) = (mover.position, plan.displacement.as_dvec3(), f64::from(plan.step_height));
    let (sine, cosine) = lindwurm_base::math::sin_cos(f64::from(plan.max_slope));
    mover.plane = plan.plane.into();
    mover.least_level = cosine - 1e-6;
    // A slow walker must still notice a step.
    mover.slack = (way.length() / 4.0).clamp(2e-4, 3e-3);
    mover.look_around(Bounds::between(start, start + way));

    let (carried, turn) = plan.footing.map_or((DVec3::ZERO, Quat::IDENTITY), |footing| ride(&mut mover, footing));
    let crusher = come_free(&mut mover, plan.footing.map(|(floor, _)| floor), plan.was_crushed);
    let (before, heading) = (mover.position, if plan.stands { way } else { DVec3::ZERO });
    let mut walker = Walker { mover, step_height, steepest: sine / cosine, heading, walls: Walls::new() };
    let (mut velocity, mut drift) = (plan.velocity, plan.drift);
    let ground = if crusher.is_some() {
        velocity.y = 0.0;
        walker.walls = walker.go_level(way.with_y(0.0));
        walker.ground()
    } else if plan.stands {
        walker.walk(way)
    } else {
        if walker.fly(way) {
            velocity.y = velocity.y.min(0.0);
            drift.y = drift.y.min(0.0);
        }
        if velocity.y <= 0.0 || velocity.y + drift.y <= 0.0 { walker.ground() } else { None }
    };
    if ground.is_some() {
        drift = Vec3::ZERO;
    } else if plan.footing.is_some_and(|(floor, _)| rapier.colliders[floor].parent().is_some()) {
        drift = (carried / DT).as_vec3();
    }

    let mut neighbours = walker.mover.contacts(3.0 * SKIN);
    neighbours.sort_by(|a, b| a.gap.total_cmp(&b.gap));
    let entity_of = |collider: ColliderHandle| serial_in(rapier.colliders[collider].user_data);
    let meeting =
        |it: &Contact| (entity_of(it.collider), Meeting { point: it.point.as_vec3(), normal: -it.normal.as_vec3() });
    let mut moved = Move {
        displacement: (walker.mover.position - start).as_vec3(),
        climbed: (walker.mover.position.y - before.y) as f32,
        turn,
        velocity,
        drift,
        ground: ground.map(|ground| (ground.collider, ground.normal.as_vec3())),
        wall_normal: None,
        pushed: SmallVec::new(),
        neighbours: neighbours.iter().map(meeting).collect(),
        crushed_by: crusher.map(entity_of),
    };
    moved.neighbours.sort_by_key(|(other, _)| *other);
    moved.neighbours.dedup_by_key(|(other, _)| *other);
    meet_walls(rapier, &walker.walls, &mut moved);
    Some(moved)
}

/// It pushes what can give way, and loses its speed towards the rest.
fn meet_walls(rapier: &PhysicsWorld, walls: &Walls, moved: &mut Move) {
    let mut normals = SmallVec::<[_; 8]>::new();
    for &(wall, normal) in walls {
        match dynamic_body(rapier, wall) {
            Some(body) if moved.pushed.iter().all(|&(known, _)| known != body) => {
                moved.pushed.push((body, -normal.as_vec3()));
            }
            Some(_) => {}
            None => {
                add_plane(&mut normals, normal);
                moved.wall_normal = Some(normal.as_vec3());
            }
        }
    }
    for velocity in [&mut moved.velocity, &mut moved.drift] {
        *velocity = clip(velocity.with_y(0.0).into(), &normals).as_vec3().with_y(velocity.y);
    }
}
