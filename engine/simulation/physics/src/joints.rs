//! Joints. Each is made from its fields alone, and made anew when what they come to differs.

mod loads;

use glam::{Quat, Vec2, Vec3};
use lindwurm_base::native;
use lindwurm_program::Program;
use lindwurm_vm::{ObjectId, Objects};
use lindwurm_world::{Role, Serial, Store, columns};
use rapier3d::prelude::{
    GenericJoint, ImpulseJointHandle, JointAxesMask, JointAxis, MotorModel, Pose, RigidBodyBuilder, RigidBodyHandle,
    RopeJoint, SpringJoint,
};
use serde::{Deserialize, Serialize};

use crate::Physics;
use crate::simulation::{Simulation, Step, rapier_pose, within_reach};

columns! {
    struct JointColumns for Joint {
        to: ObjectId, anchor: Vec3, collides: bool, break_force: Option<f32>, rest_position: Option<Vec3>, rest_rotation: Quat,
        rest_to: ObjectId,
    }
    struct AxisColumns for AxisJoint { axis: Vec3, limits: Option<Vec2>, motor_speed: f32, motor_force: f32 }
    struct BallColumns for BallJoint { max_angle: Option<f32> }
    struct RopeColumns for RopeJoint { to_anchor: Vec3, length: Option<f32> }
    struct SpringColumns for SpringJoint { stiffness: f32, damping: f32 }
}

#[derive(Clone, Copy)]
pub(crate) struct Columns {
    joint: JointColumns,
    axis: AxisColumns,
    ball: BallColumns,
    rope: RopeColumns,
    spring: SpringColumns,
}

