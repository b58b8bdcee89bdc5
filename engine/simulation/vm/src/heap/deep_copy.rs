//! Copies that share nothing with their originals.
//!
//! If a copy of the past shared a list with the game, the game's next write would have to copy that list. That would
//! count against its budget and its memory, so it would go otherwise with rewinding than without.

use std::rc::{Rc, Weak};

use rustc_hash::FxHashMap;

use super::{Account, Heap, Metered, Ref};

/// What is smaller is quicker to copy again than to look up.
const WORTH_REMEMBERING: usize = 1024;

/// What shares memory among the originals shares it among the copies, and so do the copies of an unchanged original.
pub struct DeepCopier {
    account: Account,
    /// By the original's address. Writing to a value that has a `Weak` moves it, so one that is found here is unchanged.
    copies: FxHashMap<*const Metered, (Weak<Metered>, Ref)>,
}

impl DeepCopier {
    pub fn new(account: Account) -> Self {
        Self { account, copies: FxHashMap::default() }
    }

    /// Puts a copy in the place of `value`, which is a clone of the original.
    pub fn detach(&mut self, value: &mut Ref) {
        let Some(original) = &value.0 else { return };
        if let Some((_, copy)) = self.copies.get(&Rc::as_ptr(original)) {
            *value = copy.clone();
            return;
        }
        let is_shared = Rc::strong_count(original) > 2;
        let mut heap = original.heap.clone();
        match &mut heap {
            Heap::Text(_) => {}
            Heap::List(list) => {
                for inner in &mut list.refs {
                    self.detach(inner);
                }
            }
            Heap::Closure(closure) => {
                for inner in &mut closure.values.refs {
                    self.detach(inner);
                }
            }
            Heap::Map(map) => {
                for inner in map.refs_mut() {
                    self.detach(inner);
                }
            }
        }
        let copy = Ref(Some(Rc::new(Metered::new(heap, self.account))));
        if is_shared || original.bytes >= WORTH_REMEMBERING {
            self.copies.insert(Rc::as_ptr(original), (Rc::downgrade(original), copy.clone()));
        }
        *value = copy;
    }

    /// Lets go of the copies whose originals have changed or gone.
    pub fn forget_outdated(&mut self) {
        self.copies.retain(|_, (original, _)| original.strong_count() > 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Flat;
    use crate::heap::take_copied;

    #[test]
    fn a_copy_costs_the_scripts_nothing_and_is_made_again_only_after_a_write() {
        let mut list = Ref::from_list(Flat { len: 1000, words: vec![0; 1000], refs: Vec::new() });
        let (mut copier, held) = (DeepCopier::new(Account::History), Account::Scripts.bytes());
        let mut copy_of = |list: &Ref| {
            let mut copy = list.clone();
            copier.detach(&mut copy);
            copy
        };
        let (first, second) = (copy_of(&list), copy_of(&list));
        list.items_mut().words[0] = 7;
        let third = copy_of(&list);
        assert!(first.is_same(&second));
        assert_eq!([first.words()[0], third.words()[0]], [0, 7]);
        assert_eq!((Account::Scripts.bytes(), take_copied()), (held, 0));
        assert_eq!(Account::History.bytes(), 2 * held);
    }
}
