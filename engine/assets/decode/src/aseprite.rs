//! An Aseprite file as a sheet of its frames, with the layers that are shown.

use aseprite_loader::binary::chunks::layer::LayerFlags;
use aseprite_loader::loader::{AsepriteFile, LayerSelection};
use lindwurm_assets::{AssetError, Image, refuse};

use crate::Result;

/// The reader's own constant for it has the wrong value.
const REFERENCE_LAYER: u16 = 64;

pub(crate) fn has_signature(bytes: &[u8]) -> bool {
    bytes.get(4..6) == Some(&[0xe0, 0xa5])
}

pub(crate) fn sheet(bytes: &[u8]) -> Result<Image> {
    let file = AsepriteFile::load(bytes)
        .map_err(|_| AssetError::new("it is damaged, or has a tilemap layer, which is not read"))?;
    let ((width, height), columns) = (file.size(), file.frames.len().isqrt().max(1));
    let (width, height) = (usize::from(width), usize::from(height));
    let [across, down] = [width * columns, height * file.frames.len().div_ceil(columns)];
    let cels =
        file.frames.iter().flat_map(|frame| &frame.cels).map(|cel| u64::from(cel.size.0) * u64::from(cel.size.1));
    if across.max(down) > Image::MAX_SIDE as usize || across * down == 0 || cels.sum::<u64>() > 1 << 28 {
        refuse!("the sheet of its frames would be {across} by {down} pixels, and may be {} each way", Image::MAX_SIDE);
    }
    // A layer is hidden with the group that it is in.
    let mut groups: Vec<bool> = Vec::new();
    let shown = file.file.layers.iter().map(|layer| {
        groups.truncate(layer.child_level.into());
        groups.push(layer.flags.contains(LayerFlags::VISIBLE) && layer.flags.bits() & REFERENCE_LAYER == 0);
        groups.iter().all(|&is_shown| is_shown)
    });
    let (layers, mut sheet) =
        (LayerSelection::Mask(shown.collect()), Image::filled(across as u32, down as u32, [0; 4]));
    for number in 0..file.frames.len() {
        let mut frame = vec![0; 4 * width * height];
        file.render_frame(number, &mut frame, &layers).map_err(AssetError::new)?;
        for (y, row) in frame.as_chunks().0.chunks(width).enumerate() {
            sheet.pixels_mut()[(number / columns * height + y) * across + number % columns * width..][..width]
                .copy_from_slice(row);
        }
    }
    Ok(sheet)
}
