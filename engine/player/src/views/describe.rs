//! Describes the world's views to the interface, with their themes and languages worked in.

use glam::{Vec2, Vec3, Vec4, Vec4Swizzles, vec2};
use lindwurm_base::{Name, native};
use lindwurm_driver::Assets;
use lindwurm_frame::{Camera, Map};
use lindwurm_program::{Program, Value};
use lindwurm_runtime::{Column, ObjectId, World, columns};
use lindwurm_ui::{
    Align, AlignItems, Anchor, Direction, Fit, Justify, Layout, Look, Picture, Place, Role, Root, Selection, Text,
    TextPlace, View,
};

use super::theme::{Theme, ThemeColumns, Tone};
use super::wording::Wording;
use super::{area_of, legacy, overlay};
use crate::fields::variant;
use crate::scenery::Scenery;

columns! {
    struct ViewColumns for View {
        visible: bool, enabled: bool, text: String, tooltip: String, anchor: Option<Name>, floating: bool, offset: Vec2,
        offset_percent: Vec2, size: Vec2, size_percent: Vec2, grow: f32, camera: ObjectId, follows: ObjectId,
        world_offset: Value, coords: Value, direction: Option<Name>, columns: i64, gap: f32, padding: Vec2,
        justify: Option<Name>, align_items: Option<Name>, scrolls: bool, font: ObjectId, font_size: f32,
        align: Option<Name>, wraps: bool, text_place: Option<Name>, theme: ObjectId, tone: Option<Name>,
        text_tone: Value, color: Value, background: Value, border: f32, border_color: Value, corner_radius: f32,
        elevation: f32, opacity: f32, texture: ObjectId, texture_edge: f32, focused: bool,
    }
    struct ImageColumns for Image { fit: Option<Name>, region: Vec4 }
    struct InputColumns for TextInput { placeholder: String, secret: bool }
    struct ListColumns for List { rows: i64, row_height: f32, scroll: i64 }
}

/// Deeper views are not laid out.
const MAX_DEPTH: usize = 32;
const DISABLED_OPACITY: f32 = 0.35;
/// The room that a List's rows leave for its bar.
const BAR_WIDTH: f32 = 8.0;
const DOT: &str = "•";

pub(super) struct Columns {
    view: ViewColumns,
    image: ImageColumns,
    input: InputColumns,
    list: ListColumns,
    theme: ThemeColumns,
}

impl Columns {
    pub fn bind(program: &Program) -> Self {
        Self {
            view: ViewColumns::bind(program),
            image: ImageColumns::bind(program),
            input: InputColumns::bind(program),
            list: ListColumns::bind(program),
            theme: ThemeColumns::bind(program),
        }
    }

    /// How many characters of a TextInput's text come before a byte of what it shows.
    pub fn characters_before(&self, world: &World, id: ObjectId, byte: usize) -> usize {
        let text = world.get(id, self.view.text);
        if world.get(id, self.input.secret) {
            byte / DOT.len()
        } else {
            text.char_indices().take_while(|(at, _)| *at < byte).count()
        }
    }
}

/// Where one of the interface's pictures comes from.
pub(super) enum Source {
    Still(Map),
    Preview(ObjectId),
}

pub(super) struct Describer<'a> {
    pub world: &'a World,
    pub assets: &'a Assets,
    pub scenery: &'a Scenery,
    pub columns: &'a Columns,
    pub wording: &'a Wording,
    pub shows_focus: bool,
    pub sources: Vec<Source>,
}

/// What a view takes over from those around it.
#[derive(Clone, Copy)]
struct Around {
    theme: Theme,
    depth: usize,
    on_accent: bool,
    is_enabled: bool,
    /// Its background does not keep the pointer from what is behind it.
    is_decoration: bool,
}

