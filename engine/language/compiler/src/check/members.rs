//! `value.member` and `value[index]`.

use lindwurm_base::{Code, Name, Span, name, native};
use lindwurm_program::code::Access;
use lindwurm_program::{Type, Value, Vector};
use lindwurm_syntax::script::ast::{Expr, ExprKind, Ident};

use super::Checker;
use super::names::Reach;
use crate::definitions::type_of_item;
use crate::editor::{Sort, Wanted};
use crate::files::Kind as ItemKind;
use crate::index::definition;
use crate::interface::{Member, interface};
use crate::outline::{Keeper, lineage, named_class, real_class};
use crate::typed::{Kind, Typed};

/// What stands before a dot, when it is not a value.
pub(super) enum Qualifier {
    Namespace(Reach),
    Enum(Type),
    Super,
}

/// Whether an earlier link of the chain is `?.`, which makes the later ones so too.
fn is_safe_chain(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Member { of, safe, .. } => *safe || is_safe_chain(of),
        ExprKind::Call { callee: of, .. } | ExprKind::Index { of, .. } => is_safe_chain(of),
        _ => false,
    }
}

impl Checker<'_, '_> {
    /// Outside a class, the first local is a parameter like any other.
    pub(super) fn is_self(&self, object: &Typed) -> bool {
        matches!(object.kind, Kind::Local(0)) && !self.scope.is_empty()
    }

    /// Whether the object is reached by names alone.
    pub(super) fn is_fixed(&self, object: &Typed) -> bool {
        match &object.kind {
            Kind::Global(_) => true,
            Kind::Part { object, .. } | Kind::Encloser(object) => self.is_fixed(object),
            _ => self.is_self(object),
        }
    }

    pub(super) fn qualifier(&mut self, expr: &Expr) -> Option<Qualifier> {
        let name = match &expr.kind {
            ExprKind::Name(name) => *name,
            ExprKind::Member { of, name, .. } if of.kind == ExprKind::Name(name!("builtin")) => {
                Name::native(name.name.as_str())
            }
            _ => return None,
        };
        match name.as_str() {
            "project" => Some(Qualifier::Namespace(Reach::Project)),
            "builtin" => Some(Qualifier::Namespace(Reach::Builtin)),
            "super" if !self.scope.is_empty() => Some(Qualifier::Super),
            _ if let Some(Member::Struct(ty)) = self.own_type(name)
                && !matches!(&ty, Type::Struct(shape) if shape.words().is_none()) =>
            {
                Some(Qualifier::Enum(ty))
            }
            _ if self.locals.find(name).is_some()
                || self.scope.iter().any(|&class| self.cx.member(class, name).own.is_some()) =>
            {
                None
            }
            _ => {
                self.cx.peek(name).filter(|found| found.kind == ItemKind::Enum)?;
                Some(Qualifier::Enum(type_of_item(self.cx.db, self.cx.resolve(name, expr.span)?.name()).clone()))
            }
        }
    }

    /// A struct or enum that a class around the code declares.
    fn own_type(&mut self, name: lindwurm_base::Name) -> Option<Member> {
        self.earlier_member(name)
            .or_else(|| self.scope.iter().rev().find_map(|&class| self.cx.member(class, name).own.clone()))
    }

    /// Checks `of` and hands it to `reach`; for `?.`, only if it is not `none`.
    pub(super) fn reach_into(&mut self, of: &Expr, safe: bool, reach: impl FnOnce(&mut Self, Typed) -> Typed) -> Typed {
        let mut receiver = self.value(of, None);
        if let Type::Parameter(own) = receiver.ty.without_optional()
            && let Some(class) = own.bound.map(Type::Object)
        {
            receiver =
                self.convert(receiver.clone(), &if receiver.ty.is_optional() { class.optional() } else { class });
        }
        if !receiver.ty.is_optional() {
            return reach(self, receiver);
        }
        if !safe && !is_safe_chain(of) {
            let receiver = self.may_be_none(Some(of), of.span);
            return reach(self, receiver);
        }
        let mut statements = Vec::new();
        let (present, content) = self.unwrap(receiver, &mut statements);
        let reached = reach(self, content);
        let (ty, span) = (reached.ty.clone().optional(), reached.span);
        let (reached, otherwise) = if ty == Type::Unit {
            (reached, None)
        } else {
            (self.convert(reached, &ty), Some(Typed::zero(ty.clone(), span)))
        };
        Typed { span, ..Typed::after(statements, Typed::choice(present, reached, otherwise, ty)) }
    }

