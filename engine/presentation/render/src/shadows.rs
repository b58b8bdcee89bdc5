//! The tiles of the shadow map: which light gets which, and what each shows.

use glam::camera::rh::proj::directx as project;
use glam::camera::rh::view::look_to_mat4;
use glam::{Mat4, UVec2, Vec2, Vec3, Vec4, Vec4Swizzles};
use lindwurm_base::limit_reached;
use lindwurm_frame::{Frame, Light, LightKind};

use smallvec::{SmallVec, smallvec};

use crate::eye::{Eye, direction, range};
use crate::features::{Feature, Features};
use crate::uniforms::{MAX_LIGHTS, MAX_SHADOW_TILES, TileUniforms, ViewUniforms};

/// For one, two and three cascades: where each ends, as a share of the light's shadow distance.
const CASCADE_ENDS: [&[f32]; 3] = [&[1.0], &[0.28, 1.0], &[0.14, 0.38, 1.0]];
/// In the order in which `shadows.wgsl` picks them.
const CUBE_FACES: [Vec3; 6] = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z];

/// One light's view, drawn into one square of the shadow map.
pub(crate) struct Tile {
    pub view: Mat4,
    pub projection: Mat4,
    /// In 0..1 of the map.
    pub viewport: Vec4,
    /// The eye whose levels of detail it shows.
    pub eye: usize,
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
    cascade_ends: &'static [f32],
}

impl Shadows {
    /// Shares a map of `size` evenly among the lights that cast shadows, while tiles last.
    pub fn share(&mut self, frame: &Frame, eyes: &[Eye], spheres: &[glam_simd::Vec4], size: UVec2, cascades: usize) {
        let (mut owners, mut count, ends) =
            (SmallVec::<[(Owner, usize); MAX_SHADOW_TILES]>::new(), 0, CASCADE_ENDS[cascades.clamp(1, 3) - 1]);
        for rank in 0..MAX_LIGHTS {
            for (eye, &light) in eyes.iter().enumerate().filter_map(|(at, eye)| Some((at, eye.lights.get(rank)?))) {
                let owner = Owner::new(frame, light, eye);
                let needed = match frame.lights[light].kind {
                    LightKind::Directional { .. } => ends.len(),
                    LightKind::Point { .. } => CUBE_FACES.len(),
                    LightKind::Spot { .. } => 1,
                    LightKind::Flat { .. } => 0,
                };
                let is_new = owners.iter().all(|(known, _)| *known != owner);
                if !(frame.lights[light].shadows && is_new) {
                    continue;
                } else if count + needed > MAX_SHADOW_TILES {
                    limit_reached!("lights share {MAX_SHADOW_TILES} shadow maps; the farthest cast no shadows");
                } else {
                    owners.push((owner, eye));
                    count += needed;
                }
            }
        }
        let columns = (count as f32).sqrt().ceil().max(1.0) as u32;
        let texels = (size / columns).as_vec2();
        let (tile_size, tiles) = (texels / size.as_vec2(), &mut self.tiles);
        tiles.clear();
        for (owner, eye) in owners.into_iter().filter(|_| texels.min_element() >= 16.0) {
            let light = &frame.lights[owner.light];
            let views = match light.kind {
                LightKind::Spot { angle, .. } => smallvec![cone(light, direction(light), angle, texels)],
                LightKind::Flat { .. } => smallvec![],
                LightKind::Point { .. } => CUBE_FACES.map(|face| cone(light, face, 90.0, texels)).into(),
                LightKind::Directional { shadow_distance, .. } => {
                    let ends = ends.iter().map(|share| share * shadow_distance.max(1.0));
                    self::cascades(direction(light), ends, &eyes[eye], spheres, texels)
                }
            };
            for (view, projection, width) in views {
                let cell = UVec2::new(tiles.len() as u32 % columns, tiles.len() as u32 / columns);
                let viewport = Vec4::from((cell.as_vec2() * tile_size, tile_size));
                tiles.push(Tile { view, projection, viewport, eye, texel_metres: width / texels.min_element(), owner });
            }
        }
        self.map_size = size.as_vec2();
        self.cascade_ends = ends;
    }

