//! What the interpreter runs: the compiler's ops, and some that do the work of several in one turn of its loop.
//!
//! A fused instruction takes the place of the first of its ops and skips the others, which stay where they are. So jumps
//! into the middle still work, and each op keeps its place in the source. It writes every register that they would.

use lindwurm_base::Name;
use lindwurm_program::Size;
use lindwurm_program::code::{Op, Reg, Slot, SymbolIndex, Target};

macro_rules! instructions {
    ({ $($op:ident { $($field:ident: $ty:ty),* },)* } $($fused:tt)*) => {
        #[derive(Clone, Copy)]
        pub(crate) enum Instruction { $($op { $($field: $ty),* },)* $($fused)* }

        impl From<Op> for Instruction {
            fn from(op: Op) -> Self {
                match op { $(Op::$op { $($field),* } => Self::$op { $($field),* },)* }
            }
        }
    };
}

instructions! {
    {
        Constant { to: Reg, bits: u64 },
        Name { to: Reg, name: Name },
        Global { to: Reg, name: Name },
        Literal { to: Slot, symbol: SymbolIndex },
        Copy { to: Reg, from: Reg },
        CopyWords { to: Reg, from: Reg, count: u16 },
        CloneRef { to: Reg, from: Reg },
        MoveRef { to: Reg, from: Reg },
        DropRefs { from: Reg, count: u16 },

        AddInt { to: Reg, a: Reg, b: Reg },
        SubInt { to: Reg, a: Reg, b: Reg },
        MulInt { to: Reg, a: Reg, b: Reg },
        DivInt { to: Reg, a: Reg, b: Reg },
        RemInt { to: Reg, a: Reg, b: Reg },
        AddIntK { to: Reg, a: Reg, k: i64 },
        MulIntK { to: Reg, a: Reg, k: i64 },
        DivIntK { to: Reg, a: Reg, k: i64 },
        RemIntK { to: Reg, a: Reg, k: i64 },
        And { to: Reg, a: Reg, b: Reg },
        Or { to: Reg, a: Reg, b: Reg },
        Xor { to: Reg, a: Reg, b: Reg },
        XorK { to: Reg, a: Reg, k: u64 },
        ShiftLeft { to: Reg, a: Reg, b: Reg },
        ShiftRight { to: Reg, a: Reg, b: Reg },

        IntToFloat { to: Reg, from: Reg },
        AddFloat { to: Reg, a: Reg, b: Reg },
        SubFloat { to: Reg, a: Reg, b: Reg },
        MulFloat { to: Reg, a: Reg, b: Reg },
        DivFloat { to: Reg, a: Reg, b: Reg },
        AddFloatK { to: Reg, a: Reg, k: f64 },
        MulFloatK { to: Reg, a: Reg, k: f64 },
        DivFloatK { to: Reg, a: Reg, k: f64 },

        AddVector { to: Reg, a: Reg, b: Reg },
        SubVector { to: Reg, a: Reg, b: Reg },
        Lane { to: Reg, vector: Reg, lane: u8, integer: bool },
        SetLane { vector: Reg, from: Reg, lane: u8, integer: bool },
        RequireFinite { from: Reg, vector: bool },

        Jump { target: Target },
        Loop { target: Target },
        LoopBelow { counter: Reg, end: Reg, target: Target },
        JumpSet { a: Reg, when: bool, target: Target },
        JumpSame { a: Reg, b: Reg, when: bool, target: Target },
        JumpSameK { a: Reg, k: i64, when: bool, target: Target },
        JumpLessInt { a: Reg, b: Reg, when: bool, target: Target },
        JumpLessIntK { a: Reg, k: i64, when: bool, target: Target },
        JumpEqualFloat { a: Reg, b: Reg, when: bool, target: Target },
        JumpLessFloat { a: Reg, b: Reg, when: bool, target: Target },
        JumpAtMostFloat { a: Reg, b: Reg, when: bool, target: Target },
        JumpAlive { object: Reg, when: bool, target: Target },
        JumpIs { object: Reg, class: Name, optional: bool, when: bool, target: Target },

        Call { symbol: SymbolIndex, frame: Slot },
        CallVirtual { symbol: SymbolIndex, frame: Slot },
        CallNative { symbol: SymbolIndex, frame: Slot },
        Modify { symbol: SymbolIndex, path: SymbolIndex, frame: Slot },
        Return {},

        GetField { to: Reg, object: Reg, symbol: SymbolIndex, offset: u16, count: u16 },
        SetField { from: Reg, object: Reg, symbol: SymbolIndex, offset: u16, count: u16 },
        Part { to: Reg, object: Reg, index: u32 },
        Encloser { to: Reg, object: Reg },

        Length { to: Reg, list: Reg },
        GetItem { to: Reg, list: Reg, index: Reg, stride: u16, offset: u16 },
        SetItem { from: Reg, list: Reg, index: Reg, stride: u16, offset: u16 },
        Push { list: Reg, from: Slot, size: Size },
        Load { to: Slot, path: SymbolIndex },
        Store { from: Slot, path: SymbolIndex },
        Format { to: Reg, symbol: SymbolIndex },
    }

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
}

const _: () = assert!(size_of::<Instruction>() == 16);

fn exactly(number: f64) -> Option<f32> {
    Some(number as f32).filter(|&narrow| f64::from(narrow).to_bits() == number.to_bits())
}

/// The instruction for the op at an index of a linked routine, whose first op has the address `start`.
pub(crate) fn fuse(ops: &[Op], index: usize, start: u32) -> Instruction {
    fused(ops, index, start).unwrap_or(ops[index].into())
}

#[rustfmt::skip]
fn fused(ops: &[Op], index: usize, start: u32) -> Option<Instruction> {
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
        [Copy { to, from }, Return, ..] => I::CopyReturn { to, from },
        [AddInt { to, a, b }, Return, ..] => I::AddIntReturn { to, a, b },
        [AddIntK { to, a, k }, Call { symbol, frame }, ..] => I::AddIntKCall { to, a, k: k.try_into().ok()?, symbol, frame },
        [Loop { target }, ..] => match *ops.get(target.checked_sub(start)? as usize)? {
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
