//! DirectDraw surfaces: flat, cube or volume, plain or block-compressed. The largest mipmap is decoded.

use glam::UVec3;
use half::f16;
use lindwurm_assets::{BlockFormat, Blocks, Compressed};

use crate::Result;
use crate::binary::Reader;
use lindwurm_assets::{Bitmap, Image, Layout, Texels, refuse};

const HAS_MIPMAPS: u32 = 0x2_0000;
const HAS_ALPHA: u32 = 0x3;
const HAS_CODE: u32 = 0x4;
const IS_CUBE: u32 = 0x200;
const ALL_FACES: u32 = 0xfc00;
const IS_VOLUME: u32 = 0x20_0000;

#[derive(Clone, Copy)]
enum Format {
    /// Of red, green, blue and alpha.
    Masks {
        bytes: usize,
        masks: [u64; 4],
    },
    Floats {
        bytes_each: usize,
        channels: usize,
    },
    /// BC1 to BC7.
    Blocks {
        number: u8,
        signed: bool,
    },
}

impl Format {
    const RGBA16: Self = Self::Masks { bytes: 8, masks: [0xffff, 0xffff << 16, 0xffff << 32, 0xffff << 48] };

    fn of_masks(flags: u32, bits: u32, masks: [u32; 4]) -> Result<Self> {
        if !matches!(bits, 8 | 16 | 24 | 32) {
            refuse!("a DDS pixel cannot have {bits} bits");
        }
        // Some writers leave the masks of a wider format in a picture of one channel.
        let whole = (1_u64 << bits) - 1;
        let [red, green, blue, alpha] = masks.map(|mask| u64::from(mask) & whole);
        let alpha = if flags & HAS_ALPHA == 0 { 0 } else { alpha };
        let masks = match [red, green, blue].into_iter().filter(|&mask| mask != 0).count() {
            0 if alpha == 0 => [whole, whole, whole, 0],
            0 | 1 => [red | green | blue, red | green | blue, red | green | blue, alpha],
            _ => [red, green, blue, alpha],
        };
        Ok(Self::Masks { bytes: bits as usize / 8, masks })
    }

    fn of_code(code: [u8; 4]) -> Result<Self> {
        Self::of_dxgi(match (&code, u32::from_le_bytes(code)) {
            (b"DXT1", _) => 71,
            (b"DXT2" | b"DXT3", _) => 74,
            (b"DXT4" | b"DXT5", _) => 77,
            (b"ATI1" | b"BC4U", _) => 80,
            (b"BC4S", _) => 81,
            (b"ATI2" | b"BC5U", _) => 83,
            (b"BC5S", _) => 84,
            (_, 36) => 11,
            (_, 111) => 54,
            (_, 112) => 34,
            (_, 113) => 10,
            (_, 114) => 41,
            (_, 115) => 16,
            (_, 116) => 2,
            _ => refuse!("the DDS pixel format `{}` is not supported", code.escape_ascii()),
        })
    }

    fn of_dxgi(format: u32) -> Result<Self> {
        let plain = |bytes, masks| Self::Masks { bytes, masks };
        let floats = |bytes_each, channels| Self::Floats { bytes_each, channels };
        Ok(match format {
            2 => floats(4, 4),
            6 => floats(4, 3),
            10 => floats(2, 4),
            16 => floats(4, 2),
            34 => floats(2, 2),
            41 => floats(4, 1),
            54 => floats(2, 1),
            11 => Self::RGBA16,
            24 => plain(4, [0x3ff, 0x3ff << 10, 0x3ff << 20, 0x3 << 30]),
            27..=29 => plain(4, [0xff, 0xff << 8, 0xff << 16, 0xff << 24]),
            35 => plain(4, [0xffff, 0xffff << 16, 0, 0]),
            49 => plain(2, [0xff, 0xff << 8, 0, 0]),
            56 => plain(2, [0xffff, 0xffff, 0xffff, 0]),
            61 => plain(1, [0xff, 0xff, 0xff, 0]),
            65 => plain(1, [0, 0, 0, 0xff]),
            85 => plain(2, [0xf800, 0x7e0, 0x1f, 0]),
            86 => plain(2, [0x7c00, 0x3e0, 0x1f, 0x8000]),
            87 | 90 | 91 => plain(4, [0xff << 16, 0xff << 8, 0xff, 0xff << 24]),
            88 | 92 | 93 => plain(4, [0xff << 16, 0xff << 8, 0xff, 0]),
            115 => plain(2, [0xf00, 0xf0, 0xf, 0xf000]),
            70..=84 => Self::Blocks { number: (format - 67) as u8 / 3, signed: matches!(format, 81 | 84) },
            94..=99 => Self::Blocks { number: (format - 76) as u8 / 3, signed: format == 96 },
            _ => refuse!("the DDS pixel format DXGI {format} is not supported"),
        })
    }

