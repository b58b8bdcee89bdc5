//! Handlers that run as one loop over their table, against the same in turn.

use fastrand::Rng;
use lindwurm_runtime::{Game, Looping, Setup};
use lindwurm_vm::Compilation;

use crate::harness::{compile, errors, seeds};
use crate::machine_code::play;

/// `$` and a letter stand for an expression of a kind, and `@` for statements. The first forms of each have none.
#[rustfmt::skip]
fn forms(letter: char) -> (usize, &'static [&'static str]) {
    match letter {
        'i' => (6, &["n", "3", "-2", "game.tick_count", "s.total", "stats.level", "count(Bird)", "$i + $i", "$i - $i", "$i * $i % 97", "$i div 3", "$i % 5",
            "$i div ($i | 1)", "$i & $i", "$i ^ 5", "$i >> ($i & 7)", "abs($i)", "min($i, $i)", "floor(clamp($f, -9, 9))", "cell.y",
            "if $b { $i } else { $i }", "twice($i)", "worth($i)", "match $i & 3 { 0 => $i, 1 => 4, _ => n }", "maybe ?? $i"]),
        'f' => (6, &["x", "dt", "0.5", "-2.25", "position.y", "stats.share", "$f + $f", "$f - $f", "$f * $f", "$f / 3", "-$f", "float($i)",
            "sin($f)", "sqrt(abs($f))", "lerp($f, $f, $f)", "$v.x", "$v.z", "$v.length()", "$v.dot($v)", "distance(position, player().position)"]),
        'b' => (2, &["flag", "state == .calm", "$i < $i", "$i <= 2", "$i == $i", "$f < $f", "$f >= $f", "$b and $b", "$b or $b", "not $b",
            "alive(friend)", "parent == none"]),
        'v' => (7, &["v", "position", "vec3(1, -2, 0.5)", "player().position", "player().world_position", "world_position", "forward()",
            "$v + $v", "$v - $v", "$v * $f", "$v.normalized()", "$v.cross($v)", "vec3($f, $f, $f)", "rotation * $v", "$v.zxy"]),
        _ => (0, &["n = $i % 1000", "x = clamp($f, -99, 99)", "flag = $b", "v = $v.limit_length(9)", "position = $v.limit_length(9)",
            "position.y = clamp($f, -9, 9)", "scale.x = 1 + abs(sin($f))", "stats.level = $i % 9", "stats.share += dt", "cell.y = $i % 99",
            "maybe = if $b { $i % 9 } else { none }", "rotate(vec3(0, 1, 0), clamp($f, -9, 9))", "rotate($v, 100)", "look_at($v)",
            "bump(inout n)", "if $b { return }", "if $b {\n@\n}", "if $b {\n@\n} else {\n@\n}",
            "if game.tick_count == 4 and n % 7 == 0 {\n$r\n}"]),
    }
}

/// With each of these the order matters, or may.
const RARE: &[&str] = &[
    "despawn()",
    "s.total += 1",
    "n = 1 div (n & 1)",
    "x = random()",
    "state = .wild",
    "paused = true",
    "if let other = friend { n = other.n; position = other.world_position }",
    "position = v / 0",
];

fn fill(dice: &mut Rng, letter: char, depth: usize) -> String {
    let (leaves, forms) = if letter == 'r' { (0, RARE) } else { forms(letter) };
    let usable = match (depth, leaves) {
        (0, 0) if letter != 'r' => forms.len() - 3,
        (0, 1..) => leaves,
        _ => forms.len(),
    };
    let (mut text, mut letters) = (String::new(), forms[dice.usize(..usable)].chars());
    while let Some(letter) = letters.next() {
        match letter {
            '$' => match letters.next().unwrap() {
                'r' => text += &fill(dice, 'r', 0),
                kind => text += &format!("({})", fill(dice, kind, depth.saturating_sub(1))),
            },
            '@' => text += &statements(dice, depth - 1),
            other => text.push(other),
        }
    }
    text
}

fn statements(dice: &mut Rng, depth: usize) -> String {
    (0..dice.usize(1..5)).map(|_| fill(dice, 's', depth)).collect::<Vec<_>>().join("\n")
}

