//! Sounds.

pub(super) const ALL: &[super::Check] = &[];
