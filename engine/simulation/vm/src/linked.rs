//! The machine as a compiler to machine code sees it.
//!
//! Linking puts a gate before a function's first op and before each loop. When the interpreter has passed one often, it
//! asks the host, whose compiled code may take over from there.

use std::cell::Cell;

pub use crate::heap::{HeapOffsets, MAX_LENGTH};
use crate::instruction::Instruction;
use crate::interpreter::Pause;
pub use crate::link::{Callable, Image, Native, NativeBody, turns_of_ops};
pub use crate::machine::{Base, MAX_CALL_DEPTH, Position, TURNS_OF_A_HANDLER, TURNS_OF_A_HOST_CALL, WINDOW};
use crate::machine::{Entry, turns_of_copies};
use crate::operations::find;
pub use crate::operations::{encloser, floor_divide, floor_remainder};
pub use crate::plain::PlainFunction;
pub use crate::routine::Routine;
use crate::{CellMut, Fault, Host, Machine, ObjectId, Outcome, paths};

/// When script is compiled to machine code. It gives the same results either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Compilation {
    #[default]
    Never,
    /// Once it is hot, on another thread.
    InBackground,
    /// When it is passed once more than so many times, and the game waits for that. It is for tests.
    After(u32),
}

impl Compilation {
    pub(crate) fn passes(self) -> u32 {
        const HOT: u32 = 2000;
        if let Self::After(passes) = self { passes } else { HOT }
    }
}

pub struct Gate {
    pub routine: usize,
    pub op: u32,
    /// Until the host is asked.
    pub passes_left: Cell<u32>,
}

/// How compiled code has ended. But for `Returned`, the position and the callers are as the interpreter would have them.
pub enum Departure {
    /// The function that it was entered in has returned.
    Returned,
    Interpret,
    Waiting,
    Failed(Fault),
}

pub enum Stepped {
    Done,
    Waiting,
}

pub enum Dispatch {
    /// The call of this routine is paid for, and its frame is filled.
    Entered(usize),
    Native,
    /// Nothing has been done.
    Interpret,
}

impl Machine {
    /// No code may be running.
    pub fn compile(&mut self, compilation: Compilation) {
        self.image.compilation = compilation;
        self.unlink();
    }

    pub fn compilation(&self) -> Compilation {
        self.image.compilation
    }

    /// Says whether the call from the host is over, or waits.
    #[inline(never)]
    pub(crate) fn pass_gate<H: Host>(
        &mut self,
        host: &mut H,
        gate: usize,
        at: &mut Position,
        entry: &mut Entry<H>,
    ) -> Outcome<bool> {
        let (base, is_outermost) = (at.base, self.callers.len() == entry.floor);
        let (is_at_start, mut has_next) = (self.image.gates[gate].op == 0, false);
        let again = |machine: &mut Self, host: &H| {
            let next = if is_outermost { (entry.next)(host) } else { None };
            has_next = next.is_some();
            if let Some(next) = next {
                machine.spent = machine.spent.wrapping_add(machine.budget - machine.fuel + TURNS_OF_A_HANDLER);
                machine.fuel = if machine.spent <= machine.most_spent { machine.budget } else { 0 };
                machine.words[base.words] = next.0;
            }
            has_next && is_at_start
        };
        match host.run_compiled(self, gate, at, again) {
            Departure::Returned if has_next => at.next_op = entry.start,
            Departure::Returned if is_outermost => return Ok(true),
            Departure::Returned => *at = self.callers.pop().expect("it is not the outermost call"),
            Departure::Interpret => {}
            Departure::Waiting => return Ok(true),
            Departure::Failed(fault) => return Err(fault),
        }
        Ok(false)
    }

