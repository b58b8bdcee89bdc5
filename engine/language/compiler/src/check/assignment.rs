//! Assignment, and what may be changed.

use lindwurm_base::{Code, Span, name, native};
use lindwurm_program::{Type, Value};
use lindwurm_syntax::script::ast::{Binary, Expr, ExprKind, Ident};

use super::Checker;
use super::locals::Role;
use crate::interface::{Access, FieldSignature, member_place};
use crate::outline::lineage;
use crate::typed::{Kind, LocalId, Typed};

impl Checker<'_, '_> {
    /// The local whose name an expression starts with.
    fn leading_local(&self, expr: &Expr) -> Option<LocalId> {
        match &expr.kind {
            ExprKind::Name(name) => self.locals.find(*name),
            ExprKind::Member { of, .. } | ExprKind::Index { of, .. } => self.leading_local(of),
            _ => None,
        }
    }

    pub(super) fn assignment(&mut self, target: &Expr, operator: Option<Binary>, value: &Expr, span: Span) -> Typed {
        // Naming a variable in order to change it is not reading it.
        let before = self.leading_local(target).map(|id| (id, self.locals.all[id].usage));
        let (errors, place) = (self.cx.diagnostics.len(), self.value(target, None));
        if let (&ExprKind::Name(name), None, [error]) = (&target.kind, operator, &mut self.cx.diagnostics[errors..])
            && error.help.as_ref().is_some_and(|help| help.starts_with("a new variable"))
        {
            // It was meant as a declaration, so its later uses are no further mistakes.
            error.help(format!("to declare it, write `var {name} = …`"));
            self.locals.declare(Ident { name, span: target.span }, Type::Error, Role::Bound);
        }
        if let Some((id, usage)) =
            before.filter(|(id, _)| matches!(place.root().kind, Kind::Local(root) if root == *id))
        {
            self.locals.all[id].usage = usage;
        }
        let (ty, mut statements, writes) = (place.ty.clone(), Vec::new(), self.locals.writes);
        let waits = self.locals.waits;
        let new = match operator {
            None => self.expect(value, &ty),
            Some(Binary::OrElse) => self.value(value, Some(&ty)),
            Some(_) => self.present_value(value, Some(&ty)),
        };
        let value_writes = self.locals.writes > writes;
        let value_waits = self.locals.waits > waits;
        if ty == Type::Error || !self.may_change(&place, target.span) {
            return self.broken(span);
        }
        // The place is found before the value is evaluated, which may change the variables that lead to it.
        let place = if value_writes { self.steadied(place, true, &mut statements) } else { place };
        let Some(operator) = operator else { return Typed::after(statements, self.store(place, new)) };
        if ty.is_optional() && operator != Binary::OrElse {
            return self.may_be_none(Some(target), target.span);
        }
        // Other code runs during the wait, and what that does to the place must not be overwritten.
        let (place, new) = if value_waits {
            (self.steadied(place, true, &mut statements), self.temporary(new, &mut statements).1)
        } else {
            (place, new)
        };
        let grows_in_place =
            operator == Binary::Add && !matches!(place.kind, Kind::Field { ref field, .. } if field.computed);
        if grows_in_place && matches!((&ty, &new.ty), (Type::String, Type::String) | (Type::List(_), Type::List(_))) {
            let (key, more) = (
                if ty == Type::String { name!("push(string,string)") } else { name!("extend(list,list)") },
                self.convert_or_report(new, &ty, Some(value)),
            );
            let more = if place.must_stay_finite() { finite(more) } else { self.bounded(more) };
            let native =
                lindwurm_program::code::NativeCall { key, parameters: vec![ty.clone(), ty], result: Type::Unit }.into();
            return Typed::after(
                statements,
                Kind::Modify { native, place: place.into(), arguments: vec![more] }.of(Type::Unit, span),
            );
        }
        let place = self.steadied(place, false, &mut statements);
        let old = if value_writes { place.clone().copied() } else { place.clone() };
        let combined = self.operate(operator, old, new, span);
        let combined = self.convert_or_report(combined, &ty, None);
        Typed::after(statements, self.store(place, combined))
    }