    /// The side of a cell in pixels, and its bytes.
    fn cell(self) -> (usize, usize) {
        match self {
            Self::Masks { bytes, .. } => (1, bytes),
            Self::Floats { bytes_each, channels } => (1, bytes_each * channels),
            Self::Blocks { number: 1 | 4, .. } => (4, 8),
            Self::Blocks { .. } => (4, 16),
        }
    }

    fn layer_bytes(self, width: u32, height: u32) -> usize {
        let (side, bytes) = self.cell();
        (width.max(1) as usize).div_ceil(side) * (height.max(1) as usize).div_ceil(side) * bytes
    }
}

pub(crate) fn decode(bytes: &[u8]) -> Result<Bitmap> {
    let mut file = Reader(bytes);
    let header = Reader(file.take(128)?);
    let word = |offset: usize| header.at(offset)?.u32();
    let (height, width, pixel_flags, caps) = (word(12)?, word(16)?, word(80)?, word(112)?);
    let (mut is_cube, mut is_volume) = (caps & IS_CUBE != 0, caps & IS_VOLUME != 0);
    if is_cube && !matches!(caps & ALL_FACES, 0 | ALL_FACES) {
        refuse!("the cube map lacks some of its six faces");
    }
    let format = match header.at(84)?.array()? {
        _ if pixel_flags & HAS_CODE == 0 => {
            Format::of_masks(pixel_flags, word(88)?, [word(92)?, word(96)?, word(100)?, word(104)?])?
        }
        code if &code == b"DX10" => {
            let mut more = Reader(file.take(20)?);
            let format = Format::of_dxgi(more.u32()?)?;
            (is_volume, is_cube) = (more.u32()? == 4, more.u32()? & 4 != 0 || is_cube);
            format
        }
        code => Format::of_code(code)?,
    };
    let (layout, layers) = match (is_cube, is_volume) {
        (true, _) => (Layout::Cube, 6),
        (_, true) => (Layout::Volume, word(24)?.max(1)),
        _ => (Layout::Flat, 1),
    };
    let size = UVec3::new(width, height, layers);
    let max_side = if is_volume { Bitmap::MAX_VOLUME_SIDE } else { Image::MAX_SIDE };
    if size.min_element() == 0 || size.max_element() > max_side {
        refuse!("it claims {width} by {height} by {layers} pixels, and a side may have 1 to {max_side}");
    }
    if size.as_u64vec3().element_product() > Bitmap::MAX_TEXELS {
        refuse!("a texture may have {} million pixels at most", Bitmap::MAX_TEXELS / 1_000_000);
    }
    let length = format.layer_bytes(width, height);
    let levels = if is_cube { word(28)?.clamp(1, 14) } else { 1 };
    let with_mipmaps = (0..levels).map(|level| format.layer_bytes(width >> level, height >> level)).sum::<usize>();
    let has_mipmaps = word(8)? & HAS_MIPMAPS != 0 || file.0.len() >= 6 * with_mipmaps;
    let stride = if has_mipmaps { with_mipmaps } else { length };
    let layers: Vec<_> =
        (0..layers as usize).map(|layer| file.at(layer * stride)?.take(length)).collect::<Result<_>>()?;
    let compressed = if layout == Layout::Flat { compressed(format, size, word(28)?, file.0) } else { None };
    Ok(Bitmap::new(layout, size, texels(format, size, &layers))?.with_compressed(compressed))
}

/// Only if the file has mipmaps, since those cannot be made from blocks.
fn compressed(format: Format, size: UVec3, count: u32, mut bytes: &[u8]) -> Option<Compressed> {
    let Format::Blocks { number, .. } = format else { return None };
    let kept = [(1, BlockFormat::Bc1), (2, BlockFormat::Bc2), (3, BlockFormat::Bc3), (7, BlockFormat::Bc7)];
    let (_, kept) = kept.into_iter().find(|(own, _)| *own == number && count > 1)?;
    let level = |level: u32| Some(bytes.split_off(..format.layer_bytes(size.x >> level, size.y >> level))?.to_vec());
    let levels: Vec<_> = (0..count.min(size.max_element().ilog2() + 1)).map(level).collect::<Option<_>>()?;
    Some(Compressed::new(levels.iter().map(Vec::len).sum(), move |is_supported| {
        is_supported(kept).then(|| Blocks { format: kept, levels: levels.clone() })
    }))
}

