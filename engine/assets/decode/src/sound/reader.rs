use std::io::Cursor;

use bytes::Bytes;
use kira::Frame;
use symphonia::core::codecs::CodecParameters;
use symphonia::core::codecs::audio::AudioDecoder;
use symphonia::core::errors::Error;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatReader, Track, TrackType};
use symphonia::core::io::MediaSourceStream;

use super::container;
use crate::Result;
use lindwurm_assets::{AssetError, refuse};

/// Encoders pad and trim by up to about this many frames.
const SLACK: u64 = 4096;

/// Decodes a sound file piece by piece, to stereo.
pub struct StreamReader {
    format: Box<dyn FormatReader>,
    decoder: Box<dyn AudioDecoder>,
    track: u32,
    promised_frames: Option<u64>,
    samples: Vec<f32>,
    pub(super) rate: u32,
    pub(super) channels: usize,
}

fn damaged(error: Error) -> AssetError {
    AssetError(format!("the sound is damaged: {error}"))
}

/// Channels come in the order of WAV's: the front pair, the centre, the bass, and then pairs behind and beside.
fn stereo(samples: &[f32]) -> Frame {
    let (left, right, middle) = match *samples {
        [] => return Frame::ZERO,
        [both] => return Frame::from_mono(both),
        [left, right] => return Frame::new(left, right),
        [_, _, centre] => (0.0, 0.0, centre),
        [_, _, left, right] => (left, right, 0.0),
        [_, _, centre, left, right] => (left, right, centre),
        [_, _, centre, bass, left, right] => (left, right, centre + bass),
        [_, _, centre, bass, back, left, right] => (left, right, centre + bass + back),
        [_, _, centre, bass, back_left, back_right, left, right, ..] => {
            (back_left + left, back_right + right, centre + bass)
        }
    };
    Frame::new(samples[0] + left + middle / 2.0, samples[1] + right + middle / 2.0)
        / (samples.len() as f32 / 2.0).sqrt()
}

/// With its track, rate and channels.
fn decoder_for(format: &dyn FormatReader) -> Result<(Box<dyn AudioDecoder>, &Track, u32, usize)> {
    let Some(track) = format.default_track(TrackType::Audio) else { refuse!("it holds no sound") };
    let Some(CodecParameters::Audio(parameters)) = &track.codec_params else { refuse!("it holds no sound") };
    let decoder = symphonia::default::get_codecs().make_audio_decoder(parameters, &Default::default());
    let decoder = decoder.map_err(|error| match error {
        Error::Unsupported(_) => {
            AssetError::new("its encoding is not supported; save it as Ogg Vorbis, FLAC, MP3 or PCM")
        }
        error => damaged(error),
    })?;
    let rate = parameters.sample_rate.unwrap_or(0);
    if !(1_000..=384_000).contains(&rate) {
        refuse!("a rate of {rate} samples a second cannot be played");
    }
    let channels = parameters.channels.as_ref().map_or(2, |channels| channels.count());
    Ok((decoder, track, rate, channels))
}

impl StreamReader {
    pub(super) fn open(bytes: Bytes) -> Result<Self> {
        let states_length = container::states_length(&bytes);
        let source = MediaSourceStream::new(Box::new(Cursor::new(bytes)), Default::default());
        let format = symphonia::default::get_probe()
            .probe(&Hint::default(), source, Default::default(), Default::default())
            .map_err(|error| AssetError(format!("not a readable WAV, Ogg Vorbis, FLAC or MP3 sound: {error}")))?;
        let (decoder, track, rate, channels) = decoder_for(&*format)?;
        let (track, promised_frames) = (track.id, track.num_frames.filter(|_| states_length));
        Ok(Self { format, decoder, track, promised_frames, samples: Vec::new(), rate, channels })
    }

    /// An Ogg file may be a chain of several whole streams.
    fn begin_next_link(&mut self) -> Result<()> {
        let (decoder, track, rate, _) = decoder_for(&*self.format)?;
        if rate != self.rate {
            refuse!("it is a chain of sounds with {} and {rate} samples a second; save it as one", self.rate);
        }
        (self.decoder, self.track) = (decoder, track.id);
        Ok(())
    }

    /// The next frames, or none at the end.
    pub fn read(&mut self) -> Result<Vec<Frame>> {
        loop {
            let packet = match self.format.next_packet() {
                Ok(Some(packet)) if packet.track_id == self.track => packet,
                Ok(Some(_)) => continue,
                Ok(None) => return Ok(Vec::new()),
                Err(Error::ResetRequired) => {
                    self.begin_next_link()?;
                    continue;
                }
                Err(Error::IoError(error)) if error.kind() == std::io::ErrorKind::UnexpectedEof => {
                    return Ok(Vec::new());
                }
                Err(error) => return Err(damaged(error)),
            };
            let buffer = match self.decoder.decode(&packet) {
                Ok(buffer) if buffer.frames() > 0 => buffer,
                // MP3s that were cut or tagged have frames that no player minds. Many would show in the length.
                Ok(_) | Err(Error::DecodeError(_)) => continue,
                Err(error) => return Err(damaged(error)),
            };
            buffer.copy_to_vec_interleaved(&mut self.samples);
            return Ok(self.samples.chunks_exact((self.samples.len() / buffer.frames()).max(1)).map(stereo).collect());
        }
    }

    /// Gives the number of frames. `advice` follows the message for too many.
    pub(super) fn read_all(&mut self, most: usize, advice: &str, mut take: impl FnMut(Vec<Frame>)) -> Result<usize> {
        let (mut count, promised) = (0, self.promised_frames.unwrap_or(0));
        loop {
            if count.max(promised) > most as u64 {
                refuse!("at its rate a sound may last {} seconds at most{advice}", most / self.rate as usize);
            }
            let frames = self.read()?;
            if frames.is_empty() {
                break;
            }
            if frames.iter().any(|frame| !(frame.left.is_finite() && frame.right.is_finite())) {
                refuse!("it has samples that are not numbers");
            }
            count += frames.len() as u64;
            take(frames);
        }
        if count + SLACK.min(promised / 2) < promised {
            refuse!("it is cut short or damaged: it should have {promised} samples, and has {count}");
        }
        if count == 0 {
            refuse!("it has no samples");
        }
        Ok(count as usize)
    }
}
