//! Keeps copies of the world from the last minute, and the edits and code since each, so that a session can rewind.

use std::collections::VecDeque;
use std::sync::Arc;

use lindwurm_driver::Build;
use lindwurm_player::{History, Past, PastEvent, Time};
use lindwurm_program::TICKS_PER_SECOND;
use lindwurm_program::code::Function;
use lindwurm_runtime::{Checkpoint, Checkpointer, World};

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

struct Stretch {
    time: Time,
    checkpoint: Checkpoint,
    /// All up to the next stretch, unless that one `is_needed`.
    events: Vec<(Time, PastEvent)>,
    restored_bytes: usize,
    /// Its checkpoint cannot be reached from the one before.
    is_needed: bool,
}

#[derive(Default)]
pub(crate) struct Checkpoints {
    checkpointer: Checkpointer,
    stretches: VecDeque<Stretch>,
    /// How many ticks the next checkpoint is after the last.
    interval: u64,
    /// While ticks are timed, none is taken.
    is_resting: bool,
}

impl Checkpoints {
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
}

impl History for Checkpoints {
    fn offer(&mut self, time: Time, world: &World) {
        let is_due = self.stretches.back().is_none_or(|last| time.steps >= last.time.steps + self.interval);
        if is_due && !self.is_resting {
            self.add_checkpoint(time, world, false);
        }
    }

    fn note_code(&mut self, time: Time, function: &Arc<Function>) {
        if let Some(last) = self.stretches.back_mut() {
            last.events.push((time, PastEvent::Code(function.clone())));
        }
    }

    fn note_edit(&mut self, time: Time, build: &Build, world: &World) {
        let Some(last) = self.stretches.back_mut() else { return };
        last.events.push((time, PastEvent::Edit(build.clone())));
        let first_now = last.events.partition_point(|(then, _)| then.steps < time.steps);
        if last.events[first_now..].iter().filter(|(_, event)| matches!(event, PastEvent::Edit(_))).count()
            >= MOST_EDITS_AT_ONCE
        {
            last.events.truncate(first_now);
            self.stretches.pop_back_if(|last| last.time.steps == time.steps);
            self.add_checkpoint(time, world, true);
        }
    }

    fn note_restore(&mut self, time: Time, bytes: usize, world: &World) {
        let Some(last) = self.stretches.back_mut() else { return };
        last.restored_bytes += bytes;
        while self.stretches.iter().map(|stretch| stretch.restored_bytes).sum::<usize>() > MOST_BYTES_OF_SAVES {
            self.stretches.pop_front();
        }
        if self.stretches.is_empty() {
            self.add_checkpoint(time, world, true);
        }
    }

    fn first_needed_entry(&self) -> Option<usize> {
        self.stretches.front().map(|oldest| oldest.time.played)
    }

    fn set_resting(&mut self, is_resting: bool) {
        self.is_resting = is_resting;
    }

    fn go_back(&mut self, steps: u64) -> Option<Past<'_>> {
        self.stretches.truncate(self.stretches.partition_point(|stretch| stretch.time.steps <= steps).max(1));
        let start = self.stretches.back_mut()?;
        start.restored_bytes = 0;
        Some(Past { time: start.time, checkpoint: &start.checkpoint, events: std::mem::take(&mut start.events) })
    }
}

#[cfg(test)]
mod tests {
    use lindwurm_driver::Driver;
    use lindwurm_runtime::{Game, Setup};
    use lindwurm_vfs::Memory;

    use super::*;

    #[test]
    fn checkpoints_reach_back_a_minute_and_no_further() {
        let driver = Driver::open(Arc::new(Memory::with([("game.kdl", "Game { start s }\nScene s")])));
        let (game, mut checkpoints) =
            (Game::start(&driver.build().unwrap().program, Setup::default()), Checkpoints::default());
        for steps in 0..=3 * REACH {
            checkpoints.offer(Time { steps, played: 0 }, game.world());
        }
        assert!(checkpoints.stretches.len() <= MOST_CHECKPOINTS + 1);
        let wanted = 3 * REACH - 500;
        assert!((wanted - checkpoints.interval..=wanted).contains(&checkpoints.go_back(wanted).unwrap().time.steps));
        assert_eq!(checkpoints.go_back(0).unwrap().time.steps, 2 * REACH);
    }
}
