//! A Terrain's heights. They are worked out when asked for, the same for scripts, physics and drawing.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use fastnoise_lite::{FastNoiseLite, FractalType, NoiseType};
use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use lindwurm_assets::{Bitmap, Texels};
use lindwurm_base::{StableHasher, math, native};
use lindwurm_vm::ObjectId;
use lindwurm_world::{Store, columns};

use crate::{Context, Physics};

columns! {
    pub(crate) struct TerrainColumns for Terrain {
        size: Vec2, height: f32, resolution: i64, height_map: ObjectId, seed: i64, hill_size: f32, roughness: f32,
        sharpness: f32, rim: f32, rim_height: f32, layer: ObjectId,
    }
}

const MOST_CELLS: i64 = 2048;

/// A grid of heights around the origin. Its lengths include the entity's scale.
pub struct Heightfield {
    pub size: Vec2,
    pub height: f32,
    /// Each way.
    pub cells: u32,
    map: Option<Arc<Bitmap>>,
    noise: FastNoiseLite,
    /// Where it lies in the noise.
    origin: Vec2,
    sharpness: f32,
    rim: f32,
    rim_height: f32,
}

impl Physics {
    /// The object must be a Terrain.
    pub fn heightfield(&self, store: &Store, terrain: ObjectId) -> Heightfield {
        self.context.heightfield(store, terrain)
    }
}

impl Context {
    /// Whether it is a Terrain whose heights depend on where it lies.
    pub fn is_terrain_of_noise(&self, store: &Store, id: ObjectId) -> bool {
        store.is_a(id, native!("Terrain")) && !store.is_live(store.get(id, self.terrain.height_map))
    }

    pub fn heightfield(&self, store: &Store, id: ObjectId) -> Heightfield {
        const OCTAVES: i32 = 5;
        let (columns, pose) = (self.terrain, store.pose(id));
        let texture = store.name(store.get(id, columns.height_map));
        let mut noise = FastNoiseLite::with_seed(store.get(id, columns.seed) as i32);
        noise.set_noise_type(Some(NoiseType::OpenSimplex2));
        noise.set_fractal_type(Some(FractalType::FBm));
        noise.set_fractal_octaves(Some(OCTAVES));
        noise.set_fractal_gain(Some(store.get(id, columns.roughness).clamp(0.0, 1.0)));
        noise.set_frequency(Some(0.5 / store.get(id, columns.hill_size).max(0.01)));
        let within = |length: f32| if length.is_nan() { 0.0 } else { length.clamp(-1e6, 1e6) };
        Heightfield {
            size: (store.get(id, columns.size) * pose.scale.xz()).map(within).abs().max(Vec2::splat(0.01)),
            height: within(store.get(id, columns.height) * pose.scale.y),
            cells: store.get(id, columns.resolution).clamp(1, MOST_CELLS) as u32,
            map: texture.and_then(|texture| self.assets.bitmap(texture)),
            noise,
            origin: pose.position.xz().map(within),
            sharpness: store.get(id, columns.sharpness).clamp(0.1, 8.0),
            rim: store.get(id, columns.rim),
            rim_height: within(store.get(id, columns.rim_height) * pose.scale.y),
        }
    }
}

impl Heightfield {
    /// Where a corner of the grid is.
    pub fn corner(&self, x: i32, z: i32) -> Vec2 {
        (IVec2::new(x, z).as_vec2() / self.cells as f32 - 0.5) * self.size
    }

    /// The height at a corner of the grid.
    pub fn sample(&self, x: i32, z: i32) -> f32 {
        let at = self.corner(x, z);
        let share = match &self.map {
            Some(map) => brightness(map, at / self.size + 0.5),
            None => self.noise.get_noise_2d((self.origin.x + at.x) % 1e5, (self.origin.y + at.y) % 1e5) / 2.0 + 0.5,
        };
        let share = share.clamp(0.0, 1.0);
        let height = self.height * if self.sharpness == 1.0 { share } else { math::pow(share, self.sharpness) };
        if self.rim <= 0.0 {
            return height;
        }
        let inward = ((1.0 - (at / self.size * 2.0).length()) / self.rim).clamp(0.0, 1.0);
        self.rim_height + (height - self.rim_height) * inward * inward * (3.0 - 2.0 * inward)
    }

    /// The height and normal of the triangle under a point. Cells are split as the collider's are.
    pub fn surface(&self, at: Vec2) -> (f32, Vec3) {
        let side = self.cells as f32;
        let place = ((at / self.size + 0.5) * side).max(Vec2::ZERO).min(Vec2::splat(side));
        let IVec2 { x, y: z } = place.min(Vec2::splat(side - 0.5)).as_ivec2();
        let within = place - Vec2::new(x as f32, z as f32);
        let (right, near) = (self.sample(x + 1, z), self.sample(x, z + 1));
        let (base, slope) = if within.element_sum() <= 1.0 {
            let base = self.sample(x, z);
            (base, Vec2::new(right - base, near - base))
        } else {
            let far = self.sample(x + 1, z + 1);
            (right + near - far, Vec2::new(far - near, far - right))
        };
        let rise = slope * side / self.size;
        (base + slope.dot(within), Vec3::new(-rise.x, 1.0, -rise.y).normalize_or(Vec3::Y))
    }

    /// A hash of the settings, and the height map. The heights are the same while both are.
    pub fn settings(&self) -> (u64, Option<&Arc<Bitmap>>) {
        let origin = if self.map.is_some() { Vec2::ZERO } else { self.origin };
        let numbers = [
            self.size.x,
            self.size.y,
            self.height,
            origin.x,
            origin.y,
            self.sharpness,
            self.rim,
            self.rim_height,
            self.noise.frequency,
            self.noise.gain,
        ];
        let mut hasher = StableHasher::default();
        (numbers.map(f32::to_bits), self.cells, self.noise.seed).hash(&mut hasher);
        (hasher.finish(), self.map.as_ref())
    }

    /// Differs if any height does, and is the same in every run.
    pub(crate) fn content_hash(&self) -> u64 {
        let mut hasher = StableHasher::default();
        (self.settings().0, self.map.as_ref().map(|map| map.size().to_array())).hash(&mut hasher);
        match self.map.as_ref().map(|map| map.texels()) {
            Some(Texels::Bytes(texels)) => hasher.write(texels.as_flattened()),
            Some(Texels::Light(texels)) => {
                for texel in texels {
                    hasher.write_u32(texel[0].to_bits());
                }
            }
            None => {}
        }
        for &red in self.map.iter().flat_map(|map| map.fine_reds()) {
            hasher.write_u32(red.into());
        }
        hasher.finish()
    }
}

/// The red of a picture at a point in 0..1, whose ends are the centres of the outer pixels.
fn brightness(map: &Bitmap, at: Vec2) -> f32 {
    let last = map.size().truncate().as_ivec2() - 1;
    let red = |pixel: IVec2| map.red((pixel.y.min(last.y) * (last.x + 1) + pixel.x.min(last.x)) as usize);
    let place = at.clamp(Vec2::ZERO, Vec2::ONE) * last.as_vec2();
    let (pixel, within) = (place.as_ivec2(), place.fract());
    let row = |pixel: IVec2| red(pixel) + (red(pixel + IVec2::X) - red(pixel)) * within.x;
    row(pixel) + (row(pixel + IVec2::Y) - row(pixel)) * within.y
}
