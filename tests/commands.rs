//! The command line, from outside.

use serde_json::{Value, json};

use crate::harness::{MINIMAL_GAME, Project, finish};

fn with_scene(objects: &str) -> Project {
    Project::with(&[("game.kdl", &format!("Game {{ start a; script_budget 10000 }}\nScene a {{\n{objects}\n}}\n"))])
}

#[test]
fn new_writes_a_clean_game_and_never_writes_over_one() {
    let project = Project::starter();
    project.succeed(&["check", "--deny-warnings"]);
    project.succeed(&["fmt", "--check"]);
    assert!(project.succeed(&["test"]).ends_with("5 passed, 0 failed\n"));
    project.write("game.kdl", "mine");
    assert_eq!((project.run(&["new", "."]).status, project.read("game.kdl").as_str()), (2, "mine"));
}

#[test]
fn what_is_missing_gets_one_sentence() {
    let (empty, game) = (Project::with(&[]), Project::with(&[("game.kdl", MINIMAL_GAME)]));
    let mut no_adapter = game.command(&["run", "--headless", "--screenshot", "a.png"]);
    no_adapter
        .env("VK_ICD_FILENAMES", "none")
        .env("VK_DRIVER_FILES", "none")
        .env("__EGL_VENDOR_LIBRARY_FILENAMES", "none");
    for (outcome, status, words) in [
        (empty.run(&["run"]), 1, "lindwurm new"),
        (empty.run(&["check"]), 1, "no Game"),
        (empty.run(&["check", "nowhere"]), 2, "`nowhere`"),
        (game.run(&["run"]), 2, "no display"),
        (game.run(&["run", "--headless", "--scene", "b"]), 2, "`case_start`"),
        (finish(no_adapter), 2, "no GPU adapter"),
    ] {
        assert_eq!((outcome.status, outcome.err.lines().count()), (status, 1), "{}", outcome.err);
        assert!(outcome.err.contains(words), "{}", outcome.err);
    }
}

#[test]
fn a_screenshot_replaces_an_earlier_one_and_no_picture_of_the_makers() {
    let project = with_scene("");
    image::RgbImage::new(2, 2).save(project.root.join("sketch.png")).unwrap();
    let status = |file| project.run(&["run", "--headless", "--size", "16x16", "--screenshot", file]).status;
    assert_eq!([status("shot.png"), status("shot.png"), status("sketch.png")], [0, 0, 2]);
}

#[test]
fn the_log_times_compiling_and_ticks() {
    let project = with_scene("");
    let mut command = project.command(&["run", "--headless", "--ticks", "1"]);
    command.env("LINDWURM_LOG", "debug");
    let log = finish(command).err;
    assert!(
        ["compile", "validate", "tick"].iter().all(|span| log.contains(span)) && log.contains("time.busy"),
        "{log}"
    );
}

