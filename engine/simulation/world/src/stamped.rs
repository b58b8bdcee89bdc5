//! Values that know whether they are still the same as a copy, so that going back copies only what was written to.

use std::cell::Cell;
use std::ops::{Deref, DerefMut, Index, IndexMut};
use std::sync::atomic::{AtomicU64, Ordering};

/// Names one state of a value. Zero is a state that has no name yet, as after every write.
#[derive(Default)]
#[repr(transparent)]
pub(crate) struct Stamp(Cell<u64>);

impl Stamp {
    #[inline(always)]
    fn clear(&mut self) {
        *self.0.get_mut() = 0;
    }

    fn name(&self) -> u64 {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        if self.0.get() == 0 {
            self.0.set(NEXT.fetch_add(1, Ordering::Relaxed));
        }
        self.0.get()
    }

    /// Takes another's name, and tells whether that is a change.
    fn follow(&mut self, other: &Self) -> bool {
        self.0.replace(other.name()) != other.name()
    }
}

impl Clone for Stamp {
    fn clone(&self) -> Self {
        Self(self.name().into())
    }
}

/// Any mutable access counts as a write.
#[derive(Clone, Default)]
pub(crate) struct Stamped<T> {
    value: T,
    stamp: Stamp,
}

impl<T> Stamped<T> {
    pub const VALUE_OFFSET: usize = std::mem::offset_of!(Self, value);
    pub const STAMP_OFFSET: usize = std::mem::offset_of!(Self, stamp);

    /// `copy` is called only if the two may differ.
    pub fn follow(&mut self, other: &Self, copy: impl FnOnce(&mut T, &T)) {
        if self.stamp.follow(&other.stamp) {
            copy(&mut self.value, &other.value);
        }
    }

    /// For a change that leaves it equal to what it was.
    pub fn unnoticed(&mut self) -> &mut T {
        &mut self.value
    }
}

impl<T> From<T> for Stamped<T> {
    fn from(value: T) -> Self {
        Self { value, stamp: Stamp::default() }
    }
}

impl<T> Deref for Stamped<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Stamped<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        self.stamp.clear();
        &mut self.value
    }
}

const PAGE: usize = 128;

/// A list with a stamp for each run of [`PAGE`] items.
#[derive(Clone, Default)]
pub(crate) struct Paged<T> {
    items: Vec<T>,
    stamps: Vec<Stamp>,
}

impl<T: Clone + Default> Paged<T> {
    pub fn items(&self) -> &[T] {
        &self.items
    }

    pub fn push(&mut self, item: T) {
        let index = self.items.len();
        self.items.push(item);
        self.stamps.resize_with(index / PAGE + 1, Stamp::default);
        self.stamps[index / PAGE].clear();
    }

    /// Becomes a copy of another.
    pub fn follow(&mut self, other: &Self) {
        self.items.resize_with(other.items.len(), T::default);
        self.stamps.resize_with(other.stamps.len(), Stamp::default);
        let pages = self.items.chunks_mut(PAGE).zip(other.items.chunks(PAGE));
        for ((own, theirs), (stamp, their_stamp)) in pages.zip(self.stamps.iter_mut().zip(&other.stamps)) {
            if stamp.follow(their_stamp) {
                own.clone_from_slice(theirs);
            }
        }
    }
}

impl<T> Index<usize> for Paged<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: usize) -> &T {
        &self.items[index]
    }
}

impl<T> IndexMut<usize> for Paged<T> {
    #[inline(always)]
    fn index_mut(&mut self, index: usize) -> &mut T {
        self.stamps[index / PAGE].clear();
        &mut self.items[index]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_that_follow_each_other_in_any_order_come_out_equal() {
        let mut dice = fastrand::Rng::with_seed(1);
        let mut lists: [Paged<u32>; 3] = Default::default();
        for _ in 0..3000 {
            let [one, other] = [dice.usize(..3), dice.usize(1..3)];
            let [own, theirs] = lists.get_disjoint_mut([one, (one + other) % 3]).unwrap();
            match dice.u8(..3) {
                0 => (0..dice.u8(..9)).for_each(|_| own.push(dice.u32(..))),
                1 => dice.choice(0..own.items().len()).into_iter().for_each(|index| own[index] += 1),
                _ => {
                    own.follow(theirs);
                    assert_eq!(own.items(), theirs.items());
                }
            }
        }
        assert!(lists[0].items().len() > 4 * PAGE);
    }

    #[test]
    fn a_value_is_copied_only_after_a_write_on_either_side() {
        let (mut own, mut theirs) = (Stamped::from(0), Stamped::from(1));
        let copies = |own: &mut Stamped<i32>, theirs: &Stamped<i32>| {
            let mut has_copied = false;
            own.follow(theirs, |own, &theirs| (*own, has_copied) = (theirs, true));
            has_copied
        };
        assert!(copies(&mut own, &theirs) && !copies(&mut own, &theirs) && !copies(&mut own.clone(), &theirs));
        *own = 5;
        assert!(copies(&mut own, &theirs) && *own == 1);
        *theirs = 7;
        assert!(copies(&mut own, &theirs) && *own == 7);
    }
}
