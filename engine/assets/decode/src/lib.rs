//! Turns the bytes of files into meshes, pictures, sounds and fonts. It knows nothing of projects or the GPU, and the
//! only files that it touches are those of the cooked cache.
//!
//! This crate's Rust API is internal to Lindwurm.

mod aseprite;
mod binary;
mod cooked;
mod dds;
mod font;
mod import;
mod ktx2;
mod picture;
mod sound;
#[cfg(test)]
mod tests;

pub use bytes::Bytes;
pub use cooked::Cache;
pub use font::{decode_font, is_font};
pub use import::{Imported, MeshFormat, Neighbours, Piece, Pieces, import_mesh, import_pieces};
use lindwurm_assets::{AssetError, refuse};
pub use picture::{decode_bitmap, decode_image, encode_png, is_own_png, is_picture};
pub use sound::{Clip, Stream, StreamReader};

/// The size of the largest file that is read as an asset.
pub const MAX_FILE_BYTES: u64 = 256 << 20;

type Result<T, E = AssetError> = std::result::Result<T, E>;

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
