//! Determinism, saves, recordings and rewinding.

use std::path::Path;

use lindwurm_base::Name;
use lindwurm_driver::SnippetKind;
use lindwurm_program::Value as Stored;
use lindwurm_runtime::{Game, Persisted, Setup};
use serde_json::{Value, json};

use crate::harness::{Console, Project, compile, in_repository};
use crate::window::Display;

fn game() -> String {
    std::fs::read_to_string(in_repository("tests/fixtures/game.kdl")).unwrap()
}

fn project() -> Project {
    Project::with(&[("game.kdl", &game())])
}

fn play(game: &mut Console, rounds: usize) -> Value {
    for _ in 0..rounds {
        game.send("press fire");
        game.send("step 10");
    }
    game.status("hash")
}

#[test]
fn the_seed_and_the_input_decide_the_state() {
    let project = project();
    let [a, b, c] = ["1", "1", "2"].map(|seed| play(&mut project.console(&["--seed", seed]), 20));
    assert!(a == b && a != c);
}

#[test]
fn a_tap_between_two_ticks_is_one_press_and_one_release() {
    let project = project();
    let mut game = project.console(&[]);
    for line in ["hold fire", "release fire", "hold fire", "release fire"] {
        game.send(line);
    }
    let counts: Vec<_> = (0..4).map(|_| (game.send("step 1"), game.eval("[game.presses, game.releases]")).1).collect();
    assert_eq!(counts, [json!([1, 0]), json!([2, 1]), json!([2, 2]), json!([2, 2])]);
}

#[test]
fn a_restored_game_goes_on_bit_for_bit() {
    let project = project();
    let (mut game, slot) = (project.console(&[]), project.outside("slot"));
    let saved = play(&mut game, 12);
    game.send(&format!("save {slot}"));
    let ending = play(&mut game, 12);
    let mut other = project.console(&["--seed", "9"]);
    play(&mut other, 3);
    assert_eq!(other.send(&format!("restore {slot}"))["lost"], json!([]));
    assert_eq!((other.status("hash"), play(&mut other, 12)), (saved, ending));
}

#[test]
fn a_save_from_other_content_lists_what_it_could_not_keep() {
    let project = project();
    let (mut game, slot) = (project.console(&[]), project.outside("slot"));
    play(&mut game, 3);
    game.send(&format!("save {slot}"));
    drop(game);
    project.write(
        "game.kdl",
        self::game()
            .replace("releases", "lifts")
            .replace("field presses int", "field taps int was=presses")
            .replace("presses +=", "taps +="),
    );
    let mut game = project.console(&[]);
    let lost = game.send(&format!("restore {slot}"))["lost"].take();
    assert_eq!(lost, json!(["the values of `Game.releases`: there is no such field now"]));
    assert_eq!(game.eval("[game.taps, game.lifts, count(Spark)]"), json!([3, 0, 3]));
}

#[test]
fn a_damaged_newer_or_foreign_save_is_refused_by_name_and_the_game_goes_on() {
    let project = project();
    let (mut game, slot) = (project.console(&[]), project.outside("slot"));
    let hash = play(&mut game, 2);
    game.send(&format!("save {slot}"));
    let whole = std::fs::read(&slot).unwrap();
    let (mut flipped, newer) = (whole.clone(), [b"lindwurm save 9", &whole[15..]].concat());
    flipped[whole.len() / 2] ^= 1;
    for (bytes, why) in [
        (&whole[..whole.len() / 2], "damaged"),
        (&flipped, "damaged"),
        (&newer, "version 9"),
        (b"", "not a Lindwurm save"),
    ] {
        std::fs::write(&slot, bytes).unwrap();
        let error = game.ask(&format!("restore {slot}"))["error"].to_string();
        assert!(error.contains(&slot) && error.contains(why), "{error}");
        assert_eq!(game.status("hash"), hash);
    }
}

#[test]
fn killing_the_game_while_it_saves_leaves_a_whole_save() {
    let project = project();
    let slot = project.outside("slot");
    for delay in [0, 2, 5, 9, 14, 20] {
        let mut game = project.console(&[]);
        if delay > 0 {
            game.send(&format!("restore {slot}"));
        }
        game.send(&format!("save {slot}"));
        for _ in 0..200 {
            game.tell(&format!("save {slot}"));
        }
        std::thread::sleep(std::time::Duration::from_millis(delay));
    }
    project.console(&[]).send(&format!("restore {slot}"));
}

