use lindwurm_base::{Name, Span};

use super::ast::{Argument, Arm, Binary, Block, Clause, Condition, Expr, ExprKind, Segment, Unary};
use super::is_reserved;
use super::lexer::Token;
use super::parser::Parser;

const NOT: u8 = 3;
const IS: u8 = 4;
const PREFIX: u8 = 12;

impl Parser<'_> {
    pub fn expression(&mut self) -> Option<Expr> {
        self.binary(0)
    }

    fn node(&self, start: Span, kind: ExprKind) -> Expr {
        Expr { kind, span: self.since(start) }
    }

    /// Reads an expression whose operators bind tighter than `above`.
    fn binary(&mut self, above: u8) -> Option<Expr> {
        self.nested(|parser| {
            let mut left = parser.prefixed()?;
            let mut compared = false;
            loop {
                if matches!(parser.spelling_at(parser.past_newlines()), "and" | "or" | "??") {
                    parser.skip_newlines();
                }
                let start = left.span;
                if above < IS && parser.eat("is") {
                    let class = parser.item_name()?;
                    left = parser.node(start, ExprKind::Is(Box::new(left), class));
                } else if above < PREFIX && parser.eat("as") {
                    let class = parser.item_name()?;
                    left = parser.node(start, ExprKind::As(Box::new(left), class));
                } else {
                    let negated = parser.spelling() == "not" && parser.spelling_at(parser.next + 1) == "in";
                    let spelling = if negated { "in" } else { parser.spelling() };
                    let found = Binary::ALL.iter().find(|(_, spelt, level)| *spelt == spelling && *level > above);
                    let Some(&(operator, _, level)) = found else { return Some(left) };
                    if operator.compares() && compared {
                        let span = parser.span();
                        let is_a_type = spelling == ">" && parser.spelling_at(parser.next + 1) == "(";
                        parser.error(span, "comparisons cannot be chained").help(if is_a_type {
                            "a call takes no types; give its result one, as in `let seen: set<int> = {}`"
                        } else {
                            "write `a < b and b < c`"
                        });
                        return None;
                    }
                    compared = operator.compares();
                    parser.next += 1 + usize::from(negated);
                    parser.skip_newlines();
                    let right = parser.binary(level - u8::from(operator == Binary::OrElse))?;
                    let kind = match parser.spelling() {
                        dots @ (".." | "..=") if operator == Binary::In => {
                            parser.advance();
                            ExprKind::Within {
                                parts: Box::new([left, right, parser.binary(level)?]),
                                inclusive: dots == "..=",
                            }
                        }
                        _ => ExprKind::Binary(operator, Box::new(left), Box::new(right)),
                    };
                    left = parser.node(start, kind);
                    if negated {
                        left = parser.node(start, ExprKind::Unary(Unary::Not, Box::new(left)));
                    }
                }
                parser.link()?;
            }
        })
    }

    fn prefixed(&mut self) -> Option<Expr> {
        let start = self.span();
        let (operator, level) = match self.spelling() {
            "-" => (Unary::Negate, PREFIX),
            "~" => (Unary::Invert, PREFIX),
            "not" => (Unary::Not, NOT),
            "await" => {
                let first = self.next;
                self.advance();
                let awaited = Box::new(self.binary(PREFIX)?);
                return Some(self.node(start, ExprKind::Await(awaited, self.fingerprint_from(first))));
            }
            _ if self.is_at_start() => return self.start().map(|kind| self.node(start, kind)),
            _ => return self.postfixed(),
        };
        self.advance();
        if operator == Unary::Negate && *self.token() == Token::Int(1 << 63) {
            self.advance();
            return Some(self.node(start, ExprKind::Int(i64::MIN)));
        }
        let operand = self.binary(level)?;
        let kind = match (operator, &operand.kind) {
            (Unary::Negate, &ExprKind::Int(value)) if value != i64::MIN => ExprKind::Int(-value),
            (Unary::Negate, &ExprKind::Float(value)) => ExprKind::Float(-value),
            _ => ExprKind::Unary(operator, Box::new(operand)),
        };
        Some(self.node(start, kind))
    }

    pub fn postfixed(&mut self) -> Option<Expr> {
        let mut value = self.primary()?;
        loop {
            let ahead = self.past_newlines();
            if matches!(self.spelling_at(ahead), "." | "?.")
                && self.spelling_at(ahead + 2) == "("
                && !self.begins_an_arm(ahead)
            {
                self.skip_newlines();
            }
            let start = value.span;
            let kind = match self.spelling() {
                dot @ ("." | "?.") => {
                    self.advance();
                    ExprKind::Member { name: self.word()?, of: Box::new(value), safe: dot == "?." }
                }
                "(" => ExprKind::Call { arguments: self.arguments()?, callee: Box::new(value) },
                "[" => ExprKind::Index { index: Box::new(self.single("]")?), of: Box::new(value) },
                _ => return Some(value),
            };
            value = self.node(start, kind);
            self.link()?;
        }
    }

    /// Whether the `.word(…)` at a token is a pattern, and not a call that goes on from the line before.
    fn begins_an_arm(&self, dot: usize) -> bool {
        let mut depth = 0usize;
        for at in (dot..self.token_count()).take_while(|_| dot > self.next) {
            match self.spelling_at(at) {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" if depth == 0 => break,
                ")" | "]" | "}" => depth -= 1,
                "=>" if depth == 0 => return true,
                _ if depth == 0 && self.ends_line_at(at) && !matches!(self.spelling_at(at - 1), "," | "|") => break,
                _ => {}
            }
        }
        false
    }

    /// A name that is being declared, or a tuple or an enum's word with such names in it.
    pub fn binding_pattern(&mut self) -> Option<Expr> {
        let is_qualified = self.is_word_at(self.next) && self.spelling_at(self.next + 1) == ".";
        if is_qualified || matches!(self.spelling(), "(" | ".") {
            self.binary(PREFIX)
        } else {
            self.new_name().map(Expr::from)
        }
    }

    /// A value in parentheses, or a tuple.
    fn parenthesised(&mut self) -> Option<ExprKind> {
        let start = self.span();
        let mut values = self.bracketed(")", |parser| {
            let value = parser.expression()?;
            parser.reject_assignment().map(|()| value)
        })?;
        if values.is_empty() {
            let span = self.since(start);
            self.error(span, "expected a value between these brackets");
        }
        if values.len() > 1 { Some(ExprKind::Tuple(values)) } else { values.pop().map(|only| only.kind) }
    }

    /// A map, or a set if its first item has no `:`.
    fn collection(&mut self) -> Option<ExprKind> {
        let mut is_map = None;
        let entries = self.bracketed("}", |parser| {
            let key = parser.expression()?;
            if !*is_map.get_or_insert(parser.spelling() == ":") {
                return Some((key, None));
            }
            parser.expect(":")?;
            Some((key, Some(parser.expression()?)))
        })?;
        Some(match is_map {
            Some(false) => ExprKind::Set(entries.into_iter().map(|(item, _)| item).collect()),
            _ => ExprKind::Map(entries.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()),
        })
    }

    /// One expression in brackets.
    fn single(&mut self, closer: &str) -> Option<Expr> {
        let start = self.span();
        let mut values = self.bracketed(closer, |parser| {
            let value = parser.expression()?;
            parser.reject_assignment().map(|()| value)
        })?;
        if values.len() != 1 {
            let span = self.since(start);
            self.error(span, "expected one value between these brackets")
                .help("a decimal is written `0.5`, a vector `vec2(1, 2)` and a list `[1, 2]`");
            return None;
        }
        values.pop()
    }

    pub fn arguments(&mut self) -> Option<Vec<Argument>> {
        self.bracketed(")", |parser| {
            let mut name = None;
            if parser.is_word_at(parser.next) && matches!(parser.spelling_at(parser.next + 1), ":" | "=") {
                name = parser.word();
                if parser.spelling() == "=" {
                    let span = parser.span();
                    parser.error(span, "a named argument is written `name: value`").rewrite(":");
                }
                parser.advance();
            }
            Some(Argument { name, inout: parser.eat("inout"), value: parser.expression()? })
        })
    }

    fn primary(&mut self) -> Option<Expr> {
        let start = self.span();
        let literal = match (self.token(), self.spelling()) {
            (&Token::Int(value), _) => Some(i64::try_from(value).map_or_else(
                |_| {
                    self.error(start, "this number is too large for an int").help("add `.0` to make it a float");
                    ExprKind::Broken
                },
                ExprKind::Int,
            )),
            (&Token::Float(value), _) => Some(ExprKind::Float(value)),
            (_, word @ ("true" | "false")) => Some(ExprKind::Bool(word == "true")),
            (_, "none") => Some(ExprKind::None),
            (Token::Word, word) if !is_reserved(word) || matches!(word, "self" | "super" | "project" | "builtin") => {
                Some(ExprKind::Name(Name::new(word)))
            }
            _ => None,
        };
        let kind = match self.spelling() {
            _ if let Some(kind) = literal => {
                self.advance();
                kind
            }
            _ if *self.token() == Token::StringStart => self.string()?,
            "(" => self.parenthesised()?,
            "[" => ExprKind::List(self.bracketed("]", Self::expression)?),
            "{" => self.collection()?,
            "." => {
                self.advance();
                ExprKind::Word(self.word()?.name)
            }
            "|" | "||" | "async" => self.lambda()?,
            "if" => self.branches()?,
            "match" => self.arms()?,
            _ => return self.unexpected("a value"),
        };
        Some(self.node(start, kind))
    }

    fn string(&mut self) -> Option<ExprKind> {
        let mut segments = Vec::new();
        self.advance();
        loop {
            match self.token().clone() {
                Token::StringEnd => break,
                Token::Text(text) => segments.extend((!text.is_empty()).then_some(Segment::Text(text))),
                Token::ValueStart => {
                    self.advance();
                    let value = self.expression()?;
                    let format = (*self.token() == Token::Format)
                        .then(|| (self.text.as_str()[self.range_at(self.next)][1..].to_owned(), self.span()));
                    self.next += usize::from(format.is_some());
                    if *self.token() != Token::ValueEnd {
                        return self.unexpected("`}`");
                    }
                    segments.push(Segment::Value(value, format));
                }
                _ => return self.unexpected("the string's end"),
            }
            self.advance();
        }
        self.advance();
        Some(ExprKind::String(segments))
    }

    pub fn condition(&mut self) -> Option<Condition> {
        let mut clauses = Vec::new();
        let binds_any = self.spelling() == "let";
        loop {
            let binds = if self.eat("let") { Some(self.binding_pattern()?) } else { None };
            if binds.is_some() {
                self.expect("=")?;
            }
            clauses
                .push(Clause { binds, value: self.heading(|parser| parser.binary(if binds_any { NOT } else { 0 }))? });
            self.reject_assignment()?;
            if !self.eat("and") {
                return Some(clauses);
            }
            self.skip_newlines();
            self.link()?;
        }
    }

    fn branches(&mut self) -> Option<ExprKind> {
        let mut branches = Vec::new();
        while self.eat("if") {
            branches.push((self.condition()?, self.block()?));
            match self.spelling_at(self.past_newlines()) {
                "else" => self.next = self.past_newlines() + 1,
                "elif" | "elseif" | "elsif" => {
                    self.skip_newlines();
                    return self.unexpected("`else`");
                }
                _ => return Some(ExprKind::If { branches, otherwise: None }),
            }
            self.skip_newlines();
        }
        Some(ExprKind::If { branches, otherwise: Some(self.block()?) })
    }

    fn arms(&mut self) -> Option<ExprKind> {
        self.advance();
        let subject = Box::new(self.heading(Self::expression)?);
        let arms = self.braced(|parser| {
            let mut arms = Vec::new();
            loop {
                while parser.eat(",") || parser.eat_separator() {}
                if parser.spelling() == "}" || *parser.token() == Token::End {
                    return Some(arms);
                }
                arms.push(parser.arm()?);
            }
        })?;
        Some(ExprKind::Match { subject, arms })
    }

    fn arm(&mut self) -> Option<Arm> {
        let mut patterns = Vec::new();
        if !self.eat("_") {
            patterns.push(self.binary(PREFIX)?);
            while self.eat(",") || self.eat("|") {
                self.skip_newlines();
                patterns.push(self.binary(PREFIX)?);
            }
        }
        self.expect("=>")?;
        self.skip_newlines();
        if self.spelling() == "{" {
            return Some(Arm { patterns, body: self.block()? });
        }
        let statement = self.statement()?;
        Some(Arm { patterns, body: Block { span: statement.span, statements: vec![statement] } })
    }
}