impl Describer<'_> {
    fn vector(&self, id: ObjectId, column: Column<Value>) -> Option<Vec4> {
        if let Value::Vector(lanes) = self.world.value(id, column) { Some(lanes.into()) } else { None }
    }

    fn theme_of(&self, id: ObjectId) -> Theme {
        Theme::of(self.world, self.world.theme_of(id), &self.columns.theme)
    }

    /// Adds a view that is placed by itself: once, or if it follows an entity once for each camera that sees that.
    pub fn roots(&mut self, id: ObjectId, cameras: &[Camera], screen: Vec2, roots: &mut Vec<Root>) {
        let (world, columns, theme) = (self.world, self.columns.view, self.theme_of(id));
        let (owner, offset) = (world.view_owner(id), self.vector(id, columns.world_offset));
        let followed = Some(world.get(id, columns.follows)).filter(|&entity| world.is_live(entity));
        let followed = followed.or(offset.and(world.entity_chain(owner).next()));
        let named = world.view_chain(id).map(|view| world.get(view, columns.camera));
        let camera =
            named.chain([owner]).find(|&camera| world.is_live(camera) && world.is_a(camera, native!("Camera")));
        let is_lost = followed.is_none() && offset.is_some();
        if is_lost || camera.into_iter().chain(followed).any(|entity| !self.scenery.is_visible(world, entity)) {
            return;
        }
        let is_enabled = world.view_chain(id).skip(1).all(|view| world.get(view, columns.enabled));
        let around = Around { theme, depth: 0, on_accent: false, is_enabled, is_decoration: followed.is_some() };
        let mut root = Root::new(self.view(id, around), screen);
        (root.scale, root.shade) = (root.scale * theme.scale, world.is_modal(id).then_some(theme.shade));
        let camera = camera.map(|camera| self.scenery.camera(world, camera));
        let Some(entity) = followed else {
            return roots.push(Root { area: camera.map_or(root.area, |camera| area_of(&camera, screen)), ..root });
        };
        let point = Vec3::from(world.matrix(entity).translation) + offset.unwrap_or_default().xyz();
        for camera in
            camera.as_ref().map_or(cameras, std::slice::from_ref).iter().filter(|camera| camera.is_on_screen())
        {
            let near = |share: &Vec2| share.cmpgt(Vec2::splat(-0.5)).all() && share.cmplt(Vec2::splat(1.5)).all();
            if let Some(share) = camera.project(point, screen.x / screen.y).filter(near) {
                // They belong to the world, so all other views are in front of them.
                let at = roots.iter().rposition(|other| other.above.is_some()).map_or(0, |last| last + 1);
                roots.insert(at, Root { area: area_of(camera, screen), above: Some(share * screen), ..root.clone() });
            }
        }
    }

    pub fn has_tooltip(&self, id: ObjectId) -> bool {
        !self.world.get(id, self.columns.view.tooltip).is_empty()
    }

    pub fn tooltip(&self, id: ObjectId, screen: Vec2) -> Root {
        let (theme, text) = (self.theme_of(id), self.wording.translated(self.world.get(id, self.columns.view.tooltip)));
        let font = self.wording.font(self.world, ObjectId::NONE, &theme);
        let root = Root::new(overlay::tooltip(text, font, &theme), screen);
        Root { scale: root.scale * theme.scale, ..root }
    }

    fn view(&mut self, id: ObjectId, mut around: Around) -> View {
        let (world, columns) = (self.world, self.columns.view);
        if world.is_live(world.get(id, columns.theme)) {
            around.theme = self.theme_of(id);
        }
        let mut view = View {
            id: id.0,
            layout: self.layout(id),
            text: Text {
                content: self.wording.translated(world.get(id, columns.text)),
                font: self.wording.font(world, world.get(id, columns.font), &around.theme),
                size: world.get(id, columns.font_size),
                align: variant(world, id, columns.align, Align::ALL),
                place: variant(world, id, columns.text_place, TextPlace::ALL),
                one_line: !world.get(id, columns.wraps),
            },
            place: Place {
                anchor: variant(world, id, columns.anchor, Anchor::ALL).fraction(),
                offset: world.get(id, columns.offset),
                share: world.get(id, columns.offset_percent) / 100.0,
            },
            look: self.look(id, &mut around),
            ..View::default()
        };
        view.role = self.role(id, &view.look, &around);
        around = Around {
            depth: around.depth + 1,
            is_decoration: around.is_decoration || view.role != Role::Passive && view.role != Role::Backing,
            ..around
        };
        let is_inside = |&inner: &ObjectId| world.get(inner, columns.visible) && !world.is_modal(inner);
        let inner = if around.depth <= MAX_DEPTH { world.views_in(id) } else { Vec::new() };
        view.children = inner.into_iter().filter(is_inside).map(|inner| self.view(inner, around)).collect();
        self.picture(id, &mut view);
        if world.is_a(id, native!("TextInput")) {
            self.text_input(id, &mut view, &around.theme);
        } else if world.is_a(id, native!("List")) {
            self.list(id, &mut view);
        }
        legacy::place(world.value(id, columns.coords).items(), &mut view);
        view
    }

    fn layout(&self, id: ObjectId) -> Layout {
        let (world, columns) = (self.world, self.columns.view);
        Layout {
            size: world.get(id, columns.size),
            share: world.get(id, columns.size_percent) / 100.0,
            grow: world.get(id, columns.grow),
            padding: world.get(id, columns.padding),
            gap: world.get(id, columns.gap),
            direction: variant(world, id, columns.direction, Direction::ALL),
            columns: world.get(id, columns.columns).clamp(0, u16::MAX.into()) as u16,
            justify: variant(world, id, columns.justify, Justify::ALL),
            align_items: variant(world, id, columns.align_items, AlignItems::ALL),
            floating: world.get(id, columns.floating),
            scrolls: world.get(id, columns.scrolls),
        }
    }

    fn look(&self, id: ObjectId, around: &mut Around) -> Look {
        let (world, columns, theme) = (self.world, self.columns.view, around.theme);
        let (tone, background) = (variant(world, id, columns.tone, Tone::ALL), self.vector(id, columns.background));
        if tone != Tone::Clear {
            around.on_accent = tone == Tone::Accent && background.is_none();
        }
        let text_tone = world.value(id, columns.text_tone).as_str().and_then(Tone::named);
        let color = match text_tone {
            None | Some(Tone::Muted | Tone::Accent) if around.on_accent => theme.color(Tone::OnAccent),
            text_tone => theme.color(text_tone.unwrap_or(Tone::Text)),
        };
        let dimming = if around.is_enabled && !world.get(id, columns.enabled) { DISABLED_OPACITY } else { 1.0 };
        around.is_enabled &= world.get(id, columns.enabled);
        Look {
            color: self.vector(id, columns.color).unwrap_or(color),
            background: background.unwrap_or(theme.color(tone)),
            border: world.get(id, columns.border),
            border_color: self.vector(id, columns.border_color).unwrap_or_else(|| theme.line_around(tone, background)),
            corner_radius: world.get(id, columns.corner_radius) * theme.roundness,
            elevation: world.get(id, columns.elevation) * theme.depth,
            transparency: 1.0 - world.get(id, columns.opacity) * dimming,
            focus: world.get(id, columns.focused).then_some(if self.shows_focus { theme.focus } else { Vec4::ZERO }),
            ..Look::default()
        }
    }

    fn role(&self, id: ObjectId, look: &Look, around: &Around) -> Role {
        let is_a = |class| self.world.is_a(id, class);
        let role = match () {
            () if is_a(native!("SliderTrack")) => Role::Track,
            () if is_a(native!("TextInput")) => Role::Field,
            () if self.world.answers_clicks(id) => Role::Button,
            () if look.background.w > 0.0 && !around.is_decoration && !is_a(native!("Label")) => Role::Backing,
            () => return Role::Passive,
        };
        if around.is_enabled { role } else { Role::Backing }
    }

    fn picture(&mut self, id: ObjectId, view: &mut View) {
        let (world, columns, index) = (self.world, self.columns, self.sources.len() as u32);
        let mut picture = Picture {
            index,
            region: Vec4::new(0.0, 0.0, 1.0, 1.0),
            size: Vec2::ONE,
            fit: Fit::Stretch,
            tint: Vec4::ONE,
        };
        if world.is_a(id, native!("Preview")) {
            self.sources.push(Source::Preview(id));
            return view.look.picture = Some(picture);
        }
        let (is_image, tint) = (world.is_a(id, native!("Image")), self.vector(id, columns.view.color));
        let Some(map) = self.scenery.map(world, self.assets, world.get(id, columns.view.texture)) else {
            return view.look.background = tint.filter(|_| is_image).unwrap_or(view.look.background);
        };
        picture.size = map.bitmap.size().truncate().as_vec2();
        if is_image {
            (picture.region, picture.tint) = (world.get(id, columns.image.region), tint.unwrap_or(Vec4::ONE));
            picture.fit = variant(world, id, columns.image.fit, &[Fit::Contain, Fit::Cover, Fit::Stretch]);
            picture.size *= picture.region.zw().abs();
            // A side that is not given follows from the picture's shape.
            let (size, own) = (view.layout.size, picture.size.max(Vec2::splat(1e-3)));
            let zoom = if size == Vec2::ZERO { 1.0 } else { (size / own).max_element() };
            view.layout.size =
                Vec2::select(size.cmpgt(Vec2::ZERO) | view.layout.share.cmpgt(Vec2::ZERO), size, own * zoom);
        }
        if let edge @ 0.001.. = world.get(id, columns.view.texture_edge) {
            picture.fit = Fit::Slice(edge);
        }
        self.sources.push(Source::Still(map));
        view.look.picture = Some(picture);
    }

    fn text_input(&self, id: ObjectId, view: &mut View, theme: &Theme) {
        let (world, columns) = (self.world, self.columns);
        let (text, (mut caret, mut other_end)) = (world.get(id, columns.view.text), world.selection_of(id));
        view.text.content = if text.is_empty() {
            view.look.color = theme.color(Tone::Muted);
            self.wording.translated(world.get(id, columns.input.placeholder))
        } else if world.get(id, columns.input.secret) {
            [caret, other_end] = [caret, other_end].map(|byte| text[..byte].chars().count() * DOT.len());
            DOT.repeat(text.chars().count())
        } else {
            text
        };
        view.text.one_line = true;
        if view.look.focus.is_some() {
            let accent = theme.color(Tone::Accent);
            view.look.selection = Some(Selection { caret, other_end, color: accent.with_w(0.55) });
            view.look.border_color = accent;
        }
    }

    /// Gives it the height of its rows, however few it has.
    fn list(&self, id: ObjectId, view: &mut View) {
        let (world, columns, layout) = (self.world, self.columns.list, &mut view.layout);
        let (rows, height) = (world.get(id, columns.rows).clamp(1, 1000) as f32, world.get(id, columns.row_height));
        layout.size.y = layout.size.y.max(rows * (height + layout.gap) - layout.gap + 2.0 * layout.padding.y);
        let count = world.item_count(id) as f32;
        if count > rows {
            view.look.bar = Some(vec2(world.get(id, columns.scroll) as f32, rows) / count);
            layout.padding.x += BAR_WIDTH;
        }
        for row in view.children.iter_mut().filter(|row| world.is_a(ObjectId(row.id), native!("Repeated"))) {
            row.layout.size.y = height;
            row.place.offset.x -= if count > rows { BAR_WIDTH / 2.0 } else { 0.0 };
        }
    }
}
