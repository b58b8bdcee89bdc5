//! Cube maps, levels, kept targets, further outputs and compute passes.

use super::{BLUE, GREEN, Picture, RED, stage};

fn screen_program(declarations: &str, color: &str) -> String {
    format!(
        "#include \"builtin/shaders/screen.wgsl\"\n{declarations}\n@fragment fn f(pixel: Pixel) -> @location(0) vec4f {{ return {color}; }}"
    )
}

#[test]
fn a_scene_is_drawn_all_around_into_a_cube_map_with_levels() {
    let project = stage(
        "RenderTarget captured { cube #true; size 16 16; levels 5 }
        ScenePass around { writes captured }
        ScreenPass shrink { program \"builtin/shaders/shrink_cube.wgsl\"; reads captured; writes captured; order 10 }
        ScreenPass show { program \"show.wgsl\"; reads captured; writes scene_color }",
        "Camera\nEntity { position 3 0 0; scale 0.1 3 3; Model { material red } }\nEntity { position 0 3 0; Model { material green } }",
    );
    let towards =
        "array(vec4f(1, 0, 0, 0), vec4f(0, 1, 0, 0), vec4f(-1, 0, 0, 0), vec4f(1, 0, 0, 4))[u32(pixel.uv.x * 4.0)]";
    let color = format!("textureSampleLevel(captured, texture_sampler, {towards}.xyz, {towards}.w)");
    project.write("show.wgsl", screen_program("var captured: texture_cube<f32>;", &color));
    for backend in ["vulkan", "gl"] {
        let picture = Picture::with(&project, &["--backend", backend]);
        picture.shows(&[(0.1, 0.5, RED), (0.4, 0.5, GREEN), (0.6, 0.5, BLUE)]);
        assert!(picture.light(0.9, 0.5).abs_diff_eq(glam::vec3(0.25, 0.0, 0.75), 0.03), "{}", picture.light(0.9, 0.5));
    }
}

#[test]
fn a_kept_target_and_a_kept_buffer_count_frames() {
    let project = stage(
        "RenderTarget trail { kept #true; size 4 4 }
        RenderTarget count { format buffer; kept #true; size 1 1 }
        ScreenPass add { program \"add.wgsl\"; reads trail; writes trail }
        ComputePass tally { program \"tally.wgsl\"; writes count; clear #false }
        ScreenPass show { quality high; program \"show.wgsl\"; reads trail count; writes scene_color; order 200 }",
        "",
    );
    project.write("add.wgsl", screen_program("", "read(texture0, pixel.uv) + 0.25"));
    project.write(
        "tally.wgsl",
        "var<storage, read_write> count: f32;\n@compute @workgroup_size(1) fn f() { count += 0.125; }",
    );
    project.write(
        "show.wgsl",
        screen_program("var<storage> count: f32;", "vec4f(read(texture0, pixel.uv).r, count, 0.0, 1.0)"),
    );
    let mut game = project.console(&["--size", "160x120"]);
    for frames in [1.0, 2.0, 3.0] {
        game.send(&format!("screenshot {}", project.outside("shot.png")));
        let found = Picture(image::open(project.outside("shot.png")).unwrap().into_rgb8()).light(0.5, 0.5);
        assert!(found.abs_diff_eq(glam::vec3(0.25, 0.125, 0.0) * frames, 0.01), "{frames}: {found}");
    }
}

#[test]
fn a_screen_pass_has_two_outputs_and_a_compute_pass_writes_an_image() {
    let project = stage(
        "RenderTarget first\nRenderTarget second\nRenderTarget sum
        ScreenPass both { quality high; program \"both.wgsl\"; writes first; also_writes second; order 10 }
        ComputePass join { program \"join.wgsl\"; reads first second; writes sum; order 20 }
        ScreenPass show { quality high; program \"builtin/shaders/copy.wgsl\"; reads sum; writes scene_color }",
        "",
    );
    let both = "#include \"builtin/shaders/screen.wgsl\"\nstruct Two { @location(0) a: vec4f, @location(1) b: vec4f }
        @fragment fn f() -> Two { return Two(vec4f(1, 0, 0, 1), vec4f(0, 1, 0, 0)); }";
    let join =
        "var first: texture_2d<f32>; var second: texture_2d<f32>; var sum: texture_storage_2d<rgba16float, write>;
        @compute @workgroup_size(7, 7) fn f(@builtin(global_invocation_id) id: vec3u) {
            textureStore(sum, id.xy, textureLoad(first, id.xy, 0) + textureLoad(second, id.xy, 0)); }";
    project.write("both.wgsl", both);
    project.write("join.wgsl", join);
    assert_eq!(Picture::of(&project).others_than(&[[255, 255, 0]]), 0);
}
