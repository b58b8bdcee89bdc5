//! What Linux and macOS have in place of Windows's ways.

use winit::keyboard::KeyCode;

/// A program is given its terminal.
pub fn join_terminal() {}

/// Only macOS comes here. The texts are arguments, so they are never read as script.
pub fn show_dialog(title: &str, text: &str) {
    let script = ["on run texts", "display alert (item 1 of texts) message (item 2 of texts) as critical", "end run"];
    let lines = script.into_iter().flat_map(|line| ["-e", line]);
    let _ = std::process::Command::new("/usr/bin/osascript").args(lines).args(["--", title, text]).status();
}

/// Linux sends a signal, and macOS has the event loop exit.
pub fn on_logoff(_: impl Fn() + Send + 'static) {}

/// Under Wayland, Xwayland answers with the same layout.
#[cfg(target_os = "linux")]
pub fn characters_on(keys: &[KeyCode]) -> Option<Vec<(KeyCode, char)>> {
    use winit::platform::scancode::PhysicalKeyExtScancode;
    use x11rb::protocol::xproto::ConnectionExt;

    /// X11's number for the kernel's first key.
    const FIRST: u8 = 8;
    let (server, _) = x11rb::connect(None).ok()?;
    let mapping = server.get_keyboard_mapping(FIRST, 64).ok()?.reply().ok()?;
    let character = |&key: &KeyCode| {
        let symbol = mapping.keysyms.get(key.to_scancode()? as usize * usize::from(mapping.keysyms_per_keycode))?;
        // The first symbols are those of Latin-1.
        Some((key, char::from(u8::try_from(*symbol).ok()?)))
    };
    Some(keys.iter().filter_map(character).collect())
}

#[cfg(not(target_os = "linux"))]
pub fn characters_on(_: &[KeyCode]) -> Option<Vec<(KeyCode, char)>> {
    None
}
