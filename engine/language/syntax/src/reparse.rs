//! Parsing a large file again after an edit: only the nodes around the change are read, and put into the old tree.

use std::ops::Range;
use std::sync::Arc;

use lindwurm_base::{Anchor, Span};

use crate::tree::{NodeData, ScalarData};
use crate::{Dialect, Document, Node, TopLevel, Tree};

/// An edit inside a node of more nodes than this is looked for among its children.
const SMALL: usize = 64;
const OPENING: &str = "w {\n";

/// A text without errors, and what it was parsed into.
pub struct Parsed {
    source: Arc<str>,
    items: Vec<TopLevel>,
}

impl Parsed {
    pub fn of(source: &Arc<str>, document: &Document) -> Option<Self> {
        (document.diagnostics.is_empty() && !document.is_kdl_1)
            .then(|| Self { source: source.clone(), items: document.items.clone() })
    }

    /// The items that `parse` would give. `None` if that takes reading all of it.
    pub fn after_edit(&self, dialect: Dialect, source: &str) -> Option<Document> {
        let (old, new) = (self.source.as_bytes(), source.as_bytes());
        let start =
            common_length(old.chunks(64), new.chunks(64), |a, b| a.iter().zip(b).take_while(|(a, b)| a == b).count());
        let (old_rest, new_rest) = (old[start..].rchunks(64), new[start..].rchunks(64));
        let tail = common_length(old_rest, new_rest, |a, b| {
            a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count()
        });
        let growth = (new.len() as u32).wrapping_sub(old.len() as u32);
        let at = self.items.partition_point(|item| (item.offset as usize) < start).checked_sub(1)?;
        let (offset, mut items) = (self.items[at].offset as usize, self.items.clone());
        let changed = (start - offset) as u32..(old.len() - tail - offset) as u32;
        items[at].tree = Arc::new(edited(&self.items[at].tree, changed, growth, dialect, source.get(offset..)?)?);
        for later in &mut items[at + 1..] {
            later.offset = later.offset.wrapping_add(growth);
        }
        Some(Document { items, ..Document::default() })
    }
}

/// Whole chunks are compared at once, and the first that differ by `within`.
fn common_length<'a>(
    a: impl Iterator<Item = &'a [u8]>,
    b: impl Iterator<Item = &'a [u8]>,
    within: fn(&[u8], &[u8]) -> usize,
) -> usize {
    let mut length = 0;
    for (a, b) in a.zip(b) {
        if a != b {
            return length + within(a, b);
        }
        length += a.len();
    }
    length
}

/// `changed` is a range of the old text. It and `source` count from the item's start.
fn edited(tree: &Tree, changed: Range<u32>, growth: u32, dialect: Dialect, source: &str) -> Option<Tree> {
    let mut holders = vec![tree.root()];
    loop {
        let holder = *holders.last()?;
        let mut children = holder.children().filter(|child| !child.is_property()).peekable();
        let first = std::iter::from_fn(|| children.next_if(|child| child.span().start < changed.start)).last()?;
        if first.size() > SMALL
            && first.children().any(|inner| !inner.is_property() && inner.span().start < changed.start)
            && changed.end < first.span().end
        {
            holders.push(first);
            continue;
        }
        // The node after the change is read again too. That it begins where it did shows that nothing was left open.
        let last = children.find(|child| child.span().start > changed.end);
        let brace = holder.span().end - 1;
        let end = last.map(|last| last.span().end).or(Some(brace).filter(|&brace| changed.end <= brace))?;
        let stretch = source.get(first.span().start as usize..end.wrapping_add(growth) as usize)?;
        let closing = if last.is_some() { "\n}" } else { "}" }.to_owned() + &"\n}".repeat(holders.len() - 1);
        let text = [&OPENING.repeat(holders.len()), stretch, &closing].concat();
        let document = crate::parse(dialect, &text, Anchor::Nowhere);
        let ([item], true) = (&document.items[..], document.diagnostics.is_empty() && !document.is_kdl_1) else {
            return None;
        };
        let (read, skipped) = (item.tree.node(holders.len() as u32 - 1), (OPENING.len() * holders.len()) as u32);
        let shift = first.span().start.wrapping_sub(skipped);
        let ends_alike = match last {
            Some(last) => {
                read.children().last()?.span().start.wrapping_add(shift) == last.span().start.wrapping_add(growth)
            }
            None => read.span().end.wrapping_add(shift) == holder.span().end.wrapping_add(growth),
        };
        let replaced = first.index() as usize..last.map_or(holder.end_index(), Node::end_index);
        return (ends_alike && read.end_index() == item.tree.nodes.len()).then(|| {
            let mut splice = Splice::with_room_for(tree, &item.tree);
            splice.append(tree, 0..replaced.start, 0);
            splice.append(&item.tree, holders.len()..item.tree.nodes.len(), shift);
            splice.append(tree, replaced.end..tree.nodes.len(), growth);
            let added = (splice.nodes.len() as u32).wrapping_sub(tree.nodes.len() as u32);
            for holder in &holders {
                let holder = &mut splice.nodes[holder.index() as usize];
                holder.size = holder.size.wrapping_add(added);
                holder.end = holder.end.wrapping_add(growth);
            }
            let Splice { nodes, arguments, pool, origins } = splice;
            Tree { nodes: nodes.into(), arguments: arguments.into(), pool: pool.into(), origins: origins.into() }
        });
    }
}

