//! Plays a file while a thread decodes it. Unlike kira's own streams it can wait for that thread, so an offline mix
//! goes the same way as a device's and is still the same every time.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::mpsc::TryRecvError;

use kira::info::Info;
use kira::sound::{Sound, SoundData};
use kira::{Frame, interpolate_frame};
use lindwurm_decode::Stream;

use crate::decoding::{Block, Blocks};

/// The seconds in which the gain covers most of a change.
const GLIDE: f32 = 0.004;

#[derive(Default)]
pub(crate) struct Controls {
    gain: AtomicU32,
    position: AtomicU64,
    is_stopping: AtomicBool,
    has_ended: AtomicBool,
}

impl Controls {
    pub fn set_gain(&self, gain: f32) {
        self.gain.store(gain.to_bits(), Relaxed);
    }

    pub fn stop(&self) {
        self.set_gain(0.0);
        self.is_stopping.store(true, Relaxed);
    }

    pub fn position(&self) -> f64 {
        f64::from_bits(self.position.load(Relaxed))
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended.load(Relaxed)
    }
}

pub(crate) struct Streamed {
    controls: Arc<Controls>,
    blocks: Blocks,
    block: Block,
    used: usize,
    /// The output lies between the middle two, `share` of the way.
    window: [Frame; 4],
    share: f64,
    rate: f64,
    gain: f32,
    waits: bool,
}

impl Streamed {
    pub fn new(stream: Arc<Stream>, from: f64, loop_from: Option<f64>, gain: f32, waits: bool) -> Option<Self> {
        let rate = f64::from(stream.rate);
        let frame = move |seconds: f64| (seconds * rate).round() as usize;
        let blocks = Blocks::of(stream, frame(from), loop_from.map(frame))?;
        let controls = Controls { gain: gain.to_bits().into(), position: from.to_bits().into(), ..Controls::default() };
        Some(Self {
            controls: controls.into(),
            blocks,
            block: Block::at(frame(from)),
            used: 0,
            window: [Frame::ZERO; 4],
            share: 3.0,
            rate,
            gain: if from > 0.0 { 0.0 } else { gain },
            waits,
        })
    }

    /// There is none at the end, or while the decoder is behind.
    fn next_frame(&mut self) -> Option<Frame> {
        while self.used == self.block.length {
            let next = self.blocks.next(self.waits);
            self.controls.has_ended.fetch_or(matches!(next, Err(TryRecvError::Disconnected)), Relaxed);
            (self.block, self.used) = (next.ok()?, 0);
        }
        self.used += 1;
        Some(self.block.frames[self.used - 1])
    }
}

impl Sound for Streamed {
    fn process(&mut self, out: &mut [Frame], dt: f64, _: &Info) {
        let (wanted, glide) = (f32::from_bits(self.controls.gain.load(Relaxed)), dt as f32 / GLIDE);
        out.fill(Frame::ZERO);
        'frames: for out in out {
            self.gain += (wanted - self.gain) * glide;
            while self.share >= 1.0 {
                let Some(next) = self.next_frame() else { break 'frames };
                self.window = [self.window[1], self.window[2], self.window[3], next];
                self.share -= 1.0;
            }
            let [before, from, to, after] = self.window;
            *out = interpolate_frame(before, from, to, after, self.share as f32) * self.gain;
            self.share += self.rate * dt;
        }
        self.controls.position.store(((self.block.first + self.used) as f64 / self.rate).to_bits(), Relaxed);
    }

    fn finished(&self) -> bool {
        self.controls.has_ended() || self.controls.is_stopping.load(Relaxed) && self.gain < 1e-4
    }
}

impl SoundData for Streamed {
    type Error = Infallible;
    type Handle = Arc<Controls>;

    fn into_sound(self) -> Result<(Box<dyn Sound>, Arc<Controls>), Infallible> {
        let controls = self.controls.clone();
        Ok((Box::new(self), controls))
    }
}
