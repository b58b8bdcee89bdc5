//! KTX2 files with Basis Universal's compression, expanded to plain pixels.

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use lindwurm_assets::{AssetError, Image, refuse};

use crate::Result;

pub(crate) fn has_signature(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\xabKTX 20\xbb")
}

pub(crate) fn decode(bytes: &[u8]) -> Result<Image> {
    let unreadable = |why| {
        AssetError(format!("it is not a KTX2 picture with Basis Universal's compression, or is damaged ({why:?})"))
    };
    let texture = Transcoder::new(bytes).map_err(unreadable)?;
    let (width, height) = texture.base_dimensions();
    if width.max(height) > Image::MAX_SIDE || texture.face_count() > 1 {
        refuse!("a KTX2 picture must be flat, and {} pixels wide and high at most", Image::MAX_SIDE);
    }
    // The transcoder makes room for what the first level claims to be, unpacked. A block of 16 pixels has 16 bytes.
    let claimed = bytes.get(96..).and_then(<[u8]>::first_chunk).map_or(0, |&length| u64::from_le_bytes(length));
    if claimed > 4 * u64::from(width + 4) * u64::from(height + 4) {
        refuse!("its first level claims more bytes than one picture of its size has");
    }
    let pixels = texture.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE).map_err(unreadable)?;
    Image::from_pixels(width, height, pixels.as_chunks().0.to_vec())
}
