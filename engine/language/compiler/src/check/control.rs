//! `if` and `match`.

use lindwurm_base::words::all_of;
use lindwurm_base::{Code, Span};
use lindwurm_program::{Type, Value};
use lindwurm_syntax::script::ast::{Arm, Binary, Block, Condition, Expr, ExprKind, StatementKind};

use super::Checker;
use super::locals::Role;
use super::patterns;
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
            let Some(pattern) = &clause.binds else { return self.condition_value(&clause.value) };
            let value = self.value(&clause.value, None);
            let Some(name) = pattern.as_ident() else {
                return self.refutable(pattern, value, Role::Bound, declarations);
            };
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

    /// The test that a value fits a pattern, whose names are declared among `declarations`.
    pub(super) fn refutable(
        &mut self,
        pattern: &Expr,
        value: Typed,
        role: Role,
        declarations: &mut Vec<Typed>,
    ) -> Typed {
        let (local, span) = (self.locals.hidden(value.ty.clone()), pattern.span);
        declarations.push(Kind::Let { local, value: None }.of(Type::Unit, span));
        let whole = self.locals.read(local, span);
        let found = patterns::check(self, pattern, whole.clone(), role);
        if !found.can_fail() && !self.incomplete {
            self.error(Code::TypeMismatch, span, "this pattern fits every value".into(), "a plain `let` will do");
        }
        Typed::after(vec![whole.assign(value)], found.into_test(declarations, span))
    }

    /// The test that a value is equal to what a pattern gives, or is of that class.
    pub(super) fn fits(&mut self, value: Typed, pattern: Typed, span: Span) -> Typed {
        match (&pattern.kind, value.ty.without_optional()) {
            (Kind::Literal(Value::Class(class)), Type::Object(_)) => {
                Kind::Is(value.into(), *class).of(Type::Bool, span)
            }
            _ => self.operate(Binary::Equal, value, pattern, span),
        }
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
        let states_of = match &value.kind {
            Kind::Field { object, field } if field.access == crate::interface::Access::State => Some(object.ty.clone()),
            _ => None,
        };
        let field = matches!(value.kind, Kind::Field { .. }).then(|| value.clone());
        let value = self.hold(value, &mut all.declarations);
        let mut missing: Option<Vec<Value>> = match value.ty.without_optional() {
            Type::Enum(shape) => Some(shape.words.iter().map(|&word| Value::Word(word)).collect()),
            Type::Struct(shape) if let Some(own) = shape.words() => {
                Some(own.words.iter().map(|&word| Value::Word(word)).collect())
            }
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
            let (scope, mut tests, mut fits_all) = (self.locals.open_scope(), Vec::new(), false);
            for written in &arm.patterns {
                if patterns::takes_apart(written, &value.ty) {
                    let errors = self.cx.error_count();
                    let found = patterns::check(self, written, value.clone(), Role::Bound);
                    if found.binds_any() && arm.patterns.len() > 1 {
                        self.error(
                            Code::BadName,
                            written.span,
                            "an arm with several patterns cannot name their parts".into(),
                            "give each an arm of its own",
                        );
                    }
                    has_broken_pattern |= self.cx.error_count() > errors;
                    fits_all |= !found.can_fail();
                    if let Some((word, missing)) = found.covers.zip(missing.as_mut()) {
                        missing.retain(|value| *value != Value::Word(word));
                    }
                    tests.push(found.into_test(&mut all.declarations, written.span));
                    continue;
                }
                let pattern = self.value(written, Some(&value.ty));
                if let Some(field) = &field {
                    super::assumptions::compared(self, [field, &pattern]);
                }
                has_broken_pattern |= !converts(self.cx.db, &pattern.ty, &value.ty) || pattern.ty.is_broken();
                if let (Kind::Literal(literal), Some(missing)) = (&pattern.kind, &mut missing) {
                    missing.retain(|value| value != literal);
                }
                tests.push(self.fits(value.clone(), pattern, written.span));
            }
            let body = self.branch(&arm.body, all);
            self.close_scope(scope);
            match any_of(tests) {
                _ if all.otherwise.is_some() => {}
                Some(test) if fits_all => all.otherwise = Some(Typed::after(vec![test], body)),
                Some(test) => all.tested.push((test, body)),
                None => all.otherwise = Some(body),
            }
        }
        if let (Some(Type::Object(class)), None) = (states_of, &all.otherwise) {
            let class = crate::outline::real_class(self.cx.db, class);
            self.effects.assumptions.push((lindwurm_program::code::Assumption::AllStates { class }, subject.span));
        }
        // The game's author could not know of what a mod adds.
        if let (Type::Enum(shape), Some(missing), None) = (value.ty.without_optional(), &mut missing, &all.otherwise) {
            let added = &shape.words[shape.words.len() - shape.patched..];
            let added: Vec<_> =
                missing.extract_if(.., |value| matches!(value, Value::Word(word) if added.contains(word))).collect();
            if !added.is_empty() && matches!(all.purpose, Purpose::Value(_)) {
                let message = format!(
                    "this `match` has no arm for {}, which a patch adds",
                    all_of(added.iter().map(|word| word.shown(&value.ty)))
                );
                self.cx
                    .report(Code::MayFail, subject.span, message)
                    .help("add an arm `_ => …`, or override this code in the mod");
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
