use std::sync::Arc;

use glam::{Vec2, Vec4};

use crate::Image;

/// The laid-out views, back to front.
#[derive(Clone, Debug, Default)]
pub struct Interface {
    /// The size in pixels that the quads were laid out for.
    pub size: Vec2,
    pub quads: Vec<Quad>,
    /// Glyph coverage, in the alpha channel.
    pub atlas: Option<Arc<Image>>,
}

/// A rounded rectangle or a glyph.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quad {
    /// x, y, width and height in pixels from the top left.
    pub rect: Vec4,
    pub color: Vec4,
    /// For a glyph, its top left pixel in the atlas.
    pub glyph: Option<Vec2>,
    pub corner_radius: f32,
    /// Over how many pixels the edge fades: one for a crisp shape, more for a shadow.
    pub blur: f32,
}
