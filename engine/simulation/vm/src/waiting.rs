//! Taking the frames of code that waits off the stack, and putting them back one at a time.

use std::sync::Arc;

use lindwurm_program::code::{Function, WaitPoint};

use crate::machine::{Entry, Position};
use crate::{Cell, Failure, Fault, Flat, Host, Machine, Ref};

/// How far code has come that may wait.
pub enum Progress {
    Returned(Flat),
    /// With its frames, the outermost first.
    Waiting(Vec<Ref>),
}

impl Machine {
    /// Makes the code that has called the running native function wait, once that returns.
    pub fn suspend(&mut self) {
        self.is_suspending = true;
    }

    fn wait_point(&self, frame: &Position) -> Option<&WaitPoint> {
        let routine = self.image.routine_at(frame.next_op - 1)?;
        let (call, waits) = (routine.op_at(frame.next_op - 1), &routine.function.waits);
        waits.get(waits.binary_search_by_key(&call, |point| point.call.0).ok()?)
    }

    #[cold]
    pub(crate) fn take_frames(&mut self, at: Position, floor: usize) -> Vec<Ref> {
        self.is_suspending = false;
        let positions: Vec<_> = self.callers.drain(floor..).chain([at]).collect();
        let frame = |position: &Position| {
            let point = self.wait_point(position).filter(|point| !point.is_tail || position.next_op == at.next_op)?;
            let registers = Cell { words: &self.words[position.base.words..], refs: &self.refs[position.base.refs..] };
            let variables = point.site.variables.iter().zip(&point.slots);
            let values = variables.map(|(variable, own)| registers.at(own.slot).first(variable.ty.size())).collect();
            Some(Ref::from_closure(point.site.clone(), values))
        };
        let frames = positions.iter().filter_map(frame).collect();
        let size = self.image.routine_at(at.next_op - 1).map(|routine| routine.frame).unwrap_or_default();
        self.refs[positions[0].base.refs..at.base.plus(size).refs].fill(Ref::default());
        frames
    }

    /// Runs a function value that has no parameters, or goes on with a frame, whose `await` gives `given`. The frame is
    /// taken by value so that its lists are not shared when the code writes to them.
    pub fn resume(&mut self, host: &mut impl Host, frame: Ref, given: Cell) -> Result<Progress, Failure> {
        let ((base, floor), nowhere) = (self.begin(), |fault| Failure::new(fault, Vec::new()));
        let closure = frame.closure().ok_or_else(|| nowhere(Fault::new("this holds no function")))?;
        let routine = self.image.routine_of(&closure.site, host).map_err(nowhere)?;
        let mut next_op = self.image.link(routine, host).map_err(nowhere)?;
        let function = self.image.routines[routine].function.clone();
        self.make_room(base, function.frame);
        let mut registers = self.cell_at(base);
        registers.clear(function.frame);
        match function.waits.iter().find(|point| point.site.wait == closure.site.wait) {
            Some(point) => {
                for ((_, value), own) in closure.variables().zip(&point.slots) {
                    registers.again().at(own.slot).set(value);
                }
                registers.at(point.result).set(given);
                next_op = self.image.routines[routine].address_of(point.call.0 + 1);
            }
            None => registers.at(function.parameters + function.result.size()).set(closure.values.whole()),
        }
        drop(frame);
        self.proceed(host, &function, Position { next_op: next_op as usize, base }, floor)
    }

    /// Runs a function from its start. `frame` holds its parameters, and then its variables.
    pub fn restart(&mut self, host: &mut impl Host, frame: Ref) -> Result<Progress, Failure> {
        let ((base, floor), nowhere) = (self.begin(), |fault| Failure::new(fault, Vec::new()));
        let fits = |(closure, function): &(&crate::Closure, Arc<Function>)| {
            closure.site.variables.iter().eq(function.given_variables())
        };
        let found =
            frame.closure().and_then(|closure| Some((closure, host.program().code(&closure.site.code)?.clone())));
        let (closure, function) = found
            .filter(fits)
            .ok_or_else(|| nowhere(Fault::new("this function's code is not in the game any more")))?;
        let routine = self.image.routine(&function);
        let start = self.image.link(routine, host).map_err(nowhere)?;
        self.make_room(base, function.frame);
        for ((_, value), local) in closure.variables().zip(&function.locals) {
            self.cell_at(base).at(local.slot).set(value);
        }
        drop(frame);
        self.proceed(host, &function, Position { next_op: start as usize, base }, floor)
    }

    fn proceed(
        &mut self,
        host: &mut impl Host,
        function: &Function,
        at: Position,
        floor: usize,
    ) -> Result<Progress, Failure> {
        if let Some(frames) = self.run_to_end(host, at, &mut Entry { floor, start: at.next_op, next: &mut |_| None })? {
            return Ok(Progress::Waiting(frames));
        }
        let mut registers = self.cell_at(at.base);
        let result = Cell { words: registers.words, refs: registers.refs }.at(function.parameters);
        let result = std::iter::once(result.first(function.result.size())).collect();
        registers.clear(function.parameters + function.result.size());
        Ok(Progress::Returned(result))
    }
}
