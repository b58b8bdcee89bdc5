use std::convert::Infallible;
use std::io::Cursor;

use kira::AudioManager;
use kira::backend::{Backend, Renderer};
use kira::track::MainTrackHandle;
use lindwurm_base::limit_reached;

use crate::SAMPLE_RATE;

const CHANNELS: u16 = 2;
const SAMPLES_PER_TICK: usize = SAMPLE_RATE as usize / 60 * CHANNELS as usize;
/// An hour, well within the 4 GB that a WAV file can hold.
const MAX_SAMPLES: usize = SAMPLES_PER_TICK * 60 * 3600;

/// A backend that mixes only when asked, so the same requests always give the same samples.
pub(crate) struct Offline(Option<Renderer>);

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

pub(crate) fn offline() -> AudioManager<Offline> {
    let Ok(manager) = AudioManager::new(crate::device::settings::<Offline>());
    manager
}

pub(crate) struct Recorder {
    manager: AudioManager<Offline>,
    samples: Vec<i16>,
}

impl Default for Recorder {
    fn default() -> Self {
        Self { manager: offline(), samples: Vec::new() }
    }
}

impl Recorder {
    pub fn track(&mut self) -> &mut MainTrackHandle {
        self.manager.main_track()
    }

    /// Mixes a sixtieth of a second. The recording ends after an hour.
    pub fn tick(&mut self) {
        let mut mixed = [0.0; SAMPLES_PER_TICK];
        if self.samples.len() >= MAX_SAMPLES {
            limit_reached!("a recording of sound ends after an hour; the rest is left out");
        } else if let Some(renderer) = &mut self.manager.backend_mut().0 {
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
