//! The native classes, the script library and the default pipeline, written in the content language. They are the one
//! source for checking, for the reference manual and for the runtime's field access.
//!
//! This crate's Rust API is internal to Lindwurm.

/// Every file, as its path and its text.
pub const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/files.rs"));
