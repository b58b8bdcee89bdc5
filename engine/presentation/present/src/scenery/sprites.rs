//! The scene's Sprites.

use std::sync::Arc;

use glam::{Affine3A, IVec2, IVec4, Vec2, Vec4, Vec4Swizzles};
use lindwurm_assets::{Bitmap, Opacity};
use lindwurm_base::{SHARE, limit_reached, native, on_all_cores};
use lindwurm_frame::Instance;
use lindwurm_program::Program;
use lindwurm_vm::ObjectId;
use lindwurm_world::{MatrixReader, ParentCache, Table, columns};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Canvas;
use super::atlas::Atlas;
use super::flat::{FlatKey, Place, Square, crop, layer_number};

/// A frame with so many things in it draws a Sprite once, whatever its `copies`.
const MOST_FOR_COPIES: usize = 2_000_000;
/// Fewer Sprites than this are not worth an atlas.
const LEAST_FOR_AN_ATLAS: usize = 64;
/// In place of the number of a look.
const UNSHOWN: u32 = u32::MAX;

columns! {
    struct SpriteColumns for Sprite {
        texture: ObjectId, region: Vec4, grid: IVec4, frame: i64, size: Vec2, pixels_per_meter: f32, pivot: Vec2, flip_x: bool,
        flip_y: bool, copies: IVec4, tint: Vec4, crisp: bool, order: i64, material: ObjectId, y_sort: bool, layer: i64, lit: bool,
    }
}

/// What Sprites with one texture and one key share.
struct Look {
    key: FlatKey,
    /// Its own, or a page of the atlas.
    bitmap: Arc<Bitmap>,
    /// Of its own picture in that.
    corner: Vec2,
    pixels: Vec2,
    may_be_packed: bool,
    model: u32,
}

pub(super) struct Sprites {
    columns: SpriteColumns,
    atlas: Atlas,
    /// These are kept for their memory.
    looks: Vec<Look>,
    numbers: FxHashMap<(ObjectId, FlatKey), u32>,
    /// Table after table.
    looks_by_row: Vec<u32>,
}

impl Sprites {
    pub fn new(program: &Program) -> Self {
        let (atlas, looks, numbers, looks_by_row) = Default::default();
        Self { columns: SpriteColumns::bind(program), atlas, looks, numbers, looks_by_row }
    }
}

