//! Typed register code.
//!
//! A frame has two banks: plain words, and references to strings, lists and maps. It starts with the parameters, then
//! the result, then locals and temporaries. Moves, drops, traps and budget checks are all explicit. Fields, functions
//! and objects are named by [`Symbol`], and the machine links them, so code outlives changes of layout.

use std::sync::Arc;

use lindwurm_base::{Anchor, Name, Span};

use crate::{Size, Type, Value};

/// A register of either bank.
pub type Reg = u16;
/// Where a value starts, in both banks.
pub type Slot = Size;
/// An index into [`Function::ops`].
pub type Target = u32;
/// An index into [`Function::symbols`].
pub type SymbolIndex = u32;

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// As a call stack shows it.
    pub name: Name,
    pub anchor: Anchor,
    /// A hash of its source.
    pub fingerprint: u64,
    pub parameters: Size,
    pub result: Type,
    pub frame: Size,
    pub ops: Vec<Op>,
    /// One for each op.
    pub spans: Vec<Span>,
    pub symbols: Vec<Symbol>,
    pub effects: Effects,
}

/// What a function does besides giving its result, for the validators and for ordering bindings.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Effects {
    pub reads: Vec<Access>,
    pub calls: Vec<(Access, Span)>,
    /// The first thing it changes, described.
    pub change: Option<(String, Span)>,
    /// The states that it assigns by name; `None` stands for one that it computes.
    pub states: Vec<Option<Name>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// `None` for a function that is no method.
    pub class: Option<Name>,
    pub member: Name,
    /// The object is reached by names alone, so it is the same one each time.
    pub fixed: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Symbol {
    Literal(Value, Type),
    Field {
        class: Name,
        field: Name,
    },
    Function(Name),
    /// A method as this very class has it, for `super`.
    Exact {
        class: Name,
        method: Name,
    },
    /// A method of whatever class the object has. A native one is called with these types.
    Virtual {
        method: Name,
        native: Arc<NativeCall>,
    },
    Native(Arc<NativeCall>),
    Path(Arc<Path>),
    Format(Arc<[FormatPiece]>),
}

/// A call of a function written in Rust, with the types that it has at this call.
#[derive(Clone, Debug, PartialEq)]
pub struct NativeCall {
    pub key: Name,
    pub parameters: Vec<Type>,
    pub result: Type,
}

/// The way to a value inside fields, lists and maps, which is read or changed where it lies.
#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    /// An object and a [`Symbol::Field`]. Without one, the path starts in the frame.
    pub field: Option<(Reg, SymbolIndex)>,
    pub steps: Vec<PathStep>,
    /// Of the value, within what the last step reaches.
    pub offset: Size,
    pub size: Size,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PathStep {
    /// Which reference, of what was reached so far, holds the list or map.
    pub through: Reg,
    pub key: Slot,
    /// `None` for a list.
    pub key_type: Option<Type>,
    pub stride: Size,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FormatPiece {
    Text(String),
    Value(Slot, Type, Format),
}

/// What follows the `:` in `{x:>8.2}`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Format {
    pub fill: Option<char>,
    pub align: Option<Align>,
    pub plus: bool,
    pub zeros: bool,
    pub width: u16,
    pub decimals: Option<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    Left,
    Centre,
    Right,
}

/// A conditional jump is taken when its test equals `when`. Ops whose name ends in `K` have a constant operand.
#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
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
    Return,

    GetField { to: Reg, object: Reg, symbol: SymbolIndex, offset: u16, count: u16 },
    SetField { from: Reg, object: Reg, symbol: SymbolIndex, offset: u16, count: u16 },
    Part { to: Reg, object: Reg, index: u32 },
    Encloser { to: Reg, object: Reg },

    Length { to: Reg, list: Reg },
    GetItem { to: Reg, list: Reg, index: Reg, stride: u16, offset: u16 },
    SetItem { from: Reg, list: Reg, index: Reg, stride: u16, offset: u16 },
    /// Moves a value onto the end of a list.
    Push { list: Reg, from: Slot, size: Size },
    Load { to: Slot, path: SymbolIndex },
    /// Moves a value to a path. A map's missing key is added if the value is its whole entry.
    Store { from: Slot, path: SymbolIndex },
    Format { to: Reg, symbol: SymbolIndex },
}

impl Op {
    pub fn target_mut(&mut self) -> Option<&mut Target> {
        match self {
            Self::Jump { target }
            | Self::Loop { target }
            | Self::LoopBelow { target, .. }
            | Self::JumpSet { target, .. }
            | Self::JumpSame { target, .. }
            | Self::JumpSameK { target, .. }
            | Self::JumpLessInt { target, .. }
            | Self::JumpLessIntK { target, .. }
            | Self::JumpEqualFloat { target, .. }
            | Self::JumpLessFloat { target, .. }
            | Self::JumpAtMostFloat { target, .. }
            | Self::JumpAlive { target, .. }
            | Self::JumpIs { target, .. } => Some(target),
            _ => None,
        }
    }

    pub fn symbol(&self) -> Option<SymbolIndex> {
        match *self {
            Self::Literal { symbol, .. }
            | Self::Call { symbol, .. }
            | Self::CallVirtual { symbol, .. }
            | Self::CallNative { symbol, .. }
            | Self::Modify { symbol, .. }
            | Self::GetField { symbol, .. }
            | Self::SetField { symbol, .. }
            | Self::Format { symbol, .. } => Some(symbol),
            _ => None,
        }
    }
}

impl Function {
    /// The code, one op a line, for people to read.
    pub fn listing(&self) -> Vec<String> {
        let line = |(number, op): (usize, &Op)| {
            let named = op.symbol().map(|symbol| match &self.symbols[symbol as usize] {
                Symbol::Literal(value, ty) => value.shown(ty),
                Symbol::Field { field: name, .. }
                | Symbol::Function(name)
                | Symbol::Exact { method: name, .. }
                | Symbol::Virtual { method: name, .. } => name.to_string(),
                Symbol::Native(call) => call.key.to_string(),
                Symbol::Path(_) | Symbol::Format(_) => String::new(),
            });
            let op =
                format!("{op:?}").replace("Size { words: ", "").replace(", refs: ", "+").replace([',', '{', '}'], "");
            let op = op.replace(": ", "=").split_whitespace().collect::<Vec<_>>().join(" ");
            format!("{number:3} {op}  {}", named.unwrap_or_default()).trim_end().to_owned()
        };
        self.ops.iter().enumerate().map(line).collect()
    }
}
