//! Reads little-endian files without trusting their sizes.

use glam::Vec3;

use crate::Result;
use lindwurm_assets::AssetError;

#[derive(Clone, Copy)]
pub(crate) struct Reader<'a>(pub &'a [u8]);

fn cut_short() -> AssetError {
    AssetError::new("the file is cut short, or a size in it is wrong")
}

impl<'a> Reader<'a> {
    pub fn at(self, offset: usize) -> Result<Self> {
        self.0.get(offset..).map(Self).ok_or_else(cut_short)
    }

    pub fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(cut_short)
    }

    /// `count` records of `size` bytes each.
    pub fn records(&mut self, count: usize, size: usize) -> Result<impl Iterator<Item = Self> + use<'a>> {
        Ok(self.take(count.checked_mul(size).ok_or_else(cut_short)?)?.chunks_exact(size.max(1)).map(Self))
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.take(N)?.try_into().map_err(|_| cut_short())
    }

    pub fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    /// A count or an offset of 32 bits.
    pub fn size(&mut self) -> Result<usize> {
        self.u32().map(|size| size as usize)
    }

    pub fn f32(&mut self) -> Result<f32> {
        self.array().map(f32::from_le_bytes)
    }

    pub fn vec3(&mut self) -> Result<Vec3> {
        Ok(Vec3::new(self.f32()?, self.f32()?, self.f32()?))
    }

    /// Text in a field of `length` bytes, up to its first zero.
    pub fn name(&mut self, length: usize) -> Result<String> {
        let text = self.take(length)?.split(|&byte| byte == 0).next().unwrap_or_default();
        Ok(String::from_utf8_lossy(text).into_owned())
    }
}
