//! Turns bytes into meshes, pictures, sounds and fonts, and parameters into meshes. It knows nothing of projects or
//! the GPU, and the only files that it touches are those of the cooked cache.
//!
//! This crate's Rust API is internal to Lindwurm.

mod binary;
mod bitmap;
mod cooked;
mod cube;
mod dds;
mod font;
pub mod generate;
mod import;
mod material;
mod melody;
mod mesh;
mod picture;
mod rig;
mod shapes;
mod sound;
mod soup;
mod vertex;

use std::fmt;

pub use bitmap::{Bitmap, Layout, Texels};
pub use bytes::Bytes;
pub use cooked::Cache;
pub use font::Font;
pub use import::{Imported, MeshFormat, Neighbours};
pub use material::{Alpha, Map, MeshMaterial, Response};
pub use melody::{Note, read_melody};
pub use mesh::{Bounds, Mesh, Submesh};
pub use picture::Image;
pub use rig::{AnimationClip, FRAMES_A_SECOND, Moment, Pose, Rig};
pub use shapes::Shape;
pub use sound::{Clip, Stream, StreamReader};
pub use vertex::Vertex;

/// The size of the largest file that is read as an asset.
pub const MAX_FILE_BYTES: u64 = 256 << 20;

/// Why some bytes are not a usable asset. The caller adds the file's name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AssetError(pub String);

type Result<T, E = AssetError> = std::result::Result<T, E>;

impl AssetError {
    fn new(message: impl fmt::Display) -> Self {
        Self(message.to_string())
    }

    /// Says where in the file it was met.
    fn within(self, place: impl fmt::Display) -> Self {
        Self(format!("{place}: {}", self.0))
    }
}

impl fmt::Display for AssetError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for AssetError {}

macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::AssetError(format!($($message)*)))
    };
}
use refuse;

/// What a decoder's panic is reported as.
pub const DECODER_FAILED: &str = "the file is damaged in a way that its decoder did not expect";

/// A decoder that panics on a damaged file must not take a running game with it.
fn guarded<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(decode)).unwrap_or_else(|_| refuse!("{DECODER_FAILED}"))
}

/// What is wrong with a file that only stands where an asset should.
pub fn why_not_content(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [] => Some("it is empty"),
        _ if bytes.starts_with(b"version https://git-lfs") => Some("it is only a Git LFS pointer; run `git lfs pull`"),
        _ => None,
    }
}
