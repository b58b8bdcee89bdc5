//! Text as a picture of its own, for signs in the world.

use cosmic_text::{Buffer, Color, Metrics, Shaping, SwashCache};
use lindwurm_base::limit_reached;
use lindwurm_frame::Image;

use crate::fonts::Fonts;
use crate::text::{alignment, extent, shown_characters};
use crate::{Align, Font, FontFile};

const LINE_PIXELS: f32 = Lettering::LINE_PIXELS;
const MAX_SIDE: f32 = 2048.0;
const MAX_CHARACTERS: usize = 2048;
/// Keeps glyphs that lean out of their line, and sampling, clear of the picture's edge.
const EDGE: i32 = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SignStyle {
    pub font: Font,
    pub align: Align,
    /// In pixels.
    pub wraps_at: Option<u16>,
}

#[derive(Default)]
pub struct Lettering {
    files: Vec<FontFile>,
    /// Loaded when first needed: most games have no text in the world.
    fonts: Option<(Fonts, SwashCache)>,
}

impl Lettering {
    pub const LINE_PIXELS: f32 = 64.0;

    pub fn new(files: Vec<FontFile>) -> Self {
        Self { files, fonts: None }
    }

    /// White lines with their coverage in alpha. Text wraps, and is cut off, at 2048 pixels.
    pub fn picture(&mut self, text: &str, style: SignStyle) -> Option<Image> {
        let (fonts, glyphs) = self.fonts.get_or_insert_with(|| (Fonts::new(&self.files), SwashCache::new()));
        let mut buffer = Buffer::new_empty(Metrics::new(LINE_PIXELS / 1.25, LINE_PIXELS));
        if shown_characters(text).nth(MAX_CHARACTERS).is_some() {
            limit_reached!("a Text shows {MAX_CHARACTERS} characters; the rest is left out");
        }
        let content: String = shown_characters(text).take(MAX_CHARACTERS).collect();
        buffer.set_text(&content, &fonts.attributes(style.font), Shaping::Advanced, Some(alignment(style.align)));
        let (fonts, widest) = (&mut fonts.system, MAX_SIDE - 2.0 * EDGE as f32);
        buffer.set_size(Some(style.wraps_at.map_or(widest, f32::from).clamp(LINE_PIXELS, widest)), Some(MAX_SIDE));
        buffer.shape_until_scroll(fonts, false);
        let size = extent(&buffer).min(glam::vec2(widest, MAX_SIDE));
        if size.min_element() < 1.0 {
            return None;
        }
        buffer.set_size(Some(size.x), Some(MAX_SIDE));
        buffer.shape_until_scroll(fonts, false);
        let (width, height) = (size.x as i32 + 2 * EDGE, size.y as i32);
        let mut image = Image::filled(width as u32, height as u32, [255, 255, 255, 0]);
        let pixels = image.pixels_mut();
        for run in buffer.layout_runs() {
            for glyph in run.glyphs.iter().map(|glyph| glyph.physical((EDGE as f32, run.line_y.round()), 1.0)) {
                glyphs.with_pixels(fonts, glyph.cache_key, Color(u32::MAX), |x, y, color| {
                    let (x, y) = (glyph.x + x, glyph.y + y);
                    if (0..width).contains(&x) && (0..height).contains(&y) {
                        let alpha = &mut pixels[(y * width + x) as usize][3];
                        *alpha = color.a().max(*alpha);
                    }
                });
            }
        }
        Some(image)
    }
}
