//! Lays out views, turns them into the frame's interface quads, and says which view a pixel hits.
//!
//! This crate's Rust API is internal to Lindwurm.

mod atlas;
mod layout;
mod lettering;
mod paint;
#[cfg(test)]
mod tests;
mod text;
mod view;

use glam::Vec2;
use lindwurm_frame::Interface;

use atlas::Atlas;
pub use lettering::Lettering;
use paint::{Painting, Region};
use text::Texts;
pub use view::{Align, Anchor, Direction, Font, REFERENCE_HEIGHT, View, ViewKind};

/// The view that takes a click, by the caller's id. Labels and unseen panels let clicks through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hit {
    Button(u64),
    Panel(u64),
}

/// The views as they were last laid out.
#[derive(Default)]
pub struct Ui {
    texts: Texts,
    atlas: Atlas,
    views: Vec<View>,
    size: Vec2,
    painting: Painting,
}

impl Ui {
    /// Lays out the visible `views` for a picture of this many pixels. Says whether anything had changed.
    pub fn update(&mut self, views: &[View], width: u32, height: u32) -> bool {
        let size = Vec2::new(width as f32, height as f32);
        if self.size == size && self.views == views {
            return false;
        }
        (self.size, self.views) = (size, views.to_vec());
        let placed = layout::place(views, size, &mut self.texts);
        self.painting = paint::paint(&placed, size, &mut self.texts, &mut self.atlas);
        while self.atlas.make_room() {
            self.painting = paint::paint(&placed, size, &mut self.texts, &mut self.atlas);
        }
        self.texts.forget_unused();
        true
    }

    /// Replaces what `interface` holds. The button under `pointer` lights up.
    pub fn draw(&self, pointer: Option<Vec2>, interface: &mut Interface) {
        interface.size = self.size;
        interface.atlas = Some(self.atlas.image());
        interface.quads.clone_from(&self.painting.quads);
        if let Some(&Region { hit: Hit::Button(_), face, .. }) = pointer.and_then(|pixel| self.region_at(pixel)) {
            let color = &mut interface.quads[face].color;
            *color = color.lerp(glam::Vec4::ONE, 0.18);
        }
    }

    pub fn hit(&self, pixel: Vec2) -> Option<Hit> {
        self.region_at(pixel).map(|region| region.hit)
    }

    fn region_at(&self, pixel: Vec2) -> Option<&Region> {
        self.painting.regions.iter().rfind(|region| pixel.cmpge(region.min).all() && pixel.cmplt(region.max).all())
    }
}
