//! Writes a markup file in the other dialect, with its comments.

use std::collections::VecDeque;

use lindwurm_base::Span;
use lindwurm_base::words::{is_identifier, snake_case};
use rustc_hash::FxHashMap;

use crate::format::INDENT;
use crate::pieces::{Grammar, Kind, pieces};
use crate::{Dialect, Document, Form, Node, Number, Scalar, kdl, xlml};

/// The keywords whose first argument is a name, which XLML quotes by habit and KDL does not.
const NAMING: [&str; 6] = ["field", "on", "state", "goto", "bind", "remove"];

/// What the compiler took a value for. XLML does not say, and KDL must.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// A record that is written inside a value.
    Object,
    Text,
    Code,
    /// Of a node's name: it has no value and sets a bool.
    Flag,
    /// Of a node's name: it is a map's key or names a part, and must be spelt as it is.
    Exact,
}

/// By where each value starts in the file. One that has no entry is what it looks like.
pub type Readings = FxHashMap<u32, Reading>;

/// `source`, which parsed without errors as `document`, in the other dialect.
pub fn convert(from: Dialect, source: &str, document: &Document, readings: &Readings) -> String {
    let comments = comments(source, Grammar::of(from, document), &document.slashdashed);
    let mut writer = Writer { from, source, readings, comments, offset: 0, read_to: 0, out: String::new() };
    for item in &document.items {
        writer.offset = item.offset;
        writer.node(item.tree.root(), 0, false);
    }
    writer.comments_before(source.len(), 0);
    writer.out.trim_start().to_owned() + "\n"
}

fn comments(source: &str, grammar: Grammar, slashdashed: &[Span]) -> VecDeque<Span> {
    let written = pieces(source, grammar).filter(|piece| piece.kind == Kind::Comment);
    let mut all: Vec<Span> = written.map(|piece| Span::new(piece.start, piece.start + piece.text.len())).collect();
    all.extend(slashdashed);
    all.sort_unstable();
    all.dedup_by(|inner, outer| inner.end <= outer.end);
    all.into()
}

struct Writer<'a> {
    from: Dialect,
    source: &'a str,
    readings: &'a Readings,
    comments: VecDeque<Span>,
    /// Of the current top-level node.
    offset: u32,
    read_to: usize,
    out: String,
}

impl Writer<'_> {
    fn reading(&self, scalar: Scalar) -> Option<Reading> {
        self.readings.get(&(scalar.span().start + self.offset)).copied()
    }

    /// The line ends between what was last written and `at`, not counting those before a brace.
    fn line_ends_before(&self, at: usize) -> usize {
        let gap = self.source.get(self.read_to..at).unwrap_or("");
        gap[gap.trim_end().len()..].matches('\n').count()
    }

    fn new_line(&mut self, depth: usize, at: usize) {
        let blank_line = self.line_ends_before(at) > 1 && !self.out.ends_with('{');
        self.out += if blank_line { "\n\n" } else { "\n" };
        self.out += &INDENT.repeat(depth);
    }

    fn comments_before(&mut self, end: usize, depth: usize) {
        let mut line_is_open = true;
        while let Some(span) = self.comments.pop_front_if(|span| (span.start as usize) < end) {
            let written = &self.source[span.range()];
            let text = match written.strip_prefix("/*").and_then(|inner| inner.strip_suffix("*/")) {
                Some(inner) => inner,
                None => written.strip_prefix("//").or(written.strip_prefix(';')).unwrap_or(written),
            };
            for (number, line) in text.replace("\r\n", "\n").split(kdl::is_newline).enumerate() {
                let start = span.start as usize;
                if number > 0 {
                    self.new_line(depth, 0);
                } else if line_is_open && self.line_ends_before(start) == 0 {
                    self.out.push(' ');
                } else {
                    self.new_line(depth, start);
                }
                self.out += &format!("//{}{}", if line.starts_with("/-") { " " } else { "" }, line.trim_end());
            }
            self.read_to = self.read_to.max(span.end as usize);
            line_is_open = false;
        }
    }

    /// `in_value` is set below a field, where nothing is an object.
    fn node(&mut self, node: Node, depth: usize, in_value: bool) {
        let span = node.span().moved(self.offset);
        self.comments_before(span.start as usize, depth);
        self.new_line(depth, span.start as usize);
        self.read_to = node.head_span().moved(self.offset).end as usize;
        let in_value = in_value && self.reading(node.name()) != Some(Reading::Object);
        let is_object = node.is_object() && !in_value && node.object_class().is_some();
        let holds_members =
            is_object || !in_value && ["class", "patch", "state", "steps"].iter().any(|word| node.is(word));
        let mut children: Vec<Node> = node.children().collect();
        match self.from {
            Dialect::Kdl => self.xlml_head(node, depth, is_object, in_value, !children.is_empty()),
            Dialect::Xlml => self.kdl_head(node, depth, is_object, in_value, &mut children),
        }
        let named_inside = is_object && self.from == Dialect::Kdl && node.arguments().len() > 0;
        if !children.is_empty() || named_inside {
            self.out += " {";
            if named_inside {
                self.new_line(depth + 1, 0);
                self.out += "ID";
                self.arguments(node.arguments(), depth + 1);
            }
            for child in children {
                self.node(child, depth + 1, !holds_members && !node.name().text().contains('.'));
            }
            self.comments_before(span.end as usize, depth + 1);
            self.new_line(depth, 0);
            self.out.push('}');
        }
        self.read_to = self.read_to.max(span.end as usize);
    }

    fn xlml_head(&mut self, node: Node, depth: usize, is_object: bool, in_value: bool, has_children: bool) {
        let name = node.name().text();
        if is_object {
            self.out += &format!("Object({})", xlml::quote(name));
            return;
        }
        let respelt = pascal_case(name);
        let exact = self.reading(node.name()) == Some(Reading::Exact) || in_value && !node.is_property();
        self.out += &xlml::spell(if exact || snake_case(&respelt) != name { name } else { &respelt });
        let mut arguments = node.arguments();
        if has_children {
            let first =
                arguments.clone().next().filter(|first| !first.text().contains('\n') && first.form() != Form::Null);
            self.out +=
                &format!("({})", first.and_then(|_| arguments.next()).map_or(String::new(), |a| xlml::quote(a.text())));
        }
        self.arguments(arguments, depth);
    }

    fn kdl_head(&mut self, node: Node, depth: usize, is_object: bool, in_value: bool, children: &mut Vec<Node>) {
        if let Some(class) = node.object_class().filter(|_| is_object) {
            // In KDL only a capitalised node is an object; every legacy class also has such a name.
            let class = class
                .text()
                .strip_prefix("cl")
                .filter(|rest| rest.starts_with(char::is_uppercase))
                .map_or_else(|| class.text().to_owned(), |rest| format!("Cl{rest}"));
            self.out += &kdl::spell(&class);
            if let Some(name) = node.object_name() {
                self.out += &format!(" {}", kdl::spell(name.text()));
                children.retain(|child| !child.is("id"));
            }
            return;
        }
        let name = node.name().text();
        let exact =
            self.reading(node.name()) == Some(Reading::Exact) || name == "-" || in_value && self.readings.is_empty();
        self.out += &kdl::spell(&if exact { name.to_owned() } else { snake_case(name) });
        let mut arguments = node.arguments();
        if depth == 0 && !node.is("script") || !in_value && NAMING.iter().any(|keyword| node.is(keyword)) {
            self.out.extend(arguments.next().map(|name| format!(" {}", kdl::spell(name.text()))));
        }
        self.arguments(arguments, depth);
        if self.reading(node.name()) == Some(Reading::Flag) {
            self.out += " #true";
        }
    }

    fn arguments<'t>(&mut self, arguments: impl Iterator<Item = Scalar<'t>>, depth: usize) {
        for argument in arguments {
            let spelt = match self.from {
                Dialect::Kdl => xlml_value(argument, self.reading(argument), depth),
                Dialect::Xlml => kdl_value(argument, self.reading(argument), depth),
            };
            self.out += &format!(" {spelt}");
        }
    }
}

