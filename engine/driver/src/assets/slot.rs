//! One version of one asset: its content while that is in memory, and how to get it again.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use lindwurm_assets::{Bitmap, Clip, Font, Mesh, Shape, Stream};
use lindwurm_base::{Name, native};
use lindwurm_program::FileUse;

use super::loading::FileSource;
use super::recipes::Recipe;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Bitmap,
    Mesh,
    Clip,
    Stream,
    Font,
    Shader,
}

impl Kind {
    pub fn of(used: &FileUse) -> Self {
        let kinds = [
            (native!("Texture"), Self::Bitmap),
            (native!("Mesh"), Self::Mesh),
            (native!("Sound"), Self::Clip),
            (native!("Music"), Self::Stream),
            (native!("Font"), Self::Font),
        ];
        kinds.into_iter().find(|(class, _)| *class == used.reader).map_or(Self::Shader, |(_, kind)| kind)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key {
    File(Name, Kind),
    /// By the name of its Mesh object.
    Generated(Name),
}

#[derive(Clone)]
pub(super) enum Asset {
    Bitmap(Arc<Bitmap>),
    Mesh(Arc<Mesh>),
    Clip(Clip),
    Stream(Arc<Stream>),
    Font(Arc<Font>),
}

impl Asset {
    pub fn bytes(&self) -> usize {
        match self {
            Self::Bitmap(bitmap) => bitmap.bytes(),
            Self::Mesh(mesh) => mesh.bytes(),
            Self::Clip(clip) => size_of_val(&*clip.data().frames),
            Self::Stream(stream) => stream.bytes(),
            Self::Font(font) => Font::as_ref(font).len(),
        }
    }
}

pub(super) enum Source {
    File(FileSource),
    Recipe(Recipe),
    Shape(Shape),
}

enum Content {
    Held(Asset),
    /// Whoever still uses a mesh or a picture keeps it alive, and a second copy would be a waste.
    Freed(Weak<Mesh>, Weak<Bitmap>),
    /// Its file has gone bad since it was checked, which the next build will report.
    Lost,
}

pub(super) struct Slot {
    pub source: Source,
    /// Of its content.
    pub bytes: usize,
    content: Mutex<Content>,
}

impl Slot {
    pub fn new(source: Source, asset: Asset) -> Arc<Self> {
        Arc::new(Self { source, bytes: asset.bytes(), content: Content::Held(asset).into() })
    }

    pub fn of_shape(shape: Shape) -> Arc<Self> {
        Self::new(Source::Shape(shape), Asset::Mesh(shape.mesh().into()))
    }

    /// Waits for a thread that is decoding it, or decodes it itself.
    pub fn get(&self) -> Option<Asset> {
        let mut content = self.content.lock().unwrap_or_else(PoisonError::into_inner);
        if let Content::Freed(mesh, bitmap) = &*content {
            let alive = mesh.upgrade().map(Asset::Mesh).or(bitmap.upgrade().map(Asset::Bitmap));
            *content = alive.or_else(|| self.make()).map_or(Content::Lost, Content::Held);
        }
        if let Content::Held(asset) = &*content { Some(asset.clone()) } else { None }
    }

    pub fn mesh(&self) -> Option<Arc<Mesh>> {
        if let Asset::Mesh(mesh) = self.get()? { Some(mesh) } else { None }
    }

    fn make(&self) -> Option<Asset> {
        match &self.source {
            Source::File(file) => file.read_again(),
            Source::Recipe(recipe) => recipe.mesh().ok().map(|mesh| Asset::Mesh(mesh.into())),
            Source::Shape(shape) => Some(Asset::Mesh(shape.mesh().into())),
        }
    }

    pub fn is_held(&self) -> bool {
        self.content.try_lock().is_ok_and(|content| matches!(*content, Content::Held(_)))
    }

    /// Never waits: what is being decoded stays until the next time.
    pub fn free(&self) {
        let Ok(mut content) = self.content.try_lock() else { return };
        *content = match &*content {
            Content::Held(Asset::Mesh(mesh)) => Content::Freed(Arc::downgrade(mesh), Weak::new()),
            Content::Held(Asset::Bitmap(bitmap)) => Content::Freed(Weak::new(), Arc::downgrade(bitmap)),
            // Text is shaped by a font's identity, and music that fades out is known by its own.
            Content::Held(Asset::Font(_)) | Content::Freed(..) => return,
            Content::Held(Asset::Stream(stream)) if Arc::strong_count(stream) > 1 => return,
            Content::Held(_) | Content::Lost => Content::Freed(Weak::new(), Weak::new()),
        };
    }
}
