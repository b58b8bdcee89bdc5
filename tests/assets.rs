//! Meshes, pictures and sounds as a game meets them.

mod formats;
mod fuzz;
mod resources;
pub mod samples;
