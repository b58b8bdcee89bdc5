//! What is the player's and not a save's, as the settings file holds it.

use std::collections::BTreeMap;

use lindwurm_base::Name;
use lindwurm_program::{Part, Value};
use serde::{Deserialize, Serialize};

use super::SaveError;
use super::envelope::Format;

const FORMAT: Format = Format { kind: "settings", versions: 1..=1, is_packed: false };

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Key {
    /// A `persist` field of the Game.
    Field(Name),
    /// An Action or Axis, and one of its fields.
    Control(Name, Name),
    /// A bus's `player_volume`.
    Volume(Name),
}

/// An unnamed top-level object as it was authored. Its name tells only its position, which an update may shift.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Unnamed {
    pub name: Name,
    pub class: Name,
    pub object: Part,
}

/// The Game's `persist` fields, and the keys and volumes that the player has chosen, where they are not as authored.
/// What the game has no place for stays in here untouched.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "File", into = "File")]
pub struct Persisted {
    pub(super) values: BTreeMap<Key, Value>,
    /// Those that the values name, with the others of their classes.
    pub(super) unnamed: Vec<Unnamed>,
    /// A recording begins with these. The settings file never has them: the folder tells.
    pub(super) slots: Vec<String>,
    /// As `slots`, for the Game's `installed_mods`.
    pub(super) mods: Vec<Value>,
    /// What the fields hold where there is no value. It is not stored.
    pub(super) authored: BTreeMap<Key, Value>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct File {
    fields: BTreeMap<Name, Value>,
    controls: Vec<(Name, Name, Value)>,
    volumes: BTreeMap<Name, Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unnamed: Vec<Unnamed>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    slots: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    mods: Vec<Value>,
}
impl From<File> for Persisted {
    fn from(File { fields, controls, volumes, unnamed, slots, mods }: File) -> Self {
        let fields = fields.into_iter().map(|(field, value)| (Key::Field(field), value));
        let controls = controls.into_iter().map(|(control, field, value)| (Key::Control(control, field), value));
        let volumes = volumes.into_iter().map(|(bus, value)| (Key::Volume(bus), value));
        Self {
            values: fields.chain(controls).chain(volumes).collect(),
            unnamed,
            slots,
            mods,
            authored: BTreeMap::new(),
        }
    }
}

impl From<Persisted> for File {
    fn from(Persisted { values, unnamed, slots, mods, .. }: Persisted) -> Self {
        let mut file = Self { unnamed, slots, mods, ..Self::default() };
        for (key, value) in values {
            match key {
                Key::Field(field) => _ = file.fields.insert(field, value),
                Key::Control(control, field) => file.controls.push((control, field, value)),
                Key::Volume(bus) => _ = file.volumes.insert(bus, value),
            }
        }
        file
    }
}

impl Persisted {
    pub fn has_values(&self) -> bool {
        !self.values.is_empty()
    }

    pub fn with_mods(self, mods: Vec<Value>) -> Self {
        Self { mods, ..self }
    }

    /// What the settings file has of it.
    pub fn only_settings(self) -> Self {
        Self { slots: Vec::new(), mods: Vec::new(), ..self }
    }

