//! The order of mods, and what each needs of the others.

use std::collections::{BTreeMap, BTreeSet};

use lindwurm_base::Diagnostic;

use crate::package::{Need, problem};
use crate::{Package, Role};

fn must_precede(earlier: &Package, later: &Package) -> bool {
    let names =
        |needs: &[Need], other: &Package| other.role == Role::Mod && needs.iter().any(|need| need.name == other.name);
    names(&later.needs, earlier) || names(&later.after, earlier) || names(&earlier.before, later)
}

/// Their indexes, as they were given wherever their manifests allow.
pub(crate) fn sorted(mods: &[&Package]) -> Vec<usize> {
    let mut by_name = BTreeMap::<&str, Vec<usize>>::default();
    for (at, own) in mods.iter().enumerate().filter(|(_, own)| own.role == Role::Mod) {
        by_name.entry(&own.name).or_default().push(at);
    }
    let named = |needs: &[Need]| {
        needs.iter().filter_map(|need| by_name.get(&*need.name)).flatten().copied().collect::<Vec<_>>()
    };
    let (mut followers, mut waits_for) = (vec![Vec::new(); mods.len()], vec![0; mods.len()]);
    for (at, own) in mods.iter().enumerate() {
        let earlier = named(&own.needs).into_iter().chain(named(&own.after)).map(|other| (other, at));
        for (first, second) in
            earlier.chain(named(&own.before).into_iter().map(|other| (at, other))).filter(|(a, b)| a != b)
        {
            followers[first].push(second);
            waits_for[second] += 1;
        }
    }
    let (mut left, mut order): (BTreeSet<usize>, _) = ((0..mods.len()).collect(), Vec::new());
    let mut free: BTreeSet<usize> = left.iter().copied().filter(|&at| waits_for[at] == 0).collect();
    // In a cycle none is free, and the first that is left goes.
    while let Some(next) = free.pop_first().or_else(|| left.first().copied()) {
        left.remove(&next);
        order.push(next);
        for &follower in &followers[next] {
            waits_for[follower] -= 1;
            free.extend((waits_for[follower] == 0 && left.contains(&follower)).then_some(follower));
        }
    }
    order
}

/// What is wrong with one of some mods that are in order.
pub(crate) fn problems(mods: &[&Package], at: usize) -> Vec<Diagnostic> {
    let (own, mut found) = (mods[at], Vec::new());
    if own.role == Role::Library {
        let error = found.push_mut(problem(own.span, format!("`{}` is a library, and is given as a mod", own.name)));
        error.help("`use` it in the game's `manifest.kdl`");
    } else if own.role == Role::Mod && mods[..at].iter().any(|other| other.name == own.name) {
        found.push(problem(own.span, format!("there are two mods called `{}`", own.name)));
    }
    for need in &own.needs {
        match mods.iter().find(|other| other.role == Role::Mod && other.name == need.name) {
            Some(other) => found.extend(need.refuses(other)),
            None => {
                let error = found.push_mut(problem(
                    need.span,
                    format!("`{}` needs the mod `{}`, which is not there", own.name, need.name),
                ));
                error.help(
                    "give it with `--mod` too, or switch it on in the game; for a library, write `use NAME \"path\"`",
                );
            }
        }
    }
    if let Some(other) = mods[at + 1..].iter().find(|other| must_precede(other, own)) {
        let error = found
            .push_mut(problem(own.span, format!("`{}` must come both before and after `{}`", own.name, other.name)));
        error.help("their `needs`, `after` and `before` go round in a cycle");
    }
    found
}
