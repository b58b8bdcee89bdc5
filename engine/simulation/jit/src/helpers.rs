//! The functions that compiled code calls.
//!
//! # Safety
//! Each takes the context that `run` gave that code, and pointers into the banks and the trail that the code has reached.
//! The code holds no Rust reference, so each may borrow the machine and the host while it runs.

use std::panic::{AssertUnwindSafe, catch_unwind};

use lindwurm_base::Name;
use lindwurm_vm::linked::{Base, Dispatch, PlainFunction, Position, Stepped, encloser};
use lindwurm_vm::{Host, Machine, ObjectId, Outcome, Ref, Registers};

use crate::context::{Cause, Context, DEPARTED};

/// What `find_callee` gives for a native, which is then a `step`. Zero is for the interpreter to call.
pub(crate) const NATIVE_CALLEE: usize = 1;
/// What `part` gives for a dead object.
pub(crate) const NO_PART: i64 = -1;

/// Their addresses, for one kind of host.
#[derive(Clone, Copy)]
pub(crate) struct Helpers {
    pub step: usize,
    pub find_callee: usize,
    pub call_leaf: usize,
    pub call_plain: usize,
    pub is_a: usize,
    pub part: usize,
    pub encloser: usize,
    pub release: usize,
}

impl Helpers {
    pub fn of<H: Host>() -> Self {
        let address = <*const ()>::expose_provenance;
        Self {
            step: address(step::<H> as _),
            find_callee: address(find_callee::<H> as _),
            call_leaf: address(call_leaf::<H> as _),
            call_plain: address(call_plain::<H> as _),
            is_a: address(is_a::<H> as _),
            part: address(part::<H> as _),
            encloser: address(encloser_of::<H> as _),
            release: address(release as _),
        }
    }
}

impl<H> Context<H> {
    fn position(&self, address: usize, words: *const u64, refs: *const Ref) -> Position {
        let base = Base { words: (words.addr() - self.words.addr()) / 8, refs: (refs.addr() - self.refs.addr()) / 8 };
        Position { next_op: address, base }
    }

    /// `None` if the code must depart. A panic cannot unwind through compiled code, so it goes on after that.
    #[inline(always)]
    fn guard<T>(&mut self, work: impl FnOnce(&mut Machine, &mut H) -> Outcome<T>) -> Option<T> {
        // SAFETY: see the module.
        let (machine, host) = unsafe { (&mut *self.machine, &mut *self.host) };
        self.cause = match catch_unwind(AssertUnwindSafe(|| work(machine, host))) {
            Ok(Ok(value)) => return Some(value),
            Ok(Err(fault)) => Cause::Fault(fault),
            Err(payload) => Cause::Panic(payload),
        };
        None
    }
}

/// Has the interpreter do the op at an address, which is no call of script. Gives the fuel that is left.
unsafe extern "C" fn step<H: Host>(
    context: &mut Context<H>,
    address: usize,
    words: *const u64,
    refs: *const Ref,
    trail: *const u32,
    fuel: i64,
) -> i64 {
    // SAFETY: see the module.
    let (at, base, trail) = (context.position(address, words, refs), context.base, unsafe { context.trail(trail) });
    let stepped = context.guard(|machine, host| {
        machine.fuel = fuel as u64;
        machine.step(host, at, base, trail)
    });
    // SAFETY: see the module.
    let machine = unsafe { &*context.machine };
    let is_in_place = machine.words.as_ptr() == context.words && machine.refs.as_ptr() == context.refs;
    match stepped {
        Some(Stepped::Done) if is_in_place => return machine.fuel as i64,
        Some(Stepped::Waiting) => context.cause = Cause::Waiting,
        Some(Stepped::Done) | None => {}
    }
    context.shared.shift = machine.words.as_ptr().addr().wrapping_sub(context.words.addr()) as isize;
    context.shared.fuel = machine.fuel as i64;
    DEPARTED
}

/// Finds the code that a virtual call or a call of a function value runs, for `callee`, and pays for the call.
unsafe extern "C" fn find_callee<H: Host>(
    context: &mut Context<H>,
    address: usize,
    words: *const u64,
    refs: *const Ref,
    fuel: i64,
) -> i64 {
    // SAFETY: `run` holds the registry.
    let (at, registry) = (context.position(address, words, refs), unsafe { &*context.registry });
    let found = context.guard(|machine, host| {
        machine.fuel = fuel as u64;
        let code = match machine.dispatch(host, at, |routine| registry.code_of_routine(routine) != 0) {
            Dispatch::Entered(routine) => registry.code_of_routine(routine),
            Dispatch::Native => NATIVE_CALLEE,
            Dispatch::Interpret => 0,
        };
        Ok((code, machine.fuel as i64))
    });
    let (code, fuel) = found.unwrap_or((0, fuel));
    context.shared.callee = code;
    fuel
}

/// These two give 1 if all went well.
unsafe extern "C" fn call_leaf<H: Host>(context: &mut Context<H>, registers: &mut Registers, leaf: usize) -> u64 {
    context.guard(|_, host| host.call_leaf(leaf as u32, registers)).is_some().into()
}

#[allow(improper_ctypes_definitions, reason = "compiled code only passes the function's address on")]
unsafe extern "C" fn call_plain<H: Host>(
    context: &mut Context<H>,
    registers: &mut Registers,
    function: PlainFunction,
    lanes: usize,
) -> u64 {
    context.guard(|_, _| function(registers, lanes as u8)).is_some().into()
}

unsafe extern "C" fn is_a<H: Host>(context: &mut Context<H>, object: u64, class: u64, is_optional: u64) -> u64 {
    // SAFETY: see the module.
    let (host, object) = (unsafe { &*context.host }, ObjectId(object));
    (Name::from_word(class).is_some_and(|class| host.is_a(object, class))
        && (is_optional == 0 || host.is_alive(object)))
    .into()
}

unsafe extern "C" fn part<H: Host>(context: &mut Context<H>, object: u64, index: usize) -> i64 {
    // SAFETY: see the module.
    unsafe { &mut *context.host }.part(ObjectId(object), index).map_or(NO_PART, |part| part.0 as i64)
}

unsafe extern "C" fn encloser_of<H: Host>(context: &mut Context<H>, object: u64, class: u64) -> u64 {
    // SAFETY: see the module.
    encloser(unsafe { &*context.host }, ObjectId(object), Name::from_word(class)).0
}

/// Drops a reference that the code has taken out of its place.
#[allow(improper_ctypes_definitions, reason = "a reference is one pointer")]
extern "C" fn release(reference: Ref) {
    drop(reference);
}
