//! Points of a mesh, and straight lines over it.

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};

use crate::mesh::PolygonId;
use crate::tile::{nearest_on, side};
use crate::{NavMesh, Spot};

/// A straight line is given up after so many polygons.
const LONGEST_LINE: usize = 256;
/// In tiles, each way.
const WIDEST_SEARCH: f32 = 4.0;

impl NavMesh {
    /// About how many tiles [`Self::nearest`] looks at, each way.
    pub fn tiles_within(&self, reach: f32) -> usize {
        (1.0 + 2.0 * (reach / self.settings().tile_size()).clamp(0.0, WIDEST_SEARCH)).ceil() as usize
    }

    /// Within `reach` metres. A walker's origin may be anywhere in its body, so up to its height above the ground counts little.
    pub fn nearest(&self, point: Vec3, reach: f32) -> Option<Spot> {
        self.forget_if_too_many();
        let settings = self.settings();
        let reach = reach.min(WIDEST_SEARCH * settings.tile_size());
        let away = |offset: Vec3| {
            let within_body = offset.y.clamp(0.0, settings.height * 0.9);
            offset.with_y(offset.y - within_body * 0.95).length()
        };
        let (own, first, last) =
            (settings.tile_at(point), settings.tile_at(point - reach), settings.tile_at(point + reach));
        let others = (first.y..=last.y)
            .flat_map(|z| (first.x..=last.x).map(move |x| IVec2::new(x, z)))
            .filter(|&tile| tile != own);
        let (mut best, mut least) = (None, reach);
        for at in [own].into_iter().chain(others) {
            let corner = at.as_vec2() * settings.tile_size();
            if point.xz().clamp(corner, corner + settings.tile_size()).distance(point.xz()) >= least {
                continue;
            }
            let tile = self.tile(at);
            for (index, polygon) in (0..).zip(&tile.polygons) {
                if away(point - point.max(polygon.bounds.min).min(polygon.bounds.max)) >= least {
                    continue;
                }
                let found = tile.nearest_in(polygon, point);
                if away(point - found) < least {
                    least = away(point - found);
                    best = Some(Spot { point: found, polygon: PolygonId { tile: at.into(), index } });
                }
            }
        }
        best
    }

    /// Goes straight towards a point, as seen from above. Gives where that ends, unless it meets the mesh's rim or ground
    /// that costs more than `dearest`.
    pub fn walk(&self, from: Spot, to: Vec3, dearest: f32) -> Option<Spot> {
        let (mut at, mut before) = (from.polygon, from.polygon);
        let (mut tile, mut portals) = (self.tile(at.tile.into()), self.portals(at.tile.into()));
        for _ in 0..LONGEST_LINE {
            if at.tile != before.tile {
                tile = self.tile(at.tile.into());
                portals = self.portals(at.tile.into());
            }
            let polygon = Some(&tile.polygons[usize::from(at.index)])
                .filter(|polygon| at == from.polygon || polygon.cost <= dearest)?;
            if polygon.is_under(to) {
                return Some(Spot { point: tile.nearest_in(polygon, to), polygon: at });
            }
            let way_out = portals[usize::from(at.index)].iter().find(|portal| {
                let [a, b] = portal.ends;
                side(a, b, to) > 0.0 && side(from.point, to, a) >= -1e-4 && side(from.point, to, b) <= 1e-4
            });
            before = std::mem::replace(&mut at, way_out?.to);
        }
        None
    }

    pub fn cost_at(&self, spot: Spot) -> f32 {
        self.tile(spot.polygon.tile.into()).polygons[usize::from(spot.polygon.index)].cost
    }

    /// A point within a radius that can be walked to, evenly by area. `chance` gives numbers from 0 to 1. With it comes how
    /// many polygons were looked at.
    pub fn random_point(&self, from: Spot, radius: f32, mut chance: impl FnMut() -> f32) -> (Vec3, usize) {
        const MOST_POLYGONS: usize = 20_000;
        const TRIES: usize = 64;
        let (mut reached, mut seen) = (vec![from.polygon], rustc_hash::FxHashSet::from_iter([from.polygon]));
        let mut tiles = rustc_hash::FxHashSet::default();
        let (mut triangles, mut total, mut next) = (Vec::new(), 0.0, 0);
        while let Some(&at) =
            reached.get(next).filter(|_| next < MOST_POLYGONS && tiles.len() <= crate::search::NEAR_TILES)
        {
            next += 1;
            tiles.insert(at.tile);
            let tile = self.tile(at.tile.into());
            for &[a, b, c] in &tile.detail[tile.polygons[usize::from(at.index)].detail.clone()] {
                total += side(a, b, c).abs();
                triangles.push((total, [a, b, c]));
            }
            let is_near = |ends| nearest_on(ends, from.point.xz()).xz().distance(from.point.xz()) <= radius;
            let portals = self.portals(at.tile.into());
            reached.extend(
                portals[usize::from(at.index)]
                    .iter()
                    .filter(|it| is_near(it.ends) && seen.insert(it.to))
                    .map(|it| it.to),
            );
        }
        let mut pick = || {
            // Polygons may be far larger than a small circle, which is then the better one to pick from.
            if 8.0 * radius * radius < total {
                let offset = (Vec2::new(chance(), chance()) * 2.0 - 1.0) * radius;
                return self
                    .walk(from, from.point + Vec3::new(offset.x, 0.0, offset.y), f32::MAX)
                    .map(|spot| spot.point);
            }
            let wanted = chance() * total;
            let (_, [a, b, c]) = *triangles.get(triangles.partition_point(|(sum, _)| *sum < wanted))?;
            let shares = Vec2::new(chance(), chance());
            let shares = if shares.element_sum() > 1.0 { 1.0 - shares } else { shares };
            Some(a + (b - a) * shares.x + (c - a) * shares.y)
        };
        let found = (0..TRIES).filter_map(|_| pick()).find(|point| point.xz().distance(from.point.xz()) <= radius);
        (found.unwrap_or(from.point), next)
    }
}
