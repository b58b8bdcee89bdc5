use std::sync::Arc;

use cosmic_text::{CacheKey, FontSystem, SwashCache};
use etagere::{AtlasAllocator, size2};
use glam::{Vec2, vec2};
use lindwurm_frame::Image;
use rustc_hash::FxHashMap;

use crate::raster::{Raster, Stroke};

const FIRST_SIDE: u32 = 512;
const MAX_SIDE: u32 = 2048;

#[derive(Clone, Copy)]
pub(crate) struct Glyph {
    pub in_atlas: Vec2,
    pub size: Vec2,
    /// From the pen's position to the picture's top left.
    pub bearing: Vec2,
    pub has_colors: bool,
}

/// The pictures of the glyphs that were needed so far, packed into one image.
pub(crate) struct Atlas {
    image: Arc<Image>,
    space: AtlasAllocator,
    glyphs: FxHashMap<(CacheKey, Stroke), Option<Glyph>>,
    rasterizer: SwashCache,
    overflowed: bool,
    /// Whether it holds only what the current views need.
    fresh: bool,
}

impl Default for Atlas {
    fn default() -> Self {
        Self::new(FIRST_SIDE)
    }
}

impl Atlas {
    fn new(side: u32) -> Self {
        Self {
            image: Arc::new(Image::filled(side, side, [255, 255, 255, 0])),
            space: AtlasAllocator::new(size2(side as i32, side as i32)),
            glyphs: FxHashMap::default(),
            rasterizer: SwashCache::new(),
            overflowed: false,
            fresh: true,
        }
    }

    pub fn image(&self) -> Arc<Image> {
        self.image.clone()
    }

    /// None for a glyph with no picture, or one that found no room.
    pub fn glyph(&mut self, key: CacheKey, stroke: Stroke, fonts: &mut FontSystem) -> Option<Glyph> {
        if let Some(&known) = self.glyphs.get(&(key, stroke)) {
            return known;
        }
        let glyph = self.add(key, stroke, fonts);
        self.glyphs.insert((key, stroke), glyph);
        glyph
    }

    fn add(&mut self, key: CacheKey, stroke: Stroke, fonts: &mut FontSystem) -> Option<Glyph> {
        let raster = Raster::of(key, stroke, &mut self.rasterizer, fonts)?;
        let slot = self.space.allocate(size2(raster.size.x + 1, raster.size.y + 1));
        self.overflowed |= slot.is_none();
        // A clear pixel stays above and left of it, for when it is turned or enlarged.
        let corner = slot?.rectangle.min + size2(1, 1);
        // This gives the image a new identity if a renderer knows it, which makes the renderer upload it again.
        let image = Arc::make_mut(&mut self.image);
        let side = image.width() as usize;
        let rows = image.pixels_mut().chunks_mut(side).skip(corner.y as usize);
        for (row, pixels) in rows.zip(raster.pixels.chunks(raster.size.x as usize)) {
            row[corner.x as usize..][..pixels.len()].copy_from_slice(pixels);
        }
        Some(Glyph {
            in_atlas: vec2(corner.x as f32, corner.y as f32),
            size: raster.size.as_vec2(),
            bearing: raster.bearing.as_vec2(),
            has_colors: raster.has_colors,
        })
    }

    /// Call after painting. If glyphs found no room, it starts afresh, larger if need be, and asks for another painting.
    pub fn make_room(&mut self) -> bool {
        let side = self.image.width() * if self.fresh { 2 } else { 1 };
        let again = self.overflowed && side <= MAX_SIDE;
        if again {
            *self = Self::new(side);
        }
        self.fresh = again;
        again
    }
}
