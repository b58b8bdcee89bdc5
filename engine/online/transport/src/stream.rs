//! A WebSocket that never waits, over a socket with or without TLS.

use std::io::{ErrorKind, Read, Write};

use lindwurm_rooms::MOST_MESSAGE_BYTES;
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{Error, Message, WebSocket};

pub(crate) trait Stream: Read + Write + Send {}

impl<T: Read + Write + Send> Stream for T {}

pub(crate) type Socket = WebSocket<Box<dyn Stream>>;

/// One who lets more than this wait is dropped.
const MOST_UNSENT_BYTES: usize = 4 << 20;

pub(crate) fn limits() -> WebSocketConfig {
    // The relay adds a few bytes to what it passes on.
    let most = Some(MOST_MESSAGE_BYTES + 16);
    WebSocketConfig::default()
        .read_buffer_size(2048)
        .max_message_size(most)
        .max_frame_size(most)
        .max_write_buffer_size(MOST_UNSENT_BYTES)
}

pub(crate) fn unless_busy<T: Default>(outcome: Result<T, Error>) -> Result<T, Error> {
    match outcome {
        Err(Error::Io(error)) if error.kind() == ErrorKind::WouldBlock => Ok(T::default()),
        outcome => outcome,
    }
}

/// Anything but bytes comes as an empty message, which no end understands.
pub(crate) fn read(socket: &mut Socket) -> Result<Option<Vec<u8>>, Error> {
    Ok(match unless_busy(socket.read().map(Some))? {
        Some(Message::Binary(bytes)) => Some(bytes.into()),
        Some(Message::Close(_)) => return Err(Error::ConnectionClosed),
        other => other.map(|_| Vec::new()),
    })
}

#[expect(
    deprecated,
    reason = "aws-lc adds post-quantum keys, but needs its own build tools for each system that games ship to"
)]
pub(crate) fn ciphers() -> std::sync::Arc<rustls::crypto::CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}
