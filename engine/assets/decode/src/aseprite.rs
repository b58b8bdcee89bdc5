//! An Aseprite file as a sheet of its frames, with the layers that are shown.

use aseprite_loader::binary::chunks::layer::{LayerFlags, LayerType};
use aseprite_loader::loader::{AsepriteFile, LayerSelection};
use lindwurm_assets::{AssetError, Image, refuse};

use crate::Result;

/// The reader's own constant for it has the wrong value.
const REFERENCE_LAYER: u16 = 64;

pub(crate) fn has_signature(bytes: &[u8]) -> bool {
    bytes.get(4..6) == Some(&[0xe0, 0xa5])
}

pub(crate) fn sheet(bytes: &[u8]) -> Result<Image> {
    lindwurm_vfs::aseprite::check(bytes).map_err(AssetError)?;
    let unread = || AssetError::new("it is damaged, or has a tilemap layer, which is not read");
    let mut file = AsepriteFile::load(bytes).map_err(|_| unread())?;
    if file.file.layers.iter().any(|layer| !matches!(layer.layer_type, LayerType::Normal | LayerType::Group)) {
        return Err(unread());
    }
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
        draw(&mut file, number, &layers, &mut frame)?;
        for (y, row) in frame.as_chunks().0.chunks(width).enumerate() {
            sheet.pixels_mut()[(number / columns * height + y) * across + number % columns * width..][..width]
                .copy_from_slice(row);
        }
    }
    Ok(sheet)
}

/// The reader knows nothing of a cel's own opacity and order, nor that a background has no holes. So it gets one cel at a time.
fn draw(file: &mut AsepriteFile, number: usize, layers: &LayerSelection, frame: &mut [u8]) -> Result<()> {
    let (own, cels) = (&file.file.frames[number].cels, std::mem::take(&mut file.frames[number].cels));
    let mut cels: Vec<_> = own.iter().flatten().map(|cel| (cel.z_index, cel.opacity)).zip(cels).collect();
    cels.sort_by_key(|((z_index, _), cel)| (cel.layer_index as i64 + i64::from(*z_index), *z_index));
    for ((_, opacity), cel) in cels {
        let layer = &file.file.layers[cel.layer_index];
        file.layers[cel.layer_index].opacity = (u16::from(layer.opacity) * u16::from(opacity) / 255) as u8;
        if let Some(palette) = &mut file.file.palette {
            palette.colors[usize::from(file.file.header.transparent_index)].alpha =
                if layer.flags.contains(LayerFlags::BACKGROUND) { u8::MAX } else { 0 };
        }
        file.frames[number].cels = vec![cel];
        file.render_frame(number, frame, layers).map_err(AssetError::new)?;
    }
    Ok(())
}
