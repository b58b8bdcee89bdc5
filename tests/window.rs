//! Real windows under Xvfb, worked with real keys and a real pointer.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::harness::{Console, Project, wait_until};

struct Display {
    server: Child,
    name: String,
}

impl Display {
    fn start() -> Self {
        let mut command = Command::new("Xvfb");
        command.args(["-displayfd", "1", "-screen", "0", "800x600x24", "-nolisten", "tcp", "-noreset"]);
        let mut server =
            command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("`./x test` installs Xvfb");
        let number = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { server, name: format!(":{number}") }
    }

    fn xdotool(&self, line: &str) -> bool {
        Command::new("xdotool").args(line.split(' ')).env("DISPLAY", &self.name).output().unwrap().status.success()
    }

    fn play(&self, project: &Project) -> Console {
        let mut command = project.command(&["run", "--console", "--size", "400x300"]);
        command.env("DISPLAY", &self.name);
        Console::of(command, project)
    }

    fn focus(&self, title: &str) {
        wait_until("the window is there", || {
            self.xdotool(&format!("search --onlyvisible --name {title} windowfocus --sync"))
        });
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        let _ = Command::new("kill").arg(self.server.id().to_string()).status().and_then(|_| self.server.wait());
    }
}

#[test]
fn the_starter_is_played_edited_rewound_and_restarted_in_a_window() {
    let (display, project) = (Display::start(), Project::starter());
    let mut game = display.play(&project);
    display.focus("Meadow");
    display.xdotool("keydown w");
    game.await_true("game.score > 0");
    display.xdotool("keyup w");
    game.await_true("ahead.value == 0");

    project.edit("meadow.kdl", "'Gems {game.score}'", "'Jewels {game.score}'");
    game.await_true("hud.text.starts_with('Jewels') and game.score > 0");

    game.await_true("game.tick_count > 120");
    let tick = game.eval("game.tick_count");
    display.xdotool("key F6");
    game.await_true(&format!("game.tick_count < {tick}"));
    game.await_true(&format!("game.tick_count > {tick} and game.score > 0"));
    display.xdotool("key F5");
    game.await_true("game.score == 0 and count(Gem) == 10");

    game.send("do for gem in all(Gem) { gem.position = ball.position }");
    game.await_true("state == .won");
    let best = game.eval("game.best");
    assert!(game.log().lines().filter(|line| !line.starts_with("reloaded")).count() <= 1, "{}", game.log());
    assert_eq!(game.quit(), 0);
    assert_eq!(display.play(&project).eval("game.best"), best);
    assert_eq!(project.succeed(&["run", "--headless", "--print", "game.best"]), "0\n");
}

const CLICKS: &str = r#"Game { title "Clicks"; start a; field log string }
Action tap { key space mouse_left }
Scene a {
    on press "game.log += 'p'"
    on release "game.log += 'r'"
    Camera { position 0 0 3 }
    Entity { on click "game.log += 'E'"; Entity { Model } }
    Button { text "Press"; size 300 100; on click "game.log += 'B'"; colr 1 }
}"#;

#[test]
fn a_game_with_errors_waits_and_then_takes_taps_and_clicks() {
    let (display, project) = (Display::start(), Project::with(&[("game.kdl", CLICKS)]));
    let mut game = display.play(&project);
    assert_eq!(game.ask("eval 1")["ok"], false);
    project.edit("game.kdl", "colr", "color");
    display.focus("Clicks");
    display.xdotool("key --delay 0 space");
    game.await_true("game.log == 'pr'");
    display.xdotool("search --name Clicks mousemove --window %1 60 25 click 1");
    game.await_true("game.log == 'prB'");
    display.xdotool("search --name Clicks mousemove --window %1 200 150 click 1");
    game.await_true("game.log == 'prBEpr' and game.pointer == vec2(0.5)");
}
