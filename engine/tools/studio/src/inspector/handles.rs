//! The handles that move, turn and scale an entity: where they are, and what dragging one comes to.

use std::f32::consts::TAU;

use glam::{Affine3A, Quat, Vec2, Vec3, Vec4};
use lindwurm_base::{Name, native};
use lindwurm_frame::{Camera, Line};

/// As a share of the viewport's height.
const LENGTH: f32 = 0.14;
/// In pixels.
const GRIP: f32 = 10.0;
const SIDES_OF_A_RING: usize = 48;
const HELD: Vec4 = Vec4::new(1.0, 0.9, 0.3, 1.0);

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Tool {
    #[default]
    Move,
    Turn,
    Scale,
}

impl Tool {
    pub fn field(self) -> Name {
        match self {
            Self::Move => native!("position"),
            Self::Turn => native!("rotation"),
            Self::Scale => native!("scale"),
        }
    }
}

/// How the scene is seen.
#[derive(Clone, Copy)]
pub(super) struct Sight {
    pub camera: Camera,
    pub size: Vec2,
}

/// An entity's handles. Scaling has a fourth, for all axes at once.
#[derive(Clone, Copy)]
pub(super) struct Handles {
    pub tool: Tool,
    pub world: Affine3A,
    /// Where its parent is.
    pub above: Affine3A,
    /// Its field that the tool sets.
    pub value: Vec4,
}

impl Sight {
    fn aspect(&self) -> f32 {
        self.size.x / self.size.y
    }

    fn ray(&self, pixel: Vec2) -> Option<(Vec3, Vec3)> {
        self.camera.ray(pixel / self.size, self.aspect())
    }

    fn pixels_from(&self, pixel: Vec2, ends: [Vec3; 2]) -> Option<f32> {
        let [from, to] = ends.map(|end| self.camera.project(end, self.aspect()));
        let (from, along) = (from? * self.size, (to? - from?) * self.size);
        // One that points at the camera cannot be dragged along.
        (along.length() > 1.0).then(|| {
            pixel.distance(from + along * ((pixel - from).dot(along) / along.length_squared()).clamp(0.0, 1.0))
        })
    }
}

fn snapped(value: f32, step: f32) -> f32 {
    let parts = step.recip().round();
    (value * parts).round() / parts
}

impl Handles {
    fn origin(&self) -> Vec3 {
        self.world.translation.into()
    }

    fn length(&self, sight: &Sight) -> f32 {
        let depth = -sight.camera.pose().inverse().transform_point3(self.origin()).z;
        2.0 * LENGTH * sight.camera.half_size(depth.max(0.01), 1.0).y
    }

    fn axis(&self, handle: usize, sight: &Sight) -> Vec3 {
        match (self.tool, Vec3::AXES.get(handle)) {
            (Tool::Scale, Some(&axis)) => self.world.transform_vector3(axis).normalize_or(axis),
            (_, Some(&axis)) => axis,
            (_, None) => sight.camera.pose().transform_vector3(Vec3::new(-1.0, 1.0, 0.0).normalize()),
        }
    }

    /// The lines of each handle, with its number.
    fn strokes(&self, sight: &Sight) -> Vec<(usize, [Vec3; 2])> {
        let (origin, length, mut strokes) = (self.origin(), self.length(sight), Vec::new());
        for handle in 0..if self.tool == Tool::Scale { 4 } else { 3 } {
            let axis = self.axis(handle, sight);
            let (tip, (right, up)) =
                (origin + axis * length * if handle == 3 { 0.6 } else { 1.0 }, axis.any_orthonormal_pair());
            let around = |side: usize, sides: usize| {
                let turn = Vec2::from_angle(side as f32 / sides as f32 * TAU);
                (right * turn.x + up * turn.y) * length
            };
            let mut add = |from, to| strokes.push((handle, [from, to]));
            match self.tool {
                Tool::Turn => (0..SIDES_OF_A_RING).for_each(|side| {
                    add(origin + around(side, SIDES_OF_A_RING), origin + around(side + 1, SIDES_OF_A_RING));
                }),
                Tool::Move => {
                    add(origin, tip);
                    (0..4).for_each(|side| add(tip, tip + around(side, 4) * 0.06 - axis * length * 0.18));
                }
                Tool::Scale => {
                    add(origin, tip);
                    (0..4).for_each(|side| add(tip + around(side, 4) * 0.08, tip + around(side + 1, 4) * 0.08));
                }
            }
        }
        strokes
    }

