//! The web player as a module by itself. Cargo does no link-time optimisation of a crate that is a library too.
#![cfg(target_arch = "wasm32")]

pub use lindwurm_web::Game;
