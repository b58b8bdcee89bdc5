//! The formatter. It sets indentation and spacing, and leaves the author's line breaks where they are.

use lindwurm_base::Anchor;

use crate::pieces::{Grammar, Kind, Piece, pieces};
use crate::{Dialect, Document, parse};

pub(crate) const INDENT: &str = "    ";

/// The formatted text of a file that parsed without errors; `None` if formatting would change its meaning.
pub fn format(dialect: Dialect, source: &str, document: &Document) -> Option<String> {
    let newline = if source.contains("\r\n") { "\r\n" } else { "\n" };
    let grammar = Grammar::of(dialect, document);
    [true, false].into_iter().find_map(|indent_strings| {
        let mut writer = Writer { grammar, newline, indent_strings, out: String::new() };
        writer.all(source);
        let again = parse(dialect, &writer.out, Anchor::Nowhere);
        let unchanged = again.diagnostics.is_empty()
            && again.items.len() == document.items.len()
            && again.items.iter().zip(&document.items).all(|(a, b)| a.tree.says_the_same(&b.tree));
        unchanged.then_some(writer.out)
    })
}

struct Writer {
    grammar: Grammar,
    newline: &'static str,
    indent_strings: bool,
    out: String,
}

impl Writer {
    fn all(&mut self, source: &str) {
        let (mut previous, mut spaced, mut newlines) = (None::<Piece>, false, 0);
        let (mut level, mut continued) = (0, false);
        // The depth of the present line, and of each open brace's. Two that open on one line indent once.
        let (mut depth, mut opened) = (0, Vec::new());
        for piece in pieces(source, self.grammar) {
            match piece.kind {
                Kind::Space => spaced = true,
                Kind::Newline => newlines += 1,
                _ => {
                    let closed = opened.pop_if(|_| piece.kind == Kind::Close);
                    match previous {
                        Some(previous) if newlines > 0 => {
                            let blank_line = newlines > 1 && previous.kind != Kind::Open && piece.kind != Kind::Close;
                            self.out += &self.newline.repeat(1 + usize::from(blank_line));
                            depth = closed.or(opened.last().map(|outer| outer + 1)).unwrap_or(0);
                            level = depth + usize::from(continued && newlines == 1);
                            self.out += &INDENT.repeat(level);
                        }
                        Some(previous) if wants_space(previous, piece, spaced) => self.out.push(' '),
                        _ => {}
                    }
                    self.piece(piece, level);
                    if piece.kind != Kind::Comment || newlines > 0 {
                        continued =
                            piece.text.ends_with('\\') && piece.kind == Kind::Word && self.grammar != Grammar::Xlml;
                    }
                    depth = closed.unwrap_or(depth);
                    opened.extend((piece.kind == Kind::Open).then_some(depth));
                    previous = Some(piece);
                    spaced = false;
                    newlines = 0;
                }
            }
        }
        if previous.is_some() {
            self.out += self.newline;
        }
    }

    fn piece(&mut self, piece: Piece, level: usize) {
        match piece.kind {
            Kind::LongString if self.indent_strings => self.long_string(piece.text, level),
            Kind::Comment => self.out += piece.text.trim_end(),
            _ => self.out += piece.text,
        }
    }

    fn long_string(&mut self, text: &str, level: usize) {
        let lines: Vec<&str> = text.lines().collect();
        let blanks = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
        let [first, body @ .., last] = &lines[..] else { return self.out += text };
        let closer = &last[blanks(last)..];
        let (shared, closer_level) = match self.grammar {
            Grammar::Xlml if closer != "##" => return self.out += text,
            Grammar::Xlml => {
                let filled = body.iter().filter(|line| blanks(line) < line.len());
                (filled.map(|line| blanks(line)).min().unwrap_or(0), level)
            }
            _ => (blanks(last), level + 1),
        };
        self.out += first;
        for line in body {
            self.out += self.newline;
            if blanks(line) < line.len() {
                self.out += &INDENT.repeat(level + 1);
                self.out += &line[shared.min(blanks(line))..];
            }
        }
        self.out += &format!("{}{}{closer}", self.newline, INDENT.repeat(closer_level));
    }
}

fn wants_space(previous: Piece, next: Piece, spaced: bool) -> bool {
    match (previous.kind, next.kind) {
        (Kind::Open, Kind::Close) | (_, Kind::Semicolon) => false,
        (_, Kind::Open) if previous.text == "/-" => spaced,
        (Kind::Close, Kind::Comment) => spaced,
        (Kind::Open | Kind::Semicolon, _) | (_, Kind::Open | Kind::Close) => true,
        _ => spaced,
    }
}
