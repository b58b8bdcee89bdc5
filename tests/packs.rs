//! Packs and exported games.
