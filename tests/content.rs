//! The games of `tests/games` and the mistakes of `tests/errors`, also as people really save them.

use std::collections::BTreeMap;

use lindwurm_base::{Anchor, Name};
use lindwurm_driver::Driver;
use lindwurm_runtime::{Game, Setup};
use lindwurm_syntax::{Dialect, convert, format, parse};
use lindwurm_vfs::Encoding;

use crate::harness::{MINIMAL_GAME, compile, errors, files_in, pass_tests};
use crate::mutation::mutate;

fn dialect(name: &str) -> Dialect {
    if name.ends_with(".kdl") { Dialect::Kdl } else { Dialect::Xlml }
}

fn essence(driver: &Driver) -> u64 {
    assert_eq!(errors(driver), [""; 0]);
    lindwurm_runtime::content_hash(&driver.build().unwrap().program)
}

fn other_file(name: &str) -> &'static str {
    if name.ends_with(".kdl") { "other.xlml" } else { "other.kdl" }
}

fn converted(name: &str, text: &str) -> String {
    let readings = compile([(name, text)]).readings(Name::new(name));
    convert(dialect(name), text, &parse(dialect(name), text, Anchor::Nowhere), &readings)
}

#[test]
fn every_game_passes_its_tests() {
    for (name, text) in files_in("tests/games") {
        assert!(pass_tests(&mut compile([(&*name, &text)]), &name) > 0, "{name} has no Test");
    }
}

#[test]
fn converting_there_and_back_gives_the_same_program() {
    for (name, text) in files_in("tests/games") {
        let (other, there) = (other_file(&name), converted(&name, &text));
        pass_tests(&mut compile([(other, &there)]), &format!("{name} as {other}"));
        let back = converted(other, &there);
        assert_eq!(essence(&compile([(&*name, &back)])), essence(&compile([(&*name, &text)])), "{name}");
        for comment in text.lines().filter_map(|line| line.trim().strip_prefix("// ")) {
            assert!(back.contains(comment), "{name} lost the comment `{comment}`");
        }
    }
}

#[test]
fn any_sound_variation_of_a_game_converts_there_and_back() {
    let mut tried = 0;
    for (name, original) in files_in("tests/games") {
        for seed in 0..25 {
            let text = mutate(&mut fastrand::Rng::with_seed(seed), &original);
            let driver = compile([(&*name, &text)]);
            if !driver.has_errors() {
                let back = converted(other_file(&name), &converted(&name, &text));
                assert_eq!(essence(&compile([(&*name, &back)])), essence(&driver), "{name}, seed {seed}");
                tried += 1;
            }
        }
    }
    assert!(tried > 15, "only {tried} variations were sound");
}

#[test]
fn formatting_undoes_ragged_indentation_and_is_idempotent() {
    let formatted =
        |name: &str, text: &str| format(dialect(name), text, &parse(dialect(name), text, Anchor::Nowhere)).unwrap();
    let mut dice = fastrand::Rng::with_seed(1);
    for (name, text) in files_in("tests/games") {
        let (clean, mut in_string) = (formatted(&name, &text), false);
        assert_eq!(formatted(&name, &clean), clean, "{name}");
        assert_eq!(essence(&compile([(&*name, &clean)])), essence(&compile([(&*name, &text)])), "{name}");
        let ragged = clean.lines().map(|line| {
            let indent = if in_string { String::new() } else { " ".repeat(dice.usize(..7)) };
            in_string ^=
                ["\"\"\"", "##", "/*", "*/"].iter().map(|mark| line.matches(mark).count()).sum::<usize>() % 2 == 1;
            format!("{indent}{line}\n")
        });
        assert_eq!(formatted(&name, &ragged.collect::<String>()), clean, "{name}");
    }
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    for (name, text) in files_in("tests/games") {
        let ways = [
            text.replace('\n', "\r\n").into_bytes(),
            text.replace('\n', "\r").into_bytes(),
            text.replace("\n    ", "\n\t").trim_end().into(),
            Encoding::Utf8WithBom.encode(&text),
            Encoding::Utf16Le.encode(&text.replace('\n', "\r\n")),
            Encoding::Utf16Be.encode(&text),
            [b"// caf\xe9\n", text.as_bytes()].concat(),
        ];
        let clean = essence(&compile([(&*name, &text)]));
        for (way, bytes) in ways.iter().enumerate() {
            assert_eq!(essence(&compile([(&*name, bytes)])), clean, "{name}, way {way}");
        }
    }
}

