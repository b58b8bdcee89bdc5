//! TileMaps: levels that are drawn as text. The entities that one makes for its cells are its pieces.

mod alignment;
mod cells;
mod layout;

use std::hash::{Hash, Hasher};

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use lindwurm_base::StableHasher;
use lindwurm_base::{Name, native, schema_enum};
use lindwurm_program::Value;
use lindwurm_vm::{Enum, List, ObjectId, Objects, Text, Work, schema_struct};
use lindwurm_world::{Batch, Binder, Change, ClassFlags, Store, Subject, Topic, Watch, columns};
use xxhash_rust::xxh3::xxh3_64;

pub(crate) use self::cells::CellIndex;
use crate::World;
use crate::bindings::Errors;
use crate::feature::{BuiltChild, ClassHooks, Declaration, Feature};
use crate::native::{Existing, Native, native_fn};
use crate::reload::Reload;
use crate::run::Run;

schema_enum! {
    enum Plane { Ground, Wall }
    enum Origin { TopLeft, BottomLeft, Center }
}

schema_struct! {
    struct Piece {
        cell: IVec2,
        center: Vec3,
        kind: Option<Name>,
        entity: ObjectId,
        /// The LegendEntry that it is copied from, if any.
        entry: ObjectId,
        /// A hash of the characters in and around its cell when it was last sent `laid_out`; zero before that.
        surroundings: i64,
    }
}

columns! {
    struct TileMapColumns for TileMap {
        rows: List<Text>, legend: Value, plane: Enum<Plane>, origin: Enum<Origin>, cell_size: f32, pieces: List<Piece>,
        announced: bool,
    }
    struct LegendEntryColumns for LegendEntry { symbol: Text }
}

#[derive(Clone, Copy)]
pub struct TileMaps {
    columns: TileMapColumns,
    entry: LegendEntryColumns,
    /// The maps that are to be laid out again.
    edited: Topic,
}

impl Feature for TileMaps {
    const DECLARATION: Declaration = Declaration {
        natives: NATIVES,
        classes: &[ClassHooks {
            build_children: Some(|world, map, batch| _ = layout::lay_out(world, map, batch)),
            built_children: Some(pieces_by_key),
            before_edit: Some(alignment::realign),
            ..ClassHooks::of("TileMap")
        }],
        before_bindings: Some(announce_pieces),
        after_bindings: Some(lay_out_edited),
        content_restored: Some(lay_out_restored),
        ..Declaration::EMPTY
    };

    fn bind(binder: &mut Binder) -> Self {
        binder.flag_class("TileMap", ClassFlags::BUILDS_CHILDREN);
        let edits = [
            Watch(Change::Arrival("TileMap"), Subject::Itself),
            Watch(Change::Write("TileMap", &["rows", "legend", "plane", "origin", "cell_size"]), Subject::Itself),
        ];
        Self {
            columns: TileMapColumns::bind(binder.program()),
            entry: LegendEntryColumns::bind(binder.program()),
            edited: binder.topic(None, &edits),
        }
    }
}

const NATIVES: &[Native] = &[
    native_fn!("TileMap.center_of", |run, _, this: Existing, cell: IVec2| -> Vec3 {
        let store = &run.world.store;
        store.matrix(this).transform_point3(run.world.features.tile_maps.grid(store, this).center(cell))
    }),
    native_fn!("TileMap.cell_at", |run, _, this: Existing, point: Vec3| -> IVec2 {
        let store = &run.world.store;
        run.world.features.tile_maps.grid(store, this).cell_at(store.matrix(this).inverse().transform_point3(point))
    }),
    native_fn!("TileMap.cell_of", |run, _, this: Existing, entity: ObjectId| -> Option<IVec2> {
        let World { store, features, caches, .. } = &mut *run.world;
        caches.cells.of(store, this, store.get(this, features.tile_maps.columns.pieces), entity)
    }),
    native_fn!("TileMap.refresh", |run, frame, this: Existing| {
        let (store, maps) = (&mut run.world.store, run.world.features.tile_maps);
        let pieces: List<_> =
            store.items(this, maps.columns.pieces).map(|piece| Piece { surroundings: 0, ..piece }).collect();
        frame.spend(Work::Turns(8 * pieces.len()));
        store.set_unwatched(this, maps.columns.pieces, pieces);
        store.note(maps.edited, this);
    }),
];

/// How cells lie in a TileMap's own space.
struct Grid {
    plane: Plane,
    cell_size: f32,
    /// The place in the grid that is at the TileMap's position.
    origin: Vec2,
}

impl Grid {
    fn center(&self, cell: IVec2) -> Vec3 {
        let at = (cell.as_vec2() - self.origin) * self.cell_size;
        match self.plane {
            Plane::Ground => Vec3::new(at.x, 0.0, at.y),
            // Subtracting from zero gives no negative zero.
            Plane::Wall => Vec3::new(at.x, 0.0 - at.y, 0.0),
        }
    }

