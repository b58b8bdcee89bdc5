use std::convert::Infallible;
use std::io::Cursor;

use kira::AudioManager;
use kira::backend::{Backend, Renderer};

use crate::{Clip, SAMPLE_RATE};

const CHANNELS: u16 = 2;
const SAMPLES_PER_TICK: usize = SAMPLE_RATE as usize / 60 * CHANNELS as usize;
/// An hour, well within the 4 GB that a WAV file can hold.
const MAX_SAMPLES: usize = SAMPLES_PER_TICK * 60 * 3600;

/// A backend that mixes only when asked, so the same requests always give the same samples.
struct Offline(Option<Renderer>);

impl Backend for Offline {
    type Settings = ();
    type Error = Infallible;

    fn setup((): (), _internal_buffer_size: usize) -> Result<(Self, u32), Infallible> {
        Ok((Self(None), SAMPLE_RATE))
    }

    fn start(&mut self, renderer: Renderer) -> Result<(), Infallible> {
        self.0 = Some(renderer);
        Ok(())
    }
}

/// Mixes a game's sounds tick by tick, with no device and no clock.
pub struct Recorder {
    manager: AudioManager<Offline>,
    samples: Vec<i16>,
}

impl Default for Recorder {
    fn default() -> Self {
        let Ok(manager) = AudioManager::new(crate::settings::<Offline>());
        Self { manager, samples: Vec::new() }
    }
}

impl Recorder {
    /// Starts a sound with the next tick. `volume` multiplies the samples, and `pitch` the speed.
    pub fn play(&mut self, clip: &Clip, volume: f32, pitch: f32) {
        crate::play(&mut self.manager, clip, volume, pitch);
    }

    /// Mixes a sixtieth of a second. The recording ends after an hour.
    pub fn tick(&mut self) {
        let mut mixed = [0.0; SAMPLES_PER_TICK];
        if let Some(renderer) = &mut self.manager.backend_mut().0
            && self.samples.len() < MAX_SAMPLES
        {
            renderer.on_start_processing();
            renderer.process(&mut mixed, CHANNELS);
            self.samples.extend(mixed.map(|sample| (sample * f32::from(i16::MAX)) as i16));
        }
    }

    /// All that was mixed so far, as 16-bit stereo.
    pub fn to_wav(&self) -> std::io::Result<Vec<u8>> {
        let sample_format = hound::SampleFormat::Int;
        let spec = hound::WavSpec { channels: CHANNELS, sample_rate: SAMPLE_RATE, bits_per_sample: 16, sample_format };
        let mut file = Cursor::new(Vec::new());
        hound::WavWriter::new(&mut file, spec)
            .and_then(|mut writer| {
                self.samples.iter().try_for_each(|&sample| writer.write_sample(sample))?;
                writer.finalize()
            })
            .map_err(std::io::Error::other)?;
        Ok(file.into_inner())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{MAX_VOICES, Synth, Wave};

    fn record(wave: Wave, voices: usize, volume: f32, pitch: f32) -> Recorder {
        let clip = Synth { wave, notes: vec![440.0], seconds: 0.5, slide: 0.0, fade: 0.0 }.clip();
        let mut recorder = Recorder::default();
        recorder.tick();
        (0..voices).for_each(|_| recorder.play(&clip, volume, pitch));
        (1..60).for_each(|_| recorder.tick());
        recorder
    }

    #[test]
    fn a_note_sounds_from_its_tick_at_its_pitch() {
        let recorder = record(Wave::Sine, 1, 1.0, 2.0);
        assert!(recorder.samples[..SAMPLES_PER_TICK].iter().all(|&sample| sample == 0));
        let left: Vec<_> = recorder.samples.iter().step_by(2).collect();
        let rises = left.windows(2).filter(|pair| *pair[0] <= 0 && *pair[1] > 0).count();
        assert!(rises.abs_diff(220) <= 2, "{rises}");
        assert_eq!(Clip::decode(&recorder.to_wav().unwrap()).unwrap().seconds(), 1.0);
    }

    #[test]
    fn mixing_repeats_itself_and_caps_the_voices() {
        assert!(record(Wave::Noise, MAX_VOICES, 0.02, 1.0).samples == record(Wave::Noise, 500, 0.02, 1.0).samples);
    }

    #[test]
    fn senseless_numbers_do_no_harm() {
        for number in [f32::NAN, f32::INFINITY, -1.0, 0.0, f32::MAX] {
            record(Wave::Saw, 1, number, number);
            let clip =
                Synth { wave: Wave::Square, notes: vec![number], seconds: number, slide: number, fade: number }.clip();
            assert!(clip.data().frames.iter().all(|frame| frame.left.abs() <= 1.0));
        }
    }
}
