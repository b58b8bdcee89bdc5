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
        class
            .behaviour
            .methods
            .iter()
            .for_each(|method| methods.entry(method.key).or_default().push((class.key, &method.callee)));
    }
    let report = |(noun, function): (&str, &Arc<Function>)| {
        let (here, what, there) = first_change(program, &methods, function)?;
        let mut error = Diagnostic::new(Code::SideEffect, here, format!("{noun} must change nothing, and this {what}"));
        error.help("do that in a handler, and read the result here");
        there.into_iter().filter(|&there| there != here).for_each(|there| _ = error.label(there, "it happens here"));
        Some(error)
    };
    classes.iter().flat_map(|class| class.behaviour.pure_functions()).filter_map(report).collect()
}

/// Where in `start` a change begins, what it is, and where it is made.
fn first_change<'p>(
    program: &'p Program,
    methods: &Methods<'p>,
    start: &'p Function,
) -> Option<(Place, String, Option<Place>)> {
    let (mut waiting, mut seen) = (vec![(start, None)], FxHashSet::default());
    while let Some((function, entry)) = waiting.pop() {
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
            let overrides =
                methods.get(&call.member).into_iter().flatten().filter(|(other, _)| program.is_a(*other, class));
            for callee in overrides
                .map(|(_, callee)| *callee)
                .chain(program.method(class, call.member).map(|method| &method.callee))
            {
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
