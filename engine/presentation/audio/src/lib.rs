//! Mixes clips and streams through kira, to a device or into a WAV file, and synthesises clips. It knows nothing of
//! the world: its host says how loud each voice is, and on which side.
//!
//! This crate's Rust API is internal to Lindwurm.

#![allow(clippy::disallowed_methods, reason = "what is seen and heard never reaches the state")]

mod decoding;
mod device;
mod mixer;
mod recorder;
mod streaming;
mod synth;
mod voice;

pub use device::NoDevice;
pub use fastrand::Rng;
pub use lindwurm_decode::Clip;
pub use mixer::{Mixer, News};
pub use synth::{Synth, Wave, layered};
pub use voice::{Mix, Source, Voice};

pub const SAMPLE_RATE: u32 = 48_000;
pub const TICK_SECONDS: f64 = 1.0 / 60.0;
