//! Compiler plus validators as one call, for the command line and the player: a project's files in, and out come its
//! diagnostics and its last good build.
//!
//! This crate's Rust API is internal to Lindwurm.

mod authored;
mod build_sources;
mod driver;
mod files;
mod locate;
mod outputs;
mod render;
mod report;
mod shaders;
mod shipping;
mod text;

pub use authored::{Address, ValueSource};
pub use build_sources::BuildSources;
pub use driver::{Build, Driver, compile_content};
pub use files::{Files, is_content};
pub use lindwurm_compiler::SnippetKind;
pub use lindwurm_compiler::Whereabouts;
pub use lindwurm_validators::{losses_since, may_change_the_game};
pub use locate::{enclosing_game, holds_a_game};
pub use outputs::OutputKind;
pub use render::{Style, render_all};
pub use report::{Fix, Location, Report, Source, line_index};
pub use shipping::Shipment;
pub use text::{NOT_WRITTEN_BACK, TextFile, read_text};
