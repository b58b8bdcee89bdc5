//! Joints. Each is made from its fields alone, and made anew when what they come to differs.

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
use crate::simulation::{Simulation, Step, TICK, rapier_pose, within_reach};

columns! {
    struct JointColumns for Joint {
        to: ObjectId, anchor: Vec3, collides: bool, break_force: Option<f32>, rest_position: Option<Vec3>, rest_rotation: Quat,
    }
    struct AxisColumns for AxisJoint { axis: Vec3, limits: Option<Vec2>, motor_speed: f32, motor_force: f32 }
    struct RopeColumns for RopeJoint { to_anchor: Vec3, length: Option<f32> }
    struct SpringColumns for SpringJoint { stiffness: f32, damping: f32 }
}

#[derive(Clone, Copy)]
pub(crate) struct Columns {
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
pub(crate) struct JointLink {
    handle: ImpulseJointHandle,
    made: GenericJoint,
    to: Serial,
    /// The other's body, and then its own.
    bodies: (Option<RigidBodyHandle>, RigidBodyHandle),
    /// A fixed body that stands in for the scene, or for an entity with no body.
    post: Option<RigidBodyHandle>,
    #[serde(skip)]
    pub joint: ObjectId,
    /// Of its own body, just before the step.
    #[serde(skip)]
    velocity: Vec3,
}

impl Simulation {
    pub fn note_joint_velocities(&mut self) {
        for link in self.joints.values_mut() {
            link.velocity = self.rapier.bodies.get(link.bodies.1).map_or(Vec3::ZERO, |body| body.linvel());
        }
    }

    /// The newtons that a joint has borne in this step.
    fn load(&self, link: &JointLink) -> Option<f32> {
        let (joint, body) = (self.rapier.impulse_joints.get(link.handle)?, self.rapier.bodies.get(link.bodies.1)?);
        let (held, data) = (Vec3::new(joint.impulses[0], joint.impulses[1], joint.impulses[2]), &joint.data);
        let stretched = if data.coupled_axes.is_empty() {
            0.0
        } else {
            data.limits[0].impulse.abs() + data.motors[0].impulse.abs()
        };
        let steady = (held.length() + stretched) * self.rapier.integration_parameters.num_solver_iterations as f32;
        // Those impulses are of the last substep, by when a blow is over. So a blow is taken to be the change of velocity
        // that neither gravity nor contacts explain.
        let pressed = body.colliders().iter().flat_map(|&own| {
            let pairs = self.rapier.narrow_phase.contact_pairs_with(own);
            pairs.map(move |pair| if pair.collider2 == own { pair.total_impulse() } else { -pair.total_impulse() })
        });
        let fallen = link.velocity + self.rapier.gravity * body.gravity_scale() * TICK;
        let unexplained = body.linvel() - fallen / (1.0 + body.linear_damping() * TICK);
        let free = self.link_of(body.user_data).map_or(Vec3::ONE, |own| own.description.free_axes());
        let blow = ((unexplained * body.mass() - pressed.sum::<Vec3>()) * free).length();
        Some(if body.is_dynamic() && !body.is_sleeping() { steady.max(blow) } else { steady } / TICK)
    }

    /// Whether a joint to a post lets its body stand at a pose.
    fn allows(&self, link: &JointLink, post: RigidBodyHandle, pose: Pose) -> bool {
        const LEEWAY: f32 = 0.02;
        let frame = *self.rapier.bodies[post].position() * link.made.local_frame1;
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

    fn update_joint(&mut self, joint: ObjectId, before: Option<&JointLink>) -> Option<JointLink> {
        let (columns, entity) = (self.context.joints.joint, self.store.parent(joint));
        let to = self.store.get(joint, columns.to);
        if to != ObjectId::NONE && !self.store.is_live(to) {
            return None;
        }
        let body_of = |entity| self.simulation.links.get(&Serial::of(entity)).and_then(|link| link.body);
        let bodies = Some((body_of(to), body_of(entity)?)).filter(|(other, own)| *other != Some(*own))?;
        let is_new = self.store.get(joint, columns.rest_position).is_none()
            || before.is_some_and(|before| before.to != Serial::of(to));
        // A post stays where it was put.
        if let Some(post) = before.filter(|before| is_new && before.bodies == bodies).and_then(|before| before.post) {
            self.simulation.rapier.bodies[post].set_position(rapier_pose(self.store.pose(to)), true);
        }
        let other = rapier_pose(self.store.pose(to));
        if is_new {
            let rest = other.inverse() * rapier_pose(self.store.pose(entity));
            self.store.set_unwatched(joint, columns.rest_position, Some(rest.translation));
            self.store.set_unwatched(joint, columns.rest_rotation, rest.rotation);
        }
        let made = self.describe_joint(joint);
        if let Some(before) = before.filter(|before| before.bodies == bodies) {
            if before.made != made {
                self.simulation.rapier.impulse_joints.get_mut(before.handle, true)?.data = made;
            }
            return Some(JointLink { made, to: Serial::of(to), ..before.clone() });
        }
        let post =
            bodies.0.is_none().then(|| self.simulation.rapier.insert_body(RigidBodyBuilder::fixed().pose(other)));
        let handle = self.simulation.rapier.insert_impulse_joint(bodies.0.or(post)?, bodies.1, made);
        Some(JointLink { handle, made, to: Serial::of(to), bodies, post, joint, velocity: Vec3::ZERO })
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
            GenericJoint::new(JointAxesMask::LOCKED_SPHERICAL_AXES)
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

    /// An entity that is put elsewhere takes along its joints to the scene, which would otherwise pull it back.
    pub fn loosen_joints(&mut self, entity: ObjectId) {
        let pose = rapier_pose(self.store.pose(entity));
        let is_strained = |joint: &ObjectId| {
            let link = self.simulation.joints.get(&Serial::of(*joint));
            link.is_some_and(|link| link.post.is_some_and(|post| !self.simulation.allows(link, post, pose)))
        };
        for joint in self.store.all_children(entity).filter(is_strained).collect::<Vec<_>>() {
            self.store.set(joint, self.context.joints.joint.rest_position, None);
        }
    }

    pub fn find_broken_joints(&mut self) {
        for link in self.simulation.joints.values().filter(|link| self.store.is_live(link.joint)) {
            let break_force = self.store.get(link.joint, self.context.joints.joint.break_force);
            if break_force.is_some_and(|most| self.simulation.load(link) > Some(most)) {
                self.outcome.broken.push(link.joint);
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
