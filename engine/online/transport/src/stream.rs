//! A WebSocket that never waits, over a socket with or without TLS.

use std::io::{ErrorKind, Read, Write};

use lindwurm_rooms::MOST_MESSAGE_BYTES;
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{Error, Message, WebSocket};

pub(crate) trait Stream: Read + Write + Send {}

impl<T: Read + Write + Send> Stream for T {}

pub(crate) type Socket = WebSocket<Metered>;

/// Ends a stream whose bytes come to no messages, such as one of empty frames. Reading it would never return.
pub(crate) struct Metered {
    stream: Box<dyn Stream>,
    /// What has been read beyond the messages so far.
    owed: usize,
}

impl Metered {
    pub fn new(stream: Box<dyn Stream>) -> Self {
        Self { stream, owed: 0 }
    }
}

impl Read for Metered {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        if self.owed > 3 * MOST_MESSAGE_BYTES {
            return Err(ErrorKind::InvalidData.into());
        }
        self.stream.read(buffer).inspect(|count| self.owed += count)
    }
}

impl Write for Metered {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.stream.write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.stream.flush()
    }
}

const LONGEST_FRAME_HEADER: usize = 14;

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

/// Text comes as an empty message, which no end understands.
pub(crate) fn read(socket: &mut Socket) -> Result<Option<Vec<u8>>, Error> {
    loop {
        return Ok(match unless_busy(socket.read().map(Some))? {
            Some(Message::Binary(bytes)) => {
                let owed = &mut socket.get_mut().owed;
                *owed = owed.saturating_sub(bytes.len() + LONGEST_FRAME_HEADER);
                Some(bytes.into())
            }
            Some(Message::Ping(_) | Message::Pong(_)) => continue,
            Some(Message::Close(_)) => return Err(Error::ConnectionClosed),
            other => other.map(|_| Vec::new()),
        });
    }
}

#[expect(deprecated, reason = "aws-lc adds post-quantum keys, but needs its own build tools for each system")]
pub(crate) fn ciphers() -> std::sync::Arc<rustls::crypto::CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}
