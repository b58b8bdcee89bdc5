//! Checks of the content as a whole, beyond what types can say. Each is a function of the compiled program, in a file
//! of its own; none knows the runtime.
//!
//! This crate's Rust API is internal to Lindwurm.

mod authored;
mod binding_cycles;
mod containment;
mod game;
mod pipeline;
mod purity;
mod rules;
mod states;
mod unused;

use std::sync::Arc;

use lindwurm_base::{Diagnostic, Name};
use lindwurm_program::{Item, Program};

pub use pipeline::{is_drawing_item, render_graph};

/// What must change for a check's answer to change, while that answer is "all is well".
#[derive(Clone, Copy, PartialEq)]
enum Trigger {
    Edges,
    /// Those, or code that bindings and rules can reach.
    Callables,
    /// Those, or the code of an item that has states or assigns one.
    States,
}

type Check = fn(&Program) -> Vec<Diagnostic>;

const CHECKS: [(Check, Trigger); 4] = [
    (containment::check, Trigger::Edges),
    (game::only_one, Trigger::Edges),
    (binding_cycles::check, Trigger::Callables),
    (purity::check, Trigger::Callables),
];

/// These would mislead while there are errors: what is broken may be the very use that they look for.
const WHEN_SOUND: [(Check, Trigger); 3] =
    [(game::at_least_one, Trigger::Edges), (unused::check, Trigger::Edges), (states::check, Trigger::States)];

/// Runs the checks, each only when its answer may have changed.
#[derive(Default)]
pub struct Validators {
    checked: Program,
    /// `None` until a check has run on the current program.
    answers: [Option<Vec<Diagnostic>>; CHECKS.len() + WHEN_SOUND.len()],
    rules: rules::Rules,
}

impl Validators {
    /// `changed` names the items that differ from those at the last call.
    pub fn update(&mut self, program: &Program, changed: &[Name], has_errors: bool) {
        let new_edges = !Arc::ptr_eq(&program.graph, &self.checked.graph) || program.game != self.checked.game;
        let any_item = |differs: fn(&Item, &Item) -> bool| {
            let versions = |&name: &Name| self.checked.item(name).zip(program.item(name));
            new_edges || changed.iter().map(versions).any(|both| both.is_none_or(|(old, new)| differs(old, new)))
        };
        let new_callables =
            any_item(|old, new| old.callable_functions() != new.callable_functions() || !old.has_the_reads_of(new));
        let new_states = any_item(|old, new| !new.has_the_behaviour_of(old) || new.functions() != old.functions())
            && any_item(|old, new| states::concerns(old) || states::concerns(new));
        let mut has_errors = has_errors;
        for (number, &(check, trigger)) in CHECKS.iter().chain(&WHEN_SOUND).enumerate() {
            if number == CHECKS.len() {
                let is_finite = self.answers[0].as_ref().is_some_and(Vec::is_empty);
                self.rules.update(program, changed, is_finite);
                has_errors |= self.rules.diagnostics().next().is_some();
            }
            let answer = &mut self.answers[number];
            let is_triggered = match trigger {
                Trigger::Edges => new_edges,
                Trigger::Callables => new_callables,
                Trigger::States => new_states,
            };
            // An answer that has diagnostics holds spans, which any edit may move.
            answer.take_if(|answer| is_triggered || !answer.is_empty());
            if number < CHECKS.len() || !has_errors {
                answer.get_or_insert_with(|| check(program));
            }
            has_errors |= answer.iter().flatten().any(Diagnostic::is_error);
        }
        self.checked = program.clone();
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.answers.iter().flatten().flatten().chain(self.rules.diagnostics())
    }
}

/// "`a` → `b` → `a`"
fn chain(cycle: &[impl std::fmt::Display]) -> String {
    cycle.iter().chain(cycle.first()).map(|link| format!("`{link}`")).collect::<Vec<_>>().join(" → ")
}
