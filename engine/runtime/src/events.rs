//! Calling handlers, and the events that content emits.

use std::sync::Arc;

use lindwurm_base::{Name, Place, native};
use lindwurm_program::code::Function;
use lindwurm_vm::{Cell, Failure, Fault, Flat, ObjectId, Outcome, Word};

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
        self.after_handler();
        outcome.ok()
    }

    #[inline(always)]
    pub fn call_handler(&mut self, function: &Arc<Function>, id: ObjectId, fields: Cell) {
        self.call(function, id, fields, |_| ());
    }

    /// Does what waits for a handler to return.
    #[inline]
    pub fn after_handler(&mut self) {
        if !self.world.unstarted.is_empty() {
            self.start_spawned();
        }
        if !self.world.emitted.is_empty() && !self.machine.is_busy() && self.world.chain.is_none() {
            self.deliver_emitted();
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
            for row in 0..self.world.tables[table].ids.len() {
                let id = self.world.tables[table].ids[row];
                if serial(id) < born_before
                    && self.world.is_live(id)
                    && !(pausing == Pausing::Heeded && self.world.is_paused(id))
                {
                    visit(self, id, &layout);
                }
            }
        }
    }

    pub fn broadcast(&mut self, event: Name, fields: Cell, pausing: Pausing, born_before: u64) {
        self.each_in(Selection::Handling(event), pausing, born_before, |run, id, layout| match &layout.handlers[..] {
            [only] if only.state.is_none() => run.call_handler(&only.function, id, fields),
            _ => run.handle(id, layout, event, fields),
        });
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

    fn deliver_emitted(&mut self) {
        for _ in 0..MOST_EVENTS {
            let Some(emitted) = self.world.emitted.pop_front() else { break };
            self.world.chain = Some(emitted.chain);
            self.broadcast(emitted.event, emitted.fields.whole(), Pausing::Ignored, self.world.next_serial);
        }
        self.world.chain = None;
        if let Some(undelivered) = std::mem::take(&mut self.world.emitted).pop_front() {
            self.report(Failure { fault: too_many(), stack: undelivered.sender.into_iter().collect() });
        }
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
