use std::hash::Hasher;

use xxhash_rust::xxh3::Xxh3Default;

/// Gives the same hash on 32-bit and 64-bit machines, where lengths and discriminants differ in width.
#[derive(Default)]
pub struct StableHasher(Xxh3Default);

impl Hasher for StableHasher {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    #[inline]
    fn write_usize(&mut self, number: usize) {
        self.write_u64(number as u64);
    }

    #[inline]
    fn write_isize(&mut self, number: isize) {
        self.write_i64(number as i64);
    }

    fn finish(&self) -> u64 {
        self.0.digest()
    }
}