fn game(handlers: &str, count: usize) -> String {
    format!(
        r##"Game {{ start s }}
script """
    struct Stats {{ level: int = 1, share: float = 0.5 }}
    fn twice(k: int) -> int {{ if k < 0 {{ return 0 }}; k % 999 * 2 }}
    fn player() -> Entity {{ first(Player) ?? spawn(Player) }}
    fn bump(inout k: int) {{ k += 1 }}
    """
class Bird extends=Entity {{
    field n int; field x float; field flag bool; field v vec3; field cell ivec2; field maybe int?; field stats Stats
    field friend Bird?
    script "fn worth(k: int) -> int {{ k % 9 + n }}"
    state calm
    state wild
{handlers}
}}
Scene s {{
    field total int
    field log list<string>
    Player hero {{ position 1 2 3; on tick "position.x += dt" }}
    Entity cart {{ position 0 1 0; rotation 10 20 0; scale 1 2 1 }}
    Entity rest {{ paused #true }}
    after 0.04 "for i, bird in all(Bird) {{ if i % 11 == 3 {{ bird.despawn() }} }}"
    on start """
        var last: Bird? = none
        for i in 0..{count} {{
            let bird = spawn(Bird, n: i % 50, x: i / 7, v: vec3(i % 5, 1, i % 3), position: vec3(i % 9, 0, i % 4), friend: last)
            if i % 3 == 0 {{ bird.parent = cart }}
            if i % 17 == 0 {{ bird.parent = rest }}
            if i % 4 == 0 {{ bird.state = .wild }}
            if i % 23 == 0 {{ spawn(Crate).parent = bird }}
            last = bird
        }}
        """
}}
class Player extends=Entity
class Crate extends=Entity {{ Collider; Body }}"##
    )
}

/// What the inspector says of the Birds' handler in each of some ticks.
fn verdicts(handler: &str, count: usize, ticks: usize) -> Vec<String> {
    let driver = compile([("game.kdl", game(&format!("on tick #\"\"\"\n{handler}\n\"\"\"#"), count))]);
    assert_eq!(errors(&driver), [""; 0]);
    let mut game =
        Game::start(&driver.build().unwrap().program, Setup { looping: Looping::WhereItPays, ..Setup::default() });
    game.measure(true);
    let verdict = |_| {
        game.tick();
        let loops = &game.world().timing().unwrap().loops;
        let (_, outcome) = loops.iter().find(|(handler, _)| handler.as_str().contains("Bird")).unwrap();
        outcome.map_or_else(|why| why.to_string(), |()| "one loop".to_owned())
    };
    (0..ticks).map(verdict).collect()
}

#[test]
fn any_handler_goes_alike_as_one_loop_and_in_turn() {
    let (mut tried, mut looped) = (0, 0);
    for seed in seeds(0..40) {
        let mut dice = Rng::with_seed(seed);
        let (always, wild) = (statements(&mut dice, 3), statements(&mut dice, 2));
        let handlers = format!("on tick #\"\"\"\n{always}\n\"\"\"#\nstate hungry {{ on tick \"n += 1\" }}");
        let text = game(&handlers, if seed % 20 == 0 { 9000 } else { dice.usize(1..200) });
        let text = text.replace("    state wild\n", &format!("state wild {{ on tick #\"\"\"\n{wild}\n\"\"\"# }}\n"));
        let mut driver = compile([("game.kdl", &text)]);
        if !errors(&driver).is_empty() {
            println!("seed {seed}: {}", errors(&driver)[0]);
            continue;
        }
        assert_eq!(
            play(&mut driver, Compilation::After(u32::MAX), None, 6),
            play(&mut driver, Compilation::Never, None, 6),
            "seed {seed}:\n{text}"
        );
        tried += 1;
        looped += usize::from(verdicts(&always, 200, 1) == ["one loop"]);
    }
    assert!(
        tried * 4 >= seeds(0..40).count() * 3 && looped * 4 >= tried * 3,
        "{tried} were tried, and {looped} ran as one loop"
    );
}

#[test]
fn it_is_told_why_a_handler_runs_in_turn() {
    for (handler, count, verdict) in [
        (
            "position += (player().position - position).normalized() * dt; look_at(player().world_position)",
            200,
            "one loop",
        ),
        ("x = friend?.v.x ?? 0", 200, "one loop"),
        ("x = friend?.x ?? 0", 200, "it assigns `x`, and reads that of others of its class"),
        ("s.total += n", 200, "it assigns `total` of another object"),
        ("x = random()", 200, "it calls `random`"),
        ("for _ in 0..n { x += 1 }", 200, "it has a loop"),
        ("n = s.log.len()", 200, "it uses a string, list or map"),
        ("n = 1 div n", 200, "it has a run-time error"),
        ("x += dt", 20, "its class has too few objects to gain by it"),
    ] {
        assert_eq!(verdicts(handler, count, 1), [verdict], "{handler}");
    }
}

#[test]
fn a_branch_that_is_seldom_taken_costs_only_its_own_tick() {
    let found = verdicts("x += dt; if game.tick_count == 2 and n == 7 { despawn() }", 200, 3);
    assert_eq!(found, ["one loop", "it calls `despawn`", "one loop"]);
}
