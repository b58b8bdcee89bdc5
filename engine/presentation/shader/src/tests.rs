use super::*;

/// Compiles the first of `files`.
fn build(files: &[(&str, &str)]) -> Result<Arc<Program>, ShaderError> {
    compile(files[0].0, files[0].1, &mut |_, written| {
        let found = files.iter().find(|file| file.0 == written).ok_or(format!("no file `{written}`"))?;
        Ok((found.0.to_owned(), found.1.to_owned()))
    })
}

/// The file and text that the error marks, and its message.
fn blamed<'a>(files: &[(&'a str, &'a str)]) -> (&'a str, &'a str, String) {
    let error = build(files).unwrap_err();
    let file = files.iter().find(|file| file.0 == error.file).unwrap();
    (file.0, &file.1[error.span.range()], error.message)
}

const VERTEX: &str = "@vertex fn vertex() -> @builtin(position) vec4f { return vec4f(0.0); }\n";
const GLSL_VERTEX: &str = "void main() { gl_Position = ftransform(); }\n/*FRAGMENT_PROGRAM*/\n";

#[test]
fn an_error_points_into_the_included_file() {
    let (file, text, _) = blamed(&[("a.wgsl", "// é\n#include \"b.wgsl\"\n"), ("b.wgsl", "\nconst a = missing;")]);
    assert_eq!((file, text), ("b.wgsl", "missing"));
    assert_eq!(blamed(&[("a.wgsl", "\n#include gone.wgsl\n")]).1, "#include gone.wgsl");
}

#[test]
fn wgsl_includes_a_file_once() {
    let program =
        build(&[("a.wgsl", "#include b.wgsl\n#include b.wgsl\n#include a.wgsl"), ("b.wgsl", VERTEX)]).unwrap();
    assert_eq!(program.files(), ["a.wgsl", "b.wgsl"]);
    assert!(program.fits(Role::Shadow).is_ok());
    assert!(program.fits(Role::Screen).unwrap_err().contains("@fragment"));
}

#[test]
fn a_program_may_ask_only_for_what_it_is_given() {
    let unbound = "var tint: texture_1d<f32>;
        @fragment fn fragment() -> @location(0) vec4f { return textureLoad(tint, 0, 0); }";
    assert!(blamed(&[("a.wgsl", &format!("{VERTEX}{unbound}"))]).2.contains("nothing can be given to `tint`"));
    let unlinked = "@fragment fn fragment(@location(3) color: vec4f) -> @location(0) vec4f { return color; }";
    assert!(blamed(&[("a.wgsl", &format!("{VERTEX}{unlinked}"))]).2.contains("location 3"));
}

#[test]
fn glsl_of_both_ages_compiles() {
    let newer = "#version 150\r\n/*VERTEX_PROGRAM*/\r\n#include common.sp\r\n#define HALF 0.5\r\n
        in vec3 in_Vertex; in vec4 in_Normal; out mat3 Basis; out vec2 Unused, Uv;
        void main() { Basis = mat3(in_NormalMatrix); Uv = in_Normal.xy * HALF; gl_Position = vec4(in_Vertex, 1); }
        /*FRAGMENT_PROGRAM*/\n#include \"common.sp\"
        in vec2 Uv; in mat3 Basis; uniform sampler2D Texture2; uniform vec2 Shift = vec2(0.5, 1.0); uniform float Own;
        out vec4 out_FragColor;
        vec4 look(sampler2D map, in vec2 at) { return texture( map, at ); }
        void main() { out_FragColor = in_ViewMatrixInverse * look(Texture2, Uv + Shift) * Basis[0].x * Own; }";
    let common = "uniform mat4 in_NormalMatrix; // in eye space\nuniform mat4 in_ViewMatrixInverse;";
    let interface = &build(&[("a.sp", newer), ("common.sp", common)]).unwrap().interface;
    assert_eq!(interface.textures.iter().map(|slot| slot.name.as_str()).collect::<Vec<_>>(), ["Texture2"]);
    let parameters = interface.parameters.iter().map(|it| (it.name.as_str(), it.count, it.given_at.is_some()));
    assert_eq!(parameters.collect::<Vec<_>>(), [("Own", 1, true), ("Shift", 2, true)]);

    let older = "varying vec3 N; attribute vec4 Extra;
        void main() {
            N = gl_NormalMatrix * gl_Normal; gl_TexCoord[0] = gl_MultiTexCoord0; gl_FrontColor = gl_Color;
            gl_Position = gl_ModelViewProjectionMatrix * gl_Vertex;
        }
        /*FRAGMENT_PROGRAM*/
        varying vec3 N; uniform sampler2D Texture0;
        void main(void) { gl_FragColor = gl_Color * texture2D(Texture0, gl_TexCoord[0].st) * N.z; }";
    assert!(build(&[("a.sp", older)]).unwrap().fits(Role::Model).is_ok());
}

