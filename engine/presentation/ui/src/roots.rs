//! Places the views that nothing holds: at anchors, in stacks, or over a point.

use glam::{Vec2, Vec4Swizzles, vec2};

use crate::Root;
use crate::paint::shift;
use crate::view::{Scale, pixels};

/// Kept free along the edges of an area.
const MARGIN: f32 = 20.0;
/// Between the views that stack at one anchor.
const STACK_GAP: f32 = 6.0;

/// Along an axis on which a view is measured by its area, it may reach the edges.
fn margin(root: &Root) -> Vec2 {
    let is_measured = root.view.layout.share.cmpgt(Vec2::ZERO);
    Vec2::select(is_measured, Vec2::ZERO, Vec2::splat(Scale(root.scale).length(MARGIN)))
}

pub(crate) fn room(root: &Root) -> Vec2 {
    (root.area.zw() - 2.0 * margin(root)).max(Vec2::ONE)
}

fn stacks(root: &Root) -> bool {
    let (layout, place) = (&root.view.layout, &root.view.place);
    [place.offset, place.share, layout.size, layout.share] == [Vec2::ZERO; 4]
        && root.above.is_none()
        && root.shade.is_none()
}

/// The top left corner of each root, given their sizes.
pub(crate) fn corners(roots: &[Root], sizes: &[Vec2]) -> Vec<Vec2> {
    let gap = |root: &Root| Scale(root.scale).length(STACK_GAP);
    // For each stack: the root that began it, its height, and how much of that is placed.
    let mut piles: Vec<(&Root, f32, f32)> = Vec::new();
    let pile_of = |piles: &[(&Root, f32, f32)], root: &Root| {
        let shares = |first: &Root| (first.area, first.view.place.anchor) == (root.area, root.view.place.anchor);
        piles.iter().position(|pile| shares(pile.0)).filter(|_| stacks(root))
    };
    for (root, size) in roots.iter().zip(sizes).filter(|(root, _)| stacks(root)) {
        match pile_of(&piles, root) {
            Some(pile) => piles[pile].1 += gap(root) + size.y,
            None => piles.push((root, size.y, 0.0)),
        }
    }
    let corner = |(root, &size): (&Root, &Vec2)| {
        let (mut extent, mut below) = (size, 0.0);
        if let Some(pile) = pile_of(&piles, root) {
            extent.y = piles[pile].1;
            below = piles[pile].2;
            piles[pile].2 += size.y + gap(root);
        }
        let anchored =
            root.area.xy() + margin(root) + (room(root) - extent) * root.view.place.anchor + vec2(0.0, below);
        let corner = root.above.map_or(anchored, |point| point - size * vec2(0.5, 1.0));
        let corner = corner.map(pixels) + shift(&root.view.place, root.area.zw(), Scale(root.scale));
        let is_mirrored = root.view.is_mirrored() && root.above.is_none();
        if is_mirrored { corner.with_x(2.0 * root.area.x + root.area.z - corner.x - size.x) } else { corner }
    };
    roots.iter().zip(sizes).map(corner).collect()
}
