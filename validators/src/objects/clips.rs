//! `may-fail`: a clip that code names must be one of its Animator's.

use lindwurm_base::words::printable;
use lindwurm_base::{Code, Diagnostic, native};
use lindwurm_program::code::Assumption;
use lindwurm_program::{Blueprint, Class, Value};

use super::Site;

pub(super) fn concerns(class: &Class) -> bool {
    let mut assumptions = class.behaviour.functions().into_iter().flat_map(|function| &function.effects.assumptions);
    assumptions.any(|(it, _)| matches!(it, Assumption::Clip { .. }))
}

/// `None` if the markup here does not tell, as when a subclass is to give the mesh.
fn clips_of(site: &Site, entity: &Blueprint, animator: &Blueprint) -> Option<Vec<String>> {
    let [Value::Map(runs), Value::Map(sequences)] =
        [native!("clips"), native!("sequences")].map(|field| animator.value(field))
    else {
        return None;
    };
    let mesh = super::worlds::mesh_of(site, entity);
    let of_rig = mesh.iter().filter_map(|mesh| mesh.rig()).flat_map(|rig| rig.clips()).map(|clip| clip.name.as_str());
    let known: Vec<_> =
        runs.iter().chain(&*sequences).filter_map(|(name, _)| name.as_str()).chain(of_rig).map(str::to_owned).collect();
    (!known.is_empty() && !entity.class.is_abstract).then_some(known)
}

pub(super) fn check(site: &mut Site) {
    for function in site.object.class.behaviour.functions() {
        for (assumption, span) in &function.effects.assumptions {
            let Assumption::Clip { up, parts, name } = assumption else { continue };
            let mut chain: Vec<_> = site.holders.iter().chain([site.object]).cloned().collect();
            chain.truncate(chain.len().saturating_sub(*up));
            let is_reached = parts.iter().all(|&slot| {
                let inner = chain.last().and_then(|holder| holder.parts().into_iter().nth(slot as usize)?.blueprint);
                inner.map(|inner| chain.push(inner)).is_some()
            });
            if let ([.., entity, animator], true) = (&chain[..], is_reached)
                && let Some(known) =
                    clips_of(site, entity, animator).filter(|known| known.iter().all(|clip| **clip != **name))
            {
                let warning = Diagnostic::new(
                    Code::MayFail,
                    function.anchor.at(*span),
                    format!("there is no clip `{}`", printable(name)),
                );
                site.found.push_mut(warning).suggest_or_list(name, known.iter().map(String::as_str));
            }
        }
    }
}
