//! An object's fields and methods, by name.

use lindwurm_base::{Name, native};
use lindwurm_program::{Storage, Type, Value};
use lindwurm_vm::{Flat, NativeFrame, ObjectId, Outcome, Ref, values};

use super::{Table, getter};
use crate::World;
use crate::game::Run;
use crate::reload::fit;

pub(super) const ALL: Table = &[
    ("Object.class_name", |run, frame| getter(run, frame, |world, id| world.layout(id).class.named.to_string())),
    ("Object.fields", |run, frame| {
        getter(run, frame, |world, id| {
            names(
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
            fit(world, &world.read(id, column), wanted)
        })
    }),
    ("Object.set_field", set_field),
];

fn text(text: String) -> Value {
    Value::String(text.into())
}

fn names(keys: impl Iterator<Item = Name>) -> Ref {
    let mut seen = rustc_hash::FxHashSet::default();
    let refs: Vec<_> = keys.map(Name::bare).filter(|name| seen.insert(*name)).map(Ref::from_text).collect();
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
    Ok((id, column.filter(|&column| layout.columns[column].field.storage == Storage::Column)))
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
    let (layout, arguments) = (run.world.layout(id).clone(), run.machine.arguments(frame));
    let (given, value) = (arguments.ty(2), values::read(arguments.cell(2), arguments.ty(2), run.world));
    let new = column.and_then(|column| {
        let field = &layout.columns[column].field;
        let is_free = !field.read_only && !run.world.is_bound(id, column) && !layout.is_a(native!("Record"));
        let value = if layout.state == Some(column) { Some(value) } else { fit(run.world, &value, &field.ty) };
        let flat = values::flatten(&field.ty, &value?, &mut values::live);
        (is_free && is_readable_as(given, &field.ty) && values::is_finite(flat.whole(), &field.ty))
            .then_some((column, flat))
    });
    match &new {
        Some((column, flat)) if layout.state == Some(*column) => {
            Name::from_word(flat.words[0])
                .filter(|state| layout.class.states.contains(state))
                .into_iter()
                .for_each(|state| run.change_state(id, state));
        }
        Some((column, flat)) => run.world.cell_mut(id, *column).set(flat.whole()),
        None => {}
    }
    run.machine.arguments(frame).give(new.is_some())
}
