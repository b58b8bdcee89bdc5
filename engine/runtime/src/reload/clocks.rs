//! Timers and `steps` that go on through an edit.

use lindwurm_program::{Class, Seconds, Step};
use lindwurm_vm::{ObjectId, Word};

use super::Reload;
use super::plan::Plan;
use crate::World;
use crate::behaviour::Clock;
use crate::layout::Layout;

/// Where the step `at` is, now that steps have been put in or taken out. Each step comes as its hash.
fn moved_step(at: usize, old: &[u64], new: &[u64]) -> usize {
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    if at < head || at == head && head == old.len() {
        at
    } else if at + tail >= old.len() {
        at + new.len() - old.len()
    } else {
        at.min(new.len() - tail)
    }
}

fn steps_of(layout: &Layout, column: usize) -> Option<&[u64]> {
    layout.steps.iter().find(|(clock, _)| *clock == layout.columns[column].field.key).map(|(_, steps)| &steps[..])
}

impl Reload<'_> {
    /// Adjusts a clock whose duration or steps were edited, and that has gone from the column `from` to `to`.
    pub(super) fn adjust_clock(&mut self, id: ObjectId, plan: &Plan, from: usize, to: usize) {
        let mut clock = Clock { due: 0.0, ..Clock::read(self.world.cell(id, to)) };
        match (steps_of(&plan.old, from), steps_of(&plan.new, to)) {
            (Some(before), Some(after)) => clock.step = moved_step(clock.step as usize, before, after) as u32,
            (None, Some(_)) if clock.step > 0 => {
                let class = Class::title(plan.new.class.key);
                self.outcome.lost.add(format!("the place in the `steps` of `{class}`: they go on by their number"));
            }
            _ => {}
        }
        clock.write(self.world.cell_mut(id, to));
    }
}

impl World {
    /// Has computed durations worked out again, since what they read may be edited. A random one stays as it was drawn.
    pub(super) fn forget_durations(&mut self) {
        let is_repeatable = |seconds: &Seconds| matches!(seconds, Seconds::Computed(it) if it.effects.change.is_none() && it.effects.calls.is_empty());
        let timed =
            [crate::world::Selection::WithClocks, crate::world::Selection::WithGotos].map(|all| self.select(all));
        for table in timed.iter().flat_map(|tables| tables.iter().copied()) {
            let layout = self.tables[table].layout.clone();
            let timers = layout.timers.iter().map(|(timer, column)| (&timer.seconds, *column, None));
            let gotos =
                layout.gotos.iter().filter_map(|(goto, column)| Some((&goto.after.as_ref()?.1, (*column)?, None)));
            let waits = layout.sequences.iter().flat_map(|(sequence, column)| {
                sequence.steps.iter().zip(0..).filter_map(|(step, at)| match step {
                    Step::Wait(seconds) => Some((seconds, *column, Some(at))),
                    _ => None,
                })
            });
            for (_, column, step) in timers.chain(gotos).chain(waits).filter(|(seconds, ..)| is_repeatable(seconds)) {
                for id in self.tables[table].objects().collect::<Vec<_>>() {
                    let clock = Clock::read(self.cell(id, column));
                    if step.is_none_or(|step| step == clock.step) {
                        Clock { due: 0.0, ..clock }.write(self.cell_mut(id, column));
                    }
                }
            }
        }
    }
}
