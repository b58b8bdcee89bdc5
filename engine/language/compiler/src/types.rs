//! Types as written, and which fits which.

use lindwurm_base::words::shortened;
use lindwurm_base::{Code, Name, native};
use lindwurm_program::{FunctionType, StructKind, StructType};
use lindwurm_program::{Relation, Type, TypeVariable, Vector};
use lindwurm_syntax::script::ast::TypeExpr;
use lindwurm_syntax::script::ast::{Ident, TypeKind};

use crate::context::Context;
use crate::db::Db;
use crate::editor::{Sort, Symbol, Wanted};
use crate::files::Kind;
use crate::interface::{Member, Members};
use crate::outline::{is_a, lineage, named_class};
use crate::structs::{instance_of, type_in_field, within_limit};

const PLAIN: [(&str, Type); 4] =
    [("bool", Type::Bool), ("int", Type::Int), ("float", Type::Float), ("string", Type::String)];

/// Stands for "any class" in a library function's `class<T>`, and binds `T` to that class.
pub(crate) fn class_variable() -> Name {
    native!("T")
}

/// `scope` holds the structs of the class that the type is written in.
pub(crate) fn resolve_type(cx: &mut Context, written: &TypeExpr, scope: &[&Members]) -> Type {
    cx.move_to(written.span);
    let ty = required_type(cx, written, scope);
    if written.optional { ty.optional() } else { ty }
}

fn required_type(cx: &mut Context, written: &TypeExpr, scope: &[&Members]) -> Type {
    let mut resolve = |written: &TypeExpr| resolve_type(cx, written, scope);
    let ty = match &written.kind {
        &TypeKind::Named(name) => return applied_type(cx, name, written, scope),
        TypeKind::Tuple => StructType::tuple(written.arguments.iter().map(resolve).collect()).into(),
        TypeKind::Function { is_async, result } => Type::Function(
            FunctionType {
                parameters: written.arguments.iter().map(&mut resolve).collect(),
                result: result.as_deref().map_or(Type::Unit, resolve),
                is_async: *is_async,
            }
            .into(),
        ),
    };
    if ty.is_broken() { Type::Error } else { within_limit(cx, written.span, ty) }
}

/// A name, with what stands between its `<` and `>`.
fn applied_type(cx: &mut Context, name: Ident, written: &TypeExpr, scope: &[&Members]) -> Type {
    let word = name.name.as_str();
    let arity = match word {
        "list" | "class" => 1,
        "each" if cx.in_schema => 1,
        "map" => 2,
        // Games may have types of their own by these names.
        "set" | "priority_queue" if !is_own_type(cx, name.name, scope) => 1,
        "task" if !is_own_type(cx, name.name, scope) => written.arguments.len().min(1),
        _ => {
            let template = named_type(cx, name, scope);
            return instance_of(cx, template, written, scope);
        }
    };
    if written.arguments.len() != arity {
        let example = match word {
            "map" => "map<string, int>",
            "class" => "class<Entity>",
            "list" => "list<int>",
            "set" => "set<int>",
            "priority_queue" => "priority_queue<ivec2>",
            "task" => "task<int>",
            _ => word,
        };
        cx.report(Code::UnknownType, written.span, format!("`{word}` is not written like this"))
            .help(format!("write it as in `{example}`"));
        return Type::Error;
    }
    cx.mention(name.span, |_| Some(Symbol::alone(Sort::Primitive, name.name)));
    let arguments: Vec<Type> = written.arguments.iter().map(|argument| resolve_type(cx, argument, scope)).collect();
    match (word, &arguments[..]) {
        _ if arguments.contains(&Type::Error) => Type::Error,
        ("list", [item]) => Type::list(item.clone()),
        ("each", [result]) => Type::Each(result.clone().into()),
        ("class", [Type::Object(class)]) => Type::Class(*class),
        ("class", [Type::Variable(_)]) => Type::Class(class_variable()),
        ("class", [other]) => {
            cx.report(Code::UnknownType, written.arguments[0].span, format!("`{other}` is not a class"));
            Type::Error
        }
        ("map", [key, value]) if key.is_key() => Type::map(key.clone(), value.clone()),
        ("set", [item]) if item.is_key() => StructType::set(item.clone()).into(),
        ("priority_queue", [item]) => StructType::queue(item.clone()).into(),
        ("map" | "set", [key, ..]) => {
            let what = if word == "map" { "a map's key" } else { "an item of a set" };
            cx.report(Code::UnknownType, written.arguments[0].span, format!("`{key}` cannot be {what}"))
                .help(KEY_TYPES);
            Type::Error
        }
        (_, result) => StructType::task(result.first().cloned().unwrap_or(Type::Unit)).into(),
    }
}

