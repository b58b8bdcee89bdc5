//! What the tracker needs of a project.

use std::sync::Arc;

use lindwurm_base::{Diagnostic, Name};
use lindwurm_vfs::Vfs;

pub trait ProjectFiles: Sync {
    /// For reading again later, on any thread.
    fn vfs(&self) -> Arc<dyn Vfs>;

    /// Every file, sorted.
    fn all(&self) -> Vec<&'static str>;

    /// Whether it is one of the engine's own, which never change.
    fn is_built_in(&self, file: Name) -> bool;

    fn load_shader(&self, file: Name) -> LoadedShader;
}

pub struct LoadedShader {
    pub program: Result<Arc<lindwurm_shader::Program>, ShaderProblem>,
    /// Every file that was asked for, with its text if it has one.
    pub read: Vec<(Name, Option<Arc<str>>)>,
}

pub enum ShaderProblem {
    /// Reported wherever the file is named.
    Unreadable(String),
    /// Reported in the shader's own text.
    Invalid(Box<Diagnostic>),
}
