use lindwurm_base::{Code, Span, name};
use lindwurm_program::Type;
use lindwurm_program::code::Symbol;
use lindwurm_syntax::script::ast::{
    Binary, Block, Condition, Expr, ExprKind, Source, Statement, StatementKind, TypeExpr,
};

use super::Checker;
use super::control::Purpose;
use super::lambdas::UNKNOWN_RESULT;
use super::locals::Role;
use super::patterns;
use crate::typed::{Kind, Typed};
use crate::types::widened;

impl Checker<'_, '_> {
    pub(super) fn block(&mut self, block: &Block, purpose: Purpose) -> Typed {
        let (scope, mut statements, mut ty) = (self.locals.open_scope(), Vec::new(), Type::Unit);
        let (outer, text_at) = (self.neighbours, |at: Option<usize>| Some(block.statements.get(at?)?.fingerprint));
        for (number, statement) in block.statements.iter().enumerate() {
            let [before, after] = [number.checked_sub(1), Some(number + 1)].map(|at| text_at(at).unwrap_or(0));
            self.neighbours =
                crate::inner_code::Surroundings { text: 0, statement: statement.fingerprint, before, after };
            statements.push(Kind::Statement.of(Type::Unit, statement.span));
            let is_last = number + 1 == block.statements.len();
            match (&statement.kind, purpose) {
                (StatementKind::Expr(expr), Purpose::Value(expected)) if is_last => {
                    statements.push(self.infer(expr, expected));
                    ty = if ty == Type::Never { ty } else { statements[statements.len() - 1].ty.clone() };
                }
                (StatementKind::Broken, _) => ty = self.broken(statement.span).ty,
                _ => self.statement(statement, &mut statements),
            }
            if statements.last().is_some_and(|last| last.ty == Type::Never) {
                ty = Type::Never;
            }
        }
        self.neighbours = outer;
        self.close_scope(scope);
        Kind::Block(statements).of(ty, block.span)
    }

    pub(super) fn statement(&mut self, statement: &Statement, into: &mut Vec<Typed>) {
        let span = statement.span;
        let typed = match &statement.kind {
            StatementKind::Let { pattern, mutable, keyword, ty, value, otherwise } => {
                let role = if *mutable { Role::Variable } else { Role::Fixed(*keyword) };
                self.declaration(pattern, role, ty.as_ref(), value, otherwise.as_ref(), into)
            }
            StatementKind::Assign { target, operator, value } => self.assignment(target, *operator, value, span),
            StatementKind::While { condition, body } => self.while_loop(condition, body, span),
            StatementKind::For { first, second, source, body } => self.for_loop(first, second.as_ref(), source, body),
            StatementKind::Emit { event, arguments } => self.emit(*event, arguments, span),
            StatementKind::Return(value) => self.leave(value.as_ref(), span),
            StatementKind::Break | StatementKind::Continue => {
                let breaks = statement.kind == StatementKind::Break;
                match self.loops.last_mut() {
                    Some(Some(broken)) => {
                        *broken |= breaks;
                        if breaks { Kind::Break } else { Kind::Continue }.of(Type::Never, span)
                    }
                    _ => self.error(
                        Code::Misplaced,
                        span,
                        "this is not inside a loop".into(),
                        "`return` leaves a handler or function",
                    ),
                }
            }
            StatementKind::Expr(expr) => self.effect(expr),
            StatementKind::Broken => self.broken(span),
        };
        into.push(typed);
    }

    /// An expression whose value is not wanted.
    pub(super) fn effect(&mut self, expr: &Expr) -> Typed {
        if matches!(expr.kind, ExprKind::If { .. } | ExprKind::Match { .. }) {
            return self.branching(expr, Purpose::Effect);
        }
        let waits = self.locals.waits;
        let typed = self.infer(expr, None);
        let acts = match &typed.kind {
            Kind::Call { target: Symbol::Native(call), .. } => {
                !lindwurm_vm::is_library_function(call.key) || self.locals.waits > waits
            }
            _ => matches!(expr.kind, ExprKind::Call { .. } | ExprKind::Await(..)),
        };
        if !acts && !matches!(typed.ty, Type::Unit | Type::Never | Type::Error) {
            let warning = self.cx.report(Code::NoEffect, expr.span, "this value is worked out and then dropped");
            match expr.kind {
                ExprKind::Binary(Binary::Equal, ..) => warning.help("`==` compares; to assign, write `=`"),
                _ => warning.help("it changes nothing; assign it to something, or remove it"),
            };
        }
        typed
    }

