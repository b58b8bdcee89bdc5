//! `was=`: the names that things had in earlier versions.

use crate::keys;
use std::sync::Arc;

use lindwurm_base::Name;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{Field, Program};

/// What a `was=` lists, the latest name first. It is one pointer wide, since every authored object has one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FormerNames(Option<Arc<Vec<Name>>>);

impl FormerNames {
    pub fn as_slice(&self) -> &[Name] {
        self.0.as_deref().map_or(&[], Vec::as_slice)
    }

    pub fn iter(&self) -> impl Iterator<Item = Name> {
        self.as_slice().iter().copied()
    }

    pub fn contains(&self, name: Name) -> bool {
        self.as_slice().contains(&name)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }
}

impl FromIterator<Name> for FormerNames {
    fn from_iter<I: IntoIterator<Item = Name>>(names: I) -> Self {
        let names: Vec<_> = names.into_iter().collect();
        Self((!names.is_empty()).then(|| names.into()))
    }
}

/// A program's items and methods, by their former names.
#[derive(Default)]
pub struct Renames {
    pub classes: FxHashMap<Name, Name>,
    pub objects: FxHashMap<Name, Name>,
    pub functions_and_events: FxHashMap<Name, Name>,
    /// A former name and a present one, of a function, method or event, without their namespaces.
    words: rustc_hash::FxHashSet<(&'static str, &'static str)>,
}

impl Renames {
    pub fn of(program: &Program) -> Self {
        let mut renames = Self::default();
        for item in program.items() {
            let gone = item.was.iter().filter(|&former| program.item(former).is_none());
            renames.functions_and_events.extend(gone.map(|former| (former, item.name)));
            let methods = item.classes.iter().flat_map(|class| &class.behaviour.methods);
            for (name, was) in methods.map(|method| (method.key, &method.was)).chain([(item.name, &item.was)]) {
                renames.words.extend(was.iter().map(|former| (keys::unqualified(former), keys::unqualified(name))));
            }
            for class in &item.classes {
                let gone = class.was.iter().filter(|&former| program.class(former).is_none());
                renames.classes.extend(gone.map(|former| (former, class.key)));
            }
            if let Some(object) = item.object() {
                renames.objects.extend(object.was.iter().map(|former| (former, item.name)));
            }
        }
        renames
    }

    /// The name that a top-level item has in the program.
    pub fn item(&self, program: &Program, item: Name) -> Name {
        let renamed =
            [&self.classes, &self.objects, &self.functions_and_events].into_iter().find_map(|names| names.get(&item));
        renamed.copied().filter(|_| program.item(item).is_none()).unwrap_or(item)
    }

    /// Whether `new` is `old` with a function, method or event renamed in it, as `lambda in on opened` may be.
    pub(super) fn is_reworded(&self, old: Name, new: Name) -> bool {
        let words =
            |name: Name| name.as_str().split([' ', '<', '>', ',']).map(|word| word.rsplit("::").next().unwrap_or(word));
        words(old).count() == words(new).count()
            && words(old).zip(words(new)).all(|pair| pair.0 == pair.1 || self.words.contains(&pair))
    }
}

/// The old field that `field` continues. `old` and `new` find a class's fields by key, before and after.
pub fn earlier_field<'a>(
    field: &Field,
    old: impl Fn(Name) -> Option<&'a Field>,
    new: impl Iterator<Item = &'a Field> + Clone,
) -> Option<Name> {
    // A `was=` counts once. An old field of the same name that lists it has followed it already.
    let claim = |field: &Field| {
        let is_fresh = |former: Name| old(field.key).is_none_or(|same| !same.was.contains(former));
        field.was.iter().find(|&former| old(former).is_some() && is_fresh(former))
    };
    let renamed_from = |field: &Field| {
        let has_no_namesake = old(field.key).is_none() || new.clone().any(|other| claim(other) == Some(field.key));
        claim(field).filter(|&former| has_no_namesake || new.clone().all(|other| other.key != former))
    };
    let is_claimed =
        || new.clone().any(|other| other.was.contains(field.key) && renamed_from(other) == Some(field.key));
    renamed_from(field).or_else(|| old(field.key).map(|same| same.key).filter(|_| !is_claimed()))
}
