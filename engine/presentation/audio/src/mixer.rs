//! Starts voices, and watches over the device that they play to.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use kira::Frame;
use kira::info::Info;
use kira::sound::{Sound, SoundData};
use web_time::Instant;

use crate::device::{self, Device, NoDevice};
use crate::recorder::Recorder;
use crate::{Mix, Source, Voice};

/// A device that asks for no samples for this long is gone, and another is looked for this often.
const PATIENCE: Duration = Duration::from_secs(3);

type Open = fn() -> Result<Box<dyn Device>, NoDevice>;

/// A silent sound that shows that the device is still asking for samples.
struct Pulse(Arc<AtomicBool>);

impl Sound for Pulse {
    fn process(&mut self, _: &mut [Frame], _: f64, _: &Info) {
        self.0.store(true, Ordering::Relaxed);
    }

    fn finished(&self) -> bool {
        false
    }
}

impl SoundData for Pulse {
    type Error = Infallible;
    type Handle = ();

    fn into_sound(self) -> Result<(Box<dyn Sound>, ()), Infallible> {
        Ok((Box::new(self), ()))
    }
}

enum State {
    Recording(Box<Recorder>),
    Asleep,
    Playing {
        device: Box<dyn Device>,
        pulse: Arc<AtomicBool>,
    },
    /// Opening a device can take long, so a thread does it.
    Searching(Option<JoinHandle<Result<Box<dyn Device>, NoDevice>>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum News {
    DeviceLost,
    DeviceFound,
}

pub struct Mixer {
    state: State,
    open: Open,
    /// Of the last sign of life, or the last search.
    since: Instant,
    /// Voices watch this: when it is replaced, they are lost.
    connection: Arc<()>,
}

impl Mixer {
    fn new(state: State, open: Open) -> Self {
        Self { state, open, since: Instant::now(), connection: Arc::default() }
    }

    /// Mixes tick by tick, with no device and no clock.
    pub fn recorder() -> Self {
        Self::new(State::Recording(Box::default()), device::open_default)
    }

    /// Plays to the system's default device. If there is none it says why, and takes one that turns up later.
    pub fn speakers() -> (Self, Option<NoDevice>) {
        match device::open_default() {
            Ok(device) => (Self::new(playing(device), device::open_default), None),
            Err(why) => (Self::new(State::Searching(None), device::open_default), Some(why)),
        }
    }

    /// As [`Self::speakers`], but it is silent until [`Self::wake`]: a page may make no sound before the first gesture.
    pub fn asleep() -> Self {
        Self::new(State::Asleep, device::open_default)
    }

    pub fn wake(&mut self) {
        if matches!(self.state, State::Asleep) {
            self.state = (self.open)().map_or(State::Asleep, playing);
            self.since = Instant::now();
        }
    }

    pub fn has_output(&self) -> bool {
        !matches!(self.state, State::Searching(_) | State::Asleep)
    }

    /// Plays from the second `from`, and after its end again from `loop_from`.
    pub fn start(&mut self, source: &Source, from: f64, loop_from: Option<f64>, mix: Mix) -> Option<Voice> {
        let (track, is_offline) = match &mut self.state {
            State::Recording(recorder) => (recorder.track(), true),
            State::Playing { device, .. } => (device.track(), false),
            State::Searching(_) | State::Asleep => return None,
        };
        Voice::start(track, source, from, loop_from, mix, is_offline, Arc::downgrade(&self.connection))
    }

    /// Lets a sixtieth of a second pass.
    pub fn tick(&mut self) -> Option<News> {
        self.tick_at(Instant::now())
    }

    fn tick_at(&mut self, now: Instant) -> Option<News> {
        let is_overdue = now.duration_since(self.since) > PATIENCE;
        match &mut self.state {
            State::Recording(recorder) => recorder.tick(),
            State::Playing { pulse, .. } if pulse.swap(false, Ordering::Relaxed) => self.since = now,
            State::Playing { .. } if is_overdue => {
                self.connection = Arc::default();
                if !lindwurm_base::HAS_THREADS {
                    // The browser has stopped the sound, and allows it again at the next gesture.
                    self.state = State::Asleep;
                    return None;
                }
                self.state = State::Searching(None);
                return Some(News::DeviceLost);
            }
            State::Searching(search @ None) if is_overdue => {
                *search = std::thread::Builder::new().spawn(self.open).ok();
            }
            State::Searching(search) => {
                let search = search.take_if(|search| search.is_finished())?;
                self.since = now;
                self.state = playing(search.join().ok()?.ok()?);
                return Some(News::DeviceFound);
            }
            State::Playing { .. } | State::Asleep => {}
        }
        None
    }

    /// All that a recorder has mixed, as a WAV file.
    pub fn recorded(&self) -> Option<Vec<u8>> {
        if let State::Recording(recorder) = &self.state { recorder.to_wav().ok() } else { None }
    }
}

fn playing(mut device: Box<dyn Device>) -> State {
    let pulse = Arc::<AtomicBool>::default();
    // A new track has room for it.
    let _ = device.track().play(Pulse(pulse.clone()));
    State::Playing { device, pulse }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Clip;

    #[test]
    fn a_device_that_stalls_is_given_up_and_another_is_found() {
        let stalled: Open = || Ok(Box::new(crate::recorder::offline()));
        let mut mixer = Mixer::new(playing(stalled().unwrap()), stalled);
        let source = Source::Clip(Clip::from_mono(8000, [0.5; 800]));
        let start = |mixer: &mut Mixer| mixer.start(&source, 0.0, None, Mix::default());
        let voices: Vec<_> = (0..1000).filter_map(|_| start(&mut mixer)).collect();
        assert_eq!(mixer.tick(), None);
        assert!(!voices[0].is_lost());

        let later = Instant::now() + 2 * PATIENCE;
        assert_eq!(mixer.tick_at(later), Some(News::DeviceLost));
        assert!(voices.iter().all(Voice::is_lost) && start(&mut mixer).is_none());
        let news = std::iter::repeat_with(|| mixer.tick_at(later)).flatten().next();
        assert_eq!(news, Some(News::DeviceFound));
        assert!(start(&mut mixer).is_some_and(|voice| !voice.is_lost()));
    }
}
