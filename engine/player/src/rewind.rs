//! Going back some seconds, to play the same input again under the content as it is now.
//!
//! The past is found by going back to a checkpoint and doing again all that was done since: the recording has the
//! input, and the history has the edits and the console's code as it was compiled then.

use std::collections::VecDeque;
use std::sync::Arc;

use lindwurm_driver::Build;
use lindwurm_program::TICKS_PER_SECOND;
use lindwurm_program::code::Function;
use lindwurm_runtime::{Checkpoint, Checkpointer, World};

use crate::session::Session;

/// How far back the checkpoints reach, in ticks.
const REACH: u64 = 60 * TICKS_PER_SECOND as u64;
const MOST_CHECKPOINTS: usize = 30;
/// A larger world has fewer checkpoints, further apart, so that they take about this much.
const USUAL_BYTES: usize = 48 << 20;
/// Past this much, checkpoints are dropped until only one is left.
const MOST_BYTES: usize = 512 << 20;
/// The same for the saves that were restored since the oldest checkpoint.
const MOST_BYTES_OF_SAVES: usize = 128 << 20;
/// After so many edits with no tick between them, a checkpoint takes their place.
const MOST_EDITS_AT_ONCE: usize = 32;

/// How far a session has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Time {
    pub steps: u64,
    /// How many of the recording's entries.
    pub played: usize,
}

/// What a recording does not tell of the past.
pub(crate) enum Event {
    Edit(Build),
    /// Of the `Do` entry that was played next.
    Code(Arc<Function>),
}

struct Stretch {
    time: Time,
    checkpoint: Checkpoint,
    /// All up to the next stretch, unless that one `is_needed`.
    events: Vec<(Time, Event)>,
    restored_bytes: usize,
    /// Its checkpoint cannot be reached from the one before.
    is_needed: bool,
}

#[derive(Default)]
pub(crate) struct History {
    checkpointer: Checkpointer,
    stretches: VecDeque<Stretch>,
    /// How many ticks the next checkpoint is after the last.
    interval: u64,
    /// While ticks are timed, none is taken.
    pub is_resting: bool,
}

impl History {
    /// Before each tick.
    pub fn offer(&mut self, time: Time, world: &World) {
        let is_due = self.stretches.back().is_none_or(|last| time.steps >= last.time.steps + self.interval);
        if is_due && !self.is_resting {
            self.add_checkpoint(time, world, false);
        }
    }

    fn add_checkpoint(&mut self, time: Time, world: &World, is_needed: bool) {
        let (shared, checkpoint) = (self.checkpointer.shared_bytes(), self.checkpointer.take(world));
        let added = checkpoint.bytes() + self.checkpointer.shared_bytes().saturating_sub(shared);
        self.interval = REACH / (USUAL_BYTES / added.max(1)).clamp(1, MOST_CHECKPOINTS) as u64;
        self.stretches.push_back(Stretch { time, checkpoint, events: Vec::new(), restored_bytes: 0, is_needed });
        while self.stretches.get(1).is_some_and(|second| second.time.steps + REACH <= time.steps) {
            self.stretches.pop_front();
        }
        while self.stretches.len() > 1 && self.bytes() > MOST_BYTES {
            self.drop_one();
        }
    }

    fn bytes(&self) -> usize {
        self.checkpointer.shared_bytes()
            + self.stretches.iter().map(|stretch| stretch.checkpoint.bytes()).sum::<usize>()
    }

    /// One between two others costs only time to do without, and the oldest costs reach.
    fn drop_one(&mut self) {
        let between = (1..self.stretches.len() - 1).filter(|&at| !self.stretches[at].is_needed);
        let at = between.min_by_key(|&at| self.stretches[at + 1].time.steps - self.stretches[at - 1].time.steps);
        if let Some((dropped, before)) = self.stretches.remove(at.unwrap_or(0)).zip(at.map(|at| at - 1)) {
            self.stretches[before].events.extend(dropped.events);
            self.stretches[before].restored_bytes += dropped.restored_bytes;
        }
    }

    /// Before the code runs.
    pub fn note_code(&mut self, time: Time, function: &Arc<Function>) {
        if let Some(last) = self.stretches.back_mut() {
            last.events.push((time, Event::Code(function.clone())));
        }
    }

    /// After the world has taken the build in.
    pub fn note_edit(&mut self, time: Time, build: &Build, world: &World) {
        let Some(last) = self.stretches.back_mut() else { return };
        last.events.push((time, Event::Edit(build.clone())));
        let first_now = last.events.partition_point(|(then, _)| then.steps < time.steps);
        if last.events[first_now..].iter().filter(|(_, event)| matches!(event, Event::Edit(_))).count()
            >= MOST_EDITS_AT_ONCE
        {
            last.events.truncate(first_now);
            self.stretches.pop_back_if(|last| last.time.steps == time.steps);
            self.add_checkpoint(time, world, true);
        }
    }

    /// After the world has been restored from a save that takes so many more bytes to keep.
    pub fn note_restore(&mut self, time: Time, bytes: usize, world: &World) {
        let Some(last) = self.stretches.back_mut() else { return };
        last.restored_bytes += bytes;
        while self.stretches.iter().map(|stretch| stretch.restored_bytes).sum::<usize>() > MOST_BYTES_OF_SAVES {
            self.stretches.pop_front();
        }
        if self.stretches.is_empty() {
            self.add_checkpoint(time, world, true);
        }
    }

    /// The first of the recording's entries that a rewind may need.
    pub fn first_needed_entry(&self) -> Option<usize> {
        self.stretches.front().map(|oldest| oldest.time.played)
    }
}

impl Session<'_> {
    /// Goes back to where the game was, as it went then, and takes the present content in. The recorded input then
    /// plays on as the session is stepped.
    pub fn rewind(&mut self, seconds: f64) -> Result<(), String> {
        let wanted = self.steps.saturating_sub((seconds * f64::from(TICKS_PER_SECOND)).round() as u64);
        let stretches = &mut self.history.as_mut().ok_or("an export keeps no history to rewind")?.stretches;
        stretches.truncate(stretches.partition_point(|stretch| stretch.time.steps <= wanted).max(1));
        let Some(start) = stretches.back_mut() else { return Ok(()) };
        self.game.resume(&start.checkpoint);
        self.steps = start.time.steps;
        self.played = start.time.played;
        start.restored_bytes = 0;
        // They are noted again as they are done again.
        self.past = Some(std::mem::take(&mut start.events).into());
        self.play_what_is_due();
        while self.steps < wanted {
            self.step();
        }
        self.past = None;
        self.apply(&self.build.clone());
        self.deal_with_outbox();
        Ok(())
    }

    /// While the past is being caught up with: takes in the edits that came before the next entry.
    pub fn redo_edits(&mut self) {
        let now = self.time_now();
        let is_due = |(then, event): &mut (Time, Event)| *then <= now && matches!(event, Event::Edit(_));
        while let Some((_, Event::Edit(build))) = self.past.as_mut().and_then(|past| past.pop_front_if(is_due)) {
            self.apply(&build);
            self.deal_with_outbox();
        }
    }

    /// The same for the code of the entry that is to be played.
    pub fn code_of_then(&mut self) -> Option<Arc<Function>> {
        let now = self.time_now();
        match self.past.as_mut()?.pop_front_if(|(then, _)| *then == now)? {
            (_, Event::Code(function)) => Some(function),
            (_, Event::Edit(_)) => None,
        }
    }
}
