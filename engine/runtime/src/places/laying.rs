//! Filling a TileMap. It knows what it has made, so after any change it makes and removes only the difference.

use std::collections::BTreeMap;

use glam::{IVec2, Vec3};
use lindwurm_base::{MAX_OBJECTS, native};
use lindwurm_program::{Blueprint, Program, Size, Value};
use lindwurm_vm::{ObjectId, Objects};

use super::tile_map::Piece;
use crate::World;
use crate::game::Run;
use crate::lifecycle::Batch;
use crate::reload::Losses;

/// A class may hold a TileMap whose legend names that class.
const MOST_NESTED: usize = 4;

/// One thing that a character stands for.
struct Source<'p> {
    blueprint: Blueprint<'p>,
    /// The LegendEntry that holds it, and its slot there.
    template: Option<(ObjectId, usize)>,
}

type Legend<'p> = BTreeMap<char, Vec<Source<'p>>>;

fn too_many() -> String {
    format!("a world holds at most {MAX_OBJECTS} objects")
}

impl World {
    fn legend<'p>(&self, program: &'p Program, map: ObjectId) -> Result<Legend<'p>, String> {
        let mut legend = Legend::from([(' ', Vec::new()), ('.', Vec::new())]);
        let Value::Map(entries) = self.value(map, self.columns.places.tile_map.legend) else { return Ok(legend) };
        for (symbol, kinds) in entries.iter().filter_map(|(key, kinds)| Some((key.as_str()?.chars().next()?, kinds))) {
            let sources = legend.entry(symbol).or_default();
            for kind in kinds.items() {
                let &Value::Class(class) = kind else { continue };
                let blueprint = Blueprint::of_class(program, class).filter(|of| !of.class.is_abstract);
                let blueprint = blueprint.ok_or_else(|| format!("`{class}` is abstract, so it cannot be spawned"))?;
                sources.push(Source { blueprint, template: None });
            }
        }
        let is_entry = |&part: &ObjectId| self.is_alive(part) && self.is_a(part, native!("LegendEntry"));
        for entry in self.ties(map).parts.iter().copied().filter(is_entry) {
            let Some(symbol) = self.text(entry, self.columns.places.entry.symbol).chars().next() else { continue };
            let source = |(slot, blueprint)| Source { blueprint, template: Some((entry, slot)) };
            legend.entry(symbol).or_default().extend(self.templates(program, entry).into_iter().map(source));
        }
        Ok(legend)
    }

    /// Each cell with each thing that is to be in it, row by row.
    fn wanted<'l, 'p>(&self, map: ObjectId, legend: &'l Legend<'p>) -> Result<Vec<(IVec2, &'l Source<'p>)>, String> {
        let (mut wanted, mut width) = (Vec::new(), None);
        for (y, row) in self.get(map, self.columns.places.tile_map.rows).items(Size::REF).enumerate() {
            let cells = row.refs[0].text().chars().count();
            if *width.get_or_insert(cells) != cells {
                return Err(format!("row {} is not as long as the first", y + 1));
            }
            for (x, symbol) in row.refs[0].text().chars().enumerate() {
                let missing = || format!("its legend has no `{symbol}`, which is in row {}", y + 1);
                let sources = legend.get(&symbol).ok_or_else(missing)?;
                wanted.extend(sources.iter().map(|source| (IVec2::new(x as i32, y as i32), source)));
                if wanted.len() > MAX_OBJECTS {
                    return Err(too_many());
                }
            }
        }
        Ok(wanted)
    }

    /// Brings what a TileMap has made into line with its text.
    pub(crate) fn lay_out(&mut self, map: ObjectId, batch: &mut Batch) {
        self.watch.levels.remove(&map);
        self.check_least(map);
        if let Err(why) = self.try_laying_out(map, batch) {
            self.complain(map, why);
        }
    }

    fn try_laying_out(&mut self, map: ObjectId, batch: &mut Batch) -> Result<(), String> {
        if self.entity_chain(map).filter(|&above| self.is_a(above, native!("TileMap"))).count() > MOST_NESTED {
            return Err(format!("tile maps can be nested only {MOST_NESTED} deep"));
        }
        let (program, grid, position) = (self.program.clone(), self.grid(map), self.columns.entity.position);
        let legend = self.legend(&program, map)?;
        let (mut old, mut in_cell) = (self.pieces(map).into_iter().peekable(), Vec::<Piece>::new());
        let (mut pieces, mut outcome) = (Vec::new(), Ok(()));
        for (cell, source) in self.wanted(map, &legend)? {
            let is_reached = |piece: &Piece| (piece.cell.y, piece.cell.x) <= (cell.y, cell.x);
            in_cell.extend(std::iter::from_fn(|| old.next_if(is_reached)));
            in_cell.extract_if(.., |piece| piece.cell != cell).for_each(|piece| self.despawn(piece.entity));
            // The key of a template's own class may change with an edit of the markup beside it.
            let (center, kind) = (grid.center(cell), Some(source.blueprint.class.named));
            let entry = source.template.map_or(ObjectId::NONE, |(entry, _)| entry);
            match in_cell.iter().position(|piece| (piece.kind, piece.entry) == (kind, entry)) {
                Some(at) => {
                    let kept = in_cell.remove(at);
                    if kept.center != center && self.is_alive(kept.entity) {
                        self.set(kept.entity, position, self.get(kept.entity, position) - kept.center + center);
                    }
                    pieces.push(Piece { center, ..kept });
                }
                None if self.object_count() >= MAX_OBJECTS => {
                    outcome = Err(too_many());
                    break;
                }
                None => {
                    let entity = self.create(&source.blueprint, map, entry, batch);
                    self.put(entity, self.get(entity, position) + center);
                    source.template.into_iter().for_each(|(entry, slot)| self.add_offspring(entry, entity, slot));
                    pieces.push(Piece { cell, center, kind, entity, entry, surroundings: 0 });
                }
            }
        }
        in_cell.into_iter().chain(old).for_each(|piece| self.despawn(piece.entity));
        self.set_pieces(map, pieces);
        self.keep(map, self.columns.places.tile_map.announced, false);
        outcome
    }

    /// Gives a new entity its place, which no edit of its class then reaches.
    pub(super) fn put(&mut self, entity: ObjectId, position: Vec3) {
        if position.is_finite() {
            let column = self.columns.entity.position;
            self.keep(entity, column, position);
            self.ties_mut(entity).given.insert(column.0);
        }
    }
}

