//! Edits on disk, taken into a running game.

use std::io::Write;
use std::time::Duration;

use serde_json::json;

use crate::harness::{Console, Project, wait_until};

const GAME: &str = r#"Game { title "Live"; start yard; field reloads int; on reload "reloads += 1" }
script "struct Stats { hp: int = 10, mp: int = 5 }"
class Guard extends=Entity {
    field worth int default=10
    field age int
    field beats int
    field stats Stats
    field starts int
    on start "starts += 1"
    on tick "age += 1"
    every 1 "beats += 1"
    state calm { goto angry after=0.05 }
    state angry
}
Scene yard {
    Guard ann
    Guard bob { worth 99 }
    Guard { position 1 0 0 }
    Guard { position 2 0 0 }
    Entity ball { position 0 50 0; Collider { shape sphere }; Body }
}
"#;

fn started() -> (Project, Console) {
    let project = Project::with(&[("game.kdl", GAME)]);
    let mut game = project.console(&[]);
    game.send("step 30");
    (project, game)
}

/// Makes several replacements in one save, and waits for it to land.
fn reload(project: &Project, game: &mut Console, edits: &[(&str, &str)]) {
    let (before, text) = (game.status("reloads"), project.read("game.kdl"));
    project.edit("game.kdl", &text, &edits.iter().fold(text.clone(), |text, (old, new)| text.replace(old, new)));
    wait_until("it reloads", || {
        assert!(!game.log().contains("the last good version runs on"), "{}", game.log());
        game.status("reloads") != before
    });
}

#[test]
fn an_edited_value_reaches_all_that_get_it_from_there_and_nothing_else_moves() {
    let (project, mut game) = started();
    game.send("do spawn(Guard); spawn(Guard, worth: 7); ann.stats.hp = 1");
    let velocity = game.eval("ball.body.velocity");
    reload(
        &project,
        &mut game,
        &[("default=10", "default=20"), ("mp: int = 5", "mp: int = 6"), ("shape sphere", "shape box")],
    );
    assert_eq!(game.eval("all(Guard).map(|guard| guard.worth)"), json!([20, 99, 20, 20, 20, 7]));
    assert_eq!(game.eval("[ann.age, ann.starts, ann.stats.hp, ann.stats.mp, game.reloads]"), json!([30, 1, 1, 6, 1]));
    assert_eq!((game.eval("ann.state"), game.eval("ball.body.velocity")), (json!("angry"), velocity));
    assert!(game.log().contains("reloaded `Guard`, `Stats` and `yard` in "), "{}", game.log());
}

#[test]
fn was_carries_a_class_a_field_and_an_object_through_their_renaming() {
    let (project, mut game) = started();
    game.send("do spawn(Guard).age = 500");
    let renamings = [
        ("Guard", "Sentry"),
        ("extends=Entity", "extends=Entity was=Guard"),
        ("age +=", "years +="),
        ("field age int", "field years int was=age"),
        ("Sentry ann", "Sentry anna was=ann"),
    ];
    reload(&project, &mut game, &renamings);
    assert_eq!(game.eval("[anna.years, anna.starts, all(Sentry)[4].years, count(Sentry)]"), json!([30, 1, 500, 5]));
}

#[test]
fn a_timer_keeps_its_count_when_another_is_put_before_it_or_its_code_is_edited() {
    let (project, mut game) = started();
    reload(&project, &mut game, &[("every 1 \"beats += 1\"", "every 2 \"worth = 0\"\n    every 1 \"beats += 5\"")]);
    game.send("step 30");
    assert_eq!(game.eval("[ann.beats, ann.worth]"), json!([5, 10]));
}

#[test]
fn what_is_gone_gives_way_to_what_is_authored() {
    let (project, mut game) = started();
    game.send("do bob.despawn()");
    game.send("step 1");
    let edits = [
        ("goto angry", "goto wild"),
        ("state angry", "state wild"),
        ("field age int", "field age float default=0.5"),
        ("Guard ann", "Guard cal\n    Guard ann"),
    ];
    reload(&project, &mut game, &edits);
    assert_eq!(game.eval("'{ann.state} {ann.age} {cal.starts} {alive(bob)}'"), "calm 0.5 1 false");
    assert!(game.log().contains("not kept: ") && game.log().contains("`angry`"), "{}", game.log());
}

#[test]
fn unnamed_objects_are_followed_when_they_are_reordered_and_edited() {
    let (project, mut game) = started();
    game.send("do for guard in all(Guard) { guard.age = int(guard.position.x) }");
    let swapped = "Guard { position 2 0 0; worth 3; on tick \"beats = 1\" }\n    Guard { position 9 0 0 }\n    Guard { position 1 0 0 }";
    reload(&project, &mut game, &[("Guard { position 1 0 0 }\n    Guard { position 2 0 0 }", swapped)]);
    assert_eq!(
        game.eval("all(Guard).slice(2).map(|g| [int(g.position.x), g.age, g.worth])"),
        json!([[1, 1, 10], [2, 2, 3], [9, 0, 10]])
    );
}

