//! A mod's `patch`. It is merged into the syntax of the item that it changes, so every later pass sees one class.
//!
//! The patch's spans are moved to beyond the end of the item's own, and a [`Layer`] says where each patch begins. So
//! a span still tells in which file and mod something was written.

mod merge;

use std::sync::Arc;

use lindwurm_base::words::shortened;
use lindwurm_base::{Anchor, Code, ItemId, MAX_NESTING, Name, Place, Span, name, native};
use lindwurm_import::yarn::is_yarn;
use lindwurm_syntax::{Graft, Node, Tree};

use self::merge::Merger;
use crate::context::Context;
use crate::db::{Db, query};
use crate::editor::Wanted;
use crate::files::{Kind, Source};
use crate::index::{Definition, definition};
use crate::keyword;
use crate::viewpoint::Viewpoint;

/// One patch within the item that it changes.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    /// What was added to its spans.
    pub start: u32,
    pub patch: ItemId,
    pub mod_name: Name,
    /// If not, the game or a library patches a library.
    pub is_a_mods: bool,
}

impl Layer {
    /// Where a place in a patched item was written.
    pub fn settle(layers: &[Self], place: Place) -> Place {
        let layer = layers.iter().rfind(|layer| layer.start <= place.span.start);
        layer.map_or(place, |layer| Anchor::Item(layer.patch).at(place.span.relative_to(layer.start)))
    }
}

#[derive(PartialEq)]
pub(crate) struct Patched {
    pub tree: Arc<Tree>,
    pub layers: Vec<Layer>,
    /// The names in each `remove` that has dropped something from the item itself.
    pub spent: Vec<Span>,
    /// Names in patches that are not in the merged tree, each with the name there that it repeats.
    pub echoes: Vec<(Span, Span)>,
    overridden: Vec<Overridden>,
}

/// A handler that a patch has replaced, or something said of a part that it has removed.
#[derive(PartialEq)]
struct Overridden {
    /// What both do, as a message says it.
    deed: String,
    old: Span,
    new: Span,
}

query! {
    /// The patches that name an item, in the order of their mods.
    fn patches_of(db, name) -> Vec<Definition> {
        db.workspace().index(db).patches.get(&name).cloned().unwrap_or_default()
    }
}

query! {
    /// A class and its bases. Patches cannot change those, and asking `lineage` would lead back to the patches.
    fn bases(db, class) -> Vec<Name> {
        let base = |&class: &Name| {
            let found = definition(db, class)?;
            let Source::Markup(tree) = found.own_source(db)? else { return None };
            let Some(written) = crate::imports::value_of(tree.root(), "extends") else {
                return crate::imports::scene_file(tree.root()).map(|_| native!("Entity"));
            };
            Viewpoint::of_file(db, Some(found.id.file)).find(db, Name::new(written.text())).map(Definition::name)
        };
        std::iter::successors(Some(class), base).take(MAX_NESTING + 1).collect()
    }
}

/// The class that an object's first line names, and its bases. The last of the viewpoints that knows it counts.
fn classes_of<'db>(db: &'db dyn Db, object: Node, viewpoints: &[Viewpoint]) -> &'db [Name] {
    let class = object
        .object_class()
        .and_then(|class| viewpoints.iter().rev().find_map(|it| it.find(db, Name::new(class.text()))));
    class.map_or(&[], |class| bases(db, class.name()))
}

/// The Game seldom has a name, so a patch calls it `game` or `Game`.
pub(crate) fn means_the_game(written: Name) -> bool {
    written == name!("game") || written == name!("Game")
}

