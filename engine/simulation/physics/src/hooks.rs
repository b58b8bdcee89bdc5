//! Which of rapier's contacts count: not those at seams, nor from the wrong side of a one-way platform or a terrain.

use glam::Vec3;
use rapier3d::prelude::{
    Collider, ColliderHandle, ColliderSet, ContactModificationContext, PairFilterContext, PhysicsHooks, Ray, RigidBody,
    RigidBodySet, SolverFlags,
};
use smallvec::SmallVec;

use crate::description::{is_one_way, is_underside, walks};
use crate::seams::{BodyParts, Scenery, will_skim};
use crate::simulation::TICK;

pub(crate) struct Hooks<'a> {
    pub scenery: &'a Scenery,
    pub parts: BodyParts,
}

fn dynamic_body<'a>(bodies: &'a RigidBodySet, collider: &Collider) -> Option<&'a RigidBody> {
    collider.parent().map(|body| &bodies[body]).filter(|body| body.is_dynamic())
}

/// Two colliders as the ground and what is on it, if just one is on a dynamic body.
fn ground_first(
    bodies: &RigidBodySet,
    all: &ColliderSet,
    a: ColliderHandle,
    b: ColliderHandle,
) -> Option<(ColliderHandle, ColliderHandle)> {
    match [a, b].map(|handle| dynamic_body(bodies, &all[handle]).is_some()) {
        [false, true] => Some((a, b)),
        [true, false] => Some((b, a)),
        _ => None,
    }
}

/// Whether a fast body is below a platform's top. Rapier's sweep knows nothing of sides, and would stop it.
fn passes_through(platform: &Collider, moving: &Collider, body: &RigidBody) -> bool {
    let up = platform.rotation().inverse() * Vec3::Y;
    let (axis, bounds) = (up.abs().max_position(), platform.shape().compute_local_aabb());
    let center = platform.position().inverse_transform_point(moving.translation())[axis];
    let is_below = if up[axis] > 0.0 { center < bounds.maxs[axis] } else { center > bounds.mins[axis] };
    // The top of a mesh may be anywhere in its box.
    let is_sure = platform.shape().as_cuboid().is_some() || body.linvel().y > body.linvel().with_y(0.0).length();
    is_below && is_sure && body.linvel().length() * TICK > moving.shape().ccd_thickness() / 4.0
}

impl PhysicsHooks for Hooks<'_> {
    fn filter_contact_pair(&self, context: &PairFilterContext) -> Option<SolverFlags> {
        let PairFilterContext { bodies, colliders, collider1, collider2, .. } = *context;
        let counts = match ground_first(bodies, colliders, collider1, collider2) {
            Some((ground, moving)) => {
                let (ground, moving) = (&colliders[ground], &colliders[moving]);
                let body = dynamic_body(bodies, moving)?;
                if is_underside(ground) {
                    let upwards = Ray::new(moving.translation(), ground.rotation() * Vec3::NEG_Y);
                    ground.shape().intersects_ray(ground.position(), &upwards, f32::MAX)
                } else {
                    !(is_one_way(ground) && passes_through(ground, moving, body)
                        || ground.parent().is_none() && will_skim(ground, moving, body))
                }
            }
            None if crate::description::are_of_one_ragdoll(&colliders[collider1], &colliders[collider2]) => false,
            // A character finds its own contacts with scenery.
            None => ![collider1, collider2].iter().any(|&it| is_underside(&colliders[it]) || walks(&colliders[it])),
        };
        counts.then(SolverFlags::default)
    }

    fn modify_solver_contacts(&self, context: &mut ContactModificationContext) {
        const LEEWAY: f32 = 0.8;
        let (bodies, colliders, first, second) =
            (context.bodies, context.colliders, context.collider1, context.collider2);
        if is_one_way(&colliders[first]) || is_one_way(&colliders[second]) {
            let towards_second = if is_one_way(&colliders[first]) { Vec3::Y } else { Vec3::NEG_Y };
            context.update_as_oneway_platform(colliders[first].rotation().inverse() * towards_second, LEEWAY);
        }
        let (Some(pair), Some(manifold)) = (ground_first(bodies, colliders, first, second), context.rigid_mut()) else {
            return;
        };
        let is_first = pair.0 == first;
        let points: SmallVec<[_; 4]> =
            manifold.solver_contacts.iter().map(|it| if is_first { it.anchor1 } else { it.anchor2 }).collect();
        if self.scenery.hides(
            (bodies, colliders),
            &self.parts,
            pair,
            if is_first { *manifold.normal } else { -*manifold.normal },
            &points,
        ) {
            manifold.solver_contacts.clear();
        }
    }
}
