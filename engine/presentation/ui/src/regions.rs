//! Where the views were last drawn, and so what the pointer is on.

use glam::{Vec2, Vec4, Vec4Swizzles};
use lindwurm_frame::Turn;
use std::sync::Arc;

use crate::Role;
use crate::text::{Cluster, caret_at};

pub struct Region {
    pub id: u64,
    pub role: Role,
    /// x, y, width and height in pixels, before it is turned.
    pub rect: Vec4,
    pub turn: Turn,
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
    pub(crate) is_mirrored: bool,
    pub(crate) spots: Vec<Spot>,
}

/// A glyph of a link, or one that has a tip.
pub struct Spot {
    pub rect: Vec4,
    pub link: Option<Arc<str>>,
    pub tip: Option<Arc<str>>,
}

fn has(rect: Vec4, point: Vec2) -> bool {
    point.cmpge(rect.xy()).all() && point.cmplt(rect.xy() + rect.zw()).all()
}

impl Region {
    pub(crate) fn new(id: u64, role: Role, rect: Vec4, clip: Vec4) -> Self {
        let (turn, clusters, spots) = Default::default();
        Self { id, role, rect, turn, clip, scale: 1.0, overflow: 0.0, clusters, thumb: 0.0, is_mirrored: false, spots }
    }

    pub fn is_unclipped_at(&self, pixel: Vec2) -> bool {
        pixel.cmpge(self.clip.xy()).all() && pixel.cmplt(self.clip.zw()).all()
    }

    fn holds(&self, pixel: Vec2) -> bool {
        self.is_unclipped_at(pixel) && has(self.rect, self.turn.undo(pixel))
    }

    /// The pixel of a point that is given in 0..1 of it.
    pub fn pixel_at(&self, share: Vec2) -> Vec2 {
        self.turn.apply(self.rect.xy() + self.rect.zw() * share)
    }

    /// Left, top, right and bottom of a box around it.
    pub fn bounds(&self) -> Vec4 {
        self.turn.bounds(self.rect)
    }

    pub fn spot_at(&self, pixel: Vec2) -> Option<&Spot> {
        self.spots.iter().find(|spot| has(spot.rect, self.turn.undo(pixel)))
    }

    /// How far along a track, or down a bar, a pixel is, in 0..1.
    pub fn share_at(&self, pixel: Vec2) -> f32 {
        let from_corner = self.turn.undo(pixel) - self.rect.xy();
        let (way, length) = match self.role {
            Role::Bar => (from_corner.y - self.thumb / 2.0, self.rect.w - self.thumb),
            _ if self.is_mirrored => (self.rect.z - from_corner.x, self.rect.z),
            _ => (from_corner.x, self.rect.z),
        };
        (way / length.max(1.0)).clamp(0.0, 1.0)
    }

    /// The byte of a field's text that begins nearest to a pixel.
    pub fn byte_at(&self, pixel: Vec2) -> usize {
        let (point, tops) = (self.turn.undo(pixel), self.clusters.iter().map(|cluster| cluster.top));
        let above = tops.clone().filter(|&top| top <= point.y).reduce(f32::max);
        above.or(tops.reduce(f32::min)).map_or(0, |top| self.byte_in_line(top, point.x))
    }

    /// The byte that is shown above or below one, if there is a line there.
    pub fn byte_beyond(&self, byte: usize, goes_down: bool) -> Option<usize> {
        let (caret, tops) = (caret_at(&self.clusters, byte), self.clusters.iter().map(|cluster| cluster.top));
        let top = if goes_down {
            tops.filter(|&top| top > caret.y + 1.0).reduce(f32::min)
        } else {
            tops.filter(|&top| top < caret.y - 1.0).reduce(f32::max)
        };
        Some(self.byte_in_line(top?, caret.x))
    }

    fn byte_in_line(&self, top: f32, x: f32) -> usize {
        let edges = |cluster: &Cluster| [(cluster.bytes.start, cluster.from), (cluster.bytes.end, cluster.to)];
        let edges = self.clusters.iter().filter(|cluster| cluster.top == top).flat_map(edges);
        edges.min_by(|a, b| (a.1 - x).abs().total_cmp(&(b.1 - x).abs())).map_or(0, |edge| edge.0)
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
        let has_link = |region: &Region| region.spot_at(pixel).is_some_and(|spot| spot.link.is_some());
        self.under(pixel).find(|region| region.role != Role::Passive || has_link(region))
    }
}
