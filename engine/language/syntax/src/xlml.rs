//! A recovering parser for XLML.

use lindwurm_base::{Code, Span};

use crate::blocks::{Blocks, likely_string_end};
use crate::builder::Builder;
use crate::pieces::block_comment_length;
use crate::text::Cooked;
use crate::tree::{ScalarData, Shape};
use crate::{Dialect, Form};

pub(crate) fn read(source: &str, builder: &mut Builder, blocks: &mut Blocks) {
    Parser { source, at: 0, builder, blocks }.nodes();
}

fn is_newline(letter: char) -> bool {
    matches!(letter, '\n' | '\r')
}

/// The length of the bare word that `text` starts with. It also ends at any of `stops`.
pub(crate) fn word_length(text: &str, stops: &[char]) -> usize {
    let ends = |&(at, letter): &(usize, char)| {
        letter.is_whitespace()
            || matches!(letter, '{' | '}' | ';' | '"')
            || stops.contains(&letter)
            || letter == '/' && text[at + 1..].starts_with(['/', '*'])
    };
    text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)
}

struct Parser<'a> {
    source: &'a str,
    at: usize,
    builder: &'a mut Builder,
    blocks: &'a mut Blocks,
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    fn rest_of_line(&self) -> &'a str {
        self.rest().split(is_newline).next().unwrap_or("")
    }

    fn advance_to(&mut self, rest: &str) {
        self.at = self.source.len() - rest.len();
    }

    /// Skips blanks and comments, up to the end of the line.
    fn skip_blanks(&mut self) {
        loop {
            self.advance_to(
                self.rest().trim_start_matches(|letter: char| letter.is_whitespace() && !is_newline(letter)),
            );
            if self.rest().starts_with(';') || self.rest().starts_with("//") {
                self.at += self.rest_of_line().len();
            } else if !self.rest().starts_with("/*") {
                return;
            } else if let Some(length) = block_comment_length(self.rest(), Dialect::Xlml) {
                self.at += length;
            } else {
                self.never_closed("comment", "*/");
            }
        }
    }

    fn never_closed(&mut self, what: &str, closer: &str) {
        let span = Span::new(self.at, self.at + 2);
        self.builder
            .give_up(Code::Syntax, span, format!("this {what} is never closed"))
            .help(format!("end it with `{closer}`"));
        self.at = self.source.len();
    }

    fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.rest().starts_with(is_newline) {
            self.at += 1;
            self.skip_blanks();
        }
    }

    fn nodes(&mut self) {
        loop {
            self.skip_lines();
            if let Some(after) = self.blocks.leave_at(self.source, self.at) {
                self.at = after;
                return;
            }
            if self.builder.has_given_up() || self.rest().is_empty() {
                return;
            }
            if self.rest().starts_with('}') {
                self.blocks.stray_brace(self.at, self.builder);
                self.at += 1;
            } else {
                self.node();
            }
            if self.blocks.is_top_level() {
                self.builder.finish_item();
            }
        }
    }

    fn node(&mut self) {
        let (start, errors) = (self.at, self.builder.error_count());
        let name = self.value(&['(']);
        if self.at == start {
            let span = Span::new(start, start + 1);
            self.builder
                .error(span, "a section needs a name before this")
                .help("write it as `Name(\"parameter\") { … }`");
            self.builder.document.garbled = true;
        }
        let mut end = self.at;
        let mut arguments = Vec::new();
        self.skip_blanks();
        let is_section = self.rest().starts_with('(');
        if is_section {
            end = self.parameter(&mut arguments);
            self.skip_blanks();
        }
        while !self.rest().is_empty() && !self.rest().starts_with(['\n', '\r', '{', '}']) {
            arguments.push(self.value(&[]));
            end = self.at;
            self.skip_blanks();
            self.builder.document.diagnostics.truncate(errors + 1);
        }
        let node = self.builder.open(name, &arguments, self.builder.error_count() > errors);
        self.skip_lines();
        if !self.rest().starts_with('{') {
            return self.builder.close(node, Shape::Plain, end);
        }
        let entered = self.blocks.enter(self.source, start, self.at, self.builder);
        self.at += 1;
        if entered {
            self.nodes();
        }
        self.builder.close(node, Shape::Block, self.at);
    }

    /// Reads `(parameter)` and gives its end.
    fn parameter(&mut self, arguments: &mut Vec<ScalarData>) -> usize {
        let (open, errors) = (self.at, self.builder.error_count());
        self.at += 1;
        self.skip_blanks();
        while !self.rest().is_empty() && !self.rest().starts_with(['\n', '\r', '{', '}', ')']) {
            arguments.push(self.value(&[')']));
            self.skip_blanks();
        }
        if self.rest().starts_with(')') {
            self.at += 1;
        } else if self.builder.error_count() == errors {
            self.builder
                .error(Span::new(open, open + 1), "this `(` is never closed")
                .help("add a `)` after the parameter");
        }
        self.at
    }

    fn value(&mut self, stops: &[char]) -> ScalarData {
        let start = self.at;
        let cooked = if self.rest().starts_with("##") {
            self.long_text()
        } else if self.rest().starts_with('"') {
            self.quoted()
        } else {
            self.at += word_length(self.rest(), stops);
            return self.builder.scalar(&self.source[start..self.at], Span::new(start, self.at), Form::Bare);
        };
        self.builder.string(&cooked, Span::new(start, self.at))
    }

    fn quoted(&mut self) -> Cooked {
        let start = self.at;
        let mut cooked = Cooked::default();
        self.at += 1;
        while let Some(letter) = self.rest().chars().next().filter(|&letter| !is_newline(letter)) {
            let (meant, length) = match (letter, self.rest().as_bytes().get(1)) {
                ('"', _) => {
                    self.at += 1;
                    return cooked;
                }
                ('\\', Some(b'n')) => ('\n', 2),
                ('\\', Some(&escaped @ (b'"' | b'\\'))) => (escaped as char, 2),
                _ => (letter, letter.len_utf8()),
            };
            cooked.push_char(meant, self.at);
            self.at += length;
        }
        self.at = start + 1 + likely_string_end(&self.source[start + 1..self.at]);
        self.builder
            .error(Span::new(start, self.at), "this string is never closed")
            .help("end it with a straight `\"`; text of several lines goes between `##` marks");
        cooked
    }

    /// Reads `## text ##`, without the blanks around it and the indentation that its lines share.
    fn long_text(&mut self) -> Cooked {
        let mut cooked = Cooked::default();
        let Some(length) = self.rest()[2..].find("##") else {
            self.never_closed("text", "##");
            return cooked;
        };
        let content = &self.rest()[2..2 + length];
        let mut start = self.at + 2;
        self.at += length + 4;
        let mut lines = Vec::new();
        for line in content.split(is_newline) {
            if !(line.is_empty() && self.source[..start].ends_with('\r') && self.source[start..].starts_with('\n')) {
                lines.push((start, line));
            }
            start += line.len() + 1;
        }
        let blanks = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
        let shared =
            lines[1..].iter().filter(|(_, line)| blanks(line) < line.len()).map(|(_, line)| blanks(line)).min();
        let last = lines.len() - 1;
        let mut started = false;
        for (number, &(start, line)) in lines.iter().enumerate() {
            let is_blank = blanks(line) == line.len();
            if is_blank && (number == 0 || number == last) {
                continue;
            }
            if std::mem::replace(&mut started, true) {
                cooked.push("\n", start - 1);
            }
            let skip = if number == 0 || is_blank { blanks(line) } else { shared.unwrap_or(0) };
            let line = if number == last { line[skip..].trim_end_matches([' ', '\t']) } else { &line[skip..] };
            cooked.push(line, start + skip);
        }
        cooked
    }
}

/// A string as XLML writes it on one line: bare if it can be.
pub fn spell(text: &str) -> String {
    let is_plain = word_length(text, &['(', ')', '#']) == text.len() && !text.eq_ignore_ascii_case("null");
    if is_plain && !text.is_empty() { text.to_owned() } else { quote(text) }
}

pub(crate) fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}
