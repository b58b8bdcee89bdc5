//! Lays out views, turns them into the frame's interface quads, and says which view a pixel hits.
//!
//! This crate's Rust API is internal to Lindwurm.

#![allow(clippy::disallowed_methods, reason = "what is seen and heard never reaches the state")]

mod atlas;
mod fonts;
mod layers;
mod layout;
mod lettering;
mod paint;
mod paragraph;
mod pictures;
mod raster;
mod regions;
mod roots;
#[cfg(test)]
mod tests;
mod text;
mod transitions;
mod view;

use glam::{Vec2, Vec4Swizzles, vec2, vec4};
use lindwurm_frame::{Interface, Turn};
use rustc_hash::FxHashMap;

use atlas::Atlas;
pub use fonts::{Font, FontFile};
use layout::Node;
pub use lettering::{Lettering, SignStyle};
use paint::{Painting, Surroundings};
pub use paragraph::{Typeface, runs_leftwards};
pub use regions::{Region, Regions, Spot};
use text::Texts;
use transitions::Transitions;
use view::Scale;
pub use view::{
    Align, AlignItems, Anchor, Direction, Fit, Justify, Layout, Look, Picture, Place, Role, Root, Selection, Text,
    TextPlace, View,
};

/// What a shade is known by in the regions.
pub const NO_VIEW: u64 = 0;
/// Beyond so many, the places that views which are not shown were scrolled to are forgotten.
const MOST_SCROLLED: usize = 256;

#[derive(Clone, Copy, Default, Hash)]
pub struct Pointer {
    /// The view that it is on.
    pub over: Option<u64>,
    pub is_down: bool,
}

/// How often a root has been laid out, and a text shaped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work {
    pub layouts: u64,
    pub shapings: u64,
}

/// A root's layout, with all that it was made for.
struct Laid {
    view: View,
    space: (Vec2, Vec2, Scale),
    node: Node,
    is_shown: bool,
}

/// The views as they were last drawn.
pub struct Ui {
    texts: Texts,
    atlas: Atlas,
    /// By the view and the size of its area.
    laid: FxHashMap<(u64, [u32; 2]), Laid>,
    layouts: u64,
    regions: Regions,
    /// How far each view is scrolled, in lengths.
    scrolled: FxHashMap<u64, f32>,
    scrollings: u64,
    /// The focus that was last scrolled into sight.
    revealed: Option<(u64, u64)>,
    transitions: Transitions,
}

fn key(root: &Root) -> (u64, [u32; 2]) {
    (root.view.id, root.area.zw().to_array().map(f32::to_bits))
}

impl Ui {
    pub fn new(fonts: &[FontFile]) -> Self {
        Self {
            texts: Texts::new(fonts),
            atlas: Atlas::default(),
            laid: FxHashMap::default(),
            layouts: 0,
            regions: Regions::default(),
            scrolled: FxHashMap::default(),

            scrollings: 0,
            revealed: None,
            transitions: Transitions::default(),
        }
    }

    pub fn set_fonts(&mut self, fonts: &[FontFile]) {
        *self = Self { scrolled: std::mem::take(&mut self.scrolled), revealed: self.revealed, ..Self::new(fonts) };
    }

    pub fn regions(&self) -> &Regions {
        &self.regions
    }

    /// Grows whenever a view is scrolled.
    pub fn scrollings(&self) -> u64 {
        self.scrollings
    }

    /// Tells the time in seconds, before a frame's drawings.
    pub fn begin_frame(&mut self, now: f32) {
        self.transitions.begin(now);
    }

    /// Whether the last drawing would differ at a later time.
    pub fn is_in_transition(&self) -> bool {
        self.transitions.are_under_way
    }

    pub fn work(&self) -> Work {
        Work { layouts: self.layouts, shapings: self.texts.shapings }
    }

    /// The size in pixels of a root, which is laid out unless it has the shape that it had.
    pub fn measure(&mut self, root: &Root) -> Vec2 {
        let space = (root.area.zw(), roots::room(root), Scale(root.scale));
        if let Some(laid) = self.laid.get_mut(&key(root))
            && laid.space == space
            && laid.view.has_the_shape_of(&root.view)
        {
            laid.is_shown = true;
            return laid.node.size;
        }
        self.layouts += 1;
        let node = layout::arrange(&root.view, space.0, space.1, space.2, &mut self.texts);
        let size = node.size;
        self.laid.insert(key(root), Laid { view: root.view.clone(), space, node, is_shown: true });
        size
    }

