//! The kinds of code that there are, each made into a function.

use std::sync::Arc;

use lindwurm_base::name;
use lindwurm_base::{Code, Diagnostic, Name, Span, native};
use lindwurm_program::code::Assumption;
use lindwurm_program::code::{Format, Function};
use lindwurm_program::{CodeId, Site};
use lindwurm_program::{Signature, StructField, Type, Value};
use lindwurm_syntax::Text;
use lindwurm_syntax::script::ast::{self, Binary, Expr, ExprKind, Ident};
use lindwurm_syntax::script::{self, fingerprint};

use super::Checker;
use super::control::Purpose;
use super::locals::Role;
use super::waiting::Permission;
use crate::codegen::{Source, generate};
use crate::editor::Sort;
use crate::inner_code::Surroundings;
use crate::lower::Target;
use crate::outline::is_a;
use crate::outline::real_class;
use crate::typed::LocalId;
use crate::typed::{Kind, Piece, Typed};

/// What a handler asks of one of its event's parameters.
pub(crate) enum Filter {
    Class(Name),
    Code(Text),
    Value(Value),
}

/// Code from a Test, the console or `--print`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SnippetKind {
    Statements,
    Expression,
    /// A condition. Its function gives an empty string if it holds, and otherwise why it does not.
    Expectation,
    /// An expression that gives a view or an entity.
    Clickable,
}

impl Checker<'_, '_> {
    /// `title` is what a call stack shows. Its words between backticks say what the code is in its class.
    fn begin(&mut self, title: Name) {
        self.title = title;
        self.role = title.as_str().split('`').nth(1).map_or(title, Name::new);
    }

    fn finish(self, parameters: usize, body: Typed, fingerprint: u64) -> Arc<Function> {
        let surroundings = Surroundings { text: fingerprint, ..Surroundings::default() };
        self.finish_as(Some(surroundings), parameters, body, fingerprint)
    }

    fn finish_as(
        mut self,
        surroundings: Option<Surroundings>,
        parameters: usize,
        body: Typed,
        fingerprint: u64,
    ) -> Arc<Function> {
        self.close_scope(0);
        let code = self.identify(self.role, surroundings);
        let mut function =
            self.generate((self.title, code, fingerprint), ((0..parameters).collect(), Vec::new()), body);
        if self.cx.code.item.is_none() && self.cx.code.depth == 0 {
            function.inner = std::mem::take(&mut self.cx.code.functions);
        }
        Arc::new(function)
    }

    pub(super) fn identify(&mut self, role: Name, surroundings: Option<Surroundings>) -> CodeId {
        let class = self.scope.last().map(|&class| real_class(self.cx.db, class));
        self.cx.code.identify(class, role, self.in_state, surroundings)
    }

    /// Makes a function of code that has been checked, with its parameters and what it has captured.
    pub(super) fn generate(
        &mut self,
        (name, code, fingerprint): (Name, CodeId, u64),
        (parameters, captures): (Vec<LocalId>, Vec<LocalId>),
        body: Typed,
    ) -> Function {
        let failed = self.incomplete || self.cx.diagnostics[self.diagnostics_before..].iter().any(Diagnostic::is_error);
        if failed {
            // What is broken may have been the one read of a variable.
            let about_locals = |code| matches!(code, Code::Unused | Code::LostWrite | Code::NoEffect);
            self.cx
                .diagnostics
                .extract_if(self.diagnostics_before.., |diagnostic| about_locals(diagnostic.code))
                .for_each(drop);
        }
        self.effects
            .assumptions
            .retain(|(it, _)| !matches!(it, Assumption::Part(slot) if self.guarded_parts.contains(slot)));
        let (span, locals) = (body.span, self.locals.variables());
        let body = if failed { super::nothing(span) } else { body };
        let source = Source {
            name,
            anchor: self.cx.anchor,
            fingerprint,
            code,
            is_async: self.waits == Permission::Used,
            locals,
            parameters,
            captures,
            result: self.result.clone(),
            effects: std::mem::take(&mut self.effects),
        };
        let (function, fits) = generate(source, &body);
        if !fits {
            self.cx
                .report(Code::TooLarge, span.at_start(), "this code needs more registers than a function has")
                .help("split it into several functions");
        }
        function
    }

