//! The language server.
//!
//! This crate's Rust API is internal to Lindwurm.
