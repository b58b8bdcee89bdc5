//! Calling handlers, and the events that content emits.

use std::ops::Range;
use std::sync::Arc;

use lindwurm_base::{Name, Place, native};
use lindwurm_program::code::Function;
use lindwurm_vm::{Cell, Failure, Fault, Flat, ObjectId, Outcome, Word};

use crate::World;
use crate::game::Run;
use crate::layout::{Layout, Role};
use crate::world::{Selection, serial};

const LONGEST_CHAIN: u32 = 1000;
/// How many events one handler call may set off, directly or through others.
const MOST_EVENTS: usize = 500_000;

#[derive(Clone)]
pub(crate) struct Emitted {
    event: Name,
    fields: Flat,
    /// How many events led to it.
    chain: u32,
    sender: Option<(Name, Place)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pausing {
    Heeded,
    Ignored,
}

/// The objects of a table whose turn is still to come.
#[derive(Clone)]
struct Turns {
    table: usize,
    rows: Range<usize>,
    pausing: Pausing,
    born_before: u64,
}

impl Turns {
    #[inline(always)]
    fn next(&mut self, world: &World) -> Option<ObjectId> {
        let ids = &world.tables[self.table].ids;
        for row in &mut self.rows {
            let id = ids[row];
            if serial(id) < self.born_before
                && world.is_live(id)
                && !(self.pausing == Pausing::Heeded && world.is_paused(id))
            {
                return Some(id);
            }
        }
        None
    }
}

impl Run<'_> {
    /// Calls a function of an object. A failure ends that call only, and is reported once for its place.
    #[inline(always)]
    pub fn try_call<T>(
        &mut self,
        function: &Arc<Function>,
        id: ObjectId,
        fields: Cell,
        read: impl FnOnce(Cell) -> T,
    ) -> Result<T, Option<Failure>> {
        if self.world.switched_off.contains(&(function.name, function.fingerprint)) {
            return Err(None);
        }
        let is_outermost = !self.machine.is_busy();
        self.machine.call(self.world, function, &[Cell::words(&[id.0]), fields]).map(read).map_err(|failure| {
            if failure.fault.is_over_budget() && is_outermost {
                self.world.switched_off.push((function.name, function.fingerprint));
            }
            Some(failure)
        })
    }

    pub fn report(&mut self, failure: Failure) {
        if self.world.failed_at.insert(failure.stack.first().map(|(_, place)| *place).unwrap_or_default()) {
            self.world.outbox.failures.push(failure);
        }
    }

    #[inline(always)]
    pub fn call<T>(
        &mut self,
        function: &Arc<Function>,
        id: ObjectId,
        fields: Cell,
        read: impl FnOnce(Cell) -> T,
    ) -> Option<T> {
        let began = self.world.stopwatch();
        let outcome = self
            .try_call(function, id, fields, read)
            .map_err(|failure| failure.into_iter().for_each(|failure| self.report(failure)));
        self.world.end_call(function.name, began);
        self.after_handler(Some(function));
        outcome.ok()
    }

    #[inline(always)]
    pub fn call_handler(&mut self, function: &Arc<Function>, id: ObjectId, fields: Cell) {
        self.call(function, id, fields, |_| ());
    }

    /// Does what waits for code to return. A `handler` whose events run away is switched off.
    #[inline]
    pub fn after_handler(&mut self, handler: Option<&Function>) {
        if !self.world.unstarted.is_empty() {
            self.start_spawned();
        }
        if !self.world.emitted.is_empty() && !self.machine.is_busy() && self.world.chain.is_none() {
            self.deliver_emitted(handler);
        }
    }

    #[inline]
    pub fn state_of(&self, id: ObjectId, layout: &Layout) -> Option<Name> {
        layout.state.and_then(|column| Option::<Name>::read(self.world.cell(id, column)))
    }

    #[inline(always)]
    fn handle(&mut self, id: ObjectId, layout: &Layout, event: Name, fields: Cell) {
        // A state that one handler enters does not get the same event.
        let state = self.state_of(id, layout);
        for handler in layout.handlers.iter().filter(|handler| handler.event == event) {
            let applies = handler.state.is_none() || handler.state == state && self.state_of(id, layout) == state;
            if applies && self.world.is_live(id) {
                self.call_handler(&handler.function, id, fields);
            }
        }
    }

    pub fn send(&mut self, id: ObjectId, event: Name, fields: Cell) {
        if self.world.is_live(id) {
            self.handle(id, &self.world.layout(id).clone(), event, fields);
        }
    }

    /// Sends an event to an object, and then to its components.
    pub fn send_with_components(&mut self, id: ObjectId, event: Name, fields: Cell) {
        self.send(id, event, fields);
        let listens = |table: &usize| self.world.tables[*table].layout.role == Role::Component;
        if self.world.is_live(id) && self.world.select(Selection::Handling(event)).iter().any(listens) {
            for child in self.world.children(id) {
                if self.world.role(child) == Some(Role::Component) {
                    self.send(child, event, fields);
                }
            }
        }
    }

    /// Visits the live objects of a selection that were born before a serial number, each class in its turn.
    #[inline]
    pub fn each_in(
        &mut self,
        selection: Selection,
        pausing: Pausing,
        born_before: u64,
        mut visit: impl FnMut(&mut Self, ObjectId, &Layout),
    ) {
        for &table in self.world.select(selection).iter() {
            let layout = self.world.tables[table].layout.clone();
            let mut turns = Turns { table, rows: 0..self.world.tables[table].ids.len(), pausing, born_before };
            while let Some(id) = turns.next(self.world) {
                visit(self, id, &layout);
            }
        }
    }