    /// Adds their tiles to the lights of `eyes[eye]`, and says what programs need in order to apply them.
    pub fn describe(&self, frame: &Frame, eyes: &[Eye], eye: usize, view: &mut ViewUniforms) -> Features {
        let (mut features, mut next_tile) = (Features::default(), 0);
        for (slot, &index) in eyes[eye].lights.iter().take(MAX_LIGHTS).enumerate() {
            let (owner, first_tile) = (Owner::new(frame, index, eye), next_tile);
            for tile in self.tiles.iter().filter(|tile| tile.owner == owner) {
                let (view_projection, corner) = (tile.projection * tile.view, tile.viewport.xy());
                view.shadow_tiles[next_tile] =
                    TileUniforms { view_projection, corner, texel_metres: tile.texel_metres, padding: 0.0 };
                view.shadow_tile_size = tile.viewport.zw();
                view.shadow_texel = self.map_size.recip();
                next_tile += 1;
            }
            let light = &mut view.lights[slot];
            light.first_tile = first_tile as u32;
            light.tile_count = (next_tile - first_tile) as u32;
            if let LightKind::Directional { shadow_distance, shadow_softness } = frame.lights[index].kind {
                let next_begins =
                    |at: usize| self.cascade_ends.get(at).filter(|&&end| end < 1.0).map_or(1e20, |end| *end);
                light.cascade_ends =
                    Vec4::new(next_begins(0), next_begins(1), 1.0, 0.0) * shadow_distance.clamp(1.0, 1e9);
                light.cascade_ends.w = shadow_softness;
                features = features.with(Feature::Penumbra, slot == 0 && shadow_softness > 0.0);
            }
            let is_sun = slot == 0 && owner.eye.is_some();
            features =
                features.with(if is_sun { Feature::SunShadows } else { Feature::LampShadows }, light.tile_count > 0);
        }
        features
    }
}

fn look(from: Vec3, towards: Vec3) -> Mat4 {
    look_to_mat4(from, towards, if towards.y.abs() < 0.99 { Vec3::Y } else { Vec3::X })
}

/// A tile's view and projection, and how many metres wide it is; for a lamp, 1 m away.
type TileView = (Mat4, Mat4, f32);

fn cone(light: &Light, towards: Vec3, degrees: f32, texels: Vec2) -> TileView {
    // A little wider than the light, so that filtering stays inside the tile.
    let half_width = (degrees.clamp(1.0, 170.0).to_radians() / 2.0).tan() * (1.0 + 6.0 / texels.min_element());
    let range = range(light).unwrap_or(1.0);
    let projection = project::perspective(2.0 * half_width.atan(), 1.0, range, (range / 100.0).min(0.1));
    (look(light.world.translation.into(), towards), projection, 2.0 * half_width)
}

/// Each cascade holds the sphere around a slice of the eye's view and moves by whole texels, so that shadows keep
/// still while the eye turns and moves.
fn cascades(
    towards: Vec3,
    ends: impl Iterator<Item = f32> + Clone,
    eye: &Eye,
    spheres: &[glam_simd::Vec4],
    texels: Vec2,
) -> SmallVec<[TileView; 6]> {
    let (view, reach) = (look(Vec3::ZERO, towards), 20.0 * ends.clone().fold(0.0, f32::max));
    let first_caster = spheres
        .iter()
        .map(|sphere| sphere.truncate().dot(towards.to_array().into()) - sphere.w)
        .fold(f32::MAX, f32::min);
    let corner_at = |distance: f32| eye.camera.half_size(distance, eye.aspect).length();
    let mut next_start = 0.0;
    let cascade = |end: f32| {
        let start = std::mem::replace(&mut next_start, end);
        let (narrow, wide) = (corner_at(start), corner_at(end));
        let middle = ((start + end) / 2.0 + (wide * wide - narrow * narrow) / (2.0 * (end - start))).min(end);
        let radius = (end - middle).hypot(wide) * (1.0 + 6.0 / texels.min_element());
        let center = view.transform_point3(eye.position - Vec3::from(eye.axes.z_axis) * middle);
        let step = 2.0 * radius / texels;
        let snapped = (center.truncate() / step).round() * step;
        let (low, high, depth) = (snapped - radius, snapped + radius, -center.z);
        let near = first_caster.min(depth - radius).max(depth - radius - reach);
        (view, project::orthographic(low.x, high.x, low.y, high.y, depth + radius, near), 2.0 * radius)
    };
    ends.map(cascade).collect()
}
