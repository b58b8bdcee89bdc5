//! Rich text. Writers put tags in square brackets, and [`marked`] turns those into control characters, which nobody can
//! type. So any other string is plain text, whatever brackets it has.

use crate::words::{one_of, shortened};

/// Around a tag.
const MARKS: [char; 2] = ['\u{1}', '\u{2}'];
/// For the brackets of a value, until the text around it has been marked.
const ESCAPED: [char; 2] = ['\u{3}', '\u{4}'];
/// Before a value, so that it cannot name a tag between the writer's brackets.
pub const VALUE: char = '\u{e}';
const LONGEST_TAG: usize = 1000;

pub const TAGS: [&str; 9] = ["b", "i", "u", "s", "color", "size", "icon", "link", "tip"];

const COLORS: [(&str, u32); 11] = [
    ("white", 0xffffff),
    ("gray", 0x9a9a9a),
    ("black", 0x000000),
    ("red", 0xf0483c),
    ("orange", 0xff9a2e),
    ("yellow", 0xffd93b),
    ("green", 0x4cc464),
    ("cyan", 0x3cd6e6),
    ("blue", 0x4f8cff),
    ("purple", 0xb070f0),
    ("pink", 0xff7ab8),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ink {
    Color([u8; 4]),
    Accent,
    Muted,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tag<'a> {
    Bold,
    Italic,
    Underline,
    Strike,
    Color(Ink),
    Size(f32),
    /// A multiple of the size around it.
    Scale(f32),
    Icon(&'a str),
    Link(&'a str),
    Tip(&'a str),
    /// Of the tag with this name, or with none of the latest.
    End(&'a str),
}

fn ink(written: &str) -> Option<Ink> {
    let named = COLORS.iter().find(|(name, _)| *name == written).map(|(_, color)| color << 8 | 0xff);
    let digits = || {
        let digits = written.strip_prefix('#').filter(|all| all.bytes().all(|digit| digit.is_ascii_hexdigit()))?;
        let whole = match digits.len() {
            3 | 4 => digits.chars().flat_map(|digit| [digit; 2]).collect(),
            6 | 8 => digits.to_owned(),
            _ => return None,
        };
        u32::from_str_radix(&format!("{whole:f<8}"), 16).ok()
    };
    match written {
        "accent" => Some(Ink::Accent),
        "muted" => Some(Ink::Muted),
        _ => named.or_else(digits).map(|color| Ink::Color(color.to_be_bytes())),
    }
}

impl<'a> Tag<'a> {
    /// From what stands between the brackets, or else why that is no tag.
    pub fn read(inside: &'a str) -> Result<Self, String> {
        let (name, value) = inside.split_once('=').map_or((inside, None), |(name, value)| (name, Some(value)));
        let value = value.map(|value| value.trim().trim_matches('"')).filter(|value| !value.is_empty());
        let number = |text: &str| text.parse().ok().filter(|number: &f32| (1.0..=1000.0).contains(number));
        Ok(match (name.trim(), value) {
            ("b", None) => Self::Bold,
            ("i", None) => Self::Italic,
            ("u", None) => Self::Underline,
            ("s", None) => Self::Strike,
            ("color", Some(value)) => Self::Color(ink(value).ok_or_else(|| {
                let names = one_of(["#ff8800", "accent", "muted"].into_iter().chain(COLORS.map(|(name, _)| name)));
                format!("`{}` is no colour; expected {names}", shortened(value))
            })?),
            ("size", Some(value)) => match value.strip_suffix('%') {
                Some(percent) => number(percent).map(|percent| Self::Scale(percent / 100.0)),
                None => number(value).map(Self::Size),
            }
            .ok_or_else(|| format!("a size is from 1 to 1000, perhaps with `%`, and not `{}`", shortened(value)))?,
            ("icon", Some(value)) => Self::Icon(value.trim_end_matches([' ', '/'])),
            ("link", Some(value)) => Self::Link(value),
            ("tip", Some(value)) => Self::Tip(value),
            (end, None) if let Some(name) = end.strip_prefix('/').filter(|it| it.is_empty() || TAGS.contains(it)) => {
                Self::End(name)
            }
            (name, None) if TAGS.contains(&name) => {
                return Err(format!("`[{name}]` needs a value, as in `[{name}=…]`"));
            }
            (name, Some(_)) if TAGS.contains(&name) => return Err(format!("`[{name}]` takes no value")),
            (name, _) => return Err(format!("there is no tag `[{}]`; expected {}", shortened(name), one_of(TAGS))),
        })
    }

    pub fn name(self) -> &'a str {
        match self {
            Self::Bold => "b",
            Self::Italic => "i",
            Self::Underline => "u",
            Self::Strike => "s",
            Self::Color(_) => "color",
            Self::Size(_) | Self::Scale(_) => "size",
            Self::Icon(_) => "icon",
            Self::Link(_) => "link",
            Self::Tip(_) => "tip",
            Self::End(name) => name,
        }
    }
}

/// Text as it was written, in runs that each end in what stands between two brackets, if anything does.
pub fn written_tags(mut rest: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    std::iter::from_fn(move || {
        let Some((before, after)) = rest.split_once('[') else {
            return Some((std::mem::take(&mut rest), None)).filter(|(text, _)| !text.is_empty());
        };
        let end = after.bytes().take(LONGEST_TAG).position(|byte| matches!(byte, b'[' | b']'));
        if let Some(end) = end.filter(|&end| after.as_bytes()[end] == b']') {
            rest = &after[end + 1..];
            return Some((before, Some(&after[..end])));
        }
        let with_bracket = &rest[..=before.len()];
        rest = after.strip_prefix('[').unwrap_or(after);
        Some((with_bracket, None))
    })
}

/// `[[` is a plain bracket, and what is no tag stays as it is written.
pub fn marked(written: &str) -> String {
    let mut text = String::with_capacity(written.len());
    for (before, inside) in written_tags(written) {
        text += before;
        let Some(inside) = inside.map(plain) else { continue };
        let is_named_by_a_value = inside.split('=').next().is_some_and(|name| name.contains(VALUE));
        let is_a_tag = !is_named_by_a_value && Tag::read(&inside.replace(VALUE, "")).is_ok();
        let [open, close] = if is_a_tag { MARKS } else { ['[', ']'] };
        text += &format!("{open}{inside}{close}");
    }
    text.replace(VALUE, "").replace(ESCAPED[0], "[").replace(ESCAPED[1], "]")
}

/// A value that [`marked`] leaves as it is, wherever it is put.
pub fn escaped(value: &str) -> String {
    let hidden = |letter| ['[', ']'].iter().position(|&it| it == letter).map_or(letter, |at| ESCAPED[at]);
    value.chars().map(hidden).collect()
}

pub fn has_marks(text: &str) -> bool {
    text.contains(MARKS[0])
}

/// Marked text, in runs that each follow a tag, but for the first.
pub fn runs(text: &str) -> impl Iterator<Item = (Option<Tag<'_>>, &str)> {
    text.split(MARKS[0]).enumerate().map(|(number, run)| match run.split_once(MARKS[1]) {
        Some((inside, after)) if number > 0 => {
            (Some(inside).filter(|it| it.len() < LONGEST_TAG).and_then(|it| Tag::read(it).ok()), after)
        }
        _ => (None, run),
    })
}

/// Marked text without its tags.
pub fn plain(text: &str) -> String {
    runs(text).map(|(_, run)| run).collect()
}

/// Stands for a value in a text that is only being checked.
pub const SOME_VALUE: &str = "{}";

/// The first thing that is wrong with a written text's tags. A tag that takes a value from outside passes.
pub fn check(written: &str) -> Result<(), String> {
    let mut open = Vec::new();
    for inside in written_tags(written).filter_map(|(_, inside)| inside) {
        let named = inside.split_once('=').filter(|(_, value)| value.contains('{')).map(|(name, _)| name.trim());
        match (named.filter(|name| TAGS[4..].contains(name)), Tag::read(inside)) {
            (Some("icon"), _) | (_, Ok(Tag::Icon(_))) => {}
            (Some(name), _) => open.push(name),
            (None, Ok(Tag::End(name))) => {
                let begun = open.iter().rposition(|&own| name.is_empty() || own == name);
                open.remove(begun.ok_or_else(|| format!("`[/{name}]` ends nothing that has begun"))?);
            }
            (None, tag) => open.push(tag?.name()),
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_written_tags_are_tags() {
        let name = escaped("[b]x[/b]]");
        let text = marked(&format!("[[1] [nope] [link={name}][color=#f80]{name}[/] ["));
        assert_eq!(plain(&text), "[1] [nope] [b]x[/b]] [");
        let tags: Vec<_> = runs(&text).filter_map(|(tag, _)| tag).collect();
        assert_eq!(tags, [Tag::Link("[b]x[/b]]"), Tag::Color(Ink::Color([255, 136, 0, 255])), Tag::End("")]);
        assert_eq!(marked(&text.replace(['[', ']'], "")), text.replace(['[', ']'], ""));
    }

    #[test]
    fn a_value_names_no_tag() {
        assert_eq!(marked(&format!("[{VALUE}size=900] [{VALUE}b]")), "[size=900] [b]");
    }

    #[test]
    fn mistakes_are_named() {
        assert_eq!(check("[b]a[color={0}]b[/color][/b] [icon=coin] [[x]"), Ok(()));
        for (text, why) in [("[bold]", "no tag `[bold]`"), ("a[/i]", "ends nothing"), ("[color=rde]", "no colour")] {
            assert!(check(text).is_err_and(|message| message.contains(why)), "{text}");
        }
    }
}