impl Canvas<'_> {
    pub(super) fn sprites(&mut self, matrices: &MatrixReader) {
        let store = self.store;
        for rows in store.live_tables(native!("Sprite")) {
            self.find_looks(rows, matrices);
        }
        let Sprites { atlas, looks, looks_by_row, .. } = &mut self.scenery.sprites;
        // Blended sprites are drawn in order, so each change of texture would take a call of its own.
        if looks_by_row.len() >= LEAST_FOR_AN_ATLAS && looks.iter().filter(|look| look.may_be_packed).count() > 1 {
            atlas.take_in(looks.iter().filter(|look| look.may_be_packed).map(|look| &look.bitmap));
            for look in looks.iter_mut().filter(|look| look.may_be_packed) {
                if let Some((page, corner)) = atlas.find(&look.bitmap) {
                    look.bitmap = page;
                    look.corner = corner.as_vec2();
                    look.key = FlatKey { is_sheet: true, is_sorted: true, ..look.key };
                }
            }
        }
        atlas.forget_dropped();
        let (mut looks, mut by_row) = (std::mem::take(looks), std::mem::take(looks_by_row));
        for look in &mut looks {
            look.model = self.flat_model(look.key, Some(&look.bitmap));
        }
        let mut rest = &by_row[..];
        for rows in store.live_tables(native!("Sprite")) {
            let own = rest.split_off(..rows.ids().len()).unwrap_or_default();
            self.place_sprites(rows, matrices, &looks, own);
        }
        looks.clear();
        by_row.clear();
        let sprites = &mut self.scenery.sprites;
        sprites.numbers.clear();
        sprites.looks = looks;
        sprites.looks_by_row = by_row;
    }

    fn find_looks(&mut self, rows: &Table, matrices: &MatrixReader) {
        let columns = self.scenery.sprites.columns;
        let (texture, material) = (rows.values(columns.texture), rows.values(columns.material));
        let (crisp, y_sort, lit) = (rows.values(columns.crisp), rows.values(columns.y_sort), rows.values(columns.lit));
        let (grid, region) = (rows.values(columns.grid), rows.values(columns.region));
        let (tint, layer) = (rows.values(columns.tint), rows.values(columns.layer));
        let (mut last, mut above) = (None, ParentCache::default());
        for (row, &id) in rows.ids().iter().enumerate() {
            let key = FlatKey {
                crisp: crisp.at(row),
                is_sheet: grid.at(row).xy() != IVec2::ONE || region.at(row).zw() != Vec2::ZERO,
                is_sorted: y_sort.at(row) || tint.at(row).w < 1.0 && material.at(row) == ObjectId::NONE,
                is_lit: lit.at(row),
                layer: layer_number(layer.at(row)),
                material: material.at(row),
                ..FlatKey::default()
            };
            let key = (texture.at(row), key);
            let number = match last {
                Some((known, number)) if known == key => number,
                _ if let Some(&number) = self.scenery.sprites.numbers.get(&key) => last.insert((key, number)).1,
                // What does not show must not have its picture fetched.
                _ if matrices.entity_of(id, &mut above).is_none() => UNSHOWN,
                _ => self.add_look(key.0, key.1),
            };
            self.scenery.sprites.looks_by_row.push(number);
        }
    }

    fn add_look(&mut self, texture: ObjectId, key: FlatKey) -> u32 {
        let (map, is_made) = (self.scenery.map(self.store, self.assets, texture), self.scenery.made(texture).is_some());
        let Sprites { atlas, looks, numbers, .. } = &mut self.scenery.sprites;
        let number = map.map_or(UNSHOWN, |map| {
            let key = FlatKey { crisp: key.crisp || map.crisp, ..key };
            let least_blended = if key.crisp { Opacity::SeeThrough } else { Opacity::Holes };
            let may_be_packed = !is_made
                && !self.store.is_live(key.material)
                && atlas.opacity_if_small(&map.bitmap).is_some_and(|opacity| key.is_sorted || opacity >= least_blended);
            let pixels = map.bitmap.size().truncate().as_vec2();
            looks.push(Look { key, bitmap: map.bitmap, corner: Vec2::ZERO, pixels, may_be_packed, model: 0 });
            looks.len() as u32 - 1
        });
        numbers.insert((texture, key), number);
        number
    }

    fn place_sprites(&mut self, rows: &Table, matrices: &MatrixReader, looks: &[Look], by_row: &[u32]) {
        let (columns, ids) = (self.scenery.sprites.columns, rows.ids());
        let (grid, region, frame) =
            (rows.values(columns.grid), rows.values(columns.region), rows.values(columns.frame));
        let (size, density, pivot) =
            (rows.values(columns.size), rows.values(columns.pixels_per_meter), rows.values(columns.pivot));
        let (flips, tint) = ([columns.flip_x, columns.flip_y].map(|flip| rows.values(flip)), rows.values(columns.tint));
        let (order, y_sort, copies) =
            (rows.values(columns.order), rows.values(columns.y_sort), rows.values(columns.copies));
        let described = |above: &mut ParentCache, row: usize| -> Option<(Square, Place, u32, [Vec4; 2])> {
            let (look, place) = (looks.get(by_row[row] as usize)?, matrices.entity_of(ids[row], above)?);
            let (grid, region) = (grid.at(row).xy().max(IVec2::ONE).as_i64vec2(), region.at(row));
            let pixels = if region.zw() == Vec2::ZERO { look.pixels } else { region.zw() } / grid.as_vec2();
            let cell = match frame.at(row) {
                0 => Vec2::ZERO,
                frame => Vec2::new(frame.rem_euclid(grid.x) as f32, frame.div_euclid(grid.x).rem_euclid(grid.y) as f32),
            };
            let first = (region.xy() + cell * pixels).clamp(Vec2::ZERO, look.pixels);
            let within = pixels.min(look.pixels - first);
            let mut shown = crop((look.corner + first, within).into(), &look.bitmap);
            let mut size = if size.at(row) == Vec2::ZERO { pixels / density.at(row) } else { size.at(row) };
            let mut pivot = pivot.at(row);
            // What a region has past its picture's edge is left out, and the rest stays where it is.
            if within != pixels {
                let share = (within / pixels).max(Vec2::splat(1e-6));
                size *= share;
                pivot = Vec2::new(pivot.x / share.x, 1.0 - (1.0 - pivot.y) / share.y);
            }
            for axis in (0..2).filter(|&axis| flips[axis].at(row)) {
                shown[axis] += shown[axis + 2];
                shown[axis + 2] = -shown[axis + 2];
                pivot[axis] = 1.0 - pivot[axis];
            }
            Some((
                Square { size, pivot, order: order.at(row), y_sort: y_sort.at(row), turn: by_row[row] },
                place,
                look.model,
                [tint.at(row), shown],
            ))
        };
        let (first, instances) = (self.frame.instances.len(), &mut self.frame.instances);
        if (0..ids.len()).all(|row| copies.at(row).xy() == IVec2::ONE) {
            let instance = |above: &mut ParentCache, row| match described(above, row) {
                Some((square, place, model, look)) => square.instance(place, model, look),
                None => Instance::new(0, UNSHOWN, Affine3A::ZERO, Vec4::ZERO),
            };
            let placed = (0..ids.len()).into_par_iter().with_min_len(SHARE).map_init(ParentCache::default, instance);
            on_all_cores(ids.len(), || instances.par_extend(placed));
            instances.extract_if(first.., |instance| instance.model == UNSHOWN).for_each(drop);
            return;
        }
        let mut above = ParentCache::default();
        for (row, (square, place, model, look)) in
            (0..ids.len()).filter_map(|row| Some((row, described(&mut above, row)?)))
        {
            let most = if instances.len() < MOST_FOR_COPIES { 256 } else { 1 };
            if copies.at(row).xy().max_element() > most {
                limit_reached!(
                    "a Sprite has at most 256 `copies` each way, and none in a frame of {MOST_FOR_COPIES} models"
                );
            }
            let copies = copies.at(row).xy().clamp(IVec2::ONE, IVec2::splat(most));
            for copy in (0..copies.y).flat_map(|y| (0..copies.x).map(move |x| IVec2::new(x, y))) {
                let pivot = square.pivot * copies.as_vec2() - copy.as_vec2();
                instances.push(Square { pivot, ..square }.instance(place, model, look));
            }
        }
    }
}
