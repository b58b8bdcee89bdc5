//! Where the views were last drawn, and so what the pointer is on.

use glam::{Vec2, Vec4, Vec4Swizzles};

use crate::Role;
use crate::text::Cluster;

pub struct Region {
    pub id: u64,
    pub role: Role,
    /// x, y, width and height in pixels.
    pub rect: Vec4,
    /// Left, top, right and bottom of what its holders let be seen.
    pub clip: Vec4,
    /// How many pixels a length of one is.
    pub(crate) scale: f32,
    /// For a view that scrolls, and for its bar: by how many pixels its content is too tall.
    pub(crate) overflow: f32,
    /// Of a field's text, in pixels of the picture.
    pub(crate) clusters: Vec<Cluster>,
    /// The length of a bar's thumb.
    pub(crate) thumb: f32,
}

impl Region {
    pub(crate) fn new(id: u64, role: Role, rect: Vec4, clip: Vec4) -> Self {
        Self { id, role, rect, clip, scale: 1.0, overflow: 0.0, clusters: Vec::new(), thumb: 0.0 }
    }

    fn holds(&self, pixel: Vec2) -> bool {
        let (min, max) = (self.rect.xy().max(self.clip.xy()), (self.rect.xy() + self.rect.zw()).min(self.clip.zw()));
        pixel.cmpge(min).all() && pixel.cmplt(max).all()
    }

    /// How far along a track, or down a bar, a pixel is, in 0..1.
    pub fn share_at(&self, pixel: Vec2) -> f32 {
        let (way, length) = match self.role {
            Role::Bar => (pixel.y - self.rect.y - self.thumb / 2.0, self.rect.w - self.thumb),
            _ => (pixel.x - self.rect.x, self.rect.z),
        };
        (way / length.max(1.0)).clamp(0.0, 1.0)
    }

    /// The byte of a field's text that begins nearest to a pixel.
    pub fn byte_at(&self, pixel: Vec2) -> usize {
        let edges = |cluster: &Cluster| [(cluster.bytes.start, cluster.from), (cluster.bytes.end, cluster.to)];
        let distance = |edge: &(usize, f32)| (edge.1 - pixel.x).abs();
        self.clusters.iter().flat_map(edges).min_by(|a, b| distance(a).total_cmp(&distance(b))).map_or(0, |edge| edge.0)
    }
}

/// Back to front.
#[derive(Default)]
pub struct Regions(pub(crate) Vec<Region>);

impl Regions {
    pub fn all(&self) -> &[Region] {
        &self.0
    }

    /// Where a view is; of one that is drawn in several viewports, the first place.
    pub fn of(&self, id: u64) -> Option<&Region> {
        self.0.iter().find(|region| region.id == id)
    }

    /// All that is drawn at a pixel, front to back.
    pub fn under(&self, pixel: Vec2) -> impl Iterator<Item = &Region> {
        self.0.iter().rev().filter(move |region| region.holds(pixel))
    }

    /// The view that takes a click.
    pub fn hit(&self, pixel: Vec2) -> Option<&Region> {
        self.under(pixel).find(|region| region.role != Role::Passive)
    }
}
