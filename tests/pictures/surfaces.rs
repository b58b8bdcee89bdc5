//! Programs of a game's own, and its passes.

use super::*;
use crate::harness::wait_until;

const PAINT: &str = "#include \"builtin/shaders/model.wgsl\"
struct Parameters { paint_color: vec4f, gain: f32 }
var<uniform> parameters: Parameters;
override inverted: bool = false;
@fragment fn fragment() -> @location(0) vec4f {
    let color = parameters.paint_color.rgb * parameters.gain;
    return vec4f(select(color, 1.0 - color, inverted), parameters.paint_color.a);
}";

fn in_a_row(materials: [&str; 3]) -> String {
    let place = |(x, material)| format!("Entity {{ position {x} 0 0; Model {{ mesh quad; material {material} }} }}\n");
    format!("Camera {{ position 0 0 5 }}\n{}", [-2, 0, 2].into_iter().zip(materials).map(place).collect::<String>())
}

#[test]
fn a_material_overrides_its_surface_and_a_field_feeds_a_parameter() {
    let project = stage(
        r#"Surface paint { program "paint.wgsl"; parameters { paint_color 1 0.5 0; gain 1 } }
           Material cyan { surface paint; parameters { paint_color 1 0 0; inverted 1 } }
           Material fed { surface paint; field gain float; bind gain "game.tick_count / 60" }"#,
        &in_a_row(["paint", "cyan", "fed"]),
    );
    project.write("paint.wgsl", PAINT);
    Picture::of(&project).shows(&[(0.24, 0.5, [255, 128, 0]), (0.5, 0.5, [0, 255, 255]), (0.76, 0.5, [0; 3])]);
    Picture::with(&project, &["--ticks", "60"]).shows(&[(0.76, 0.5, [255, 128, 0])]);
}

#[test]
fn a_stencil_lets_a_model_show_only_through_a_window() {
    let project = stage(
        "Surface hole { color_writes #false; depth_writes #false; rendering_order -1; stencil { value 7; drawn replace } }
         Surface beyond { shading unlit; diffuse_color 0 1 0; stencil { test equal; value 7 } }",
        "Camera { position 0 0 5 }
         Entity { position 0 0 1; Model { mesh quad; material hole } }
         Entity { scale 20; Model { mesh quad; material beyond } }",
    );
    for backend in ["vulkan", "gl"] {
        Picture::with(&project, &["--backend", backend]).shows(&[(0.5, 0.5, GREEN), (0.2, 0.5, BLUE)]);
    }
}

#[test]
fn a_second_pass_blends_over_the_first_with_any_factors() {
    let factors = "zero one src_color one_minus_src_color src_alpha one_minus_src_alpha dst_color one_minus_dst_color \
        dst_alpha one_minus_dst_alpha constant_color one_minus_constant_color constant_alpha one_minus_constant_alpha \
        src_alpha_saturate";
    let pairs = factors.split(' ').zip(factors.split(' ').rev());
    let every: String =
        pairs.map(|(source, behind)| format!("SurfacePass {{ blend_func {source} {behind} }}\n")).collect();
    let project = stage(
        &format!(
            r#"Surface twice {{
                shading unlit; diffuse_color 1 0 0
                SurfacePass {{ program "paint.wgsl"; parameters {{ paint_color 0 1 0; gain 1 }}; blend_func one one }}
            }}
            Surface every {{ shading unlit; {every} }}"#
        ),
        &in_a_row(["twice", "every", "red"]),
    );
    project.write("paint.wgsl", PAINT);
    Picture::of(&project).shows(&[(0.24, 0.5, [255, 255, 0])]);
}

#[test]
fn a_shadow_follows_the_vertices_that_a_program_moves() {
    let project = stage(
        r#"Surface shifted { program "shift.wgsl"; margin 4 }"#,
        "Camera { position 0 10 0; rotation -90 0 0 }; DirectionalLight { rotation -45 90 0 }
         Entity { scale 30; Model { mesh plane; material chalk } }
         Entity { position 0 3 -2; scale 1.5; Model { material shifted } }",
    );
    project.write(
        "shift.wgsl",
        "#include \"builtin/shaders/lighting.wgsl\"
        @vertex fn vertex(vertex: Vertex) -> Point { return moved(place(vertex), vec3f(0.0, 0.0, 4.0)); }
        @fragment fn fragment(point: Point) -> @location(0) vec4f { return shade(point, base_color(point)); }",
    );
    let picture = Picture::of(&project);
    assert!(picture.at(0.305, 0.31)[0] > picture.at(0.305, 0.69)[0] + 60);
}

#[test]
fn a_legacy_surface_shares_depth_and_colour_with_the_rest() {
    let project = stage(
        r#"Surface old { program "old.sp"; images { "1" "red.png" }; parameters { Half 0.5 } }"#,
        "Camera { position 0 0 3 }; Entity { scale 2; Model { material old } }
         Entity { position 0.6 0 1.1; Model { mesh quad; material red } }
         Entity { position -0.6 0 0.9; Model { mesh quad; material red } }",
    );
    project.write(
        "old.sp",
        "attribute vec4 in_TexCoord; varying vec2 At; uniform mat4 in_ModelViewProjectionMatrix;
        void main() { At = in_TexCoord.xy; gl_Position = in_ModelViewProjectionMatrix * in_Vertex; }
        /*FRAGMENT_PROGRAM*/
        varying vec2 At; uniform sampler2D Texture1; uniform float Half; uniform float Opaque = 1.0;
        void main() { gl_FragColor = vec4(texture2D(Texture1, At).grb * Half, 1.0) * Opaque; }",
    );
    paint(&project, "red.png", (1, 1), |_, _| [204, 0, 0, 255]);
    Picture::of(&project).shows(&[(0.35, 0.5, [0, 102, 0]), (0.65, 0.5, RED)]);
}

#[test]
fn a_second_scene_pass_draws_a_layer_in_front() {
    let project = stage(
        "ScenePass scene_pass { layers 0 }\nScenePass hands { layers 1; clear #false; order 10 }",
        "Camera { position 0 0 5 }; Entity { scale 3; Model { material red } }
         Entity { position 0 0 -4; Model { material green; layer 1 } }",
    );
    Picture::of(&project).shows(&[(0.5, 0.5, GREEN), (0.35, 0.5, RED), (0.05, 0.5, BLUE)]);
}

#[test]
fn an_effect_is_added_and_edited_live_and_a_broken_one_leaves_the_last_picture() {
    let project = stage("", "Camera");
    let mut game = project.console(&["--size", "160x120"]);
    let corner = |game: &mut crate::harness::Console| {
        game.send(&format!("screenshot {}", project.outside("shot.png")));
        image::open(project.outside("shot.png")).unwrap().into_rgb8().get_pixel(0, 0).0
    };
    project.write("swap.wgsl", "#include \"builtin/shaders/screen.wgsl\"\n#include \"order.wgsl\"\n");
    project.write(
        "order.wgsl",
        "@fragment fn f(pixel: Pixel) -> @location(0) vec4f { return read(texture0, pixel.uv).bgra; }",
    );
    project.write("swap.kdl", "ScreenPass swap { program \"swap.wgsl\"; reads scene_color; writes scene_color }");
    wait_until("the effect shows", || corner(&mut game) == RED);
    project.edit("order.wgsl", "bgra", "rbga");
    wait_until("the include is read again", || corner(&mut game) == GREEN);
    project.edit("order.wgsl", "rbga", "nope");
    game.await_error();
    assert_eq!((corner(&mut game), game.status("diagnostics")[0]["file"].as_str()), (GREEN, Some("order.wgsl")));
}
