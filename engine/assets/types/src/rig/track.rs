//! One animated property of a rig.

use glam::{Quat, Vec4};

use super::Placement;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Position(usize),
    Rotation(usize),
    Scale(usize),
    MorphWeight(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    Step,
    Linear,
    /// Each key has three values: the slope before it, the value, and the slope after it.
    Cubic,
}

/// It has at least one key.
#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    pub target: Target,
    pub interpolation: Interpolation,
    pub times: Vec<f32>,
    pub values: Vec<Vec4>,
}

fn rotation(value: Vec4) -> Quat {
    Quat::from_vec4(value.normalize_or(Vec4::W))
}

impl Target {
    pub fn joint(self) -> Option<usize> {
        match self {
            Self::Position(joint) | Self::Rotation(joint) | Self::Scale(joint) => Some(joint),
            Self::MorphWeight(_) => None,
        }
    }
}

impl Track {
    /// With one key, if all are alike. Exporters write many such tracks.
    pub fn compacted(mut self) -> Self {
        if self.interpolation != Interpolation::Cubic
            && self.values.iter().all(|value| value.abs_diff_eq(self.values[0], 1e-6))
        {
            self.times = vec![self.times[0]];
            self.values = vec![self.values[0]];
        }
        self
    }

    pub fn apply(&self, seconds: f32, joints: &mut [Placement], morph_weights: &mut [f32]) {
        match self.target {
            Target::Position(joint) | Target::Rotation(joint) | Target::Scale(joint) => {
                self.place(seconds, &mut joints[joint]);
            }
            Target::MorphWeight(weight) => morph_weights[weight] = self.sample(seconds).x,
        }
    }

    pub(super) fn place(&self, seconds: f32, joint: &mut Placement) {
        let value = self.sample(seconds);
        match self.target {
            Target::Position(_) => joint.position = value.truncate(),
            Target::Rotation(_) => joint.rotation = rotation(value),
            Target::Scale(_) => joint.scale = value.truncate(),
            Target::MorphWeight(_) => {}
        }
    }

    fn sample(&self, seconds: f32) -> Vec4 {
        let value =
            |key: usize| self.values[if self.interpolation == Interpolation::Cubic { 3 * key + 1 } else { key }];
        let next = self.times.partition_point(|&time| time <= seconds);
        if next == 0 || next == self.times.len() {
            return value(next.saturating_sub(1));
        }
        let (from, to, gap) = (value(next - 1), value(next), self.times[next] - self.times[next - 1]);
        let t = (seconds - self.times[next - 1]) / gap;
        match (self.interpolation, self.target) {
            (Interpolation::Step, _) => from,
            // Between keys that are less than 16 degrees apart, the chord is the arc to within a hundredth of a degree.
            (Interpolation::Linear, Target::Rotation(_)) if from.dot(to).abs() > 0.99 => {
                from.lerp(to * from.dot(to).signum(), t)
            }
            (Interpolation::Linear, Target::Rotation(_)) => rotation(from).slerp(rotation(to), t).into(),
            (Interpolation::Linear, _) => from.lerp(to, t),
            (Interpolation::Cubic, _) => {
                let (leaving, arriving) = (self.values[3 * next - 1] * gap, self.values[3 * next] * gap);
                from.lerp(to, t * t * (3.0 - 2.0 * t)) + (leaving * (1.0 - t) - arriving * t) * t * (1.0 - t)
            }
        }
    }
}
