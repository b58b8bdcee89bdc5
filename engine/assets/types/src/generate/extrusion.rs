use glam::{Vec2, vec2};

use super::{Flaw, MAX_POINTS, finish, outline};
use crate::Mesh;
use crate::soup::{Corner, Smoothing, ear_cut};

/// An outline in X and Y, given thickness along Z.
#[derive(Clone, Debug, PartialEq)]
pub struct Extrusion {
    pub outline: Vec<Vec2>,
    pub holes: Vec<Vec<Vec2>>,
    pub depth: f32,
    pub bevel: f32,
    /// The size of the front, at +Z, as a share of the back's.
    pub taper: f32,
    pub rounding: u32,
    pub smooth_angle: f32,
}

/// A loop moved towards its left, where the solid is.
fn inset(points: &[Vec2], distance: f32) -> impl Iterator<Item = Vec2> {
    let inward = |at: usize| (points[(at + 1) % points.len()] - points[at % points.len()]).normalize_or_zero().perp();
    (0..points.len()).map(move |at| {
        let (before, after) = (inward(at + points.len() - 1), inward(at));
        points[at] + (before + after) / (1.0 + before.dot(after)).max(0.3) * distance
    })
}

impl Extrusion {
    /// The outline and then the holes, each with the solid on its left.
    fn loops(&self) -> Result<Vec<Vec<Vec2>>, Flaw> {
        let (mut loops, mut count) = (Vec::<Vec<Vec2>>::new(), 0);
        for (index, given) in std::iter::once(&self.outline).chain(&self.holes).enumerate() {
            let (field, item) = if index == 0 { ("outline", None) } else { ("holes", Some(index - 1)) };
            let mut points = outline::rounded(given, true, self.rounding, field)?;
            count += points.len();
            if count > MAX_POINTS {
                return Err(Flaw::new(field, item, format!("an outline and its holes may have {MAX_POINTS} points")));
            }
            if points.len() < 3 {
                return Err(Flaw::new(field, item, "an outline needs three different points"));
            }

            if (outline::area(&points) < 0.0) == (index == 0) {
                points.reverse();
            }
            loops.push(points);
        }
        if let Some(Vec2 { x, y }) = outline::crossing(&loops) {
            return Err(Flaw::new("outline", None, format!("the outline crosses itself or a hole at {x:.3} {y:.3}")));
        }
        match loops[1..].iter().position(|hole| !outline::contains(&loops[0], hole[0])) {
            Some(hole) => Err(Flaw::new("holes", Some(hole), "this hole lies outside the outline")),
            None => Ok(loops),
        }
    }

    pub fn mesh(&self) -> Result<Mesh, Flaw> {
        if !(self.depth > 0.0 && self.depth.is_finite()) {
            return Err(Flaw::new("depth", None, "an extrusion must be more than 0 deep"));
        }
        let (loops, half) = (self.loops()?, self.depth / 2.0);
        let (flat, bevel) = (loops.concat(), self.bevel.max(0.0).min(half));
        let starts: Vec<usize> = (0..loops.len()).map(|index| loops[..index].iter().map(Vec::len).sum()).collect();
        let lid: Vec<_> = loops.iter().flat_map(|points| inset(points, bevel)).collect();
        let Some(cut) = ear_cut(&lid, &starts[1..]) else {
            return Err(Flaw::new("outline", None, "the outline encloses nothing"));
        };
        let mut layers = vec![(&lid, -half), (&flat, bevel - half), (&flat, half - bevel), (&lid, half)];
        layers.dedup_by_key(|(_, z)| *z);
        let (low, high) =
            flat.iter().fold((Vec2::MAX, Vec2::MIN), |(low, high), &point| (low.min(point), high.max(point)));
        let (smoothing, count) = (Smoothing::up_to(self.smooth_angle), flat.len());
        finish(|soup| {
            for (points, z) in &layers {
                let size = 1.0 + (self.taper.max(0.0) - 1.0) * (z / self.depth + 0.5);
                soup.points.extend(points.iter().map(|&point| (point * size).extend(*z)));
            }
            for (points, start) in loops.iter().zip(starts) {
                let shares = outline::shares(points, true);
                let corner = |layer: usize, at: usize| Corner {
                    uv: vec2(shares[at], 0.5 - layers[layer].1 / self.depth),
                    ..Corner::at((layer * count + start + at % points.len()) as u32)
                };
                for (layer, at) in (0..layers.len() - 1).flat_map(|layer| (0..points.len()).map(move |at| (layer, at)))
                {
                    let [a, b, c, d] = [(0, 0), (0, 1), (1, 1), (1, 0)].map(|(up, on)| corner(layer + up, at + on));
                    soup.triangle([a, b, c], smoothing)?;
                    soup.triangle([a, c, d], smoothing)?;
                }
            }
            // Each lid shows the picture the right way round, and stays flat however smooth the sides are.
            for (layer, side) in [(0, -1.0), (layers.len() - 1, 1.0)] {
                let corner = |at: usize| Corner {
                    uv: ((lid[at] - low) / (high - low) - 0.5) * vec2(side, -1.0) + 0.5,
                    normal: glam::Vec3::Z * side,
                    ..Corner::at((layer * count + at) as u32)
                };
                for &[a, b, c] in &cut {
                    soup.triangle(if side > 0.0 { [a, b, c] } else { [a, c, b] }.map(corner), smoothing)?;
                }
            }
            Ok(())
        })
    }
}
