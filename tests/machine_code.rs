//! Compiled script against the interpreter: the same values, the same errors at the same places, and the same counts.
//!
//! `LINDWURM_FUZZ=0..20000` tries those seeds in place of the usual few.

use fastrand::Rng;
use lindwurm_base::Name;
use lindwurm_driver::{Driver, SnippetKind};
use lindwurm_runtime::{Game, Looping, Setup};
use lindwurm_vm::Compilation;

use crate::harness::{compile, errors, files_in, seeds};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Int,
    Float,
    Bool,
    Vector,
    Cell,
    List,
    Text,
    Beast,
}

use Kind::*;

/// In a form, `$` and a letter stand for an expression of a kind, and `@` for some statements.
const LETTERS: [(char, Kind); 8] =
    [('i', Int), ('f', Float), ('b', Bool), ('v', Vector), ('c', Cell), ('l', List), ('t', Text), ('o', Beast)];

fn leaves(kind: Kind) -> &'static [&'static str] {
    match kind {
        Int => &["i", "j", "n", "0", "1", "2", "-3", "7", "64", "total", "pair.count"],
        Float => &["x", "y", "0.5", "-2.25", "0.0", "3.0", "pair.share"],
        Bool => &["true", "false", "flag"],
        Vector => &["v", "w", "vec3(0)", "vec3(1, -2, 0.5)"],
        Cell => &["cell", "ivec2(1, -2)"],
        List => &["items", "more", "[3, 1, 2]", "stock"],
        Text => &["text", "'a'"],
        Beast => &["pet", "ant", "bee", "cat"],
    }
}

fn forms(kind: Kind) -> &'static [&'static str] {
    match kind {
        Int => &[
            "($i + $i)",
            "($i - $i)",
            "($i * $i % 1000)",
            "($i div 3)",
            "($i div 8)",
            "($i % 7)",
            "($i % 4)",
            "($i div ($i | 1))",
            "($i % ($i | 1))",
            "($i & $i)",
            "($i ^ $i)",
            "(~$i)",
            "($i % 99 << ($i & 7))",
            "($i >> ($i & 63))",
            "abs($i)",
            "sign($i)",
            "min($i, $i)",
            "max($i, $i)",
            "clamp($i, $i, $i)",
            "wrapping_add($i, $i)",
            "(wrapping_mul($i, 6364136223846793005) >> 50)",
            "count_ones($i)",
            "trailing_zeros($i)",
            "int(clamp($f, -99, 99))",
            "floor(clamp($f, -99, 99))",
            "ceil(clamp($f, -99, 99))",
            "int($b)",
            "$l.len()",
            "items[$i % items.len()]",
            "stock[$i % 3]",
            "grid[$i & 1][$i & 1]",
            "pairs[$i & 1].count",
            "$o.legs",
            "$o.noise($i)",
            "$o.board[$i & 1][$i & 1]",
            "$c.x",
            "$c.y",
            "$t.len()",
            "twice($i)",
            "depth($i & 7)",
            "step($i)",
            "(names.get($t) ?? $i)",
            "($l.get($i) ?? 5)",
            "(if $b { $i } else { $i })",
            "$l.sum()",
            "random_int(0, 9)",
            "$l.map(|item| item % 5 + j).len()",
            "(match $i & 3 { 0 => $i, 1, 2 => 4, _ => $i })",
            "count(Beast)",
        ],
        Float => &[
            "($f + $f)",
            "($f - $f)",
            "($f * $f)",
            "($f / 4)",
            "($f / 3)",
            "($f / (abs($f) + 1))",
            "($f + 1.5)",
            "(-$f)",
            "float($i)",
            "abs($f)",
            "sqrt(abs($f))",
            "min($f, $f)",
            "max($f, $f)",
            "min(sqrt(-1.0 - abs($f)), $f)",
            "clamp($f, $f, $f)",
            "lerp($f, $f, $f)",
            "sin($f)",
            "$v.x",
            "$v.y",
            "$v.z",
            "$v.length()",
            "$v.length_squared()",
            "$v.dot($v)",
            "distance($v, $v)",
            "pairs[$i & 1].share",
            "$o.position.x",
            "random()",
            "vec4($f, $f, $f, $f).length()",
            "(vec2($f, $f) * $f).y",
        ],
        Bool => &[
            "($i < $i)",
            "($i <= 5)",
            "($i == $i)",
            "($i != 2)",
            "($f < $f)",
            "($f >= $f)",
            "($f == $f)",
            "($b and $b)",
            "($b or $b)",
            "(not $b)",
            "($c == $c)",
            "($t == $t)",
            "$l.is_empty()",
            "($i in $l)",
            "alive($o)",
            "(pet is Bee)",
            "($l == $l)",
        ],
        Vector => &[
            "($v + $v)",
            "($v - $v)",
            "($v * $v)",
            "($v * $f)",
            "($f * $v)",
            "($v / (abs($f) + 1))",
            "(-$v)",
            "vec3($f, $f, $f)",
            "$v.normalized()",
            "$v.cross($v)",
            "$v.zxy",
            "$o.position",
            "$o.world_position",
            "lerp($v, $v, 0.25)",
        ],
        Cell => &["($c + $c)", "($c - $c)", "ivec2($i % 999, $i % 999)", "$c.yx"],
        List => &["[$i, $i]", "grid[$i & 1]", "$o.board[0]", "$l.reversed()"],
        Text => &["'{i % 5}'", "($t + 'b').slice(0, 6)"],
        Beast => &["all(Beast)[$i % 3]", "(first(Bee) ?? bee)"],
    }
}

