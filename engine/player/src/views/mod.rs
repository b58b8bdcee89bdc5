//! The interface of a running game: lays out its views, and hands them the window's events.

mod clipboard;
mod describe;
mod inspector;
mod keys;
mod legacy;
mod overlay;
mod pointer;
mod previews;
mod report;
mod still;
mod theme;
mod wording;

use std::hash::{Hash, Hasher};
use std::time::{Duration, Instant};

use glam::{Vec2, Vec2Swizzles, Vec4, Vec4Swizzles};
use lindwurm_base::native;
use lindwurm_driver::{Assets, Report};
use lindwurm_frame::{Camera, Frame, Picture};
use lindwurm_program::Program;
use lindwurm_runtime::{Input, ObjectId, World};
use lindwurm_ui::{Pointer, Role, Root, Ui};
use winit::event::WindowEvent;

use crate::scenery::Scenery;
use crate::session::Session;
use describe::{Columns, Describer, Source};
use inspector::Inspector;
pub(crate) use keys::{note_stick, take_pad_button, unclaimed_key};
pub(crate) use pointer::click_at;
use previews::Previews;
pub(crate) use report::report;
use still::{Ingredients, Still};
use wording::Wording;

/// How many ticks the pointer or the focus rests on a view before its tooltip shows.
const TOOLTIP_DELAY: u64 = 30;

pub(crate) struct Views {
    columns: Columns,
    /// Made when first needed: a headless game may never draw.
    ui: Option<Ui>,
    wording: Wording,
    previews: Previews,
    still: Still,
    mouse: pointer::Mouse,
    keys: keys::Keys,
    clipboard: clipboard::Clipboard,
    pub inspector: Inspector,
    /// The view whose tooltip is due, and since which tick.
    resting_on: Option<(ObjectId, u64)>,
    /// How long the last interface took to put together.
    took: Duration,
}

impl Views {
    pub fn new(program: &Program) -> Self {
        Self {
            columns: Columns::bind(program),
            ui: None,
            wording: Wording::new(program),
            previews: Previews::new(program),
            mouse: pointer::Mouse::default(),
            keys: keys::Keys::default(),
            clipboard: clipboard::Clipboard::default(),
            inspector: Inspector::default(),
            still: Still::default(),
            resting_on: None,
            took: Duration::ZERO,
        }
    }

    /// The nearest object at or above this one that is no view, unless no player could use a view on the way.
    pub fn holder_if_visible(&self, world: &World, id: ObjectId) -> Option<ObjectId> {
        (!world.is_a(id, native!("View")) || world.can_use_view(id)).then(|| world.view_owner(id))
    }

    /// The pixel in the middle of a view, as it was last drawn.
    pub fn middle_of(&self, view: ObjectId) -> Option<Vec2> {
        self.ui.as_ref()?.regions().of(view.0).map(|region| region.rect.xy() + region.rect.zw() / 2.0)
    }

    pub fn holds_time(&self) -> bool {
        self.inspector.is_paused
    }

    /// Whether a menu or the inspector is open, so that the game's `capture_pointer` must wait.
    pub fn needs_pointer(&self, world: &World) -> bool {
        self.inspector.is_open || self.holds_time() || world.focus_of(1).is_some_and(|id| world.is_in_menu(id))
    }

