//! Finds the Tweens that hang on an object, without a look at all others.

use lindwurm_base::native;
use lindwurm_vm::ObjectId;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::World;
use crate::world::{Selection, serial};

/// It is made when a tick first calls `tween`, and follows from the world, so it is not saved.
#[derive(Clone, Default)]
pub(crate) struct TweenIndex {
    by_parent: FxHashMap<ObjectId, SmallVec<[ObjectId; 4]>>,
    /// The Tweens before this serial number are in it.
    complete_to: u64,
}

impl TweenIndex {
    pub fn clear(&mut self) {
        self.by_parent.clear();
        self.complete_to = 0;
    }
}

impl World {
    /// The live ones.
    pub(super) fn tweens_on(&mut self, holders: &[ObjectId]) -> SmallVec<[ObjectId; 4]> {
        let mut index = std::mem::take(&mut self.tweens);
        for &table in self.select(Selection::Class(native!("Tween"))).iter() {
            let newest_first = self.tables[table].ids.iter().rev().filter(|&&id| id != ObjectId::NONE);
            for &id in newest_first.take_while(|&&id| serial(id) >= index.complete_to) {
                index.by_parent.entry(self.parent(id)).or_default().push(id);
            }
        }
        index.complete_to = self.next_serial;
        let mut found = SmallVec::new();
        for holder in holders {
            if let Some(tweens) = index.by_parent.get_mut(holder) {
                tweens.retain(|tween| lindwurm_vm::Objects::is_alive(self, *tween));
                found.extend(tweens.iter().copied().filter(|&tween| self.is_live(tween)));
            }
        }
        self.tweens = index;
        found
    }
}