#[test]
fn scripts_save_to_slots_in_the_data_folder_and_nowhere_else() {
    let project = project();
    let mut game = project.console(&["--player-data"]);
    for line in
        ["do game.presses = 5; save('First try')", "step 1", "do game.presses = 9; restore('first try')", "step 7"]
    {
        game.send(line);
    }
    assert_eq!(game.eval("[game.presses, game.tick_count]"), json!([5, 7]));
    assert!(Path::new(&project.outside("data/lindwurm/game-sparks/slot-first try.save")).is_file());
    for slot in ["../out", "/tmp/out", "a\\\\b", ""] {
        assert!(game.ask(&format!("do save('{slot}')"))["error"].to_string().contains("slot's name"));
    }
    game.send("do restore('empty')");
    game.send("step 1");
    assert!(game.log().contains("slot-empty.save` cannot be restored"));
}

const TITLE_SCREEN: &str = r#"
Game { title "Any"; save_name "Keep"; start title; field gold int; field log list<string> }
Action write { key w }
Action read { key r }
Action wipe { key x }
Scene title {
    field began_with string
    on start "began_with = '{game.saves}'"
    Button resume { bind visible "has_save('Quick')" }
    on press action=write "game.gold += 1; save('Quick')"
    on press action=read "restore('quick')"
    on press action=wipe "delete_save('QUICK')"
    on restored "game.log.push('restored {slot}')"
    on restore_failed "game.log.push('no {slot}')"
    on save_failed "game.log.push('unsaved {slot}')"
}
"#;

fn press(game: &mut Console, action: &str) -> Value {
    game.send(&format!("press {action}"));
    game.send("step 3");
    game.eval("'{resume.visible} {game.saves} {game.log}'")
}

#[test]
fn a_game_knows_its_slots_and_a_replay_knows_those_of_then() {
    let project = Project::with(&[("game.kdl", TITLE_SCREEN)]);
    let (mut game, tape) = (project.console(&["--player-data"]), project.outside("tape"));
    assert_eq!(press(&mut game, "read"), "false [] ['no quick']");
    assert_eq!(press(&mut game, "write"), "true ['quick'] ['no quick']");
    assert_eq!(game.quit(), 0);

    let mut game = project.console(&["--player-data", "--record", &tape]);
    assert_eq!(game.eval("[began_with, '{resume.visible}']"), json!(["['quick']", "true"]));
    game.send("do save('other')");
    game.send("step 1");
    assert_eq!(press(&mut game, "read"), "true ['other', 'quick'] ['no quick', 'restored quick']");
    let ending = press(&mut game, "wipe");
    assert_eq!(ending, "false ['other'] ['no quick', 'restored quick']");
    assert_eq!(game.quit(), 0);
    let folder = project.outside("data/lindwurm/game-keep");
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);

    std::fs::remove_dir_all(&folder).unwrap();
    let mut replay = project.console(&["--player-data", "--replay", &tape]);
    assert_eq!(replay.eval("resume.visible"), true);
    replay.send("step 7");
    assert_eq!(replay.eval("'{resume.visible} {game.saves} {game.log}'"), ending);
    std::fs::write(&folder, "in the way").unwrap();
    assert_eq!(press(&mut replay, "write"), "false [] ['no quick', 'restored quick', 'unsaved Quick']");
}

#[test]
fn a_buss_player_volume_persists_and_outlasts_a_restore() {
    let markup = "Game { start hall }\nBus speech { player_volume 0.5 }\nScene hall";
    let mut driver = compile([("game.kdl", markup)]);
    let program = driver.build().unwrap().program.clone();
    let mut run = |game: &mut Game, code: &str, kind| {
        game.evaluate(&driver.snippet(Name::new("hall"), code, kind).unwrap()).ok().unwrap()
    };
    let mut game = Game::start(&program, Setup::default());
    let save = game.world().to_save().unwrap();
    run(&mut game, "music_bus.player_volume = 0.25; music_bus.volume = 2", SnippetKind::Statements);
    game.restore(&save).unwrap();
    let persisted = Persisted::from_bytes(&game.world().persisted().to_bytes().unwrap()).unwrap();
    for game in [&mut game, &mut Game::start(&program, Setup { persisted, ..Setup::default() })] {
        let code = "'{music_bus.player_volume} {music_bus.volume} {speech.player_volume}'";
        assert_eq!(run(game, code, SnippetKind::Expression).as_str(), Some("0.25 1 0.5"));
    }
}

