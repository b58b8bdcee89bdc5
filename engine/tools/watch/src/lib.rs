//! Notices edits of a project's files, and decides when to read them.
//!
//! This crate's Rust API is internal to Lindwurm.

mod follower;
mod watcher;

pub use follower::{Follower, Notices};
pub use watcher::{Notice, Watchers};
