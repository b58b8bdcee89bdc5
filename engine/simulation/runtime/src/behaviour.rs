//! Timers, `steps` and states.

use lindwurm_base::{Name, native};
use lindwurm_program::{Goto, Seconds, Sequence, Size, Step, TICKS_PER_SECOND, Timer};
use lindwurm_vm::{Cell, CellMut, Fault, ObjectId, Outcome, Word};
use lindwurm_world::{Layout, Selection, Serial};

use crate::events::{Pausing, state_of};
use crate::run::Run;

/// Allows for durations such as 1.1 s, whose number of ticks is not exact in binary.
pub(crate) const SLACK: f64 = 1e-3;

/// What a hidden clock field holds. All zero is a clock that has just begun.
#[derive(Clone, Copy, Default)]
pub(crate) struct Clock {
    pub ticks: f64,
    /// What a computed duration gave, in ticks, plus one; zero until it is evaluated.
    pub due: f32,
    /// The next of a sequence's steps; for an `after`, one once it has fired.
    pub step: u32,
}

impl Word for Clock {
    const SIZE: Size = Size { words: 2, refs: 0 };

    fn read(cell: Cell) -> Self {
        Self { ticks: f64::read(cell), due: f32::from_bits(cell.words[1] as u32), step: (cell.words[1] >> 32) as u32 }
    }

    fn write(self, cell: CellMut) {
        cell.words[..2]
            .copy_from_slice(&[self.ticks.to_bits(), u64::from(self.due.to_bits()) | u64::from(self.step) << 32]);
    }
}

