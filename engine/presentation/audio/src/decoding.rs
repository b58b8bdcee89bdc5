//! Decodes a file block by block, ahead of its playing where there is a thread for that.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, TryRecvError, sync_channel};

use kira::Frame;
use lindwurm_decode::{Stream, StreamReader};

const BLOCK: usize = 512;
/// About a second.
const BLOCKS_AHEAD: usize = 96;

pub(crate) struct Block {
    pub frames: [Frame; BLOCK],
    pub length: usize,
    /// The number of the first frame in the file.
    pub first: usize,
}

impl Block {
    pub fn at(first: usize) -> Self {
        Self { frames: [Frame::ZERO; BLOCK], length: 0, first }
    }
}

/// Formats seek too roughly for a seamless loop, so it decodes up to a place; the blocks that are ahead cover that.
pub(crate) struct Decoder {
    stream: Arc<Stream>,
    reader: Option<StreamReader>,
    /// How many frames the reader has given.
    count: usize,
    from: usize,
    loop_from: Option<usize>,
    /// Each with its number in the file.
    ready: VecDeque<(usize, Frame)>,
}

impl Decoder {
    /// `None` at the end.
    fn read_more(&mut self) -> Option<()> {
        let frames = self.reader.as_mut()?.read().unwrap_or_default();
        if frames.is_empty() {
            self.reader = None;
            self.from = self.loop_from.filter(|&start| start < self.count)?;
            self.reader = self.stream.reader().ok();
            self.count = 0;
        }
        self.ready.extend((self.count..).zip(frames.iter().copied()).skip(self.from.saturating_sub(self.count)));
        self.count += frames.len();
        Some(())
    }
}

impl Iterator for Decoder {
    type Item = Block;

    fn next(&mut self) -> Option<Block> {
        while self.ready.len() < BLOCK && self.read_more().is_some() {}
        let mut block = Block::at(self.ready.front()?.0);
        block.length = self.ready.len().min(BLOCK);
        for (place, (_, frame)) in block.frames.iter_mut().zip(self.ready.drain(..block.length)) {
            *place = frame;
        }
        Some(block)
    }
}

pub(crate) enum Blocks {
    /// Its thread ends with the file, or when nobody listens.
    Ahead(Receiver<Block>),
    OnDemand(Box<Decoder>),
}

impl Blocks {
    pub fn of(stream: Arc<Stream>, from: usize, loop_from: Option<usize>) -> Option<Self> {
        let open =
            move || Decoder { reader: stream.reader().ok(), stream, count: 0, from, loop_from, ready: VecDeque::new() };
        if !lindwurm_base::HAS_THREADS {
            return Some(Self::OnDemand(open().into()));
        }
        let (sender, blocks) = sync_channel(BLOCKS_AHEAD);
        let decode = move || open().all(|block| sender.send(block).is_ok());
        std::thread::Builder::new().name("music".to_owned()).spawn(decode).ok()?;
        Some(Self::Ahead(blocks))
    }

    pub fn next(&mut self, waits: bool) -> Result<Block, TryRecvError> {
        match self {
            Self::Ahead(blocks) if waits => Ok(blocks.recv()?),
            Self::Ahead(blocks) => blocks.try_recv(),
            Self::OnDemand(decoder) => decoder.next().ok_or(TryRecvError::Disconnected),
        }
    }
}
