//! Timers and `steps` that go on through an edit.

use lindwurm_program::{Seconds, Step, keys};
use lindwurm_vm::{ObjectId, Word};
use lindwurm_world::{Layout, Selection, Store};

use super::Reload;
use super::plan::Plan;
use crate::behaviour::Clock;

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
        let mut clock = Clock { due: 0.0, ..Clock::read(self.world.store.cell(id, to)) };
        match (steps_of(&plan.old, from), steps_of(&plan.new, to)) {
            (Some(before), Some(after)) => clock.step = moved_step(clock.step as usize, before, after) as u32,
            (None, Some(_)) if clock.step > 0 => {
                let class = keys::title(plan.new.class.key);
                self.outcome.lost.add(format!("the place in the `steps` of `{class}`: they go on by their number"));
            }
            _ => {}
        }
        clock.write(self.world.store.cell_mut(id, to));
    }
}

/// Has computed durations worked out again, since what they read may be edited. A random one stays as it was drawn.
pub(super) fn forget_durations(store: &mut Store) {
    let timed = [Selection::WithClocks, Selection::WithGotos].map(|selection| store.select(selection));
    for &table in timed.iter().flat_map(|tables| tables.iter()) {
        for (column, step) in repeatable_durations(store.table(table).layout()) {
            for id in store.table(table).objects().collect::<Vec<_>>() {
                let clock = Clock::read(store.cell(id, column));
                if step.is_none_or(|step| step == clock.step) {
                    Clock { due: 0.0, ..clock }.write(store.cell_mut(id, column));
                }
            }
        }
    }
}

/// The clocks whose durations are computed with no side effect, each with its step if it is a `wait`.
fn repeatable_durations(layout: &Layout) -> Vec<(usize, Option<u32>)> {
    let mut found = Vec::new();
    let mut offer = |seconds: &Seconds, column, step| {
        if matches!(seconds, Seconds::Computed(it) if it.effects.change.is_none() && it.effects.calls.is_empty()) {
            found.push((column, step));
        }
    };
    for (timer, column) in &layout.timers {
        offer(&timer.seconds, *column, None);
    }
    for (goto, column) in &layout.gotos {
        if let Some(((_, seconds), column)) = goto.after.as_ref().zip(*column) {
            offer(seconds, column, None);
        }
    }
    for (sequence, column) in &layout.sequences {
        for (step, number) in sequence.steps.iter().zip(0..) {
            if let Step::Wait(seconds) = step {
                offer(seconds, *column, Some(number));
            }
        }
    }
    found
}
