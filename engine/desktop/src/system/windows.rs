//! What only Windows needs.

use std::time::Duration;

use winit::keyboard::KeyCode;
use winit::platform::scancode::PhysicalKeyExtScancode;
use winsafe::prelude::*;
use winsafe::{HWND, MapVirtualKey, co, gui};

/// An export has no console of its own, but it answers in the one that it was started from.
pub fn join_terminal() {
    let _ = winsafe::AttachConsole(winsafe::PidParent::Parent);
}

pub fn show_dialog(title: &str, text: &str) {
    let _ = HWND::NULL.MessageBox(text, title, co::MB::ICONERROR | co::MB::SETFOREGROUND);
}

/// Windows ends the process once all its windows have answered, and winit's answer at once. So a hidden one holds
/// its answer back until the game has ended by itself.
pub fn on_logoff(close: impl Fn() + Send + 'static) {
    const PATIENCE: Duration = Duration::from_secs(5);
    std::thread::spawn(move || {
        let window = gui::WindowMain::new(gui::WindowMainOpts { style: co::WS::POPUP, ..Default::default() });
        window.on().wm_end_session(move |message| {
            if message.is_session_being_ended {
                close();
                std::thread::sleep(PATIENCE);
            }
            Ok(())
        });
        let _ = window.run_main(Some(co::SW::HIDE));
    });
}

pub fn characters_on(keys: &[KeyCode]) -> Option<Vec<(KeyCode, char)>> {
    /// The bits above these mark a dead key.
    const CHARACTER: u32 = 0xffff;
    let character = |&key: &KeyCode| {
        let virtual_key = MapVirtualKey(key.to_scancode()?, co::MAPVK::VSC_TO_VK);
        Some((key, char::from_u32(MapVirtualKey(virtual_key, co::MAPVK::VK_TO_CHAR) & CHARACTER)?))
    };
    Some(keys.iter().filter_map(character).collect())
}
