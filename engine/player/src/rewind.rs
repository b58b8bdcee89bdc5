//! Going back some seconds, to play the same input again under the content as it is now.

use std::collections::VecDeque;

use lindwurm_program::TICKS_PER_SECOND;
use lindwurm_runtime::World;

use crate::session::Session;

/// How far back the checkpoints reach, in ticks.
const REACH: u64 = 60 * TICKS_PER_SECOND as u64;
/// All checkpoints together hold about this many objects, so a larger world has fewer, further apart.
const OBJECTS_KEPT: u64 = 200_000;
const MOST_CHECKPOINTS: u64 = 30;
/// Copying a world of more objects after every edit would drop a frame.
const COPIED_AFTER_EDITS: usize = 20_000;

struct Checkpoint {
    steps: u64,
    played: usize,
    world: World,
}

#[derive(Default)]
pub(crate) struct Checkpoints {
    kept: VecDeque<Checkpoint>,
    /// Playing on from the newest would not lead here: content was edited, or code was run that needs today's.
    outdated: bool,
}

impl Checkpoints {
    pub fn offer(&mut self, steps: u64, played: usize, world: &World) {
        let count = (OBJECTS_KEPT / world.object_count().max(1) as u64).clamp(1, MOST_CHECKPOINTS);
        let is_needed = std::mem::take(&mut self.outdated) && world.object_count() <= COPIED_AFTER_EDITS;
        if is_needed || self.kept.back().is_none_or(|last| steps >= last.steps + REACH / count) {
            self.kept.push_back(Checkpoint { steps, played, world: world.clone() });
            while self.kept.get(1).is_some_and(|second| second.steps + REACH <= steps) {
                self.kept.pop_front();
            }
            while self.kept.len() > 2 * count as usize + 1 {
                let gap = |&at: &usize| self.kept[at + 1].steps - self.kept[at - 1].steps;
                self.kept.remove((1..self.kept.len() - 1).min_by_key(gap).unwrap_or(0));
            }
        }
    }
}

impl Session<'_> {
    /// Goes back to where the game was, as it went then, and takes the present content in. The recorded input then
    /// plays on as the session is stepped.
    pub fn rewind(&mut self, seconds: f64) {
        let wanted = self.steps.saturating_sub((seconds * f64::from(TICKS_PER_SECOND)).round() as u64);
        let Some(mut checkpoints) = self.checkpoints.take() else { return };
        checkpoints.kept.truncate(checkpoints.kept.partition_point(|checkpoint| checkpoint.steps <= wanted).max(1));
        if let Some(checkpoint) = checkpoints.kept.back() {
            self.game.resume(checkpoint.world.clone());
            (self.steps, self.played, self.muted) = (checkpoint.steps, checkpoint.played, true);
            while self.steps < wanted {
                self.step();
            }
            self.muted = false;
            self.take_in_again();
        }
        self.checkpoints = Some(checkpoints);
        self.want_checkpoint();
    }

    pub fn want_checkpoint(&mut self) {
        self.checkpoints.iter_mut().for_each(|checkpoints| checkpoints.outdated = true);
    }

    /// Brings a world from the past up to the present content. Code that is compiled now needs that before it runs.
    pub fn take_in_again(&mut self) {
        self.lend_assets();
        self.game.apply(&self.build.program);
        self.want_checkpoint();
        self.deal_with_outbox();
    }
}
