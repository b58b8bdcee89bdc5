//! The geometry of cameras and lights: projections, which lights count, and the tiles of the shadow map.

use glam::camera::rh::proj::directx as project;
use glam::camera::rh::view::look_to_mat4;
use glam::{Mat4, UVec2, Vec2, Vec3, Vec4, Vec4Swizzles};
use lindwurm_frame::{Camera, Frame, Light, LightKind};

use crate::batch::{Frustum, Model};
use crate::pipelines::Features;
use crate::uniforms::{LightUniforms, MAX_LIGHTS, MAX_SHADOW_TILES, TileUniforms, ViewUniforms, linear};

const MAX_CAMERAS: usize = 16;
/// Where each cascade ends, as a share of the light's shadow distance.
const CASCADE_ENDS: [f32; 3] = [0.14, 0.38, 1.0];
/// In the order in which `lighting.wgsl` picks them.
const CUBE_FACES: [Vec3; 6] = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z];

/// A camera whose numbers are fit to draw with.
pub(crate) struct Eye {
    pub position: Vec3,
    forward: Vec3,
    pub view: Mat4,
    pub projection: Mat4,
    /// Inside 0..1.
    pub viewport: Vec4,
    /// How far a corner of the picture lies from its middle, 1 m ahead.
    spread: f32,
    /// Indices into the frame's lights, directional ones first and the others from near to far.
    lights: Vec<usize>,
}

impl Eye {
    pub fn all(frame: &Frame, screen: UVec2) -> Vec<Self> {
        frame.cameras.iter().filter_map(|camera| Self::new(camera, &frame.lights, screen)).take(MAX_CAMERAS).collect()
    }

    fn new(camera: &Camera, lights: &[Light], screen: UVec2) -> Option<Self> {
        let corner = camera.viewport.xy().clamp(Vec2::ZERO, Vec2::ONE);
        let extent = (camera.viewport.xy() + camera.viewport.zw()).min(Vec2::ONE) - corner;
        let (pose, pixels) = (camera.pose(), extent * screen.as_vec2());
        let (fov, aspect, near) =
            (camera.fov.clamp(0.1, 179.0).to_radians(), pixels.x / pixels.y, camera.near.max(1e-4));
        let projection = project::perspective(fov, aspect, camera.far.max(near * 1.01), near);
        let view = Mat4::from(pose.inverse());
        if !(camera.viewport.is_finite() && pixels.cmpge(Vec2::ONE).all() && (projection * view).is_finite()) {
            return None;
        }
        let (position, frustum) = (Vec3::from(pose.translation), Frustum::new(projection * view));
        let rank = |light: &Light| match range(light) {
            _ if !(light.intensity > 0.0 && light.world.is_finite()) => None,
            None => Some(if light.shadows { -2.0 } else { -1.0 }),
            Some(range) => {
                let place = Vec3::from(light.world.translation);
                frustum.touches(place.extend(range)).then(|| place.distance(position))
            }
        };
        let mut ranked: Vec<_> =
            lights.iter().enumerate().filter_map(|(index, light)| Some((rank(light)?, index))).collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        Some(Self {
            position,
            forward: (-pose.z_axis).into(),
            view,
            projection,
            viewport: Vec4::from((corner, extent)),
            spread: (fov / 2.0).tan() * aspect.hypot(1.0),
            lights: ranked.into_iter().take(MAX_LIGHTS).map(|(_, index)| index).collect(),
        })
    }
}

fn range(light: &Light) -> Option<f32> {
    match light.kind {
        LightKind::Directional { .. } => None,
        LightKind::Point { range } | LightKind::Spot { range, .. } => Some(range.clamp(0.01, 1e6)),
    }
}

fn direction(light: &Light) -> Vec3 {
    Vec3::from(-light.world.z_axis).normalize_or(Vec3::NEG_Z)
}

fn look(from: Vec3, towards: Vec3) -> Mat4 {
    look_to_mat4(from, towards, if towards.y.abs() < 0.99 { Vec3::Y } else { Vec3::X })
}

/// One light's view, drawn into one square of the shadow map.
pub(crate) struct Tile {
    pub view_projection: Mat4,
    /// In 0..1 of the map.
    pub viewport: Vec4,
    texel_metres: f32,
    owner: Owner,
}

/// Cascades follow one eye, while the tiles of other lights serve all.
#[derive(Clone, Copy, PartialEq)]
struct Owner {
    light: usize,
    eye: Option<usize>,
}

impl Owner {
    fn new(frame: &Frame, light: usize, eye: usize) -> Self {
        Self { light, eye: range(&frame.lights[light]).is_none().then_some(eye) }
    }
}

#[derive(Default)]
pub(crate) struct Shadows {
    pub tiles: Vec<Tile>,
    map_size: Vec2,
}

impl Shadows {
    /// Shares a map of `size` evenly among the lights that cast shadows, while tiles last.
    pub fn new(frame: &Frame, eyes: &[Eye], models: &[Model], size: UVec2) -> Self {
        let (mut owners, mut count) = (Vec::new(), 0);
        for rank in 0..MAX_LIGHTS {
            for (eye, &light) in eyes.iter().enumerate().filter_map(|(at, eye)| Some((at, eye.lights.get(rank)?))) {
                let owner = Owner::new(frame, light, eye);
                let needed = match frame.lights[light].kind {
                    LightKind::Directional { .. } => CASCADE_ENDS.len(),
                    LightKind::Point { .. } => CUBE_FACES.len(),
                    LightKind::Spot { .. } => 1,
                };
                if frame.lights[light].shadows && count + needed <= MAX_SHADOW_TILES && !owners.contains(&owner) {
                    owners.push(owner);
                    count += needed;
                }
            }
        }
        let columns = (count as f32).sqrt().ceil().max(1.0) as u32;
        let tile_texels = (size / columns).as_vec2();
        let tile_size = tile_texels / size.as_vec2();
        let mut tiles = Vec::new();
        for owner in owners.into_iter().filter(|_| tile_texels.min_element() >= 16.0) {
            let light = &frame.lights[owner.light];
            for (view_projection, width) in views(light, &eyes[owner.eye.unwrap_or(0)], models, tile_texels) {
                let cell = UVec2::new(tiles.len() as u32 % columns, tiles.len() as u32 / columns);
                let viewport = Vec4::from((cell.as_vec2() * tile_size, tile_size));
                tiles.push(Tile { view_projection, viewport, texel_metres: width / tile_texels.min_element(), owner });
            }
        }
        Self { tiles, map_size: size.as_vec2() }
    }

