//! Light from the sky and from probes, many lamps, finishes, decals and what is done to the picture afterwards.

use super::{BLUE, GREEN, Picture, RED, paint, stage};

const EVEN_SKY: &str = "Sky { illuminates #true; map \"white.png\"; brightness 0.5 }";

#[test]
fn white_balls_vanish_under_an_even_sky() {
    let finishes = [
        "roughness 0.1",
        "roughness 1",
        "metallic 1; roughness 0",
        "metallic 1; roughness 0.8",
        "clear_coat 1",
        "glass 1",
    ];
    let material = |(number, finish)| format!("Material m{number} {{ shading pbr; {finish} }}\n");
    let ball = |number: usize| {
        format!("Entity {{ position {} {} 0; Model {{ mesh sphere; material m{number} }} }}\n", number % 3, number / 3)
    };
    let project = stage(
        &finishes.iter().enumerate().map(material).collect::<String>(),
        &format!("{EVEN_SKY}\nCamera {{ position 1 0.5 3 }}\n{}", (0..finishes.len()).map(ball).collect::<String>()),
    );
    paint(&project, "white.png", (8, 4), |_, _| [255; 4]);
    for flags in [["--backend", "vulkan"], ["--backend", "gl"], ["--quality", "low"]] {
        let worst = Picture::with(&project, &flags).0.iter().map(|lane| lane.abs_diff(188)).max();
        assert!(worst <= Some(3), "{flags:?}: {worst:?}");
    }
}

#[test]
fn a_surface_takes_the_half_of_the_sky_that_it_faces() {
    let project = stage(
        "Material white { specular_color 0 }",
        "Sky { illuminates #true; map \"halves.png\" }\nCamera { position 0 0 5; projection orthographic; height 2 }
        Entity { scale 2; Model { mesh sphere; material white } }",
    );
    paint(&project, "halves.png", (256, 128), |_, y| if y < 64 { [255, 0, 0, 255] } else { [0, 255, 0, 255] });
    for backend in ["vulkan", "gl"] {
        let picture = Picture::with(&project, &["--backend", backend]);
        for y in [0.1, 0.3, 0.5, 0.8] {
            assert!(
                picture.light(0.5, y).abs_diff_eq(glam::vec3(1.0 - y, y, 0.0), 0.04),
                "{y}: {}",
                picture.light(0.5, y)
            );
        }
    }
}

const CELLAR: &str = "Sky { illuminates #true; map \"white.png\"; brightness 0.5 }
    LightProbeGrid grid { size 8 6 8; spacing 1 }
    Camera { position 0 0 1.5; fov 90 }
    Entity { position 0 -2 0; scale 4.3 0.3 4.3; Model }
    Entity roof { position 0 2 0; scale 4.3 0.3 4.3; Model }
    Entity { position -2 0 0; scale 0.3 4.3 4.3; Model { tint 1 0 0 } }
    Entity { position 2 0 0; scale 0.3 4.3 4.3; Model }
    Entity { position 0 0 -2; scale 4.3 4.3 0.3; Model }
    Entity { position 0 0 2; scale 4.3 4.3 0.3; Model }";

#[test]
fn a_cellar_is_dark_until_its_roof_goes_and_then_has_the_colour_of_its_wall() {
    let project = stage("", CELLAR);
    paint(&project, "white.png", (8, 4), |_, _| [255; 4]);
    let mut game = project.console(&["--size", "160x120"]);
    let mut picture = |code: &str| {
        game.send(code);
        game.send(&format!("screenshot {}", project.outside("shot.png")));
        Picture(image::open(project.outside("shot.png")).unwrap().into_rgb8())
    };
    for spacing in [0.7, 1.1, 1.5, 1.9, 1.0] {
        let brightest = picture(&format!("do grid.spacing = {spacing}")).0.iter().copied().max();
        assert!(brightest < Some(12), "{spacing}: {brightest:?}");
    }
    let open = picture("do roof.visible = false");
    let (near, far) = (open.light(0.33, 0.5), open.light(0.67, 0.5));
    assert!(far.y > 0.1 && near.x / near.y > 1.1 * far.x / far.y, "{near} {far}");
}

#[test]
fn a_probe_shows_a_mirror_what_is_behind_the_camera() {
    let scene = "Camera { position 0 0 3 }
        Entity { position 0 0 -1; scale 9; Model { mesh quad; material mirror } }
        Entity { position -3 0 4; scale 6 9 0.1; Model { material red } }
        Entity { position 3 0 4; scale 6 9 0.1; Model { material green } }
        ReflectionProbe { position 0 0 1.5; size 12 9 5.2 }";
    let project = stage("Material mirror { reflectivity 1 }", scene);
    for backend in ["vulkan", "gl"] {
        Picture::with(&project, &["--backend", backend]).shows(&[(0.45, 0.5, RED), (0.55, 0.5, GREEN)]);
    }
}