    fn declaration(
        &mut self,
        pattern: &Expr,
        role: Role,
        ty: Option<&TypeExpr>,
        value: &Expr,
        otherwise: Option<&Block>,
        into: &mut Vec<Typed>,
    ) -> Typed {
        let (ty, span) = (ty.map(|ty| self.written_type(ty)), pattern.span);
        let Some(name) = pattern.as_ident() else { return self.unpacking(pattern, role, (ty, value), otherwise, into) };
        let value = self
            .stored_value(value, ty.clone().map(|ty| if otherwise.is_some() { ty.optional() } else { ty }).as_ref());
        let inferred = if role == Role::Variable { widened(self.cx.db, &value.ty) } else { value.ty.clone() };
        let Some(otherwise) = otherwise else {
            let local = self.locals.declare(name, ty.unwrap_or(inferred), role);
            return Kind::Let { local, value: Some(value.into()) }.of(Type::Unit, span);
        };
        let (value, otherwise) = (self.must_be_optional(value), self.block(otherwise, Purpose::Effect));
        if otherwise.ty == Type::Unit {
            self.error(
                Code::MissingReturn,
                otherwise.span,
                format!("this `else` must not go on, as `{}` has no value then", name.name),
                "end it with `return`, `break` or `continue`",
            );
        }
        let local = self.locals.declare(name, inferred.without_optional().clone(), role);
        into.push(Kind::Let { local, value: None }.of(Type::Unit, span));
        Typed::choice(
            Kind::Unwrap { local, optional: value.into() }.of(Type::Bool, span).not(),
            otherwise,
            None,
            Type::Unit,
        )
    }

    /// `let (a, b) = value`, or `let .word(x) = value else { … }`.
    fn unpacking(
        &mut self,
        pattern: &Expr,
        role: Role,
        (ty, value): (Option<Type>, &Expr),
        otherwise: Option<&Block>,
        into: &mut Vec<Typed>,
    ) -> Typed {
        let value = self.stored_value(value, ty.as_ref());
        let Some(otherwise) = otherwise.map(|block| self.block(block, Purpose::Effect)) else {
            let whole = self.hold(value, into);
            into.extend(patterns::infallible(self, pattern, whole, role).into_lets());
            return super::nothing(pattern.span);
        };
        if otherwise.ty == Type::Unit {
            let message = "this `else` must not go on, as the pattern's names have no values then".to_owned();
            self.error(Code::MissingReturn, otherwise.span, message, "end it with `return`, `break` or `continue`");
        }
        Typed::choice(self.refutable(pattern, value, role, into).not(), otherwise, None, Type::Unit)
    }

    pub(super) fn must_be_optional(&mut self, value: Typed) -> Typed {
        match value.ty {
            Type::Optional(_) | Type::Error => value,
            _ => self.error(
                Code::TypeMismatch,
                value.span,
                format!("a `{}` is never `none`", value.ty),
                "a plain `let` will do",
            ),
        }
    }

    fn leave(&mut self, value: Option<&Expr>, span: Span) -> Typed {
        let result = self.result.clone();
        let value = match (value, &result) {
            _ if self.loops.contains(&None) => {
                Some(self.error(Code::Misplaced, span, "`return` cannot leave a `|item| …`".into(), ""))
            }
            (_, &UNKNOWN_RESULT) => {
                let value = value.map(|value| self.stored_value(value, None));
                self.result = value.as_ref().map_or(Type::Unit, |value| widened(self.cx.db, &value.ty));
                value
            }
            (None, Type::Unit | Type::Error) => None,
            (None, _) => {
                Some(self.error(Code::TypeMismatch, span, format!("this `return` must give a `{result}`"), ""))
            }
            (Some(value), Type::Unit) => Some(self.error(
                Code::TypeMismatch,
                value.span,
                "this code gives no value".into(),
                "a function that does says so: `fn name() -> int`",
            )),
            (Some(value), _) => Some(self.expect(value, &result)),
        };
        Kind::Return(value.map(Box::new)).of(Type::Never, span)
    }

