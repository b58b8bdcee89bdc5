//! A debugger's hold on a session.

use std::time::Duration;

use lindwurm_driver::Driver;
use lindwurm_runtime::debugging::Debugger;

use super::Session;

pub trait Supervisor: Debugger {
    /// Before any code of the driver's build runs.
    fn follow(&self, driver: &Driver);

    /// Whether the one who debugs has asked for an end.
    fn is_ending(&self) -> bool;

    /// Before each tick, with the count of those before it.
    fn note_step(&self, step: u64);

    /// Before and after the past is played again.
    fn note_rewinding(&self, is_rewinding: bool);

    /// Between ticks. While it holds the game, it may wait so long for leave to go on.
    fn allows_tick(&self, session: &mut Session, patience: Duration) -> bool;
}

impl Session<'_> {
    pub fn may_tick(&mut self, patience: Duration) -> bool {
        self.supervisor.clone().is_none_or(|supervisor| supervisor.allows_tick(self, patience))
    }

    /// Says whether the game is to go on.
    pub fn await_leave_to_tick(&mut self) -> bool {
        while !self.may_tick(Duration::MAX) && !self.wants_to_quit {}
        !self.wants_to_quit
    }
}
