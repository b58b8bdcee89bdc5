//! The player's folder: whose it is, who may touch it, and what outlasts what.

use std::path::PathBuf;

use serde_json::json;

use crate::harness::{Console, Project, in_repository, wait_until};

const GAME: &str = r#"Game { title "Quest"; start a; field best int persist=#true; field runs int persist=#true; field gold int }
Action jump { key space }
Scene a
Scene b
"#;

fn player(project: &Project, flags: &[&str]) -> Console {
    project.console(&[&["--player-data"], flags].concat())
}

/// One run, from its start to its end.
fn play(project: &Project, flags: &[&str], code: &str) -> String {
    let mut game = player(project, flags);
    game.send(&format!("do {code}"));
    game.send("step 1");
    let log = game.log();
    assert_eq!(game.quit(), 0, "{log}");
    log
}

fn folder(project: &Project) -> PathBuf {
    project.outside("data/lindwurm/game-quest").into()
}

#[test]
fn a_headless_run_neither_reads_nor_writes_the_players_files() {
    let project = Project::with(&[("game.kdl", GAME)]);
    play(&project, &[], "game.best = 7; save('one')");
    let mut game = project.console(&[]);
    assert_eq!(game.eval("'{game.best} {game.saves}'"), "0 []");
    game.send("do game.best = 1; delete_save('one'); save('two')");
    game.send("step 1");
    assert_eq!(game.quit(), 0);
    assert_eq!(player(&project, &[]).eval("'{game.best} {game.saves}'"), "7 ['one']");
}

#[test]
fn settings_follow_renaming_and_widening_and_outlast_an_edited_default() {
    let project = Project::with(&[("game.kdl", GAME)]);
    play(&project, &[], "game.best = 7; jump.key = [.x]");
    let update = GAME
        .replace("best int", "record float default=3 was=best")
        .replace("runs int", "runs int default=4")
        .replace("Action jump", "Action leap was=jump");
    project.write("game.kdl", update);
    let mut game = player(&project, &[]);
    assert_eq!(game.eval("'{game.record} {game.runs} {leap.key}'"), "7 4 [.x]");
    project.edit("game.kdl", "default=3", "default=5");
    wait_until("it reloads", || game.status("reloads") == 1);
    assert_eq!(game.eval("game.record"), 7.0);
}

#[test]
fn a_mods_settings_come_back_with_it_and_it_cannot_move_the_saves() {
    let project = Project::with(&[("game.kdl", GAME)]);
    let patch = "patch game { title Other; save_name other; field stars int persist=#true }\nAction dash { key d }";
    project.write("../stars/mod.kdl", patch);
    let with_mod = ["--mod", "../stars"];
    play(&project, &with_mod, "game.stars = 5; dash.key = [.e]; save('one')");
    play(&project, &[], "game.best = 2");
    assert_eq!(player(&project, &with_mod).eval("'{game.stars} {dash.key} {game.best}'"), "5 [.e] 2");
    assert!(folder(&project).join("slot-one.save").is_file());
    assert!(!folder(&project).with_file_name("game-other").exists());
}

#[test]
fn two_running_copies_keep_each_others_settings() {
    let project = Project::with(&[("game.kdl", GAME)]);
    let copies = [("best", player(&project, &[])), ("runs", player(&project, &[]))];
    for (field, mut copy) in copies {
        copy.send(&format!("do game.{field} = 3"));
        assert_eq!(copy.quit(), 0);
    }
    assert_eq!(player(&project, &[]).eval("[game.best, game.runs]"), json!([3, 3]));
}

#[test]
fn damaged_settings_are_set_aside_and_persisting_goes_on() {
    let project = Project::with(&[("game.kdl", GAME)]);
    play(&project, &[], "game.best = 1");
    std::fs::write(folder(&project).join("persisted.settings"), "half a fi").unwrap();
    assert!(play(&project, &[], "game.runs = 2").contains("set aside"));
    assert_eq!(std::fs::read(folder(&project).join("persisted.settings.damaged")).unwrap(), b"half a fi");
    assert_eq!(player(&project, &[]).eval("game.runs"), 2);
}

#[test]
fn titles_with_the_same_words_do_not_share_a_folder() {
    let project = Project::with(&[("game.kdl", GAME)]);
    let titles = ["Quest", "Quest!", "QUEST", "???", "!!!"];
    let retitle = |title: &str| project.write("game.kdl", GAME.replace("Quest", title));
    for (number, title) in titles.iter().enumerate() {
        retitle(title);
        play(&project, &[], &format!("game.best = {}; save('s{number}')", number + 1));
    }
    for (number, title) in titles.iter().enumerate() {
        retitle(title);
        assert_eq!(player(&project, &[]).eval("'{game.best} {game.saves}'"), format!("{} ['s{number}']", number + 1));
    }
    project.write("game.kdl", GAME.replace("Quest", "Quest!").replacen("start", "save_name quest; start", 1));
    assert_eq!(player(&project, &[]).eval("game.best"), 2);
}

#[test]
fn the_saves_of_the_first_release_are_found() {
    let fixture = |name: &str| std::fs::read(in_repository("tests/fixtures/options").join(name)).unwrap();
    let project = Project::with(&[]);
    project.write("game.kdl", fixture("game.kdl"));
    project.write("../data/lindwurm/game-options/slot-old.save", fixture("version-2.save"));
    project.write("../data/lindwurm/game-options/persisted.settings", fixture("version-1.settings"));
    let mut game = player(&project, &[]);
    game.send("do restore('old')");
    game.send("step 1");
    assert_eq!(game.eval("'{game.name} {game.notches}'"), "Ada 2");
}

#[test]
fn new_games_have_save_names_of_their_own() {
    let [first, second] =
        [(); 2].map(|()| Project::starter().succeed(&["run", "--headless", "--print", "game.save_name"]));
    assert_ne!(first, second);
}

#[test]
fn requests_of_one_tick_act_in_the_order_of_their_calls() {
    let project = Project::with(&[("game.kdl", GAME)]);
    for (code, outcome) in [
        ("save('x'); delete_save('x')", "a ['first'] 2"),
        ("delete_save('x'); save('x')", "a ['x', 'first'] 2"),
        ("save('x'); delete_save('x'); save('x')", "a ['x', 'first'] 2"),
        ("restore('first'); load(b)", "b ['first'] 1"),
        ("load(b); restore('first')", "a ['first'] 1"),
        ("restore('first'); save('x'); restore('x')", "a ['x', 'first'] 1"),
        ("save('x'); load(b); restore('x')", "a ['x', 'first'] 2"),
    ] {
        let mut game = project.console(&[]);
        for code in ["game.gold = 1; save('first')", &format!("game.gold = 2; {code}")] {
            game.send(&format!("do {code}"));
            game.send("step 1");
        }
        assert_eq!(game.eval("'{game.scene} {game.saves} {game.gold}'"), outcome, "{code}");
    }
}
