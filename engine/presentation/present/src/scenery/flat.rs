//! What flat things share; and rectangles, text and lines.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use glam::{Affine3A, Vec2, Vec3, Vec4, Vec4Swizzles};
use lindwurm_assets::{Bitmap, Map, Mesh, Shape};
use lindwurm_base::rich::{self, Tag};
use lindwurm_base::{Name, native};
use lindwurm_frame::{Blend, Instance, LightKind, Line, Material, MaterialMap, PassState, Shading};
use lindwurm_program::{Program, Value};
use lindwurm_ui::{Align, Lettering, SignStyle, Typeface};
use lindwurm_vm::{Enum, ObjectId, Text};
use lindwurm_world::{MatrixReader, ParentCache, Table, columns};
use rustc_hash::FxHashMap;

use super::Canvas;
use crate::fields::icon_called;
use crate::fonts::bolder;

/// No character before this is an emoji by itself.
const FIRST_SYMBOL: char = '\u{2190}';
const METRES_TO_AN_ORDER: f32 = 0.001;
/// In how many steps a corner's radius goes from none to half of a side.
const RADIUS_STEPS: f32 = 255.0;

columns! {
    struct SceneColumns for Scene { ambient_2d: Vec4 }
    struct RectangleColumns for Rectangle {
        size: Vec2, corner_radius: f32, pivot: Vec2, color: Vec4, order: i64, y_sort: bool, layer: i64, lit: bool,
    }
    struct TextColumns for Text {
        text: Text, rich_text: Text, revealed_characters: Option<i64>, size: f32, color: Vec4, font: ObjectId,
        text_align: Enum<Align>, width: f32, billboard: bool, order: i64, y_sort: bool, layer: i64,
    }
    struct ThemeColumns for Theme { accent_color: Vec4, muted_color: Vec4 }
    struct LineColumns for Line { points: Value, closed: bool, color: Vec4, width: f32, on_top: bool }
}

#[derive(Clone, Copy)]
pub(super) struct Columns {
    scene: SceneColumns,
    theme: ThemeColumns,
    rectangle: RectangleColumns,
    text: TextColumns,
    line: LineColumns,
}

impl Columns {
    pub fn bind(program: &Program) -> Self {
        Self {
            scene: SceneColumns::bind(program),
            theme: ThemeColumns::bind(program),
            rectangle: RectangleColumns::bind(program),
            text: TextColumns::bind(program),
            line: LineColumns::bind(program),
        }
    }
}

/// All in which two flat things must agree to be drawn together.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct FlatKey {
    pub crisp: bool,
    pub billboard: bool,
    pub is_lettering: bool,
    pub is_sheet: bool,
    /// It is blended in order even where it is solid.
    pub is_sorted: bool,
    pub is_lit: bool,
    pub layer: u8,
    /// Of its corners along each side, in [`RADIUS_STEPS`].
    pub radii: [u8; 2],
    pub material: ObjectId,
}

pub(super) fn layer_number(layer: i64) -> u8 {
    layer.clamp(0, 31) as u8
}

/// How a square stands on its entity.
#[derive(Clone, Copy)]
pub(super) struct Square {
    pub size: Vec2,
    pub pivot: Vec2,
    pub order: i64,
    pub y_sort: bool,
    /// Of squares that nothing else tells apart, the one with the lower is drawn first, with an atlas or without.
    pub turn: u32,
}

/// In metres. What is sorted by y stands half a step forward, clear of the ground that it shares a plane with.
pub(super) fn lift(order: i64, y_sort: bool) -> f32 {
    (order as f32 + if y_sort { 0.5 } else { 0.0 }) * METRES_TO_AN_ORDER
}

impl Square {
    pub const LAST_TURN: u32 = 1 << 20;

    #[inline(always)]
    pub fn instance(self, (owner, matrix): Place, model: u32, [tint, crop]: [Vec4; 2]) -> Instance {
        let mut world = matrix;
        world.translation = matrix.transform_point3a(((0.5 - self.pivot) * self.size).extend(0.0).into());
        world.x_axis *= self.size.x;
        world.y_axis *= self.size.y;
        if self.order != 0 || self.y_sort {
            world.translation += matrix.z_axis.normalize_or_zero() * lift(self.order, self.y_sort);
        }
        let unranked = f32::from_bits(Instance::UNRANKED.to_bits() + Self::LAST_TURN.saturating_sub(self.turn));
        let rank = if self.y_sort { matrix.translation.y } else { unranked };
        Instance { world, tint, crop, model, rank, owner: owner.0 }
    }
}

