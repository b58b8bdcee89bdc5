//! What differs between a desktop and a web page, for a game in a window.

use std::time::Duration;

use glam::Vec4;
use lindwurm_audio::Mixer;
use lindwurm_driver::Driver;
use winit::event::{Ime, WindowEvent};
use winit::event_loop::ActiveEventLoop;
use winit::keyboard::KeyCode;
use winit::window::{Window, WindowAttributes};

use crate::{PlayerFiles, Stop};

pub trait Clipboard {
    fn text(&mut self) -> Option<String>;

    /// Says whether that has worked.
    fn set_text(&mut self, text: String) -> bool;
}

/// What a host learns of, and winit does not.
pub enum HostEvent {
    Ime(Ime),
    /// All that was on the GPU is gone, and it can be used again.
    GraphicsReset,
    /// The screen is the only way to give input.
    TouchOnly,
    /// A screen reader wants something done to a view.
    Request(accesskit::ActionRequest),
}

pub trait Host {
    /// Whether a game may size its window, and open more.
    fn has_windows(&self) -> bool;

    fn main_window(&self, attributes: WindowAttributes) -> WindowAttributes;

    /// Called once the main window is there, and before anything is drawn in it.
    fn opened(&mut self, _: &ActiveEventLoop, _: &Window) {}

    /// Is told of each of the main window's events.
    fn window_event(&mut self, _: &Window, _: &WindowEvent) {}

    /// Called after each frame. `tree` is asked only while a screen reader listens.
    fn announce(&mut self, _tree: &dyn Fn() -> accesskit::TreeUpdate) {}

    fn player_files(&mut self, driver: &Driver) -> Box<dyn PlayerFiles>;

    fn speakers(&self) -> Mixer;

    /// Whether sound may begin now. A browser allows that only just after a gesture.
    fn allows_sound(&self) -> bool;

    /// Whether a pointer that was asked to be locked is so.
    fn allows_pointer_lock(&self) -> bool;

    fn clipboard(&self) -> Box<dyn Clipboard>;

    /// The character that the keyboard's layout has on each of these keys, as far as the system tells.
    fn characters_on(&self, keys: &[KeyCode]) -> Vec<(KeyCode, char)>;

    /// Turns input methods on for a text field at these pixels, or off.
    fn set_typing(&mut self, window: &Window, field: Option<Vec4>);

    fn next_event(&mut self) -> Option<HostEvent>;

    /// Called after each frame, with the time until the next is due.
    fn rest(&mut self, time: Duration, was_drawn: bool);

    /// Called once, when all that was owed is written.
    fn end(&mut self, outcome: Result<(), Stop>);
}
