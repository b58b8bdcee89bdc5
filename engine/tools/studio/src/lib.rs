//! The maker's tools in a running game: live edits, rewind, the inspector, and Tests.
//!
//! This crate's Rust API is internal to Lindwurm.

mod checkpoints;
mod explore;
mod inspector;
mod live_edits;
mod testing;

use lindwurm_player::{Project, Tools};

pub use self::explore::{Event, Exploration, Explored, Finding, explore};
pub use self::live_edits::{Removals, watch};
pub use self::testing::{TestResult, TestRun, run_tests};

/// All that `run` gives a maker who is at the window or the console.
pub fn tools(project: &Project) -> Tools {
    Tools {
        inbox: watch(project, Removals::HeldBack),
        history: Some(Box::<checkpoints::Checkpoints>::default()),
        window: Some(Box::<inspector::Inspector>::default()),
        supervisor: None,
    }
}
