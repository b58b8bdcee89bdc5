//! Lays out and draws the views of a running game.

mod describe;
mod legacy;
pub(crate) mod overlay;
mod previews;
mod still;
mod theme;
mod wording;

use std::hash::{Hash, Hasher};
use std::time::Duration;

use glam::{Vec2, Vec2Swizzles, Vec4, Vec4Swizzles, vec2};
use lindwurm_asset_store::Assets;
use lindwurm_base::native;
use lindwurm_frame::{Camera, Frame, Picture};
use lindwurm_program::Program;
use lindwurm_runtime::World;
use lindwurm_ui::{Pointer, Region, Role, Root, Ui, View};
use lindwurm_vm::ObjectId;
use web_time::Instant;

use self::describe::{Columns, Describer, PictureSource};
use self::previews::Previews;
use self::still::{Ingredients, Still};
use self::wording::Wording;
use crate::scenery::Scenery;

/// How many ticks the pointer or the focus rests on a view before its tooltip shows.
const TOOLTIP_DELAY: u64 = 30;

/// What the player's hands have done that shows in the interface, and is no part of the game's state.
#[derive(Clone, Copy, Default)]
pub struct PointerState {
    /// Whether there is a window, whose pointer counts in place of one that a Test gives.
    pub is_real: bool,
    pub pixel: Option<Vec2>,
    /// It was moved or clicked since a key last worked a menu, so the focus needs no ring.
    pub was_last_used: bool,
    /// What the left button went down on.
    pub held: Option<(u64, Role)>,
    /// Where it went down.
    pub held_at: Vec2,
}

pub struct Views {
    /// Made when first needed: a headless game may never draw.
    pub ui: Option<Ui>,
    pub mouse: PointerState,
    /// Whether a key or a gamepad has worked a menu yet.
    pub keys_were_used: bool,
    /// What an input method is putting together, and has not typed yet.
    pub composing: String,
    columns: Columns,
    wording: Wording,
    previews: Previews,
    still: Still,
    /// The view whose tooltip is due, and since which tick.
    resting_on: Option<(ObjectId, u64)>,
    /// How long the last interface took to put together.
    pub took: Duration,
}

impl Views {
    pub(crate) fn new(program: &Program) -> Self {
        Self {
            ui: None,
            mouse: PointerState::default(),
            keys_were_used: false,
            composing: String::new(),
            columns: Columns::bind(program),
            wording: Wording::new(program),
            previews: Previews::new(program),
            still: Still::default(),
            resting_on: None,
            took: Duration::ZERO,
        }
    }

    /// What takes a click where the mouse is.
    pub fn hit(&self) -> Option<&Region> {
        self.ui.as_ref()?.regions().hit(self.mouse.pixel?)
    }

    /// How many characters of a TextInput's text come before a byte of what it shows.
    pub fn characters_before(&self, world: &World, input: ObjectId, byte: usize) -> usize {
        self.columns.characters_before(world, input, byte)
    }

    /// What is selected in a TextInput, unless it is secret.
    pub fn copyable_text(&self, world: &World, input: ObjectId) -> Option<String> {
        self.columns.copyable_text(world, input)
    }

    /// What a view says in the current language, without tags.
    pub fn plain_text(&self, world: &World, view: ObjectId) -> String {
        lindwurm_base::rich::plain(&self.columns.text_of(world, &self.wording, view))
    }

    /// The text of a key, if it is written as one.
    pub fn translated(&self, text: String) -> String {
        self.wording.translated(text)
    }

    /// Whether a view's left and right are swapped.
    pub fn is_mirrored(&self, world: &World, view: ObjectId) -> bool {
        self.wording.is_right_to_left && self.columns.mirrors(world, view)
    }

    /// The innermost view that the pointer is on. A view that lets clicks through hides none that takes them.
    pub fn hovered(&self, world: &World) -> Option<ObjectId> {
        let (ui, pixel) = (self.ui.as_ref()?, self.mouse.pixel?);
        let hit = ui.regions().hit(pixel).map(|region| ObjectId(region.id));
        let is_in_hit = |id| hit.is_none_or(|hit| world.views().chain(id).any(|view| view == hit));
        pointed_at(ui, pixel)
            .into_iter()
            .find(|&id| world.store.is_live(id) && world.store.is_a(id, native!("View")) && is_in_hit(id))
    }

