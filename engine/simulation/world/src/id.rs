//! What an [`ObjectId`] is made of.
//!
//! An id is the object's serial number above the number of its slot. So ids sort by age, a stale one never matches its
//! slot's next tenant, and the half that saves and hashes use does not depend on which slot was free.

use lindwurm_vm::ObjectId;
use serde::{Deserialize, Serialize};

pub(crate) const SLOT_BITS: u32 = 24;

/// An object's number in order of creation, from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Serial(pub u64);

impl Serial {
    pub const NONE: Self = Self(0);
    /// The greatest that an id has room for.
    pub const MAX: Self = Self(u64::MAX >> SLOT_BITS);

    #[inline]
    pub fn of(id: ObjectId) -> Self {
        Self(id.0 >> SLOT_BITS)
    }

    pub(crate) fn in_slot(self, slot: usize) -> ObjectId {
        ObjectId(self.0 << SLOT_BITS | slot as u64)
    }

    /// An id with this serial number that no object has, since slot zero is never used.
    pub fn dead_id(self) -> ObjectId {
        self.in_slot(0)
    }
}

/// A small number that no other object has while this one exists.
#[inline]
pub fn slot_of(id: ObjectId) -> usize {
    (id.0 & ((1 << SLOT_BITS) - 1)) as usize
}

/// Stands for one class's table, until an edit retires that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TableId(pub(crate) u32);

impl TableId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}
