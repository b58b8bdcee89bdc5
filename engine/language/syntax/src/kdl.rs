//! A recovering parser for KDL 2.

mod chars;
mod strings;
mod values;
mod version_1;

use lindwurm_base::{Anchor, Code, Span};

pub(crate) use self::chars::{is_newline, is_space};
pub use self::values::spell;
use crate::blocks::{self, Blocks};
use crate::builder::Builder;
use crate::tree::{ScalarData, Shape};
use crate::{Dialect, Document, Form};

pub(crate) fn parse(source: &str, anchor: Anchor) -> Document {
    let document = blocks::parse(source, Dialect::Kdl, anchor, read);
    if document.diagnostics.is_empty() { document } else { version_1::parse(source, anchor).unwrap_or(document) }
}

fn read(source: &str, builder: &mut Builder, blocks: &mut Blocks) {
    if let Some((at, letter)) = source.char_indices().find(|&(_, letter)| chars::is_forbidden(letter)) {
        let code = letter as u32;
        builder
            .give_up(
                Code::Syntax,
                Span::new(at, at + letter.len_utf8()),
                format!("KDL forbids the invisible character U+{code:04X}"),
            )
            .help(format!("remove it, or write `\\u{{{code:x}}}` inside a string"));
        return;
    }
    Parser { source, at: 0, builder, blocks, arguments: Vec::new(), properties: Vec::new() }.nodes();
}

