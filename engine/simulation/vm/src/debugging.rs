//! What a debugger sees of the machine.

use std::sync::Arc;

use lindwurm_base::Place;
use lindwurm_program::Variable;
use lindwurm_program::code::Function;

use crate::machine::Position;
use crate::{Cell, Fault, Flat, Host, Machine};

/// Why the machine hands over to a debugger.
#[derive(Clone, Copy)]
pub enum Stop<'a> {
    Statement,
    Fault(&'a Fault),
}

pub struct StackFrame {
    pub function: Arc<Function>,
    pub place: Place,
    /// Those that have a value there, the outermost first.
    pub variables: Vec<(Variable, Flat)>,
}

impl Machine {
    /// Whether [`Host::stop`] is called before each statement. No code may be running.
    pub fn watch(&mut self, is_watched: bool) {
        self.image.is_watched = is_watched;
        self.unlink();
    }

    /// The host may call pure code meanwhile, which is not watched and costs the stopped call nothing.
    #[cold]
    pub(crate) fn stop(&mut self, host: &mut impl Host, at: Position, stop: Stop) {
        let size = self.image.routine_at(at.next_op - 1).map(|routine| routine.frame).unwrap_or_default();
        let (top, fuel) =
            (std::mem::replace(&mut self.top, at.base.plus(size)), std::mem::replace(&mut self.fuel, self.budget));
        self.callers.push(at);
        host.stop(self, stop);
        self.callers.pop();
        (self.top, self.fuel) = (top, fuel);
    }

    /// How many calls are under way.
    pub fn depth(&self) -> usize {
        self.callers.len()
    }

    /// The statement at which it has stopped.
    pub fn statement(&self) -> Option<Place> {
        let address = self.callers.last()?.next_op - 1;
        let routine = self.image.routine_at(address)?;
        let (op, statements) = (routine.op_at(address), &routine.function.statements);
        let &(_, span) = statements[..statements.partition_point(|(first, _)| first.0 <= op)].last()?;
        Some(routine.function.anchor.at(span))
    }

    /// The calls that are under way, the innermost first.
    pub fn stack(&self) -> Vec<StackFrame> {
        let frame = |position: &Position| {
            let routine = self.image.routine_at(position.next_op - 1)?;
            let (op, function) = (routine.op_at(position.next_op - 1), routine.function.clone());
            let registers = Cell { words: &self.words[position.base.words..], refs: &self.refs[position.base.refs..] };
            let variables = function.locals.iter().filter(|local| local.ops.contains(&op)).map(|local| {
                let value = registers.at(local.slot).first(local.variable.ty.size());
                (local.variable.clone(), std::iter::once(value).collect())
            });
            let place = function.anchor.at(*function.spans.get(op as usize)?);
            Some(StackFrame { variables: variables.collect(), place, function })
        };
        self.callers.iter().rev().filter_map(frame).collect()
    }
}
