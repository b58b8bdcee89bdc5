//! KTX2 files with Basis Universal's compression, as plain pixels and as blocks for the GPU.

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use lindwurm_assets::{AssetError, Image, refuse};
use lindwurm_assets::{Bitmap, BlockFormat, Blocks, Compressed};

use crate::Result;

pub(crate) fn has_signature(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\xabKTX 20\xbb")
}

pub(crate) fn decode(bytes: &[u8]) -> Result<Bitmap> {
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
    let compressed = (texture.level_count() > 1).then(|| {
        let file = bytes.to_vec();
        Compressed::new(file.len(), move |is_supported| crate::guarded(|| Ok(blocks(&file, is_supported))).ok()?)
    });
    Ok(Bitmap::from(Image::from_pixels(width, height, pixels.as_chunks().0.to_vec())?).with_compressed(compressed))
}

fn blocks(file: &[u8], is_supported: &dyn Fn(BlockFormat) -> bool) -> Option<Blocks> {
    let texture = Transcoder::new(file).ok()?;
    let targets = [
        (BlockFormat::Bc7, TargetFormat::Bc7Rgba),
        (BlockFormat::Astc, TargetFormat::Astc4x4Rgba),
        (BlockFormat::Etc2, TargetFormat::Etc2Rgba),
    ];
    let (format, target) =
        targets.into_iter().find(|&(format, target)| is_supported(format) && texture.supports(target))?;
    let (width, height) = texture.base_dimensions();
    let level = |level: u32| {
        let claimed = u64::from_le_bytes(*file.get(96 + 24 * level as usize..)?.first_chunk()?);
        (claimed <= 4 * u64::from(width + 4) * u64::from(height + 4))
            .then(|| texture.transcode(level, target, DecodeFlags::NONE).ok())?
    };
    Some(Blocks {
        format,
        levels: (0..texture.level_count().min(width.max(height).ilog2() + 1)).map(level).collect::<Option<_>>()?,
    })
}
