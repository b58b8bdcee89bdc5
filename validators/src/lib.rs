//! Checks of the content as a whole, beyond what types can say. Each is a function of the compiled program and its
//! assets, in a file of its own; none knows the runtime.
//!
//! This crate's Rust API is internal to Lindwurm.

mod assumptions;
mod authored;
mod binding_cycles;
mod containment;
mod drawing;
mod extra_files;
mod game;
mod objects;
mod online;
mod pipeline;
mod purity;
mod rules;
mod since;
mod states;
mod unused;

use std::sync::Arc;

use lindwurm_asset_store::Assets;
use lindwurm_base::{Anchor, Diagnostic, Name, Place};
use lindwurm_program::{Item, Program};

pub use drawing::Drawing;
pub use extra_files::{extra_files, missing_extra_files};
pub use objects::{ObjectChecks, texts_to_translate};
pub use purity::may_change_the_game;
pub use since::losses_since;

/// What the checks that need more than a program are given.
#[derive(Clone, Copy)]
pub struct Content<'a> {
    pub program: &'a Program,
    pub assets: &'a Assets,
    /// Where a value is written within an object: `["rows", "2"]` is the third value of its field `rows`. It gives the
    /// deepest place on that path that the markup has.
    pub place_within: &'a dyn Fn(Place, &[&str]) -> Place,
}

/// What must change for a check's answer to change, while that answer has no errors.
#[derive(Clone, Copy, PartialEq)]
enum Trigger {
    Edges,
    /// Those, or what is read, called or changed by code that bindings and rules can reach.
    Effects,
    /// Those, or the ways into a state.
    States,
    /// Those, or what code takes for granted of classes.
    Assumptions,
    /// Anything. The check ends at once for most games.
    Always,
}

type Check = fn(&Program) -> Vec<Diagnostic>;

const CHECKS: [(Check, Trigger); 4] = [
    (game::only_one, Trigger::Edges),
    (online::check, Trigger::Always),
    (binding_cycles::check, Trigger::Effects),
    (purity::check, Trigger::Effects),
];

/// These would mislead while there are errors: what is broken may be the very use that they look for.
const WHEN_SOUND: [(Check, Trigger); 4] = [
    (game::at_least_one, Trigger::Edges),
    (unused::check, Trigger::Edges),
    (states::check, Trigger::States),
    (assumptions::check, Trigger::Assumptions),
];

/// Runs the checks, each only when its answer may have changed.
#[derive(Default)]
pub struct Validators {
    checked: Program,
    /// `None` until a check has run on the current program.
    answers: [Option<Vec<Diagnostic>>; CHECKS.len() + WHEN_SOUND.len()],
    containment: containment::Containment,
    rules: rules::Rules,
}

impl Validators {
    /// `changed` names the items that differ from those at the last call.
    pub fn update(&mut self, program: &Program, changed: &[Name], has_errors: bool) {
        let any_item = |differs: fn(&Item, &Item) -> bool| {
            let versions = |&name: &Name| self.checked.item(name).zip(program.item(name));
            changed.iter().map(versions).any(|both| both.is_none_or(|(old, new)| differs(old, new)))
        };
        let new_edges = !Arc::ptr_eq(&program.graph, &self.checked.graph)
            || program.game != self.checked.game
            || any_item(|old, new| unused::acts(old) != unused::acts(new));
        let new_effects = new_edges || any_item(|old, new| !old.has_the_effects_of(new));
        let new_states = new_edges || any_item(|old, new| states::ways(old) != states::ways(new));
        let new_assumptions = new_edges || any_item(|old, new| assumptions::facts(old) != assumptions::facts(new));
        if new_edges || any_item(|old, new| !old.has_the_size_of(new)) || !self.containment.is_finite() {
            self.containment.update(program, (!new_edges).then_some(changed));
        }
        let may_have_moved = |found: &Diagnostic| {
            let mut places = found.labels.iter().map(|label| label.place).chain([found.place]);
            found.is_error()
                || places.any(|place| matches!(place.anchor, Anchor::Item(id) if changed.contains(&id.name)))
        };
        let mut has_errors = has_errors || !self.containment.is_finite();
        for (number, &(check, trigger)) in CHECKS.iter().chain(&WHEN_SOUND).enumerate() {
            if number == CHECKS.len() {
                self.rules.update(program, changed, new_effects, self.containment.is_finite());
                has_errors |= self.rules.diagnostics().next().is_some();
            }
            let answer = &mut self.answers[number];
            let is_triggered = match trigger {
                Trigger::Edges => new_edges,
                Trigger::Always => true,
                Trigger::Effects => new_effects,
                Trigger::States => new_states,
                Trigger::Assumptions => new_assumptions,
            };
            // Beside errors there are no warnings, as in a first compile.
            let is_withheld = number >= CHECKS.len() && has_errors;
            answer.take_if(|answer| {
                is_triggered || is_withheld && !answer.is_empty() || answer.iter().any(may_have_moved)
            });
            if !is_withheld {
                answer.get_or_insert_with(|| check(program));
            }
            has_errors |= answer.iter().flatten().any(Diagnostic::is_error);
        }
        self.checked = program.clone();
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.answers.iter().flatten().flatten().chain(&self.containment.diagnostics).chain(self.rules.diagnostics())
    }
}

fn is_of_a_library(item: &Item) -> bool {
    item.name.as_str().contains("::") && item.anchor.file().is_some_and(|file| file.as_str().starts_with('@'))
}

/// "`a` → `b` → `a`"
fn chain(cycle: &[impl std::fmt::Display]) -> String {
    cycle.iter().chain(cycle.first()).map(|link| format!("`{link}`")).collect::<Vec<_>>().join(" → ")
}

#[cfg(test)]
mod tests {
    use lindwurm_base::Code;
    use lindwurm_compiler::Compiler;

    use super::*;

    #[test]
    fn an_answer_goes_when_its_cause_does() {
        let (mut validators, mut before) = (Validators::default(), Program::default());
        let mut codes = |b: &str| {
            let text =
                format!("Game {{ start s }}\nScene s {{ field a int; field b int; bind a \"b\"; bind b \"{b}\" }}");
            let program = Compiler::of_texts(&[("game.kdl", &text)]).program().clone();
            validators.update(&program, &program.differences(&before), false);
            before = program;
            validators.diagnostics().map(|found| found.code).collect::<Vec<_>>()
        };
        assert_eq!(codes("a"), [Code::BindingCycle]);
        assert_eq!(codes("1"), []);
    }
}
