//! The structs and enums that scripts declare, which may be generic and may hold themselves.

use lindwurm_base::words::counted;
use lindwurm_base::{Anchor, Code, Name, Span, name};
use lindwurm_program::{EnumType, Relation, StructField, StructKind, StructType, Type, TypeParameter, Value};
use lindwurm_syntax::script::ast::{self, Expr, ExprKind, ItemKind, TypeExpr};

use crate::constant::evaluate;
use crate::context::Context;
use crate::definitions::{read_parameters, ring_of, type_of_item};
use crate::editor::Sort;
use crate::files::{Kind, Source};
use crate::former::check_free;
use crate::index::Definition;
use crate::interface::Members;
use crate::types::{KEY_TYPES, is_subtype, resolve_type};

/// How many types a struct may be made of, counting those in its fields' structs. It bounds both a value's size in
/// registers and the cost of comparing two types.
const MOST_PARTS: usize = 1024;
/// How many structs may hold each other in a ring. Each is spelt out within each of the others.
const LARGEST_RING: usize = 6;
const MOST_GENERICS: usize = 16;

pub(crate) fn within_limit(cx: &mut Context, span: Span, ty: Type) -> Type {
    let mut parts = 0;
    if !ty.mentions(&mut |_| {
        parts += 1;
        parts > MOST_PARTS
    }) {
        return ty;
    }
    let named = ty.as_kind(StructKind::Named).map_or("this type".to_owned(), |shape| format!("`{}`", shape.name));
    cx.report(
        Code::TooLarge,
        span,
        format!("{named} has more than {MOST_PARTS} fields, counting those of the structs in it"),
    );
    Type::Error
}

/// Reads something with its type parameters in scope.
pub(crate) fn with_generics<T>(
    cx: &mut Context,
    written: &[ast::Generic],
    read: impl FnOnce(&mut Context, Vec<Type>) -> T,
) -> T {
    let outer = cx.generics.len();
    for (number, ast::Generic { name, bound }) in written.iter().enumerate() {
        if cx.generics[outer..].iter().any(|(known, _)| *known == name.name) {
            cx.report(Code::DuplicateName, name.span, format!("`{}` is declared twice", name.name));
        } else if number == MOST_GENERICS {
            cx.report(Code::TooLarge, name.span, format!("there can be at most {MOST_GENERICS} type parameters"));
        }
        let bound = bound.and_then(|written| {
            let class = cx.resolve_as(Kind::Class, Code::UnknownClass, written.name, written.span)?;
            cx.depend(class, Relation::Refers, written.span);
            Some(class)
        });
        cx.generics.push((name.name, Type::Parameter(TypeParameter { name: name.name, bound }.into())));
    }
    let generics = cx.generics[outer..].iter().map(|(_, ty)| ty.clone()).collect();
    let result = read(cx, generics);
    cx.generics.truncate(outer);
    result
}

/// Reports a type argument that is not of its parameter's class.
pub(crate) fn meets_bounds(cx: &mut Context, generics: &[Type], arguments: &[Type], span: Span) -> bool {
    generics.iter().zip(arguments).all(|(generic, argument)| match generic {
        Type::Parameter(own)
            if let Some(bound) = own.bound.filter(|&it| !is_subtype(cx.db, argument, &Type::Object(it))) =>
        {
            cx.report(
                Code::TypeMismatch,
                span,
                format!("`{}` must be a `{bound}`, and here it is `{argument}`", own.name),
            );
            false
        }
        _ => true,
    })
}

/// A named type with the arguments that are written after it.
pub(crate) fn instance_of(cx: &mut Context, template: Type, written: &TypeExpr, scope: &[&Members]) -> Type {
    let arguments: Vec<Type> = written.arguments.iter().map(|argument| resolve_type(cx, argument, scope)).collect();
    let is_a_parameter =
        matches!(&written.kind, ast::TypeKind::Named(name) if cx.generics.iter().any(|(own, _)| *own == name.name));
    let (name, generics) = match &template {
        _ if template == Type::Error || arguments.contains(&Type::Error) => return Type::Error,
        &Type::Recursive(name, _) => return Type::Recursive(name, arguments.into()),
        Type::Struct(shape) if !is_a_parameter => (shape.name.to_string(), &shape.arguments[..]),
        other => (other.to_string(), &[][..]),
    };
    if arguments.len() != generics.len() {
        let message = format!("`{name}` takes {}, not {}", counted(generics.len(), "type argument"), arguments.len());
        cx.report(Code::UnknownType, written.span, message).help(format!("it is `{template}`"));
        return Type::Error;
    } else if generics.is_empty() {
        return template;
    }
    let ty = template.filled(generics, &arguments);
    if !meets_bounds(cx, generics, &arguments, written.span) || !has_good_keys(cx, &ty, written.span) {
        return Type::Error;
    }
    within_limit(cx, written.span, ty)
}