fn is_own_type(cx: &Context, name: Name, scope: &[&Members]) -> bool {
    cx.peek(name).is_some_and(|found| matches!(found.kind, Kind::Class | Kind::Enum | Kind::Struct))
        || scope.iter().any(|members| matches!(members.get(&name), Some(Member::Struct(_))))
}

pub(crate) const KEY_TYPES: &str =
    "a key is an int, string, bool, enum, `ivec2`, `ivec3`, object or class, or a tuple or struct of those";

fn named_type(cx: &mut Context, Ident { name, span }: Ident, scope: &[&Members]) -> Type {
    let word = name.as_str();
    cx.want(word, || {
        let own = scope.iter().flat_map(|members| members.values());
        Wanted::Types(
            own.filter_map(|member| if let Member::Struct(ty) = member { Some(ty.clone()) } else { None }).collect(),
        )
    });
    if let Some((_, ty)) = cx.generics.iter().rfind(|(own, _)| *own == name) {
        return ty.clone();
    } else if let Some(&(_, full_name)) = cx.expanding.iter().find(|(own, _)| *own == name) {
        cx.mention_item(span, full_name);
        return Type::Recursive(full_name, [].into());
    }
    if let Some(plain) = plain_type(word).or_else(|| schema_type(word).filter(|_| cx.in_schema)) {
        cx.mention(span, |_| Some(Symbol::alone(Sort::Primitive, name)));
        return plain;
    }
    if let Some(Member::Struct(ty)) = scope.iter().find_map(|members| members.get(&name)) {
        cx.mention(span, |_| if let Type::Struct(shape) = ty { Some(Symbol::of_struct(shape)) } else { None });
        return ty.clone();
    }
    match cx.peek(name).map(|found| (found, found.kind)) {
        Some((found, Kind::Class | Kind::Enum | Kind::Struct)) => {
            cx.depend(found.name(), Relation::Refers, span);
            let ty = if found.kind == Kind::Class { Type::Object(found.name()) } else { type_in_field(cx, found) };
            cx.tainted |= ty == Type::Error;
            return ty;
        }
        Some((_, kind)) if kind != Kind::Function => {
            cx.report_unless(
                kind == Kind::Broken,
                Code::UnknownType,
                span,
                format!("`{name}` is {}, not a type", kind.noun()),
            );
        }
        _ => {
            let mut known = cx.known_names(word, |kind| matches!(kind, Kind::Class | Kind::Enum | Kind::Struct));
            known.extend(PLAIN.map(|(word, _)| word).into_iter().chain(Vector::ALL.map(Vector::word)).chain([
                "list",
                "map",
                "set",
                "priority_queue",
                "task",
            ]));
            let error =
                cx.unknown(Code::UnknownType, name, span, format!("there is no type `{}`", shortened(name.bare())));
            match habit(word) {
                Some(meant) => _ = error.rewrite(meant),
                None if word == "void" => _ = error.help("a function that gives nothing has no `->`"),
                None => _ = error.suggest(word, known),
            }
        }
    }
    Type::Error
}

pub(crate) fn plain_type(word: &str) -> Option<Type> {
    let vector = Vector::ALL.into_iter().find(|vector| vector.word() == word).map(Type::Vector);
    vector.or_else(|| PLAIN.into_iter().find(|(name, _)| *name == word).map(|(_, ty)| ty))
}

fn schema_type(word: &str) -> Option<Type> {
    Some(Type::Variable(match word {
        "path" => return Some(Type::Path),
        "never" => return Some(Type::Never),
        "T" => TypeVariable::T,
        "K" => TypeVariable::K,
        "Vec" => TypeVariable::Vec,
        "IVec" => TypeVariable::IVec,
        "Ordered" => TypeVariable::Ordered,
        "Enum" => TypeVariable::Enum,
        _ => return None,
    }))
}

fn habit(word: &str) -> Option<&'static str> {
    Some(match word.to_ascii_lowercase().as_str() {
        "str" | "text" => "string",
        "vec" | "array" => "list",
        "dict" | "hashmap" | "dictionary" => "map",
        "boolean" => "bool",
        "integer" | "i32" | "i64" | "u32" | "usize" | "long" => "int",
        "double" | "number" | "real" | "f32" | "f64" => "float",
        "vector2" => "vec2",
        "vector3" => "vec3",
        "quaternion" => "quat",
        _ => return None,
    })
}