fn pascal_case(name: &str) -> String {
    let capitalised =
        |word: &str| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect::<String>();
    if is_identifier(name) { name.split('_').map(capitalised).collect() } else { name.to_owned() }
}

/// The lines of `text` indented, if a multi-line string would give them back exactly.
fn indented_lines(text: &str, depth: usize) -> Option<String> {
    let plain = |letter: char| letter == '\n' || letter == '\t' || kdl::spell(&letter.to_string()).contains(letter);
    let keeps = text.contains('\n')
        && text.chars().all(|letter| letter.is_ascii_graphic() || plain(letter))
        && text.split('\n').all(|line| line.is_empty() || !line.trim().is_empty())
        && text.split('\n').any(|line| line.starts_with(|letter: char| !letter.is_whitespace()));
    let indent =
        |line: &str| if line.is_empty() { "\n".to_owned() } else { format!("\n{}{line}", INDENT.repeat(depth)) };
    keeps.then(|| text.split('\n').map(indent).collect())
}

fn xlml_value(value: Scalar, reading: Option<Reading>, depth: usize) -> String {
    let text = value.text();
    match value.form() {
        Form::Bool | Form::Null => pascal_case(text),
        Form::Number => text.to_owned(),
        Form::Bare | Form::Typed(_) | Form::Made => xlml::spell(text),
        Form::Quoted if text.contains("##") => xlml::quote(text),
        Form::Quoted => match indented_lines(text, depth + 1) {
            Some(lines) => format!("##{lines}\n{}##", INDENT.repeat(depth)),
            None if reading == Some(Reading::Code)
                && text.contains('"')
                && text.trim() == text
                && !text.contains('\n') =>
            {
                format!("## {text} ##")
            }
            None => xlml::quote(text),
        },
    }
}

fn kdl_value(value: Scalar, reading: Option<Reading>, depth: usize) -> String {
    let text = value.text();
    if reading.is_none() {
        match (value.as_bool(), value.as_number()) {
            (Some(value), _) => return format!("#{value}"),
            (_, Some(_)) if Number::from_kdl(text).is_some() => return text.to_owned(),
            (_, Some(number)) => return format!("{:?}", number.as_float()),
            _ if value.is_null() => return "#null".to_owned(),
            _ => {}
        }
    }
    if let Some(lines) = indented_lines(text, depth + 1).filter(|_| !text.contains("\"\"\"")) {
        let raw = if text.contains('\\') { "#" } else { "" };
        return format!("{raw}\"\"\"{lines}\n{}\"\"\"{raw}", INDENT.repeat(depth + 1));
    }
    let spelt = kdl::spell(text);
    if spelt.starts_with('"') || value.form() == Form::Bare { spelt } else { format!("\"{spelt}\"") }
}
