//! Which part of the new markup is which of the old. Names decide; unnamed parts are matched exactly first, and then by
//! likeness, so that one keeps its identity when it or its siblings are edited.

use std::collections::VecDeque;
use std::hash::BuildHasher;

use lindwurm_base::Name;
use lindwurm_program::{Blueprint, PartSlot};
use rustc_hash::{FxBuildHasher, FxHashMap};

/// Comparing every leftover with every other is given up past this many pairs, for pairing them in order.
const MOST_PAIRS: usize = 250_000;

/// For each new slot, the old one that it continues.
pub(super) fn match_parts<'p>(
    old: &[PartSlot<'p>],
    new: &[PartSlot<'p>],
    renamed: &FxHashMap<Name, Name>,
) -> Vec<Option<usize>> {
    if old.len() == new.len() && old.iter().zip(new).all(|(a, b)| a.name.is_some() && a.name == b.name) {
        return (0..old.len()).map(Some).collect();
    }
    let mut matching = Matching { old, new, found: vec![None; new.len()], taken: vec![false; old.len()] };
    let class = |part: &Blueprint| renamed.get(&part.class.named).copied().unwrap_or(part.class.named);
    let name = |slot: &PartSlot, _: &Blueprint| slot.name;
    matching.by_key(name, name);
    matching.by_key(name, |_, part| part.sites.iter().find_map(|site| site.was));
    // An unnamed component goes by its class, so renaming the class renames it.
    let component = |slot: &PartSlot, part: &Blueprint| {
        slot.name
            .filter(|name| lindwurm_base::words::same_word(name.as_str(), part.class.named.bare()))
            .map(|_| class(part))
    };
    matching.by_key(component, component);
    let whole = |slot: &PartSlot, part: &Blueprint| {
        slot.name.is_none().then(|| FxBuildHasher.hash_one((class(part), marks(part))))
    };
    matching.by_key(whole, whole);
    matching.by_likeness(class);
    let unnamed = |slot: &PartSlot, part: &Blueprint| slot.name.is_none().then(|| class(part));
    matching.by_key(unnamed, unnamed);
    matching.found
}

/// A hash for each thing that is said of a part.
fn marks(part: &Blueprint) -> Vec<u64> {
    let templates = part.sites.iter().map(|site| &site.template);
    let settings = part.own_settings().map(|setting| FxBuildHasher.hash_one(setting));
    let mut marks: Vec<_> = settings
        .chain(templates.flat_map(|template| &template.parts).map(|inner| FxBuildHasher.hash_one(inner)))
        .collect();
    if !part.class.is_named() {
        marks.extend(
            part.class.marks.iter().copied().chain(
                part.class
                    .fields
                    .iter()
                    .filter(|field| field.storage == lindwurm_program::Storage::Column)
                    .map(|field| FxBuildHasher.hash_one((field.key, &field.default))),
            ),
        );
    }
    marks.sort_unstable();
    marks
}

struct Matching<'a, 'p> {
    old: &'a [PartSlot<'p>],
    new: &'a [PartSlot<'p>],
    found: Vec<Option<usize>>,
    taken: Vec<bool>,
}

type Open<'a, 'p> = Vec<(usize, &'a PartSlot<'p>, &'a Blueprint<'p>)>;

impl<'a, 'p> Matching<'a, 'p> {
    /// The parts that are not matched yet, old and new.
    fn open(&self) -> (Open<'a, 'p>, Open<'a, 'p>) {
        let filled = |slots: &'a [PartSlot<'p>]| {
            slots.iter().enumerate().filter_map(|(at, slot)| Some((at, slot, slot.blueprint.as_ref()?)))
        };
        (
            filled(self.old).filter(|(at, ..)| !self.taken[*at]).collect(),
            filled(self.new).filter(|(at, ..)| self.found[*at].is_none()).collect(),
        )
    }

    fn pair(&mut self, old: usize, new: usize) {
        if !self.taken[old] && self.found[new].is_none() {
            (self.taken[old], self.found[new]) = (true, Some(old));
        }
    }

    /// Pairs parts with equal keys, in order.
    fn by_key<K: Eq + std::hash::Hash>(
        &mut self,
        of_old: impl Fn(&PartSlot, &Blueprint) -> Option<K>,
        of_new: impl Fn(&PartSlot, &Blueprint) -> Option<K>,
    ) {
        let ((old, new), mut waiting) = (self.open(), FxHashMap::<K, VecDeque<usize>>::default());
        for (key, at) in
            old.into_iter().filter(|_| !new.is_empty()).filter_map(|(at, slot, part)| Some((of_old(slot, part)?, at)))
        {
            waiting.entry(key).or_default().push_back(at);
        }
        for (at, slot, part) in new {
            of_new(slot, part)
                .and_then(|key| waiting.get_mut(&key)?.pop_front())
                .into_iter()
                .for_each(|earlier| self.pair(earlier, at));
        }
    }

    /// Pairs parts of one class that have most in common, and of equals the nearest. One of the two may have a name.
    fn by_likeness(&mut self, class: impl Fn(&Blueprint) -> Name) {
        let (old, new) = self.open();
        if old.len().saturating_mul(new.len()) > MOST_PAIRS {
            return;
        }
        let (old_marks, mut pairs): (Vec<_>, _) = (old.iter().map(|(.., part)| marks(part)).collect(), Vec::new());
        for (at, slot, part) in new {
            let own = marks(part);
            for (&(earlier, other, before), marks) in old.iter().zip(&old_marks) {
                let shared = own.iter().filter(|mark| marks.binary_search(mark).is_ok()).count();
                let is_likely = slot.name.is_none() && other.name.is_none()
                    || (slot.name.is_none() || other.name.is_none()) && (shared > 0 || own == *marks);
                if is_likely && class(before) == class(part) {
                    pairs.push((std::cmp::Reverse(shared), earlier.abs_diff(at), earlier, at));
                }
            }
        }
        pairs.sort_unstable();
        pairs.into_iter().for_each(|(.., earlier, at)| self.pair(earlier, at));
    }
}
