//! What the interpreter runs: the compiler's ops, and some that do the work of several in one turn of its loop.
//!
//! A fused instruction takes the place of the first of its ops and skips the others, which stay where they are. So jumps
//! into the middle still work, and each op keeps its place in the source. It writes every register that they would.

use lindwurm_base::Name;
use lindwurm_program::Size;
use lindwurm_program::code::{Op, Reg, Slot, SymbolIndex, Target};

use crate::plain::PlainFunction;

macro_rules! instructions {
    ({ $($own:tt)* } $($(#[$doc:meta])* $op:ident { $($field:ident: $ty:ty),* },)*) => {
        #[derive(Clone, Copy)]
        #[allow(dead_code, reason = "some operands are for the compiler to machine code")]
        pub(crate) enum Instruction { $($op { $($field: $ty),* },)* $($own)* }

        impl From<Op> for Instruction {
            fn from(op: Op) -> Self {
                match op { $(Op::$op { $($field),* } => Self::$op { $($field),* },)* }
            }
        }
    };
}

lindwurm_program::with_ops!(instructions! {
    /// Before a statement, for a debugger.
    Trap {},
    Gate { gate: u32 },
    /// These two are for a loop with traps or gates in it, which do not count.
    CountedLoop { target: Target, turns: u32 },
    CountedLoopBelow { counter: Reg, end: Reg, target: Target, turns: u32 },
    /// These are for a field or value of exactly one word, or two.
    GetWord { to: Reg, object: Reg, column: u32 },
    GetPair { to: Reg, object: Reg, column: u32 },
    SetWord { from: Reg, object: Reg, column: u32 },
    SetPair { from: Reg, object: Reg, column: u32 },
    CopyPair { to: Reg, from: Reg },
    CallPlain { function: PlainFunction, frame: Reg, lanes: u8 },
    CallLeaf { leaf: u32, frame: Reg },

    /// `t = a * b`, and then `to` is `t + c`, `t - c` or `c - t`.
    MulAdd { t: Reg, a: Reg, b: Reg, to: Reg, c: Reg },
    MulSub { t: Reg, a: Reg, b: Reg, to: Reg, c: Reg },
    SubMul { t: Reg, a: Reg, b: Reg, to: Reg, c: Reg },
    /// `t = a * b`, `u = c * d`, and `to` is their sum or difference.
    AddProducts { t: Reg, a: Reg, b: Reg, u: Reg, c: Reg, d: Reg, to: Reg },
    SubProducts { t: Reg, a: Reg, b: Reg, u: Reg, c: Reg, d: Reg, to: Reg },
    /// `t = k`, and then a jump on how `a` compares with that.
    JumpBelowK { t: Reg, k: f32, a: Reg, when: bool, target: Target },
    JumpAtMostK { t: Reg, k: f32, a: Reg, when: bool, target: Target },
    JumpAboveK { t: Reg, k: f32, a: Reg, when: bool, target: Target },
    /// Two constants, side by side.
    Constants { to: Reg, bits: u64, next: u32 },
    Copies { to: Reg, from: Reg, then_to: Reg, then_from: Reg },
    /// A `Loop` to the test of a `while`, which is passed over if it holds.
    LoopIfLess { a: Reg, b: Reg, target: Target },
    LoopIfLessK { a: Reg, k: i64, target: Target },
    CopyReturn { to: Reg, from: Reg },
    AddIntReturn { to: Reg, a: Reg, b: Reg },
    /// The last argument is a sum.
    AddIntKCall { to: Reg, a: Reg, k: i16, symbol: SymbolIndex, frame: Slot },
    /// `t` is a word of a list's item, and `to` that plus `k`.
    GetItemAddK { t: Reg, list: Reg, index: Reg, stride: u8, offset: u8, to: Reg, k: f32 },
    /// Adds two floats, and puts the sum in a list too.
    AddSetItem { to: Reg, a: Reg, b: Reg, list: Reg, index: Reg, stride: u8, offset: u8 },
});

const _: () = assert!(size_of::<Instruction>() == 16);

fn exactly(number: f64) -> Option<f32> {
    Some(number as f32).filter(|&narrow| f64::from(narrow).to_bits() == number.to_bits())
}

/// The fused instruction for the op at an index of a linked routine, whose first op has the address `start`.
#[rustfmt::skip]
pub(crate) fn fused(ops: &[Op], index: usize, start: u32) -> Option<Instruction> {
    use Instruction as I;
    use Op::*;
    Some(match ops[index..] {
        [MulFloat { to: t, a, b }, MulFloat { to: u, a: c, b: d }, last, ..] if ![u, c, d].contains(&t) => match last {
            AddFloat { to, a: x, b: y } if (x, y) == (t, u) => I::AddProducts { t, a, b, u, c, d, to },
            SubFloat { to, a: x, b: y } if (x, y) == (t, u) => I::SubProducts { t, a, b, u, c, d, to },
            _ => return None,
        },
        [MulFloat { to: t, a, b }, AddFloat { to, a: x, b: y }, ..] if x == t || y == t => {
            I::MulAdd { t, a, b, to, c: if x == t { y } else { x } }
        }
        [MulFloat { to: t, a, b }, SubFloat { to, a: x, b: c }, ..] if x == t => I::MulSub { t, a, b, to, c },
        [MulFloat { to: t, a, b }, SubFloat { to, a: c, b: y }, ..] if y == t => I::SubMul { t, a, b, to, c },
        [Constant { to: t, bits }, JumpLessFloat { a, b, when, target }, ..] if b == t => {
            I::JumpBelowK { t, k: exactly(f64::from_bits(bits))?, a, when, target }
        }
        [Constant { to: t, bits }, JumpLessFloat { a, b, when, target }, ..] if a == t => {
            I::JumpAboveK { t, k: exactly(f64::from_bits(bits))?, a: b, when, target }
        }
        [Constant { to: t, bits }, JumpAtMostFloat { a, b, when, target }, ..] if b == t => {
            I::JumpAtMostK { t, k: exactly(f64::from_bits(bits))?, a, when, target }
        }
        [Constant { to, bits }, Constant { to: then, bits: next }, ..] if then.checked_sub(1) == Some(to) => {
            I::Constants { to, bits, next: next.try_into().ok()? }
        }
        [Copy { to, from }, Copy { to: then_to, from: then_from }, ..] => I::Copies { to, from, then_to, then_from },
        [Copy { to, from }, Return {}, ..] => I::CopyReturn { to, from },
        [AddInt { to, a, b }, Return {}, ..] => I::AddIntReturn { to, a, b },
        [AddIntK { to, a, k }, Call { symbol, frame }, ..] => I::AddIntKCall { to, a, k: k.try_into().ok()?, symbol, frame },
        [Loop { target }, ..] => match *ops.get(target.0.checked_sub(start)? as usize)? {
            JumpLessInt { a, b, when: false, .. } => I::LoopIfLess { a, b, target },
            JumpLessIntK { a, k, when: false, .. } => I::LoopIfLessK { a, k, target },
            _ => return None,
        },
        [GetItem { to: t, list, index, stride, offset }, AddFloatK { to, a, k }, ..] if a == t => {
            I::GetItemAddK { t, list, index, stride: stride.try_into().ok()?, offset: offset.try_into().ok()?, to, k: exactly(k)? }
        }
        [AddFloat { to, a, b }, SetItem { from, list, index, stride, offset }, ..] if from == to => {
            I::AddSetItem { to, a, b, list, index, stride: stride.try_into().ok()?, offset: offset.try_into().ok()? }
        }
        _ => return None,
    })
}
