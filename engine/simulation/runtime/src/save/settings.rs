//! Between the player's [`Persisted`] values and the world's fields.

use std::collections::BTreeMap;

use lindwurm_base::{Name, native};
use lindwurm_program::migration::{Sibling, match_siblings};
use lindwurm_program::{Program, Reference, Type, Value, keys};
use lindwurm_vm::ObjectId;
use lindwurm_world::{Numbering, Store, authored};
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::persisted::{Key, Persisted, Unnamed};
use super::slots;
use crate::World;
use crate::reload::Losses;

/// A field that is the player's.
struct Setting {
    id: ObjectId,
    column: usize,
    key: Key,
    /// What it was stored under before it, or its object, was renamed.
    former_keys: Vec<Key>,
    authored: Value,
}

impl Key {
    fn title(self) -> String {
        match self {
            Self::Field(field) => format!("game.{field}"),
            Self::Control(control, field) => format!("{control}.{field}"),
            Self::Volume(bus) => format!("{bus}.player_volume"),
        }
    }
}

/// The settings, and what was authored for each, before an edit.
pub(crate) struct BeforeEdit {
    persisted: Persisted,
    authored: BTreeMap<Key, Value>,
}

fn settings(store: &Store) -> Vec<Setting> {
    let mut settings = Vec::new();
    for id in
        [native!("Game"), native!("Action"), native!("Axis"), native!("Bus")].into_iter().flat_map(|it| store.each(it))
    {
        let Some((name, object)) = store.name(id).and_then(|name| Some((name, store.program().object(name)?))) else {
            continue;
        };
        let (layout, former_names) = (store.layout(id), &object.sites[0].was);
        for (column, field) in layout.columns.iter().map(|column| &column.field).enumerate() {
            let (key, former_keys) = if field.persist {
                (Key::Field(field.key), field.was.iter().map(Key::Field).collect())
            } else if id == store.game() || !field.key.is_native() || store.is_bound(id, column) {
                continue;
            } else if !layout.is_a(native!("Bus")) {
                (
                    Key::Control(name, field.key),
                    former_names.iter().map(|former| Key::Control(former, field.key)).collect(),
                )
            } else if field.key == native!("player_volume") {
                (Key::Volume(name), former_names.iter().map(Key::Volume).collect())
            } else {
                continue;
            };
            settings.push(Setting { id, column, key, former_keys, authored: authored(&object, layout, column) });
        }
    }
    settings
}

fn type_of<'s>(store: &'s Store, setting: &Setting) -> &'s Type {
    &store.layout(setting.id).columns[setting.column].field.ty
}

/// What the game sees of the settings and the slots.
pub(super) fn values(store: &Store) -> (Vec<Value>, Vec<String>) {
    (settings(store).iter().map(|setting| store.read(setting.id, setting.column)).collect(), slots::listed(store))
}

/// The object and the column of each.
pub(super) fn places(store: &Store) -> Vec<(ObjectId, usize)> {
    settings(store).iter().map(|setting| (setting.id, setting.column)).collect()
}

/// The stored settings, with what play has changed since they were taken in.
pub(super) fn persisted(world: &World) -> Persisted {
    let store = &world.store;
    let mut persisted = Persisted::clone(&world.state.persisted).with_slots(slots::listed(store));
    let (settings, no_objects) = (settings(store), FxHashMap::default());
    let mut converter = store.converter(Numbering::Serials(&no_objects));
    for setting in &settings {
        let (ty, stored) = (type_of(store, setting), world.state.persisted.values.get(&setting.key));
        let now = store.portable(&store.read(setting.id, setting.column), ty);
        let taken =
            stored.and_then(|stored| converter.convert(stored, None, ty).value).map(|it| store.portable(&it, ty));
        if now != *taken.as_ref().unwrap_or(&setting.authored) {
            let value = stored.map_or_else(|| now.clone(), |stored| converter.with_leftovers(&now, stored, ty));
            // A key that is as authored again has been reset. Any other value stays the player's.
            if value == setting.authored && matches!(setting.key, Key::Control(..)) {
                persisted.values.remove(&setting.key);
            } else {
                persisted.values.insert(setting.key, value);
            }
        }
        // With no value of its own, it would next time take that of the one which has its old name now.
        if setting.former_keys.iter().any(|&former| settings.iter().any(|other| other.key == former)) {
            persisted.values.entry(setting.key).or_insert(now);
        }
    }
    persisted.authored = settings.into_iter().map(|setting| (setting.key, setting.authored)).collect();
    persisted.unnamed = unnamed_objects(store.program(), &persisted);
    persisted
}

