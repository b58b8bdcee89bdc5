//! The tiles of TileLayers that a camera can see.

use std::sync::Arc;

use glam::{Affine2, Affine3A, IVec2, IVec4, Mat3, Vec2, Vec3, Vec4, Vec4Swizzles};
use lindwurm_assets::Bitmap;
use lindwurm_base::{limit_reached, native};
use lindwurm_frame::{Camera, Instance};
use lindwurm_program::Program;
use lindwurm_vm::{List, ObjectId, schema_struct};
use lindwurm_world::tiles::{Tile, TileColumns, TileGrid, TileLayer};
use lindwurm_world::{Table, columns};
use rustc_hash::FxHashMap;

use super::Canvas;
use super::flat::{FlatKey, crop, layer_number, lift};
use super::flat_shadows::Outlines;

/// A frame does not know its picture's shape, so it has tiles for the widest screens.
pub(super) const WIDEST: f32 = 3.6;
/// A camera sees so many cells each way at most, around the one at its middle.
const FARTHEST_SEEN: i32 = 512;
/// Tiles cast shadows up to so many cells from a light.
const FARTHEST_SHADOW: i32 = 128;

schema_struct! {
    struct TileCutout { tile: i64, texture: ObjectId, region: Vec4 }
    struct TileFrame { tile: i64, shows: i64, seconds: f64 }
}

columns! {
    struct LayerColumns for TileLayer { tint: Vec4, order: i64, material: ObjectId, y_sort: bool, layer: i64, lit: bool, cast_shadow: bool }
    struct SetColumns for TileSet {
        texture: ObjectId, tile_size: IVec4, columns: i64, margin: i64, spacing: i64, offset: Vec2, cutouts: List<TileCutout>, frames: List<TileFrame>,
    }
}

/// How one tile is drawn in this frame.
#[derive(Clone, Copy)]
struct Look {
    model: u32,
    crop: Vec4,
    placement: Affine2,
}

pub(super) struct Tiles {
    columns: (TileColumns, LayerColumns, SetColumns),
    /// These are kept for their memory.
    looks: FxHashMap<Tile, Option<Look>>,
    seen: Vec<[IVec2; 2]>,
}

impl Tiles {
    pub fn new(program: &Program) -> Self {
        let columns = (TileColumns::bind(program), LayerColumns::bind(program), SetColumns::bind(program));
        Self { columns, looks: FxHashMap::default(), seen: Vec::new() }
    }
}

/// The least and the greatest cell of which a camera may see a tile that reaches `margin` metres beyond its cell.
fn seen_by(camera: &Camera, layer: &TileLayer, into_layer: Affine3A, margin: f32) -> [IVec2; 2] {
    let (_, rotation, position) = camera.world.to_scale_rotation_translation();
    let hit = |side: Vec2| {
        let point = |away: f32| {
            into_layer.transform_point3(position + rotation * (camera.half_size(away, WIDEST) * side).extend(-away))
        };
        let (near, far) = (point(0.0), point(camera.far));
        let share = near.z / (near.z - far.z);
        near.lerp(far, if (-0.01..=1.0).contains(&share) { share } else { 1.0 }).truncate()
    };
    let sides = [Vec2::ONE, Vec2::NEG_ONE, Vec2::new(1.0, -1.0), Vec2::new(-1.0, 1.0)];
    let cells = sides.into_iter().flat_map(|side| sides.map(|outward| layer.cell_at(hit(side) + outward * margin)));
    let [least, most] = cells.fold([IVec2::MAX, IVec2::MIN], |[least, most], cell| [least.min(cell), most.max(cell)]);
    let middle = layer.cell_at(hit(Vec2::ZERO));
    if (most.y.min(layer.origin.y + layer.row_count()) - least.y.max(layer.origin.y)) > 2 * FARTHEST_SEEN {
        limit_reached!("a camera shows {FARTHEST_SEEN} cells of a TileLayer each way from its middle");
    }
    [least.max(middle - FARTHEST_SEEN), most.min(middle + FARTHEST_SEEN)]
}

