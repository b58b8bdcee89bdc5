//! Fits a picture to a view.

use glam::{Vec2, Vec4Swizzles, vec2};
use lindwurm_frame::{Fill, Quad};

use crate::paint::rect;
use crate::view::Scale;
use crate::{Fit, Picture};

/// Whether the picture is the view's background, and not just something that it shows.
pub(crate) fn backs(picture: &Picture) -> bool {
    matches!(picture.fit, Fit::Slice(_))
}

/// `face` is the view's whole rectangle, in the picture's tint.
pub(crate) fn paint(picture: &Picture, face: Quad, scale: Scale, quads: &mut Vec<Quad>) {
    let (corner, size, own) = (face.rect.xy(), face.rect.zw(), picture.size.max(Vec2::splat(1e-3)));
    let part = |from: Vec2, to: Vec2| {
        let region = picture.region;
        Fill::Picture(picture.index, rect(region.xy() + region.zw() * from, region.zw() * (to - from)))
    };
    match picture.fit {
        Fit::Stretch => quads.push(Quad { fill: part(Vec2::ZERO, Vec2::ONE), ..face }),
        Fit::Contain => {
            let shown = (own * (size / own).min_element()).round();
            let rect = rect(corner + ((size - shown) / 2.0).round(), shown);
            quads.push(Quad { rect, fill: part(Vec2::ZERO, Vec2::ONE), ..face });
        }
        Fit::Cover => {
            let cut = (1.0 - size / (own * (size / own).max_element())) / 2.0;
            quads.push(Quad { fill: part(cut, 1.0 - cut), ..face });
        }
        Fit::Slice(edge) => {
            let (outer, inner) =
                ((size / 2.0).floor().min(Vec2::splat(scale.length(edge))), (edge / own).min(Vec2::splat(0.5)));
            let (places, cuts) = ([Vec2::ZERO, outer, size - outer, size], [Vec2::ZERO, inner, 1.0 - inner, Vec2::ONE]);
            for (x, y) in (0..9).map(|cell| (cell % 3, cell / 3)) {
                let at = |lines: &[Vec2; 4], next: usize| vec2(lines[x + next].x, lines[y + next].y);
                let rect = rect(corner + at(&places, 0), at(&places, 1) - at(&places, 0));
                quads.push(Quad { rect, fill: part(at(&cuts, 0), at(&cuts, 1)), corner_radius: 0.0, ..face });
            }
        }
    }
}