    /// Adds the calls that compiled code has made from a frame on, each by the address after it. Gives the last frame.
    pub fn push_callers(&mut self, mut base: Base, trail: &[u32]) -> Base {
        for next_op in trail.iter().map(|&address| address as usize) {
            let (Instruction::Call { frame, .. }
            | Instruction::CallVirtual { frame, .. }
            | Instruction::CallValue { frame, .. }) = self.image.ops[next_op - 1]
            else {
                unreachable!("a trail holds calls")
            };
            self.callers.push(Position { next_op, base });
            base = base.plus(frame);
        }
        base
    }

    /// Does one op, which is no call of script. `first` and `trail` are for [`Self::push_callers`].
    ///
    /// # Errors
    /// The op's own.
    #[inline]
    pub fn step<H: Host>(&mut self, host: &mut H, at: Position, first: Base, trail: &[u32]) -> Outcome<Stepped> {
        // Entering the interpreter's loop takes about as long as these do.
        let frame = CellMut { words: &mut self.words[at.base.words..], refs: &mut self.refs[at.base.refs..] };
        let turns = match self.image.ops[at.next_op] {
            Instruction::Find { to, map, key, key_words, stride, flagged } => {
                find(frame, to, map, key, key_words, stride, flagged);
                0
            }
            Instruction::Store { from, path } => {
                paths::store(&self.image.paths[path.index()], frame, from, host).and_then(|()| turns_of_copies())?
            }
            Instruction::Format { to, symbol } => {
                paths::format(&self.image.formats[symbol.index()], frame, to, &mut self.spelling, host)?
            }
            _ => return self.interpret_one(host, at, first, trail),
        };
        self.fuel = self.fuel.saturating_sub(turns);
        Ok(Stepped::Done)
    }

    #[inline(always)]
    fn interpret_one<H: Host>(
        &mut self,
        host: &mut H,
        mut at: Position,
        first: Base,
        trail: &[u32],
    ) -> Outcome<Stepped> {
        let mut entry = Entry { floor: 0, start: 0, next: &mut |_| None };
        if let Pause::Native { native, base } = self.interpret::<H, true>(host, &mut at, &mut entry)? {
            let depth = self.callers.len();
            self.push_callers(first, trail);
            let outcome = self.call_host(host, at, native, base);
            self.callers.truncate(depth);
            outcome?;
        }
        Ok(if self.is_suspending { Stepped::Waiting } else { Stepped::Done })
    }

    /// Begins the virtual call or the call of a function value that is at a position, if its routine `is_compiled`.
    #[inline]
    pub fn dispatch(&mut self, host: &impl Host, at: Position, is_compiled: impl Fn(usize) -> bool) -> Dispatch {
        let mut pay = |routine: usize, more: u64, image: &Image| {
            let left = self.fuel.checked_sub(image.routines[routine].turns + more).filter(|_| is_compiled(routine));
            left.map(|left| self.fuel = left).is_some()
        };
        match self.image.ops[at.next_op] {
            Instruction::CallVirtual { symbol, frame } => {
                let class = host.class_of(ObjectId(self.words[at.base.plus(frame).words])).ok();
                match class.and_then(|(class, _)| *self.image.virtuals[symbol.index()].by_class.get(class)?) {
                    Some(Callable::Routine(routine)) if pay(routine, 0, &self.image) => Dispatch::Entered(routine),
                    Some(Callable::Native(_) | Callable::Leaf(_)) => Dispatch::Native,
                    Some(Callable::Routine(_)) | None => Dispatch::Interpret,
                }
            }
            Instruction::CallValue { function, frame, .. } => {
                let function = self.refs[at.base.refs + usize::from(function)].clone();
                let Some(closure) = function.closure() else { return Dispatch::Interpret };
                let routine = self.image.routine_of(&closure.site, host).ok();
                let Some(routine) = routine.filter(|&routine| pay(routine, 1, &self.image)) else {
                    return Dispatch::Interpret;
                };
                let own = &self.image.routines[routine].function;
                let variables = own.parameters + own.result.size();
                self.cell_at(at.base.plus(frame)).at(variables).set(closure.values.whole());
                Dispatch::Entered(routine)
            }
            _ => Dispatch::Interpret,
        }
    }
}
