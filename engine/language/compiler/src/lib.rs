//! From text to a [`Program`](lindwurm_program::Program), as salsa queries: names, metaclasses, values, script types
//! and code. It knows nothing of a running game or of the GPU.
//!
//! An item's queries go `source` → `declaration` → `interface` → `compile`. Other items see only the interface, one
//! member at a time, and it holds no spans; so editing a value or a body compiles that one item.
//!
//! This crate's Rust API is internal to Lindwurm.

mod assembly;
mod check;
mod codegen;
mod compiler;
mod constant;
mod context;
mod db;
mod definitions;
mod editor;
mod files;
mod former;
mod imports;
mod index;
mod inner_code;
mod interface;
mod keyword;
mod lower;
mod outline;
mod patch;
mod paths;
mod places;
mod replace;
mod reuse;
mod snippet;
mod structs;
#[cfg(test)]
mod tests;
mod typed;
mod types;
mod unit;
mod viewpoint;

pub use check::SnippetKind;
pub use compiler::{Compiler, TextEdit};
pub use editor::{CURSOR, CallNote, Candidate, Candidates, Mention, Notes, Probe, Sort, Symbol};
pub use files::NATIVE_FOLDER;
pub use keyword::reserved_in_markup;
pub use patch::Layer;
pub use paths::{FileLookup, PathTable};
pub use snippet::Whereabouts;
pub use unit::Unit;
