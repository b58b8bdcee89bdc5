//! Levels from text. A level knows what it has made, so after any change it makes and removes only the difference.

use std::collections::BTreeMap;

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use lindwurm_base::{MAX_OBJECTS, Name, name, native};
use lindwurm_program::{Blueprint, Size, Value};
use lindwurm_vm::{Cell, CellMut, Flat, ObjectId, Objects, Ref, Word};

use crate::game::Run;
use crate::lifecycle::Batch;
use crate::natives::Table;
use crate::world::Life;
use crate::{World, columns};

columns! {
    pub(super) struct LevelColumns for Level { rows: Ref, legend: Value, plane: Option<Name>, cell_size: f32, pieces: Ref }
}

/// A class may hold a Level whose legend names that class.
const MOST_NESTED: usize = 4;

pub(super) const NATIVES: Table = &[
    ("Level.center_of", |run, frame| {
        let (id, cell) = (run.receiver(frame)?, run.argument(frame, 1));
        run.machine.arguments(frame).give(run.world.matrix(id).transform_point3(run.world.center(id, cell)))
    }),
    ("Level.cell_at", |run, frame| {
        let (id, world) = (run.receiver(frame)?, &*run.world);
        let point = world.matrix(id).inverse().transform_point3(run.machine.arguments(frame).get(1));
        let flat = if world.is_wall(id) { Vec2::new(point.x, -point.y) } else { point.xz() };
        let cell = (flat / world.get(id, world.columns.places.level.cell_size) + 0.5).floor();
        run.machine.arguments(frame).give(cell.as_ivec2())
    }),
];

/// The schema's `LevelPiece`.
struct Piece {
    cell: IVec2,
    center: Vec3,
    kind: Option<Name>,
    entity: ObjectId,
}

const PIECE: Size = Size { words: 6, refs: 0 };

impl Word for Piece {
    fn read(cell: Cell) -> Self {
        let at = |words| cell.at(Size { words, refs: 0 });
        Self { cell: Word::read(cell), center: Word::read(at(2)), kind: Word::read(at(4)), entity: Word::read(at(5)) }
    }

    fn write(self, mut cell: CellMut) {
        self.cell.write(cell.again());
        self.center.write(cell.again().at(Size { words: 2, refs: 0 }));
        cell.words[4..6].copy_from_slice(&[self.kind.map_or(0, Name::to_word), self.entity.0]);
    }
}

impl World {
    fn is_wall(&self, level: ObjectId) -> bool {
        self.is(level, self.columns.places.level.plane, name!("wall"))
    }

    /// In the level's own space.
    fn center(&self, level: ObjectId, cell: IVec2) -> Vec3 {
        let at = cell.as_vec2() * self.get(level, self.columns.places.level.cell_size);
        if self.is_wall(level) { Vec3::new(at.x, 0.0 - at.y, 0.0) } else { Vec3::new(at.x, 0.0, at.y) }
    }

    /// Each cell with each class that is to be in it, row by row.
    fn wanted_pieces(&self, level: ObjectId) -> Result<Vec<(IVec2, Name)>, String> {
        let (columns, mut wanted) = (self.columns.places.level, Vec::new());
        let Value::Map(entries) = self.value(level, columns.legend) else { return Ok(wanted) };
        let legend: BTreeMap<_, _> = entries
            .iter()
            .filter_map(|(symbol, kinds)| Some((symbol.as_str()?.chars().next()?, kinds.items())))
            .collect();
        let mut width = None;
        for (y, row) in self.get(level, columns.rows).items(Size::REF).enumerate() {
            let cells = row.refs[0].text().chars().count();
            if *width.get_or_insert(cells) != cells {
                return Err(format!("row {} is not as long as the first", y + 1));
            }
            for (x, symbol) in row.refs[0].text().chars().enumerate() {
                let kinds = legend.get(&symbol).copied().or(matches!(symbol, ' ' | '.').then_some(&[]));
                let kinds = kinds.ok_or_else(|| format!("its legend has no `{symbol}`, which is in row {}", y + 1))?;
                let class = |kind: &Value| if let Value::Class(class) = kind { Some(*class) } else { None };
                wanted.extend(kinds.iter().filter_map(class).map(|class| (IVec2::new(x as i32, y as i32), class)));
            }
            if wanted.len() > MAX_OBJECTS {
                return Err(format!("a world holds at most {MAX_OBJECTS} objects"));
            }
        }
        Ok(wanted)
    }

    /// Brings what a level has made into line with its text.
    pub(crate) fn lay_out(&mut self, level: ObjectId, batch: &mut Batch) {
        self.watch.levels.remove(&level);
        self.check_least(level);
        let (program, columns) = (self.program.clone(), self.columns.places.level);
        let wanted = match self.wanted_pieces(level) {
            _ if self.entity_chain(level).filter(|&above| self.is_a(above, native!("Level"))).count() > MOST_NESTED => {
                return self.complain(level, format!("levels can be nested only {MOST_NESTED} deep"));
            }
            Ok(wanted) => wanted,
            Err(why) => return self.complain(level, why),
        };
        let (old, mut pieces) = (self.get(level, columns.pieces), Flat::default());
        let (mut old, mut in_cell) = (old.items(PIECE).map(Piece::read).peekable(), Vec::<Piece>::new());
        for (cell, class) in wanted {
            in_cell
                .extend(std::iter::from_fn(|| old.next_if(|piece| (piece.cell.y, piece.cell.x) <= (cell.y, cell.x))));
            in_cell.extract_if(.., |piece| piece.cell != cell).for_each(|piece| self.despawn(piece.entity));
            let (center, position) = (self.center(level, cell), self.columns.entity.position);
            let entity = match in_cell.iter().position(|piece| piece.kind == Some(class)).map(|at| in_cell.remove(at)) {
                Some(kept) => {
                    if kept.center != center && self.is_alive(kept.entity) {
                        self.set(kept.entity, position, self.get(kept.entity, position) - kept.center + center);
                    }
                    kept.entity
                }
                None if self.object_count() >= MAX_OBJECTS => {
                    self.complain(level, format!("a world holds at most {MAX_OBJECTS} objects"));
                    break;
                }
                None => {
                    let Some(blueprint) = Blueprint::of_class(&program, class).filter(|of| !of.class.is_abstract)
                    else {
                        self.complain(level, format!("`{class}` is abstract, so it cannot be spawned"));
                        continue;
                    };
                    let entity = self.create(&blueprint, level, ObjectId::NONE, batch);
                    self.put(entity, self.get(entity, position) + center);
                    entity
                }
            };
            Piece { cell, center, kind: Some(class), entity }.write(pieces.push_blank(PIECE));
        }
        in_cell.into_iter().chain(old).for_each(|piece| self.despawn(piece.entity));
        self.keep(level, columns.pieces, Ref::from_list(pieces));
    }

    /// Gives a new entity its place, which no edit of its class then reaches.
    pub(super) fn put(&mut self, entity: ObjectId, position: Vec3) {
        if position.is_finite() {
            self.keep(entity, self.columns.entity.position, position);
            self.object_mut(entity).given |= 1 << self.columns.entity.position.0;
        }
    }
}

impl Run<'_> {
    /// Lays out the levels whose text has changed.
    pub fn renew_levels(&mut self) {
        for level in std::mem::take(&mut self.world.watch.levels) {
            if self.world.find(level).is_some_and(|level| level.life != Life::Dying) {
                let mut batch = Batch::default();
                self.world.lay_out(level, &mut batch);
                self.world.unstarted = self.world.finish(batch);
                self.start_spawned();
            }
        }
    }
}
