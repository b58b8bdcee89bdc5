//! Tuples, sets, enums with payloads and functions, as values in markup.

use lindwurm_base::words::counted;
use lindwurm_base::{Code, Name};
use lindwurm_program::{Capture, Reference, StructKind, StructType, Type, Value};
use lindwurm_syntax::{Reading, Scalar};
use rustc_hash::FxHashSet;

use super::Values;
use crate::check::Checker;
use crate::keyword::Given;

pub(super) fn read(values: &mut Values, given: &Given, shape: &StructType, subject: &str) -> Option<Value> {
    match shape.kind {
        StructKind::Tuple => tuple(values, given, shape, subject),
        StructKind::Choice => choice(values, given, shape, subject),
        StructKind::Set => set(values, given, &shape.arguments[0], subject),
        _ => {
            values
                .cx
                .report(Code::BadValue, given.span(), format!("a `{shape}` cannot be written in markup"))
                .help(format!("it starts empty; give `{subject}` its value in `on start`"));
            None
        }
    }
}

/// Its items stand on its line, or are children named `-`.
fn tuple(values: &mut Values, given: &Given, shape: &StructType, subject: &str) -> Option<Value> {
    let on_its_line = given.arguments.iter().map(|&word| Given::single(word));
    let items: Vec<_> = on_its_line.chain(given.children().map(Given::of)).collect();
    if items.len() != shape.fields().len() || given.children().any(|child| child.name().text() != "-") {
        let message = format!("`{subject}` is a `{shape}`, and takes {}", counted(shape.fields().len(), "value"));
        values
            .cx
            .report(Code::BadValue, given.span(), message)
            .help("write them on its line, or as children named `-`");
        return None;
    }
    let members = shape
        .fields()
        .iter()
        .zip(&items)
        .map(|(field, item)| Some((field.name, values.read(item, &field.ty, subject)?)));
    members.collect::<Vec<_>>().into_iter().collect::<Option<_>>().map(Value::Struct)
}

/// The word comes first, and then its payload as a struct's members do.
fn choice(values: &mut Values, given: &Given, shape: &StructType, subject: &str) -> Option<Value> {
    let words = shape.words()?;
    let Some((&first, rest)) = given.arguments.split_first() else {
        values
            .cx
            .report(Code::BadValue, given.span(), format!("`{subject}` lacks its value, a `{shape}`"))
            .help(format!("begin with {}", lindwurm_base::words::one_of(&words.words)));
        return None;
    };
    let ty = Type::Enum(words.clone());
    values.cx.want(first.text(), || crate::editor::Wanted::Words(ty));
    let Value::Word(word) = values.word(first, words, subject)? else { return None };
    let nothing = || StructType::new(word, StructKind::Named, Vec::new(), Vec::new()).into();
    let payload = shape.payload(word).unwrap_or_else(nothing);
    let payload = values.record(&Given { arguments: rest.to_vec(), node: given.node }, &payload, word.as_str())?;
    Some(shape.choice(word, &payload))
}

fn set(values: &mut Values, given: &Given, item: &Type, subject: &str) -> Option<Value> {
    let (list, mut seen) = (values.list(given, item, subject)?, FxHashSet::default());
    if let Some(twice) = list.items().iter().map(|one| one.shown(item)).find(|shown| !seen.insert(shown.clone())) {
        values.cx.report(Code::DuplicateValue, given.span(), format!("{twice} is in this set twice"));
        return None;
    }
    Some(StructType::set_of(list.items().iter().cloned()))
}

/// A function's name or a lambda. It sees the object whose markup it stands in.
pub(super) fn function(values: &mut Values, written: Scalar, ty: &Type, subject: &str) -> Option<Value> {
    values.cx.read_as(written, Reading::Code);
    let site = Checker::new(values.cx, values.scope).function_in_markup(
        Name::new(&format!("`{subject}`")),
        &written.code(),
        ty,
    )?;
    let this = Value::Object(Reference::Part { up: values.depth, path: [].into() });
    Some(Value::Function(Capture { values: vec![this; site.variables.len()], site }.into()))
}
