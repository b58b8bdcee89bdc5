//! A whole mesh: what it is made from, and the tiles that have been needed so far.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use glam::{IVec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::bake::bake;
use crate::tile::{Edge, SIDES, Tile, nearest_on};
use crate::{Area, Bounds, Link, Settings, Solid};

/// In metres: how far a link's end may be from the mesh, beside the walkers' radius.
const LINK_REACH: f32 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct PolygonId {
    pub tile: [i32; 2],
    pub index: u16,
}

/// A point of the mesh.
#[derive(Clone, Copy, Debug)]
pub struct Spot {
    pub point: Vec3,
    pub(crate) polygon: PolygonId,
}

/// A way out of a polygon, between two ends in the order of its corners.
#[derive(Clone, Copy)]
pub(crate) struct Portal {
    pub ends: [Vec3; 2],
    pub to: PolygonId,
}

/// The links that leave each polygon, with their ends on the mesh.
type Landings = FxHashMap<PolygonId, Vec<(Link, PolygonId)>>;

#[derive(Clone)]
pub struct NavMesh {
    settings: Settings,
    solids: BTreeMap<u64, Vec<Arc<dyn Solid>>>,
    areas: Vec<Area>,
    links: Vec<Link>,
    tiles: RefCell<FxHashMap<IVec2, Arc<Tile>>>,
    /// By tile and polygon.
    portals: RefCell<FxHashMap<IVec2, Rc<[Vec<Portal>]>>>,
    landings: RefCell<FxHashMap<IVec2, Rc<Landings>>>,
}

impl NavMesh {
    pub fn new(settings: Settings) -> Self {
        let (solids, areas, links, tiles, portals, landings) = Default::default();
        Self { settings, solids, areas, links, tiles, portals, landings }
    }

    pub fn settings(&self) -> Settings {
        self.settings
    }

    /// Whether it has just these for their owner.
    pub fn has_solids(&self, owner: u64, solids: &[Arc<dyn Solid>]) -> bool {
        let known = self.solids.get(&owner).map_or(&[][..], Vec::as_slice);
        known.len() == solids.len()
            && known
                .iter()
                .zip(solids)
                .all(|(old, new)| old.bounds() == new.bounds() && old.fingerprint() == new.fingerprint())
    }

    /// In place of those that this owner had.
    pub fn set_solids(&mut self, owner: u64, solids: Vec<Arc<dyn Solid>>) {
        for solid in self.solids.remove(&owner).iter().flatten().chain(&solids) {
            self.forget(solid.bounds());
        }
        if !solids.is_empty() {
            self.solids.insert(owner, solids);
        }
    }

    pub fn areas(&self) -> &[Area] {
        &self.areas
    }

    pub fn set_areas(&mut self, areas: Vec<Area>) {
        let old = std::mem::take(&mut self.areas);
        let same_start = old.iter().zip(&areas).take_while(|(old, new)| old == new).count();
        let (before, after) = (&old[same_start..], &areas[same_start..]);
        // Counted from the end, those after one that has come or gone are in their old places.
        let paired =
            before.iter().rev().zip(after.iter().rev()).filter(|(old, new)| old != new).flat_map(<[_; 2]>::from);
        for area in paired.chain(before.iter().rev().skip(after.len())).chain(after.iter().rev().skip(before.len())) {
            self.forget(area.bounds());
        }
        self.areas = areas;
    }

    pub fn links(&self) -> &[Link] {
        &self.links
    }

    pub fn set_links(&mut self, links: Vec<Link>) {
        self.links = links;
        self.landings.get_mut().clear();
    }

    fn forget(&mut self, changed: Bounds) {
        for (tile, _) in self.tiles.get_mut().extract_if(|&tile, _| self.settings.reach_of(tile).meets(changed)) {
            for near in SIDES.into_iter().chain([IVec2::ZERO]) {
                self.portals.get_mut().remove(&(tile + near));
            }
            self.landings.get_mut().clear();
        }
    }

    /// How many tiles are baked now.
    pub fn tile_count(&self) -> usize {
        self.tiles.borrow().len()
    }

    fn inputs(&self, tile: IVec2) -> (Vec<&dyn Solid>, Vec<Area>) {
        let reach = self.settings.reach_of(tile);
        let solids = self.solids.values().flatten().map(|solid| &**solid).filter(|solid| solid.bounds().meets(reach));
        (solids.collect(), self.areas.iter().copied().filter(|area| area.bounds().meets(reach)).collect())
    }

