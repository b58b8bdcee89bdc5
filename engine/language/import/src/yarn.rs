//! Yarn Spinner's dialogue as script. Each node becomes an `async fn`, and each variable a field of the Game, so a
//! conversation is checked, saved and edited as any code that waits.

mod body;
mod expression;
mod line;
mod variables;

use std::collections::BTreeMap;

use lindwurm_base::words::{shortened, snake_case};
use lindwurm_base::{Anchor, Code, Diagnostic, Span};
use lindwurm_syntax::{Sketch, Text};
use rustc_hash::FxHashMap;

use self::variables::Variables;

pub fn is_yarn(file: &str) -> bool {
    lindwurm_vfs::path::extension(file) == "yarn"
}

#[derive(Default)]
pub struct Dialogue {
    /// Each is one item.
    pub scripts: Vec<Text>,
    /// A patch of the Game with a field for each variable.
    pub variables: Option<Sketch>,
    pub diagnostics: Vec<Diagnostic>,
}

/// A line of the file without its indentation.
#[derive(Clone, Copy)]
struct Row<'t> {
    text: &'t str,
    indent: usize,
    follows_a_blank: bool,
}

struct Node<'t> {
    title: &'t str,
    /// Of its `when` headers.
    conditions: Vec<&'t str>,
    counts_visits: bool,
    rows: Vec<Row<'t>>,
}

/// Every `&str` that it is given is a piece of `text`, and so knows its place.
struct Translator<'t> {
    text: &'t str,
    anchor: Anchor,
    titles: Vec<&'t str>,
    variables: Variables<'t>,
    /// How often each id has been given within the present node.
    repeats: FxHashMap<String, usize>,
    line_tags: FxHashMap<&'t str, Span>,
    code: Text,
    dialogue: Dialogue,
    jumps_by_value: bool,
}

pub fn read(text: &str, anchor: Anchor) -> Dialogue {
    let (titles, variables, repeats, line_tags, code, dialogue) = Default::default();
    let mut translator =
        Translator { text, anchor, titles, variables, repeats, line_tags, code, dialogue, jumps_by_value: false };
    if let Some((_, mark)) = text.match_indices(char::REPLACEMENT_CHARACTER).next() {
        translator
            .report(Code::UnreadableFile, mark, "these bytes are not UTF-8, so it is not known which letters they are")
            .help("open the file in the encoding that it was written in, and save it as UTF-8");
    }
    let nodes = translator.nodes();
    translator.titles = nodes.iter().map(|node| node.title).collect();
    translator.declare_variables(&nodes);
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for node in &nodes {
        if node.conditions.is_empty() {
            translator.node(node, &function_of(node.title));
        } else {
            groups.entry(node.title).or_default().push(node);
        }
    }
    for group in groups.values() {
        translator.group(group);
    }
    if translator.jumps_by_value {
        translator.write_finder();
    }
    translator.dialogue
}

fn function_of(title: &str) -> String {
    format!("node_{}", snake_case(title))
}

fn is_name(word: &str) -> bool {
    word.starts_with(|first: char| !first.is_numeric())
        && word.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
}

/// The script for a text.
fn literal(text: &str) -> String {
    let spelt = |letter: char| match letter {
        '\'' | '\\' | '{' | '}' => letter.escape_unicode().to_string(),
        _ if letter.is_control() => letter.escape_unicode().to_string(),
        _ => letter.to_string(),
    };
    format!("'{}'", text.chars().map(spelt).collect::<String>())
}

fn before_comment(text: &str) -> &str {
    text.split("//").next().unwrap_or(text).trim()
}

impl<'t> Translator<'t> {
    fn span(&self, piece: &str) -> Span {
        let start = piece.as_ptr().addr() - self.text.as_ptr().addr();
        Span::new(start, start + piece.len())
    }

    fn report(&mut self, code: Code, piece: &str, message: impl Into<String>) -> &mut Diagnostic {
        let place = self.anchor.at(self.span(piece));
        self.dialogue.diagnostics.push_mut(Diagnostic::new(code, place, message))
    }

    /// Writes the code that a piece of the file stands for.
    fn write(&mut self, code: &str, piece: &str) {
        self.code.push_made_up(code, self.span(piece));
    }

    /// Writes code that belongs before such a piece.
    fn open(&mut self, code: &str, piece: &str) {
        self.write(code, &piece[..0]);
    }

    fn close(&mut self, code: &str, piece: &str) {
        self.write(code, &piece[piece.floor_char_boundary(piece.len().saturating_sub(1))..]);
    }

    fn finish_item(&mut self) {
        self.dialogue.scripts.push(std::mem::take(&mut self.code));
    }

    /// Something that saves can know a place by, as long as its `#line:` tag stays, or else its letters and digits.
    fn id(&mut self, title: &str, text: &str) -> String {
        let tag = text.find("#line:").and_then(|at| text[at..].split_whitespace().next());
        let text = tag.map_or_else(|| text.to_lowercase().replace(|it: char| !it.is_alphanumeric(), ""), str::to_owned);
        let repeats = self.repeats.entry(format!("{title}|{text}")).or_default();
        *repeats += 1;
        literal(&format!("{title}|{text}|{repeats}"))
    }

