//! `broken-rule`: the project's own validators, run on the authored values of every object of their class.

use std::collections::BTreeMap;
use std::sync::Arc;

use lindwurm_base::{Code, Diagnostic, Name};
use lindwurm_program::code::Function;
use lindwurm_program::{Blueprint, Item, ItemKind, Program, Template, Value};
use lindwurm_vm::{Cell, Machine, ObjectId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::authored::Authored;

const BUDGET: u64 = 1_000_000;

#[derive(Default)]
pub(crate) struct Rules {
    checked: Program,
    /// The classes of the objects that each item declares or changes.
    classes: FxHashMap<Name, FxHashSet<Name>>,
    /// The items among those that have an object with rules.
    ruled: FxHashSet<Name>,
    /// The functions and methods that a rule may call.
    called: FxHashSet<Name>,
    broken: FxHashSet<Name>,
    /// Changed, and not checked since.
    due: FxHashSet<Name>,
    /// Ruled, and not checked because something that they use is broken.
    waiting: Vec<Name>,
    answers: BTreeMap<Name, Vec<Diagnostic>>,
}

fn classes_in(template: &Template, classes: &mut FxHashSet<Name>) {
    for part in &template.parts {
        classes.insert(part.class);
        classes_in(&part.template, classes);
    }
}

fn called_by_rules(program: &Program) -> FxHashSet<Name> {
    let (mut waiting, mut methods) = (Vec::new(), FxHashMap::<Name, Vec<_>>::default());
    for behaviour in program.classes().map(|class| &class.behaviour) {
        waiting.extend(behaviour.rules.iter().map(|rule| &rule.holds));
        for method in &behaviour.methods {
            methods.entry(method.key).or_default().extend(method.callee.script());
        }
    }
    let mut called = FxHashSet::default();
    while let Some(function) = waiting.pop() {
        for (call, _) in function.effects.calls.iter().filter(|(call, _)| called.insert(call.member)) {
            waiting.extend(program.function(call.member));
            waiting.extend(methods.remove(&call.member).unwrap_or_default());
        }
    }
    called
}

impl Rules {
    /// The code of an item that checking a rule may run. A constant that it names is part of it.
    fn code_of(&self, item: &Item) -> Vec<(Name, u64, Vec<String>)> {
        let behaviours = item.classes.iter().map(|class| &class.behaviour);
        let rules = behaviours.clone().flat_map(|own| &own.rules).map(|rule| &rule.holds);
        let methods = behaviours.flat_map(|own| &own.methods).filter(|method| self.called.contains(&method.key));
        let functions = item.functions().into_iter().filter(|_| self.called.contains(&item.name));
        let mark = |function: &Arc<Function>| (function.name, function.fingerprint, function.listing());
        rules.chain(methods.filter_map(|method| method.callee.script())).chain(functions).map(mark).collect()
    }
    /// Objects can be expanded only if the program `is_finite`.
    pub fn update(&mut self, program: &Program, changed: &[Name], new_calls: bool, is_finite: bool) {
        if new_calls {
            self.called = called_by_rules(program);
        }
        self.take_in(program, changed);
        if !is_finite {
            self.due.extend(std::mem::take(&mut self.answers).into_keys());
            return;
        }
        let has_own_rules = self.ruled.iter().any(|name| !name.is_native() || self.due.contains(name));
        let due = self.due.drain().filter(|_| has_own_rules).collect();
        // An answer holds the place of its rule, which any edit may move.
        let again = std::mem::take(&mut self.answers).into_keys().chain(self.waiting.drain(..));
        let affected: FxHashSet<_> = program.graph.users(due).into_iter().chain(again).collect();
        let mut checker = Checker {
            authored: Authored::new(program),
            machine: Machine::new(BUDGET),
            overran: FxHashMap::default(),
            found: Vec::new(),
        };
        for item in affected.intersection(&self.ruled).filter_map(|&name| program.item(name)) {
            if item.broken || item.uses.iter().any(|used| self.broken.contains(&used.item)) {
                self.waiting.push(item.name);
                continue;
            }
            checker.item(item);
            self.answers.extend((!checker.found.is_empty()).then(|| (item.name, std::mem::take(&mut checker.found))));
        }
    }

    fn take_in(&mut self, program: &Program, changed: &[Name]) {
        let shape = |item: Option<&Arc<Item>>| -> Vec<_> {
            let classes = item.into_iter().flat_map(|item| &item.classes);
            classes.map(|class| (class.key, class.base, class.behaviour.rules.is_empty())).collect()
        };
        let mut is_reshaped = false;
        for &name in changed {
            let (old, new) = (self.checked.item(name), program.item(name));
            is_reshaped |= shape(old) != shape(new);
            self.broken.remove(&name);
            self.broken.extend(new.filter(|new| new.broken).map(|_| name));
            if old
                .zip(new)
                .is_some_and(|(old, new)| old.is_authored_like(new) && self.code_of(old) == self.code_of(new))
            {
                continue;
            }
            let mut classes = FxHashSet::from_iter(new.and_then(|new| new.object()).map(|object| object.class));
            let own = new.and_then(|new| new.object()).map(|object| &object.template);
            if let Some(own) = own.or(program.class(name).map(|class| &class.template)) {
                classes_in(own, &mut classes);
            }
            self.classes.insert(name, classes);
            self.due.insert(name);
        }
        let has_rules = |&class: &Name| program.ancestry(class).any(|class| !class.behaviour.rules.is_empty());
        for name in if is_reshaped { self.classes.keys().copied().collect() } else { changed.to_vec() } {
            self.ruled.remove(&name);
            self.ruled.extend(self.classes.get(&name).filter(|classes| classes.iter().any(has_rules)).map(|_| name));
        }
        self.checked = program.clone();
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.answers.values().flatten()
    }
}

struct Checker<'p> {
    authored: Authored<'p>,
    machine: Machine,
    /// Rules that ran out of budget are not run again.
    overran: FxHashMap<u64, lindwurm_vm::Failure>,
    found: Vec<Diagnostic>,
}