/// An entity and its matrix.
pub(super) type Place = (ObjectId, Affine3A);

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
        self.sprites(matrices);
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

    pub(super) fn each_shown(
        &mut self,
        matrices: &MatrixReader,
        class: Name,
        mut draw: impl FnMut(&mut Self, ObjectId, Place),
    ) {
        let mut above = ParentCache::default();
        for &id in self.store.live_tables(class).flat_map(Table::ids) {
            if let Some(place) = matrices.entity_of(id, &mut above) {
                draw(self, id, place);
            }
        }
    }

    pub(super) fn flat_model(&mut self, key: FlatKey, bitmap: Option<&Arc<Bitmap>>) -> u32 {
        let address = bitmap.map_or(0, |bitmap| Arc::as_ptr(bitmap).addr());
        if let Some(&known) = self.scenery.added.flat.get(&(key, address)) {
            return known;
        }
        let mut material = Material { is_sheet: key.is_sheet, ..self.material(key.material) };
        if !self.store.is_live(key.material) {
            let FlatKey { billboard, is_lettering, .. } = key;
            let ambient_color = self.store.get(self.store.scene(), self.scenery.flat.scene.ambient_2d);
            let has_lamps = self.frame.lights.iter().any(|light| matches!(light.kind, LightKind::Flat { .. }));
            let takes_flat_light = key.is_lit && (has_lamps || ambient_color != Vec4::ONE);
            material = Material {
                shading: Shading::Unlit,
                cast_shadow: false,
                billboard,
                is_lettering,
                ambient_color,
                takes_flat_light,
                ..material
            };
            self.frame.passes[material.passes.start].state.culls = false;
        }
        for pass in self.frame.passes[material.passes.clone()].iter_mut().filter(|_| key.is_sorted) {
            if pass.state.blend == Blend::REPLACE {
                pass.state = PassState { blend: Blend::ALPHA, depth_writes: false, ..pass.state };
            }
        }
        material.maps[MaterialMap::Diffuse as usize] =
            bitmap.map(|it| Map { bitmap: it.clone(), crisp: key.crisp, repeats: false });
        let material = self.add_material(material);
        self.frame.submesh_materials.push(material);
        let quad = self.quad(key.radii);
        let number = self.frame.add_model(quad);
        let model = &mut self.frame.models[number as usize];
        model.layer = key.layer;
        model.is_flat = true;
        self.scenery.added.flat.insert((key, address), number);
        number
    }

    fn rectangle(&mut self, id: ObjectId, at: Place) {
        let (store, columns) = (self.store, self.scenery.flat.rectangle);
        let (size, pivot) = (store.get(id, columns.size), store.get(id, columns.pivot));
        let square = Square {
            size,
            pivot,
            order: store.get(id, columns.order),
            y_sort: store.get(id, columns.y_sort),
            turn: Square::LAST_TURN,
        };
        let half = size.abs() / 2.0;
        let radius = store.get(id, columns.corner_radius).min(half.min_element());
        let key = FlatKey {
            radii: (radius / half * RADIUS_STEPS).round().to_array().map(|steps| steps as u8),
            is_sorted: square.y_sort,
            is_lit: store.get(id, columns.lit),
            layer: layer_number(store.get(id, columns.layer)),
            ..FlatKey::default()
        };
        let model = self.flat_model(key, None);
        self.frame.instances.push(square.instance(at, model, [store.get(id, columns.color), Vec4::ZERO]));
    }

    fn text(&mut self, id: ObjectId, at: Place) {
        let (store, Columns { text: columns, theme: tones, .. }) = (self.store, self.scenery.flat);
        let text = match (store.text(id, columns.text), store.text(id, columns.rich_text)) {
            ("", tagged) => Cow::Owned(rich::marked(tagged)),
            (plain, _) => Cow::Borrowed(plain),
        };
        // Other text is white and tinted, so that a change of colour needs no new picture.
        let has_colors = text.contains(|letter| letter >= FIRST_SYMBOL) || rich::has_marks(&text);
        let (color, theme) = (store.get(id, columns.color), self.world.views().theme_of(ObjectId::NONE));
        let bytes = |color: Vec4| color.to_array().map(|part| (part * 255.0).round() as u8);
        let (font, align) = (
            self.scenery.signs.font(store, self.assets, store.get(id, columns.font)),
            store.word(id, columns.text_align),
        );
        let metres = store.get(id, columns.size) / Lettering::LINE_PIXELS;
        let style = SignStyle {
            typeface: Typeface { font, bold_font: bolder(font), align, is_mirrored: false },
            wraps_at: Some(store.get(id, columns.width)).filter(|&width| width > 0.0).map(|it| (it / metres) as u16),
            color: bytes(if has_colors { color.with_w(1.0) } else { Vec4::ONE }),
            accent: bytes(store.get(theme, tones.accent_color)),
            muted: bytes(store.get(theme, tones.muted_color)),
            revealed: store.get(id, columns.revealed_characters).map(|count| count.clamp(0, u32::MAX.into()) as u32),
        };
        let icon = |(tag, _)| match tag {
            Some(Tag::Icon(name)) => {
                Some((name, self.scenery.map(store, self.assets, icon_called(store, name)?)?.bitmap))
            }
            _ => None,
        };
        let icons: Vec<_> = rich::runs(&text).filter_map(icon).collect();
        let Some(picture) = self.scenery.signs.picture(&text, style, &icons) else { return };
        let key = FlatKey {
            billboard: store.get(id, columns.billboard),
            is_lettering: true,
            layer: layer_number(store.get(id, columns.layer)),
            ..FlatKey::default()
        };
        let square = Square {
            size: picture.size().truncate().as_vec2() * metres,
            pivot: Vec2::new(f32::from(align as u8) / 2.0, 0.5),
            order: store.get(id, columns.order),
            y_sort: store.get(id, columns.y_sort),
            turn: Square::LAST_TURN,
        };
        let (model, tint) =
            (self.flat_model(key, Some(&picture)), if has_colors { Vec3::ONE.extend(color.w) } else { color });
        self.frame.instances.push(square.instance(at, model, [tint, Vec4::new(0.0, 0.0, 1.0, 1.0)]));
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
