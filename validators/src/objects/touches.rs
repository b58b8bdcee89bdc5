//! `no-effect`: a `touch` or `untouch` handler that nothing in the project can set off.

use std::collections::BTreeMap;

use lindwurm_base::{Code, Diagnostic, Name, native};
use lindwurm_program::code::{Function, Op};
use lindwurm_program::{Blueprint, Class, Handler, Item, ItemKind, Program, Relation, Template, keys};
use rustc_hash::FxHashSet;

/// An entity as it is authored, or a component with what its entity has.
#[derive(Clone, Copy)]
struct Seen {
    class: Name,
    collides: bool,
    /// It, or an entity above it, has a Body or is a Character.
    moves: bool,
}

#[derive(Default)]
struct Verdict {
    /// The items that show that the handlers can run.
    witnesses: Vec<Name>,
    warnings: Vec<Diagnostic>,
}

/// Of each item that has such handlers.
#[derive(Default)]
pub(super) struct Touches(BTreeMap<Name, Verdict>);

fn handlers(item: &Item) -> impl Iterator<Item = (&Class, &Handler)> {
    let all = item.classes.iter().flat_map(|class| class.behaviour.handlers.iter().map(move |one| (&**class, one)));
    all.filter(|(_, handler)| [native!("touch"), native!("untouch")].contains(&handler.event))
}

/// The class that `other` must be of for a handler to do anything. Its filter is the first thing in its code.
fn wanted_other(handler: &Function) -> Name {
    const OTHER: u16 = 1;
    match handler.ops.first() {
        Some(&Op::JumpIs { object: OTHER, class, when, target, .. })
            if handler.ops.get(if when { 1 } else { target.index() }) == Some(&Op::Return {}) =>
        {
            class
        }
        _ => native!("Entity"),
    }
}

/// Whether the object, or one of the parts that `own` declares in it, passes a test.
fn any_within(object: &Blueprint, own: &Template, above: Option<Seen>, test: &impl Fn(Seen) -> bool) -> bool {
    let (program, class) = (object.program, object.class.key);
    if program.is_a(class, native!("Component")) {
        return above.is_some_and(|entity| test(Seen { class, ..entity }));
    }
    let parts: Vec<_> = object.parts().into_iter().filter_map(|slot| slot.blueprint).collect();
    let has = |base| parts.iter().any(|part| program.is_a(part.class.key, base));
    let seen = Seen {
        class,
        collides: has(native!("Collider")) || program.is_a(class, native!("Terrain")),
        moves: above.is_some_and(|above| above.moves) || has(native!("Body")) || has(native!("Character")),
    };
    let (declared, nothing) = (own.parts.as_ptr_range(), Template::default());
    let within = |part: &Blueprint| match part.sites.iter().find(|&&site| declared.contains(&std::ptr::from_ref(site)))
    {
        Some(site) => any_within(part, &site.template, Some(seen), test),
        None => program.is_a(part.class.key, native!("Component")) && any_within(part, &nothing, Some(seen), test),
    };
    test(seen) || parts.iter().any(within)
}

/// An item with an object of a class that passes a test. The item that declares the class is the likeliest.
fn witness(program: &Program, class: Name, test: fn(Seen) -> bool) -> Option<Name> {
    let test = |seen: Seen| test(seen) && program.is_a(seen.class, class);
    let shows = |item: &&std::sync::Arc<Item>| match (&item.kind, Blueprint::of_class(program, item.name)) {
        (ItemKind::Object(part), _) => {
            Blueprint::of_part(program, part).is_some_and(|object| any_within(&object, &part.template, None, &test))
        }
        (ItemKind::Class, Some(own)) => any_within(&own, &own.class.template, None, &test),
        _ => false,
    };
    let found = program.item(keys::item_of(class)).filter(shows).or_else(|| program.items().into_iter().find(shows));
    found.map(|item| item.name)
}

/// An item whose code names one of these components, and so may spawn one.
fn spawner_of(program: &Program, components: &[Name]) -> Option<Name> {
    let names_one = |item: &Item| {
        let mut named = item.uses.iter().filter(|used| used.relation == Relation::Refers);
        named.any(|used| components.iter().any(|&component| program.is_a(used.item, component)))
    };
    let spawns = |item: &Item| item.uses.iter().any(|used| used.item == native!("spawn"));
    let found = program.items().into_iter().find(|item| !item.name.is_native() && spawns(item) && names_one(item));
    found.map(|item| item.name)
}

fn judge(program: &Program, item: &Item) -> Verdict {
    let mut verdict = Verdict::default();
    for (class, handler) in handlers(item) {
        let (own, other, event) = (class.key, wanted_other(&handler.function), handler.event);
        let solid = |class| {
            witness(program, class, |seen| seen.collides).or_else(|| spawner_of(program, &[native!("Collider")]))
        };
        let mover = |class| witness(program, class, |seen| seen.moves);
        let movers = [native!("Body"), native!("Character")];
        let proofs =
            [solid(own), solid(other), mover(other).or_else(|| mover(own)).or_else(|| spawner_of(program, &movers))];
        let (own, others) = (keys::title(own), keys::title(other));
        let (why, help) = match proofs {
            [Some(_), Some(_), Some(_)] => {
                verdict.witnesses.extend(proofs.into_iter().flatten());
                continue;
            }
            // A component that only code puts on entities cannot be judged.
            _ if witness(program, class.key, |_| true).is_none() => {
                verdict.witnesses.push(native!("Object"));
                continue;
            }
            [None, ..] => (format!("`{own}` has no Collider"), "add one; with `sensor #true` it stops nothing"),
            [_, None, _] => (format!("no `{others}` has a Collider"), "add one; with `sensor #true` it stops nothing"),
            _ => (
                format!("neither `{own}` nor any `{others}` has a Body or a Character"),
                "add `Body { kind kinematic }` to the one that code moves",
            ),
        };
        let place = item.anchor.at(handler.function.spans.first().copied().unwrap_or(class.span));
        let warning = Diagnostic::new(Code::NoEffect, place, format!("this `on {event}` never runs: {why}"));
        verdict.warnings.push_mut(warning).help(help);
    }
    verdict
}

impl Touches {
    /// `due` have been edited, and `affected` are those with all that is made of them.
    pub fn update(&mut self, program: &Program, due: &[Name], affected: &[Name]) {
        let affected: FxHashSet<_> = affected.iter().chain(due).collect();
        // The root class stands for the whole project.
        let is_shaken = |name: &Name| affected.contains(name) || *name == native!("Object");
        let is_stale = |(name, verdict): &(&Name, &Verdict)| {
            !verdict.warnings.is_empty() || verdict.witnesses.iter().chain([*name]).any(is_shaken)
        };
        let stale: FxHashSet<Name> = self.0.iter().filter(is_stale).map(|(name, _)| name).chain(due).copied().collect();
        for name in stale {
            match program.item(name).filter(|item| handlers(item).next().is_some()) {
                Some(item) => self.0.insert(name, judge(program, item)),
                None => self.0.remove(&name),
            };
        }
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.0.values().flat_map(|verdict| &verdict.warnings)
    }
}