    /// Replaces the quads of `interface` with the roots, back to front. No two roots that differ may have one id.
    pub fn draw(&mut self, roots: &[Root], pointer: Pointer, screen: Vec2, interface: &mut Interface) {
        let sizes: Vec<_> = roots.iter().map(|root| self.measure(root)).collect();
        self.laid.retain(|_, laid| std::mem::take(&mut laid.is_shown));
        self.texts.forget_old();
        let corners = roots::corners(roots, &sizes);
        loop {
            let focus = self.paint(roots, &corners, pointer, interface);
            if !(self.reveal(focus) | self.atlas.make_room()) {
                break;
            }
        }
        interface.size = screen;
        interface.atlas = Some(self.atlas.image());
        if self.scrolled.len() > MOST_SCROLLED {
            self.scrolled.retain(|&id, _| self.regions.of(id).is_some());
        }
    }

    fn paint(&mut self, roots: &[Root], corners: &[Vec2], pointer: Pointer, to: &mut Interface) -> Option<(u64, u64)> {
        to.quads.clear();
        self.regions.0.clear();
        let mut painting = Painting {
            quads: &mut to.quads,
            regions: &mut self.regions.0,
            atlas: &mut self.atlas,
            fonts: &mut self.texts.fonts,
            scrolled: &self.scrolled,
            transitions: &mut self.transitions,
            pointer,
            focus: None,
        };
        for (root, &corner) in roots.iter().zip(corners) {
            let (area, scale) = (root.area, Scale(root.scale));
            let clip = vec4(area.x, area.y, area.x + area.z, area.y + area.w);
            let around =
                Surroundings { scale, clip, turn: Turn::default(), opacity: 1.0, backed: false, scroller: None };
            if let Some(shade) = root.shade {
                painting.quads.push(around.quad(area + vec4(-1.0, -1.0, 2.0, 2.0), shade));
                painting.regions.push(Region::new(NO_VIEW, Role::Backing, area, clip));
            }
            let first = painting.regions.len();
            if let Some(laid) = self.laid.get(&key(root)) {
                // What follows a point must not lag behind it.
                let place = if root.above.is_some() { (corner, Vec2::ZERO) } else { (Vec2::ZERO, corner) };
                painting.view(&root.view, &laid.node, place, around);
            }
            for region in &mut painting.regions[first..] {
                region.scale = root.scale;
            }
        }
        painting.focus
    }

    /// Scrolls a view that has just got the focus into sight, and says whether anything moved.
    fn reveal(&mut self, focus: Option<(u64, u64)>) -> bool {
        let Some((view, scroller)) = focus.filter(|_| focus != self.revealed) else {
            self.revealed = focus;
            return false;
        };
        self.revealed = focus;
        let Some((view, around)) = self.regions.of(view).zip(self.regions.of(scroller)) else { return false };
        let (edge, top) = (12.0 * around.scale, view.rect.y - around.rect.y);
        let by = (top + view.rect.w + edge - around.rect.w).max(0.0).min(top - edge);
        self.scroll(scroller, |from| from + by)
    }

    /// Moves the content of a view that scrolls, given in pixels. Says whether it moved.
    fn scroll(&mut self, id: u64, to: impl FnOnce(f32) -> f32) -> bool {
        let Some(region) = self.regions.of(id).filter(|region| region.overflow > 0.0) else { return false };
        let scrolled = self.scrolled.entry(id).or_default();
        let from = (*scrolled * region.scale).min(region.overflow);
        let to = to(from).clamp(0.0, region.overflow);
        *scrolled = to / region.scale;
        self.scrollings += 1;
        (to - from).abs() > 0.5
    }

    /// Scrolls a view down by a length, and says whether it moved.
    pub fn scroll_by(&mut self, id: u64, length: f32) -> bool {
        let by = self.regions.of(id).map_or(0.0, |region| Scale(region.scale).signed(length));
        self.scroll(id, |from| from + by)
    }

    /// Scrolls it to a share of the way, and says whether it is a view that has more than it shows.
    pub fn scroll_to(&mut self, id: u64, share: f32) -> bool {
        let overflow = self.regions.of(id).map_or(0.0, |region| region.overflow);
        self.scroll(id, |_| overflow * share);
        overflow > 0.0
    }

    /// Puts a root below a rectangle, or above it if there is no room, and within its area.
    pub fn put_beside(&mut self, root: &mut Root, rect: glam::Vec4) {
        let (size, gap, area) = (self.measure(root), 8.0 * root.scale, root.area);
        let below = rect.y + rect.w + gap + size.y;
        let x = (rect.x + rect.z / 2.0).min(area.x + area.z - size.x / 2.0 - gap).max(area.x + size.x / 2.0 + gap);
        root.above = Some(vec2(x, if below <= area.y + area.w { below } else { rect.y - gap }));
    }
}
