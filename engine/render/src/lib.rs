//! Draws a frame by running a render graph, into a window or an image. No other crate names wgpu.
//!
//! A frame is drawn in two steps. `plan` walks the graph and lists draws and their data, with `batch` and `lighting`
//! doing the geometry; `submit` uploads that data and records the draws.
//!
//! This crate's Rust API is internal to Lindwurm.

mod batch;
mod cache;
mod gpu;
mod lighting;
mod pipelines;
mod plan;
mod resources;
mod submit;
#[cfg(test)]
mod tests;
mod uniforms;
mod window;

use std::fmt;

use glam::UVec2;
use lindwurm_frame::{Frame, Image, RenderGraph};

use gpu::Gpu;
use pipelines::Pipelines;
use plan::{Plan, Planner};
use resources::{Attachment, Resources};
use submit::Buffers;
pub use window::WindowRenderer;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RenderError {
    NoAdapter(String),
    /// The device or window refused something, in wgpu's words.
    Device(String),
}

impl RenderError {
    fn device(error: impl fmt::Display) -> Self {
        Self::Device(error.to_string())
    }
}

impl fmt::Display for RenderError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoAdapter(why) => write!(f, "no GPU adapter: drawing needs Vulkan, Metal, DX12 or OpenGL ({why})"),
            Self::Device(why) => write!(f, "cannot draw: {why}"),
        }
    }
}

impl std::error::Error for RenderError {}

/// What the last frame took, over all its passes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    pub draw_calls: usize,
    /// Counted once for each camera and shadow view that drew them.
    pub instances: usize,
}

pub struct Renderer {
    gpu: Gpu,
    resources: Resources,
    pipelines: Pipelines,
    buffers: Buffers,
    plan: Plan,
    last_good: Option<RenderGraph>,
}

impl Renderer {
    /// A renderer with no window.
    pub fn new() -> Result<Self, RenderError> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        Gpu::open(&instance, None).map(Self::on)
    }

    fn on(gpu: Gpu) -> Self {
        let (resources, pipelines, buffers) = (Resources::new(&gpu), Pipelines::new(&gpu), Buffers::new(&gpu));
        Self { gpu, resources, pipelines, buffers, plan: Plan::default(), last_good: None }
    }

    /// The adapter's name and backend, for people.
    pub fn adapter(&self) -> String {
        let info = self.gpu.adapter.get_info();
        format!("{} ({})", info.name, info.backend)
    }

    pub fn statistics(&self) -> Statistics {
        self.plan.statistics()
    }

    /// What the device refused since the last call, each message once. Drawing went on without it: a refused model
    /// is left out, and a refused graph gives way to the last one that worked.
    pub fn take_problems(&mut self) -> Vec<String> {
        self.gpu.take_problems()
    }

    /// Draws offscreen and waits for the pixels.
    pub fn picture(
        &mut self,
        frame: &Frame,
        graph: &RenderGraph,
        width: u32,
        height: u32,
    ) -> Result<Image, RenderError> {
        let (size, most) = (UVec2::new(width, height), self.gpu.max_side());
        if size.min_element() == 0 || size.max_element() > most {
            return Err(RenderError::Device(format!("a picture is 1 to {most} pixels wide and high")));
        }
        let screen = self.resources.offscreen(&self.gpu, size);
        self.draw(frame, graph, &screen)?;
        self.gpu.read(screen.view.texture())
    }

    fn draw(&mut self, frame: &Frame, graph: &RenderGraph, screen: &Attachment) -> Result<(), RenderError> {
        let outcome = match self.run(frame, graph, screen) {
            Ok(()) => {
                self.last_good = Some(graph.clone());
                Ok(())
            }
            Err(problem) => match self.last_good.clone() {
                Some(fallback) if self.run(frame, &fallback, screen).is_ok() => {
                    self.gpu.report(problem);
                    Ok(())
                }
                _ => Err(RenderError::Device(problem)),
            },
        };
        self.resources.end_frame();
        self.pipelines.end_frame();
        outcome
    }

    fn run(&mut self, frame: &Frame, graph: &RenderGraph, screen: &Attachment) -> Result<(), String> {
        let Self { gpu, resources, pipelines, buffers, plan, .. } = self;
        gpu.checked(|| {
            Planner::new(gpu, resources, pipelines, plan, frame, graph, screen).run()?;
            buffers.submit(gpu, resources, pipelines, plan)
        })?
    }
}
