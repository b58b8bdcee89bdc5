//! What to draw, as plain data: one [`Frame`] and the [`RenderGraph`] that says how.
//!
//! Colours are sRGB with straight alpha, as authored. Assets are shared by `Arc`, and the renderer knows them by
//! that identity: a new `Arc` is a changed asset.
//!
//! This crate's Rust API is internal to Lindwurm.

#![allow(clippy::disallowed_methods, reason = "what is seen and heard never reaches the state")]

mod camera;

mod color;
mod fidelity;
mod graph;
mod inputs;
mod interface;
mod material;
mod particles;
mod scene;
mod state;

pub use camera::{Camera, Output, Projection};

pub use color::linear;
pub use fidelity::{AntiAliasing, Fidelity};
pub use graph::{
    Pass, PassKind, Quality, RenderGraph, ScenePass, Schedule, ScreenPass, Target, TargetFormat, TargetSize,
};
pub use inputs::{InputTable, Inputs, Numbers, Texture};
pub use interface::{Fill, Interface, Picture, Quad, Turn};
pub use lindwurm_assets::{Bitmap, Image, Map, Mesh, Vertex};
pub use material::{Material, MaterialMap, Shading, SurfacePass};
pub use particles::{Particle, Swarm};
pub use scene::{Fog, Frame, HeightFog, Instance, Layers, Light, LightKind, Line, Model, ReflectionProbe, Sky};
pub use state::{Blend, BlendFactor, Comparison, PassState, Stencil, StencilAction};
