//! Walls along lines in X and Y: an Outline, or the rim of a TileLayer's solid tiles.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};

use glam::{I64Vec2, IVec2, IVec4, Vec2, Vec3, Vec4, Vec4Swizzles};
use lindwurm_assets::{Mesh, Vertex};
use lindwurm_base::{StableHasher, native};
use lindwurm_program::Program;
use lindwurm_vm::{List, ObjectId, schema_struct};
use lindwurm_world::tiles::{Tile, TileColumns, TileLayer};
use lindwurm_world::{Store, columns};

/// As the schema's `TileLayer` has it.
const CHUNK_CELLS: i32 = 32;
/// Corners are rounded to so many steps in a cell, so that neighbours have the same ones.
const STEPS: f32 = 4096.0;

schema_struct! { struct TileCutout { tile: i64, texture: ObjectId, region: Vec4 } }

columns! {
    struct OutlineColumns for Outline { points: List<Vec2>, closed: bool }
    struct ChunkColumns for TileChunk { square: IVec4 }
    pub(crate) struct SolidLayerColumns for TileLayer { depth: f32, one_way: bool, collision_layer: ObjectId }
    struct SetColumns for TileSet { tile_size: IVec4, cutouts: List<TileCutout> }
}

#[derive(Clone, Copy)]
pub(crate) struct Columns {
    outline: OutlineColumns,
    chunk: ChunkColumns,
    pub layer: SolidLayerColumns,
    set: SetColumns,
    tiles: TileColumns,
}

/// Each is its two ends.
pub(crate) struct Walls(Vec<[Vec2; 2]>);

type Edge = [[i64; 2]; 2];

impl Columns {
    pub fn bind(program: &Program) -> Self {
        let (outline, chunk) = (OutlineColumns::bind(program), ChunkColumns::bind(program));
        Self {
            outline,
            chunk,
            layer: SolidLayerColumns::bind(program),
            set: SetColumns::bind(program),
            tiles: TileColumns::bind(program),
        }
    }

    /// Those of a TileChunk, or else of the entity's Outline.
    pub fn walls(&self, store: &Store, entity: ObjectId) -> Walls {
        if store.is_a(entity, native!("TileChunk")) && store.is_a(store.parent(entity), native!("TileLayer")) {
            let square = store.get(entity, self.chunk.square).xy().clamp(IVec2::ZERO, IVec2::splat(1 << 20));
            return self.rim(store, &self.tiles.layer(store, store.parent(entity)), square);
        }
        let Some(outline) = store.component(entity, native!("Outline")) else { return Walls(Vec::new()) };
        let points = store.items(outline, self.outline.points);
        let ends = points.clone().skip(1).chain(points.clone().take(store.get(outline, self.outline.closed).into()));
        Walls(points.zip(ends).map(<[Vec2; 2]>::from).collect())
    }

    fn pixels_of(&self, store: &Store, tiles: ObjectId, number: i64) -> Vec2 {
        let own =
            store.items(tiles, self.set.cutouts).find(|cutout| cutout.tile == number).map(|cutout| cutout.region.zw());
        own.unwrap_or(store.get(tiles, self.set.tile_size).xy().as_vec2()).max(Vec2::ONE)
    }

