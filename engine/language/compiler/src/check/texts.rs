//! Strings that are more than text: those with tags, and the words of dialogue.

use lindwurm_base::words::snake_case;
use lindwurm_base::{Code, Name, Span, native, rich};
use lindwurm_program::Type;
use lindwurm_syntax::script::ast::{Argument, Binary, Block, Expr, ExprKind, Ident, Segment, StatementKind};

use super::Checker;
use crate::typed::Typed;

/// The functions that put their other arguments into a text, with how many come before those.
const FILLERS: [(&str, usize); 4] = [("format", 1), ("tr", 1), ("tr_in", 2), ("tr_count", 2)];

pub(super) fn is_in_dialogue(checker: &Checker) -> bool {
    checker.cx.anchor.file().is_some_and(|file| lindwurm_import::yarn::is_yarn(file.as_str()))
}

/// Dialogue has only texts, so there one names an enum's word, an object or a class wherever such a thing is wanted.
pub(super) fn named_in_dialogue(
    checker: &mut Checker,
    segments: &[Segment],
    expected: Option<&Type>,
    span: Span,
) -> Option<Typed> {
    let ([Segment::Text(text)], true) = (segments, is_in_dialogue(checker)) else { return None };
    let name = Name::new(&snake_case(text));
    match expected?.without_optional() {
        Type::Enum(_) => Some(checker.word(name, expected, span)),
        Type::Object(_) => Some(checker.name(name, expected, span)),
        Type::Class(_) => Some(checker.name(Name::new(text), expected, span)),
        _ => None,
    }
}

/// The arguments of a call of `rich`, with the values that go into its text kept from being tags.
pub(super) fn guarded(checker: &mut Checker, arguments: &[Argument]) -> Vec<Argument> {
    let mut arguments = arguments.to_vec();
    for argument in &mut arguments {
        if let ExprKind::String(segments) = &argument.value.kind {
            let written = |segment: &'_ Segment| {
                if let Segment::Text(text) = segment { text.clone() } else { rich::SOME_VALUE.to_owned() }
            };
            check_tags(checker, &segments.iter().map(written).collect::<String>(), argument.value.span);
        }
        guard(&mut argument.value, Use::Whole);
    }
    arguments
}

fn check_tags(checker: &mut Checker, text: &str, span: Span) {
    if let Err(why) = rich::check(text) {
        checker.cx.report(Code::BadTag, span, why).help("write `[[` for a plain bracket");
    }
    for inside in rich::written_tags(text).filter_map(|(_, inside)| inside).filter(|inside| !inside.contains('{')) {
        if let Ok(rich::Tag::Icon(name)) = rich::Tag::read(inside)
            && checker.cx.peek(Name::new(name)).is_none()
        {
            let message = format!("there is no Icon `{}`", lindwurm_base::words::shortened(name));
            checker.cx.report(Code::BadTag, span, message).help("declare it as in `Icon coin { file \"coin.png\" }`");
        }
    }
}

/// What a string is to the text that `rich` is given.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Whole,
    Part,
    /// Of a function that makes the text. It may be a key, so only its values' brackets may change.
    Argument,
}

/// What is not written out is trusted unless it is a part of the text.
fn guard(expr: &mut Expr, used_as: Use) {
    let last = |block: &mut Block| {
        if let Some(StatementKind::Expr(value)) = block.statements.last_mut().map(|last| &mut last.kind) {
            guard(value, used_as);
        }
    };
    match &mut expr.kind {
        ExprKind::String(segments) => {
            for segment in segments {
                if let Segment::Value(Expr { span, .. }, _) = *segment {
                    let text = Expr { kind: ExprKind::String(vec![segment.clone()]), span };
                    *segment =
                        Segment::Value(if used_as == Use::Argument { escaped(text) } else { as_a_value(text) }, None);
                }
            }
        }
        ExprKind::Binary(Binary::Add, left, right) if used_as != Use::Argument => {
            guard(left, Use::Part);
            guard(right, Use::Part);
        }
        ExprKind::If { branches, otherwise } => {
            branches.iter_mut().map(|(_, block)| block).chain(otherwise).for_each(last);
        }
        ExprKind::Match { arms, .. } => arms.iter_mut().map(|arm| &mut arm.body).for_each(last),
        ExprKind::Call { callee, arguments } if used_as != Use::Part || name_of(callee).is_some_and(fills_a_text) => {
            guard_call(callee, arguments);
        }
        _ if used_as == Use::Part => *expr = as_a_value(expr.clone()),
        ExprKind::Binary(Binary::OrElse | Binary::Add, left, right) => {
            guard(left, used_as);
            guard(right, used_as);
        }
        ExprKind::List(items) => items.iter_mut().for_each(|item| guard(item, used_as)),
        ExprKind::Index { of, .. } => guard(of, used_as),
        _ => {}
    }
}

fn name_of(callee: &Expr) -> Option<&'static str> {
    match callee.kind {
        ExprKind::Name(name) | ExprKind::Member { name: Ident { name, .. }, .. } => Some(name.as_str()),
        _ => None,
    }
}

fn fills_a_text(function: &str) -> bool {
    FILLERS.iter().any(|&(name, _)| name == function)
}

fn guard_call(callee: &mut Expr, arguments: &mut [Argument]) {
    let function = name_of(callee).unwrap_or("");
    let receiver = match &mut callee.kind {
        ExprKind::Member { of, .. } if of.as_ident().is_none_or(|it| it.name.as_str() != "builtin") => Some(&mut **of),
        _ => None,
    };
    let filler = FILLERS.iter().chain(&[("replace", 2)]).find(|&&(name, _)| name == function);
    for (at, value) in receiver.into_iter().chain(arguments.iter_mut().map(|it| &mut it.value)).enumerate() {
        let is_put_in = filler.is_some_and(|&(_, first)| at >= first);
        match &mut value.kind {
            ExprKind::List(items) if is_put_in || function == "join" => {
                for item in items {
                    guard(item, Use::Part);
                }
            }
            ExprKind::String(_) if function == "replace" => guard(value, Use::Argument),
            _ if is_put_in && function == "format" => *value = escaped(value.clone()),
            _ if is_put_in => *value = as_a_value(value.clone()),
            _ => guard(value, Use::Argument),
        }
    }
}

fn as_a_value(value: Expr) -> Expr {
    let span = value.span;
    Expr { kind: ExprKind::String(vec![Segment::Text(rich::VALUE.into()), Segment::Value(escaped(value), None)]), span }
}

fn escaped(value: Expr) -> Expr {
    let (span, nowhere) = (value.span, Span::default());
    let of = Expr::from(Ident { name: Name::new("builtin"), span: nowhere }).into();
    let name = Ident { name: Name::new(native!("escape_tags").bare()), span: nowhere };
    let callee = Expr { kind: ExprKind::Member { of, name, safe: false }, span: nowhere }.into();
    Expr { kind: ExprKind::Call { callee, arguments: vec![Argument { name: None, inout: false, value }] }, span }
}
