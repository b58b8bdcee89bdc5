//! Changes one value in a markup file, and leaves every other byte as it is.

use std::ops::Range;

use lindwurm_base::Anchor;
use lindwurm_base::words::camel_case;

use crate::format::INDENT;
use crate::pieces::Grammar;
use crate::{Dialect, Node, kdl, xlml};

/// A value to write, in neither dialect yet.
#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Null,
    Bool(bool),
    Number(String),
    /// An enum's word or an object's name: bare if it can be.
    Word(String),
    Text(String),
    /// Several values on one line.
    Row(Vec<Literal>),
    /// Children, by their exact names.
    Block(Vec<(String, Literal)>),
}

/// `source` with a new value for the setting whose name is at the offset `at`.
pub fn replace_value(dialect: Dialect, source: &str, at: usize, value: &Literal) -> Option<String> {
    edit(dialect, source, at, |editor, node, holder| {
        let (words, old): (_, Vec<_>) = (editor.words(value), node.arguments().collect());
        let (whole, name) = (editor.range(node.span()), editor.range(node.name().span()));
        Some(match words {
            Some(words) if words.len() == old.len() && !node.has_children() => {
                old.iter().map(|old| editor.range(old.span())).zip(words).collect()
            }
            // A property holds one value only, so it moves into the block.
            _ if node.is_property() => {
                let start = source[..whole.start].trim_end_matches([' ', '\t']).len();
                let setting = source[name].to_owned() + &editor.after_name(value, editor.indentation(whole.start));
                vec![(start..whole.end, String::new()), editor.insertion(holder?, &setting)]
            }
            Some(words) if !old.is_empty() && !words.is_empty() && !node.has_children() => {
                vec![(editor.range(old[0].span().to(old[old.len() - 1].span())), words.join(" "))]
            }
            _ => vec![(name.end..whole.end, editor.after_name(value, editor.indentation(whole.start)))],
        })
    })
}

/// `source` with one more setting in the class or object whose first line has the offset `at`. `path` is the names of
/// the parts that lead to the field, and then the field's.
pub fn add_setting(dialect: Dialect, source: &str, at: usize, path: &[&str], value: &Literal) -> Option<String> {
    edit(dialect, source, at, |editor, node, _| {
        let name = match (dialect, path) {
            (Dialect::Xlml, [field]) if !field.contains('.') => camel_case(field),
            _ => editor.word(&path.join(".")),
        };
        let indentation = editor.indentation(editor.range(node.span()).start).to_owned() + INDENT;
        Some(vec![editor.insertion(node, &(name + &editor.after_name(value, &indentation)))])
    })
}

type Splice = (Range<usize>, String);

/// `splices` is given the node and its holder, and gives replacements in the order of the text.
fn edit(
    dialect: Dialect,
    source: &str,
    at: usize,
    splices: impl FnOnce(&Editor, Node, Option<Node>) -> Option<Vec<Splice>>,
) -> Option<String> {
    let document = crate::parse(dialect, source, Anchor::Nowhere);
    let item = document.items.iter().rfind(|item| item.offset as usize <= at)?;
    let node = item.tree.root().at(at as u32 - item.offset)?;
    let holder =
        item.tree.root().descendants().find(|other| other.children().any(|child| child.index() == node.index()));
    let newline = if source.contains("\r\n") { "\r\n" } else { "\n" };
    let editor = Editor { source, offset: item.offset, grammar: Grammar::of(dialect, &document), newline };
    let mut text = source.to_owned();
    for (range, new) in splices(&editor, node, holder)?.into_iter().rev() {
        text.replace_range(range, &new);
    }
    Some(text)
}

struct Editor<'s> {
    source: &'s str,
    offset: u32,
    grammar: Grammar,
    newline: &'static str,
}

impl Editor<'_> {
    fn range(&self, span: lindwurm_base::Span) -> Range<usize> {
        span.moved(self.offset).range()
    }

    fn line_start(&self, at: usize) -> usize {
        self.source[..at].rfind(['\n', '\r']).map_or(0, |newline| newline + 1)
    }

    fn indentation(&self, at: usize) -> &str {
        let line = &self.source[self.line_start(at)..];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    fn word(&self, word: &str) -> String {
        if self.grammar == Grammar::Xlml { xlml::spell(word) } else { kdl::spell(word) }
    }

    /// `None` for a value that needs a block.
    fn words(&self, value: &Literal) -> Option<Vec<String>> {
        let keyword = |word: &str| match self.grammar {
            Grammar::Kdl1 => word.to_owned(),
            Grammar::Kdl2 => format!("#{word}"),
            Grammar::Xlml => camel_case(word),
        };
        Some(vec![match value {
            Literal::Null => keyword("null"),
            Literal::Bool(value) => keyword(&value.to_string()),
            Literal::Number(digits) => digits.clone(),
            Literal::Word(word) if self.grammar != Grammar::Kdl1 => self.word(word),
            Literal::Word(text) | Literal::Text(text) => match self.word(text) {
                quoted if quoted.ends_with('"') => quoted,
                _ => xlml::quote(text),
            },
            Literal::Row(values) => {
                return Some(values.iter().map(|value| self.words(value)).collect::<Option<Vec<_>>>()?.concat());
            }
            Literal::Block(_) => return None,
        }])
    }

    /// What follows a setting's name, on a line that is indented thus.
    fn after_name(&self, value: &Literal, indentation: &str) -> String {
        let Literal::Block(children) = value else {
            return self.words(value).into_iter().flatten().map(|word| format!(" {word}")).collect();
        };
        let (newline, inner) = (self.newline, format!("{indentation}{INDENT}"));
        let line = |(name, value): &(String, Literal)| {
            format!("{newline}{inner}{}{}", self.word(name), self.after_name(value, &inner))
        };
        format!(" {{{}{newline}{indentation}}}", children.iter().map(line).collect::<String>())
    }

    /// Adds a last child to a node.
    fn insertion(&self, node: Node, setting: &str) -> Splice {
        let (whole, newline) = (self.range(node.span()), self.newline);
        let end_mark = if self.grammar == Grammar::Kdl1 { ";" } else { "" };
        if !node.has_block() {
            return (whole.end..whole.end, format!(" {{ {setting}{end_mark} }}"));
        }
        let (brace, outer) = (whole.end - 1, self.indentation(whole.start));
        let (line, last) = (self.line_start(brace), node.children().filter(|child| !child.is_property()).last());
        let below_head = last.map(|last| self.range(last.span()).start).filter(|&at| self.line_start(at) > whole.start);
        let inner = below_head.map_or(format!("{outer}{INDENT}"), |at| self.indentation(at).to_owned());
        if self.source[line..brace].trim().is_empty() {
            return (line..line, format!("{inner}{setting}{newline}"));
        }
        let before = self.source[..brace].trim_end_matches([' ', '\t']);
        let text = match self.grammar {
            _ if last.is_none() => format!(" {setting}{end_mark} "),
            Grammar::Xlml => format!("{newline}{inner}{setting}{newline}{outer}"),
            _ if before.ends_with(';') => format!(" {setting}; "),
            _ => format!("; {setting}{end_mark} "),
        };
        (before.len()..brace, text)
    }
}
