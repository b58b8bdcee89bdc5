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

use glam::{Vec2, Vec2Swizzles, Vec4, Vec4Swizzles};
use lindwurm_asset_store::Assets;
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

    /// The pixel in the middle of a view, as it was last drawn.
    pub fn middle_of(&self, view: ObjectId) -> Option<Vec2> {
        self.ui.as_ref()?.regions().of(view.0).map(|region| region.rect.xy() + region.rect.zw() / 2.0)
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
            self.still.show(digest, game, scenery, frame) && self.wording.has_fonts_of(game)
        };
        if !kept.is_some_and(is_right) {
            self.still.forget();
            let ingredients = self.compose_anew(frame, game, scenery, overlays, pixel, screen);
            if let Some(((world, _), digest)) = kept {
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
        let (shown, mut ingredients) =
            (game.map(|(world, _)| world.views().roots()).unwrap_or_default(), Ingredients::default());
        if shown.is_empty() && overlays.is_empty() && self.ui.is_none() {
            return ingredients;
        }
        let mut ui = self.ui.take().unwrap_or_else(|| Ui::new(&[]));
        let (mut roots, mut sources, mut tip) = (Vec::new(), Vec::new(), None);
        if let Some((world, assets)) = game {
            self.wording.renew(&world.store, assets, &mut ui);
            let shows_focus = !self.mouse.was_last_used;
            let (columns, wording, composing) = (&self.columns, &self.wording, &self.composing);
            let mut describer = Describer {
                world,
                assets,
                scenery,
                columns,
                wording,
                shows_focus,
                composing,
                sources: Vec::new(),
                ingredients,
            };
            for id in shown {
                describer.roots(id, &frame.cameras, screen, &mut roots);
            }
            if !self.mouse.is_real && pixel.is_some() {
                // With no window there may have been no picture yet to say what the pointer is on.
                ui.draw(&roots, Pointer::default(), screen, &mut frame.interface);
            }
            let pointed = pixel.filter(|_| !self.mouse.is_real || self.mouse.was_last_used);
            let focus = world.views().focus_of(1).filter(|_| self.keys_were_used && shows_focus);
            let under = pointed.map_or_else(|| focus.into_iter().collect(), |pixel| pointed_at(&ui, pixel));
            let subject =
                under.into_iter().flat_map(|id| world.views().chain(id)).find(|&id| describer.has_tooltip(id));
            self.resting_on =
                subject.map(|id| self.resting_on.filter(|rest| rest.0 == id).unwrap_or((id, world.tick())));
            tip = self
                .resting_on
                .filter(|_| self.is_tooltip_due(world))
                .map(|(id, _)| (id, describer.tooltip(id, screen)));
            sources = describer.sources;
            ingredients = describer.ingredients;
        }
        if let Some((id, mut tip)) = tip
            && let Some(rect) = ui.regions().of(id.0).map(|region| region.rect)
        {
            ui.put_beside(&mut tip, rect);
            roots.push(tip);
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

/// The views at a pixel, front to back, as far as the one that takes clicks.
fn pointed_at(ui: &Ui, pixel: Vec2) -> Vec<ObjectId> {
    let in_front = ui.regions().under(pixel).take_while(|region| region.role == Role::Passive);
    in_front.chain(ui.regions().hit(pixel)).map(|region| ObjectId(region.id)).collect()
}

/// A camera's part of the picture, in pixels.
fn area_of(camera: &Camera, screen: Vec2) -> Vec4 {
    (camera.viewport.clamp(Vec4::ZERO, Vec4::ONE) * screen.xyxy()).round()
}
