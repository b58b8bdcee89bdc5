//! The built-in look.

use glam::{Quat, Vec3, vec3};

use super::*;
use crate::harness::in_repository;

const CAMERA: &str = "Camera { position 0 0 5 }";

#[test]
fn phong_follows_its_equation_on_each_backend() {
    let project = stage(
        "Material wall { diffuse_color 0.8 0.5 0.3; specular_color 0.4 0.6 0.7; ambient_color 1 0.5 1; shine 8 }",
        "Camera { position 0 0 4 }
         Entity { scale 20; Model { mesh quad; material wall } }
         DirectionalLight { rotation 0 50 0; intensity 0.5; shadows #false }
         PointLight { position 1 0.5 2; range 6; intensity 0.6 }
         SpotLight { position -2 -1 1; range 3; angle 170; softness 0; color 0 1 0 }",
    );
    let (eye, diffuse, specular) = (Vec3::Z * 4.0, linear(vec3(0.8, 0.5, 0.3)), linear(vec3(0.4, 0.6, 0.7)));
    for backend in ["vulkan", "gl"] {
        let picture = Picture::with(&project, &["--backend", backend]);
        for (x, y) in [(80, 60), (100, 50), (30, 90), (150, 10)] {
            let point = vec3(x as f32 - 79.5, 59.5 - y as f32, 0.0) / 60.0 * 4.0 * 30_f32.to_radians().tan();
            let lit = |to_light: Vec3| {
                diffuse * to_light.z
                    + specular * (-to_light).reflect(Vec3::Z).dot((eye - point).normalize()).max(0.0).powi(8)
            };
            let lamp = |at: Vec3, range: f32| {
                lit((at - point).normalize()) * (1.0 - (at.distance(point) / range).powi(2)).max(0.0).powi(2)
            };
            let wanted = linear(Vec3::splat(0.1)) * linear(vec3(1.0, 0.5, 1.0)) * diffuse
                + lit(Quat::from_rotation_y(50_f32.to_radians()) * Vec3::Z) * 0.5
                + lamp(vec3(1.0, 0.5, 2.0), 6.0) * 0.6
                + lamp(vec3(-2.0, -1.0, 1.0), 3.0) * Vec3::Y;
            let found = linear(Vec3::from(picture.0.get_pixel(x, y).0.map(f32::from)) / 255.0);
            assert!(found.abs_diff_eq(wanted, 0.012), "{backend}: ({x}, {y}) is {found}, not {wanted}");
        }
    }
}

#[test]
fn the_examples_look_the_same_through_opengl() {
    for name in ["materials", "surfaces", "passes", "cameras", "linderdaum"] {
        let example = in_repository("content/examples").join(name);
        Project::with(&[]).succeed(&["test", example.to_str().unwrap(), "--backend", "gl"]);
    }
}

#[test]
fn every_kind_of_light_casts_shadows_unless_the_model_says_no() {
    for (light, quality) in
        [("DirectionalLight", "high"), ("DirectionalLight", "low"), ("PointLight", "high"), ("SpotLight", "low")]
    {
        let range = if light == "DirectionalLight" { "" } else { "range 60" };
        let project = stage(
            "",
            &format!(
                "Camera {{ position 0 10 0; rotation -90 0 0 }}
                 {light} {{ position 12 15 0; rotation -45 90 0; shadows #true; {range} }}
                 Entity {{ scale 30; Model {{ mesh plane; material chalk }} }}
                 Entity {{ position 0 3 2; scale 1.5; Model }}
                 Entity {{ position 0 3 -2; scale 1.5; Model {{ cast_shadow #false }} }}"
            ),
        );
        let picture = Picture::with(&project, &["--quality", quality]);
        let (shadowed, open) = (picture.at(0.305, 0.69)[0], picture.at(0.305, 0.31)[0]);
        assert!(open > shadowed + 60, "{light}: {open} and {shadowed}");
    }
}

#[test]
fn glass_is_drawn_from_far_to_near_and_a_mirrored_model_keeps_its_front() {
    let objects = "Entity { position 0 0 2; Model { mesh quad; material green; tint 1 1 1 0.5 } }
        Entity { position 0 0 1; Model { mesh quad; material red; tint 1 1 1 0.5 } }
        Entity { position -2 -1.5 0; scale -1 1 1; Model { mesh quad; material red } }";
    Picture::of(&stage("", &format!("{CAMERA}\n{objects}"))).shows(&[(0.5, 0.5, [137, 188, 137]), (0.24, 0.76, RED)]);
}

#[test]
fn normal_and_bump_maps_turn_the_surface_towards_the_light() {
    let project = stage(
        r#"Material tilted { normal_map "up.png"; specular_color 0 }
           Material sloped { bump_map "ramp.png"; bumpiness 50; specular_color 0 }"#,
        "Camera { position 0 0 5 }; DirectionalLight { rotation -90 0 0; shadows #false }
         Entity { position -2 0 0; Model { mesh quad; material tilted } }
         Entity { Model { mesh quad; material chalk } }
         Entity { position 2 0 0; Model { mesh quad; material sloped } }",
    );
    paint(&project, "up.png", (2, 2), |_, _| [128, 218, 218, 255]);
    // It rises towards the image's bottom, so it faces up.
    paint(&project, "ramp.png", (16, 16), |_, y| [y as u8 * 16, 0, 0, 255]);
    let picture = Picture::of(&project);
    assert!(picture.at(0.5, 0.5)[0] < 40 && picture.at(0.24, 0.5)[0] > 200 && picture.at(0.76, 0.5)[0] > 200);
}

#[test]
fn the_sky_stands_unmirrored_and_shows_in_a_mirror() {
    let project = stage(
        "Material mirror { reflectivity 1 }",
        r#"Camera { position 0 0 5 }; Sky { map "around.png" }; Entity { Model { mesh quad; material mirror } }"#,
    );
    let color = |x| match x {
        24..32 => [255, 0, 0, 255],
        32..40 => [0, 255, 0, 255],
        _ => [255, 255, 0, 255],
    };
    paint(&project, "around.png", (64, 32), |x, _| color(x));
    Picture::of(&project).shows(&[(0.25, 0.5, RED), (0.75, 0.5, GREEN), (0.5, 0.5, [255, 255, 0])]);
}

#[test]
fn each_way_of_smoothing_edges_does_and_none_leaves_steps() {
    let in_between = |top_level: &str, is_smoothed: bool| {
        let objects = "Entity { rotation 0 0 20; scale 3; Model { mesh quad; material red } }";
        Picture::of(&stage(top_level, &format!("{CAMERA}\nPostEffects {{ smooth_edges #{is_smoothed} }}\n{objects}")))
            .others_than(&[RED, BLUE])
    };
    assert_eq!(in_between("", false), 0);
    for (top_level, is_smoothed) in
        [("", true), ("ScenePass scene_pass { samples 4 }", false), ("RenderTarget scene_color { scale 2 }", false)]
    {
        assert!(in_between(top_level, is_smoothed) > 100, "{top_level}");
    }
}

#[test]
fn bright_light_blooms_at_high_quality_only() {
    let project = stage(
        "",
        &format!("{CAMERA}\nPostEffects {{ bloom 1 }}\nEntity {{ Model {{ mesh quad; material red; tint 3 0 0 }} }}"),
    );
    assert!(Picture::of(&project).at(0.62, 0.5)[0] > 60);
    Picture::with(&project, &["--quality", "low"]).shows(&[(0.62, 0.5, BLUE)]);
    let graph = |quality| project.succeed(&["graph", "render", "--quality", quality]);
    assert!(graph("high").contains("when bloom") && !graph("low").contains("bloom"));
}

#[test]
fn each_camera_has_its_viewport_layers_and_level_of_detail() {
    let objects = "Camera { position 0 0 3; viewport 0 0 0.5 1; layers 0 }
        Camera { position 0 0 30; viewport 0.5 0 0.5 1; projection orthographic; height 4 }
        Entity { Model near { material red; distances 0 10 }; Model far { material green; distances 10 0 } }
        Entity { position 0 1.2 0; Model { material red; layer 1 } }";
    Picture::of(&stage("", objects)).shows(&[
        (0.25, 0.5, RED),
        (0.75, 0.5, GREEN),
        (0.25, 0.15, BLUE),
        (0.75, 0.2, RED),
    ]);
}

#[test]
fn a_camera_draws_into_a_texture_that_it_may_see_itself() {
    let objects = "Camera { position 0 0 5 }
        Camera { position 100 0 3; target feed }
        Entity { position 100 0.8 0; Model { material green } }
        Entity { position 100 -0.8 0; Model { material screen } }
        Entity { scale 4; Model { mesh quad; material screen } }";
    let project = stage("Texture feed { size 64 64 }\nMaterial screen { shading unlit; diffuse_map feed }", objects);
    Picture::of(&project).shows(&[(0.5, 0.3, GREEN), (0.5, 0.7, [0; 3]), (0.3, 0.5, BLUE)]);
}

#[test]
fn a_sprite_shows_one_frame_in_whole_pixels_from_anywhere() {
    let objects = r#"PostEffects { smooth_edges #false }
        Camera { position 0.0137 0.271 5; projection orthographic; height 4.3; pixels_per_meter 4 }
        Entity { Sprite { texture "sheet.png"; grid 2 1; frame 3; pixels_per_meter 4; flip_x #true } }"#;
    let project = stage("", objects);
    paint(&project, "sheet.png", (8, 4), |x, y| match (x, y) {
        (0..4, _) => [255; 4],
        (4, 0) => [0, 255, 0, 255],
        (_, 3) => [0; 4],
        _ => [255, 0, 0, 255],
    });
    let picture = Picture::of(&project);
    let count = |color| (SIZE.0 * SIZE.1) as usize - picture.others_than(&[color]);
    assert_eq!((picture.others_than(&[RED, GREEN, BLUE]), count(GREEN), count(RED)), (0, 7 * 7, 11 * 7 * 7));
    picture.shows(&[(0.56, 0.48, GREEN)]);
}

#[test]
fn like_models_share_a_draw_and_unseen_ones_are_culled() {
    let crowd = r#"on start "for n in 0..2000 { spawn(Box, position: vec3(n / 1000, 0, n % 2 * 60)) }""#;
    let project =
        stage("class Box extends=Entity { Model { material red } }", &format!("Camera {{ position 0 0 50 }}\n{crowd}"));
    let frame = project.console(&["--size", "32x32"]).send("frame");
    assert_eq!((frame["draw_calls"].as_u64(), frame["models"].as_u64()), (Some(2), Some(1000)));
}

#[test]
fn senseless_numbers_are_no_error() {
    let sizes = ["0", "-1", "1e-30", "3e38"].map(|n| {
        format!(
            "Entity {{ scale {n}; position {n} 0 0; Model; Rectangle; Text {{ text x }}; Line {{ points {{ - {n}; - 1 }} }} }}
             Camera {{ scale {n}; viewport {n} }}; Camera {{ position {n}; scale {n} }}
             SpotLight {{ scale {n}; position {n}; shadows #true }}; DirectionalLight {{ scale {n}; color {n} }}\n"
        )
    });
    Picture::of(&stage("", &format!("Sky {{ zenith_color 3e38 }}\n{}", sizes.concat())));
}

#[test]
fn a_submesh_takes_its_own_material() {
    let project = stage(
        "UnionMesh pair { pieces { - { mesh cube; position -2 0 0; part left }; - { mesh cube; position 2 0 0; part right } } }",
        &format!("{CAMERA}\nEntity {{ Model {{ mesh pair; material green; materials {{ left red }} }} }}"),
    );
    Picture::of(&project).shows(&[(0.24, 0.5, RED), (0.76, 0.5, GREEN)]);
}
