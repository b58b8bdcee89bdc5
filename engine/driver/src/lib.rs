//! Compiler plus validators as one call, for the command line and the player: a project's files in, and out come its
//! diagnostics and its last good build.
//!
//! This crate's Rust API is internal to Lindwurm.

mod assets;
mod authored;
mod checks;
mod drawing;
mod driver;
mod files;
mod follow;
mod locate;
mod outputs;
mod render;
mod report;
mod shaders;
mod shipping;

pub use assets::*;
pub use authored::{Address, ValueSource};
pub use driver::{Build, Driver, compile_content};
pub use files::{TextFile, read_text};
pub use follow::{Follower, Notices};
pub use lindwurm_compiler::SnippetKind;
pub use lindwurm_validators::{losses_since, may_change_the_game};
pub use locate::{enclosing_game, holds_a_game};
pub use outputs::OutputKind;
pub use render::{Style, render_all};
pub use report::{Fix, Location, Report, Source};
pub use shipping::Shipment;
