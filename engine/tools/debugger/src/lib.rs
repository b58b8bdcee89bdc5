//! The debugger: the Debug Adapter Protocol on standard input and output, for a game that runs in this process.
//!
//! This crate's Rust API is internal to Lindwurm.

mod adapter;
mod breakpoints;
mod evaluate;
mod inspection;
mod launch;
mod protocol;
mod sources;
mod stepping;
mod supervisor;
mod variables;

pub use self::launch::{Launch, Launcher, serve};
