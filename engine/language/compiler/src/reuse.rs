//! What is kept of very large files beside salsa's own results, so that an edit of one object among thousands does not
//! read and lower all the others again. Results are the same with it as without.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lindwurm_base::{Anchor, Name};
use lindwurm_syntax::{Dialect, Document, Parsed};
use rustc_hash::FxHashMap;

use crate::lower::LoweredParts;

/// A text of more bytes than this is large, and so is a node of more nodes.
const LARGE_TEXT: usize = 32 << 10;
pub(crate) const LARGE_NODE: usize = 1500;

#[derive(Default)]
pub(crate) struct Reuse {
    /// By file: its last text that had no errors.
    parsed: Mutex<FxHashMap<Name, Parsed>>,
    /// By item. Salsa does not know what they were made from, so the [`Compiler`](crate::Compiler) drops them when that changes.
    lowered: Mutex<FxHashMap<Name, LoweredParts>>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Reuse {
    pub fn parse(&self, file: Name, dialect: Dialect, text: &Arc<str>) -> Document {
        let earlier = locked(&self.parsed).remove(&file).filter(|_| text.len() > LARGE_TEXT);
        let edited = earlier.as_ref().and_then(|earlier| earlier.after_edit(dialect, text));
        let document = edited.unwrap_or_else(|| lindwurm_syntax::parse(dialect, text, Anchor::File(file)));
        if text.len() > LARGE_TEXT {
            let kept = Parsed::of(text, &document).or(earlier);
            locked(&self.parsed).extend(kept.map(|kept| (file, kept)));
        }
        document
    }

    pub fn lowered(&self) -> MutexGuard<'_, FxHashMap<Name, LoweredParts>> {
        locked(&self.lowered)
    }
}
