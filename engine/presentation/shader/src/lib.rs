//! Checks shader programs through naga, with no GPU: WGSL with includes, and Linderdaum's GLSL `.sp` files.
//!
//! This crate's Rust API is internal to Lindwurm.

mod legacy;
mod merging;
mod posing;
mod reflect;
mod source;
mod stages;
#[cfg(test)]
mod tests;
mod webgl;

use std::error::Error;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use lindwurm_base::Span;
use naga::ShaderStage;
use naga::valid::{Capabilities, ValidationFlags, Validator};

pub use legacy::MAX_UNITS;
pub use reflect::{
    Constant, Dimension, Interface, MATERIAL_BYTES, MAX_PARAMETER_BYTES, MAX_TEXTURES, Parameter, Storage, StorageSlot,
    TextureSlot, VIEW_BYTES,
};
use source::{Includes, Source};
pub use stages::Role;
pub use webgl::{NEAREST_BINDING, adapt_to_webgl};

const MAX_VALUE_BYTES: u32 = 16_384;

/// Given the including file's path and the path as written: the resolved path and its text, or why there is none.
pub type Resolver<'a> = dyn FnMut(&str, &str) -> Result<(String, String), String> + 'a;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Wgsl,
    /// Its programs compute with sRGB values, so they get their textures undecoded.
    LegacyGlsl,
}

/// A program that passed naga's validation and uses only what the renderer binds.
pub struct Program {
    pub language: Language,
    /// Or the compute function, if it has a `workgroup`.
    pub vertex: Stage,
    pub fragment: Option<Stage>,
    pub interface: Interface,
    /// Whether its own code, and not only the engine's, drops pixels.
    pub discards: bool,
    /// Whether it skins and morphs its vertices itself.
    pub poses: bool,
    pub workgroup: Option<[u32; 3]>,
    merged: Mutex<Vec<(u32, Arc<Program>)>>,
    source: Arc<Source>,
    /// By their preprocessor names.
    variants: Mutex<Vec<(Vec<String>, Compiled)>>,
}

pub type Compiled = Result<Arc<Program>, ShaderError>;

#[derive(Clone)]
pub struct Stage {
    pub module: Arc<naga::Module>,
    pub entry_point: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShaderError {
    pub file: String,
    /// Bytes of the text that was given for `file`.
    pub span: Span,
    pub message: String,
}

impl fmt::Display for ShaderError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.file, self.message)
    }
}

impl Error for ShaderError {}

impl Program {
    pub fn path(&self) -> &str {
        &self.source.files[0]
    }

    /// Every file that it was made from, its own first.
    pub fn files(&self) -> &[String] {
        &self.source.files
    }

    /// The same GLSL with each of these after a `#define`.
    pub fn with_defines<'a>(self: &Arc<Self>, defines: impl Iterator<Item = &'a str> + Clone) -> Compiled {
        if defines.clone().next().is_none() {
            return Ok(self.clone());
        }
        let mut variants = self.variants.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, known)) = variants.iter().find(|(known, _)| defines.clone().eq(known)) {
            return known.clone();
        }
        let defines: Vec<_> = defines.map(str::to_owned).collect();
        let built = build(self.language, self.source.clone(), &defines);
        variants.push_mut((defines, built)).1.clone()
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Program({})", self.path())
    }
}

/// Compiles `text`, the file at `path`: GLSL if the path ends in `.sp`, and WGSL otherwise.
pub fn compile(path: &str, text: &str, resolve: &mut Resolver<'_>) -> Compiled {
    let language = if path.to_ascii_lowercase().ends_with(".sp") { Language::LegacyGlsl } else { Language::Wgsl };
    // WGSL has no include guards, while GLSL includes a file once for each stage.
    let includes = if language == Language::Wgsl { Includes::Once } else { Includes::Repeated };
    build(language, Source::expand(path, text, includes, resolve)?.into(), &[])
}

fn build(language: Language, source: Arc<Source>, defines: &[String]) -> Compiled {
    let stages = || match language {
        Language::Wgsl => wgsl_stages(&source),
        Language::LegacyGlsl => legacy::stages(&source, defines),
    };
    let Stages { vertex, fragment, interface } = lindwurm_base::with_deep_stack(|| std::panic::catch_unwind(stages))
        .unwrap_or_else(|_| Err(Flaw::nowhere("the shader compiler failed on this program")))
        .map_err(|flaw| source.error(flaw))?;
    let discards = source.own_code_has("discard");
    let poses = interface.textures.iter().any(|slot| slot.name.as_str() == "engine_mesh");
    let computing = vertex
        .module
        .entry_points
        .iter()
        .find(|entry| entry.name == vertex.entry_point && entry.stage == ShaderStage::Compute);
    let workgroup = computing.map(|entry| entry.workgroup_size);
    Ok(Arc::new(Program {
        poses,
        workgroup,
        merged: Mutex::default(),
        language,
        vertex,
        fragment,
        interface,
        discards,
        source,
        variants: Mutex::default(),
    }))
}