    pub fn lines(&self, sight: &Sight, lit: Option<usize>) -> impl Iterator<Item = Line> {
        let color = move |handle| {
            if lit == Some(handle) {
                HELD
            } else {
                Vec3::AXES.get(handle).map_or(Vec4::ONE, |axis| axis.max(Vec3::splat(0.25)).extend(1.0))
            }
        };
        self.strokes(sight).into_iter().map(move |(handle, [from, to])| Line {
            from,
            to,
            color: color(handle),
            width: 3.0,
            on_top: true,
        })
    }

    pub fn under(&self, sight: &Sight, pixel: Vec2) -> Option<usize> {
        let near = self
            .strokes(sight)
            .into_iter()
            .filter(|&(handle, _)| self.grip(sight, handle, pixel).is_some())
            .filter_map(|(handle, ends)| Some((sight.pixels_from(pixel, ends)?, handle)));
        near.filter(|(away, _)| *away < GRIP).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, handle)| handle)
    }

    /// Where the pointer holds a handle, from the entity: on its axis, or in its ring's plane.
    pub fn grip(&self, sight: &Sight, handle: usize, pixel: Vec2) -> Option<Vec3> {
        let (axis, (eye, towards)) = (self.axis(handle, sight), sight.ray(pixel)?);
        let (offset, cosine) = (eye - self.origin(), axis.dot(towards));
        if self.tool == Tool::Turn {
            return (cosine.abs() > 0.02).then(|| offset - towards * offset.dot(axis) / cosine);
        }
        (cosine.abs() < 0.999)
            .then(|| axis * (offset.dot(axis) - cosine * offset.dot(towards)) / (1.0 - cosine * cosine))
    }

    /// The field's value once a handle is dragged from one grip to another.
    pub fn dragged(&self, sight: &Sight, handle: usize, [from, to]: [Vec3; 2], snaps: bool) -> Vec4 {
        let (axis, old) = (self.axis(handle, sight), self.value.truncate());
        // What has not moved keeps its digits.
        let tidy = |new: Vec3, step| {
            Vec3::select(
                (new - old).abs().cmpgt(Vec3::splat(1e-5)),
                new.map(|lane| snapped(lane, if snaps { step } else { 0.001 })),
                old,
            )
            .extend(0.0)
        };
        match self.tool {
            Tool::Move => tidy(old + self.above.inverse().transform_vector3(to - from), 0.25),
            Tool::Scale => {
                let factor = 1.0 + (to - from).dot(axis) / self.length(sight);
                let scale = tidy(
                    old * Vec3::AXES.get(handle).map_or(Vec3::splat(factor), |&lane| Vec3::ONE + lane * (factor - 1.0)),
                    0.1,
                )
                .truncate();
                Vec3::select((scale * old).cmpgt(Vec3::ZERO), scale, old.signum() * 0.01).extend(0.0)
            }
            Tool::Turn => {
                let (degrees, step) = (
                    lindwurm_base::math::atan2(from.cross(to).dot(axis), from.dot(to)).to_degrees(),
                    if snaps { 15.0 } else { 0.5 },
                );
                let axis = self.above.inverse().transform_vector3(axis).normalize_or(axis)
                    * self.above.matrix3.determinant().signum();
                (Quat::from_axis_angle(axis, ((degrees / step).round() * step).to_radians())
                    * Quat::from_vec4(self.value))
                .normalize()
                .into()
            }
        }
    }
}