    pub(super) fn member(
        &mut self,
        of: &Expr,
        name: Ident,
        safe: bool,
        (expected, span): (Option<&Type>, Span),
    ) -> Typed {
        match self.qualifier(of) {
            Some(Qualifier::Namespace(reach)) => {
                self.find_value(name.name, reach, span).unwrap_or_else(|| self.unknown_name(name.name, None, name.span))
            }
            Some(Qualifier::Enum(Type::Enum(shape))) => Typed { span, ..self.enum_value(&shape, name.name, name.span) },
            Some(Qualifier::Enum(ty)) => {
                let call = super::calls::Call { name, arguments: &[], expected, span };
                super::choices::construct(self, &ty, call, super::choices::Arguments::Absent)
            }
            Some(Qualifier::Super) if self.cx.is_at_cursor(name.name.as_str()) => {
                let base = lineage(self.cx.db, self.class_at(0)).base();
                self.cx.want(name.name.as_str(), || Wanted::Methods(base));
                self.broken(span)
            }
            Some(Qualifier::Super) => self.error(
                Code::Misplaced,
                span,
                "`super` only calls methods".into(),
                format!("the field is just `{}`", name.name),
            ),
            None => self.reach_into(of, safe, |checker, of| {
                super::lambdas::method_of(checker, &of, name, expected)
                    .unwrap_or_else(|| checker.member_of(of, name, span))
            }),
        }
    }

    pub(super) fn member_of(&mut self, of: Typed, name: Ident, span: Span) -> Typed {
        let (db, word) = (self.cx.db, name.name.as_str());
        self.cx.want(word, || Wanted::Reach(of.ty.clone()));
        let known: Vec<&str> = match of.ty.clone() {
            Type::Error => return self.broken(span),
            Type::Object(_) | Type::Class(_)
                if let Some(refused) = self.needs_the_game("an object's or class's members", span) =>
            {
                return refused;
            }
            Type::Object(class) => {
                let found = self.cx.member(class, name.name);
                if let Some(member) = found.value() {
                    self.cx.mention_member(name.span, class, word, member);
                }
                let is_foreign_scene = || {
                    lineage(db, class).classes.contains(&native!("Scene"))
                        && !self.scope.iter().any(|&own| lineage(db, own).classes.contains(&class))
                };
                if matches!(found.value(), Some(Member::Part(_) | Member::Inner(_))) && is_foreign_scene() {
                    let help = "it exists only while its scene is loaded; find it with `first(Class)`, or keep it in an optional field";
                    return self.error(
                        Code::Misplaced,
                        name.span,
                        format!("`{word}` is a part of a scene, and cannot be reached from outside it"),
                        help,
                    );
                }
                if let Some(Member::Part(part)) = found.value()
                    && Keeper::of(db, class, part.class) == Some(Keeper::Chunk)
                    && !self.is_self(&of)
                {
                    let (message, help) = Keeper::Chunk.complaint(db, name.name, part.class);
                    return self.error(Code::ChunkReference, name.span, message, help);
                }
                match found.value().and_then(|member| self.member_of_object(of.clone(), member, span)) {
                    Some(reached) => return reached,
                    None if found.is_open => return self.broken(span),
                    None => interface(db, class).members.keys().map(|key| key.bare()).collect(),
                }
            }
            Type::Class(class) => match &self.cx.member(class, name.name).own {
                Some(member @ Member::Const(ty, value)) => {
                    self.cx.mention_member(name.span, class, word, member);
                    return Kind::Literal(value.clone()).of(ty.clone(), span);
                }
                _ if word == "name" => return Typed::native(name!("#class_name"), vec![of], Type::String, span),
                _ => vec!["name"],
            },
            Type::Struct(shape) => match shape
                .layout()
                .take(shape.members().len())
                .find(|(field, _)| field.name == name.name)
            {
                Some((field, offset)) => {
                    self.cx.mention_within(name.span, Sort::Member, shape.name, field.name, Some(&field.seen_type()));
                    return Typed { span, ..super::patterns::member(&of, field, offset) };
                }
                None => shape.members().iter().map(|field| field.name.as_str()).collect(),
            },
            Type::Vector(vector) => match self.lanes(of.clone(), vector, word, span) {
                Some(reached) => return reached,
                None => vector.lanes().to_vec(),
            },
            _ => Vec::new(),
        };
        let (shown, is_method) = match of.ty {
            Type::Object(class) => {
                (named_class(db, class).to_string(), self.cx.member(class, name.name).method().is_some())
            }
            _ => (
                of.ty.to_string(),
                definition(db, Name::native(word)).is_some_and(|found| found.kind == ItemKind::Function),
            ),
        };
        let scene = (of.ty == Type::Object(native!("Scene"))).then(|| self.scene_with(name.name)).flatten();
        let error = self.cx.report(Code::UnknownField, name.span, format!("`{shown}` has no field `{word}`"));
        match (&of.ty, word) {
            (Type::List(_) | Type::String | Type::Map(_), "length" | "size" | "count" | "len") => {
                _ = error.rewrite("len()");
            }
            (Type::Vector(Vector::Quat), _) => {
                _ = error.help("a rotation's pitch, yaw and roll are `.euler().x`, `.y` and `.z`");
            }
            (Type::Struct(shape), _) if shape.words().is_some() => {
                _ = error.help("take it apart with `match`, or with `if let .word(x) = …`");
            }
            (Type::Object(_), "clicked" | "pressed") if self.awaited.is_some() => _ = error.rewrite("click"),
            _ if is_method => _ = error.help(format!("it is a method: write `{word}()`")),
            _ if let Some(help) = scene => _ = error.help(help),
            (Type::Struct(_) | Type::Vector(_), _) => _ = error.suggest_or_list(word, known),
            _ if error.suggest(word, known) => {}
            (Type::Object(_), _) => _ = error.help("if a subclass has it, write `if let x = … as Subclass { … }`"),
            (Type::Class(_), _) => _ = error.help("this is the class, not an object of it; `first(Class)` finds one"),
            _ => {}
        }
        self.broken(span)
    }

