//! Patterns, which take tuples and the payloads of enums apart.

use lindwurm_base::words::counted;
use lindwurm_base::{Code, Name, Span};
use lindwurm_program::{Size, StructField, StructKind, StructType, Type, Value};
use lindwurm_syntax::script::ast::{self, Binary, Expr, ExprKind, Ident, Pattern};

use super::Checker;
use super::choices::word_at;
use super::locals::Role;
use super::members::Qualifier;
use crate::editor::Sort;
use crate::typed::{Kind, LocalId, Typed};

/// What a pattern asks of a value, and the names that it gives to its parts.
#[derive(Default)]
pub(super) struct Match {
    tests: Vec<Typed>,
    bindings: Vec<(LocalId, Typed)>,
    /// The word of an enum that it takes with any payload.
    pub covers: Option<Name>,
}

impl Match {
    pub fn can_fail(&self) -> bool {
        !self.tests.is_empty()
    }

    pub fn binds_any(&self) -> bool {
        !self.bindings.is_empty()
    }

    /// For a pattern that cannot fail.
    pub fn into_lets(self) -> impl Iterator<Item = Typed> {
        self.bindings.into_iter().map(|(local, value)| {
            let span = value.span;
            Kind::Let { local, value: Some(value.into()) }.of(Type::Unit, span)
        })
    }

    /// A condition that also gives the names their values. They are declared among `declarations`.
    pub fn into_test(self, declarations: &mut Vec<Typed>, span: Span) -> Typed {
        let assign = |(local, value): (LocalId, Typed)| {
            declarations.push(Kind::Let { local, value: None }.of(Type::Unit, span));
            Kind::Local(local).of(value.ty.clone(), span).assign(value)
        };
        let bound = Typed::after(
            self.bindings.into_iter().map(assign).collect(),
            Kind::Literal(Value::Bool(true)).of(Type::Bool, span),
        );
        self.tests.into_iter().rfold(bound, |rest, test| Kind::And(test.into(), rest.into()).of(Type::Bool, span))
    }
}

/// Whether a `match` takes its subject apart with this, and does not compare it.
pub(super) fn takes_apart(pattern: &Pattern, subject: &Type) -> bool {
    let is_choice = subject.without_optional().as_kind(StructKind::Choice).is_some();
    match &pattern.kind {
        ExprKind::Tuple(_) => true,
        ExprKind::Call { callee, .. } => is_choice || matches!(callee.kind, ExprKind::Word(_)),
        ExprKind::Word(_) | ExprKind::Member { .. } => is_choice,
        _ => false,
    }
}

/// `value` can be evaluated repeatedly. The names come into scope.
pub(super) fn check(checker: &mut Checker, pattern: &Pattern, value: Typed, role: Role) -> Match {
    let mut found = Match::default();
    if let Some(word) = part(checker, pattern, value, role, &mut found) {
        found.covers = Some(word);
    }
    found
}

/// Declares a local that takes a whole value, and among `statements` the names that a pattern gives to its parts.
pub(super) fn parameter(
    checker: &mut Checker,
    pattern: &Pattern,
    ty: Type,
    role: Role,
    statements: &mut Vec<Typed>,
) -> LocalId {
    if let Some(name) = pattern.as_ident() {
        return checker.locals.declare(name, ty, role);
    }
    let local = checker.locals.labelled(Name::new(&format!("pattern#{}", statements.len())), ty);
    let whole = checker.locals.read(local, pattern.span);
    statements.extend(infallible(checker, pattern, whole, role).into_lets());
    local
}

pub(super) fn infallible(checker: &mut Checker, pattern: &Pattern, value: Typed, role: Role) -> Match {
    let (errors, found) = (checker.cx.error_count(), check(checker, pattern, value, role));
    if found.can_fail() && checker.cx.error_count() == errors {
        let help = "write `if let pattern = value { … }`, or give a `let` an `else { return }`";
        checker.error(Code::IncompleteMatch, pattern.span, "this pattern does not fit every value".into(), help);
    }
    found
}

/// Gives the word, if the pattern takes an enum's word whatever it carries.
fn part(checker: &mut Checker, pattern: &Pattern, value: Typed, role: Role, found: &mut Match) -> Option<Name> {
    let span = pattern.span;
    match pattern.as_ident() {
        Some(name) if name.name.as_str() == "_" => return None,
        // Constants and classes start with a capital, and are compared.
        Some(name) if !name.name.as_str().starts_with(char::is_uppercase) && !name.name.as_str().contains(':') => {
            if found.bindings.iter().any(|&(local, _)| checker.locals.find(name.name) == Some(local)) {
                checker.error(Code::DuplicateName, span, format!("`{}` is bound twice in this pattern", name.name), "");
            }
            found.bindings.push((checker.locals.declare(name, value.ty.clone(), role), value));
            return None;
        }
        _ if !takes_apart(pattern, &value.ty) => {
            let wanted = checker.value(pattern, Some(&value.ty));
            found.tests.push(checker.fits(value, wanted, span));
            return None;
        }
        _ => {}
    }
    let (value, before) = (present(value, found), found.tests.len());
    match (&pattern.kind, value.ty.clone()) {
        (ExprKind::Tuple(items), Type::Struct(shape))
            if shape.kind == StructKind::Tuple && shape.arguments.len() == items.len() =>
        {
            for (item, (field, offset)) in items.iter().zip(shape.layout()) {
                part(checker, item, member(&value, field, offset), role, found);
            }
            None
        }
        (ExprKind::Tuple(items), ty) => {
            if !ty.is_broken() {
                checker.error(
                    Code::TypeMismatch,
                    span,
                    format!("this is a tuple of {}, and the value is a `{ty}`", items.len()),
                    "",
                );
            }
            give_up(checker, items.iter(), role, found)
        }
        (kind, ty) => {
            let (head, arguments) = match kind {
                ExprKind::Call { callee, arguments } => (&**callee, &arguments[..]),
                _ => (pattern, &[][..]),
            };
            let word = case(checker, (head, arguments), (&value, &ty), role, found);
            if word.is_none() {
                found.tests.push(checker.broken(span));
                give_up(checker, arguments.iter().map(|argument| &argument.value), role, found);
            }
            word.filter(|_| found.tests.len() == before + 1)
        }
    }
}