/// Reports a map or set whose key has turned out to be of a type that cannot be one.
pub(crate) fn has_good_keys(cx: &mut Context, ty: &Type, span: Span) -> bool {
    !ty.mentions(&mut |ty| match ty {
        Type::Map(pair) if !pair.0.is_key() => {
            cx.report(Code::TypeMismatch, span, format!("`{}` would be a key here, and cannot be one", pair.0))
                .help(KEY_TYPES);
            true
        }
        _ => false,
    })
}

/// A struct's or enum's type. One that leads back to the struct being read is spelt out here, since its query would
/// ask for that struct's.
pub(crate) fn type_in_field(cx: &mut Context, found: Definition) -> Type {
    let db = cx.db;
    if let Some(&(_, full_name)) = cx.expanding.iter().find(|(_, full_name)| *full_name == found.name()) {
        return Type::Recursive(full_name, [].into());
    }
    match found.source(db) {
        Some(Source::Script(item))
            if cx.expanding.first().is_some_and(|&(_, outer)| ring_of(db, outer).contains(&found.name())) =>
        {
            let mut inner = Context::new(db, Anchor::Item(found.id));
            inner.expanding.clone_from(&cx.expanding);
            read_declared_type(&mut inner, found.name(), item, &[])
        }
        _ => type_of_item(db, found.name()).clone(),
    }
}

/// Whether a type holds a struct that is still being read.
fn is_open(cx: &Context, ty: &Type) -> bool {
    ty.mentions(&mut |ty| matches!(ty, Type::Recursive(name, _) if cx.expanding.iter().any(|(_, open)| open == name)))
}

pub(crate) fn default_of(cx: &mut Context, value: &Expr, ty: &Type, scope: &[&Members]) -> Option<Value> {
    if !is_open(cx, ty) {
        return evaluate(cx, value, Some(ty), scope).map(|(_, value)| value);
    }
    match (&value.kind, ty) {
        (ExprKind::None, Type::Optional(_)) => Some(Value::None),
        (ExprKind::List(items), Type::List(_)) if items.is_empty() => ty.zero(),
        (ExprKind::Map(entries), Type::Map(_)) if entries.is_empty() => ty.zero(),
        _ => {
            cx.report(Code::NotConstant, value.span, "a field that leads back to its own struct must start empty")
                .help("its default can be `none`, `[]` or `{}`");
            None
        }
    }
}

/// `name` is its full name.
pub(crate) fn read_declared_type(cx: &mut Context, name: Name, item: &ast::Item, scope: &[&Members]) -> Type {
    let (ItemKind::Struct { generics, .. } | ItemKind::Enum { generics, .. }) = &item.kind else { return Type::Error };
    let span = item.name.span;
    if cx.expanding.is_empty() && ring_of(cx.db, name).len() > LARGEST_RING {
        cx.report(
            Code::TooLarge,
            span,
            format!("`{name}` is one of more than {LARGEST_RING} structs that hold each other"),
        );
        return Type::Error;
    }
    cx.expanding.push((item.name.name, name));
    let ty = with_generics(cx, generics, |cx, generics| match &item.kind {
        ItemKind::Enum { cases, .. } => read_cases(cx, name, (cases, span), generics, scope),
        ItemKind::Struct { fields, .. } => {
            StructType::new(name, StructKind::Named, generics, read_fields(cx, name, fields, scope)).into()
        }
        _ => Type::Error,
    });
    cx.expanding.pop();
    let Type::Struct(shape) = &ty else { return ty };
    if within_limit(cx, span, ty.clone()) == Type::Error {
        return Type::Error;
    } else if holds_directly(&ty, name) {
        cx.report(Code::DefinitionCycle, span, format!("`{name}` holds itself, so it would have no end")).help(
            format!("make the field that leads back optional, or hold it in a list: `{name}?` or `list<{name}>`"),
        );
        return Type::Error;
    } else if ty.mentions(
        &mut |ty| matches!(ty, Type::Recursive(own, arguments) if *own == name && **arguments != shape.arguments),
    ) {
        cx.report(Code::UnknownType, span, format!("`{name}` can hold itself only as `{ty}`"));
        return Type::Error;
    }
    ty
}