/// Whether a value of type `from` is a `to` as it lies in its registers.
pub(crate) fn is_subtype(db: &dyn Db, from: &Type, to: &Type) -> bool {
    match (from, to) {
        (Type::Error, _) | (_, Type::Error) | (Type::String | Type::Path, Type::String | Type::Path) => true,
        (Type::Object(a), Type::Object(b)) | (Type::Class(a), Type::Class(b)) => is_a(db, *a, *b),
        (Type::Enum(a), Type::Enum(b)) => a.name == b.name,
        (Type::Struct(a), Type::Struct(b)) if a.name == b.name && a.arguments.len() == b.arguments.len() => {
            a.arguments.iter().zip(&b.arguments).all(|(own, wanted)| match a.kind {
                StructKind::Tuple => is_subtype(db, own, wanted),
                _ => own.is_called_like(wanted) || a.kind == StructKind::Task && *wanted == Type::Unit,
            })
        }
        (Type::Function(_), Type::Function(_)) => from.is_called_like(to),
        (Type::Parameter(a), Type::Object(b)) => a.bound.is_some_and(|bound| is_a(db, bound, *b)),
        (Type::Optional(a), Type::Optional(b)) => is_subtype(db, a, b) || **a == Type::Never && b.has_niche(),
        (a, Type::Optional(b)) => b.has_niche() && is_subtype(db, a, b),
        // An empty list or map is the same whatever it would hold.
        (Type::List(a), Type::List(b)) => **a == Type::Never || is_subtype(db, a, b),
        (Type::Map(a), Type::Map(b)) => a.0 == Type::Never || is_subtype(db, &a.0, &b.0) && is_subtype(db, &a.1, &b.1),
        _ => from == to,
    }
}

/// Whether a `from` can be made a `to` without being asked.
pub(crate) fn converts(db: &dyn Db, from: &Type, to: &Type) -> bool {
    match (from, to) {
        (Type::Never, _) | (Type::Int, Type::Float) => true,
        (Type::Optional(from), Type::Optional(to)) => converts(db, from, to),
        (_, Type::Optional(to)) => converts(db, from, to),
        _ => is_subtype(db, from, to),
    }
}

/// The narrowest type that both convert to.
pub(crate) fn common_type(db: &dyn Db, a: &Type, b: &Type) -> Option<Type> {
    let shared_base = |a: Name, b: Name| lineage(db, a).classes.iter().copied().find(|&base| is_a(db, b, base));
    Some(match (a, b) {
        (Type::Error, _) | (_, Type::Error) => Type::Error,
        _ if converts(db, b, a) && *a != Type::Never => a.clone(),
        _ if converts(db, a, b) => b.clone(),
        (Type::Optional(_), _) | (_, Type::Optional(_)) => {
            common_type(db, a.without_optional(), b.without_optional())?.optional()
        }
        (Type::Object(a), Type::Object(b)) => Type::Object(shared_base(*a, *b)?),
        (Type::Class(a), Type::Class(b)) => Type::Class(shared_base(*a, *b)?),
        (Type::Struct(a), Type::Struct(b)) if [a.kind, b.kind] == [StructKind::Task; 2] => {
            StructType::task(Type::Unit).into()
        }
        (Type::List(a), Type::List(b)) => {
            Type::list(common_type(db, a, b).filter(|both| is_subtype(db, a, both) && is_subtype(db, b, both))?)
        }
        _ => return None,
    })
}

/// The type with named classes in place of nested ones: what a variable that starts with such a value should hold.
pub(crate) fn widened(db: &dyn Db, ty: &Type) -> Type {
    match ty {
        Type::Object(class) => Type::Object(named_class(db, *class)),
        Type::Optional(inner) => widened(db, inner).optional(),
        Type::List(item) => Type::list(widened(db, item)),
        Type::Struct(shape) if shape.kind == StructKind::Tuple => {
            StructType::tuple(shape.arguments.iter().map(|item| widened(db, item)).collect()).into()
        }
        Type::Path => Type::String,
        _ => ty.clone(),
    }
}

/// Whether the type is that of `none`, `[]` or `{}` with nothing to tell what it would hold.
pub(crate) fn is_vague(ty: &Type) -> bool {
    *ty != Type::Never && ty.any(&mut |inner| *inner == Type::Never)
}
