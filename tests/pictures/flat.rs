//! Rectangles and Texts.

use super::*;
use crate::assets::samples::{BLOCK_FONT, LAYERED_FONT};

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

const WHITE: [u8; 3] = [255; 3];

fn with_alpha([red, green, blue]: [u8; 3], alpha: u8) -> [u8; 4] {
    [red, green, blue, alpha]
}

#[test]
fn a_smooth_sprite_has_no_dark_rim_and_none_of_its_neighbouring_frames() {
    let disc = stage(
        "",
        &format!(
            "{FLAT}\nEntity {{ Rectangle {{ size 9 9; order -1 }}; Sprite {{ texture \"a.png\"; crisp #false; size 3 3 }} }}"
        ),
    );
    paint(&disc, "a.png", (8, 8), |x, y| if (2..6).contains(&x) && (3..5).contains(&y) { [255; 4] } else { [0; 4] });
    assert_eq!(Picture::of(&disc).others_than(&[WHITE]), 0);
    for size in ["0.05", "0.3", "2"] {
        let sprite = format!(
            "Sprite {{ texture \"a.png\"; crisp #false; grid 3 3; frame 4; copies 99 99; size {size} {size} }}"
        );
        let sheet = stage("", &format!("{FLAT}\nEntity {{ {sprite} }}"));
        paint(&sheet, "a.png", (60, 60), |x, y| with_alpha(if (x / 20, y / 20) == (1, 1) { GREEN } else { RED }, 255));
        assert!(Picture::of(&sheet).0.pixels().all(|pixel| pixel[0] < 3 && pixel[1] > 250), "{size}");
    }
}

#[test]
fn order_holds_under_a_tilted_camera_and_y_sorts_within_it() {
    let scene = "PostEffects { smooth_edges #false }; Camera { position 0 4 5; fov 10; LookAt }
        Entity { position 0 1 0; Rectangle { size 9 9; color 1 0 0 0.999 } }
        Entity { position 0 -2 0; Rectangle { size 9 9; color 0 1 0 0.999; order 1 } }";
    Picture::of(&stage("", scene)).shows(&[(0.5, 0.5, GREEN)]);
    for (y, wanted) in [("0.1", RED), ("-0.1", GREEN)] {
        let scene = "Entity { position 0 Y 0; Rectangle { color 0 1 0; y_sort #true } }; Entity { Rectangle { color 1 0 0; y_sort #true } }";
        Picture::of(&stage("", &format!("{FLAT}\n{}", scene.replace('Y', y)))).shows(&[(0.5, 0.5, wanted)]);
    }
}

#[test]
fn a_flipped_sprite_is_lit_from_the_side_that_it_faces() {
    let sprite = |x, flip| {
        format!("Entity {{ position {x} 0 0; Sprite {{ texture \"white.png\"; material slope; flip_x #{flip} }} }}")
    };
    let scene = format!(
        "{FLAT}\nDirectionalLight {{ rotation 0 80 0; shadows #false }}\n{}\n{}",
        sprite(-1, false),
        sprite(1, true)
    );
    let project = stage("Material slope { normal_map \"right.png\"; specular_color 0 }", &scene);
    paint(&project, "white.png", (16, 16), |_, _| [255; 4]);
    paint(&project, "right.png", (16, 16), |_, _| [230, 128, 204, 255]);
    let picture = Picture::of(&project);
    assert!(picture.at(0.25, 0.5)[0] > 200 && picture.at(0.75, 0.5)[0] < 60, "{:?}", picture.at(0.75, 0.5));
}

#[test]
fn translucent_sprites_of_several_textures_take_few_calls_and_keep_their_own_pictures() {
    let textures: String = (0..7).map(|n| format!("Texture t{n} {{ file \"{n}.png\" }}\n")).collect();
    let class = "class Leaf extends=Entity { field n int; Sprite { bind texture \"[t0, t1, t2, t3, t4, t5, t6][n % 7]\"; size 0.5 0.5 } }";
    let spawning =
        "on start \"for n in 0..3000 { spawn(Leaf, n: n, position: vec3(n % 7 * 0.5 - 1.5, 0, -n / 1000)) }\"";
    let project = stage(&format!("{textures}{class}"), &format!("{FLAT}\n{spawning}"));
    for n in 0..7 {
        paint(&project, &format!("{n}.png"), (5 + n, 9), |_, _| [40 * n as u8, 255, 0, 200]);
    }
    assert!(project.console(&[]).send("frame")["draw_calls"].as_u64().unwrap() <= 16);
    let picture = Picture::of(&project);
    for n in 0..7 {
        picture.shows(&[(0.125 * (n + 1) as f32, 0.5, [40 * n, 255, 0])]);
    }
}