    /// The pixel in the middle of a view, as it was last drawn.
    pub fn middle_of(&self, view: ObjectId) -> Option<Vec2> {
        self.ui.as_ref()?.regions().of(view.0).map(|region| region.pixel_at(Vec2::splat(0.5)))
    }

    /// Adds the interface to a frame that has its cameras and models.
    pub(crate) fn compose(
        &mut self,
        frame: &mut Frame,
        game: Option<(&World, &Assets)>,
        scenery: &Scenery,
        overlays: &[View],
        screen: Vec2,
    ) {
        let began = Instant::now();
        // The corner stands for a pointer that no Test has placed.
        let given = game.map(|(world, _)| world.input().pointer() * screen).filter(|&pixel| pixel != Vec2::ZERO);
        let pixel = if self.mouse.is_real { self.mouse.pixel } else { given };
        let alone = game.filter(|_| overlays.is_empty());
        let kept = alone.map(|game| (game, self.digest(game.0, pixel, screen)));
        let is_right = |((world, assets), digest): ((&World, &Assets), u64)| {
            let game = (&world.store, assets);
            self.still.show(digest, game, scenery, frame) && self.wording.fonts.are_current(game.0, assets)
        };
        if !kept.is_some_and(is_right) {
            self.still.forget();
            let ingredients = self.compose_anew(frame, game, scenery, overlays, pixel, screen);
            if let Some(((world, _), digest)) = kept.filter(|_| !self.ui.as_ref().is_some_and(Ui::is_in_transition)) {
                self.still.keep(digest, &world.store, frame, ingredients);
            }
        }
        self.took = began.elapsed();
    }

    fn pointer(&self, ui: &Ui, pixel: Option<Vec2>) -> Pointer {
        let over = pixel.and_then(|pixel| ui.regions().hit(pixel)).map(|region| region.id);
        Pointer { over, is_down: self.mouse.held.is_some_and(|(id, _)| Some(id) == over) }
    }

    fn is_tooltip_due(&self, world: &World) -> bool {
        self.resting_on.is_some_and(|(_, since)| !self.mouse.is_real || world.tick() >= since + TOOLTIP_DELAY)
    }

    fn digest(&self, world: &World, pixel: Option<Vec2>, screen: Vec2) -> u64 {
        let (mut hasher, bits) = (rustc_hash::FxHasher::default(), |pair: Vec2| pair.to_array().map(f32::to_bits));
        world.views().digest(&mut hasher);
        (bits(screen), pixel.map(bits), self.mouse.was_last_used, self.keys_were_used, &self.composing)
            .hash(&mut hasher);
        (self.is_tooltip_due(world), self.wording.chosen_language(&world.store).0).hash(&mut hasher);
        self.ui.as_ref().map(|ui| (self.pointer(ui, pixel), ui.scrollings())).hash(&mut hasher);
        hasher.finish()
    }

