//! Decodes the files that content names, once each, and again when they change.

mod progress;

pub use progress::Progress;

use std::collections::BTreeMap;
use std::sync::Arc;

use lindwurm_assets::{Bitmap, Clip, Image, Mesh, Shape};
use lindwurm_base::{Anchor, Code, Diagnostic, Name, native};
use lindwurm_compiler::PathTable;
use lindwurm_program::{FileUse, Program};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::files::Files;
use crate::shaders::{self, ShaderProblem};

const MAX_ASSET_BYTES: u64 = 256 << 20;

/// By path. An asset that changes gets a new `Arc`.
#[derive(Clone, Default)]
pub struct Assets {
    images: FxHashMap<Name, Arc<Bitmap>>,
    meshes: FxHashMap<Name, Arc<Mesh>>,
    fonts: FxHashMap<Name, Arc<lindwurm_assets::Font>>,
    clips: FxHashMap<Name, Clip>,
    shaders: FxHashMap<Name, Arc<lindwurm_shader::Program>>,
}

impl Assets {
    /// The triangles of the top-level Mesh object of this name.
    pub fn mesh(&self, program: &Program, object: Name) -> Option<Arc<Mesh>> {
        static SHAPES: std::sync::LazyLock<[Arc<Mesh>; 8]> =
            std::sync::LazyLock::new(|| Shape::ALL.map(|shape| shape.mesh().into()));
        let object = program.object(object)?;
        if let Some(file) = object.value(native!("file")).as_str() {
            return self.meshes.get(&Name::existing(file)?).cloned();
        }
        let shape = object.value(native!("shape"));
        let words = program.item(native!("MeshShape"))?.words();
        Some(SHAPES[words.iter().position(|word| Some(word.as_str()) == shape.as_str())?].clone())
    }

    pub fn bitmap(&self, path: Name) -> Option<Arc<Bitmap>> {
        self.images.get(&path).cloned()
    }

    pub fn clip(&self, path: Name) -> Option<Clip> {
        self.clips.get(&path).cloned()
    }

