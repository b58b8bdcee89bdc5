//! Pictures in the block formats that a GPU reads as they are.

use std::sync::Arc;

/// Each has blocks of 4 by 4 pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockFormat {
    Bc1,
    Bc2,
    Bc3,
    Bc7,
    Astc,
    Etc2,
}

pub struct Blocks {
    pub format: BlockFormat,
    /// From the largest mipmap on.
    pub levels: Vec<Vec<u8>>,
}

type Transcoder = dyn Fn(&dyn Fn(BlockFormat) -> bool) -> Option<Blocks> + Send + Sync;

/// A file that can give blocks.
#[derive(Clone)]
pub struct Compressed {
    pub(crate) bytes: usize,
    transcoder: Arc<Transcoder>,
}

impl Compressed {
    /// The transcoder holds so many bytes, and is told which formats will do.
    pub fn new(
        bytes: usize,
        transcoder: impl Fn(&dyn Fn(BlockFormat) -> bool) -> Option<Blocks> + Send + Sync + 'static,
    ) -> Self {
        Self { bytes, transcoder: Arc::new(transcoder) }
    }

    pub fn blocks(&self, is_supported: impl Fn(BlockFormat) -> bool) -> Option<Blocks> {
        (self.transcoder)(&is_supported)
    }
}

/// A bitmap's texels say all that its blocks do.
impl PartialEq for Compressed {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
