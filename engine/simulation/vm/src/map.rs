//! A map's keys and values.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use lindwurm_program::Size;
use rustc_hash::FxBuildHasher;

use crate::heap::check_length;
use crate::{Cell, CellMut, Flat, Outcome, Ref};

/// Keeps the order of insertion. A removal leaves a gap, and gaps are closed once they are half of it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Map {
    /// Into `keys`.
    index: HashTable<u32>,
    keys: Vec<Option<Key>>,
    pub values: Flat,
}

#[derive(Clone, Debug)]
pub(crate) enum Key {
    Plain([u64; 2]),
    Text(Ref, Ends),
    /// A tuple or struct that is more than two words, or than one string.
    Compound(Box<Flat>),
}

/// A string's first and last bytes, and its length. They are all of a short one, which so is compared without a look at it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ends(u64, u64, u32);

impl Ends {
    const WHOLE: u32 = 16;

    #[inline(always)]
    fn of(text: &[u8]) -> Self {
        let (first, last) = if let Some((first, last)) = text.first_chunk().zip(text.last_chunk()) {
            (u64::from_le_bytes(*first), u64::from_le_bytes(*last))
        } else if let Some((first, last)) = text.first_chunk().zip(text.last_chunk()) {
            (u32::from_le_bytes(*first).into(), u32::from_le_bytes(*last).into())
        } else {
            (text.iter().fold(0, |bytes, &byte| bytes << 8 | u64::from(byte)), 0)
        };
        Self(first, last, text.len() as u32)
    }
}

/// Every bit of both words reaches every bit of the hash. A plain product lets high bits, such as a text's last letters
/// or a cell's `y`, reach only higher ones, and the table looks at the low ones.
#[inline(always)]
fn mixed(a: u64, b: u64) -> u64 {
    let fold = |word: u64| {
        let product = u128::from(word) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    };
    fold(fold(a ^ 0x243f_6a88_85a3_08d3) ^ b)
}

fn hash_at(keys: &[Option<Key>], at: u32) -> u64 {
    keys[at as usize].as_ref().map_or(0, Key::hash)
}

impl Map {
    pub fn len(&self) -> usize {
        self.index.len()
    }

    pub fn bytes_of_keys(&self) -> usize {
        (size_of::<Key>() + 2 * size_of::<u32>()) * self.keys.capacity()
    }

    #[inline(always)]
    pub fn find(&self, key: &Key) -> Option<usize> {
        let is_at = |&at: &u32| matches!(self.keys.get(at as usize), Some(Some(known)) if known == key);
        self.index.find(key.hash(), is_at).map(|&at| at as usize)
    }

    #[inline]
    pub fn find_or_add(&mut self, key: &Key, stride: Size) -> Outcome<usize> {
        if let Some(at) = self.find(key) {
            return Ok(at);
        }
        // With its text, a key takes about eight words.
        check_length(self.keys.len() + 1, stride + Size { words: 8, refs: 0 })?;
        Ok(self.add(key.clone(), stride))
    }

    /// The place for a value that exists already elsewhere, and so is past no limit.
    pub fn entry(&mut self, key: Key, stride: Size) -> CellMut<'_> {
        let at = self.find(&key).unwrap_or_else(|| self.add(key, stride));
        self.values.cell_mut(at, stride)
    }

    fn add(&mut self, key: Key, stride: Size) -> usize {
        self.index.insert_unique(key.hash(), self.keys.len() as u32, |&at| hash_at(&self.keys, at));
        self.keys.push(Some(key));
        self.values.push_blank(stride);
        self.keys.len() - 1
    }

    /// The strings, lists and maps in its keys and values. A key's text must stay as it is.
    pub fn refs_mut(&mut self) -> impl Iterator<Item = &mut Ref> {
        let texts = self.keys.iter_mut().flat_map(|key| match key {
            Some(Key::Text(text, _)) => std::slice::from_mut(text),
            Some(Key::Compound(parts)) => &mut parts.refs,
            _ => &mut [],
        });
        texts.chain(&mut self.values.refs)
    }

    pub fn remove(&mut self, key: &Key, stride: Size) {
        let is_at = |&at: &u32| self.keys[at as usize].as_ref() == Some(key);
        let Ok(entry) = self.index.find_entry(key.hash(), is_at) else { return };
        let at = entry.remove().0 as usize;
        self.keys[at] = None;
        self.values.cell_mut(at, stride).clear(stride);
        if self.index.len() * 2 < self.keys.len() {
            self.values = self.values.picked((0..self.keys.len()).filter(|&at| self.keys[at].is_some()), stride);
            self.keys.retain(Option::is_some);
            self.index = HashTable::with_capacity(self.keys.len());
            for at in 0..self.keys.len() as u32 {
                self.index.insert_unique(hash_at(&self.keys, at), at, |&at| hash_at(&self.keys, at));
            }
        }
    }

    pub fn entries(&self, stride: Size) -> impl Iterator<Item = (&Key, Cell<'_>)> {
        self.keys.iter().enumerate().filter_map(move |(at, key)| Some((key.as_ref()?, self.values.cell(at, stride))))
    }
}

