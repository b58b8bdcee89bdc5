//! Counts the memory of strings, lists and maps. A [`Ref`](crate::Ref) never leaves its thread, so each thread counts its own.

use std::cell::Cell;

use lindwurm_program::Size;

use crate::{Fault, Outcome};

/// The most words and references in one list or map, and the most bytes in one string.
pub const MAX_LENGTH: usize = 1 << 27;

/// About how many bytes the scripts' strings, lists and maps may take before nothing more can grow.
const MAX_HELD: usize = 1536 << 20;

thread_local! {
    static HELD: [Cell<usize>; 2] = const { [Cell::new(0), Cell::new(0)] };
    /// The bytes that writes to shared values have copied, and that no budget has paid for yet.
    static COPIED: Cell<usize> = const { Cell::new(0) };
}

/// Whose memory a string, list or map counts as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Account {
    Scripts,
    /// Copies of the past, which no script can reach.
    History,
}

impl Account {
    /// About how many bytes it holds now.
    #[inline]
    pub fn bytes(self) -> usize {
        HELD.with(|held| held[self as usize].get())
    }

    #[inline]
    pub(super) fn resize(self, from: usize, to: usize) {
        HELD.with(|held| held[self as usize].update(|bytes| bytes + to - from));
    }
}

pub(super) fn note_copy(bytes: usize) {
    COPIED.set(COPIED.get() + bytes);
}

/// The bytes that have been copied since the last call.
#[inline]
pub(crate) fn take_copied() -> usize {
    COPIED.replace(0)
}

#[inline]
pub(crate) fn check_held() -> Outcome {
    if Account::Scripts.bytes() > MAX_HELD {
        return Err(Fault::new(format!(
            "strings, lists and maps together cannot take more than {} MB",
            MAX_HELD >> 20
        )));
    }
    Ok(())
}

#[inline]
pub(crate) fn check_length(length: usize, stride: Size) -> Outcome {
    check_held()?;
    check_count(length, stride)
}

#[inline]
pub(super) fn check_count(length: usize, stride: Size) -> Outcome {
    match length.checked_mul(usize::from(stride.words + stride.refs).max(1)) {
        Some(total) if total <= MAX_LENGTH => Ok(()),
        _ => Err(Fault::new(format!("a string, list or map cannot hold more than {MAX_LENGTH} values"))),
    }
}