const STATEMENTS: &[&str] = &[
    "i = $i % 10000",
    "j += $i % 100",
    "x = clamp($f, -1e6, 1e6)",
    "y = clamp($f, -9, 9)",
    "flag = $b",
    "v = $v.limit_length(50)",
    "w.y = clamp($f, -9, 9)",
    "cell = $c % 99",
    "cell.y = $i % 99",
    "text = $t",
    "pet = $o",
    "more = items",
    "items = [$i, $i, 3]",
    "items[$i % items.len()] = $i % 999",
    "items.push($i % 999)",
    "if items.len() > 1 { j += (items.pop() ?? 0) % 9 }",
    "items.swap(0, $i % items.len())",
    "more = $l",
    "grid[$i & 1][$i & 1] = $i % 999",
    "grid[0] = grid[1]",
    "grid[$i & 1].push(1)",
    "pairs[$i & 1].share = y",
    "pairs[$i & 1] = pair",
    "pair = pairs[$i & 1]",
    "pair.count += 1",
    "total = $i % 9999",
    "stock[$i % 3] = $i % 99",
    "stock.push(j % 9)",
    "$o.legs = $i % 99",
    "$o.board[$i & 1][$i & 1] = $i % 99",
    "$o.position = w",
    "$o.rotate(vec3(0, 1, 0), y)",
    "names[$t] = $i % 99",
    "bump(inout j, inout items)",
    "bump(inout j, inout stock)",
    "bump(inout total, inout grid[$i & 1])",
    "bump(inout j, inout $o.board[0])",
    "step = |k| k % 9 + n",
    "spawn(Egg, depth: $i & 1).despawn()",
    "emit heard(k: $i % 9)",
    "if $b {\n@\n}",
    "if $b {\n@\n} else {\n@\n}",
    "for _ in 0..($i & 3) {\n@\n}",
    "for item in $l.slice(0, 3) {\nj += item % 5\nif $b { continue }\n@\n}",
    "if true {\nvar turns = 0\nwhile turns < 3 and $b {\nturns += 1\n@\nif $b { break }\n}\n}",
];

