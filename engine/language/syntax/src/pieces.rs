//! Cuts well-formed markup into pieces without understanding it, for the formatter and the converter.

use crate::{Dialect, Document, kdl, xlml};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Grammar {
    Kdl1,
    Kdl2,
    Xlml,
}

impl Grammar {
    pub fn of(dialect: Dialect, document: &Document) -> Self {
        match dialect {
            Dialect::Kdl if document.is_kdl_1 => Self::Kdl1,
            Dialect::Kdl => Self::Kdl2,
            Dialect::Xlml => Self::Xlml,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Space,
    Newline,
    Comment,
    Open,
    Close,
    Semicolon,
    String,
    /// A string whose lines can be indented together without changing it.
    LongString,
    Word,
}

#[derive(Clone, Copy)]
pub(crate) struct Piece<'s> {
    pub kind: Kind,
    pub start: usize,
    pub text: &'s str,
}

pub(crate) fn pieces(source: &str, grammar: Grammar) -> impl Iterator<Item = Piece<'_>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let (kind, length) = next_piece(&source[at..], grammar)?;
        let piece = Piece { kind, start: at, text: &source[at..at + length] };
        at += length;
        Some(piece)
    })
}

fn next_piece(rest: &str, grammar: Grammar) -> Option<(Kind, usize)> {
    let first = rest.chars().next()?;
    let is_xlml = grammar == Grammar::Xlml;
    let is_newline = |letter| if is_xlml { matches!(letter, '\n' | '\r') } else { kdl::is_newline(letter) };
    let is_space = |letter: char| letter.is_whitespace() && !is_newline(letter);
    let until = |stop: &dyn Fn(char) -> bool| rest.find(stop).unwrap_or(rest.len());
    Some(match first {
        '{' => (Kind::Open, 1),
        '}' => (Kind::Close, 1),
        _ if rest.starts_with("\r\n") => (Kind::Newline, 2),
        _ if is_newline(first) => (Kind::Newline, first.len_utf8()),
        _ if is_space(first) => (Kind::Space, until(&|letter| !is_space(letter))),
        _ if rest.starts_with("//") || is_xlml && first == ';' => (Kind::Comment, until(&is_newline)),
        ';' => (Kind::Semicolon, 1),
        _ if rest.starts_with("/*") => {
            let dialect = if is_xlml { Dialect::Xlml } else { Dialect::Kdl };
            (Kind::Comment, block_comment_length(rest, dialect).unwrap_or(rest.len()))
        }
        _ => string(rest, grammar).unwrap_or_else(|| {
            let stops: &[char] = if is_xlml { &['(', ')'] } else { &['=', '(', ')'] };
            let length = if rest.starts_with("/-") && !is_xlml { 2 } else { xlml::word_length(rest, stops) };
            (Kind::Word, length.max(first.len_utf8()))
        }),
    })
}

fn string(rest: &str, grammar: Grammar) -> Option<(Kind, usize)> {
    let up_to = |from: usize, closer: &str| rest[from..].find(closer).map_or(rest.len(), |at| from + at + closer.len());
    if grammar == Grammar::Xlml && rest.starts_with("##") {
        return Some((Kind::LongString, up_to(2, "##")));
    }
    let raw_mark = usize::from(grammar == Grammar::Kdl1 && rest.starts_with('r'));
    let hashes = if grammar == Grammar::Xlml { 0 } else { rest[raw_mark..].bytes().take_while(|&b| b == b'#').count() };
    let quoted = &rest[raw_mark + hashes..];
    let (kind, quotes) = if quoted.starts_with("\"\"\"") && grammar == Grammar::Kdl2 {
        (Kind::LongString, "\"\"\"")
    } else {
        (Kind::String, quoted.starts_with('"').then_some("\"")?)
    };
    let mut at = raw_mark + hashes + quotes.len();
    if raw_mark + hashes > 0 {
        return Some((kind, up_to(at, &format!("{quotes}{}", "#".repeat(hashes)))));
    }
    let bytes = rest.as_bytes();
    while at < bytes.len() && !bytes[at..].starts_with(quotes.as_bytes()) {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    Some((kind, (at + quotes.len()).min(rest.len())))
}

/// The length of the `/* comment */` that `text` starts with. KDL's comments nest.
pub(crate) fn block_comment_length(text: &str, dialect: Dialect) -> Option<usize> {
    let (bytes, mut at, mut depth) = (text.as_bytes(), 2, 1usize);
    while depth > 0 {
        (at, depth) = match bytes.get(at..at + 2)? {
            b"*/" => (at + 2, depth - 1),
            b"/*" if dialect == Dialect::Kdl => (at + 2, depth + 1),
            _ => (at + 1, depth),
        };
    }
    Some(at)
}
