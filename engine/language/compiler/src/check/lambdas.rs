//! Functions as values: lambdas, functions that are named without a call, and calls of such values.

use std::sync::Arc;

use lindwurm_base::{Code, Name, Span, name};
use lindwurm_program::{FunctionType, Parameter, Relation, Signature, Site, Type, TypeVariable};
use lindwurm_syntax::script::ast::{self, Expr, ExprKind, Ident, Lambda};
use lindwurm_syntax::script::fingerprint;

use super::arguments::{Supplied, has_variables};
use super::calls::Call;
use super::control::{Purpose, ends_in_value};
use super::locals::Role;
use super::names::{Reach, Stop};
use super::waiting::{self, Permission};
use super::{Checker, patterns};
use crate::definitions::overloads;
use crate::files::Kind as ItemKind;
use crate::typed::{Kind, LocalId, Typed};
use crate::types::{is_vague, widened};

/// A lambda's result until its body has told what it is.
pub(super) const UNKNOWN_RESULT: Type = Type::Variable(TypeVariable::T);

pub(super) fn is_callable(ty: &Type) -> bool {
    matches!(ty.without_optional(), Type::Function(_))
}

fn function_type(expected: Option<&Type>) -> Option<&FunctionType> {
    if let Type::Function(function) = expected?.without_optional() { Some(function) } else { None }
}

pub(super) fn lambda(checker: &mut Checker, lambda: &Lambda, expected: Option<&Type>, span: Span) -> Typed {
    if let Some(refused) = checker.needs_the_game("a lambda", span) {
        return refused;
    }
    let wanted = function_type(expected);
    match (wanted, expected) {
        (_, Some(Type::Error)) => return checker.broken(span),
        (Some(wanted), _) if wanted.parameters.len() != lambda.parameters.len() => {
            let [wanted_count, count] = [wanted.parameters.len(), lambda.parameters.len()];
            let message = format!(
                "a `{wanted}` has {}, and this has {count}",
                lindwurm_base::words::counted(wanted_count, "parameter")
            );
            return checker.error(Code::TypeMismatch, span, message, "call one that it does not need `_`");
        }
        _ => {}
    }
    let mut types = Vec::new();
    for (at, (pattern, written)) in lambda.parameters.iter().enumerate() {
        let told = wanted.map(|wanted| wanted.parameters[at].clone()).filter(|ty| !has_variables(ty));
        let Some(ty) = written.as_ref().map(|written| checker.written_type(written)).or(told) else {
            let message = "nothing here tells this parameter's type".to_owned();
            return checker.error(Code::TypeMismatch, pattern.span, message, "write it, as in `|n: int| n + 1`");
        };
        types.push(ty);
    }
    let result = wanted.map(|wanted| wanted.result.clone()).filter(|ty| !has_variables(ty)).unwrap_or(UNKNOWN_RESULT);
    let ty =
        FunctionType { parameters: types, result, is_async: lambda.is_async || wanted.is_some_and(|it| it.is_async) };
    closure(checker, lambda, ty, span, |checker| body(checker, &lambda.body))
}

/// The body's value goes to the caller, unless the function is to give nothing.
pub(super) fn body(checker: &mut Checker, written: &Expr) -> Typed {
    let (span, wanted) = (written.span, checker.result.clone());
    let value = match &written.kind {
        ExprKind::Block(block) if wanted == Type::Unit || !ends_in_value(block) => {
            checker.block(block, Purpose::Effect)
        }
        _ if wanted == Type::Unit => return checker.effect(written),
        _ => checker.infer(written, Some(&wanted).filter(|ty| **ty != UNKNOWN_RESULT)),
    };
    if checker.result == UNKNOWN_RESULT {
        checker.result = if value.ty == Type::Never { Type::Unit } else { widened(checker.cx.db, &value.ty) };
    }
    match checker.result.clone() {
        Type::Unit => value,
        result if is_vague(&result) => checker.error(
            Code::TypeMismatch,
            span,
            "this does not tell what it gives".into(),
            "give the function's variable a type",
        ),
        result => {
            Kind::Return(Some(checker.convert_or_report(value, &result, Some(written)).into())).of(Type::Never, span)
        }
    }
}

