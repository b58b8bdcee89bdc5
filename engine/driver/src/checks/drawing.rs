//! Materials against their programs, and models against their meshes.

pub(super) const ALL: &[super::Check] = &[];