#[test]
fn a_diagnostic_shows_its_source_and_is_json_too() {
    let project = with_scene("    Entity { on tick \"/* é */ positon.x = 1\" }");
    let expected = "\
error[unknown-name]

  × there is no `positon` here
   ╭─[game.kdl:3:31]
 3 │     Entity { on tick \"/* é */ positon.x = 1\" }
   ·                               ───────
   ╰────
  help: did you mean `position`?
";
    let text = project.run(&["check"]);
    assert!(text.err.starts_with(expected) && text.status == 1, "{}", text.err);
    let found: Value = serde_json::from_str(&project.run(&["check", "--format", "json"]).out).unwrap();
    assert_eq!(
        [&found["code"], &found["file"], &found["line"], &found["column"]],
        [&json!("unknown-name"), &json!("game.kdl"), &json!(3), &json!(31)]
    );
    assert_eq!(
        found["fix"],
        json!([{ "file": "game.kdl", "line": 3, "column": 31, "end_line": 3, "end_column": 38, "text": "position" }])
    );
}

#[test]
fn fix_mends_habits_and_keeps_the_files_encoding() {
    let project = with_scene("");
    let file = |body: &str| {
        lindwurm_vfs::Encoding::Utf16Le.encode(&format!("// é\r\nclass A extends=Entity {{\r\n{body}\r\n}}\r\n"))
    };
    project.write("a.kdl", file("visible true; scale .5\r\nModel { tint #ff8800 }\r\non tick \"let a = 1; if a = 1 && visible { a += 1; print(a) } elif paused { print(null) }\""));
    project.succeed(&["check", "--fix"]);
    let mended = file(
        "visible #true; scale 0.5\r\nModel { tint \"#ff8800\" }\r\non tick \"var a = 1; if a == 1 and visible { a += 1; print(a) } else if paused { print(none) }\"",
    );
    assert_eq!(std::fs::read(project.root.join("a.kdl")).unwrap(), mended);
}

#[test]
fn many_errors_are_summarised_and_users_text_stays_text() {
    let project = with_scene(&"Entity { nonsense 1 }\n".repeat(500));
    let outcome = project.run(&["check"]);
    assert!(outcome.err.contains("480 unknown-field") && outcome.err.lines().count() < 250, "{}", outcome.err);
    let project = with_scene(r#"on start "print('\u{1b}[2J'); fail('\u{1b}]0;')""#);
    let outcome = project.run(&["run", "--headless"]);
    assert!(outcome.status == 1 && outcome.err.contains("[2J") && !outcome.err.contains('\u{1b}'), "{}", outcome.err);
}

#[test]
fn a_run_time_error_is_told_once_with_its_call_stack_and_the_game_goes_on() {
    let project = with_scene(
        "field ticks int\non tick \"ticks += 1\"\nEntity { on tick \"outer()\" }\nEntity { on tick \"while true { }\" }",
    );
    project.write("code.wurm", "fn outer() { inner([]) }\nfn inner(items: list<int>) { print(items[2]) }");
    let outcome = project.run(&["run", "--headless", "--ticks", "9", "--print", "ticks"]);
    assert_eq!(
        (outcome.status, outcome.out.as_str(), outcome.err.matches("error[run-time]").count()),
        (1, "9\n", 2),
        "{}",
        outcome.err
    );
    for words in [
        "index 2",
        "code.wurm:2:36",
        "code.wurm:1:14",
        "called from `outer`",
        "game.kdl:5:19",
        "script_budget",
        "game.kdl:6",
    ] {
        assert!(outcome.err.contains(words), "no {words} in {}", outcome.err);
    }
}

#[test]
fn a_failed_test_says_what_stood_in_its_way() {
    let game = r#"Game { start s }
        Action go
        Scene s { field n int; on press "n += 1"; Button off { enabled #false }; Button on_; Dialog ask }
        Test a { click off }
        Test b { do "ask.open()"; click on_ }
        Test c { do "quit()"; step 9 }
        Test d { press go; expect "n == 1" }"#;
    let said = Project::with(&[("game.kdl", game)]).run(&["test", "--format", "json"]).out;
    let causes = ["is disabled", "behind the modal view `ask`", "quit in tick 1", "waiting for a `step`"];
    assert!(said.lines().count() == 4 && said.lines().zip(causes).all(|(line, cause)| line.contains(cause)), "{said}");
}

#[test]
fn a_game_that_hides_the_engines_fields_leaves_the_engines_code_alone() {
    let game = r#"Game { start s; field gravity float; field saves int }
        Scene s
        Test t { do "save('a'); delete_save('a'); save('a')"; step 1; expect "has_save('a') and game.saves == 0" }"#;
    assert!(Project::with(&[("game.kdl", game)]).succeed(&["test"]).contains("1 passed"));
}

#[test]
fn a_failed_expectation_shows_both_sides() {
    let project =
        Project::with(&[("game.kdl", &format!("{MINIMAL_GAME}Test sums {{ expect \"true and 1 + 1 == 3\" }}"))]);
    let outcome = project.run(&["test", "--format", "json"]);
    let message = "game.kdl:3:13: `1 + 1 == 3` is false: the left side is 2 and the right side is 3";
    assert_eq!(
        (outcome.status, serde_json::from_str::<Value>(&outcome.out).unwrap()),
        (1, json!({ "test": "sums", "passed": false, "message": message }))
    );
}

#[test]
fn classes_and_graphs_can_be_looked_at() {
    let project = Project::starter();
    assert!(project.succeed(&["schema", "Ball"]).contains("push: float = 26, at least 0"));
    let crate_class: Value = serde_json::from_str(&project.succeed(&["schema", "Crate", "--format", "json"])).unwrap();
    assert_eq!(
        (&crate_class["extends"], &crate_class["parts"][2]),
        (&json!("Block"), &json!({ "name": "body", "class": "Body" }))
    );
    let compiled = project.succeed(&["schema", "Gem", "--format", "xlml"]);
    std::fs::write(project.outside("gem.xlml"), &compiled).unwrap();
    assert!(
        compiled.contains("GetField")
            && project.succeed(&["inspect", &project.outside("gem.xlml")]).contains("on touch of Gem")
    );
    assert!(project.succeed(&["graph", "scene"]).contains("\"meadow\" -> \"Gem\" [label=\"contains 10\"]"));
    assert!(project.succeed(&["graph", "render"]).contains("tone_map_pass"));
}

#[test]
fn the_starter_is_heard_when_it_scores() {
    let project = Project::starter();
    let path = project.outside("heard.wav");
    let mut game = project.console(&["--audio-out", &path]);
    for line in ["step 30", "tilt ahead 1", "step 60"] {
        game.send(line);
    }
    assert_eq!(game.quit(), 0);
    let samples: Vec<i16> = hound::WavReader::open(path).unwrap().into_samples().map(Result::unwrap).collect();
    let loudest = |part: &[i16]| part.iter().map(|sample| sample.unsigned_abs()).max().unwrap();
    assert!(loudest(&samples[..samples.len() / 3]) == 0 && loudest(&samples) > 2000);
}

#[test]
fn a_beginners_slips_get_the_help_that_fits() {
    let text = r#"Game { start s }
        Scene s { field gold int; Entity hero; Label { text "Gold {gold}" }; Entity { Model { color 1 0 0 }; look_at 0 0 0 } }
        class F extends=Entity { on tick "print(hero)"; on start "print(game.scene.gold)"; on reload "wait(1)" }
        UnionMesh m { pieces { mesh cube; color 1 0 0 } }"#;
    let reports = crate::harness::compile([("game.kdl", text)]).reports();
    let wanted = ["`tint`", "is a method", "part of the scene `s`", "`s.gold`", "`await`", "- { mesh", "bind text"];
    let helps: Vec<_> = reports.iter().filter_map(|report| report.help.as_ref()).collect();
    assert!(
        helps.len() == wanted.len() && helps.iter().zip(wanted).all(|(help, wanted)| help.contains(wanted)),
        "{helps:#?}"
    );
}

#[test]
fn no_output_overwrites_a_source() {
    let files = [("game.kdl", "Game { start a }\nScene a\n"), ("notes.txt", "mine"), ("rules.wurm", "const N = 1\n")];
    let project = Project::with(&files);
    let flags: [&[&str]; 5] = [
        &["run", "--headless", "--record"],
        &["run", "--headless", "--audio-out"],
        &["run", "--headless", "--screenshot"],
        &["pack", "--output"],
        &["export", "--output"],
    ];
    for (name, text) in files {
        for flags in flags {
            assert_eq!(project.run(&[flags, &[name]].concat()).status, 2, "{flags:?} {name}");
        }
        assert_eq!(project.console(&[]).ask(&format!("save {name}"))["ok"], false);
        assert_eq!(project.read(name), text);
    }
}

#[test]
fn a_failed_write_to_standard_output_fails_the_command() {
    let project = Project::starter();
    for arguments in [&["convert", "game.kdl", "--to", "xlml"][..], &["schema"], &["run", "--headless", "--print", "1"]]
    {
        let mut command = project.command(arguments);
        command.stdout(std::fs::File::create("/dev/full").unwrap());
        let outcome = crate::harness::finish(command);
        assert!(outcome.status == 2 && outcome.err.contains("standard output"), "{arguments:?}: {}", outcome.err);
    }
}

#[test]
fn a_loop_of_a_test_ends_and_a_shared_step_that_fails_is_shown() {
    let project = Project::with(&[(
        "game.kdl",
        r#"Game { start s }
        Scene s { field n int default=3 }
        Test small abstract=#true { expect "n < 2" }
        Test shared { repeat 2 { if "n > 0" { run small } } }
        Test endless { while "n > 0" within=0.5 { expect "n == 3" } }"#,
    )]);
    let told = project.run(&["test"]).err;
    for words in ["still holds after 0.5 s", "the left side is 3", "this step fails", "expect \"n < 2\""] {
        assert!(told.contains(words), "{words}: {told}");
    }
}
