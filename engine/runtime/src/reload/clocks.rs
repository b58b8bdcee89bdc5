//! Timers and `steps` that go on through an edit.

use lindwurm_program::{Seconds, Sequence, Step, Storage};
use lindwurm_vm::{ObjectId, Word};

use crate::World;
use crate::behaviour::Clock;
use crate::layout::Layout;

/// A clock is known by its duration and by what it does; editing either keeps its count.
pub(super) fn match_clocks(old: &Layout, new: &Layout, origins: &mut [Option<usize>]) {
    let marks = |storage| if let Storage::Clock { when, what } = storage { Some([when, what]) } else { None };
    for compared in [0..2, 1..2, 0..1] {
        for (number, own) in
            new.columns.iter().enumerate().filter_map(|(number, column)| Some((number, marks(column.field.storage)?)))
        {
            let is_like = |&at: &usize| {
                marks(old.columns[at].field.storage)
                    .is_some_and(|other| other[compared.clone()] == own[compared.clone()])
            };
            origins[number] = origins[number]
                .or_else(|| (0..old.columns.len()).filter(is_like).find(|&at| !origins.contains(&Some(at))));
        }
    }
}

fn is_same_step((a, b): &(&Step, &Step)) -> bool {
    match (a, b) {
        (Step::Do(a), Step::Do(b))
        | (Step::Until(a), Step::Until(b))
        | (Step::Wait(Seconds::Computed(a)), Step::Wait(Seconds::Computed(b))) => a.fingerprint == b.fingerprint,
        _ => a == b,
    }
}

/// Where the step `at` is, now that steps have been put in or taken out.
fn moved_step(at: usize, old: &[Step], new: &[Step]) -> usize {
    let head = old.iter().zip(new).take_while(is_same_step).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(is_same_step).count();
    if at < head || at == head && head == old.len() {
        at
    } else if at + tail >= old.len() {
        at + new.len() - old.len()
    } else {
        at.min(new.len() - tail)
    }
}

fn sequence_of(layout: &Layout, column: usize) -> Option<&Sequence> {
    layout.sequences.iter().find(|(_, clock)| *clock == column).map(|(sequence, _)| sequence)
}

impl World {
    /// Adjusts a clock whose duration or steps were edited. Each layout comes with the clock's column in it.
    pub(super) fn adjust_clock(&mut self, id: ObjectId, (old, from): (&Layout, usize), (new, to): (&Layout, usize)) {
        let mut clock = Clock { due: 0.0, ..Clock::read(self.cell(id, to)) };
        if let Some((before, after)) = sequence_of(old, from).zip(sequence_of(new, to)) {
            clock.step = moved_step(clock.step as usize, &before.steps, &after.steps) as u32;
        }
        clock.write(self.cell_mut(id, to));
    }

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
