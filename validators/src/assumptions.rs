//! `may-fail`: what code takes for granted, and a subclass or the lack of one makes untrue.

use std::sync::Arc;

use lindwurm_base::words::all_of;
use lindwurm_base::{Code, Diagnostic, Name, Place, Span};
use lindwurm_program::code::{Assumption, Function};
use lindwurm_program::{Blueprint, Class, Item, Part, Program, Template, keys};
use rustc_hash::FxHashSet;

/// All of an item that the answer depends on.
#[derive(PartialEq)]
pub(crate) struct Facts<'p> {
    assumptions: Vec<&'p Assumption>,
    /// Each with its states, and the names of what it declares or removes.
    classes: Vec<(Name, &'p [Name], Vec<Name>)>,
    removals: Vec<(Name, &'p [Name], Span)>,
}

pub(crate) fn facts(item: &Item) -> Facts<'_> {
    fn class(class: &Arc<Class>) -> (Name, &[Name], Vec<Name>) {
        let (fields, parts) =
            (class.fields.iter().map(|field| field.key), class.template.parts.iter().filter_map(|part| part.name));
        let methods = class.behaviour.methods.iter().map(|method| method.key);
        (
            class.key,
            &class.states,
            fields.chain(parts).chain(methods).chain(class.behaviour.removed.iter().copied()).collect(),
        )
    }
    let assumptions = item.functions().into_iter().flat_map(|function| &function.effects.assumptions).map(|(it, _)| it);
    Facts {
        assumptions: assumptions.collect(),
        classes: item.classes.iter().map(class).collect(),
        removals: removals(item),
    }
}

fn templates(item: &Item) -> Vec<(Name, &Template, Span)> {
    fn of_part(part: &Part) -> (Name, &Template, Span) {
        (part.class, &part.template, part.span)
    }
    let mut all: Vec<_> = item
        .classes
        .iter()
        .map(|class| (class.key, &class.template, class.span))
        .chain(item.object().map(of_part))
        .collect();
    let mut next = 0;
    while let Some(&(_, template, _)) = all.get(next) {
        all.extend(
            template
                .parts
                .iter()
                .filter(|part| !(part.template.parts.is_empty() && part.template.removed.is_empty()))
                .map(of_part),
        );
        next += 1;
    }
    all
}

/// Each class that drops inherited parts, with their names.
fn removals(item: &Item) -> Vec<(Name, &[Name], Span)> {
    if item.classes.iter().all(|class| class.behaviour.removed.is_empty()) {
        return Vec::new();
    }
    let removing = templates(item).into_iter().filter(|(_, template, _)| !template.removed.is_empty());
    removing.map(|(class, template, span)| (class, &*template.removed, span)).collect()
}

pub(crate) fn check(program: &Program) -> Vec<Diagnostic> {
    let (mut warnings, mut part_names) = (Vec::new(), None);
    for item in program.unordered_items().filter(|item| !item.anchor.is_native()) {
        for function in item.functions().into_iter().filter(|function| function.anchor == item.anchor) {
            for (assumption, span) in &function.effects.assumptions {
                let place = function.anchor.at(*span);
                warnings.extend(match *assumption {
                    Assumption::AllStates { class } => missed_states(program, class, place),
                    Assumption::Member { class, name } => {
                        missing_member(program, (class, name), place, &mut part_names)
                    }
                    Assumption::Rig { .. } | Assumption::Part(_) => None,
                });
            }
        }
        for (class, names, span) in removals(item) {
            warnings.extend(names.iter().filter_map(|&name| used_part(program, item, (class, name), span)));
        }
    }
    warnings.dedup();
    warnings
}

fn missed_states(program: &Program, class: Name, place: Place) -> Option<Diagnostic> {
    let known = program.class(class)?.states.len();
    let heirs = program.subclasses([class]).into_iter().filter_map(|heir| program.class(heir));
    let heir = heirs.filter(|heir| heir.states.len() > known).min_by_key(|heir| heir.key)?;
    let missed = all_of(heir.states[known..].iter().map(|state| format!(".{state}")));
    let mut warning = Diagnostic::new(
        Code::MayFail,
        place,
        format!("this `match` has no arm for {missed}, which `{}` adds", keys::title(heir.key)),
    );
    warning.help("add an arm `_ => …` for the states of subclasses");
    if let Some((item, &(_, span))) = program.item(heir.item).zip(heir.behaviour.new_states.first()) {
        warning.label(item.anchor.at(span), "added here");
    }
    Some(warning)
}

