use lindwurm_base::words::{is_identifier, same_word};
use lindwurm_base::{Code, Name, Span};
use lindwurm_program::Type;
use lindwurm_syntax::{Node, script};

use super::Members;
use crate::context::Context;
use crate::keyword::{Keyword, reserved_in_markup};
use crate::types::{plain_type, resolve_type};

/// A `field` keyword, read.
pub(crate) struct FieldDeclaration<'t> {
    pub name: Name,
    pub span: Span,
    pub ty: Type,
    pub keyword: Keyword<'t>,
}

impl<'t> FieldDeclaration<'t> {
    pub fn read(cx: &mut Context, node: Node<'t>, scope: &[&Members], named: &[&'static str]) -> Option<Self> {
        const EXAMPLE: &str = "field speed float default=4";
        // KDL reads `field lives int = 3` as the property `int=3`.
        let assigned = node.children().find(|child| child.is_property() && plain_type(child.name().text()).is_some());
        if let Some(assigned) = assigned.filter(|_| node.arguments().len() == 1) {
            let between = Span { start: assigned.name().span().end, end: assigned.arguments().next()?.span().start };
            cx.report(Code::BadKeyword, between, "a field's first value is its `default`").rewrite(" default=");
            return None;
        }
        let mut keyword = Keyword::read(cx, node, &["name", "type"], named)?;
        keyword.continue_default();
        let written = keyword.need_one(cx, "name", EXAMPLE)?;
        let (name, span) = (cx.word(written), written.span());
        let type_words = keyword.need(cx, "type", EXAMPLE);
        if !is_identifier(name.as_str()) {
            let error = cx.report(Code::BadName, span, format!("`{name}` cannot be a field's name"));
            match name.as_str().strip_suffix(':') {
                Some(bare) => error.rewrite(bare),
                None => error.help("a name has letters, digits and `_`, and starts with a letter"),
            };
        } else if script::is_reserved(name.as_str()) || reserved_in_markup().any(|word| same_word(word, name.as_str()))
        {
            cx.report(Code::BadName, span, format!("`{name}` is a reserved word"))
                .help("choose another name for the field");
        }
        let ty = match type_words.map(|given| (given, &given.arguments[..])) {
            Some((_, [ty, value, ..])) if !ty.text().contains('<') => {
                let message = "a field takes only its name and its type by position";
                cx.report(Code::BadKeyword, value.span(), message).help(match value.as_number() {
                    Some(_) => "write `default=` before its first value",
                    None => "write `default=` before a first value, and a `;` before anything else",
                });
                Type::Error
            }
            Some((_, [meant]))
                if plain_type(name.as_str()).is_some()
                    && meant.text().starts_with(char::is_lowercase)
                    && plain_type(meant.text()).is_none()
                    && name.as_str() != "color" =>
            {
                cx.report(Code::BadKeyword, span.to(meant.span()), "a field's name comes before its type")
                    .rewrite(format!("{} {name}", meant.text()));
                return Some(Self { name: cx.word(*meant), span, ty: Type::Error, keyword });
            }
            Some((given, _)) => {
                let parsed = script::parse_type(&given.joined(), cx.anchor, &mut cx.diagnostics);
                parsed.map_or(Type::Error, |parsed| resolve_type(cx, &parsed, scope))
            }
            None => Type::Error,
        };
        Some(Self { name: Name::new(name.as_str().trim_end_matches(':')), span, ty, keyword })
    }
}
