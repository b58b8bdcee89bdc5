//! A project's files as the asset tracker sees them, which includes compiling shader programs.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use lindwurm_asset_store::{LoadedShader, ProjectFiles, ShaderProblem};
use lindwurm_base::{Anchor, Code, Diagnostic, Name};
use lindwurm_compiler::{FileLookup, NATIVE_FOLDER, PathTable};
use lindwurm_shader::{Program, ShaderError};
use lindwurm_vfs::Vfs;
use rustc_hash::FxHashMap;

use crate::files::Files;

type Texts = Vec<(Name, Option<Arc<str>>)>;

pub(crate) struct AssetFiles<'a> {
    pub files: &'a Files,
    pub paths: &'a PathTable,
}

impl ProjectFiles for AssetFiles<'_> {
    fn vfs(&self) -> Arc<dyn Vfs> {
        self.files.vfs()
    }

    fn all(&self) -> Vec<&'static str> {
        self.files.known_within("")
    }

    fn is_built_in(&self, file: Name) -> bool {
        lindwurm_vfs::path::is_within(file.as_str(), NATIVE_FOLDER)
    }

    fn load_shader(&self, file: Name) -> LoadedShader {
        // The engine's own programs never change, so a process compiles each once.
        type Compiled = FxHashMap<Name, (Arc<Program>, Texts)>;
        static BUILT_IN: LazyLock<Mutex<Compiled>> = LazyLock::new(Mutex::default);
        let built_in = || BUILT_IN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((program, read)) = built_in().get(&file).cloned() {
            return LoadedShader { program: Ok(program), read };
        }
        let mut read = Vec::new();
        let program = self.compile(file, &mut read);
        if let Ok(program) = &program
            && self.is_built_in(file)
        {
            built_in().insert(file, (program.clone(), read.clone()));
        }
        LoadedShader { program, read }
    }
}

impl AssetFiles<'_> {
    fn compile(&self, file: Name, read: &mut Texts) -> Result<Arc<Program>, ShaderProblem> {
        let mut text_of = |file: Name| {
            let (found, problem) = self.files.read_text(file);
            read.push((file, found.as_ref().map(|found| found.text.clone())));
            found
                .map(|found| found.text.to_string())
                .ok_or_else(|| problem.map_or(String::new(), |problem| problem.message))
        };
        let text = text_of(file).map_err(ShaderProblem::Unreadable)?;
        let mut include = |includer: &str, written: &str| match self.paths.find(includer, written) {
            FileLookup::Found(file) | FileLookup::WrongCase(file) => Ok((file.to_string(), text_of(file)?)),
            FileLookup::Missing(_) => Err(format!("there is no file `{written}`")),
            FileLookup::Outside => Err(format!("`{written}` is outside the project")),
        };
        lindwurm_shader::compile(file.as_str(), &text, &mut include).map_err(|ShaderError { file, span, message }| {
            let place = Anchor::File(Name::new(&file)).at(span);
            ShaderProblem::Invalid(Diagnostic::new(Code::BadShader, place, message).into())
        })
    }
}