    fn looping<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> (T, bool) {
        let (scope, entered) = (self.locals.open_scope(), self.locals.enter_loop());
        self.loops.push(Some(false));
        let result = check(self);
        self.close_scope(scope);
        self.locals.leave_loop(entered);
        (result, self.loops.pop() == Some(Some(true)))
    }

    fn while_loop(&mut self, condition: &Condition, body: &Block, span: Span) -> Typed {
        let mut statements = Vec::new();
        let ((condition, body), breaks) = self
            .looping(|checker| (checker.condition(condition, &mut statements), checker.block(body, Purpose::Effect)));
        let is_endless = !breaks && matches!(condition.kind, Kind::Literal(lindwurm_program::Value::Bool(true)));
        let ty = if is_endless { Type::Never } else { Type::Unit };
        let span = if is_endless { span } else { condition.span };
        Typed::after(statements, Kind::While { condition: condition.into(), body: body.into() }.of(ty, span))
    }

    fn for_loop(&mut self, first: &Expr, second: Option<&Expr>, source: &Source, body: &Block) -> Typed {
        let (span, mut statements) = (first.span, Vec::new());
        // The lists that give each of the loop's names a value; `None` is the counter itself.
        let mut lists = vec![None];
        let (from, to) = match source {
            Source::Range { from, to, inclusive } => {
                let (from, to) = (self.expect(from, &Type::Int), self.expect(to, &Type::Int));
                let end = match to.kind {
                    _ if !inclusive => to,
                    Kind::Literal(lindwurm_program::Value::Int(last)) if last < i64::MAX => Typed::int(last + 1, span),
                    _ => self.operate(Binary::Add, to, Typed::int(1, span), span),
                };
                (from, end)
            }
            Source::Items(items) => {
                let items = self.present_value(items, None);
                let items = match items.ty.as_kind(lindwurm_program::StructKind::Set) {
                    Some(_) => self.library_call("values", vec![items], span).unwrap_or_else(|| Typed::broken(span)),
                    None => items,
                };
                let items = self.hold(items, &mut statements);
                let listed = |key, item: &Type| Typed::native(key, vec![items.clone()], Type::list(item.clone()), span);
                let sources = match (&items.ty, second) {
                    (Type::List(_), _) => vec![items.clone()],
                    (Type::String, _) => vec![listed(name!("chars(string)"), &Type::String)],
                    (Type::Map(pair), None) => vec![listed(name!("keys(map)"), &pair.0)],
                    (Type::Map(pair), Some(_)) => {
                        vec![listed(name!("keys(map)"), &pair.0), listed(name!("values(map)"), &pair.1)]
                    }
                    (Type::Error, _) => vec![items.clone()],
                    (Type::Class(class), _) => vec![self.error(
                        Code::TypeMismatch,
                        items.span,
                        "a class is not a list".into(),
                        format!("write `all({class})`"),
                    )],
                    (other, _) => vec![self.error(
                        Code::TypeMismatch,
                        items.span,
                        format!("a `{other}` has no items to loop over"),
                        if other.as_kind(lindwurm_program::StructKind::Queue).is_some() {
                            "write `while let item = queue.pop()`"
                        } else {
                            "to count, write `for i in 0..n`"
                        },
                    )],
                };
                lists.truncate(usize::from(second.is_some() && sources.len() == 1));
                lists.extend(sources.into_iter().map(|list| Some(self.hold(list, &mut statements))));
                let last = lists[lists.len() - 1].clone().unwrap_or(items);
                (Typed::int(0, span), Kind::Length(last.into()).of(Type::Int, span))
            }
        };
        if let Some(second) = second.filter(|_| lists.len() == 1) {
            lists.push(Some(self.error(
                Code::BadName,
                second.span,
                "a range gives one name a value, not two".into(),
                "",
            )));
        }
        let counter = self.locals.counter(&super::describe(first));
        let (body, _) = self.looping(|checker| {
            let mut turn = Vec::new();
            for (pattern, list) in [Some(first), second].into_iter().flatten().zip(lists) {
                let Some(list) = list else {
                    let Some(name) = pattern.as_ident() else {
                        let count = checker.locals.read(counter, span);
                        patterns::infallible(checker, pattern, count, Role::LoopItem);
                        continue;
                    };
                    checker.locals.all[counter].name = Some(name);
                    checker.locals.reveal(counter, name.name);
                    checker.locals.all[counter].role = Role::LoopItem;
                    continue;
                };
                let ty = if let Type::List(item) = &list.ty { Type::clone(item) } else { Type::Error };
                let item = Kind::Element { of: list.into(), key: checker.locals.read(counter, span).into() }
                    .of(ty.clone(), span);
                let mut parts = Vec::new();
                let local = patterns::parameter(checker, pattern, ty, Role::LoopItem, &mut parts);
                turn.push(Kind::Let { local, value: Some(item.into()) }.of(Type::Unit, span));
                turn.append(&mut parts);
            }
            Typed::after(turn, checker.block(body, Purpose::Effect))
        });
        Typed::after(
            statements,
            Kind::For { counter, from: from.into(), to: to.into(), body: body.into() }.of(Type::Unit, span),
        )
    }

