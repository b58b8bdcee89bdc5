//! One version of one asset: its content while that is in memory, and how to get it again.

use std::sync::{Arc, Mutex, Weak};

use lindwurm_assets::{Bitmap, Font, Layout, Mesh, Shape};
use lindwurm_base::{Name, native};
use lindwurm_decode::{Clip, Piece, Pieces, Stream};
use lindwurm_program::FileUse;

use crate::loading::FileSource;
use crate::recipes::Recipe;
use crate::task::{Task, lock};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Bitmap,
    Mesh,
    /// All the meshes of a scene file.
    Pieces,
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
            (native!("GltfMesh"), Self::Pieces),
            (native!("Sound"), Self::Clip),
            (native!("Music"), Self::Stream),
            (native!("Font"), Self::Font),
        ];
        kinds.into_iter().find(|(class, _)| *class == used.reader).map_or(Self::Shader, |(_, kind)| kind)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Key {
    File(Name, Kind),
    /// By the name of its Mesh object.
    Generated(Name),
    Piece(Name, Piece),
}

#[derive(Clone)]
pub(crate) enum Asset {
    Bitmap(Arc<Bitmap>),
    Mesh(Arc<Mesh>),
    Pieces(Arc<Pieces>),
    Clip(Clip),
    Stream(Arc<Stream>),
    Font(Arc<Font>),
}

impl Asset {
    pub fn into_mesh(self) -> Option<Arc<Mesh>> {
        if let Self::Mesh(mesh) = self { Some(mesh) } else { None }
    }
    pub fn bytes(&self) -> usize {
        match self {
            Self::Bitmap(bitmap) => bitmap.bytes(),
            Self::Mesh(mesh) => mesh.bytes(),
            Self::Pieces(pieces) => Mesh::bytes_of(pieces.values().map(|mesh| &**mesh)),
            Self::Clip(clip) => size_of_val(&*clip.data().frames),
            Self::Stream(stream) => stream.bytes(),
            Self::Font(font) => Font::as_ref(font).len(),
        }
    }
}

pub(crate) enum Source {
    File(FileSource),
    Recipe(Recipe),
    Shape(Shape),
    /// With the slot of its whole file.
    Piece(Arc<Slot>, Piece),
}

enum Content {
    Held(Asset),
    Freed(Freed),
    /// Its file has gone bad since it was checked, which the next build will report.
    Lost,
}

/// Whoever still uses a mesh or a picture keeps it alive, and a second copy would be a waste.
#[derive(Default)]
struct Freed {
    mesh: Weak<Mesh>,
    bitmap: Weak<Bitmap>,
    fetch: Option<Task<()>>,
}

/// What checks ask about. It is never freed, so that an edit need not decode other scenes' assets.
pub(crate) enum Summary {
    Skeleton(Arc<Mesh>),
    Picture(Layout, glam::UVec2),
    Seconds(f64),
    None,
}

pub(crate) struct Slot {
    pub source: Source,
    /// Of its content.
    pub bytes: usize,
    pub summary: Summary,
    /// Only ever held for a moment.
    content: Mutex<Content>,
    /// Held by the thread that decodes it.
    decoding: Mutex<()>,
}

impl Slot {
    pub fn new(source: Source, asset: Asset) -> Arc<Self> {
        let summary = match &asset {
            Asset::Mesh(mesh) => Summary::Skeleton(mesh.skeleton().into()),
            Asset::Bitmap(bitmap) => Summary::Picture(bitmap.layout(), bitmap.size().truncate()),
            Asset::Stream(stream) => Summary::Seconds(stream.seconds()),
            Asset::Pieces(_) | Asset::Clip(_) | Asset::Font(_) => Summary::None,
        };
        let (bytes, content) = (asset.bytes(), Content::Held(asset).into());
        Arc::new(Self { source, bytes, summary, content, decoding: Mutex::default() })
    }

    /// A slot for each mesh of a scene file. Their memory counts as the file's, and that is what keeps them.
    pub fn pieces(self: &Arc<Self>) -> Vec<(Piece, Arc<Self>)> {
        let Some(Asset::Pieces(pieces)) = self.at_hand() else { return Vec::new() };
        let slot = |piece, mesh: &Arc<Mesh>| Self {
            source: Source::Piece(self.clone(), piece),
            bytes: 0,
            summary: Summary::Skeleton(mesh.skeleton().into()),
            content: Content::Freed(Freed { mesh: Arc::downgrade(mesh), ..Freed::default() }).into(),
            decoding: Mutex::default(),
        };
        pieces.iter().map(|(&piece, mesh)| (piece, slot(piece, mesh).into())).collect()
    }

    pub fn of_shape(shape: Shape) -> Arc<Self> {
        Self::new(Source::Shape(shape), Asset::Mesh(shape.mesh().into()))
    }

    /// If it is in memory.
    fn at_hand(&self) -> Option<Asset> {
        let mut content = lock(&self.content);
        if let Content::Freed(freed) = &*content {
            let alive = freed.mesh.upgrade().map(Asset::Mesh).or_else(|| freed.bitmap.upgrade().map(Asset::Bitmap));
            *content = Content::Held(alive?);
        }
        if let Content::Held(asset) = &*content { Some(asset.clone()) } else { None }
    }

    /// Waits for a thread that is decoding it, or decodes it itself.
    pub fn get(&self) -> Option<Asset> {
        self.at_hand().or_else(|| {
            let _turn = lock(&self.decoding);
            if !self.is_freed() {
                return self.at_hand();
            }
            let made = self.make();
            *lock(&self.content) = made.clone().map_or(Content::Lost, Content::Held);
            made
        })
    }

    /// Never waits: if it is not in memory, a worker is set to decode it.
    pub fn get_or_fetch(self: &Arc<Self>) -> Option<Asset> {
        let asset = self.at_hand();
        if matches!(*lock(&self.content), Content::Freed(Freed { fetch: None, .. })) {
            let slot = Arc::downgrade(self);
            let fetch = Task::spawn(move || _ = slot.upgrade().map(|slot| slot.get()));
            if let Content::Freed(freed) = &mut *lock(&self.content) {
                freed.fetch = Some(fetch);
            }
        }
        asset
    }

    fn make(&self) -> Option<Asset> {
        match &self.source {
            Source::File(file) => file.read_again(),
            Source::Recipe(recipe) => recipe.mesh().ok().map(|mesh| Asset::Mesh(mesh.into())),
            Source::Shape(shape) => Some(Asset::Mesh(shape.mesh().into())),
            Source::Piece(file, piece) => match file.get()? {
                Asset::Pieces(pieces) => pieces.get(piece).cloned().map(Asset::Mesh),
                _ => None,
            },
        }
    }

    pub fn is_freed(&self) -> bool {
        matches!(*lock(&self.content), Content::Freed(_))
    }

    /// Never waits: what is being decoded stays until the next time.
    pub fn free(&self) {
        let mut content = lock(&self.content);
        *content = Content::Freed(match &mut *content {
            Content::Held(Asset::Mesh(mesh)) => Freed { mesh: Arc::downgrade(mesh), ..Freed::default() },
            Content::Held(Asset::Bitmap(bitmap)) => Freed { bitmap: Arc::downgrade(bitmap), ..Freed::default() },
            Content::Freed(freed) => Freed { fetch: None, ..std::mem::take(freed) },
            // Text is shaped by a font's identity, and music that fades out is known by its own.
            Content::Held(Asset::Font(_)) => return,
            Content::Held(Asset::Stream(stream)) if Arc::strong_count(stream) > 1 => return,
            Content::Held(_) | Content::Lost => Freed::default(),
        });
    }
}
