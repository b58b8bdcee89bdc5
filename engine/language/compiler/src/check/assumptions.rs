//! Notes the strings in code that name a clip or a field, for a validator that sees the whole project.

use lindwurm_base::{Code, Name, Span};
use lindwurm_program::code::Assumption;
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
        Kind::If { branches, otherwise } => {
            for branch in branches.iter().map(|(_, body)| body).chain(otherwise.as_deref()) {
                literals(branch, found);
            }
        }
        _ => {}
    }
}

/// The Animator lies `up` enclosers out from `self`, and then `parts` in.
pub(super) fn clips(checker: &mut Checker, (up, parts): (usize, &[u32]), value: &Typed) {
    let mut found = Vec::new();
    literals(value, &mut found);
    let clip = |(name, span): (&std::sync::Arc<str>, _)| {
        (Assumption::Clip { up, parts: parts.to_vec(), name: name.clone() }, span)
    };
    checker.effects.assumptions.extend(found.into_iter().map(clip));
}

pub(super) fn clip_of(checker: &mut Checker, animator: &Typed, value: &Typed) {
    let (mut object, mut up, mut parts) = (animator, 0, Vec::new());
    while let Kind::Part { object: holder, index } = &object.kind {
        parts.insert(0, *index);
        object = holder;
    }
    while let Kind::Encloser(inner) = &object.kind {
        (object, up) = (inner, up + 1);
    }
    if checker.is_self(object) {
        clips(checker, (up, &parts), value);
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
