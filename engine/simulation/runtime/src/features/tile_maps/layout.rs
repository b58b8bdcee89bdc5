//! Filling a TileMap. It knows what it has made, so after any change it makes and removes only the difference.

use std::collections::BTreeMap;

use glam::IVec2;
use lindwurm_base::{MAX_OBJECTS, Name, native};
use lindwurm_program::{Blueprint, Program, Value};
use lindwurm_vm::{ObjectId, Objects};
use lindwurm_world::Batch;

use super::Piece;
use crate::World;
use crate::features::templates::{give_position, templates_of};

/// A class may hold a TileMap whose legend names that class.
const MOST_NESTED: usize = 4;

#[derive(Debug, thiserror::Error)]
enum LayoutError {
    #[error("`{0}` is abstract, so it cannot be spawned")]
    Abstract(Name),
    #[error("row {0} is not as long as the first")]
    UnevenRow(usize),
    #[error("its legend has no `{symbol}`, which is in row {row}")]
    UnknownSymbol { symbol: char, row: usize },
    #[error("a world holds at most {MAX_OBJECTS} objects")]
    TooMany,
    #[error("tile maps can be nested only {MOST_NESTED} deep")]
    TooDeep,
}

/// One thing that a character stands for.
struct Tile<'p> {
    blueprint: Blueprint<'p>,
    /// The LegendEntry that holds it, and its slot there.
    template: Option<(ObjectId, usize)>,
}

type Legend<'p> = BTreeMap<char, Vec<Tile<'p>>>;

fn legend<'p>(world: &World, program: &'p Program, map: ObjectId) -> Result<Legend<'p>, LayoutError> {
    let (store, maps) = (&world.store, &world.features.tile_maps);
    let mut legend = Legend::from([(' ', Vec::new()), ('.', Vec::new())]);
    let Value::Map(entries) = store.value(map, maps.columns.legend) else { return Ok(legend) };
    for (key, classes) in entries.iter() {
        let Some(symbol) = key.as_str().and_then(|key| key.chars().next()) else { continue };
        let tiles = legend.entry(symbol).or_default();
        for class in classes.items() {
            let &Value::Class(class) = class else { continue };
            let blueprint = Blueprint::of_class(program, class).filter(|blueprint| !blueprint.class.is_abstract);
            tiles.push(Tile { blueprint: blueprint.ok_or(LayoutError::Abstract(class))?, template: None });
        }
    }
    for &entry in store.part_slots(map) {
        if store.is_alive(entry)
            && store.is_a(entry, native!("LegendEntry"))
            && let Some(symbol) = store.text(entry, maps.entry.symbol).chars().next()
        {
            let tile = |(slot, blueprint)| Tile { blueprint, template: Some((entry, slot)) };
            legend.entry(symbol).or_default().extend(templates_of(world, program, entry).into_iter().map(tile));
        }
    }
    Ok(legend)
}

/// Each cell with each thing that is to be in it, row by row.
fn wanted<'l, 'p>(
    world: &World,
    map: ObjectId,
    legend: &'l Legend<'p>,
) -> Result<Vec<(IVec2, &'l Tile<'p>)>, LayoutError> {
    let (mut wanted, mut width) = (Vec::new(), None);
    for (y, row) in world.store.items(map, world.features.tile_maps.columns.rows).enumerate() {
        let length = row.as_str().chars().count();
        if *width.get_or_insert(length) != length {
            return Err(LayoutError::UnevenRow(y + 1));
        }
        for (x, symbol) in row.as_str().chars().enumerate() {
            let tiles = legend.get(&symbol).ok_or(LayoutError::UnknownSymbol { symbol, row: y + 1 })?;
            wanted.extend(tiles.iter().map(|tile| (IVec2::new(x as i32, y as i32), tile)));
            if wanted.len() > MAX_OBJECTS {
                return Err(LayoutError::TooMany);
            }
        }
    }
    Ok(wanted)
}

/// Makes the pieces that a TileMap's text asks for and that it lacks. Gives those that are left over, to be removed.
pub(super) fn lay_out(world: &mut World, map: ObjectId, batch: &mut Batch) -> Vec<Piece> {
    world.store.forget_change(world.features.tile_maps.edited, map);
    world.check_minimums(map);
    try_laying_out(world, map, batch).unwrap_or_else(|why| {
        world.complain(map, why);
        Vec::new()
    })
}

fn try_laying_out(world: &mut World, map: ObjectId, batch: &mut Batch) -> Result<Vec<Piece>, LayoutError> {
    let (store, maps) = (&world.store, world.features.tile_maps);
    if store.entity_chain(map).filter(|&above| store.is_a(above, native!("TileMap"))).count() > MOST_NESTED {
        return Err(LayoutError::TooDeep);
    }
    let (program, grid, position) = (store.program().clone(), maps.grid(store, map), store.entity_columns().position);
    let legend = legend(world, &program, map)?;
    let old_pieces = store.get(map, maps.columns.pieces);
    let mut old = old_pieces.iter().peekable();
    let (mut pieces, mut in_cell, mut left_over) = (Vec::new(), Vec::<Piece>::new(), Vec::new());
    for (cell, tile) in wanted(world, map, &legend)? {
        while let Some(piece) = old.next_if(|piece| (piece.cell.y, piece.cell.x) <= (cell.y, cell.x)) {
            in_cell.push(piece);
        }
        left_over.extend(in_cell.extract_if(.., |piece| piece.cell != cell));
        // The key of a template's own class may change with an edit of the markup beside it, and its name does not.
        let (center, kind) = (grid.center(cell), Some(tile.blueprint.class.named));
        let entry = tile.template.map_or(ObjectId::NONE, |(entry, _)| entry);
        let store = &mut world.store;
        if let Some(index) = in_cell.iter().position(|piece| piece.kind == kind && piece.entry == entry) {
            let kept = in_cell.remove(index);
            if kept.center != center && store.is_alive(kept.entity) {
                store.set(kept.entity, position, store.get(kept.entity, position) - kept.center + center);
            }
            pieces.push(Piece { center, ..kept });
        } else if store.object_count() < MAX_OBJECTS {
            let entity = store.create(&tile.blueprint, map, entry, batch);
            give_position(store, entity, store.get(entity, position) + center);
            if let Some((entry, slot)) = tile.template {
                world.features.templates.add_copy(store, entry, (entity, slot));
            }
            pieces.push(Piece { cell, center, kind, entity, entry, surroundings: 0 });
        } else {
            world.complain(map, LayoutError::TooMany);
            break;
        }
    }
    left_over.extend(in_cell.into_iter().chain(old));
    world.store.set_unwatched(map, maps.columns.pieces, pieces.into_iter().collect());
    world.store.set_unwatched(map, maps.columns.announced, false);
    Ok(left_over)
}
