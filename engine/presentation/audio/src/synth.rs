use std::f32::consts::TAU;

use kira::Frame;
use lindwurm_assets::Note;

use crate::voice::within;
use crate::{Clip, SAMPLE_RATE};

const RATE: f32 = SAMPLE_RATE as f32;
const MAX_SECONDS: f32 = 60.0;
/// Each note swells and ends over at least this many samples, so that it does not click.
const RAMP: f32 = 120.0;
/// Leaves room for several sounds at once.
const LEVEL: f32 = 0.3;
/// The pitch is worked out anew after this many samples.
const PITCH_STEP: usize = 16;

lindwurm_base::schema_enum! { pub enum Wave { Sine, Triangle, Square, Saw, Noise } }

/// A sound made from a few numbers, which mean what the schema's `Sound` says.
#[derive(Clone, Debug, PartialEq)]
pub struct Synth {
    pub wave: Wave,
    pub notes: Vec<Note>,
    pub seconds: f32,
    pub attack: f32,
    pub decay: f32,
    pub sustain: f32,
    pub fade: f32,
    pub slide: f32,
    pub vibrato: f32,
    pub vibrato_rate: f32,
    pub noise: f32,
}

/// Rounds off a wave's jump at phase 0, which would otherwise whistle at pitches that were never played.
fn softening(phase: f32, step: f32) -> f32 {
    match phase {
        _ if phase < step => -(1.0 - phase / step).powi(2),
        _ if phase > 1.0 - step => (1.0 - (1.0 - phase) / step).powi(2),
        _ => 0.0,
    }
}

impl Synth {
    pub fn clip(&self) -> Clip {
        let length = (within(self.seconds, 0.0, MAX_SECONDS) * RATE).round() as u64;
        let beats: u64 = self.notes.iter().map(|note| u64::from(note.beats)).sum();
        // A clip is never empty.
        let (mut samples, mut random) = (vec![0.0; length.max(1) as usize], fastrand::Rng::with_seed(1));
        let mut beat = 0;
        for note in &self.notes {
            let [start, end] = [beat, beat + u64::from(note.beats)].map(|beat| (beat * length / beats.max(1)) as usize);
            if note.hertz > 0.0 {
                self.sound(note.hertz, &mut samples[start..end], &mut random);
            }
            beat += u64::from(note.beats);
        }
        Clip::from_mono(SAMPLE_RATE, samples)
    }

    fn sound(&self, hertz: f32, samples: &mut [f32], random: &mut fastrand::Rng) {
        let length = samples.len() as f32;
        let [attack, decay] =
            [self.attack, self.decay].map(|seconds| (within(seconds, 0.0, MAX_SECONDS) * RATE).max(RAMP));
        let (sustain, release) = (within(self.sustain, 0.0, 1.0), (within(self.fade, 0.0, 1.0) * length).max(RAMP));
        let noise_share = if self.wave == Wave::Noise { 1.0 } else { within(self.noise, 0.0, 1.0) };
        let (mut phase, mut step, mut noise) = (0.0_f32, 0.0, 0.0);
        for (index, sample) in samples.iter_mut().enumerate() {
            let time = index as f32;
            if index % PITCH_STEP == 0 {
                let waver = (time / RATE * self.vibrato_rate * TAU).sin() * self.vibrato / 12.0;
                step = within(hertz * (self.slide * time / length + waver).exp2() / RATE, 1e-6, 0.5);
            }
            // Noise takes a new value four times a period, so that low notes rumble and high ones hiss.
            if ((phase + step) * 4.0) as u32 != (phase * 4.0) as u32 {
                noise = random.f32() * 2.0 - 1.0;
            }
            phase += step;
            phase -= f32::from(phase >= 1.0);
            let tone = match self.wave {
                Wave::Sine => (phase * TAU).sin(),
                Wave::Triangle => 4.0 * (phase - 0.5).abs() - 1.0,
                Wave::Square => {
                    0.6 * (1.0_f32.copysign(0.5 - phase) + softening(phase, step)
                        - softening((phase + 0.5).fract(), step))
                }
                Wave::Saw => 0.8 * (2.0 * phase - 1.0 - softening(phase, step)),
                Wave::Noise => 0.0,
            };
            let held = sustain + (1.0 - sustain) * (1.0 - (time - attack) / decay).clamp(0.0, 1.0).powi(2);
            let envelope = (time / attack).min((length - time) / release).min(1.0) * held;
            *sample = (tone + (noise - tone) * noise_share) * envelope * LEVEL;
        }
    }
}

/// Clips at their volumes, as one that is as long as the longest. The others repeat.
pub fn layered(layers: &[(Clip, f32)]) -> Clip {
    let seconds = layers.iter().map(|(clip, _)| clip.seconds()).fold(0.0, f64::max);
    let mut mixed = vec![Frame::ZERO; ((seconds * f64::from(SAMPLE_RATE)).round() as usize).clamp(1, Clip::MAX_FRAMES)];
    for (clip, volume) in layers {
        let (frames, volume) = (&clip.data().frames, within(*volume, 0.0, 8.0));
        let speed = f64::from(clip.sample_rate()) / f64::from(SAMPLE_RATE);
        for (index, sum) in mixed.iter_mut().enumerate() {
            let place = index as f64 * speed;
            let [from, to] = [0, 1].map(|next| frames[(place as usize + next) % frames.len()]);
            *sum += (from + (to - from) * place.fract() as f32) * volume;
        }
    }
    Clip::from_frames(SAMPLE_RATE, mixed)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Mix, Mixer, Source};

    #[test]
    fn senseless_numbers_do_no_harm() {
        for (number, wave) in [f32::NAN, f32::INFINITY, -1.0, 0.0, f32::MAX]
            .into_iter()
            .zip(<Wave as lindwurm_base::SchemaEnum>::ALL.iter().copied())
        {
            let [attack, decay, sustain, fade, slide, vibrato, vibrato_rate, noise] = [number; 8];
            let (notes, seconds) =
                (vec![Note { hertz: number, beats: 1 }, Note { hertz: 440.0, beats: 1 }], number.min(0.1));
            let clip =
                Synth { wave, notes, seconds, attack, decay, sustain, fade, slide, vibrato, vibrato_rate, noise }
                    .clip();
            assert!(clip.data().frames.iter().all(|frame| frame.left.abs() <= 1.0));
            let (mut mixer, mix) = (Mixer::recorder(), Mix { gain: number, pan: number, pitch: number });
            let _voice = mixer.start(&Source::Clip(clip), 0.0, Some(number.into()), mix);
            mixer.tick();
            assert_eq!(Clip::decode(&mixer.recorded().unwrap()).unwrap().data().frames.len(), 800);
        }
    }
}
