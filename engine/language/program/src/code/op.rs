//! The ops of typed register code.

use lindwurm_base::Name;
use smallvec::{SmallVec, smallvec};

use super::{Reg, Slot, SymbolIndex, Target};
use crate::Size;

/// Gives the list of ops to a macro, after whatever else is given. The machine adds instructions of its own to them.
#[macro_export]
macro_rules! with_ops {
    ($then:ident! { $($more:tt)* }) => {
        $then! { { $($more)* }
            Constant { to: Reg, bits: u64 },
            /// An enum's word, or a class.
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
            /// `k` is positive.
            DivIntK { to: Reg, a: Reg, k: i64 },
            /// `k` is positive.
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
            /// Traps on NaN or infinity, in a float or in a vector's two words.
            RequireFinite { from: Reg, vector: bool },

            Jump { target: Target },
            /// A jump backwards, which counts against the budget.
            Loop { target: Target },
            /// Adds one to `counter`, and loops while it is below `end`.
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
            /// An `optional` that holds a dying object is `none`, which is of no class.
            JumpIs { object: Reg, class: Name, optional: bool, when: bool, target: Target },

            /// The callee's frame starts at `frame`, where the arguments are.
            Call { symbol: SymbolIndex, frame: Slot },
            CallVirtual { symbol: SymbolIndex, frame: Slot },
            CallNative { symbol: SymbolIndex, frame: Slot },
            /// Calls a library function on the list or map at a path, which is its first argument.
            Modify { symbol: SymbolIndex, path: SymbolIndex, frame: Slot },
            Return {},

            GetField { to: Reg, object: Reg, symbol: SymbolIndex, offset: u16, count: u16 },
            SetField { from: Reg, object: Reg, symbol: SymbolIndex, offset: u16, count: u16 },
            Part { to: Reg, object: Reg, index: u32 },
            /// `class` is the one that the holder is known to have.
            Encloser { to: Reg, object: Reg, class: Option<Name> },

            Length { to: Reg, list: Reg },
            GetItem { to: Reg, list: Reg, index: Reg, stride: u16, offset: u16 },
            SetItem { from: Reg, list: Reg, index: Reg, stride: u16, offset: u16 },
            /// Moves a value onto the end of a list.
            Push { list: Reg, from: Slot, size: Size },
            /// What a map has for a key, as an optional: `flagged` if a word before the value tells that there is one.
            /// The key is so many words, or with none, a string.
            Find { to: Slot, map: Reg, key: Reg, key_words: u8, stride: Size, flagged: bool },
            Load { to: Slot, path: SymbolIndex },
            /// Moves a value to a path. A map's missing key is added if the value is its whole entry.
            Store { from: Slot, path: SymbolIndex },
            /// Empties the references at a path that has been loaded for a callee, so that this can change them without a
            /// copy. It does nothing if the callee could tell.
            Release { path: SymbolIndex, callee: SymbolIndex },
            Format { to: Reg, symbol: SymbolIndex },
            /// Makes a function value, and moves its variables into it.
            Close { to: Reg, symbol: SymbolIndex, from: Slot },
            /// It takes and gives so many words.
CallValue { function: Reg, frame: Slot, parameters: u16, result: u16 },
        }
    };
}

/// What linking must do to an op is found from its operands' types, so a new op cannot be forgotten there.
trait Operand {
    fn as_target(&mut self) -> Option<&mut Target> {
        None
    }

    fn as_symbol(&mut self) -> Option<&mut SymbolIndex> {
        None
    }
}

impl Operand for Target {
    fn as_target(&mut self) -> Option<&mut Target> {
        Some(self)
    }
}

impl Operand for SymbolIndex {
    fn as_symbol(&mut self) -> Option<&mut SymbolIndex> {
        Some(self)
    }
}

macro_rules! plain_operands {
    ($($ty:ty),*) => { $(impl Operand for $ty {})* };
}

plain_operands!(bool, u8, u16, u32, u64, i64, f64, Name, Option<Name>, Size);

macro_rules! ops {
    ({} $($(#[$doc:meta])* $op:ident { $($field:ident: $ty:ty),* },)*) => {
        /// A conditional jump is taken when its test equals `when`. Ops whose name ends in `K` have a constant operand.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Op { $($(#[$doc])* $op { $($field: $ty),* },)* }

        impl Op {
            fn operands(&mut self) -> SmallVec<[&mut dyn Operand; 6]> {
                match self { $(Self::$op { $($field),* } => smallvec![$($field as &mut dyn Operand),*],)* }
            }
        }
    };
}

with_ops!(ops! {});

impl Op {
    pub fn target_mut(&mut self) -> Option<&mut Target> {
        self.operands().into_iter().find_map(Operand::as_target)
    }

    pub fn symbols_mut(&mut self) -> impl Iterator<Item = &mut SymbolIndex> {
        self.operands().into_iter().filter_map(Operand::as_symbol)
    }

    /// Its first.
    pub fn symbol(mut self) -> Option<SymbolIndex> {
        self.symbols_mut().next().copied()
    }
}