    pub fn finish_expression(mut self, name: Name, value: Typed, fingerprint: u64) -> Arc<Function> {
        let (span, parameters) = (value.span, usize::from(!self.scope.is_empty()) + self.given_variables);
        self.result = value.ty.clone();
        self.begin(name);
        self.finish(parameters, Kind::Return(Some(value.into())).of(Type::Never, span), fingerprint)
    }

    /// `types` are what its type parameters stand for.
    pub fn function(
        mut self,
        name: Name,
        role: Name,
        signature: &Signature,
        types: &[Type],
        (item, function, body): (&ast::Item, &ast::Function, &ast::Block),
    ) -> Arc<Function> {
        (self.title, self.role) = (Name::new(&format!("`{name}`")), role);
        self.waits = if signature.is_async { Permission::Used } else { Permission::NotAsync(function.keyword) };
        self.cx.generics =
            function.generics.iter().map(|generic| generic.name.name).zip(types.iter().cloned()).collect();
        for (parameter, written) in signature.parameters.iter().zip(&function.parameters) {
            self.incomplete |= parameter.ty.is_broken();
            self.locals.declare(
                written.name,
                parameter.ty.clone(),
                if parameter.inout { Role::Inout } else { Role::Parameter },
            );
        }
        let (parameters, result) = (self.locals.count(), signature.result.clone());
        self.parameters_of = Some((Sort::Parameter, name, parameters));
        self.incomplete |= result.is_broken();
        self.result = result.clone();
        let gives_last = result != Type::Unit && super::control::ends_in_value(body);
        let mut body = self.block(body, if gives_last { Purpose::Value(Some(&result)) } else { Purpose::Effect });
        if body.ty == Type::Unit && result != Type::Unit {
            let message = format!("`{}` can reach its end without giving a `{result}`", item.name.name);
            self.cx
                .report_unless(self.incomplete, Code::MissingReturn, item.name.span, message)
                .help("add a `return` after its last `if`, loop or `match`");
        } else if gives_last {
            let (span, value) = (body.span, self.convert_or_report(body, &result, None));
            body = Kind::Return(Some(value.into())).of(Type::Never, span);
        }
        self.cx.generics.clear();
        self.finish_as(None, parameters, body, item.fingerprint)
    }

    fn parse(&mut self, code: &Text) -> Expr {
        script::parse_expression(code, self.cx.anchor, &mut self.cx.diagnostics)
    }

    pub fn expression_function(mut self, name: Name, code: &Text, ty: &Type) -> Arc<Function> {
        self.begin(name);
        let expr = self.parse(code);
        let value = self.expect(&expr, ty);
        if let ([.., error], Type::String) = (&mut self.cx.diagnostics[self.diagnostics_before..], ty)
            && error.code == Code::Syntax
            && !code.as_str().contains(['\'', '"'])
        {
            error.help(format!(
                "this is code, in which text has quotes of its own: `\"'{}'\"`",
                lindwurm_base::words::shortened(code.as_str())
            ));
        }
        self.finish_expression(name, value, fingerprint(code.as_str()))
    }

    /// The binding of a clip's, bone's or morph's name, in the component that these parts lead to.
    pub fn rig_binding(
        mut self,
        name: Name,
        code: &Text,
        kind: lindwurm_program::code::RigName,
        parts: Vec<u32>,
    ) -> Arc<Function> {
        self.begin(name);
        let expr = self.parse(code);
        let value = self.expect(&expr, &Type::String);
        super::assumptions::rig_names(&mut self, (lindwurm_program::code::RigHolder::Own(0), &parts), kind, &value);
        self.finish_expression(name, value, fingerprint(code.as_str()))
    }

