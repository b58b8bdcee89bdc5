use std::f32::consts::TAU;

use crate::{Clip, SAMPLE_RATE};

const MAX_SECONDS: f32 = 30.0;
/// Each note swells and ends over this many samples, so that it does not click.
const RAMP: f32 = 120.0;
/// Leaves room for several sounds at once.
const LEVEL: f32 = 0.3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wave {
    Sine,
    Triangle,
    Square,
    Saw,
    Noise,
}

impl Wave {
    /// In the order of the schema's enum.
    pub const ALL: [Self; 5] = [Self::Sine, Self::Triangle, Self::Square, Self::Saw, Self::Noise];
}

/// A sound made from a few numbers.
#[derive(Clone, Debug, PartialEq)]
pub struct Synth {
    pub wave: Wave,
    /// In hertz, played one after another. Zero is a rest.
    pub notes: Vec<f32>,
    /// The length of all notes together.
    pub seconds: f32,
    /// By how many octaves each note rises while it lasts.
    pub slide: f32,
    /// The share of each note over which it dies away.
    pub fade: f32,
}

impl Synth {
    pub fn clip(&self) -> Clip {
        let rate = SAMPLE_RATE as f32;
        let length = (within(self.seconds, 0.0, MAX_SECONDS) * rate) as usize / self.notes.len().max(1);
        let (slide, fade) = (within(self.slide, -8.0, 8.0), within(self.fade, 0.0, 1.0));
        let mut random = fastrand::Rng::with_seed(1);
        let mut samples = Vec::with_capacity(length * self.notes.len() + 1);
        for &note in &self.notes {
            let hertz = within(note, 0.0, rate / 2.0);
            let (mut phase, mut noise) = (0.0_f32, 0.0);
            samples.extend((0..length).map(|index| {
                let progress = index as f32 / length as f32;
                let next = phase + hertz * (slide * progress).exp2() / rate;
                // Noise takes a new value four times a period, so that low notes rumble and high ones hiss.
                if (next * 4.0).floor() != (phase * 4.0).floor() {
                    noise = random.f32() * 2.0 - 1.0;
                }
                phase = next.fract();
                let value = match self.wave {
                    _ if hertz == 0.0 => 0.0,
                    Wave::Sine => (phase * TAU).sin(),
                    Wave::Triangle => 4.0 * (phase - 0.5).abs() - 1.0,
                    Wave::Square => 0.6_f32.copysign(0.5 - phase),
                    Wave::Saw => 1.6 * (phase - 0.5),
                    Wave::Noise => noise,
                };
                let release = (length - index) as f32 / (fade * length as f32).max(RAMP);
                value * LEVEL * (index as f32 / RAMP).min(release).min(1.0)
            }));
        }
        // A clip is never empty.
        samples.push(0.0);
        Clip::from_mono(SAMPLE_RATE, samples)
    }
}

fn within(value: f32, low: f32, high: f32) -> f32 {
    if value.is_nan() { 0.0 } else { value.clamp(low, high) }
}
