//! What the parsers of items, statements and expressions share.

use std::ops::Range;

use lindwurm_base::words::shortened;
use lindwurm_base::{Anchor, Code, Diagnostic, MAX_NESTING, Name, Span};

use super::ast::Ident;
use super::is_reserved;
use super::lexer::{Hint, Token, tokens};
use crate::Text;

const MOST_ERRORS: usize = 100;
/// A chain such as `a + b + c` nests to the left, so it counts too, more generously.
const MAX_HEIGHT: usize = 4 * MAX_NESTING;

/// Its reading functions give `None` once they have reported an error.
pub(super) struct Parser<'t> {
    pub text: &'t Text,
    anchor: Anchor,
    tokens: Vec<(Token, Range<usize>)>,
    pub next: usize,
    /// Inside `( )` and `[ ]` line ends mean nothing.
    pub in_brackets: bool,
    /// Between an `if`, `while`, `for` or `match` and its block.
    pub in_heading: bool,
    depth: usize,
    /// Of the tallest tree read at this depth.
    height: usize,
    gave_up: bool,
    pub diagnostics: Vec<Diagnostic>,
}

impl<'t> Parser<'t> {
    pub fn new(text: &'t Text, anchor: Anchor) -> Self {
        let tokens = tokens(text.as_str());
        Self {
            text,
            anchor,
            tokens,
            next: 0,
            in_brackets: false,
            in_heading: false,
            depth: 0,
            height: 0,
            gave_up: false,
            diagnostics: Vec::new(),
        }
    }

    fn entry(&self, index: usize) -> &(Token, Range<usize>) {
        &self.tokens[index.min(self.tokens.len() - 1)]
    }

    pub fn token_count(&self) -> usize {
        self.tokens.len()
    }

    pub fn token(&self) -> &Token {
        &self.entry(self.next).0
    }

    pub fn range_at(&self, index: usize) -> Range<usize> {
        self.entry(index).1.clone()
    }

