//! Draws frames into pictures, with no window.

use std::time::Duration;

use lindwurm_assets::Image;
use lindwurm_base::Name;
use lindwurm_frame::{Frame, RenderGraph};
use lindwurm_render::{RenderError, Renderer};

use crate::terminal::note;
use crate::{Graphics, Stop};

#[derive(Default)]
pub struct Painter {
    pub graphics: Graphics,
    /// How long each pass of the last frame took, if that frame asked.
    pub pass_times: Vec<(Name, Duration)>,
    /// Made when first needed: a headless game may never draw.
    offscreen: Option<Renderer>,
}

pub(crate) fn cannot_draw(error: RenderError) -> Stop {
    Stop::Machine(match error {
        RenderError::NoAdapter(_) if cfg!(target_arch = "wasm32") => "this browser has neither WebGPU nor WebGL 2".to_owned(),
        RenderError::NoAdapter(_) => "there is no GPU adapter to draw with: install a Vulkan or OpenGL driver (Mesa's `mesa-vulkan-drivers` works without a GPU), or try another `--backend`".to_owned(),
        other @ (RenderError::Device(_) | RenderError::Lost(_)) => format!("the picture cannot be drawn: {other}"),
    })
}

pub(crate) fn tell_problems(renderer: &mut Renderer) {
    for problem in &renderer.take_problems() {
        note(&format!("warning: the GPU refused something: {problem}"));
    }
    crate::terminal::tell_of_limits();
}

impl Painter {
    pub fn picture(&mut self, frame: &Frame, graph: &RenderGraph, (width, height): (u32, u32)) -> Result<Image, Stop> {
        let renderer = match self.offscreen.take() {
            Some(renderer) => self.offscreen.insert(renderer),
            None => self.offscreen.insert(Renderer::new(self.graphics.backend()).map_err(cannot_draw)?),
        };
        let schedule = graph.at(self.graphics.quality().or(frame.fidelity.quality).unwrap_or_default());
        let picture = crate::watchdog::watch((width, height), || renderer.picture(frame, schedule, width, height));
        self.pass_times.clone_from(&renderer.statistics().passes);
        tell_problems(renderer);
        picture.map_err(cannot_draw)
    }

    /// Of the last picture.
    pub fn statistics(&self) -> Option<lindwurm_render::Statistics> {
        self.offscreen.as_ref().map(|renderer| renderer.statistics().clone())
    }
}
