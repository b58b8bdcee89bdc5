//! Puts a frame together, and knows what lies under the pointer in it.

use glam::Vec2;
use lindwurm_assets::Image;
use lindwurm_base::native;
use lindwurm_driver::{Assets, Report};
use lindwurm_frame::{Frame, RenderGraph};
use lindwurm_program::Program;
use lindwurm_render::{RenderError, Renderer};
use lindwurm_runtime::{ObjectId, World};
use lindwurm_ui::{Hit, Ui};

use crate::Stop;
use crate::scenery::Scenery;
use crate::terminal::note;
use crate::views::{Views, overlay};

pub(crate) struct Painter {
    pub frame: Frame,
    scenery: Scenery,
    views: Views,
    /// These are made when first needed: a headless game may never draw.
    ui: Option<Ui>,
    offscreen: Option<Renderer>,
}

pub(crate) fn cannot_draw(error: RenderError) -> Stop {
    Stop::Machine(match error {
        RenderError::NoAdapter(_) => "there is no GPU adapter to draw with: install a Vulkan or OpenGL driver (Mesa's `mesa-vulkan-drivers` works without a GPU)".to_owned(),
        other => format!("the picture cannot be drawn: {other}"),
    })
}

pub(crate) fn tell_problems(renderer: &mut Renderer) {
    renderer.take_problems().iter().for_each(|problem| note(&format!("warning: the GPU refused something: {problem}")));
}

impl Painter {
    pub fn new(program: &Program) -> Self {
        Self {
            frame: Frame::default(),
            scenery: Scenery::new(program),
            views: Views::new(program),
            ui: None,
            offscreen: None,
        }
    }

    pub fn is_shown(&self, world: &World, id: ObjectId) -> bool {
        self.views.holder_if_visible(world, id).is_some_and(|holder| self.scenery.is_visible(world, holder))
    }

    /// `pointer` is in pixels.
    pub fn compose(
        &mut self,
        game: Option<(&World, &Assets)>,
        errors: &[Report],
        (width, height): (u32, u32),
        pointer: Option<Vec2>,
    ) {
        self.frame.clear();
        let mut views = Vec::new();
        if let Some((world, assets)) = game {
            self.scenery.fill(&mut self.frame, world, assets);
            let is_root = |&id: &ObjectId| {
                !world.is_a(world.parent(id), native!("View")) && self.scenery.is_visible(world, world.parent(id))
            };
            views.extend(
                world.all(native!("View")).into_iter().filter(is_root).filter_map(|id| self.views.describe(world, id)),
            );
        }
        views.extend(overlay(errors));
        if !views.is_empty() || self.ui.is_some() {
            let ui = self.ui.get_or_insert_default();
            ui.update(&views, width, height);
            ui.draw(pointer, &mut self.frame.interface);
        }
    }

    pub fn picture(&mut self, graph: &RenderGraph, (width, height): (u32, u32)) -> Result<Image, Stop> {
        let renderer = match self.offscreen.take() {
            Some(renderer) => self.offscreen.insert(renderer),
            None => self.offscreen.insert(Renderer::new().map_err(cannot_draw)?),
        };
        let picture = renderer.picture(&self.frame, graph, width, height);
        tell_problems(renderer);
        picture.map_err(cannot_draw)
    }

    /// The view under a pixel of the last frame.
    pub fn view_at(&self, pixel: Vec2) -> Option<Hit> {
        self.ui.as_ref()?.hit(pixel)
    }

    /// The entity that a click on a pixel of the last frame is for: the nearest at or above the model that answers.
    pub fn entity_at(&self, world: &World, pixel: Vec2, size: Vec2) -> Option<ObjectId> {
        world
            .entity_chain(self.scenery.pick(&self.frame, pixel / size, size.x / size.y)?)
            .find(|&entity| world.answers_clicks(entity))
    }
}
