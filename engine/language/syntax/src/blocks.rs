//! Matching braces, for both markup parsers.
//!
//! A missing `}` shows only at the end of the file. A second reading, which trusts the indentation, finds the block
//! that lacks it, so that the error stands there and what follows is not taken for that block's children.

use lindwurm_base::{Anchor, Code, Diagnostic, MAX_NESTING, Span};

use crate::builder::Builder;
use crate::{Dialect, Document};

#[derive(Default)]
pub(crate) struct Blocks {
    trusts_indentation: bool,
    open: Vec<Block>,
    unclosed: Vec<Span>,
    stray: usize,
}

struct Block {
    brace: Span,
    indentation: Option<usize>,
}

pub(crate) fn parse(
    source: &str,
    dialect: Dialect,
    anchor: Anchor,
    read: fn(&str, &mut Builder, &mut Blocks),
) -> Document {
    let reading = |trusts_indentation| {
        let mut builder = Builder::new(dialect, anchor);
        let mut blocks = Blocks { trusts_indentation, ..Blocks::default() };
        read(source, &mut builder, &mut blocks);
        (builder.finish(), blocks)
    };
    let (mut document, mut blocks) = reading(false);
    if blocks.unclosed.is_empty() || document.garbled {
        return document;
    }
    let (second, second_blocks) = reading(true);
    if second_blocks.stray == 0 && second_blocks.unclosed.len() == blocks.unclosed.len() {
        document = second;
        blocks = second_blocks;
    } else {
        document.garbled = true;
    }
    // A broken string or comment may have swallowed the brace.
    if document.diagnostics.is_empty() {
        for brace in blocks.unclosed {
            let mut error = Diagnostic::new(Code::Syntax, anchor.at(brace), "this `{` is never closed");
            let line = source[brace.range().start..].lines().next().unwrap_or("");
            error.help(match line.split_once(';') {
                Some((_, comment)) if dialect == Dialect::Xlml && comment.contains('}') => {
                    "in XLML a `;` starts a comment; put each parameter on a line of its own"
                }
                _ => "add a `}` after the last line that belongs to it",
            });
            document.diagnostics.push(error);
        }
    }
    document
}

/// How far the text at `at` is indented, if it is the first on its line.
fn indentation(source: &str, at: usize) -> Option<usize> {
    let before = source[..at].trim_end_matches([' ', '\t']);
    let width = source[before.len()..at].bytes().map(|byte| if byte == b'\t' { 4 } else { 1 }).sum();
    (before.is_empty() || before.ends_with(['\n', '\r'])).then_some(width)
}

impl Blocks {
    /// Enters the block of the node that starts at `node`. False if that is too deep to go on.
    pub fn enter(&mut self, source: &str, node: usize, brace: usize, builder: &mut Builder) -> bool {
        let brace = Span::new(brace, brace + 1);
        if self.open.len() >= MAX_NESTING {
            builder.give_up(Code::TooLarge, brace, format!("blocks are nested more than {MAX_NESTING} levels deep"));
            return false;
        }
        let indentation = self.trusts_indentation.then(|| indentation(source, node)).flatten();
        self.open.push(Block { brace, indentation });
        true
    }

    pub fn is_top_level(&self) -> bool {
        self.open.is_empty()
    }

    /// If the innermost block ends at `at`, leaves it and gives where reading goes on.
    pub fn leave_at(&mut self, source: &str, at: usize) -> Option<usize> {
        let block = self.open.last()?;
        let at_brace = source[at..].starts_with('}');
        let outdented = self.trusts_indentation
            && indentation(source, at).is_some_and(|here| {
                // A block that began in the middle of a line is expected to end on that line.
                block.indentation.is_none_or(|opener| here < opener || here == opener && !at_brace)
            });
        let closed = at_brace && !outdented;
        if !closed && !outdented && at < source.len() {
            return None;
        }
        if !closed {
            self.unclosed.push(block.brace);
        }
        self.open.pop();
        Some(at + usize::from(closed))
    }

    pub fn stray_brace(&mut self, at: usize, builder: &mut Builder) {
        self.stray += 1;
        builder.document.garbled = true;
        if builder.error_count() == 0 {
            builder
                .error(Span::new(at, at + 1), "this `}` has no `{` to close")
                .help("remove it, or look above for a missing `{` or one `}` too many");
        }
    }
}

/// Where a string that is never closed most likely should have ended, given the rest of its line.
pub(crate) fn likely_string_end(rest_of_line: &str) -> usize {
    let mut text = rest_of_line.trim_end();
    let mut surplus = text.matches('}').count().saturating_sub(text.matches('{').count());
    while surplus > 0
        && let Some(shorter) = text.strip_suffix('}')
    {
        text = shorter.trim_end();
        surplus -= 1;
    }
    text.strip_suffix(" {").unwrap_or(text).len()
}
