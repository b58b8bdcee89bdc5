use smallvec::SmallVec;

/// Some of a table's columns, by number. The first 64 need no allocation.
#[derive(Clone, Default)]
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

    pub fn insert(&mut self, column: usize) {
        if self.0.len() <= column / 64 {
            self.0.resize(column / 64 + 1, 0);
        }
        self.0[column / 64] |= 1 << (column % 64);
    }
}
