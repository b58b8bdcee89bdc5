//! Arithmetic and jumps.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{InstBuilder, Value};
use lindwurm_program::code::{Op, Reg};

use super::emitter::Emitter;
use super::fields;
use crate::graph::NodeIndex;

pub(super) fn checked(e: &mut Emitter) {
    let (to, a, b) = match e.node.op {
        Op::AddInt { to, a, b } | Op::SubInt { to, a, b } | Op::MulInt { to, a, b } => {
            (to, e.read_int(a), e.read_int(b))
        }
        Op::AddIntK { to, a, k } | Op::MulIntK { to, a, k } => (to, e.read_int(a), e.int(k)),
        _ => unreachable!("it is no checked op"),
    };
    let (result, has_overflowed) = match e.node.op {
        // A comparison and its jump are one step of the processor, and reading the overflow flag takes three.
        Op::AddIntK { k, .. } => {
            let sum = e.ins().iadd(a, b);
            (sum, e.ins().icmp(if k < 0 { IntCC::SignedGreaterThan } else { IntCC::SignedLessThan }, sum, a))
        }
        Op::AddInt { .. } => e.ins().sadd_overflow(a, b),
        Op::SubInt { .. } => e.ins().ssub_overflow(a, b),
        _ => e.ins().smul_overflow(a, b),
    };
    let fault = e.fault();
    e.forbid(has_overflowed, fault);
    e.write(to, result);
}

/// The interpreter takes the divisors that are not positive.
pub(super) fn divide(e: &mut Emitter, to: Reg, a: Reg, b: Reg) {
    let (a, b, slow) = (e.read_int(a), e.read_int(b), e.slow());
    let is_positive = e.compare(IntCC::SignedGreaterThan, b, 0);
    e.require(is_positive, slow);
    divide_by_positive(e, to, a, b);
}

pub(super) fn divide_by_constant(e: &mut Emitter, to: Reg, a: Reg, k: i64) {
    let a = e.read_int(a);
    if k.count_ones() != 1 {
        let k = e.int(k);
        return divide_by_positive(e, to, a, k);
    }
    let (bits, mask) = (e.int(k.trailing_zeros().into()), e.int(k - 1));
    let result = if matches!(e.node.op, Op::DivIntK { .. }) { e.ins().sshr(a, bits) } else { e.ins().band(a, mask) };
    e.write(to, result);
}

/// Rounding down, the quotient of a negative number is the complement of its complement's.
fn divide_by_positive(e: &mut Emitter, to: Reg, a: Value, b: Value) {
    let last_bit = e.int(63);
    let sign = e.ins().sshr(a, last_bit);
    let size = e.ins().bxor(a, sign);
    let quotient = e.ins().udiv(size, b);
    let mut result = e.ins().bxor(quotient, sign);
    if matches!(e.node.op, Op::RemInt { .. } | Op::RemIntK { .. }) {
        let whole = e.ins().imul(result, b);
        result = e.ins().isub(a, whole);
    }
    e.write(to, result);
}

pub(super) fn bits(e: &mut Emitter) {
    let (to, a, b) = match e.node.op {
        Op::XorK { to, a, k } => (to, e.read_int(a), e.int(k as i64)),
        Op::And { to, a, b } | Op::Or { to, a, b } | Op::Xor { to, a, b } => (to, e.read_int(a), e.read_int(b)),
        Op::ShiftLeft { to, a, b } | Op::ShiftRight { to, a, b } => {
            let (a, b, fault) = (e.read_int(a), e.read_int(b), e.fault());
            let is_within = e.compare(IntCC::UnsignedLessThan, b, 64);
            e.require(is_within, fault);
            (to, a, b)
        }
        _ => unreachable!("it is no op on bits"),
    };
    let result = match e.node.op {
        Op::And { .. } => e.ins().band(a, b),
        Op::Or { .. } => e.ins().bor(a, b),
        Op::ShiftLeft { .. } => e.ins().ishl(a, b),
        Op::ShiftRight { .. } => e.ins().sshr(a, b),
        _ => e.ins().bxor(a, b),
    };
    e.write(to, result);
}

