//! Describes the world's views to the interface, with their themes and languages worked in.

mod kinds;
mod passing;

use glam::{Vec2, Vec3, Vec4, Vec4Swizzles};
use lindwurm_asset_store::Assets;
use lindwurm_base::{Name, SchemaEnum, limit_reached, native, rich};
use lindwurm_frame::{Camera, Map};
use lindwurm_program::{Program, Value};
use lindwurm_runtime::World;
use lindwurm_runtime::input::answers_clicks;
use lindwurm_ui::{
    Align, AlignItems, Anchor, Direction, Justify, Layout, Look, Place, Role, Root, Text, TextPlace, Typeface, View,
};
use lindwurm_vm::{Enum, ObjectId};
use lindwurm_world::{Column, columns};

use super::still::Ingredients;
use super::theme::{Theme, ThemeColumns, Tone};
use super::wording::Wording;
use super::{area_of, legacy};
use crate::scenery::Scenery;

lindwurm_base::schema_enum! { enum ImageFit { Contain, Cover, Stretch } }

columns! {
    struct ViewColumns for View {
        visible: bool, enabled: bool, text: String, tooltip: String, anchor: Enum<Anchor>, floating: bool, offset: Vec2,
        offset_percent: Vec2, size: Vec2, size_percent: Vec2, grow: f32, camera: ObjectId, follows: ObjectId,
        world_offset: Value, coords: Value, direction: Enum<Direction>, columns: i64, gap: f32, padding: Vec2,
        justify: Enum<Justify>, align_items: Enum<AlignItems>, scrolls: bool, font: ObjectId, font_size: f32,
        text_align: Enum<Align>, verbatim: bool, wraps: bool, outlined: bool, text_place: Enum<TextPlace>, theme: ObjectId, tone: Enum<Tone>,
        text_tone: Option<Name>, color: Value, background: Value, border: f32, border_color: Value, corner_radius: f32,
        elevation: f32, opacity: f32, texture: ObjectId, texture_edge: f32, focused: bool, rich_text: String,
        revealed_characters: Option<i64>, angle: f32, zoom: f32, pivot: Vec2, transition: f32, mirrors: bool, wraps_views: bool,
        dragged: ObjectId, drag_over: bool,
    }
    struct ImageColumns for Image { fit: Enum<ImageFit>, region: Vec4 }
    struct InputColumns for TextInput { placeholder: String, secret: bool, lines: i64 }
    struct ListColumns for List { visible_rows: i64, row_height: f32, scroll: i64 }
}

/// Deeper views are not laid out.
const MAX_DEPTH: usize = 32;
const DISABLED_OPACITY: f32 = 0.35;
/// Of the view that stays behind while its copy is dragged.
const DRAGGED_OPACITY: f32 = 0.4;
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
        let text = world.store.get(id, self.view.text);
        if world.store.get(id, self.input.secret) {
            byte / DOT.len()
        } else {
            text.char_indices().take_while(|(at, _)| *at < byte).count()
        }
    }

    /// What a view says, with its tags marked.
    pub fn text_of(&self, world: &World, wording: &Wording, id: ObjectId) -> String {
        let text: String = world.store.get(id, self.view.text);
        if text.is_empty() {
            return rich::marked(&wording.translated(world.store.get(id, self.view.rich_text)));
        }
        let stays =
            !text.starts_with('@') || world.views().chain(id).any(|view| world.store.get(view, self.view.verbatim));
        if stays { text } else { wording.translated(text) }
    }

    /// Whether no view at or around it is kept from being mirrored.
    pub fn mirrors(&self, world: &World, id: ObjectId) -> bool {
        world.views().chain(id).all(|view| world.store.get(view, self.view.mirrors))
    }

    /// What is selected in a TextInput, unless it is secret.
    pub fn copyable_text(&self, world: &World, id: ObjectId) -> Option<String> {
        let ((caret, other_end), text) = (world.views().selection_of(id), world.store.get(id, self.view.text));
        let selected = text.get(caret.min(other_end)..caret.max(other_end))?;
        (!selected.is_empty() && !world.store.get(id, self.input.secret)).then(|| selected.to_owned())
    }
}