    pub fn broadcast(&mut self, event: Name, fields: Cell, pausing: Pausing, born_before: u64) {
        for &table in self.world.select(Selection::Handling(event)).iter() {
            let layout = self.world.tables[table].layout.clone();
            let mut turns = Turns { table, rows: 0..self.world.tables[table].ids.len(), pausing, born_before };
            let mut handlers = layout.handlers.iter().filter(|handler| handler.event == event);
            let only = handlers.next().filter(|first| first.state.is_none() && handlers.next().is_none());
            while let Some(id) = turns.next(self.world) {
                match only.filter(|_| self.world.timing.is_none()) {
                    Some(only) => self.call_in_turn(&only.function, id, fields, &mut turns),
                    None => self.handle(id, &layout, event, fields),
                }
            }
        }
    }

    /// Calls a handler for an object and for those after it without leaving the machine, until one leaves something
    /// to be done.
    fn call_in_turn(&mut self, function: &Arc<Function>, first: ObjectId, fields: Cell, turns: &mut Turns) {
        if self.machine.is_busy() || self.world.switched_off.contains(&(function.name, function.fingerprint)) {
            return self.call_handler(function, first, fields);
        }
        let (waiting, pause_writes) = (self.world.emitted.len(), self.world.watch.pause_writes);
        let pausing = if self.world.may_be_paused() { turns.pausing } else { Pausing::Ignored };
        let mut rest = Turns { pausing, ..turns.clone() };
        let mut next = |world: &World| {
            let is_calm = world.unstarted.is_empty()
                && world.emitted.len() == waiting
                && world.watch.pause_writes == pause_writes;
            if is_calm { rest.next(world) } else { None }
        };
        let arguments = [Cell::words(std::slice::from_ref(&first.0)), fields];
        if let Err(failure) = self.machine.call_for_each(self.world, function, &arguments, &mut next) {
            if failure.fault.is_over_budget() {
                self.world.switched_off.push((function.name, function.fingerprint));
            }
            self.report(failure);
        }
        turns.rows = rest.rows;
        self.after_handler(Some(function));
    }

    pub fn emit(&mut self, event: Name, fields: Flat) -> Outcome {
        let chain = self.world.chain.map_or(0, |chain| chain + 1);
        if chain >= LONGEST_CHAIN {
            return Err(Fault::new(format!(
                "events set each other off without end: this `{event}` is the last of {LONGEST_CHAIN} in a chain"
            )));
        } else if self.world.emitted.len() >= MOST_EVENTS {
            return Err(too_many());
        }
        self.world.emitted.push_back(Emitted { event, fields, chain, sender: self.machine.caller() });
        Ok(())
    }

    /// The first event is one round of handlers, as a tick is. All that follow share one budget.
    fn deliver_emitted(&mut self, origin: Option<&Function>) {
        let (mut delivered, mut spent, budget) = (0, 0, self.machine.budget);
        while delivered < MOST_EVENTS
            && spent <= budget
            && let Some(emitted) = self.world.emitted.pop_front()
        {
            let before = self.machine.spent();
            self.world.chain = Some(emitted.chain);
            self.broadcast(emitted.event, emitted.fields.whole(), Pausing::Ignored, self.world.next_serial);
            if delivered > 0 {
                let tables = self.world.select(Selection::Handling(emitted.event));
                let listeners: usize = tables.iter().map(|&table| self.world.tables[table].ids.len()).sum();
                spent += self.machine.spent().wrapping_sub(before) + listeners as u64;
            }
            delivered += 1;
        }
        self.world.chain = None;
        let Some(undelivered) = std::mem::take(&mut self.world.emitted).pop_front() else { return };
        let fault = if spent > budget {
            Fault::new(format!("the events that one handler call has set off ran past the `script_budget` of {budget}"))
        } else {
            too_many()
        };
        self.world.switched_off.extend(origin.map(|handler| (handler.name, handler.fingerprint)));
        self.report(Failure { fault, stack: undelivered.sender.into_iter().collect() });
    }

    /// Runs the `start` handlers of new objects and enters their initial states, each class in its turn.
    pub fn start(&mut self, mut created: Vec<ObjectId>) {
        created.retain(|&id| {
            let acts = self.world.find(id).is_some() && self.world.layout(id).starts;
            if !acts && self.world.find(id).is_some() {
                self.world.object_mut(id).started = true;
            }
            acts
        });
        created.sort_by_cached_key(|&id| (self.world.layout(id).turn(), self.world.age(id)));
        for id in created {
            self.send(id, native!("start"), Cell::default());
            self.world.object_mut(id).started = true;
            self.send(id, native!("enter"), Cell::default());
        }
    }

    /// Gives what `spawn` has made its bindings and its start.
    pub fn start_spawned(&mut self) {
        let created = std::mem::take(&mut self.world.unstarted);
        let bindings = self.bindings_of(&created);
        self.evaluate_each(&bindings, crate::bindings::Errors::PassOver);
        self.start(created);
        self.evaluate_each(&bindings, crate::bindings::Errors::Report);
    }
}

fn too_many() -> Fault {
    Fault::new(format!("one handler call has set off more than {MOST_EVENTS} events"))
}
