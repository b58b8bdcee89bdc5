//! Files that are wholly KDL 1, read through the `kdl` crate.

use kdl::{KdlDocument, KdlEntry, KdlIdentifier, KdlNode, KdlValue};
use lindwurm_base::{Anchor, Span, with_deep_stack};

use crate::builder::Builder;
use crate::pieces::{Grammar, Kind, pieces};
use crate::text::Cooked;
use crate::tree::{ScalarData, Shape};
use crate::{Dialect, Document, Form};

const MOST_BYTES: usize = 4 << 20;
const MOST_DEPTH: usize = 32;
const MOST_SLASHDASHED_DEPTH: usize = 4;
const LONGEST_COMMENT: usize = 16 << 10;

pub(super) fn parse(source: &str, anchor: Anchor) -> Option<Document> {
    if !is_safe_to_try(source) {
        return None;
    }
    let parsed = with_deep_stack(|| KdlDocument::parse_v1(source)).ok()?;
    let mut builder = Builder::new(Dialect::Kdl, anchor);
    for node in parsed.nodes() {
        add_node(node, source, &mut builder);
        builder.finish_item();
    }
    Some(Document { is_kdl_1: true, ..builder.finish() })
}

/// The crate's parser recurses through blocks and comments, and backtracks at `/-`.
fn is_safe_to_try(source: &str) -> bool {
    let mut open: Vec<bool> = Vec::new();
    let mut slashdashes = 0;
    source.len() <= MOST_BYTES
        && pieces(source, Grammar::Kdl1).all(|piece| {
            match piece.kind {
                Kind::Open => open.push(std::mem::take(&mut slashdashes) > 0),
                Kind::Close => drop(open.pop()),
                Kind::Word => slashdashes += piece.text.matches("/-").count(),
                Kind::Comment => return piece.text.len() <= LONGEST_COMMENT,
                _ => {}
            }
            let endless = piece.text.contains("/-/-") || slashdashes > 64;
            !endless && open.len() <= MOST_DEPTH && open.iter().filter(|&&off| off).count() <= MOST_SLASHDASHED_DEPTH
        })
}

fn add_node(node: &KdlNode, source: &str, builder: &mut Builder) {
    let name = identifier(node.name(), builder);
    let entries: Vec<_> = node
        .entries()
        .iter()
        .map(|entry| (entry.name().map(|key| identifier(key, builder)), value(entry, source, builder)))
        .collect();
    let arguments: Vec<_> = entries.iter().filter(|(key, _)| key.is_none()).map(|&(_, value)| value).collect();
    let index = builder.open(name, &arguments, false);
    for (key, value) in entries {
        if let Some(key) = key {
            builder.property(key, value, false);
        }
    }
    for child in node.iter_children() {
        add_node(child, source, builder);
    }
    let shape = if node.children().is_some() { Shape::Block } else { Shape::Plain };
    builder.close(index, shape, node.span().offset() + node.span().len());
}

fn identifier(identifier: &KdlIdentifier, builder: &mut Builder) -> ScalarData {
    let start = identifier.span().offset();
    builder.scalar(identifier.value(), Span::new(start, start + identifier.span().len()), Form::Bare)
}

fn value(entry: &KdlEntry, source: &str, builder: &mut Builder) -> ScalarData {
    let written = entry.format().map_or("", |format| &format.value_repr);
    let end = entry.span().offset() + entry.span().len();
    let span = Span::new(end.saturating_sub(written.len()), end);
    match entry.value() {
        KdlValue::String(text) => {
            let content = source.get(span.range()).and_then(|written| written.find('"')).map_or(0, |quote| quote + 1);
            let mut cooked = Cooked::default();
            cooked.push(text, span.start as usize + content);
            builder.string(&cooked, span)
        }
        KdlValue::Integer(_) | KdlValue::Float(_) => builder.scalar(written, span, Form::Number),
        KdlValue::Bool(_) => builder.scalar(written, span, Form::Bool),
        KdlValue::Null => builder.scalar(written, span, Form::Null),
    }
}
