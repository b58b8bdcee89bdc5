//! Code that waits, functions as values and suspended scenes, through edits, saves and rewinds.

use fastrand::Rng;

use crate::harness::Version;

/// `body` is a handler's. The game is edited or updated after `ticks`, and then plays on to its end.
fn log_after(body: &str, ticks: usize, edit: (&str, &str)) -> (String, Vec<String>) {
    let before = format!(
        "script \"async fn later(n: int) -> int {{ await wait(1); n }}\"\n\
         Scene s {{ field log string; on start \"{body}\" }}"
    );
    assert!(before.contains(edit.0));
    let (after, played) = (before.replace(edit.0, edit.1), || Version::of(&before).ticked(ticks));
    let [(edited, lost), (updated, lost_in_save)] = [played().edit(&after), played().update(&after)];
    let [log, log_from_save] = [edited, updated].map(|version| version.ticked(600).show("{log}"));
    assert_eq!((&log, &lost), (&log_from_save, &lost_in_save), "{after}");
    (log, lost)
}

#[test]
fn code_goes_on_from_the_same_wait_after_an_edit() {
    let body = "var n = 1; log += 'a'; await wait(1); n += 1; log += 'b'; await wait(1); log += 'c{n}{await later(n)}'";
    for (edit, log) in [
        (("'c", "'C"), "abC22"),
        (("log += 'a';", "await wait(9); log += 'x'; await wait(1);"), "abc22"),
        (("log += 'a'; await wait(1);", ""), "abc22"),
        (("var n = 1", "let m = 7; var n = m - 6"), "abc22"),
        (("await wait(1); log += 'c", "await wait(1); log += '!'; log += 'c"), "ab!c22"),
        (("log += 'b'; await wait(1)", "log += 'b'; await wait(2)"), "abc22"),
        (("await wait(1); n }", "await wait(1); -n }"), "abc2-2"),
    ] {
        assert_eq!(log_after(body, 90, edit), (log.to_owned(), Vec::new()), "{edit:?}");
    }
}

#[test]
fn code_whose_wait_is_gone_begins_again_and_says_so() {
    let (log, lost) =
        log_after("log += 'a'; await wait(1); log += 'b'", 30, ("await wait(1); log += 'b'", "log += 'z'"));
    assert!(log == "aaz" && matches!(&lost[..], [loss] if loss.contains("begins again")), "{log} {lost:?}");
}

#[test]
fn a_deleted_wait_or_function_does_not_turn_into_its_neighbour() {
    let body = "await later(1); log += 'a'; await later(2); await later(3); log += 'b'";
    let (log, lost) = log_after(body, 90, ("await later(2); ", ""));
    assert_eq!((log.as_str(), lost.len()), ("aab", 1));

    let content =
        "Scene s { field all \"list<fn() -> int>\"; on start \"all.push(|| 1); all.push(|| 2); all.push(|| 3)\" }";
    let (mut edited, lost) = Version::of(content).edit(&content.replace("all.push(|| 2); ", ""));
    assert_eq!((edited.show("{all.map(|f| f())}").as_str(), lost.len()), ("[1, 3]", 1));
}

#[test]
fn a_renamed_variable_keeps_its_value_and_a_changed_new_one_is_not_made_up() {
    let body = "var gold = 0; gold = 50; await wait(1); log += '{gold}'";
    assert_eq!(log_after(body, 10, ("gold", "coins")), ("50".to_owned(), Vec::new()));
    let (log, lost) =
        log_after(body, 10, ("await wait(1); log += '", "var gems = 0; gems = 2; await wait(1); log += '{gems} "));
    assert_eq!((log.as_str(), lost.len()), ("2 50", 1));
}

#[test]
fn code_that_must_begin_again_waits_while_it_rests() {
    let content = "Scene s { field n int; on start \"await wait(1); n = 1\" }\nScene other";
    let edited = content.replace("await wait(1); n = 1", "n = count(Entity) + 5");
    let (resting, _) = Version::of(content).play("push_scene(other)").edit(&edited);
    let (mut restored, lost) = resting.ticked(9).update(&edited);
    assert_eq!((restored.show("{s.n}").as_str(), lost), ("0", Vec::new()));
    assert_eq!(restored.play("pop_scene()").ticked(2).show("{n}"), "5");
}

#[test]
fn a_record_inside_another_stays_itself_when_one_is_put_before_it() {
    let content = "class Step extends=Record { field n int }\nclass Card extends=Record { field parts list<Step> }\n\
               Card c { parts { Step { n 1 }; Step { n 2 } } }\nScene s { field pick Step? }";
    let (played, edited) = (
        || Version::of(content).play("pick = c.parts[1]"),
        content.replace("Step { n 1 }", "Step { n 7 }; Step { n 1 }"),
    );
    for (mut version, _) in [played().edit(&edited), played().update(&edited)] {
        assert_eq!(version.show("{pick?.n} {c.parts.map(|step| step.n)}"), "2 [7, 1, 2]");
    }
}

