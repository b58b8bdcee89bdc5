//! Typed register code.
//!
//! A frame has two banks: plain words, and references to strings, lists and maps. It starts with the parameters, then
//! the result, then locals and temporaries. Moves, drops, traps and budget checks are all explicit. Fields, functions
//! and objects are named by [`Symbol`], and the machine links them, so code outlives changes of layout.

mod op;

use std::sync::Arc;

use lindwurm_base::{Anchor, Name, Span};

pub use self::op::Op;
use crate::{CodeId, Site, Variable};
use crate::{Size, Type, Value};

/// A register of either bank.
pub type Reg = u16;
/// Where a value starts, in both banks.
pub type Slot = Size;

/// An index into [`Function::ops`], or once linked, into all of the machine's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target(pub u32);

impl Target {
    /// For a jump that will be pointed somewhere later.
    pub const UNKNOWN: Self = Self(u32::MAX);

    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An index into [`Function::symbols`], or once linked, into the machine's table for its kind of symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SymbolIndex(pub u32);

impl SymbolIndex {
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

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
    /// Which function it is. A lambda's variables lie after its result.
    pub entry: Arc<Site>,
    pub waits: Vec<WaitPoint>,
    /// In the order in which they end.
    pub loans: Vec<Loan>,
    /// The first op of each statement.
    pub statements: Vec<(Target, Span)>,
    /// Its variables that have names, for a debugger.
    pub locals: Vec<Local>,
    /// What [`Item::inner`](crate::Item::inner) has, for code that is in no item.
    pub inner: Vec<Arc<Function>>,
}

/// An `inout` argument that holds strings, lists or maps. It may have been moved out of its place, so it is put back
/// even if the call fails.
#[derive(Clone, Debug, PartialEq)]
pub struct Loan {
    /// From the call up to the first op that puts it back.
    pub ops: std::ops::Range<u32>,
    pub slot: Slot,
    pub path: Arc<Path>,
}

/// A call at which a function may have to wait.
#[derive(Clone, Debug, PartialEq)]
pub struct WaitPoint {
    pub call: Target,
    pub site: Arc<Site>,
    /// One for each of the site's variables.
    pub slots: Vec<WaitSlot>,
    pub result: Slot,
    /// The function only hands the result on, so its frame need not be kept.
    pub is_tail: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct WaitSlot {
    pub slot: Slot,
    /// What it holds in a task that began to wait before an edit added it. `None` if the task cannot go on without it.
    pub stand_in: Option<Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Local {
    pub variable: Variable,
    pub slot: Slot,
    /// The ops at which it has a value.
    pub ops: std::ops::Range<u32>,
}

/// What a function does with functions as values. Their types go by their spelling.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ValueEffects {
    pub called: Vec<Name>,
    /// From fields.
    pub read: Vec<Name>,
    pub made: Vec<(Name, CodeId)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RigName {
    Clip,
    Bone,
    Morph,
}

/// Where a way through parts begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RigHolder {
    /// So many enclosers out from `self`.
    Own(usize),
    /// At any object of this class.
    Any(Name),
}

/// What code takes for granted, and only the whole project tells.
#[derive(Clone, Debug, PartialEq)]
pub enum Assumption {
    /// The component that these parts lead to knows this name.
    Rig { from: RigHolder, parts: Vec<u32>, kind: RigName, name: Arc<str> },
    /// Some subclass has a field or part of this name.
    Member { class: Name, name: Name },
    /// No subclass adds a state.
    AllStates { class: Name },
    /// No subclass removes the part of `self` in this slot.
    Part(u32),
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
    pub values: ValueEffects,
    pub assumptions: Vec<(Assumption, Span)>,
    /// The engine's events that it awaits.
    pub awaited: Vec<Name>,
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
        size: Size,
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
    /// A generic function with its types filled in.
    Instance(CodeId),
    Site(Arc<Site>),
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
    /// Whether the value is what the last step reaches, and not a member of that.
    pub is_item: bool,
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

impl Function {
    /// Its parameters, and then what a lambda has taken from the code around it.
    pub fn given_variables(&self) -> impl Iterator<Item = &Variable> {
        self.locals
            .iter()
            .take(self.entry.ty.parameters.len() + self.entry.variables.len())
            .map(|local| &local.variable)
    }

    /// The code, one op a line, for people to read.
    pub fn listing(&self) -> Vec<String> {
        let line = |(number, op): (usize, &Op)| {
            let named = op.symbol().map(|symbol| match &self.symbols[symbol.index()] {
                Symbol::Literal(value, ty) => value.shown(ty),
                Symbol::Field { field: name, .. }
                | Symbol::Function(name)
                | Symbol::Exact { method: name, .. }
                | Symbol::Virtual { method: name, .. } => name.to_string(),
                Symbol::Native(call) => call.key.to_string(),
                Symbol::Instance(id) => id.role.to_string(),
                Symbol::Site(site) => site.code.role.to_string(),
                Symbol::Path(_) | Symbol::Format(_) => String::new(),
            });
            let op = format!("{op:?}")
                .replace("Target(", "")
                .replace("SymbolIndex(", "")
                .replace("Size { words: ", "")
                .replace(", refs: ", "+")
                .replace([',', '{', '}', ')'], "");
            let op = op.replace(": ", "=").split_whitespace().collect::<Vec<_>>().join(" ");
            format!("{number:3} {op}  {}", named.unwrap_or_default()).trim_end().to_owned()
        };
        self.ops.iter().enumerate().map(line).collect()
    }
}
