//! Text as a picture of its own, for signs in the world.

use std::sync::Arc;

use cosmic_text::{Metrics, SwashCache};
use glam::{IVec2, Vec2, Vec4, Vec4Swizzles, ivec2};
use lindwurm_base::rich::Ink;
use lindwurm_frame::{Bitmap, Image};

use crate::fonts::Fonts;
use crate::paragraph::{Paragraph, Setting};
use crate::raster::{Raster, Stroke};
use crate::{FontFile, Typeface};

const LINE_PIXELS: f32 = Lettering::LINE_PIXELS;
const MAX_SIDE: f32 = 2048.0;
const MAX_CHARACTERS: usize = 2048;
/// Keeps glyphs that lean out of their line, and sampling, clear of the picture's edge.
const EDGE: f32 = 4.0;
/// What a `[size]` tag calls a sign's own size, as it does a Label's.
const SIZE: f32 = 26.0;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SignStyle {
    pub typeface: Typeface,
    /// In pixels.
    pub wraps_at: Option<u16>,
    pub color: [u8; 4],
    pub accent: [u8; 4],
    pub muted: [u8; 4],
    /// How many characters are shown.
    pub revealed: Option<u32>,
}

#[derive(Default)]
pub struct Lettering {
    files: Vec<FontFile>,
    /// Loaded when first needed: most games have no text in the world.
    fonts: Option<(Fonts, SwashCache)>,
}

/// Puts pixels where they are more solid than what is there.
fn stamp(image: &mut Image, corner: IVec2, size: IVec2, pixel_at: impl Fn(IVec2) -> [u8; 4]) {
    let whole = ivec2(image.width() as i32, image.height() as i32);
    let (first, end) = (corner.max(IVec2::ZERO), (corner + size).min(whole));
    for at in (first.y..end.y).flat_map(|y| (first.x..end.x).map(move |x| ivec2(x, y))) {
        let (old, new) = (&mut image.pixels_mut()[(at.y * whole.x + at.x) as usize], pixel_at(at - corner));
        if new[3] >= old[3] {
            *old = new;
        }
    }
}

impl Lettering {
    pub const LINE_PIXELS: f32 = 64.0;

    pub fn new(files: Vec<FontFile>) -> Self {
        Self { files, fonts: None }
    }

    /// Text wraps, and is cut off, at 2048 pixels.
    pub fn picture(
        &mut self,
        text: &str,
        style: SignStyle,
        icon: impl Fn(&str) -> Option<Arc<Bitmap>>,
    ) -> Option<Image> {
        let (fonts, rasterizer) = self.fonts.get_or_insert_with(|| (Fonts::new(&self.files), SwashCache::new()));
        let setting = Setting {
            typeface: style.typeface,
            metrics: Metrics::new(LINE_PIXELS / 1.25, LINE_PIXELS),
            size: SIZE,
            most_characters: MAX_CHARACTERS,
            is_edited: false,
            one_line: false,
        };
        let (mut paragraph, widest) = (Paragraph::new(text, &setting, fonts), MAX_SIDE - 2.0 * EDGE);
        paragraph.wrap(Some(style.wraps_at.map_or(widest, f32::from).clamp(LINE_PIXELS, widest)), fonts);
        let size = paragraph.extent().min(Vec2::new(widest, MAX_SIDE));
        if size.min_element() < 1.0 {
            return None;
        }
        paragraph.wrap(Some(size.x), fonts);
        let [red, green, blue, _] = style.color;
        let mut image = Image::filled((size.x + 2.0 * EDGE) as u32, size.y as u32, [red, green, blue, 0]);
        let placed = |rect: Vec4| ((rect.xy() + Vec2::X * EDGE).as_ivec2(), rect.zw().as_ivec2());
        for glyph in paragraph.glyphs(fonts) {
            let own = &paragraph.styles[glyph.style];
            if glyph.cell.y >= size.y || style.revealed.is_some_and(|revealed| glyph.character >= revealed) {
                continue;
            } else if let Some(name) = &own.icon {
                let (Some(bitmap), (corner, size)) = (icon(name), placed(glyph.icon_box())) else { continue };
                stamp(&mut image, corner, size, |at| bitmap.under(at.as_uvec2(), size.as_uvec2()));
                continue;
            }
            let color = match own.ink {
                Some(Ink::Color(color)) => color,
                Some(Ink::Accent) => style.accent,
                Some(Ink::Muted) => style.muted,
                None => style.color,
            };
            for (corner, size) in glyph.rules(own).map(placed) {
                stamp(&mut image, corner, size, |_| color);
            }
            let stroke = Stroke { is_thickened: glyph.is_thickened, is_outline: false };
            let Some(raster) = Raster::of(glyph.key, stroke, rasterizer, &mut fonts.system) else { continue };
            stamp(&mut image, (glyph.pen + Vec2::X * EDGE).as_ivec2() + raster.bearing, raster.size, |at| {
                let pixel = raster.pixels[(at.y * raster.size.x + at.x) as usize];
                let alpha = (u16::from(pixel[3]) * u16::from(color[3]) / 255) as u8;
                if raster.has_colors { pixel } else { [color[0], color[1], color[2], alpha] }
            });
        }
        Some(image)
    }
}