struct Parser<'a> {
    source: &'a str,
    at: usize,
    builder: &'a mut Builder,
    blocks: &'a mut Blocks,
    arguments: Vec<ScalarData>,
    properties: Vec<(ScalarData, ScalarData)>,
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text);
        self.at += if found { text.len() } else { 0 };
        found
    }

    fn eat_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|letter| !wanted(letter)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    fn eat_newline(&mut self) -> bool {
        let length = chars::newline_length(self.rest());
        self.at += length;
        length > 0
    }

    fn since(&self, start: usize) -> Span {
        Span::new(start, self.at)
    }

    fn next_char_span(&self) -> Span {
        Span::new(self.at, self.at + self.peek().map_or(0, char::len_utf8))
    }

    fn skip_block_comment(&mut self) {
        let start = self.at;
        match crate::pieces::block_comment_length(self.rest(), Dialect::Kdl) {
            Some(length) => self.at += length,
            None => {
                self.builder
                    .give_up(Code::Syntax, Span::new(start, start + 2), "this comment is never closed")
                    .help("end it with `*/`");
                self.at = self.source.len();
            }
        }
    }

    fn skip_blanks(&mut self) {
        self.eat_while(is_space);
        while self.rest().starts_with("/*") {
            self.skip_block_comment();
            self.eat_while(is_space);
        }
    }

    fn skip_line_comment(&mut self) -> bool {
        let found = self.eat("//");
        if found {
            self.eat_while(|letter| !is_newline(letter));
        }
        found
    }

    /// Skips what may stand between a node's entries, and says whether there was any.
    fn skip_node_space(&mut self) -> bool {
        let start = self.at;
        loop {
            self.skip_blanks();
            let backslash = self.at;
            if !self.eat("\\") {
                return self.at > start;
            }
            self.skip_blanks();
            self.skip_line_comment();
            if !self.eat_newline() && self.peek().is_some() {
                self.at = backslash;
                return self.at > start;
            }
        }
    }

    fn skip_line_space(&mut self) {
        while self.skip_node_space() || self.skip_line_comment() || self.eat_newline() {}
    }

    fn at_node_end(&self) -> bool {
        self.peek().is_none_or(|letter| is_newline(letter) || matches!(letter, ';' | '}'))
            || self.rest().starts_with("//")
    }

    /// Reads nodes to the end of the current block, or of the file.
    fn nodes(&mut self) {
        loop {
            self.skip_line_space();
            if let Some(after) = self.blocks.leave_at(self.source, self.at) {
                self.at = after;
                return;
            }
            if self.builder.has_given_up() {
                return;
            }
            match self.peek() {
                None => return,
                Some('}') => {
                    self.blocks.stray_brace(self.at, self.builder);
                    self.at += 1;
                }
                Some(';') => {
                    let span = self.next_char_span();
                    self.builder
                        .error(span, "this `;` ends nothing")
                        .help("remove it; comments in KDL start with `//`");
                    self.at += 1;
                }
                Some(_) => self.maybe_slashdashed(Self::node),
            }
            if self.blocks.is_top_level() {
                self.builder.finish_item();
            }
        }
    }

    /// Reads something, and forgets it again if `/-` stands before it.
    fn maybe_slashdashed(&mut self, read: impl FnOnce(&mut Self) -> usize) {
        let start = self.at;
        if !self.eat("/-") {
            read(self);
            return;
        }
        self.skip_line_space();
        if self.at_node_end() {
            self.builder.error(Span::new(start, start + 2), "nothing follows this `/-`");
            return;
        }
        let (mark, earlier) = (self.builder.mark(), self.builder.document.slashdashed.len());
        let end = read(self);
        self.builder.roll_back(mark);
        self.builder.document.slashdashed.truncate(earlier);
        self.builder.document.slashdashed.push(Span::new(start, end));
    }

    /// What follows the `/-` at the cursor, or else the cursor itself.
    fn peek_past_slashdash(&mut self) -> Option<char> {
        let (start, errors) = (self.at, self.builder.error_count());
        if self.eat("/-") {
            self.skip_line_space();
        }
        let next = self.peek();
        self.at = start;
        self.builder.document.diagnostics.truncate(errors);
        next
    }

    /// Reads a node and gives its end.
    fn node(&mut self) -> usize {
        let (start, errors) = (self.at, self.builder.error_count());
        if self.peek() == Some('{') {
            let span = self.next_char_span();
            self.builder
                .error(span, "this `{` belongs to no node")
                .help("in KDL a `{` stands on the same line as its node");
            self.builder.document.garbled = true;
            return self.forgotten(|parser| parser.block(start));
        }
        self.type_annotation();
        let Some(name) = self.value() else { return self.at };
        if !matches!(name.form, Form::Bare | Form::Quoted) && self.builder.error_count() == errors {
            let text = &self.source[name.span.range()];
            self.builder.error(name.span, "a node's name must be a word or a string").rewrite(format!("\"{text}\""));
        }
        let head = self.rest().trim_start_matches(' ').trim_start_matches("fn ");
        if matches!(&self.source[name.span.range()], "fn" | "override")
            && head.trim_start_matches(|letter: char| letter.is_alphanumeric() || letter == '_').starts_with('(')
            && !head.starts_with('(')
        {
            self.builder
                .give_up(Code::Syntax, name.span, "a function is script, not markup")
                .help("put it in a `script` string, or a `.wurm` file");
            return self.at;
        }
        let name_is_broken = self.builder.error_count() > errors;
        let mut end = self.entries(errors).max(name.span.end as usize);
        let broken = self.builder.error_count() > errors;
        self.builder.document.diagnostics.truncate(errors + 1);
        if name_is_broken && self.at_node_end() {
            self.eat(";");
            return end;
        }
        let node = self.builder.open(name, &self.arguments, broken);
        for &(key, value) in &self.properties {
            self.builder.property(key, value, broken);
        }
        let mut shape = Shape::Plain;
        while !self.at_node_end() && !self.builder.has_given_up() {
            let switched_off = self.rest().starts_with("/-");
            if self.peek_past_slashdash() != Some('{') || shape == Shape::Block && !switched_off {
                let span = self.next_char_span();
                self.builder.error(span, "a node ends with its block").help("put a `;` or a line break before this");
                break;
            }
            self.maybe_slashdashed(|parser| parser.block(start));
            if !switched_off {
                shape = Shape::Block;
                end = self.at;
            }
            if !self.source[..self.at].ends_with('}') {
                break;
            }
            self.skip_node_space();
        }
        self.eat(";");
        self.builder.close(node, shape, end);
        end
    }

    fn forgotten(&mut self, read: impl FnOnce(&mut Self) -> usize) -> usize {
        let mark = self.builder.mark();
        let end = read(self);
        self.builder.roll_back(mark);
        end
    }

    fn block(&mut self, node: usize) -> usize {
        let entered = self.blocks.enter(self.source, node, self.at, self.builder);
        self.at += 1;
        if entered {
            self.nodes();
        }
        self.at
    }

    /// Reads arguments and properties up to the node's block or end, and gives the end of the last.
    fn entries(&mut self, errors: usize) -> usize {
        self.arguments.clear();
        self.properties.clear();
        let mut end = 0;
        loop {
            let spaced = self.skip_node_space();
            if self.at_node_end() || self.peek_past_slashdash() == Some('{') {
                return end;
            }
            let (start, switched_off) = (self.at, self.rest().starts_with("/-"));
            self.maybe_slashdashed(|parser| {
                match parser.entry() {
                    Some((Some(key), value)) if !switched_off => parser.properties.push((key, value)),
                    Some((None, value)) if !switched_off => parser.arguments.push(value),
                    _ => {}
                }
                parser.at
            });
            if !switched_off {
                end = self.at;
                if !spaced {
                    self.builder
                        .error(Span::new(start, end), "a space is missing before this")
                        .help("inside a string, write a quote as `\\\"`, or use `'single quotes'` in code");
                }
            }
            // One line gives one error.
            self.builder.document.diagnostics.truncate(errors + 1);
        }
    }

    fn entry(&mut self) -> Option<(Option<ScalarData>, ScalarData)> {
        let annotated = self.type_annotation();
        let first = self.value()?;
        let after = self.at;
        self.skip_node_space();
        if !self.eat("=") {
            self.at = after;
            return Some((None, first));
        }
        if annotated || !matches!(first.form, Form::Bare | Form::Quoted) {
            self.builder.error(first.span, "a property's name must be a word or a string");
        }
        self.skip_node_space();
        self.type_annotation();
        Some((Some(first), self.value()?))
    }

    /// Skips a `(type)`, which means nothing to Lindwurm.
    fn type_annotation(&mut self) -> bool {
        let start = self.at;
        if !self.eat("(") {
            return false;
        }
        self.skip_node_space();
        let (mark, errors) = (self.builder.mark(), self.builder.error_count());
        let named =
            self.peek() != Some(')') && self.value().is_some_and(|name| matches!(name.form, Form::Bare | Form::Quoted));
        self.builder.roll_back(mark);
        self.skip_node_space();
        if !(self.eat(")") && named) || self.builder.error_count() > errors {
            self.builder.document.diagnostics.truncate(errors);
            let span = self.since(start);
            self.builder
                .error(span, "parentheses mean a type annotation in KDL")
                .help("write values without them, and code in quotes");
        }
        self.skip_node_space();
        true
    }
}
