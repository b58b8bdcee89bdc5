//! Views against the game's fonts and translations.

pub(super) const ALL: &[super::Check] = &[];
