//! `if` and `match`.

use lindwurm_base::words::all_of;
use lindwurm_base::{Code, Span};
use lindwurm_program::{Type, Value};
use lindwurm_syntax::script::ast::{Arm, Binary, Block, Condition, Expr, ExprKind, StatementKind};

use super::Checker;
use super::locals::Role;
use crate::typed::{Kind, Typed};
use crate::types::{common_type, converts};

/// What a block is there for.
#[derive(Clone, Copy)]
pub(super) enum Purpose<'t> {
    Effect,
    Value(Option<&'t Type>),
}

/// Whether a function's body ends in an expression that could be its result.
pub(super) fn ends_in_value(block: &Block) -> bool {
    match block.statements.last().map(|last| &last.kind) {
        Some(StatementKind::Expr(last)) => match &last.kind {
            ExprKind::If { branches, otherwise: Some(otherwise) } => {
                ends_in_value(otherwise) || branches.iter().any(|(_, body)| ends_in_value(body))
            }
            ExprKind::If { .. } => false,
            ExprKind::Match { arms, .. } => arms.iter().any(|arm| ends_in_value(&arm.body)),
            _ => true,
        },
        _ => false,
    }
}

/// The branches so far, and what their values have in common.
struct Branches<'t> {
    purpose: Purpose<'t>,
    declarations: Vec<Typed>,
    tested: Vec<(Typed, Typed)>,
    otherwise: Option<Typed>,
    ty: Type,
}

impl Checker<'_, '_> {
    /// The names that it binds stay in scope; they are declared among `declarations`.
    pub(super) fn condition(&mut self, clauses: &Condition, declarations: &mut Vec<Typed>) -> Typed {
        let tests = clauses.iter().map(|clause| {
            let Some(name) = clause.binds else { return self.condition_value(&clause.value) };
            let value = self.value(&clause.value, None);
            let optional = self.must_be_optional(value);
            let local = self.locals.declare(name, optional.ty.without_optional().clone(), Role::Bound);
            declarations.push(Kind::Let { local, value: None }.of(Type::Unit, name.span));
            Kind::Unwrap { local, optional: optional.into() }.of(Type::Bool, clause.value.span)
        });
        let both = |left: Typed, right: Typed| {
            let span = left.span.to(right.span);
            Kind::And(left.into(), right.into()).of(Type::Bool, span)
        };
        tests.reduce(both).unwrap_or_else(|| Typed::broken(Span::default()))
    }

    pub(super) fn branching(&mut self, expr: &Expr, purpose: Purpose) -> Typed {
        let mut all =
            Branches { purpose, declarations: Vec::new(), tested: Vec::new(), otherwise: None, ty: Type::Never };
        match &expr.kind {
            ExprKind::If { branches, otherwise } => {
                for (condition, body) in branches {
                    let scope = self.locals.open_scope();
                    let branch = (self.condition(condition, &mut all.declarations), self.branch(body, &mut all));
                    all.tested.push(branch);
                    self.close_scope(scope);
                }
                all.otherwise = otherwise.as_ref().map(|body| self.branch(body, &mut all));
            }
            ExprKind::Match { subject, arms } => self.arms(subject, arms, &mut all),
            _ => {}
        }
        let ty = match (purpose, &all.otherwise) {
            (Purpose::Value(_), None) if !matches!(all.ty, Type::Unit | Type::Error) => {
                return self.error(
                    Code::TypeMismatch,
                    expr.span,
                    "this gives no value when no condition holds".into(),
                    "add an `else`",
                );
            }
            (Purpose::Value(_), _) => all.ty,
            (Purpose::Effect, Some(_)) if all.ty == Type::Never => Type::Never,
            (Purpose::Effect, _) => Type::Unit,
        };
        let mut convert =
            |body: Typed| if matches!(ty, Type::Unit | Type::Never) { body } else { self.convert(body, &ty) };
        let branches = all.tested.into_iter().map(|(test, body)| (test, convert(body))).collect();
        let otherwise = all.otherwise.map(|body| convert(body).into());
        Typed::after(all.declarations, Kind::If { branches, otherwise }.of(ty, expr.span))
    }

