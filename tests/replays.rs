//! A minute of each sample game ends in one state, wherever it is replayed.

use std::process::Command;

use serde_json::Value;

use crate::exports::export_with_players;
use crate::harness::{Console, Project, finish, in_repository};
use crate::wine::Wine;

const TICKS: u32 = 3600;

/// A game, the console's lines that begin a round, and those that are then picked at random. Both are split at `;`.
const GAMES: &[(&str, &str, &str)] = &[
    ("starter", "step 0", "tilt across 1;tilt across -0.6;tilt ahead 1;tilt ahead -0.7;press jump"),
    ("platformer", "do load(meadow)", "tilt walk 1;tilt walk 0.8;tilt walk -0.4;hold jump;release jump"),
    (
        "elemental",
        "do load(isle)",
        "tilt across 1;tilt across -1;tilt along 0.6;tilt along -1;press attack;press power",
    ),
    ("airplane", "do load(race)", "tilt climb 0.3;tilt climb -0.2;tilt steer 0.5;tilt steer -0.5;tilt power 1"),
    ("towers", "click menu.play", "point 0.4 0.5;point 0.55 0.45;point 0.6 0.6;click;press call_wave"),
    (
        "chess",
        "click menu.begin;step 3;click on_board('e2');click on_board('e4')",
        "tilt circle 1;tilt rise -0.3;click",
    ),
    ("lantern", "do load(island)", "tilt across 1;tilt across -1;tilt ahead 1;tilt ahead 0.6;press jump;press strike"),
    (
        "deepdeck",
        "do game.begin()",
        "tilt across 1;tilt across -1;tilt along 1;tilt along -1;do simulate_navigate(.accept);press pass_turn",
    ),
    ("examples/physics", "step 0", "press fire;press blast;step 0"),
    ("examples/characters", "step 0", "tilt across 1;tilt across -1;tilt ahead 1;tilt ahead -0.5;press jump"),
];

/// Leaves `GAME/run.recording` beside the project, and gives the hash that it ends with.
fn record(project: &Project, number: usize) -> Value {
    let (name, opening, moves) = GAMES[number];
    std::fs::create_dir(project.outside(&number.to_string())).unwrap();
    let mut game = project.console(&[&folder_of(name), "--record", &project.outside(&tape(number))]);
    for line in opening.split(';') {
        game.send(line);
    }
    let (moves, mut random) = (moves.split(';').collect::<Vec<_>>(), fastrand::Rng::with_seed(7));
    let mut left = TICKS - game.status("tick").as_u64().unwrap() as u32;
    while left > 0 {
        let ticks = random.u32(1..40).min(left);
        game.send(&format!("step {ticks}"));
        left -= ticks;
        if left > 0 {
            game.send(random.choice(&moves).unwrap());
        }
    }
    let hash = game.status("hash");
    assert_eq!(game.quit(), 0, "{name}");
    hash
}

fn folder_of(game: &str) -> String {
    in_repository("content").join(game).display().to_string()
}

fn tape(number: usize) -> String {
    format!("{number}/run.recording")
}

fn replay(mut program: Command, project: &Project, number: usize) -> Value {
    program.args(["--headless", "--console", "--ticks", &TICKS.to_string(), "--replay", &tape(number)]);
    program.current_dir(project.outside(""));
    let mut game = Console::of(program, project);
    let hash = game.status("hash");
    assert!(!game.log().contains("has changed since"), "{}", game.log());
    hash
}

#[test]
fn on_one_core_as_on_many() {
    let project = Project::with(&[]);
    for (number, (name, ..)) in GAMES.iter().enumerate() {
        let (recorded, mut program) = (record(&project, number), project.command(&["run", &folder_of(name)]));
        program.env("RAYON_NUM_THREADS", if number % 2 == 0 { "1" } else { "5" });
        assert_eq!(replay(program, &project, number), recorded, "{name}");
    }
}

#[test]
#[ignore = "needs the players, Wine and Chromium: `./x test --all` runs it"]
fn in_release_builds_for_linux_windows_and_the_web() {
    let wine = Wine::beside(Project::with(&[]));
    let project = &wine.project;
    let (mut recorded, mut on_linux, mut on_windows) = (Vec::new(), Vec::new(), Vec::new());
    let mut browser = Command::new("npm");
    browser.args(["run", "--silent", "replay"]).current_dir(in_repository("engine/web"));
    for (number, (name, ..)) in GAMES.iter().enumerate() {
        recorded.push(record(project, number));
        let [linux, windows, site] = ["game", "game.exe", "site"].map(|file| format!("{number}/{file}"));
        for (target, output) in [("linux", &linux), ("windows", &windows), ("web", &site)] {
            export_with_players(project, &[&folder_of(name), "--target", target, "--output", &project.outside(output)]);
        }
        on_linux.push(replay(Command::new(project.outside(&linux)), project, number));
        on_windows.push(replay(wine.command(&windows), project, number));
        std::fs::copy(project.outside(&tape(number)), project.outside(&format!("{site}/run.recording"))).unwrap();
        browser.arg(project.outside(&site));
    }
    let outcome = finish(browser);
    let on_the_web: Vec<Value> = outcome.out.lines().map(Value::from).collect();
    assert_eq!([&on_linux, &on_windows, &on_the_web], [&recorded; 3], "{}", outcome.err);
}
