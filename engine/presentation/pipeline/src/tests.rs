use lindwurm_frame::{Blend, TargetFormat, TargetSize};

use super::*;

fn target(name: &str) -> Target {
    let name = Name::new(name);
    Target {
        name,
        format: TargetFormat::Hdr,
        size: TargetSize::Scaled(1.0),
        crisp: false,
        size_of: None,
        is_cube: false,
        levels: 1,
        is_kept: false,
        storage: name,
    }
}

fn schedule(passes: &[Pass], replacements: &[(&str, &str)]) -> Result<Schedule, Vec<Hazard>> {
    let depth = Target { format: TargetFormat::Depth, size: TargetSize::Scaled(0.5), ..target("depth") };
    let targets = vec![target("a"), target("b"), target("c"), depth];
    let replacements = replacements.iter().map(|(new, old)| (Name::new(new), Name::new(old))).collect();
    build(Declared { targets, passes: passes.to_vec(), replacements }, Quality::High)
}

/// A screen pass whose program samples all that it reads. It writes the screen if `writes` is empty.
fn pass(name: &str, order: i64, reads: &[&str], writes: &str) -> Pass {
    let each = |text: fn(usize) -> String| (0..reads.len()).map(text).collect::<String>();
    let text = format!(
        "{} @vertex fn vertex() -> @builtin(position) vec4f {{ return vec4f(); }}
         @fragment fn fragment() -> @location(0) vec4f {{ return vec4f() {}; }}",
        each(|unit| format!("var texture{unit}: texture_2d<f32>;")),
        each(|unit| format!("+ textureLoad(texture{unit}, vec2(0), 0)")),
    );
    let reads = reads.iter().map(|read| Name::new(read)).collect();
    Pass {
        name: Name::new(name),
        order,
        program: lindwurm_shader::compile("a.wgsl", &text, &mut |_, _| Err(String::new())).unwrap(),
        writes: (!writes.is_empty()).then(|| Name::new(writes)),
        also_writes: Vec::new(),
        clears: true,
        when: None,
        kind: PassKind::Screen(ScreenPass { reads, blend: Blend::REPLACE, per_camera: false, jitters: false }),
    }
}

fn run(passes: &[Pass]) -> Result<Vec<&'static str>, Vec<Hazard>> {
    Ok(schedule(passes, &[])?.passes.iter().map(|pass| pass.name.as_str()).collect())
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
fn a_built_in_replacement_yields_to_the_game_and_none_can_be_circular() {
    let passes = [pass("builtin.draw", 0, &[], ""), pass("builtin.cheap", 0, &[], "")];
    let names = |passes: &[Pass], replacements| {
        schedule(passes, replacements).map(|it| it.passes.iter().map(|pass| pass.name.as_str()).collect::<Vec<_>>())
    };
    assert_eq!(names(&passes, &[("builtin.cheap", "builtin.draw")]).unwrap(), ["builtin.cheap"]);
    let with_own = [&passes[..], &[pass("draw", 0, &[], "")]].concat();
    assert_eq!(names(&with_own, &[("builtin.cheap", "builtin.draw")]).unwrap(), ["draw"]);
    let with_own = [&with_own[..], &[pass("cheap", 0, &[], "")]].concat();
    assert!(names(&with_own, &[("cheap", "draw"), ("draw", "cheap")]).is_err());
}

#[test]
fn targets_whose_uses_do_not_overlap_share_a_texture() {
    let passes =
        [pass("w", 0, &[], "a"), pass("x", 1, &["a"], "b"), pass("y", 2, &["b"], "c"), pass("z", 3, &["c"], "")];
    let targets = schedule(&passes, &[]).unwrap().targets;
    assert_eq!(targets.iter().map(|target| target.storage.as_str()).collect::<Vec<_>>(), ["a", "b", "a"]);
}

#[test]
fn a_pass_that_is_off_takes_its_feeders_along() {
    let glow = Pass { when: Some(Name::new("glow")), clears: false, ..pass("add", 2, &["b"], "a") };
    let all =
        schedule(&[pass("draw", 0, &[], "a"), pass("find", 1, &["a"], "b"), glow, pass("show", 3, &["a"], "")], &[])
            .unwrap();
    let running = |is_on| all.running(|pass| is_on || pass.when.is_none()).len();
    assert_eq!((running(true), running(false)), (4, 2));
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
    assert_eq!(field(&[Pass { clears: false, ..pass("x", 0, &[], "") }]), Some("clear"));
    assert_eq!(field(&[Pass { when: Some(Name::new("on")), ..pass("x", 0, &[], "") }]), Some("when"));
    assert_eq!(field(&[pass("x", 0, &[], "a")]), None);
}

#[test]
fn dot_escapes_names() {
    let dot = to_dot(&schedule(&[pass("say \"hi\\", 0, &[], "")], &[]).unwrap());
    assert!(dot.contains(r#""pass say \"hi\\" -> screen;"#), "{dot}");
}
