//! Plays a game, in a window or headless, with its devices, sound and storage: all that an export needs. The maker's
//! tools come in through [`Tools`].
//!
//! This crate's Rust API is internal to Lindwurm.

mod accessibility;
mod clock;
pub mod console;
mod controls;
mod devices;
mod graphics;
mod headless;
mod host;
mod inbox;
mod json;
mod measure;
pub mod menus;
mod mods;
mod online;
mod overlay;
mod painter;
mod pointing;
pub mod pressing;
mod project;
mod recording;
mod screens;
mod session;
mod storage;
pub mod terminal;
mod watchdog;
mod window;

use std::path::PathBuf;

pub use graphics::{Graphics, QualityFlag};
pub use headless::{Outputs, run_headless};
pub use host::{Clipboard, Host, HostEvent};
pub use inbox::{Edit, EditSource, Inbox};
pub use json::to_json;
pub use lindwurm_rooms::Conditions;
pub use measure::rehearse_frames;
pub use online::rehearsal::{OnlineCost, Trace};
pub use online::{OnlineOptions, online_players};
pub use overlay::{Overlay, WindowTool};
pub use project::Project;
pub use recording::{Recording, scene_called};
pub use session::Session;
pub use session::bookmark::Bookmark;
pub use session::rewind::{History, Past, PastEvent, Time};
pub use session::supervision::Supervisor;
pub use storage::{Folder, Identity, Memory, PlayerFiles, write_file};
pub use window::App;

/// What a maker's command adds to the player. An export has none of it.
#[derive(Default)]
pub struct Tools {
    pub inbox: Inbox,
    pub history: Option<Box<dyn History>>,
    pub window: Option<Box<dyn WindowTool>>,
    pub supervisor: Option<std::rc::Rc<dyn Supervisor>>,
}

/// Why a command cannot go on. What there is to say has been said unless there is a message.
#[derive(Debug, PartialEq)]
pub enum Stop {
    /// The content has errors, a test failed, or a script hit a run-time error.
    Content(Option<String>),
    /// Wrong usage, or something missing on the machine.
    Machine(String),
}

impl Stop {
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::Content(_) => 1,
            Self::Machine(_) => 2,
        }
    }
}

/// What `run` is told, with or without a window.
#[derive(Clone, Default)]
pub struct Options {
    pub scene: Option<String>,
    pub seed: Option<u64>,
    pub size: Option<(u32, u32)>,
    pub record: Option<PathBuf>,
    pub replay: Option<PathBuf>,
    pub console: bool,
    /// Whether the player's saves and settings are read and written.
    pub player_data: bool,
    pub graphics: Graphics,
    pub online: OnlineOptions,
    /// For a stranger's game: this replaces its `script_budget`, and a whole tick gets twice as much.
    pub budget: Option<u64>,
}

const DEFAULT_SIZE: (u32, u32) = (960, 540);
