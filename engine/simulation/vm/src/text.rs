//! Values as text, for `'{value}'` and `print`.

use std::fmt::Write;

use lindwurm_base::Name;
use lindwurm_program::code::{Align, Format};
use lindwurm_program::{Reference, Size, Type, Value, Vector, rotation_to_degrees};

use crate::arguments::{Word, Work};
use crate::heap::check_length;
use crate::{Cell, Objects, Outcome, values};

/// Refuses a value whose text would be too long, before that is made. Shared lists can make a small value very long.
pub(crate) fn work_of_showing(cell: Cell, ty: &Type) -> Outcome<Work> {
    const TURNS_OF_A_NUMBER: usize = 8;
    Ok(Work::Turns(match ty.without_optional() {
        Type::String | Type::Path => 0,
        Type::Bool | Type::Int | Type::Enum(_) => 1,
        Type::Float => TURNS_OF_A_NUMBER,
        _ => {
            let words = values::weight(cell, ty);
            check_length(words.saturating_mul(8), Size::WORD)?;
            4 * TURNS_OF_A_NUMBER + words * TURNS_OF_A_NUMBER
        }
    }))
}

pub(crate) fn append(out: &mut String, cell: Cell, ty: &Type, format: Format, objects: &dyn Objects) {
    let start = out.len();
    bare(out, cell, ty, format, objects);
    let is_number = matches!(ty.without_optional(), Type::Int | Type::Float);
    if format.plus && is_number && !out[start..].starts_with(['-', 'n', 'N']) {
        out.insert(start, '+');
    }
    if format.width == 0 {
        return;
    }
    let missing = usize::from(format.width).saturating_sub(out[start..].chars().count());
    if format.zeros && is_number && out.ends_with(|last: char| last.is_ascii_digit()) {
        let digits = start + usize::from(out[start..].starts_with(['-', '+']));
        return out.insert_str(digits, &"0".repeat(missing));
    }
    let before = match format.align.unwrap_or(if is_number { Align::Right } else { Align::Left }) {
        Align::Left => 0,
        Align::Centre => missing / 2,
        Align::Right => missing,
    };
    let fill = format.fill.unwrap_or(' ').to_string();
    out.insert_str(start, &fill.repeat(before));
    out.push_str(&fill.repeat(missing - before));
}

fn bare(out: &mut String, cell: Cell, ty: &Type, format: Format, objects: &dyn Objects) {
    // Writing to a string cannot fail.
    let _ = match (ty, format.decimals.map(usize::from)) {
        (Type::String | Type::Path, _) => out.write_str(cell.refs[0].text()),
        (Type::Int, None) => out.write_str(itoa::Buffer::new().format(i64::read(cell))),
        (Type::Int, Some(decimals)) => write!(out, "{:.decimals$}", i64::read(cell) as f64),
        (Type::Float, None) => write!(out, "{}", f64::read(cell) + 0.0),
        (Type::Float, Some(decimals)) => out.write_str(&rounded(f64::read(cell), decimals)),
        (Type::Vector(vector), Some(decimals)) if !vector.is_integer() => {
            let lanes = match vector {
                Vector::Quat => rotation_to_degrees(glam::Quat::read(cell)).to_array().to_vec(),
                _ => glam::Vec4::read(cell).to_array()[..vector.lanes().len()].to_vec(),
            };
            let lanes: Vec<_> = lanes.iter().map(|&lane| rounded(lane.into(), decimals)).collect();
            write!(out, "{}({})", vector.word(), lanes.join(", "))
        }
        (Type::Enum(_), _) => out.write_str(Name::from_word(cell.words[0]).map_or("none", Name::as_str)),
        (Type::Optional(inner), _) => match values::content(cell, inner, objects) {
            Some(content) => return bare(out, content, inner, format, objects),
            None => out.write_str("none"),
        },
        _ => out.write_str(&named(&values::read(cell, ty, objects), objects).shown(ty)),
    };
}

/// What rounds to zero has no sign.
fn rounded(number: f64, decimals: usize) -> String {
    let mut text = format!("{number:.decimals$}");
    if text.starts_with('-') && text[1..].bytes().all(|byte| matches!(byte, b'0' | b'.')) {
        text.remove(0);
    }
    text
}

/// A value whose live objects are replaced by their names.
pub(crate) fn named(value: &Value, objects: &dyn Objects) -> Value {
    value.map_objects(&mut |reference| {
        Value::Object(Reference::Global(Name::new(&objects.describe(values::live(reference)))))
    })
}