fn texels(format: Format, size: UVec3, layers: &[&[u8]]) -> Texels {
    let cells = || layers.iter().flat_map(|layer| layer.chunks_exact(format.cell().1));
    match format {
        Format::Masks { masks, .. } => Texels::Bytes(cells().map(|pixel| masked(pixel, masks)).collect()),
        Format::Floats { bytes_each, .. } => Texels::Light(cells().map(|pixel| light(pixel, bytes_each)).collect()),
        Format::Blocks { number: 6, signed } => Texels::Light(untiled(
            size,
            cells().map(|block| {
                let mut pixels = [[0.0; 3]; 16];
                bcdec_rs::bc6h_float(block, pixels.as_flattened_mut(), 12, signed);
                pixels.map(|pixel| pixel.map(sane_light))
            }),
        )),
        Format::Blocks { number, signed } => {
            Texels::Bytes(untiled(size, cells().map(|block| decompressed(block, number, signed))))
        }
    }
}

fn masked(pixel: &[u8], masks: [u64; 4]) -> [u8; 4] {
    let bits = pixel.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let channel = |mask: u64| {
        let most = mask.checked_shr(mask.trailing_zeros())?;
        Some(((((bits & mask) >> mask.trailing_zeros()) * 255 + most / 2) / most) as u8)
    };
    let [red, green, blue, alpha] = masks.map(channel);
    [red.unwrap_or(0), green.unwrap_or(0), blue.unwrap_or(0), alpha.unwrap_or(u8::MAX)]
}

/// Within what a texture of half floats holds.
pub(crate) fn sane_light(value: f32) -> f32 {
    if value > 0.0 { value.min(f16::MAX.to_f32()) } else { 0.0 }
}

fn light(pixel: &[u8], bytes_each: usize) -> [f32; 3] {
    let channel = |index: usize| match pixel.chunks_exact(bytes_each).nth(index) {
        Some(&[a, b]) => f16::from_le_bytes([a, b]).to_f32(),
        Some(&[a, b, c, d]) => f32::from_le_bytes([a, b, c, d]),
        _ => 0.0,
    };
    if pixel.len() == bytes_each { [0; 3] } else { [0, 1, 2] }.map(channel).map(sane_light)
}

fn decompressed(block: &[u8], number: u8, signed: bool) -> [[u8; 4]; 16] {
    let mut pixels = [[0; 4]; 16];
    let channel = |half: &[u8]| {
        let mut values = [0; 16];
        bcdec_rs::bc4(half, &mut values, 4, signed);
        values.map(|value| if signed { value ^ 0x80 } else { value })
    };
    match number {
        1 => bcdec_rs::bc1(block, pixels.as_flattened_mut(), 16),
        2 => bcdec_rs::bc2(block, pixels.as_flattened_mut(), 16),
        3 => bcdec_rs::bc3(block, pixels.as_flattened_mut(), 16),
        4 => pixels = channel(block).map(|grey| [grey, grey, grey, u8::MAX]),
        5 => {
            // Two channels are a normal map, whose third follows from them.
            let (red, green) = (channel(&block[..8]), channel(&block[8..]));
            let signed = |value: u8| f32::from(value) / 127.5 - 1.0;
            let square = |value: u8| signed(value) * signed(value);
            let blue = |at: usize| ((1.0 - square(red[at]) - square(green[at])).max(0.0).sqrt() * 127.5 + 128.0) as u8;
            pixels = std::array::from_fn(|at| [red[at], green[at], blue(at), u8::MAX]);
        }
        _ => bcdec_rs::bc7(block, pixels.as_flattened_mut(), 16),
    }
    pixels
}

/// Lays blocks of 4 by 4 out in rows, leaving off what overhangs.
fn untiled<T: Copy + Default>(size: UVec3, blocks: impl Iterator<Item = [T; 16]>) -> Vec<T> {
    let [width, height, layers] = size.to_array().map(|side| side as usize);
    let (columns, rows) = (width.div_ceil(4), height.div_ceil(4));
    let mut texels = vec![T::default(); width * height * layers];
    for (index, block) in blocks.enumerate() {
        let (x, y, layer) = (index % columns * 4, index / columns % rows * 4, index / columns / rows);
        let kept = (width - x).min(4);
        for (y, row) in (y..height).zip(block.chunks(4)) {
            texels[(layer * height + y) * width + x..][..kept].copy_from_slice(&row[..kept]);
        }
    }
    texels
}
