//! Joints. Each is made from its fields alone, and made anew when what they come to differs.

use glam::{Quat, Vec2, Vec3};
use lindwurm_base::native;
use lindwurm_program::Program;
use lindwurm_vm::{Cell, ObjectId, Objects};
use rapier3d::prelude::{
    GenericJoint, ImpulseJointHandle, JointAxesMask, JointAxis, MotorModel, Pose, RigidBodyBuilder, RigidBodyHandle,
    RopeJoint, SpringJoint,
};
use serde::{Deserialize, Serialize};

use super::{Physics, rapier_pose, within_reach};
use crate::game::{DT, Run};
use crate::layout::Role;
use crate::world::serial;
use crate::{World, columns};

columns! {
    struct JointColumns for Joint {
        to: ObjectId, anchor: Vec3, collides: bool, break_force: Option<f32>, rest_position: Option<Vec3>, rest_rotation: Quat,
    }
    struct AxisColumns for AxisJoint { axis: Vec3, limits: Option<Vec2>, motor_speed: f32, motor_force: f32 }
    struct RopeColumns for RopeJoint { to_anchor: Vec3, length: Option<f32> }
    struct SpringColumns for SpringJoint { stiffness: f32, damping: f32 }
}

#[derive(Clone, Copy)]
pub(super) struct Columns {
    joint: JointColumns,
    axis: AxisColumns,
    rope: RopeColumns,
    spring: SpringColumns,
}