#[test]
fn a_save_leaves_out_the_ground_and_still_goes_on_bit_for_bit() {
    let markup = "Game { start hills }\n\
        LatheMesh bowl { rounding 3; segments 128; outline { - 0 0; - 3 0; - 4 2; - 3.5 2; - 2.5 0.3; - 0 0.3 } }\n\
        class Ball extends=Entity { Collider { shape sphere; radius 0.4 }; Body }\n\
        Scene hills {\n Terrain { size 60 60; height 3; resolution 512 }\n\
        Entity { position 0 4 0; Collider { shape mesh; mesh bowl } }\n\
        on start \"for i in 0..40 { spawn(Ball, position: vec3(i % 8 * 1.5 - 5, 6.5, i div 8 - 2)) }\"\n}";
    let project = Project::with(&[("game.kdl", markup)]);
    let (mut game, slot) = (project.console(&[]), project.outside("slot"));
    game.send("step 90");
    game.send(&format!("save {slot}"));
    let size = std::fs::metadata(&slot).unwrap().len();
    assert!(size < 200_000, "{size}");
    game.send("step 90");
    let (hash, lowest) = (game.status("hash"), "all(Ball).all(|ball| ball.position.y > 0)");
    assert_eq!(game.eval(lowest), true);
    drop(game);
    let go_on = || {
        let mut other = project.console(&[]);
        other.send(&format!("restore {slot}"));
        other.send("step 90");
        (other.status("hash") == hash, other.eval(lowest))
    };
    assert_eq!(go_on(), (true, json!(true)));
    project.write("game.kdl", markup.replace("segments 128", "segments 5"));
    assert_eq!(go_on(), (false, json!(true)));
}

#[test]
fn a_recording_plays_back_says_if_the_content_changed_and_becomes_a_test() {
    let project = project();
    let tape = project.outside("sparks");
    let mut game = project.console(&["--seed", "5", "--record", &tape]);
    play(&mut game, 4);
    for line in ["tilt steer 0.25", "do game.best = 3", "click again"] {
        game.send(line);
    }
    let hash = play(&mut game, 4);
    let place = game.eval("all(Spark)[7].position.x");
    assert_eq!(game.quit(), 0);
    let mut replay = project.console(&["--replay", &tape, "--ticks", "80"]);
    assert_eq!((replay.status("hash"), replay.log()), (hash, String::new()));

    let test = project.succeed(&["convert", &tape, "--to", "kdl"]);
    project.write(
        "test.kdl",
        test.replace("\n}", &format!("\n    expect \"all(Spark)[7].position.x == {place} and game.best == 103\"\n}}")),
    );
    assert!(project.succeed(&["test"]).contains("1 passed"));

    project.edit("game.kdl", "restitution 0.6", "restitution 0.1");
    let changed = project.run(&["run", "--headless", "--replay", &tape, "--ticks", "80", "--print", "count(Spark)"]);
    assert!(
        changed.err.contains("has changed since") && changed.out == "8\n" && changed.status == 0,
        "{}",
        changed.out
    );
}

#[test]
fn rewinding_plays_the_same_input_again_under_the_edited_content() {
    let project = project();
    let mut game = project.console(&[]);
    let hash = play(&mut game, 30);
    assert_eq!(game.send("rewind 2.5"), json!({ "ok": true, "from": 150, "tick": 300 }));
    assert_eq!(game.status("hash"), hash);
    project.edit("game.kdl", "presses += 1", "presses += 100");
    crate::harness::wait_until("it reloads", || game.status("reloads") == 1);
    game.send("rewind 1");
    assert_eq!(game.eval("game.presses"), 24 + 600);
}

#[test]
fn only_an_expression_that_may_change_the_game_is_recorded() {
    let markup = r#"Game { start a; field gold int }
        class Pot extends=Entity { script "fn peek() -> int { game.gold }\nfn dip() -> int { 0 }" }
        class Leaky extends=Pot { script "override fn dip() -> int { game.gold += 1; 1 }" }
        Scene a { Leaky pot }"#;
    let project = Project::with(&[("game.kdl", markup)]);
    let mut game = project.console(&[]);
    assert_eq!([game.eval("all(Pot)[0].dip()"), game.eval("all(Pot)[0].peek()")], [1, 1]);
    let test = game.send("test again")["value"].to_string();
    assert!(test.contains("dip()") && !test.contains("peek()"), "{test}");
}