    /// The same place, with the objects and keys that lead to it evaluated once, among `statements`.
    pub(super) fn steadied(&mut self, place: Typed, variables_too: bool, statements: &mut Vec<Typed>) -> Typed {
        let held = |checker: &mut Self, value: Typed, statements: &mut _| match value.kind {
            Kind::Local(_) if !variables_too => Box::new(value),
            _ => Box::new(checker.hold(value, statements)),
        };
        let kind = match place.kind {
            Kind::Field { object, field } => Kind::Field { object: held(self, *object, statements), field },
            Kind::Member { of, offset } => {
                Kind::Member { of: self.steadied(*of, variables_too, statements).into(), offset }
            }
            Kind::Lane { of, lane } => Kind::Lane { of: self.steadied(*of, variables_too, statements).into(), lane },
            Kind::Swizzle { of, lanes } => {
                Kind::Swizzle { of: self.steadied(*of, variables_too, statements).into(), lanes }
            }
            Kind::Unboxed(of) => Kind::Unboxed(self.steadied(*of, variables_too, statements).into()),
            Kind::Element { of, key } => Kind::Element {
                of: self.steadied(*of, variables_too, statements).into(),
                key: held(self, *key, statements),
            },
            other => other,
        };
        Typed { kind, ..place }
    }

    pub(super) fn store(&mut self, place: Typed, value: Typed) -> Typed {
        let span = place.span;
        match &place.kind {
            Kind::Field { object, field } if field.access == Access::State => {
                self.effects.states.push(if let Kind::Literal(Value::Word(state)) = value.kind {
                    Some(state)
                } else {
                    None
                });
                Typed::native(name!("#goto"), vec![Typed::clone(object), value], Type::Unit, span)
            }
            Kind::Lane { of, lane } if !matches!(of.kind, Kind::Local(_)) => {
                let mut statements = Vec::new();
                let (whole, value) =
                    (self.steadied(Typed::clone(of), false, &mut statements), self.hold(value, &mut statements));
                let (_, copy) = self.temporary(whole.clone(), &mut statements);
                statements
                    .push(Kind::Lane { of: copy.clone().into(), lane: *lane }.of(place.ty.clone(), span).assign(value));
                Typed::after(statements, self.store(whole, copy))
            }
            Kind::Swizzle { of, lanes } => self.store_lanes(of, lanes, value),
            Kind::Unboxed(list) => {
                Typed::clone(list).assign(Typed::native(name!("#box"), vec![value], list.ty.clone(), span))
            }
            Kind::Field { object, field } if let Some(kind) = super::assumptions::named_by(field.key) => {
                super::assumptions::given_to(self, object, kind, &value);
                place.assign(value)
            }
            _ if place.must_stay_finite() => place.assign(finite(value)),
            Kind::Member { .. } | Kind::Element { .. } => place.assign(self.bounded(value)),
            Kind::Local(id) if self.locals.all[*id].role == Role::Inout => place.assign(self.bounded(value)),
            _ => place.assign(value),
        }
    }

    fn store_lanes(&mut self, of: &Typed, lanes: &[u8], value: Typed) -> Typed {
        let (span, mut statements) = (of.span, Vec::new());
        if (1..lanes.len()).any(|at| lanes[..at].contains(&lanes[at])) {
            return self.error(
                Code::NotAssignable,
                span,
                "this names one part of the vector twice".into(),
                "name each once, as in `.xz`",
            );
        }
        let scalar = if matches!(of.ty, Type::Vector(vector) if vector.is_integer()) { Type::Int } else { Type::Float };
        let (whole, value) =
            (self.steadied(of.clone(), false, &mut statements), self.temporary(value, &mut statements).1);
        let (_, copy) = self.temporary(whole.clone(), &mut statements);
        let lane = |of: &Typed, lane| Kind::Lane { of: of.clone().into(), lane }.of(scalar.clone(), span);
        statements.extend(lanes.iter().zip(0..).map(|(&to, from)| lane(&copy, to).assign(lane(&value, from))));
        Typed::after(statements, self.store(whole, copy))
    }

