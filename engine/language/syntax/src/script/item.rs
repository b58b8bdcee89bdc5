use lindwurm_base::Span;

use super::ast::{Body, Function, Ident, Item, ItemKind, Parameter};
use super::ast::{Case, Generic};
use super::lexer::Token;
use super::parser::Parser;

impl Parser<'_> {
    pub fn at_item(&self) -> bool {
        matches!(self.spelling(), "fn" | "override" | "struct" | "const")
            || matches!((self.spelling(), self.spelling_at(self.next + 1)), ("async", "fn"))
            || self.spelling() == "enum"
                && matches!(self.spelling_at(self.next + 2), "{" | "<")
                && self.is_word_at(self.next + 1)
    }

    pub fn items(&mut self) -> Vec<Item> {
        let mut items = Vec::new();
        let mut lost = false;
        loop {
            while self.eat_separator() {}
            if *self.token() == Token::End || self.has_given_up() {
                return items;
            }
            let first = self.next;
            let (start, doc) = self.doc_comment();
            let errors = self.diagnostics.len();
            let mut name = None;
            let kind = self.item(&mut name);
            if kind.is_none() {
                // After a brace too many, the rest of a body looks like a row of bad items.
                let line_start = self.text.as_str()[..start].ends_with(['\n', '\r']);
                if lost && name.is_none() && (!line_start || self.spelling_at(first) == "}") {
                    self.diagnostics.truncate(errors);
                }
                self.skip_from(first);
            }
            lost = kind.is_none();
            let range = start..self.range_at(self.previous()).end.max(start);
            let fingerprint = super::fingerprint(&self.text.as_str()[range.clone()]);
            items.extend(name.map(|name| Item {
                name,
                doc,
                kind: kind.unwrap_or(ItemKind::Broken),
                fingerprint,
                range,
            }));
        }
    }

    /// The `///` lines right above the cursor, and where they start.
    fn doc_comment(&self) -> (usize, String) {
        let end = self.range_at(self.next).start;
        let is_first = self.range_at(self.previous()).end > end
            || self.text.as_str()[self.range_at(self.previous())].trim().is_empty();
        let from = if is_first { 0 } else { self.range_at(self.previous()).end };
        let gap = &self.text.as_str()[from..end];
        let lines: Vec<_> = gap.trim_end().lines().rev().map_while(|line| line.trim().strip_prefix("///")).collect();
        let start = if lines.is_empty() { end } else { from + gap.find("///").unwrap_or(0) };
        (start, lines.iter().rev().map(|line| line.trim()).collect::<Vec<_>>().join(" "))
    }

    fn item(&mut self, name: &mut Option<Ident>) -> Option<ItemKind> {
        let start = self.span();
        let overrides = self.eat("override").then_some(start);
        let native = self.eat("native").then(|| Body::Native { pure: self.eat("pure") });
        let (is_async, keyword) = (self.eat("async"), self.spelling());
        if !matches!(keyword, "fn" | "struct" | "enum" | "const")
            || keyword != "fn" && (overrides.is_some() || native.is_some() || is_async)
        {
            self.unexpected::<()>("`fn`, `struct`, `enum` or `const`");
            if matches!(keyword, "let" | "var")
                && let Some(error) = self.diagnostics.last_mut()
            {
                error.help("a fixed value is a `const`; one that changes is a `field` of a class or of the Game");
            }
            self.next += usize::from(self.spelling_at(self.next + 1) == "fn");
            if self.is_word_at(self.next + 1)
                && matches!(self.spelling(), "let" | "var" | "def" | "func" | "function" | "fn" | "enum")
            {
                self.advance();
                *name = self.word();
            }
            return None;
        }
        self.advance();
        *name = Some(self.new_name()?);
        let generics = if keyword == "const" { Vec::new() } else { self.generics()? };
        match keyword {
            "fn" => self.function(start, overrides, native, is_async, generics),
            "enum" => Some(ItemKind::Enum { generics, cases: self.braced(Self::cases)? }),
            "struct" => self.braced(|parser| {
                let mut fields = Vec::new();
                loop {
                    while parser.eat(",") || parser.eat_separator() {}
                    if parser.spelling() == "}" || *parser.token() == Token::End {
                        return Some(ItemKind::Struct { generics, fields });
                    }
                    if parser.spelling() == "fn" {
                        let span = parser.span();
                        parser
                            .error(span, "a struct holds only fields")
                            .help("declare `fn name(value: Struct)` beside it, and call it as `value.name()`");
                        return None;
                    }
                    fields.push(parser.member()?);
                }
            }),
            _ => {
                let ty = if self.eat(":") { Some(self.type_expression()?) } else { None };
                self.expect("=")?;
                self.skip_newlines();
                let value = self.expression()?;
                if self.at_statement_end() {
                    Some(ItemKind::Const { ty, value })
                } else {
                    self.unexpected("the end of the line")
                }
            }
        }
    }

    fn cases(&mut self) -> Option<Vec<Case>> {
        let mut cases = Vec::new();
        loop {
            while self.eat(",") || self.eat_separator() {}
            if self.spelling() == "}" || *self.token() == Token::End {
                return Some(cases);
            }
            let name = self.word()?;
            let fields = if self.spelling() == "(" { self.bracketed(")", Self::member)? } else { Vec::new() };
            cases.push(Case { name, fields, was: self.former_names()? });
        }
    }

    fn former_names(&mut self) -> Option<Vec<Ident>> {
        let mut names = Vec::new();
        while self.spelling() == "was" && self.spelling_at(self.next + 1) == "=" {
            self.advance();
            self.advance();
            names.push(self.word()?);
        }
        Some(names)
    }

    fn function(
        &mut self,
        keyword: Span,
        overrides: Option<Span>,
        native: Option<Body>,
        is_async: bool,
        generics: Vec<Generic>,
    ) -> Option<ItemKind> {
        if self.spelling() != "(" {
            return self.unexpected("`(`");
        }
        let is_native = native.is_some();
        let parameters = self.bracketed(")", |parser| {
            let inout = parser.eat("inout");
            Some(Parameter { inout, ..parser.parameter(is_native)? })
        })?;
        if self.spelling() == ":" && self.is_word_at(self.next + 1) {
            let span = self.span();
            self.error(span, "a function's result follows `->`").rewrite(" ->");
            return None;
        }
        let result = if self.eat("->") { Some(self.type_expression()?) } else { None };
        let was = self.former_names()?;
        let body = match native {
            Some(native) => native,
            None => Body::Script(self.block()?),
        };
        Some(ItemKind::Function(Function { keyword, overrides, is_async, generics, parameters, result, was, body }))
    }

    /// `name: type = default was=former`
    fn member(&mut self) -> Option<Parameter> {
        let member = self.parameter(false)?;
        let member = Parameter { was: self.former_names()?, ..member };
        if self.spelling() == "=" && !member.was.is_empty() {
            let span = self.span();
            self.error(span, "a member's default comes before its `was`").help("write it as in `xp: int = 1 was=old`");
            return None;
        }
        Some(member)
    }

    /// Only native functions name their receiver.
    fn parameter(&mut self, may_be_self: bool) -> Option<Parameter> {
        if self.spelling() == "self" && !may_be_self {
            let span = self.span();
            self.error(span, "a method does not list `self`")
                .help("remove it: `self` and its fields are always in scope");
            return None;
        }
        let name = if may_be_self { self.word()? } else { self.new_name()? };
        if !self.eat(":") {
            let help = if self.is_word_at(self.next) {
                format!("write `{}: {}`", self.spelling(), name.name)
            } else if matches!(name.name.as_str(), "int" | "float" | "bool" | "string")
                || name.name.as_str().starts_with(char::is_uppercase)
            {
                format!("write it as in `value: {}`", name.name)
            } else {
                format!("write it as in `{}: int`", name.name)
            };
            self.error(name.span, "a name comes first here, and then `:` and its type").help(help);
            return None;
        }
        let ty = self.type_expression()?;
        let default = if self.eat("=") { Some(self.expression()?) } else { None };
        Some(Parameter { name, inout: false, ty, default, was: Vec::new() })
    }
}
