//! Single words and numbers, with hints for the habits that people bring.

use lindwurm_base::words::shortened;
use lindwurm_base::{Code, Diagnostic};
use lindwurm_syntax::{Dialect, Form, Notation, Number, Reading, Scalar};

use crate::context::Context;
use crate::editor::Wanted;
use crate::keyword::Given;

/// Reports that `found` is not what `subject` takes.
pub(super) fn mismatch<'c>(cx: &'c mut Context, found: Scalar, subject: &str, wanted: &str) -> &'c mut Diagnostic {
    let text = shortened(found.text());
    let shown = match (found.form(), found.dialect()) {
        (Form::Quoted, Dialect::Kdl) => format!("the string \"{text}\""),
        (Form::Bool | Form::Null, _) => format!("`#{text}`"),
        _ => format!("`{text}`"),
    };
    cx.report(Code::BadValue, found.span(), format!("`{subject}` takes {wanted}, not {shown}"))
}

/// With no value at all, it is true.
pub(crate) fn read_bool(cx: &mut Context, given: &Given, subject: &str) -> Option<bool> {
    let Some(&found) = given.arguments.first() else {
        if let Some(node) = given.node {
            cx.read_as(node.name(), Reading::Flag);
        }
        return Some(true);
    };
    cx.want(found.text(), || Wanted::Value { ty: lindwurm_program::Type::Bool, scope: Vec::new(), reader: None });
    if let (Some(value), 1) = (found.as_bool(), given.arguments.len()) {
        return Some(value);
    }
    let spelt = |value| if found.dialect() == Dialect::Kdl { format!("#{value}") } else { format!("{value}") };
    let error = mismatch(cx, given.arguments[given.arguments.len() - 1], subject, "a bool");
    match found.text().to_lowercase().as_str() {
        "true" | "yes" | "on" | "1" if given.arguments.len() == 1 => error.rewrite(spelt(true)),
        "false" | "no" | "off" | "0" if given.arguments.len() == 1 => error.rewrite(spelt(false)),
        _ => error.help(format!("write `{}` or `{}`", spelt(true), spelt(false))),
    };
    None
}

fn read_number(cx: &mut Context, found: Scalar, subject: &str, wanted: &str) -> Option<Number> {
    if let Some(number) = found.as_number() {
        if number.as_float().is_finite() {
            return Some(number);
        }
        cx.report(Code::OutOfRange, found.span(), format!("`{subject}` takes a finite number"));
        return None;
    }
    if let Form::Typed(notation) = found.form() {
        let error = mismatch(cx, found, subject, wanted);
        match (notation, Notation::shown_by(found.text())) {
            _ if Notation::decides(found.text()) => {
                error.note("nothing in this file tells whether that marks thousands or decimals");
                error.help("write it with no mark for thousands, and with two or four decimals")
            }
            (Notation::Comma, Some(_)) => error.help("this file's other numbers have a decimal comma"),
            (_, Some(_)) => error.help("this file's numbers have a decimal point"),
            _ => error,
        };
        return None;
    }
    let (text, is_number) = (found.text(), |text: &String| text.parse::<f64>().is_ok_and(f64::is_finite));
    let is_thousands = text.rsplit_once(',').is_some_and(|(whole, end)| end.len() == 3 && whole != "0");
    let guesses = [text.trim_end_matches(',').to_owned(), text.replacen(',', ".", 1), text.replace('−', "-")];
    let error = mismatch(cx, found, subject, wanted);
    match guesses.into_iter().find(is_number) {
        Some(guess) if is_thousands => _ = error.help(format!("write `{guess}` or `{}`", text.replace(',', ""))),
        Some(guess) => _ = error.rewrite(guess),
        None if found.form() == Form::Quoted && text.contains(['*', '+', '(', '/']) => {
            _ = error.help("to compute a field, `bind` it");
        }
        None if text.split_whitespace().count() > 1 => _ = error.help("write the numbers without quotes"),
        None => {}
    }
    None
}

pub(crate) fn read_float(cx: &mut Context, found: Scalar, subject: &str) -> Option<f64> {
    read_number(cx, found, subject, "a float").map(Number::as_float)
}

pub(super) fn read_int(cx: &mut Context, found: Scalar, subject: &str) -> Option<i64> {
    match read_number(cx, found, subject, "an int")? {
        Number::Int(value) if let Ok(value) = i64::try_from(value) => return Some(value),
        Number::Float(value) if value.abs() < 1e15 => {
            let error = mismatch(cx, found, subject, "an int");
            if value.fract() == 0.0 {
                error.rewrite(format!("{value}"));
            }
        }
        _ => _ = cx.report(Code::OutOfRange, found.span(), "this number is too large for an int, which has 64 bits"),
    }
    None
}

/// A string. KDL's numbers serve as their own text, so `title 2048` reads as it looks.
pub(super) fn read_text<'t>(cx: &mut Context, found: Scalar<'t>, subject: &str) -> Option<&'t str> {
    if matches!(found.form(), Form::Bool | Form::Null) {
        mismatch(cx, found, subject, "a string").help(format!("write `\"{}\"` if that is the text", found.text()));
        return None;
    }
    cx.read_as(found, Reading::Text);
    Some(found.text())
}

/// `#rgb`, `#rgba`, `#rrggbb` or `#rrggbbaa`.
pub(crate) fn hex_color(text: &str) -> Option<[f32; 4]> {
    let digits: Vec<u32> = text.strip_prefix('#')?.chars().map(|digit| digit.to_digit(16)).collect::<Option<_>>()?;
    let channels: Vec<u32> = match digits.len() {
        3 | 4 => digits.iter().map(|digit| digit * 17).collect(),
        6 | 8 => digits.chunks(2).map(|pair| pair[0] * 16 + pair[1]).collect(),
        _ => return None,
    };
    Some([0, 1, 2, 3].map(|channel| channels.get(channel).map_or(1.0, |&value| value as f32 / 255.0)))
}