impl Canvas<'_> {
    pub(super) fn tile_layers(&mut self) {
        let store = self.store;
        for &id in store.live_tables(native!("TileLayer")).flat_map(Table::ids) {
            if store.is_live(id) && self.is_visible(id) {
                self.tile_layer(id, &self.scenery.tiles.columns.0.layer(store, id));
            }
        }
    }

    fn tile_layer(&mut self, id: ObjectId, layer: &TileLayer) {
        let (store, (_, columns, set)) = (self.store, self.scenery.tiles.columns);
        let mut matrix = self.scenery.motion.matrix(store, id);
        matrix.translation +=
            matrix.z_axis.normalize_or_zero() * lift(store.get(id, columns.order), store.get(id, columns.y_sort));
        let largest = |tiles| {
            let sizes = store.items(tiles, set.cutouts).map(|cutout| cutout.region.zw());
            sizes.fold(store.get(tiles, set.tile_size).xy().as_vec2(), Vec2::max).max_element()
                + store.get(tiles, set.offset).abs().max_element()
        };
        let Some(margin) = layer.tile_sets().map(largest).reduce(f32::max) else { return };
        let (mut looks, mut seen) =
            (std::mem::take(&mut self.scenery.tiles.looks), std::mem::take(&mut self.scenery.tiles.seen));
        let y_sort = store.get(id, columns.y_sort);
        looks.clear();
        seen.clear();
        let (margin, tint) =
            (margin / layer.pixels_per_meter + layer.cell_size.max_element(), store.get(id, columns.tint));
        seen.extend(self.frame.cameras.iter().map(|camera| seen_by(camera, layer, matrix.inverse(), margin)));
        for (number, &[least, most]) in seen.iter().enumerate() {
            // What is lower on the screen is drawn later, so a row of staggered columns takes two passes.
            let passes: &[_] =
                if layer.grid == TileGrid::StaggeredColumns { &[Some(false), Some(true)] } else { &[None] };
            for (y, pass) in (least.y..=most.y).flat_map(|y| passes.iter().map(move |pass| (y, *pass))) {
                for (cell, tile) in layer.tiles_in(y, least.x..=most.x) {
                    let is_drawn =
                        seen[..number].iter().any(|[least, most]| (cell.cmpge(*least) & cell.cmple(*most)).all());
                    if !is_drawn
                        && pass.is_none_or(|shifted| shifted == layer.is_shifted(cell.x))
                        && let Some(Look { model, crop, placement }) =
                            *looks.entry(tile).or_insert_with(|| self.look_of_tile(id, layer, tile))
                    {
                        let axes = Mat3::from_cols(placement.x_axis.extend(0.0), placement.y_axis.extend(0.0), Vec3::Z);
                        let world = matrix
                            * Affine3A::from_mat3_translation(
                                axes,
                                (layer.center(cell) + placement.translation).extend(0.0),
                            );
                        let foot = (layer.center(cell) - Vec2::Y * layer.cell_size.y / 2.0).extend(0.0);
                        let rank = if y_sort { matrix.transform_point3(foot).y } else { Instance::UNRANKED };
                        self.frame.instances.push(Instance { world, tint, crop, model, rank, owner: id.0 });
                    }
                }
            }
        }
        (self.scenery.tiles.looks, self.scenery.tiles.seen) = (looks, seen);
    }

    /// The tile that an animated one shows now.
    fn shown(&self, tiles: ObjectId, number: i64) -> i64 {
        let frames = self.store.items(tiles, self.scenery.tiles.columns.2.frames).filter(|frame| frame.tile == number);
        let mut left = f64::from(self.frame.time) % frames.clone().map(|frame| frame.seconds).sum::<f64>();
        let now = frames.into_iter().find(|frame| {
            left -= frame.seconds;
            left < 0.0
        });
        now.map_or(number, |frame| frame.shows)
    }

    /// A tile's picture and its region there.
    fn cutout(&self, tiles: ObjectId, number: i64) -> Option<(Arc<Bitmap>, Vec4)> {
        let (store, set) = (self.store, self.scenery.tiles.columns.2);
        let own = store.items(tiles, set.cutouts).find(|cutout| cutout.tile == number);
        let bitmap =
            self.scenery.map(store, self.assets, own.map_or(store.get(tiles, set.texture), |own| own.texture))?.bitmap;
        let (size, whole) = (store.get(tiles, set.tile_size).xy().as_vec2(), bitmap.size().truncate().as_vec2());
        let [margin, spacing] = [set.margin, set.spacing].map(|column| store.get(tiles, column) as f32);
        let fitting = (whole - margin + spacing) / (size + spacing);
        let fitting = match store.get(tiles, set.columns) {
            0 => fitting.as_i64vec2(),
            columns => fitting.ceil().as_i64vec2().with_x(columns.min(1 << 20)),
        };
        let fitting = fitting.max(glam::I64Vec2::ONE);
        let corner = margin + Vec2::new((number % fitting.x) as f32, (number / fitting.x) as f32) * (size + spacing);
        let region = match own {
            Some(own) if own.region.zw() == Vec2::ZERO => (Vec2::ZERO, whole).into(),
            Some(own) => own.region,
            None => (number < fitting.element_product()).then(|| (corner, size).into())?,
        };
        Some((bitmap, region))
    }

    fn look_of_tile(&mut self, id: ObjectId, layer: &TileLayer, tile: Tile) -> Option<Look> {
        let (tiles, number) = layer.set_of(tile)?;
        let (bitmap, region) = self.cutout(tiles, self.shown(tiles, number))?;
        let (mut placement, mut crop) = (layer.placement(tile, tiles, region.zw()), crop(region, &bitmap));
        // A mirrored square would be drawn apart from the others, and so out of order.
        if placement.matrix2.determinant() < 0.0 {
            placement.matrix2.x_axis *= -1.0;
            (crop.x, crop.z) = (crop.x + crop.z, -crop.z);
        }
        let (store, columns) = (self.store, self.scenery.tiles.columns.1);
        let key = FlatKey {
            crisp: true,
            is_sorted: store.get(id, columns.y_sort),
            is_lit: store.get(id, columns.lit),
            layer: layer_number(store.get(id, columns.layer)),
            material: store.get(id, columns.material),
            ..FlatKey::default()
        };
        Some(Look { model: self.flat_model(key, Some(&bitmap)), crop, placement })
    }

    /// Adds the outlines of the tiles that block light, within a square around a point of the scene.
    pub(super) fn solid_tiles_near(&self, point: Vec2, range: f32, outlines: &mut Outlines) {
        let (store, (all, columns, _)) = (self.store, self.scenery.tiles.columns);
        for id in store.each(native!("TileLayer")).filter(|&id| store.get(id, columns.cast_shadow)) {
            let (layer, matrix) = (all.layer(store, id), self.scenery.motion.matrix(store, id));
            let (shapes, corners, into_layer) = (layer.shapes(), layer.corners(), matrix.inverse());
            let cell_at = |side: Vec2| {
                layer.cell_at(
                    into_layer.transform_point3((point + side * range).extend(matrix.translation.z)).truncate(),
                )
            };
            let cells = [Vec2::ONE, Vec2::NEG_ONE, Vec2::new(1.0, -1.0), Vec2::new(-1.0, 1.0)].map(cell_at);
            let middle = cell_at(Vec2::ZERO);
            let least = (cells.into_iter().fold(IVec2::MAX, IVec2::min) - 1).max(middle - FARTHEST_SHADOW);
            let most = (cells.into_iter().fold(IVec2::MIN, IVec2::max) + 1).min(middle + FARTHEST_SHADOW);
            for (cell, tile) in (least.y..=most.y).flat_map(|y| layer.tiles_in(y, least.x..=most.x)) {
                let placed = |from_center: Vec2| {
                    matrix.transform_point3((layer.center(cell) + from_center).extend(0.0)).truncate()
                };
                if let Some(own) = shapes.get(&tile.number())
                    && let Some((tiles, number)) = layer.set_of(tile)
                    && let Some((_, region)) = self.cutout(tiles, number)
                {
                    let placement = layer.placement(tile, tiles, region.zw());
                    let in_cell =
                        |&pixel: &Vec2| placement.transform_point2((pixel / region.zw() - 0.5) * Vec2::new(1.0, -1.0));
                    for outline in own {
                        outlines.push(outline.iter().map(in_cell).map(placed));
                    }
                } else if layer.is_solid(tile) {
                    outlines.push(corners.iter().copied().map(placed));
                }
            }
        }
    }
}