#[test]
fn each_of_a_thousand_lamps_shines_as_it_would_alone() {
    let lamps = |range: &str| {
        let spawning = format!(
            "for n in {range} {{ spawn(PointLight, position: vec3(n % 40 - 19.5, 0.2, -floor(n / 40)), range: 0.5) }}"
        );
        let floor = "Entity { scale 99; Model { mesh plane; material chalk } }";
        stage("", &format!("Camera {{ position 0 25 8; rotation -50 0 0 }}\n{floor}\non start \"{spawning}\""))
    };
    let (none, few) = (Picture::of(&lamps("0..0")), Picture::of(&lamps("940..1000")));
    for backend in ["vulkan", "gl"] {
        let all = Picture::with(&lamps("0..1000"), &["--backend", backend]);
        let lit: Vec<_> =
            few.0.enumerate_pixels().filter(|&(x, y, pixel)| pixel[0] > none.0.get_pixel(x, y)[0] + 60).collect();
        assert!(lit.len() > 30 && all.differing(&none) > 10 * few.differing(&none));
        // Anti-aliasing may add a neighbour's light.
        assert!(
            lit.iter()
                .all(|&(x, y, pixel)| (-12..40).contains(&(i32::from(all.0.get_pixel(x, y)[0]) - i32::from(pixel[0]))))
        );
    }
}

#[test]
fn glass_shows_what_is_behind_it_and_a_thick_ball_turns_that_over() {
    let project = stage(
        "Material lens { shading pbr; roughness 0; glass 1 }",
        "Camera { position 0 0 4 }\nEntity { scale 2; Model { mesh sphere; material lens } }
        Entity { position -5 0 -2; scale 10; Model { mesh quad; material red } }
        Entity { position 5 0 -2; scale 10; Model { mesh quad; material green } }",
    );
    let left = |picture: Picture| picture.light(0.37, 0.5);
    for backend in ["vulkan", "gl"] {
        assert!(left(Picture::with(&project, &["--backend", backend])).abs_diff_eq(glam::vec3(0.96, 0.0, 0.0), 0.03));
    }
    project.edit("game.kdl", "glass 1", "glass 1; glass_thickness 3");
    assert!(left(Picture::of(&project)).y > 0.9);
}

#[test]
fn a_decal_lies_on_what_is_in_its_box_and_nowhere_else() {
    let project = stage(
        "Texture sign { file \"sign.png\"; crisp #true }\nMaterial bright { shading unlit }\nMaterial black { shading unlit; diffuse_color 0 }",
        "Camera { position 0 5 0; rotation -90 0 0; projection orthographic; height 4 }
        Entity { position -2 0 0; scale 5; Model { mesh plane; material black } }
        Entity { Decal { texture sign; material bright; size 2 1 2 } }",
    );
    paint(&project, "sign.png", (2, 2), |_, y| if y == 0 { [255, 0, 0, 255] } else { [0, 255, 0, 255] });
    Picture::of(&project).shows(&[(0.45, 0.35, RED), (0.45, 0.65, GREEN), (0.2, 0.5, [0; 3]), (0.65, 0.5, BLUE)]);
}

#[test]
fn height_fog_is_as_dense_as_it_is_said_to_be() {
    let project = stage(
        "",
        "height_fog 0.2\nheight_fog_depth 2\nCamera { position 0 0 5; projection orthographic; height 0.01 }
        Entity { scale 9; Model { mesh quad; material red } }",
    );
    // An orthographic camera stands a metre back.
    assert!((Picture::of(&project).light(0.5, 0.5).x - (-1.2_f32).exp()).abs() < 0.01);
    project.edit("game.kdl", "height_fog_depth 2", "height_fog_depth 2\nheight_fog_level -2");
    assert!((Picture::of(&project).light(0.5, 0.5).x - (-1.2 / std::f32::consts::E).exp()).abs() < 0.01);
}

#[test]
fn occlusion_darkens_a_crease_and_leaves_a_flat_floor_alone() {
    let scene = |effects: &str| {
        let things = "Entity { scale 40; Model { mesh plane } }\nEntity { position 0 1 -1; scale 9 2 2; Model }";
        let project = stage("", &format!("Camera {{ position 0 2 3; LookAt }}\n{things}\nPostEffects {{ {effects} }}"));
        project.edit("game.kdl", "ambient 0.1", "ambient 0.7");
        project
    };
    let plain = Picture::of(&scene(""));
    for backend in ["vulkan", "gl"] {
        let occluded = Picture::with(&scene("ambient_occlusion 2"), &["--backend", backend]);
        assert!(occluded.light(0.5, 0.51).x < 0.85 * plain.light(0.5, 0.51).x);
        occluded.shows(&[(0.5, 0.85, plain.at(0.5, 0.85)), (0.5, 0.2, plain.at(0.5, 0.2))]);
    }
}

