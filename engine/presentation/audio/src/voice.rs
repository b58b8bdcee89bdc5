//! One thing that is being played.

use std::sync::{Arc, Weak};
use std::time::Duration;

use kira::sound::PlaybackState;
use kira::sound::static_sound::StaticSoundHandle;
use kira::track::MainTrackHandle;
use kira::{Decibels, Panning, Tween};
use lindwurm_decode::Stream;

use crate::streaming::{Controls, Streamed};
use crate::{Clip, TICK_SECONDS};

#[derive(Clone)]
pub enum Source {
    Clip(Clip),
    /// It keeps its own pitch and pan.
    Stream(Arc<Stream>),
}

impl Source {
    pub fn seconds(&self) -> f64 {
        match self {
            Self::Clip(clip) => clip.seconds(),
            Self::Stream(stream) => stream.seconds(),
        }
    }

    /// Whether they share their samples.
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Clip(own), Self::Clip(other)) => own.shares_samples(other),
            (Self::Stream(own), Self::Stream(other)) => Arc::ptr_eq(own, other),
            _ => false,
        }
    }
}

/// Any numbers will do: they are brought into range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mix {
    /// Multiplies the samples.
    pub gain: f32,
    /// From −1, which is left, to 1.
    pub pan: f32,
    /// Multiplies the speed.
    pub pitch: f32,
}

impl Default for Mix {
    fn default() -> Self {
        Self { gain: 1.0, pan: 0.0, pitch: 1.0 }
    }
}

pub(crate) fn within(value: f32, low: f32, high: f32) -> f32 {
    if value.is_nan() { 0.0 } else { value }.clamp(low, high)
}

impl Mix {
    pub const LOUDEST: f32 = 8.0;

    fn sane(self) -> Self {
        let Self { gain, pan, pitch } = self;
        Self {
            gain: within(gain, 0.0, Self::LOUDEST),
            pan: within(pan, -1.0, 1.0),
            pitch: within(pitch, 1.0 / 16.0, 16.0),
        }
    }

    fn decibels(self) -> Decibels {
        Decibels((20.0 * self.gain.log10()).max(Decibels::SILENCE.0))
    }
}

enum Handle {
    Clip(Box<StaticSoundHandle>),
    Stream(Arc<Controls>),
}

/// It ends, without a click, when it is dropped.
pub struct Voice {
    handle: Handle,
    mix: Mix,
    connection: Weak<()>,
}

fn over_a_tick() -> Tween {
    Tween { duration: Duration::from_secs_f64(TICK_SECONDS), ..Tween::default() }
}

impl Voice {
    pub(crate) fn start(
        track: &mut MainTrackHandle,
        source: &Source,
        from: f64,
        loop_from: Option<f64>,
        mix: Mix,
        is_offline: bool,
        connection: Weak<()>,
    ) -> Option<Self> {
        let (mix, seconds) = (mix.sane(), source.seconds());
        let loop_from = loop_from.map(|start| if (0.0..seconds - 0.001).contains(&start) { start } else { 0.0 });
        let from = match loop_from {
            _ if from < seconds => from.max(0.0),
            Some(start) => start + (from - start) % (seconds - start),
            None => return None,
        };
        let handle = match source {
            Source::Clip(clip) => {
                let last = (clip.data().frames.len() - 1) as f64 / f64::from(clip.sample_rate());
                let sound =
                    clip.data().volume(mix.decibels()).panning(Panning(mix.pan)).playback_rate(f64::from(mix.pitch));
                let sound = sound.start_position(from.min(last)).fade_in_tween((from > 0.0).then(over_a_tick));
                let sound = if let Some(start) = loop_from { sound.loop_region(start..) } else { sound };
                Handle::Clip(track.play(sound).ok()?.into())
            }
            Source::Stream(stream) => {
                Handle::Stream(track.play(Streamed::new(stream.clone(), from, loop_from, mix.gain, is_offline)?).ok()?)
            }
        };
        Some(Self { handle, mix, connection })
    }

    pub fn mix(&self) -> Mix {
        self.mix
    }

    /// It gets there in the course of a tick.
    pub fn set(&mut self, mix: Mix) {
        let mix = mix.sane();
        match &mut self.handle {
            _ if mix == self.mix => {}
            Handle::Clip(handle) => {
                handle.set_volume(mix.decibels(), over_a_tick());
                handle.set_panning(Panning(mix.pan), over_a_tick());
                handle.set_playback_rate(f64::from(mix.pitch), over_a_tick());
            }
            Handle::Stream(controls) => controls.set_gain(mix.gain),
        }
        self.mix = mix;
    }

    /// In seconds from its source's start.
    pub fn position(&self) -> f64 {
        match &self.handle {
            Handle::Clip(handle) => handle.position(),
            Handle::Stream(controls) => controls.position(),
        }
    }

    pub fn has_ended(&self) -> bool {
        match &self.handle {
            Handle::Clip(handle) => handle.state() == PlaybackState::Stopped,
            Handle::Stream(controls) => controls.has_ended(),
        }
    }

    /// Its device has gone.
    pub fn is_lost(&self) -> bool {
        self.connection.strong_count() == 0
    }
}

impl Drop for Voice {
    fn drop(&mut self) {
        match &mut self.handle {
            Handle::Clip(handle) => handle.stop(over_a_tick()),
            Handle::Stream(controls) => controls.stop(),
        }
    }
}
