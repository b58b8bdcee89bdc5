//! Real windows under Xvfb.

use super::*;
use crate::harness::wait_until;
use crate::window::Display;

#[test]
fn a_camera_opens_a_window_and_the_game_outlives_resizing_and_hiding() {
    let project = stage(
        "Window window { title \"Main\" }\nWindow side { title \"Side\"; size 200 100 }",
        "Camera { position 0 0 3 }; Camera other { window side; visible #false }; Entity { Model { material red } }",
    );
    let display = Display::start();
    let mut game = display.play(&project);
    let is_open = |title: &str| display.xdotool(&format!("search --onlyvisible --name {title}"));
    display.focus("Main");
    assert!(!is_open("Side") && game.log().contains("low quality"));
    game.send("do other.visible = true");
    wait_until("the second window opens", || is_open("Side"));
    for change in ["windowsize 640 480", "windowsize 1 1", "windowunmap", "windowmap", "windowsize 300 200"] {
        let (command, numbers) = change.split_once(' ').unwrap_or((change, ""));
        assert!(display.xdotool(format!("search --name Main {command} %1 {numbers}").trim_end()), "{change}");
        let tick = game.eval("game.tick_count");
        game.await_true(&format!("game.tick_count > {tick} + 5"));
    }
    game.send("do other.visible = false");
    wait_until("the second window closes", || !is_open("Side"));
    assert!(!game.log().contains("GPU"), "{}", game.log());
    assert_eq!(game.quit(), 0);
}
