//! A file, compiled.

use std::sync::Arc;

use lindwurm_base::{Anchor, Diagnostic, ItemId, Name, native};
use lindwurm_program::{Blueprint, Item, Program, Type, Value};
use lindwurm_vfs::Origin;
use rustc_hash::FxHashMap;

use crate::context::Context;
use crate::db::{Db, File, ItemKey, query};
use crate::definitions::{Overload, constant, overloads, type_of_item};
use crate::files::{Kind, parse, source};
use crate::index::{definition, game};
use crate::interface::{Interface, interface};
use crate::lower::lower;
use crate::outline::{Nature, base_of, class_of_object, lineage, outline};
use crate::patch::{Layer, patched_item};

#[derive(Debug, PartialEq)]
pub struct Unit {
    pub text: Arc<str>,
    /// Where each item starts: the side map that turns an item's spans into places in the file.
    pub offsets: FxHashMap<ItemId, u32>,
    /// The patches that are merged into its items.
    pub layers: FxHashMap<ItemId, Vec<Layer>>,
    pub origin: Option<Origin>,
    pub items: Vec<Arc<Item>>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(PartialEq)]
struct Compiled {
    item: Option<Arc<Item>>,
    diagnostics: Vec<Diagnostic>,
}

#[salsa::tracked]
fn compile<'db>(db: &'db dyn Db, key: ItemKey<'db>) -> Compiled {
    let mut cx = Context::new(db, Anchor::Item(key.id(db)));
    let item = source(db, key).as_ref().and_then(|source| lower(&mut cx, key.id(db), source));
    Compiled { item: item.map(Arc::new), diagnostics: cx.diagnostics }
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
        diagnostics: parsed.diagnostics.clone(),
    };
    for &id in parsed.items.keys().filter(|_| !parsed.garbled) {
        let compiled = compile(db, ItemKey::new(db, file, id));
        unit.items.extend(compiled.item.clone());
        unit.diagnostics.extend(compiled.diagnostics.iter().cloned());
    }
    Arc::new(unit)
}

query! {
    /// The scene that the Game starts in. The key is not used.
    pub(crate) fn start_scene(db, _key) -> Option<Name> {
        let game = game(db)?;
        let mut program = Program::default();
        for &class in &lineage(db, (*class_of_object(db, game))?).classes {
            let found = definition(db, lindwurm_program::Class::item_of(class))?;
            program.set(found.name(), compile(db, ItemKey::new(db, found.file, found.id)).item.clone());
        }
        let found = definition(db, game)?;
        let item = compile(db, ItemKey::new(db, found.file, found.id)).item.clone()?;
        Blueprint::of_part(&program, item.object()?)?.value(native!("start")).as_global()
    }
}

/// One thing about an item that other files may have read.
#[derive(PartialEq)]
pub(crate) enum Export {
    Class(Name, Nature, Option<Name>, Arc<Interface>),
    Object(Option<Name>),
    Type(Type),
    Const((Type, Value)),
    Function(Vec<Overload>),
    StartScene(Option<Name>),
}

/// All that other files can have read of a file, its summary aside. While it stays equal they need not be asked again.
pub(crate) fn exports(db: &dyn Db, file: File) -> Vec<Export> {
    let mut exports = vec![Export::StartScene(*start_scene(db, native!("Game")))];
    for entry in parse(db, file).items.values() {
        let name = entry.heading.id.name;
        let mut classes: Vec<_> = outline(db, name).iter().map(|(&key, declared)| (key, declared.nature)).collect();
        classes.sort_by_key(|(key, _)| key.to_word());
        exports.extend(
            classes
                .into_iter()
                .map(|(key, nature)| Export::Class(key, nature, *base_of(db, key), interface(db, key).clone())),
        );
        exports.extend(match definition(db, name).map(|found| found.kind) {
            Some(Kind::Object) => Some(Export::Object(*class_of_object(db, name))),
            Some(Kind::Enum | Kind::Struct | Kind::Event) => Some(Export::Type(type_of_item(db, name).clone())),
            Some(Kind::Const) => Some(Export::Const(constant(db, name).clone())),
            Some(Kind::Function) => Some(Export::Function(overloads(db, name).clone())),
            _ => None,
        });
    }
    exports
}
