//! Semantic highlighting and formatting.

use lindwurm_base::{Anchor, Span};
use lindwurm_compiler::{Notes, Sort};
use lindwurm_syntax::{Language, Lexeme, Text, markup_lexemes, script};
use lsp_types::TextEdit;
use rustc_hash::FxHashSet;
use serde_json::{Value as Json, from_value, json};

use crate::transport::Answer;
use crate::workspace::Subject;

/// In the order of the legend.
#[derive(Clone, Copy, PartialEq)]
enum Token {
    Comment,
    Keyword,
    Number,
    Operator,
    String,
    Class,
    Enum,
    EnumMember,
    Event,
    Function,
    Method,
    Parameter,
    Property,
    Struct,
    Type,
    Variable,
}

pub(crate) fn legend() -> Json {
    json!({
        "tokenTypes": [
            "comment", "keyword", "number", "operator", "string", "class", "enum", "enumMember", "event", "function",
            "method", "parameter", "property", "struct", "type", "variable",
        ],
        "tokenModifiers": ["declaration", "defaultLibrary", "readonly"],
    })
}

/// The token of each byte, with its modifiers as bits. What is painted later covers what was there.
struct Canvas(Vec<Option<(Token, u8)>>);

impl Canvas {
    fn paint(&mut self, span: Span, token: Option<(Token, u8)>) {
        if let Some(bytes) = self.0.get_mut(span.range()) {
            bytes.fill(token);
        }
    }

    fn lexemes(&mut self, lexemes: Vec<(Span, Lexeme)>, offset: u32) {
        for (span, lexeme) in lexemes {
            let token = match lexeme {
                Lexeme::Comment => Token::Comment,
                Lexeme::Keyword => Token::Keyword,
                Lexeme::Number => Token::Number,
                Lexeme::Operator => Token::Operator,
                Lexeme::String => Token::String,
            };
            self.paint(span.moved(offset), Some((token, 0)));
        }
    }

    fn of(subject: &Subject, notes: &Notes) -> Self {
        let mut canvas = Self(vec![None; subject.text.len()]);
        if let Language::Markup(dialect) = subject.language {
            let document = lindwurm_syntax::parse(dialect, &subject.text, Anchor::Nowhere);
            canvas.lexemes(markup_lexemes(dialect, &subject.text, &document), 0);
            let code: FxHashSet<_> = notes.code.iter().collect();
            for (item, node) in
                document.items.iter().flat_map(|item| item.tree.root().descendants().map(move |node| (item, node)))
            {
                let is_script = item.tree.root().is("script");
                let token =
                    if is_script || node.is_object() || node.is("id") { Token::Keyword } else { Token::Property };
                canvas.paint(node.name().span().moved(item.offset), Some((token, 0)));
                for value in
                    node.arguments().filter(|value| is_script || code.contains(&value.span().moved(item.offset)))
                {
                    canvas.paint(value.text_span().moved(item.offset), None);
                    canvas.lexemes(script::lexemes(&value.code()), item.offset);
                }
            }
        } else {
            canvas.lexemes(script::lexemes(&Text::plain(&*subject.text)), 0);
        }
        // Of the mentions at one place, the first says most.
        for mention in notes.mentions.iter().rev() {
            let token = match mention.symbol.sort {
                Sort::Class => Token::Class,
                Sort::Enum => Token::Enum,
                Sort::Word => Token::EnumMember,
                Sort::Event => Token::Event,
                Sort::Function | Sort::Handler => Token::Function,
                Sort::Method => Token::Method,
                Sort::Parameter => Token::Parameter,
                Sort::Field | Sort::Member => Token::Property,
                Sort::Struct => Token::Struct,
                Sort::Primitive => Token::Type,
                Sort::Object | Sort::Part | Sort::Constant | Sort::Local(_) => Token::Variable,
                Sort::Keyword => Token::Keyword,
                Sort::File => Token::String,
            };
            let modifiers = [
                mention.declares,
                mention.symbol.is_native() && token != Token::Keyword,
                mention.symbol.sort == Sort::Constant,
            ];
            canvas.paint(
                mention.span,
                Some((token, modifiers.into_iter().rev().fold(0, |bits, bit| bits << 1 | u8::from(bit)))),
            );
        }
        canvas
    }
}

pub(crate) fn semantic(subject: &mut Subject, params: &Json) -> Answer {
    let canvas = Canvas::of(subject, &subject.project.driver.compiler().notes(subject.file));
    let asked = from_value::<Option<_>>(params["range"].clone())?
        .map_or(0..subject.text.len(), |range| subject.lines().span(range).range());
    let (mut data, mut running) = (Vec::<u32>::new(), None);
    let (mut line, mut column, mut last_start) = (0, 0, (0, 0));
    for (at, letter) in subject.text[..asked.end].char_indices() {
        // No token spans lines, which few clients could show.
        if matches!(letter, '\n' | '\r') {
            line += u32::from(!subject.text[at..].starts_with("\r\n"));
            column = 0;
            running = None;
            continue;
        }
        let (token, width) = (canvas.0[at].filter(|_| at >= asked.start), subject.client.encoding.width(letter));
        match (token, &mut data[..]) {
            (Some(_), [.., length, _, _]) if token == running => *length += width,
            (Some((kind, modifiers)), _) => {
                let moved = if line == last_start.0 { column - last_start.1 } else { column };
                data.extend([line - last_start.0, moved, width, kind as u32, modifiers.into()]);
                last_start = (line, column);
            }
            (None, _) => {}
        }
        running = token;
        column += width;
    }
    Ok(json!({ "data": data }))
}

/// As `lindwurm fmt`: markup only, and only without syntax errors.
pub(crate) fn format(subject: &mut Subject, _: &Json) -> Answer {
    let (Language::Markup(dialect), text) = (subject.language, &*subject.text) else { return Ok(Json::Null) };
    let document =
        Some(lindwurm_syntax::parse(dialect, text, Anchor::Nowhere)).filter(|document| document.diagnostics.is_empty());
    let Some(formatted) = document.and_then(|document| lindwurm_syntax::format(dialect, text, &document)) else {
        return Ok(Json::Null);
    };
    // Whole lines that stay are left alone at both ends, so that the editor keeps its marks there.
    let (old, new): (Vec<_>, Vec<_>) =
        (text.split_inclusive('\n').collect(), formatted.split_inclusive('\n').collect());
    let head = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    let span = Span::new(old[..head].concat().len(), old[..old.len() - tail].concat().len());
    let edit = (old != new).then(|| TextEdit::new(subject.lines().range(span), new[head..new.len() - tail].concat()));
    Ok(json!(edit.as_slice()))
}
