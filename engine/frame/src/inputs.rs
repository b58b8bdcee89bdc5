use std::sync::Arc;

use lindwurm_assets::{Bitmap, Map};
use lindwurm_base::Name;

#[derive(Clone, Debug)]
pub struct Texture {
    pub map: Map,
    /// Its numbers are not sRGB colours.
    pub is_data: bool,
}

impl Texture {
    pub fn of(bitmap: Arc<Bitmap>) -> Self {
        Self { map: Map { bitmap, crisp: false, repeats: true }, is_data: false }
    }
}

/// What programs are given by name. Of two entries with one name, the first counts.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    pub numbers: Vec<(Name, Vec<f32>)>,
    /// Numbers that are a colour, whatever they are called.
    pub colors: Vec<Name>,
    pub textures: Vec<(Name, Texture)>,
}

impl Inputs {
    pub fn numbers(&self, name: Name) -> Option<&[f32]> {
        self.numbers.iter().find(|(known, _)| *known == name).map(|(_, numbers)| &numbers[..])
    }

    pub fn texture(&self, name: Name) -> Option<&Texture> {
        self.textures.iter().find(|(known, _)| *known == name).map(|(_, texture)| texture)
    }
}
