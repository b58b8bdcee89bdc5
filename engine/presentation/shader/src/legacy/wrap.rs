//! The text that goes before and after a stage, joining Linderdaum's names to what the renderer binds.

use std::collections::BTreeMap;

use naga::ShaderStage;

use super::scan::{Scanned, Variable};
use super::{GIVEN, OWN};
use crate::Flaw;

/// What the engine feeds, under its names old and new: (names, usual type, value).
const FED: &[(&[&str], &str, &str)] = &[
    (&["in_ProjectionMatrix", "gl_ProjectionMatrix"], "mat4", "lw_gl_projection()"),
    (&["in_ViewMatrix"], "mat4", "lw_view"),
    (&["in_ViewMatrixInverse"], "mat4", "lw_invert(lw_view)"),
    (&["in_ModelMatrix"], "mat4", "lw_model()"),
    (&["in_ModelMatrixInverse"], "mat4", "lw_invert(lw_model())"),
    (&["in_ModelViewMatrix", "gl_ModelViewMatrix"], "mat4", "lw_view * lw_model()"),
    (&["in_ModelViewMatrixInverse", "gl_ModelViewMatrixInverse"], "mat4", "lw_invert(lw_view * lw_model())"),
    (&["in_ModelViewProjectionMatrix", "gl_ModelViewProjectionMatrix"], "mat4", "lw_transform()"),
    (&["in_NormalMatrix"], "mat4", "mat4(lw_normal_matrix())"),
    (&["gl_NormalMatrix"], "mat3", "lw_normal_matrix()"),
    (&["ENGINE_TIME"], "float", "lw_time"),
];

const ATTRIBUTES: &[(&[&str], &str, &str)] = &[
    (&["in_Vertex", "gl_Vertex"], "vec4", "vec4(lw_position, 1.0)"),
    (&["in_Normal", "gl_Normal"], "vec3", "vec4(lw_normal, 0.0)"),
    (&["in_TexCoord", "gl_MultiTexCoord0"], "vec4", "vec4(lw_uv, 0.0, 1.0)"),
    (&["in_Color", "gl_Color"], "vec4", "lw_tint * lw_vertex_color"),
];

const OLD_OUTPUTS: &[&str] = &["gl_TexCoord", "gl_FrontColor", "gl_FragColor", "gl_FragData"];
const MAX_VARYINGS: usize = 15;

const COMMON: &str = "#version 450
layout(set = 0, binding = 0) uniform LwView {
    mat4 lw_view_projection; mat4 lw_view; mat4 lw_projection; vec3 lw_eye; float lw_time;
};
layout(set = 1, binding = 2) uniform sampler lw_sampler;
vec4 lw_rows[3];
mat4 lw_model() { return transpose(mat4(lw_rows[0], lw_rows[1], lw_rows[2], vec4(0.0, 0.0, 0.0, 1.0))); }
mat4 lw_invert(mat4 m) {
    vec3 x = m[0].xyz; vec3 y = m[1].xyz; vec3 z = m[2].xyz;
    mat3 r = transpose(mat3(cross(y, z), cross(z, x), cross(x, y))) * (1.0 / dot(x, cross(y, z)));
    return mat4(vec4(r[0], 0.0), vec4(r[1], 0.0), vec4(r[2], 0.0), vec4(-(r * m[3].xyz), 1.0));
}
mat3 lw_normal_matrix() { return transpose(mat3(lw_invert(lw_view * lw_model()))); }
mat4 lw_gl_projection() {
    return mat4(1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, -2.0, 0.0, 0.0, 0.0, 1.0, 1.0) * lw_projection;
}
mat4 lw_transform() { return lw_gl_projection() * lw_view * lw_model(); }
";

const VERTEX: &str = "
layout(location = 0) in vec3 lw_position;
layout(location = 1) in vec3 lw_normal;
layout(location = 2) in vec2 lw_uv;
layout(location = 3) in vec4 lw_row0;
layout(location = 4) in vec4 lw_row1;
layout(location = 5) in vec4 lw_row2;
layout(location = 6) in vec4 lw_tint;
layout(location = 9) in vec4 lw_vertex_color;
vec4 ftransform() { return lw_transform() * vec4(lw_position, 1.0); }
";

