//! What markup asks of the files of other programs. Such a file is compiled as any other, once for each request.

use std::collections::BTreeMap;
use std::sync::Arc;

use lindwurm_base::Name;
use lindwurm_import::{Format, Translation, hidden_class};
use lindwurm_syntax::{Node, Scalar};
use lindwurm_vfs::Origin;

use crate::db::{Db, File, query};
use crate::files::{Summary, parse};
use crate::keyword::{self, children_called};
use crate::paths::{FileLookup, PathTable};
use crate::replace::Replacements;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Request {
    pub role: Role,
    /// Of the markup that asks.
    pub namespace: Option<Name>,
}

/// Names are as they are written.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Role {
    Records {
        class: String,
        sheet: Option<String>,
    },
    Scene {
        class: String,
        base: Option<String>,
    },
    /// `language` has no namespace, and is empty for an object without a name.
    Texts {
        language: String,
        columns: Vec<String>,
        sheet: Option<String>,
    },
}

/// All that is asked of one file.
#[derive(Clone, PartialEq)]
pub(crate) struct Import {
    /// That of the first markup that asks, so a mod that replaces the file does not rename what is in it.
    pub origin: Option<Origin>,
    pub requests: Vec<Request>,
}

pub(crate) fn value_of<'t>(node: Node<'t>, keyword: &'static str) -> Option<Scalar<'t>> {
    children_called(node, keyword).next()?.arguments().next()
}

/// A class's `from`, unless that may be the value of an inherited field.
pub(crate) fn scene_file(class: Node<'_>) -> Option<Scalar<'_>> {
    value_of(class, "from").filter(|file| {
        value_of(class, "extends").is_none() || Format::of(file.text()).is_some_and(Format::holds_a_scene)
    })
}

/// The class that a class with a [`scene_file`] extends.
pub(crate) fn class_in_file(class: Name) -> Name {
    Name::new(&hidden_class(class.as_str()))
}

/// What a top-level node asks of a file, with that file's path as it is written.
pub(crate) fn asked_by(root: Node<'_>) -> Option<(Scalar<'_>, Role)> {
    let text = |keyword| value_of(root, keyword).map(|value| value.text().to_owned());
    let name = || {
        if root.is_object() { root.object_name() } else { keyword::name_of(root) }.map(|name| name.text().to_owned())
    };
    let fitting = |file: Option<_>, fits: fn(Format) -> bool| {
        file.filter(|file: &Scalar| Format::of(file.text()).is_some_and(fits))
    };
    if !root.is_object() && root.is("records") {
        let class = keyword::first_argument(root, "class")?.text().to_owned();
        Some((fitting(value_of(root, "from"), Format::holds_records)?, Role::Records { class, sheet: text("sheet") }))
    } else if let Some(file) =
        fitting(value_of(root, "from"), Format::holds_a_scene).filter(|_| !root.is_object() && root.is("class"))
    {
        Some((file, Role::Scene { class: name()?, base: text("extends") }))
    } else {
        let file = fitting(value_of(root, "file"), Format::holds_texts)?;
        let language = name().unwrap_or_default().rsplit("::").next()?.to_owned();
        let columns = text("column")
            .map_or_else(|| [language.clone()].into_iter().chain(text("name")).collect(), |column| vec![column]);
        Some((file, Role::Texts { language, columns, sheet: text("sheet") }))
    }
}

/// The files that markup asks for. The summaries come in order of path.
pub(crate) fn wanted<'a>(
    files: impl Iterator<Item = (File, &'a Summary)>,
    paths: &PathTable,
) -> BTreeMap<Name, Import> {
    let mut files: Vec<_> =
        files.filter(|(_, summary)| !summary.imports.is_empty() || !summary.replaces.is_empty()).collect();
    files.sort_by_key(|(_, summary)| summary.origin.as_ref().map_or(0, |origin| origin.layer));
    let (replacements, mut wanted) = (Replacements::of(&files), BTreeMap::<Name, Import>::new());
    for (_, summary) in files {
        let (layer, own_path) = summary.whereabouts();
        for (written, request) in summary.imports.iter().filter(|_| !replacements.hides(layer, own_path)) {
            let (FileLookup::Found(path) | FileLookup::WrongCase(path)) = paths.find(summary.path.as_str(), written)
            else {
                continue;
            };
            let origin = summary.origin.clone().map(|origin| Origin { hides: None, ..origin });
            let requests = &mut wanted.entry(path).or_insert(Import { origin, requests: Vec::new() }).requests;
            if !requests.contains(request) {
                requests.push(request.clone());
            }
        }
    }
    wanted
}

query! {
    /// Each Language's texts in a file.
    pub(crate) fn translations(db, path) -> Vec<(String, Arc<Translation>)> {
        imported(db, path).map_or(Vec::new(), |file| parse(db, file).translations.clone())
    }
}

fn imported(db: &dyn Db, path: Name) -> Option<File> {
    db.workspace().index(db).imported.get(&path).copied()
}

#[cfg(test)]
mod tests {
    use lindwurm_base::Anchor;
    use lindwurm_syntax::Dialect;

    use super::*;

    #[test]
    fn a_field_called_from_names_no_file() {
        let asks =
            |text| asked_by(lindwurm_syntax::parse(Dialect::Kdl, text, Anchor::Nowhere).items[0].tree.root()).is_some();
        assert_eq!(
            ["class Fade extends=Tween from=0", "class Keep extends=Level from=\"keep.GLB\""].map(asks),
            [false, true]
        );
    }
}
