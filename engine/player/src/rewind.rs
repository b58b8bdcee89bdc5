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

struct Checkpoint {
    steps: u64,
    played: usize,
    world: World,
}

#[derive(Default)]
pub(crate) struct Checkpoints(VecDeque<Checkpoint>);

impl Checkpoints {
    pub fn offer(&mut self, steps: u64, played: usize, world: &World) {
        let count = (OBJECTS_KEPT / world.object_count().max(1) as u64).clamp(1, MOST_CHECKPOINTS);
        if self.0.back().is_none_or(|last| steps >= last.steps + REACH / count) {
            self.0.push_back(Checkpoint { steps, played, world: world.clone() });
            self.0.drain(..self.0.len().saturating_sub(count as usize + 1));
        }
    }
}

impl Session<'_> {
    /// Goes back to where the game was, as it went then, and takes the present content in. The recorded input then
    /// plays on as the session is stepped.
    pub fn rewind(&mut self, seconds: f64) {
        let wanted = self.steps.saturating_sub((seconds * f64::from(TICKS_PER_SECOND)).round() as u64);
        let Some(mut checkpoints) = self.checkpoints.take() else { return };
        checkpoints.0.truncate(checkpoints.0.partition_point(|checkpoint| checkpoint.steps <= wanted).max(1));
        if let Some(checkpoint) = checkpoints.0.back() {
            self.game.resume(checkpoint.world.clone());
            (self.steps, self.played, self.muted) = (checkpoint.steps, checkpoint.played, true);
            while self.steps < wanted {
                self.step();
            }
            self.muted = false;
            self.take_in_again();
        }
        self.checkpoints = Some(checkpoints);
    }

    /// Brings a world from the past up to the present content. Code that is compiled now needs that before it runs.
    pub fn take_in_again(&mut self) {
        self.game.set_meshes(self.build.assets.meshes.clone());
        self.game.apply(&self.build.program);
        self.deal_with_outbox();
    }
}
