//! WAV, Ogg Vorbis, FLAC and MP3: decoded whole, or kept as they are and decoded while they play.

mod container;
mod reader;

use std::sync::Arc;

use bytes::Bytes;
use kira::Frame;
use kira::sound::static_sound::{StaticSoundData, StaticSoundSettings};

pub use self::reader::StreamReader;
use crate::cooked::{Arrays, Cooked};
use crate::{Cache, Result, guarded};
use lindwurm_assets::refuse;

/// Decoded sound. Clones share their samples.
#[derive(Clone, Debug, PartialEq)]
pub struct Clip(Arc<StaticSoundData>);

impl Clip {
    /// Five minutes at 48 kHz.
    pub const MAX_FRAMES: usize = 48_000 * 300;

    /// The formats are told apart by content. More than two channels are mixed down.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        guarded(|| {
            let (mut reader, mut frames) =
                (StreamReader::open(container::checked(Bytes::copy_from_slice(bytes))?)?, Vec::new());
            reader.read_all(Self::MAX_FRAMES, "; longer ones can be Music", |more| frames.extend(more))?;
            Ok(Self::from_frames(reader.rate, frames))
        })
    }

    pub fn from_frames(sample_rate: u32, frames: Vec<Frame>) -> Self {
        Self(
            StaticSoundData {
                sample_rate,
                frames: frames.into(),
                settings: StaticSoundSettings::default(),
                slice: None,
            }
            .into(),
        )
    }

    pub fn from_mono(sample_rate: u32, samples: impl IntoIterator<Item = f32>) -> Self {
        Self::from_frames(sample_rate, samples.into_iter().map(Frame::from_mono).collect())
    }

    pub fn sample_rate(&self) -> u32 {
        self.0.sample_rate
    }

    pub fn seconds(&self) -> f64 {
        self.0.frames.len() as f64 / f64::from(self.0.sample_rate)
    }

    pub fn shares_samples(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn data(&self) -> &StaticSoundData {
        &self.0
    }
}

/// A sound file that has been played through once without fault.
#[derive(Clone, Debug)]
pub struct Stream {
    bytes: Bytes,
    pub rate: u32,
    pub channels: usize,
    pub frames: usize,
}

struct Length(u64);

impl Cooked for Length {
    fn arrays(&self, put: &mut dyn FnMut(&[u8])) {
        put(&self.0.to_ne_bytes());
    }

    fn from_arrays(arrays: &mut Arrays) -> Option<Self> {
        arrays.next()?.pop().map(Self)
    }
}

impl Stream {
    /// An hour at 48 kHz.
    pub const MAX_FRAMES: usize = 48_000 * 3600;

    pub fn has_signature(bytes: &[u8]) -> bool {
        container::has_signature(bytes)
    }

    pub fn open(bytes: Bytes, cache: &Cache) -> Result<Self> {
        guarded(|| {
            let bytes = container::checked(bytes)?;
            let mut reader = StreamReader::open(bytes.clone())?;
            let measure = || reader.read_all(Self::MAX_FRAMES, "", |_| {}).map(|frames| Length(frames as u64));
            let Length(frames @ 1..) = cache.get("length", &bytes, measure)? else { refuse!("it has no samples") };
            Ok(Self { bytes, rate: reader.rate, channels: reader.channels, frames: frames as usize })
        })
    }

    pub fn seconds(&self) -> f64 {
        self.frames as f64 / f64::from(self.rate)
    }

    pub fn bytes(&self) -> usize {
        self.bytes.len()
    }

    /// Reads it from its start.
    pub fn reader(&self) -> Result<StreamReader> {
        StreamReader::open(self.bytes.clone())
    }
}
