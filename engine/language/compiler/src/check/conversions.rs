//! Making a value the type that is wanted, or saying why it is not.

use lindwurm_base::native;
use lindwurm_base::{Code, Span};
use lindwurm_program::{Type, Value};
use lindwurm_syntax::script::ast::{Expr, TypeExpr};

use super::{Checker, describe};
use crate::interface::{Member, Members};
use crate::outline::is_a;
use crate::typed::{Kind, Typed};
use crate::types::{converts, resolve_type};

impl Checker<'_, '_> {
    pub(super) fn written_type(&mut self, written: &TypeExpr) -> Type {
        let mut structs = Members::default();
        for part in written.names() {
            for &class in self.scope {
                if let Some(member @ Member::Struct(_)) = &self.cx.member(class, part.name).own {
                    structs.insert(part.name, member.clone());
                }
            }
        }
        let ty = resolve_type(self.cx, written, &[&structs]);
        self.incomplete |= ty.is_broken();
        ty
    }

    /// The value must [convert](converts) to the type.
    pub(super) fn convert(&mut self, value: Typed, to: &Type) -> Typed {
        let span = value.span;
        match (&value.ty, to) {
            (Type::Never | Type::Error, _) => value,
            (_, Type::Error) => self.broken(span),
            (Type::Int, Type::Float) => match value.kind {
                Kind::Literal(Value::Int(whole)) => Kind::Literal(Value::Float(whole as f64)).of(Type::Float, span),
                _ => Kind::IntToFloat(value.into()).of(Type::Float, span),
            },
            (Type::Optional(from), _) if **from == Type::Never => {
                let before = if matches!(value.kind, Kind::Literal(_)) { Vec::new() } else { vec![value] };
                Typed::after(before, Typed::zero(to.clone(), span))
            }
            (Type::Optional(from), Type::Optional(inner)) if **from == Type::Int && **inner == Type::Float => {
                let mut statements = Vec::new();
                let (present, content) = self.unwrap(value, &mut statements);
                let content = self.convert(content, to);
                Typed::after(
                    statements,
                    Typed::choice(present, content, Some(Typed::zero(to.clone(), span)), to.clone()),
                )
            }
            (from, Type::Optional(inner)) if !from.is_optional() && !inner.has_niche() => {
                match self.convert(value, inner) {
                    Typed { kind: literal @ Kind::Literal(_), .. } => literal.of(to.clone(), span),
                    content => Kind::Present(content.into()).of(to.clone(), span),
                }
            }
            _ if matches!(value.kind, Kind::Literal(_) | Kind::Local(_) | Kind::Global(_)) || value.ty == *to => {
                Typed { ty: to.clone(), ..value }
            }
            // The inner type still tells how its value is reached.
            _ => Kind::Block(vec![value]).of(to.clone(), span),
        }
    }

    pub(super) fn convert_or_report(&mut self, value: Typed, to: &Type, written: Option<&Expr>) -> Typed {
        let (db, span, from) = (self.cx.db, value.span, &value.ty);
        if converts(db, from, to) {
            return self.convert(value, to);
        }
        if from.is_broken() || to.is_broken() {
            return self.broken(span);
        }
        if matches!(from, Type::Optional(inner) if **inner != Type::Never && converts(db, inner, to)) {
            return self.may_be_none(written, span);
        }
        let help = match (from, to) {
            (Type::Float, Type::Int) => {
                "`int(x)` truncates and `round(x)` rounds; `/` always gives a float, and `div` an int".to_owned()
            }
            (Type::Optional(inner), _) if **inner == Type::Never => {
                format!("only an optional, a `{to}?`, can be `none`")
            }
            (Type::Optional(_), Type::Bool) => "write `if let x = …`, or compare it with `none`".to_owned(),
            (Type::Function(own), Type::Function(wanted)) if own.is_async != wanted.is_async => {
                "an `async fn` and a plain one are different types".to_owned()
            }
            (Type::Function(_), Type::Function(_)) => "wrap it in a lambda, as in `|x| f(x)`".to_owned(),
            (Type::Function(_), _) => "it is a function; call it with `(…)`".to_owned(),
            (Type::List(_), Type::Struct(shape)) if shape.kind == lindwurm_program::StructKind::Set => {
                "a set is written `{1, 2}`, and `.to_set()` makes one of a list".to_owned()
            }
            (Type::Int | Type::Float, Type::Bool) => "compare it, as in `x != 0`".to_owned(),
            (Type::String, _) if matches!(to.without_optional(), &Type::Object(class) if [native!("Texture"), native!("Mesh"), native!("Sound"), native!("Font")].contains(&class)) =>
            {
                format!(
                    "code cannot name a file; declare it, as in `{} chest {{ file \"…\" }}`, and write its name here",
                    to.without_optional()
                )
            }
            (Type::String, Type::Int | Type::Float) => format!("`.to_{to}()` reads a number from text"),
            (Type::String, Type::Enum(shape)) if let Some(word) = shape.words.first() => {
                format!("an enum's value is written as in `.{word}`")
            }
            (_, Type::String) => "to make text of a value, write `'{value}'`".to_owned(),
            (Type::Vector(_), Type::Vector(lindwurm_program::Vector::Quat)) => {
                "a rotation is `quat(pitch, yaw, roll)`".to_owned()
            }
            (Type::Int | Type::Float, Type::Vector(vector)) => format!("write it as `{}(…)`", vector.word()),
            (Type::Object(from), Type::Object(class)) if is_a(db, *class, *from) => {
                format!("`x as {to}` gives a `{to}?`, for use with `if let`")
            }
            (Type::Class(_), Type::Object(_)) => {
                "this is the class itself; `spawn(…)` makes an object of it, and `first(…)` finds one".to_owned()
            }
            _ => String::new(),
        };
        self.error(Code::TypeMismatch, span, format!("expected `{to}`, found `{from}`"), help)
    }

    pub(super) fn may_be_none(&mut self, written: Option<&Expr>, span: Span) -> Typed {
        let subject = written.map_or("this".to_owned(), describe);
        let code = if subject == "this" { "…" } else { subject.trim_matches('`') };
        let help = format!("write `if let x = {code} {{ … }}`, or `{code} ?? fallback`, or reach into it with `?.`");
        self.error(Code::MaybeNone, span, format!("{subject} may be `none`"), help)
    }

    /// A value that is not optional.
    pub(super) fn present_value(&mut self, expr: &Expr, expected: Option<&Type>) -> Typed {
        let value = self.value(expr, expected);
        if value.ty.is_optional() { self.may_be_none(Some(expr), expr.span) } else { value }
    }

    pub(super) fn condition_value(&mut self, expr: &Expr) -> Typed {
        self.expect(expr, &Type::Bool)
    }
}