#[test]
fn flat_light_stops_behind_occluders_and_solid_tiles() {
    let scene = format!(
        "{FLAT}\nambient_2d 0 0 0; Entity {{ Rectangle {{ size 9 9; order -1 }} }}
        Light2D {{ range 100; color 1 0 0 }}
        Entity {{ Occluder {{ size 0.3 0.3 }} }}
        Entity {{ position 1 0 0; Occluder {{ size 0.4 0.4; round #true }} }}
        TileLayer {{ position -1.25 0.25 0; cell_size 0.5; solid 1; rows {{ - 1 }} }}
        Entity {{ position 0 -1 0; Rectangle {{ size 0.2 0.2; lit #false }} }}"
    );
    let dark = [0; 3];
    let points = [
        (0.5, 0.1, RED),
        (0.74, 0.5, RED),
        (0.95, 0.5, dark),
        (0.95, 0.2, RED),
        (0.25, 0.5, RED),
        (0.05, 0.5, dark),
        (0.5, 0.83, WHITE),
    ];
    Picture::of(&stage("", &scene)).shows(&points);
}

#[test]
fn a_canvas_shows_what_code_has_drawn_and_its_clear_pixels_take_no_click() {
    let scene = format!(
        "{FLAT}\nfield clicked string
        on start \"chart.fill_rectangle(ivec2(-5, 0), ivec2(6, 1), color(1, 0, 0))\"
        Entity {{ Rectangle {{ size 9 9; color 0 1 0 }}; on click \"clicked = 'ground'\" }}
        Entity {{ Sprite {{ texture chart; size 2 2; order 1 }}; on click \"clicked = 'chart'\" }}
        Entity {{ Rectangle {{ size 9 9; order 2; layer 3 }} }}"
    );
    let project = stage("Canvas chart { size 2 2 }", &scene.replace("height 3", "height 3; layers 0"));
    Picture::of(&project).shows(&[(0.4, 0.4, RED), (0.6, 0.4, GREEN), (0.4, 0.6, GREEN)]);
    let mut game = project.console(&[]);
    for (x, wanted) in [(-0.5, "chart"), (0.5, "ground")] {
        for line in [&format!("point vec3({x}, 0.5, 0)"), "click", "step 1"] {
            game.send(line);
        }
        assert_eq!(game.eval("clicked"), wanted);
    }
}

#[test]
fn a_texts_tags_colour_it_and_it_is_revealed_letter_by_letter() {
    let sign = "Entity { Text { rich_text \"A[color=#0f0]A[/color]A\"; font block.otf; size 2; color 1 0 0; revealed_characters 2 } }";
    let project = stage("", &format!("{FLAT}\n{sign}"));
    project.write("block.otf", BLOCK_FONT);
    let picture = Picture::of(&project);
    let first = |color| (0..SIZE.0).find(|&x| picture.0.get_pixel(x, SIZE.1 / 2).0 == color).unwrap();
    assert!(first(RED) < first(GREEN) && (SIZE.0 / 2..SIZE.0).all(|x| picture.0.get_pixel(x, SIZE.1 / 2).0 != RED));
}

#[test]
fn an_atlas_changes_nothing_in_which_of_two_sprites_is_in_front() {
    let pictures = [0, 64].map(|far_away| {
        let sprite =
            |x, file| format!("Entity {{ position {x} 0 0; Sprite {{ texture \"{file}.png\"; size 1 1 }} }}\n");
        let sprites =
            [sprite(-1.0, "red"), sprite(0.0, "green"), sprite(0.5, "red"), sprite(99.0, "red").repeat(far_away)];
        let project = stage("", &format!("{FLAT}\n{}", sprites.concat()));
        paint(&project, "red.png", (4, 4), |_, _| [255, 0, 0, 200]);
        paint(&project, "green.png", (4, 4), |_, _| [0, 255, 0, 200]);
        Picture::of(&project).at(0.56, 0.5)
    });
    assert_eq!(pictures[0], pictures[1]);
}

#[test]
fn what_is_sorted_by_y_is_clear_of_its_ground_under_a_tilted_camera() {
    let scene = "PostEffects { smooth_edges #false }; Camera { position 0 -5 6; rotation 40 0 0 }
        Entity { Rectangle { size 40 40; color 0 1 0 } }
        Entity { position 0.3 0.1 0; Rectangle { size 3 3; color 1 0 0; y_sort #true } }";
    let picture = Picture::of(&stage("", scene));
    assert!((-8..8).all(|x| (-8..8).all(|y| picture.at(0.52 + x as f32 / 160.0, 0.5 + y as f32 / 120.0) == RED)));
}

#[test]
fn a_colour_font_has_its_gradients() {
    let project = stage("", &format!("{FLAT}\nLabel {{ anchor center; text A; font layered.ttf; font_size 400 }}"));
    project.write("layered.ttf", LAYERED_FONT);
    Picture::of(&project).shows(&[(0.38, 0.5, RED), (0.62, 0.5, GREEN), (0.1, 0.5, BLUE)]);
}
