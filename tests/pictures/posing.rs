//! Skins and morphs on the GPU.

use super::{Picture, paint, stage};
use crate::harness::{Project, in_repository};

fn figure(surface: &str, program: &str) -> Project {
    let project = stage(
        surface,
        "Camera { position 3 1 0; rotation 0 90 0; fov 45 }
        Entity { Model { mesh \"walker.glb\"; material look }; Animator { clip run }; MorphWeight { morph stout; weight 2 } }",
    );
    project.write("walker.glb", std::fs::read(in_repository("content/examples/skeletons/walker.glb")).unwrap());
    project.write("look.wgsl", program);
    project
}

const RED: &str = "@fragment fn f() -> @location(0) vec4f { return vec4f(1, 0, 0, 1); }";

#[test]
fn every_kind_of_vertex_function_gets_the_pose_that_the_cpu_works_out() {
    let surface = "Surface look { program \"look.wgsl\" }";
    let rows = "@location(3) a: vec4f, @location(4) b: vec4f, @location(5) c: vec4f";
    let bare = format!(
        "#include \"builtin/shaders/view.wgsl\"\n{RED}\n@vertex fn v(@location(0) at: vec3f, {rows}) -> @builtin(position) vec4f {{
        return view.view_projection * vec4f(vec4f(at, 1) * mat3x4f(a, b, c), 1); }}"
    );
    let on_the_cpu = Picture::of(&figure(surface, &bare));
    let at_rest = figure(surface, &bare);
    at_rest.edit("game.kdl", "clip run", "clip idle");
    assert!(on_the_cpu.differing(&Picture::of(&at_rest)) > 300);
    for arguments in ["given: Vertex", "@builtin(vertex_index) index: u32, given: Vertex"] {
        let program = format!(
            "#include \"builtin/shaders/vertex.wgsl\"\n{RED}\n@vertex fn v({arguments}) -> Point {{ return place(given); }}"
        );
        for backend in ["vulkan", "gl"] {
            assert!(
                Picture::with(&figure(surface, &program), &["--backend", backend]).differing(&on_the_cpu) < 10,
                "{arguments}"
            );
        }
    }
}

#[test]
fn a_surface_with_six_textures_of_its_own_is_posed_and_lit_by_everything() {
    let each = |text: fn(usize) -> String| (0..6).map(text).collect::<String>();
    let program = format!(
        "#include \"builtin/shaders/model.wgsl\"\nvar own: sampler;\n{}
        @fragment fn f(point: Point) -> @location(0) vec4f {{ return shade(point, base_color(point) {}); }}",
        each(|unit| format!("var t{unit}: texture_2d<f32>;")),
        each(|unit| format!("* textureSample(t{unit}, own, point.uv)")),
    );
    let surface = format!(
        "Surface look {{ program \"look.wgsl\"; textures {{ {} }} }}",
        each(|unit| format!("t{unit} \"green.png\";"))
    );
    let project = figure(&surface, &program);
    project.edit(
        "game.kdl",
        "ambient 0.1",
        "Sky { illuminates #true }\nLightProbeGrid { size 4 }\nPostEffects { ambient_occlusion 1 }",
    );
    paint(&project, "green.png", (2, 2), |_, _| [0, 255, 0, 255]);
    for backend in ["vulkan", "gl"] {
        let [red, green, blue] = Picture::with(&project, &["--backend", backend]).at(0.5, 0.45);
        assert!(red < 5 && green > 40 && blue < 5, "{red} {green} {blue}");
    }
}

#[test]
fn terrain_does_not_jump_as_a_camera_comes_nearer() {
    let project = stage(
        "",
        "Terrain { size 64 64; height 10; resolution 64; hill_size 4; detail 1; material red }
        Camera eye { position 0 10 0; far 200; fov 40 }",
    );
    let mut game = project.console(&["--size", "160x120"]);
    let mut from = |away: f32| {
        game.send(&format!("do eye.position.z = {away}"));
        game.send(&format!("screenshot {}", project.outside("shot.png")));
        let draws = game.send("frame")["draw_calls"].clone();
        (Picture(image::open(project.outside("shot.png")).unwrap().into_rgb8()), draws)
    };
    let ((coarse, few), (fine, more)) = (from(64.002), from(63.998));
    assert!(few != more && coarse.differing(&fine) < 16, "{few} {more} {}", coarse.differing(&fine));
}
