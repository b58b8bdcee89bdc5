//! The interpreter's arithmetic and comparisons, for all lanes at once.

use lindwurm_program::code::{Op, Reg};
use lindwurm_vm::lanes::{self, LANES, Lanes, Mask, lanes_in, mask_of};
use lindwurm_vm::linked::{floor_divide, floor_remainder};
use lindwurm_world::turning::{turned, turned_a_little};

use crate::plan::{Operation, Test};

/// An op's second operand.
#[derive(Clone, Copy)]
pub(crate) enum Operand {
    Register(Reg),
    Constant(u64),
}

use Operand::{Constant, Register};

#[inline(always)]
fn bits(a: &Lanes, b: &Lanes, to: &mut Lanes, combine: impl Fn(u64, u64) -> u64) -> Mask {
    for lane in 0..LANES {
        to[lane] = combine(a[lane], b[lane]);
    }
    0
}

#[inline(always)]
fn checked(a: &Lanes, b: &Lanes, to: &mut Lanes, combine: impl Fn(i64, i64) -> Option<i64>) -> Mask {
    mask_of(|lane| {
        let result = combine(a[lane] as i64, b[lane] as i64);
        to[lane] = result.unwrap_or(0) as u64;
        result.is_none()
    })
}

fn halves(word: u64) -> [f32; 2] {
    [f32::from_bits(word as u32), f32::from_bits((word >> 32) as u32)]
}

