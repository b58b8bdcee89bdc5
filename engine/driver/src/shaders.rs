//! Compiles the shader programs that content names.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use lindwurm_base::{Anchor, Code, Diagnostic, Name};
use lindwurm_compiler::{FileLookup, PathTable};
use lindwurm_shader::{Program, ShaderError};

use rustc_hash::FxHashMap;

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
    // The engine's own programs never change, so a process compiles each once.
    type Known = (Arc<Program>, Vec<(Name, Option<Arc<str>>)>);
    static BUILT_IN: LazyLock<Mutex<FxHashMap<Name, Known>>> = LazyLock::new(Mutex::default);
    let built_in = || BUILT_IN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((program, texts)) = built_in().get(&path) {
        read.extend_from_slice(texts);
        return Ok(program.clone());
    }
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
    let program = lindwurm_shader::compile(path.as_str(), &text, &mut include).map_err(
        |ShaderError { file, span, message }| {
            ShaderProblem::Invalid(Diagnostic::new(Code::BadShader, Anchor::File(Name::new(&file)).at(span), message))
        },
    )?;
    if lindwurm_vfs::path::is_within(path.as_str(), lindwurm_compiler::NATIVE_FOLDER) {
        built_in().insert(path, (program.clone(), read.clone()));
    }
    Ok(program)
}
