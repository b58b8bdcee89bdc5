//! What each stretch of text is, as far as can be told without knowing any names. It is for colouring.

use lindwurm_base::Span;

use crate::pieces::{Grammar, Kind, pieces};
use crate::{Dialect, Document, Form};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lexeme {
    Comment,
    Keyword,
    Number,
    Operator,
    String,
}

/// Comments and literals. Of two that overlap, the later counts.
pub fn markup_lexemes(dialect: Dialect, source: &str, document: &Document) -> Vec<(Span, Lexeme)> {
    let comments = pieces(source, Grammar::of(dialect, document)).filter(|piece| piece.kind == Kind::Comment);
    let comments = comments.map(|piece| Span::new(piece.start, piece.start + piece.text.len()));
    let mut all: Vec<_> =
        comments.chain(document.slashdashed.iter().copied()).map(|span| (span, Lexeme::Comment)).collect();
    for item in &document.items {
        for value in item.tree.root().descendants().flat_map(|node| node.arguments()) {
            let lexeme = match value.form() {
                Form::Quoted => Lexeme::String,
                _ if value.as_number().is_some() => Lexeme::Number,
                _ if value.as_bool().is_some() || value.is_null() => Lexeme::Keyword,
                _ => continue,
            };
            all.push((value.span().moved(item.offset), lexeme));
        }
    }
    all
}