/// `//~ code words…` marks a line that has that one diagnostic, saying those words. No other line may have an error.
#[test]
fn each_mistake_is_reported_once_where_it_is() {
    for (name, text) in files_in("tests/errors") {
        let (mut marks, mut lines) = (BTreeMap::new(), Vec::new());
        for (line, number) in text.lines().zip(1..) {
            let (code, mark) = line
                .split_once("//~")
                .or(line.split_once(";~"))
                .map_or((line, None), |(code, mark)| (code, Some(mark)));
            marks.extend(mark.map(|mark| (number, mark.to_lowercase())));
            lines.push(code.trim_end());
        }
        let reports = compile([("game.kdl", MINIMAL_GAME), (&name, &lines.join("\n"))]).reports();
        for report in
            reports.iter().filter(|report| report.is_error() || report.location.file == Some(Name::new(&name)))
        {
            let is_marked = |mark: &String| report.is_error() || mark.trim().starts_with(report.code.slug());
            if !marks.get(&report.location.line).is_some_and(is_marked) {
                assert!(!report.is_error(), "unexpected: {}", report.brief());
                continue;
            }
            let labels: Vec<_> = report.labels.iter().map(|label| &*label.text).collect();
            let said = format!("{} {} {}", report.code.slug(), report.brief(), labels.join(" ")).to_lowercase();
            let mark = marks.remove(&report.location.line).unwrap();
            assert!(said.starts_with(mark.split_whitespace().next().unwrap()), "{said} is not {mark}");
            assert!(mark.split_whitespace().all(|word| said.contains(word)), "{said} lacks some of {mark}");
        }
        assert_eq!(marks, BTreeMap::new(), "not reported in {name}");
    }
}

#[test]
fn what_is_past_a_limit_is_refused() {
    let chain = |line: fn(usize) -> String, count| (1..=count).map(line).collect::<String>();
    let cases = [
        ("a.kdl", format!("Scene b {{{}", "Entity {".repeat(100_000))),
        ("a.xlml", "Object(Entity) {\n".repeat(100_000)),
        ("a.wurm", format!("const A = {}1{}", "[".repeat(100_000), "]".repeat(100_000))),
        ("a.wurm", format!("const A = 1{}", " + 1".repeat(100_000))),
        ("a.wurm", format!("fn f() {{ {} }}", "while true { ".repeat(100_000))),
        ("a.wurm", format!("fn f(x: {}int) {{ }}", "list<".repeat(100_000))),
        ("a.wurm", format!("const C0 = 1\n{}", chain(|n| format!("const C{n} = C{}\n", n - 1), 200))),
        (
            "a.wurm",
            format!(
                "struct S0 {{ a: int }}\n{}",
                chain(|n| format!("struct S{n} {{ a: S{0}, b: S{0} }}\n", n - 1), 40)
            ),
        ),
        ("a.kdl", format!("class C0 extends=Entity\n{}", chain(|n| format!("class C{n} extends=C{}\n", n - 1), 300))),
        (
            "a.kdl",
            format!(
                "class C0 extends=Entity\n{}",
                chain(|n| format!("class C{n} extends=Entity {{ C{} }}\n", n - 1), 300)
            ),
        ),
        (
            "a.kdl",
            format!(
                "class C0 extends=Entity\n{}",
                chain(|n| format!("class C{n} extends=Entity {{ C{0}; C{0} }}\n", n - 1), 70)
            ),
        ),
    ];
    for (number, (name, text)) in cases.into_iter().enumerate() {
        let reports = compile([("game.kdl", MINIMAL_GAME), (name, &text)]).reports();
        assert_eq!(reports.first().map(|report| report.code.slug()), Some("too-large"), "case {number}");
    }
}

#[test]
fn scripts_cannot_take_all_memory() {
    let hoard = "var all: list<string> = []; while true { all.push('x'.repeat_text(100000000)) }";
    let driver = compile([("game.kdl", format!("Game {{ start a; on start \"{hoard}\" }}\nScene a"))]);
    let failures = Game::start(&driver.build().unwrap().program, Setup::default()).take_outbox().failures;
    assert!(failures[0].fault.message().contains("together cannot take more than"));
}

#[test]
fn kdl_1_is_read_too() {
    let old = "Game { title r\"Old\"; start \"a\"; }\nScene \"a\" { Entity \"e\" { visible false; }; }\n\
               Test \"t\" { expect \"game.title == 'Old' and not e.visible\"; }\n";
    assert_eq!(pass_tests(&mut compile([("game.kdl", old)]), "KDL 1"), 1);
}
