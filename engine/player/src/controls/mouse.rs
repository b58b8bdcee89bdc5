//! Where the pointer is and how far it has moved, free or captured.

use glam::Vec2;
use winit::dpi::PhysicalPosition;
use winit::event::MouseScrollDelta;
use winit::window::{CursorGrabMode, Window};

/// A touchpad scrolls by pixels; this many are one notch of a wheel.
const NOTCH: f32 = 40.0;

#[derive(Clone, Copy, Default, PartialEq)]
enum Hold {
    #[default]
    Free,
    /// It stands still, and the device tells of its motion.
    Locked,
    /// X11 has no lock. Its devices tell of a motion twice during a grab, and a tablet tells its place as one. So the
    /// motion is taken from the pointer, which is put back in the middle before it meets an edge.
    Confined,
}

#[derive(Default)]
pub(super) struct Mouse {
    hold: Hold,
    is_held: bool,
    pixel: Option<Vec2>,
    /// It has been put back in the middle, and no motion from there has come yet.
    is_put_back: bool,
    has_moved: bool,
    /// Since the last tick.
    pub motion: Vec2,
    pub wheel: f32,
    /// What a touchpad has scrolled towards its next notch.
    scrolled: f32,
}

fn size_of(window: &Window) -> Vec2 {
    Vec2::from(<[f32; 2]>::from(window.inner_size())).max(Vec2::ONE)
}

impl Mouse {
    pub fn is_captured(&self) -> bool {
        self.hold != Hold::Free
    }

    pub fn capture(&mut self, window: &Window, captures: bool) {
        if captures && !self.is_captured() && !cfg!(target_os = "linux") {
            // Windows and macOS lock it where it is, which may be over another program.
            let middle = size_of(window) / 2.0;
            let _ = window.set_cursor_position(PhysicalPosition::new(middle.x, middle.y));
        }
        self.hold = if !captures {
            let _ = window.set_cursor_grab(CursorGrabMode::None);
            Hold::Free
        } else if window.set_cursor_grab(CursorGrabMode::Locked).is_ok() {
            Hold::Locked
        } else {
            // Where this fails too, putting it back mostly keeps it in the window.
            let _ = window.set_cursor_grab(CursorGrabMode::Confined);
            Hold::Confined
        };
    }

    /// Once a frame. A browser locks the pointer some time after it is asked to, and frees it on Escape.
    pub fn note_lock(&mut self, window: &Window, host_allows: bool) {
        let is_held = self.is_captured() && host_allows;
        if std::mem::replace(&mut self.is_held, is_held) != is_held {
            window.set_cursor_visible(!is_held);
        }
    }

    /// In 0..1 from the window's top left.
    pub fn place(&self, window: &Window) -> Option<Vec2> {
        if self.is_captured() { Some(Vec2::splat(0.5)) } else { Some(self.pixel? / size_of(window)) }
    }

    /// Its place, if that has changed since the last call.
    pub fn take_move(&mut self, window: &Window) -> Option<Vec2> {
        if std::mem::take(&mut self.has_moved) { self.place(window) } else { None }
    }

    pub fn move_to(&mut self, window: &Window, pixel: Vec2) {
        let middle = (size_of(window) / 2.0).floor();
        if self.hold == Hold::Locked || self.is_put_back && pixel == middle {
            return;
        }
        let mut from = self.pixel.replace(pixel).unwrap_or(pixel);
        // Motion that was already under way, and a tablet's, goes on from the old place.
        if self.is_put_back && pixel.distance(middle) < pixel.distance(from) {
            from = middle;
            self.is_put_back = false;
        }
        self.motion += pixel - from;
        self.has_moved |= self.hold == Hold::Free;
        if self.hold == Hold::Confined && (pixel - middle).abs().cmpgt(middle / 2.0).any() {
            self.is_put_back = window.set_cursor_position(PhysicalPosition::new(middle.x, middle.y)).is_ok();
        }
    }

    pub fn leave(&mut self) {
        self.pixel = None;
        self.is_put_back = false;
    }

    pub fn move_device(&mut self, by: Vec2) {
        if self.hold == Hold::Locked && self.is_held {
            self.motion += by;
            self.leave();
        }
    }

    /// Gives the wheel's word as a key, each time that it has turned by a whole notch.
    pub fn turn_wheel(&mut self, delta: MouseScrollDelta) -> Option<&'static str> {
        let notches = match delta {
            MouseScrollDelta::LineDelta(_, lines) => lines,
            MouseScrollDelta::PixelDelta(pixels) => pixels.y as f32 / NOTCH,
        };
        self.wheel += notches;
        self.scrolled += notches;
        (self.scrolled.abs() >= 1.0)
            .then(|| if std::mem::take(&mut self.scrolled) > 0.0 { "wheel_up" } else { "wheel_down" })
    }
}