    /// The sides of a square's solid tiles, without those that two tiles share.
    fn rim(&self, store: &Store, layer: &TileLayer, square: IVec2) -> Walls {
        let (first, shapes) = (layer.origin + square * CHUNK_CELLS, layer.shapes());
        let outlines = |tile: Tile| match shapes.get(&tile.number()).zip(layer.set_of(tile)) {
            Some((outlines, (tiles, number))) => {
                let pixels = self.pixels_of(store, tiles, number);
                let place = |point: &Vec2| {
                    layer
                        .placement(tile, tiles, pixels)
                        .transform_point2((*point / pixels - 0.5) * Vec2::new(1.0, -1.0))
                };
                outlines.iter().map(|outline| outline.iter().map(place).collect()).collect()
            }
            None => Vec::from_iter(layer.is_solid(tile).then(|| layer.corners())),
        };
        let steps = |point: Vec2| {
            (point / layer.cell_size * STEPS).clamp(Vec2::splat(-1e9), Vec2::splat(1e9)).round().as_i64vec2()
        };
        let (mut known, mut own, mut backs) =
            (rustc_hash::FxHashMap::default(), Vec::new(), rustc_hash::FxHashMap::default());
        for (cell, tile) in
            (first.y - 1..=first.y + CHUNK_CELLS).flat_map(|y| layer.tiles_in(y, first.x - 1..=first.x + CHUNK_CELLS))
        {
            let edges: &Vec<_> = known
                .entry(tile)
                .or_insert_with(|| outlines(tile).iter().flat_map(|outline| edges(outline, steps)).collect());
            let centre = steps(layer.center(cell) - layer.center(first));
            for &[from, to] in edges {
                let edge = [from + centre, to + centre].map(|end| end.to_array());
                backs.insert([edge[1], edge[0]], cell);
                own.extend(
                    (cell - first)
                        .cmplt(IVec2::splat(CHUNK_CELLS))
                        .all()
                        .then_some((edge, cell))
                        .filter(|_| cell.cmpge(first).all()),
                );
            }
        }
        let rim = own
            .into_iter()
            .filter(|(edge, cell)| backs.get(edge).is_none_or(|other| other == cell))
            .map(|(edge, _)| edge);
        let in_metres = |end: [i64; 2]| layer.center(first) + I64Vec2::from(end).as_vec2() / STEPS * layer.cell_size;
        Walls(joined(rim.collect()).into_iter().map(|edge| edge.map(in_metres)).collect())
    }
}

/// Anticlockwise, so that a side which two outlines share runs both ways.
fn edges(outline: &[Vec2], steps: impl Fn(Vec2) -> I64Vec2) -> Vec<[I64Vec2; 2]> {
    let pairs = || outline.iter().zip(outline.iter().cycle().skip(1));
    let is_clockwise = pairs().map(|(from, to)| from.perp_dot(*to)).sum::<f32>() < 0.0;
    pairs()
        .map(|(&from, &to)| if is_clockwise { [to, from] } else { [from, to] }.map(&steps))
        .filter(|[from, to]| from != to)
        .collect()
}

/// Edges that go straight on from each other become one.
fn joined(mut left: BTreeSet<Edge>) -> Vec<Edge> {
    let way = |[from, to]: Edge| (I64Vec2::from(to) - I64Vec2::from(from)).as_dvec2();
    let goes_on = |a: Edge, b: Edge| way(a).perp_dot(way(b)) == 0.0 && way(a).dot(way(b)) > 0.0;
    let next = |all: &BTreeSet<Edge>, edge: Edge| {
        all.range([edge[1], [i64::MIN; 2]]..=[edge[1], [i64::MAX; 2]]).copied().find(|&next| goes_on(edge, next))
    };
    let followers: BTreeSet<_> = left.iter().filter_map(|&edge| next(&left, edge)).collect();
    let mut firsts: Vec<_> = left.difference(&followers).copied().collect();
    for edge in &mut firsts {
        while let Some(further) = next(&left, *edge) {
            left.remove(&further);
            edge[1] = further[1];
        }
    }
    firsts
}

impl Walls {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn content_hash(&self) -> u64 {
        let mut hasher = StableHasher::default();
        for end in self.0.as_flattened() {
            end.to_array().map(f32::to_bits).hash(&mut hasher);
        }
        hasher.finish()
    }

    /// A metre deep.
    pub fn mesh(&self) -> Option<Mesh> {
        let corners = self
            .0
            .as_flattened()
            .iter()
            .flat_map(|end| [-0.5, 0.5].map(|z| Vertex::new(end.extend(z), Vec3::Y, Vec2::ZERO)));
        let triangles = (0..self.0.len() as u32)
            .flat_map(|wall| [[0, 2, 1], [1, 2, 3]].map(|triangle| triangle.map(|corner| 4 * wall + corner)));
        Mesh::new(corners.collect(), triangles.collect()).ok()
    }
}