#[test]
fn a_function_in_a_field_runs_the_edited_code_with_what_it_took() {
    let content = "Scene s { field f \"fn(int) -> int\" default=\"|n| n\"; on start \"let k = 5; f = |n| n + k\" }";
    let (played, edited) = (|| Version::of(content).ticked(1), content.replace("n + k", "n * k").replace("= 5", "= 6"));
    for (mut version, lost) in [played().edit(&edited), played().update(&edited)] {
        assert_eq!((version.show("{f(3)}").as_str(), lost), ("15", Vec::new()));
    }
}

#[test]
fn an_edit_reaches_a_suspended_scene_and_leaves_it_asleep() {
    let content = "class Ant extends=Entity { field age int; field size int default=1; on tick \"age += 1\" }\n\
                   Scene s { field back int; Ant old; on start \"await wait(1); back = 1\" }\nScene other";
    let edited = content
        .replace("Ant old", "Ant old; Ant new")
        .replace("default=1", "default=2")
        .replace("back = 1", "back = 2");
    let played = || Version::of(content).ticked(9).play("push_scene(other)").ticked(5);
    for (version, lost) in [played().edit(&edited), played().update(&edited)] {
        let mut version = version.ticked(100);
        assert_eq!((version.show("{count(Ant)}").as_str(), lost), ("0", Vec::new()));
        let shown = version.play("pop_scene()").ticked(60).show("{old.age} {new.age} {old.size} {back}");
        assert_eq!(shown, "70 60 2 2");
    }
}

/// Statements that wait in every way, each with a number of its own.
fn statements(dice: &mut Rng, depth: usize, made: &mut usize) -> Vec<String> {
    let mut statement = |dice: &mut Rng| {
        *made += 1;
        let (n, seconds) = (*made, f64::from(dice.u8(..6)) / 30.0);
        let mut inner = |dice: &mut Rng| statements(dice, depth - 1, made).join("\n");
        match dice.usize(..if depth == 0 { 6 } else { 10 }) {
            0 => format!("await wait({seconds}); log.push({n})"),
            1 => format!("sum += {n} * await later(sum % 7, {seconds}); log.push(sum)"),
            2 => format!("log.push({n} + (await beat).count)"),
            3 => format!("await until(game.tick_count % {} == 0); log.push({n})", 2 + n % 5),
            4 => format!("log.push({n} + await first_of(wait({seconds}), beat, later({n}, 0.1)))"),
            5 => format!(
                "let (a{n}, b{n}) = await all_of(later({n}, {seconds}), later(sum, 0.05)); log.push(a{n} - b{n})"
            ),
            6 => format!("for i{n} in 0..2 {{\n{}\nlog.push(i{n})\n}}", inner(dice)),
            7 => format!("if random() < 0.5 {{\n{}\n}} else {{\n{}\n}}", inner(dice), inner(dice)),
            8 => format!("start {{\nvar sum = {n}\n{}\nlog.push(sum)\n}}", inner(dice)),
            _ => format!("for item{n} in [sum, {n}] {{\n{}\nlog.push(item{n})\n}}", inner(dice)),
        }
    };
    (0..dice.usize(1..4)).map(|_| statement(dice)).collect()
}

fn game_with(code: &str) -> String {
    format!(
        "event beat {{ field count int }}\n\
         script \"async fn later(n: int, seconds: float) -> int {{ await wait(seconds); n }}\"\n\
         Scene s {{\nfield log list<int>\nevery 0.15 \"emit beat(game.tick_count)\"\n\
         every 0.5 \"\"\"\nvar sum = 1\n{code}\nlog.push(sum)\n\"\"\"\n}}"
    )
}

#[test]
fn any_waiting_code_goes_on_alike_after_a_save_an_edit_and_an_update() {
    let mut waited = 0;
    for seed in 0..40 {
        let mut dice = Rng::with_seed(seed);
        let code = statements(&mut dice, 2, &mut 0).join("\n");
        let (content, ticks) = (game_with(&code), dice.usize(31..70));
        let played = || Version::of(&content).ticked(ticks);
        let mut whole = played().ticked(60);
        waited += played().game.halted().tasks().count();

        let restored = played().update(&content).0.ticked(60);
        assert_eq!(restored.game.world().hash(), whole.game.world().hash(), "seed {seed}: {content}");

        // These move every wait and every variable, and change nothing that the game does.
        let padding = |(at, line): (usize, &str)| {
            if dice.bool() {
                format!("let _pad{at} = 'x'; if sum < -9999999 {{ await wait(7) }}\n{line}\n")
            } else {
                format!("{line}\n")
            }
        };
        let edited = game_with(&code.lines().enumerate().map(padding).collect::<String>());
        for (version, lost) in [played().edit(&edited), played().update(&edited)] {
            assert_eq!(
                (version.ticked(60).show("{log}"), lost),
                (whole.show("{log}"), Vec::new()),
                "seed {seed}: {edited}"
            );
        }
    }
    assert!(waited > 20, "only {waited} tasks were waiting");
}

#[test]
fn a_rewind_keeps_waiting_code() {
    let code = statements(&mut Rng::with_seed(3), 3, &mut 0).join("\n");
    let project = crate::harness::Project::with(&[("game.kdl", &format!("Game {{ start s }}\n{}", game_with(&code)))]);
    let mut game = project.console(&[]);
    game.send("step 400");
    let before = (game.status("hash"), game.eval("log"));
    game.send("rewind 3.3");
    assert_eq!((game.status("hash"), game.eval("log")), before);
}
