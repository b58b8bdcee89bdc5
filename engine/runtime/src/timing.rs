//! How long the parts of a tick take, for a host that asks. Nothing in the game can read it.

use std::time::{Duration, Instant};

use lindwurm_base::Name;

use crate::World;

#[derive(Clone, Default)]
pub struct Timing {
    /// In their order.
    pub phases: Vec<(&'static str, Duration)>,
    /// All calls of each handler, timer and condition together, by the name that call stacks give it.
    pub handlers: Vec<(Name, Duration)>,
}

impl Timing {
    #[cold]
    fn add(&mut self, handler: Name, took: Duration) {
        match self.handlers.iter_mut().rfind(|(known, _)| *known == handler) {
            Some((_, sum)) => *sum += took,
            None => self.handlers.push((handler, took)),
        }
    }
}

impl World {
    /// Of the last tick, while [`Game::measure`](crate::Game::measure) is on.
    pub fn timing(&self) -> Option<&Timing> {
        self.timing.as_ref()
    }

    #[inline]
    pub(crate) fn stopwatch(&self) -> Option<Instant> {
        self.timing.is_some().then(Instant::now)
    }

    pub(crate) fn end_phase(&mut self, name: &'static str, began: &mut Option<Instant>) {
        if let Some((timing, began)) = self.timing.as_mut().zip(began.as_mut()) {
            timing.phases.push((name, std::mem::replace(began, Instant::now()).elapsed()));
        }
    }

    #[inline]
    pub(crate) fn end_call(&mut self, handler: Name, began: Option<Instant>) {
        if let Some((timing, began)) = self.timing.as_mut().zip(began) {
            timing.add(handler, began.elapsed());
        }
    }
}
