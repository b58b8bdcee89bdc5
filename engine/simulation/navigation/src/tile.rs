//! One square of a mesh.

use std::ops::Range;

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::Bounds;

/// The way from one tile to the next, for each [`Edge::Border`].
pub(crate) const SIDES: [glam::IVec2; 4] = [glam::IVec2::NEG_X, glam::IVec2::Y, glam::IVec2::X, glam::IVec2::NEG_Y];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Edge {
    Wall,
    /// To another polygon of the tile.
    Inner(u16),
    /// Into [`SIDES`].
    Border(u8),
}

/// It is convex, and its inside lies where [`side`] is negative.
pub(crate) struct Polygon {
    /// Each with the edge that begins there.
    pub corners: Vec<(Vec3, Edge)>,
    pub cost: f32,
    pub bounds: Bounds,
    /// Into [`Tile::detail`].
    pub detail: Range<usize>,
}

#[derive(Default)]
pub(crate) struct Tile {
    pub polygons: Vec<Polygon>,
    /// Triangles that follow the ground's height within the polygons.
    pub detail: Vec<[Vec3; 3]>,
}

/// Twice the area of a triangle as seen from above, with a sign for the way round.
pub(crate) fn side(a: Vec3, b: Vec3, point: Vec3) -> f32 {
    (b - a).xz().perp_dot((point - a).xz())
}

/// As seen from above.
pub(crate) fn nearest_on([a, b]: [Vec3; 2], point: Vec2) -> Vec3 {
    let along = (b - a).xz();
    a.lerp(b, ((point - a.xz()).dot(along) / along.length_squared().max(1e-12)).clamp(0.0, 1.0))
}

impl Polygon {
    pub fn edges(&self) -> impl Iterator<Item = ([Vec3; 2], Edge)> {
        let next = self.corners.iter().cycle().skip(1);
        self.corners.iter().zip(next).map(|(&(from, edge), &(to, _))| ([from, to], edge))
    }

    pub fn is_under(&self, point: Vec3) -> bool {
        self.edges().all(|([a, b], _)| side(a, b, point) <= 1e-6)
    }
}

impl Tile {
    /// The polygon's point that is nearest as seen from above.
    pub fn nearest_in(&self, polygon: &Polygon, point: Vec3) -> Vec3 {
        let away = |other: &Vec3| other.xz().distance_squared(point.xz());
        let on_rim =
            || polygon.edges().map(|(ends, _)| nearest_on(ends, point.xz())).min_by(|a, b| away(a).total_cmp(&away(b)));
        let nearest = if polygon.is_under(point) { point } else { on_rim().unwrap_or(point) };
        // The triangle that it is deepest within.
        let height = |&[a, b, c]: &[Vec3; 3]| {
            let shares = Vec3::new(side(b, c, nearest), side(c, a, nearest), side(a, b, nearest)) / side(a, b, c);
            shares.is_finite().then(|| (shares.min_element(), shares.dot(Vec3::new(a.y, b.y, c.y))))
        };
        let best = self.detail[polygon.detail.clone()].iter().filter_map(height).max_by(|a, b| a.0.total_cmp(&b.0));
        nearest.with_y(best.map_or(polygon.bounds.max.y, |(_, y)| y).clamp(polygon.bounds.min.y, polygon.bounds.max.y))
    }
}