    /// Bakes all of it on all cores, unless it spans more than so many tiles. That only saves later queries the time.
    pub fn bake_ahead(&self, most_tiles: u64) {
        let Some(all) = self.solids.values().flatten().map(|solid| solid.bounds()).reduce(Bounds::union) else {
            return;
        };
        let (first, last) = (self.settings.tile_at(all.min), self.settings.tile_at(all.max));
        if (last - first + 1).as_u64vec2().element_product() > most_tiles {
            return;
        }
        let all = (first.y..=last.y).flat_map(|z| (first.x..=last.x).map(move |x| IVec2::new(x, z)));
        let jobs: Vec<_> =
            all.filter(|tile| !self.tiles.borrow().contains_key(tile)).map(|tile| (tile, self.inputs(tile))).collect();
        let settings = self.settings;
        let work = || {
            jobs.par_iter()
                .map(|(tile, (solids, areas))| (*tile, Arc::new(bake(&settings, *tile, solids, areas))))
                .collect()
        };
        let baked: Vec<_> = lindwurm_base::on_all_cores(usize::MAX, work);
        self.tiles.borrow_mut().extend(baked);
    }

    pub(crate) fn tile(&self, at: IVec2) -> Arc<Tile> {
        let make = || {
            let (solids, areas) = self.inputs(at);
            Arc::new(bake(&self.settings, at, &solids, &areas))
        };
        self.tiles.borrow_mut().entry(at).or_insert_with(make).clone()
    }

    /// By the tile's polygons.
    pub(crate) fn portals(&self, at: IVec2) -> Rc<[Vec<Portal>]> {
        let of_polygon = |polygon: &crate::tile::Polygon| {
            let mut portals = Vec::new();
            for (ends, edge) in polygon.edges() {
                match edge {
                    Edge::Wall => {}
                    Edge::Inner(index) => portals.push(Portal { ends, to: PolygonId { tile: at.into(), index } }),
                    Edge::Border(side) => self.cross_border(at + SIDES[usize::from(side)], side, ends, &mut portals),
                }
            }
            portals
        };
        self.portals
            .borrow_mut()
            .entry(at)
            .or_insert_with(|| self.tile(at).polygons.iter().map(of_polygon).collect())
            .clone()
    }

    /// Adds the stretches of an edge along which the next tile has ground at about its height.
    fn cross_border(&self, next: IVec2, side: u8, ends: [Vec3; 2], portals: &mut Vec<Portal>) {
        let leeway = self.settings.step_height + 4.0 * self.settings.cell_height() + self.settings.cell_size;
        for (index, polygon) in (0..).zip(&self.tile(next).polygons) {
            for (other, _) in polygon.edges().filter(|(_, edge)| *edge == Edge::Border((side + 2) % 4)) {
                let shared = [other[1], other[0]].map(|end| nearest_on(ends, end.xz()));
                let is_level = shared.iter().all(|end| (nearest_on(other, end.xz()).y - end.y).abs() <= leeway);
                if is_level && shared[0].xz().distance(shared[1].xz()) > self.settings.cell_size / 2.0 {
                    portals.push(Portal { ends: shared, to: PolygonId { tile: next.into(), index } });
                }
            }
        }
    }

    /// Those of one tile's polygons.
    pub(crate) fn landings(&self, tile: IVec2) -> Rc<Landings> {
        if let Some(known) = self.landings.borrow().get(&tile) {
            return known.clone();
        }
        let (reach, mut landings) = (self.settings.radius + LINK_REACH, Landings::default());
        let is_near = |link: &&Link| {
            tile.cmpge(self.settings.tile_at(link.from - reach)).all()
                && tile.cmple(self.settings.tile_at(link.from + reach)).all()
        };
        for link in self.links.iter().filter(is_near) {
            if let [Some(from), Some(to)] = [link.from, link.to].map(|end| self.nearest(end, reach)) {
                landings
                    .entry(from.polygon)
                    .or_default()
                    .push((Link { from: from.point, to: to.point, ..*link }, to.polygon));
            }
        }
        self.landings.borrow_mut().entry(tile).or_insert(landings.into()).clone()
    }

    /// What is forgotten is baked again, and comes out the same.
    pub(crate) fn forget_if_too_many(&self) {
        const MOST_TILES: usize = 20_000;
        if self.tile_count() > MOST_TILES {
            self.tiles.take();
            self.portals.take();
            self.landings.take();
        }
    }

    /// The edges of the tiles around a point, each with whether it is the mesh's rim.
    pub fn outline(&self, around: Vec3, tiles: i32) -> Vec<([Vec3; 2], bool)> {
        let (middle, mut lines) = (self.settings.tile_at(around), Vec::new());
        for offset in (-tiles..=tiles).flat_map(|z| (-tiles..=tiles).map(move |x| IVec2::new(x, z))) {
            let tile = self.tile(middle + offset);
            lines.extend(
                tile.polygons.iter().flat_map(|polygon| polygon.edges()).map(|(ends, edge)| (ends, edge == Edge::Wall)),
            );
        }
        lines.extend(self.links.iter().map(|link| ([link.from, link.to], true)));
        lines
    }
}
