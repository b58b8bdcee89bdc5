//! Turns a line of dialogue, as it is written or translated, into its speaker and its rich text.

use lindwurm_base::rich::{self, Tag};
use lindwurm_vm::{Fault, Outcome, Text};

use super::natives::format;

const LONGEST: usize = 16 << 10;
/// These stand for `{`, `}` and `:` while those still mean something.
const HIDDEN: [(char, char); 3] = [('{', '\u{5}'), ('}', '\u{6}'), (':', '\u{7}')];

fn hidden(text: &str) -> String {
    let hide = |letter| HIDDEN.iter().find(|(shown, _)| *shown == letter).map_or(letter, |&(_, hidden)| hidden);
    rich::escaped(text).chars().map(hide).collect()
}

fn without_backslashes(written: &str) -> String {
    let (mut text, mut letters) = (String::new(), written.chars());
    while let Some(letter) = letters.next() {
        match (letter == '\\').then(|| letters.next()).flatten() {
            Some('n') => text.push('\n'),
            Some('"') => text += "\\\"",
            Some(next) => text += &hidden(next.encode_utf8(&mut [0; 4])),
            None => text.push(letter),
        }
    }
    text
}

/// The `key=value` pairs of a tag, whose values may stand in quotes.
fn properties(mut rest: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let (key, after) = rest.split_once('=')?;
        let value;
        (value, rest) = match after.trim_start().strip_prefix('"') {
            Some(quoted) => {
                let end = quoted.match_indices('"').find(|&(at, _)| !quoted[..at].ends_with('\\'))?.0;
                (&quoted[..end], &quoted[end + 1..])
            }
            None => after.trim_start().split_once([' ', '/']).unwrap_or((after, "")),
        };
        Some((key.trim(), value))
    })
}

/// `select`, `plural` and `ordinal`. `form` is the plural category of the language for a count.
fn chosen(kind: &str, rest: &str, values: &[Text], form: &dyn Fn(i64) -> &'static str) -> Outcome<String> {
    let of = |wanted: &str| properties(rest).find(|(key, _)| *key == wanted).map(|(_, value)| value);
    let written = of("value").unwrap_or("");
    let value = format(written, values)?;
    let case = match (kind, value.parse::<i64>()) {
        ("select", _) => &value,
        ("plural", Ok(count)) => form(count),
        ("ordinal", Ok(count)) if count % 100 / 10 != 1 => {
            ["other", "one", "two", "few"].get((count % 10) as usize).unwrap_or(&"other")
        }
        _ => "other",
    };
    Ok(of(case).or(of("other")).or(of("many")).unwrap_or("%").replace('%', written))
}

pub(super) fn engine_speaker_and_text(
    written: &str,
    values: &[Text],
    form: &dyn Fn(i64) -> &'static str,
) -> Outcome<[String; 2]> {
    if written.len().max(values.iter().map(|value| value.as_str().len()).sum()) > LONGEST {
        return Err(Fault::new(std::format!("a line of dialogue has at most {LONGEST} bytes, and so have its values")));
    }
    let (written, mut template, mut is_verbatim) = (without_backslashes(written), String::new(), false);
    for (before, inside) in rich::written_tags(&written) {
        template += &if is_verbatim { rich::escaped(before) } else { before.to_owned() };
        match inside.map(|inside| (inside, inside.split_once(' ').unwrap_or((inside, "")))) {
            Some(("nomarkup" | "/nomarkup", _)) => is_verbatim = inside == Some("nomarkup"),
            Some((inside, _)) if is_verbatim => template += &rich::escaped(&std::format!("[{inside}]")),
            Some((_, (kind @ ("select" | "plural" | "ordinal"), rest))) => {
                template += &chosen(kind, rest, values, form)?;
            }
            Some((inside, _)) if inside.contains('{') || Tag::read(inside).is_ok() => {
                template += &std::format!("[{}]", inside.replace(':', "\u{7}"));
            }
            _ => {}
        }
    }
    let values: Vec<_> = values.iter().map(|value| std::format!("{}{}", rich::VALUE, hidden(value.as_str()))).collect();
    // A colon within a sentence, as in a time of day, names nobody.
    let (speaker, text) = template.split_once(": ").or(template.split_once('：')).unwrap_or(("", &template));
    let shown = |template: &str| {
        let filled = format(&template.trim().replace("\\\"", "\""), &values)?;
        Ok(rich::marked(
            &HIDDEN.iter().fold(filled, |text, &(shown, hidden)| text.replace(hidden, shown.encode_utf8(&mut [0; 4]))),
        ))
    };
    Ok([shown(speaker)?, shown(text)?])
}

/// The category of a count, by the number of its form among a language's. Gettext's forms have no names, but come in this order.
pub(super) fn plural_category(count: i64, forms: &[i64]) -> &'static str {
    let (count, known) = (count.unsigned_abs() as usize, forms.len());
    let at = if count >= known && known >= 100 { known - 100 + (count - known) % 100 } else { count };
    let names: &[_] = match forms.iter().max() {
        None => return if count == 1 { "one" } else { "other" },
        Some(0) => &["other"],
        Some(1) => &["one", "other"],
        Some(3) if forms.get(2) != forms.get(3) => &["one", "two", "few", "other"],
        Some(2 | 3) => &["one", "few", "many", "other"],
        Some(4) => &["one", "two", "few", "many", "other"],
        Some(_) => &["zero", "one", "two", "few", "many", "other"],
    };
    forms.get(at).and_then(|&form| names.get(form as usize)).unwrap_or(&"other")
}
