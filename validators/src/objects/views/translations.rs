//! The tags and the placeholders of texts.

use std::collections::BTreeSet;

use lindwurm_base::rich::{self, Tag};
use lindwurm_base::words::{all_of, shortened};
use lindwurm_base::{Code, Diagnostic, Name, Place, native};
use lindwurm_program::Program;

/// Each short word in braces, since a slip such as `{O}` is meant as a placeholder too.
fn placeholders(text: &str) -> BTreeSet<&str> {
    let starts = text.match_indices('{').map(|(at, _)| at).filter(|&at| !text[..at].ends_with('\\'));
    starts.filter_map(|at| Some(&text[at..=at + text[at..].bytes().take(12).position(|byte| byte == b'}')?])).collect()
}

/// A plural's form may leave out the count.
pub(super) fn wrong_placeholder(key: &str, source: &str, text: &str, is_plural: bool) -> Option<String> {
    let (mut wanted, mut given) = (placeholders(source), placeholders(text));
    if is_plural {
        wanted.insert("{0}");
        given.insert("{0}");
    }
    let (lacking, extra): (Vec<_>, Vec<_>) = (wanted.difference(&given).collect(), given.difference(&wanted).collect());
    let what = match (lacking.is_empty(), extra.is_empty()) {
        (true, true) => return None,
        (false, true) => format!("lacks {}", all_of(lacking)),
        (true, false) => format!("has {}, which the original has not", all_of(extra)),
        (false, false) => format!("has {} where the original has {}", all_of(extra), all_of(lacking)),
    };
    Some(format!("the text for `{}` {what}", shortened(key)))
}

pub(super) fn has_tags(text: &str) -> bool {
    rich::has_marks(&rich::marked(text))
}

pub(super) fn unknown_icon(program: &Program, text: &str, place: impl FnOnce() -> Place) -> Option<Diagnostic> {
    let is_icon = |name| program.object(name).is_some_and(|object| program.is_a(object.class.key, native!("Icon")));
    let name = rich::written_tags(text).find_map(|(_, inside)| match Tag::read(inside?) {
        Ok(Tag::Icon(name)) if !name.contains('{') && !Name::existing(name).is_some_and(is_icon) => Some(name),
        _ => None,
    })?;
    let mut warning = Diagnostic::new(Code::BadTag, place(), format!("there is no Icon `{}`", shortened(name)));
    warning.help("declare it as in `Icon coin { file \"coin.png\" }`");
    Some(warning)
}

pub(super) fn bad_tag(program: &Program, text: &str, place: impl FnOnce() -> Place) -> Option<Diagnostic> {
    let Err(why) = rich::check(text) else { return unknown_icon(program, text, place) };
    let mut warning = Diagnostic::new(Code::BadTag, place(), why);
    warning.help("write `[[` for a plain bracket");
    Some(warning)
}

/// A tag in a translated line of dialogue that is neither the engine's, nor Yarn's, nor in the original.
pub(super) fn foreign_tag(source: &str, text: &str, place: impl FnOnce() -> Place) -> Option<Diagnostic> {
    let is_yarns =
        |inside: &str| ["select", "plural", "ordinal", "nomarkup", "/"].iter().any(|it| inside.starts_with(it));
    let text = text.replace("\\[", "");
    let tags = rich::written_tags(&text).filter_map(|(_, inside)| inside);
    let mut judged = tags.filter(|&it| !is_yarns(it) && !it.contains('{') && !source.contains(&format!("[{it}]")));
    let mut warning = Diagnostic::new(Code::BadTag, place(), judged.find_map(|inside| Tag::read(inside).err())?);
    warning.help("it is left out when the line is shown; write `\\[` for a plain bracket");
    Some(warning)
}
