//! A file, compiled.

use std::sync::Arc;

use lindwurm_base::{Anchor, Diagnostic, ItemId, Name, native};
use lindwurm_program::{Blueprint, Item, Program, Type, Value, keys};
use lindwurm_vfs::Origin;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::context::Context;
use crate::db::{Db, File, ItemKey, query};
use crate::definitions::{Overload, constant, overloads, type_of_item};
use crate::files::{Kind, Source, parse, source};
use crate::index::{definition, game};
use crate::interface::{Interface, Traits, interface};
use crate::lower::lower;
use crate::outline::{Declaration, Nature, base_of, class_of_object, lineage, outline};
use crate::patch::{Layer, patched_item};
use crate::reuse::LARGE_NODE;

#[derive(Debug, PartialEq)]
pub struct Unit {
    pub text: Arc<str>,
    /// Where each item starts: the side map that turns an item's spans into places in the file.
    pub offsets: FxHashMap<ItemId, u32>,
    /// The patches that are merged into its items.
    pub layers: FxHashMap<ItemId, Vec<Layer>>,
    pub origin: Option<Origin>,
    pub items: Vec<Arc<Item>>,
    /// The items whose classes it extends, or whose members it has looked up.
    pub(crate) looks_into: FxHashSet<Name>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(PartialEq)]
struct Compiled {
    item: Option<Arc<Item>>,
    records: Vec<Arc<Item>>,
    looks_into: FxHashSet<Name>,
    diagnostics: Vec<Diagnostic>,
}

#[salsa::tracked]
fn compile<'db>(db: &'db dyn Db, key: ItemKey<'db>) -> Compiled {
    let mut cx = Context::new(db, Anchor::Item(key.id(db)));
    let (name, source) = (key.id(db).name, source(db, key).as_ref());
    if matches!(source, Some(Source::Markup(tree)) if tree.root().size() > LARGE_NODE)
        && !cx.is_patched
        && key.id(db).repeat == 0
    {
        cx.reused = Some(db.reuse().lowered().remove(&name).unwrap_or_default());
    }
    let item = source.and_then(|source| lower(&mut cx, key.id(db), source));
    if let Some(mut reused) = cx.reused.take() {
        reused.settle();
        db.reuse().lowered().insert(name, reused);
    }
    let declared = outline(db, name).iter().filter(|(_, own)| own.nature != Nature::View || own.outer.is_none());
    let classes: FxHashSet<_> = cx.looked_into.iter().chain(declared.map(|(key, _)| key)).copied().collect();
    let looks_into =
        classes.into_iter().flat_map(|class| &lineage(db, class).classes).map(|&class| keys::item_of(class));
    Compiled {
        looks_into: looks_into.filter(|item| !item.is_native()).collect(),
        records: if item.is_some() { cx.records.items } else { Vec::new() },
        item: item.map(Arc::new),
        diagnostics: cx.diagnostics,
    }
}

#[salsa::tracked]
pub(crate) fn unit(db: &dyn Db, file: File) -> Arc<Unit> {
    let parsed = parse(db, file);
    let offsets = parsed.items.iter().map(|(id, entry)| (*id, entry.offset)).collect();
    let layers = |&id: &ItemId| Some((id, patched_item(db, id)?.layers.clone()));
    let mut unit = Unit {
        text: file.text(db).clone(),
        offsets,
        layers: parsed.items.keys().filter_map(layers).collect(),
        origin: file.origin(db).clone(),
        items: Vec::new(),
        looks_into: FxHashSet::default(),
        diagnostics: parsed.diagnostics.clone(),
    };
    for &id in parsed.items.keys().filter(|_| !parsed.garbled) {
        let compiled = compile(db, ItemKey::new(db, file, id));
        unit.looks_into.extend(&compiled.looks_into);
        unit.items.extend(compiled.item.iter().chain(&compiled.records).cloned());
        unit.diagnostics.extend(compiled.diagnostics.iter().cloned());
    }
    unit.diagnostics.extend(crate::replace::check(db, file, parsed));
    if !file.requests(db).is_empty() {
        // Every row finds the same fault with a heading.
        let mut seen = FxHashSet::default();
        unit.diagnostics.retain(|diagnostic| seen.insert((diagnostic.place.span.start, diagnostic.message.clone())));
    }
    Arc::new(unit)
}

