//! `side-effect`: a binding or rule, and all that it calls, must change nothing.

use std::sync::Arc;

use lindwurm_base::{Code, Diagnostic, Name, Place};
use lindwurm_program::code::Function;
use lindwurm_program::{Callee, Class, Program};
use rustc_hash::{FxHashMap, FxHashSet};

/// Every class's own methods, by key.
type Methods<'p> = FxHashMap<Name, Vec<(Name, &'p Callee)>>;

pub(crate) fn check(program: &Program) -> Vec<Diagnostic> {
    let has_code =
        |class: &&Arc<Class>| !class.behaviour.methods.is_empty() || class.behaviour.pure_functions().next().is_some();
    let mut classes: Vec<_> = program.classes().filter(has_code).collect();
    classes.sort_by_cached_key(|class| class.key.as_str());
    let mut methods = Methods::default();
    for class in &classes {
        for method in &class.behaviour.methods {
            methods.entry(method.key).or_default().push((class.key, &method.callee));
        }
    }
    let report = |(noun, function): (&str, &Arc<Function>)| {
        let overrides = |class, key| {
            let all = methods.get(&key).into_iter().flatten();
            all.filter(move |(other, _)| program.is_a(*other, class)).map(|(_, callee)| *callee)
        };
        let (here, what, there) = first_change(program, overrides, function)?;
        let mut error = Diagnostic::new(Code::SideEffect, here, format!("{noun} must change nothing, and this {what}"));
        error.help("do that in a handler, and read the result here");
        for there in there.into_iter().filter(|&there| there != here) {
            error.label(there, "it happens here");
        }
        Some(error)
    };
    classes.iter().flat_map(|class| class.behaviour.pure_functions()).filter_map(report).collect()
}

/// Whether a function, or any that it may call, changes something.
pub fn may_change_the_game(program: &Program, function: &Function) -> bool {
    let overrides = |class, key| {
        let heirs = program.subclasses([class]).into_iter();
        heirs.filter_map(move |heir| Some(&program.method(heir, key)?.callee))
    };
    first_change(program, overrides, function).is_some()
}

/// Where in `start` a change begins, what it is, and where it is made. `overrides` takes a class and a method's key.
fn first_change<'p, Callees: Iterator<Item = &'p Callee>>(
    program: &'p Program,
    overrides: impl Fn(Name, Name) -> Callees,
    start: &'p Function,
) -> Option<(Place, String, Option<Place>)> {
    let (mut waiting, mut seen) = (vec![(start, None)], FxHashSet::default());
    let mut values = lindwurm_program::ValueCalls::default();
    while let Some((function, entry)) = waiting.pop() {
        values.note(function);
        let here = entry.or(function.statements.first().map(|&(_, span)| function.anchor.at(span)));
        waiting.extend(values.more(program).into_iter().map(|callee| (callee, here)));

        if let Some((what, span)) = &function.effects.change {
            let there = function.anchor.at(*span);
            return Some((entry.unwrap_or(there), what.clone(), Some(there)));
        }
        for &(call, span) in function.effects.calls.iter().filter(|(call, _)| seen.insert((call.class, call.member))) {
            let (there, entry) = (function.anchor.at(span), entry.or(Some(function.anchor.at(span))));
            let Some(class) = call.class else {
                waiting.extend(program.function(call.member).map(|callee| (&**callee, entry)));
                continue;
            };
            let own = program.method(class, call.member).map(|method| &method.callee);
            for callee in overrides(class, call.member).chain(own) {
                match callee {
                    Callee::Script(callee) => waiting.push((callee, entry)),
                    Callee::Native { pure: false, .. } => {
                        return Some((entry?, format!("calls `{}`", call.member), Some(there)));
                    }
                    Callee::Native { .. } => {}
                }
            }
        }
    }
    None
}
