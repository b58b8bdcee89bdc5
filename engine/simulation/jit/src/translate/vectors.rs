//! Vectors. Each is two words of two lanes, and the arithmetic is that of glam's scalar code, step for step.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F32X4, F64, F64X2, I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use lindwurm_program::code::{Op, Reg};

use super::emitter::Emitter;

/// Each has two lanes, and two more that mean nothing.
pub(super) type Halves = [Value; 2];

fn read_half(e: &mut Emitter, register: Reg) -> Value {
    let word = e.read_float(register);
    let vector = e.ins().scalar_to_vector(F64X2, word);
    e.cast(vector, F32X4)
}

fn word_of(e: &mut Emitter, half: Value) -> Value {
    let words = e.cast(half, F64X2);
    e.ins().extractlane(words, 0)
}

pub(super) fn read(e: &mut Emitter, register: Reg) -> Halves {
    [0, 1].map(|half| read_half(e, register + half))
}

pub(super) fn write(e: &mut Emitter, to: Reg, halves: Halves) {
    for (register, half) in (to..).zip(halves) {
        let word = word_of(e, half);
        e.write(register, word);
    }
}

/// A float of script as a lane.
pub(super) fn narrow(e: &mut Emitter, register: Reg) -> Value {
    let float = e.read_float(register);
    e.ins().fdemote(F32, float)
}

pub(super) fn write_wide(e: &mut Emitter, to: Reg, lane: Value) {
    let float = e.ins().fpromote(F64, lane);
    e.write(to, float);
}

pub(super) fn splat(e: &mut Emitter, lane: Value) -> Halves {
    [e.ins().splat(F32X4, lane); 2]
}

pub(super) fn lanes(e: &mut Emitter, halves: Halves) -> [Value; 4] {
    [0, 1, 2, 3].map(|lane| e.ins().extractlane(halves[usize::from(lane / 2)], lane % 2))
}

/// The lanes that are not given are zero.
pub(super) fn of_lanes(e: &mut Emitter, lanes: &[Value]) -> Halves {
    let zero = e.ins().f32const(0.0);
    [0, 2].map(|first| {
        let [low, high] = [first, first + 1].map(|lane| lanes.get(lane).copied().unwrap_or(zero));
        let half = e.ins().scalar_to_vector(F32X4, low);
        e.ins().insertlane(half, high, 1)
    })
}

pub(super) fn each(
    e: &mut Emitter,
    a: Halves,
    b: Halves,
    combine: impl Fn(&mut Emitter, Value, Value) -> Value,
) -> Halves {
    [0, 1].map(|half| combine(e, a[half], b[half]))
}

/// With zero in the lanes from `used` on.
pub(super) fn masked(e: &mut Emitter, [low, high]: Halves, used: usize) -> Halves {
    let (zero, third) = (e.ins().f32const(0.0), e.ins().extractlane(high, 0));
    [low, if used > 3 { high } else { e.ins().scalar_to_vector(F32X4, if used == 3 { third } else { zero }) }]
}

pub(super) fn dot(e: &mut Emitter, a: Halves, b: Halves) -> Value {
    let products = each(e, a, b, |e, a, b| e.ins().fmul(a, b));
    let [x, rest @ ..] = lanes(e, products);
    rest.into_iter().fold(x, |sum, lane| e.ins().fadd(sum, lane))
}

pub(super) fn length(e: &mut Emitter, of: Halves) -> Value {
    let squared = dot(e, of, of);
    e.ins().sqrt(squared)
}

pub(super) fn add(e: &mut Emitter, to: Reg, a: Reg, b: Reg) {
    let (a, b, adds) = (read(e, a), read(e, b), matches!(e.node.op, Op::AddVector { .. }));
    let result = each(e, a, b, |e, a, b| if adds { e.ins().fadd(a, b) } else { e.ins().fsub(a, b) });
    write(e, to, result);
}

pub(super) fn int_lane(e: &mut Emitter, vector: Reg, lane: u8) -> Value {
    let (word, bits) = (e.read_int(vector + u16::from(lane / 2)), e.int(32));
    if lane % 2 == 1 {
        return e.ins().sshr(word, bits);
    }
    let low = e.ins().ireduce(I32, word);
    e.ins().sextend(I64, low)
}

/// The word of two lanes, if both fit.
pub(super) fn int_half(e: &mut Emitter, lanes: [Value; 2], otherwise: Block) -> Value {
    let [low, high] = lanes.map(|lane| {
        let narrow = e.ins().ireduce(I32, lane);
        let wide = e.ins().sextend(I64, narrow);
        let fits = e.ins().icmp(IntCC::Equal, wide, lane);
        e.require(fits, otherwise);
        e.ins().uextend(I64, narrow)
    });
    let bits = e.int(32);
    let high = e.ins().ishl(high, bits);
    e.ins().bor(low, high)
}

pub(super) fn lane(e: &mut Emitter, to: Reg, vector: Reg, lane: u8, is_integer: bool) {
    if is_integer {
        let value = int_lane(e, vector, lane);
        return e.write(to, value);
    }
    let half = read_half(e, vector + u16::from(lane / 2));
    let value = e.ins().extractlane(half, lane % 2);
    write_wide(e, to, value);
}

pub(super) fn set_lane(e: &mut Emitter, vector: Reg, from: Reg, lane: u8, is_integer: bool) {
    let register = vector + u16::from(lane / 2);
    let word = if is_integer {
        let (new, other, fault) = (e.read_int(from), int_lane(e, vector, lane ^ 1), e.fault());
        int_half(e, if lane.is_multiple_of(2) { [new, other] } else { [other, new] }, fault)
    } else {
        let (half, new) = (read_half(e, register), narrow(e, from));
        let half = e.ins().insertlane(half, new, lane % 2);
        word_of(e, half)
    };
    e.write(register, word);
}

pub(super) fn require_finite(e: &mut Emitter, from: Reg, is_vector: bool) {
    // A finite number less itself is zero, and any other gives NaN.
    let (value, fault) = if is_vector {
        let halves = read(e, from);
        let [low, high] = each(e, halves, halves, |e, a, b| e.ins().fsub(a, b));
        let both = e.ins().fadd(low, high);
        ([0, 1].map(|lane| e.ins().extractlane(both, lane)), e.fault())
    } else {
        let float = e.read_float(from);
        ([e.ins().fsub(float, float); 2], e.fault())
    };
    let is_nan = e.ins().fcmp(FloatCC::Unordered, value[0], value[1]);
    e.forbid(is_nan, fault);
}
