//! `unreachable-state`: a state that no `goto` and no assignment leads to.

use lindwurm_base::{Code, Diagnostic, Name};
use lindwurm_program::{Class, Item, Program, Step};
use rustc_hash::FxHashSet;

/// All that an item says of which states there are, and of what leads to them.
#[derive(PartialEq)]
pub(crate) struct Ways<'p> {
    declared: Vec<(Name, &'p [Name])>,
    gotos: Vec<(Name, Option<Name>, Name)>,
    assigned: Vec<Option<Name>>,
    sets_fields_by_name: bool,
}

pub(crate) fn ways(item: &Item) -> Ways<'_> {
    let classes = || item.classes.iter().filter(|class| !class.states.is_empty());
    Ways {
        declared: classes().map(|class| (class.key, &class.states[..])).collect(),
        gotos: classes().flat_map(|class| gotos(class).map(|(from, to)| (class.key, from, to))).collect(),
        assigned: item.functions().iter().flat_map(|function| &function.effects.states).copied().collect(),
        sets_fields_by_name: sets_fields_by_name(item),
    }
}

/// From where, if not from anywhere, and to where.
fn gotos(class: &Class) -> impl Iterator<Item = (Option<Name>, Name)> {
    let in_steps = class.behaviour.sequences.iter().flat_map(|sequence| {
        let goto = |step: &Step| if let Step::Goto(to) = step { Some((Some(sequence.state), *to)) } else { None };
        sequence.steps.iter().filter_map(goto)
    });
    class.behaviour.gotos.iter().map(|goto| (goto.from, goto.to)).chain(in_steps)
}

fn sets_fields_by_name(item: &Item) -> bool {
    let mut calls = item.functions().into_iter().flat_map(|function| &function.effects.calls);
    calls.any(|(call, _)| call.member.bare() == "set_field")
}

pub(crate) fn check(program: &Program) -> Vec<Diagnostic> {
    if program.classes().all(|class| class.states.is_empty()) {
        return Vec::new();
    }
    let items: Vec<_> = program.unordered_items().collect();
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
    for (from, to) in program.ancestry(class.key).flat_map(|class| gotos(class)) {
        ways.entry(from).or_default().push(to);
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
