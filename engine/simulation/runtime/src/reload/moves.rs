//! Entities whose markup has moved to another holder, as when several are put into a group or a Chunk.

use std::collections::BTreeMap;

use lindwurm_base::Name;
use lindwurm_program::migration::{match_moved, written_parts};
use lindwurm_program::{Blueprint, keys};
use lindwurm_vm::{ObjectId, Objects};
use lindwurm_world::{Life, Store, authored};
use rustc_hash::FxHashSet;

use super::Reload;
use crate::feature::class_hook;
use crate::save::Origin;

/// A part of the old content. It may be dead.
#[derive(Clone)]
pub(super) struct OldPart<'a> {
    pub id: ObjectId,
    pub holder: ObjectId,
    pub holder_title: &'static str,
    pub blueprint: Blueprint<'a>,
}

/// A slot that no old part continues in. Its part is new, or not made yet.
#[derive(Clone)]
pub(super) struct NewSlot<'a> {
    pub holder: ObjectId,
    pub slot: usize,
    pub blueprint: Blueprint<'a>,
}

/// Adds what is written inside each, outer ones first.
fn with_inner_parts<'a>(store: &Store, mut all: Vec<OldPart<'a>>) -> Vec<OldPart<'a>> {
    let mut next = 0;
    while let Some(outer) = all.get(next).cloned() {
        next += 1;
        for (slot, blueprint) in written_parts(&outer.blueprint) {
            if let Some(&id) = store.part_slots(outer.id).get(slot).filter(|&&id| id != ObjectId::NONE) {
                all.push(OldPart { id, holder: outer.id, blueprint, ..outer });
            }
        }
    }
    all
}

fn with_inner_slots<'a>(store: &Store, mut all: Vec<NewSlot<'a>>) -> Vec<NewSlot<'a>> {
    let mut next = 0;
    while let Some(outer) = all.get(next).cloned() {
        next += 1;
        let holder = store.part_slots(outer.holder)[outer.slot];
        if store.exists(holder) {
            all.extend(written_parts(&outer.blueprint).map(|(slot, blueprint)| NewSlot { holder, slot, blueprint }));
        }
    }
    all
}

fn subtree(store: &Store, id: ObjectId) -> Vec<ObjectId> {
    let (mut all, mut next) = (vec![id], 0);
    while let Some(&outer) = all.get(next) {
        next += 1;
        all.extend(store.all_children(outer));
    }
    all
}

impl<'a> Reload<'a> {
    /// Pairs the departures and the arrivals from these indexes on, which are those below one object.
    pub(super) fn follow_moves(&mut self, (first_departure, first_arrival): (usize, usize)) {
        if self.departures.len() == first_departure || self.arrivals.len() == first_arrival {
            return;
        }
        let olds = with_inner_parts(&self.world.store, self.departures[first_departure..].to_vec());
        let news = with_inner_slots(&self.world.store, self.arrivals[first_arrival..].to_vec());
        let pairs = match_moved(
            olds.iter().map(|old| &old.blueprint),
            news.iter().map(|new| &new.blueprint),
            &self.change.renamed,
        );
        // What is inside something that has moved goes along with it.
        let (mut gone_along, mut filled) = (FxHashSet::default(), FxHashSet::default());
        for (old, new) in olds.iter().zip(pairs.into_iter().map(|pair| pair.map(|index| &news[index]))) {
            if gone_along.contains(&old.holder) {
                gone_along.insert(old.id);
            } else if let Some(new) = new.filter(|new| !self.removed.contains(&new.holder))
                && self.move_part(old, new)
            {
                gone_along.insert(old.id);
                filled.insert((new.holder, new.slot));
            }
        }
        self.departures.extract_if(first_departure.., |old| gone_along.contains(&old.id)).count();
        self.arrivals.extract_if(first_arrival.., |new| filled.contains(&(new.holder, new.slot))).count();
    }

    /// Puts an old part into a new slot, in place of what was made for that. Says whether it could.
    fn move_part(&mut self, old: &OldPart<'a>, new: &NewSlot<'a>) -> bool {
        let store = &self.world.store;
        let made = store.part_slots(new.holder)[new.slot];
        let must_wait = !store.is_live(made);
        if !store.is_alive(new.holder)
            || made == ObjectId::NONE && class_hook(store.layout(new.holder), |hooks| hooks.copies).is_some()
        {
            return false;
        }
        if store.exists(old.id) {
            let loads_by_itself = |id| class_hook(store.layout(id), |hooks| hooks.is_loaded).is_some();
            let is_above_its_holder = store.ancestors(new.holder).any(|above| above == old.id);
            if is_above_its_holder || must_wait && subtree(store, old.id).into_iter().any(loads_by_itself) {
                return false;
            }
        }
        self.remove(made, None, None);
        let store = &mut self.world.store;
        if let Some(slot) = store.part_slots_mut(old.holder).iter_mut().find(|part| **part == old.id) {
            *slot = ObjectId::NONE;
        }
        store.part_slots_mut(new.holder)[new.slot] = old.id;
        if store.exists(old.id) {
            store.set_encloser(old.id, new.holder);
            if store.parent(old.id) == old.holder {
                self.reparent(old, new.holder, must_wait);
            }
            self.object(old.id, &old.blueprint, &new.blueprint);
        }
        true
    }

    /// An entity that play has moved stays where it is in the scene.
    fn reparent(&mut self, old: &OldPart, holder: ObjectId, must_wait: bool) {
        let store = &mut self.world.store;
        let (pose, position) = (store.pose(old.id), store.entity_columns().position);
        let was_moved =
            store.read(old.id, position.index()) != authored(&old.blueprint, store.layout(old.id), position.index());
        store.attach(old.id, holder);
        if let Some((within, _)) = store.to_parent_space(old.id, pose.position, pose.rotation).filter(|_| was_moved) {
            store.set(old.id, position, within);
        }
        if must_wait {
            store.set_modified(old.id, true);
            for id in subtree(store, old.id) {
                if store.is_live(id) {
                    store.set_life(id, Life::Dormant);
                }
            }
        } else if store.life(old.id) == Some(Life::Dormant) {
            let unstarted = self.world.wake(holder);
            self.outcome.created.extend(unstarted);
        }
    }

    /// Removes the parts that have turned up nowhere else, and lists them.
    pub(super) fn remove_departed(&mut self) {
        let arrivals = std::mem::take(&mut self.arrivals);
        if self.departures.is_empty() {
            return;
        }
        let arrived: FxHashSet<Name> =
            with_inner_slots(&self.world.store, arrivals).iter().map(|new| new.blueprint.class.named).collect();
        let mut counts = BTreeMap::<_, usize>::new();
        for OldPart { id, holder, holder_title, blueprint } in std::mem::take(&mut self.departures) {
            let class = blueprint.class.named;
            let title = keys::title(blueprint.sites[0].name.unwrap_or(class));
            if self.world.store.exists(id) {
                *counts.entry((title, holder_title)).or_default() += 1;
            } else if arrived.contains(self.change.renamed.get(&class).unwrap_or(&class)) {
                self.lose(format!("that `{title}` of `{holder_title}` was despawned: no object is like it now"));
            }
            self.remove(id, Some(&blueprint), Origin::part(holder, &blueprint));
        }
        for ((title, holder), count) in counts {
            self.lose(match count {
                1 => format!("`{title}` of `{holder}`: it is not there now"),
                _ => format!("{count} `{title}` of `{holder}`: they are not there now"),
            });
        }
    }
}
