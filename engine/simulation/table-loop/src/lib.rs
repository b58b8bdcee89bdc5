//! Runs a class's handlers for an event as one loop over its table: each op for 64 objects at once, and on all cores.
//!
//! The loop only reads the store, and writes new columns beside it. If any object comes to something for which the order
//! could matter, all of that is dropped, and the caller runs the handlers in turn. So the result is always that of the
//! written order, and a branch that is seldom taken costs only the ticks in which it is.
//!
//! This crate's Rust API is internal to Lindwurm.

mod arithmetic;
mod block;
mod obstacle;
mod plan;
mod planner;
mod questions;
mod table_loop;

pub use self::obstacle::Obstacle;
pub use self::table_loop::{Round, TableLoop};
