//! What a debugger can see and do while the game stands still.

use std::sync::Arc;

use lindwurm_base::Place;
use lindwurm_program::code::Function;
use lindwurm_program::{TICKS_PER_SECOND, Value, Variable};
pub use lindwurm_vm::Stop;
use lindwurm_vm::{Cell, Failure, Flat, Machine, Objects, values};

use crate::tasks::{Wait, place_of};
use crate::{Game, World};

/// Is told of each statement before it runs, and of each run-time error. The game stands still until it returns.
pub trait Debugger {
    fn stop(&self, halted: &mut Halted, stop: Stop);
}

pub struct Halted<'a> {
    world: &'a mut World,
    machine: &'a mut Machine,
}

/// A call that is under way, or that waits.
pub struct Frame {
    pub function: Arc<Function>,
    pub place: Place,
    /// The outermost first.
    pub variables: Vec<(Variable, Value)>,
}

pub struct WaitingTask {
    pub number: u64,
    /// Whose it is, and what it waits for.
    pub description: String,
}

pub(crate) fn stop(world: &mut World, machine: &mut Machine, stop: Stop) {
    if let Some(debugger) = world.debugger.take() {
        debugger.stop(&mut Halted { world, machine }, stop);
        world.debugger = Some(debugger);
    }
}

impl Game {
    /// The game between two ticks, when no code is running.
    pub fn halted(&mut self) -> Halted<'_> {
        Halted { world: &mut self.world, machine: &mut self.machine }
    }
}

impl Halted<'_> {
    pub fn world(&self) -> &World {
        self.world
    }

    /// How many calls are under way.
    pub fn depth(&self) -> usize {
        self.machine.depth()
    }

    pub fn statement(&self) -> Option<Place> {
        self.machine.statement()
    }

    /// The number of the task whose code is running, if it is one that has waited or was started.
    pub fn running_task(&self) -> Option<u64> {
        Some(self.world.dispatch.running.task?.0)
    }

    /// The innermost first.
    pub fn stack(&self) -> Vec<Frame> {
        let read = |(variable, value): (Variable, Flat)| {
            let value = values::read(value.whole(), &variable.ty, &*self.world);
            (variable, value)
        };
        let frame = |frame: lindwurm_vm::StackFrame| Frame {
            function: frame.function,
            place: frame.place,
            variables: frame.variables.into_iter().map(read).collect(),
        };
        let callers = self.running_task().map(|task| self.frames_of(task)).unwrap_or_default();
        self.machine.stack().into_iter().map(frame).chain(callers).collect()
    }

    /// In the order in which they began.
    pub fn tasks(&self) -> impl Iterator<Item = WaitingTask> {
        let seconds = |ticks: u64| ticks as f64 / f64::from(TICKS_PER_SECOND);
        self.world.state.tasks.iter().filter_map(move |(id, task)| {
            let wait = match &task.wait {
                Wait::Running => return None,
                Wait::Until { tick } if *tick <= self.world.tick() + 1 => "waits for the next tick".to_owned(),
                Wait::Until { tick } => format!("waits {:.2} s more", seconds(tick - self.world.tick())),
                &Wait::Resting { ticks } => format!("rests, with {:.2} s to wait", seconds(ticks)),
                Wait::Event(event, _) => format!("waits for `{event}`"),
                Wait::First(_) | Wait::All(_) => "waits for other tasks".to_owned(),
            };
            let role = task.frames.first()?.closure()?.site.code.role;
            Some(WaitingTask {
                number: id.0,
                description: format!("{}: `{role}` {wait}", self.world.identify(task.owner)),
            })
        })
    }

    /// The frames that wait in a task, the innermost first.
    pub fn frames_of(&self, task: u64) -> Vec<Frame> {
        let frames = self.world.state.tasks.get(crate::tasks::TaskId(task)).into_iter().flat_map(|task| &task.frames);
        let frame = |frame: &lindwurm_vm::Ref| {
            let closure = frame.closure()?;
            let program = self.world.store.program();
            let (function, (_, place)) = (program.code(&closure.site.code)?.clone(), place_of(program, &closure.site)?);
            let named = closure.variables().filter(|(variable, _)| !variable.name.as_str().starts_with('#'));
            let variables =
                named.map(|(variable, cell)| (variable.clone(), values::read(cell, &variable.ty, &*self.world)));
            Some(Frame { function, place, variables: variables.collect() })
        };
        frames.rev().filter_map(frame).collect()
    }

    pub fn newest_task(&self) -> Option<u64> {
        self.world.state.tasks.iter().map(|(id, _)| id.0).max()
    }

    /// Calls a function that changes nothing.
    ///
    /// # Errors
    /// Its run-time error.
    pub fn evaluate(&mut self, function: &Arc<Function>, arguments: &[(Variable, Value)]) -> Result<Value, Failure> {
        let flats: Vec<_> =
            arguments.iter().map(|(variable, value)| values::flatten(&variable.ty, value, &mut values::live)).collect();
        let (cells, debugger): (Vec<Cell>, _) = (flats.iter().map(Flat::whole).collect(), self.world.debugger.take());
        let outcome = self.machine.evaluate(self.world, function, &cells);
        self.world.debugger = debugger;
        outcome
    }
}
