//! Sprites, rectangles, text and lines.

use std::sync::{Arc, LazyLock};

use glam::{Affine3A, IVec2, IVec4, Quat, Vec2, Vec3, Vec4, Vec4Swizzles};
use lindwurm_assets::{Bitmap, Map, Mesh, Shape};
use lindwurm_base::{Name, limit_reached, native};
use lindwurm_frame::{Instance, Line, Material, MaterialMap, Shading};
use lindwurm_program::{Program, Value};
use lindwurm_ui::{Align, Lettering, SignStyle};
use lindwurm_vm::{Enum, ObjectId, Text};
use lindwurm_world::{MatrixReader, ParentCache, Table, columns};
use rustc_hash::FxHashMap;

use super::Canvas;

/// A frame with so many things in it draws a Sprite once, whatever its `copies`.
const MOST_FOR_COPIES: usize = 2_000_000;
pub(super) const METRES_TO_AN_ORDER: f32 = 0.001;
/// In how many steps a corner's radius goes from none to half of a side.
const RADIUS_STEPS: f32 = 255.0;

columns! {
    struct SpriteColumns for Sprite {
        texture: ObjectId, region: Vec4, grid: IVec4, frame: i64, size: Vec2, pixels_per_meter: f32, pivot: Vec2, flip_x: bool,
        flip_y: bool, copies: IVec4, tint: Vec4, crisp: bool, order: i64, material: ObjectId,
    }
    struct RectangleColumns for Rectangle { size: Vec2, corner_radius: f32, pivot: Vec2, color: Vec4, order: i64 }
    struct TextColumns for Text {
        text: Text, size: f32, color: Vec4, font: ObjectId, text_align: Enum<Align>, width: f32, billboard: bool, order: i64,
    }
    struct LineColumns for Line { points: Value, closed: bool, color: Vec4, width: f32, on_top: bool }
}

#[derive(Clone, Copy)]
pub(super) struct Columns {
    sprite: SpriteColumns,
    rectangle: RectangleColumns,
    text: TextColumns,
    line: LineColumns,
}

impl Columns {
    pub fn bind(program: &Program) -> Self {
        Self {
            sprite: SpriteColumns::bind(program),
            rectangle: RectangleColumns::bind(program),
            text: TextColumns::bind(program),
            line: LineColumns::bind(program),
        }
    }
}

/// All in which two flat things must agree to be drawn together.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct FlatKey {
    /// The address of its bitmap.
    bitmap: usize,
    crisp: bool,
    billboard: bool,
    is_lettering: bool,
    /// Of its corners along each side, in [`RADIUS_STEPS`].
    radii: [u8; 2],
    material: ObjectId,
}

/// An entity and its matrix.
type Place = (ObjectId, Affine3A);

/// The meshes of rounded Rectangles by their radii, each with whether this frame has shown it.
pub(super) type Rounded = FxHashMap<[u8; 2], (Arc<Mesh>, bool)>;

/// A region in pixels as a share of its picture. It is a hair smaller, or its neighbours' pixels would show at the edges.
pub(super) fn crop(region: Vec4, bitmap: &Bitmap) -> Vec4 {
    const HAIR: f32 = 0.004;
    (region + Vec4::new(HAIR, HAIR, -2.0 * HAIR, -2.0 * HAIR))
        / bitmap.size().truncate().as_vec2().extend(0.0).extend(0.0).xyxy()
}

