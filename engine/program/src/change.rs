use lindwurm_base::Name;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Class, Item, Program};

/// What differs between two versions of a program.
#[derive(Debug, Default)]
pub struct Change {
    /// Added, removed or edited, in order of name.
    pub items: Vec<Name>,
    /// The items whose objects differ in class, values or parts, and every item that extends or contains one.
    pub reshaped: FxHashSet<Name>,
    /// Classes that were renamed, from the old name to the new.
    pub renamed: FxHashMap<Name, Name>,
    /// Whether any code, column or top-level object differs, so that code must be linked afresh.
    pub relink: bool,
}

impl Change {
    pub fn between(old: &Program, new: &Program) -> Self {
        let mut change = Self { items: old.differences(new), ..Self::default() };
        let mut reshaped = Vec::new();
        for &name in &change.items {
            let (before, after) = (old.item(name), new.item(name));
            let both = before.zip(after);
            if both.is_none_or(|(before, after)| !same_objects(before, after)) {
                reshaped.push(name);
            }
            change.relink |= both.is_none_or(|(before, after)| !same_code(before, after));
            for class in after.iter().flat_map(|item| &item.classes) {
                let gone = |was: &Name| old.class(*was).is_some() && new.class(*was).is_none();
                change.renamed.extend(class.was.filter(gone).map(|was| (was, class.key)));
            }
        }
        change.reshaped = new.graph.built_from(reshaped);
        change
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }
}

fn same_columns(a: &Class, b: &Class) -> bool {
    (a.key, a.base, &a.states) == (b.key, b.base, &b.states)
        && a.fields.iter().map(|f| (f.key, &f.ty)).eq(b.fields.iter().map(|f| (f.key, &f.ty)))
}

fn all_classes(a: &Item, b: &Item, same: impl Fn(&Class, &Class) -> bool) -> bool {
    a.classes.len() == b.classes.len()
        && a.classes.iter().zip(&b.classes).all(|(a, b)| same_columns(a, b) && same(a, b))
}

pub(crate) fn same_objects(a: &Item, b: &Item) -> bool {
    let same_object = match (a.object(), b.object()) {
        (Some(a), Some(b)) => a.says_the_same(b),
        (a, b) => a.is_none() && b.is_none(),
    };
    same_object
        && all_classes(a, b, |a, b| {
            // Unnamed objects that differ only in their code may have changed places.
            (a.is_named() || a.marks == b.marks)
                && a.template.says_the_same(&b.template)
                && a.behaviour.bindings.iter().map(|b| b.target).eq(b.behaviour.bindings.iter().map(|b| b.target))
                && a.fields.iter().map(|f| (&f.default, f.storage)).eq(b.fields.iter().map(|f| (&f.default, f.storage)))
        })
}

fn same_code(a: &Item, b: &Item) -> bool {
    a.noun() == b.noun()
        && a.object().map(|object| object.class) == b.object().map(|object| object.class)
        && a.functions() == b.functions()
        && all_classes(a, b, |a, b| a.behaviour == b.behaviour)
}
