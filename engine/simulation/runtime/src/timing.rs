//! How long the parts of a tick take, for a host that asks. Nothing in the game can read it.

use std::time::Duration;

use lindwurm_base::Name;

#[derive(Clone, Default)]
pub struct Timing {
    /// In their order.
    pub phases: Vec<(&'static str, Duration)>,
    /// All calls of each handler, timer and condition together, by the name that call stacks give it.
    pub handlers: Vec<(Name, Duration)>,
}

impl Timing {
    pub(crate) fn clear(&mut self) {
        self.phases.clear();
        self.handlers.clear();
    }

    #[cold]
    pub(crate) fn add_call(&mut self, handler: Name, took: Duration) {
        match self.handlers.iter_mut().rfind(|(known, _)| *known == handler) {
            Some((_, sum)) => *sum += took,
            None => self.handlers.push((handler, took)),
        }
    }
}