impl<'p> Checker<'p> {
    fn item(&mut self, item: &'p Item) {
        let program = self.authored.program;
        self.authored.forget_parts();
        match &item.kind {
            ItemKind::Object(part) => {
                let Some(root) =
                    Blueprint::of_part(program, part).map(|blueprint| self.authored.add(blueprint, ObjectId::NONE))
                else {
                    return;
                };
                self.object(item, root, part.span);
                self.parts(item, root, &part.template);
            }
            ItemKind::Class => {
                let Some(blueprint) = Blueprint::of_class(program, item.name) else { return };
                let (template, root) =
                    (&blueprint.class.template, self.authored.add(blueprint.clone(), ObjectId::NONE));
                self.parts(item, root, template);
            }
            _ => {}
        }
    }

    /// Checks the parts that `template` itself declares or changes; inherited ones are checked where they stand.
    fn parts(&mut self, item: &Item, holder: ObjectId, template: &'p Template) {
        if template.parts.is_empty() {
            return;
        }
        let own = template.parts.as_ptr_range();
        for part in self.authored.parts(holder).to_vec() {
            let site = self.authored.blueprint(part).and_then(|blueprint| blueprint.sites.last().copied());
            if let Some(site) = site.filter(|&site| own.contains(&std::ptr::from_ref(site))) {
                self.object(item, part, site.span);
                self.parts(item, part, &site.template);
            }
        }
    }

    fn object(&mut self, item: &Item, object: ObjectId, span: lindwurm_base::Span) {
        let program = self.authored.program;
        let Some(class) = self.authored.blueprint(object).map(|blueprint| blueprint.class) else { return };
        for rule in program.lineage(class.key).into_iter().flat_map(|class| &class.behaviour.rules) {
            let outcome = match self.overran.get(&rule.holds.fingerprint) {
                Some(failure) => Err(failure.clone()),
                None => self.machine.evaluate(&mut self.authored, &rule.holds, &[Cell::words(&[object.0])]),
            };
            let message = match outcome {
                Ok(Value::Bool(false)) => rule.message.clone(),
                Ok(_) => continue,
                Err(failure) => {
                    let message =
                        format!("a rule cannot be worked out for this `{}`: {}", class.named, failure.fault.message());
                    self.overran.extend(failure.fault.is_over_budget().then_some((rule.holds.fingerprint, failure)));
                    message
                }
            };
            let mut error = Diagnostic::new(Code::BrokenRule, item.anchor.at(span), message);
            error
                .note(format!("this `{}` breaks a rule", class.named))
                .label(rule.holds.anchor.at(rule.span), "the rule");
            self.found.push(error);
        }
    }
}