query! {
    fn patched(db, name) -> Option<Patched> {
        let (mut patches, of_game) = (patches_of(db, name).clone(), patches_of(db, name!("game")));
        if patches.is_empty() && of_game.is_empty() || name.is_native() {
            return None;
        }
        let found = definition(db, name).filter(|found| matches!(found.kind, Kind::Class | Kind::Object | Kind::Enum))?;
        let viewpoint = Viewpoint::of_file(db, Some(found.id.file));
        let Source::Markup(tree) = found.own_source(db)? else { return None };
        if name != name!("game") && found.kind == Kind::Object && classes_of(db, tree.root(), &[viewpoint]).contains(&native!("Game")) {
            patches.extend(of_game);
            patches.sort_by_key(|patch| patch.layer);
        }
        let (mut graft, mut merger) = (Graft::of(tree.root(), 0), Merger::new(db, viewpoint));
        let (mut layers, mut start) = (Vec::new(), tree.root().span().end + 1);
        for patch in patches.into_iter().filter(|patch| patch.layer >= found.layer) {
            let Some(Source::Markup(tree)) = patch.own_source(db) else { continue };
            let author = patch.file.origin(db).as_ref().map_or("the game", |origin| &origin.mod_name);
            merger.viewpoints.push(Viewpoint::of_file(db, Some(patch.id.file)));
            let Some(end) = start.checked_add(tree.root().span().end + 1) else { break };
            let mut own = Graft::of(tree.root(), start);
            if is_yarn(patch.id.file.as_str()) {
                merge::drop_known_fields(&graft, &mut own);
            }
            merger.merge(&mut graft, own);
            layers.push(Layer { start, patch: patch.id, mod_name: Name::new(author), is_a_mods: patch.layer > 0 });
            start = end;
        }
        (!layers.is_empty()).then(|| Patched { tree: graft.to_tree().into(), layers, spent: merger.spent, echoes: merger.echoes, overridden: merger.overridden })
    }
}

pub(crate) fn patched_item(db: &dyn Db, id: ItemId) -> Option<&Patched> {
    patched(db, id.name).as_ref().filter(|_| definition(db, id.name).is_some_and(|first| first.id == id))
}

/// The item that a patch names, whether or not it can be patched.
pub(crate) fn target(db: &dyn Db, file: Name, written: Name) -> Option<Definition> {
    let viewpoint = Viewpoint::of_file(db, Some(file));
    let game = || definition(db, crate::index::game(db).filter(|_| means_the_game(written))?);
    viewpoint.find_own(db, written).or_else(game).or_else(|| viewpoint.find(db, written))
}

/// Reports what is wrong with a patch's first line. Its body is checked as part of what it changes.
pub(crate) fn check(cx: &mut Context, patch: Definition, node: Node) -> Option<()> {
    let (db, written) = (cx.db, node.arguments().next()?);
    let (name, span, shown) = (Name::new(written.text()), written.span(), shortened(written.text()));
    cx.mention_keyword(node.name().span(), "patch");
    cx.want(written.text(), || Wanted::Patchable);
    if let Some(extra) = node.arguments().nth(1) {
        cx.report(Code::BadKeyword, extra.span(), "a patch takes only a name by position")
            .help("give its values in a block, or as `field=value`; an enum's new words go in a block too, each on its own line");
    }
    for child in node.children().filter(|child| keyword::which(*child, &merge::UNPATCHABLE).is_some()) {
        cx.report(Code::Misplaced, child.name().span(), format!("a patch cannot change `{}`", child.name().text()))
            .help("to change that, `replace` the file that declares it");
    }
    for variable in node.children().filter_map(keyword::name_of).filter(|_| is_yarn(patch.id.file.as_str())) {
        if cx.member(native!("Game"), Name::new(variable.text())).native.is_some() {
            let message = format!("every Game has a `{}`, so no variable can be called that", variable.text());
            cx.report(Code::DuplicateName, variable.span(), message).help("give the variable another name");
        }
    }
    let Some(found) = target(db, patch.id.file, name) else {
        let known = cx.known_names(written.text(), |kind| matches!(kind, Kind::Class | Kind::Object));
        let error =
            cx.unknown(Code::UnknownName, name, span, format!("there is no class or object `{shown}` to patch"));
        if !error.suggest(written.text(), known) {
            error.help("a patch names what stands at the top of a file; reach a part from there, as in `patch meadow { boss.health 9 }`");
        }
        return None;
    };
    cx.mention_item(span, found.name());
    let (message, help) = match found.kind {
        Kind::Broken => return None,
        _ if found.name().is_native() => (
            format!("`{shown}` is the engine's, and cannot be patched"),
            "patch the game's own classes or objects".into(),
        ),
        Kind::Class | Kind::Object | Kind::Enum if found.layer > patch.layer => {
            let later = &found.file.origin(db).as_ref()?.mod_name;
            (format!("`{shown}` comes from the later mod `{later}`"), format!("give `{later}` before this mod"))
        }
        Kind::Class | Kind::Object => return None,
        Kind::Enum if matches!(found.own_source(db), Some(Source::Markup(_))) => return None,
        Kind::Enum => (
            format!("`{shown}` is declared in script; only an enum in markup can be added to"),
            format!("declare it as `enum {shown} …` in markup"),
        ),
        kind => (
            format!("`{shown}` is {}; only classes, objects and enums can be patched", kind.noun()),
            format!("to change it, write `replace \"{}\"` and declare all of that file anew", found.id.file),
        ),
    };
    cx.report(Code::Misplaced, span, message).help(help);
    None
}

