//! The player's choices of how finely to draw, and the oldest OpenGL.

use super::{BLUE, Picture, RED, stage};
use crate::harness::finish;

const SLANTED: &str = "Camera { position 0 0 3 }; Entity { rotation 0 0 20; Model { material red } }";

/// How many pixels lie between the red cube's colour and the background's.
fn soft_pixels(settings: &str, scene: &str) -> usize {
    let project = stage("", &format!("{SLANTED}; {scene}"));
    project.edit("game.kdl", "start stage", &format!("start stage; {settings}"));
    let picture = Picture::of(&project);
    picture.shows(&[(0.5, 0.5, RED), (0.05, 0.05, BLUE)]);
    picture.others_than(&[RED, BLUE])
}

#[test]
fn the_players_choice_of_edges_wins_over_the_scenes() {
    let crisp = "PostEffects { smooth_edges #false; bloom 0 }";
    assert_eq!([soft_pixels("", crisp), soft_pixels("anti_aliasing off", "PostEffects { bloom 0 }")], [0, 0]);
    assert_eq!(soft_pixels("quality low", "PostEffects { bloom 0 }"), 0);
    assert!(soft_pixels("anti_aliasing fast", crisp) > 50 && soft_pixels("anti_aliasing best", crisp) > 50);
    assert!(soft_pixels("render_scale 0.25", crisp) > 2 * soft_pixels("render_scale 2", crisp));
}

#[test]
fn opengl_3_3_lights_a_scene() {
    let project =
        stage("", "Camera { position 0 0 3 }; PointLight { position 0 0 2 }; Entity { Model { material chalk } }");
    let file = project.outside("old.png");
    let mut command =
        project.command(&["run", "--headless", "--backend", "gl", "--size", "160x120", "--screenshot", &file]);
    command.env("MESA_GL_VERSION_OVERRIDE", "3.3").env("MESA_GLSL_VERSION_OVERRIDE", "330");
    // Mesa would still offer what no adapter of that age has.
    command.env("MESA_EXTENSION_OVERRIDE", "-GL_ARB_compute_shader -GL_ARB_shader_storage_buffer_object");
    let outcome = finish(command);
    assert!(outcome.status == 0 && !outcome.err.contains("GPU"), "{}", outcome.err);
    Picture(image::open(file).unwrap().into_rgb8()).shows(&[(0.5, 0.5, Picture::of(&project).at(0.5, 0.5))]);
}

#[test]
fn a_frame_that_never_ends_is_reported() {
    let project =
        stage("Surface spin { program \"a.wgsl\" }", "Camera { position 0 0 1.2 }; Entity { Model { material spin } }");
    let endless = "for (var i = 0; i < 10; i += 0) { for (var j = 0; j < 10; j += 0) { x = sin(x) + cos(x * 3.0); } }";
    let head = "#include \"builtin/shaders/model.wgsl\"\n@fragment fn fragment(point: Point) -> @location(0) vec4f";
    project.write("a.wgsl", format!("{head} {{ var x = point.uv.x; {endless} return vec4f(x); }}"));
    let mut command = project.command(&["run", "--headless", "--screenshot", &project.outside("never.png")]);
    // The other tests need a core too.
    command.env("LP_NUM_THREADS", "1");
    let outcome = finish(command);
    assert!(outcome.status == 2 && outcome.err.contains("a frame has not ended"), "{}", outcome.err);
}