    /// The list of what `|item| body` gives for each item of `list`, which can be evaluated repeatedly. A test's list
    /// ends with the first answer that `settles` the question.
    pub(super) fn each(
        &mut self,
        list: &Typed,
        (item, written): &(Expr, Option<TypeExpr>),
        body: &Expr,
        (expected, settles): (Option<&Type>, Option<bool>),
    ) -> Typed {
        let (span, scope, entered) = (body.span, self.locals.open_scope(), self.locals.enter_loop());
        let ty = if let Type::List(item) = &list.ty { Type::clone(item) } else { Type::Error };
        if let Some(wanted) = written
            .as_ref()
            .map(|written| self.written_type(written))
            .filter(|it| !crate::types::is_subtype(self.cx.db, &ty, it))
        {
            self.error(Code::TypeMismatch, item.span, format!("the items are `{ty}`, not `{wanted}`"), "");
        }
        let mut parts = Vec::new();
        let (local, counter) =
            (patterns::parameter(self, item, ty.clone(), Role::Bound, &mut parts), self.locals.counter("a lambda"));
        self.loops.push(None);
        let value = match expected {
            Some(ty) => self.expect(body, ty),
            None => self.value(body, None),
        };
        self.loops.pop();
        self.close_scope(scope);
        self.locals.leave_loop(entered);
        let mut statements = Vec::new();
        let (_, list) = self.temporary(list.clone(), &mut statements);
        let (results, made) = self.temporary(Typed::zero(Type::list(value.ty.clone()), span), &mut statements);
        let element =
            Kind::Element { of: list.clone().into(), key: self.locals.read(counter, span).into() }.of(ty, span);
        let mut turn = vec![Kind::Let { local, value: Some(element.into()) }.of(Type::Unit, span)];
        turn.append(&mut parts);
        let answer = if settles.is_some() { self.temporary(value, &mut turn).1 } else { value };
        let is_settled = settles.map(|settles| if settles { answer.clone() } else { answer.clone().not() });
        turn.push(Kind::Push { list: results, value: answer.into() }.of(Type::Unit, span));
        turn.extend(is_settled.map(|is| Typed::choice(is, Kind::Break.of(Type::Never, span), None, Type::Unit)));
        let body = Kind::Block(turn).of(Type::Unit, span);
        let (from, to) = (Typed::int(0, span).into(), Kind::Length(list.into()).of(Type::Int, span).into());
        statements.push(Kind::For { counter, from, to, body: body.into() }.of(Type::Unit, span));
        Typed::after(statements, made)
    }
}
