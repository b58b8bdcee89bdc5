//! Turns bytes into meshes, images and sound clips. It reads no files and knows nothing of the GPU.
//!
//! This crate's Rust API is internal to Lindwurm.

mod bitmap;
mod clip;
mod font;
mod material;
mod mesh;
mod obj;
mod picture;
#[allow(dead_code, unused_imports)]
mod rig;
mod shapes;
mod vertex;

use std::fmt;

pub use bitmap::{Bitmap, Layout, Texels};
pub use clip::Clip;
pub use font::Font;
pub use material::{Alpha, Map, MeshMaterial, Response};
pub use mesh::{Bounds, Mesh, Submesh};
pub use picture::Image;
pub use rig::{AnimationClip, FRAMES_A_SECOND, Moment, Pose, Rig};
pub use shapes::Shape;
pub use vertex::Vertex;

/// Why some bytes are not a usable asset. The caller adds the file's name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AssetError(pub String);

impl AssetError {
    fn new(message: impl fmt::Display) -> Self {
        Self(message.to_string())
    }
}

impl fmt::Display for AssetError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for AssetError {}

/// A decoder that panics on a damaged file must not take a running game with it.
fn guarded<T>(decode: impl FnOnce() -> Result<T, AssetError>) -> Result<T, AssetError> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(decode))
        .unwrap_or_else(|_| Err(AssetError::new("the file is damaged")))
}
