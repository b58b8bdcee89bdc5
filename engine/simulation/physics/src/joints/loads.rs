//! What each joint has borne in a step. Rapier tells only the impulses of its last substep, by when a blow is over. So
//! the change of each body's velocity that neither gravity nor contacts explain is shared out among its joints.

use std::collections::BTreeMap;

use glam::{Mat3, Vec3};
use rapier3d::prelude::{ImpulseJoint, JointAxesMask, RigidBody, RigidBodyHandle};
use smallvec::SmallVec;

use super::JointLink;
use crate::simulation::{Simulation, TICK};

/// Each round passes a blow on by about one joint.
const ROUNDS: usize = 16;

struct Bearing {
    /// On the joint's own body, over the whole step.
    impulse: Vec3,
    /// Keeps that part of an impulse which the joint can give.
    directions: Mat3,
}

/// A dynamic body's joints, each by its number with the sign of its impulse, and what they must have given together.
struct Balance {
    joints: SmallVec<[(usize, f32); 2]>,
    unexplained: Vec3,
    /// 1 for each axis that it may move along.
    free: Vec3,
}

fn onto(direction: Vec3) -> Mat3 {
    Mat3::from_cols(direction * direction.x, direction * direction.y, direction * direction.z)
}

impl Simulation {
    pub fn note_joint_velocities(&mut self) {
        for link in self.joints.values_mut() {
            let velocity = |body: Option<_>| {
                body.and_then(|body| self.rapier.bodies.get(body)).map_or(Vec3::ZERO, RigidBody::linvel)
            };
            link.velocities = [link.bodies.0, Some(link.bodies.1)].map(velocity);
        }
    }

    /// As if its last substep had gone on for the whole step.
    fn steady_bearing(&self, joint: &ImpulseJoint) -> Bearing {
        let (data, substeps) = (&joint.data, self.rapier.integration_parameters.num_solver_iterations as f32);
        let first = *self.rapier.bodies[joint.body1()].position() * data.local_frame1;
        let second = *self.rapier.bodies[joint.body2()].position() * data.local_frame2;
        let along = data.limits[0].impulse + data.motors[0].impulse;
        if !data.coupled_axes.is_empty() {
            let (way, length) = (second.translation - first.translation).normalize_and_length();
            // A slack rope bears nothing, and a spring only what it is stretched by.
            let is_taut = data.limit_axes.contains(JointAxesMask::LIN_X) && length > data.limits[0].max - 0.01;
            return Bearing {
                impulse: -way * along * substeps,
                directions: if is_taut { onto(way) } else { Mat3::ZERO },
            };
        }
        let (mut held, axis) =
            (Vec3::new(joint.impulses[0], joint.impulses[1], joint.impulses[2]), first.rotation * Vec3::X);
        let mut directions = Mat3::IDENTITY;
        if !data.locked_axes.contains(JointAxesMask::LIN_X) {
            let gone = (second.translation - first.translation).dot(axis);
            let is_at_an_end = data.limit_axes.contains(JointAxesMask::LIN_X)
                && (gone < data.limits[0].min + 0.01 || gone > data.limits[0].max - 0.01);
            held.x = along;
            directions -= if is_at_an_end { Mat3::ZERO } else { onto(axis) };
        }
        Bearing { impulse: first.rotation * -held * substeps, directions }
    }

    fn balance(&self, handle: RigidBodyHandle, before: Vec3) -> Option<Balance> {
        let body = self.rapier.bodies.get(handle).filter(|body| body.is_dynamic() && !body.is_sleeping())?;
        let pressed = body.colliders().iter().flat_map(|&own| {
            let pairs = self.rapier.narrow_phase.contact_pairs_with(own);
            pairs.map(move |pair| if pair.collider2 == own { pair.total_impulse() } else { -pair.total_impulse() })
        });
        let fallen = before + self.rapier.gravity * body.gravity_scale() * TICK;
        let gained = body.linvel() - fallen / (1.0 + body.linear_damping() * TICK);
        let free = self.link_of(body.user_data).map_or(Vec3::ONE, |own| own.description.free_axes());
        Some(Balance { joints: SmallVec::new(), unexplained: gained * body.mass() - pressed.sum::<Vec3>(), free })
    }

    /// In newtons, in the order of `joints`.
    pub fn loads(&self) -> impl Iterator<Item = f32> {
        let bearing = |link: &JointLink| match self.rapier.impulse_joints.get(link.handle) {
            Some(joint) => self.steady_bearing(joint),
            None => Bearing { impulse: Vec3::ZERO, directions: Mat3::ZERO },
        };
        let (mut bearings, mut balances) = (Vec::from_iter(self.joints.values().map(bearing)), BTreeMap::new());
        for (number, link) in self.joints.values().enumerate() {
            for (body, before, sign) in
                [(link.bodies.0, link.velocities[0], -1.0), (Some(link.bodies.1), link.velocities[1], 1.0)]
            {
                let balance = body
                    .map(|body| balances.entry(body.into_raw_parts()).or_insert_with(|| self.balance(body, before)));
                if let Some(Some(balance)) = balance {
                    balance.joints.push((number, sign));
                }
            }
        }
        for Balance { joints, unexplained, free } in (0..ROUNDS).flat_map(|_| balances.values().flatten()) {
            let given: Vec3 = joints.iter().map(|&(number, sign)| bearings[number].impulse * sign).sum();
            let together: Mat3 = joints.iter().map(|&(number, _)| bearings[number].directions).sum();
            // The small addition leaves alone what no joint can give.
            let share = (together + Mat3::IDENTITY * 1e-2).inverse() * ((*unexplained - given) * *free);
            for &(number, sign) in joints {
                let bearing = &mut bearings[number];
                bearing.impulse += bearing.directions * share * sign;
            }
        }
        bearings.into_iter().map(|bearing| bearing.impulse.length() / TICK)
    }
}
