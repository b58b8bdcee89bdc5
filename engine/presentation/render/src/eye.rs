//! A camera whose numbers are fit to draw with, and the lights that count for it.

use crate::plan::in_pixels;
use glam::Affine3A;
use glam::{Mat3A, Mat4, UVec2, Vec2, Vec3, Vec4, Vec4Swizzles};
use lindwurm_base::limit_reached;
use lindwurm_frame::Layers;
use lindwurm_frame::{Camera, Frame, Light, LightKind, Output, Projection};

use smallvec::SmallVec;

use crate::features::{Feature, Features};
use crate::index::Frustum;
use crate::uniforms::{LightUniforms, MASK_SIDE, MAX_LIGHTS, ViewUniforms, linear};

const MAX_CAMERAS: usize = 16;
const MAX_LAMPS: usize = 4096;
/// Where each face of a cube map looks, and where its top is. Cube maps are laid out left-handed.
const CUBE_FACES: [(Vec3, Vec3); 6] = [
    (Vec3::X, Vec3::Y),
    (Vec3::NEG_X, Vec3::Y),
    (Vec3::Y, Vec3::Z),
    (Vec3::NEG_Y, Vec3::NEG_Z),
    (Vec3::NEG_Z, Vec3::Y),
    (Vec3::Z, Vec3::Y),
];

#[derive(Clone)]
pub(crate) struct Eye {
    pub camera: Camera,
    pub position: Vec3,
    pub axes: Mat3A,
    pub view: Mat4,
    pub projection: Mat4,
    /// Of the whole picture.
    pub aspect: f32,
    /// Indices into the frame's lights, directional ones first and the others from near to far.
    pub lights: SmallVec<[usize; MAX_LIGHTS]>,
    /// It draws over a camera that comes before it.
    pub overlaps: bool,
    pub past: Past,
    /// Of its viewport, in pixels.
    height: f32,
    /// Of a perspective, at 1 m.
    half_height: f32,
}

/// What a pass that mixes frames needs to know.
#[derive(Clone, Copy, Default)]
pub(crate) struct Past {
    pub view_projection: Mat4,
    pub age: u32,
    pub jitter: Vec2,
}

impl Eye {
    pub fn all(frame: &Frame, output: Output, size: UVec2) -> impl Iterator<Item = Self> {
        let cameras = frame.cameras.iter().filter(move |camera| camera.output == output);
        if cameras.clone().count() > MAX_CAMERAS {
            limit_reached!("at most {MAX_CAMERAS} cameras draw into one window or texture; the others are left out");
        }
        let mut covered = SmallVec::<[Vec4; MAX_CAMERAS]>::new();
        cameras.filter_map(move |camera| Self::new(*camera, &frame.lights, size.as_vec2())).take(MAX_CAMERAS).map(
            move |eye| {
                let part = in_pixels(eye.camera.viewport, size);
                let meets = |other: &Vec4| {
                    (part.xy().cmplt(other.xy() + other.zw()) & other.xy().cmplt(part.xy() + part.zw())).all()
                };
                let overlaps = covered.iter().any(meets);
                covered.push(part);
                Self { overlaps, ..eye }
            },
        )
    }

    /// One that has all around a point in view, for the lights and shadows of a cube map.
    pub fn around(point: Vec3, layers: Layers, lights: &[Light]) -> Option<Self> {
        const REACH: f32 = 30.0;
        let projection = Projection::Orthographic { height: 2.0 * REACH, pixels_per_meter: 0.0 };
        let world = Affine3A::from_translation(point + Vec3::Z * REACH);
        let mut eye =
            Self::new(Camera { world, projection, far: 2.0 * REACH, layers, ..Camera::default() }, lights, Vec2::ONE)?;
        eye.position = point;
        Some(eye)
    }

    /// One for a face of a cube map, with the same place and lights.
    pub fn on_face(&self, face: usize) -> Self {
        let (forward, up) = CUBE_FACES[face];
        let world = Affine3A::from_cols(forward.cross(up).into(), up.into(), (-forward).into(), self.position.into());
        let camera = Camera { world, fov: 90.0, near: 0.05, layers: self.camera.layers, ..Camera::default() };
        Self {
            camera,
            axes: world.matrix3,
            view: world.inverse().into(),
            projection: camera.lens(1.0),
            aspect: 1.0,
            past: Past::default(),
            ..self.clone()
        }
    }

