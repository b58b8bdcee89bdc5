use std::io::Cursor;

use kira::Frame;
use kira::sound::static_sound::{StaticSoundData, StaticSoundSettings};

use crate::{AssetError, guarded};

/// Decoded sound. Clones share their samples.
#[derive(Clone, Debug, PartialEq)]
pub struct Clip(StaticSoundData);

impl Clip {
    pub const MAX_FILE_BYTES: usize = 128 << 20;

    /// Reads WAV, Ogg Vorbis, FLAC or MP3, told apart by content.
    pub fn decode(bytes: &[u8]) -> Result<Self, AssetError> {
        if bytes.len() > Self::MAX_FILE_BYTES {
            return Err(AssetError(format!("a sound file may have {} MB at most", Self::MAX_FILE_BYTES >> 20)));
        }
        let sound = guarded(|| {
            StaticSoundData::from_cursor(Cursor::new(bytes))
                .map_err(|error| AssetError(format!("not a readable WAV, Ogg Vorbis, FLAC or MP3 sound: {error}")))
        })?;
        if !(1_000..=384_000).contains(&sound.sample_rate) {
            return Err(AssetError(format!("a rate of {} samples a second cannot be played", sound.sample_rate)));
        }
        if sound.frames.is_empty() {
            return Err(AssetError::new("the sound has no samples"));
        }
        if sound.frames.iter().any(|frame| !(frame.left.is_finite() && frame.right.is_finite())) {
            return Err(AssetError::new("the sound has samples that are not numbers"));
        }
        Ok(Self(sound))
    }

    pub fn from_mono(sample_rate: u32, samples: impl IntoIterator<Item = f32>) -> Self {
        let frames = samples.into_iter().map(Frame::from_mono).collect();
        Self(StaticSoundData { sample_rate, frames, settings: StaticSoundSettings::default(), slice: None })
    }

    pub fn sample_rate(&self) -> u32 {
        self.0.sample_rate
    }

    pub fn seconds(&self) -> f64 {
        self.0.frames.len() as f64 / f64::from(self.0.sample_rate)
    }

    pub fn data(&self) -> &StaticSoundData {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wav_is_read_and_other_bytes_are_not() {
        let spec = hound::WavSpec {
            channels: 1,
            sample_rate: 8000,
            bits_per_sample: 16,
            sample_format: hound::SampleFormat::Int,
        };
        let mut file = Cursor::new(Vec::new());
        let mut writer = hound::WavWriter::new(&mut file, spec).unwrap();
        (0..4000_i16).for_each(|sample| writer.write_sample(sample).unwrap());
        writer.finalize().unwrap();
        assert_eq!(Clip::decode(file.get_ref()).unwrap().seconds(), 0.5);
        assert!(Clip::decode(&file.get_ref()[..30]).is_err());
        assert!(Clip::decode(b"not a sound").is_err());
    }
}
