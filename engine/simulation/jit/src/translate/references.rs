//! Copying, moving and dropping references.

use cranelift_codegen::ir::Value;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use lindwurm_program::Size;
use lindwurm_program::code::Reg;

use super::emitter::{Emitter, Region};
use crate::offsets::STRONG_COUNT;

/// The interpreter drops more than so many at once.
const MOST_DROPPED: u16 = 12;

fn place_of(e: &mut Emitter, register: Reg) -> Value {
    e.address_of(Size { words: 0, refs: register }).1
}

/// Zero is the empty one.
pub(super) fn read(e: &mut Emitter, register: Reg) -> Value {
    let place = place_of(e, register);
    e.load(I64, Region::References, place, 0)
}

fn if_some(e: &mut Emitter, reference: Value, work: impl FnOnce(&mut Emitter)) {
    let done = e.builder.create_block();
    e.require(reference, done);
    work(e);
    e.jump(done);
    e.switch_to(done);
}

/// Counts one more holder, which the caller must [`put`] somewhere.
pub(super) fn retain(e: &mut Emitter, reference: Value) {
    if_some(e, reference, |e| {
        let count = e.load(I64, Region::Counts, reference, STRONG_COUNT);
        let count = e.add(count, 1);
        e.store(Region::Counts, count, reference, STRONG_COUNT);
    });
}

/// Drops what the register has held.
pub(super) fn put(e: &mut Emitter, register: Reg, reference: Value) {
    let (old, place) = (read(e, register), place_of(e, register));
    e.store(Region::References, reference, place, 0);
    if_some(e, old, |e| {
        let count = e.load(I64, Region::Counts, old, STRONG_COUNT);
        let (is_shared, last, done) = (e.compare(IntCC::NotEqual, count, 1), e.cold_block(), e.builder.create_block());
        e.require(is_shared, last);
        let count = e.add(count, -1);
        e.store(Region::Counts, count, old, STRONG_COUNT);
        e.jump(done);
        e.switch_to(last);
        e.call_helper(e.helpers.release, &[old]);
        e.jump(done);
        e.switch_to(done);
    });
}

pub(super) fn clone(e: &mut Emitter, to: Reg, from: Reg) {
    let reference = read(e, from);
    retain(e, reference);
    put(e, to, reference);
}

pub(super) fn transfer(e: &mut Emitter, to: Reg, from: Reg) {
    let (reference, place, none) = (read(e, from), place_of(e, from), e.int(0));
    e.store(Region::References, none, place, 0);
    put(e, to, reference);
}

pub(super) fn drop(e: &mut Emitter, from: Reg, count: u16) {
    if count > MOST_DROPPED {
        return e.step();
    }
    for register in from..from + count {
        let none = e.int(0);
        put(e, register, none);
    }
}

/// `refs` are the addresses of the image's own.
pub(super) fn literal(e: &mut Emitter, to: Size, words: &[u64], refs: &[usize]) {
    for (register, &bits) in (to.words..).zip(words) {
        e.write_bits(register, bits);
    }
    for (register, &place) in (to.refs..).zip(refs) {
        let place = e.int(place as i64);
        let reference = e.load(I64, Region::References, place, 0);
        retain(e, reference);
        put(e, register, reference);
    }
}
