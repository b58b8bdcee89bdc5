//! Plays a game: joins the driver, the runtime, drawing and sound, in a window, headless, or as its Tests.
//!
//! This crate's Rust API is internal to Lindwurm.

mod console;
mod controls;
mod devices;
mod fields;
mod graphics;
mod headless;
mod inbox;
mod json;
mod measure;
mod painter;
mod pointing;
mod project;
mod recording;
mod rewind;
mod scenery;
mod screens;
mod session;
mod sound;
mod storage;
pub mod terminal;
mod testing;
mod views;
mod window;
mod worlds;

use std::path::PathBuf;

pub use graphics::{Graphics, QualityFlag};
pub use headless::{Outputs, run_headless};
pub use inbox::Inbox;
pub use json::to_json;
pub use measure::rehearse_frames;
pub use project::Project;
pub use recording::Recording;
pub use storage::Identity;
pub use testing::{TestResult, run_tests};
pub use window::run_in_window;

/// Why a command cannot go on. What there is to say has been said unless there is a message.
#[derive(Debug, PartialEq)]
pub enum Stop {
    /// The content has errors, a test failed, or a script hit a run-time error.
    Content(Option<String>),
    /// Wrong usage, or something missing on the machine.
    Machine(String),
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
}

const DEFAULT_SIZE: (u32, u32) = (960, 540);
