use std::rc::Rc;
use std::sync::Arc;

use lindwurm_base::{Name, Place};
use lindwurm_program::code::Function;
use lindwurm_program::{Size, Type, Value};

use crate::heap::{check_held, take_copied};
use crate::interpreter::Pause;
use crate::link::{Image, Native, NativeBody};
use crate::{Arguments, Cell, CellMut, Failure, Fault, Host, ObjectId, Outcome, Ref, Work, values};

/// The registers that a frame can name. The stack always has this many above the current frame's start, so that
/// indexing them needs no bounds check. Pages that are never touched cost nothing.
pub const WINDOW: usize = 1 << 16;
pub const MAX_CALL_DEPTH: usize = 1000;
/// What the least of them takes; a cast or a spawn takes far more.
pub const TURNS_OF_A_HOST_CALL: u64 = 10;
/// What it takes to begin and end a call from a host.
pub const TURNS_OF_A_HANDLER: u64 = 4;
/// Linked code is dropped past this size, so that lines typed at a console do not pile up.
const MOST_ROUTINES: usize = 1 << 15;

/// Where a frame starts, in both banks.
#[derive(Clone, Copy, Default)]
pub struct Base {
    pub words: usize,
    pub refs: usize,
}

impl Base {
    #[inline]
    pub fn plus(self, offset: Size) -> Self {
        Self { words: self.words + usize::from(offset.words), refs: self.refs + usize::from(offset.refs) }
    }
}

/// A point in running code.
#[derive(Clone, Copy)]
pub struct Position {
    pub next_op: usize,
    pub base: Base,
}

/// A call from a host.
pub(crate) struct Entry<'a, H> {
    /// How many callers there were.
    pub floor: usize,
    pub start: usize,
    /// Gives an object for which to run the function again, each time that it returns.
    pub next: &'a mut dyn FnMut(&H) -> Option<ObjectId>,
}

/// The call of a host's native function that is in progress.
pub struct NativeFrame {
    native: Rc<Native>,
    base: Base,
    /// What it has taken, beyond the call itself.
    turns: std::cell::Cell<u64>,
}

impl NativeFrame {
    /// Counts work against the budget.
    pub fn spend(&self, work: Work) {
        self.turns.update(|turns| turns + work.turns());
    }
}

/// Runs code. Call frames live on the heap, so scripts cannot overflow the thread's stack.
pub struct Machine {
    pub image: Image,
    pub words: Vec<u64>,
    pub refs: Vec<Ref>,
    /// Where each caller goes on.
    pub callers: Vec<Position>,
    /// How many of them there were when the host made its latest call.
    floor: usize,
    /// Loop turns and calls left to the outermost call.
    pub fuel: u64,
    /// Where the next call from a host starts.
    pub(crate) top: Base,
    /// Where strings are put together.
    pub(crate) spelling: String,
    pub budget: u64,
    /// The turns that all calls have taken. Only its differences mean anything.
    pub(crate) spent: u64,
    /// Once `spent` is past this, calls get no fuel.
    pub(crate) most_spent: u64,
    /// The native function that is running has asked its callers to wait.
    pub(crate) is_suspending: bool,
}

/// What the copies made by writes to shared values have taken since this was last asked.
#[inline]
pub(crate) fn turns_of_copies() -> Outcome<u64> {
    match take_copied() {
        0 => Ok(0),
        bytes => check_held().map(|()| Work::Items(bytes / size_of::<u64>()).turns()),
    }
}

impl Machine {
    pub fn new(budget: u64) -> Self {
        let (image, words) = (Image::default(), vec![0; 2 * WINDOW]);
        Self {
            image,
            words,
            refs: Vec::new(),
            callers: Vec::new(),
            fuel: 0,
            floor: 0,
            top: Base::default(),
            spelling: String::new(),
            budget,
            spent: 0,
            most_spent: u64::MAX,
            is_suspending: false,
        }
    }

    /// Gives the calls from now on so many turns together, besides the budget of each.
    pub fn limit_all_calls(&mut self, turns: Option<u64>) {
        self.most_spent = turns.map_or(u64::MAX, |turns| self.spent.saturating_add(turns));
    }

    /// Forgets all linked code. Due whenever code, columns, classes or top-level objects change.
    pub fn unlink(&mut self) {
        let old = std::mem::take(&mut self.image);
        (self.image.loose, self.image.is_watched, self.image.compilation) =
            (old.loose, old.is_watched, old.compilation);
    }

    /// Forgets the lambdas of code that is in no item, since they were compiled against an earlier program.
    pub fn forget_loose_code(&mut self) {
        self.image.loose.clear();
    }

    /// Whether code is running, so that a call now would be nested in it.
    #[inline]
    pub fn is_busy(&self) -> bool {
        !self.callers.is_empty()
    }

    /// A count of all the turns that have been taken, for a host that gives several calls one budget. It wraps around.
    pub fn spent(&self) -> u64 {
        self.spent
    }

    /// Counts the turns of calls that were made without the machine.
    pub fn spend(&mut self, turns: u64) {
        self.spent = self.spent.wrapping_add(turns);
    }

