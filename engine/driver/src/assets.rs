//! The assets of a build: each is a handle whose content is decoded once, may be freed, and comes back on demand.

mod loading;
mod progress;
mod recipes;
mod residency;
mod slot;
mod store;

use std::sync::{Arc, LazyLock};

use lindwurm_assets::{Bitmap, Clip, Font, Mesh, Shape, Stream, generate::Flaw};
use lindwurm_base::{Name, native};
use lindwurm_program::Program;
use rustc_hash::FxHashMap;

pub use self::progress::Progress;
pub use self::residency::{Fetch, Needs};
use self::slot::{Asset, Key, Kind, Slot};
pub(crate) use self::store::AssetStore;

/// By path. An asset that changes gets a new `Arc`.
#[derive(Clone, Default)]
pub struct Assets {
    slots: FxHashMap<Key, Arc<Slot>>,
    shaders: FxHashMap<Name, Arc<lindwurm_shader::Program>>,
    /// Why a generated mesh could not be made.
    flaws: FxHashMap<Name, Flaw>,
    last_needs: residency::LastNeeds,
}

impl Assets {
    fn get(&self, key: Key) -> Option<Asset> {
        self.slots.get(&key)?.get()
    }

    /// The triangles of the top-level Mesh object of this name.
    pub fn mesh(&self, program: &Program, object: Name) -> Option<Arc<Mesh>> {
        match self.slots.get(&Key::Generated(object)) {
            Some(slot) => slot.mesh(),
            None => self.plain_mesh(program, object)?.mesh(),
        }
    }

    /// That of a Mesh with a file or a built-in shape.
    fn plain_mesh(&self, program: &Program, object: Name) -> Option<&Arc<Slot>> {
        static SHAPES: LazyLock<[Arc<Slot>; Shape::ALL.len()]> = LazyLock::new(|| Shape::ALL.map(Slot::of_shape));
        let object = program.object(object)?;
        if let Some(file) = object.value(native!("file")).as_str() {
            return self.slots.get(&Key::File(Name::existing(file)?, Kind::Mesh));
        }
        let shape = object.value(native!("shape"));
        let words = program.item(native!("MeshShape"))?.words();
        SHAPES.get(words.iter().position(|word| Some(word.as_str()) == shape.as_str())?)
    }

    pub(crate) fn flaw(&self, mesh: Name) -> Option<&Flaw> {
        self.flaws.get(&mesh)
    }

    pub fn bitmap(&self, path: Name) -> Option<Arc<Bitmap>> {
        if let Asset::Bitmap(bitmap) = self.get(Key::File(path, Kind::Bitmap))? { Some(bitmap) } else { None }
    }

    pub fn clip(&self, path: Name) -> Option<Clip> {
        if let Asset::Clip(clip) = self.get(Key::File(path, Kind::Clip))? { Some(clip) } else { None }
    }

    pub fn stream(&self, path: Name) -> Option<Arc<Stream>> {
        if let Asset::Stream(stream) = self.get(Key::File(path, Kind::Stream))? { Some(stream) } else { None }
    }

    pub fn font(&self, path: Name) -> Option<Arc<Font>> {
        if let Asset::Font(font) = self.get(Key::File(path, Kind::Font))? { Some(font) } else { None }
    }

    pub fn shader(&self, path: Name) -> Option<Arc<lindwurm_shader::Program>> {
        self.shaders.get(&path).cloned()
    }
}
