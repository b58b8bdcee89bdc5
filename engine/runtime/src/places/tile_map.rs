//! Where a TileMap's cells are, and telling its pieces of theirs.

use std::hash::{Hash, Hasher};

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use lindwurm_base::{Name, name, native};
use lindwurm_program::{Size, Value};
use lindwurm_vm::{Cell, CellMut, Flat, ObjectId, Ref, Word, Work};
use xxhash_rust::xxh3::Xxh3Default;

use crate::game::Run;
use crate::natives::Table;
use crate::{World, columns};

columns! {
    pub(super) struct TileMapColumns for TileMap {
        rows: Ref, legend: Value, plane: Option<Name>, origin: Option<Name>, cell_size: f32, pieces: Ref, announced: bool,
    }
    pub(super) struct LegendEntryColumns for LegendEntry { symbol: Ref }
}

pub(super) const NATIVES: Table = &[
    ("TileMap.center_of", |run, frame| {
        let (id, cell) = (run.receiver(frame)?, run.argument(frame, 1));
        run.machine.arguments(frame).give(run.world.matrix(id).transform_point3(run.world.grid(id).center(cell)))
    }),
    ("TileMap.cell_at", |run, frame| {
        let (id, world) = (run.receiver(frame)?, &*run.world);
        let point = world.matrix(id).inverse().transform_point3(run.machine.arguments(frame).get(1));
        run.machine.arguments(frame).give(world.grid(id).cell_at(point))
    }),
    ("TileMap.refresh", |run, frame| {
        let id = run.receiver(frame)?;
        let forgetful: Vec<_> =
            run.world.pieces(id).into_iter().map(|piece| Piece { surroundings: 0, ..piece }).collect();
        frame.spend(Work::Turns(8 * forgetful.len()));
        run.world.set_pieces(id, forgetful);
        run.world.watch.levels.insert(id);
        Ok(())
    }),
];

/// The schema's `TileMapPiece`.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub cell: IVec2,
    pub center: Vec3,
    pub kind: Option<Name>,
    pub entity: ObjectId,
    /// The LegendEntry that it is copied from, if any.
    pub entry: ObjectId,
    /// A hash of the characters in and around its cell when it was last sent `laid_out`; zero before that.
    pub surroundings: u64,
}

const PIECE: Size = Size { words: 8, refs: 0 };

impl Word for Piece {
    fn read(cell: Cell) -> Self {
        let at = |words| cell.at(Size { words, refs: 0 });
        Self {
            cell: Word::read(cell),
            center: Word::read(at(2)),
            kind: Word::read(at(4)),
            entity: Word::read(at(5)),
            entry: Word::read(at(6)),
            surroundings: cell.words[7],
        }
    }

    fn write(self, mut cell: CellMut) {
        self.cell.write(cell.again());
        self.center.write(cell.again().at(Size { words: 2, refs: 0 }));
        let rest = [self.kind.map_or(0, Name::to_word), self.entity.0, self.entry.0, self.surroundings];
        cell.words[4..8].copy_from_slice(&rest);
    }
}

/// How cells lie in a TileMap's own space.
pub(super) struct Grid {
    is_wall: bool,
    cell_size: f32,
    /// The place in the grid that is at the TileMap's position.
    origin: Vec2,
}

impl Grid {
    pub fn center(&self, cell: IVec2) -> Vec3 {
        let at = (cell.as_vec2() - self.origin) * self.cell_size;
        if self.is_wall { Vec3::new(at.x, 0.0 - at.y, 0.0) } else { Vec3::new(at.x, 0.0, at.y) }
    }

    fn cell_at(&self, point: Vec3) -> IVec2 {
        let flat = if self.is_wall { Vec2::new(point.x, -point.y) } else { point.xz() };
        (flat / self.cell_size + self.origin + 0.5).floor().as_ivec2()
    }
}

fn surroundings(rows: &[Vec<char>], cell: IVec2) -> u64 {
    let mut hasher = Xxh3Default::new();
    for near in (0..9).map(|number| cell + IVec2::new(number % 3, number / 3) - 1) {
        rows.get(near.y as usize).and_then(|row| row.get(near.x as usize)).hash(&mut hasher);
    }
    hasher.finish().max(1)
}

impl World {
    pub(super) fn grid(&self, map: ObjectId) -> Grid {
        let columns = self.columns.places.tile_map;
        let rows = self.get(map, columns.rows);
        let last_row = rows.list_len().saturating_sub(1) as f32;
        let origin = if self.is(map, columns.origin, name!("bottom_left")) {
            Vec2::new(0.0, last_row)
        } else if self.is(map, columns.origin, name!("center")) {
            let width = rows.items(Size::REF).next().map_or(0, |row| row.refs[0].text().chars().count());
            Vec2::new(width.saturating_sub(1) as f32, last_row) / 2.0
        } else {
            Vec2::ZERO
        };
        Grid {
            is_wall: self.is(map, columns.plane, name!("wall")),
            cell_size: self.get(map, columns.cell_size),
            origin,
        }
    }

    /// Row by row.
    pub(super) fn pieces(&self, map: ObjectId) -> Vec<Piece> {
        self.get(map, self.columns.places.tile_map.pieces).items(PIECE).map(Piece::read).collect()
    }

    pub(crate) fn is_rows_column(&self, column: usize) -> bool {
        column == self.columns.places.tile_map.rows.number()
    }

    /// Gives each piece another cell, keeping their order. Gives the entities of those that get none.
    pub(crate) fn move_pieces(&mut self, map: ObjectId, moved: impl Fn(IVec2) -> Option<IVec2>) -> Vec<ObjectId> {
        let (mut kept, mut left_over) = (Vec::new(), Vec::new());
        for piece in self.pieces(map) {
            match moved(piece.cell) {
                Some(cell) if cell == piece.cell => kept.push(piece),
                // It is to be told of its new cell.
                Some(cell) => kept.push(Piece { cell, surroundings: 0, ..piece }),
                None => left_over.push(piece.entity),
            }
        }
        self.set_pieces(map, kept);
        left_over
    }

    pub(super) fn set_pieces(&mut self, map: ObjectId, pieces: Vec<Piece>) {
        let mut list = Flat::default();
        pieces.into_iter().for_each(|piece| piece.write(list.push_blank(PIECE)));
        self.keep(map, self.columns.places.tile_map.pieces, Ref::from_list(list));
    }
}

impl Run<'_> {
    /// Sends `laid_out` to the pieces that are new, or around which the text has changed.
    pub fn announce_pieces(&mut self) {
        let columns = self.world.columns.places.tile_map;
        let is_due = |&map: &ObjectId| !self.world.get(map, columns.announced);
        for map in self.world.each(native!("TileMap")).filter(is_due).collect::<Vec<_>>() {
            self.world.keep(map, columns.announced, true);
            let rows = self.world.get(map, columns.rows);
            let rows: Vec<Vec<char>> = rows.items(Size::REF).map(|row| row.refs[0].text().chars().collect()).collect();
            let (mut pieces, mut news) = (self.world.pieces(map), Vec::new());
            for piece in &mut pieces {
                let now = surroundings(&rows, piece.cell);
                news.extend((std::mem::replace(&mut piece.surroundings, now) != now).then_some(*piece));
            }
            self.world.set_pieces(map, pieces);
            for piece in news {
                let mut words = [map.0, 0, 0];
                piece.cell.write(CellMut { words: &mut words[1..], refs: &mut [] });
                self.send_with_components(piece.entity, native!("laid_out"), Cell::words(&words));
            }
        }
    }
}
