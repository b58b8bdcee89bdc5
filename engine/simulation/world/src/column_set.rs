use smallvec::SmallVec;

/// Some of a table's columns, by number. The first 64 need no allocation.
#[derive(Clone, Default, PartialEq)]
pub struct ColumnSet(SmallVec<[u64; 1]>);

impl ColumnSet {
    /// A bit for each column, from the lowest bit of the first word on.
    pub fn from_words(words: impl IntoIterator<Item = u64>) -> Self {
        Self(words.into_iter().collect())
    }

    pub fn words(&self) -> &[u64] {
        &self.0
    }

    pub fn contains(&self, column: usize) -> bool {
        self.0.get(column / 64).is_some_and(|word| word >> (column % 64) & 1 == 1)
    }

    pub fn extend(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        for (own, word) in self.0.iter_mut().zip(&other.0) {
            *own |= word;
        }
    }

    pub fn insert(&mut self, column: usize) {
        if self.0.len() <= column / 64 {
            self.0.resize(column / 64 + 1, 0);
        }
        self.0[column / 64] |= 1 << (column % 64);
    }
}