#[test]
fn stored_data_of_every_version_still_opens() {
    let (project, fixture) = (project(), |name: &str| in_repository("tests/fixtures").join(name).display().to_string());
    let mut game = project.console(&[]);
    assert_eq!(game.send(&format!("restore {}", fixture("version-3.save")))["lost"], json!([]));
    assert_eq!(
        game.eval("'{game.tick_count} {game.presses} {count(Spark)} {game.notes} {keeper.state} {keeper.beats}'"),
        "70 3 3 {'a': [Note(pitch: 1.5, mood: .glad)]} awake 2"
    );
    game.send("step 20");
    assert_eq!(game.eval("keeper.beats"), 3);

    for tape in ["version-1.recording", "version-2.recording"].map(fixture) {
        let state = "[game.presses, game.best, count(Spark)]";
        let replay = ["run", "--headless", "--replay", &tape, "--ticks", "70", "--print", state];
        assert_eq!(project.succeed(&replay), "[3,100,3]\n");
    }

    let persisted = Persisted::from_bytes(&std::fs::read(fixture("version-1.settings")).unwrap()).unwrap();
    let driver = compile([("game.kdl", self::game())]);
    let game = Game::start(&driver.build().unwrap().program, Setup { persisted, ..Setup::default() });
    assert!(
        game.world()
            .store
            .fields(game.world().store.game())
            .any(|(name, _, value)| name.as_str() == "best" && value == Stored::Int(42))
    );
}

#[test]
fn what_a_player_typed_chose_and_saved_in_a_window_still_opens() {
    let fixture = |name: &str| in_repository("tests/fixtures/options").join(name).display().to_string();
    let project = Project::with(&[("game.kdl", &std::fs::read_to_string(fixture("game.kdl")).unwrap())]);
    let mut game = project.console(&[]);
    assert_eq!(game.send(&format!("restore {}", fixture("version-2.save")))["lost"], json!([]));
    game.send("step 300");
    assert_eq!(game.eval("'{game.tick_count} {game.notches} {ball.position.y:.1}'"), "850 2 1.0");

    let chosen = "'{game.name} {music_bus.player_volume} {duck.key} {game.restores}'";
    let mut game = project.console(&["--replay", &fixture("version-1.recording")]);
    game.send("step 700");
    assert_eq!(game.eval(chosen), "Ada 0.25 [.x] 1");

    let folder = project.outside("data/lindwurm/game-options");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::copy(fixture("version-1.settings"), Path::new(&folder).join("persisted.settings")).unwrap();
    let display = Display::start();
    assert_eq!(display.play(&project).eval(chosen), "Ada 0.25 [.x] 0");
}

#[test]
fn what_touched_in_the_first_releases_physics_is_not_touched_again() {
    let folder = in_repository("tests/fixtures/touching");
    let project = Project::with(&[("game.kdl", &std::fs::read_to_string(folder.join("game.kdl")).unwrap())]);
    let mut game = project.console(&[]);
    game.send(&format!("restore {}", folder.join("layout-3.save").display()));
    game.send("step 30");
    assert_eq!(game.eval("[game.touches, game.untouches]"), json!([1, 0]));
    game.send("do hero.position.z = 5");
    game.send("step 3");
    assert_eq!(game.eval("[game.touches, game.untouches]"), json!([1, 1]));
}

#[test]
fn waiting_code_a_conversation_and_an_online_game_still_open() {
    let folder = in_repository("tests/fixtures/voyage");
    let (project, file) = (Project::with(&[]), |name: &str| folder.join(name).display().to_string());
    let mut game = project.console(&[&file("")]);
    assert_eq!(game.send(&format!("restore {}", file("version-3.save")))["lost"], json!([]));
    assert_eq!(game.eval("box.choices.len()"), 2);
    for line in ["do box.choose(0)", "step 400", "do emit bell(3)", "step 2"] {
        game.send(line);
    }
    assert_eq!(
        game.eval("'{game.log} {game.trust} {game.bonus(1)} {game.order} {game.seen} {cargo.rows} {pulls} {distance(mate.position, mast.position) < 2}'"),
        "['bell 3 5'] 3 6 .sail(knots: 7) {'gull'} [[1, 9, 1]] 1 true"
    );
    let replay = ["run", &file(""), "--headless", "--replay", &file("version-2.recording"), "--ticks", "2000"];
    assert_eq!(
        project.succeed(&[&replay[..], &["--print", "[game.log, ['{pulls}']]"]].concat()),
        "[[\"joined 2\"],[\"2\"]]\n"
    );
}