    /// How high a pixel is at a distance.
    pub fn pixel_metres(&self, distance: f32) -> f32 {
        2.0 * self.half_height / self.height
            * if self.camera.projection == Projection::Perspective { distance } else { 1.0 }
    }

    /// Shifts the picture by a part of a pixel, and gives what the next frame is to know of this one.
    pub fn jitter(&mut self, before: Option<Past>, size: UVec2) -> Past {
        // Halton's sequence, which covers a pixel evenly.
        const SHIFTS: [[f32; 2]; 8] =
            [[8.0, 3.0], [4.0, 6.0], [12.0, 1.0], [2.0, 4.0], [10.0, 7.0], [6.0, 2.0], [14.0, 5.0], [1.0, 8.0]];
        let (view_projection, age) = (self.projection * self.view, before.map_or(0, |past| past.age.wrapping_add(1)));
        let shift = Vec2::from(SHIFTS[age as usize % SHIFTS.len()]) / Vec2::new(16.0, 9.0) - 0.5;
        let jitter = shift / (self.camera.viewport.zw() * size.as_vec2());
        self.projection = Mat4::from_translation((jitter * Vec2::new(2.0, -2.0)).extend(0.0)) * self.projection;
        self.past = Past { view_projection: before.map_or(view_projection, |past| past.view_projection), age, jitter };
        Past { view_projection, ..self.past }
    }

    /// With more lights than the view holds, those that need no shadow map.
    pub fn clustered<'a>(&'a self, frame: &'a Frame) -> impl Iterator<Item = &'a Light> {
        let all = self.lights.iter().enumerate().filter(|_| self.lights.len() > MAX_LIGHTS);
        all.filter(|&(slot, &index)| !keeps_its_slot(slot, &frame.lights[index]))
            .map(|(_, &index)| &frame.lights[index])
    }

    fn new(mut camera: Camera, lights: &[Light], size: Vec2) -> Option<Self> {
        let is_finite = camera.viewport.is_finite();
        let corner = camera.viewport.xy().clamp(Vec2::ZERO, Vec2::ONE);
        camera.viewport = Vec4::from((corner, (camera.viewport.xy() + camera.viewport.zw()).min(Vec2::ONE) - corner));
        camera.fit_to_pixels(size);
        let (pose, aspect) = (camera.pose(), size.x / size.y);
        let (view, projection) = (Mat4::from(pose.inverse()), camera.lens(aspect));
        if !(is_finite && (camera.viewport.zw() * size).cmpge(Vec2::ONE).all() && (projection * view).is_finite()) {
            return None;
        }
        let (position, frustum) = (Vec3::from(pose.translation), Frustum::new(projection * view));
        let rank = |light: &Light| match range(light) {
            _ if !(light.intensity > 0.0 && light.world.is_finite()) => None,
            None => Some(if light.shadows { -2.0 } else { -1.0 }),
            Some(range) => {
                let place = Vec3::from(light.world.translation);
                frustum.touches(place.extend(range).to_array().into()).then(|| place.distance(position))
            }
        };
        let mut ranked: SmallVec<[_; MAX_LIGHTS]> =
            lights.iter().enumerate().filter_map(|(index, light)| Some((rank(light)?, index))).collect();
        ranked.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        if ranked.len() > MAX_LAMPS {
            limit_reached!("a camera sees the nearest {MAX_LAMPS} lights; the others are left out");
            ranked.truncate(MAX_LAMPS);
        }
        if ranked.len() > MAX_LIGHTS {
            // Only the first few can have shadows.
            ranked.sort_by_key(|&(_, index)| range(&lights[index]).is_some() && !lights[index].shadows);
        }
        let lights = ranked.into_iter().map(|(_, index)| index).collect();
        let (height, half_height) = (camera.viewport.w * size.y, camera.half_size(1.0, aspect).y);
        Some(Self {
            camera,
            position,
            axes: pose.matrix3,
            view,
            projection,
            aspect,
            lights,
            overlaps: false,
            past: Past::default(),
            height,
            half_height,
        })
    }

    /// How far ahead a point is.
    pub fn depth_of(&self, point: Vec3) -> f32 {
        (self.position - point).dot(self.axes.z_axis.into())
    }

    /// Writes where it is and looks, and says what programs need in order to draw for it.
    pub fn describe(&self, view: &mut ViewUniforms) -> Features {
        view.view = self.view;
        view.projection = self.projection;
        view.view_projection = self.projection * self.view;
        view.eye = self.position;
        view.viewport = self.camera.viewport;
        view.previous_view_projection = self.past.view_projection;
        view.jitter = self.past.jitter;
        view.age = self.past.age;
        view.axes = [self.axes.x_axis, self.axes.y_axis, self.axes.z_axis].map(|axis| axis.extend(0.0));
        Features::default().with(Feature::Orthographic, self.camera.projection != Projection::Perspective)
    }