/// Each fails now and then.
const RISKS: &[&str] = &[
    "j = items[$i]",
    "items[$i] = 1",
    "j = grid[$i][$i]",
    "grid[$i][0] = 1",
    "j = stock[$i]",
    "j = $i div $i",
    "j = $i % $i",
    "j = 1 << $i",
    "j = ($i * 4611686018427387904) % 9",
    "j = (9223372036854775807 + $i) % 9",
    "j = abs(-9223372036854775807 - ($i & 1)) % 9",
    "j = floor(1 / $f) % 9",
    "j = depth($i * 150)",
    "$o.position = $v / $f",
    "cell.x = $i * 1000000000",
    "cell = ivec2(2147483647, 0) + $c - ivec2(2147483647, 0)",
    "j = egg.depth",
    "while $b { j += 0 }",
    "items.swap($i, 0)",
    "j = ratio($i)",
    "spoil(inout stock, $i)",
    "spoil(inout $o.board[$i & 1], $i)",
    "spoil_hand(inout hands[$i & 1], $i)",
    "spawn(Egg, depth: $i).despawn()",
];

fn pick<'a>(dice: &mut Rng, among: &[&'a str]) -> &'a str {
    among[dice.usize(..among.len())]
}

fn fill(dice: &mut Rng, form: &str, depth: usize) -> String {
    let (mut text, mut letters) = (String::new(), form.chars());
    while let Some(letter) = letters.next() {
        match letter {
            '$' => {
                let letter = letters.next();
                let kind = LETTERS.into_iter().find(|(own, _)| Some(*own) == letter).unwrap().1;
                let form =
                    if depth == 0 || dice.u8(..3) == 0 { pick(dice, leaves(kind)) } else { pick(dice, forms(kind)) };
                text += &format!("({})", fill(dice, form, depth.saturating_sub(1)));
            }
            '@' => text += &statements(dice, depth.saturating_sub(1), 2),
            other => text.push(other),
        }
    }
    text
}

fn statements(dice: &mut Rng, depth: usize, count: usize) -> String {
    let usual = &STATEMENTS[..STATEMENTS.len() - if depth == 0 { 5 } else { 0 }];
    let statement = |_| {
        let form = if dice.u8(..40) == 0 { pick(dice, RISKS) } else { pick(dice, usual) };
        fill(dice, form, depth)
    };
    (0..count).map(statement).collect::<Vec<_>>().join("\n")
}

