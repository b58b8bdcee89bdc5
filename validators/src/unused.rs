//! `unused`: an item that neither the Game nor a Test needs, directly or through others.

use lindwurm_base::{Code, Diagnostic, Name, native};
use lindwurm_program::{Behaviour, Item, ItemKind, Program, Relation, keys};
use rustc_hash::FxHashSet;

fn runs_by_itself(behaviour: &Behaviour) -> bool {
    !(behaviour.handlers.is_empty() && behaviour.timers.is_empty())
}

/// What bears on the answer besides the item's edges.
pub(crate) fn acts(item: &Item) -> Vec<Name> {
    item.classes.iter().filter(|class| runs_by_itself(&class.behaviour)).map(|class| class.key).collect()
}

pub(crate) fn check(program: &Program) -> Vec<Diagnostic> {
    let items: Vec<_> = program.unordered_items().collect();
    let uses = |name| items.iter().any(|item| !item.name.is_native() && item.uses.iter().any(|used| used.item == name));
    let spawns_by_name = uses(native!("instantiate"));
    // `all(Material)` and its kin reach objects without naming them.
    let own_uses = items.iter().filter(|item| !item.name.is_native()).flat_map(|item| &item.uses);
    let listed: FxHashSet<_> =
        own_uses.filter(|used| used.relation == Relation::Refers).map(|used| used.item).collect();
    let is_root = |item: &Item| match &item.kind {
        _ if item.name.is_native() || item.name.as_str().starts_with('_') || item.anchor.file().is_none() => true,
        // A library is for games that are not here.
        _ if crate::is_of_a_library(item) => true,
        ItemKind::Test(_) => true,
        ItemKind::Class => spawns_by_name,
        ItemKind::Object(object) => program.ancestry(object.class).any(|class| {
            let acts = runs_by_itself(&class.behaviour) && !program.is_a(object.class, native!("Scene"));
            acts || listed.contains(&class.key)
                || [
                    native!("Game"),
                    native!("RenderPass"),
                    native!("RenderTarget"),
                    native!("Record"),
                    native!("View"),
                    native!("Language"),
                    native!("Icon"),
                    native!("GltfMesh"),
                    // Any Font gives the glyphs that the others lack.
                    native!("Font"),
                    native!("Window"),
                ]
                .contains(&class.key)
        }),
        _ => false,
    };
    let needed = program.graph.needs(items.iter().filter(|item| is_root(item)).map(|item| item.name).collect());
    // What only an unused item uses would be mended along with that item.
    let unused = || items.iter().filter(|item| !needed.contains(&item.name));
    let shadowed: FxHashSet<_> =
        unused().flat_map(|item| item.uses.iter().map(|used| used.item).filter(|&used| used != item.name)).collect();
    let warn = |item: &&std::sync::Arc<Item>| {
        let noun = item
            .object()
            .and_then(|object| program.class(object.class))
            .map_or(item.noun(), |class| class.named.bare());
        let mut warning = Diagnostic::new(
            Code::Unused,
            item.anchor.at(item.span),
            format!("the {noun} `{}` is never used", keys::title(item.name)),
        );
        warning.help(if item.kind == ItemKind::Class {
            "use it or remove it"
        } else {
            "use it, remove it, or start its name with `_`"
        });
        warning
    };
    unused().filter(|item| !shadowed.contains(&item.name)).map(warn).collect()
}
