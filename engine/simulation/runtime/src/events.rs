//! Sending events to handlers: the engine's own, and those that content emits.

use std::ops::Range;
use std::sync::Arc;

use lindwurm_base::{Name, Place};
use lindwurm_program::code::Function;
use lindwurm_vm::{Cell, CellMut, Failure, Fault, Flat, ObjectId, Outcome, Word};
use lindwurm_world::{Layout, Role, Selection, Serial, Store, TableId};
use smallvec::SmallVec;

use crate::World;
use crate::run::{HandlerId, Run};
use crate::tasks;

const LONGEST_CHAIN: u32 = 1000;
/// How many events one handler call may set off, directly or through others.
const MOST_EVENTS: usize = 500_000;

pub(crate) struct Emitted {
    event: Name,
    fields: Flat,
    /// How many events led to it.
    chain: u32,
    sender: Option<(Name, Place)>,
}

/// Whether paused objects are passed over.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pausing {
    Heeded,
    Ignored,
}

/// The objects of a table whose turn is still to come.
#[derive(Clone)]
struct Turns {
    table: TableId,
    rows: Range<usize>,
    pausing: Pausing,
    born_before: Serial,
}

impl Turns {
    fn of(store: &Store, table: TableId, pausing: Pausing, born_before: Serial) -> Self {
        Self { table, rows: 0..store.table(table).ids().len(), pausing, born_before }
    }

    #[inline(always)]
    fn next(&mut self, store: &Store) -> Option<ObjectId> {
        let ids = store.table(self.table).ids();
        for row in &mut self.rows {
            let id = ids[row];
            if Serial::of(id) < self.born_before
                && store.is_live(id)
                && !(self.pausing == Pausing::Heeded && store.is_paused(id))
            {
                return Some(id);
            }
        }
        None
    }
}

/// `None` if the class has no states.
#[inline]
pub(crate) fn state_of(store: &Store, id: ObjectId, layout: &Layout) -> Option<Name> {
    layout.state.and_then(|column| Option::<Name>::read(store.cell(id, column)))
}

