//! The playground's compiler, which runs in a worker, and its game, which runs in a frame.
//!
//! This crate's Rust API is internal to Lindwurm.
#![cfg(target_arch = "wasm32")]

mod live_game;
mod workspace;
