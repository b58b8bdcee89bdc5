//! Notes the strings in code that name a clip, a bone or a field, for a validator that sees the whole project.

use lindwurm_base::{Code, Name, Span};
use lindwurm_program::code::{Assumption, RigHolder, RigName};
use lindwurm_program::{Type, Value, Vector};

use super::Checker;
use crate::interface::{Access, Member};
use crate::outline::real_class;
use crate::typed::{Kind, Typed};

/// The literals that a value may turn out to be.
fn literals<'t>(value: &'t Typed, found: &mut Vec<(&'t std::sync::Arc<str>, Span)>) {
    match &value.kind {
        Kind::Literal(Value::String(text)) if !text.is_empty() => found.push((text, value.span)),
        Kind::Block(statements) if let Some(last) = statements.last() => literals(last, found),
        Kind::Literal(Value::List(items)) => found.extend(
            items
                .iter()
                .filter_map(|item| if let Value::String(text) = item { Some((text, value.span)) } else { None }),
        ),

        Kind::If { branches, otherwise } => {
            for branch in branches.iter().map(|(_, body)| body).chain(otherwise.as_deref()) {
                literals(branch, found);
            }
        }
        _ => {}
    }
}

/// What the strings in a field of the engine's name, if it is one of an animation component.
pub(crate) fn named_by(field: Name) -> Option<RigName> {
    match field.is_native().then(|| field.bare())? {
        "clip" => Some(RigName::Clip),
        "bone" | "bones" | "except_bones" | "root_bone" | "feet" | "hips" => Some(RigName::Bone),
        "morph" => Some(RigName::Morph),
        _ => None,
    }
}

pub(super) fn rig_names(checker: &mut Checker, (from, parts): (RigHolder, &[u32]), kind: RigName, value: &Typed) {
    let mut found = Vec::new();
    literals(value, &mut found);
    let assumed = |(name, span): (&std::sync::Arc<str>, _)| {
        (Assumption::Rig { from, parts: parts.to_vec(), kind, name: name.clone() }, span)
    };
    checker.effects.assumptions.extend(found.into_iter().map(assumed));
}

pub(super) fn called(checker: &mut Checker, object: &Typed, method: Name, first_argument: &Typed) {
    let kind = match method.is_native().then(|| method.bare()) {
        Some("play") => RigName::Clip,
        Some("bone_position" | "bone_rotation") => RigName::Bone,
        _ => return,
    };
    given_to(checker, object, kind, first_argument);
}

/// A field that never has a name is never equal to it.
pub(super) fn compared(checker: &mut Checker, sides: [&Typed; 2]) {
    for [one, other] in [sides, [sides[1], sides[0]]] {
        if let Kind::Field { object, field } = &one.kind
            && let Some(kind) = named_by(field.key)
        {
            given_to(checker, object, kind, other);
        }
    }
}

pub(super) fn given_to(checker: &mut Checker, component: &Typed, kind: RigName, value: &Typed) {
    let (mut object, mut up, mut parts) = (component, 0, Vec::new());
    while let Kind::Part { object: holder, index } = &object.kind {
        parts.insert(0, *index);
        object = holder;
    }
    let class = match object.ty {
        Type::Object(class) => Some(real_class(checker.cx.db, class)),
        _ => None,
    };
    while let Kind::Encloser(inner) = &object.kind {
        (object, up) = (inner, up + 1);
    }
    if checker.is_self(object) {
        rig_names(checker, (RigHolder::Own(up), &parts), kind, value);
    } else if let Some(class) = class {
        rig_names(checker, (RigHolder::Any(class), &parts), kind, value);
    }
}

/// Follows the path that a call of `tween` is given, as far as the object's class is known.
pub(super) fn tweened(checker: &mut Checker, object: Option<Type>, path: &Typed) {
    let (Some(Type::Object(mut class)), Kind::Literal(Value::String(text))) = (object, &path.kind) else { return };
    let mut steps = text.split('.');
    while let Some(step) = steps.next() {
        let (name, found) = (Name::new(step), checker.cx.member(class, Name::new(step)));
        let field = match found.value() {
            Some(Member::Part(part)) if let Some(inner) = part.class => {
                class = inner;
                continue;
            }
            Some(Member::Field(field)) => field,
            None if !found.is_open => {
                let class = real_class(checker.cx.db, class);
                return checker.effects.assumptions.push((Assumption::Member { class, name }, path.span));
            }
            _ => return,
        };
        let lanes = match field.ty.without_optional() {
            Type::Vector(Vector::Quat) => Vector::Vec3.lanes(),
            Type::Vector(vector) => vector.lanes(),
            Type::Bool | Type::Int | Type::Float | Type::Error => &[],
            other => return warn(checker, path.span, format!("`{step}` is a `{other}`, which cannot be tweened")),
        };
        let is_a_lane = |lane: &str| {
            lanes.contains(&lane)
                || !lanes.is_empty() && lane.len() == 1 && "xyzwrgba".find(lane).is_some_and(|at| at % 4 < lanes.len())
        };
        if matches!(field.access, Access::Bound(_) | Access::ReadOnly | Access::Authored) {
            warn(checker, path.span, format!("`{step}` is bound or read-only, so it cannot be tweened"));
        } else if let Some(lane) = steps.next().filter(|lane| !is_a_lane(lane)) {
            warn(checker, path.span, format!("`{step}` is a `{}`, which has no `{lane}`", field.ty));
        }
        return;
    }
    warn(checker, path.span, format!("`{text}` is a part, and only a field can be tweened"));
}

/// Code that asks whether a part is `alive` has thought of its being gone.
pub(super) fn guarded(checker: &mut Checker, object: &Typed) {
    match &object.kind {
        Kind::Block(statements) if let Some(last) = statements.last() => guarded(checker, last),
        &Kind::Part { index, .. } => checker.guarded_parts.push(index),
        _ => {}
    }
}

fn warn(checker: &mut Checker, span: Span, message: String) {
    checker
        .cx
        .report(Code::MayFail, span, message)
        .help("this call is a run-time error; name a number, a vector or a colour that code may assign");
}
