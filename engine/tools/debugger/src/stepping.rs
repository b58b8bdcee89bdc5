//! Where a step ends.

use lindwurm_base::{Place, name};
use lindwurm_program::code::Function;
use lindwurm_program::{CodeId, Value};
use lindwurm_runtime::debugging::{Frame, Halted};

/// What stops the game besides its breakpoints.
pub(crate) enum Goal {
    Nothing,
    /// The end of a tick that has yet to begin.
    NextTickEnd,
    /// With the reason that the client is given.
    TickEnd(&'static str),
    Statement(&'static str),
    /// A statement in at most so many calls.
    Depth(usize),
    Resumption(Resumption),
}

/// The code that is stepped through may wait, while other code runs, and go on in a later tick.
pub(crate) struct Resumption {
    depth: usize,
    /// Each call that the step may end in, with its `self`.
    calls: Vec<(CodeId, Option<Value>)>,
    /// `None` if it has not waited yet. It will then be a task after `newest_task`.
    task: Option<u64>,
    newest_task: Option<u64>,
}

pub(crate) fn self_of(frame: &Frame) -> Option<&Value> {
    frame.variables.iter().find(|(variable, _)| variable.name == name!("self")).map(|(_, value)| value)
}

fn may_wait_at(function: &Function, statement: Place) -> bool {
    let statements = &function.statements;
    let Some(at) = statements.iter().position(|&(_, span)| span == statement.span) else { return false };
    let ops = statements[at].0.0..statements.get(at + 1).map_or(u32::MAX, |(first, _)| first.0);
    function.waits.iter().any(|wait| ops.contains(&wait.call.0))
}

impl Goal {
    /// The next statement of the call that is stopped, or of a caller.
    pub fn over(halted: &Halted) -> Self {
        let stack = halted.stack();
        match stack.first().zip(halted.statement()) {
            Some((top, statement)) if may_wait_at(&top.function, statement) => Self::resumption(halted, &stack),
            Some(_) => Self::Depth(stack.len()),
            None => Self::NextTickEnd,
        }
    }

    pub fn out(halted: &Halted) -> Self {
        match &halted.stack()[..] {
            [] => Self::NextTickEnd,
            [_] => Self::TickEnd("step"),
            [top, callers @ ..] if top.function.entry.ty.is_async => Self::resumption(halted, callers),
            [_, callers @ ..] => Self::Depth(callers.len()),
        }
    }

    /// The first statement that a waiting task goes on with.
    pub fn in_task(halted: &Halted, task: u64) -> Self {
        Self::Resumption(Resumption::new(&halted.frames_of(task), Some(task), None))
    }

    fn resumption(halted: &Halted, frames: &[Frame]) -> Self {
        Self::Resumption(Resumption::new(frames, halted.running_task(), halted.newest_task()))
    }

    /// The reason to stop at the statement that is about to run, if there is one.
    pub fn is_reached(&self, halted: &Halted) -> Option<&'static str> {
        match self {
            Self::Nothing | Self::NextTickEnd | Self::TickEnd(_) => None,
            Self::Statement(reason) => Some(reason),
            &Self::Depth(most) => (halted.depth() <= most && halted.stack().len() <= most).then_some("step"),
            Self::Resumption(resumption) => resumption.has_come(halted).then_some("step"),
        }
    }
}

impl Resumption {
    fn new(frames: &[Frame], task: Option<u64>, newest_task: Option<u64>) -> Self {
        let calls = frames.iter().map(|frame| (frame.function.entry.code.clone(), self_of(frame).cloned())).collect();
        Self { depth: frames.len(), calls, task, newest_task }
    }

    fn has_come(&self, halted: &Halted) -> bool {
        let is_its_task = match (self.task, halted.running_task()) {
            (None, Some(running)) => Some(running) > self.newest_task,
            (own, running) => own == running,
        };
        if !is_its_task || halted.depth() > self.depth {
            return false;
        }
        let stack = halted.stack();
        let Some(top) = stack.first().filter(|_| stack.len() <= self.depth) else { return false };
        // A handler that has begun anew is another run of it.
        let first_statement = top.function.statements.first().map(|&(_, span)| top.function.anchor.at(span));
        let has_begun_anew = halted.running_task().is_none() && halted.statement() == first_statement;
        let is_own = |(code, object): &(CodeId, Option<Value>)| {
            *code == top.function.entry.code && object.as_ref() == self_of(top)
        };
        !has_begun_anew && self.calls.iter().any(is_own)
    }
}