impl Columns {
    pub fn bind(program: &Program) -> Self {
        let (joint, axis) = (JointColumns::bind(program), AxisColumns::bind(program));
        Self {
            joint,
            axis,
            ball: BallColumns::bind(program),
            rope: RopeColumns::bind(program),
            spring: SpringColumns::bind(program),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct JointLink {
    handle: ImpulseJointHandle,
    made: GenericJoint,
    to: Serial,
    /// The other's body, and then its own.
    bodies: (Option<RigidBodyHandle>, RigidBodyHandle),
    /// A body that stands in for the scene, or for an entity that is on no body.
    post: Option<RigidBodyHandle>,
    /// Where the other entity is on its body, which may be one above it.
    offset: Pose,
    #[serde(skip)]
    pub joint: ObjectId,
    /// Of the other's body and its own, just before the step.
    #[serde(skip)]
    velocities: [Vec3; 2],
}

impl Simulation {
    /// Whether a joint lets its body stand at a pose, with the other where it is.
    fn allows(&self, link: &JointLink, other: RigidBodyHandle, pose: Pose) -> bool {
        const LEEWAY: f32 = 0.02;
        let frame = *self.rapier.bodies[other].position() * link.made.local_frame1;
        let off = frame.inverse() * pose * link.made.local_frame2;
        let amounts = [off.translation.to_array(), (off.rotation.xyz() * 2.0).to_array()];
        let is_locked = |axis: usize| link.made.locked_axes.bits() >> axis & 1 == 1;
        amounts.as_flattened().iter().enumerate().all(|(axis, amount)| !is_locked(axis) || amount.abs() <= LEEWAY)
    }

    fn remove_joint(&mut self, link: &JointLink) {
        self.rapier.remove_impulse_joint(link.handle);
        if let Some(post) = link.post {
            self.rapier.remove_body(post);
        }
    }
}

impl Step<'_> {
    pub fn update_joints(&mut self) {
        let is_due =
            std::mem::take(&mut self.simulation.joints_are_stale) || self.store.has_changes(self.context.topics.joints);
        if !is_due {
            return;
        }
        self.store.forget_changes(self.context.topics.joints);
        let mut old = std::mem::take(&mut self.simulation.joints);
        for joint in self.store.all(native!("Joint")) {
            let before = old.remove(&Serial::of(joint));
            let link = self.update_joint(joint, before.as_ref());
            if let Some(before) = before.filter(|before| link.as_ref().is_none_or(|link| link.handle != before.handle))
            {
                self.simulation.remove_joint(&before);
            }
            if let Some(link) = link {
                self.simulation.joints.insert(Serial::of(joint), link);
            }
        }
        for gone in old.values() {
            self.simulation.remove_joint(gone);
        }
    }

    /// The body that an entity has or is on, and where on it.
    fn host_of(&self, entity: ObjectId) -> Option<(RigidBodyHandle, Pose)> {
        let with_body = |above| Some((above, self.simulation.links.get(&Serial::of(above))?.body?));
        let (above, body) = self.store.entity_chain(entity).find_map(with_body)?;
        Some((body, rapier_pose(self.store.pose_relative_to(entity, above))))
    }

    /// Has each joint follow an entity that has no body of its own.
    pub fn move_posts(&mut self) {
        /// In metres. What has gone further in one tick was put there, and gives the other no such speed.
        const LONGEST_WAY: f32 = 2.0;
        let mut is_stale = false;
        let Step { store, context, simulation, .. } = &*self;
        let mut moves = smallvec::SmallVec::<[_; 8]>::new();
        for link in simulation.joints.values().filter(|link| link.to != Serial::NONE && store.is_live(link.joint)) {
            let to = store.get(link.joint, context.joints.joint.to);
            let host = self.host_of(to);
            is_stale |= host != link.bodies.0.map(|body| (body, link.offset));
            let moved = link.post.map(|post| (post, link.bodies.1, rapier_pose(store.pose(to))));
            moves.extend(moved.filter(|(post, _, pose)| simulation.rapier.bodies[*post].position() != pose));
        }
        for (post, own, pose) in moves {
            self.simulation.rapier.bodies[own].wake_up(true);
            match &mut self.simulation.rapier.bodies[post] {
                post if post.translation().distance(pose.translation) > LONGEST_WAY => post.set_position(pose, true),
                post => post.set_next_kinematic_position(pose),
            }
        }
        if is_stale {
            self.simulation.joints_are_stale = true;
            self.update_joints();
        }
    }

    fn update_joint(&mut self, joint: ObjectId, before: Option<&JointLink>) -> Option<JointLink> {
        let (columns, entity) = (self.context.joints.joint, self.store.parent(joint));
        let to = self.store.get(joint, columns.to);
        if to != ObjectId::NONE && !self.store.is_live(to) {
            return None;
        }
        let body_of = |entity| self.simulation.links.get(&Serial::of(entity)).and_then(|link| link.body);
        let (host, offset) = self.host_of(to).map_or((None, Pose::IDENTITY), |(body, offset)| (Some(body), offset));
        let bodies = Some((host, body_of(entity)?)).filter(|(other, own)| *other != Some(*own))?;
        let is_new = self.store.get(joint, columns.rest_position).is_none()
            || match before {
                Some(before) => before.to != Serial::of(to),
                // Its link went with its body. A save of the first release has no `rest_to`.
                None => ![to, ObjectId::NONE].contains(&self.store.get(joint, columns.rest_to)),
            };
        self.store.set_unwatched(joint, columns.rest_to, to);
        if let Some(post) = before.filter(|before| is_new && before.bodies == bodies).and_then(|before| before.post) {
            self.simulation.rapier.bodies[post].set_position(rapier_pose(self.store.pose(to)), true);
        }
        let other = rapier_pose(self.store.pose(to));
        if is_new {
            let rest = other.inverse() * rapier_pose(self.store.pose(entity));
            self.store.set_unwatched(joint, columns.rest_position, Some(rest.translation));
            self.store.set_unwatched(joint, columns.rest_rotation, rest.rotation);
        }
        let mut made = self.describe_joint(joint);
        made.local_frame1 = offset * made.local_frame1;
        if let Some(before) =
            before.filter(|before| before.bodies == bodies && (before.to == Serial::NONE) == (to == ObjectId::NONE))
        {
            if before.made != made {
                self.simulation.rapier.impulse_joints.get_mut(before.handle, true)?.data = made;
            }
            return Some(JointLink { made, offset, to: Serial::of(to), ..before.clone() });
        }
        let post =
            if to == ObjectId::NONE { RigidBodyBuilder::fixed() } else { RigidBodyBuilder::kinematic_position_based() };
        let post = bodies.0.is_none().then(|| self.simulation.rapier.insert_body(post.pose(other)));
        let handle = self.simulation.rapier.insert_impulse_joint(bodies.0.or(post)?, bodies.1, made);
        Some(JointLink { handle, made, to: Serial::of(to), bodies, post, offset, joint, velocities: [Vec3::ZERO; 2] })
    }

    fn describe_joint(&self, id: ObjectId) -> GenericJoint {
        let (store, columns) = (&*self.store, self.context.joints);
        let position = within_reach(store.get(id, columns.joint.rest_position).unwrap_or_default());
        let rest = Pose::from_parts(position, store.get(id, columns.joint.rest_rotation));
        let anchor = within_reach(store.get(id, columns.joint.anchor) * store.pose(store.parent(id)).scale);
        let mut frame = Pose::from_translation(anchor);
        let mut far_end = None;
        let mut joint = if store.is_a(id, native!("RopeJoint")) {
            let scale = store.pose(store.get(id, columns.joint.to)).scale;
            let end = within_reach(store.get(id, columns.rope.to_anchor) * scale);
            far_end = Some(end);
            self.describe_rope(id, end.distance(rest * anchor))
        } else if store.is_a(id, native!("AxisJoint")) {
            frame.rotation = Quat::from_rotation_arc(Vec3::X, store.get(id, columns.axis.axis).normalize_or(Vec3::Y));
            self.describe_axis_joint(id)
        } else if store.is_a(id, native!("BallJoint")) {
            let mut joint = GenericJoint::new(JointAxesMask::LOCKED_SPHERICAL_AXES);
            if let Some(most) = store.get(id, columns.ball.max_angle).map(|most| most.clamp(0.0, 170.0).to_radians()) {
                for axis in [JointAxis::AngX, JointAxis::AngY, JointAxis::AngZ] {
                    joint.set_limits(axis, [-most, most]);
                }
            }
            joint
        } else {
            GenericJoint::new(JointAxesMask::LOCKED_FIXED_AXES)
        };
        joint.set_local_frame1(far_end.map_or(rest * frame, Pose::from_translation)).set_local_frame2(frame);
        joint.set_contacts_enabled(store.get(id, columns.joint.collides));
        joint
    }

    /// `distance` is that of its ends at rest.
    fn describe_rope(&self, id: ObjectId, distance: f32) -> GenericJoint {
        let Columns { rope, spring, .. } = self.context.joints;
        let length = self.store.get(id, rope.length).unwrap_or(distance).clamp(1e-4, 1e6);
        if !self.store.is_a(id, native!("SpringJoint")) {
            return RopeJoint::new(length).data;
        }
        let [stiffness, damping] =
            [spring.stiffness, spring.damping].map(|column| self.store.get(id, column).clamp(0.0, 1e9));
        SpringJoint::new(length, stiffness, damping).data
    }

    fn describe_axis_joint(&self, id: ObjectId) -> GenericJoint {
        /// High enough that `motor_force` alone limits a motor.
        const MOTOR_GAIN: f32 = 1e4;
        let columns = self.context.joints.axis;
        let (locked, free, unit) = if self.store.is_a(id, native!("SliderJoint")) {
            (JointAxesMask::LOCKED_PRISMATIC_AXES, JointAxis::LinX, 1.0)
        } else {
            (JointAxesMask::LOCKED_REVOLUTE_AXES, JointAxis::AngX, 1f32.to_radians())
        };
        let mut joint = GenericJoint::new(locked);
        if let Some(limits) = self.store.get(id, columns.limits) {
            joint.set_limits(free, [limits.min_element() * unit, limits.max_element() * unit]);
        }
        if self.store.get(id, columns.motor_force) > 0.0 {
            joint.set_motor_model(free, MotorModel::AccelerationBased);
            joint.set_motor_velocity(free, self.store.get(id, columns.motor_speed).clamp(-1e6, 1e6) * unit, MOTOR_GAIN);
            joint.set_motor_max_force(free, self.store.get(id, columns.motor_force).min(1e12));
        }
        joint
    }

    /// An entity that is put elsewhere takes along its joints to the scene, which would otherwise pull it back. One that
    /// is only turned about a hinge's axis, or a ball joint, swings on it.
    pub fn take_joints_along(&mut self, entity: ObjectId, before: lindwurm_world::Pose) {
        let (columns, was) = (self.context.joints.joint, rapier_pose(before));
        let joints =
            self.store.all_children(entity).filter(|&joint| self.simulation.joints.contains_key(&Serial::of(joint)));
        for joint in joints.collect::<Vec<_>>() {
            let (link, pose) = (&self.simulation.joints[&Serial::of(joint)], rapier_pose(self.store.pose(entity)));
            let anchor = link.made.local_frame2.translation;
            let swung = Pose::from_parts(was * anchor - pose.rotation * anchor, pose.rotation);
            // The other may have gone in this very tick.
            let Some(other) = link.post.or(link.bodies.0).filter(|&it| self.simulation.rapier.bodies.contains(it))
            else {
                continue;
            };
            if self.simulation.allows(link, other, pose) {
                continue;
            } else if pose.translation == was.translation && self.simulation.allows(link, other, swung) {
                self.store.place(entity, swung.translation, swung.rotation);
            } else if link.post.is_some() {
                // Its angle stays, so that its limits still count from where it began.
                let frame = *self.simulation.rapier.bodies[other].position();
                let rest = Pose::from_parts(
                    self.store.get(joint, columns.rest_position).unwrap_or_default(),
                    self.store.get(joint, columns.rest_rotation),
                );
                let rest = frame.inverse() * pose * was.inverse() * frame * rest;
                self.store.set(joint, columns.rest_position, Some(rest.translation));
                self.store.set(joint, columns.rest_rotation, rest.rotation.normalize());
            }
        }
    }

    pub fn find_broken_joints(&mut self) {
        let break_force = |link: &JointLink| {
            self.store.is_live(link.joint).then(|| self.store.get(link.joint, self.context.joints.joint.break_force))?
        };
        if self.simulation.joints.values().any(|link| break_force(link).is_some()) {
            for (link, load) in self.simulation.joints.values().zip(self.simulation.loads()) {
                self.outcome.broken.extend(break_force(link).is_some_and(|most| load > most).then_some(link.joint));
            }
        }
    }
}

impl Physics {
    /// Despawns the joints whose other end is dying. This cannot wait for the next step: a save would hold `to` as none,
    /// which means the scene.
    pub fn despawn_loose_joints(&self, store: &mut Store) {
        if !store.dying().iter().any(|&id| store.role(id) == Some(Role::Entity)) {
            return;
        }
        let other_end = |joint| store.get(joint, self.context.joints.joint.to);
        let is_loose = |&joint: &ObjectId| other_end(joint) != ObjectId::NONE && !store.is_alive(other_end(joint));
        for joint in store.each(native!("Joint")).filter(is_loose).collect::<Vec<_>>() {
            store.despawn(joint);
        }
    }
}