    /// Writes the lights of `eyes[eye]` and their tiles, and says what programs need in order to apply them.
    pub fn illuminate(&self, frame: &Frame, eyes: &[Eye], eye: usize, view: &mut ViewUniforms) -> Features {
        let (mut features, mut next_tile) = (Features::default(), 0);
        for (slot, &index) in eyes[eye].lights.iter().enumerate() {
            let (light, owner, first_tile) = (&frame.lights[index], Owner::new(frame, index, eye), next_tile);
            for &Tile { view_projection, viewport, texel_metres, .. } in
                self.tiles.iter().filter(|tile| tile.owner == owner)
            {
                view.shadow_tiles[next_tile] =
                    TileUniforms { view_projection, corner: viewport.xy(), texel_metres, padding: 0.0 };
                (view.shadow_tile_size, view.shadow_texel) = (viewport.zw(), self.map_size.recip());
                next_tile += 1;
            }
            let tile_count = (next_tile - first_tile) as u32;
            view.lights[slot] = LightUniforms { first_tile: first_tile as u32, tile_count, ..light_uniforms(light) };
            if slot == 0 && range(light).is_none() {
                (features.sun, features.sun_shadows) = (true, tile_count > 0);
            } else {
                features.lamps = true;
                features.lamp_shadows |= tile_count > 0;
            }
        }
        view.light_count = eyes[eye].lights.len() as u32;
        features
    }
}

fn light_uniforms(light: &Light) -> LightUniforms {
    let mut uniforms = LightUniforms {
        position: light.world.translation.into(),
        inverse_range: range(light).map_or(0.0, f32::recip),
        direction: direction(light),
        color: linear(light.color) * light.intensity.min(1e4),
        cone: Vec2::Y,
        ..Default::default()
    };
    match light.kind {
        LightKind::Directional { shadow_distance } => {
            uniforms.cascade_ends = (Vec3::from(CASCADE_ENDS) * shadow_distance.max(1.0)).extend(0.0);
        }
        LightKind::Spot { angle, softness, .. } => {
            let half = angle.to_radians() / 2.0;
            let scale = ((half * (1.0 - softness)).cos() - half.cos()).max(1e-5).recip();
            uniforms.cone = Vec2::new(scale, -half.cos() * scale);
        }
        LightKind::Point { .. } => {}
    }
    uniforms
}

/// For each of a light's tiles: its matrix, and how many metres wide it is (for a lamp, 1 m away).
fn views(light: &Light, eye: &Eye, models: &[Model], texels: Vec2) -> Vec<(Mat4, f32)> {
    let cone = |towards: Vec3, degrees: f32| {
        // A little wider than the light, so that filtering stays inside the tile.
        let half_width = (degrees.clamp(1.0, 170.0).to_radians() / 2.0).tan() * (1.0 + 6.0 / texels.min_element());
        let range = range(light).unwrap_or(1.0);
        let projection = project::perspective(2.0 * half_width.atan(), 1.0, range, (range / 100.0).min(0.1));
        (projection * look(light.world.translation.into(), towards), 2.0 * half_width)
    };
    match light.kind {
        LightKind::Spot { angle, .. } => vec![cone(direction(light), angle)],
        LightKind::Point { .. } => CUBE_FACES.map(|face| cone(face, 90.0)).to_vec(),
        LightKind::Directional { shadow_distance } => {
            cascades(direction(light), shadow_distance.max(1.0), eye, models, texels)
        }
    }
}

/// Each cascade holds the sphere around a slice of the eye's view and moves by whole texels, so that shadows keep
/// still while the eye turns and moves.
fn cascades(towards: Vec3, distance: f32, eye: &Eye, models: &[Model], texels: Vec2) -> Vec<(Mat4, f32)> {
    let view = look(Vec3::ZERO, towards);
    let casters = models.iter().filter(|model| model.casts_shadow);
    let first_caster = casters.map(|model| model.sphere.xyz().dot(towards) - model.sphere.w).fold(f32::MAX, f32::min);
    let mut start = 0.0;
    let cascade = |share: f32| {
        let end = share * distance;
        let middle = ((std::mem::replace(&mut start, end) + end) / 2.0 * (1.0 + eye.spread.powi(2))).min(end);
        let radius = (end - middle).hypot(end * eye.spread) * (1.0 + 6.0 / texels.min_element());
        let center = view.transform_point3(eye.position + eye.forward * middle);
        let step = 2.0 * radius / texels;
        let snapped = (center.truncate() / step).round() * step;
        let (low, high, depth) = (snapped - radius, snapped + radius, -center.z);
        let near = first_caster.min(depth - radius).max(depth - radius - 20.0 * distance);
        (project::orthographic(low.x, high.x, low.y, high.y, depth + radius, near) * view, 2.0 * radius)
    };
    CASCADE_ENDS.map(cascade).to_vec()
}
