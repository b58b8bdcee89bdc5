//! A mod's `replace "path"`, without which its markup and script hide no file of the game's.

use lindwurm_base::{Anchor, Code, Diagnostic, Name, Span};
use lindwurm_vfs::{Hidden, Origin};
use rustc_hash::FxHashMap;

use crate::db::{Db, File};
use crate::files::{Parsed, Summary};

/// Which layers have each file, and which replace it. The game is layer 0.
#[derive(Default)]
pub(crate) struct Replacements {
    holders: FxHashMap<Name, Vec<Holder>>,
    /// The last layer that does.
    replaced_by: FxHashMap<Name, usize>,
}

#[derive(Clone)]
struct Holder {
    layer: usize,
    mod_name: Option<String>,
}

/// A file's layer, and its path there.
pub(crate) fn whereabouts(name: Name, origin: Option<&Origin>) -> (usize, Name) {
    origin.map_or((0, name), |origin| (origin.layer, Name::new(&origin.path)))
}

impl Replacements {
    /// The files come in order of layer.
    pub fn of(files: &[(File, &Summary)]) -> Self {
        let mut all = Self::default();
        if files.iter().all(|(_, summary)| summary.origin.is_none()) {
            return all;
        }
        // What a replaced file would replace stays.
        for (_, summary) in files.iter().rev() {
            let (layer, path) = summary.whereabouts();
            for &replaced in summary.replaces.iter().filter(|_| !all.hides(layer, path)).collect::<Vec<_>>() {
                all.replaced_by.entry(replaced).or_insert(layer);
            }
            let holders = all.holders.entry(path).or_default();
            holders.push(Holder { layer, mod_name: summary.origin.as_ref().map(|origin| origin.mod_name.clone()) });
            if summary.origin.as_ref().is_some_and(|origin| origin.hides.is_some()) {
                holders.push(Holder { layer: 0, mod_name: None });
            }
        }
        all
    }

    pub fn hides(&self, layer: usize, path: Name) -> bool {
        self.replaced_by.get(&path).is_some_and(|&by| by > layer)
    }

    fn earlier(&self, layer: usize, path: Name) -> impl Iterator<Item = &Holder> {
        self.holders.get(&path).into_iter().flatten().filter(move |holder| holder.layer < layer)
    }
}

/// What is wrong with the `replace` lines of a mod's file, or with its having none.
pub(crate) fn check(db: &dyn Db, file: File, parsed: &Parsed) -> Vec<Diagnostic> {
    let Some(origin) = file.origin(db).as_ref().filter(|origin| origin.is_a_mod()) else { return Vec::new() };
    let (all, anchor) = (&db.workspace().index(db).replacements, Anchor::File(file.path(db)));
    let ((layer, own), mut found) = (whereabouts(file.path(db), Some(origin)), Vec::new());
    for &(path, span) in &parsed.replaces {
        if all.earlier(layer, path).next().is_none() {
            let message = format!("there is no markup or script file `{path}` to replace");
            let error = found.push_mut(Diagnostic::new(Code::MissingFile, anchor.at(span), message));
            let mut known: Vec<_> = all
                .holders
                .keys()
                .filter(|&&it| all.earlier(layer, it).next().is_some())
                .map(|it| it.as_str())
                .collect();
            known.sort_unstable();
            if !error.suggest(path.as_str(), known) {
                error.help(
                    "give its path from the game's root; any other kind of file is replaced by one of the same path",
                );
            }
        } else if let Some(loser) = all.earlier(layer, path).find_map(|holder| holder.mod_name.as_ref()) {
            let message = format!("the mods `{loser}` and `{}` both have the file `{path}`", origin.mod_name);
            found.push_mut(Diagnostic::new(Code::ModConflict, anchor.at(span), message)).help(format!(
                "that of `{}` counts; to let the other win, give the two mods in the other order",
                origin.mod_name
            ));
        }
    }
    let is_announced = all.replaced_by.get(&own).is_some_and(|&by| by >= layer);
    if is_announced || parsed.garbled || all.earlier(layer, own).next().is_none() {
        return found;
    }
    let (code, message) = match &origin.hides {
        Some(Hidden::Games) => {
            (Code::DuplicateName, format!("the game has a `{own}` too, and markup goes by that path"))
        }
        Some(Hidden::Mods(name)) => {
            (Code::DuplicateName, format!("the mod `{name}` has a `{own}` too, and markup goes by that path"))
        }
        None if parsed.items.is_empty()
            && parsed.replaces.is_empty()
            && !lindwurm_vfs::MANIFESTS.contains(&origin.path.as_str()) =>
        {
            (Code::NoEffect, format!("this empty file does not hide the other `{own}`"))
        }
        None => return found,
    };
    found.push_mut(Diagnostic::new(code, anchor.at(Span::default()), message)).help(advice(own));
    found
}

pub(crate) fn advice(path: Name) -> String {
    format!(
        "to take the other file's place, write `replace \"{path}\"` at the top of any of the mod's markup; else rename this one"
    )
}
