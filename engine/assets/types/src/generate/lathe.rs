use std::f32::consts::TAU;

use glam::{Vec2, Vec3, vec2};
use lindwurm_base::math;

use super::{Flaw, finish, outline};
use crate::Mesh;
use crate::soup::{Corner, Smoothing};

/// An outline of radii and heights, turned about Y. It is closed with lids, unless it ends where it began.
#[derive(Clone, Debug, PartialEq)]
pub struct Lathe {
    pub outline: Vec<Vec2>,
    pub segments: u32,
    pub rounding: u32,
    pub smooth_angle: f32,
}

impl Lathe {
    /// Counter-clockwise, so that the solid is on its left.
    fn profile(&self) -> Result<(Vec<Vec2>, bool), Flaw> {
        if let Some(at) = self.outline.iter().position(|point| point.x < 0.0) {
            return Err(Flaw::new(
                "outline",
                Some(at),
                "a lathe's point is a radius and a height, and a radius cannot be negative",
            ));
        }
        let is_ring = self.outline.len() > 3 && self.outline.first() == self.outline.last();
        let given = &self.outline[..self.outline.len() - usize::from(is_ring)];
        let mut points = outline::rounded(given, is_ring, self.rounding, "outline")?;
        if let (Some(first), Some(last), false) = (points.first().copied(), points.last().copied(), is_ring) {
            points.insert(0, vec2(0.0, first.y));
            points.push(vec2(0.0, last.y));
            points.dedup();
        }
        match outline::area(&points) {
            0.0 => {
                return Err(Flaw::new(
                    "outline",
                    None,
                    "a lathe's outline needs points at two heights, and one off the axis",
                ));
            }
            ..0.0 => points.reverse(),
            _ => {}
        }
        Ok((points, is_ring))
    }

    pub fn mesh(&self) -> Result<Mesh, Flaw> {
        let ((points, is_ring), segments) = (self.profile()?, self.segments.clamp(3, 256));
        let (shares, smoothing) = (outline::shares(&points, is_ring), Smoothing::up_to(self.smooth_angle));
        finish(|soup| {
            for point in &points {
                for segment in 0..segments {
                    let (sin, cos) = math::sin_cos(segment as f32 / segments as f32 * TAU);
                    soup.add_point(Vec3::new(-sin * point.x, point.y, -cos * point.x));
                }
            }
            let has_width = |ring: usize| points[ring % points.len()].x > 0.0;
            let corner = |ring: usize, segment: u32| Corner {
                uv: vec2(segment as f32 / segments as f32, 1.0 - shares[ring]),
                ..Corner::at(
                    (ring % points.len()) as u32 * segments + if has_width(ring) { segment % segments } else { 0 },
                )
            };
            for (ring, segment) in
                (0..shares.len() - 1).flat_map(|ring| (0..segments).map(move |segment| (ring, segment)))
            {
                let [a, b, c, d] = [(0, 0), (0, 1), (1, 1), (1, 0)].map(|(up, on)| corner(ring + up, segment + on));
                if has_width(ring) {
                    soup.triangle([a, b, c], smoothing)?;
                }
                if has_width(ring + 1) {
                    soup.triangle([a, c, d], smoothing)?;
                }
            }
            Ok(())
        })
    }
}
