//! The mouse, the window, gamepads that come and go, and keys that are being chosen.

use std::collections::BTreeMap;

use glam::Vec2;
use lindwurm_base::Name;
use serde::{Deserialize, Serialize};

/// Pixels, notches and aspects are counted in this many parts of one.
pub(super) const PARTS: f32 = 1000.0;
pub const MOST_GAMEPADS: u8 = 16;
const HEIGHT_WITHOUT_WINDOW: u16 = 720;

/// Input that is no Action or Axis.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DeviceInput {
    Motion([i32; 2]),
    Wheel(i32),
    Aspect(i32),
    /// How much of the prepared scene's assets has been read.
    Fetched(i32),
    /// For the Action or Axis that listens for a new key or button.
    Key(Name),
    Button(Name),
    /// Its number counts from 1.
    Gamepad {
        number: u8,
        connected: bool,
    },
    /// Of the window, in pixels.
    Height(u16),
    /// Whether the player uses a touch screen.
    Touch(bool),
    /// What the layout marks a key with, if not as a US keyboard does.
    KeyLabel(Name, Option<char>),
}

pub(super) fn whole(parts: i32) -> f32 {
    parts as f32 / PARTS
}

fn parts(amount: f32) -> i32 {
    (amount * PARTS).round() as i32
}

impl DeviceInput {
    pub fn motion(pixels: Vec2) -> Self {
        Self::Motion(pixels.to_array().map(parts))
    }

    pub fn wheel(notches: f32) -> Self {
        Self::Wheel(parts(notches))
    }

    pub fn aspect(width_over_height: f32) -> Self {
        Self::Aspect(parts(width_over_height).max(1))
    }

    pub fn fetched(share: f32) -> Self {
        Self::Fetched(parts(share).clamp(0, PARTS as i32))
    }

    /// The script that does the same in a Test's `do`.
    pub fn as_code(&self) -> String {
        let whole = |parts: &i32| f64::from(*parts) / f64::from(PARTS);
        match self {
            Self::Motion([x, y]) => format!("simulate_motion(vec2({}, {}))", whole(x), whole(y)),
            Self::Wheel(by) => format!("simulate_wheel({})", whole(by)),
            Self::Aspect(aspect) => format!("simulate_aspect({})", whole(aspect)),
            Self::Height(pixels) => format!("simulate_window_height({pixels})"),
            Self::Touch(is_used) => format!("simulate_touch({is_used})"),
            Self::KeyLabel(key, label) => {
                let label = super::string_literal(&String::from_iter(*label));
                format!("if let key = KeyCode.parse('{key}') {{ simulate_key_label(key, {label}) }}")
            }
            Self::Fetched(share) => format!("simulate_fetched({})", whole(share)),
            Self::Key(key) => format!("if let key = KeyCode.parse('{key}') {{ simulate_rebind_key(key) }}"),
            Self::Button(button) => format!("simulate_rebind_button(.{button})"),
            Self::Gamepad { number, connected } => format!("simulate_gamepad({number}, {connected})"),
        }
    }
}

/// The fields of an Action or Axis that a new key, or a new button, goes into.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct KeySlot {
    pub control: Name,
    pub keys: Name,
    pub buttons: Name,
}

/// The devices as the game was last told of them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct DeviceState {
    /// The motion and the wheel are this tick's.
    pub(crate) motion: [i32; 2],
    pub(crate) wheel: i32,
    pub(crate) aspect: Option<i32>,
    pub(crate) fetched: Option<i32>,
    pub(crate) gamepads: u16,
    pub(crate) listening: Option<KeySlot>,
    /// Online: the player whose key is listened for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) listener: Option<u8>,
    #[serde(default)]
    pub(crate) height: Option<u16>,
    #[serde(default)]
    pub uses_touch: bool,
    #[serde(default)]
    pub key_labels: BTreeMap<Name, char>,
}

impl DeviceState {
    pub(super) fn begin_tick(&mut self) {
        self.motion = [0; 2];
        self.wheel = 0;
    }

    pub(crate) fn is_listening(&self) -> bool {
        self.listening.is_some()
    }

    /// A bit for each gamepad, from the lowest.
    pub fn gamepads(&self) -> u16 {
        self.gamepads
    }

    /// The window's width over its height.
    pub fn aspect(&self) -> f32 {
        self.aspect.map_or(16.0 / 9.0, |parts| parts as f32 / PARTS)
    }

    /// In pixels.
    pub fn window_height(&self) -> u16 {
        self.height.unwrap_or(HEIGHT_WITHOUT_WINDOW)
    }

    /// How much of the prepared scene's assets has been read, from 0 to 1.
    pub fn fetched(&self) -> f32 {
        self.fetched.map_or(1.0, |parts| parts as f32 / PARTS)
    }
}

impl crate::World {
    /// Whether this machine's next key or button is to be given as a [`DeviceInput`], and to nothing else.
    pub fn listens_here(&self) -> bool {
        let devices = &self.input().devices;
        devices.is_listening() && devices.listener.is_none_or(|player| player == self.own_player())
    }
}
