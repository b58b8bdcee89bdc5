//! A* over a mesh's polygons.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::Vec3;
use rustc_hash::FxHashMap;

use crate::funnel::pull_taut;
use crate::mesh::PolygonId;
use crate::tile::side;
use crate::{Link, NavMesh, Spot};

/// A search gives up after so many polygons, and takes the one that came nearest.
const MOST_POLYGONS: usize = 16_384;
/// And after so many tiles, with some more for a far goal. Each may have to be baked.
pub(crate) const NEAR_TILES: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Waypoint {
    pub point: Vec3,
    /// The link that leads on from here.
    pub link: Option<u64>,
}

#[derive(Clone, Debug, Default)]
pub struct Path {
    /// Without the start.
    pub waypoints: Vec<Waypoint>,
    /// If not, it ends as near to the goal as can be.
    pub arrives: bool,
    /// How many polygons were looked at.
    pub work: usize,
}

#[derive(Clone, Copy)]
enum Entry {
    Start,
    Through([Vec3; 2]),
    By(Link),
}

struct Node {
    polygon: PolygonId,
    point: Vec3,
    cost: f32,
    before: usize,
    entry: Entry,
    /// That of a metre of its polygon, once it has been looked at.
    toll: Option<f32>,
}

/// The point of a portal that makes the way from one point to another shortest.
fn crossing([a, b]: [Vec3; 2], from: Vec3, goal: Vec3) -> Vec3 {
    let (near, far, along) = (side(a, b, from).abs(), side(a, b, goal).abs(), (b - a).with_y(0.0));
    let meeting = from.lerp(goal, near / (near + far).max(1e-9));
    a.lerp(b, ((meeting - a).dot(along) / along.length_squared().max(1e-9)).clamp(0.0, 1.0))
}

impl NavMesh {
    /// `spot` is the goal's place on the mesh, if it has one.
    pub fn find_path(&self, from: Spot, goal: Vec3, spot: Option<Spot>) -> Path {
        let (goal, last_polygon) = spot.map_or((goal, None), |spot| (spot.point, Some(spot.polygon)));
        let (mut tiles, apart) =
            (rustc_hash::FxHashSet::default(), from.point.distance(goal) / self.settings().tile_size());
        let most_tiles = NEAR_TILES + (8.0 * apart.min(200.0)) as usize;
        let mut nodes = vec![Node {
            polygon: from.polygon,
            point: from.point,
            cost: 0.0,
            before: 0,
            entry: Entry::Start,
            toll: None,
        }];
        let (mut known, mut open) = (FxHashMap::from_iter([(from.polygon, 0)]), BinaryHeap::from([Reverse((0, 0))]));
        let (mut nearest, mut work) = ((f32::MAX, 0, from.point), 0);
        while let Some(Reverse((_, index))) = open.pop().filter(|_| work < MOST_POLYGONS && tiles.len() <= most_tiles) {
            let Node { polygon: at, point, cost, toll: None, .. } = nodes[index] else { continue };
            let (tile, portals) = (self.tile(at.tile.into()), self.portals(at.tile.into()));
            let polygon = &tile.polygons[usize::from(at.index)];
            nodes[index].toll = Some(polygon.cost);
            work += 1;
            tiles.insert(at.tile);
            if Some(at) == last_polygon {
                nearest = (0.0, index, goal);
                break;
            }
            if goal.distance(goal.max(polygon.bounds.min).min(polygon.bounds.max)) < nearest.0 {
                let closest = tile.nearest_in(polygon, goal);
                if closest.distance(goal) < nearest.0 {
                    nearest = (closest.distance(goal), index, closest);
                }
            }
            let walked = portals[usize::from(at.index)].iter().map(|portal| {
                let next = crossing(portal.ends, point, goal);
                (portal.to, next, point.distance(next) * polygon.cost, Entry::Through(portal.ends))
            });
            let landings = self.landings(at.tile.into());
            let linked = landings.get(&at).into_iter().flatten().map(|&(link, to)| {
                (
                    to,
                    link.to,
                    point.distance(link.from) * polygon.cost + link.from.distance(link.to) * link.cost,
                    Entry::By(link),
                )
            });
            for (polygon, point, more, entry) in walked.chain(linked) {
                let node = Node { polygon, point, cost: cost + more, before: index, entry, toll: None };
                let (place, estimate) =
                    (*known.entry(polygon).or_insert(nodes.len()), node.cost + point.distance(goal));
                match nodes.get_mut(place) {
                    Some(old) if old.toll.is_some() || old.cost + old.point.distance(goal) <= estimate => {
                        continue;
                    }
                    Some(old) => *old = node,
                    None => nodes.push(node),
                }
                // Floats above zero sort as their bits do.
                open.push(Reverse((estimate.to_bits(), place)));
            }
        }
        let (_, last, end) = nearest;
        let mut corridor: Vec<_> =
            std::iter::successors(Some(last), |&at| (at != 0).then(|| nodes[at].before)).map(|at| &nodes[at]).collect();
        corridor.reverse();
        Path {
            waypoints: self.straighten(from, &corridor, end),
            arrives: Some(nodes[last].polygon) == last_polygon,
            work,
        }
    }

    fn straighten(&self, mut from: Spot, corridor: &[&Node], end: Vec3) -> Vec<Waypoint> {
        let (mut waypoints, mut portals) = (Vec::new(), Vec::new());
        let mut finish = |from: Spot, portals: &mut Vec<_>, to: Vec3, link, toll: f32| {
            let mut corners = pull_taut(from.point, portals, to);
            self.cut_corners(from, &mut corners, toll);
            waypoints.extend(corners.into_iter().map(|point| Waypoint { point, link: None }));
            if let Some(last) = waypoints.last_mut() {
                last.link = link;
            }
            portals.clear();
        };
        let toll = |node: &Node| node.toll.unwrap_or(1.0);
        for pair in corridor.windows(2) {
            let (before, node) = (pair[0], pair[1]);
            match node.entry {
                Entry::Start => {}
                // A taut line would cut through dear ground that the search has crossed at its narrowest.
                Entry::Through(_) if toll(before) != toll(node) => {
                    finish(from, &mut portals, node.point, None, toll(before));
                    from = Spot { point: node.point, polygon: node.polygon };
                }
                Entry::Through(ends) => portals.push(ends),
                Entry::By(link) => {
                    finish(from, &mut portals, link.from, Some(link.id), toll(before));
                    finish(Spot { point: link.to, polygon: node.polygon }, &mut portals, link.to, None, toll(node));
                    from = Spot { point: link.to, polygon: node.polygon };
                }
            }
        }
        finish(from, &mut portals, end, None, corridor.last().map_or(1.0, |node| toll(node)));
        waypoints
    }

    /// The search may pass the corner of a tile on the wrong side, which leaves a kink in open ground.
    fn cut_corners(&self, mut from: Spot, corners: &mut Vec<Vec3>, toll: f32) {
        let reach = |from, to: Vec3| {
            self.walk(from, to, toll).filter(|spot| (spot.point.y - to.y).abs() < self.settings().height / 2.0)
        };
        let mut index = 0;
        while index + 1 < corners.len() {
            if reach(from, corners[index + 1]).is_some() {
                corners.remove(index);
            } else {
                let Some(next) = self.nearest(corners[index].move_towards(corners[index + 1], 1e-3), 1.0) else {
                    return;
                };
                from = next;
                index += 1;
            }
        }
    }
}
