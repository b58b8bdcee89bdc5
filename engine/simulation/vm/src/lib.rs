//! Runs script code against a [`Host`]: the runtime's world, or the authored values that a `rule` sees.
//!
//! This crate's Rust API is internal to Lindwurm.

mod arguments;
mod digest;
mod fault;
mod heap;
mod host;
mod instruction;
mod interpreter;
mod library;
mod link;
mod machine;
mod map;
mod no_world;
mod operations;
mod paths;
mod plain;
mod sharing;
pub mod stored;
mod text;
mod typed;
pub mod values;

pub use arguments::{Arguments, Word, Work, shown};
pub use digest::Digester;
pub use fault::{Failure, Fault, Outcome};
pub use heap::{Account, Cell, CellMut, DeepCopier, Flat, Ref};
pub use host::{Host, ObjectId, Objects};
pub use library::{ease, is_library_function, library_keys, looking, plain_library_parameters, turn};
pub use machine::{Machine, NativeFrame};
pub use plain::{Plain, Registers};
pub use typed::{Declared, Enum, List, Mismatch, SchemaType, Text, TextMap, check_parameters, struct_fits};
// For `schema_struct!`.
#[doc(hidden)]
pub use lindwurm_program::{Size, Type};
pub use no_world::NoWorld;