impl World {
    /// Lays out the tile maps whose text a restore has changed, and tells of the pieces that it takes from play.
    pub(crate) fn lay_out_restored(&mut self, lost: &mut Losses) -> Vec<ObjectId> {
        let mut batch = Batch::default();
        for map in std::mem::take(&mut self.watch.levels) {
            if self.is_alive(map) && self.is_a(map, native!("TileMap")) {
                let pieces = self.pieces(map).into_iter().map(|piece| piece.entity);
                let played: Vec<_> =
                    pieces.filter(|&piece| self.is_alive(piece) && self.object(piece).changed).collect();
                self.lay_out(map, &mut batch);
                for piece in played.into_iter().filter(|&piece| !self.is_alive(piece)) {
                    lost.add(self.lost_piece(map, piece));
                }
            }
        }
        self.finish(batch)
    }

    pub(crate) fn lost_piece(&self, map: ObjectId, piece: ObjectId) -> String {
        format!("a `{}` of `{}`: its cell does not have it now", self.describe(piece), self.describe(map))
    }
}

impl Run<'_> {
    /// Lays out the tile maps whose text has changed.
    pub fn renew_levels(&mut self) {
        for map in std::mem::take(&mut self.world.watch.levels) {
            // An edit may have given it another class since.
            if self.world.is_alive(map) && self.world.is_a(map, native!("TileMap")) {
                let mut batch = Batch::default();
                self.world.lay_out(map, &mut batch);
                self.world.unstarted = self.world.finish(batch);
                self.start_spawned();
            }
        }
    }
}
