//! Draws a frame by running a render graph, into windows or an image. No other crate names wgpu.
//!
//! A frame is drawn in two steps. `plan` walks the graph and lists draws and their data, with `stage`, `eye` and
//! `shadows` doing the geometry; `submit` uploads that data and records the draws.
//!
//! This crate's Rust API is internal to Lindwurm.

#![allow(clippy::disallowed_methods, reason = "what is seen and heard never reaches the state")]

mod adapters;
mod cache;
mod clusters;
mod eye;
mod features;
mod gpu;
mod index;
mod meshes;
mod mipmaps;
mod pipelines;
mod plan;
mod shadows;
mod stage;
mod states;
mod submit;
mod surfaces;
mod targets;
mod textures;
mod timing;
mod uniforms;
mod window;

use crate::plan::Pace;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use glam::UVec2;
use lindwurm_base::Name;
use lindwurm_frame::{Frame, Image, Output, Schedule};
use web_time::Instant;

pub use adapters::Backend;
use gpu::Gpu;
use plan::{Plan, Store};
use stage::Stage;
use submit::Buffers;
use targets::{Attachment, Purpose};
pub use window::{Shown, WindowRenderer};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RenderError {
    NoAdapter(String),
    /// The device or window refused something, in wgpu's words.
    Device(String),
    /// Again and again, or with no later picture to try another for.
    Lost(String),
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
            Self::Device(why) => f.write_str(why),
            Self::Lost(why) => write!(f, "the GPU was lost ({why}); a shader program that runs too long does that"),
        }
    }
}

impl std::error::Error for RenderError {}

/// What the last frame took, over all its passes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    pub draw_calls: usize,
    /// Counted once for each camera and shadow view that drew them.
    pub instances: usize,
    /// On the CPU, to plan and submit it.
    pub preparing: Duration,
    /// On the GPU, if the frame asked for that and the device can tell.
    pub passes: Vec<(Name, Duration)>,
}

/// A picture whose passes mix frames is drawn so many times.
const FRAMES_TO_SETTLE: usize = 8;

pub struct Renderer {
    gpu: Gpu,
    store: Store,
    /// The frame's own, and one for each scene that its interface shows.
    stages: Vec<Stage>,
    buffers: Buffers,
    plan: Plan,
    statistics: Statistics,
    last_good: Option<Arc<Schedule>>,
}

impl Renderer {
    /// A renderer with no window. With no `backend` it takes the best that there is.
    pub fn new(backend: Option<Backend>) -> Result<Self, RenderError> {
        let instance = adapters::instance(wgpu::InstanceDescriptor::new_without_display_handle_from_env(), backend);
        pollster::block_on(adapters::open_best(&instance, None, &[])).map(Self::on)
    }

    fn on(gpu: Gpu) -> Self {
        let (store, buffers, statistics) = (Store::new(&gpu), Buffers::new(&gpu), Statistics::default());
        Self { gpu, store, stages: Vec::new(), buffers, plan: Plan::default(), statistics, last_good: None }
    }

    /// The adapter's name and backend, for people.
    pub fn adapter(&self) -> String {
        let info = self.gpu.adapter.get_info();
        // A browser may keep the name to itself.
        format!("{} ({})", if info.name.is_empty() { "this device" } else { &info.name }, info.backend)
    }

    /// Whether it draws in software, or is too old for compute shaders.
    pub fn is_weak(&self) -> bool {
        self.gpu.is_weak()
    }

    pub fn can_run(&self, schedule: &Schedule) -> bool {
        self.gpu.computes() || !schedule.is_beyond_webgl()
    }

    pub fn statistics(&self) -> &Statistics {
        &self.statistics
    }

    /// What the device refused since the last call, each message once. Drawing went on without it: a refused model
    /// is left out, and a refused graph gives way to the last one that worked.
    pub fn take_problems(&mut self) -> Vec<String> {
        self.gpu.take_problems()
    }

    /// Does all of [`Self::picture`] that is not wgpu's to do, so that tests can count what that takes.
    pub fn rehearse(&mut self, frame: &Frame, schedule: &Schedule, size: (u32, u32)) -> Result<(), String> {
        let screen =
            self.store.targets.get(&self.gpu, Purpose::Picture, targets::Shape::flat(size.into(), targets::COLOR));
        self.plan.make(&self.gpu, &mut self.store, &mut self.stages, frame, schedule, &[(Output::Screen, screen)])
    }

    /// Draws offscreen and waits for the pixels.
    pub fn picture(
        &mut self,
        frame: &Frame,
        schedule: &Arc<Schedule>,
        width: u32,
        height: u32,
    ) -> Result<Image, RenderError> {
        let (size, most) = (UVec2::new(width, height), self.gpu.max_side());
        if size.min_element() == 0 || size.max_element() > most {
            return Err(RenderError::Device(format!("a picture is 1 to {most} pixels wide and high")));
        }
        self.store.forget_past();
        let draw = |renderer: &mut Self| {
            let screen =
                renderer.store.targets.get(&renderer.gpu, Purpose::Picture, targets::Shape::flat(size, targets::COLOR));
            renderer.draw(frame, schedule, &[(Output::Screen, screen.clone())], Pace::Exact).map(|()| screen)
        };
        let mut drawn = draw(self);
        for _ in 1..if self.store.has_past() { FRAMES_TO_SETTLE } else { 1 } {
            drawn = drawn.and_then(|_| draw(self));
        }
        let picture = drawn.and_then(|screen| self.gpu.read(screen.view.texture()));
        self.gpu.loss.get().map_or(picture, |why| Err(RenderError::Lost(why.clone())))
    }

    fn draw(
        &mut self,
        frame: &Frame,
        schedule: &Arc<Schedule>,
        outputs: &[(Output, Attachment)],
        pace: Pace,
    ) -> Result<(), RenderError> {
        self.plan.pace = pace;
        let outcome = match self.run(frame, schedule, outputs) {
            Ok(()) => {
                self.last_good = Some(schedule.clone());
                Ok(())
            }
            Err(problem) => match self.last_good.clone() {
                Some(fallback) if self.run(frame, &fallback, outputs).is_ok() => {
                    self.gpu.report(problem);
                    Ok(())
                }
                _ => Err(RenderError::Device(problem)),
            },
        };
        self.store.end_frame();
        outcome
    }

    fn run(&mut self, frame: &Frame, schedule: &Schedule, outputs: &[(Output, Attachment)]) -> Result<(), String> {
        let (Self { gpu, store, stages, buffers, plan, .. }, began) = (&mut *self, Instant::now());
        let timer = gpu.checked(|| {
            plan.make(gpu, store, stages, frame, schedule, outputs)?;
            buffers.submit(gpu, plan, frame.measures)
        });
        let timer = timer.flatten().inspect_err(|_| store.probes.forget())?;
        let (preparing, (draw_calls, instances)) = (began.elapsed(), plan.counts());
        let passes = timer.map(|timer| timer.read(gpu, &plan.steps)).unwrap_or_default();
        self.statistics = Statistics { draw_calls, instances, preparing, passes };
        Ok(())
    }
}