    /// `None` until the player has chosen.
    pub fn enabled_mods(&self) -> Option<&Value> {
        self.values.get(&Key::Field(lindwurm_base::native!("enabled_mods")))
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SaveError> {
        FORMAT.unseal(bytes)
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>, SaveError> {
        FORMAT.seal(self)
    }

    pub fn with_slots(self, slots: Vec<String>) -> Self {
        Self { slots, ..self }
    }

    pub fn says_the_same(&self, other: &Self) -> bool {
        self.values == other.values && self.unnamed == other.unnamed
    }

    /// Makes the changes that lead from `before` to `after`, and leaves alone what another running copy has changed.
    pub fn apply_changes(&mut self, before: &Self, after: &Self) {
        for key in before.values.keys().chain(after.values.keys().filter(|key| !before.values.contains_key(key))) {
            let (old, new, authored) = (before.values.get(key), after.values.get(key), after.authored.get(key));
            if old == new {
                continue;
            }
            let merged = match (self.values.get(key), old.or(authored), new.or(authored)) {
                (Some(theirs), Some(base), Some(ours)) if theirs != base => Some(merged(base, ours, theirs)),
                _ => new.cloned(),
            };
            match merged {
                Some(value) => self.values.insert(*key, value),
                None => self.values.remove(key),
            };
        }
        if before.unnamed != after.unnamed {
            self.unnamed.clone_from(&after.unnamed);
        }
    }
}

/// Two copies have each changed `base`. Both changes stay where they are to different members, entries or items, and
/// otherwise ours does.
fn merged(base: &Value, ours: &Value, theirs: &Value) -> Value {
    match (base, ours, theirs) {
        _ if ours == base => theirs.clone(),
        (Value::Struct(base), Value::Struct(ours), Value::Struct(theirs)) => {
            Value::Struct(merged_entries(base, ours, theirs).into())
        }
        (Value::Map(base), Value::Map(ours), Value::Map(theirs)) => {
            Value::Map(merged_entries(base, ours, theirs).into())
        }
        (Value::List(base), Value::List(ours), Value::List(theirs))
            if base.len() == ours.len() && base.len() == theirs.len() =>
        {
            Value::List(
                base.iter()
                    .zip(&**ours)
                    .zip(&**theirs)
                    .map(|((base, ours), theirs)| merged(base, ours, theirs))
                    .collect(),
            )
        }
        // Such a list tells what has been unlocked or seen. In one of numbers, the position means something.
        (Value::List(base), Value::List(ours), Value::List(theirs))
            if ours.starts_with(base) && ours.iter().all(is_a_name) =>
        {
            let added = ours[base.len()..].iter().filter(|item| !theirs.contains(item));
            Value::List(theirs.iter().chain(added).cloned().collect())
        }
        _ => ours.clone(),
    }
}

fn is_a_name(value: &Value) -> bool {
    matches!(value, Value::String(_) | Value::Word(_) | Value::Class(_) | Value::Object(_))
}

fn merged_entries<K: Clone + PartialEq>(
    base: &[(K, Value)],
    ours: &[(K, Value)],
    theirs: &[(K, Value)],
) -> Vec<(K, Value)> {
    fn find<'a, K: PartialEq>(entries: &'a [(K, Value)], key: &K) -> Option<&'a Value> {
        entries.iter().find(|(own, _)| own == key).map(|(_, value)| value)
    }
    let mut entries = Vec::new();
    for (key, value) in ours {
        match (find(base, key), find(theirs, key)) {
            (Some(base), Some(theirs)) => entries.push((key.clone(), merged(base, value, theirs))),
            (Some(base), None) if base == value => {}
            _ => entries.push((key.clone(), value.clone())),
        }
    }
    entries.extend(theirs.iter().filter(|(key, _)| find(base, key).is_none() && find(ours, key).is_none()).cloned());
    entries
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_copies_keep_what_they_have_changed() {
        let words = |words: &[&str]| Value::List(words.iter().map(|word| Value::Word(Name::new(word))).collect());
        assert_eq!(merged(&words(&["a"]), &words(&["a", "b"]), &words(&["a", "c"])), words(&["a", "c", "b"]));
        let map = |entries: &[(i64, i64)]| {
            Value::Map(entries.iter().map(|&(key, it)| (Value::Int(key), Value::Int(it))).collect())
        };
        let (base, ours, theirs) = (map(&[(1, 1), (2, 2)]), map(&[(1, 9), (2, 2)]), map(&[(1, 1), (3, 3)]));
        assert_eq!(merged(&base, &ours, &theirs), map(&[(1, 9), (3, 3)]));
    }
}