    pub fn describe_lights(&self, frame: &Frame, view: &mut ViewUniforms) -> Features {
        let mut features = Features::default();
        for (slot, light) in self.lights.iter().take(MAX_LIGHTS).map(|&index| &frame.lights[index]).enumerate() {
            view.lights[slot] = light_uniforms(light);
            let is_sun = slot == 0 && range(light).is_none();
            features = features
                .with(Feature::Sun, is_sun)
                .with(Feature::Lamps, !is_sun)
                .with(Feature::FlatLamps, matches!(light.kind, LightKind::Flat { .. }));
            let ((low, high), is_masked) =
                (self.reach_of(light), !is_sun && (self.lights.len() <= MAX_LIGHTS || keeps_its_slot(slot, light)));
            for (x, y) in (low.y..=high.y).filter(|_| is_masked).flat_map(|y| (low.x..=high.x).map(move |x| (x, y))) {
                view.light_masks[y as usize * MASK_SIDE + x as usize][slot / 32] |= 1 << (slot % 32);
            }
        }
        view.light_count = self.lights.len().min(MAX_LIGHTS) as u32;
        features
    }

    /// The first and last of the viewport's parts that a light may fall on.
    pub fn reach_of(&self, light: &Light) -> (UVec2, UVec2) {
        let (center, last) =
            (self.view.transform_point3(light.world.translation.into()), UVec2::splat(MASK_SIDE as u32 - 1));
        let Some(range) =
            range(light).filter(|range| center.z + range < -1e-3 || self.camera.projection != Projection::Perspective)
        else {
            return (UVec2::ZERO, last);
        };
        let parts = [-range, range]
            .into_iter()
            .flat_map(|across| [-range, range].map(|along| Vec3::new(across, across, along)));
        let parts = parts.map(|corner| {
            let clip = self.projection.project_point3(center + corner).truncate();
            ((clip * Vec2::new(0.5, -0.5) + 0.5) * MASK_SIDE as f32).as_uvec2().min(last)
        });
        parts.fold((last, UVec2::ZERO), |(low, high), part| (low.min(part), high.max(part)))
    }
}

fn keeps_its_slot(slot: usize, light: &Light) -> bool {
    slot < MAX_LIGHTS && (light.shadows || range(light).is_none())
}

pub(crate) fn range(light: &Light) -> Option<f32> {
    match light.kind {
        LightKind::Directional { .. } => None,
        LightKind::Point { range } | LightKind::Spot { range, .. } | LightKind::Flat { range, .. } => {
            Some(range.clamp(0.01, 1e6))
        }
    }
}

pub(crate) fn direction(light: &Light) -> Vec3 {
    match light.kind {
        LightKind::Flat { .. } => Vec3::from(light.world.x_axis).with_z(0.0).normalize_or(Vec3::X),
        _ => Vec3::from(-light.world.z_axis).normalize_or(Vec3::NEG_Z),
    }
}

pub(crate) fn light_uniforms(light: &Light) -> LightUniforms {
    const FLAT_SOFTNESS: f32 = 0.25;
    let cone = |angle: f32, softness: f32| {
        let half = angle.to_radians() / 2.0;
        let scale = ((half * (1.0 - softness)).cos() - half.cos()).max(1e-5).recip();
        Vec2::new(scale, -half.cos() * scale)
    };
    let (cone, planar) = match light.kind {
        LightKind::Spot { angle, softness, .. } => (cone(angle, softness), Vec2::ZERO),
        LightKind::Flat { angle, height, shadow_row, .. } => (
            if angle < 360.0 { cone(angle, FLAT_SOFTNESS) } else { Vec2::Y },
            Vec2::new(height.max(0.01), shadow_row.map_or(0.0, |row| row as f32 + 1.0)),
        ),
        LightKind::Directional { .. } | LightKind::Point { .. } => (Vec2::Y, Vec2::ZERO),
    };
    LightUniforms {
        position: light.world.translation.into(),
        inverse_range: range(light).map_or(0.0, f32::recip),
        direction: direction(light),
        color: linear(light.color) * light.intensity.min(1e4),
        cone,
        planar,
        ..Default::default()
    }
}