    /// A function as a value in markup. Its only variable can be `self`.
    pub fn function_in_markup(mut self, name: Name, code: &Text, ty: &Type) -> Option<Arc<Site>> {
        self.begin(name);
        let (expr, errors) = (self.parse(code), self.cx.error_count());
        let value = self.expect(&expr, ty);
        let site = match &value.kind {
            _ if self.incomplete || self.cx.error_count() > errors => None,
            Kind::Closure { site, .. } => Some(site.clone()),
            _ => {
                self.error(
                    Code::BadValue,
                    expr.span,
                    "markup gives a function by its name, or as a lambda".into(),
                    "to work one out, `bind` the field",
                );
                None
            }
        };
        // It is never called. It tells which functions the value may be.
        let maker = self.identify(name!("#value"), Some(Surroundings::default()));
        let maker = self.generate(
            (name, maker, fingerprint(code.as_str())),
            (Vec::new(), Vec::new()),
            super::nothing(expr.span),
        );
        self.cx.code.functions.push(maker.into());
        site
    }

    pub fn type_of(mut self, code: &Text) -> Type {
        let expr = self.parse(code);
        self.value(&expr, None).ty
    }

    /// Gives the whole field as it is, but for the member or lane that is bound.
    pub fn member_binding(mut self, name: Name, code: &Text, target: &Target) -> Arc<Function> {
        self.begin(name);
        let (span, mut statements) = (code.whole_span(), Vec::new());
        let object = target.parts.iter().fold(self.object_at(0, span), |object, &(index, class)| {
            Kind::Part { object: object.into(), index }.of(Type::Object(class), span)
        });
        // This is not noted as a read, or the binding would follow itself.
        let field =
            Kind::Field { object: object.into(), field: target.field.clone() }.of(target.field.ty.clone(), span);
        let (_, copy) = self.temporary(field, &mut statements);
        let mut place = copy.clone();
        for &member in &target.members {
            place = self.member_of(place, member, member.span);
            if !matches!(place.kind, Kind::Member { .. } | Kind::Lane { .. }) && !place.ty.is_broken() {
                let help = "after a field's name can come a struct's member, or one part of a vector";
                place =
                    self.error(Code::NotAssignable, member.span, format!("`{}` cannot be bound", member.name), help);
            }
        }
        let expr = self.parse(code);
        let value = self.expect(&expr, &place.ty.clone());
        statements.push(self.store(place, value));
        self.finish_expression(name, Typed::after(statements, copy), fingerprint(code.as_str()))
    }

    pub fn handler(
        mut self,
        name: Name,
        parameters: &[StructField],
        filters: Vec<(usize, Span, Filter)>,
        code: &Text,
    ) -> Arc<Function> {
        self.begin(name);
        let ids: Vec<_> = parameters.iter().map(|parameter| self.locals.hidden(parameter.ty.clone())).collect();
        let count = self.locals.count();
        self.parameters_of = self.parameters_of.map(|(sort, event, _)| (sort, event, count));
        // Filters come before the parameters have their names, so that `points=points` means the field.
        let mut statements = Vec::new();
        for (at, span, filter) in filters {
            let parameter = self.locals.read(ids[at], span);
            let passes = match filter {
                Filter::Class(class) => {
                    let (test, narrowed) = self.is_of_class(parameter, Ident { name: class, span }, span);
                    self.locals.narrow(ids[at], narrowed);
                    test
                }
                Filter::Code(code) => {
                    let expr = self.parse(&code);
                    let wanted = self.value(&expr, Some(&parameter.ty));
                    self.operate(Binary::Equal, parameter, wanted, span)
                }
                Filter::Value(value) => {
                    let wanted = Kind::Literal(value).of(parameter.ty.clone(), span);
                    self.operate(Binary::Equal, parameter, wanted, span)
                }
            };
            statements.push(Typed::choice(passes.not(), Kind::Return(None).of(Type::Never, span), None, Type::Unit));
        }
        for (parameter, id) in parameters.iter().zip(ids) {
            self.locals.reveal(id, parameter.name);
        }
        self.incomplete |= parameters.iter().any(|parameter| parameter.ty.is_broken());
        let body = script::parse_statements(code, self.cx.anchor, &mut self.cx.diagnostics);
        let body = self.block(&body, Purpose::Effect);
        self.finish(count, Typed::after(statements, body), fingerprint(code.as_str()))
    }

