//! Real windows under Xvfb, worked with real keys and a real pointer.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::harness::{Console, Project, in_repository, wait_until};
use crate::views::rects_of;

pub(crate) struct Display {
    server: Child,
    pub name: String,
}

impl Display {
    pub fn start() -> Self {
        let mut command = Command::new("Xvfb");
        command.args(["-displayfd", "1", "-screen", "0", "800x600x24", "-nolisten", "tcp", "-noreset"]);
        let mut server =
            command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("`./x test` installs Xvfb");
        let number = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { server, name: format!(":{number}") }
    }

    pub fn xdotool(&self, line: &str) -> bool {
        Command::new("xdotool").args(line.split(' ')).env("DISPLAY", &self.name).output().unwrap().status.success()
    }

    pub fn play(&self, project: &Project) -> Console {
        let mut command = project.command(&["run", "--console", "--size", "400x300"]);
        command.env("DISPLAY", &self.name);
        Console::of(command, project)
    }

    pub fn focus(&self, title: &str) {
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

/// A game of one file, in a window that has the keyboard.
fn in_focus(markup: &str, title: &str) -> (Display, Project, Console) {
    let (display, project) = (Display::start(), Project::with(&[("game.kdl", markup)]));
    let game = display.play(&project);
    display.focus(title);
    (display, project, game)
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
    assert!(
        game.log().lines().filter(|line| !line.starts_with("reloaded") && !line.starts_with("drawing")).count() <= 1,
        "{}",
        game.log()
    );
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

#[test]
fn a_key_that_is_held_as_a_menu_closes_steers_and_presses_nothing() {
    let markup = r#"Game { title "Held"; start a; field presses int }
        Axis walk { positive right }
        Action dash { key right }
        Scene a { on press "game.presses += 1"; Panel menu { Slider share } }"#;
    let (display, _project, mut game) = in_focus(markup, "Held");
    game.await_true("menu.share.focused");
    display.xdotool("keydown Right");
    game.await_true("menu.share.value > 0");
    assert_eq!(game.eval("walk.value"), 0.0);
    game.send("do menu.visible = false");
    game.await_true("walk.value == 1");
    display.xdotool("keyup Right");
    game.await_true("walk.value == 0 and game.presses == 0");
}

#[test]
fn an_interrupted_game_writes_what_it_still_owes() {
    let markup = r#"Game { title "Owed"; start a; field best int persist=#true }; Scene a"#;
    let (display, project) = (Display::start(), Project::with(&[("game.kdl", markup)]));
    let mut command = project.command(&["run", "--console", "--size", "64x64", "--record", &project.outside("run")]);
    command.env("DISPLAY", &display.name);
    let (mut game, obstacle) = (Console::of(command, &project), project.outside("data/lindwurm/game-owed"));
    std::fs::create_dir_all(project.outside("data/lindwurm")).unwrap();
    let _ = std::fs::remove_dir_all(&obstacle);
    std::fs::write(&obstacle, "").unwrap();
    game.send("do game.best = 42");
    wait_until("the write has failed", || game.log().contains("cannot be made"));
    std::fs::remove_file(obstacle).unwrap();
    Command::new("kill").args(["-INT", &game.process.id().to_string()]).status().unwrap();
    assert!(game.process.wait().unwrap().success());
    assert!(std::fs::exists(project.outside("run")).unwrap());
    assert_eq!(display.play(&project).eval("game.best"), 42);
}

#[test]
fn a_key_that_is_held_restores_once() {
    let markup = r#"Game { title "Quick"; start a; field restores int persist=#true }
        Action quick_load { key l }
        Scene a { on start "save('quick')"; on press "restore('quick')"; on restored "game.restores += 1" }"#;
    let (display, _project, mut game) = in_focus(markup, "Quick");
    game.await_true("has_save('quick')");
    display.xdotool("keydown l");
    game.await_true("game.restores > 1 or game.restores == 1 and game.tick_count > 30");
    assert_eq!(game.eval("game.restores"), 1);
}

impl Display {
    /// Moves the pointer to a place within a view, in 0..1, and then does what `then` says.
    pub fn point_at(&self, game: &mut Console, view: &str, (x, y): (f32, f32), then: &str) {
        wait_until(view, || !rects_of(game, view).is_empty());
        let [left, top, width, height] = rects_of(game, view)[0];
        let (x, y) = ((left + x * width) as u32, (top + y * height) as u32);
        assert!(self.xdotool(format!("getwindowfocus -f mousemove --window %1 {x} {y} {then}").trim_end()));
    }

    pub fn click(&self, game: &mut Console, view: &str) {
        self.point_at(game, view, (0.5, 0.5), "click 1");
    }
}

fn example(name: &str) -> Project {
    let project = Project::with(&[]);
    for file in in_repository("content/examples").join(name).read_dir().unwrap().map(Result::unwrap) {
        std::fs::copy(file.path(), project.root.join(file.file_name())).unwrap();
    }
    project
}

#[test]
fn the_settings_are_changed_with_mouse_and_keys_and_kept_after_quitting() {
    let (display, project) = (Display::start(), example("settings"));
    let mut game = display.play(&project);
    display.focus("Settings");
    display.click(&mut game, "tongue.later");
    game.await_true("game.language == german");

    display.xdotool("key Next");
    display.point_at(&mut game, "music.track", (0.9, 0.5), "mousedown 1");
    display.point_at(&mut game, "music.track", (0.25, 0.5), "mouseup 1");
    game.await_true("music_bus.player_volume == 0.25");
    display.xdotool("key Down Left Left");
    game.await_true("effects_bus.player_volume == 0.9 and menu.tabs.sound.effects.focused");

    display.xdotool("key Next Next Down Return");
    game.await_true("game.listening");
    display.xdotool("key j");
    game.await_true("jump.key == [.j] and not game.listening");
    display.xdotool("key Escape");
    game.await_true("not paused");
    display.xdotool("key j");
    game.await_true("hero.position.y > 0.5");

    display.xdotool("key Escape");
    game.await_true("paused");
    display.click(&mut game, "all(RepeaterItem)[0]");
    display.click(&mut game, "general.fullscreen");
    game.await_true("window.fullscreen");
    assert_eq!(game.quit(), 0);
    let kept = "'{game.language} {music_bus.player_volume} {effects_bus.player_volume} {game.fullscreen} {jump.key}'";
    assert_eq!(display.play(&project).eval(kept), "german 0.25 0.9 true [.j]");
}

const FORM: &str = r#"Game { title "Form"; start a; field leaks int }
Action any { key mouse_left w space down }
Scene a {
    on press "game.leaks += 1"
    Panel form {
        TextInput line { text "é" }
        List list { visible_rows 3; count 50 }
        Column pane { scrolls #true; size 0 60; Button near { text A }; Button far { text B } }
    }
}"#;

#[test]
fn typing_selecting_and_the_wheel_reach_views_and_not_the_game() {
    let (display, project, mut game) = in_focus(FORM, "Form");
    display.xdotool("key w space W shift+Left BackSpace x");
    game.await_true("form.line.text == 'éw x'");
    display.xdotool("key ctrl+a ctrl+x ctrl+v ctrl+v");
    game.await_true("form.line.text == 'éw xéw x'");
    display.point_at(&mut game, "form.line", (0.01, 0.5), "mousedown 1");
    display.point_at(&mut game, "form.line", (0.9, 0.5), "mouseup 1");
    display.xdotool("key z");
    game.await_true("form.line.text == 'z'");
    display.point_at(&mut game, "form.list", (0.5, 0.5), "click 5");
    game.await_true("form.list.scroll > 0");
    let before = rects_of(&mut game, "far")[0][1];
    display.point_at(&mut game, "form.pane", (0.5, 0.5), "click 5");
    wait_until("the pane has scrolled", || rects_of(&mut game, "far")[0][1] < before);
    assert_eq!(game.eval("game.leaks"), 0);

    let test = game.send("test again")["value"].take();
    let ending = "expect \"form.line.text == 'z' and form.list.scroll > 0\"\n}";
    project.write("again.kdl", format!("{}{ending}", test.as_str().unwrap().trim_end().trim_end_matches('}')));
    project.succeed(&["test"]);
}

const CRATE: &str = r#"Game { title "Yard"; start yard }
Scene yard {
    field notes int
    Camera { position 0 0 4 }
    Entity chest {
        field gold   int default=1
        gold 5   // for now
        Model
    }
}
"#;

#[test]
fn the_inspector_picks_edits_writes_back_remembers_and_steps() {
    let (display, project, mut game) = in_focus(CRATE, "Yard");
    display.xdotool("key F1");
    wait_until("the inspector is open", || !rects_of(&mut game, "pick chest").is_empty());
    display.xdotool("getwindowfocus -f mousemove --window %1 200 150 click 1");
    display.click(&mut game, "edit gold");
    display.xdotool("key 4 2 Return");
    game.await_true("chest.gold == 42");
    assert_eq!(project.read("game.kdl"), CRATE);
    display.click(&mut game, "write gold");
    wait_until("the value is written", || project.read("game.kdl") == CRATE.replace("gold 5", "gold 42"));

    display.xdotool("type notes+=2");
    display.xdotool("key Return Up Return");
    game.await_true("notes == 4");

    for switch in ["Colliders", "Wireframe", "Times", "Pause"] {
        display.click(&mut game, switch);
    }
    display.xdotool("key Up Return");
    game.await_true("notes == 6");
    let tick = game.status("tick").as_u64().unwrap();
    display.xdotool("key F8 F8 Up Return");
    game.await_true("notes == 8");
    assert_eq!(game.status("tick"), tick + 2);
    display.xdotool("key F7");
    game.await_true(&format!("game.tick_count > {}", tick + 5));
    assert_eq!(game.quit(), 0);
}

#[test]
fn a_handle_moves_an_entity_in_its_file_and_is_undone() {
    let markup = CRATE.replace("Camera { position 0 0 4 }", "OrbitCamera eye { distance 4; pitch 0; drag turn }")
        + "Action turn { key mouse_right }\n";
    let (display, project, mut game) = in_focus(&markup, "Yard");
    display.xdotool("key F1");
    display.click(&mut game, "pick chest");
    display.click(&mut game, "Snap");
    // The window is 400 by 300, so a metre is 65 pixels and a handle 42.
    let drag = |button: u8, from: &str, to: &str| {
        for step in [
            format!("mousemove --window %1 {from}"),
            format!("mousedown {button}"),
            format!("mousemove --window %1 {to}"),
            format!("mouseup {button}"),
        ] {
            display.xdotool(&format!("getwindowfocus -f {step} sleep 0.2"));
        }
    };
    drag(1, "200 120", "190 87");
    wait_until("the place is written", || project.read("game.kdl").contains("position 0 0.5 0"));
    game.await_true("chest.position.y == 0.5");
    wait_until("the edit is taken in", || game.status("reloads") != 0);
    display.xdotool("key ctrl+z");
    wait_until("it is undone", || project.read("game.kdl") == markup);
    game.await_true("chest.position.y == 0");

    drag(3, "180 200", "140 180");
    assert_eq!(game.eval("eye.yaw == 0 and eye.pitch == 0"), true);
    assert_eq!(game.quit(), 0);
}

#[test]
fn the_makers_keys_give_way_to_the_game_and_do_nothing_in_an_export() {
    let markup = r#"Game { title "Keys"; start a; field starts int; field presses int }
        Action mark { key f6 space }
        Scene a { on start "game.starts += 1"; on press "game.presses += 1" }"#;
    let (display, project, mut game) = in_focus(markup, "Keys");
    // A key that goes down before the game has heard of the focus counts as one from elsewhere.
    wait_until("it has the keyboard", || display.xdotool("key F6") && game.eval("game.presses > 0") == true);
    display.xdotool("key F5");
    game.await_true("game.starts == 2");
    drop(game);

    project.succeed(&["export", "--output", "../shipped"]);
    let mut command = Command::new(project.outside("shipped"));
    command.args(["--console", "--size", "400x300"]).env("DISPLAY", &display.name);
    command.env("XDG_DATA_HOME", project.outside("data"));
    let mut game = Console::of(command, &project);
    display.focus("Keys");
    wait_until("it has the keyboard", || display.xdotool("key F5 F7 space") && game.eval("game.presses > 1") == true);
    assert_eq!((game.eval("game.starts"), game.ask("rewind 1")["ok"].take()), (1.into(), false.into()));
}

#[test]
fn a_tap_between_two_ticks_reaches_an_axis_and_a_key_from_elsewhere_presses_nothing() {
    let markup = r#"Game { title "Taps"; start a; field steps int; field presses int; time_scale 0.1 }
        Axis walk { positive d }
        Action map { key tab }
        Scene a { on tick "if walk.value > 0 { game.steps += 1 }"; on press "game.presses += 1" }"#;
    let (display, _project, mut game) = in_focus(markup, "Taps");
    display.xdotool("key --delay 0 d");
    game.await_true("game.steps > 0 and walk.value == 0");

    let other_project = Project::with(&[("game.kdl", &markup.replace("Taps", "Other"))]);
    let mut other = display.play(&other_project);
    display.focus("Other");
    // A key that goes down before the game has heard of the focus counts as one from elsewhere.
    wait_until("it has the keyboard", || display.xdotool("key d") && other.eval("game.steps > 0") == true);
    display.xdotool("keydown Tab keydown d");
    other.await_true("game.presses == 1");
    display.focus("Taps");
    game.await_true("walk.value == 1");
    assert_eq!(game.eval("game.presses"), 0);
}

#[test]
fn a_captured_mouse_moves_as_far_as_a_free_one() {
    let markup = r#"Game { title "Look"; start a; field total vec2; on tick "total += pointer_motion" }; Scene a"#;
    let (display, _project, mut game) = in_focus(markup, "Look");
    display.xdotool("mousemove 190 150 mousemove 200 150");
    game.await_true("game.pointer == vec2(0.5)");
    game.send("do game.capture_pointer = true");
    game.send("do game.total = vec2(0)");
    // Further than the window is wide.
    for step in 1..=20 {
        display.xdotool("mousemove_relative 30 0");
        game.await_true(&format!("game.total == vec2({}, 0)", 30 * step));
    }
}

#[test]
fn shortcuts_and_labels_follow_the_layout() {
    let markup = r#"Game { title "Layout"; start a }
        Action ahead { key w }
        Scene a { Panel form { TextInput who { text "abc" } } }"#;
    let (display, project) = (Display::start(), Project::with(&[("game.kdl", markup)]));
    let set_layout = |layout| {
        // A key must have come from the stand-in keyboard before a layout holds for it.
        display.xdotool("key 50");
        assert!(Command::new("setxkbmap").args(["-display", &display.name, layout]).status().unwrap().success());
    };
    set_layout("fr");
    let mut game = display.play(&project);
    display.focus("Layout");
    game.await_true("ahead.label() == 'Z' and form.who.focused");
    set_layout("ru");
    // Control, and the key that is A on a US keyboard; then Backspace.
    display.xdotool("keydown 37 key 38 keyup 37 key 22");
    game.await_true("form.who.text == ''");
}

#[test]
fn the_picture_settings_change_in_a_running_game_and_are_kept() {
    let (display, project) = (Display::start(), Project::starter());
    let mut game = display.play(&project);
    for change in
        ["quality = .high", "render_scale = 0.5", "anti_aliasing = .best", "vsync = false", "frame_limit = 30"]
    {
        game.send(&format!("do game.{change}"));
        let tick = game.eval("game.tick_count");
        game.await_true(&format!("game.tick_count > {tick} + 5"));
    }
    assert!(!game.log().contains("GPU"), "{}", game.log());
    assert_eq!(game.quit(), 0);
    let kept = "'{game.quality} {game.render_scale} {game.anti_aliasing} {game.vsync} {game.frame_limit}'";
    assert_eq!(display.play(&project).eval(kept), "high 0.5 best false 30");
}

#[test]
fn a_card_is_dragged_with_a_real_pointer() {
    let markup = "Game { title Dragging; start table }; class Card extends=Record; Card ace
        Scene table {
            field log list<string>
            Column card { anchor left; size 200 200; tone control; payload ace; on click \"log.push('click')\" }
            Column pile { anchor right; size 200 200; on drag_drop payload=Card \"log.push('drop')\" }
        }";
    let (display, _project, mut game) = in_focus(markup, "Dragging");
    display.xdotool("mousemove 50 150");
    game.await_true("card.hovered");
    display.xdotool("mousedown 1 mousemove 200 150 mousemove 350 150");
    game.await_true("card.dragged == ace and pile.drag_over");
    display.xdotool("mouseup 1");
    game.await_true("log == ['drop'] and not card.pressed");
    display.xdotool("mousemove 50 150 click 1 key ctrl+equal");
    game.await_true("log == ['drop', 'click'] and game.text_scale > 1");
}
