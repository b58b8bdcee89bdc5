//! A texture's pixels.

use glam::UVec3;
use lindwurm_base::math;

use crate::{AssetError, Compressed, Image};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    Flat,
    /// Six square layers, in the order and orientation of the GPU's cube maps: +X, −X, +Y, −Y, +Z, −Z.
    Cube,
    Volume,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Opacity {
    Solid,
    /// Each texel is either solid or unseen.
    Holes,
    SeeThrough,
}

/// In rows from the top, layer after layer.
#[derive(Clone, PartialEq)]
pub enum Texels {
    /// As stored, with straight alpha. Whether they are sRGB depends on what they are used for.
    Bytes(Vec<[u8; 4]>),
    /// Linear light of any brightness.
    Light(Vec<[f32; 3]>),
}

#[derive(Clone, PartialEq)]
pub struct Bitmap {
    layout: Layout,
    size: UVec3,
    texels: Texels,
    /// The red of each texel, if its file had more than a byte for it.
    fine_reds: Vec<u16>,
    compressed: Option<Compressed>,
}

impl Bitmap {
    pub const MAX_TEXELS: u64 = Image::MAX_SIDE as u64 * Image::MAX_SIDE as u64;
    pub const MAX_VOLUME_SIDE: u32 = 2048;

    pub(crate) fn trusted(layout: Layout, size: UVec3, texels: Texels) -> Self {
        Self { layout, size, texels, fine_reds: Vec::new(), compressed: None }
    }

    pub fn new(layout: Layout, size: UVec3, texels: Texels) -> Result<Self, AssetError> {
        let count = match &texels {
            Texels::Bytes(texels) => texels.len(),
            Texels::Light(texels) => texels.len(),
        };
        let has_shape = match layout {
            Layout::Flat => size.z == 1,
            Layout::Cube => size.z == 6 && size.x == size.y,
            Layout::Volume => true,
        };
        if count == 0 || !has_shape || size.as_u64vec3().element_product() != count as u64 {
            return Err(AssetError(format!("{count} pixels make no texture of {size}")));
        }
        Ok(Self { layout, size, texels, fine_reds: Vec::new(), compressed: None })
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Width, height and layers.
    pub fn size(&self) -> UVec3 {
        self.size
    }

    pub fn texels(&self) -> &Texels {
        &self.texels
    }

    pub fn with_fine_reds(self, fine_reds: Vec<u16>) -> Self {
        Self { fine_reds, ..self }
    }

    pub fn with_compressed(self, compressed: Option<Compressed>) -> Self {
        Self { compressed, ..self }
    }

    /// The same picture with its mipmaps, if its file has them in blocks.
    pub fn compressed(&self) -> Option<&Compressed> {
        self.compressed.as_ref()
    }

    pub fn fine_reds(&self) -> &[u16] {
        &self.fine_reds
    }

    /// The red of a texel as finely as its file had it, with 1 for white.
    pub fn red(&self, index: usize) -> f32 {
        match (&self.texels, self.fine_reds.get(index)) {
            (_, Some(&fine)) => f32::from(fine) / 65535.0,
            (Texels::Bytes(texels), None) => f32::from(texels[index][0]) / 255.0,
            (Texels::Light(texels), None) => texels[index][0],
        }
    }

    /// Looks at every texel.
    pub fn opacity(&self) -> Opacity {
        match &self.texels {
            Texels::Bytes(texels) if texels.iter().any(|texel| !matches!(texel[3], 0 | u8::MAX)) => Opacity::SeeThrough,
            Texels::Bytes(texels) if texels.iter().any(|texel| texel[3] == 0) => Opacity::Holes,
            Texels::Bytes(_) | Texels::Light(_) => Opacity::Solid,
        }
    }

    /// What stands in a flat picture where a texel of one of another size does. Light counts as white.
    pub fn under(&self, texel: glam::UVec2, size: glam::UVec2) -> [u8; 4] {
        let at = (2 * texel + 1) * self.size.truncate() / (2 * size);
        if let Texels::Bytes(texels) = &self.texels {
            texels[(at.y * self.size.x + at.x) as usize]
        } else {
            [u8::MAX; 4]
        }
    }

    /// A flat picture as large as the largest of some others.
    pub fn mixed<'a>(
        from: impl IntoIterator<Item = &'a Self>,
        texel: impl Fn(glam::UVec2, glam::UVec2) -> [u8; 4],
    ) -> Self {
        let size = from.into_iter().fold(glam::UVec2::ONE, |size, other| size.max(other.size.truncate()));
        let all = (0..size.y).flat_map(|y| (0..size.x).map(move |x| glam::UVec2::new(x, y)));
        Self::trusted(Layout::Flat, size.extend(1), Texels::Bytes(all.map(|at| texel(at, size)).collect()))
    }

    /// Its first layer, with light that is brighter than white cut off.
    pub fn to_image(&self) -> Result<Image, AssetError> {
        let count = self.size.x as usize * self.size.y as usize;
        let byte = |light: f32| (math::pow(light, 1.0 / 2.2) * 255.0) as u8;
        let pixels = match &self.texels {
            Texels::Bytes(texels) => texels[..count].to_vec(),
            Texels::Light(texels) => {
                texels[..count].iter().map(|&[r, g, b]| [byte(r), byte(g), byte(b), 255]).collect()
            }
        };
        Image::from_pixels(self.size.x, self.size.y, pixels)
    }

    pub fn bytes(&self) -> usize {
        match &self.texels {
            Texels::Bytes(texels) => {
                size_of_val(&texels[..])
                    + size_of_val(&self.fine_reds[..])
                    + self.compressed.as_ref().map_or(0, |it| it.bytes)
            }
            Texels::Light(texels) => size_of_val(&texels[..]),
        }
    }

    /// OBJ files call both a map of heights and one of normals a bump map. Normals are mostly blue.
    pub fn looks_like_normals(&self) -> bool {
        let Texels::Bytes(texels) = &self.texels else { return false };
        let samples = texels.iter().step_by(texels.len().div_ceil(256));
        let is_blue = |&&[red, green, blue, _]: &&[u8; 4]| blue > red.max(green).saturating_add(20);
        2 * samples.clone().filter(is_blue).count() > samples.len()
    }
}

impl From<Image> for Bitmap {
    fn from(image: Image) -> Self {
        let size = UVec3::new(image.width(), image.height(), 1);
        Self {
            layout: Layout::Flat,
            size,
            texels: Texels::Bytes(image.into_pixels()),
            fine_reds: Vec::new(),
            compressed: None,
        }
    }
}

impl std::fmt::Debug for Bitmap {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Bitmap({:?}, {})", self.layout, self.size)
    }
}
