//! `unreachable-state`: a state that no `goto` and no assignment leads to.

use lindwurm_base::{Code, Diagnostic, Name};
use lindwurm_program::{Class, Item, Program, Step};
use rustc_hash::FxHashSet;

/// Whether an item can bear on the answer.
pub(crate) fn concerns(item: &Item) -> bool {
    item.classes.iter().any(|class| !class.states.is_empty())
        || item.functions().iter().any(|function| !function.effects.states.is_empty())
        || sets_fields_by_name(item)
}

fn sets_fields_by_name(item: &Item) -> bool {
    let mut calls = item.functions().into_iter().flat_map(|function| &function.effects.calls);
    calls.any(|(call, _)| call.member.bare() == "set_field")
}

pub(crate) fn check(program: &Program) -> Vec<Diagnostic> {
    if program.classes().all(|class| class.states.is_empty()) {
        return Vec::new();
    }
    let items = program.items();
    let assigned: FxHashSet<Option<Name>> = items
        .iter()
        .flat_map(|item| item.functions())
        .flat_map(|function| function.effects.states.iter().copied())
        .collect();
    // A state that is computed, or set by `set_field`, may be any.
    if assigned.contains(&None) || items.iter().any(|item| sets_fields_by_name(item)) {
        return Vec::new();
    }
    let classes: Vec<_> = items
        .iter()
        .flat_map(|item| item.classes.iter().map(move |class| (item, class)))
        .filter(|(_, class)| !class.states.is_empty())
        .collect();
    // A subclass may supply the way into a state of its base.
    let mut reached = FxHashSet::default();
    for (_, class) in &classes {
        let states = reachable(program, class, &assigned);
        reached.extend(program.ancestry(class.key).flat_map(|base| states.iter().map(|&state| (base.key, state))));
    }
    let mut warnings = Vec::new();
    for (item, class) in classes {
        for &(state, span) in
            class.behaviour.new_states.iter().filter(|(state, _)| !reached.contains(&(class.key, *state)))
        {
            let mut warning = Diagnostic::new(
                Code::UnreachableState,
                item.anchor.at(span),
                format!("nothing leads to the state `{state}`"),
            );
            warning.help(format!("add a `goto {state}` to a state that is reached, or assign `state = .{state}`"));
            warnings.push(warning);
        }
    }
    warnings
}

fn reachable(program: &Program, class: &Class, assigned: &FxHashSet<Option<Name>>) -> FxHashSet<Name> {
    let mut ways = rustc_hash::FxHashMap::<Option<Name>, Vec<Name>>::default();
    for behaviour in program.ancestry(class.key).map(|class| &class.behaviour) {
        behaviour.gotos.iter().for_each(|goto| ways.entry(goto.from).or_default().push(goto.to));
        for sequence in &behaviour.sequences {
            ways.entry(Some(sequence.state)).or_default().extend(
                sequence.steps.iter().filter_map(|step| if let Step::Goto(to) = step { Some(*to) } else { None }),
            );
        }
    }
    let mut waiting: Vec<Name> =
        class.states.iter().copied().filter(|&state| assigned.contains(&Some(state))).collect();
    waiting.extend(class.states.first().into_iter().chain(ways.get(&None).into_iter().flatten()));
    let mut reached = FxHashSet::default();
    while let Some(state) = waiting.pop() {
        if reached.insert(state) {
            waiting.extend(ways.get(&Some(state)).into_iter().flatten());
        }
    }
    reached
}
