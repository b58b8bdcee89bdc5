//! What carries over from one version of a program to the next. Live edits, saves, settings and `check --since` all
//! decide that here, so they agree.

mod clocks;
mod code;
mod convert;
mod moves;
mod renames;
mod siblings;

pub use self::clocks::match_clocks;
pub use self::code::{match_function, match_wait};
pub use self::convert::{Conversion, Converter, Dropped, Referents};
pub use self::moves::{match_moved, written_parts};
pub use self::renames::{FormerNames, Renames, earlier_field};
pub use self::siblings::{Sibling, match_parts, match_siblings, match_top_level};
