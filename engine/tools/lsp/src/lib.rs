//! The language server: a thin front to the driver, which it gives the editor's unsaved text.
//!
//! This crate's Rust API is internal to Lindwurm.

mod colors;
mod completion;
mod describe;
mod diagnostics;
mod hover;
mod in_memory;
mod lines;
mod navigation;
mod project;
mod rename;
mod server;
mod signature;
mod symbols;
mod tokens;
mod transport;
mod unfinished;
mod uri;
mod workspace;

pub use in_memory::InMemory;
pub use server::{Ending, serve};
