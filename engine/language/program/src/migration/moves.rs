//! Recognising an entity whose markup has moved to another holder.

use crate::keys;
use lindwurm_base::{Name, native};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::Blueprint;

/// The parts that an object's own markup declares, or a level's file, and not its class, each with its slot.
pub fn written_parts<'p>(holder: &Blueprint<'p>) -> impl Iterator<Item = (usize, Blueprint<'p>)> + use<'p> {
    let of_files = holder
        .program
        .ancestry(holder.class.key)
        .filter(|class| keys::is_from_a_file(class.key))
        .map(|class| &class.template);
    let templates = holder.sites.iter().map(|site| &site.template).chain(of_files);
    let written: Vec<_> = templates.map(|template| template.parts.as_ptr_range()).collect();
    let slots = if written.iter().all(std::ops::Range::is_empty) { Vec::new() } else { holder.parts() };
    let parts = slots.into_iter().enumerate().filter_map(|(slot, part)| Some((slot, part.blueprint?)));
    parts.filter(move |(_, part)| {
        part.sites.iter().all(|&site| written.iter().any(|range| range.contains(&std::ptr::from_ref(site))))
    })
}

/// What an entity is known by, beside its class.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Name(Name),
    /// Of one with no name, a hash of all that is said of it.
    Settings(u64),
}

/// Nothing for what is no entity, or has nothing to be known by.
fn identities(part: &Blueprint) -> Vec<Identity> {
    let site = part.sites[0];
    if !part.program.is_a(part.class.key, native!("Entity")) {
        Vec::new()
    } else if let Some(name) = site.name {
        std::iter::once(name).chain(site.was.iter().filter(|&former| former != name)).map(Identity::Name).collect()
    } else if site.template.settings.is_empty() {
        Vec::new()
    } else {
        postcard::to_stdvec(&site.template).map(|bytes| Identity::Settings(xxh3_64(&bytes))).into_iter().collect()
    }
}

/// For each old part, the index of the new one that it has become. Both must be the only ones of their identity.
pub fn match_moved<'a, 'p: 'a>(
    old: impl Iterator<Item = &'a Blueprint<'p>>,
    new: impl Iterator<Item = &'a Blueprint<'p>>,
    renamed: &FxHashMap<Name, Name>,
) -> Vec<Option<usize>> {
    let mut found = FxHashMap::<(Name, Identity), (Vec<usize>, Vec<usize>)>::default();
    let mut pairs = Vec::new();
    for (index, part) in old.enumerate() {
        pairs.push(None);
        let class = renamed.get(&part.class.named).copied().unwrap_or(part.class.named);
        if let Some(identity) = identities(part).into_iter().next() {
            found.entry((class, identity)).or_default().0.push(index);
        }
    }
    let mut taken = Vec::new();
    for (index, part) in new.enumerate() {
        taken.push(0);
        for identity in identities(part) {
            if let Some((olds, news)) = found.get_mut(&(part.class.named, identity)) {
                news.push(index);
                taken[index] += olds.len();
            }
        }
    }
    for (olds, news) in found.values() {
        if let (&[old], &[new]) = (&olds[..], &news[..]) {
            pairs[old] = (taken[new] == 1).then_some(new);
        }
    }
    pairs
}
