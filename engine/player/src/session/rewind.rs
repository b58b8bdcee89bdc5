//! Going back some seconds, to play the same input again under the content as it is now.
//!
//! The past is found by going back to a checkpoint and doing again all that was done since: the recording has the
//! input, and the history has the edits and the console's code as it was compiled then.

use std::sync::Arc;

use lindwurm_driver::Build;
use lindwurm_program::TICKS_PER_SECOND;
use lindwurm_program::code::Function;
use lindwurm_runtime::{Checkpoint, World};

use super::Session;

/// How far a session has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time {
    pub steps: u64,
    /// How many of the recording's entries.
    pub played: usize,
}

/// What a recording does not tell of the past.
pub enum PastEvent {
    Edit(Build),
    /// Of the `Do` entry that was played next.
    Code(Arc<Function>),
}

/// A checkpoint, and what came after it.
pub struct Past<'a> {
    pub time: Time,
    pub checkpoint: &'a Checkpoint,
    pub events: Vec<(Time, PastEvent)>,
}

/// Is told what happens in a session, and keeps enough of it to go back.
pub trait History {
    /// Before each tick.
    fn offer(&mut self, time: Time, world: &World);

    /// Before the code runs.
    fn note_code(&mut self, time: Time, function: &Arc<Function>);

    /// After the world has taken the build in.
    fn note_edit(&mut self, time: Time, build: &Build, world: &World);

    /// After the world has been restored from a save that takes so many more bytes to keep.
    fn note_restore(&mut self, time: Time, bytes: usize, world: &World);

    /// The first of the recording's entries that a rewind may need.
    fn first_needed_entry(&self) -> Option<usize>;

    /// While ticks are timed, no checkpoint is taken.
    fn set_resting(&mut self, is_resting: bool);

    /// Gives the last checkpoint up to a step, or else the first, and forgets all after it. The events are noted again
    /// as they are done again.
    fn go_back(&mut self, steps: u64) -> Option<Past<'_>>;
}

impl Session<'_> {
    /// Goes back to where the game was, as it went then, and takes the present content in. The recorded input then
    /// plays on as the session is stepped.
    pub fn rewind(&mut self, seconds: f64) -> Result<(), String> {
        let wanted = self.steps.saturating_sub((seconds * f64::from(TICKS_PER_SECOND)).round() as u64);
        self.replay(wanted, wanted)
    }

    /// As [`Self::rewind`], to the step `wanted`. The past is played again from `from` or earlier, as far as it is kept.
    pub fn replay(&mut self, from: u64, wanted: u64) -> Result<(), String> {
        let history = self.history.as_mut().ok_or("an export or a Test keeps no history to rewind")?;
        let Some(Past { time, checkpoint, events }) = history.go_back(from) else { return Ok(()) };
        self.supervisor.iter().for_each(|supervisor| supervisor.note_rewinding(true));
        self.game.resume(checkpoint);
        self.steps = time.steps;
        self.played = time.played;
        self.past = Some(events.into());
        self.play_what_is_due();
        while self.steps < wanted {
            self.step();
        }
        self.past = None;
        self.apply(&self.build.clone());
        self.supervisor.iter().for_each(|supervisor| supervisor.note_rewinding(false));
        self.deal_with_outbox();
        Ok(())
    }

    /// While the past is being caught up with: takes in the edits that came before the next entry.
    pub(super) fn redo_edits(&mut self) {
        let now = self.time_now();
        let is_due = |(then, event): &mut (Time, PastEvent)| *then <= now && matches!(event, PastEvent::Edit(_));
        while let Some((_, PastEvent::Edit(build))) = self.past.as_mut().and_then(|past| past.pop_front_if(is_due)) {
            self.apply(&build);
            self.deal_with_outbox();
        }
    }

    /// While the past is being caught up with: the code of the entry that is to be played, as it was compiled then.
    pub(super) fn code_of_then(&mut self) -> Option<Arc<Function>> {
        let now = self.time_now();
        match self.past.as_mut()?.pop_front_if(|(then, _)| *then == now)? {
            (_, PastEvent::Code(function)) => Some(function),
            (_, PastEvent::Edit(_)) => None,
        }
    }
}
