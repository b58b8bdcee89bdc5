//! Meshes, pictures and sounds as a game meets them.
