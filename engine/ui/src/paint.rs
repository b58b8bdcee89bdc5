//! Turns placed views into quads, and into the regions that take clicks.

use glam::{Vec2, Vec3, Vec4, vec2, vec4};
use lindwurm_frame::Quad;

use crate::atlas::Atlas;
use crate::layout::{Part, Placed};
use crate::text::{self, Text, Texts};
use crate::view::Scale;
use crate::{Hit, REFERENCE_HEIGHT, ViewKind};

#[derive(Default)]
pub(crate) struct Painting {
    pub quads: Vec<Quad>,
    pub regions: Vec<Region>,
}

pub(crate) struct Region {
    pub min: Vec2,
    pub max: Vec2,
    pub hit: Hit,
    /// The index of its background's quad.
    pub face: usize,
}

pub(crate) fn paint(placed: &[Placed<'_>], screen: Vec2, texts: &mut Texts, atlas: &mut Atlas) -> Painting {
    let mut painting = Painting::default();
    for placed in placed {
        match &placed.part {
            Part::Box => painting.background(placed, Scale(screen.y / REFERENCE_HEIGHT)),
            Part::Text { text, backed } => {
                let glyphs = glyphs(placed, text, screen, texts, atlas);
                if !backed {
                    painting.outline(&glyphs, text.pixels);
                }
                painting.quads.extend(glyphs);
            }
        }
    }
    painting
}

impl Painting {
    fn background(&mut self, &Placed { view, position, size, .. }: &Placed<'_>, scale: Scale) {
        let color = in_gamut(view.background);
        let hit = match view.kind {
            ViewKind::Button => Some(Hit::Button(view.id)),
            _ if color.w == 0.0 => return,
            ViewKind::Panel => Some(Hit::Panel(view.id)),
            ViewKind::Label => None,
        };
        let corner_radius = scale.length(view.corner_radius).min(size.min_element() / 2.0);
        let face = Quad { corner_radius, ..Quad::solid(rect(position, size), color) };
        if hit.is_some() {
            let rect = face.rect + Vec4::Y * scale.length(4.0);
            let color = Vec4::W * 0.45 * color.w.powi(3);
            self.quads.push(Quad { rect, color, blur: scale.length(14.0).max(1.0), ..face });
        }
        self.regions.extend(hit.map(|hit| Region { min: position, max: position + size, hit, face: self.quads.len() }));
        self.quads.push(face);
    }

    /// Rims text that has nothing behind it, so that it can be read over any scene.
    fn outline(&mut self, glyphs: &[Quad], font_pixels: u32) {
        let width = (font_pixels as f32 / 24.0).round().max(1.0);
        for (x, y) in
            [(-1.0, 0.0), (1.0, 0.0), (0.0, -1.0), (0.0, 1.0), (1.0, 1.0), (-1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)]
        {
            self.quads.extend(glyphs.iter().map(|glyph| {
                let rim = if glyph.color.truncate().max_element() > 0.4 { Vec3::ZERO } else { Vec3::ONE };
                let color = rim.extend(0.6 * glyph.color.w.powi(2));
                Quad { rect: glyph.rect + vec4(x, y, 0.0, 0.0) * width, color, ..*glyph }
            }));
        }
    }
}

fn glyphs(placed: &Placed<'_>, text: &Text, screen: Vec2, texts: &mut Texts, atlas: &mut Atlas) -> Vec<Quad> {
    let (buffer, fonts) = texts.wrapped(text, Some(placed.size.x));
    let origin = placed.position + vec2(0.0, ((placed.size.y - text::extent(buffer).y) / 2.0).round());
    let (color, reach) = (in_gamut(placed.view.color), 2.0 * text.pixels as f32);
    let mut quads = Vec::new();
    for run in buffer.layout_runs() {
        for glyph in run.glyphs {
            let physical = glyph.physical((origin.x, (origin.y + run.line_y).round()), 1.0);
            let pen = vec2(physical.x as f32, physical.y as f32);
            if pen.min_element() > -reach
                && pen.cmplt(screen + reach).all()
                && let Some(picture) = atlas.glyph(physical.cache_key, fonts)
            {
                let rect = rect(pen + picture.bearing, picture.size);
                quads.push(Quad { fill: lindwurm_frame::Fill::Glyph(picture.in_atlas), ..Quad::solid(rect, color) });
            }
        }
    }
    quads
}

fn rect(position: Vec2, size: Vec2) -> Vec4 {
    vec4(position.x, position.y, size.x, size.y)
}

fn in_gamut(color: Vec4) -> Vec4 {
    color.map(|channel| if channel > 0.0 { channel.min(1.0) } else { 0.0 })
}
