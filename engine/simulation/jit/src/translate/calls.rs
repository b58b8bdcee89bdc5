//! Calls of script, and returning.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{InstBuilder, Value};
use lindwurm_program::Size;

use super::emitter::{Emitter, Region};
use super::fields;
use crate::context::{DEPARTED, Shared};
use crate::graph::Callee;
use crate::helpers::NATIVE_CALLEE;

pub(super) fn call(e: &mut Emitter, callee: Callee, frame: Size) {
    match callee {
        Callee::Inlined { first, turns } => {
            let left = e.afford(turns);
            e.set_fuel(left);
            e.jump_to(first);
        }
        Callee::Routine { code, turns } => {
            let cell = e.int(code as i64);
            let code = e.header(cell, 0);
            e.unless(code, leave_to_interpreter);
            let left = e.afford(turns);
            e.spill_operands();
            enter(e, code, frame, left);
        }
        Callee::Leaf(leaf) => {
            let leaf = e.int(leaf.into());
            call_with_registers(e, e.helpers.call_leaf, frame, &[leaf]);
        }
    }
}

pub(super) fn leave_to_interpreter(e: &mut Emitter) {
    e.spill_all();
    e.depart_before();
}

/// The arguments are in the frame.
fn enter(e: &mut Emitter, code: Value, frame: Size, fuel: Value) {
    let (trail, after) = (e.write_trail(), e.builder.ins().iconst(I32, i64::from(e.node.address + 1)));
    e.store(Region::Stack, after, trail, 0);
    let ((words, refs), deeper) = (e.address_of(frame), e.add(trail, 4));
    let left = e.call(code, &[e.context, words, refs, deeper, fuel]);
    let has_returned = e.compare(IntCC::NotEqual, left, DEPARTED);
    e.unless(has_returned, |e| {
        e.spill_what_outlasts(e.base().words + frame.words);
        e.give_departure();
    });
    e.set_fuel(left);
    e.reload_results();
}

/// A native of plain values, which takes one turn.
pub(super) fn call_with_registers(e: &mut Emitter, helper: usize, frame: Size, more: &[Value]) {
    let left = e.afford(1);
    e.spill_operands();
    let registers = e.address_of(frame).0;
    let went_well = e.call_helper(helper, &[&[e.context, registers], more].concat());
    e.unless(went_well, |e| {
        e.note_fuel(left);
        e.depart_to(e.node.address + 1);
    });
    e.set_fuel(left);
    e.reload_results();
}

pub(super) fn call_virtual(e: &mut Emitter, guesses: &[(u32, Callee)], frame: Size) {
    if !guesses.is_empty() {
        let (object, fault) = (e.read_int(frame.words), e.fault());
        let record = fields::record_of(e, object, fault);
        let table = fields::table_number(e, record);
        for &(guess, callee) in guesses {
            let (is_right, otherwise) = (e.compare(IntCC::Equal, table, guess.into()), e.builder.create_block());
            e.require(is_right, otherwise);
            call(e, callee, frame);
            e.jump_to_next();
            e.switch_to(otherwise);
        }
    }
    call_found(e, frame);
}

/// Asks the machine what is to be called.
pub(super) fn call_found(e: &mut Emitter, frame: Size) {
    e.spill_operands();
    let (address, (words, refs), fuel) = (e.int(e.node.address.into()), e.address_of(Size::ZERO), e.fuel());
    let left = e.call_helper(e.helpers.find_callee, &[e.context, address, words, refs, fuel]);
    let code = e.load_shared(offset_of!(Shared, callee));
    e.unless(code, leave_to_interpreter);
    if matches!(e.node.detail, crate::graph::Detail::Virtual(..)) {
        let (is_native, slow) = (e.compare(IntCC::Equal, code, NATIVE_CALLEE as i64), e.slow());
        e.forbid(is_native, slow);
    }
    enter(e, code, frame, left);
}

pub(super) fn leave(e: &mut Emitter) {
    if e.node.next.is_none() {
        e.spill_operands();
        let fuel = e.fuel();
        e.give(fuel);
    }
}