const FRAGMENT: &str = "
layout(location = 0) out vec4 lw_color;
vec4 lw_linear(vec4 color) {
    vec3 c = clamp(color.rgb, vec3(0.0), vec3(1.0));
    vec3 light = mix(c / 12.92, pow((c + 0.055) / 1.055, vec3(2.4)), step(vec3(0.04045), c));
    return vec4(light, clamp(color.a, 0.0, 1.0));
}
";

/// One location between the stages.
pub(super) struct Varying {
    ty: String,
    flat: bool,
    from: String,
    to: String,
}

pub(super) fn is_fed(uniform: &str) -> bool {
    FED.iter().any(|(names, ..)| names.contains(&uniform))
}

/// Names that start with `gl_` cannot be declared, so the ones that GLSL has dropped get a prefix.
pub(super) fn spelling(word: &str) -> String {
    let dropped = OLD_OUTPUTS.contains(&word) || FED.iter().chain(ATTRIBUTES).any(|(names, ..)| names.contains(&word));
    if word.starts_with("gl_") && dropped { format!("lw_{word}") } else { word.to_owned() }
}

/// Matches the fragment stage's inputs with the vertex stage's outputs, by name.
pub(super) fn link(vertex: &Scanned<'_>, fragment: &Scanned<'_>) -> Result<Vec<Varying>, Flaw> {
    let mut varyings = Vec::new();
    let mut add = |from: &str, to: &str, ty: &str, length: Option<usize>, flat: bool| {
        let indices = |count: Option<usize>| match count {
            Some(count) => (0..count).map(|index| format!("[{index}]")).collect(),
            None => vec![String::new()],
        };
        let columns = ty.strip_prefix("mat").and_then(|size| size.parse().ok()).filter(|size| *size <= 4);
        let ty = columns.map_or(ty.to_owned(), |size| format!("vec{size}"));
        let flat = flat || ty.starts_with(['i', 'u']);
        for element in indices(length) {
            for column in indices(columns) {
                let (from, to) = (format!("{from}{element}{column}"), format!("{to}{element}{column}"));
                varyings.push(Varying { ty: ty.clone(), flat, from, to });
            }
        }
    };
    for (&name, input) in fragment.inputs.iter().filter(|(name, _)| fragment.words.contains(*name)) {
        match vertex.outputs.get(name) {
            Some(output) if (output.ty, output.length) == (input.ty, input.length) => {
                add(name, name, input.ty, input.length, input.flat);
            }
            Some(_) => return Err(Flaw::at(input.at.clone(), format!("the vertex stage's `{name}` has another type"))),
            None => return Err(Flaw::at(input.at.clone(), format!("the vertex stage has no output `{name}`"))),
        }
    }
    if fragment.words.contains("gl_TexCoord") {
        add("lw_gl_TexCoord", "lw_gl_TexCoord", "vec4", Some(4), false);
    }
    if fragment.words.contains("gl_Color") {
        add("lw_gl_FrontColor", "lw_gl_Color", "vec4", None, false);
    }
    if fragment.words.iter().any(|word| is_fed(word) && word.contains("Matrix")) {
        add("lw_rows", "lw_rows", "vec4", Some(3), true);
    }
    if varyings.len() > MAX_VARYINGS {
        return Err(Flaw::nowhere(format!("the stages may share {MAX_VARYINGS} vectors, not {}", varyings.len())));
    }
    Ok(varyings)
}

