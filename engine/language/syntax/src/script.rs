//! The script language's syntax.

pub mod ast;
mod expression;
mod item;
mod lambda;
mod lexer;
mod parser;
mod statement;
mod types;

use lindwurm_base::{Anchor, Diagnostic, Span};

use self::lexer::Token;
use self::parser::Parser;
use crate::{Lexeme, Text};

/// Words that mean something in scripts.
pub const KEYWORDS: &[&str] = &[
    "and", "as", "async", "await", "break", "builtin", "const", "continue", "div", "else", "emit", "false", "fn",
    "for", "if", "in", "inout", "is", "let", "match", "none", "not", "or", "override", "project", "return", "self",
    "struct", "super", "true", "var", "while",
];

/// Words kept for later releases.
pub const SPARE_WORDS: &[&str] = &["import", "trait", "use", "yield"];

pub fn is_reserved(word: &str) -> bool {
    KEYWORDS.contains(&word) || SPARE_WORDS.contains(&word)
}

fn run<T>(text: &Text, anchor: Anchor, diagnostics: &mut Vec<Diagnostic>, read: impl FnOnce(&mut Parser) -> T) -> T {
    let mut parser = Parser::new(text, anchor);
    let result = read(&mut parser);
    diagnostics.append(&mut parser.diagnostics);
    result
}

/// Functions, structs and constants.
pub fn parse_items(text: &Text, anchor: Anchor, diagnostics: &mut Vec<Diagnostic>) -> Vec<ast::Item> {
    run(text, anchor, diagnostics, |parser| parser.items())
}

/// A handler's body.
pub fn parse_statements(text: &Text, anchor: Anchor, diagnostics: &mut Vec<Diagnostic>) -> ast::Block {
    run(text, anchor, diagnostics, |parser| parser.whole_block())
}

pub fn parse_expression(text: &Text, anchor: Anchor, diagnostics: &mut Vec<Diagnostic>) -> ast::Expr {
    let broken = ast::Expr { kind: ast::ExprKind::Broken, span: text.whole_span() };
    run(text, anchor, diagnostics, |parser| parser.whole(Parser::expression)).unwrap_or(broken)
}

pub fn parse_type(text: &Text, anchor: Anchor, diagnostics: &mut Vec<Diagnostic>) -> Option<ast::TypeExpr> {
    run(text, anchor, diagnostics, |parser| parser.whole(Parser::type_expression))
}

/// A hash of some code that is the same in every run, and however the code is indented.
pub fn fingerprint(code: &str) -> u64 {
    code.split_whitespace().fold(0, |hash, word| xxhash_rust::xxh3::xxh3_64_with_seed(word.as_bytes(), hash))
}

/// Everything in some code but its names and punctuation.
pub fn lexemes(text: &Text) -> Vec<(Span, Lexeme)> {
    let (code, mut all, mut read_to) = (text.as_str(), Vec::new(), 0);
    for (token, range) in lexer::tokens(code) {
        // Only comments lie between tokens.
        let gap = code.get(read_to..range.start).unwrap_or("");
        if !gap.trim().is_empty() {
            let start = range.start - gap.trim_start().len();
            all.push((text.span(start..start + gap.trim().len()), Lexeme::Comment));
        }
        read_to = read_to.max(range.end);
        let spelling = code.get(range.clone()).unwrap_or("");
        let lexeme = match token {
            Token::Word if KEYWORDS.contains(&spelling) && !code[..range.start].ends_with('.') => Lexeme::Keyword,
            Token::Word if is_keyword_here(spelling, &code[range.end..]) => Lexeme::Keyword,
            Token::Symbol if !",.:;()[]{}".contains(spelling) => Lexeme::Operator,
            Token::Int(_) | Token::Float(_) => Lexeme::Number,
            Token::StringStart | Token::Text(_) | Token::Format | Token::StringEnd => Lexeme::String,
            _ => continue,
        };
        all.push((text.span(range), lexeme));
    }
    all
}

/// Every word of some code, without parsing it.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

/// `enum` and `start` are names too, and keywords only before another name.
fn is_keyword_here(word: &str, rest: &str) -> bool {
    let next = words(rest).next().filter(|next| rest.trim_start_matches(' ').starts_with(next));
    matches!(word, "enum" | "start") && next.is_some_and(|next| next == "self" || !KEYWORDS.contains(&next))
}
