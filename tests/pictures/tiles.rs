//! Tile layers, and regions of an atlas.

use super::{BLUE, GREEN, Picture, RED, paint, stage};

#[test]
fn tiles_are_cut_flipped_turned_and_animated() {
    let set = "TileSet cut { texture \"set.png\"; tile_size 4; margin 1; spacing 2; frames { - 2 1 1000 } }";
    let flips = [0, 1_u32 << 31, 1 << 30, 3 << 29].map(|bits| (1 | bits).to_string()).join(" ");
    let objects = format!(
        "Camera {{ position 2 -1.5 5; projection orthographic; height 3 }}
        TileLayer {{ tile_sets cut; pixels_per_meter 4; rows {{ - {flips}; - 2 0 3 }} }}
        Entity {{ position 3.5 -2.5 0; Sprite {{ texture \"set.png\"; region 7 1 4 4; pixels_per_meter 4 }} }}"
    );
    let project = stage(set, &objects);
    // The first tile is green with a red top left quarter, and the second is red. All around them is white.
    paint(&project, "set.png", (18, 6), |x, y| match (x, y) {
        (1..=2, 1..=2) | (7..=10, 1..=4) => [255, 0, 0, 255],
        (1..=4, 1..=4) => [0, 255, 0, 255],
        _ => [255; 4],
    });
    let picture = Picture::of(&project);
    let at = |x: f32, y: f32, color| (x / 4.0, y / 3.0, color);
    picture.shows(&[
        at(0.25, 0.25, RED),
        at(0.75, 0.25, GREEN),
        at(1.75, 0.25, RED),
        at(2.25, 0.75, RED),
        at(3.25, 0.75, RED),
        at(3.25, 0.25, GREEN),
    ]);
    picture.shows(&[at(0.5, 1.5, RED), at(1.5, 1.5, BLUE), at(2.5, 1.5, RED), at(3.5, 2.5, RED)]);
    assert!(
        (0..160).all(|x| (0..120).all(|y| picture.0.get_pixel(x, y).0.iter().any(|&lane| lane < 200))),
        "white bleeds in"
    );
}

#[test]
fn a_frame_has_only_the_tiles_near_its_camera() {
    let models = |side: u32| {
        let layer = format!(
            "TileLayer {{ tile_sets cut; on start \"for y in 0..{side} {{ for x in 0..{side} {{ set_tile(ivec2(x, y), 1) }} }}\" }}"
        );
        let project = stage(
            "TileSet cut { texture \"set.png\" }",
            &format!("Camera {{ position 30 -30 5; projection orthographic }}\n{layer}"),
        );
        paint(&project, "set.png", (16, 16), |_, _| [255; 4]);
        project.console(&[]).send("frame")["models"].as_u64().unwrap()
    };
    assert!((100..1000).contains(&models(60)) && models(60) == models(300));
}

#[test]
fn tiles_that_are_drawn_small_take_nothing_from_their_neighbours() {
    let layer =
        "TileLayer { tile_sets cut; on start \"for y in 0..40 { for x in 0..40 { set_tile(ivec2(x, y), 1) } }\" }";
    let objects = format!("Camera {{ position 20.13 -20.07 5; projection orthographic; height 27.3 }}\n{layer}");
    let project = stage("TileSet cut { texture \"set.png\"; margin 1 }", &objects);
    paint(&project, "set.png", (18, 18), |x, y| if x % 17 == 0 || y % 17 == 0 { [255; 4] } else { [255, 0, 0, 255] });
    assert_eq!(Picture::of(&project).others_than(&[RED]), 0);
}
