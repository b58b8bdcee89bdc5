//! A camera whose numbers are fit to draw with, and the lights that count for it.

use glam::{Mat3A, Mat4, UVec2, Vec2, Vec3, Vec4, Vec4Swizzles};
use lindwurm_base::limit_reached;
use lindwurm_frame::{Camera, Frame, Light, LightKind, Output, Projection};

use smallvec::SmallVec;

use crate::features::{Feature, Features};
use crate::index::Frustum;
use crate::uniforms::{LightUniforms, MASK_SIDE, MAX_LIGHTS, ViewUniforms, linear};

const MAX_CAMERAS: usize = 16;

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
}

impl Eye {
    pub fn all(frame: &Frame, output: Output, size: UVec2) -> impl Iterator<Item = Self> {
        let cameras = frame.cameras.iter().filter(move |camera| camera.output == output);
        if cameras.clone().count() > MAX_CAMERAS {
            limit_reached!("at most {MAX_CAMERAS} cameras draw into one window or texture; the others are left out");
        }
        cameras.filter_map(move |camera| Self::new(*camera, &frame.lights, size.as_vec2())).take(MAX_CAMERAS)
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
        let mut ranked = SmallVec::<[(f32, usize); MAX_LIGHTS + 1]>::new();
        for (rank, index) in lights.iter().enumerate().filter_map(|(index, light)| Some((rank(light)?, index))) {
            ranked.insert(ranked.partition_point(|&(other, _)| other <= rank), (rank, index));
            if ranked.len() > MAX_LIGHTS {
                ranked.pop();
                limit_reached!("a camera sees the nearest {MAX_LIGHTS} lights; the others are left out");
            }
        }
        let lights = ranked.into_iter().map(|(_, index)| index).collect();
        Some(Self { camera, position, axes: pose.matrix3, view, projection, aspect, lights })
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
        view.axes = [self.axes.x_axis, self.axes.y_axis, self.axes.z_axis].map(|axis| axis.extend(0.0));
        Features::default().with(Feature::Orthographic, self.camera.projection != Projection::Perspective)
    }

    pub fn describe_lights(&self, frame: &Frame, view: &mut ViewUniforms) -> Features {
        let mut features = Features::default();
        for (slot, light) in self.lights.iter().map(|&index| &frame.lights[index]).enumerate() {
            view.lights[slot] = light_uniforms(light);
            let is_sun = slot == 0 && range(light).is_none();
            features = features
                .with(Feature::Sun, is_sun)
                .with(Feature::Lamps, !is_sun)
                .with(Feature::FlatLamps, matches!(light.kind, LightKind::Flat { .. }));
            let (low, high) = self.reach_of(light);
            for (x, y) in (low.y..=high.y).filter(|_| !is_sun).flat_map(|y| (low.x..=high.x).map(move |x| (x, y))) {
                view.light_masks[y as usize * MASK_SIDE + x as usize][slot / 32] |= 1 << (slot % 32);
            }
        }
        view.light_count = self.lights.len() as u32;
        features
    }

    /// The first and last of the viewport's parts that a light may fall on.
    fn reach_of(&self, light: &Light) -> (UVec2, UVec2) {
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

fn light_uniforms(light: &Light) -> LightUniforms {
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
