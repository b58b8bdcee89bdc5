//! What code may not do while the game runs.

use lindwurm_runtime::{Game, Setup};

use crate::harness::{compile, errors};

const GAME: &str = "Game { start here; script_budget 100_000 }\nScene there { field score int }\n\
    script \"struct Box { n: int }\\nfn spoil(inout v: vec3) { v.x = sqrt(-1.0) }\"\n\
    Scene here { Entity e { Line; Collider; Body; HingeJoint }; on tick \"\"\"\n CODE\n \"\"\" }";

fn failure(code: &str) -> String {
    let driver = compile([("game.kdl", GAME.replace("CODE", code))]);
    assert_eq!(errors(&driver), [""; 0], "{code}");
    lindwurm_base::with_deep_stack(|| {
        let mut game = Game::start(&driver.build().unwrap().program, Setup::default());
        game.tick();
        game.take_outbox().failures.first().map(|failure| failure.fault.message()).unwrap_or_default()
    })
}

#[test]
fn each_is_an_error_that_names_its_cause() {
    let chain = "var tip = top; for _ in 0..200 { tip = spawn(Entity, parent: tip) }";
    let stacked = format!(
        "var last = e as Entity; for _ in 0..2 {{ let top = spawn(Entity); {chain}; top.parent = last; last = tip }}"
    );
    for (code, cause) in [
        ("there.score = 5", "`there` is not loaded"),
        ("e.line.points = [vec3(0), vec3(sqrt(-1.0))]", "NaN"),
        ("e.hinge_joint.limits = vec2(1.0 / 0.0)", "NaN"),
        ("e.line.points.push(vec3(sqrt(-1.0)))", "NaN"),
        ("e.line.points += [vec3(sqrt(-1.0))]", "NaN"),
        ("spoil(inout e.position)", "NaN"),
        ("var boxes = {'a': Box(n: 1)}; boxes['b'].n = 2; print(boxes)", "no key"),
        ("let a = repeat(1, 10_000); let b = repeat(1, 10_000); for _ in 0..1000 { if a != b { break } }", "budget"),
        ("let digits = '1'.repeat_text(100_000); for _ in 0..1000 { if not digits.is_digit() { break } }", "budget"),
        ("let a = repeat(1, 10_000); for i in 0..1000 { var b = a; b[0] = i }", "budget"),
        (&stacked, "nested more than 256"),
        ("let all = range(0, 10_000); for _ in 0..1000 { print(all.sorted().len()) }", "budget"),
        ("for _ in 0..20_000 { if raycast(vec3(9), vec3(1)) != none { break } }", "budget"),
        ("print(repeat(repeat(repeat(0, 1000), 1000), 1000).len())", "cannot hold more"),
    ] {
        assert!(failure(code).contains(cause), "{code}: {}", failure(code));
    }
}

#[test]
fn a_tick_budget_stops_a_crowd_whose_members_each_keep_to_their_own() {
    let markup = r#"Game { start s; field turns int }
        class Idler extends=Entity { on tick "for _ in 0..1000 { game.turns += 1 }" }
        Scene s { on start "for _ in 0..50 { spawn(Idler) }" }"#;
    let driver = crate::harness::compile([("game.kdl", markup)]);
    for (tick_budget, failures) in [(None, 0), (Some(10_000), 1)] {
        let setup = lindwurm_runtime::Setup { budget: Some(5000), tick_budget, ..Default::default() };
        let mut game = lindwurm_runtime::Game::start(&driver.build().unwrap().program, setup);
        game.tick();
        assert_eq!(game.take_outbox().failures.len(), failures);
    }
}