fn holds_directly(ty: &Type, name: Name) -> bool {
    match ty {
        Type::Recursive(own, _) => *own == name,
        Type::Optional(inner) => holds_directly(inner, name),
        Type::Struct(shape) => shape.written().iter().any(|field| holds_directly(&field.ty, name)),
        _ => false,
    }
}

fn boxed_if_open(cx: &Context, field: StructField) -> StructField {
    match &field.ty {
        Type::Optional(inner) if matches!(**inner, Type::Struct(_) | Type::Recursive(..)) && is_open(cx, inner) => {
            StructField {
                ty: Type::List(inner.clone()),
                default: Some(Value::List([].into())),
                is_boxed: true,
                ..field
            }
        }
        _ => field,
    }
}

fn read_fields(cx: &mut Context, owner: Name, written: &[ast::Parameter], scope: &[&Members]) -> Vec<StructField> {
    let (mut in_use, mut fields): (Vec<Name>, _) = (written.iter().map(|field| field.name.name).collect(), Vec::new());
    for (written, read) in written.iter().zip(read_parameters(cx, written, scope)) {
        Context::declared(cx.mention_within(written.name.span, Sort::Member, owner, read.name, Some(&read.ty)));
        let first_former = in_use.len();
        for former in &written.was {
            if check_free(cx, former.name, former.span, in_use.iter().copied()) {
                in_use.push(former.name);
            }
        }
        let was = in_use[first_former..].iter().copied().collect();
        fields.push(boxed_if_open(
            cx,
            StructField { default: read.default, was, ..StructField::new(read.name, read.ty) },
        ));
    }
    fields
}

/// An enum whose words carry nothing is a plain one.
fn read_cases(
    cx: &mut Context,
    name: Name,
    (cases, span): (&[ast::Case], Span),
    generics: Vec<Type>,
    scope: &[&Members],
) -> Type {
    let (mut words, mut payloads) =
        (EnumType { name, words: Vec::new(), former_words: Vec::new(), patched: 0 }, Vec::new());
    for case in cases {
        let word = case.name.name;
        if words.words.contains(&word) {
            cx.report(Code::DuplicateName, case.name.span, format!("`{name}` has the value `{word}` twice"));
            continue;
        }
        Context::declared(cx.mention_within(case.name.span, Sort::Word, name, word, None));
        words.words.push(word);
        for former in &case.was {
            let in_use =
                cases.iter().map(|case| case.name.name).chain(words.former_words.iter().map(|&(former, _)| former));
            if check_free(cx, former.name, former.span, in_use) {
                words.former_words.push((former.name, word));
            }
        }
        if !case.fields.is_empty() {
            let own_name = Name::new(&format!("{}.{word}", name.as_str()));
            let payload = StructType::new(
                own_name,
                StructKind::Named,
                Vec::new(),
                read_fields(cx, own_name, &case.fields, scope),
            );
            let was = case.was.iter().map(|former| former.name).collect();
            payloads
                .push(boxed_if_open(cx, StructField { was, ..StructField::new(word, Type::from(payload).optional()) }));
        }
    }
    if cases.is_empty() {
        cx.report(Code::MissingValue, span, format!("`{name}` has no values"))
            .help("list them: `enum Team { red, blue }`");
        return Type::Error;
    } else if payloads.is_empty() && generics.is_empty() {
        return Type::Enum(words.into());
    }
    payloads.insert(0, StructField::new(name!("#word"), Type::Enum(words.into())));
    StructType::new(name, StructKind::Choice, generics, payloads).into()
}
