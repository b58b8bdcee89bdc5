use lindwurm_frame::{PassKind, TargetFormat, TargetSize};

use super::*;

fn target(name: &str) -> Target {
    Target { name: Name::new(name), format: TargetFormat::Hdr, size: TargetSize::Scaled(1.0) }
}

/// A screen pass whose program samples all that it reads. It writes the screen if `writes` is empty.
fn pass(name: &str, order: i64, reads: &[&str], writes: &str) -> Pass {
    let each = |text: fn(usize) -> String| (0..reads.len()).map(text).collect::<String>();
    let text = format!(
        "{} @vertex fn vertex() -> @builtin(position) vec4f {{ return vec4f(); }}
         @fragment fn fragment() -> @location(0) vec4f {{ return vec4f() {}; }}",
        each(|unit| format!("@group(1) @binding({}) var texture{unit}: texture_2d<f32>;", unit + 2)),
        each(|unit| format!("+ textureLoad(texture{unit}, vec2(0), 0)")),
    );
    let reads = reads.iter().map(|read| Name::new(read)).collect();
    Pass {
        name: Name::new(name),
        order,
        program: lindwurm_shader::compile("a.wgsl", &text, &mut |_, _| Err(String::new())).unwrap(),
        writes: (!writes.is_empty()).then(|| Name::new(writes)),
        kind: PassKind::Screen { reads, parameters: Default::default() },
    }
}

fn run(passes: &[Pass]) -> Result<Vec<&'static str>, Vec<Hazard>> {
    let depth = Target { format: TargetFormat::Depth, size: TargetSize::Scaled(0.5), ..target("depth") };
    let graph = build(&[target("a"), target("b"), target("c"), depth], passes)?;
    Ok(graph.passes.iter().map(|pass| pass.name.as_str()).collect())
}

fn hazard(passes: &[Pass]) -> Hazard {
    let mut hazards = run(passes).unwrap_err();
    assert_eq!(hazards.len(), 1, "{hazards:?}");
    hazards.remove(0)
}

#[test]
fn effects_slot_in_and_unused_passes_go() {
    let passes = [
        pass("show", 1000, &["a"], ""),
        pass("add_glow", 100, &["a", "b"], "a"),
        pass("find_glow", 100, &["a"], "b"),
        pass("grey", 200, &["a"], "a"),
        pass("unused", 100, &["a"], "c"),
        pass("draw", 0, &[], "a"),
    ];
    assert_eq!(run(&passes).unwrap(), ["draw", "find_glow", "add_glow", "grey", "show"]);
}

#[test]
fn content_replaces_built_ins_of_the_same_name() {
    let passes =
        [pass("builtin.draw", 0, &[], "c"), pass("draw", 0, &[], "a"), pass("builtin.show", 1, &["builtin.a"], "")];
    assert_eq!(run(&passes).unwrap(), ["draw", "builtin.show"]);
}

#[test]
fn a_cycle_is_told_whole() {
    let found = hazard(&[pass("x", 0, &["c"], "a"), pass("y", 0, &["a"], "b"), pass("z", 0, &["b"], "c")]);
    assert_eq!(found.related, ["x", "y", "z"].map(Name::new));
    assert!(found.message.ends_with("`y` writes `b` for `z`, `z` writes `c` for `x`"), "{}", found.message);
}

#[test]
fn hazards_name_their_field() {
    let field = |passes: &[Pass]| hazard(passes).place.map(|place| place.1);
    assert_eq!(field(&[pass("x", 0, &["a"], "")]), Some("reads"));
    assert_eq!(field(&[pass("x", 0, &["a"], "a")]), Some("reads"));
    assert_eq!(field(&[pass("x", 0, &[], "depth")]), Some("writes"));
    assert_eq!(field(&[Pass { program: pass("", 0, &["a"], "").program, ..pass("x", 0, &[], "") }]), Some("reads"));
    let scene = PassKind::Scene { depth: Name::new("depth"), shadows: None, sky: None };
    assert_eq!(field(&[Pass { kind: scene, ..pass("x", 0, &[], "a") }]), Some("depth"));
    assert_eq!(field(&[pass("x", 0, &[], "a")]), None);
}

#[test]
fn dot_escapes_names() {
    let dot = to_dot(&build(&[], &[pass("say \"hi\\", 0, &[], "")]).unwrap());
    assert!(dot.contains(r#""pass say \"hi\\" -> screen;"#), "{dot}");
}
