//! The flags that say how to draw.

use clap::{Args, ValueEnum};
use lindwurm_driver::Build;
use lindwurm_frame::Quality;
use lindwurm_render::Backend;

#[derive(Args, Clone, Copy, Default)]
pub struct Graphics {
    /// The graphics interface to draw with [default: the best that there is]
    #[arg(long, value_enum)]
    backend: Option<BackendFlag>,
    /// The pipeline to draw with [default: high, but low in a window on a weak or software adapter]
    #[arg(long, value_enum)]
    quality: Option<QualityFlag>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum BackendFlag {
    Vulkan,
    Gl,
    Metal,
    Dx12,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum QualityFlag {
    Low,
    High,
}

impl Graphics {
    pub(crate) fn backend(self) -> Option<Backend> {
        self.backend.map(|flag| match flag {
            BackendFlag::Vulkan => Backend::Vulkan,
            BackendFlag::Gl => Backend::Gl,
            BackendFlag::Metal => Backend::Metal,
            BackendFlag::Dx12 => Backend::Dx12,
        })
    }

    pub(crate) fn quality(self) -> Option<Quality> {
        self.quality.map(QualityFlag::quality)
    }
}

impl QualityFlag {
    fn quality(self) -> Quality {
        if self == Self::Low { Quality::Low } else { Quality::High }
    }

    pub fn render_graph_as_dot(self, build: &Build) -> String {
        lindwurm_pipeline::to_dot(build.render_graph.at(self.quality()))
    }
}
