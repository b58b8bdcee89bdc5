//! A TileLayer's cells and where they lie, for drawing, physics and scripts alike.

use glam::{Affine2, IVec2, IVec4, Mat2, Vec2, Vec4Swizzles};
use lindwurm_base::schema_enum;
use lindwurm_program::{Program, Value};
use lindwurm_vm::{Enum, List, ObjectId};

use crate::{Store, columns};

schema_enum! { pub enum TileGrid { Square, Isometric, StaggeredRows, StaggeredColumns } }

columns! {
    struct LayerColumns for TileLayer {
        tile_sets: List<ObjectId>, rows: List<List<i64>>, origin: IVec4, grid: Enum<TileGrid>, cell_size: Vec2, hexagon_side: f32,
        staggers_even: bool, pixels_per_meter: f32, solid: List<i64>, all_solid: bool,
    }
    struct SetColumns for TileSet { first: i64, offset: Vec2, fills_cell: bool, shapes: Value }
}

#[derive(Clone, Copy)]
pub struct TileColumns(LayerColumns, SetColumns);

impl TileColumns {
    pub fn bind(program: &Program) -> Self {
        Self(LayerColumns::bind(program), SetColumns::bind(program))
    }

    /// The object must be a TileLayer.
    pub fn layer(self, store: &Store, id: ObjectId) -> TileLayer<'_> {
        let own = self.0;
        TileLayer {
            store,
            id,
            columns: self,
            rows: store.get(id, own.rows),
            origin: store.get(id, own.origin).xy().clamp(IVec2::splat(-FARTHEST), IVec2::splat(FARTHEST)),
            grid: store.word(id, own.grid),
            cell_size: store.get(id, own.cell_size).max(Vec2::splat(1e-3)),
            side: store.get(id, own.hexagon_side),
            staggers_even: store.get(id, own.staggers_even),
            pixels_per_meter: store.get(id, own.pixels_per_meter).max(1e-3),
        }
    }
}

/// Of a cell from 0 0, so that sums of cells cannot overflow.
const FARTHEST: i32 = 1 << 28;

/// What a cell holds: a number, and in its high bits Tiled's flips.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Tile(u32);

impl Tile {
    /// The bits of a cell that hold its number.
    pub const NUMBER: i64 = 0x0fff_ffff;

    pub fn number(self) -> i64 {
        i64::from(self.0) & Self::NUMBER
    }

    fn has(self, bit: u32) -> bool {
        self.0 >> bit & 1 == 1
    }
}

pub struct TileLayer<'s> {
    store: &'s Store,
    id: ObjectId,
    columns: TileColumns,
    rows: List<List<i64>>,
    pub origin: IVec2,
    pub grid: TileGrid,
    pub cell_size: Vec2,
    side: f32,
    staggers_even: bool,
    pub pixels_per_meter: f32,
}

