//! How long the parts of a tick take, for a host that asks. Nothing in the game can read it.

use std::time::Duration;

use lindwurm_base::Name;
use lindwurm_table_loop::Obstacle;

#[derive(Clone, Default)]
pub struct Timing {
    /// In their order.
    pub phases: Vec<(&'static str, Duration)>,
    /// All calls of each handler, timer and condition together, by the name that call stacks give it.
    pub handlers: Vec<(Name, Duration)>,
    /// For each handler of an event that goes to all: whether it ran as one loop, in some class at least, or why not.
    pub loops: Vec<(Name, Result<(), Obstacle>)>,
}

impl Timing {
    pub(crate) fn clear(&mut self) {
        self.phases.clear();
        self.handlers.clear();
        self.loops.clear();
    }

    #[cold]
    pub(crate) fn note_loop(&mut self, handler: Name, outcome: Result<(), Obstacle>) {
        match self.loops.iter_mut().rfind(|(known, _)| *known == handler) {
            Some((_, known)) if *known == Err(Obstacle::FewObjects) || outcome.is_ok() => *known = outcome,
            Some(_) => {}
            None => self.loops.push((handler, outcome)),
        }
    }

    #[cold]
    pub(crate) fn add_call(&mut self, handler: Name, took: Duration) {
        match self.handlers.iter_mut().rfind(|(known, _)| *known == handler) {
            Some((_, sum)) => *sum += took,
            None => self.handlers.push((handler, took)),
        }
    }
}