    /// `.x`, or a swizzle such as `.xz`. A quaternion's own numbers are hidden: they would be taken for angles.
    fn lanes(&mut self, of: Typed, vector: Vector, word: &str, span: Span) -> Option<Typed> {
        let position = |letter: char| {
            vector.lanes().iter().position(|lane| lane.starts_with(letter)).filter(|_| vector != Vector::Quat)
        };
        let lanes: Vec<usize> = word.chars().map(position).collect::<Option<_>>()?;
        let scalar = if vector.is_integer() { Type::Int } else { Type::Float };
        let lane = |of: Typed, lane: usize| Kind::Lane { of: of.into(), lane: lane as u8 }.of(scalar.clone(), span);
        let result = match (lanes.len(), vector.is_integer()) {
            (1, _) => return Some(lane(of, lanes[0])),
            (2, false) => Vector::Vec2,
            (3, false) => Vector::Vec3,
            (2, true) => Vector::IVec2,
            (3, true) => Vector::IVec3,
            _ => return None,
        };
        Some(
            Kind::Swizzle { of: of.into(), lanes: lanes.into_iter().map(|lane| lane as u8).collect() }
                .of(Type::Vector(result), span),
        )
    }

    /// `None` for a member that is no value.
    pub(super) fn member_of_object(&mut self, object: Typed, member: &Member, span: Span) -> Option<Typed> {
        let Type::Object(class) = object.ty else { return None };
        Some(match member {
            Member::Field(field) => {
                let access = Access {
                    class: Some(real_class(self.cx.db, class)),
                    member: field.key,
                    fixed: self.is_fixed(&object),
                };
                if !self.effects.reads.iter().rev().take(32).any(|known| *known == access) {
                    self.effects.reads.push(access);
                }
                field.ty.any(&mut |ty| {
                    if let Type::Function(function) = ty {
                        self.effects.values.read.push(Name::new(&function.to_string()));
                    }
                    false
                });
                Kind::Field { object: object.into(), field: field.clone() }.of(field.ty.clone(), span)
            }
            Member::Part(part) if Keeper::of(self.cx.db, class, part.class) == Some(Keeper::Templates) => {
                let (message, help) = Keeper::Templates.complaint(self.cx.db, part.name?, part.class);
                self.error(Code::ChunkReference, span, message, help)
            }
            Member::Part(part) => {
                let assumption = lindwurm_program::code::Assumption::Part(part.index);
                if self.is_self(&object)
                    && self.effects.assumptions.iter().rev().take(32).all(|(known, _)| *known != assumption)
                {
                    self.effects.assumptions.push((assumption, span));
                }
                Kind::Part { object: object.into(), index: part.index }
                    .of(part.class.map_or(Type::Error, Type::Object), span)
            }
            Member::Inner(path) => {
                let parts = self.cx.parts_along(class, path)?;
                parts
                    .into_iter()
                    .try_fold(object, |holder, part| self.member_of_object(holder, &Member::Part(part), span))?
            }
            Member::Const(ty, value) => Kind::Literal(value.clone()).of(ty.clone(), span),
            Member::Broken => self.broken(span),
            Member::Struct(_) | Member::Inert => return None,
        })
    }

    pub(super) fn index(&mut self, of: &Expr, index: &Expr, span: Span) -> Typed {
        self.reach_into(of, false, |checker, of| {
            let (key_type, element) = match &of.ty {
                Type::List(item) => (Type::Int, Type::clone(item)),
                Type::Map(pair) => (pair.0.clone(), pair.1.clone()),
                Type::String | Type::Path => (Type::Int, Type::String),
                Type::Error => (Type::Error, Type::Error),
                Type::Struct(shape) if shape.kind == lindwurm_program::StructKind::Tuple => {
                    return checker.error(
                        Code::TypeMismatch,
                        span,
                        "a tuple is not indexed".into(),
                        "write `.0`, `.1` and so on, or `let (a, b) = …`",
                    );
                }
                other => {
                    return checker.error(
                        Code::TypeMismatch,
                        of.span,
                        format!("a `{other}` has no items to index"),
                        "",
                    );
                }
            };
            let writes = checker.locals.writes;
            let key = checker.expect(index, &key_type);
            let of = if checker.locals.writes > writes { of.pinned() } else { of };
            match (&of.ty, &key.kind) {
                (Type::List(_) | Type::String, Kind::Literal(Value::Int(..0))) => checker.error(
                    Code::OutOfRange,
                    key.span,
                    "an index cannot be negative".into(),
                    "`.last()` gives a list's last item",
                ),
                (Type::String | Type::Path, _) => Typed::native(name!("#character"), vec![of, key], element, span),
                _ => Kind::Element { of: of.into(), key: key.into() }.of(element, span),
            }
        })
    }
}