    pub fn shader(&self, path: Name) -> Option<Arc<lindwurm_shader::Program>> {
        self.shaders.get(&path).cloned()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Kind {
    Image,
    Mesh,
    Clip,
    Font,
    Shader,
}

impl Kind {
    fn of(used: &FileUse) -> Self {
        let kinds = [
            (native!("Texture"), Self::Image),
            (native!("Mesh"), Self::Mesh),
            (native!("Sound"), Self::Clip),
            (native!("Font"), Self::Font),
        ];
        kinds.into_iter().find(|(class, _)| *class == used.reader).map_or(Self::Shader, |(_, kind)| kind)
    }
}

enum Decoded {
    Image(Arc<Bitmap>),
    Mesh(Arc<Mesh>),
    Clip(Box<Clip>),
    Font(Arc<lindwurm_assets::Font>),
    Shader(Arc<lindwurm_shader::Program>),
    /// Reported wherever the file is named.
    Unreadable(String),
    /// Reported in the shader's own text.
    BadShader(Diagnostic),
}

struct Entry {
    decoded: Decoded,
    /// Every file that was read for it, with the text of those that are text.
    read: Vec<(Name, Option<Arc<str>>)>,
}

#[derive(Default)]
pub(crate) struct AssetStore {
    entries: FxHashMap<(Name, Kind), Entry>,
    /// The items that name files.
    users: BTreeMap<Name, (Anchor, Vec<FileUse>)>,
    pub assets: Arc<Assets>,
    pub diagnostics: Vec<Diagnostic>,
}

impl AssetStore {
    /// Gives the paths of the assets that were decoded anew.
    pub fn update(
        &mut self,
        files: &Files,
        paths: &PathTable,
        program: &Program,
        items: &[Name],
        edited: &[Name],
        paths_changed: bool,
    ) -> Vec<Name> {
        let mut uses_changed = false;
        for &name in items {
            let uses =
                program.item(name).filter(|item| !item.files.is_empty()).map(|item| (item.anchor, item.files.clone()));
            uses_changed |= self.users.get(&name) != uses.as_ref();
            match uses {
                Some(uses) => self.users.insert(name, uses),
                None => self.users.remove(&name),
            };
        }
        let (before, edited): (_, FxHashSet<_>) = (self.entries.len(), edited.iter().collect());
        // A new file may be an include that was missing, or one that is nearer than what was found.
        self.entries.retain(|(_, kind), entry| {
            !(entry.read.iter().any(|(file, _)| edited.contains(file))
                || paths_changed && *kind == Kind::Shader && !entry.is_native())
        });
        if !uses_changed && self.entries.len() == before {
            return Vec::new();
        }
        let wanted: FxHashSet<_> =
            self.users.values().flat_map(|(_, uses)| uses).map(|used| (used.path, Kind::of(used))).collect();
        self.entries.retain(|key, _| wanted.contains(key));
        let missing: Vec<_> = wanted.into_iter().filter(|key| !self.entries.contains_key(key)).collect();
        let loaded: Vec<_> =
            missing.par_iter().map(|&(path, kind)| ((path, kind), load(files, paths, path, kind))).collect();
        self.entries.extend(loaded);
        self.publish();
        let mut renewed: Vec<_> = missing.into_iter().map(|(path, _)| path).collect();
        renewed.sort_unstable();
        renewed
    }

    fn publish(&mut self) {
        let mut assets = Assets::default();
        self.diagnostics.clear();
        for (anchor, used) in self.users.values().flat_map(|(anchor, uses)| uses.iter().map(move |used| (anchor, used)))
        {
            match &self.entries[&(used.path, Kind::of(used))].decoded {
                Decoded::Image(image) => _ = assets.images.insert(used.path, image.clone()),
                Decoded::Mesh(mesh) => _ = assets.meshes.insert(used.path, mesh.clone()),
                Decoded::Clip(clip) => _ = assets.clips.insert(used.path, Clip::clone(clip)),
                Decoded::Font(font) => _ = assets.fonts.insert(used.path, font.clone()),
                Decoded::Shader(shader) => _ = assets.shaders.insert(used.path, shader.clone()),
                Decoded::Unreadable(why) => self.diagnostics.push(Diagnostic::new(
                    Code::BadAsset,
                    anchor.at(used.span),
                    format!("`{}` cannot be read: {why}", used.path),
                )),
                Decoded::BadShader(error) => self.diagnostics.push(error.clone()),
            }
        }
        self.assets = Arc::new(assets);
    }

    /// The text of a shader file as it was last read.
    pub fn text(&self, file: Name) -> Option<Arc<str>> {
        self.entries.values().flat_map(|entry| &entry.read).find(|(read, _)| *read == file)?.1.clone()
    }
}

impl Entry {
    fn is_native(&self) -> bool {
        self.read
            .first()
            .is_some_and(|(file, _)| lindwurm_vfs::path::is_within(file.as_str(), lindwurm_compiler::NATIVE_FOLDER))
    }
}

fn load(files: &Files, paths: &PathTable, path: Name, kind: Kind) -> Entry {
    if kind == Kind::Shader {
        return load_shader(files, paths, path);
    }
    let decoded = files.read(path.as_str(), MAX_ASSET_BYTES).map_err(|error| error.to_string()).and_then(|bytes| {
        let decoded = match kind {
            Kind::Image => Image::decode(&bytes).map(|image| Decoded::Image(Arc::new(image.into()))),
            Kind::Mesh => Mesh::decode(&bytes).map(|mesh| Decoded::Mesh(mesh.into())),
            Kind::Font => lindwurm_assets::Font::decode(&bytes).map(|font| Decoded::Font(font.into())),
            _ => Clip::decode(&bytes).map(|clip| Decoded::Clip(clip.into())),
        };
        decoded.map_err(|error| error.to_string())
    });
    Entry { decoded: decoded.unwrap_or_else(Decoded::Unreadable), read: vec![(path, None)] }
}

fn load_shader(files: &Files, paths: &PathTable, path: Name) -> Entry {
    let mut read = Vec::new();
    let decoded = match shaders::load(files, paths, path, &mut read) {
        Ok(program) => Decoded::Shader(program),
        Err(ShaderProblem::Unreadable(why)) => Decoded::Unreadable(why),
        Err(ShaderProblem::Invalid(error)) => Decoded::BadShader(error),
    };
    Entry { decoded, read }
}

/// The assets that some items need.
#[derive(Clone, Default)]
pub struct Needs(FxHashSet<Name>);

impl Needs {
    pub fn add(&mut self, other: &Self) {
        self.0.extend(&other.0);
    }
}

/// Assets on their way into memory. Every asset is in memory so far.
pub struct Fetch(());

impl Fetch {
    pub fn progress(&self) -> f32 {
        1.0
    }

    pub fn is_done(&self) -> bool {
        true
    }

    pub fn wait(&self) {}
}

impl Assets {
    pub fn needs(&self, _: &Program, roots: &[Name], _enters: impl Fn(Name) -> bool) -> Needs {
        Needs(roots.iter().copied().collect())
    }

    pub fn fetch(&self, _: &Needs) -> Fetch {
        Fetch(())
    }

    pub fn keep_only(&self, _: &Needs) {}

    pub fn font(&self, path: Name) -> Option<Arc<lindwurm_assets::Font>> {
        self.fonts.get(&path).cloned()
    }
}
