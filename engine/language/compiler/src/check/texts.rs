//! Strings that are more than text: those with tags, and the words of dialogue.

use lindwurm_base::words::snake_case;
use lindwurm_base::{Code, Name, Span, native, rich};
use lindwurm_program::Type;
use lindwurm_syntax::script::ast::{Argument, Binary, Block, Expr, ExprKind, Ident, Segment, StatementKind};

use super::Checker;
use crate::typed::Typed;

/// The functions that put their other arguments into a text, with how many come before those.
const FILLERS: [(&str, usize); 3] = [("tr", 1), ("tr_in", 2), ("tr_count", 2)];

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
        guard(&mut argument.value, false);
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

/// What is not written out is trusted only if it is the whole text.
fn guard(expr: &mut Expr, is_a_part: bool) {
    let last = |block: &mut Block| {
        if let Some(StatementKind::Expr(value)) = block.statements.last_mut().map(|last| &mut last.kind) {
            guard(value, is_a_part);
        }
    };
    match &mut expr.kind {
        ExprKind::String(segments) => {
            for segment in segments {
                if let Segment::Value(Expr { span, .. }, _) = *segment {
                    let text = Expr { kind: ExprKind::String(vec![segment.clone()]), span };
                    *segment = Segment::Value(escaped(text), None);
                }
            }
        }
        ExprKind::Binary(Binary::Add, left, right) => {
            guard(left, true);
            guard(right, true);
        }
        ExprKind::If { branches, otherwise } => {
            branches.iter_mut().map(|(_, block)| block).chain(otherwise).for_each(last)
        }
        ExprKind::Match { arms, .. } => arms.iter_mut().map(|arm| &mut arm.body).for_each(last),
        ExprKind::Call { callee, arguments }
            if let Some(&(_, first)) =
                FILLERS.iter().find(|(name, _)| callee.as_ident().is_some_and(|it| it.name.as_str() == *name)) =>
        {
            for argument in arguments.iter_mut().skip(first) {
                argument.value = escaped(argument.value.clone());
            }
        }
        ExprKind::Call { callee, arguments }
            if callee.as_ident().is_some_and(|it| it.name.as_str() == "format")
                && matches!(arguments[..], [_, Argument { value: Expr { kind: ExprKind::List(_), .. }, .. }]) =>
        {
            if let ExprKind::List(values) = &mut arguments[1].value.kind {
                for value in values {
                    *value = escaped(value.clone());
                }
            }
        }
        _ if is_a_part => *expr = escaped(expr.clone()),
        _ => {}
    }
}

fn escaped(value: Expr) -> Expr {
    let (span, nowhere) = (value.span, Span::default());
    let of = Expr::from(Ident { name: Name::new("builtin"), span: nowhere }).into();
    let name = Ident { name: Name::new(native!("escape_tags").bare()), span: nowhere };
    let callee = Expr { kind: ExprKind::Member { of, name, safe: false }, span: nowhere }.into();
    Expr { kind: ExprKind::Call { callee, arguments: vec![Argument { name: None, inout: false, value }] }, span }
}