    /// Whether a call may be stopped for what other calls have done, or by a debugger.
    pub fn is_supervised(&self) -> bool {
        self.most_spent != u64::MAX || self.image.is_watched
    }

    /// How many calls were under way when the host made its latest.
    pub fn floor(&self) -> usize {
        self.floor
    }

    /// The object and the code of that call, for a native function that is running.
    pub fn handler(&self) -> Option<(ObjectId, &lindwurm_program::CodeId)> {
        let frame = self.callers.get(self.floor)?;
        let code = &self.image.routine_at(frame.next_op - 1)?.function.entry.code;
        code.class.map(|_| (ObjectId(self.words[frame.base.words]), code))
    }

    /// Where the native function that is running was called from.
    pub fn caller(&self) -> Option<(Name, Place)> {
        self.image.place(self.callers.last()?.next_op.checked_sub(1)?)
    }

    #[inline]
    pub fn arguments<'a>(&'a mut self, frame: &'a NativeFrame) -> Arguments<'a> {
        Arguments::new(&frame.native, self.cell_at(frame.base), &frame.turns)
    }

    #[inline]
    pub(crate) fn cell_at(&mut self, base: Base) -> CellMut<'_> {
        CellMut { words: &mut self.words[base.words..], refs: &mut self.refs[base.refs..] }
    }

    #[inline]
    pub fn make_room(&mut self, base: Base, frame: Size) {
        if self.words.len() < base.words + WINDOW {
            self.words.resize(2 * (base.words + WINDOW), 0);
        }
        if self.refs.len() < base.refs + usize::from(frame.refs) {
            self.refs.resize(2 * (base.refs + usize::from(frame.refs)), Ref::default());
        }
    }

    /// Calls a function with the arguments in `parts`, laid end to end. The result is good until the next call.
    #[inline(always)]
    pub fn call(
        &mut self,
        host: &mut impl Host,
        function: &Arc<Function>,
        parts: &[Cell],
    ) -> Result<Cell<'_>, Failure> {
        self.call_for_each(host, function, parts, &mut |_| None)
    }

    /// As [`Self::call`], and then again with each object that `next` gives as the first argument, and a full budget.
    /// The other arguments stay, since code cannot change a parameter.
    #[inline(always)]
    pub fn call_for_each<H: Host>(
        &mut self,
        host: &mut H,
        function: &Arc<Function>,
        parts: &[Cell],
        next: &mut dyn FnMut(&H) -> Option<ObjectId>,
    ) -> Result<Cell<'_>, Failure> {
        let (base, floor) = self.begin();
        let routine = self.image.routine(function);
        let start = self.image.link(routine, host).map_err(|fault| {
            let place = function.anchor.at(function.spans.first().copied().unwrap_or_default());
            Failure::new(fault, vec![(function.name, place)])
        })?;
        self.make_room(base, function.frame);
        let mut frame = self.cell_at(base);
        for &part in parts {
            frame.set(part);
            frame = frame.at(Size { words: part.words.len() as u16, refs: part.refs.len() as u16 });
        }
        let at = Position { next_op: start as usize, base };
        if let Some(frames) = self.run_to_end(host, at, &mut Entry { floor, start: start as usize, next })? {
            host.adopt(frames);
        }
        let result = base.plus(function.parameters);
        Ok(Cell { words: &self.words[result.words..], refs: &self.refs[result.refs..] })
    }

    /// Gives where a call from the host starts, and how many callers there are.
    #[inline(always)]
    pub(crate) fn begin(&mut self) -> (Base, usize) {
        if self.callers.is_empty() {
            self.fuel = if self.spent <= self.most_spent { self.budget } else { 0 };
            // What the host has copied by itself is no script's doing.
            take_copied();
            if self.image.routines.len() > MOST_ROUTINES {
                self.unlink();
            }
        }
        (self.top, self.callers.len())
    }

    /// Gives the frames of the call if it has begun to wait.
    #[inline(always)]
    pub(crate) fn run_to_end<H: Host>(
        &mut self,
        host: &mut H,
        mut at: Position,
        entry: &mut Entry<H>,
    ) -> Result<Option<Vec<Ref>>, Failure> {
        let (base, floor) = (at.base, entry.floor);
        let outer = std::mem::replace(&mut self.floor, floor);
        let outcome = self.run(host, &mut at, entry);
        self.floor = outer;
        if floor == 0 {
            self.spent = self.spent.wrapping_add(self.budget - self.fuel + TURNS_OF_A_HANDLER);
        }
        match outcome {
            Err(fault) => Err(self.unwind(host, fault, at, floor, base)),
            Ok(()) if self.is_suspending => Ok(Some(self.take_frames(at, floor))),
            Ok(()) => Ok(None),
        }
    }

    #[cold]
    fn unwind(&mut self, host: &mut impl Host, fault: Fault, at: Position, floor: usize, base: Base) -> Failure {
        self.is_suspending = false;
        if self.image.is_watched {
            self.stop(host, at, crate::Stop::Fault(&fault));
        }
        let frames = || std::iter::once(&at).chain(self.callers.iter().rev());
        let mut stack: Vec<_> = frames().filter_map(|frame| self.image.place(frame.next_op.checked_sub(1)?)).collect();
        // The engine's own functions fail because of what a game has given them.
        let first_own = stack.iter().position(|(_, place)| !place.anchor.is_native());
        stack.drain(..first_own.unwrap_or(0));
        let object = frames().find_map(|frame| self.object_of(frame)).map(|object| host.identify(object));
        self.end_loans(host, at);
        while self.callers.len() > floor
            && let Some(caller) = self.callers.pop()
        {
            self.end_loans(host, caller);
        }
        // Handlers that set each other off would else go on at every depth, for ever.
        if fault.is_too_deep() {
            self.fuel = 0;
        }
        self.refs[base.refs..].fill(Ref::default());
        Failure { fault, stack, object }
    }

    /// The `self` of a frame in a game's own code.
    fn object_of(&self, frame: &Position) -> Option<ObjectId> {
        let function = &self.image.routine_at(frame.next_op.checked_sub(1)?)?.function;
        let this = function.locals.iter().find(|local| local.variable.name == lindwurm_base::name!("self"))?;
        let is_own = matches!(function.anchor, lindwurm_base::Anchor::Item(_)) && !function.anchor.is_native();
        is_own.then(|| ObjectId(self.words[frame.base.plus(this.slot).words]))
    }

    /// As [`Self::call`], with the result as a [`Value`].
    pub fn evaluate(
        &mut self,
        host: &mut impl Host,
        function: &Arc<Function>,
        parts: &[Cell],
    ) -> Result<Value, Failure> {
        let result = self.call(host, function, parts)?;
        Ok(values::read(result, &function.result, host))
    }

    #[inline(always)]
    fn run<H: Host>(&mut self, host: &mut H, at: &mut Position, entry: &mut Entry<H>) -> Outcome {
        loop {
            match self.interpret::<H, false>(host, at, entry)? {
                Pause::Gate(gate) => {
                    if self.pass_gate(host, gate, at, entry)? {
                        return Ok(());
                    }
                }
                Pause::Stepped => {}
                Pause::Returned => return Ok(()),
                Pause::Link { routine, base } => {
                    self.image.link(routine, host)?;
                    self.make_room(base, self.image.routines[routine].frame);
                    at.next_op -= 1;
                }
                Pause::Resolve { site, object } => {
                    self.image.resolve_virtual(site, object, host)?;
                    at.next_op -= 1;
                }
                Pause::Native { native, base } => {
                    self.call_host(host, *at, native, base)?;
                    if self.is_suspending {
                        return Ok(());
                    }
                }
                Pause::CallValue { function, base } => self.enter_value(host, at, &function, base)?,
                Pause::Trap => self.stop(host, *at, crate::Stop::Statement),
            }
        }
    }

    #[inline(never)]
    fn enter_value(&mut self, host: &mut impl Host, at: &mut Position, function: &Ref, base: Base) -> Outcome {
        let closure = function.closure().ok_or_else(|| Fault::new("this holds no function"))?;
        let routine = self.image.routine_of(&closure.site, host)?;
        let start = self.image.link(routine, host)?;
        let routine = &self.image.routines[routine];
        let (frame, variables) = (routine.frame, routine.function.parameters + routine.function.result.size());
        self.fuel = self.fuel.checked_sub(routine.turns + 1).ok_or_else(|| Fault::over_budget(self.budget))?;
        if self.callers.len() >= MAX_CALL_DEPTH {
            return Err(Fault::too_deep());
        }
        self.make_room(base, frame);
        self.cell_at(base).at(variables).set(closure.values.whole());
        self.callers.push(std::mem::replace(at, Position { next_op: start as usize, base }));
        Ok(())
    }

    #[inline(never)]
    pub(crate) fn call_host(&mut self, host: &mut impl Host, at: Position, native: usize, base: Base) -> Outcome {
        let frame = NativeFrame { native: self.image.natives[native].clone(), base, turns: 0.into() };
        let NativeBody::Host(number) = frame.native.body else { return Err(Fault::unlinked(frame.native.call.key)) };
        self.fuel = self.fuel.checked_sub(TURNS_OF_A_HOST_CALL).ok_or_else(|| Fault::over_budget(self.budget))?;
        if self.callers.len() >= MAX_CALL_DEPTH {
            return Err(Fault::too_deep());
        }
        let outer = std::mem::replace(&mut self.top, base.plus(frame.native.size + frame.native.result_size));
        self.callers.push(at);
        let outcome = host.call_native(number, self, &frame);
        self.callers.pop();
        self.top = outer;
        if let Type::List(_) = frame.native.call.result {
            let items = self.refs[base.plus(frame.native.size).refs].list_len();
            frame.spend(Work::Turns(items));
        }
        self.fuel = self.fuel.saturating_sub(frame.turns.get() + turns_of_copies()?);
        outcome
    }
}
