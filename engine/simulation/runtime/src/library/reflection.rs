//! An object's fields and methods, by name.

use lindwurm_base::{Name, native};
use lindwurm_program::{Storage, Type, Value, keys};
use lindwurm_vm::{Host, List, NativeFrame, ObjectId, Ref, Text, Work, values};
use lindwurm_world::Store;
use rustc_hash::FxHashSet;

use crate::native::{AnyValue, Existing, Generic, Native, native_fn};
use crate::run::Run;

pub(super) const NATIVES: &[Native] = &[
    native_fn!("Object.class_name", |run, _, this: Existing| -> String {
        run.world.store.layout(this).class.named.to_string()
    }),
    native_fn!("Object.fields", |run, frame, this: Existing| -> List<Text> {
        let fields = run.world.store.layout(this).columns.iter().map(|column| &column.field);
        names(frame, fields.filter(|field| field.storage == Storage::Column).map(|field| field.key))
    }),
    native_fn!("Object.methods", |run, frame, this: Existing| -> List<Text> {
        let store = &run.world.store;
        let classes = store.program().lineage(store.layout(this).class.key);
        let keys = classes.into_iter().flat_map(|class| &class.behaviour.methods).map(|method| method.key);
        // A mod's patch keeps the method that it overrides under a key with a `#`.
        names(frame, keys.filter(|&key| !keys::is_tagged(key)))
    }),
    native_fn!("Object.field_type", |run, frame, this: Existing, name: Text| -> AnyValue {
        let store = &run.world.store;
        optional_text(column_called(store, this, &name, frame).map(|column| store.field_type(this, column).to_string()))
    }),
    native_fn!("Object.field_text", |run, frame, this: Existing, name: Text| -> AnyValue {
        let store = &run.world.store;
        let shown = |column| lindwurm_vm::shown(store.cell(this, column), store.field_type(this, column), store);
        optional_text(column_called(store, this, &name, frame).map(shown))
    }),
    native_fn!("Object.get_field", |run, frame, this: Existing, name: Text| -> AnyValue {
        let (store, wanted) = (&run.world.store, run.machine.arguments(frame).result_type());
        let column = column_called(store, this, &name, frame);
        let readable = column.filter(|&column| is_readable_as(store.field_type(this, column), wanted));
        AnyValue(readable.and_then(|column| store.fit(&store.read(this, column), wanted)).unwrap_or(Value::None))
    }),
    native_fn!("Object.set_field", |run, frame, this: Existing, name: Text, value: Generic| -> bool {
        let column = column_called(&run.world.store, this, &name, frame);
        column.and_then(|column| assign(run, frame, this, column, value)).is_some()
    }),
];

/// What finding a field by its name counts as against the budget, and what converting each word of a value does.
const TURNS_OF_A_LOOKUP: usize = 40;
const TURNS_OF_A_WORD: usize = 8;

fn optional_text(text: Option<String>) -> AnyValue {
    AnyValue(text.map_or(Value::None, |text| Value::String(text.into())))
}

/// Each once.
fn names(frame: &NativeFrame, keys: impl Iterator<Item = Name>) -> List<Text> {
    let mut seen = FxHashSet::default();
    let names: List<_> =
        keys.map(Name::bare).filter(|name| seen.insert(*name)).map(|name| Text(Ref::from_text(name))).collect();
    frame.spend(Work::Turns(20 * names.len()));
    names
}

/// The content's field of this name, or else the engine's.
fn column_called(store: &Store, id: ObjectId, name: &Text, frame: &NativeFrame) -> Option<usize> {
    frame.spend(Work::Turns(TURNS_OF_A_LOOKUP));
    let layout = store.layout(id);
    let keys = [Name::existing(name.as_str()), Name::existing_native(name.as_str())];
    let column = keys.into_iter().flatten().find_map(|key| layout.column(key))?;
    let field = &layout.columns[column].field;
    frame.spend(Work::Turns(TURNS_OF_A_WORD * values::weight(store.cell(id, column), &field.ty)));
    (field.storage == Storage::Column).then_some(column)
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

/// `None` wherever an assignment would be refused, when it is checked or when it runs.
fn assign(run: &mut Run, frame: &NativeFrame, id: ObjectId, column: usize, argument: usize) -> Option<()> {
    let (layout, arguments) = (run.world.store.layout(id).clone(), run.machine.arguments(frame));
    let (field, given) = (&layout.columns[column].field, arguments.ty(argument));
    if field.read_only || layout.is_a(native!("Record")) || !is_readable_as(given, &field.ty) {
        return None;
    }
    frame.spend(Work::Turns(TURNS_OF_A_WORD * values::weight(arguments.cell(argument), given)));
    let value = values::read(arguments.cell(argument), given, run.world);
    if layout.state == Some(column) {
        let word = if let Value::Word(word) = value { Some(word) } else { None };
        return run.assign_state(id, word).ok();
    }
    let flat = values::flatten(&field.ty, &run.world.store.fit(&value, &field.ty)?, &mut values::live);
    if !values::is_finite(flat.whole(), &field.ty) {
        return None;
    }
    run.world.field_mut(id, column).ok()?.set(flat.whole());
    Some(())
}
