//! What to draw, as plain data: one [`Frame`] and the [`RenderGraph`] that says how.
//!
//! Colours are sRGB with straight alpha, as authored. Assets are shared by `Arc`, and the renderer knows them by
//! that identity: a new `Arc` is a changed asset.
//!
//! This crate's Rust API is internal to Lindwurm.

mod graph;
mod interface;
mod material;
mod particles;
mod scene;

pub use graph::{Pass, PassKind, RenderGraph, Target, TargetFormat, TargetSize};
pub use interface::{Fill, Interface, Picture, Quad};
pub use lindwurm_assets::{Bitmap, Image, Map, Mesh};
pub use material::{Blend, BlendFactor, Material, Shading, Surface};
pub use particles::{Particle, Swarm};
pub use scene::{Camera, Fog, Frame, Instance, Light, LightKind};
