//! The running world: objects, the tick, physics, taking in a changed program, and saves. Its host steps it. It knows
//! nothing of markup, salsa, the GPU or the clock, so the same program, seed and input always give the same state.
//!
//! This crate's Rust API is internal to Lindwurm.

mod behaviour;
mod bindings;
mod columns;
mod events;
mod game;
mod host;
mod input;
mod layout;
mod lifecycle;
mod natives;
mod physics;
mod reload;
mod save;
mod space;
mod table;
pub mod views;
mod world;

pub use columns::Column;
pub use game::{Game, Setup};
pub use input::{ClickTarget, Input};
pub use lindwurm_vm::{Failure, ObjectId, Word};
pub use natives::sound::*;
pub use save::{Persisted, SaveError, seal, unseal};
pub use world::{Meshes, Outbox, Request, World};