    fn compose_anew(
        &mut self,
        frame: &mut Frame,
        game: Option<(&World, &Assets)>,
        scenery: &Scenery,
        overlays: &[View],
        pixel: Option<Vec2>,
        screen: Vec2,
    ) -> Ingredients {
        let own = |world: &World| {
            world
                .views()
                .roots()
                .into_iter()
                .filter(|&root| !world.is_anothers(root, &scenery.sight))
                .collect::<Vec<_>>()
        };
        let (shown, mut ingredients) = (game.map(|(world, _)| own(world)).unwrap_or_default(), Ingredients::default());
        if shown.is_empty() && overlays.is_empty() && self.ui.is_none() {
            return ingredients;
        }
        let mut ui = self.ui.take().unwrap_or_else(|| Ui::new(&[]));
        ui.begin_frame(frame.time);
        let (mut roots, mut sources) = (Vec::new(), Vec::new());
        if let Some((world, assets)) = game {
            self.wording.renew(world, assets, &mut ui);
            let shows_focus = !self.mouse.was_last_used;
            let (columns, wording, composing) = (&self.columns, &self.wording, &self.composing);
            let mut describer = Describer {
                world,
                assets,
                scenery,
                columns,
                wording,
                shows_focus,
                drag: world.views().drag_source(),
                composing,
                sources: Vec::new(),
                ingredients,
            };
            for id in shown {
                describer.roots(id, &frame.cameras, screen, &mut roots);
            }
            if !self.mouse.is_real && (pixel.is_some() || describer.drag.is_some()) {
                // With no window there may have been no picture yet to say what the pointer is on.
                ui.draw(&roots, Pointer::default(), screen, &mut frame.interface);
            }
            let pointed = pixel.filter(|_| !self.mouse.is_real || self.mouse.was_last_used);
            let focus = world.views().focus_of(world.own_player()).filter(|_| self.keys_were_used && shows_focus);
            let under = pointed.map_or_else(|| focus.into_iter().collect(), |pixel| pointed_at(&ui, pixel));
            let tip_of = |id: ObjectId| {
                let (region, spot) =
                    ui.regions().of(id.0).and_then(|region| Some((region, region.spot_at(pointed?)?)))?;
                Some((spot.tip.as_deref()?.to_owned(), region.turn.bounds(spot.rect)))
            };
            let mut around =
                under.into_iter().flat_map(|id| world.views().chain(id)).filter(|_| describer.drag.is_none());
            let subject = around.find(|&id| tip_of(id).is_some() || describer.has_tooltip(id));
            self.resting_on =
                subject.map(|id| self.resting_on.filter(|rest| rest.0 == id).unwrap_or((id, world.tick())));
            if let Some(id) = subject.filter(|_| self.is_tooltip_due(world)) {
                let (tip, bounds) = tip_of(id).unzip();
                if let Some(bounds) = bounds.or(ui.regions().of(id.0).map(Region::bounds)) {
                    let mut tip = describer.tooltip(id, tip, screen);
                    ui.put_beside(&mut tip, (bounds.xy(), bounds.zw() - bounds.xy()).into());
                    roots.push(tip);
                }
            }
            roots.extend(dragged_root(&mut describer, &mut ui, pixel, screen));
            sources = describer.sources;
            ingredients = describer.ingredients;
        }
        roots.extend(overlays.iter().map(|view| Root::new(view.clone(), screen)));
        ui.draw(&roots, self.pointer(&ui, pixel), screen, &mut frame.interface);
        if let Some((world, assets)) = game {
            let picture = |source| match source {
                PictureSource::Still(map) => Picture::Still(map),
                PictureSource::Preview(id) => {
                    let size = ui.regions().of(id.0).map_or(Vec2::ONE, |region| region.rect.zw().min(screen));
                    self.previews.picture(world, assets, id, size.max(Vec2::ONE).as_uvec2())
                }
            };
            frame.interface.pictures = sources.into_iter().map(picture).collect();
            self.previews.forget_unseen();
        }
        self.ui = Some(ui);
        ingredients
    }
}

/// What is being dragged: around the pointer, or with keys a little off its target.
fn dragged_root(describer: &mut Describer, ui: &mut Ui, pixel: Option<Vec2>, screen: Vec2) -> Option<Root> {
    let (source, tree) = (describer.drag?, describer.world.views());
    let mut root = describer.drag_preview(source, ui.regions().of(source.0)?.rect.zw(), screen);
    let middle = match pixel.filter(|_| !tree.is_dragged_by_keys(source)) {
        Some(pixel) => pixel,
        None => {
            ui.regions().of(tree.drag_target().unwrap_or(source).0)?.pixel_at(Vec2::splat(0.5))
                + vec2(14.0, -14.0) * root.scale
        }
    };
    root.above = Some(middle + Vec2::Y * ui.measure(&root).y / 2.0);
    Some(root)
}

/// The views at a pixel, front to back, as far as the one that takes clicks.
fn pointed_at(ui: &Ui, pixel: Vec2) -> Vec<ObjectId> {
    let hit = ui.regions().hit(pixel);
    let in_front = ui.regions().under(pixel).take_while(|&region| hit.is_none_or(|hit| !std::ptr::eq(hit, region)));
    in_front.chain(hit).map(|region| ObjectId(region.id)).collect()
}

/// A camera's part of the picture, in pixels.
fn area_of(camera: &Camera, screen: Vec2) -> Vec4 {
    (camera.viewport.clamp(Vec4::ZERO, Vec4::ONE) * screen.xyxy()).round()
}