impl Canvas<'_> {
    pub(super) fn flat_things(&mut self, matrices: &MatrixReader) {
        self.each_shown(matrices, native!("Sprite"), Self::sprite);
        self.each_shown(matrices, native!("Rectangle"), Self::rectangle);
        self.each_shown(matrices, native!("Text"), Self::text);
        self.each_shown(matrices, native!("Line"), Self::line);
        self.scenery.signs.end_frame();
        self.scenery.rounded.retain(|_, (_, is_shown)| std::mem::take(is_shown));
    }

    fn quad(&mut self, radii: [u8; 2]) -> Arc<Mesh> {
        static SHARP: LazyLock<Arc<Mesh>> = LazyLock::new(|| Shape::Quad.mesh().into());
        if radii == [0, 0] {
            return SHARP.clone();
        }
        let make = || (Mesh::rounded_quad(Vec2::from(radii.map(f32::from)) / RADIUS_STEPS / 2.0).into(), true);
        let (mesh, is_shown) = self.scenery.rounded.entry(radii).or_insert_with(make);
        *is_shown = true;
        mesh.clone()
    }

    fn each_shown(&mut self, matrices: &MatrixReader, class: Name, mut draw: impl FnMut(&mut Self, ObjectId, Place)) {
        let mut above = ParentCache::default();
        for &id in self.store.live_tables(class).flat_map(Table::ids) {
            if let Some(place) = matrices.entity_of(id, &mut above) {
                draw(self, id, place);
            }
        }
    }

    pub(super) fn tile_model(&mut self, bitmap: &Arc<Bitmap>, material: ObjectId) -> u32 {
        self.flat_model(FlatKey { crisp: true, material, ..FlatKey::default() }, Some(bitmap))
    }

    fn flat_model(&mut self, key: FlatKey, bitmap: Option<&Arc<Bitmap>>) -> u32 {
        let key = FlatKey { bitmap: bitmap.map_or(0, |bitmap| Arc::as_ptr(bitmap).addr()), ..key };
        self.scenery.added.flat.get(&key).copied().unwrap_or_else(|| {
            let mut material = self.material(key.material);
            if !self.store.is_live(key.material) {
                let FlatKey { billboard, is_lettering, .. } = key;
                material =
                    Material { shading: Shading::Unlit, cast_shadow: false, billboard, is_lettering, ..material };
                self.frame.passes[material.passes.start].state.culls = false;
            }
            material.maps[MaterialMap::Diffuse as usize] =
                bitmap.map(|it| Map { bitmap: it.clone(), crisp: key.crisp, repeats: false });

            let material = self.add_material(material);
            self.frame.submesh_materials.push(material);
            let quad = self.quad(key.radii);
            let model = self.frame.add_model(quad);
            self.scenery.added.flat.insert(key, model);
            model
        })
    }

    fn square(
        &mut self,
        (owner, matrix): Place,
        key: FlatKey,
        bitmap: Option<&Arc<Bitmap>>,
        (size, pivot, order): (Vec2, Vec2, i64),
        [tint, crop]: [Vec4; 2],
    ) {
        let model = self.flat_model(key, bitmap);
        let middle = ((0.5 - pivot) * size).extend(0.0);
        let mut matrix = matrix * Affine3A::from_scale_rotation_translation(size.extend(1.0), Quat::IDENTITY, middle);
        matrix.translation += matrix.z_axis.normalize_or_zero() * order as f32 * METRES_TO_AN_ORDER;
        self.frame.instances.push(Instance { world: matrix, tint, crop, model, owner: owner.0 });
    }

    fn sprite(&mut self, id: ObjectId, at: Place) {
        let (store, columns) = (self.store, self.scenery.flat.sprite);
        let texture = store.get(id, columns.texture);
        if !self.scenery.added.maps.contains_key(&texture) {
            self.scenery.added.maps.insert(texture, self.scenery.map(store, self.assets, texture));
        }
        let Some(map) = self.scenery.added.maps[&texture].clone() else { return };
        let (grid, region) =
            (store.get(id, columns.grid).xy().as_i64vec2().max(glam::I64Vec2::ONE), store.get(id, columns.region));
        let frame = store.get(id, columns.frame).rem_euclid(grid.x * grid.y);
        let pixels = if region.zw() == Vec2::ZERO { map.bitmap.size().truncate().as_vec2() } else { region.zw() }
            / grid.as_vec2();
        let shown = crop(
            (region.xy() + Vec2::new((frame % grid.x) as f32, (frame / grid.x) as f32) * pixels, pixels).into(),
            &map.bitmap,
        );
        let (mut corner, mut extent) = (shown.xy(), shown.zw());
        let mut pivot = store.get(id, columns.pivot);
        for axis in [(0, columns.flip_x), (1, columns.flip_y)]
            .into_iter()
            .filter_map(|(axis, flip)| store.get(id, flip).then_some(axis))
        {
            corner[axis] += extent[axis];
            extent[axis] = -extent[axis];
            pivot[axis] = 1.0 - pivot[axis];
        }
        let given = Some(store.get(id, columns.size)).filter(|size| *size != Vec2::ZERO);
        let size = given.unwrap_or(pixels / store.get(id, columns.pixels_per_meter));
        let (crisp, order) = (map.crisp || store.get(id, columns.crisp), store.get(id, columns.order));
        let key = FlatKey { crisp, material: store.get(id, columns.material), ..FlatKey::default() };
        let most = if self.frame.instances.len() < MOST_FOR_COPIES { 256 } else { 1 };
        if store.get(id, columns.copies).xy().max_element() > most {
            limit_reached!(
                "a Sprite has at most 256 `copies` each way, and none in a frame of {MOST_FOR_COPIES} models"
            );
        }
        let copies = store.get(id, columns.copies).xy().clamp(IVec2::ONE, IVec2::splat(most));
        for copy in (0..copies.y).flat_map(|y| (0..copies.x).map(move |x| IVec2::new(x, y))) {
            let place = (size, pivot * copies.as_vec2() - copy.as_vec2(), order);
            self.square(at, key, Some(&map.bitmap), place, [store.get(id, columns.tint), (corner, extent).into()]);
        }
    }

    fn rectangle(&mut self, id: ObjectId, at: Place) {
        let (store, columns) = (self.store, self.scenery.flat.rectangle);
        let place = (store.get(id, columns.size), store.get(id, columns.pivot), store.get(id, columns.order));
        let half = place.0.abs() / 2.0;
        let radius = store.get(id, columns.corner_radius).min(half.min_element());
        let radii = (radius / half * RADIUS_STEPS).round().to_array().map(|steps| steps as u8);
        self.square(
            at,
            FlatKey { radii, ..FlatKey::default() },
            None,
            place,
            [store.get(id, columns.color), Vec4::ZERO],
        );
    }

    fn text(&mut self, id: ObjectId, at: Place) {
        let (store, columns) = (self.store, self.scenery.flat.text);
        let (signs, metres) = (&mut self.scenery.signs, store.get(id, columns.size) / Lettering::LINE_PIXELS);
        let style = SignStyle {
            font: signs.font(store, self.assets, store.get(id, columns.font)),
            align: store.word(id, columns.text_align),
            wraps_at: Some(store.get(id, columns.width)).filter(|&width| width > 0.0).map(|it| (it / metres) as u16),
        };
        let Some(picture) = signs.picture(store.text(id, columns.text), style) else { return };
        let key = FlatKey { billboard: store.get(id, columns.billboard), is_lettering: true, ..FlatKey::default() };
        let pivot = match style.align {
            Align::Left => Vec2::new(0.0, 0.5),
            Align::Center => Vec2::splat(0.5),
            Align::Right => Vec2::new(1.0, 0.5),
        };
        let size = picture.size().truncate().as_vec2() * metres;
        let look = [store.get(id, columns.color), Vec4::new(0.0, 0.0, 1.0, 1.0)];
        self.square(at, key, Some(&picture), (size, pivot, store.get(id, columns.order)), look);
    }

    fn line(&mut self, id: ObjectId, (_, matrix): Place) {
        let (store, columns) = (self.store, self.scenery.flat.line);
        let points = self.collection(id, columns.points);
        let place = |point: &Value| {
            matrix.transform_point3(if let Value::Vector(at) = point { Vec3::from_slice(at) } else { Vec3::ZERO })
        };
        let points = points.items().iter().map(place);
        let ends = points.clone().skip(1).chain(points.clone().take(store.get(id, columns.closed).into()));
        let (color, width, on_top) =
            (store.get(id, columns.color), store.get(id, columns.width), store.get(id, columns.on_top));
        self.frame.lines.extend(points.zip(ends).map(|(from, to)| Line { from, to, color, width, on_top }));
    }
}
