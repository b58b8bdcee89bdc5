//! Puts a frame together, and knows what lies under the pointer in it.

use glam::Vec2;
use lindwurm_assets::Image;

use lindwurm_driver::{Assets, Report};
use lindwurm_frame::{Frame, RenderGraph};
use lindwurm_program::Program;
use lindwurm_render::{RenderError, Renderer};
use lindwurm_runtime::{ObjectId, World};

use crate::scenery::Scenery;
use crate::terminal::note;
use crate::views::Views;
use crate::{Graphics, Stop};

pub(crate) struct Painter {
    pub frame: Frame,
    pub graphics: Graphics,
    /// How long each pass of the last frame took, if that frame asked.
    pub pass_times: Vec<(lindwurm_base::Name, std::time::Duration)>,
    scenery: Scenery,
    pub views: Views,
    /// Made when first needed: a headless game may never draw.
    offscreen: Option<Renderer>,
}

pub(crate) fn cannot_draw(error: RenderError) -> Stop {
    Stop::Machine(match error {
        RenderError::NoAdapter(_) => "there is no GPU adapter to draw with: install a Vulkan or OpenGL driver (Mesa's `mesa-vulkan-drivers` works without a GPU), or try another `--backend`".to_owned(),
        other => format!("the picture cannot be drawn: {other}"),
    })
}

pub(crate) fn tell_problems(renderer: &mut Renderer) {
    renderer.take_problems().iter().for_each(|problem| note(&format!("warning: the GPU refused something: {problem}")));
    crate::terminal::tell_of_limits();
}

impl Painter {
    pub fn new(program: &Program) -> Self {
        Self {
            frame: Frame::default(),
            graphics: Graphics::default(),
            pass_times: Vec::new(),
            scenery: Scenery::new(program),
            views: Views::new(program),
            offscreen: None,
        }
    }

    pub fn is_shown(&self, world: &World, id: ObjectId) -> bool {
        self.views.holder_if_visible(world, id).is_some_and(|holder| self.scenery.is_visible(world, holder))
    }

    pub fn compose(&mut self, game: Option<(&World, &Assets)>, errors: &[Report], size: (u32, u32)) {
        self.frame.clear();
        if let Some((world, assets)) = game {
            self.scenery.fill(&mut self.frame, world, assets);
        }
        let on_screen = self.frame.cameras.iter_mut().filter(|camera| camera.is_on_screen());
        on_screen.for_each(|camera| camera.fit_to_pixels(glam::UVec2::from(size).as_vec2()));
        self.views.compose(&mut self.frame, game, &self.scenery, errors, size);
    }

    pub fn picture(&mut self, graph: &RenderGraph, (width, height): (u32, u32)) -> Result<Image, Stop> {
        let renderer = match self.offscreen.take() {
            Some(renderer) => self.offscreen.insert(renderer),
            None => self.offscreen.insert(Renderer::new(self.graphics.backend()).map_err(cannot_draw)?),
        };
        let picture =
            renderer.picture(&self.frame, graph.at(self.graphics.quality().unwrap_or_default()), width, height);
        self.pass_times.clone_from(&renderer.statistics().passes);
        tell_problems(renderer);
        picture.map_err(cannot_draw)
    }

    /// Of the last picture.
    pub fn statistics(&self) -> Option<lindwurm_render::Statistics> {
        self.offscreen.as_ref().map(|renderer| renderer.statistics().clone())
    }

    /// The entity that a click on a point of the last frame, in 0..1, is for: the nearest at or above the model that answers.
    pub fn entity_at(&self, world: &World, point: Vec2, aspect: f32) -> Option<ObjectId> {
        world.entity_chain(self.scenery.pick(&self.frame, point, aspect)?).find(|&entity| world.answers_clicks(entity))
    }
}