    fn branch(&mut self, body: &Block, all: &mut Branches) -> Typed {
        let Purpose::Value(expected) = all.purpose else {
            let body = self.block(body, Purpose::Effect);
            all.ty = if body.ty == Type::Never { all.ty.clone() } else { Type::Unit };
            return body;
        };
        let so_far =
            Some(all.ty.clone()).filter(|ty| !matches!(ty, Type::Never | Type::Unit) && !crate::types::is_vague(ty));
        let (db, body) = (self.cx.db, self.block(body, Purpose::Value(expected.or(so_far.as_ref()))));
        let fitting = expected.filter(|expected| body.ty != Type::Never && converts(db, &body.ty, expected));
        match common_type(db, &all.ty, fitting.unwrap_or(&body.ty)) {
            Some(shared) => all.ty = shared,
            None => {
                let message = format!("this branch gives `{}`, and an earlier one `{}`", body.ty, all.ty);
                all.ty = self.error(Code::TypeMismatch, body.span, message, "").ty;
            }
        }
        body
    }

    fn arms(&mut self, subject: &Expr, arms: &[Arm], all: &mut Branches) {
        let value = self.value(subject, None);
        let value = self.hold(value, &mut all.declarations);
        let mut missing: Option<Vec<Value>> = match value.ty.without_optional() {
            Type::Enum(shape) => Some(shape.words.iter().map(|&word| Value::Word(word)).collect()),
            Type::Bool => Some(vec![Value::Bool(true), Value::Bool(false)]),
            _ => None,
        };
        for missing in missing.iter_mut().filter(|_| value.ty.is_optional()) {
            missing.push(Value::None);
        }
        let mut has_broken_pattern = value.ty.is_broken();
        for arm in arms {
            if all.otherwise.is_some() {
                self.cx.report(Code::NoEffect, arm.body.span, "this arm comes after `_`, so it is never reached");
            }
            let mut tests = Vec::new();
            for written in &arm.patterns {
                let pattern = self.value(written, Some(&value.ty));
                has_broken_pattern |= !converts(self.cx.db, &pattern.ty, &value.ty) || pattern.ty.is_broken();
                if let (Kind::Literal(literal), Some(missing)) = (&pattern.kind, &mut missing) {
                    missing.retain(|value| value != literal);
                }
                tests.push(match (&pattern.kind, value.ty.without_optional()) {
                    (Kind::Literal(Value::Class(class)), Type::Object(_)) => {
                        Kind::Is(value.clone().into(), *class).of(Type::Bool, written.span)
                    }
                    _ => self.operate(Binary::Equal, value.clone(), pattern, written.span),
                });
            }
            let body = self.branch(&arm.body, all);
            match any_of(tests) {
                _ if all.otherwise.is_some() => {}
                Some(test) => all.tested.push((test, body)),
                None => all.otherwise = Some(body),
            }
        }
        let is_value = matches!(all.purpose, Purpose::Value(_));
        match missing {
            _ if all.otherwise.is_some() => {}
            // A subclass may add states, so even a complete match can meet a value that it lacks.
            Some(missing) if missing.is_empty() && (is_value || all.ty == Type::Never) => {
                let message =
                    Kind::Literal(Value::String("no arm of this `match` fits".into())).of(Type::String, subject.span);
                all.otherwise =
                    Some(Typed::native(lindwurm_base::name!("fail(string)"), vec![message], Type::Never, subject.span));
            }
            Some(missing) if !missing.is_empty() => {
                let message = format!(
                    "this `match` has no arm for {}",
                    all_of(missing.iter().map(|missing| missing.shown(&value.ty)))
                );
                self.cx
                    .report_unless(has_broken_pattern, Code::IncompleteMatch, subject.span, message)
                    .help("add the arms, or `_ => {}` for all others");
                all.ty = self.broken(subject.span).ty;
            }
            None if is_value => {
                self.cx
                    .report_unless(
                        value.ty.is_broken(),
                        Code::IncompleteMatch,
                        subject.span,
                        "this `match` gives no value when no arm fits",
                    )
                    .help("add an arm `_ => …`");
                all.ty = self.broken(subject.span).ty;
            }
            _ => {}
        }
    }
}

/// A balanced tree, so that an arm with very many patterns does not nest deeply.
fn any_of(mut tests: Vec<Typed>) -> Option<Typed> {
    if tests.len() < 2 {
        return tests.pop();
    }
    let right = any_of(tests.split_off(tests.len() / 2))?;
    let span = right.span;
    Some(Kind::Or(any_of(tests)?.into(), right.into()).of(Type::Bool, span))
}
