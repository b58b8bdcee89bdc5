//! PNG, JPEG, WebP, BMP, TGA, Radiance HDR and DDS, told apart by content.

use std::io::Cursor;

use glam::UVec3;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, Limits};
use lindwurm_assets::{AssetError, Bitmap, Image, Layout, Texels, refuse};

use crate::{Result, aseprite, dds, guarded, ktx2};

/// TGA has no signature, so it does not count.
pub fn is_picture(bytes: &[u8]) -> bool {
    bytes.starts_with(b"DDS ")
        || ktx2::has_signature(bytes)
        || aseprite::has_signature(bytes)
        || format_of(bytes).is_some()
}

pub fn decode_bitmap(bytes: &[u8]) -> Result<Bitmap> {
    if bytes.starts_with(b"DDS ") {
        return guarded(|| dds::decode(bytes));
    } else if ktx2::has_signature(bytes) {
        return guarded(|| ktx2::decode(bytes));
    } else if aseprite::has_signature(bytes) && format_of(bytes).is_none() {
        return guarded(|| aseprite::sheet(bytes)).map(Bitmap::from);
    }
    match decode(bytes)? {
        DynamicImage::ImageRgb32F(light) => {
            let texels = light.pixels().map(|pixel| pixel.0.map(dds::sane_light)).collect();
            Bitmap::new(Layout::Flat, UVec3::new(light.width(), light.height(), 1), Texels::Light(texels))
        }
        deep if deep.color().bytes_per_pixel() == 2 * deep.color().channel_count() => {
            let samples = deep.as_bytes().chunks_exact(deep.color().bytes_per_pixel().into());
            let reds = samples.map(|pixel| u16::from_ne_bytes([pixel[0], pixel[1]])).collect();
            to_image(deep).map(|image| Bitmap::from(image).with_fine_reds(reds))
        }
        other => to_image(other).map(Bitmap::from),
    }
}

/// Reads any format but DDS, as 8-bit pixels.
pub fn decode_image(bytes: &[u8]) -> Result<Image> {
    to_image(decode(bytes)?)
}

/// The text that marks a PNG file as the engine's.
const MAKER: (&str, &str) = ("Software", "Lindwurm");

pub fn encode_png(image: &Image) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, image.width(), image.height());
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    encoder.add_text_chunk(MAKER.0.to_owned(), MAKER.1.to_owned()).map_err(AssetError::new)?;
    encoder.write_header().and_then(|mut writer| writer.write_image_data(image.bytes())).map_err(AssetError::new)?;
    Ok(bytes)
}

/// Whether [`encode_png`] wrote it.
pub fn is_own_png(file: impl std::io::BufRead + std::io::Seek) -> bool {
    let Ok(reader) = png::Decoder::new(file).read_info() else { return false };
    reader.info().uncompressed_latin1_text.iter().any(|text| (&*text.keyword, &*text.text) == MAKER)
}

fn to_image(decoded: DynamicImage) -> Result<Image> {
    let rgba = decoded.into_rgba8();
    let (width, height) = rgba.dimensions();
    let pixels = bytemuck::try_cast_vec(rgba.into_raw()).unwrap_or_else(|(_, raw)| raw.as_chunks().0.to_vec());
    Image::from_pixels(width, height, pixels)
}

fn format_of(bytes: &[u8]) -> Option<ImageFormat> {
    let known = image::guess_format(bytes).ok().filter(ImageFormat::reading_enabled);
    known.or(bytes.starts_with(b"#?RGBE").then_some(ImageFormat::Hdr))
}

/// A camera stores its picture as its sensor lay, and notes how to turn it.
fn upright(reader: ImageReader<Cursor<&[u8]>>) -> image::ImageResult<DynamicImage> {
    let mut decoder = reader.into_decoder()?;
    Limits::default().reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok(image)
}

fn decode(bytes: &[u8]) -> Result<DynamicImage, AssetError> {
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
        upright(reader).map_err(|error| match error {
            _ if known.is_none() && !is_like_tga => {
                AssetError::new("it is not a PNG, JPEG, WebP, BMP, TGA, HDR or DDS image")
            }
            image::ImageError::Limits(_) => {
                AssetError(format!("an image may be {} pixels wide and high at most, and take 512 MB", Image::MAX_SIDE))
            }
            error => AssetError(format!("the image is damaged: {error}")),
        })
    })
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
            let image = decode_image(file.get_ref()).unwrap();
            assert_eq!((image.width(), image.height()), (5, 3));
            assert!(image.at(2, 1)[0].abs_diff(200) < 4 && image.is_opaque());
            assert!(decode_image(&file.get_ref()[..20]).is_err());
        }
    }

    #[test]
    fn an_oversized_image_is_refused() {
        let png = encode_png(&Image::filled(Image::MAX_SIDE + 1, 1, [0; 4])).unwrap();
        assert!(decode_image(&png).unwrap_err().0.contains("at most"));
    }
}
