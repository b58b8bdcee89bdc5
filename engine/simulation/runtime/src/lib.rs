//! A running game: the tick, events and bindings, the features that simulate the native classes, taking in a changed
//! program, and saves. Its host steps it. It knows nothing of markup, salsa, the GPU or the clock, so the same program,
//! seed and input always give the same state.
//!
//! This crate's Rust API is internal to Lindwurm.

mod behaviour;
mod bindings;
mod blueprints;
mod checkpoint;
mod complaints;
pub mod debugging;
mod events;
mod feature;
pub mod features;
mod game;
mod host;
pub mod input;
pub mod inspecting;
mod library;
mod native;
mod outbox;
mod preview;
mod random;
mod reload;
mod requests;
mod run;
mod save;
mod scenes;
mod spawning;
mod staging;
mod table_loops;
mod tasks;
#[cfg(test)]
mod tests;
mod tick;

mod timing;
mod world;

pub use checkpoint::{Checkpoint, Checkpointer};
pub use game::{Game, Setup};
pub use input::{ClickTarget, DeviceInput, Input, MenuKey, ViewInput};
pub use native::native_keys;
pub use outbox::{Outbox, SoundAction, SoundRequest};
pub use reload::Applied;
pub use requests::{MOST_REQUESTS, Request};
pub use save::{
    Capture, Format, Persisted, Preference, SaveError, SlotNews, content_hash, saved_content, unpacks_within,
};
pub use scenes::Transition;
pub use table_loops::Looping;
pub use timing::Timing;
pub use world::World;
