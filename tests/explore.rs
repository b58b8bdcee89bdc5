//! `explore` finds faults that are planted in games, and writes Tests that show them.

use crate::harness::{Project, files_in};

fn copy_of(sample: &str) -> Project {
    let project = Project::with(&[]);
    for (name, text) in files_in(sample) {
        project.write(&name, text);
    }
    project
}

/// Explores, and then runs the Tests that were written. Gives those, and what `test` says.
fn explored(project: &Project, flags: &[&str], status: i32, test: &str) -> (String, String) {
    let found = project.run(&[&["explore"], flags].concat());
    assert_eq!(found.status, status, "{}{}", found.out, found.err);
    project.write("found.kdl", &found.out);
    let tested = project.run(&["test", "--filter", test]);
    assert_eq!(tested.status, status, "{}{}", found.out, tested.err);
    (found.out, tested.err)
}

#[test]
fn an_error_behind_three_steps_of_a_menu_is_found_and_cut_to_those() {
    let game = r#"Game { start safe }
        Scene safe {
            field right int
            field loot list<int>
            script "fn dial(digit: int) { right = if digit == [3, 1, 2][right] { right + 1 } else { 0 }; if right == 3 { print(loot[0]) } }"
            Row pad {
                Button one { on click "dial(1)" }
                Button two { on click "dial(2)" }
                Button three { on click "dial(3)" }
            }
        }"#;
    let project = Project::with(&[("game.kdl", game)]);
    let (test, told) = explored(&project, &["--ticks", "20000"], 1, "error_");
    assert!(
        told.contains("loot[0]")
            && test.contains("seed 0\n    click pad.three\n    click pad.one\n    click pad.two\n    step 1\n}")
            && test.lines().count() < 24,
        "{test}"
    );
    assert_eq!(project.run(&["explore", "--ticks", "20000"]).out, test);
}

#[test]
fn a_hero_who_is_not_put_back_falls_out_of_the_platformer() {
    let project = copy_of("content/templates/2d");
    assert_eq!(project.succeed(&["explore", "--ticks", "10000"]), "");
    project.edit("game.kdl", "position.y < -10", "position.y > 1000");
    let (test, told) = explored(&project, &["--ticks", "10000"], 1, "fall_");
    assert!(test.contains("tilt run") && told.contains("air_time"), "{test}{told}");
}

#[test]
fn a_goal_is_reached_by_a_test_that_passes() {
    let project = copy_of("content/templates/2d");
    let (test, _) = explored(&project, &["--reach", "count(Coin) == 0"], 0, "reach_");
    assert!(test.contains("jump"), "{test}");
    explored(&copy_of("content/templates/cards"), &["--reach", "rival.health < 8"], 0, "reach_");
}

#[test]
fn a_goal_that_is_out_of_reach_or_misspelt_fails() {
    let project = copy_of("content/templates/2d");
    for (goal, words) in [("hero.position.y > 50", "never met"), ("heor.position.y > 5", "`heor`")] {
        let outcome = project.run(&["explore", "--ticks", "2000", "--reach", goal]);
        assert!(outcome.status == 1 && outcome.out.is_empty() && outcome.err.contains(words), "{}", outcome.err);
    }
}

#[test]
fn each_template_is_a_game_with_a_save_folder_of_its_own() {
    for template in ["3d", "2d", "cards", "online"] {
        let project = Project::with(&[]);
        project.succeed(&["new", ".", "--template", template]);
        assert!(project.read("game.kdl").contains("save_name my-game"), "{}", project.read("game.kdl"));
        assert!(project.succeed(&["test"]).contains("ok "));
    }
}