struct Stages {
    vertex: Stage,
    fragment: Option<Stage>,
    interface: Interface,
}

/// A mistake, placed in the text that the step which found it was given.
struct Flaw {
    at: Option<std::ops::Range<usize>>,
    message: String,
}

impl Flaw {
    fn at(range: std::ops::Range<usize>, message: impl Into<String>) -> Self {
        Self { at: Some(range), message: message.into() }
    }

    fn nowhere(message: impl Into<String>) -> Self {
        Self { at: None, message: message.into() }
    }
}

fn wgsl_stages(source: &Source) -> Result<Stages, Flaw> {
    let mut module = naga::front::wgsl::parse_str(&source.text).map_err(|error| Flaw {
        at: error.labels().find_map(|(span, _)| span.to_range()),
        message: error.message().to_owned(),
    })?;
    posing::pose_vertices(&mut module);
    reflect::assign_bindings(&mut module);
    let (module, mut interface) = (Arc::new(module), Interface::default());
    check(&module, &mut interface)?;
    let stage = |stage, word| {
        let mut entries = module.entry_points.iter().filter(|entry| entry.stage == stage);
        match (entries.next(), entries.next()) {
            (Some(a), Some(b)) => {
                Err(Flaw::nowhere(format!("a program has one `{word}` function, not `{}` and `{}`", a.name, b.name)))
            }
            (entry, _) => Ok(entry.map(|entry| Stage { module: module.clone(), entry_point: entry.name.clone() })),
        }
    };
    let vertex = stage(ShaderStage::Vertex, "@vertex")?;
    if vertex.is_none()
        && let Some(vertex) = stage(ShaderStage::Compute, "@compute")?
    {
        stages::check_workgroup(&module)?;
        return Ok(Stages { vertex, fragment: None, interface });
    }
    let vertex = vertex.ok_or_else(|| {
        Flaw::nowhere(
            "the program has no `@vertex` function: write one, or include \
             `builtin/shaders/model.wgsl` for a surface or `builtin/shaders/screen.wgsl` for a screen pass",
        )
    })?;
    let fragment = stage(ShaderStage::Fragment, "@fragment")?;
    if let Some(fragment) = &fragment {
        stages::check_link(&vertex, fragment)?;
    }
    Ok(Stages { vertex, fragment, interface })
}

/// Validates a module, and adds what it uses to `interface`.
fn check(module: &naga::Module, interface: &mut Interface) -> Result<(), Flaw> {
    let info = Validator::new(ValidationFlags::all(), Capabilities::default()).validate(module).map_err(|error| {
        let causes = std::iter::successors(Some(error.as_inner() as &dyn Error), |&cause| cause.source());
        Flaw {
            at: error.spans().filter_map(|(span, _)| span.to_range()).last(),
            message: causes.map(ToString::to_string).collect::<Vec<_>>().join(": "),
        }
    })?;
    // Drivers hang or crash over a huge variable, and say nothing.
    let functions = || module.functions.iter().map(|it| it.1).chain(module.entry_points.iter().map(|it| &it.function));
    let (stored, others): (Vec<_>, Vec<_>) = module
        .global_variables
        .iter()
        .map(|it| it.1)
        .partition(|it| matches!(it.space, naga::AddressSpace::Storage { .. }));
    let is_held = |ty| {
        others.iter().any(|it| it.ty == ty)
            || functions().any(|it| {
                it.local_variables.iter().any(|local| local.1.ty == ty)
                    || it.expressions.iter().any(|value| *value.1 == naga::Expression::ZeroValue(ty))
            })
    };
    let is_stored = |ty| !stored.is_empty() && !is_held(ty);
    if let Some((ty, _)) =
        module.types.iter().find(|&(handle, ty)| ty.inner.size(module.to_ctx()) > MAX_VALUE_BYTES && !is_stored(handle))
    {
        let locals = module.functions.iter().map(|it| it.1).chain(module.entry_points.iter().map(|it| &it.function));
        let mut spans = locals.flat_map(|it| {
            it.local_variables.iter().filter(|local| local.1.ty == ty).map(|local| it.local_variables.get_span(local.0))
        });
        let at = spans.next().unwrap_or(module.types.get_span(ty)).to_range();
        return Err(Flaw {
            at,
            message: format!("a value may take {MAX_VALUE_BYTES} bytes at most; put more in a texture"),
        });
    }
    interface.reflect(module, &info)
}