/// The declarations that go before a stage's text, and the `main` that goes after it. `own` has the types of both
/// stages' own uniforms.
pub(super) fn around(stage: &Scanned<'_>, varyings: &[Varying], own: &BTreeMap<&str, &str>) -> (String, String) {
    let is_vertex = stage.stage == ShaderStage::Vertex;
    let mut prelude = [COMMON, if is_vertex { VERTEX } else { FRAGMENT }].concat();
    let (mut before, mut after) = (String::new(), String::new());
    let units: BTreeMap<_, _> =
        stage.texture_units.iter().map(|(name, unit)| (unit, stage.sampler_types[name])).collect();
    for (unit, sampler) in units {
        let ty = sampler.replacen("sampler", "texture", 1);
        prelude += &format!("layout(set = 1, binding = {}) uniform {ty} lw_Texture{unit};\n", unit + 3);
    }
    if !own.is_empty() {
        let member =
            |(name, ty): (&&str, &&str)| format!("{} {OWN}{name}; float {GIVEN}{name};\n", ty.replace("bool", "float"));
        prelude += &format!(
            "layout(set = 1, binding = 1) uniform LwOwn {{\n{}}};\n",
            own.iter().map(member).collect::<String>()
        );
    }
    for (name, ty) in &stage.own_uniforms {
        before += &format!("if ({GIVEN}{name} != 0.0) {{ {name} = {ty}({OWN}{name}); }}\n");
    }
    prelude += "vec4 lw_gl_TexCoord[4];\n";
    if is_vertex {
        prelude += "vec4 lw_gl_FrontColor;\n";
        before += "lw_rows[0] = lw_row0; lw_rows[1] = lw_row1; lw_rows[2] = lw_row2;\n";
        // OpenGL's depth runs from −1 near to 1 far; ours from 1 near to 0 far.
        after += "gl_Position.z = (gl_Position.w - gl_Position.z) * 0.5;\n";
    } else {
        prelude += "vec4 lw_gl_Color; vec4 lw_gl_FragColor; vec4 lw_gl_FragData[4];\n";
        let (name, color) = color_output(stage);
        if name == "out_FragColor" && !stage.outputs.contains_key(name) {
            prelude += "vec4 out_FragColor;\n";
        }
        after += &format!("lw_color = lw_linear({color});\n");
    }
    for (name, Variable { ty, length, .. }) in stage.inputs.iter().chain(&stage.outputs) {
        prelude += &format!("{ty} {name}{};\n", length.map_or(String::new(), |length| format!("[{length}]")));
    }
    for (location, Varying { ty, flat, from, to }) in varyings.iter().enumerate() {
        let (flat, direction) = (if *flat { "flat" } else { "" }, if is_vertex { "out" } else { "in" });
        prelude += &format!("layout(location = {location}) {flat} {direction} {ty} lw_varying{location};\n");
        if is_vertex {
            after += &format!("lw_varying{location} = {from};\n");
        } else {
            before += &format!("{to} = lw_varying{location};\n");
        }
    }
    for &(names, usual, value) in FED.iter().chain(if is_vertex { ATTRIBUTES } else { &[] }) {
        for &name in names.iter().filter(|name| stage.words.contains(*name)) {
            let (input, spelled) = (stage.inputs.get(name), spelling(name));
            let ty = input.map(|input| input.ty).or(stage.uniforms.get(name).copied()).unwrap_or(usual);
            if input.is_none() {
                prelude += &format!("{ty} {spelled};\n");
            }
            before += &format!("{spelled} = {ty}({value});\n");
        }
    }
    (prelude, format!("void main() {{\n{before}lw_main();\n{after}}}\n"))
}

/// The variable in which a fragment stage leaves its colour, and that colour as a `vec4`.
fn color_output<'a>(stage: &Scanned<'a>) -> (&'a str, String) {
    let declared = stage.outputs.iter().min_by_key(|(name, output)| (**name != "out_FragColor", output.at.start));
    match declared {
        _ if stage.words.contains("gl_FragColor") => ("gl_FragColor", "lw_gl_FragColor".to_owned()),
        _ if stage.words.contains("gl_FragData") => ("gl_FragData", "lw_gl_FragData[0]".to_owned()),
        Some((name, Variable { length: Some(_), .. })) => (name, format!("{name}[0]")),
        Some((name, Variable { ty: "vec3", .. })) => (name, format!("vec4({name}, 1.0)")),
        Some((name, _)) => (name, format!("vec4({name})")),
        None => ("out_FragColor", "out_FragColor".to_owned()),
    }
}
