//! Meshes, pictures and sounds as a game meets them.

mod background;
mod formats;
mod fuzz;
mod misreads;
mod resources;
pub mod samples;