    fn nodes(&mut self) -> Vec<Node<'t>> {
        let (mut nodes, mut headers, mut body) = (Vec::new(), Vec::new(), None::<(&str, Vec<Row>)>);
        let mut follows_a_blank = false;
        for line in self.text.split_inclusive(['\n', '\r']).filter(|line| !self.ends_a_pair(line)).collect::<Vec<_>>() {
            let (text, bare) = (line.trim(), before_comment(line));
            let is_between_nodes = body.is_none();
            match &mut body {
                _ if bare.is_empty() && (is_between_nodes || text.is_empty() || text.starts_with("//")) => {}
                Some(_) if bare == "===" => {
                    nodes.extend(body.take().and_then(|body| self.node_of(&std::mem::take(&mut headers), body)));
                }
                Some((start, _)) if bare == "---" => {
                    let start = *start;
                    self.report(Code::Syntax, start, "this node has no end")
                        .help("write `===` before the next node's `title`");
                    return nodes;
                }
                Some((_, rows)) => {
                    let indent = line[..line.len() - line.trim_start().len()]
                        .chars()
                        .map(|it| if it == '\t' { 8 } else { 1 })
                        .sum();
                    rows.push(Row { text, indent, follows_a_blank });
                }
                None if bare == "---" => body = Some((text, Vec::new())),
                None if text.starts_with('#') => {}
                None => match bare.split_once(':').filter(|(key, _)| is_name(key.trim())) {
                    Some((key, value)) => headers.push((key.trim(), value.trim())),
                    None => {
                        self.report(Code::Syntax, text, "this stands outside every node")
                            .help("a node is `title: Name`, then `---`, its lines, and `===`");
                    }
                },
            }
            follows_a_blank = text.is_empty() || follows_a_blank && text.starts_with("//");
        }
        if let Some((start, rows)) = body {
            self.report(Code::Syntax, start, "this node has no end").help("write `===` after its last line");
            nodes.extend(self.node_of(&headers, (start, rows)));
        } else if let Some(&(key, _)) = headers.first() {
            self.report(Code::Syntax, key, "this node has no body").help("write `---`, its lines, and `===`");
        }
        nodes
    }

    /// Whether it is the second half of a Windows line break.
    fn ends_a_pair(&self, line: &str) -> bool {
        line == "\n" && self.text[..self.span(line).start as usize].ends_with('\r')
    }

    fn node_of(&mut self, headers: &[(&'t str, &'t str)], (start, rows): (&'t str, Vec<Row<'t>>)) -> Option<Node<'t>> {
        let values = |wanted| headers.iter().filter(move |(key, _)| *key == wanted).map(|&(_, value)| value);
        let Some(title) = values("title").next() else {
            self.report(Code::Syntax, start, "this node has no title").help("write `title: Name` above this line");
            return None;
        };
        if !is_name(title) {
            let message = format!("`{}` cannot be a node's title", shortened(title));
            self.report(Code::BadName, title, message)
                .help("a title is letters, digits and `_`, and starts with a letter");
            return None;
        }
        let counts_visits = values("tracking").all(|value| value != "never");
        Some(Node { title, conditions: values("when").collect(), counts_visits, rows })
    }

    fn begin_function(&mut self, name: &str, title: &str) {
        self.open("async fn ", title);
        self.write(name, title);
        self.close("(talk: builtin.DialogueBox) {\n", title);
    }

    fn node(&mut self, node: &Node<'t>, function: &str) {
        if node.conditions.is_empty() {
            self.repeats.clear();
        }
        self.begin_function(function, node.title);
        self.body(node);
        self.close("}", node.rows.last().map_or(node.title, |row| row.text));
        self.finish_item();
    }

    /// Nodes of one title, of which one whose `when`s hold is played.
    fn group(&mut self, nodes: &[&Node<'t>]) {
        let (title, function) = (nodes[0].title, function_of(nodes[0].title));
        self.repeats.clear();
        let ids: Vec<_> =
            nodes.iter().map(|node| self.id(title, node.rows.first().map_or("", |row| row.text))).collect();
        self.begin_function(&function, title);
        self.close("match talk.pick([", title);
        for (node, id) in nodes.iter().zip(&ids) {
            self.close(&format!("({id}, "), node.title);
            let mut terms = 0;
            for &condition in node.conditions.iter().filter(|&&condition| condition != "always") {
                terms += self.condition(condition, id);
                self.close(" and ", condition);
            }
            self.close(&format!("true, {terms}), "), node.title);
        }
        self.close("]) {\n", title);
        for (number, id) in (1..).zip(&ids) {
            self.close(&format!("{id} => {{ await {function}_{number}(talk) }}\n"), title);
        }
        self.close("_ => {}\n} }", title);
        self.finish_item();
        for (number, node) in (1..).zip(nodes) {
            self.node(node, &format!("{function}_{number}"));
        }
    }
}
