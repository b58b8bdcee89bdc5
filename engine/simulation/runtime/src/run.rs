//! Calling the content's code.

use std::sync::Arc;

use lindwurm_base::Name;
use lindwurm_program::Callee;
use lindwurm_program::code::Function;
use lindwurm_vm::{Cell, Failure, Machine, ObjectId};
use serde::{Deserialize, Serialize};
use web_time::Instant;

use crate::World;

/// The world together with the machine that runs its code. Whatever may run code takes one.
pub(crate) struct Run<'a> {
    pub world: &'a mut World,
    pub machine: &'a mut Machine,
}

/// A handler's name and fingerprint, which an edit of its code changes.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct HandlerId(Name, u64);

impl HandlerId {
    #[inline]
    pub fn of(function: &Function) -> Self {
        Self(function.name, function.fingerprint)
    }
}

/// Why a call gave no result.
pub(crate) enum CallError {
    /// It has overrun its budget before.
    SwitchedOff,
    Failed(Failure),
}

impl Run<'_> {
    #[inline]
    pub fn is_switched_off(&self, function: &Function) -> bool {
        self.world.state.switched_off.contains(&HandlerId::of(function))
    }

    /// Calls a function of an object, and leaves reporting to the caller.
    #[inline(always)]
    pub fn try_call<T>(
        &mut self,
        function: &Arc<Function>,
        id: ObjectId,
        arguments: Cell,
        read: impl FnOnce(Cell) -> T,
    ) -> Result<T, CallError> {
        if self.is_switched_off(function) {
            return Err(CallError::SwitchedOff);
        }
        let is_outermost = !self.machine.is_busy();
        self.machine.call(self.world, function, &[Cell::words(&[id.0]), arguments]).map(read).map_err(|failure| {
            if failure.fault.is_over_budget() && is_outermost {
                self.world.state.switched_off.push(HandlerId::of(function));
            }
            CallError::Failed(failure)
        })
    }

    /// Calls a function of an object. A failure ends that call only, and is reported.
    #[inline(always)]
    pub fn call<T>(
        &mut self,
        function: &Arc<Function>,
        id: ObjectId,
        arguments: Cell,
        read: impl FnOnce(Cell) -> T,
    ) -> Option<T> {
        let began = self.world.timing.is_some().then(Instant::now);
        let result = match self.try_call(function, id, arguments, read) {
            Ok(result) => Some(result),
            Err(CallError::SwitchedOff) => None,
            Err(CallError::Failed(failure)) => {
                self.world.report(failure);
                None
            }
        };
        if let Some((timing, began)) = self.world.timing.as_mut().zip(began) {
            timing.add_call(function.name, began.elapsed());
        }
        self.after_handler(Some(function));
        result
    }

    #[inline(always)]
    pub fn call_handler(&mut self, function: &Arc<Function>, id: ObjectId, arguments: Cell) {
        self.call(function, id, arguments, |_| ());
    }

    /// Does what waits for code to return. A `handler` whose events run away is switched off.
    #[inline]
    pub fn after_handler(&mut self, handler: Option<&Function>) {
        if !self.machine.is_busy() {
            self.world.dispatch.running.paced = 0;
        }
        if !self.world.dispatch.unstarted.is_empty() {
            self.start_spawned();
        }
        if !self.world.dispatch.emitted.is_empty() && !self.machine.is_busy() && self.world.dispatch.chain.is_none() {
            self.deliver_emitted(handler);
        }
    }

    /// The object's method of this name, if it is written in script.
    pub fn script_method(&self, id: ObjectId, method: Name) -> Option<Arc<Function>> {
        let store = &self.world.store;
        match &store.program().method(store.layout(id).class.key, method)?.callee {
            Callee::Script(function) => Some(function.clone()),
            Callee::Native { .. } => None,
        }
    }

    /// Despawns an object as a script would, so that an override of `despawn` is reached.
    pub fn call_despawn(&mut self, id: ObjectId) {
        match self.script_method(id, lindwurm_base::native!("despawn")) {
            Some(function) => self.call_handler(&function, id, Cell::default()),
            None => self.world.store.despawn(id),
        }
    }
}
