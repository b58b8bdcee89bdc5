//! `broken-rule`: the project's own validators, run on the authored values of every object of their class.

use std::collections::BTreeMap;

use lindwurm_base::{Code, Diagnostic, Name};
use lindwurm_program::{Blueprint, Item, ItemKind, Program, Template, Value};
use lindwurm_vm::{Cell, Machine, ObjectId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::authored::Authored;

const BUDGET: u64 = 1_000_000;

#[derive(Default)]
pub(crate) struct Rules {
    /// The items that have rules, and those that are broken.
    ruling: FxHashSet<Name>,
    broken: FxHashSet<Name>,
    /// Changed, and not checked since.
    due: FxHashSet<Name>,
    answers: BTreeMap<Name, Vec<Diagnostic>>,
}

impl Rules {
    /// Objects can be expanded only if the program `is_finite`.
    pub fn update(&mut self, program: &Program, changed: &[Name], is_finite: bool) {
        for &name in changed {
            let item = program.item(name);
            let has_rules = item.is_some_and(|item| item.classes.iter().any(|class| !class.behaviour.rules.is_empty()));
            for (set, belongs) in
                [(&mut self.ruling, has_rules), (&mut self.broken, item.is_some_and(|item| item.broken))]
            {
                if belongs {
                    set.insert(name)
                } else {
                    set.remove(&name)
                };
            }
        }
        self.due.extend(changed);
        if self.ruling.is_empty() || !is_finite {
            self.due.extend(std::mem::take(&mut self.answers).into_keys());
            self.due.retain(|_| !self.ruling.is_empty());
            return;
        }
        let affected = program.graph.users(self.due.drain().collect());
        let unsound = program.graph.users(self.broken.iter().copied().collect());
        let mut checker = Checker {
            authored: Authored::new(program),
            machine: Machine::new(BUDGET),
            overran: FxHashMap::default(),
            found: Vec::new(),
        };
        for name in affected {
            // A broken item's own sound objects can still be judged, but nothing that is built on it.
            let builds_on_unsound = |item: &&std::sync::Arc<Item>| {
                item.uses.iter().any(|used| used.item != name && self.broken.contains(&used.item))
            };
            let item = program
                .item(name)
                .filter(|item| !builds_on_unsound(item) && (!unsound.contains(&name) || !item.broken));
            item.into_iter().for_each(|item| checker.item(item));
            match std::mem::take(&mut checker.found) {
                found if found.is_empty() => self.answers.remove(&name),
                found => self.answers.insert(name, found),
            };
        }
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