#[test]
fn frames_that_are_mixed_give_an_edge_its_shades() {
    let project = stage(
        "",
        "Camera { position 0 0 5 }\nPostEffects { smooth_edges #false; temporal_anti_aliasing #true }
        Entity { scale 3; rotation 0 0 10; Model { mesh quad; material red } }",
    );
    let picture = Picture::of(&project);
    picture.shows(&[(0.5, 0.5, RED), (0.05, 0.05, BLUE)]);
    assert!((150..400).contains(&picture.others_than(&[RED, BLUE])), "{}", picture.others_than(&[RED, BLUE]));
}

#[test]
fn curves_and_grades_give_their_values() {
    // The Khronos curve takes 0.04 off what is below its knee; ACES and AgX put middle grey where they are known to.
    let cases = [
        ("tone_curve neutral", [0.14; 3]),
        ("tone_curve aces", [0.213; 3]),
        ("tone_curve agx", [0.215; 3]),
        ("exposure 1; grade_contrast 2", [0.72; 3]),
        ("grade_color 1 0 1", [0.18, 0.0, 0.18]),
        ("grade_color 1 0 0; grade_saturation 0", [0.038; 3]),
        ("grade_color 1 0 0; grade_table \"swap.png\"", [0.0, 0.0, 0.18]),
    ];
    for (effects, wanted) in cases {
        let project = stage("", &format!("PostEffects {{ {effects} }}"));
        project.edit("game.kdl", "background 0 0 1", "background 0.4614");
        paint(&project, "swap.png", (256, 16), |x, y| [(x / 16 * 17) as u8, (y * 17) as u8, (x % 16 * 17) as u8, 255]);
        let found = Picture::of(&project).light(0.5, 0.5);
        assert!(found.abs_diff_eq(wanted.into(), 0.01), "{effects}: {found}");
    }
}

#[test]
fn a_soft_shadow_has_an_edge_as_wide_as_it_is_said_to_be() {
    let project = stage(
        "Material white { specular_color 0; ambient_color 0 }",
        "Camera { position 0 1 0; rotation -90 0 0; projection orthographic; height 3 }
        DirectionalLight { rotation -90 0 0; shadow_softness 1; shadow_distance 10 }
        Entity { scale 9; Model { mesh plane; material white } }\nEntity { position -5 5 0; scale 10 0.1 10; Model }",
    );
    let picture = Picture::of(&project);
    let across = [0.35, 0.44, 0.5, 0.56, 0.65].map(|x| picture.light(x, 0.5).x);
    assert!(
        across[0] < 0.01
            && across[4] > 0.99
            && (across[2] - 0.5).abs() < 0.12
            && across.is_sorted_by(|a, b| a + 0.1 < *b),
        "{across:?}"
    );
}

#[test]
fn a_far_mesh_is_simpler_but_strays_no_more_than_is_allowed() {
    let scene = |error: f32, away: f32| {
        let camera = format!("Camera {{ position 0 0 {away}; detail_error {error}; fov 10 }}");
        Picture::of(&stage("", &format!("{camera}\nEntity {{ Model {{ mesh sphere; material red }} }}")))
    };
    assert_eq!(scene(0.1, 6.0).differing(&scene(0.0, 6.0)), 0);
    // Its outline is 180 pixels long.
    assert!((1..360).contains(&scene(2.0, 12.0).differing(&scene(0.0, 12.0))));
}

#[test]
fn a_compressed_texture_is_drawn_from_its_own_blocks() {
    use crate::assets::samples::{compressed, dds};
    // Its first level is red, and the others green, which no mipmap that the engine made would be.
    let block = |color: u16| [&color.to_le_bytes()[..], &[0; 6]].concat();
    let levels = [block(0xf800).repeat(4), block(0x07e0).repeat(3)].concat();
    let project = stage(
        "Material near { shading unlit; diffuse_map \"blocks.dds\" }\nMaterial far { shading unlit; diffuse_map \"blocks.dds\"; map_repeat 99 99 }",
        "Camera { position 0 0 2 }\nEntity { position -0.5 0 0; Model { mesh quad; material near } }
        Entity { position 0.5 0 0; Model { mesh quad; material far } }",
    );
    project.write("blocks.dds", dds([8, 8, 0], 4, 0, compressed(b"DXT1"), &levels));
    Picture::of(&project).shows(&[(0.35, 0.5, RED), (0.65, 0.5, GREEN)]);
}