/// Checks a function inside the present one, and gives it as a value.
pub(super) fn closure(
    checker: &mut Checker,
    lambda: &Lambda,
    ty: FunctionType,
    span: Span,
    check_body: impl FnOnce(&mut Checker) -> Typed,
) -> Typed {
    use std::mem::{replace, take};
    let (scope, first_own) = (checker.locals.open_scope(), checker.locals.count());
    let waits = if ty.is_async { Permission::Used } else { Permission::Lambda(span) };
    let outer = (replace(&mut checker.result, ty.result), replace(&mut checker.waits, waits), checker.awaited.take());
    let (loops, effects) = (take(&mut checker.loops), take(&mut checker.effects));
    let locals = &mut checker.locals;
    let around = (replace(&mut locals.first_own, first_own), take(&mut locals.captured), locals.writes, locals.waits);
    let surroundings = checker.surroundings(lambda.fingerprint);

    let (mut parameters, mut statements) = (Vec::<LocalId>::new(), Vec::new());
    for ((pattern, _), ty) in lambda.parameters.iter().zip(ty.parameters) {
        parameters.push(patterns::parameter(checker, pattern, ty, Role::Parameter, &mut statements));
    }
    let body = Typed::after(statements, check_body(checker));
    checker.close_scope(scope);
    let mut variables = take(&mut checker.locals.captured);
    variables.sort_unstable();
    let code = checker.identify(Name::new(&format!("lambda in {}", checker.role)), Some(surroundings));
    let title = Name::new(&format!("a lambda in {}", checker.title));
    let function = checker.generate((title, code, lambda.fingerprint), (parameters, variables.clone()), body);

    (checker.result, checker.waits, checker.awaited) = outer;
    (checker.loops, checker.effects) = (loops, effects);
    let locals = &mut checker.locals;
    (locals.first_own, locals.captured, locals.writes, locals.waits) = around;
    for &variable in &variables {
        checker.locals.read(variable, span);
    }
    let site = function.entry.clone();
    checker.cx.code.functions.push(function.into());
    value_of(checker, site, variables, span)
}

fn value_of(checker: &mut Checker, site: Arc<Site>, variables: Vec<LocalId>, span: Span) -> Typed {
    let ty = Type::Function(site.ty.clone());
    checker.effects.values.made.push((Name::new(&ty.to_string()), site.code.clone()));
    Kind::Closure { site, variables }.of(ty, span)
}

/// `|a, b| callee(a, b)`
fn forwarding(callee: Expr, count: usize, is_async: bool, text: &str) -> Lambda {
    let (span, fingerprint) = (callee.span, fingerprint(text));
    let names =
        (0..count).map(|at| Expr::from(Ident { name: Name::new(&format!("argument#{at}")), span: Span::default() }));
    let arguments =
        names.clone().map(|value| ast::Argument { name: None, inout: false, value: Expr { span, ..value } });
    let call = Expr { kind: ExprKind::Call { callee: callee.into(), arguments: arguments.collect() }, span };
    let body = if is_async { Expr { kind: ExprKind::Await(call.into(), fingerprint), span } } else { call };
    Lambda { parameters: names.map(|name| (name, None)).collect(), body, is_async, fingerprint }
}

/// What a list's `map` and the like are given, as the lambda that they spell out in place.
pub(super) fn of_one_item(checker: &mut Checker, written: &Expr, before: &mut Vec<Typed>) -> Option<Lambda> {
    match &written.kind {
        ExprKind::Lambda(lambda) => Some(Lambda::clone(lambda)).filter(|it| it.parameters.len() == 1 && !it.is_async),
        ExprKind::Name(_) | ExprKind::Member { .. } => Some(forwarding(written.clone(), 1, false, "")),
        ExprKind::Call { .. } | ExprKind::Index { .. } => {
            let function =
                Some(checker.value(written, None)).filter(|it| matches!(it.ty, Type::Function(_) | Type::Error))?;
            let (local, name) = (checker.temporary(function, before).0, name!("#function"));
            checker.locals.reveal(local, name);
            Some(forwarding(
                Expr { span: written.span, ..Expr::from(Ident { name, span: Span::default() }) },
                1,
                false,
                "",
            ))
        }
        _ => None,
    }
}

/// A function or method with no call after it. One that takes nothing is a value only where a function is expected,
/// since its parentheses may have been forgotten.
fn forwarded(
    checker: &mut Checker,
    callee: Expr,
    signature: &Signature,
    expected: Option<&Type>,
    text: &str,
) -> Option<Typed> {
    let own = Type::Function(signature.function_type().into());
    let is_plain = signature.generics.is_empty() && !has_variables(&own);
    let ty = match expected {
        Some(ty) if is_callable(ty) => ty,
        None if is_plain && !signature.parameters.is_empty() => &own,
        _ => return None,
    };
    let (span, count) = (callee.span, function_type(Some(ty))?.parameters.len());
    let mut made = forwarding(callee, count, signature.is_async, text);
    // Its own parameters tell what a generic function's type parameters are.
    let told = if is_plain
        && count == signature.parameters.len()
        && function_type(Some(ty))?.parameters.iter().any(has_variables)
    {
        &own
    } else {
        ty
    };
    made.is_async |= function_type(Some(ty))?.is_async;
    Some(lambda(checker, &made, Some(told), span))
}

