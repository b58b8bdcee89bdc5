//! The running world: objects, the tick, physics, taking in a changed program, and saves. Its host steps it. It knows
//! nothing of markup, salsa, the GPU or the clock, so the same program, seed and input always give the same state.
//!
//! This crate's Rust API is internal to Lindwurm.

mod animation;
mod behaviour;
mod bindings;
mod checkpoint;
mod column_set;
mod columns;
mod controls;
mod events;
mod fields;
mod game;
mod host;
mod input;
mod layout;
mod lifecycle;
mod natives;
mod outbox;
mod particles;
mod physics;
mod placer;
mod places;
mod references;
mod reload;
mod requests;
mod rows;
mod save;
mod space;
mod table;
mod terrain;
mod timing;
pub mod views;
mod watch;
mod world;

pub use checkpoint::{Checkpoint, Checkpointer};
pub use columns::Column;
pub use controls::{DeviceInput, MOST_GAMEPADS};
pub use game::{Game, Setup};
pub use input::{ClickTarget, Input};
pub use lindwurm_vm::{Failure, ObjectId, Ref, Word};
pub use natives::sound::*;
pub use outbox::Outbox;
pub use particles::{Bookmark, Speck};
pub use physics::Outline;
pub use placer::{Above, Placer};
pub use reload::Applied;
pub use requests::{MOST_REQUESTS, Request};
pub use rows::Rows;
pub use save::{Capture, Format, Persisted, SaveError, SlotNews, saved_content};
pub use terrain::Ground;
pub use timing::Timing;
pub use world::{Bitmaps, Meshes, World};
