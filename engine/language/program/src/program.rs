use std::sync::Arc;

use lindwurm_base::{MAX_NESTING, Name};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::CodeId;
use crate::code::Function;
use crate::shards::Shards;
use crate::{BindingOrder, Blueprint, Class, DependencyGraph, Field, Item, ItemKind, Method, Storage};

/// A whole game. Copies share every item that they have in common.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub(crate) items: Shards<Item>,
    classes: Shards<Class>,
    /// The classes that extend each class directly.
    heirs: Shards<FxHashSet<Name>>,
    /// The item that is the Game.
    pub game: Option<Name>,
    pub graph: Arc<DependencyGraph>,
    pub bindings: Arc<BindingOrder>,
}

impl Program {
    /// Adds, replaces or removes an item. The graph and the order of bindings are the caller's to renew.
    pub fn set(&mut self, name: Name, item: Option<Arc<Item>>) {
        let descents = |item: Option<&Arc<Item>>| -> Vec<_> {
            item.iter().flat_map(|item| &item.classes).filter_map(|class| Some((class.base?, class.key))).collect()
        };
        let (before, after) = (descents(self.item(name)), descents(item.as_ref()));
        if before != after {
            for (base, heir) in before {
                self.heirs.entry(base).remove(&heir);
            }
            for (base, heir) in after {
                self.heirs.entry(base).insert(heir);
            }
        }
        for class in self.items.get(name).cloned().iter().flat_map(|old| &old.classes) {
            self.classes.set(class.key, None);
        }
        for class in item.iter().flat_map(|new| &new.classes) {
            self.classes.set(class.key, Some(class.clone()));
        }
        self.items.set(name, item);
    }

    pub fn item(&self, name: Name) -> Option<&Arc<Item>> {
        self.items.get(name)
    }

    /// In order of name.
    pub fn items(&self) -> Vec<&Arc<Item>> {
        let mut items: Vec<_> = self.items.values().collect();
        items.sort_by_cached_key(|item| (item.name.bare(), item.name.is_native()));
        items
    }

    /// In no particular order, which is much quicker than [`Self::items`].
    pub fn unordered_items(&self) -> impl Iterator<Item = &Arc<Item>> {
        self.items.values()
    }

    /// In no particular order.
    pub fn classes(&self) -> impl Iterator<Item = &Arc<Class>> {
        self.classes.values()
    }

    pub fn class(&self, key: Name) -> Option<&Arc<Class>> {
        self.classes.get(key)
    }

    /// What a name that a user typed stands for: content's own item, or else the engine's.
    pub fn find(&self, written: &str) -> Option<&Arc<Item>> {
        let find = |text: &str| self.item(Name::existing(text)?);
        find(written).or_else(|| find(&format!("builtin.{written}")))
    }

    /// A class and its bases, nearest first.
    pub fn ancestry(&self, key: Name) -> impl Iterator<Item = &Arc<Class>> {
        std::iter::successors(self.class(key), |class| self.class(class.base?)).take(2 * MAX_NESTING)
    }

    /// A class and its bases, the root first.
    pub fn lineage(&self, key: Name) -> SmallVec<[&Arc<Class>; 6]> {
        let mut lineage: SmallVec<_> = self.ancestry(key).collect();
        lineage.reverse();
        lineage
    }

    /// These classes, and all that extend one of them.
    pub fn subclasses(&self, bases: impl IntoIterator<Item = Name>) -> FxHashSet<Name> {
        let (mut waiting, mut found) = (Vec::from_iter(bases), FxHashSet::default());
        while let Some(class) = waiting.pop() {
            if found.insert(class) {
                waiting.extend(self.heirs.get(class).into_iter().flat_map(|heirs| heirs.iter()));
            }
        }
        found
    }

    pub fn is_a(&self, class: Name, base: Name) -> bool {
        self.ancestry(class).any(|class| class.key == base)
    }

    /// Every field of a class, its base's first.
    pub fn fields(&self, class: Name) -> impl Iterator<Item = &Field> {
        self.lineage(class).into_iter().flat_map(|class| &class.fields)
    }

    /// The fields that are stored, in the order of their columns. A column has the same number in every subclass.
    pub fn columns(&self, class: Name) -> impl Iterator<Item = &Field> {
        self.fields(class).filter(|field| field.storage != Storage::Computed)
    }

    pub fn column(&self, class: Name, field: Name) -> Option<usize> {
        self.columns(class).position(|column| column.key == field)
    }

    pub fn method(&self, class: Name, key: Name) -> Option<&Method> {
        self.ancestry(class).find_map(|class| class.behaviour.methods.iter().find(|method| method.key == key))
    }

    pub fn function(&self, name: Name) -> Option<&Arc<Function>> {
        match &self.item(name)?.kind {
            ItemKind::Function(overloads) => overloads.first()?.1.script(),
            _ => None,
        }
    }

    /// The function that has exactly this id.
    pub fn code(&self, id: &CodeId) -> Option<&Arc<Function>> {
        self.functions_of(id.item, id.class).into_iter().find(|function| function.entry.code == *id)
    }

    /// An item's functions whose `self` is of just this class, or that have none.
    pub(crate) fn functions_of(&self, item: Name, class: Option<Name>) -> Vec<&Arc<Function>> {
        let own = class.and_then(|class| self.class(class)).filter(|class| class.item == item);
        let mut all = own.map(|class| class.behaviour.functions()).unwrap_or_default();
        all.extend(self.function(item).into_iter().chain(self.item(item).into_iter().flat_map(|item| &item.inner)));
        all.retain(|function| function.entry.code.class == class);
        all
    }

    /// The top-level object of this name.
    pub fn object(&self, name: Name) -> Option<Blueprint<'_>> {
        Blueprint::of_part(self, self.item(name)?.object()?)
    }

    /// Whether a named class or top-level object of `earlier`, or a field of one, is not here under its name or a `was=`.
    pub fn removes_from(&self, earlier: &Self) -> bool {
        let changed = self.differences(earlier);
        let items = || changed.iter().filter_map(|&name| self.item(name));
        let of_classes = items().flat_map(|item| &item.classes).flat_map(|class| class.was.iter());
        let former: FxHashSet<Name> =
            of_classes.chain(items().filter_map(|item| item.object()).flat_map(|it| it.was.iter())).collect();
        changed.iter().filter(|name| !former.contains(name)).filter_map(|&name| earlier.item(name)).any(|old| {
            let class_of =
                |item: &Item| item.object().map(|it| it.class).or((item.kind == ItemKind::Class).then_some(item.name));
            let Some(before) = class_of(old).filter(|_| old.anchor.file().is_some()) else { return false };
            let Some(after) = self.item(old.name).and_then(|new| class_of(new)) else { return true };
            let is_kept = |key: Name| self.fields(after).any(|field| field.key == key || field.was.contains(key));
            let own = earlier
                .class(before)
                .filter(|class| class.item == old.name)
                .into_iter()
                .flat_map(|class| &class.fields);
            own.filter(|field| field.storage == Storage::Column).any(|field| !is_kept(field.key))
        })
    }

    /// The names of the items that differ from `other`'s, sorted.
    pub fn differences(&self, other: &Self) -> Vec<Name> {
        self.items.differences(&other.items)
    }
}
