//! Keeps the render graph, and what is wrong with it, up to date.

use std::sync::Arc;

use lindwurm_base::{Diagnostic, Name};
use lindwurm_frame::RenderGraph;
use lindwurm_program::Program;

use crate::Content;
use crate::pipeline::{is_drawing_item, render_graph};

#[derive(Default)]
pub struct Drawing {
    pub graph: Option<Arc<RenderGraph>>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Drawing {
    /// `items` differ from those of `before`, and `renewed` are the assets that were read anew.
    pub fn update(&mut self, content: Content, before: &Program, items: &[Name], renewed: &[Name]) {
        let draws = |program: &Program| {
            items.iter().filter_map(|&name| program.item(name)).any(|item| is_drawing_item(program, item))
        };
        if self.graph.is_none() || !renewed.is_empty() || draws(content.program) || draws(before) {
            let shaders = |path: &str| content.assets.shader(Name::existing(path)?);
            let built =
                render_graph(content.program, &shaders, &|object, field| (content.place_within)(object, &[field]));
            self.diagnostics = built.as_ref().err().cloned().unwrap_or_default();
            self.graph = built.ok().map(Arc::new);
        }
    }
}
