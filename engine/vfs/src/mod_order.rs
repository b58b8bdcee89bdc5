//! The order of mods, and what each needs of the others.

use lindwurm_base::Diagnostic;

use crate::package::problem;
use crate::{Package, Role};

fn must_precede(earlier: &Package, later: &Package) -> bool {
    let names = |needs: &[crate::package::Need], other: &Package| {
        other.role == Role::Mod && needs.iter().any(|need| need.name == other.name)
    };
    names(&later.needs, earlier) || names(&later.after, earlier) || names(&earlier.before, later)
}

/// Their indexes, as they were given wherever their manifests allow.
pub(crate) fn sorted(mods: &[&Package]) -> Vec<usize> {
    let (mut left, mut order): (Vec<usize>, _) = ((0..mods.len()).collect(), Vec::new());
    while !left.is_empty() {
        let is_free = |&own: &usize| left.iter().all(|&other| other == own || !must_precede(mods[other], mods[own]));
        order.push(left.remove(left.iter().position(is_free).unwrap_or(0)));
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