    fn cell_at(&self, point: Vec3) -> IVec2 {
        let flat = match self.plane {
            Plane::Ground => point.xz(),
            Plane::Wall => Vec2::new(point.x, -point.y),
        };
        (flat / self.cell_size + self.origin + 0.5).floor().as_ivec2()
    }
}

impl TileMaps {
    fn grid(&self, store: &Store, map: ObjectId) -> Grid {
        let rows = store.get(map, self.columns.rows);
        let last_row = rows.len().saturating_sub(1) as f32;
        let origin = match store.word(map, self.columns.origin) {
            Origin::TopLeft => Vec2::ZERO,
            Origin::BottomLeft => Vec2::new(0.0, last_row),
            Origin::Center => {
                let width = rows.get(0).map_or(0, |row| row.as_str().chars().count());
                Vec2::new(width.saturating_sub(1) as f32, last_row) / 2.0
            }
        };
        Grid { plane: store.word(map, self.columns.plane), cell_size: store.get(map, self.columns.cell_size), origin }
    }

    /// By age. An edit may have given one another class since, and some may be dead.
    fn take_edited(&self, store: &mut Store) -> Vec<ObjectId> {
        let mut maps: Vec<_> = std::iter::from_fn(|| store.take_changed(self.edited)).collect();
        maps.sort_unstable();
        maps
    }
}

impl Piece {
    fn key(&self) -> u64 {
        xxh3_64(format!("{} {:?}", self.cell, self.kind).as_bytes())
    }
}

fn pieces_by_key(world: &World, map: ObjectId) -> Vec<BuiltChild> {
    world.store.items(map, world.features.tile_maps.columns.pieces).map(|piece| (piece.key(), piece.entity)).collect()
}

fn is_tile_map(store: &Store, id: ObjectId) -> bool {
    store.is_alive(id) && store.is_a(id, native!("TileMap"))
}

/// Bindings may have changed the maps' text.
fn lay_out_edited(run: &mut Run, errors: Errors) {
    let maps = run.world.features.tile_maps.take_edited(&mut run.world.store);
    for &map in &maps {
        if is_tile_map(&run.world.store, map) {
            let mut batch = Batch::default();
            for piece in layout::lay_out(run.world, map, &mut batch) {
                run.world.store.despawn(piece.entity);
            }
            let created = run.world.finish(batch);
            run.start_with_bindings(created);
        }
    }
    if !maps.is_empty() {
        announce_pieces(run, errors);
    }
}

/// A restore lays maps out at once, so that it can tell of the pieces that it takes from play.
fn lay_out_restored(reload: &mut Reload) {
    let mut batch = Batch::default();
    for map in reload.world.features.tile_maps.take_edited(&mut reload.world.store) {
        if is_tile_map(&reload.world.store, map) && !reload.is_removed(map) {
            for piece in layout::lay_out(reload.world, map, &mut batch) {
                remove_piece(reload, map, piece);
            }
        }
    }
    reload.add_created(batch);
}

fn remove_piece(reload: &mut Reload, map: ObjectId, piece: Piece) {
    let store = &reload.world.store;
    let (kind, title) = (piece.kind.map_or("", Name::bare), store.describe(map));
    if !store.is_alive(piece.entity) {
        reload.lose(format!("that a `{kind}` of `{title}` was despawned: its cell does not have it now"));
    } else if store.is_modified(piece.entity) {
        reload.lose(format!("a `{kind}` of `{title}`: its cell does not have it now"));
    }
    reload.remove_built(map, (piece.key(), piece.entity));
}

fn surroundings(rows: &[Vec<char>], cell: IVec2) -> i64 {
    let mut hasher = StableHasher::default();
    for near in (0..9).map(|number| cell + IVec2::new(number % 3, number / 3) - 1) {
        rows.get(near.y as usize).and_then(|row| row.get(near.x as usize)).hash(&mut hasher);
    }
    hasher.finish().max(1) as i64
}

/// Sends `laid_out` to the pieces that are new, or around which the text has changed. It waits until they have started.
fn announce_pieces(run: &mut Run, errors: Errors) {
    if errors == Errors::Ignore {
        return;
    }
    let (store, columns) = (&run.world.store, run.world.features.tile_maps.columns);
    for map in store.each(native!("TileMap")).filter(|&map| !store.get(map, columns.announced)).collect::<Vec<_>>() {
        let store = &mut run.world.store;
        store.set_unwatched(map, columns.announced, true);
        let rows: Vec<Vec<char>> = store.items(map, columns.rows).map(|row| row.as_str().chars().collect()).collect();
        let (mut pieces, mut changed) = (store.items(map, columns.pieces).collect::<Vec<_>>(), Vec::new());
        for piece in &mut pieces {
            let now = surroundings(&rows, piece.cell);
            if piece.surroundings != now {
                piece.surroundings = now;
                changed.push(*piece);
            }
        }
        store.set_unwatched(map, columns.pieces, pieces.into_iter().collect());
        for piece in changed {
            run.send_fields(piece.entity, native!("laid_out"), LaidOut { map, cell: piece.cell });
        }
    }
}

schema_struct! { struct LaidOut { map: ObjectId, cell: IVec2 } }
