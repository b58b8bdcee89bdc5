//! The project-wide namespace.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use lindwurm_base::{Anchor, ItemId, Name, Place, name, native};
use lindwurm_program::keys;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::db::{Db, File, ItemKey, query};
use crate::files::{Kind, Source, Summary, own_source, source};
use crate::outline::lineage;
use crate::patch::means_the_game;
use crate::replace::Replacements;
use crate::viewpoint::Viewpoint;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Definition {
    pub file: File,
    pub id: ItemId,
    pub kind: Kind,
    /// 0 for the game, and from 1 for its mods.
    pub layer: usize,
}

impl Definition {
    pub fn name(self) -> Name {
        self.id.name
    }

    pub fn source(self, db: &dyn Db) -> Option<&Source> {
        source(db, ItemKey::new(db, self.file, self.id)).as_ref()
    }

    /// As written, without patches.
    pub fn own_source(self, db: &dyn Db) -> Option<&Source> {
        own_source(db, ItemKey::new(db, self.file, self.id)).as_ref()
    }

    /// Where its name stands. Only diagnostics may ask: the answer changes with every edit of the item.
    pub fn place(self, db: &dyn Db) -> Place {
        Anchor::Item(self.id).at(self.source(db).map(Source::name_span).unwrap_or_default())
    }
}

type Sorted = Vec<(Name, Kind)>;

#[derive(Default)]
pub(crate) struct Index {
    /// Of several, the first counts; the others are duplicates, or a library function's overloads.
    names: FxHashMap<Name, Vec<Definition>>,
    /// Top-level objects by their class as written.
    objects: BTreeMap<(Name, Viewpoint), Vec<Name>>,
    /// Of the files that have a namespace.
    pub viewpoints: FxHashMap<Name, Viewpoint>,
    /// For each name without its namespace, the first that has one.
    pub qualified: FxHashMap<&'static str, Name>,
    /// By the item that they change, in the order of their mods. Those of the Game go by `game`.
    pub patches: FxHashMap<Name, Vec<Definition>>,
    pub replacements: Replacements,
    /// The files of other programs.
    pub imported: FxHashMap<Name, File>,
    lost_words: FxHashSet<Name>,
    /// The engine's names and the project's, made when a suggestion first needs them.
    sorted: OnceLock<(Sorted, Sorted)>,
}

impl Index {
    /// The files come in order of path.
    pub fn of<'a>(files: impl Iterator<Item = (File, &'a Summary)>) -> Self {
        let layer = |summary: &Summary| summary.origin.as_ref().map_or(0, |origin| origin.layer);
        let mut files: Vec<_> = files.collect();
        files.sort_by_key(|(_, summary)| layer(summary));
        let (mut index, mut patches) = (Self { replacements: Replacements::of(&files), ..Self::default() }, Vec::new());
        for &(file, summary) in &files {
            let viewpoint = Viewpoint::of_origin(summary.path, summary.origin.as_ref());
            index.viewpoints.extend(viewpoint.namespace().map(|_| (summary.path, viewpoint)));
            index.imported.extend(summary.is_imported.then_some((summary.path, file)));
            let (own_layer, path) = summary.whereabouts();
            if index.replacements.hides(own_layer, path) {
                continue;
            }
            for heading in &summary.headings {
                let definition = Definition { file, id: heading.id, kind: heading.kind, layer: layer(summary) };
                for &name in heading.aliases.iter().chain([&heading.id.name]) {
                    index.names.entry(name).or_default().push(definition);
                    if viewpoint.namespace().is_some() && keys::unqualified(name) != name.bare() {
                        index
                            .qualified
                            .entry(keys::unqualified(name))
                            .and_modify(|first| *first = name.min(*first))
                            .or_insert(name);
                    }
                }
                match (heading.class, heading.kind) {
                    (Some(class), Kind::Object) => {
                        index.objects.entry((class, viewpoint)).or_default().push(heading.id.name);
                    }
                    (Some(target), Kind::Patch) => patches.push((target, viewpoint, definition)),
                    _ => {}
                }
            }
            index.lost_words.extend(&summary.lost_words);
        }
        for (written, viewpoint, patch) in patches {
            let named = viewpoint.meanings(written).find_map(|name| index.names.get(&name)).map(|all| all[0].name());
            let target = named.or(means_the_game(written).then_some(name!("game")));
            if let Some(target) = target {
                index.patches.entry(target).or_default().push(patch);
            }
        }
        index
    }

    /// The engine's names and the project's.
    pub fn sorted(&self) -> &(Sorted, Sorted) {
        self.sorted.get_or_init(|| {
            let visible = |name: &Name| !keys::is_tagged(*name) && !name.bare().starts_with("operator_");
            let mut names: Vec<_> =
                self.names.iter().filter(|(name, _)| visible(name)).map(|(name, all)| (*name, all[0].kind)).collect();
            names.sort_by_cached_key(|(name, _)| name.as_str());
            names.into_iter().partition(|(name, _)| name.is_native())
        })
    }

    /// Names of these kinds, for suggestions. In a very large project these are the engine's and those that sort near
    /// `written`, so that a mistake in every item does not cost a look at every name for each.
    pub fn names_near(&self, written: &str, wanted: impl Fn(Kind) -> bool) -> Vec<Name> {
        const REACH: usize = 1000;
        const REACH_IN_VERY_LARGE: usize = 50;
        let (native, own) = self.sorted();
        let reach = if own.len() > REACH { REACH_IN_VERY_LARGE } else { REACH };
        let at = own.partition_point(|(name, _)| name.as_str() < written);
        let near = &own[at.saturating_sub(reach)..own.len().min(at + reach)];
        near.iter().chain(native).filter(|(_, kind)| wanted(*kind)).map(|(name, _)| *name).collect()
    }
}

query! {
    /// Everything declared under exactly this name.
    pub(crate) fn definitions(db, name) -> Vec<Definition> {
        db.workspace().index(db).names.get(&name).cloned().unwrap_or_default()
    }
}

pub(crate) fn definition(db: &dyn Db, name: Name) -> Option<Definition> {
    definitions(db, name).first().copied()
}

/// Whether a syntax error may hide a declaration of this name, so that its being unknown is no news.
pub(crate) fn may_be_lost(db: &dyn Db, name: Name) -> bool {
    db.workspace().index(db).lost_words.contains(&name)
}

query! {
    /// The top-level objects of a class and its subclasses, in order of name.
    pub(crate) fn objects_of(db, class) -> Vec<Name> {
        let is_wanted = |(written, viewpoint): (Name, Viewpoint)| viewpoint.find(db, written).is_some_and(|found| lineage(db, found.name()).classes.contains(&class));
        let by_class = db.workspace().index(db).objects.iter();
        let mut names: Vec<Name> = by_class.filter(|(written, _)| is_wanted(**written)).flat_map(|(_, names)| names.clone()).collect();
        names.sort_unstable();
        names
    }
}

pub(crate) fn game(db: &dyn Db) -> Option<Name> {
    objects_of(db, native!("Game")).first().copied()
}

query! {
    /// The project's class whose `was=` lists this name.
    pub(crate) fn class_once_called(db, former) -> Option<Name> {
        let classes = db.workspace().index(db).sorted().1.iter().filter(|(_, kind)| *kind == Kind::Class);
        classes.map(|&(name, _)| name).find(|&name| {
            let Some(Source::Markup(tree)) = definition(db, name).and_then(|found| found.source(db)) else { return false };
            crate::former::words(tree.root()).any(|(word, _)| word == former.as_str())
        })
    }
}
