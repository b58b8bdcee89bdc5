//! Describes a world for drawing and for the mixer. It only reads the world, and needs no window, GPU or sound device.
//!
//! This crate's Rust API is internal to Lindwurm.

#![allow(clippy::disallowed_methods, reason = "what is seen and heard never reaches the state")]

mod fields;
mod fonts;
mod scenery;
mod sound;
#[cfg(test)]
mod tests;
mod views;

use glam::{UVec2, Vec2};
use lindwurm_asset_store::Assets;
use lindwurm_frame::Frame;
use lindwurm_program::Program;
use lindwurm_runtime::World;
use lindwurm_runtime::input::answers_clicks;
use lindwurm_ui::View;
use lindwurm_vm::ObjectId;

use self::scenery::Scenery;
pub use self::sound::{Output, Sounds};
pub use self::views::overlay::{FIRST_ENGINE_VIEW, is_engine_view};
pub use self::views::{PointerState, Views};

/// Puts frames together, and knows what lies under the pointer in the last one.
pub struct Presenter {
    pub frame: Frame,
    pub views: Views,
    scenery: Scenery,
}

impl Presenter {
    pub fn new(program: &Program) -> Self {
        Self { frame: Frame::default(), views: Views::new(program), scenery: Scenery::new(program) }
    }

    /// For pictures between two ticks.
    pub fn motion(&mut self) -> &mut lindwurm_world::Motion {
        std::rc::Rc::make_mut(&mut self.scenery.motion)
    }

    /// Says whether frames are for pictures, which wait for what a window would show some frames later.
    pub fn set_exact(&mut self, is_exact: bool) {
        self.scenery.is_exact = is_exact;
    }

    /// One to look through in place of those that draw into the game's window.
    pub fn set_camera(&mut self, camera: Option<lindwurm_frame::Camera>) {
        self.scenery.free_camera = camera;
    }

    /// `overlays` are the engine's own views, which stand in front of the game's.
    pub fn compose(&mut self, game: Option<(&World, &Assets)>, overlays: &[View], size: (u32, u32)) {
        self.compose_over(None, game, overlays, size);
    }

    /// The same, with the game's views over the scenery of another world.
    pub fn compose_over(
        &mut self,
        behind: Option<&World>,
        game: Option<(&World, &Assets)>,
        overlays: &[View],
        size: (u32, u32),
    ) {
        let _span = tracing::info_span!("describe").entered();
        let screen = UVec2::from(size).as_vec2();
        self.frame.clear();
        if let Some((world, assets)) = game {
            self.scenery.fill(&mut self.frame, behind.unwrap_or(world), assets);
            if behind.is_some() {
                self.scenery.sight = Default::default();
            }
            self.frame.fidelity = self.scenery.fidelity(&world.store);
        }
        for camera in self.frame.cameras.iter_mut().filter(|camera| camera.is_on_screen()) {
            camera.fit_to_pixels(screen);
        }
        self.views.compose(&mut self.frame, game, &self.scenery, overlays, screen);
    }

    /// Whether a player could see an entity, or see and use a view.
    pub fn is_shown(&self, world: &World, id: ObjectId) -> bool {
        let is_usable = !world.store.is_a(id, lindwurm_base::native!("View")) || world.views().can_use(id);
        is_usable && self.scenery.is_visible(&world.store, world.views().owner(id))
    }

    /// The entity whose model is nearest under a point of the last frame, given in 0..1.
    pub fn pick(&self, point: Vec2, aspect: f32) -> Option<ObjectId> {
        scenery::pick(&self.frame, point, aspect)
    }

    /// The entity that a click on such a point is for: the nearest at or above the model that answers clicks.
    pub fn clicked_entity(&self, world: &World, point: Vec2, aspect: f32) -> Option<ObjectId> {
        world.store.entity_chain(self.pick(point, aspect)?).find(|&entity| answers_clicks(world, entity))
    }
}
