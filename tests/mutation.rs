//! No text makes a parser, the checker, a reload or a tick panic. Set `LINDWURM_FUZZ` to a range of seeds such as
//! `0..100000` to fuzz for longer.

use std::sync::Arc;

use fastrand::Rng;
use lindwurm_base::Anchor;
use lindwurm_driver::{Driver, Style, render_all};
use lindwurm_runtime::{Game, Setup};
use lindwurm_syntax::{Dialect, convert, format, parse};
use lindwurm_vfs::Memory;

use crate::harness::files_in;

const SNIPPETS: &[&str] = &[
    "{",
    "}",
    "\"",
    "'",
    "\"\"\"",
    "##",
    "(",
    ")",
    "[",
    "]",
    "\\",
    "\n",
    ";",
    "/-",
    "/*",
    "=",
    "?",
    "?.",
    ".",
    "-",
    "é",
    "“",
    "\r",
    "none",
    "[]",
    "{}",
    "0",
    "1e999",
    "9223372036854775807",
    "self",
    "game",
    "inout ",
    "return ",
    "fail('')",
    "#null",
    "builtin.",
];

/// Words are swapped for others of the same file, which often leaves it valid and so reaches the later passes.
pub fn mutate(dice: &mut Rng, text: &str) -> String {
    let mut text = text.to_owned();
    for _ in 0..dice.usize(1..3) {
        let words: Vec<_> = lindwurm_syntax::script::words(&text).collect();
        let lines: Vec<_> = text.split_inclusive('\n').collect();
        let place = |piece: &str| {
            piece.as_ptr() as usize - text.as_ptr() as usize
                ..piece.as_ptr() as usize - text.as_ptr() as usize + piece.len()
        };
        let at = text.floor_char_boundary(dice.usize(..=text.len()));
        let (range, with) = match dice.u8(..8) {
            _ if words.is_empty() => break,
            0..3 => (place(dice.choice(&words).unwrap()), *dice.choice(&words).unwrap()),
            3 => (place(dice.choice(&words).unwrap()), *dice.choice(SNIPPETS).unwrap()),
            4 => (place(dice.choice(&lines).unwrap()), ""),
            5 => (place(dice.choice(&lines).unwrap()), *dice.choice(&lines).unwrap()),
            6 => (at..at, *dice.choice(SNIPPETS).unwrap()),
            _ => (at..text.floor_char_boundary(at + dice.usize(..12)), ""),
        };
        text = [&text[..range.start], with, &text[range.end..]].concat();
    }
    text
}

fn exercise(name: &str, text: &str, driver: &mut Driver, game: &mut Option<Game>) {
    let dialect = if name.ends_with(".kdl") { Dialect::Kdl } else { Dialect::Xlml };
    let document = parse(dialect, text, Anchor::Nowhere);
    if document.diagnostics.is_empty() {
        assert!(format(dialect, text, &document).is_some(), "it cannot be formatted");
        convert(dialect, text, &document, &Default::default());
    }
    driver.refresh(&[name]);
    render_all(&driver.reports(), Style::Plain);
    if driver.has_errors() {
        return;
    }
    let program = driver.build().expect("no errors, and no build").program.clone();
    assert_eq!(program.differences(driver.compiler().program()), [], "no errors, and an old build");
    assert!(program.items().iter().all(|item| !item.broken), "no errors, and a placeholder");
    let game = game.get_or_insert_with(|| Game::start(&program, Setup { budget: Some(20_000), ..Setup::default() }));
    game.apply(&program);
    for _ in 0..3 {
        game.tick();
    }
    let hash = game.world().hash();
    game.restore(&game.world().to_save().unwrap()).unwrap();
    assert_eq!(game.world().hash(), hash, "a save does not give its state back");
}

#[test]
fn damaged_content_is_reported_and_never_panics() {
    let starter = ("starter.kdl".to_owned(), files_in("content/starter").into_iter().map(|(_, text)| text).collect());
    for (name, original) in files_in("tests/games").into_iter().chain(files_in("tests/errors")).chain([starter]) {
        let files = Memory::with([(&*name, &original)]);
        let (mut driver, mut game) = (Driver::open(Arc::new(files.clone())), None);
        for seed in crate::harness::seeds(0..60) {
            let text = mutate(&mut Rng::with_seed(seed), &original);
            files.write(&name, &text);
            let attempt = std::panic::AssertUnwindSafe(|| {
                lindwurm_base::with_deep_stack(|| exercise(&name, &text, &mut driver, &mut game));
            });
            let changed: Vec<_> =
                text.lines().filter(|line| !original.lines().any(|known| known == *line)).take(4).collect();
            assert!(std::panic::catch_unwind(attempt).is_ok(), "{name}, seed {seed}: {changed:?}");
        }
    }
}
