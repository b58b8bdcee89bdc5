//! Plays sound clips through kira, to a device or into a WAV file, and synthesises simple ones.
//!
//! This crate's Rust API is internal to Lindwurm.

mod recorder;
mod synth;

use kira::backend::Backend;
use kira::track::MainTrackBuilder;
use kira::{AudioManager, AudioManagerSettings, Decibels, DefaultBackend};
pub use lindwurm_assets::Clip;

pub use recorder::Recorder;
pub use synth::{Synth, Wave};

/// How many sounds can play at once. One that starts beyond that is dropped.
pub const MAX_VOICES: usize = 32;
pub const SAMPLE_RATE: u32 = 48_000;

/// Why there is no sound device to play to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NoDevice(String);

impl std::fmt::Display for NoDevice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "no sound device: {}", self.0)
    }
}

impl std::error::Error for NoDevice {}

/// The system's default sound device.
pub struct Speakers(AudioManager<DefaultBackend>);

impl Speakers {
    pub fn open() -> Result<Self, NoDevice> {
        // ALSA would explain a missing device in eight lines of its own on standard error.
        #[cfg(target_os = "linux")]
        let _ = alsa::Output::local_error_handler();
        AudioManager::new(settings()).map(Self).map_err(|error| NoDevice(error.to_string()))
    }

    /// `volume` multiplies the samples, and `pitch` the speed.
    pub fn play(&mut self, clip: &Clip, volume: f32, pitch: f32) {
        play(&mut self.0, clip, volume, pitch);
    }
}

fn settings<B: Backend<Settings: Default>>() -> AudioManagerSettings<B> {
    AudioManagerSettings {
        main_track_builder: MainTrackBuilder::new().sound_capacity(MAX_VOICES),
        ..Default::default()
    }
}

fn play<B: Backend>(manager: &mut AudioManager<B>, clip: &Clip, volume: f32, pitch: f32) {
    if volume > 0.0 && pitch > 0.0 {
        let loudness = Decibels(20.0 * volume.min(8.0).log10());
        let sound = clip.data().volume(loudness).playback_rate(f64::from(pitch.clamp(1.0 / 16.0, 16.0)));
        // The only failure is that every voice is taken.
        manager.play(sound).ok();
    }
}