    /// The word or symbol at `index`, or else nothing.
    pub fn spelling_at(&self, index: usize) -> &'t str {
        match self.entry(index) {
            (Token::Word | Token::Symbol, range) => &self.text.as_str()[range.clone()],
            _ => "",
        }
    }

    pub fn spelling(&self) -> &'t str {
        self.spelling_at(self.next)
    }

    pub fn ends_line_at(&self, index: usize) -> bool {
        matches!(self.entry(index).0, Token::Newline | Token::End)
    }

    pub fn is_word_at(&self, index: usize) -> bool {
        self.entry(index).0 == Token::Word
    }

    /// The first token from here that is not a line end.
    pub fn past_newlines(&self) -> usize {
        (self.next..).find(|&index| self.entry(index).0 != Token::Newline).unwrap_or(self.next)
    }

    pub fn skip_newlines(&mut self) {
        self.next = self.past_newlines();
    }

    pub fn span(&self) -> Span {
        self.text.span(self.range_at(self.next))
    }

    /// The last token read.
    pub fn previous(&self) -> usize {
        (0..self.next).rfind(|&index| self.entry(index).0 != Token::Newline).unwrap_or(0)
    }

    pub fn since(&self, start: Span) -> Span {
        start.to(self.text.span(self.range_at(self.previous())))
    }

    pub fn advance(&mut self) {
        self.next = (self.next + 1).min(self.tokens.len() - 1);
        if self.in_brackets {
            self.skip_newlines();
        }
    }

    pub fn eat(&mut self, spelling: &str) -> bool {
        let found = self.spelling() == spelling;
        if found {
            self.advance();
        }
        found
    }

    pub fn expect(&mut self, spelling: &str) -> Option<()> {
        if self.eat(spelling) { Some(()) } else { self.unexpected(&format!("`{spelling}`")) }
    }

    pub fn error(&mut self, span: Span, message: impl Into<String>) -> &mut Diagnostic {
        self.diagnostics.push(Diagnostic::new(Code::Syntax, self.anchor.at(span), message));
        let last = self.diagnostics.len() - 1;
        &mut self.diagnostics[last]
    }

    pub fn has_given_up(&self) -> bool {
        self.gave_up || self.diagnostics.len() >= MOST_ERRORS
    }

    /// Reports the next token, as a habit from another language if it is one.
    pub fn unexpected<T>(&mut self, wanted: &str) -> Option<T> {
        let (span, spelling) = (self.span(), self.spelling());
        match self.token().clone() {
            _ if self.gave_up => return None,
            Token::Mistake(mistake) => match mistake.help {
                Hint::Say(_) if self.ends_at_escaped_line_break() => self.error(span, mistake.message).help("markup made a line break of its `\\n`; write `\\\\n`, or in KDL put the code between `#\"\"\"` and `\"\"\"#`"),
                Hint::Say(help) => self.error(span, mistake.message).help(help),
                Hint::Write(text) => self.error(span, mistake.message).rewrite(text),
            },
            _ if spelling == "::" && self.spelling_at(self.next + 1) == "<" => self.error(span, "a call takes no types").help("give its result one, as in `let seen: set<int> = {}`"),
_ if spelling == ".." && self.spelling_at(self.next + 1) == ")" => self.error(span, "a pattern has no `..`").help("leave the last fields out, or write `_` for each"),
_ if spelling == "if" && wanted.contains("=>") => self.error(span, "an arm has no `if`").help("test it in the arm, or write `if let .word(x) = value and x > 1`"),
_ if spelling == "yield" => self.error(span, "scripts have no `yield`").help("write `await`, as in `await wait(1)`"),
_ if let Some(hint) = habit(spelling) => {
                let error = self.error(span, format!("scripts have no `{spelling}` here"));
                match hint {
                    Hint::Say(help) => error.help(help),
                    Hint::Write(text) => error.rewrite(text),
                }
            }
            Token::Newline | Token::End => {
                let span = self.text.span(self.range_at(self.previous()));
                self.error(span, format!("expected {wanted} after this"))
            }
            _ => {
                let found = shortened(&self.text.as_str()[self.range_at(self.next)]);
                self.error(span, format!("expected {wanted}, found `{found}`"))
            }
        };
        None
    }

    /// Whether the next token is followed by a line break that was written as two characters.
    fn ends_at_escaped_line_break(&self) -> bool {
        let end = self.range_at(self.next).end;
        let starts_string = self.text.as_str()[self.range_at(self.next)].starts_with(['\'', '"']);
        let rest = &self.text.as_str()[end..];
        starts_string && rest.starts_with('\n') && rest.len() > 1 && self.text.span(end..end + 2).range().len() == 3
    }

    fn too_deep<T>(&mut self) -> Option<T> {
        if !std::mem::replace(&mut self.gave_up, true) {
            let span = self.span();
            let error = self.error(span, format!("code is nested more than {MAX_NESTING} levels deep"));
            error.help("split it up with `let`").code = Code::TooLarge;
        }
        None
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth > MAX_NESTING {
            return self.too_deep();
        }
        let siblings = std::mem::take(&mut self.height);
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        self.height = siblings.max(self.height + 1);
        result
    }

    /// Reads what stands between a keyword and its block.
    pub fn heading<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let outer = std::mem::replace(&mut self.in_heading, true);
        let result = read(self);
        self.in_heading = outer;
        result
    }

    /// Counts one more link of a chain.
    pub fn link(&mut self) -> Option<()> {
        self.height += 1;
        if self.height > MAX_HEIGHT { self.too_deep() } else { Some(()) }
    }

    /// Reads `item, item, …` from the opening bracket at the cursor to `closer`.
    pub fn bracketed<T>(&mut self, closer: &str, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let outer = std::mem::replace(&mut self.in_brackets, true);
        self.advance();
        let mut items = Vec::new();
        let read = (|| {
            while self.spelling() != closer {
                items.push(item(self)?);
                if !self.eat(",") && self.spelling() != closer {
                    // What is missing belongs after the last item, not on some later line.
                    self.next = self.previous() + 1;
                    return self.unexpected(&format!("`,` or `{closer}`"));
                }
            }
            Some(())
        })();
        self.in_brackets = outer;
        read?;
        self.advance();
        Some(items)
    }

    /// Reads all of the text as one thing.
    pub fn whole<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.in_brackets = true;
        self.skip_newlines();
        let result = read(self)?;
        self.reject_assignment()?;
        if *self.token() == Token::End { Some(result) } else { self.unexpected("the end") }
    }

    pub fn reject_assignment(&mut self) -> Option<()> {
        if self.spelling() != "=" {
            return Some(());
        }
        let span = self.span();
        self.error(span, "`=` assigns, and a condition must compare").rewrite("==");
        None
    }

    /// Any word; after a `.` even reserved ones are names.
    pub fn word(&mut self) -> Option<Ident> {
        if *self.token() != Token::Word {
            return self.unexpected("a name");
        }
        let ident = Ident { name: Name::new(self.spelling()), span: self.span() };
        self.advance();
        Some(ident)
    }

    pub fn new_name(&mut self) -> Option<Ident> {
        let ident = self.word()?;
        if is_reserved(ident.name.as_str()) {
            self.error(ident.span, format!("`{}` is a reserved word", ident.name)).help("choose another name").code =
                Code::BadName;
        } else if ident.name.as_str().contains(':') {
            self.error(ident.span, "what is declared is named without a library").code = Code::BadName;
        }
        Some(ident)
    }

    /// `Name` or `builtin.Name`.
    pub fn item_name(&mut self) -> Option<Ident> {
        let first = self.word()?;
        if first.name.as_str() == "builtin" && self.eat(".") {
            let second = self.word()?;
            return Some(Ident { name: Name::native(second.name.as_str()), span: first.span.to(second.span) });
        }
        Some(first)
    }

    /// A hash of the text from a token to the last one read.
    pub fn fingerprint_from(&self, first: usize) -> u64 {
        let range = self.range_at(first).start..self.range_at(self.previous()).end;
        super::fingerprint(self.text.as_str().get(range).unwrap_or(""))
    }

    /// Takes one `>`, which the lexer may have joined to what follows.
    pub fn close_angle(&mut self) -> Option<()> {
        if self.spelling().len() > 1 && self.spelling().starts_with('>') {
            self.tokens[self.next].1.start += 1;
            return Some(());
        }
        self.expect(">")
    }
}

fn habit(spelling: &str) -> Option<Hint> {
    let write = |text: &str| Some(Hint::Write(text.to_owned()));
    match spelling {
        "&&" => write("and"),
        "||" => write("or"),
        "!" => write("not "),
        "===" => write("=="),
        "!==" => write("!="),
        "::" => write("."),
        "elif" | "elseif" | "elsif" => write("else if"),
        "def" | "func" | "function" => write("fn"),
        "++" => write(" += 1"),
        "**" => Some(Hint::Say("write `pow(base, exponent)`")),
        "?" => Some(Hint::Say("to choose, write `if condition { a } else { b }`; for an optional, use `?.` or `??`")),
        ".." => {
            Some(Hint::Say("a range stands only after `in`; elsewhere write `.slice(from, to)` or `range(from, to)`"))
        }
        "=>" => Some(Hint::Say("a function as a value is written `|item| item * 2`")),
        "then" => Some(Hint::Say("a block goes between `{` and `}`")),
        _ => None,
    }
}
