//! Between the player's [`Persisted`] values and the world's fields.

use std::collections::BTreeMap;

use lindwurm_base::{Name, native};
use lindwurm_program::migration::{Sibling, match_siblings};
use lindwurm_program::{Class, Part, Program, Reference, Type, Value};
use lindwurm_vm::ObjectId;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::persisted::{Key, Persisted, Unnamed};
use crate::World;
use crate::lifecycle::{Batch, authored};
use crate::references::Numbering;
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

impl World {
    fn settings(&self) -> Vec<Setting> {
        let mut settings = Vec::new();
        for id in [native!("Game"), native!("Action"), native!("Axis"), native!("Bus")]
            .into_iter()
            .flat_map(|it| self.each(it))
        {
            let Some((name, object)) = self.name(id).and_then(|name| Some((name, self.program.object(name)?))) else {
                continue;
            };
            let (layout, former_names) = (self.layout(id), &object.sites[0].was);
            for (column, field) in layout.columns.iter().map(|column| &column.field).enumerate() {
                let (key, former_keys) = if field.persist {
                    (Key::Field(field.key), field.was.iter().map(Key::Field).collect())
                } else if id == self.game || !field.key.is_native() || self.is_bound(id, column) {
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

    fn type_of(&self, setting: &Setting) -> &Type {
        &self.layout(setting.id).columns[setting.column].field.ty
    }

    /// What the game sees of the settings and the slots.
    pub(super) fn values_of_settings(&self) -> (Vec<Value>, Vec<String>) {
        (self.settings().iter().map(|setting| self.read(setting.id, setting.column)).collect(), self.slots())
    }

    /// The stored settings, with what play has changed since they were taken in.
    pub fn persisted(&self) -> Persisted {
        let mut persisted = Persisted::clone(&self.persisted).with_slots(self.slots());
        let (settings, no_objects) = (self.settings(), FxHashMap::default());
        let mut converter = self.converter(Numbering::Serials(&no_objects));
        for setting in &settings {
            let (ty, stored) = (self.type_of(setting), self.persisted.values.get(&setting.key));
            let now = self.portable(&self.read(setting.id, setting.column), ty);
            let taken =
                stored.and_then(|stored| converter.convert(stored, None, ty).value).map(|it| self.portable(&it, ty));
            if now != *taken.as_ref().unwrap_or(&setting.authored) {
                let value = stored.map_or_else(|| now.clone(), |stored| converter.with_leftovers(&now, stored, ty));
                if value == setting.authored {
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
        persisted.unnamed = unnamed_objects(&self.program, &persisted);
        persisted
    }

    /// Gives every setting its stored value, or else its authored one. Gives what is stored and has no place.
    pub(crate) fn take_persisted(&mut self, mut persisted: Persisted) -> Vec<String> {
        let (settings, mut unused) = (self.settings(), Losses::default());
        follow_unnamed(&self.program, &mut persisted);
        let lacking =
            settings.iter().filter(|setting| !persisted.values.contains_key(&setting.key)).collect::<Vec<_>>();
        let mut take_former =
            |setting: &Setting| setting.former_keys.iter().find_map(|former| persisted.values.remove(former));
        let renamed: Vec<_> =
            lacking.into_iter().filter_map(|setting| Some((setting.key, take_former(setting)?))).collect();
        persisted.values.extend(renamed);
        let no_objects = FxHashMap::default();
        for setting in &settings {
            let mut converter = self.converter(Numbering::Serials(&no_objects));
            let conversion =
                persisted.values.get(&setting.key).map(|stored| converter.convert(stored, None, self.type_of(setting)));
            for why in conversion.iter().flat_map(|conversion| &conversion.dropped) {
                unused.add(format!("`{}`: {why}", setting.key.title()));
            }
            let stored = conversion.and_then(|conversion| conversion.value);
            self.object_mut(setting.id).changed |= stored.is_some();
            self.write(
                setting.id,
                setting.column,
                stored.unwrap_or_else(|| setting.authored.clone()),
                &mut Batch::default(),
            );
        }
        let known: FxHashSet<_> = settings.iter().map(|setting| setting.key).collect();
        for key in persisted.values.keys().filter(|key| !known.contains(key)) {
            unused.add(format!("`{}`: the game has no such setting now", key.title()));
        }
        self.set_slots(&persisted.slots);
        self.persisted = persisted.into();
        unused.into_vec()
    }

    /// Gives every Action and Axis its authored keys.
    pub(crate) fn reset_controls(&mut self) -> usize {
        let settings = self.settings();
        for setting in settings.iter().filter(|setting| matches!(setting.key, Key::Control(..))) {
            self.write(setting.id, setting.column, setting.authored.clone(), &mut Batch::default());
        }
        settings.len()
    }

    pub(crate) fn settings_before_edit(&self) -> BeforeEdit {
        let mut persisted = self.persisted();
        BeforeEdit { authored: std::mem::take(&mut persisted.authored), persisted }
    }

    /// An edit wins over a chosen key or volume, as over any value, and leaves a persisted field as the player has it.
    pub(crate) fn take_settings_after_edit(&mut self, BeforeEdit { mut persisted, authored }: BeforeEdit) {
        for setting in self.settings().into_iter().filter(|setting| !matches!(setting.key, Key::Field(_))) {
            if authored.get(&setting.key).is_some_and(|before| *before != setting.authored) {
                persisted.values.remove(&setting.key);
            }
        }
        self.take_persisted(persisted);
    }

    /// A save's value of a field that did not persist then becomes the player's, unless they have one.
    pub(crate) fn adopt_newly_persisted(&self, columns: &[usize], persisted: &mut Persisted, lost: &mut Losses) {
        for setting in self.settings().into_iter().filter(|it| it.id == self.game && columns.contains(&it.column)) {
            let saved = self.portable(&self.read(setting.id, setting.column), self.type_of(&setting));
            if saved != setting.authored && *persisted.values.entry(setting.key).or_insert(saved.clone()) != saved {
                lost.add_field(self.layout(self.game), setting.column, "it persists now, and the player has another");
            }
        }
    }
}

/// The unnamed top-level objects of some classes, in the order of their files.
fn unnamed_of_classes(program: &Program, classes: &FxHashSet<Name>) -> Vec<Unnamed> {
    let describe = |name: Name| {
        let object = program.object(name).filter(|it| classes.contains(&it.class.named))?;
        Some(Unnamed { name, class: object.class.named, object: object.sites[0].clone() })
    };
    let names = program.unordered_items().map(|item| item.name).filter(|&name| Part::unnamed_position(name).is_some());
    let mut all: Vec<_> = names.filter_map(describe).collect();
    all.sort_by_key(|unnamed| Part::unnamed_position(unnamed.name));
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
        named.iter().filter(|&&name| Part::unnamed_position(name).is_some()).filter_map(|&name| program.object(name));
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
        Name::new(&format!("{}#absent {said:016x}", Class::title(old.class)))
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
