//! The respects in which two versions of an item may be alike. Each spares some work after an edit.

use std::sync::Arc;

use lindwurm_base::native;

use crate::code::Function;
use crate::{Class, Item, ItemKind, Relation, Use};

impl Item {
    /// Whether the dependency graph is the same with either, leaving aside uses of the library, which never changes.
    pub fn has_the_edges_of(&self, other: &Self) -> bool {
        // Naming a class, or `instantiate`, can make the project's own items used.
        let counts = |used: &&Use| {
            !used.item.is_native()
                || used.item.bare().starts_with(char::is_uppercase)
                || used.item == native!("instantiate")
        };
        self.has_edges_of(other, counts)
    }

    /// Whether both extend and contain the same classes.
    pub fn has_the_structure_of(&self, other: &Self) -> bool {
        self.has_edges_of(other, is_structural)
    }

    fn has_edges_of(&self, other: &Self, counts: fn(&&Use) -> bool) -> bool {
        let edge = |used: &Use| (used.item, std::mem::discriminant(&used.relation));
        self.uses.iter().filter(counts).map(edge).eq(other.uses.iter().filter(counts).map(edge))
    }

    /// Whether both contain as many of each class, and as deep.
    pub fn has_the_size_of(&self, other: &Self) -> bool {
        let edge = |used: &Use| (used.item, used.relation);
        self.objects == other.objects
            && self.uses.iter().filter(is_structural).map(edge).eq(other.uses.iter().filter(is_structural).map(edge))
    }

    /// Its bindings and rules, and what those or other code can call: all but handlers, timers and the like.
    fn callable_functions(&self) -> Vec<&Arc<Function>> {
        if matches!(self.kind, ItemKind::Function(_))
            || self.functions().iter().any(|it| !it.effects.values.made.is_empty())
        {
            return self.functions();
        }
        let behaviours = self.classes.iter().map(|class| &class.behaviour);
        let methods = behaviours.clone().flat_map(|own| &own.methods).filter_map(|method| method.callee.script());
        behaviours.flat_map(|own| own.pure_functions()).map(|(_, function)| function).chain(methods).collect()
    }

    /// Whether the order of bindings, and what is free of side effects, is the same with either.
    pub fn has_the_effects_of(&self, other: &Self) -> bool {
        let effects = |function: &&Arc<Function>| {
            let calls: Vec<_> = function.effects.calls.iter().map(|(call, _)| *call).collect();
            (
                function.name,
                function.effects.reads.clone(),
                calls,
                function.effects.change.is_some(),
                function.effects.values.clone(),
            )
        };
        let heads = |class: &Arc<Class>| {
            let own = &class.behaviour;
            let targets: Vec<_> = own.bindings.iter().map(|binding| (binding.target, binding.holder)).collect();
            (class.key, class.base, targets, own.methods.iter().map(|method| method.key).collect::<Vec<_>>())
        };
        self.classes.iter().map(heads).eq(other.classes.iter().map(heads))
            && self.callable_functions().iter().map(effects).eq(other.callable_functions().iter().map(effects))
    }

    /// Whether the two differ at most in their code, so that they are the same to whatever judges objects as they are
    /// authored.
    pub fn is_authored_like(&self, other: &Self) -> bool {
        let terms = |class: &Arc<Class>| {
            let fields = class.fields.iter().map(|field| (field.min, field.max, field.required, field.persist));
            let links: Vec<_> = class.behaviour.bindings.iter().map(|binding| binding.two_way).collect();
            (class.is_abstract, fields.collect::<Vec<_>>(), links)
        };
        matches!((&self.kind, &other.kind), (ItemKind::Function(_), ItemKind::Function(_)))
            || !self.classes.is_empty()
                && crate::change::same_objects(self, other)
                && self.classes.iter().map(terms).eq(other.classes.iter().map(terms))
    }
}

fn is_structural(used: &&Use) -> bool {
    used.relation != Relation::Refers
}
