//! Where code does not show which entity it names a clip, bone or morph of, the project must at least have one so named.

use std::collections::BTreeMap;

use lindwurm_base::{Diagnostic, Name, native};
use lindwurm_program::code::{Assumption, RigName};
use lindwurm_program::{Item, Template, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Content;

type Named = (RigName, String);

#[derive(Default)]
struct Verdict {
    /// The items that have the names.
    witnesses: Vec<Name>,
    warnings: Vec<Diagnostic>,
}

#[derive(Default)]
pub(in crate::objects) struct RigNames {
    /// Of each item whose code has such names.
    verdicts: BTreeMap<Name, Verdict>,
    /// Each name with an item that had it when the whole project was last looked through.
    known: FxHashMap<Named, Name>,
}

fn clips_in(content: Content, template: &Template, found: &mut Vec<Named>) {
    for setting in template.settings.iter().filter(|it| [native!("clips"), native!("sequences")].contains(&it.field)) {
        match (setting.members.first(), &setting.value) {
            (Some(entry), _) => found.push((RigName::Clip, entry.as_str().to_owned())),
            (None, Value::Map(entries)) => {
                found.extend(entries.iter().filter_map(|(key, _)| Some((RigName::Clip, key.as_str()?.to_owned()))));
            }
            _ => {}
        }
    }
    for part in &template.parts {
        let blend = part.name.filter(|_| content.program.is_a(part.class, native!("BlendSpace")));
        found.extend(blend.map(|name| (RigName::Clip, name.bare().to_owned())));
        clips_in(content, &part.template, found);
    }
}

fn names_in(content: Content, item: &Item) -> Vec<Named> {
    let (Content { program, assets, .. }, mut found) = (content, Vec::new());
    let templates = item.classes.iter().map(|class| &class.template).chain(item.object().map(|it| &it.template));
    templates.for_each(|template| clips_in(content, template, &mut found));
    let is_a_mesh = item.object().is_some_and(|object| program.is_a(object.class, native!("Mesh")));
    let mesh = is_a_mesh.then(|| assets.skeleton(program, item.name)).flatten();
    if let Some(rig) = mesh.as_ref().and_then(|mesh| mesh.rig()) {
        found.extend(rig.clips.iter().map(|clip| (RigName::Clip, clip.name.clone())));
        found.extend(rig.joint_names().map(|bone| (RigName::Bone, bone.to_owned())));
        found.extend(rig.morph_names.iter().map(|morph| (RigName::Morph, morph.clone())));
        let file = super::super::worlds::file_name(program, item.name).filter(|_| rig.clips.len() == 1);
        found.extend(file.map(|file| (RigName::Clip, file)));
    }
    found
}

impl RigNames {
    /// `due` have been edited, and `affected` are those with all that is made of them.
    pub fn update(&mut self, content: Content, due: &[Name], affected: &[Name], has_new_assets: bool) {
        let affected: FxHashSet<_> = affected.iter().chain(due).collect();
        let is_stale = |(_, verdict): &(&Name, &Verdict)| {
            let Verdict { witnesses, warnings } = verdict;
            has_new_assets
                || witnesses.is_empty()
                || !warnings.is_empty()
                || witnesses.iter().any(|it| affected.contains(it))
        };
        let stale: FxHashSet<Name> =
            self.verdicts.iter().filter(is_stale).map(|(name, _)| name).chain(due).copied().collect();
        let mut is_fresh = false;
        for name in stale {
            // A library may name clips for classes that this game does not use.
            let item = content.program.item(name).filter(|item| !crate::is_of_a_library(item));
            match item.and_then(|item| self.judge(content, item, &mut is_fresh)) {
                Some(verdict) => self.verdicts.insert(name, verdict),
                None => self.verdicts.remove(&name),
            };
        }
    }

    /// `is_fresh` says that `known` is of the present program.
    fn witness(&mut self, content: Content, named: &Named, is_fresh: &mut bool) -> Option<Name> {
        let has_it = |&item: &Name| content.program.item(item).is_some_and(|it| names_in(content, it).contains(named));
        if !*is_fresh && !self.known.get(named).is_some_and(has_it) {
            let items = content.program.unordered_items();
            self.known = items.flat_map(|item| names_in(content, item).into_iter().map(|it| (it, item.name))).collect();
            *is_fresh = true;
        }
        self.known.get(named).copied()
    }

    fn judge(&mut self, content: Content, item: &Item, is_fresh: &mut bool) -> Option<Verdict> {
        let mut verdict = None;
        for function in item.functions().into_iter().filter(|it| it.anchor == item.anchor && !it.anchor.is_native()) {
            for (assumption, span) in &function.effects.assumptions {
                let Assumption::Rig { kind, name, .. } = assumption else { continue };
                let Verdict { witnesses, warnings } = verdict.get_or_insert_default();
                if let Some(witness) = self.witness(content, &(*kind, name.to_string()), is_fresh) {
                    witnesses.push(witness);
                    continue;
                }
                let mut known: Vec<_> = self.known.keys().filter(|it| it.0 == *kind).map(|it| it.1.as_str()).collect();
                known.sort_unstable();
                // With none at all, the meshes are yet to come, and any name may be right.
                if !known.is_empty() {
                    warnings.push(super::unknown(*kind, name, function.anchor.at(*span), known));
                }
            }
        }
        verdict
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.verdicts.values().flat_map(|verdict| &verdict.warnings)
    }
}