/// Gives every setting its stored value, or else its authored one. Gives what is stored and has no place.
pub(crate) fn take_persisted(world: &mut World, mut persisted: Persisted) -> Vec<String> {
    let store = &mut world.store;
    let (settings, mut unused) = (settings(store), Losses::default());
    follow_unnamed(store.program(), &mut persisted);
    let lacking = settings.iter().filter(|setting| !persisted.values.contains_key(&setting.key)).collect::<Vec<_>>();
    let mut take_former =
        |setting: &Setting| setting.former_keys.iter().find_map(|former| persisted.values.remove(former));
    let renamed: Vec<_> =
        lacking.into_iter().filter_map(|setting| Some((setting.key, take_former(setting)?))).collect();
    persisted.values.extend(renamed);
    let no_objects = FxHashMap::default();
    for setting in &settings {
        let mut converter = store.converter(Numbering::Serials(&no_objects));
        let conversion =
            persisted.values.get(&setting.key).map(|stored| converter.convert(stored, None, type_of(store, setting)));
        for why in conversion.iter().flat_map(|conversion| &conversion.dropped) {
            unused.add(format!("`{}`: {why}", setting.key.title()));
        }
        let stored = conversion.and_then(|conversion| conversion.value);
        if stored.is_some() {
            store.set_modified(setting.id, true);
        }
        store.write(setting.id, setting.column, stored.unwrap_or_else(|| setting.authored.clone()));
    }
    let known: FxHashSet<_> = settings.iter().map(|setting| setting.key).collect();
    for key in persisted.values.keys().filter(|key| !known.contains(key)) {
        unused.add(format!("`{}`: the game has no such setting now", key.title()));
    }
    slots::set_listed(store, &persisted.slots);
    if let Some(column) = store.layout(store.game()).column(native!("installed_mods")) {
        store.write(store.game(), column, Value::List(persisted.mods.as_slice().into()));
    }
    world.state.persisted = persisted.into();
    unused.into_vec()
}

/// Gives every Action and Axis its authored keys, and gives how many settings that has looked at.
pub(crate) fn reset_controls(store: &mut Store) -> usize {
    let settings = settings(store);
    for setting in settings.iter().filter(|setting| matches!(setting.key, Key::Control(..))) {
        store.write(setting.id, setting.column, setting.authored.clone());
    }
    settings.len()
}

pub(crate) fn settings_before_edit(world: &World) -> BeforeEdit {
    let mut persisted = persisted(world);
    BeforeEdit { authored: std::mem::take(&mut persisted.authored), persisted }
}

/// An edit wins over a chosen key or volume, as over any value, and leaves a persisted field as the player has it.
pub(crate) fn take_settings_after_edit(world: &mut World, BeforeEdit { mut persisted, authored }: BeforeEdit) {
    for setting in settings(&world.store).into_iter().filter(|setting| !matches!(setting.key, Key::Field(_))) {
        if authored.get(&setting.key).is_some_and(|before| *before != setting.authored) {
            persisted.values.remove(&setting.key);
        }
    }
    take_persisted(world, persisted);
}

