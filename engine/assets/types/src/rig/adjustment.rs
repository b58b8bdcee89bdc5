//! What is done to a pose after its clips: inverse kinematics and the like. All of it is in the mesh's space.

use std::f32::consts::{FRAC_PI_4, PI};

use glam::{Affine3A, Quat, Vec3};

use super::{Pose, Rig};

#[derive(Clone, Copy, Debug)]
pub enum Goal {
    At(Vec3),
    /// So far from where the clips have it.
    Shifted(Vec3),
}

#[derive(Clone, Copy, Debug)]
pub enum Adjustment {
    /// Keeps a joint over the point at which it rests.
    Pin {
        joint: usize,
    },
    Shift {
        joint: usize,
        by: Vec3,
    },
    /// Turns what faces `forward` at rest towards a point, by at most `limit` radians.
    Aim {
        joint: usize,
        target: Vec3,
        forward: Vec3,
        limit: f32,
        weight: f32,
    },
    /// Turns the two joints above this one, so that it comes to a goal. It keeps its own rotation, with `tilt` on top.
    Reach {
        joint: usize,
        goal: Goal,
        pole: Option<Vec3>,
        tilt: Quat,
        weight: f32,
    },
    Put {
        joint: usize,
        position: Vec3,
        rotation: Quat,
        weight: f32,
    },
}

fn rotation_of(place: Affine3A) -> Quat {
    Some(place.to_scale_rotation_translation().1.normalize())
        .filter(|rotation| rotation.is_finite())
        .unwrap_or_default()
}

fn arc(from: Vec3, to: Vec3) -> Quat {
    from.try_normalize().zip(to.try_normalize()).map_or(Quat::IDENTITY, |(from, to)| Quat::from_rotation_arc(from, to))
}

struct Posing<'a> {
    rig: &'a Rig,
    pose: &'a mut Pose,
}

impl Posing<'_> {
    fn position(&self, joint: usize) -> Vec3 {
        self.pose.joint(joint).translation.into()
    }

    fn rotation(&self, joint: usize) -> Quat {
        rotation_of(self.pose.joint(joint))
    }

    fn above(&self, joint: usize) -> Affine3A {
        self.rig.joints[joint].parent.map_or(Affine3A::IDENTITY, |parent| self.pose.joint(parent))
    }

    fn shift(&mut self, joint: usize, by: Vec3) {
        let local = self.above(joint).inverse().transform_vector3(by);
        if local.is_finite() {
            self.pose.local.joints[joint].position += local;
            self.rig.place_from(joint, self.pose);
        }
    }

    fn turn(&mut self, joint: usize, by: Quat) {
        let above = rotation_of(self.above(joint));
        let turned = (above.conjugate() * by * above * self.pose.local.joints[joint].rotation).normalize();
        if turned.is_finite() {
            self.pose.local.joints[joint].rotation = turned;
            self.rig.place_from(joint, self.pose);
        }
    }

    fn reach(&mut self, [upper, middle, end]: [usize; 3], goal: Vec3, pole: Option<(Vec3, f32)>) {
        let [start, bend, tip] = [upper, middle, end].map(|joint| self.position(joint));
        let (first, second) = (start.distance(bend), bend.distance(tip));
        let Some(along) = (goal - start).try_normalize() else { return };
        let span = start.distance(goal).max((first - second).abs() + 1e-5).min(first + second);
        let straight = (tip - start).normalize_or(along);
        let mut outwards = arc(straight, along) * (bend - start).reject_from_normalized(straight).normalize_or(Vec3::Z);
        if let Some((pole, weight)) = pole {
            outwards = outwards.lerp((pole - start).reject_from_normalized(along).normalize_or(outwards), weight);
        }
        let ahead = (first * first - second * second + span * span) / (2.0 * span);
        let aside = outwards.reject_from_normalized(along).normalize_or_zero()
            * (first * first - ahead * ahead).max(0.0).sqrt();
        self.turn(upper, arc(bend - start, along * ahead + aside));
        let bend = self.position(middle);
        self.turn(middle, arc(self.position(end) - bend, start + along * span - bend));
    }
}

impl Adjustment {
    pub fn joint(&self) -> usize {
        let (Self::Pin { joint }
        | Self::Shift { joint, .. }
        | Self::Aim { joint, .. }
        | Self::Reach { joint, .. }
        | Self::Put { joint, .. }) = *self;
        joint
    }

    pub(super) fn apply(&self, rig: &Rig, pose: &mut Pose) {
        let mut posing = Posing { rig, pose };
        match *self {
            Self::Pin { joint } => {
                let rest = Vec3::from(rig.place_of(joint, None).translation);
                posing.shift(joint, (rest - posing.position(joint)).with_y(0.0));
            }
            Self::Shift { joint, by } => posing.shift(joint, by),
            Self::Aim { joint, target, forward, limit, weight } => {
                let faces = posing.rotation(joint) * rotation_of(rig.place_of(joint, None)).conjugate() * forward;
                let (axis, angle) = arc(faces, target - posing.position(joint)).to_axis_angle();
                // It lets go of what passes behind it, where it would flip from one side to the other.
                let hold = if limit >= PI { 1.0 } else { ((PI - angle) / FRAC_PI_4).clamp(0.0, 1.0) };
                posing.turn(joint, Quat::from_axis_angle(axis, angle.min(limit) * hold * weight));
            }
            Self::Reach { joint, goal, pole, tilt, weight } => {
                let Some((middle, upper)) = rig.chain(joint).nth(1).zip(rig.chain(joint).nth(2)) else { return };
                let (tip, rotation) = (posing.position(joint), posing.rotation(joint));
                let goal = match goal {
                    Goal::At(point) => tip.lerp(point, weight),
                    Goal::Shifted(by) => tip + by * weight,
                };
                posing.reach([upper, middle, joint], goal, pole.map(|pole| (pole, weight)));
                posing.turn(joint, Quat::IDENTITY.lerp(tilt, weight) * rotation * posing.rotation(joint).conjugate());
            }
            Self::Put { joint, position, rotation, weight } => {
                posing.shift(joint, (position - posing.position(joint)) * weight);
                posing.turn(joint, Quat::IDENTITY.slerp(rotation * posing.rotation(joint).conjugate(), weight));
            }
        }
    }
}