    pub fn snippet(mut self, code: &Text, kind: SnippetKind) -> Arc<Function> {
        let name = Name::new("this line");
        self.begin(name);
        self.waits = Permission::Snippet;
        if kind == SnippetKind::Statements {
            return self.handler(name, &[], Vec::new(), code);
        }
        let (lets, expr) = self.after_lets(code);
        let value = match kind {
            SnippetKind::Expectation => self.expectation(&expr, code),
            SnippetKind::Clickable => {
                let target = self.present_value(&expr, None);
                let clickable =
                    |class| [native!("View"), native!("Entity")].into_iter().any(|base| is_a(self.cx.db, class, base));
                match target.ty {
                    Type::Object(class) if clickable(class) => target,
                    Type::Error => target,
                    _ => {
                        self.error(Code::TypeMismatch, expr.span, "only a view or an entity can be clicked".into(), "")
                    }
                }
            }
            _ => self.infer(&expr, None),
        };
        self.finish_expression(name, if lets.is_empty() { value } else { Typed::after(lets, value) }, 0)
    }

    /// A snippet's expression may follow `let`s, as it does in a Test that has fields.
    fn after_lets(&mut self, code: &Text) -> (Vec<Typed>, Expr) {
        let mut lets = Vec::new();
        if code.as_str().starts_with("let ") {
            let mut errors = Vec::new();
            let block = script::parse_statements(code, self.cx.anchor, &mut errors);
            if let [before @ .., last] = &block.statements[..]
                && let ast::StatementKind::Expr(expr) = &last.kind
                && before.iter().all(|one| matches!(one.kind, ast::StatementKind::Let { otherwise: None, .. }))
            {
                self.cx.diagnostics.append(&mut errors);
                for statement in before {
                    self.statement(statement, &mut lets);
                }
                return (lets, expr.clone());
            }
        }
        (lets, self.parse(code))
    }

    /// Gives why the first part of `a and b and c` that fails does so, with both sides of a comparison.
    fn expectation(&mut self, expr: &Expr, code: &Text) -> Typed {
        let (mut parts, mut rest) = (Vec::new(), expr);
        while let ExprKind::Binary(Binary::And, left, right) = &rest.kind {
            parts.push(&**right);
            rest = left;
        }
        parts.push(rest);
        let mut statements = Vec::new();
        for part in parts.into_iter().rev() {
            let mut why = vec![Piece::Text(format!("`{}` is false", code.written_at(part.span)))];
            let holds = match &part.kind {
                ExprKind::Binary(operator, left, right) if operator.compares() => {
                    let (left, right) = self.operands(*operator, left, right, None);
                    let [left, right] = [left, right].map(|side| self.hold(side, &mut statements));
                    for (label, side) in [(": the left side is ", &left), (" and the right side is ", &right)] {
                        let quote = if *side.ty.without_optional() == Type::String { "'" } else { "" };
                        why.extend([
                            Piece::Text(format!("{label}{quote}")),
                            Piece::Value(side.clone(), Format::default()),
                            Piece::Text(quote.into()),
                        ]);
                    }
                    self.operate(*operator, left, right, part.span)
                }
                _ => self.condition_value(part),
            };
            let why =
                Kind::Return(Some(Kind::Format(why).of(Type::String, part.span).into())).of(Type::Never, part.span);
            statements.push(Typed::choice(holds.not(), why, None, Type::Unit));
        }
        Typed::after(statements, Typed::zero(Type::String, expr.span))
    }
}
