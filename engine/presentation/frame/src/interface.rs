use std::sync::Arc;

use glam::{UVec2, Vec2, Vec4, Vec4Swizzles};
use lindwurm_assets::Map;

use crate::{Frame, Image};

/// The laid-out views, back to front.
#[derive(Clone, Debug, Default)]
pub struct Interface {
    /// The size in pixels that the quads were laid out for.
    pub size: Vec2,
    pub quads: Vec<Quad>,
    /// The glyphs, which are white unless they have colours.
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
    /// Left, top, right and bottom of the picture's part outside of which nothing is drawn.
    pub clip: Vec4,
    pub turn: Turn,
}

/// A rotation with a zoom, and then a shift.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Turn {
    /// What a step to the right becomes.
    pub axis: Vec2,
    pub shift: Vec2,
}

impl Default for Turn {
    fn default() -> Self {
        Self { axis: Vec2::X, shift: Vec2::ZERO }
    }
}

impl Turn {
    pub fn about(pivot: Vec2, degrees: f32, zoom: f32) -> Self {
        let axis = Vec2::from_angle(degrees.to_radians()) * zoom;
        Self { axis, shift: pivot - axis.rotate(pivot) }
    }

    pub fn after(self, first: Self) -> Self {
        Self { axis: self.axis.rotate(first.axis), shift: self.apply(first.shift) }
    }

    pub fn zoom(self) -> f32 {
        self.axis.length()
    }

    pub fn apply(self, point: Vec2) -> Vec2 {
        self.axis.rotate(point) + self.shift
    }

    pub fn undo(self, point: Vec2) -> Vec2 {
        self.axis.with_y(-self.axis.y).rotate(point - self.shift) / self.axis.length_squared()
    }

    /// Left, top, right and bottom of a box around a rectangle that is turned so.
    pub fn bounds(self, rect: Vec4) -> Vec4 {
        let corners = [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE].map(|share| self.apply(rect.xy() + rect.zw() * share));
        (corners.into_iter().fold(Vec2::MAX, Vec2::min), corners.into_iter().fold(Vec2::MIN, Vec2::max)).into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fill {
    Solid,
    /// From the quad's colour at the top to this at the bottom.
    Gradient(Vec4),
    /// By its x, y, width and height in the atlas. One that has colours takes only the quad's opacity.
    Glyph {
        in_atlas: Vec4,
        has_colors: bool,
    },
    /// A part of one of [`Interface::pictures`]: x, y, width and height in 0..1.
    Picture(u32, Vec4),
}

impl Quad {
    pub fn solid(rect: Vec4, color: Vec4) -> Self {
        let clip = Vec4::new(-1e6, -1e6, 1e6, 1e6);
        Self { rect, color, fill: Fill::Solid, corner_radius: 0.0, blur: 1.0, rim: 0.0, clip, turn: Turn::default() }
    }
}
