use std::fmt;
use std::io::Cursor;

use image::{DynamicImage, ImageEncoder, ImageFormat, ImageReader, Limits};

use crate::{AssetError, guarded, refuse};

/// sRGB pixels with straight alpha, in rows from the top.
#[derive(Clone, PartialEq, Eq)]
pub struct Image {
    width: u32,
    height: u32,
    pixels: Vec<[u8; 4]>,
}

impl Image {
    pub const MAX_SIDE: u32 = 8192;

    /// Reads PNG, JPEG, BMP or TGA, told apart by content.
    pub fn decode(bytes: &[u8]) -> Result<Self, AssetError> {
        Self::from_decoded(decode(bytes)?)
    }

    pub(crate) fn from_decoded(decoded: DynamicImage) -> Result<Self, AssetError> {
        let rgba = decoded.into_rgba8();
        let (width, height) = rgba.dimensions();
        let pixels = bytemuck::try_cast_vec(rgba.into_raw()).unwrap_or_else(|(_, raw)| raw.as_chunks().0.to_vec());
        Self::from_pixels(width, height, pixels)
    }

    pub(crate) fn into_pixels(self) -> Vec<[u8; 4]> {
        self.pixels
    }

    pub fn from_pixels(width: u32, height: u32, pixels: Vec<[u8; 4]>) -> Result<Self, AssetError> {
        if pixels.is_empty() || pixels.len() as u64 != u64::from(width) * u64::from(height) {
            return Err(AssetError(format!("{} pixels make no image of {width} by {height}", pixels.len())));
        }
        Ok(Self { width, height, pixels })
    }

    pub fn filled(width: u32, height: u32, pixel: [u8; 4]) -> Self {
        let (width, height) = (width.max(1), height.max(1));
        Self { width, height, pixels: vec![pixel; width as usize * height as usize] }
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    pub fn height(&self) -> u32 {
        self.height
    }

    pub fn pixels(&self) -> &[[u8; 4]] {
        &self.pixels
    }

    pub fn pixels_mut(&mut self) -> &mut [[u8; 4]] {
        &mut self.pixels
    }

    pub fn bytes(&self) -> &[u8] {
        self.pixels.as_flattened()
    }

    /// A position outside the image gives the nearest edge's pixel.
    pub fn at(&self, x: u32, y: u32) -> [u8; 4] {
        self.pixels[y.min(self.height - 1) as usize * self.width as usize + x.min(self.width - 1) as usize]
    }

    pub fn is_opaque(&self) -> bool {
        self.pixels.iter().all(|pixel| pixel[3] == u8::MAX)
    }

    /// The next mipmap level, or none after a single pixel.
    pub fn halved(&self) -> Option<Self> {
        let (width, height) = ((self.width / 2).max(1), (self.height / 2).max(1));
        let block = |x: u32, y: u32| [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(dx, dy)| self.at(2 * x + dx, 2 * y + dy));
        let pixels = (0..height).flat_map(|y| (0..width).map(move |x| blend(block(x, y))));
        (self.pixels.len() > 1).then(|| Self { width, height, pixels: pixels.collect() })
    }

    pub fn to_png(&self) -> Result<Vec<u8>, AssetError> {
        let mut png = Vec::new();
        image::codecs::png::PngEncoder::new(&mut png)
            .write_image(self.bytes(), self.width, self.height, image::ExtendedColorType::Rgba8)
            .map_err(AssetError::new)?;
        Ok(png)
    }
}

pub(crate) fn format_of(bytes: &[u8]) -> Option<ImageFormat> {
    let known = image::guess_format(bytes).ok().filter(ImageFormat::reading_enabled);
    known.or(bytes.starts_with(b"#?RGBE").then_some(ImageFormat::Hdr))
}

pub(crate) fn decode(bytes: &[u8]) -> Result<DynamicImage, AssetError> {
    let known = format_of(bytes);
    // The decoder would fill what a JPEG lacks with grey. Its end marker follows its last scan.
    let last_marker = || bytes.array_windows().rfind(|pair| matches!(pair, [0xff, 0xd9 | 0xda]));
    let has_end = |pair: &[u8; 2]| *pair == [0xff, 0xd9];
    if known == Some(ImageFormat::Jpeg)
        && !last_marker().is_some_and(has_end)
        && !bytes[bytes.len() / 2..].array_windows().any(has_end)
    {
        refuse!("the image is cut short");
    }
    let renamed = bytes.strip_prefix(b"#?RGBE").map(|rest| [b"#?RADIANCE", rest].concat());
    // TGA has no signature, so it is what remains.
    let mut reader =
        ImageReader::with_format(Cursor::new(renamed.as_deref().unwrap_or(bytes)), known.unwrap_or(ImageFormat::Tga));
    let mut limits = Limits::default();
    limits.max_image_width = Some(Image::MAX_SIDE);
    limits.max_image_height = Some(Image::MAX_SIDE);
    reader.limits(limits);
    let is_like_tga = matches!(bytes, [_, 0 | 1, 1..=3 | 9..=11, ..]);
    guarded(|| {
        reader.decode().map_err(|error| match error {
            _ if known.is_none() && !is_like_tga => {
                AssetError::new("it is not a PNG, JPEG, BMP, TGA, HDR or DDS image")
            }
            image::ImageError::Limits(_) => {
                AssetError(format!("an image may be {} pixels wide and high at most, and take 512 MB", Image::MAX_SIDE))
            }
            error => AssetError(format!("the image is damaged: {error}")),
        })
    })
}

/// Averages squares, which is near to averaging light, and weighs by alpha so that unseen colours do not bleed.
fn blend(block: [[u8; 4]; 4]) -> [u8; 4] {
    let weight = |pixel: &[u8; 4]| f32::from(pixel[3]) + 0.01;
    let total: f32 = block.iter().map(weight).sum();
    let channel = |c: usize| {
        let light: f32 = block.iter().map(|pixel| f32::from(pixel[c]).powi(2) * weight(pixel)).sum();
        ((light / total).sqrt() + 0.5) as u8
    };
    [channel(0), channel(1), channel(2), (total / 4.0 + 0.5) as u8]
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({}x{})", self.width, self.height)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_are_known_by_content() {
        let original = image::RgbImage::from_pixel(5, 3, image::Rgb([200, 100, 50]));
        for format in [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::Bmp, ImageFormat::Tga] {
            let mut file = Cursor::new(Vec::new());
            original.write_to(&mut file, format).unwrap();
            let image = Image::decode(file.get_ref()).unwrap();
            assert_eq!((image.width(), image.height()), (5, 3));
            assert!(image.at(2, 1)[0].abs_diff(200) < 4 && image.is_opaque());
            assert!(Image::decode(&file.get_ref()[..20]).is_err());
        }
    }

    #[test]
    fn an_oversized_image_is_refused() {
        let png = Image::filled(Image::MAX_SIDE + 1, 1, [0; 4]).to_png().unwrap();
        assert!(Image::decode(&png).unwrap_err().0.contains("at most"));
    }

    #[test]
    fn mipmaps_end_at_one_pixel_and_keep_a_flat_colour() {
        let levels: Vec<_> =
            std::iter::successors(Some(Image::filled(5, 2, [9, 99, 255, 255])), Image::halved).collect();
        assert_eq!(levels.len(), 3);
        assert_eq!(levels[2].pixels(), [[9, 99, 255, 255]]);
    }
}
