use lindwurm_base::Name;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Class, Item, Program, Type};

/// What differs between two versions of a program.
#[derive(Debug, Default)]
pub struct Change {
    /// Added, removed or edited, in order of name.
    pub items: Vec<Name>,
    /// The items whose objects differ in class, values or parts, and every item that extends or contains one.
    pub reshaped: FxHashSet<Name>,
    /// The fields to which classes give other values, if objects differ in nothing else. Then none is `reshaped`.
    pub new_defaults: Vec<Name>,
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
                let gone = class.was.iter().filter(|&was| old.class(was).is_some() && new.class(was).is_none());
                change.renamed.extend(gone.map(|was| (was, class.key)));
            }
        }
        let defaults = reshaped.iter().map(|&name| new_defaults(new, old.item(name)?, new.item(name)?));
        match defaults.collect::<Option<Vec<_>>>() {
            Some(fields) => {
                change.new_defaults = fields.concat();
                change.new_defaults.sort_unstable();
                change.new_defaults.dedup();
            }
            None => change.reshaped = new.graph.built_from(reshaped),
        }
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

/// The fields to which an item's classes give other values, if that is all, and each is the same value for any object.
fn new_defaults(program: &Program, a: &Item, b: &Item) -> Option<Vec<Name>> {
    if !same_but_for_defaults(a, b) {
        return None;
    }
    let mut keys = Vec::new();
    for (a, b) in a.classes.iter().zip(&b.classes) {
        for key in fields_given_anew(a, b) {
            let ty = &program.columns(b.key).find(|field| field.key == key)?.ty;
            // An object may set single members of a struct or map, and a reference counts from the object.
            if ty.any(&mut |ty| matches!(ty, Type::Struct(_) | Type::Map(_) | Type::Object(_) | Type::Function(_))) {
                return None;
            }
            keys.push(key);
        }
    }
    Some(keys)
}

fn fields_given_anew(a: &Class, b: &Class) -> FxHashSet<Name> {
    let defaults = a.fields.iter().zip(&b.fields).filter(|(a, b)| a.default != b.default).map(|(a, _)| a.key);
    let (a, b) = (&a.template.settings, &b.template.settings);
    let head = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let tail = a[head..].iter().rev().zip(b[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    let settings = a[head..a.len() - tail].iter().chain(&b[head..b.len() - tail]);
    defaults.chain(settings.map(|setting| setting.field)).collect()
}

pub(crate) fn same_objects(a: &Item, b: &Item) -> bool {
    same_but_for_defaults(a, b) && a.classes.iter().zip(&b.classes).all(|(a, b)| fields_given_anew(a, b).is_empty())
}

fn same_but_for_defaults(a: &Item, b: &Item) -> bool {
    let same_object = match (a.object(), b.object()) {
        (Some(a), Some(b)) => a.says_the_same(b),
        (a, b) => a.is_none() && b.is_none(),
    };
    same_object
        && all_classes(a, b, |a, b| {
            // Unnamed objects that differ only in their code may have changed places.
            (a.is_named() || a.marks == b.marks)
                && a.template.has_the_parts_of(&b.template)
                && a.behaviour.bindings.iter().map(|b| b.target).eq(b.behaviour.bindings.iter().map(|b| b.target))
                && a.fields.iter().map(|f| f.storage).eq(b.fields.iter().map(|f| f.storage))
        })
}

fn same_code(a: &Item, b: &Item) -> bool {
    a.noun() == b.noun()
        && a.object().map(|object| object.class) == b.object().map(|object| object.class)
        && a.functions() == b.functions()
        && all_classes(a, b, |a, b| a.behaviour == b.behaviour)
}
