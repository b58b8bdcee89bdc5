//! An object's fields and methods, by name.

use lindwurm_base::{Name, native};
use lindwurm_program::{Storage, Type, Value};
use lindwurm_vm::{Flat, Host, NativeFrame, ObjectId, Outcome, Ref, Work, values};

use super::{Table, getter};
use crate::World;
use crate::game::Run;

pub(super) const ALL: Table = &[
    ("Object.class_name", |run, frame| getter(run, frame, |world, id| world.layout(id).class.named.to_string())),
    ("Object.fields", |run, frame| {
        getter(run, frame, |world, id| {
            names(
                frame,
                world
                    .layout(id)
                    .columns
                    .iter()
                    .filter(|column| column.field.storage == Storage::Column)
                    .map(|column| column.field.key),
            )
        })
    }),
    ("Object.methods", |run, frame| {
        getter(run, frame, |world, id| {
            names(
                frame,
                world
                    .program
                    .lineage(world.layout(id).class.key)
                    .into_iter()
                    .flat_map(|class| &class.behaviour.methods)
                    .map(|method| method.key)
                    // A mod's patch keeps the method that it overrides under such a name.
                    .filter(|key| !key.as_str().contains('#')),
            )
        })
    }),
    ("Object.field_type", |run, frame| {
        answer(run, frame, |world, id, column, _| Some(text(world.layout(id).columns[column].field.ty.to_string())))
    }),
    ("Object.field_text", |run, frame| {
        answer(run, frame, |world, id, column, _| {
            Some(text(lindwurm_vm::shown(world.cell(id, column), &world.layout(id).columns[column].field.ty, world)))
        })
    }),
    ("Object.get_field", |run, frame| {
        answer(run, frame, |world, id, column, wanted| {
            is_readable_as(&world.layout(id).columns[column].field.ty, wanted).then_some(())?;
            world.fit(&world.read(id, column), wanted)
        })
    }),
    ("Object.set_field", set_field),
];

/// What finding a field by its name counts as against the budget, and what converting each word of a value does.
const TURNS_OF_A_LOOKUP: usize = 40;
const TURNS_OF_A_WORD: usize = 8;

fn text(text: String) -> Value {
    Value::String(text.into())
}

fn names(frame: &NativeFrame, keys: impl Iterator<Item = Name>) -> Ref {
    let mut seen = rustc_hash::FxHashSet::default();
    let refs: Vec<_> = keys.map(Name::bare).filter(|name| seen.insert(*name)).map(Ref::from_text).collect();
    frame.spend(Work::Turns(20 * refs.len()));
    Ref::from_list(Flat { len: refs.len(), words: Vec::new(), refs })
}

/// The receiver, and its column that the second argument names.
fn named_column(run: &mut Run, frame: &NativeFrame) -> Outcome<(ObjectId, Option<usize>)> {
    let (id, name) = (run.receiver(frame)?, run.argument::<String>(frame, 1));
    let layout = run.world.layout(id);
    let column = [Name::existing(&name), Name::existing(&format!("builtin.{name}"))]
        .into_iter()
        .flatten()
        .find_map(|key| layout.column(key));
    let column = column.filter(|&column| layout.columns[column].field.storage == Storage::Column);
    let words = column.map_or(0, |column| values::weight(run.world.cell(id, column), &layout.columns[column].field.ty));
    frame.spend(Work::Turns(TURNS_OF_A_LOOKUP + TURNS_OF_A_WORD * words));
    Ok((id, column))
}

fn answer(
    run: &mut Run,
    frame: &NativeFrame,
    ask: impl FnOnce(&World, ObjectId, usize, &Type) -> Option<Value>,
) -> Outcome {
    let (id, column) = named_column(run, frame)?;
    let mut arguments = run.machine.arguments(frame);
    arguments.give_value(
        &column.and_then(|column| ask(run.world, id, column, arguments.result_type())).unwrap_or(Value::None),
    )
}

/// Whether values of one type may be taken for the other; objects are then judged one by one.
fn is_readable_as(from: &Type, to: &Type) -> bool {
    match (from.without_optional(), to.without_optional()) {
        (Type::Int, Type::Float)
        | (Type::Path, Type::String)
        | (Type::Never, _)
        | (Type::Object(_), Type::Object(_))
        | (Type::Class(_), Type::Class(_)) => true,
        (Type::List(from), Type::List(to)) => is_readable_as(from, to),
        (Type::Enum(from), Type::Enum(to)) => from.name == to.name,
        (from, to) => from == to,
    }
}

fn set_field(run: &mut Run, frame: &NativeFrame) -> Outcome {
    let (id, column) = named_column(run, frame)?;
    let is_set = column.and_then(|column| assign(run, frame, id, column)).is_some();
    run.machine.arguments(frame).give(is_set)
}

/// `None` wherever an assignment would be refused, when it is checked or when it runs.
fn assign(run: &mut Run, frame: &NativeFrame, id: ObjectId, column: usize) -> Option<()> {
    let (layout, arguments) = (run.world.layout(id).clone(), run.machine.arguments(frame));
    let (field, given) = (&layout.columns[column].field, arguments.ty(2));
    if field.read_only || layout.is_a(native!("Record")) || !is_readable_as(given, &field.ty) {
        return None;
    }
    frame.spend(Work::Turns(TURNS_OF_A_WORD * values::weight(arguments.cell(2), given)));
    let value = values::read(arguments.cell(2), given, run.world);
    if layout.state == Some(column) {
        let word = if let Value::Word(word) = value { Some(word) } else { None };
        run.change_state(id, run.world.check_may_enter(id, word).ok()?);
        return Some(());
    }
    let flat = values::flatten(&field.ty, &run.world.fit(&value, &field.ty)?, &mut values::live);
    if !values::is_finite(flat.whole(), &field.ty) {
        return None;
    }
    run.world.field_mut(id, column).ok()?.set(flat.whole());
    Some(())
}