impl Run<'_> {
    fn clock(&self, id: ObjectId, column: usize) -> Clock {
        Clock::read(self.world.store.cell(id, column))
    }

    /// Counts a tick. If that completes the duration, gives by how many ticks it is overshot.
    fn count(&mut self, id: ObjectId, column: usize, seconds: &Seconds) -> Option<f64> {
        let mut clock = self.clock(id, column);
        let due = match seconds {
            Seconds::Fixed(seconds) => seconds * f64::from(TICKS_PER_SECOND),
            Seconds::Computed(function) => {
                if clock.due == 0.0 {
                    let seconds = self.call(function, id, Cell::default(), f64::read)?.max(0.0);
                    clock.due = (seconds * f64::from(TICKS_PER_SECOND) + 1.0) as f32;
                }
                f64::from(clock.due - 1.0)
            }
        };
        clock.ticks += 1.0;
        clock.write(self.world.store.cell_mut(id, column));
        (clock.ticks + SLACK >= due).then_some(clock.ticks - due)
    }

    pub fn run_clocks(&mut self, born_before: Serial) {
        self.for_each_in(Selection::WithClocks, Pausing::Heeded, born_before, |run, id, layout| {
            let state = state_of(&run.world.store, id, layout);
            let is_in = |run: &Self, wanted: Option<Name>| {
                run.world.store.is_live(id)
                    && (wanted.is_none() || wanted == state && state_of(&run.world.store, id, layout) == state)
            };
            for (timer, column) in &layout.timers {
                if is_in(run, timer.state) {
                    run.run_timer(id, timer, *column);
                }
            }
            for (sequence, column) in &layout.sequences {
                if is_in(run, Some(sequence.state)) {
                    run.run_sequence(id, layout, sequence, *column);
                }
            }
        });
    }

    fn run_timer(&mut self, id: ObjectId, timer: &Timer, column: usize) {
        if self.clock(id, column).step == 0
            && let Some(overshoot) = self.count(id, column, &timer.seconds)
        {
            // Keeping the fraction of a tick keeps the rate right; a timer fires at most once a tick.
            let ticks = if (SLACK..1.0).contains(&overshoot) { overshoot } else { 0.0 };
            Clock { ticks, due: 0.0, step: (!timer.repeats).into() }.write(self.world.store.cell_mut(id, column));
            self.call_handler(&timer.function, id, Cell::default());
        }
    }

    /// Runs steps until one has to wait. A `wait` counts from the tick after the step before it.
    fn run_sequence(&mut self, id: ObjectId, layout: &Layout, sequence: &Sequence, column: usize) {
        let first = self.clock(id, column).step;
        loop {
            let at = self.clock(id, column).step;
            let Some(step) = sequence.steps.get(at as usize) else { return };
            let is_done = match step {
                Step::Wait(seconds) => at == first && self.count(id, column, seconds).is_some(),
                Step::Until(holds) => self.call(holds, id, Cell::default(), bool::read) == Some(true),
                Step::Do(_) | Step::Goto(_) => true,
            };
            if !is_done {
                return;
            }
            Clock { step: at + 1, ..Clock::default() }.write(self.world.store.cell_mut(id, column));
            match step {
                Step::Do(function) => self.call_handler(function, id, Cell::default()),
                Step::Goto(state) => return self.change_state(id, *state),
                Step::Wait(_) | Step::Until(_) => {}
            }
            let goes_on = self.world.store.is_live(id)
                && state_of(&self.world.store, id, layout) == Some(sequence.state)
                && self.clock(id, column).step == at + 1;
            if !goes_on {
                return;
            }
        }
    }

    pub fn run_gotos(&mut self, born_before: Serial) {
        self.for_each_in(Selection::WithGotos, Pausing::Heeded, born_before, |run, id, layout| {
            let state = state_of(&run.world.store, id, layout);
            let leads_out = |goto: &Goto| if goto.from.is_some() { goto.from == state } else { Some(goto.to) != state };
            for (goto, clock) in layout.gotos.iter().filter(|(goto, _)| leads_out(goto)) {
                if run.is_due(id, goto, *clock) {
                    run.change_state(id, goto.to);
                    return;
                }
            }
        });
    }

    /// Counts a tick of its `after`, and asks its `when` once that has passed.
    fn is_due(&mut self, id: ObjectId, goto: &Goto, clock: Option<usize>) -> bool {
        if let Some(((_, seconds), column)) = goto.after.as_ref().zip(clock)
            && self.count(id, column, seconds).is_none()
        {
            return false;
        }
        goto.when.as_ref().is_none_or(|when| self.call(when, id, Cell::default(), bool::read) == Some(true))
    }

    /// Changes an object's state as an assignment of `state` does.
    pub fn assign_state(&mut self, id: ObjectId, state: Option<Name>) -> Outcome {
        if self.world.dispatch.exiting.contains(&id) {
            return Err(Fault::new("`state` cannot be assigned in `on exit`, when the next one is chosen already"));
        }
        let layout = self.world.store.layout(id);
        let state = state.filter(|state| layout.class.states.contains(state));
        let (state, column) = state.zip(layout.state).ok_or_else(|| Fault::new("this object has no such state"))?;
        self.world.store.check_assignable(id, column)?;
        self.change_state(id, state);
        Ok(())
    }

    /// Before the object has started, this only chooses the state in which it will.
    fn change_state(&mut self, id: ObjectId, state: Name) {
        let (layout, started) = (self.world.store.layout(id).clone(), self.world.store.has_started(id));
        let Some(column) = layout.state else { return };
        if started {
            self.world.dispatch.exiting.push(id);
            self.send(id, native!("exit"), Cell::default());
            self.world.dispatch.exiting.pop();
        }
        Some(state).write(self.world.store.cell_mut(id, column));
        self.world.state.tasks.leave_state(id, self.world.state.tick);
        self.reset_clocks(id, &layout);
        if started {
            self.send(id, native!("enter"), Cell::default());
        }
    }

    /// Resets the clocks that count from a state's entry.
    pub fn reset_clocks(&mut self, id: ObjectId, layout: &Layout) {
        let of_timers = layout.timers.iter().filter(|(timer, _)| timer.state.is_some()).map(|(_, column)| *column);
        let others = layout
            .sequences
            .iter()
            .map(|(_, column)| *column)
            .chain(layout.gotos.iter().filter_map(|(_, column)| *column));
        for column in of_timers.chain(others) {
            Clock::default().write(self.world.store.cell_mut(id, column));
        }
    }
}