    /// Checks that a place may be changed, and notes that it is.
    pub(super) fn may_change(&mut self, place: &Typed, span: Span) -> bool {
        let root = place.root();
        match &root.kind {
            _ if root.ty.is_broken() => false,
            Kind::Local(id)
                if *id < self.locals.first_own
                    && let Some(Ident { name, .. }) = self.locals.all[*id].name =>
            {
                let help = "keep what changes in a field, or give the new value as the result";
                self.error(
                    Code::NotAssignable,
                    span,
                    format!("this code has only a copy of `{name}`, and cannot change it"),
                    help,
                );
                false
            }
            Kind::Local(id) if self.locals.all[*id].name.is_some() => self.may_change_local(*id, span),
            Kind::Field { object, field } => self.may_change_field(&object.ty, field, span),
            _ => {
                let help = match root.kind {
                    Kind::Literal(_) => "a constant or a literal never changes; put it in a `var` first",
                    Kind::Part { .. } | Kind::Global(_) | Kind::Local(_) => {
                        "it always names the same object; change that object's fields"
                    }
                    Kind::Struct(_) if root.ty.as_kind(lindwurm_program::StructKind::Tuple).is_some() => {
                        "assign one variable at a time, or declare them with `let (a, b) = …`"
                    }
                    _ if place.ty == Type::String => {
                        "a string's characters cannot be assigned; build another with `.slice` and `+`"
                    }
                    _ => "it is a copy that nothing holds; only variables and fields can change, and not through `?.`",
                };
                self.error(Code::NotAssignable, span, "this cannot be changed".into(), help);
                false
            }
        }
    }

    fn may_change_local(&mut self, id: LocalId, span: Span) -> bool {
        let local = &self.locals.all[id];
        let Some(name) =
            local.name.map(|name| name.name).filter(|_| !matches!(local.role, Role::Variable | Role::Inout))
        else {
            self.locals.write(id, span);
            return true;
        };
        let (role, anchor) = (local.role, self.cx.anchor);
        let is_field = self.scope.last().is_some_and(|&class| self.cx.member(class, name).own.is_some());
        let error = self.cx.report(Code::NotAssignable, span, format!("`{name}` cannot be changed"));
        match role {
            Role::Fixed(keyword) => {
                error.label(anchor.at(keyword), "`let` fixes it").help("declare it with `var`").edit(keyword, "var")
            }
            Role::LoopItem => error.help(format!(
                "`{name}` is a copy; to change a list's items, loop over `0..items.len()` and write to `items[i]`"
            )),
            Role::Parameter if is_field => error.help(format!("for the field of this name, write `self.{name}`")),
            Role::Parameter => error
                .help(format!("copy it with `var {name} = {name}`; in a `fn`, `inout {name}` changes the caller's")),
            _ => error.help(format!("copy it with `var {name} = {name}`")),
        };
        self.incomplete = true;
        false
    }

    pub(super) fn may_change_field(&mut self, holder: &Type, field: &FieldSignature, span: Span) -> bool {
        let (db, name) = (self.cx.db, field.key);
        let is_record =
            matches!(holder, Type::Object(class) if lineage(db, *class).classes.contains(&native!("Record")));
        let (message, help) = match field.access {
            _ if is_record => (
                format!("`{name}` belongs to a Record, which is read-only"),
                "keep what changes in a field of an entity or of the Game",
            ),
            Access::Free | Access::State => {
                self.note_change(|| format!("assigns `{name}`"), span);
                return true;
            }
            Access::Bound(_) => {
                (format!("`{name}` is bound, so it cannot be assigned"), "change what its binding reads")
            }
            Access::PartlyBound(_) => (
                format!("a part of `{name}` is bound, so none of it can be assigned"),
                "bind its other parts too, or set all of them in `on tick`",
            ),
            Access::ReadOnly => (format!("`{name}` is read-only"), "the engine keeps it up to date"),
            // The engine's own methods keep up what depends on such a field.
            Access::Authored if self.cx.in_schema => return true,
            Access::Authored => (format!("`{name}` cannot change while the game runs"), "set it in markup"),
        };
        let place = if let Access::Bound(by) = field.access { member_place(db, by, "bind", name) } else { None };
        let error = self.cx.report(Code::NotAssignable, span, message).help(help);
        if let Some(place) = place {
            error.label(place, "bound here");
        }
        self.incomplete = true;
        false
    }
}

/// Guards a value on its way into a native field.
pub(super) fn finite(value: Typed) -> Typed {
    let (ty, span) = (value.ty.clone(), value.span);
    if value.has_floats() { Kind::Finite(value.into()).of(ty, span) } else { value }
}
