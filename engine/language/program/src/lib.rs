//! The compiled game as plain data: metaclasses, templates, code, the dependency graph, and the change between two
//! versions. It knows nothing of markup, of salsa or of a running game.
//!
//! This crate's Rust API is internal to Lindwurm.

mod behaviour;
mod bindings;
mod blueprint;
mod callees;
mod change;
mod class;
pub mod code;
mod graph;
mod item;
pub mod keys;
mod likeness;
mod list_change;
pub mod migration;
mod program;
mod shards;
mod site;
mod structs;
mod types;
mod value;

pub use behaviour::{
    Behaviour, BehaviourOutline, Binding, BoundField, Callee, Goto, Handler, Method, Rule, Seconds, Sequence, Step,
    Timer,
};
pub use bindings::{BindingCycle, BindingGroup, BindingId, BindingOrder};
pub use blueprint::{Blueprint, PartSlot};
pub use callees::ValueCalls;
pub use change::Change;
pub use class::{Class, Field, Part, Setting, Storage, Template};
pub use graph::DependencyGraph;
pub use item::{FileUse, Item, ItemKind, Relation, Snippet, Test, TestAction, TestStep, Use};
pub use list_change::ListChange;
pub use program::Program;
pub use site::{Capture, CodeId, Mark, Site, Tally, Variable, Wait};
pub use structs::{StructField, StructKind, StructType};
pub use types::{EnumType, FunctionType, Parameter, Signature, Size, Type, TypeParameter, TypeVariable, Vector};
pub use value::{Reference, Value, rotation_from_degrees, rotation_to_degrees};

pub const TICKS_PER_SECOND: u32 = 60;