query! {
    /// The scene that the Game starts in. The key is not used.
    pub(crate) fn start_scene(db, _key) -> Option<Name> {
        let game = game(db)?;
        let mut program = Program::default();
        for &class in &lineage(db, (*class_of_object(db, game))?).classes {
            let found = definition(db, keys::item_of(class))?;
            program.set(found.name(), compile(db, ItemKey::new(db, found.file, found.id)).item.clone());
        }
        let found = definition(db, game)?;
        let item = compile(db, ItemKey::new(db, found.file, found.id)).item.clone()?;
        Blueprint::of_part(&program, item.object()?)?.value(native!("start")).as_global()
    }
}

/// The syntax of an abstract Test.
pub(crate) fn shared_steps(db: &dyn Db, test: Name) -> Option<(crate::index::Definition, &Arc<lindwurm_syntax::Tree>)> {
    let found = definition(db, test)?;
    let Source::Markup(tree) = found.source(db)? else { return None };
    crate::keyword::children_called(tree.root(), "abstract").next().map(|_| (found, tree))
}

/// One thing about an item that other files may have read.
#[derive(PartialEq)]
pub(crate) enum Export {
    /// What it takes to make an object of a class, without its parts.
    Class(Nature, Option<Name>, Traits),
    Object(Option<Name>),
    Type(Type),
    Const((Type, Value)),
    Function(Vec<Overload>),
    StartScene(Option<Name>),
    Texts(Vec<(String, Arc<lindwurm_import::Translation>)>),
    /// An abstract Test, whose steps are spelt out in those that run it.
    Steps(Arc<lindwurm_syntax::Tree>),
}

/// All that other files can have read of an item, its heading aside. While it stays equal they need not be asked again.
pub(crate) struct Exports {
    pub item: Name,
    pub outside: Vec<Export>,
    /// Its classes, which only the units that [look into](Unit::looks_into) it have read.
    /// `None` if they are so many that asking those units is quicker.
    pub inside: Option<Vec<ClassInside>>,
}

/// A class's key, nature, base and interface.
type ClassInside = (Name, Nature, Option<Name>, Arc<Interface>);

impl Exports {
    pub fn is_surely_alike_inside(&self, other: &Self) -> bool {
        self.inside.is_some() && self.inside == other.inside
    }
}

pub(crate) fn exports(db: &dyn Db, file: File) -> Vec<Exports> {
    const MOST_COMPARED: usize = 256;
    let of_item = |item: Name| {
        let class = |(&key, declared): (&Name, &Declaration)| {
            (key, declared.nature, *base_of(db, key), interface(db, key).clone())
        };
        let all = outline(db, item);
        let mut inside: Option<Vec<_>> = (all.len() <= MOST_COMPARED).then(|| all.iter().map(class).collect());
        if let Some(inside) = &mut inside {
            inside.sort_by_key(|(key, ..)| key.to_word());
        }
        let own = [item, keys::nested(item, "")].iter().find_map(|key| all.get_key_value(key)).map(class);
        let own = own.map(|(_, nature, base, known)| {
            let Traits { is_abstract, is_open, unset, holds, requires, .. } = &known.traits;
            let (unset, holds, requires) = (unset.clone(), holds.clone(), requires.clone());
            Export::Class(
                nature,
                base,
                Traits { is_abstract: *is_abstract, is_open: *is_open, unset, holds, requires, parts: Vec::new() },
            )
        });
        let by_kind = match definition(db, item).map(|found| found.kind) {
            Some(Kind::Object) => Some(Export::Object(*class_of_object(db, item))),
            Some(Kind::Enum | Kind::Struct | Kind::Event) => Some(Export::Type(type_of_item(db, item).clone())),
            Some(Kind::Test) => shared_steps(db, item).map(|(_, tree)| Export::Steps(tree.clone())),
            Some(Kind::Const) => Some(Export::Const(constant(db, item).clone())),
            Some(Kind::Function) => Some(Export::Function(overloads(db, item).clone())),
            _ => None,
        };
        Exports { item, outside: own.into_iter().chain(by_kind).collect(), inside }
    };
    let start = vec![
        Export::StartScene(*start_scene(db, native!("Game"))),
        Export::Texts(parse(db, file).translations.clone()),
    ];
    let of_game = Exports { item: native!("Game"), outside: start, inside: Some(Vec::new()) };
    parse(db, file).items.keys().map(|id| of_item(id.name)).chain([of_game]).collect()
}
