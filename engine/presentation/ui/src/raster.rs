//! The pictures of single glyphs.

use cosmic_text::{CacheKey, FontSystem, SwashCache, SwashContent};
use glam::{IVec2, ivec2, vec2};

use crate::layers;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Stroke {
    /// It stands in for a bold face.
    pub is_thickened: bool,
    /// It is grown by the width of its outline.
    pub is_outline: bool,
}

pub(crate) struct Raster {
    pub pixels: Vec<[u8; 4]>,
    pub size: IVec2,
    /// From the pen's position to its top left.
    pub bearing: IVec2,
    /// If not, it is white.
    pub has_colors: bool,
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

impl Raster {
    /// None for a glyph with no picture.
    pub fn of(key: CacheKey, stroke: Stroke, rasterizer: &mut SwashCache, fonts: &mut FontSystem) -> Option<Self> {
        let font_pixels = f32::from_bits(key.font_size_bits);
        let of_layers = |file: &[u8], _| layers::painted(file, key.glyph_id, font_pixels, key.x_bin.as_float());
        let layered = fonts.db().with_face_data(key.font_id, of_layers).flatten();
        let raster = layered.or_else(|| Self::plain(key, rasterizer, fonts))?;
        let outline = if stroke.is_outline { (font_pixels / 16.0).sqrt().max(1.2) } else { 0.0 };
        let radius = outline
            + if stroke.is_thickened && !raster.has_colors { (font_pixels / 40.0).clamp(0.6, 4.0) } else { 0.0 };
        Some(if radius > 0.0 { raster.grown(radius) } else { raster })
    }

    /// From an outline or a bitmap.
    fn plain(key: CacheKey, rasterizer: &mut SwashCache, fonts: &mut FontSystem) -> Option<Self> {
        let picture = rasterizer.get_image_uncached(fonts, key).filter(|picture| !picture.data.is_empty())?;
        let (place, has_colors) = (picture.placement, picture.content == SwashContent::Color);
        let pixels = if has_colors {
            picture.data.as_chunks().0.to_vec()
        } else {
            picture.data.iter().map(|&alpha| [255, 255, 255, alpha]).collect()
        };
        let size = ivec2(place.width as i32, place.height as i32);
        Some(Self { pixels, size, bearing: ivec2(place.left, -place.top), has_colors })
    }

    fn grown(&self, radius: f32) -> Self {
        let (coverage, margin): (Vec<_>, _) =
            (self.pixels.iter().map(|pixel| pixel[3]).collect(), radius.ceil() as i32);
        let coverage = grown(&coverage, self.size.x as usize, radius, margin as usize);
        Self {
            pixels: coverage.into_iter().map(|alpha| [255, 255, 255, alpha]).collect(),
            size: self.size + 2 * margin,
            bearing: self.bearing - margin,
            has_colors: false,
        }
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