/// Where one of the interface's pictures comes from.
pub(super) enum PictureSource {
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
    /// The view that is being dragged.
    pub drag: Option<ObjectId>,
    pub composing: &'a str,
    pub sources: Vec<PictureSource>,
    pub ingredients: Ingredients,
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
    mirrors: bool,
}

impl Describer<'_> {
    fn vector(&self, id: ObjectId, column: Column<Value>) -> Option<Vec4> {
        if let Value::Vector(lanes) = self.world.store.value(id, column) { Some(lanes.into()) } else { None }
    }

    fn theme_of(&self, id: ObjectId) -> Theme {
        Theme::of(&self.world.store, self.world.views().theme_of(id), &self.columns.theme)
    }

    /// Adds a view that is placed by itself: once, or if it follows an entity once for each camera that sees that.
    pub fn roots(&mut self, id: ObjectId, cameras: &[Camera], screen: Vec2, roots: &mut Vec<Root>) {
        let (world, columns, theme) = (self.world, self.columns.view, self.theme_of(id));
        let (owner, offset) = (world.views().owner(id), self.vector(id, columns.world_offset));
        let followed = Some(world.store.get(id, columns.follows)).filter(|&entity| world.store.is_live(entity));
        let followed = followed.or(offset.and(world.store.entity_chain(owner).next()));
        let named = world.views().chain(id).map(|view| world.store.get(view, columns.camera));
        let camera = named
            .chain([owner])
            .find(|&camera| world.store.is_live(camera) && world.store.is_a(camera, native!("Camera")));
        let is_lost = followed.is_none() && offset.is_some();
        if is_lost || camera.into_iter().chain(followed).any(|entity| !self.scenery.is_visible(&world.store, entity)) {
            return;
        }
        let mut root = self.root(id, followed.is_some(), screen);
        root.shade = world.views().is_modal(id).then_some(theme.shade);
        let camera = camera.map(|camera| self.scenery.camera(&world.store, camera));
        let Some(entity) = followed else {
            return roots.push(Root { area: camera.map_or(root.area, |camera| area_of(&camera, screen)), ..root });
        };
        let matrix = self.scenery.motion.matrix(&world.store, entity);
        self.ingredients.followed.push((entity, matrix));
        let point = Vec3::from(matrix.translation) + offset.unwrap_or_default().xyz();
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

    fn root(&mut self, id: ObjectId, is_decoration: bool, screen: Vec2) -> Root {
        let (world, theme) = (self.world, self.theme_of(id));
        let is_enabled = world.views().chain(id).skip(1).all(|view| world.store.get(view, self.columns.view.enabled));
        let mirrors = self.columns.mirrors(world, id);
        let around = Around { theme, depth: 0, on_accent: false, is_enabled, is_decoration, mirrors };
        let root = Root::new(self.view(id, around), screen);
        Root { scale: root.scale * theme.scale, ..root }
    }

    fn view(&mut self, id: ObjectId, mut around: Around) -> View {
        let (world, columns) = (self.world, self.columns.view);
        if world.store.is_live(world.store.get(id, columns.theme)) {
            around.theme = self.theme_of(id);
        }
        around.mirrors &= world.store.get(id, columns.mirrors);
        let typeface = self.wording.typeface(&world.store, world.store.get(id, columns.font), &around.theme);
        let is_mirrored = typeface.is_mirrored && around.mirrors;
        let mut view = View {
            id: id.0,
            layout: self.layout(id),
            text: Text {
                content: self.columns.text_of(world, self.wording, id),
                typeface: Typeface { align: world.store.word(id, columns.text_align), is_mirrored, ..typeface },
                size: world.store.get(id, columns.font_size),
                magnification: world.views().text_scale(),
                edited_lines: None,
                place: world.store.word(id, columns.text_place),
                one_line: !world.store.get(id, columns.wraps),
            },
            place: Place {
                anchor: world.store.word(id, columns.anchor).fraction(),
                offset: world.store.get(id, columns.offset),
                share: world.store.get(id, columns.offset_percent) / 100.0,
                angle: world.store.get(id, columns.angle),
                zoom: world.store.get(id, columns.zoom),
                pivot: world.store.get(id, columns.pivot),
                transition: world.store.get(id, columns.transition),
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
        let is_inside = |&inner: &ObjectId| {
            world.store.get(inner, columns.visible)
                && !world.views().stands_apart(inner)
                && !world.is_anothers(inner, &self.scenery.sight)
        };
        let mut inner = world.views().views_in(id);
        if around.depth > MAX_DEPTH && !inner.is_empty() {
            limit_reached!("views nest {MAX_DEPTH} deep; those further in are left out");
            inner.clear();
        }
        view.children = inner.into_iter().filter(is_inside).map(|inner| self.view(inner, around)).collect();
        self.picture(id, &mut view);
        self.name_icons(&mut view, &around.theme);
        if world.store.is_a(id, native!("TextInput")) {
            self.text_input(id, &mut view, &around.theme);
        } else if world.store.is_a(id, native!("List")) {
            self.list(id, &mut view);
        }
        legacy::place(world.store.value(id, columns.coords).items(), &mut view);
        view
    }

    fn layout(&self, id: ObjectId) -> Layout {
        let (world, columns) = (self.world, self.columns.view);
        Layout {
            size: world.store.get(id, columns.size),
            share: world.store.get(id, columns.size_percent) / 100.0,
            grow: world.store.get(id, columns.grow),
            padding: world.store.get(id, columns.padding),
            gap: world.store.get(id, columns.gap),
            direction: world.store.word(id, columns.direction),
            columns: world.store.get(id, columns.columns).clamp(0, u16::MAX.into()) as u16,
            justify: world.store.word(id, columns.justify),
            align_items: world.store.word(id, columns.align_items),
            floating: world.store.get(id, columns.floating),
            scrolls: world.store.get(id, columns.scrolls),
            wraps: world.store.get(id, columns.wraps_views),
        }
    }

    fn look(&self, id: ObjectId, around: &mut Around) -> Look {
        let (world, columns, theme) = (self.world, self.columns.view, around.theme);
        let (tone, background) = (world.store.word(id, columns.tone), self.vector(id, columns.background));
        if tone != Tone::Clear {
            around.on_accent = tone == Tone::Accent && background.is_none();
        }
        let text_tone = world.store.get(id, columns.text_tone).and_then(Tone::from_word);
        let color = match text_tone {
            None | Some(Tone::Muted | Tone::Accent) if around.on_accent => theme.color(Tone::OnAccent),
            text_tone => theme.color(text_tone.unwrap_or(Tone::Text)),
        };
        let dimming = if around.is_enabled && !world.store.get(id, columns.enabled) { DISABLED_OPACITY } else { 1.0 };
        around.is_enabled &= world.store.get(id, columns.enabled);
        let dimming = if world.store.is_live(world.store.get(id, columns.dragged)) { DRAGGED_OPACITY } else { dimming };
        // The ring goes with a drag, to where it would be dropped.
        let ring = match self.drag {
            Some(_) => world.store.get(id, columns.drag_over).then_some(theme.focus),
            None => {
                world.store.get(id, columns.focused).then_some(if self.shows_focus { theme.focus } else { Vec4::ZERO })
            }
        };
        Look {
            color: self.vector(id, columns.color).unwrap_or(color),
            outlined: world.store.get(id, columns.outlined),
            background: background.unwrap_or(theme.color(tone)),
            border: world.store.get(id, columns.border),
            border_color: self.vector(id, columns.border_color).unwrap_or_else(|| theme.line_around(tone, background)),
            corner_radius: world.store.get(id, columns.corner_radius) * theme.roundness,
            elevation: world.store.get(id, columns.elevation) * theme.depth,
            transparency: 1.0 - world.store.get(id, columns.opacity) * dimming,
            focus: ring,
            revealed: world
                .store
                .get(id, columns.revealed_characters)
                .map(|count| count.clamp(0, u32::MAX.into()) as u32),
            ..Look::default()
        }
    }

    fn role(&self, id: ObjectId, look: &Look, around: &Around) -> Role {
        let is_a = |class| self.world.store.is_a(id, class);
        let role = if is_a(native!("SliderTrack")) {
            Role::Track
        } else if is_a(native!("TextInput")) {
            Role::Field
        } else if answers_clicks(self.world, id) || self.world.takes_pointer(id) {
            Role::Button
        } else if look.background.w > 0.0 && !around.is_decoration && !is_a(native!("Label")) {
            Role::Backing
        } else {
            return Role::Passive;
        };
        if around.is_enabled { role } else { Role::Backing }
    }
}