impl Key {
    #[inline(always)]
    pub fn text(text: &Ref) -> Self {
        Self::Text(text.clone(), Ends::of(text.text().as_bytes()))
    }

    #[inline(always)]
    fn hash(&self) -> u64 {
        match self {
            &Self::Plain([a, b]) => mixed(a, b),
            Self::Text(_, ends) if ends.2 <= Ends::WHOLE => mixed(ends.0, ends.1 ^ u64::from(ends.2)),
            Self::Text(text, _) => FxBuildHasher.hash_one(text.text()),
            Self::Compound(parts) => {
                parts.refs.iter().fold(parts.words.iter().fold(0, |hash, &word| mixed(hash, word)), |hash, text| {
                    mixed(hash, FxBuildHasher.hash_one(text.text()))
                })
            }
        }
    }

    /// `cell` is exactly one value of a type that can be a key.
    #[inline]
    pub fn of(cell: Cell) -> Self {
        match (cell.refs, cell.words) {
            ([text], []) => Self::text(text),
            ([], words) if words.len() <= 2 => Self::Plain([0, 1].map(|at| words.get(at).copied().unwrap_or(0))),
            _ => Self::Compound(Box::new(std::iter::once(cell).collect())),
        }
    }

    pub fn cell(&self, size: Size) -> Cell<'_> {
        match self {
            Self::Plain(words) => Cell::words(&words[..size.words.into()]),
            Self::Text(text, _) => Cell { words: &[], refs: std::slice::from_ref(text) },
            Self::Compound(parts) => parts.whole(),
        }
    }
}

impl PartialEq for Key {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Plain(a), Self::Plain(b)) => a == b,
            (Self::Text(a, ends), Self::Text(b, others)) => {
                ends == others && (ends.2 <= Ends::WHOLE || a.is_same(b) || a.text() == b.text())
            }
            (Self::Compound(a), Self::Compound(b)) => {
                a.words == b.words && a.refs.iter().map(Ref::text).eq(b.refs.iter().map(Ref::text))
            }
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_map_keeps_values_and_order_through_any_adding_and_removing() {
        for seed in 0..50 {
            let (mut random, mut map, mut model) =
                (fastrand::Rng::with_seed(seed), Map::default(), Vec::<(usize, u64)>::new());
            let key = |number| {
                if seed % 2 == 0 {
                    Key::Plain([number, 0])
                } else {
                    let ends = "k".repeat(number as usize / 4);
                    Key::text(&Ref::from_text(format!("{ends}{number}{ends}")))
                }
            };
            let keys: Vec<_> = (0..40).map(key).collect();
            for value in 0..400 {
                let key = random.usize(..keys.len());
                if random.bool() {
                    map.remove(&keys[key], Size::WORD);
                    model.retain(|entry| entry.0 != key);
                } else {
                    map.entry(keys[key].clone(), Size::WORD).words[0] = value;
                    match model.iter_mut().find(|entry| entry.0 == key) {
                        Some(entry) => entry.1 = value,
                        None => model.push((key, value)),
                    }
                }
                let entries = map.entries(Size::WORD).map(|(key, cell)| (key, cell.words[0]));
                assert!(entries.eq(model.iter().map(|&(key, value)| (&keys[key], value))), "seed {seed}");
                assert_eq!(map.len(), model.len());
            }
        }
    }

    #[test]
    fn keys_that_differ_only_at_their_ends_are_spread_over_the_table() {
        let kinds: [fn(u64) -> Key; 3] = [
            |number| Key::text(&Ref::from_text(format!("item{number}"))),
            |number| Key::Plain([number << 48, 0]),
            |number| Key::Plain([7, number << 48]),
        ];
        for key in kinds {
            let buckets: std::collections::BTreeSet<_> = (0..4096).map(|number| key(number).hash() % 4096).collect();
            // By chance alone, 63% would be taken.
            assert!(buckets.len() > 2300, "{}", buckets.len());
        }
    }
}
