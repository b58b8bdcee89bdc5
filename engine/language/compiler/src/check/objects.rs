//! `spawn`, `emit`, `is` and `as`.

use lindwurm_base::words::all_of;
use lindwurm_base::{Code, Span, name, native};
use lindwurm_program::{Relation, Type, Value};
use lindwurm_syntax::script::ast::{self, Expr, Ident};

use super::Checker;
use super::assignment::finite;
use super::calls::Call;
use crate::definitions::type_of_item;
use crate::files::Kind as ItemKind;
use crate::interface::{Access, Member, interface, traits};
use crate::outline::{is_a, named_class};
use crate::typed::{Kind, Typed};

impl Checker<'_, '_> {
    /// `object is Class`, or with `cast`, `object as Class`.
    pub(super) fn class_test(&mut self, object: &Expr, class: Ident, cast: bool, span: Span) -> Typed {
        if let Some(refused) = self.needs_the_game("`is` or `as`", span) {
            return refused;
        }
        let (object, mut statements) = (self.value(object, None), Vec::new());
        if matches!(class.name.as_str(), "none" | "int" | "float" | "string") {
            let help = if class.name.as_str() == "none" {
                "write `== none`".to_owned()
            } else {
                format!("write `{}(x)`", class.name)
            };
            return self.error(Code::TypeMismatch, span, "`is` and `as` test the class of an object".into(), help);
        }
        let object = if cast { self.hold(object, &mut statements) } else { object };
        let (test, ty) = self.is_of_class(object.clone(), class, span);
        if !cast || ty == Type::Error {
            return test;
        }
        let (ty, none) = (ty.clone().optional(), Typed::zero(ty.optional(), span));
        Typed::after(statements, Typed::choice(test, Typed { ty: ty.clone(), ..object }, Some(none), ty))
    }

    /// The test, and the type that the object has if it passes.
    pub(super) fn is_of_class(&mut self, object: Typed, class: Ident, span: Span) -> (Typed, Type) {
        let db = self.cx.db;
        let wanted = self.cx.resolve_as(ItemKind::Class, Code::UnknownClass, class.name, class.span);
        let failed = match (object.ty.without_optional(), wanted) {
            (Type::Error, _) | (_, None) => self.broken(span),
            (&Type::Object(has), Some(wanted)) if is_a(db, has, wanted) || is_a(db, wanted, has) => {
                self.cx.depend(wanted, Relation::Refers, class.span);
                return (Kind::Is(object.into(), wanted).of(Type::Bool, span), Type::Object(wanted));
            }
            (&Type::Object(has), Some(wanted)) => {
                self.error(Code::TypeMismatch, span, format!("a `{}` is never a `{wanted}`", named_class(db, has)), "")
            }
            (other, _) => self.error(
                Code::TypeMismatch,
                object.span,
                format!("a `{other}` is not an object, so it has no class"),
                "",
            ),
        };
        (failed, Type::Error)
    }

    pub(super) fn emit(&mut self, event: Ident, arguments: &[ast::Argument], span: Span) -> Typed {
        let call = Call { name: event, arguments, expected: None, span };
        let Some(name) = self.cx.resolve_as(ItemKind::Event, Code::UnknownEvent, event.name, event.span) else {
            return self.abandon(call);
        };
        self.cx.depend(name, Relation::Refers, event.span);
        if name.is_native() {
            return self.error(
                Code::Misplaced,
                event.span,
                format!("only the engine sends `{name}`"),
                "declare an `event` of your own",
            );
        }
        let Type::Struct(shape) = type_of_item(self.cx.db, name) else { return self.abandon(call) };
        self.note_change(|| format!("emits `{name}`"), span);
        let payload = self.struct_fields(shape, call);
        Typed::native(name!("#emit"), vec![payload], Type::Unit, span)
    }

