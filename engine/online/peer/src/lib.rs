//! Keeps the copies of a game in step, as GGPO does: input is exchanged, what has not come yet is guessed, and a wrong guess
//! is played again. It knows a game only as a [`Simulation`], and the network only as a [`Link`].
//!
//! A machine has the game twice. The confirmed one only ever gets complete ticks; it is what is compared, saved and sent to
//! those who join. The shown one runs ahead of it, and becomes a copy of it again when a guess was wrong.
//!
//! This crate's Rust API is internal to Lindwurm.

mod connection;
mod ledger;
mod pacing;
mod play;
#[cfg(test)]
mod tests;
mod transfer;

pub use connection::{Connector, Invitation, Peer, Phase, Status};
pub use ledger::{MOST_INPUT_BYTES, Terms, Tick};
pub use lindwurm_rooms::{Entry, Link};

/// A game, as a [`Peer`] drives it. An error ends the connection, and is told to the player.
pub trait Simulation {
    /// Of all that must be the same on each machine.
    fn content(&self) -> u64;
    fn list_content(&self) -> Vec<u8>;
    /// Brings its content up to the host's list.
    ///
    /// # Errors
    /// How the two differ, if it cannot.
    fn reconcile_content(&mut self, list: &[u8]) -> Result<(), String>;
    /// Takes in the host's edit before the game has begun. Later ones come with their ticks.
    fn take_edit(&mut self, files: &[u8]) -> Result<(), String>;

    /// Makes the confirmed game at tick 0.
    fn begin(&mut self, origin: &[u8], seats: &[u8]) -> Result<(), String>;
    fn snapshot(&mut self) -> Vec<u8>;
    /// Makes the confirmed game from a snapshot. With `was_wrong`, the present one is of the same tick and should have been equal.
    fn adopt(&mut self, snapshot: &[u8], number: u64, seats: &[u8], was_wrong: bool) -> Result<(), String>;
    /// Runs a tick of the confirmed game. Says whether a prediction of it would have gone the same.
    fn confirm(&mut self, number: u64, tick: &Tick) -> Result<bool, String>;
    fn hash(&self) -> u64;

    /// Makes the shown game a copy of the confirmed one.
    fn roll_back(&mut self);
    /// Runs a tick of the shown game.
    fn predict(&mut self, number: u64, tick: &Tick, is_replay: bool);
    /// How many ticks there is time to play again in one frame.
    fn affordable_replay(&self) -> u32;
    /// What this machine's player does in a tick, up to [`MOST_INPUT_BYTES`].
    fn take_input(&mut self, number: u64) -> Vec<u8>;
}
