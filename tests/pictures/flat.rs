//! Rectangles and Texts.

use super::*;
use crate::assets::samples::BLOCK_FONT;

/// It shows 4 m by 3, from the plane that everything else is in.
const FLAT: &str = "PostEffects { smooth_edges #false }; Camera { projection orthographic; height 3 }";

#[test]
fn a_rectangle_with_round_corners_is_a_disc_or_a_capsule() {
    let shapes = "Entity { position -1 0 0; Rectangle { size 2 2; corner_radius 9; color 1 0 0 } }
        Entity { position 1 0 0; Rectangle { size 1 3; corner_radius 0.5; color 0 1 0 } }";
    let picture = Picture::of(&stage("", &format!("{FLAT}\n{shapes}")));
    picture.shows(&[(0.02, 0.5, RED), (0.1, 0.3, RED), (0.05, 0.23, BLUE), (0.64, 0.2, GREEN), (0.64, 0.02, BLUE)]);
    let red = picture.0.pixels().filter(|pixel| pixel.0 == RED).count();
    assert!(red.abs_diff((std::f32::consts::PI * 40.0 * 40.0) as usize) < 40, "{red}");
}

#[test]
fn a_text_has_its_font_and_side_and_stays_sharp_when_it_is_huge() {
    let sign = "Entity { Text { text A; font block.otf; text_align left; size 30; color 1 0 0 }; position -1.875 0 0 }";
    let project = stage("", &format!("{FLAT}\n{sign}"));
    project.write("block.otf", BLOCK_FONT);
    let picture = Picture::of(&project);
    picture.shows(&[(0.45, 0.5, BLUE), (0.55, 0.1, RED), (0.99, 0.9, RED)]);
    assert!(picture.others_than(&[RED, BLUE]) <= 2 * SIZE.1 as usize);
}