    /// `spawn(Class, field: value, …)`. The fields are set before the object's `start`.
    pub(super) fn spawn(&mut self, call: Call) -> Typed {
        const EXAMPLE: &str = "write it as in `spawn(Coin, position: p)`";
        let (db, span, errors) = (self.cx.db, call.span, self.cx.diagnostics.len());
        if let Some(refused) = self.needs_the_game("`spawn`", span) {
            return refused;
        }
        let Some((first, rest)) = call.arguments.split_first().filter(|(first, _)| first.name.is_none()) else {
            return self.error(Code::BadCall, span, "`spawn` needs a class".into(), EXAMPLE);
        };
        let (class_value, rest_only) = (self.present_value(&first.value, None), Call { arguments: rest, ..call });
        let (class, is_known) = match (&class_value.ty, &class_value.kind) {
            (&Type::Class(class), kind) => (class, matches!(kind, Kind::Literal(Value::Class(_)))),
            (other, _) => {
                self.cx
                    .report_unless(
                        other.is_broken(),
                        Code::TypeMismatch,
                        first.value.span,
                        format!("`spawn` takes a class, not a `{other}`"),
                    )
                    .help(EXAMPLE);
                return self.abandon(rest_only);
            }
        };
        self.note_spawn(call, class);
        if ![native!("Entity"), native!("Component"), native!("View")].into_iter().any(|base| is_a(db, class, base)) {
            self.error(
                Code::TypeMismatch,
                first.value.span,
                format!("a `{class}` cannot be spawned"),
                "only entities, components and views can",
            );
        } else if is_known && traits(db, class).is_abstract {
            self.error(
                Code::AbstractClass,
                first.value.span,
                format!("`{class}` is abstract, so it cannot be spawned"),
                "spawn a class that extends it",
            );
        }
        self.note_change(|| "spawns an object".to_owned(), span);
        let mut statements = Vec::new();
        let class_value = self.hold(class_value, &mut statements);
        let any_object = Type::Object(native!("Object")).optional();
        let (mut parent, mut settings) = (None, Vec::new());
        for argument in rest {
            let Some(name) = argument.name else {
                return self.error(
                    Code::BadCall,
                    argument.value.span,
                    "this value needs its field's name".into(),
                    EXAMPLE,
                );
            };
            let found = self.cx.member(class, name.name);
            match found.value() {
                _ if name.name == name!("parent") && found.own.is_none() => {
                    let value = self.expect(&argument.value, &any_object);
                    parent = Some(self.hold(value, &mut statements));
                }
                Some(Member::Field(field))
                    if !field.computed
                        && field.access != Access::State
                        && settings.iter().all(|(known, _)| known != &field) =>
                {
                    self.may_change_field(&Type::Object(class), field, name.span);
                    let value = self.expect(&argument.value, &field.ty);
                    settings.push((
                        field,
                        self.temporary(if field.key.is_native() { finite(value) } else { value }, &mut statements).1,
                    ));
                }
                Some(member) => {
                    self.cx.report_unless(
                        *member == Member::Broken,
                        Code::NotAssignable,
                        name.span,
                        if settings.iter().any(|(known, _)| known.key.bare() == name.name.as_str()) {
                            format!("`{}` is given twice", name.name)
                        } else {
                            format!("`{}` is not a field that `spawn` can set", name.name)
                        },
                    );
                    self.incomplete = true;
                }
                None => {
                    self.cx
                        .report_unless(
                            found.is_open,
                            Code::UnknownField,
                            name.span,
                            format!("`{class}` has no field `{}`", name.name),
                        )
                        .suggest(name.name.as_str(), interface(db, class).members.keys().map(|key| key.bare()));
                    self.incomplete = true;
                }
            }
        }
        let unset =
            traits(db, class).unset.iter().filter(|(key, _)| settings.iter().all(|(field, _)| field.key != *key));
        let unset = all_of(unset.map(|(key, _)| key));
        let is_sound = self.cx.diagnostics.len() == errors && !traits(db, class).is_open;
        if !unset.is_empty() && is_sound && is_known {
            self.error(Code::MissingValue, span, format!("a `{class}` needs a value for {unset}"), EXAMPLE);
        } else if parent.is_none() && is_a(db, class, native!("Component")) && is_sound {
            self.error(
                Code::MissingValue,
                span,
                "a component needs an entity to belong to".into(),
                "add `parent: entity`",
            );
        }
        let created = Typed::native(
            name!("#create"),
            vec![class_value, parent.unwrap_or(Typed::zero(any_object, span))],
            Type::Object(class),
            span,
        );
        let (_, object) = self.temporary(created, &mut statements);
        for (field, value) in settings {
            statements.push(
                Kind::Field { object: object.clone().into(), field: field.clone() }
                    .of(field.ty.clone(), value.span)
                    .assign(value),
            );
        }
        statements.push(Typed::native(name!("#start"), Vec::new(), Type::Unit, span));
        Typed::after(statements, object)
    }
}