#[test]
fn while_content_is_broken_the_last_good_version_runs_and_answers() {
    let (project, mut game) = started();
    project.edit("game.kdl", "field age int", "field agee string");
    game.await_error();
    game.send("step 1");
    assert_eq!(game.eval("ann.age + 1"), 32);
    project.edit("game.kdl", "field agee string", "field age int default=1");
    game.await_true("ann.age == 1");
    assert_eq!(game.status("diagnostics"), json!([]));
}

#[test]
fn every_way_of_saving_arrives_whole() {
    let (project, mut game) = started();
    let (path, text) = (project.root.join("game.kdl"), GAME.replace("99", "1"));
    // The first half is a whole game without its objects.
    let (half, mut slowly) = (text.find("    Guard ann").unwrap(), std::fs::File::create(&path).unwrap());
    write!(slowly, "{}}}", &text[..half]).unwrap();
    std::thread::sleep(Duration::from_millis(50));
    std::os::unix::fs::FileExt::write_all_at(&slowly, &text.as_bytes()[half..], half as u64).unwrap();
    drop(slowly);
    game.await_true("bob.worth == 1");

    std::fs::rename(&path, project.root.join("game.kdl~")).unwrap();
    std::thread::sleep(Duration::from_millis(50));
    project.write("game.kdl", GAME.replace("99", "2"));
    game.await_true("bob.worth == 2");

    for n in 0..50 {
        project.write(&format!("new/folder/{n}.wurm"), format!("const N{n} = {n}"));
    }
    game.await_true("N0 + N49 == 49");
    std::fs::rename(project.root.join("new"), project.root.join("moved")).unwrap();
    project.write("moved/folder/7.wurm", "const N7 = 70");
    game.await_true("N7 == 70");

    project.edit("game.kdl", "Guard ann", "Guard ann { Model { mesh \"late.obj\" } }");
    game.await_error();
    project.write("late.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    game.await_true("ann.model.mesh != cube");

    std::fs::remove_dir_all(project.root.join("moved")).unwrap();
    wait_until("the removal is believed", || game.ask("eval N7")["ok"] == false);
    assert_eq!(game.eval("[ann.age, ann.starts]"), json!([30, 1]));
}

#[test]
fn memory_does_not_grow_over_hundreds_of_reloads() {
    let (project, mut game) = started();
    let mut resident_after = |rounds: std::ops::Range<usize>| {
        for round in rounds {
            let field = ["", "field extra list<int>"][round % 2];
            project.edit(
                "game.kdl",
                &project.read("game.kdl"),
                &GAME.replace("99", &round.to_string()).replace("    field age", &format!("{field}\n field age")),
            );
            game.await_true(&format!("bob.worth == {round}"));
        }
        let pages = std::fs::read_to_string(format!("/proc/{}/statm", game.process.id())).unwrap();
        pages.split(' ').nth(1).unwrap().parse::<usize>().unwrap() * 4096
    };
    let (warm, later) = (resident_after(100..300), resident_after(300..900));
    assert!(later < warm + (3 << 20), "it grew from {warm} to {later} bytes");
}

#[test]
fn check_watch_tells_of_each_edit() {
    let project = Project::with(&[("game.kdl", GAME)]);
    let watcher = Console::unasked(project.command(&["check", "--watch"]), &project);
    let await_said = |what: &str, times| wait_until(what, || watcher.log().matches(what).count() >= times);
    await_said("no errors", 1);
    project.edit("game.kdl", "worth 99", "wroth 99");
    await_said("did you mean `worth`?", 1);
    project.edit("game.kdl", "wroth", "worth");
    await_said("no errors", 2);
}

/// Plays a scene that is declared in `content`, edits it, and gives the session.
fn edited(content: &str, before: &[&str], edits: &[(&str, &str)]) -> (Project, Console) {
    let project = Project::with(&[("game.kdl", &format!("Game {{ start s; script_budget 1000 }}\n{content}\n"))]);
    let mut game = project.console(&[]);
    for line in before {
        drop(game.send(line));
    }
    reload(&project, &mut game, edits);
    (project, game)
}

#[test]
fn references_outlive_the_renaming_of_their_class() {
    let (_project, mut game) = edited(
        "class Ant extends=Entity { field n int; field friend Ant? }
         Scene s { Ant x; Ant y; field kinds list<class<Ant>>; field last Ant? }",
        &["do kinds = [Ant]; last = spawn(Ant, n: 3); x.friend = y; y.friend = x"],
        &[("Ant", "Bee"), ("extends=Entity", "extends=Entity was=Ant")],
    );
    assert_eq!(
        game.eval("[kinds == [Bee], last != none, x.friend == y, y.friend == x]"),
        json!([true, true, true, true])
    );
}

#[test]
fn values_outlive_the_reordering_of_their_types_and_a_chain_of_renamings() {
    let (_project, mut game) = edited(
        r#"enum Mood calm glad
           script "struct Pair { a: int = 1, b: int = 1 }"
           Scene s { field mood Mood; field pairs list<Pair> { default { - { a 1 } } }; field u int; field v int }"#,
        &["do mood = .glad; pairs.push(Pair(a: 5, b: 6)); u = 1; v = 2"],
        &[
            ("calm glad", "sad glad calm"),
            ("a: int = 1, b: int = 1", "b: int = 1, a: int = 1"),
            ("field u int; field v int", "field v int was=u; field w int was=v"),
        ],
    );
    assert_eq!((game.eval("mood"), game.eval("[pairs[1].a, v, w]")), (json!("glad"), json!([5, 1, 2])));
}

#[test]
fn references_to_a_removed_record_are_dropped_and_told_of() {
    let (_project, mut game) = edited(
        "class Item extends=Record\nItem axe\nItem bow\nScene s { field bag list<Item>; field held Item default=axe }",
        &["do bag = [axe, bow]; held = bow"],
        &[("Item bow", "")],
    );
    assert_eq!(game.eval("bag == [axe] and held == axe"), json!(true));
    assert!(game.log().contains("some of what `s.bag` referred to"), "{}", game.log());
}

#[test]
fn a_part_that_is_bound_no_more_takes_its_authored_value() {
    let (_project, mut game) = edited(
        r#"Scene s { Entity e { position 2 0 0 }; Entity f; bind e.position "vec3(1)" }"#,
        &[],
        &[("bind e.", "bind f.")],
    );
    assert_eq!(game.eval("[e.position.x, f.position.x]"), json!([2.0, 1.0]));
}

#[test]
fn steps_go_on_from_the_same_step_when_others_come_or_go() {
    let content = r#"Scene s { field log string
        state on { steps { do "log += 'a'"; wait 1; do "log += 'b'"; wait 1; do "log += 'c'"; wait 1; do "log += 'd'" } } }"#;
    let (added, removed) = (("steps {", "steps { wait 5; wait 6;"), (r#"do "log += 'a'"; wait 1;"#, ""));
    for (played, edit) in [("step 90", added), ("step 90", removed), ("step 400", added)] {
        let (_project, mut game) = edited(content, &[played], &[edit]);
        game.send("step 400");
        assert_eq!(game.eval("log"), json!("abcd"), "{played}, {edit:?}");
    }
}

#[test]
fn computed_durations_follow_edits() {
    let (_project, mut game) = edited(
        r#"Scene s { field n int; field long float default=100; after "long" "n += 1"; after "random() + 90" "n += 10" }"#,
        &["step 10"],
        &[("default=100", "default=2"), ("+ 90", "+ 1")],
    );
    game.send("step 200");
    assert_eq!(game.eval("n"), json!(11));
}

#[test]
fn a_handler_that_ran_too_long_runs_again_after_any_mend() {
    let content = r#"script "fn work() { for i in 0..5000 { } }"
        Scene s { field n int; on tick "work(); n += 1" }"#;
    for edit in [("0..5000", "0..5"), ("script_budget 1000", "script_budget 100000")] {
        let (_project, mut game) = edited(content, &["step 2"], &[edit]);
        game.send("step 2");
        assert_eq!(game.eval("n"), json!(2), "{edit:?}");
    }
}

#[test]
fn a_rewind_begins_from_the_past_as_it_was() {
    let content = r#"Scene s { field n int; field rate int default=1; on tick "n += rate" }"#;
    let (_project, mut game) = edited(content, &["step 60"], &[("default=1", "default=100")]);
    game.send("step 50");
    game.send("rewind 0.1");
    assert_eq!(game.eval("n"), json!(5060));

    let (_project, mut game) = edited(content, &["step 30", "do n = 0", "step 60"], &[("default=1", "default=2")]);
    game.send("rewind 0.5");
    assert_eq!(game.eval("n"), json!(90));
}

#[test]
fn clicks_in_one_tick_reach_their_objects_though_the_first_despawns() {
    let content = r#"Game { start s; field sum int }
        class Coin extends=Entity { field worth int; Model { mesh cube }; on click "game.sum += worth; despawn()" }
        Scene s { Coin { worth 1 }; Coin { worth 20 }; Coin { worth 300 } }"#;
    let project = Project::with(&[("game.kdl", content)]);
    let mut game = project.console(&[]);
    for line in &["click all(Coin)[0]", "click all(Coin)[1]", "step 1"] {
        drop(game.send(line));
    }
    assert_eq!(game.eval("game.sum"), json!(21));
}

#[test]
fn an_unnamed_record_stays_itself_when_another_is_put_before_it() {
    let (_project, mut game) = edited(
        "class Item extends=Record { field n int }\nItem { n 1 }\nItem { n 2 }\nScene s { field bag list<Item> }",
        &["do bag = [all(Item)[1]]"],
        &[("Item { n 1 }", "Item { n 0 }\nItem { n 1 }")],
    );
    assert_eq!((game.eval("bag[0].n"), game.eval("all(Item).map(|item| item.n)")), (json!(2), json!([0, 1, 2])));
}

#[test]
fn each_handler_is_timed_by_its_own_name() {
    let content = "Game { start a }\nScene a { Top; Top }\n\
        class Top extends=Entity { on tick \"position.x += 1\"; every 0.01 \"position.y += 1\" }";
    let driver = crate::harness::compile([("game.kdl", content)]);
    let mut game = lindwurm_runtime::Game::start(&driver.build().unwrap().program, Default::default());
    game.measure(true);
    game.tick();
    let names: Vec<_> = game.world().timing().unwrap().handlers.iter().map(|(name, _)| name.bare()).collect();
    assert!(
        matches!(names[..], [tick, timer] if tick.contains("Top") && tick.contains("tick") && timer != tick),
        "{names:?}"
    );
}

#[test]
fn every_field_remembers_that_spawn_gave_it() {
    let fields: String = (0..100).map(|n| format!("field f{n} int default=1\n")).collect();
    let content = format!("class Wide extends=Entity {{\n{fields}}}\nScene s");
    let (_project, mut game) = edited(&content, &["do spawn(Wide, f99: 7)"], &[("default=1", "default=2")]);
    assert_eq!(game.eval("[all(Wide)[0].f98, all(Wide)[0].f99]"), json!([2, 7]));
}

#[test]
fn a_rewind_is_exact_in_a_large_world() {
    let content = r#"class Speck extends=Entity
        Scene s { field n int; field rate int default=1; on tick "n += rate" }"#;
    let spawning = vec!["do for _ in 0..10 { spawn(Speck) }"; 2100];
    let (_project, mut game) =
        edited(content, &[&spawning[..], &["step 60"]].concat(), &[("default=1", "default=100")]);
    game.send("step 50");
    let hash = game.status("hash");
    game.send("rewind 0.1");
    assert_eq!((game.eval("n"), game.status("hash")), (json!(5060), hash));
}

#[test]
fn a_checkout_that_moves_objects_between_files_is_one_edit() {
    let (project, mut game) = started();
    let (classes, scene) = GAME.split_at(GAME.find("Scene yard").unwrap());
    project.write(".git/index.lock", "");
    project.write("game.kdl", format!("{classes}Scene yard"));
    // Longer than a removal is held back for its own sake.
    std::thread::sleep(Duration::from_millis(400));
    project.write("game.kdl", classes);
    project.write("yard.kdl", scene.replace("99", "98"));
    std::fs::remove_file(project.root.join(".git/index.lock")).unwrap();
    game.await_true("bob.worth == 98");
    assert_eq!((game.eval("[ann.age, ann.starts]"), game.status("reloads")), (json!([30, 1]), json!(1)));
}

#[test]
fn a_replaced_folder_and_linked_files_are_watched() {
    let project = Project::with(&[(".real/game.kdl", GAME)]);
    std::os::unix::fs::symlink(".real/game.kdl", project.root.join("game.kdl")).unwrap();
    let mut game =
        Console::of(project.command(&["run", "--headless", "--console", &project.outside("my game")]), &project);
    game.send("step 30");
    project.edit(".real/game.kdl", "99", "1");
    game.await_true("bob.worth == 1");

    project.write("../next/game.kdl", GAME.replace("99", "2"));
    std::fs::rename(&project.root, project.outside("last")).unwrap();
    std::fs::rename(project.outside("next"), &project.root).unwrap();
    game.await_true("bob.worth == 2");
    project.edit("game.kdl", "worth 2", "worth 3");
    game.await_true("bob.worth == 3 and ann.age == 30");
}

#[test]
fn a_log_that_is_being_written_holds_no_edit_back() {
    use std::io::Write;
    let project = Project::with(&[("game.kdl", "Game { start s }\nScene s { field old int }"), ("run.log", "")]);
    let (mut game, mut log) = (project.console(&[]), std::fs::File::create(project.root.join("run.log")).unwrap());
    writeln!(log, "a line").unwrap();
    project.edit("game.kdl", "old int", "new bool");
    crate::harness::wait_until("the edit is in", || {
        writeln!(log, "a line").unwrap();
        game.ask("eval new")["ok"] == true
    });
}
