//! Compiles hot script to machine code, with Cranelift.
//!
//! Compiled code works on the interpreter's own frames, and can hand back to it before any op. It does so for every
//! run-time error, which the interpreter then raises, and it has the interpreter do each op that it has no quick way for.
//! So both give the same values, errors and counts.
//!
//! This crate's Rust API is internal to Lindwurm.

#![allow(unsafe_code, reason = "making and calling machine code; each use states what it relies on")]

mod backend;
mod context;
mod graph;
mod helpers;
mod liveness;
mod offsets;
mod operands;
mod registry;
mod translate;

pub use self::context::{StoreHost, run};