pub(super) fn named(checker: &mut Checker, name: Name, expected: Option<&Type>, span: Span) -> Option<Typed> {
    let db = checker.cx.db;
    let callee = Expr::from(Ident { name, span });
    for stop in checker.stops(name, Reach::Everywhere) {
        match stop {
            Stop::Object { up, native } => {
                let found = checker.cx.member(checker.class_at(up), name);
                if let Some(method) = if native { &found.native_method } else { &found.own_method } {
                    return forwarded(checker, callee, method.signature.as_ref()?, expected, name.as_str());
                }
            }
            Stop::Item(item) if item.kind == ItemKind::Function => {
                let first = overloads(db, item.name()).first()?;
                let own = first.signature.function_type();
                let is_direct = first.native.is_none()
                    && first.generic.is_none()
                    && first.signature.parameters.iter().all(|it| !it.inout);
                let fits = match expected.map(Type::without_optional) {
                    Some(wanted) => wanted.is_called_like(&Type::Function(own.clone().into())),
                    None => !own.parameters.is_empty(),
                };
                if !(is_direct && fits) {
                    let expected = expected.or(first.native.map(|_| &Type::Unit));
                    return forwarded(checker, callee, &first.signature, expected, name.as_str());
                } else if let Some(refused) = checker.needs_the_game("the game's own functions", span) {
                    return Some(refused);
                }
                checker.cx.depend(item.name(), Relation::Refers, span);
                return Some(value_of(checker, Site::of_function(item.name(), own).into(), Vec::new(), span));
            }
            Stop::Item(_) => {}
        }
    }
    None
}

/// `object.method`, which keeps the object that it was taken from.
pub(super) fn method_of(checker: &mut Checker, object: &Typed, name: Ident, expected: Option<&Type>) -> Option<Typed> {
    let Type::Object(class) = object.ty else { return None };
    let found = checker.cx.member(class, name.name);
    let signature =
        found.method().filter(|_| found.value().is_none() && expected.is_some_and(is_callable))?.signature.as_ref()?;
    let (scope, this) = (checker.locals.open_scope(), Ident { name: name!("object#"), span: Span::default() });
    let local = checker.locals.declare(this, object.ty.clone(), Role::Bound);
    let of = Box::new(Expr { span: object.span, ..this.into() });
    let callee = Expr { kind: ExprKind::Member { of, name, safe: false }, span: object.span.to(name.span) };
    let value = forwarded(checker, callee, signature, expected, name.name.as_str());
    checker.close_scope(scope);
    Some(Typed::after(vec![Kind::Let { local, value: Some(object.clone().into()) }.of(Type::Unit, name.span)], value?))
}

pub(super) fn call_value(checker: &mut Checker, function: Typed, call: Call) -> Typed {
    let ty = match &function.ty {
        Type::Function(ty) => ty.clone(),
        Type::Error => return checker.abandon(call),
        other => {
            let (name, span) = (call.name.name, call.name.span);
            if is_callable(other) {
                checker.error(
                    Code::MaybeNone,
                    span,
                    format!("`{name}` may be `none`"),
                    format!("write `if let f = {name} {{ f(…) }}`"),
                );
            } else {
                checker.error(Code::BadCall, span, format!("a `{other}` cannot be called"), "to multiply, write `*`");
            }
            return checker.abandon(call);
        }
    };
    let parameter = |(at, ty): (usize, &Type)| Parameter {
        name: Name::new(&format!("argument {}", at + 1)),
        ty: ty.clone(),
        inout: false,
        default: None,
    };
    let signature =
        Arc::new(Signature::plain(ty.parameters.iter().enumerate().map(parameter).collect(), ty.result.clone()));
    let Some(matched) = checker.match_call(&[&signature], Supplied::written(call.arguments), call) else {
        return checker.broken(call.span);
    };
    let (spelling, mut first) = (Name::new(&ty.to_string()), Vec::new());
    checker.effects.values.called.push(spelling);
    let function = if matched.before.is_empty() { function } else { checker.hold(function, &mut first) };
    first.extend(matched.before);
    let made =
        Kind::CallValue { function: function.into(), arguments: matched.arguments }.of(matched.result, call.span);
    Typed::after(first, if ty.is_async { waiting::awaited(checker, made, spelling) } else { made })
}