impl Columns {
    pub fn bind(program: &Program) -> Self {
        let (joint, axis) = (JointColumns::bind(program), AxisColumns::bind(program));
        Self { joint, axis, rope: RopeColumns::bind(program), spring: SpringColumns::bind(program) }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Link {
    handle: ImpulseJointHandle,
    made: GenericJoint,
    /// The serial number of `to`.
    to: u64,
    /// The other's body, and then its own.
    bodies: (Option<RigidBodyHandle>, RigidBodyHandle),
    /// Stands in for the scene, or for an entity with no body.
    post: Option<RigidBodyHandle>,
    #[serde(skip)]
    pub joint: ObjectId,
    /// Of its own body, just before the step.
    #[serde(skip)]
    velocity: Vec3,
}

impl Physics {
    pub(super) fn brace_joints(&mut self) {
        for link in self.joints.values_mut() {
            link.velocity = self.rapier.bodies.get(link.bodies.1).map_or(Vec3::ZERO, |body| body.linvel());
        }
    }

    /// The newtons that a joint has borne in this step.
    fn load(&self, link: &Link) -> Option<f32> {
        let (joint, body) = (self.rapier.impulse_joints.get(link.handle)?, self.rapier.bodies.get(link.bodies.1)?);
        let (held, data) = (Vec3::new(joint.impulses[0], joint.impulses[1], joint.impulses[2]), &joint.data);
        let stretched = if data.coupled_axes.is_empty() {
            0.0
        } else {
            data.limits[0].impulse.abs() + data.motors[0].impulse.abs()
        };
        let steady = (held.length() + stretched) * self.rapier.integration_parameters.num_solver_iterations as f32;
        // That is of the last substep, by when a blow is over. A blow is what nothing else explains.
        let pressed = body.colliders().iter().flat_map(|&own| {
            let pairs = self.rapier.narrow_phase.contact_pairs_with(own);
            pairs.map(move |pair| if pair.collider2 == own { pair.total_impulse() } else { -pair.total_impulse() })
        });
        let fallen = link.velocity + self.rapier.gravity * body.gravity_scale() * DT as f32;
        let unexplained = body.linvel() - fallen / (1.0 + body.linear_damping() * DT as f32);
        let free = self.links.get(&(body.user_data as u64)).map_or(Vec3::ONE, |own| own.makeup.freedom().0);
        let blow = ((unexplained * body.mass() - pressed.sum::<Vec3>()) * free).length();
        Some(if body.is_dynamic() && !body.is_sleeping() { steady.max(blow) } else { steady } / DT as f32)
    }

    /// Whether a joint to a post lets its body stand at a pose.
    fn allows(&self, link: &Link, post: RigidBodyHandle, pose: Pose) -> bool {
        const LEEWAY: f32 = 0.02;
        let frame = *self.rapier.bodies[post].position() * link.made.local_frame1;
        let off = frame.inverse() * pose * link.made.local_frame2;
        let amounts = [off.translation.to_array(), (off.rotation.xyz() * 2.0).to_array()];
        let is_locked = |axis: usize| link.made.locked_axes.bits() >> axis & 1 == 1;
        amounts.as_flattened().iter().enumerate().all(|(axis, amount)| !is_locked(axis) || amount.abs() <= LEEWAY)
    }

    fn undo(&mut self, link: &Link) {
        self.rapier.remove_impulse_joint(link.handle);
        link.post.into_iter().for_each(|post| _ = self.rapier.remove_body(post));
    }
}

impl World {
    pub(super) fn match_joints(&mut self, physics: &mut Physics) {
        if !std::mem::take(&mut self.watch.joints) {
            return;
        }
        let mut old = std::mem::take(&mut physics.joints);
        for joint in self.all(native!("Joint")) {
            let before = old.remove(&serial(joint));
            let link = self.match_joint(physics, joint, before.as_ref());
            if let Some(before) = before.filter(|before| link.as_ref().is_none_or(|link| link.handle != before.handle))
            {
                physics.undo(&before);
            }
            physics.joints.extend(link.map(|link| (serial(joint), link)));
        }
        old.values().for_each(|gone| physics.undo(gone));
    }

    fn match_joint(&mut self, physics: &mut Physics, joint: ObjectId, before: Option<&Link>) -> Option<Link> {
        let (columns, entity) = (self.columns.physics.joints.joint, self.parent(joint));
        let to = self.get(joint, columns.to);
        if to != ObjectId::NONE && !self.is_live(to) {
            return None;
        }
        let body_of = |entity| physics.links.get(&serial(entity)).and_then(|link| link.body);
        let bodies = Some((body_of(to), body_of(entity)?)).filter(|(other, own)| *other != Some(*own))?;
        let is_new =
            self.get(joint, columns.rest_position).is_none() || before.is_some_and(|before| before.to != serial(to));
        // A post stays where it was put.
        if let Some(post) = before.filter(|before| is_new && before.bodies == bodies).and_then(|before| before.post) {
            physics.rapier.bodies[post].set_position(rapier_pose(self.pose(to)), true);
        }
        let other = rapier_pose(self.pose(to));
        if is_new {
            let rest = other.inverse() * rapier_pose(self.pose(entity));
            self.keep(joint, columns.rest_position, Some(rest.translation));
            self.keep(joint, columns.rest_rotation, rest.rotation);
        }
        let made = self.joint(joint);
        if let Some(before) = before.filter(|before| before.bodies == bodies) {
            if before.made != made {
                physics.rapier.impulse_joints.get_mut(before.handle, true)?.data = made;
            }
            return Some(Link { made, to: serial(to), ..before.clone() });
        }
        let post = bodies.0.is_none().then(|| physics.rapier.insert_body(RigidBodyBuilder::fixed().pose(other)));
        let handle = physics.rapier.insert_impulse_joint(bodies.0.or(post)?, bodies.1, made);
        Some(Link { handle, made, to: serial(to), bodies, post, joint, velocity: Vec3::ZERO })
    }

    fn joint(&self, id: ObjectId) -> GenericJoint {
        let Columns { joint: columns, axis: along, rope, spring } = self.columns.physics.joints;
        let position = within_reach(self.get(id, columns.rest_position).unwrap_or_default());
        let rest = Pose::from_parts(position, self.get(id, columns.rest_rotation));
        let anchor = within_reach(self.get(id, columns.anchor) * self.pose(self.parent(id)).scale);
        let mut frame = Pose::from_translation(anchor);
        let mut far_end = None;
        let mut joint = if self.is_a(id, native!("RopeJoint")) {
            let scale = self.pose(self.get(id, columns.to)).scale;
            let end = *far_end.insert(within_reach(self.get(id, rope.to_anchor) * scale));
            let length = self.get(id, rope.length).unwrap_or(end.distance(rest * anchor)).clamp(1e-4, 1e6);
            let firm = |column| self.get::<f32>(id, column).clamp(0.0, 1e9);
            match self.is_a(id, native!("SpringJoint")) {
                true => SpringJoint::new(length, firm(spring.stiffness), firm(spring.damping)).data,
                false => RopeJoint::new(length).data,
            }
        } else if self.is_a(id, native!("AxisJoint")) {
            let (locked, free, unit) = match self.is_a(id, native!("SliderJoint")) {
                true => (JointAxesMask::LOCKED_PRISMATIC_AXES, JointAxis::LinX, 1.0),
                false => (JointAxesMask::LOCKED_REVOLUTE_AXES, JointAxis::AngX, 1f32.to_radians()),
            };
            let mut joint = GenericJoint::new(locked);
            frame.rotation = Quat::from_rotation_arc(Vec3::X, self.get(id, along.axis).normalize_or(Vec3::Y));
            if let Some(limits) = self.get(id, along.limits) {
                joint.set_limits(free, [limits.min_element() * unit, limits.max_element() * unit]);
            }
            if self.get(id, along.motor_force) > 0.0 {
                const EAGERNESS: f32 = 1e4;
                joint.set_motor_model(free, MotorModel::AccelerationBased);
                joint.set_motor_velocity(free, self.get(id, along.motor_speed).clamp(-1e6, 1e6) * unit, EAGERNESS);
                joint.set_motor_max_force(free, self.get(id, along.motor_force).min(1e12));
            }
            joint
        } else if self.is_a(id, native!("BallJoint")) {
            GenericJoint::new(JointAxesMask::LOCKED_SPHERICAL_AXES)
        } else {
            GenericJoint::new(JointAxesMask::LOCKED_FIXED_AXES)
        };
        joint.set_local_frame1(far_end.map_or(rest * frame, Pose::from_translation)).set_local_frame2(frame);
        joint.set_contacts_enabled(self.get(id, columns.collides));
        joint
    }

    /// An entity that is put elsewhere takes along its joints to the scene, which would otherwise pull it back.
    pub(super) fn loosen_joints(&mut self, entity: ObjectId, physics: &Physics) {
        let pose = rapier_pose(self.pose(entity));
        let is_strained = |joint: &ObjectId| {
            let link = physics.joints.get(&serial(*joint));
            link.is_some_and(|link| link.post.is_some_and(|post| !physics.allows(link, post, pose)))
        };
        for joint in self.raw_children(entity).filter(is_strained).collect::<Vec<_>>() {
            self.set(joint, self.columns.physics.joints.joint.rest_position, None);
        }
    }

    pub(super) fn strain_joints(&self, physics: &mut Physics) {
        let columns = self.columns.physics.joints.joint;
        for link in physics.joints.values().filter(|link| self.is_live(link.joint)) {
            let is_overloaded =
                self.get(link.joint, columns.break_force).is_some_and(|most| physics.load(link) > Some(most));
            physics.scratch.snapped.extend(is_overloaded.then_some(link.joint));
        }
    }
}

impl Run<'_> {
    pub(super) fn snap(&mut self, joint: ObjectId) {
        self.send_with_components(self.world.parent(joint), native!("joint_broken"), Cell::words(&[joint.0]));
        self.world.despawn(joint);
    }

    /// A joint goes with its other end. This cannot wait: a save would hold `to` as none, which means the scene.
    pub fn end_joints_of_dying(&mut self) {
        let world = &*self.world;
        if world.dying.iter().any(|&id| world.role(id) == Some(Role::Entity)) {
            let other = |joint| world.get(joint, world.columns.physics.joints.joint.to);
            let is_loose = |&joint: &ObjectId| other(joint) != ObjectId::NONE && !world.is_alive(other(joint));
            let loose: Vec<_> = world.each(native!("Joint")).filter(is_loose).collect();
            loose.into_iter().for_each(|joint| self.world.despawn(joint));
        }
    }
}
