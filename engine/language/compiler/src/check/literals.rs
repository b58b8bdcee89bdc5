use lindwurm_base::{Code, Name, Span};
use lindwurm_program::code::{Align, Format};
use lindwurm_program::{EnumType, Type, Value};
use lindwurm_program::{StructKind, StructType};
use lindwurm_syntax::script::ast::{Expr, ExprKind, Segment};

use super::Checker;
use super::calls::Call;
use super::choices::{self, Arguments, word_at};
use crate::editor::{Sort, Wanted};
use crate::typed::{Kind, Piece, Typed};
use crate::types::{KEY_TYPES, common_type, converts, widened};

pub(super) fn plain(expr: &Expr) -> Typed {
    let (value, ty) = match expr.kind {
        ExprKind::Int(value) => (Value::Int(value), Type::Int),
        ExprKind::Float(value) => (Value::Float(value), Type::Float),
        ExprKind::Bool(value) => (Value::Bool(value), Type::Bool),
        _ => (Value::None, Type::Never.optional()),
    };
    Kind::Literal(value).of(ty, expr.span)
}

/// The values, if all are literals.
pub(super) fn literal_values(all: &[Typed]) -> Option<Vec<Value>> {
    all.iter().map(|typed| if let Kind::Literal(value) = &typed.kind { Some(value.clone()) } else { None }).collect()
}

/// `[[fill]align][+][0][width][.decimals][f]`
fn parse_format(written: &str) -> Option<Format> {
    const WIDEST: u16 = 1000;
    let align = |letter| {
        [('<', Align::Left), ('^', Align::Centre), ('>', Align::Right)]
            .into_iter()
            .find(|(mark, _)| Some(*mark) == letter)
    };
    let (mut format, mut letters) = (Format::default(), written.chars());
    let (first, mut rest) = (letters.next(), written);
    if let Some((_, side)) = align(letters.clone().next()) {
        format.fill = first;
        format.align = Some(side);
        rest = &letters.as_str()[1..];
    } else if let Some((_, side)) = align(first) {
        format.align = Some(side);
        rest = letters.as_str();
    }
    format.plus = rest.starts_with('+');
    rest = rest.strip_prefix('+').unwrap_or(rest).trim_end_matches(['f', 'd']);
    format.zeros = rest.starts_with('0');
    let (width, decimals) = rest.split_once('.').map_or((rest, None), |(width, decimals)| (width, Some(decimals)));
    let number = |digits: &str| digits.parse().ok().filter(|&number| number <= WIDEST);
    format.width = if width.is_empty() { 0 } else { number(width)? };
    format.decimals = decimals.map_or(Some(None), |decimals| number(decimals).map(Some))?;
    Some(format)
}

impl Checker<'_, '_> {
    pub(super) fn string(&mut self, segments: &[Segment], span: Span) -> Typed {
        match segments {
            [] => return Typed::zero(Type::String, span),
            [Segment::Text(text)] => return Kind::Literal(Value::String(text.as_str().into())).of(Type::String, span),
            _ => {}
        }
        let writes = self.locals.writes;
        let mut pieces: Vec<_> = segments.iter().map(|segment| self.piece(segment)).collect();
        for piece in pieces.iter_mut().filter(|_| self.locals.writes > writes) {
            if let Piece::Value(value, _) = piece {
                *value = Kind::Block(vec![value.clone()]).of(value.ty.clone(), value.span);
            }
        }
        Kind::Format(pieces).of(Type::String, span)
    }

    /// `color('#ff8800')`
    pub(super) fn written_color(&mut self, segments: &[Segment], span: Span) -> Typed {
        match segments {
            [Segment::Text(text)] if let Some(color) = crate::lower::hex_color(text) => {
                Kind::Literal(Value::Vector(color)).of(Type::Vector(lindwurm_program::Vector::Color), span)
            }
            _ => self.error(Code::BadValue, span, "this is not a colour".into(), "write it as in `color('#ff8800')`"),
        }
    }

    fn piece(&mut self, segment: &Segment) -> Piece {
        let (value, written) = match segment {
            Segment::Text(text) => return Piece::Text(text.clone()),
            Segment::Value(expr, format) => (self.value(expr, None), format),
        };
        let Some((written, span)) = written else { return Piece::Value(value, Format::default()) };
        let has_decimals =
            matches!(value.ty.without_optional(), Type::Int | Type::Float | Type::Vector(_) | Type::Error);
        let format = parse_format(written).filter(|format| format.decimals.is_none() || has_decimals);
        if format.is_none() {
            let help = "`:.2` gives a number two decimals, `:03` pads it with zeros, and `:>8`, `:<8` and `:^8` align";
            self.error(Code::Syntax, *span, format!("this is no format for a `{}`", value.ty), help);
        }
        Piece::Value(value, format.unwrap_or_default())
    }

    pub(super) fn word(&mut self, word: Name, expected: Option<&Type>, span: Span) -> Typed {
        match expected.map(Type::without_optional) {
            Some(Type::Enum(shape)) => self.enum_value(shape, word, word_at(word, span).span),
            Some(ty @ Type::Struct(shape)) if shape.words().is_some() => choices::construct(
                self,
                ty,
                Call { name: word_at(word, span), arguments: &[], expected, span },
                Arguments::Absent,
            ),
            Some(Type::Error) => self.broken(span),
            Some(other) => {
                self.error(Code::TypeMismatch, span, format!("expected `{other}`, found the enum value `.{word}`"), "")
            }
            None => self.error(
                Code::TypeMismatch,
                span,
                format!("nothing here tells which enum `.{word}` is of"),
                format!("write `EnumName.{word}`"),
            ),
        }
    }

