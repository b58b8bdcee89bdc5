//! Making the values of structs, and of enums with payloads.

use std::sync::Arc;

use lindwurm_base::{Code, Name, Span, name};
use lindwurm_program::{Parameter, Signature, StructField, StructKind, StructType, Type, Value};
use lindwurm_syntax::script::ast::Ident;

use super::Checker;
use super::arguments::Supplied;
use super::calls::Call;
use crate::editor::{Sort, Symbol};
use crate::typed::{Argument, Kind, Typed};

/// Whether a word has parentheses after it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Arguments {
    Written,
    Absent,
}

/// The word in the span of a `.word`.
pub(super) fn word_at(name: Name, span: Span) -> Ident {
    Ident { name, span: Span { start: span.end - (name.as_str().len() as u32).min(span.end), ..span } }
}

/// Takes a struct's fields, and gives `result`. A generic one's type arguments are worked out as a function's are.
pub(super) fn constructor(shape: &StructType, result: Type) -> Arc<Signature> {
    let parameter = |field: &StructField| {
        let (ty, default) = (field.seen_type(), field.default.as_ref().map(|stored| field.seen(stored).clone()));
        Parameter { name: field.name, default: default.or(ty.is_optional().then_some(Value::None)), ty, inout: false }
    };
    let generics = if let Type::Struct(whole) = &result { whole.arguments.clone() } else { Vec::new() };
    Arc::new(Signature { generics, ..Signature::plain(shape.fields().iter().map(parameter).collect(), result) })
}

fn stored(field: &StructField, value: Typed) -> Typed {
    let span = value.span;
    match value.kind {
        _ if !field.is_boxed => value,
        Kind::Literal(Value::None) => Typed::zero(field.ty.clone(), span),
        _ => Typed::native(name!("#box"), vec![value], field.ty.clone(), span),
    }
}

pub(super) fn assemble(shape: &Arc<StructType>, arguments: Vec<Argument>, span: Span) -> Typed {
    let fields = shape.fields().iter().zip(arguments).map(|(field, argument)| stored(field, argument.value));
    Kind::Struct(fields.collect()).of(Type::Struct(shape.clone()), span)
}

/// `.word(…)` or `Enum.word(…)`.
pub(super) fn construct(checker: &mut Checker, ty: &Type, call: Call, arguments: Arguments) -> Typed {
    let word = call.name.name;
    let Some((shape, words)) = ty.as_kind(StructKind::Choice).and_then(|shape| Some((shape, shape.words()?))) else {
        let found = checker.word(word, Some(ty), call.name.span);
        if !found.ty.is_broken() {
            checker.error(Code::BadCall, call.span, format!("`.{word}` carries no values"), "remove the parentheses");
        }
        return checker.abandon(call);
    };
    if checker.enum_value(words, word, call.name.span).ty == Type::Error {
        return checker.abandon(call);
    }
    let nothing = || StructType::new(word, StructKind::Named, Vec::new(), Vec::new()).into();
    let payload = shape.payload(word).unwrap_or_else(nothing);
    // The type that is expected has its arguments already; only the declared one has parameters to work out.
    let is_settled = call.expected.is_some_and(|expected| expected.without_optional() == ty);
    let mut signature = constructor(&payload, ty.clone());
    if is_settled {
        Arc::make_mut(&mut signature).generics.clear();
    }
    if arguments == Arguments::Written {
        let label = |name| Symbol::within(Sort::Member, payload.name, name);
        checker.note_call(call, Symbol::within(Sort::Word, words.name, word), (&[&signature], 0), label);
    }
    let Some(matched) = checker.match_call(&[&signature], Supplied::written(call.arguments), call) else {
        return checker.broken(call.span);
    };
    let (Type::Struct(made), span) = (&matched.result, call.span) else { return checker.broken(call.span) };
    let Some(payload) = made.payload(word) else {
        return Kind::Literal(made.choice(word, &Value::None)).of(matched.result.clone(), span);
    };
    let content = assemble(&payload, matched.arguments, span);
    let member = |(at, field): (usize, &StructField)| match at {
        0 => Kind::Literal(Value::Word(word)).of(field.ty.clone(), span),
        _ if field.name == word => stored(field, Kind::Present(content.clone().into()).of(field.seen_type(), span)),
        _ => Typed::zero(field.ty.clone(), span),
    };
    let value = Kind::Struct(made.fields().iter().enumerate().map(member).collect()).of(matched.result.clone(), span);
    Typed::after(matched.before, checker.bounded(value))
}
