//! Types as written.

use super::ast::{Generic, TypeExpr, TypeKind};
use super::lexer::Token;
use super::parser::Parser;

impl Parser<'_> {
    pub fn type_expression(&mut self) -> Option<TypeExpr> {
        self.nested(|parser| {
            let start = parser.span();
            let (kind, arguments) = match parser.spelling() {
                "fn" | "async" => parser.function_type()?,
                "(" => match parser.bracketed(")", Self::type_expression)? {
                    mut items if items.len() == 1 => {
                        let inner = items.remove(0);
                        return Some(TypeExpr { optional: parser.eat("?") || inner.optional, ..inner });
                    }
                    items if items.is_empty() => {
                        let span = parser.since(start);
                        parser
                            .error(span, "a tuple has at least two items")
                            .help("a function that gives nothing has no `->`");
                        return None;
                    }
                    items => (TypeKind::Tuple, items),
                },
                _ if *parser.token() == Token::Word => {
                    (TypeKind::Named(parser.item_name()?), parser.angled(Self::type_expression)?)
                }
                _ => return parser.unexpected("a type"),
            };
            let optional = parser.eat("?");
            Some(TypeExpr { kind, arguments, optional, span: parser.since(start) })
        })
    }

    fn function_type(&mut self) -> Option<(TypeKind, Vec<TypeExpr>)> {
        let is_async = self.eat("async");
        self.expect("fn")?;
        if self.spelling() != "(" {
            return self.unexpected("`(`");
        }
        let parameters = self.bracketed(")", |parser| {
            if parser.spelling_at(parser.next + 1) == ":" {
                let span = parser.span();
                parser
                    .error(span, "a function's type does not name its parameters")
                    .help("write it as in `fn(int) -> int`");
                return None;
            }
            parser.type_expression()
        })?;
        let result = if self.eat("->") { Some(Box::new(self.type_expression()?)) } else { None };
        Some((TypeKind::Function { is_async, result }, parameters))
    }

    /// The `<T, U: Class>` after a declared name, if there is one.
    pub fn generics(&mut self) -> Option<Vec<Generic>> {
        self.angled(|parser| {
            let name = parser.new_name()?;
            Some(Generic { name, bound: if parser.eat(":") { Some(parser.item_name()?) } else { None } })
        })
    }

    fn angled<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        if self.eat("<") {
            items.push(item(self)?);
            while self.eat(",") {
                items.push(item(self)?);
            }
            self.close_angle()?;
        }
        Some(items)
    }
}
