//! The vocabulary that every other crate shares: names, places in files, and diagnostics as data.
//!
//! This crate's Rust API is internal to Lindwurm.

mod code;
mod cores;
mod diagnostic;
pub mod limits;
pub mod math;
mod name;
pub mod rich;
mod schema_enum;
mod span;
mod stable_hasher;
pub mod words;

pub use code::{Code, Severity};
pub use cores::{SHARE, on_all_cores};
pub use diagnostic::{Diagnostic, Edit, Label};
pub use name::Name;
pub use schema_enum::SchemaEnum;
pub use span::{Anchor, ItemId, Place, Span};
pub use stable_hasher::StableHasher;

/// How deep markup, scripts, inheritance and containment may nest.
pub const MAX_NESTING: usize = 256;

/// How many objects a class or scene may expand to, and a world may hold.
pub const MAX_OBJECTS: usize = 10_000_000;

/// Runs `work` on a stack that is large enough for anything within [`MAX_NESTING`].
pub fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    // A page gets its whole stack when it is linked.
    if cfg!(target_arch = "wasm32") { work() } else { stacker::maybe_grow(DEEP_STACK / 2, DEEP_STACK, work) }
}

/// The stack size for threads that parse, check or run content.
pub const DEEP_STACK: usize = 128 << 20;

/// A web page has only the one thread, which can neither sleep nor wait.
pub const HAS_THREADS: bool = !cfg!(target_arch = "wasm32");
