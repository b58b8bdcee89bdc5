use std::fmt;

use crate::AssetError;

/// sRGB pixels with straight alpha, in rows from the top.
#[derive(Clone, PartialEq, Eq)]
pub struct Image {
    width: u32,
    height: u32,
    pixels: Vec<[u8; 4]>,
}

impl Image {
    pub const MAX_SIDE: u32 = 8192;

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
}

/// Averages squares, which is near to averaging light, and weighs by alpha so that unseen colours do not bleed.
fn blend(block: [[u8; 4]; 4]) -> [u8; 4] {
    let weight = |pixel: &[u8; 4]| f32::from(pixel[3]) + 0.01;
    let total: f32 = block.iter().map(weight).sum();
    let channel = |c: usize| {
        let light: f32 = block.iter().map(|pixel| f32::from(pixel[c]) * f32::from(pixel[c]) * weight(pixel)).sum();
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
    fn mipmaps_end_at_one_pixel_and_keep_a_flat_colour() {
        let levels: Vec<_> =
            std::iter::successors(Some(Image::filled(5, 2, [9, 99, 255, 255])), Image::halved).collect();
        assert_eq!(levels.len(), 3);
        assert_eq!(levels[2].pixels(), [[9, 99, 255, 255]]);
    }
}
