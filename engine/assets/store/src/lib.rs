//! The assets of a build: each is a handle whose content is decoded once, may be freed, and comes back on demand.
//!
//! This crate's Rust API is internal to Lindwurm.

mod entries;
mod generated;
mod loading;
mod progress;
mod project;
mod recipes;
mod residency;
mod simulated;
mod slot;
mod task;
mod tracker;

use std::sync::{Arc, LazyLock};

use lindwurm_assets::generate::Flaw;
use lindwurm_assets::{AssetSource, Bitmap, Font, Layout, Mesh, Shape};
use lindwurm_base::{Name, SchemaEnum, native};
use lindwurm_decode::{Clip, Piece, Stream};
use lindwurm_program::Program;
use rustc_hash::FxHashMap;

pub use self::progress::Progress;
pub use self::project::{LoadedShader, ProjectFiles, ShaderProblem};
pub use self::residency::{Fetch, Needs};
use self::slot::{Asset, Key, Kind, Slot, Summary};
pub use self::task::Task;
pub use self::tracker::AssetTracker;

/// By path. An asset that changes gets a new `Arc`.
#[derive(Clone, Default)]
pub struct Assets {
    slots: FxHashMap<Key, Arc<Slot>>,
    shaders: FxHashMap<Name, Arc<lindwurm_shader::Program>>,
    /// Why a generated mesh could not be made.
    flaws: FxHashMap<Name, Flaw>,
    never_waits: bool,
}

impl Assets {
    /// The same assets for what is only seen or heard: one that has been freed is absent until a worker has decoded it.
    pub fn without_waiting(&self) -> Self {
        Self { never_waits: true, ..self.clone() }
    }

    fn content(&self, slot: &Arc<Slot>) -> Option<Asset> {
        if self.never_waits { slot.get_or_fetch() } else { slot.get() }
    }

    fn file(&self, path: Name, kind: Kind) -> Option<Asset> {
        self.content(self.slots.get(&Key::File(path, kind))?)
    }

    /// The triangles of the top-level Mesh object of this name.
    pub fn mesh(&self, program: &Program, object: Name) -> Option<Arc<Mesh>> {
        self.content(self.any_mesh(program, object)?)?.into_mesh()
    }

    /// That mesh's [skeleton](Mesh::skeleton), which is always at hand.
    pub fn skeleton(&self, program: &Program, object: Name) -> Option<Arc<Mesh>> {
        if let Summary::Skeleton(mesh) = &self.any_mesh(program, object)?.summary { Some(mesh.clone()) } else { None }
    }

    fn any_mesh(&self, program: &Program, object: Name) -> Option<&Arc<Slot>> {
        self.slots.get(&Key::Generated(object)).or_else(|| self.plain_mesh(program, object))
    }

    /// That of a Mesh with a file or a built-in shape, or of a GltfMesh.
    fn plain_mesh(&self, program: &Program, object: Name) -> Option<&Arc<Slot>> {
        static SHAPES: LazyLock<Vec<Arc<Slot>>> =
            LazyLock::new(|| Shape::ALL.iter().copied().map(Slot::of_shape).collect());
        let object = program.object(object)?;
        if program.is_a(object.class.key, native!("GltfMesh")) {
            let index = object.value(native!("index")).as_float()? as usize;
            let piece = match object.value(native!("kind")).as_str()? {
                "rig" => Piece::Rig,
                "node" => Piece::Node(index),
                _ => Piece::Mesh(index),
            };
            return self.slots.get(&Key::Piece(Name::existing(object.value(native!("source")).as_str()?)?, piece));
        } else if let Some(file) = object.value(native!("file")).as_str() {
            return self.slots.get(&Key::File(Name::existing(file)?, Kind::Mesh));
        }
        let shape = Shape::from_word(Name::existing(object.value(native!("shape")).as_str()?)?)?;
        SHAPES.get(shape as usize)
    }

    pub fn flaw(&self, mesh: Name) -> Option<&Flaw> {
        self.flaws.get(&mesh)
    }

    pub fn bitmap(&self, path: Name) -> Option<Arc<Bitmap>> {
        if let Asset::Bitmap(bitmap) = self.file(path, Kind::Bitmap)? { Some(bitmap) } else { None }
    }

    /// That of a picture, which is always at hand.
    pub fn layout(&self, path: Name) -> Option<Layout> {
        let slot = self.slots.get(&Key::File(path, Kind::Bitmap))?;
        if let Summary::Picture(layout, _) = slot.summary { Some(layout) } else { None }
    }

    /// That of a picture, which is always at hand.
    pub fn size(&self, path: Name) -> Option<glam::UVec2> {
        let slot = self.slots.get(&Key::File(path, Kind::Bitmap))?;
        if let Summary::Picture(_, size) = slot.summary { Some(size) } else { None }
    }

    pub fn clip(&self, path: Name) -> Option<Clip> {
        if let Asset::Clip(clip) = self.file(path, Kind::Clip)? { Some(clip) } else { None }
    }

    pub fn stream(&self, path: Name) -> Option<Arc<Stream>> {
        if let Asset::Stream(stream) = self.file(path, Kind::Stream)? { Some(stream) } else { None }
    }

    /// The length of a stream, which is always at hand.
    pub fn seconds(&self, path: Name) -> Option<f64> {
        let slot = self.slots.get(&Key::File(path, Kind::Stream))?;
        if let Summary::Seconds(seconds) = slot.summary { Some(seconds) } else { None }
    }

    pub fn font(&self, path: Name) -> Option<Arc<Font>> {
        if let Asset::Font(font) = self.file(path, Kind::Font)? { Some(font) } else { None }
    }

    pub fn shader(&self, path: Name) -> Option<Arc<lindwurm_shader::Program>> {
        self.shaders.get(&path).cloned()
    }
}

/// The assets of a program, as its simulation asks for them.
pub struct SimulatedAssets {
    pub program: Program,
    pub assets: Arc<Assets>,
}

impl AssetSource for SimulatedAssets {
    fn mesh(&self, mesh: Name) -> Option<Arc<Mesh>> {
        self.assets.mesh(&self.program, mesh)
    }

    fn bitmap(&self, texture: Name) -> Option<Arc<Bitmap>> {
        let file = self.program.object(texture)?.value(native!("file"));
        self.assets.bitmap(Name::existing(file.as_str()?)?)
    }
}