/// Still declares the names, so that their uses are no further mistakes.
fn give_up<'e>(
    checker: &mut Checker,
    inner: impl Iterator<Item = &'e Pattern>,
    role: Role,
    found: &mut Match,
) -> Option<Name> {
    for pattern in inner {
        let broken = checker.broken(pattern.span);
        part(checker, pattern, broken, role, found);
    }
    None
}

/// An optional's content, with the test that it has one.
fn present(value: Typed, found: &mut Match) -> Typed {
    let (Type::Optional(inner), span) = (&value.ty, value.span) else { return value };
    if inner.has_niche() {
        return value;
    }
    found.tests.push(Kind::Member { of: value.clone().into(), offset: Size::ZERO }.of(Type::Bool, span));
    Kind::Member { of: value.clone().into(), offset: Size::WORD }.of(Type::clone(inner), span)
}

pub(super) fn member(of: &Typed, field: &StructField, offset: Size) -> Typed {
    let stored = Kind::Member { of: of.clone().into(), offset }.of(field.ty.clone(), of.span);
    if field.is_boxed { Kind::Unboxed(stored.into()).of(field.seen_type(), of.span) } else { stored }
}

/// `.word(a, b)`, where what is left out at the end may be anything. `None` if it has an error.
fn case(
    checker: &mut Checker,
    (head, arguments): (&Expr, &[ast::Argument]),
    (value, ty): (&Typed, &Type),
    role: Role,
    found: &mut Match,
) -> Option<Name> {
    let (span, choice) = (head.span, ty.as_kind(StructKind::Choice));
    let word = match (&head.kind, choice) {
        _ if ty.is_broken() => return None,
        (&ExprKind::Word(word), Some(_)) => word_at(word, span),
        (ExprKind::Member { of, name, .. }, Some(shape)) if matches!(checker.qualifier(of), Some(Qualifier::Enum(Type::Struct(named))) if named.name == shape.name) => {
            *name
        }
        (_, Some(_)) => {
            checker.error(
                Code::TypeMismatch,
                span,
                format!("this is no pattern for a `{ty}`"),
                "write one of its words, as in `.word(x)`",
            );
            return None;
        }
        _ => {
            checker.error(Code::TypeMismatch, span, format!("a `{ty}` carries no values"), "");
            return None;
        }
    };
    let (shape, literal) = (choice?, checker.enum_value(choice?.words()?, word.name, word.span));
    let own = Kind::Member { of: value.clone().into(), offset: Size::ZERO }.of(literal.ty.clone(), span);
    (literal.ty != Type::Error).then_some(())?;
    found.tests.push(Kind::Compare(Binary::Equal, own.into(), literal.into()).of(Type::Bool, span));
    let payload = shape.payload(word.name);
    let places = places(checker, word, payload.as_deref(), arguments)?;
    if let Some((payload, (field, offset))) = payload.zip(shape.layout().find(|(field, _)| field.name == word.name)) {
        let stored = Kind::Member { of: value.clone().into(), offset }.of(field.ty.clone(), span);
        let content = if field.is_boxed {
            Kind::Element { of: stored.into(), key: Typed::int(0, span).into() }
        } else {
            Kind::Member { of: stored.into(), offset: Size::WORD }
        };
        let content = content.of(Type::Struct(payload.clone()), span);
        for (argument, (field, offset)) in
            arguments.iter().zip(places.into_iter().filter_map(|at| payload.layout().nth(at)))
        {
            part(checker, &argument.value, member(&content, field, offset), role, found);
        }
    }
    Some(word.name)
}

/// Which of a payload's fields each argument stands for.
fn places(
    checker: &mut Checker,
    word: Ident,
    payload: Option<&StructType>,
    arguments: &[ast::Argument],
) -> Option<Vec<usize>> {
    let fields = payload.map_or(&[][..], StructType::fields);
    let place = |(at, argument): (usize, &ast::Argument)| {
        let Some(label) = argument.name else {
            if at >= fields.len() {
                let message =
                    format!("`.{}` carries {}, not {}", word.name, counted(fields.len(), "value"), arguments.len());
                checker.error(Code::BadCall, argument.value.span, message, "");
            }
            return (at < fields.len()).then_some(at);
        };
        let found = fields.iter().position(|field| field.name == label.name);
        match found.zip(payload) {
            Some((at, payload)) => {
                _ = checker.cx.mention_within(label.span, Sort::Member, payload.name, label.name, Some(&fields[at].ty));
            }
            None => {
                let error = checker.cx.report(
                    Code::UnknownField,
                    label.span,
                    format!("`.{}` carries no `{}`", word.name, label.name),
                );
                error.suggest_or_list(label.name.as_str(), fields.iter().map(|field| field.name.as_str()));
            }
        }
        found
    };
    arguments.iter().enumerate().map(place).collect()
}