impl<'db> Context<'db> {
    pub fn patched(&self) -> Option<&'db Patched> {
        let Anchor::Item(id) = self.anchor else { return None };
        patched_item(self.db, id)
    }

    /// 0 for what the item itself says, and from 1 for its patches.
    pub fn layer_at(&self, span: Span) -> usize {
        self.patched().map_or(0, |patched| patched.layers.partition_point(|layer| layer.start <= span.start))
    }

    fn patch_at(&self, span: Span) -> Option<&'db Layer> {
        self.patched()?.layers.get(self.layer_at(span).checked_sub(1)?)
    }

    /// The file in which something was written.
    pub fn file_at(&self, span: Span) -> Option<Name> {
        self.patch_at(span).map(|layer| layer.patch.file).or(self.anchor.file())
    }

    /// Whether of two things that clash the later simply wins, since they are not from the same hand.
    pub fn one_overrides(&self, a: Span, b: Span) -> bool {
        self.patch_at(a).map(|layer| layer.mod_name) != self.patch_at(b).map(|layer| layer.mod_name)
    }

    pub fn report_overridden(&mut self) {
        for Overridden { deed, old, new } in self.patched().iter().flat_map(|patched| &patched.overridden) {
            if self.one_overrides(*old, *new) {
                self.note_rivals(*old, *new, deed);
            }
        }
    }

    /// Warns of a patch that sets what a mod has no say in.
    pub fn check_may_patch(&mut self, field: Name, span: Span) {
        if field == native!("save_name") && self.layer_at(span) > 0 {
            self.report(Code::NoEffect, span, "a mod that is laid over a game cannot change where its saves go")
                .help("remove this; the game's own `save_name` or `title` counts");
        }
    }

    /// Warns if the two were written by two mods. `deed` is what both do, as in "set `health`".
    pub fn note_rivals(&mut self, a: Span, b: Span, deed: &str) {
        let (earlier, later) = (a.min(b), a.max(b));
        let (Some(loser), Some(winner)) = (self.patch_at(earlier), self.patch_at(later)) else { return };
        if !loser.is_a_mods {
            return;
        }
        let (loser, winner, place) = (loser.mod_name, winner.mod_name, self.anchor.at(earlier));
        self.report(Code::ModConflict, later, format!("the mods `{loser}` and `{winner}` both {deed}"))
            .note(format!("`{winner}` comes later, so this counts"))
            .label(place, format!("this, of `{loser}`, is overridden"))
            .help("to let the other win, give the two mods in the other order");
    }
}
