//! Entering compiled code from the interpreter, and coming back.

use std::any::Any;
use std::rc::Rc;

use lindwurm_vm::linked::{Base, Departure, MAX_CALL_DEPTH, Position, WINDOW};
use lindwurm_vm::{Fault, Host, Machine, Ref};
use lindwurm_world::Store;

use crate::graph::FRAME_ROOM;
use crate::helpers::Helpers;
use crate::registry::Registry;

/// The frames that there is room for at the least when compiled code is entered.
const LEAST_ROOM: usize = 32;

/// What compiled code and its helpers give in place of the fuel that is left, when the interpreter must go on.
pub(crate) const DEPARTED: i64 = -1;

/// A host whose objects are a store's.
pub trait StoreHost: Host {
    fn store(&mut self) -> &mut Store;
}

/// Takes the context, its frame in both banks, its depth in the trail, and the fuel.
type Function = unsafe extern "C" fn(*mut Shared, *mut u64, *mut Ref, *mut u32, i64) -> i64;

/// What compiled code reads and writes of its context.
#[repr(C)]
pub(crate) struct Shared {
    pub store: *mut Store,
    /// Calls may go as deep as this.
    pub trail_end: *const u32,
    /// By how many bytes the words have moved, when a native has made the stack grow. Code then only departs.
    pub shift: isize,
    /// These tell where the interpreter is to go on.
    pub fuel: i64,
    pub address: u64,
    pub trail: *const u32,
    /// Where a helper gives the code that is to be called.
    pub callee: usize,
}

/// Why a helper has made compiled code depart.
pub(crate) enum Cause {
    /// The op is done, or is the interpreter's to do.
    None,
    Fault(Fault),
    Waiting,
    Panic(Box<dyn Any + Send>),
}

#[repr(C)]
pub(crate) struct Context<H> {
    pub shared: Shared,
    pub machine: *mut Machine,
    pub host: *mut H,
    pub registry: *const Registry,
    pub words: *const u64,
    pub refs: *const Ref,
    /// The outermost compiled frame's.
    pub base: Base,
    pub trail_start: *const u32,
    pub cause: Cause,
}

impl<H> Context<H> {
    /// The addresses after the calls that compiled code has made, up to a depth.
    ///
    /// # Safety
    /// `end` comes from compiled code that runs with this context.
    pub unsafe fn trail<'a>(&self, end: *const u32) -> &'a [u32] {
        // SAFETY: code goes no further than `trail_end`, and nested runs write only behind `end`.
        unsafe { std::slice::from_raw_parts(self.trail_start, end.offset_from_unsigned(self.trail_start)) }
    }
}

/// See [`Host::run_compiled`].
#[inline]
pub fn run<H: StoreHost>(
    host: &mut H,
    machine: &mut Machine,
    gate: usize,
    at: &mut Position,
    mut again: impl FnMut(&mut Machine, &H) -> bool,
) -> Departure {
    let registry = machine.image.compiled.get_or_insert_with(|| Rc::new(Registry::default())).clone();
    let Some(registry) = registry.downcast_ref::<Registry>() else { return Departure::Interpret };
    let code = registry
        .code_at(gate)
        .or_else(|| registry.advance(&machine.image, gate, Helpers::of::<H>(), machine.compilation()));
    let Some(code) = code.filter(|_| i64::try_from(machine.budget).is_ok()) else { return Departure::Interpret };
    // SAFETY: `translate` gives every function this signature.
    let code = unsafe { std::mem::transmute::<*const (), Function>(std::ptr::with_exposed_provenance(code)) };

    let (base, depth) = (at.base, machine.callers.len().min(MAX_CALL_DEPTH));
    let [words, refs] = [FRAME_ROOM.words, FRAME_ROOM.refs].map(usize::from);
    machine.make_room(
        Base { words: base.words + LEAST_ROOM * words, refs: base.refs + LEAST_ROOM * refs },
        Default::default(),
    );
    let room = ((machine.words.len() - WINDOW - base.words) / words).min((machine.refs.len() - base.refs) / refs) - 1;
    let trail = &registry.trail[depth..=MAX_CALL_DEPTH.min(depth + room)];
    let trail_start = trail.as_ptr().cast::<u32>().cast_mut();
    let (words, refs) = (machine.words.as_mut_ptr(), machine.refs.as_mut_ptr());
    let (machine, host) = (std::ptr::from_mut(machine), std::ptr::from_mut(host));
    // SAFETY: both come from references that are not used again.
    let store = std::ptr::from_mut(unsafe { &mut *host }.store());
    let trail_end = trail_start.wrapping_add(trail.len() - 1).cast_const();
    let shared = Shared { store, trail_end, shift: 0, fuel: 0, address: 0, trail: trail_start, callee: 0 };
    let mut context = Context { shared, machine, host, registry, words, refs, base, trail_start, cause: Cause::None };
    loop {
        // SAFETY: the code was made for this image, which holds all that it has the addresses of. It stays within
        // `FRAME_ROOM` of each frame, and calls no deeper than `trail_end`, for which both banks have room. They do not move
        // except as `shift` tells. Every index into a list or a table is checked against that one's own length.
        let (fuel, machine, host) = unsafe {
            let fuel = code(
                (&raw mut context).cast(),
                words.add(base.words),
                refs.add(base.refs),
                trail_start,
                (*machine).fuel as i64,
            );
            (fuel, &mut *machine, &*host)
        };
        if fuel == DEPARTED {
            machine.fuel = context.shared.fuel as u64;
            // SAFETY: the code has just given that end.
            let base = machine.push_callers(base, unsafe { context.trail(context.shared.trail) });
            *at = Position { next_op: context.shared.address as usize, base };
            return match context.cause {
                Cause::None => Departure::Interpret,
                Cause::Fault(fault) => Departure::Failed(fault),
                Cause::Waiting => Departure::Waiting,
                Cause::Panic(payload) => std::panic::resume_unwind(payload),
            };
        }
        machine.fuel = fuel as u64;
        if !again(machine, host) {
            return Departure::Returned;
        }
    }
}