impl Run<'_> {
    #[inline(always)]
    fn handle(&mut self, id: ObjectId, layout: &Layout, event: Name, fields: Cell) {
        // A state that one handler enters does not get the same event.
        let state = state_of(&self.world.store, id, layout);
        for handler in layout.handlers.iter().filter(|handler| handler.event == event) {
            let store = &self.world.store;
            let applies = handler.state.is_none() || handler.state == state && state_of(store, id, layout) == state;
            if applies && store.is_live(id) {
                self.call_handler(&handler.function, id, fields);
            }
        }
    }

    /// Runs an object's handlers for an event, unless it is not live. `fields` are the event's, side by side.
    pub fn send(&mut self, id: ObjectId, event: Name, fields: Cell) {
        if self.world.store.is_live(id) {
            let listeners = self.world.state.tasks.listeners(event, id);
            self.handle(id, &self.world.store.layout(id).clone(), event, fields);
            tasks::deliver(self, listeners, event, fields);
        }
    }

    /// Sends an event to an object, and then to its components.
    pub fn send_with_components(&mut self, id: ObjectId, event: Name, fields: Cell) {
        self.send(id, event, fields);
        let store = &self.world.store;
        let is_a_components = |&table: &TableId| store.table(table).layout().role == Role::Component;
        let is_heard = || {
            store.select(Selection::Handling(event)).iter().any(is_a_components)
                || self.world.state.tasks.is_awaited(event)
        };
        if store.is_live(id) && is_heard() {
            for child in store.children(id) {
                if self.world.store.role(child) == Some(Role::Component) {
                    self.send(child, event, fields);
                }
            }
        }
    }

    /// As [`Self::send_with_components`], with the event's fields as a [`schema_struct`](lindwurm_vm::schema_struct)
    /// of plain values.
    pub fn send_fields<T: Word>(&mut self, id: ObjectId, event: Name, fields: T) {
        let mut words = SmallVec::<[u64; 8]>::from_elem(0, T::SIZE.words.into());
        fields.write(CellMut { words: &mut words, refs: &mut [] });
        self.send_with_components(id, event, Cell::words(&words));
    }

    /// Visits the live objects of a class and its subclasses, but for those that are made meanwhile.
    #[inline]
    pub fn for_each(&mut self, class: Name, pausing: Pausing, mut visit: impl FnMut(&mut Self, ObjectId)) {
        let born_before = self.world.store.next_serial();
        self.for_each_in(Selection::Class(class), pausing, born_before, |run, id, _| visit(run, id));
    }

    /// Visits the live objects of a selection that were born before a serial number, each class in its turn.
    #[inline]
    pub fn for_each_in(
        &mut self,
        selection: Selection,
        pausing: Pausing,
        born_before: Serial,
        mut visit: impl FnMut(&mut Self, ObjectId, &Layout),
    ) {
        for &table in self.world.store.select(selection).iter() {
            let layout = self.world.store.table(table).layout().clone();
            let mut turns = Turns::of(&self.world.store, table, pausing, born_before);
            while let Some(id) = turns.next(&self.world.store) {
                visit(self, id, &layout);
            }
        }
    }

    /// Sends an event to every object that there is now.
    pub fn broadcast(&mut self, event: Name, fields: Cell, pausing: Pausing) {
        self.broadcast_to(event, fields, pausing, self.world.store.next_serial());
    }

    pub fn broadcast_to(&mut self, event: Name, fields: Cell, pausing: Pausing, born_before: Serial) {
        let listeners = self.world.state.tasks.listeners(event, ObjectId::NONE);
        for &table in self.world.store.select(Selection::Handling(event)).iter() {
            if self.run_as_one_loop(table, event, fields, pausing, born_before) {
                continue;
            }
            let layout = self.world.store.table(table).layout().clone();
            let mut turns = Turns::of(&self.world.store, table, pausing, born_before);
            let mut handlers = layout.handlers.iter().filter(|handler| handler.event == event);
            let only = handlers.next().filter(|first| first.state.is_none() && handlers.next().is_none());
            while let Some(id) = turns.next(&self.world.store) {
                match only.filter(|_| self.world.timing.is_none()) {
                    Some(only) => self.call_in_turn(&only.function, id, fields, &mut turns),
                    None => self.handle(id, &layout, event, fields),
                }
            }
        }
        tasks::deliver(self, listeners, event, fields);
    }

    /// Calls a handler for an object and for those after it without leaving the machine, until one leaves something
    /// to be done.
    fn call_in_turn(&mut self, function: &Arc<Function>, first: ObjectId, fields: Cell, turns: &mut Turns) {
        if self.machine.is_busy() || self.is_switched_off(function) {
            self.call_handler(function, first, fields);
            return;
        }
        let (waiting, pause_generation) = (self.world.dispatch.emitted.len(), self.world.store.pause_generation());
        let pausing = if self.world.store.may_be_paused() { turns.pausing } else { Pausing::Ignored };
        let mut rest = Turns { pausing, ..turns.clone() };
        let mut next = |world: &World| {
            let can_go_on = world.dispatch.unstarted.is_empty()
                && world.dispatch.emitted.len() == waiting
                && world.store.pause_generation() == pause_generation
                && world.dispatch.running.paced == 0;
            if can_go_on { rest.next(&world.store) } else { None }
        };
        let arguments = [Cell::words(std::slice::from_ref(&first.0)), fields];
        if let Err(failure) = self.machine.call_for_each(self.world, function, &arguments, &mut next) {
            if failure.fault.is_over_budget() {
                self.world.state.switched_off.push(HandlerId::of(function));
            }
            self.world.report(failure);
        }
        turns.rows = rest.rows;
        self.after_handler(Some(function));
    }

    /// Queues an event of the content's, which is delivered when the handler that runs has returned.
    pub fn emit(&mut self, event: Name, fields: Flat) -> Outcome {
        let dispatch = &mut self.world.dispatch;
        let chain = dispatch.chain.map_or(0, |chain| chain + 1);
        if chain >= LONGEST_CHAIN {
            return Err(Fault::new(format!(
                "events set each other off without end: this `{event}` is the last of {LONGEST_CHAIN} in a chain"
            )));
        }
        if dispatch.emitted.len() >= MOST_EVENTS {
            return Err(too_many());
        }
        dispatch.emitted.push_back(Emitted { event, fields, chain, sender: self.machine.caller() });
        Ok(())
    }

    /// The first event is one round of handlers, as a tick is. All that follow share one budget.
    pub fn deliver_emitted(&mut self, origin: Option<&Function>) {
        let budget = self.machine.budget;
        let (mut delivered, mut spent) = (0, 0);
        while delivered < MOST_EVENTS
            && spent <= budget
            && let Some(emitted) = self.world.dispatch.emitted.pop_front()
        {
            let before = self.machine.spent();
            self.world.dispatch.chain = Some(emitted.chain);
            self.broadcast(emitted.event, emitted.fields.whole(), Pausing::Ignored);
            if delivered > 0 {
                let store = &self.world.store;
                let tables = store.select(Selection::Handling(emitted.event));
                let listeners: usize = tables.iter().map(|&table| store.table(table).ids().len()).sum();
                spent += self.machine.spent().wrapping_sub(before) + listeners as u64;
            }
            delivered += 1;
        }
        self.world.dispatch.chain = None;
        let Some(undelivered) = std::mem::take(&mut self.world.dispatch.emitted).pop_front() else { return };
        let fault = if spent > budget {
            Fault::new(format!("the events that one handler call has set off ran past the `script_budget` of {budget}"))
        } else {
            too_many()
        };
        self.world.state.switched_off.extend(origin.map(HandlerId::of));
        self.world.report(Failure::new(fault, undelivered.sender.into_iter().collect()));
    }
}

fn too_many() -> Fault {
    Fault::new(format!("one handler call has set off more than {MOST_EVENTS} events"))
}
