//! Which timer of a class is which after an edit.

use lindwurm_base::Name;

use crate::{Field, Program, Storage};

/// Each clock of the new class with the old one that it continues, by their keys. A clock is known by its duration and by
/// what it does, so editing either keeps its count.
pub fn match_clocks<'a>(old: impl Iterator<Item = &'a Field>, new: &Program, class: Name) -> Vec<(Name, Name)> {
    let marks =
        |(key, storage)| if let Storage::Clock { when, what } = storage { Some((key, [when, what])) } else { None };
    let mut old: Vec<_> = old.filter_map(|field| marks((field.key, field.storage))).collect();
    let present = new.columns(class).map(|field| (field.key, field.storage));
    let former = new.ancestry(class).flat_map(|class| class.behaviour.former_clocks.iter().copied());
    let known_as: Vec<_> = present.chain(former).filter_map(marks).collect();
    let mut pairs: Vec<(Name, Name)> = Vec::new();
    for compared in [0..2, 1..2, 0..1] {
        for &(key, own) in &known_as {
            let is_like = |(_, other): &(Name, [u64; 2])| other[compared.clone()] == own[compared.clone()];
            if let Some(at) = old.iter().position(is_like).filter(|_| pairs.iter().all(|&(paired, _)| paired != key)) {
                pairs.push((key, old.remove(at).0));
            }
        }
    }
    pairs
}
