//! The flags that say how to draw.

use clap::{Args, ValueEnum};
use lindwurm_driver::Build;

#[derive(Args, Clone, Copy, Default)]
pub struct Graphics {}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum QualityFlag {
    Low,
    High,
}

impl QualityFlag {
    pub fn render_graph_as_dot(self, build: &Build) -> String {
        lindwurm_pipeline::to_dot(&build.render_graph)
    }
}