/// Any object may have been given a part of any name, so a name that some part has is taken on trust.
fn missing_member(
    program: &Program,
    (class, name): (Name, Name),
    place: Place,
    part_names: &mut Option<FxHashSet<Name>>,
) -> Option<Diagnostic> {
    let all_parts = || {
        let templates = program.unordered_items().flat_map(|item| templates(item));
        templates.flat_map(|(_, template, _)| &template.parts).filter_map(|part| part.name).collect()
    };
    let heirs = program.subclasses([class]);
    let is_a_field = heirs
        .iter()
        .filter_map(|&heir| program.class(heir))
        .flat_map(|heir| &heir.fields)
        .any(|field| field.key.bare() == name.as_str());
    if is_a_field || part_names.get_or_insert_with(all_parts).contains(&name) {
        return None;
    }
    let title = keys::title(program.class(class)?.named);
    let mut warning =
        Diagnostic::new(Code::MayFail, place, format!("`{title}` has no field or part `{name}` to tween"));
    let parts = Blueprint::of_class(program, class)?.parts().into_iter().filter_map(|slot| slot.name);
    warning.suggest(name.as_str(), program.fields(class).map(|field| field.key).chain(parts).map(Name::bare));
    Some(warning)
}

/// The code that a class runs and has not written itself. `slot` is that of a part that it has removed.
fn inherited_code(program: &Program, class: Name, slot: u32) -> Vec<&Arc<Function>> {
    let (mut replaced, mut code) = (FxHashSet::<Name>::default(), Vec::new());
    for own in program.ancestry(class) {
        let (behaviour, mut dropped) = (&own.behaviour, Vec::new());
        let is_replaced = |name: Option<Name>| name.is_some_and(|name| replaced.contains(&name));
        dropped.extend(behaviour.handlers.iter().filter(|it| is_replaced(it.name)).map(|it| &it.function));
        dropped.extend(behaviour.timers.iter().filter(|it| is_replaced(it.name)).map(|it| &it.function));
        dropped.extend(
            behaviour.methods.iter().filter(|it| is_replaced(Some(it.key))).filter_map(|it| it.callee.script()),
        );
        dropped.extend(
            behaviour
                .bindings
                .iter()
                .filter(|it| is_replaced(Some(it.target)) || it.parts.first() == Some(&slot))
                .map(|it| &it.function),
        );
        if own.key != class {
            code.extend(
                behaviour
                    .functions()
                    .into_iter()
                    .filter(|function| !dropped.iter().any(|other| Arc::ptr_eq(other, function))),
            );
        }
        replaced.extend(
            behaviour.handlers.iter().filter_map(|it| it.name).chain(behaviour.timers.iter().filter_map(|it| it.name)),
        );
        replaced.extend(behaviour.methods.iter().map(|it| it.key).chain(behaviour.bindings.iter().map(|it| it.target)));
        replaced.extend(&behaviour.removed);
    }
    code
}

fn used_part(program: &Program, item: &Item, (class, name): (Name, Name), span: Span) -> Option<Diagnostic> {
    let base = Blueprint::of_class(program, program.class(class)?.base?)?;
    let slot = base.parts().iter().position(|slot| slot.name == Some(name))? as u32;
    let (function, used) = inherited_code(program, class, slot).into_iter().find_map(|function| {
        let (_, span) = function.effects.assumptions.iter().find(|(it, _)| *it == Assumption::Part(slot))?;
        Some((function, *span))
    })?;
    let message = format!("this removes `{name}`, which the inherited {} uses", function.name);
    let mut warning = Diagnostic::new(Code::MayFail, item.anchor.at(span), message);
    warning.label(function.anchor.at(used), "this would be a run-time error");
    warning.help(format!("guard that code with `if alive({name})`, or replace it here too"));
    Some(warning)
}
