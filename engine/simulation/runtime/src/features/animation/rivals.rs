//! Finds the Tweens that hang on an object, without a look at all others.

use lindwurm_base::native;
use lindwurm_vm::{ObjectId, Objects};
use lindwurm_world::{Selection, Serial, Store};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// It is made when a tick first calls `tween`, and follows from the store, so it is not saved.
#[derive(Clone, Default)]
pub(super) struct TweenIndex {
    by_parent: FxHashMap<ObjectId, SmallVec<[ObjectId; 4]>>,
    /// The Tweens before this serial number are in it.
    complete_to: Serial,
    /// The tick and the table generation that it was made in.
    made_in: (u64, u64),
}

impl TweenIndex {
    /// The live ones.
    pub fn tweens_on(&mut self, store: &Store, tick: u64, holders: &[ObjectId]) -> SmallVec<[ObjectId; 4]> {
        if self.made_in != (tick, store.table_generation()) {
            self.made_in = (tick, store.table_generation());
            self.by_parent.clear();
            self.complete_to = Serial::NONE;
        }
        for &table in store.select(Selection::Class(native!("Tween"))).iter() {
            let newest_first = store.table(table).ids().iter().rev().filter(|&&id| id != ObjectId::NONE);
            for &id in newest_first.take_while(|&&id| Serial::of(id) >= self.complete_to) {
                self.by_parent.entry(store.parent(id)).or_default().push(id);
            }
        }
        self.complete_to = store.next_serial();
        let mut found = SmallVec::new();
        for holder in holders {
            if let Some(tweens) = self.by_parent.get_mut(holder) {
                tweens.retain(|tween| store.is_alive(*tween));
                found.extend(tweens.iter().copied().filter(|&tween| store.is_live(tween)));
            }
        }
        found
    }
}