fn program(dice: &mut Rng) -> String {
    let (count, waits) = (dice.usize(3..14), dice.u8(..4) == 0);
    let (body, wait) = (statements(dice, 3, count), if waits { "await pace(3)" } else { "" });
    let (keyword, call) = if waits { ("async fn", "await work") } else { ("fn", "work") };
    format!(
        r##"Game {{ start s }}
event heard {{ field k int }}
script """
struct Pair {{ count: int = 0, share: float = 0 }}
fn twice(k: int) -> int {{ k % 999 * 2 }}
fn ratio(k: int) -> int {{ 12 div twice(k) }}
fn depth(k: int) -> int {{ if k <= 0 {{ 0 }} else {{ 1 + depth(k - 1) }} }}
fn bump(inout k: int, inout all: list<int>) {{ k += 1; all[0] = k % 99 }}
    fn spoil(inout all: list<int>, k: int) {{ bump(inout all[1], inout s.spare); all.push(1); all[0] = ratio(k) }}
    struct Hand {{ cards: list<int> = [1, 2], turns: int = 0 }}
    fn spoil_hand(inout hand: Hand, k: int) {{ for _ in 0..2 {{ hand.turns += 1; spoil(inout hand.cards, k) }} }}
"""
class Egg extends=Entity {{ field depth int; on start "depth = project.depth(40 * depth) div (2 - depth)" }}
class Beast extends=Entity {{
    field legs int default=4
    field board list<list<int>> {{ default {{ - 1 2; - 3 4 }} }}
    script "fn noise(k: int) -> int {{ k % 9 + legs }}"
    on tick "legs = (legs * 3 + 1) % 17; position.y += dt"
}}
class Bee extends=Beast {{ Collider; script "override fn noise(k: int) -> int {{ board[0][0] = k % 9; super.noise(k) * 2 }}" }}
Scene s {{
    field total int
    field stock list<int> default=1 2 3
    field log list<string>
    field spare list<int> default=1
    field hands list<Hand>
    on start "hands = [Hand(), Hand()]"
    Beast ant; Bee bee; Beast cat; Egg egg
    after 0.05 "egg.despawn()"
    on heard "total += k"
    on tick "log.push({call}(game.tick_count))"
    script #"""
{keyword} work(n: int) -> string {{
var i = n; var j = 1; var x = 0.25; var y = -1.5; var flag = false; var v = vec3(1, 2, 3); var w = vec3(0.5); var cell = ivec2(3, 4)
var items = [5, 6]; var more: list<int> = []; var grid = [[1, 2], [3, 4]]; var pair = Pair(); var pairs = [Pair(), Pair(1, 0.5)]
var text = ''; var pet: Beast = ant; var names: map<string, int> = {{}}; var step: fn(int) -> int = twice
for _ in 0..4 {{
{wait}
{body}
}}
'{{(i, j, x, y, flag, v, w, cell, items, more, grid, pair, pairs, text, pet, names, step(1))}}'
}}
"""#
}}"##
    )
}

/// All that can be seen of some ticks.
pub fn play(driver: &mut Driver, compilation: Compilation, budget: Option<u64>, ticks: usize) -> Vec<String> {
    let build = driver.build().unwrap().clone();
    let looping = if compilation == Compilation::Never { Looping::Never } else { Looping::Always };
    let mut game = Game::start(
        &build.program,
        Setup { compilation, looping, budget, assets: build.simulated_assets(), ..Setup::default() },
    );
    let log = driver.snippet(Name::new("s"), "log.last()", SnippetKind::Expression).ok();
    // A copy takes only the columns that were written to, which each way of running code must therefore tell.
    let mut copy = Game::start(&build.program, Setup { assets: build.simulated_assets(), ..Setup::default() });
    let tick = |_| {
        game.tick();
        copy.copy(game.world());
        assert_eq!(copy.world().hash(), game.world().hash(), "{}", copy.world().first_difference(game.world()));
        let failures: Vec<_> =
            game.take_outbox().failures.iter().map(|failure| format!("{:?}", failure.diagnostic())).collect();
        let shown = log.as_ref().and_then(|log| game.evaluate(log).ok());
        format!("{shown:?} {failures:?} {} turns, {:x}", game.turns_spent(), game.world().hash())
    };
    (0..ticks).map(tick).collect()
}

#[test]
fn any_program_goes_alike_compiled_and_interpreted() {
    let std::ops::Range { start: first, end } = seeds(0..40);
    let (mut tried, mut failed) = (0, 0);
    for seed in first..end {
        let mut dice = Rng::with_seed(seed);
        let text = program(&mut dice);
        let mut driver = compile([("game.kdl", &text)]);
        // The compiler works some failures out by itself.
        if !errors(&driver).is_empty() {
            println!("seed {seed}: {}", errors(&driver)[0]);
            continue;
        }
        let budget = Some(if dice.u8(..4) == 0 { dice.u64(20..1500) } else { 20_000 });
        let expected = play(&mut driver, Compilation::Never, budget, 8);
        for passes in [0, dice.u32(1..12)] {
            let found = play(&mut driver, Compilation::After(passes), budget, 8);
            let difference = found.iter().zip(&expected).find(|(found, expected)| found != expected);
            assert_eq!(difference, None, "seed {seed}, after {passes} passes:\n{text}");
        }
        tried += 1;
        failed += u64::from(expected.iter().any(|tick| tick.contains("RunTime")));
    }
    assert!(
        tried * 4 >= (end - first) * 3 && (1..tried).contains(&failed),
        "{tried} were tried, and {failed} of those failed"
    );
}

#[test]
fn the_games_of_the_tests_go_alike_too() {
    for (name, text) in files_in("tests/games") {
        let mut driver = compile([(&*name, &text)]);
        assert_eq!(
            play(&mut driver, Compilation::After(1), None, 90),
            play(&mut driver, Compilation::Never, None, 90),
            "{name}"
        );
    }
}
