//! Bodies, animations, levels and chunks.

pub(super) const ALL: &[super::Check] = &[];
