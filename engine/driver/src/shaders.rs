//! Compiles the shader programs that content names.

use std::sync::Arc;

use lindwurm_base::{Anchor, Code, Diagnostic, Name};
use lindwurm_compiler::{FileLookup, PathTable};
use lindwurm_shader::{Program, ShaderError};

use crate::files::Files;

pub(crate) enum ShaderProblem {
    /// Reported wherever the file is named.
    Unreadable(String),
    /// Reported in the shader's own text.
    Invalid(Diagnostic),
}

/// Adds each file that is read to `read`, with its text.
#[allow(clippy::result_large_err, reason = "called once for each shader file")]
pub(crate) fn load(
    files: &Files,
    paths: &PathTable,
    path: Name,
    read: &mut Vec<(Name, Option<Arc<str>>)>,
) -> Result<Arc<Program>, ShaderProblem> {
    let mut text_of = |file: Name| {
        let (found, problem) = files.read_text(file);
        read.push((file, found.as_ref().map(|found| found.text.clone())));
        found
            .map(|found| found.text.to_string())
            .ok_or_else(|| problem.map_or(String::new(), |problem| problem.message))
    };
    let text = text_of(path).map_err(ShaderProblem::Unreadable)?;
    let mut include = |includer: &str, written: &str| match paths.find(includer, written) {
        FileLookup::Found(file) | FileLookup::WrongCase(file) => Ok((file.to_string(), text_of(file)?)),
        FileLookup::Missing(_) => Err(format!("there is no file `{written}`")),
        FileLookup::Outside => Err(format!("`{written}` is outside the project")),
    };
    lindwurm_shader::compile(path.as_str(), &text, &mut include).map_err(|ShaderError { file, span, message }| {
        ShaderProblem::Invalid(Diagnostic::new(Code::BadShader, Anchor::File(Name::new(&file)).at(span), message))
    })
}