#[test]
fn glsl_errors_point_at_the_original_text() {
    let marked = |fragment: &str| blamed(&[("a.sp", &format!("{GLSL_VERTEX}{fragment}"))]).1.to_owned();
    assert_eq!(marked("uniform float Own;\nvoid main() { gl_FragColor = missing; }"), "missing");
    assert_eq!(marked("in vec4 Lost;\nvoid main() { gl_FragColor = Lost; }"), "Lost");
    assert_eq!(marked("/*GEOMETRY_PROGRAM*/"), "/*GEOMETRY_PROGRAM*/");
    assert_eq!(marked("#include a.sp"), "#include a.sp");
}

#[test]
fn parameters_and_textures_are_found_by_reflection() {
    let text = "struct P { speed: f32, glow_color: vec3f, steps: i32 } var<uniform> p: P;
        var smoke: texture_3d<f32>; var unused: texture_2d<f32>; var soft: sampler; override rough: bool;
        @fragment fn fragment() -> @location(0) vec4f { return textureSample(smoke, soft, p.glow_color); }";
    let interface = &build(&[("a.wgsl", &format!("{VERTEX}{text}"))]).unwrap().interface;
    let parameters = interface.parameters.iter().map(|it| (it.offset, it.count, it.is_color(), it.is_integer));
    assert_eq!(parameters.collect::<Vec<_>>(), [(0, 1, false, false), (16, 3, true, false), (28, 1, false, true)]);
    let [slot] = interface.textures[..] else { panic!("{interface:?}") };
    assert_eq!((slot.dimension, slot.sampler), (Dimension::Volume, Some(interface.samplers[0].binding)));
    assert!(interface.constants[0].is_parameter());
}

#[test]
fn glsl_has_cubes_volumes_and_defines() {
    let fragment = "uniform samplerCube Texture0; uniform sampler3D Texture1;
        vec4 look(sampler3D map) { return texture3D(map, vec3(0.5)); }
        void main() {
            gl_FragColor = textureCube(Texture0, vec3(1.0));
        #ifdef SMOKE
            gl_FragColor *= look(Texture1);
        #endif
        }";
    let plain = build(&[("a.sp", &format!("{GLSL_VERTEX}{fragment}"))]).unwrap();
    let dimensions = |it: &Program| it.interface.textures.iter().map(|slot| slot.dimension).collect::<Vec<_>>();
    assert_eq!(dimensions(&plain), [Dimension::Cube]);
    assert_eq!(dimensions(&plain.with_defines(["SMOKE"].into_iter()).unwrap()), [Dimension::Cube, Dimension::Volume]);
}

#[test]
fn a_huge_variable_is_refused_where_it_stands() {
    let text = format!("{VERTEX}fn hoard() {{ var all: array<vec4f, 60000>; }}");
    let (_, marked, message) = blamed(&[("a.wgsl", &text)]);
    assert!(marked.contains("var all") && message.contains("at most"), "{marked}: {message}");
}
