//! Where a mix goes.

use std::time::Duration;

use kira::backend::Backend;
use kira::effect::compressor::CompressorBuilder;
use kira::track::{MainTrackBuilder, MainTrackHandle};
use kira::{AudioManager, AudioManagerSettings, DefaultBackend};

/// Well above what the host plays at once, as a voice that has been stopped takes a moment to end.
const CAPACITY: usize = 256;

/// Why there is no sound device to play to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NoDevice(pub(crate) String);

impl std::fmt::Display for NoDevice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "no sound device: {}", self.0)
    }
}

impl std::error::Error for NoDevice {}

pub(crate) trait Device: Send {
    fn track(&mut self) -> &mut MainTrackHandle;
}

impl<B: Backend + Send> Device for AudioManager<B> {
    fn track(&mut self) -> &mut MainTrackHandle {
        self.main_track()
    }
}

pub(crate) fn settings<B: Backend<Settings: Default>>() -> AudioManagerSettings<B> {
    // Many sounds at once are turned down rather than clipped.
    let limiter = CompressorBuilder::new()
        .threshold(-2.0)
        .ratio(20.0)
        .attack_duration(Duration::from_micros(200))
        .release_duration(Duration::from_millis(150));
    let main_track_builder = MainTrackBuilder::new().sound_capacity(CAPACITY).with_effect(limiter);
    AudioManagerSettings { main_track_builder, ..Default::default() }
}

pub(crate) fn open_default() -> Result<Box<dyn Device>, NoDevice> {
    // ALSA would explain a missing device in eight lines of its own on standard error.
    #[cfg(target_os = "linux")]
    let _ = alsa::Output::local_error_handler();
    match AudioManager::<DefaultBackend>::new(settings()) {
        Ok(manager) => Ok(Box::new(manager)),
        Err(error) => Err(NoDevice(error.to_string())),
    }
}
