use std::sync::Arc;

use glam::{UVec2, Vec2, Vec4};
use lindwurm_assets::Map;

use crate::{Frame, Image};

/// The laid-out views, back to front.
#[derive(Clone, Debug, Default)]
pub struct Interface {
    /// The size in pixels that the quads were laid out for.
    pub size: Vec2,
    pub quads: Vec<Quad>,
    /// Glyph coverage, in the alpha channel.
    pub atlas: Option<Arc<Image>>,
    pub pictures: Vec<Picture>,
}

#[derive(Clone, Debug)]
pub enum Picture {
    Still(Map),
    /// Another scene, drawn at this many pixels. It is see-through as far as its background is.
    Live(Box<Frame>, UVec2),
}

/// A rounded rectangle or a glyph.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quad {
    /// x, y, width and height in pixels from the top left.
    pub rect: Vec4,
    /// Multiplies the fill.
    pub color: Vec4,
    pub fill: Fill,
    pub corner_radius: f32,
    /// Over how many pixels the edge fades: one for a crisp shape, more for a shadow.
    pub blur: f32,
    /// Unless it is zero, only a rim of so many pixels inside the edge is drawn.
    pub rim: f32,
    /// Left, top, right and bottom, outside of which nothing is drawn.
    pub clip: Vec4,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fill {
    Solid,
    /// From the quad's colour at the top to this at the bottom.
    Gradient(Vec4),
    /// By its top left pixel in the atlas.
    Glyph(Vec2),
    /// A part of one of [`Interface::pictures`]: x, y, width and height in 0..1.
    Picture(u32, Vec4),
}

impl Quad {
    pub fn solid(rect: Vec4, color: Vec4) -> Self {
        let clip = Vec4::new(-1e6, -1e6, 1e6, 1e6);
        Self { rect, color, fill: Fill::Solid, corner_radius: 0.0, blur: 1.0, rim: 0.0, clip }
    }
}
