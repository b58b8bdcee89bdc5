//! A cell of a table is one text, which a list or a vector takes apart.

use lindwurm_program::{StructKind, Type, Vector};
use lindwurm_syntax::{Form, Notation, Scalar};

/// `None` if the value is not such a cell, or the type takes it whole.
pub(super) fn pieces<'t>(cell: Scalar<'t>, ty: &Type) -> Option<Vec<Scalar<'t>>> {
    let Form::Typed(notation) = cell.form() else { return None };
    let item = match ty {
        Type::Vector(Vector::Color) if cell.text().starts_with('#') => return None,
        Type::Vector(vector) if vector.is_integer() => &Type::Int,
        Type::Vector(_) => &Type::Float,
        _ if notation == Notation::Exact => return None,
        Type::List(item) => &**item,
        _ => ty.as_kind(StructKind::Set)?.arguments.first()?,
    };
    let is_numeric = matches!(item, Type::Int | Type::Float);
    let text = if is_numeric { cell.text().trim_matches(['(', ')', '[', ']', ' ']) } else { cell.text() };
    let parts_clearly = |letter: char| matches!(letter, ';' | '|' | '\n') || is_numeric && letter.is_whitespace();
    let parts: Vec<_> = if text.contains(parts_clearly) {
        text.split(parts_clearly).map(|part| if is_numeric { part.trim_end_matches(',') } else { part }).collect()
    } else if *item == Type::Float && notation == Notation::Comma {
        vec![text]
    } else {
        text.split(',').collect()
    };
    Some(parts.into_iter().map(str::trim).filter(|part| !part.is_empty()).map(|part| cell.narrowed_to(part)).collect())
}