fn joined(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

macro_rules! of_bits {
    (|$a:pat_param, $b:pat_param| $result:expr) => {
        |a, b, to| bits(a, b, to, |$a, $b| $result)
    };
}

macro_rules! of_ints {
    ($combine:expr) => {
        |a, b, to| checked(a, b, to, $combine)
    };
}

macro_rules! of_floats {
    ($operator:tt) => {
        of_bits!(|a, b| (f64::from_bits(a) $operator f64::from_bits(b)).to_bits())
    };
}

macro_rules! of_halves {
    ($operator:tt) => {
        of_bits!(|a, b| {
            let ([a_low, a_high], [b_low, b_high]) = (halves(a), halves(b));
            joined((a_low $operator b_low).to_bits(), (a_high $operator b_high).to_bits())
        })
    };
}

pub(crate) const ADD_HALVES: Operation = of_halves!(+);
pub(crate) const SUBTRACT_HALVES: Operation = of_halves!(-);
/// These two only fail. Their operands are a float twice, and a vector's two words.
pub(crate) const FLOAT_IS_FINITE: Operation = |a, _, _| mask_of(|lane| !f64::from_bits(a[lane]).is_finite());
pub(crate) const VECTOR_IS_FINITE: Operation = |a, b, _| {
    let is_finite = |word| halves(word)[0].is_finite() & halves(word)[1].is_finite();
    mask_of(|lane| !(is_finite(a[lane]) & is_finite(b[lane])))
};

/// Where an op of two words writes, and what it does with which.
pub(crate) fn operation(op: Op) -> Option<(Reg, Reg, Operand, Operation)> {
    Some(match op {
        Op::AddInt { to, a, b } => (to, a, Register(b), of_ints!(i64::checked_add)),
        Op::SubInt { to, a, b } => (to, a, Register(b), of_ints!(i64::checked_sub)),
        Op::MulInt { to, a, b } => (to, a, Register(b), of_ints!(i64::checked_mul)),
        // A lane that is not active may well hold a zero, and making its error would be slow.
        Op::DivInt { to, a, b } => (to, a, Register(b), of_ints!(|a, b| (b != 0).then(|| floor_divide(a, b))?.ok())),
        Op::RemInt { to, a, b } => (to, a, Register(b), of_ints!(|a, b| (b != 0).then(|| floor_remainder(a, b))?.ok())),
        Op::AddIntK { to, a, k } => (to, a, Constant(k as u64), of_ints!(i64::checked_add)),
        Op::MulIntK { to, a, k } => (to, a, Constant(k as u64), of_ints!(i64::checked_mul)),
        Op::DivIntK { to, a, k } => (to, a, Constant(k as u64), of_ints!(i64::checked_div_euclid)),
        Op::RemIntK { to, a, k } => (to, a, Constant(k as u64), of_ints!(i64::checked_rem_euclid)),
        Op::And { to, a, b } => (to, a, Register(b), of_bits!(|a, b| a & b)),
        Op::Or { to, a, b } => (to, a, Register(b), of_bits!(|a, b| a | b)),
        Op::Xor { to, a, b } => (to, a, Register(b), of_bits!(|a, b| a ^ b)),
        Op::XorK { to, a, k } => (to, a, Constant(k), of_bits!(|a, b| a ^ b)),
        Op::ShiftLeft { to, a, b } => (to, a, Register(b), of_ints!(|a, b| a.checked_shl(b.try_into().ok()?))),
        Op::ShiftRight { to, a, b } => (to, a, Register(b), of_ints!(|a, b| a.checked_shr(b.try_into().ok()?))),
        Op::IntToFloat { to, from } => (to, from, Register(from), of_bits!(|a, _| (a as i64 as f64).to_bits())),
        Op::AddFloat { to, a, b } => (to, a, Register(b), of_floats!(+)),
        Op::SubFloat { to, a, b } => (to, a, Register(b), of_floats!(-)),
        Op::MulFloat { to, a, b } => (to, a, Register(b), of_floats!(*)),
        Op::DivFloat { to, a, b } => (to, a, Register(b), of_floats!(/)),
        Op::AddFloatK { to, a, k } => (to, a, Constant(k.to_bits()), of_floats!(+)),
        Op::MulFloatK { to, a, k } => (to, a, Constant(k.to_bits()), of_floats!(*)),
        Op::DivFloatK { to, a, k } => (to, a, Constant(k.to_bits()), of_floats!(/)),
        Op::Lane { to, vector, lane, integer } => {
            let word = vector + u16::from(lane & 3) / 2;
            (to, word, Register(word), part_of(lane % 2 == 1, integer))
        }
        Op::SetLane { vector, from, lane, integer } => {
            let word = vector + u16::from(lane & 3) / 2;
            (word, word, Register(from), with_part(lane % 2 == 1, integer))
        }
        _ => return None,
    })
}

fn part_of(is_high: bool, is_integer: bool) -> Operation {
    match (is_high, is_integer) {
        (false, false) => of_bits!(|word, _| f64::from(halves(word)[0]).to_bits()),
        (true, false) => of_bits!(|word, _| f64::from(halves(word)[1]).to_bits()),
        (false, true) => of_bits!(|word, _| i64::from(word as i32) as u64),
        (true, true) => of_bits!(|word, _| (word as i64 >> 32) as u64),
    }
}

fn with_part(is_high: bool, is_integer: bool) -> Operation {
    fn narrow(float: u64) -> u32 {
        (f64::from_bits(float) as f32).to_bits()
    }
    match (is_high, is_integer) {
        (false, false) => of_bits!(|word, part| joined(narrow(part), (word >> 32) as u32)),
        (true, false) => of_bits!(|word, part| joined(word as u32, narrow(part))),
        (false, true) => {
            of_ints!(|word, part| Some(joined(i32::try_from(part).ok()? as u32, (word >> 32) as u32) as i64))
        }
        (true, true) => of_ints!(|word, part| Some(joined(word as u32, i32::try_from(part).ok()? as u32) as i64)),
    }
}

macro_rules! compare {
    ($read:expr, $operator:tt) => {
        |a, b| mask_of(|lane| $read(a[lane]) $operator $read(b[lane]))
    };
}

pub(crate) const SAME: Test = |a, b| mask_of(|lane| a[lane] == b[lane]);

/// What a conditional jump compares, and for which answer it jumps.
pub(crate) fn test(op: Op) -> Option<(Reg, Operand, Test, bool)> {
    const LESS: Test = compare!(u64::cast_signed, <);
    Some(match op {
        Op::JumpSet { a, when, .. } => (a, Constant(0), SAME, !when),
        Op::JumpSame { a, b, when, .. } => (a, Register(b), SAME, when),
        Op::JumpSameK { a, k, when, .. } => (a, Constant(k as u64), SAME, when),
        Op::JumpLessInt { a, b, when, .. } => (a, Register(b), LESS, when),
        Op::JumpLessIntK { a, k, when, .. } => (a, Constant(k as u64), LESS, when),
        Op::JumpEqualFloat { a, b, when, .. } => (a, Register(b), compare!(f64::from_bits, ==), when),
        Op::JumpLessFloat { a, b, when, .. } => (a, Register(b), compare!(f64::from_bits, <), when),
        Op::JumpAtMostFloat { a, b, when, .. } => (a, Register(b), compare!(f64::from_bits, <=), when),
        _ => return None,
    })
}

/// Takes a rotation, an axis and degrees, and gives the new rotation. It writes the lanes that are not active too.
pub(crate) fn rotate(registers: &mut [Lanes], active: Mask, _: u8) -> bool {
    let (given, result) = registers.split_at_mut(5);
    let result = &mut result[..2];
    let arguments = |lane| (lanes::read(given, lane), lanes::read(&given[2..], lane), lanes::read(&given[4..], lane));
    let done = mask_of(|lane| {
        let (rotation, axis, degrees) = arguments(lane);
        let (rotation, is_right) = turned_a_little(rotation, axis, degrees);
        lanes::write(result, lane, rotation);
        is_right
    });
    lanes_in(active & !done).all(|lane| {
        let (rotation, axis, degrees) = arguments(lane);
        turned(rotation, axis, degrees).map(|rotation| lanes::write(result, lane, rotation)).is_some()
    })
}
