use std::sync::Arc;

use cosmic_text::{CacheKey, FontSystem, SwashCache, SwashContent};
use etagere::{AtlasAllocator, size2};
use glam::{Vec2, vec2};
use lindwurm_frame::Image;
use rustc_hash::FxHashMap;

const FIRST_SIDE: u32 = 512;
const MAX_SIDE: u32 = 2048;

#[derive(Clone, Copy)]
pub(crate) struct Glyph {
    pub in_atlas: Vec2,
    pub size: Vec2,
    /// From the pen's position to the picture's top left.
    pub bearing: Vec2,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Stroke {
    Letter,
    /// The letter, grown by the width of its outline.
    Outline,
}

/// Coverage that is grown by a radius in all directions, in a picture that is `margin` larger on each side.
fn grown(coverage: &[u8], width: usize, radius: f32, margin: usize) -> Vec<u8> {
    let wider = width + 2 * margin;
    let mut grown = vec![0; wider * (coverage.len() / width + 2 * margin)];
    for (right, down) in (0..=2 * margin).flat_map(|right| (0..=2 * margin).map(move |down| (right, down))) {
        // A pixel's coverage says how far the letter's edge is from its middle.
        let away = (vec2(right as f32, down as f32) - margin as f32).length();
        let loss = ((away - radius).max(0.0) * 255.0) as u8;
        for (row, above) in grown.chunks_mut(wider).skip(down).zip(coverage.chunks(width)) {
            for (pixel, alpha) in row[right..].iter_mut().zip(above) {
                *pixel = alpha.saturating_sub(loss).max(*pixel);
            }
        }
    }
    grown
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
        let mut picture = self.rasterizer.get_image_uncached(fonts, key)?;
        let mut place = picture.placement;
        if picture.content != SwashContent::Mask || picture.data.is_empty() {
            return None;
        }
        if stroke == Stroke::Outline {
            let radius = (f32::from_bits(key.font_size_bits) / 16.0).sqrt().max(1.2);
            let margin = radius.ceil() as u32;
            picture.data = grown(&picture.data, place.width as usize, radius, margin as usize);
            place.left -= margin as i32;
            place.top += margin as i32;
            place.width += 2 * margin;
            place.height += 2 * margin;
        }
        let slot = self.space.allocate(size2(place.width as i32 + 1, place.height as i32 + 1));
        self.overflowed |= slot.is_none();
        let corner = slot?.rectangle.min;
        // This gives the image a new identity if a renderer knows it, which makes the renderer upload it again.
        let image = Arc::make_mut(&mut self.image);
        let side = image.width() as usize;
        let rows = image.pixels_mut().chunks_mut(side).skip(corner.y as usize);
        for (row, coverage) in rows.zip(picture.data.chunks(place.width as usize)) {
            for (pixel, &alpha) in row[corner.x as usize..].iter_mut().zip(coverage) {
                pixel[3] = alpha;
            }
        }
        Some(Glyph {
            in_atlas: vec2(corner.x as f32, corner.y as f32),
            size: vec2(place.width as f32, place.height as f32),
            bearing: vec2(place.left as f32, -place.top as f32),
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

#[cfg(test)]
mod tests {
    #[test]
    fn an_outline_is_round_at_a_corner() {
        let grown = super::grown(&[255], 1, 3.0, 3);
        let at = |right: usize, down: usize| grown[(3 + down) * 7 + 3 + right];
        assert_eq!([at(3, 0), at(2, 2), at(3, 1), at(3, 2), at(3, 3)], [255, 255, 214, 101, 0]);
    }
}
