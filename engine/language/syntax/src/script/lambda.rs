//! Code inside an expression: lambdas and `start`.

use super::ast::{Block, Expr, ExprKind, Lambda, StatementKind};
use super::is_reserved;
use super::parser::Parser;

impl Parser<'_> {
    pub fn lambda(&mut self) -> Option<ExprKind> {
        let (first, is_async, mut parameters) = (self.next, self.eat("async"), Vec::new());
        if !self.eat("||") {
            self.expect("|")?;
            while self.spelling() != "|" {
                let pattern = self.binding_pattern()?;
                parameters.push((pattern, if self.eat(":") { Some(self.type_expression()?) } else { None }));
                if !self.eat(",") {
                    break;
                }
            }
            self.expect("|")?;
        }
        let body = self.lambda_body()?;
        Some(ExprKind::Lambda(Box::new(Lambda {
            parameters,
            body,
            is_async,
            fingerprint: self.fingerprint_from(first),
        })))
    }

    fn lambda_body(&mut self) -> Option<Expr> {
        if self.spelling() == "{" && !self.is_at_a_collection() {
            return self.block_expression();
        }
        let statement = if self.spelling() == "emit" { self.statement()? } else { self.simple_statement()? };
        Some(match statement.kind {
            StatementKind::Expr(value) => value,
            _ => {
                let span = statement.span;
                Expr { kind: ExprKind::Block(Block { statements: vec![statement], span }), span }
            }
        })
    }

    fn block_expression(&mut self) -> Option<Expr> {
        let block = self.nested(Self::block)?;
        Some(Expr { span: block.span, kind: ExprKind::Block(block) })
    }

    /// Whether the `{` at the cursor begins a map or a set, whose first value is followed by `:` or `,`.
    fn is_at_a_collection(&self) -> bool {
        let (mut depth, mut has_begun) = (0usize, false);
        for at in self.next + 1..self.token_count() {
            match self.spelling_at(at) {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" if depth > 0 => depth -= 1,
                _ if depth > 0 => {}
                ":" | "," => return true,
                "}" | ";" | "=" | "|" | "let" | "var" | "for" => return false,
                _ if self.ends_line_at(at) && has_begun => return false,
                _ => {}
            }
            has_begun |= !self.ends_line_at(at);
        }
        false
    }

    /// `start` is a name too, but no name is followed by another.  A `{` follows a name only in a heading.
    pub fn is_at_start(&self) -> bool {
        let next = self.spelling_at(self.next + 1);
        let is_name = self.is_word_at(self.next + 1)
            && (!is_reserved(next) || matches!(next, "self" | "super" | "project" | "builtin"));
        let is_was = next == "was" && self.spelling_at(self.next + 2) == "=";
        self.spelling() == "start" && (is_name && !is_was || next == "{" && !self.in_heading)
    }

    pub fn start(&mut self) -> Option<ExprKind> {
        let first = self.next;
        self.advance();
        let work = if self.spelling() == "{" { self.block_expression()? } else { self.nested(Self::postfixed)? };
        Some(ExprKind::Start(Box::new(work), self.fingerprint_from(first)))
    }
}