impl TileLayer<'_> {
    pub fn row_count(&self) -> i32 {
        self.rows.len() as i32
    }

    /// The length of the longest row.
    pub fn column_count(&self) -> i32 {
        self.rows.iter().map(|row| row.len()).max().unwrap_or(0) as i32
    }

    /// The cells of a row that hold a tile, between two columns.
    pub fn tiles_in(
        &self,
        y: i32,
        columns: std::ops::RangeInclusive<i32>,
    ) -> impl Iterator<Item = (IVec2, Tile)> + use<> {
        let (row, first) = (usize::try_from(y - self.origin.y).ok().and_then(|y| self.rows.get(y)), self.origin.x);
        let columns = *columns.start().max(&first)
            ..=(*columns.end()).min(first + row.as_ref().map_or(0, |row| row.len() as i32) - 1);
        columns
            .filter_map(move |x| Some((IVec2::new(x, y), Tile(row.as_ref()?.get((x - first) as usize)? as u32))))
            .filter(|(_, tile)| tile.number() != 0)
    }

    pub fn tile_sets(&self) -> impl DoubleEndedIterator<Item = ObjectId> {
        self.store.items(self.id, self.columns.0.tile_sets).filter(|&tiles| self.store.is_live(tiles))
    }

    /// A tile's set, and its number there.
    pub fn set_of(&self, tile: Tile) -> Option<(ObjectId, i64)> {
        self.tile_sets()
            .rev()
            .map(|tiles| (tiles, tile.number() - self.store.get(tiles, self.columns.1.first)))
            .find(|&(_, number)| number >= 0)
    }

    /// Whether a tile fills its cell, unless it has shapes.
    pub fn is_solid(&self, tile: Tile) -> bool {
        self.store.get(self.id, self.columns.0.all_solid)
            || self.store.items(self.id, self.columns.0.solid).any(|own| own == tile.number())
    }

    /// The outlines of the tiles that have any, in pixels, by their numbers in the layer.
    pub fn shapes(&self) -> rustc_hash::FxHashMap<i64, Vec<Vec<Vec2>>> {
        let point = |point: &Value| if let Value::Vector(at) = point { Vec2::from_slice(at) } else { Vec2::ZERO };
        let mut all = rustc_hash::FxHashMap::default();
        for tiles in self.tile_sets() {
            let Value::Map(shapes) = self.store.value(tiles, self.columns.1.shapes) else { continue };
            for (number, outlines) in &*shapes {
                let number =
                    self.store.get(tiles, self.columns.1.first).saturating_add(number.as_float().unwrap_or(0.0) as i64);
                all.insert(
                    number,
                    outlines.items().iter().map(|outline| outline.items().iter().map(point).collect()).collect(),
                );
            }
        }
        all
    }

    pub fn is_shifted(&self, line: i32) -> bool {
        (line & 1 == 0) == self.staggers_even
    }

    /// Along which axis a staggered grid's lines follow each other, and how far apart they are.
    fn lines(&self) -> Option<(usize, f32)> {
        let axis = [TileGrid::StaggeredColumns, TileGrid::StaggeredRows].iter().position(|&grid| grid == self.grid)?;
        Some((axis, self.cell_size[axis].midpoint(self.side)))
    }

    /// In the layer's own space.
    pub fn center(&self, cell: IVec2) -> Vec2 {
        let (at, mut downward) = (cell.as_vec2(), (cell.as_vec2() + 0.5) * self.cell_size);
        if self.grid == TileGrid::Isometric {
            downward = Vec2::new(at.x - at.y, at.x + at.y + 1.0) * self.cell_size / 2.0;
        } else if let Some((axis, step)) = self.lines() {
            downward[axis] = at[axis] * step + self.cell_size[axis] / 2.0;
            downward[1 - axis] += f32::from(self.is_shifted(cell[axis])) * self.cell_size[1 - axis] / 2.0;
        }
        Vec2::new(downward.x, -downward.y)
    }

    pub fn cell_at(&self, point: Vec2) -> IVec2 {
        let whole = |at: Vec2| at.floor().as_ivec2().clamp(IVec2::splat(-FARTHEST), IVec2::splat(FARTHEST));
        let mut at = Vec2::new(point.x, -point.y) / self.cell_size;
        let Some((axis, step)) = self.lines() else {
            return whole(if self.grid == TileGrid::Isometric { Vec2::new(at.y + at.x, at.y - at.x) } else { at });
        };
        at[axis] *= self.cell_size[axis] / step;
        // How far out in a cell the point is, where 1 is on its edge.
        let reach = |cell: IVec2| {
            let (way, side) =
                ((point - self.center(cell)).abs() * 2.0 / self.cell_size, self.side / self.cell_size[axis]);
            (way[axis] + way[1 - axis] * (1.0 - side)).max(way[1 - axis])
        };
        let around = (-1..=1).flat_map(|y| (-1..=1).map(move |x| whole(at) + IVec2::new(x, y)));
        around.min_by(|&a, &b| reach(a).total_cmp(&reach(b))).unwrap_or_default()
    }

    /// A cell's corners from its centre.
    pub fn corners(&self) -> Vec<Vec2> {
        let (half, side) = (self.cell_size / 2.0, self.side / 2.0);
        let upper = match self.grid {
            TileGrid::Square => vec![half, half.with_x(-half.x)],
            TileGrid::Isometric => vec![half.with_y(0.0), half.with_x(0.0)],
            TileGrid::StaggeredRows => vec![half.with_y(side), half.with_x(0.0), Vec2::new(-half.x, side)],
            TileGrid::StaggeredColumns => vec![half.with_y(0.0), half.with_x(side), half.with_x(-side)],
        };
        upper.iter().copied().chain(upper.iter().map(|&corner| -corner)).collect()
    }

    /// The steps to the cells that share a side with one, on a staggered grid.
    pub fn staggered_steps(&self, cell: IVec2) -> Option<impl Iterator<Item = IVec2> + use<>> {
        let (axis, _) = self.lines()?;
        let aside = if self.is_shifted(cell[axis]) { 1 } else { -1 };
        let steps = [[0, -1], [0, 1], [aside, -1], [aside, 1], [-1, 0], [1, 0]].into_iter().take(if self.side > 0.0 {
            6
        } else {
            4
        });
        Some(
            steps.map(
                move |[along, across]| if axis == 1 { IVec2::new(along, across) } else { IVec2::new(across, along) },
            ),
        )
    }

    /// Takes a square from -0.5 to 0.5 to where a tile of so many pixels stands, from its cell's centre.
    pub fn placement(&self, tile: Tile, tiles: ObjectId, pixels: Vec2) -> Affine2 {
        let (store, columns) = (self.store, self.columns.1);
        let size = if store.get(tiles, columns.fills_cell) { self.cell_size } else { pixels / self.pixels_per_meter };
        let flip = Mat2::from_diagonal(Vec2::from([31, 30].map(|bit| if tile.has(bit) { -1.0 } else { 1.0 })));
        // On hexagons, two bits turn a tile by a sixth and by a third.
        let (turn, standing) = if self.side > 0.0 && self.lines().is_some() {
            let (sin, cos) = lindwurm_base::math::sin_cos(
                (60.0 * f32::from(tile.has(29)) + 120.0 * f32::from(tile.has(28))).to_radians(),
            );
            (Mat2::from_cols_array(&[cos, -sin, sin, cos]) * flip, size)
        } else if tile.has(29) {
            (flip * Mat2::from_cols(Vec2::NEG_Y, Vec2::NEG_X), Vec2::new(size.y, size.x))
        } else {
            (flip, size)
        };
        let offset = store.get(tiles, columns.offset) * Vec2::new(1.0, -1.0) / self.pixels_per_meter;
        Affine2::from_mat2_translation(turn * Mat2::from_diagonal(size), (standing - self.cell_size) / 2.0 + offset)
    }
}