struct Splice {
    nodes: Vec<NodeData>,
    arguments: Vec<ScalarData>,
    pool: String,
    origins: Vec<(u32, u32)>,
}

impl Splice {
    fn with_room_for(a: &Tree, b: &Tree) -> Self {
        Self {
            nodes: Vec::with_capacity(a.nodes.len() + b.nodes.len()),
            arguments: Vec::with_capacity(a.arguments.len() + b.arguments.len()),
            pool: String::with_capacity(a.pool.len() + b.pool.len()),
            origins: Vec::new(),
        }
    }

    /// Nodes that follow each other, moved in the source by a shift that may wrap around.
    fn append(&mut self, tree: &Tree, nodes: Range<usize>, shift: u32) {
        let (arguments, pool, origins) = tree.holdings(nodes.clone());
        let in_pool = (self.pool.len() as u32).wrapping_sub(pool.start as u32);
        let in_arguments = (self.arguments.len() as u32).wrapping_sub(arguments.start as u32);
        let moved = |span: Span, by: u32| Span { start: span.start.wrapping_add(by), end: span.end.wrapping_add(by) };
        let scalar =
            |own: &ScalarData| ScalarData { span: moved(own.span, shift), text: moved(own.text, in_pool), ..*own };
        self.nodes.extend(tree.nodes[nodes].iter().map(|node| NodeData {
            name: scalar(&node.name),
            first_argument: node.first_argument.wrapping_add(in_arguments),
            end: node.end.wrapping_add(shift),
            ..*node
        }));
        self.arguments.extend(tree.arguments[arguments].iter().map(scalar));
        self.pool.push_str(&tree.pool[pool]);
        self.origins.extend(
            tree.origins[origins].iter().map(|&(at, source)| (at.wrapping_add(in_pool), source.wrapping_add(shift))),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KDL: (&[&str], &[&str]) = (
        &[
            "A a@ k=1 { b 1 2; c \"x\\ny\" }\n",
            "(t)B { C; D { e @ } }; ",
            "/-F f { g }\n",
            "h \\\n 1 // i\n",
            "j \"\"\"\n  k\n  \"\"\"\n",
        ],
        &[
            "",
            "7",
            " ",
            "\n",
            "{",
            "}",
            "\"",
            "/-",
            "/*",
            "*/",
            "//",
            ";",
            "\\",
            "é",
            "\nN n { o 1 }\n",
            " true",
            "=",
            "} x {",
        ],
    );
    const XLML: (&[&str], &[&str]) = (
        &["Object(\"A\") { Id a@ }\n", "B\n{\n C \"x y\"\n D 1 2\n}\n", "E 1 ; f\n", "G(\"h\")\n"],
        &["", "7", " ", "\n", "{", "}", "\"", "/*", "*/", "//", ";", "(", "é", "\nN { O 1 }\n", "\n{ P }"],
    );

    #[test]
    fn any_edit_gives_what_parsing_all_of_it_gives() {
        let (mut random, mut spliced) = (fastrand::Rng::with_seed(1), 0);
        for round in 0..4000 {
            let (dialect, (lines, edits)) = if round % 2 == 0 { (Dialect::Kdl, KDL) } else { (Dialect::Xlml, XLML) };
            let mut some = |count| {
                (0..count)
                    .map(|n: usize| lines[random.usize(..lines.len())].replace('@', &n.to_string()))
                    .collect::<String>()
            };
            let old: Arc<str> =
                format!("first\nouter {{\n{}inner {{\n{}}}\n{}}}\nlast 1\n", some(4), some(40), some(4)).into();
            let parsed = Parsed::of(&old, &crate::parse(dialect, &old, Anchor::Nowhere)).unwrap();
            let start = random.usize(..old.len());
            let end = old.len().min(start + [0, 1, 3, 40][random.usize(..4)]);
            let new = [&old[..start], edits[random.usize(..edits.len())], &old[end..]].concat();
            if let Some(document) = parsed.after_edit(dialect, &new) {
                let whole = crate::parse(dialect, &new, Anchor::Nowhere);
                assert!(document.items == whole.items && whole.diagnostics.is_empty(), "{old}\n-----\n{new}");
                spliced += 1;
            }
        }
        assert!(spliced > 1000, "only {spliced}");
    }
}
