//! What a relay and its clients say to each other, and the relay's rules, with no socket and no clock.
//!
//! A relay knows nothing of games. It gives all members of a room the same messages in the same order, their own too.
//!
//! This crate's Rust API is internal to Lindwurm.

mod hall;
mod simulated;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

pub use hall::{Client, Hall, IDLE_LIMIT, Order};
pub use simulated::{Conditions, SimulatedRelay};

pub const VERSION: u32 = 1;
pub const MOST_MESSAGE_BYTES: usize = 64 << 10;
pub const MOST_MEMBERS: usize = 24;

/// One who has entered a room. Later ones have higher numbers.
pub type Member = u32;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Entry {
    Open,
    Join,
    OpenOrJoin,
}

/// From a client.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    Enter { version: u32, room: String, entry: Entry },
    Say(ByteBuf),
    Whisper(Member, ByteBuf),
    Ping,
}

/// From the relay.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum News {
    /// The connection ends after this.
    Refused(String),
    Entered {
        you: Member,
        before: Vec<Member>,
    },
    Left(Member),
    Said(Member, ByteBuf),
    Whispered(Member, ByteBuf),
    Pong,
}

/// A client's connection, which keeps messages whole and in order, and never waits.
pub trait Link {
    fn send(&mut self, message: Vec<u8>);

    /// # Errors
    /// Why the connection has ended.
    fn receive(&mut self) -> Result<Option<Vec<u8>>, String>;
}

pub fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(message).unwrap_or_default()
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    postcard::take_from_bytes(bytes).ok().filter(|(_, rest)| rest.is_empty()).map(|(message, _)| message)
}
