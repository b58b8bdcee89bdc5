//! `may-fail`: a clip, bone or morph that code names must be one of its entity's.

mod anywhere;

pub(super) use anywhere::RigNames;

use lindwurm_base::words::printable;
use lindwurm_base::{Code, Diagnostic, Place};
use lindwurm_program::code::{Assumption, RigHolder, RigName};
use lindwurm_program::{Blueprint, Class};

use super::Site;

pub(super) fn concerns(class: &Class) -> bool {
    let mut assumptions = class.behaviour.functions().into_iter().flat_map(|function| &function.effects.assumptions);
    assumptions.any(|(it, _)| matches!(it, Assumption::Rig { .. }))
}

/// `None` if the markup here does not tell, as when a subclass is to give the mesh.
fn names_of(site: &Site, entity: &Blueprint, kind: RigName) -> Option<Vec<String>> {
    Some(super::worlds::Skeleton::of(site, entity)?.names(kind)).filter(|known| !known.is_empty())
}

pub(super) fn check(site: &mut Site) {
    for function in site.object.class.behaviour.functions() {
        for (assumption, span) in &function.effects.assumptions {
            let Assumption::Rig { from, parts, kind, name } = assumption else { continue };
            let mut chain: Vec<_> = match *from {
                RigHolder::Own(up) => site
                    .holders
                    .iter()
                    .chain([site.object])
                    .take((site.holders.len() + 1).saturating_sub(up))
                    .cloned()
                    .collect(),
                // A subclass may have another mesh.
                RigHolder::Any(class) if site.program.subclasses([class]).len() > 1 => continue,
                RigHolder::Any(class) => Blueprint::of_class(site.program, class).into_iter().collect(),
            };
            let is_reached = parts.iter().all(|&slot| {
                let inner = chain.last().and_then(|holder| holder.parts().into_iter().nth(slot as usize)?.blueprint);
                inner.map(|inner| chain.push(inner)).is_some()
            });
            if let ([.., entity, _], true) = (&chain[..], is_reached)
                && let Some(known) =
                    names_of(site, entity, *kind).filter(|known| known.iter().all(|clip| **clip != **name))
            {
                site.found.push(unknown(
                    *kind,
                    name,
                    function.anchor.at(*span),
                    known.iter().map(String::as_str).collect(),
                ));
            }
        }
    }
}

fn unknown(kind: RigName, name: &str, place: Place, known: Vec<&str>) -> Diagnostic {
    let noun = match kind {
        RigName::Clip => "clip",
        RigName::Bone => "bone",
        RigName::Morph => "morph",
    };
    let mut warning = Diagnostic::new(Code::MayFail, place, format!("there is no {noun} `{}`", printable(name)));
    warning.suggest_or_list(name, known);
    warning
}