/// A save's value of a field that did not persist then becomes the player's, unless they have one.
pub(crate) fn adopt_newly_persisted(store: &Store, unpersisted: &[Name], persisted: &mut Persisted, lost: &mut Losses) {
    let is_newly_persisted = |setting: &Setting| {
        let mut keys = std::iter::once(&setting.key).chain(&setting.former_keys);
        keys.any(|key| matches!(key, Key::Field(field) if unpersisted.contains(field)))
    };
    for setting in settings(store).into_iter().filter(is_newly_persisted) {
        let saved = store.portable(&store.read(setting.id, setting.column), type_of(store, &setting));
        if saved != setting.authored && *persisted.values.entry(setting.key).or_insert(saved.clone()) != saved {
            lost.add_field(store.layout(store.game()), setting.column, "it persists now, and the player has another");
        }
    }
}

/// The fields of a saved Game that did not persist. A save of version 2 does not tell.
pub(super) fn unpersisted_fields(store: &Store) -> Vec<Name> {
    let layout = store.layout(store.game());
    let fields = layout.columns.iter().map(|column| &column.field);
    fields.filter(|field| !field.persist && layout.has_outline()).map(|field| field.key).collect()
}

/// The unnamed top-level objects of some classes, in the order of their files.
fn unnamed_of_classes(program: &Program, classes: &FxHashSet<Name>) -> Vec<Unnamed> {
    let describe = |name: Name| {
        let object = program.object(name).filter(|it| classes.contains(&it.class.named))?;
        Some(Unnamed { name, class: object.class.named, object: object.sites[0].clone() })
    };
    let names = program.unordered_items().map(|item| item.name).filter(|&name| keys::unnamed_position(name).is_some());
    let mut all: Vec<_> = names.filter_map(describe).collect();
    all.sort_by_key(|unnamed| keys::unnamed_position(unnamed.name));
    all
}

/// What [`follow_unnamed`] will need to find the unnamed objects that the values name.
fn unnamed_objects(program: &Program, persisted: &Persisted) -> Vec<Unnamed> {
    let mut named = FxHashSet::default();
    for value in persisted.values.values() {
        value.visit_objects(&mut |reference| {
            if let Reference::Global(name) = reference {
                named.insert(*name);
            }
        });
    }
    let present =
        named.iter().filter(|&&name| keys::unnamed_position(name).is_some()).filter_map(|&name| program.object(name));
    let classes: FxHashSet<_> = present.map(|object| object.class.named).collect();
    let mut all = if classes.is_empty() { Vec::new() } else { unnamed_of_classes(program, &classes) };
    all.extend(
        persisted.unnamed.iter().filter(|it| named.contains(&it.name) && program.object(it.name).is_none()).cloned(),
    );
    all
}

/// Gives unnamed objects the names that they go by now. One that is gone gets a name that no other can take.
fn follow_unnamed(program: &Program, persisted: &mut Persisted) {
    fn siblings(all: &[Unnamed]) -> Vec<Option<Sibling<'_>>> {
        all.iter().map(|unnamed| Some(Sibling::unnamed(unnamed.class, &unnamed.object))).collect()
    }
    if persisted.unnamed.is_empty() {
        return;
    }
    let renamed = lindwurm_program::migration::Renames::of(program).classes;
    let classes = persisted.unnamed.iter().map(|old| renamed.get(&old.class).copied().unwrap_or(old.class)).collect();
    let present = unnamed_of_classes(program, &classes);
    let absent_name = |old: &Unnamed| {
        let said = postcard::to_stdvec(&old.object.template).map_or(0, |bytes| xxh3_64(&bytes));
        keys::tagged(keys::title(old.class), format_args!("absent {said:016x}"))
    };
    let mut names: FxHashMap<_, _> = persisted.unnamed.iter().map(|old| (old.name, absent_name(old))).collect();
    for (now, earlier) in
        present.iter().zip(match_siblings(&siblings(&persisted.unnamed), &siblings(&present), &renamed))
    {
        names.extend(earlier.map(|at| (persisted.unnamed[at].name, now.name)));
    }
    for value in persisted.values.values_mut() {
        *value = value.map_objects(&mut |reference| match reference {
            Reference::Global(name) => Value::Object(Reference::Global(names.get(name).copied().unwrap_or(*name))),
            _ => Value::Object(reference.clone()),
        });
    }
    for old in &mut persisted.unnamed {
        old.name = names[&old.name];
    }
}