pub(super) fn float(e: &mut Emitter) {
    let (to, a, b) = match e.node.op {
        Op::IntToFloat { to, from } => {
            let int = e.read_int(from);
            let float = e.ins().fcvt_from_sint(F64, int);
            return e.write(to, float);
        }
        // Dividing by a power of two is exactly multiplying by its inverse.
        Op::DivFloatK { to, a, k } if k.is_normal() && k.recip().is_normal() && k.to_bits() << 12 == 0 => {
            let (a, inverse) = (e.read_float(a), e.ins().f64const(k.recip()));
            let product = e.ins().fmul(a, inverse);
            return e.write(to, product);
        }
        Op::AddFloatK { to, a, k } | Op::MulFloatK { to, a, k } | Op::DivFloatK { to, a, k } => {
            (to, e.read_float(a), e.ins().f64const(k))
        }
        Op::AddFloat { to, a, b }
        | Op::SubFloat { to, a, b }
        | Op::MulFloat { to, a, b }
        | Op::DivFloat { to, a, b } => (to, e.read_float(a), e.read_float(b)),
        _ => unreachable!("it is no op on floats"),
    };
    let result = match e.node.op {
        Op::AddFloat { .. } | Op::AddFloatK { .. } => e.ins().fadd(a, b),
        Op::SubFloat { .. } => e.ins().fsub(a, b),
        Op::MulFloat { .. } | Op::MulFloatK { .. } => e.ins().fmul(a, b),
        _ => e.ins().fdiv(a, b),
    };
    e.write(to, result);
}

pub(super) fn jump(e: &mut Emitter, target: NodeIndex, turns: u64) {
    let ints = |e: &mut Emitter, test, a, b| {
        let (a, b) = (e.read_int(a), e.read_int(b));
        e.ins().icmp(test, a, b)
    };
    let with_constant = |e: &mut Emitter, test, a, k| {
        let a = e.read_int(a);
        e.compare(test, a, k)
    };
    let floats = |e: &mut Emitter, test, a, b| {
        let (a, b) = (e.read_float(a), e.read_float(b));
        e.ins().fcmp(test, a, b)
    };
    let (holds, when) = match e.node.op {
        Op::Jump { .. } => return e.jump_to(target),
        Op::Loop { .. } => {
            let left = e.afford(turns);
            e.set_fuel(left);
            return e.jump_to(target);
        }
        Op::LoopBelow { counter, end, .. } => return loop_below(e, counter, end, target, turns),
        Op::JumpSet { a, when, .. } => (e.read_int(a), when),
        Op::JumpSame { a, b, when, .. } => (ints(e, IntCC::Equal, a, b), when),
        Op::JumpLessInt { a, b, when, .. } => (ints(e, IntCC::SignedLessThan, a, b), when),
        Op::JumpSameK { a, k, when, .. } => (with_constant(e, IntCC::Equal, a, k), when),
        Op::JumpLessIntK { a, k, when, .. } => (with_constant(e, IntCC::SignedLessThan, a, k), when),
        Op::JumpEqualFloat { a, b, when, .. } => (floats(e, FloatCC::Equal, a, b), when),
        Op::JumpLessFloat { a, b, when, .. } => (floats(e, FloatCC::LessThan, a, b), when),
        Op::JumpAtMostFloat { a, b, when, .. } => (floats(e, FloatCC::LessThanOrEqual, a, b), when),
        Op::JumpAlive { object, when, .. } => (fields::is_alive(e, object), when),
        Op::JumpIs { object, class, optional, when, .. } => {
            let arguments = [
                e.context,
                e.read_int(object),
                e.int(class.to_word() as i64),
                e.ins().iconst(I64, i64::from(optional)),
            ];
            (e.call_helper(e.helpers.is_a, &arguments), when)
        }
        _ => unreachable!("it is no jump"),
    };
    let target = e.block_of(target);
    if when { e.forbid(holds, target) } else { e.require(holds, target) }
}

fn loop_below(e: &mut Emitter, counter: Reg, end: Reg, target: NodeIndex, turns: u64) {
    let (count, end) = (e.read_int(counter), e.read_int(end));
    let next = e.add(count, 1);
    let (fuel, fault, target) = (e.fuel(), e.fault(), e.block_of(target));
    // The fuel comes first, so that the way back is one jump.
    let left = e.add(fuel, -(turns as i64));
    let is_enough = e.compare(IntCC::SignedGreaterThanOrEqual, left, 0);
    e.unless(is_enough, |e| {
        let goes_on = e.ins().icmp(IntCC::SignedLessThan, next, end);
        e.forbid(goes_on, fault);
    });
    e.set_fuel(left);
    e.write(counter, next);
    let goes_on = e.ins().icmp(IntCC::SignedLessThan, next, end);
    e.forbid(goes_on, target);
    let unspent = e.add(left, turns as i64);
    e.set_fuel(unspent);
}
