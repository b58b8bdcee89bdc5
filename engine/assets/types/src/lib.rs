//! What assets are once they are read: meshes, rigs, pictures and fonts, and the meshes that are made from parameters. It
//! reads no file and knows no format, so the simulation can depend on it.
//!
//! This crate's Rust API is internal to Lindwurm.

mod bitmap;
mod compressed;
mod cube;
mod detail;
mod font;
pub mod generate;
mod image;
mod material;
mod melody;
mod mesh;
pub mod rig;
mod shapes;
pub mod soup;
mod source;
pub mod vertex;

use std::fmt;

pub use bitmap::{Bitmap, Layout, Opacity, Texels};
pub use compressed::{BlockFormat, Blocks, Compressed};
pub use detail::DetailLevel;
pub use font::Font;
pub use image::Image;
pub use material::{Alpha, Finish, Map, MapPlacement, MapPlacements, MeshMaterial, Response, Wrapping};
pub use melody::{Note, read_melody};
pub use mesh::{Bounds, Mesh, Submesh};
pub use rig::{AnimationClip, FRAMES_A_SECOND, Moment, Morph, Pose, Posture, Rig};
pub use shapes::Shape;
pub use source::{AssetSource, NoAssets};
pub use vertex::Vertex;

/// Why some bytes are not a usable asset. The caller adds the file's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct AssetError(pub String);

type Result<T, E = AssetError> = std::result::Result<T, E>;

impl AssetError {
    pub fn new(message: impl fmt::Display) -> Self {
        Self(message.to_string())
    }

    /// Says where in the file it was met.
    pub fn within(self, place: impl fmt::Display) -> Self {
        Self(format!("{place}: {}", self.0))
    }
}

/// Returns an [`AssetError`] with a formatted message.
#[macro_export]
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::AssetError(format!($($message)*)))
    };
}
