//! Runs script code against a [`Host`]: the runtime's world, or the authored values that a `rule` sees.
//!
//! This crate's Rust API is internal to Lindwurm.

mod arguments;
mod debugging;
mod digest;
mod fault;
mod heap;
mod host;
mod instruction;
mod interpreter;
pub mod lanes;
mod library;
mod link;
pub mod linked;
mod loans;
mod machine;
mod map;
mod no_world;
mod operations;
mod paths;
mod plain;
mod routine;
mod sharing;
pub mod stored;
mod text;
mod typed;
pub mod values;
mod waiting;

pub use arguments::{Arguments, Word, Work, shown};
pub use debugging::{StackFrame, Stop};
pub use digest::Digester;
pub use fault::{Failure, Fault, Outcome};
pub use heap::{Account, Cell, CellMut, Closure, DeepCopier, Flat, Ref};
pub use host::{Host, ObjectId, Objects};
pub use library::{
    ease, is_library_function, is_small_turn, lanes_function, library_keys, looking, plain_library_parameters,
    small_turn, turn,
};
pub use linked::Compilation;
pub use machine::{Machine, NativeFrame};
pub use plain::{Plain, Registers};
pub use typed::{Declared, Enum, List, Mismatch, SchemaType, Text, TextMap, check_parameters, struct_fits};
pub use waiting::Progress;
// For `schema_struct!`.
#[doc(hidden)]
pub use lindwurm_program::{Size, Type};
pub use no_world::NoWorld;
