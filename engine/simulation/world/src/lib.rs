//! The store of a running game's objects: their tables and columns, their tree, their places in space, and which of
//! them have changed. It runs no code, and knows no physics, view or level.
//!
//! This crate's Rust API is internal to Lindwurm.

mod changes;
mod column;
mod column_set;
mod creation;
mod fields;
mod id;
mod layout;
mod matrices;
mod motion;
pub mod offsets;
mod pause;
mod pose_matrix;
mod reader;
mod references;
mod removal;
mod reshaping;
mod rules;
mod space;
mod stamped;
mod store;
mod table;
#[cfg(test)]
mod tests;
pub mod tiles;
mod tree;
pub mod turning;

pub use column::Column;
pub use column_set::ColumnSet;
pub use creation::{Batch, authored};
pub use id::{Serial, TableId, slot_of};
pub use layout::{Bound, ColumnLayout, Layout, Role, Watched};
pub use matrices::{MatrixReader, ParentCache};
pub use motion::Motion;
pub use reader::{Condition, Reader};
pub use references::{InStore, Numbering, Resolver};
pub use reshaping::SavedLinks;
pub use rules::{Binder, Change, ClassFlags, EntityColumns, Rules, Subject, Tag, Topic, Watch};
pub use space::Pose;
pub use store::{Life, Selection, Store};
pub use table::{Table, Values};