    /// Adds the interface to a frame that has its cameras and models.
    pub fn compose(
        &mut self,
        frame: &mut Frame,
        game: Option<(&World, &Assets)>,
        scenery: &Scenery,
        errors: &[Report],
        (width, height): (u32, u32),
    ) {
        let (began, screen) = (Instant::now(), Vec2::new(width as f32, height as f32));
        game.into_iter().for_each(|(world, _)| self.inspector.draw(frame, world, scenery, screen));
        let given = game.and_then(|(world, _)| world.given_pointer()).map(|share| share * screen);
        let pixel = if self.mouse.is_real { self.mouse.pixel } else { given };
        let alone = game.filter(|_| errors.is_empty() && self.inspector.views.is_empty());
        let kept = alone.map(|game| (game, self.digest(game.0, pixel, screen)));
        let is_right =
            |(game, digest)| self.still.show(digest, game, scenery, frame) && self.wording.has_fonts_of(game);
        if !kept.is_some_and(is_right) {
            self.still.forget();
            let ingredients = self.compose_anew(frame, game, scenery, errors, pixel, screen);
            if let Some(((world, _), digest)) = kept {
                self.still.keep(digest, world, frame, ingredients);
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
        world.digest_views(&mut hasher);
        (bits(screen), pixel.map(bits), self.mouse.was_last_used, self.keys.were_used).hash(&mut hasher);
        (self.is_tooltip_due(world), self.wording.chosen_language(world).0).hash(&mut hasher);
        self.ui.as_ref().map(|ui| (self.pointer(ui, pixel), ui.scrollings())).hash(&mut hasher);
        hasher.finish()
    }

    fn compose_anew(
        &mut self,
        frame: &mut Frame,
        game: Option<(&World, &Assets)>,
        scenery: &Scenery,
        errors: &[Report],
        pixel: Option<Vec2>,
        screen: Vec2,
    ) -> Ingredients {
        let (shown, mut ingredients) =
            (game.map(|(world, _)| world.view_roots()).unwrap_or_default(), Ingredients::default());
        if shown.is_empty() && errors.is_empty() && self.inspector.views.is_empty() && self.ui.is_none() {
            return ingredients;
        }
        let mut ui = self.ui.take().unwrap_or_else(|| Ui::new(&[]));
        let (mut roots, mut sources, mut tip) = (Vec::new(), Vec::new(), None);
        if let Some((world, assets)) = game {
            self.wording.renew(world, assets, &mut ui);
            let shows_focus = !self.mouse.was_last_used;
            let (columns, wording) = (&self.columns, &self.wording);
            let mut describer =
                Describer { world, assets, scenery, columns, wording, shows_focus, sources: Vec::new(), ingredients };
            shown.into_iter().for_each(|id| describer.roots(id, &frame.cameras, screen, &mut roots));
            if !self.mouse.is_real && pixel.is_some() {
                // With no window there may have been no picture yet to say what the pointer is on.
                ui.draw(&roots, Pointer::default(), screen, &mut frame.interface);
            }
            let pointed = pixel.filter(|_| !self.mouse.is_real || self.mouse.was_last_used);
            let focus = world.focus_of(1).filter(|_| self.keys.were_used && shows_focus);
            let under = pointed.map_or_else(|| focus.into_iter().collect(), |pixel| pointed_at(&ui, pixel));
            let subject = under.into_iter().flat_map(|id| world.view_chain(id)).find(|&id| describer.has_tooltip(id));
            self.resting_on =
                subject.map(|id| self.resting_on.filter(|rest| rest.0 == id).unwrap_or((id, world.tick())));
            tip = self
                .resting_on
                .filter(|_| self.is_tooltip_due(world))
                .map(|(id, _)| (id, describer.tooltip(id, screen)));
            (sources, ingredients) = (describer.sources, describer.ingredients);
        }
        if let Some((id, mut tip)) = tip
            && let Some(rect) = ui.regions().of(id.0).map(|region| region.rect)
        {
            ui.put_beside(&mut tip, rect);
            roots.push(tip);
        }
        let own = self.inspector.views.iter().cloned().chain(overlay::errors(errors));
        roots.extend(own.map(|view| Root::new(view, screen)));
        ui.draw(&roots, self.pointer(&ui, pixel), screen, &mut frame.interface);
        if let Some((world, assets)) = game {
            let picture = |source| match source {
                Source::Still(map) => Picture::Still(map),
                Source::Preview(id) => {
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

/// Says whether a view took the event, which then does not reach the world.
pub(crate) fn take_event(session: &mut Session, event: &WindowEvent) -> bool {
    match event {
        _ if inspector::take_event(session, event) => true,
        WindowEvent::KeyboardInput { .. } | WindowEvent::ModifiersChanged(_) => keys::take_event(session, event),
        _ => pointer::take_event(session, event),
    }
}

/// Once a frame, before its ticks.
pub(crate) fn poll(session: &mut Session) {
    keys::repeat_held(session);
    inspector::refresh(session);
}

fn give(session: &mut Session, input: Option<Input>) {
    if let Some(input) = input.filter(|_| !session.is_replaying()) {
        session.give(input);
    }
}
