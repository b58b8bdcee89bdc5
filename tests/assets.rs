//! Meshes, pictures and sounds as a game meets them.

mod background;
mod formats;
mod fuzz;
mod resources;
pub mod samples;
