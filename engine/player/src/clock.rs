//! Says when ticks and frames are due.

use std::time::Duration;

use lindwurm_program::TICKS_PER_SECOND;
use web_time::Instant;

pub(crate) const TICK: Duration = Duration::from_nanos(1_000_000_000 / TICKS_PER_SECOND as u64);
/// When frames take longer than this, the game slows down rather than falling ever further behind.
pub(crate) const LONGEST_FRAME: Duration = Duration::from_millis(250);

pub(crate) struct TickClock {
    read_at: Instant,
    /// How many ticks are due.
    owed: f64,
    /// What is left of a hit-stop.
    stop: Duration,
}

impl TickClock {
    pub fn new(now: Instant) -> Self {
        Self { read_at: now, owed: 0.0, stop: Duration::ZERO }
    }

    /// Lets the time up to `now` pass at a multiple of its speed.
    pub fn advance(&mut self, now: Instant, speed: f64) {
        let passed = now.saturating_duration_since(std::mem::replace(&mut self.read_at, now));
        let stopped = passed.min(self.stop);
        self.stop -= stopped;
        let ticks = |time: Duration| time.div_duration_f64(TICK) * speed;
        self.owed = (self.owed + ticks(passed - stopped)).min(1.0 + ticks(LONGEST_FRAME));
    }

    pub fn take_tick(&mut self) -> bool {
        let is_due = self.owed >= 1.0 && self.stop.is_zero();
        self.owed -= f64::from(is_due);
        is_due
    }

    /// Shows the last tick as it is, and holds the next one back for so long.
    pub fn stop_for(&mut self, time: Duration) {
        self.stop = self.stop.max(time);
        self.owed = 1.0;
    }

    /// The share of a tick by which a picture is to be behind the last one.
    pub fn lag(&self) -> f32 {
        (1.0 - self.owed).max(0.0) as f32
    }
}

/// Keeps frames from following each other too closely.
pub(crate) struct FrameLimiter {
    due: Instant,
}

impl FrameLimiter {
    pub fn new(now: Instant) -> Self {
        Self { due: now }
    }

    /// A browser asks for frames at its own times, which waver a little.
    pub fn is_due(&self, now: Instant) -> bool {
        now + Duration::from_millis(2) >= self.due
    }

    /// Counts a frame that has ended `now`, and gives the time until the next.
    pub fn count(&mut self, began: Instant, now: Instant, interval: Duration) -> Duration {
        self.due = (self.due + interval).max(began);
        self.due.saturating_duration_since(now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The ticks of each of 144 frames in a second, and the place of a thing that goes a metre a tick.
    fn one_second(speed: f64, mut after_tick: impl FnMut(&mut TickClock, u32)) -> (u32, Vec<f32>) {
        let start = Instant::now();
        let (mut clock, mut ticks, mut places) = (TickClock::new(start), 0, Vec::new());
        for frame in 1..=144 {
            clock.advance(start + Duration::from_secs(frame) / 144, speed);
            while clock.take_tick() {
                ticks += 1;
                after_tick(&mut clock, ticks);
            }
            places.push(ticks as f32 - clock.lag());
        }
        (ticks, places)
    }

    #[test]
    fn pictures_move_evenly_at_any_speed() {
        for (speed, wanted) in [(1.0, 60), (0.25, 15), (4.0, 240)] {
            let (ticks, places) = one_second(speed, |_, _| {});
            assert_eq!(ticks, wanted);
            let stride = wanted as f32 / 144.0;
            assert!(places.windows(2).all(|pair| (pair[1] - pair[0] - stride).abs() < 1e-3), "{places:?}");
        }
    }

    #[test]
    fn a_hit_stop_shows_the_blow_and_never_goes_back() {
        let blow = |clock: &mut TickClock, tick| {
            if tick == 10 {
                clock.stop_for(Duration::from_millis(500));
            }
        };
        let (ticks, places) = one_second(1.0, blow);
        assert!((30..=31).contains(&ticks) && places.is_sorted(), "{ticks} {places:?}");
        assert!(places.iter().filter(|&&place| place == 10.0).count() >= 72);
    }

    #[test]
    fn a_limit_holds_on_a_faster_display() {
        let start = Instant::now();
        let (mut limiter, mut frames) = (FrameLimiter::new(start), 0);
        for now in (0..1440).map(|refresh| start + Duration::from_secs(refresh) / 144) {
            if limiter.is_due(now) {
                limiter.count(now, now, Duration::from_secs(1) / 50);
                frames += 1;
            }
        }
        assert!((499..=501).contains(&frames), "{frames}");
    }
}
