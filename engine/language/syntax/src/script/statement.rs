use super::ast::{Binary, Block, Expr, ExprKind, Source, Statement, StatementKind};
use super::lexer::Token;
use super::parser::Parser;

impl Parser<'_> {
    pub fn eat_separator(&mut self) -> bool {
        let found = *self.token() == Token::Newline || self.spelling() == ";";
        self.next += usize::from(found);
        found
    }

    /// Reads `{ … }`, inside which line ends count again.
    pub fn braced<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.spelling_at(self.past_newlines()) != "{" {
            return self.unexpected("`{`");
        }
        self.skip_newlines();
        let brace = self.span();
        let outer = std::mem::replace(&mut self.in_brackets, false);
        self.advance();
        let errors = self.diagnostics.len();
        let result = read(self);
        self.in_brackets = outer;
        if result.is_some() && !self.eat("}") {
            if self.diagnostics.len() == errors {
                self.error(brace, "this `{` is never closed").help("add a `}` after the last line that belongs to it");
            }
            return None;
        }
        result
    }

    pub fn block(&mut self) -> Option<Block> {
        let start = self.span();
        let statements = self.braced(|parser| Some(parser.statements()))?;
        Some(Block { statements, span: self.since(start) })
    }

    pub fn whole_block(&mut self) -> Block {
        let mut statements = self.statements();
        if *self.token() != Token::End {
            if self.diagnostics.is_empty() {
                self.unexpected::<()>("a statement");
                if self.at_item()
                    && let Some(error) = self.diagnostics.last_mut()
                {
                    error.help("functions, structs and constants are declared in a `script`");
                }
            }
            statements.push(Statement { kind: StatementKind::Broken, span: self.span(), fingerprint: 0 });
        }
        Block { statements, span: self.text.whole_span() }
    }

    fn statements(&mut self) -> Vec<Statement> {
        let mut statements = Vec::new();
        loop {
            while self.eat_separator() {}
            if *self.token() == Token::End || self.spelling() == "}" || self.at_item() || self.has_given_up() {
                return statements;
            }
            let (first, start) = (self.next, self.span());
            match self
                .statement()
                .filter(|_| self.at_statement_end() || self.unexpected::<()>("the end of the line").is_some())
            {
                Some(statement) => statements.push(statement),
                None => {
                    statements.push(self.broken_statement(first, start));
                    self.skip_from(first);
                }
            }
        }
    }

    pub fn at_statement_end(&self) -> bool {
        matches!(self.token(), Token::Newline | Token::End) || matches!(self.spelling(), ";" | "}")
    }

    /// A broken `let` still declares its name, so that its uses give no errors.
    fn broken_statement(&mut self, first: usize, span: lindwurm_base::Span) -> Statement {
        let (lead, second) = (self.spelling_at(first), self.spelling_at(first + 1));
        let name_at = if second == ":" { first } else { first + 1 + usize::from(second == "mut") };
        let declares = (matches!(lead, "let" | "var" | "local" | "int" | "float" | "bool" | "string") || second == ":")
            && self.is_word_at(name_at);
        let reached = std::mem::replace(&mut self.next, name_at);
        let name = if declares { self.word() } else { None };
        self.next = reached;
        let kind = name.map_or(StatementKind::Broken, |name| StatementKind::Let {
            pattern: name.into(),
            mutable: true,
            keyword: span,
            ty: None,
            value: Expr { kind: ExprKind::Broken, span },
            otherwise: None,
        });
        Statement { kind, span, fingerprint: 0 }
    }

    /// Skips to the end of the statement or item that began at token `first` and has an error at the cursor.
    pub fn skip_from(&mut self, first: usize) {
        let reached = std::mem::replace(&mut self.next, first);
        let (mut braces, mut brackets) = (0usize, 0usize);
        while *self.token() != Token::End {
            let past = self.next >= reached && self.next > first;
            let continues = || {
                let open_list = brackets > 0 && matches!(self.spelling_at(self.previous()), "," | "(" | "[");
                open_list
                    || matches!(
                        self.spelling_at(self.past_newlines()),
                        "else" | "elif" | ")" | "]" | "and" | "or" | "{"
                    )
            };
            match self.spelling() {
                _ if past && self.at_item() && self.previous() + 1 < self.next => return,
                "}" if braces == 0 && self.next > first => return,
                "{" => braces += 1,
                "}" => braces = braces.saturating_sub(1),
                "(" | "[" => brackets += 1,
                ")" | "]" => brackets = brackets.saturating_sub(1),
                _ if *self.token() == Token::Newline && past && braces == 0 && !continues() => return,
                _ => {}
            }
            self.next = if *self.token() == Token::Newline { self.past_newlines() } else { self.next + 1 };
        }
    }

    /// An assignment or an expression.
    pub fn simple_statement(&mut self) -> Option<Statement> {
        let start = self.span();
        let kind = self.assignment()?;
        Some(Statement { kind, span: self.since(start), fingerprint: 0 })
    }

    pub fn statement(&mut self) -> Option<Statement> {
        let (first, start) = (self.next, self.span());
        let kind = match self.spelling() {
            "let" | "var" => self.declaration()?,
            "while" => {
                self.advance();
                self.nested(|parser| {
                    Some(StatementKind::While { condition: parser.condition()?, body: parser.block()? })
                })?
            }
            "for" => self.nested(Self::for_loop)?,
            "emit" => {
                self.advance();
                let event = self.item_name()?;
                StatementKind::Emit {
                    event,
                    arguments: if self.spelling() == "(" { self.arguments()? } else { Vec::new() },
                }
            }
            "return" => {
                self.advance();
                StatementKind::Return(if self.at_statement_end() || self.spelling() == "," {
                    None
                } else {
                    Some(self.expression()?)
                })
            }
            word @ ("break" | "continue") => {
                self.advance();
                if word == "break" { StatementKind::Break } else { StatementKind::Continue }
            }
            "def" | "func" | "function" if self.is_word_at(self.next + 1) => return self.unexpected("a statement"),
            "loop" if self.spelling_at(self.next + 1) == "{" => {
                self.error(start, "scripts have no `loop`").rewrite("while true");
                return None;
            }
            "switch" if self.is_word_at(self.next + 1) => {
                self.error(start, "scripts have no `switch`").help("write `match value { 1, 2 => …; _ => … }`");
                return None;
            }
            _ => self.assignment()?,
        };
        Some(Statement { kind, span: self.since(start), fingerprint: self.fingerprint_from(first) })
    }

    fn declaration(&mut self) -> Option<StatementKind> {
        let (mutable, keyword) = (self.spelling() == "var", self.span());
        self.advance();
        if self.spelling() == "mut" && self.is_word_at(self.next + 1) {
            let span = keyword.to(self.span());
            self.error(span, "a variable that changes is declared with `var`").rewrite("var");
            return None;
        }
        let pattern = self.binding_pattern()?;
        let ty = if self.eat(":") { Some(self.type_expression()?) } else { None };
        self.expect("=")?;
        self.skip_newlines();
        let value = self.expression()?;
        let otherwise = if self.eat("else") { Some(self.nested(Self::block)?) } else { None };
        Some(StatementKind::Let { pattern, mutable, keyword, ty, value, otherwise })
    }

    fn for_loop(&mut self) -> Option<StatementKind> {
        self.advance();
        if self.spelling() == "(" && self.spelling_at(self.next + 2) != "," && self.spelling_at(self.next + 1) != "(" {
            let span = self.span();
            self.error(span, "a `for` has no parentheses")
                .help("write `for i in 0..n { … }` or `for item in items { … }`");
            return None;
        }
        let first = self.binding_pattern()?;
        let second = if self.eat(",") { Some(self.binding_pattern()?) } else { None };
        self.expect("in")?;
        let from = self.heading(Self::expression)?;
        let source = match self.spelling() {
            dots @ (".." | "..=") => {
                self.advance();
                Source::Range { from, to: self.heading(Self::expression)?, inclusive: dots == "..=" }
            }
            _ => Source::Items(from),
        };
        Some(StatementKind::For { first, second, source, body: self.block()? })
    }

    fn assignment(&mut self) -> Option<StatementKind> {
        let target = self.expression()?;
        let Some(before) = self.spelling().strip_suffix('=') else { return Some(StatementKind::Expr(target)) };
        let operator = Binary::ALL.iter().find(|(_, spelling, _)| *spelling == before).map(|&(operator, ..)| operator);
        if !before.is_empty() && operator.is_none_or(Binary::compares) {
            return self.unexpected("`=`");
        }
        self.advance();
        self.skip_newlines();
        Some(StatementKind::Assign { target, operator, value: self.expression()? })
    }
}