    pub(super) fn enum_value(&mut self, shape: &std::sync::Arc<EnumType>, word: Name, span: Span) -> Typed {
        self.cx.want(word.as_str(), || Wanted::Words(Type::Enum(shape.clone())));
        if shape.words.contains(&word) {
            self.cx.mention_within(span, Sort::Word, shape.name, word, None);
            return Kind::Literal(Value::Word(word)).of(Type::Enum(shape.clone()), span);
        }
        let code = if shape.name.as_str().ends_with(".state") { Code::UnknownState } else { Code::UnknownName };
        self.cx
            .report(code, span, format!("`{}` has no value `{word}`", shape.name))
            .suggest_or_list(word.as_str(), shape.words.iter().map(|word| word.as_str()));
        self.broken(span)
    }

    /// Several values as one type: the expected one if they all fit it, or else the narrowest that they share.
    fn alike<'e>(&mut self, exprs: impl Iterator<Item = &'e Expr>, expected: Option<&Type>) -> (Vec<Typed>, Type) {
        let (db, mut shared, mut values) = (self.cx.db, Type::Never, Vec::new());
        for expr in exprs {
            let value = self.value(expr, expected.or(Some(&shared).filter(|ty| **ty != Type::Never)));
            let fitting = expected.filter(|expected| converts(db, &value.ty, expected)).cloned();
            let value = match common_type(db, &shared, &fitting.unwrap_or_else(|| widened(db, &value.ty))) {
                Some(wider) => {
                    shared = wider;
                    value
                }
                None => {
                    // If this item is as expected, an earlier one was not, and the two differing is the mistake.
                    let wanted = expected.filter(|expected| !converts(db, &value.ty, expected)).unwrap_or(&shared);
                    let failed = self.convert_or_report(value, wanted, Some(expr));
                    shared = Type::Error;
                    failed
                }
            };
            values.push(value);
        }
        let shared = if values.is_empty() { expected.cloned().unwrap_or(shared) } else { shared };
        (values.into_iter().map(|value| self.convert(value, &shared)).collect(), shared)
    }

    pub(super) fn list(&mut self, items: &[Expr], expected: Option<&Type>, span: Span) -> Typed {
        let expected = match expected.map(Type::without_optional) {
            Some(Type::List(item)) => Some(&**item),
            Some(ty @ Type::Struct(shape)) if shape.kind == StructKind::Queue && items.is_empty() => {
                return Typed::zero(ty.clone(), span);
            }
            other => other.filter(|ty| **ty == Type::Error),
        };
        let (values, item) = self.alike(items.iter(), expected);
        if let Some(values) = literal_values(&values) {
            return Kind::Literal(Value::List(values.into())).of(Type::list(item), span);
        }
        let mut statements = Vec::new();
        let (list, made) = self.temporary(Typed::zero(Type::list(item), span), &mut statements);
        statements
            .extend(values.into_iter().map(|value| Kind::Push { list, value: value.into() }.of(Type::Unit, span)));
        Typed::after(statements, made)
    }

    pub(super) fn tuple(&mut self, items: &[Expr], expected: Option<&Type>, span: Span) -> Typed {
        let wanted = expected.and_then(|ty| ty.without_optional().as_kind(StructKind::Tuple));
        let wanted = wanted
            .map_or(&[][..], |shape| &shape.arguments)
            .iter()
            .map(Some)
            .chain(std::iter::repeat(expected.filter(|ty| **ty == Type::Error)));
        let item = |(item, wanted): (&Expr, Option<&Type>)| match (self.value(item, wanted), wanted) {
            (value, Some(wanted)) if converts(self.cx.db, &value.ty, wanted) => self.convert(value, wanted),
            (value, _) => value,
        };
        let values: Vec<_> = items.iter().zip(wanted).map(item).collect();
        let ty = StructType::tuple(values.iter().map(|value| value.ty.clone()).collect());
        Kind::Struct(values).of(crate::structs::within_limit(self.cx, span, ty.into()), span)
    }

    pub(super) fn set(&mut self, items: &[Expr], expected: Option<&Type>, span: Span) -> Typed {
        let wanted = expected.and_then(|ty| ty.without_optional().as_kind(StructKind::Set));
        let list = self.list(items, wanted.map(|shape| Type::list(shape.arguments[0].clone())).as_ref(), span);
        self.library_call("to_set", vec![list], span).unwrap_or_else(|| self.broken(span))
    }

    pub(super) fn map(&mut self, entries: &[(Expr, Expr)], expected: Option<&Type>, span: Span) -> Typed {
        let (expected_key, expected_value) = match expected.map(Type::without_optional) {
            Some(Type::Map(pair)) => (Some(&pair.0), Some(&pair.1)),
            Some(ty @ Type::Struct(shape)) if shape.kind == StructKind::Set && entries.is_empty() => {
                return Typed::zero(ty.clone(), span);
            }
            Some(Type::Error) => (expected, expected),
            _ => (None, None),
        };
        let (keys, key_type) = self.alike(entries.iter().map(|(key, _)| key), expected_key);
        let (values, value_type) = self.alike(entries.iter().map(|(_, value)| value), expected_value);
        if !key_type.is_key() {
            return self.error(Code::TypeMismatch, span, format!("`{key_type}` cannot be a map's key"), KEY_TYPES);
        }
        let mut statements = Vec::new();
        let (_, made) = self.temporary(Typed::zero(Type::map(key_type, value_type.clone()), span), &mut statements);
        for (key, value) in keys.into_iter().zip(values) {
            statements.push(
                Kind::Element { of: made.clone().into(), key: key.into() }.of(value_type.clone(), span).assign(value),
            );
        }
        Typed::after(statements, made)
    }
}
