//! What programs are given by name.

use std::ops::Range;

use lindwurm_assets::Map;
use lindwurm_base::Name;

#[derive(Clone, Debug)]
pub struct Texture {
    pub map: Map,
    /// Its numbers are not sRGB colours.
    pub is_data: bool,
}

#[derive(Clone, Copy)]
pub struct Numbers<'a> {
    pub values: &'a [f32],
    /// They are a colour, whatever they are called.
    pub is_color: bool,
}

#[derive(Clone, Debug)]
enum Input {
    Numbers { at: Range<usize>, is_color: bool },
    Texture(Texture),
}

/// A run of an [`InputTable`]'s entries. Of two with one name, the first counts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Inputs {
    first: usize,
    end: usize,
}

/// The inputs of all of a frame's passes and materials.
#[derive(Clone, Debug, Default)]
pub struct InputTable {
    entries: Vec<(Name, Input)>,
    numbers: Vec<f32>,
}

impl InputTable {
    pub fn clear(&mut self) {
        self.entries.clear();
        self.numbers.clear();
    }

    /// An empty run, for [`Self::finish`] to end when its entries have been pushed.
    pub fn begin(&self) -> Inputs {
        Inputs { first: self.entries.len(), end: self.entries.len() }
    }

    pub fn finish(&self, begun: Inputs) -> Inputs {
        Inputs { end: self.entries.len(), ..begun }
    }

    pub fn push_numbers(&mut self, name: Name, numbers: impl IntoIterator<Item = f32>, is_color: bool) {
        let first = self.numbers.len();
        self.numbers.extend(numbers);
        self.entries.push((name, Input::Numbers { at: first..self.numbers.len(), is_color }));
    }

    pub fn push_texture(&mut self, name: Name, texture: Texture) {
        self.entries.push((name, Input::Texture(texture)));
    }

    fn find(&self, among: &[Inputs], name: Name) -> Option<&Input> {
        among
            .iter()
            .flat_map(|run| &self.entries[run.first..run.end])
            .find(|entry| entry.0 == name)
            .map(|entry| &entry.1)
    }

    pub fn numbers(&self, among: &[Inputs], name: Name) -> Option<Numbers<'_>> {
        let Input::Numbers { at, is_color } = self.find(among, name)? else { return None };
        Some(Numbers { values: &self.numbers[at.clone()], is_color: *is_color })
    }

    pub fn all_numbers(&self) -> &[f32] {
        &self.numbers
    }

    pub fn texture(&self, among: &[Inputs], name: Name) -> Option<&Texture> {
        if let Input::Texture(texture) = self.find(among, name)? { Some(texture) } else { None }
    }
}
