//! What is wrong with surfaces and passes is found with no GPU, at its place.

use crate::harness::{MINIMAL_GAME, compile};

const GLOW: &str = "#include \"builtin/shaders/model.wgsl\"
struct Parameters { speed: f32, steps: i32, glow_color: vec3f }
var<uniform> parameters: Parameters;
var smoke: texture_3d<f32>;
@fragment fn f() -> @location(0) vec4f { return textureLoad(smoke, vec3i(parameters.steps), 0); }";
const COPY: &str = "#include \"builtin/shaders/screen.wgsl\"
@fragment fn f(pixel: Pixel) -> @location(0) vec4f { return read(texture0, pixel.uv); }";
const COUNT: &str = "var<storage, read_write> count: array<u32, 8>;
@compute @workgroup_size(1) fn f() { count[0] = 1u; }";
const SURFACE: &str = r#"Texture white
Surface glow { program "glow.wgsl"; parameters { speed 1; steps 2; glow_color 1 }; textures { smoke white } }"#;

/// `^` stands before the place of the one error.
const CASES: &[(&str, &str, &str)] = &[
    ("RenderTarget t { ^cube #true }", "render-graph", "must be squares"),
    ("RenderTarget t { ^size_of u }\nRenderTarget u { size_of scene_color }", "render-graph", "no size of its own"),
    (
        "RenderTarget t\nScenePass a { quality high; ^also_writes t }",
        "render-graph",
        "returns 1 colour, and `a` writes 2",
    ),
    (
        "RenderTarget t\nComputePass ^a { program \"count.wgsl\"; groups 1 1 1 }",
        "render-graph",
        "cannot write to the screen",
    ),
    (
        "RenderTarget t { format buffer }\nComputePass a { ^program \"count.wgsl\"; writes t }",
        "render-graph",
        "uses `count`",
    ),
    (
        "RenderTarget count { format buffer; size 1 1 }\nComputePass a { program \"count.wgsl\"; ^writes count }",
        "render-graph",
        "needs 32 bytes",
    ),
    (
        "RenderTarget count { format buffer; size 2 1 }\nComputePass a { program \"count.wgsl\"; writes count; ^quality low }",
        "render-graph",
        "WebGL 2",
    ),
    ("Surface a { program ^\"count.wgsl\" }", "bad-shader", "compute program"),
    ("Scene a { PostEffects { ^grade_table \"flat.png\" } }", "bad-value", "no colour lookup table"),
    ("Material a { surface glow; parameters { ^sped 2 } }", "unknown-field", "did you mean `speed`"),
    ("Material a { surface glow; parameters { ^glow_color 1 0 } }", "bad-value", "takes 3 numbers, not 2"),
    ("Material a { surface glow; parameters { ^steps 1.5 } }", "bad-value", "whole numbers"),
    ("Material a { surface glow; textures { ^smoke \"flat.png\" } }", "type-mismatch", "a volume is needed"),
    ("^Material a { surface glow; field speed string }", "type-mismatch", "takes 1 number"),
    ("Material a { parameters { ^speed 2 } }", "unknown-field", "no program"),
    ("^Surface a { program \"glow.wgsl\"; parameters { speed 1 } }", "missing-value", "`smoke`"),
    ("Surface a { ^SurfacePass { program \"glow.wgsl\" } }", "missing-value", "`speed`"),
    ("Surface a { program ^\"copy.wgsl\" }", "bad-shader", "takes no vertices"),
    ("Scene a { Entity { Model { materials { ^lid glow } } } }", "unknown-name", "no submesh `lid`"),
    (
        "RenderTarget t\nScreenPass a { program \"copy.wgsl\"; ^reads t; writes scene_color }",
        "render-graph",
        "no pass has written",
    ),
    ("ScreenPass a { program \"copy.wgsl\"; ^reads shadow_depth; writes scene_color }", "render-graph", "`read_depth`"),
    (
        "ScreenPass a { program \"copy.wgsl\"; ^reads scene_color bloom_4; writes scene_color }",
        "render-graph",
        "never uses",
    ),
    ("RenderTarget d { format depth; scale 2 }\nScenePass scene_pass { ^depth d }", "render-graph", "differ in size"),
    ("ScenePass scene_pass { ^samples 2 }", "render-graph", "`samples 4`"),
    ("RenderTarget ^scene_color { format depth }", "render-graph", "needs colour"),
    ("RenderTarget t\nScenePass ^scene_pass { writes t }", "render-graph", "no pass has written"),
    (
        "ScreenPass a { program \"copy.wgsl\"; reads scene_color; writes scene_color; when ^blom }",
        "unknown-name",
        "`bloom`",
    ),
];

#[test]
fn each_is_one_error_at_its_place() {
    let mut flat = std::io::Cursor::new(Vec::new());
    image::RgbImage::new(2, 2).write_to(&mut flat, image::ImageFormat::Png).unwrap();
    let mut wrong = Vec::new();
    for (marked, code, words) in CASES {
        let (before, text) = (marked.split('^').next().unwrap(), marked.replace('^', ""));
        let files = [
            ("game.kdl", MINIMAL_GAME),
            ("glow.wgsl", GLOW),
            ("copy.wgsl", COPY),
            ("count.wgsl", COUNT),
            ("glow.kdl", SURFACE),
            ("case.kdl", &text),
        ];
        let driver = compile(
            files.map(|(name, text)| (name, text.as_bytes())).into_iter().chain([("flat.png", &flat.get_ref()[..])]),
        );
        let errors: Vec<_> = driver.reports().into_iter().filter(|report| report.is_error()).collect();
        let place = (before.split('\n').count(), before.rsplit('\n').next().unwrap().len() + 1);
        let fits = |error: &lindwurm_driver::Report| {
            let found = (error.location.line, error.location.column);
            found == place && error.code.slug() == *code && error.brief().contains(words)
        };
        if !matches!(&errors[..], [only] if fits(only)) {
            wrong.push(format!(
                "{marked}\n  {:?}",
                errors.iter().map(|it| (it.code.slug(), it.brief())).collect::<Vec<_>>()
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
