//! Finds where a value is written, for diagnostics that are made after compiling.

use lindwurm_base::words::same_word;
use lindwurm_base::{Anchor, Place};
use lindwurm_syntax::Node;

use crate::db::{Db, File};
use crate::files::{Source, parse};

/// The deepest place on a path from an object into its markup. Each step is a child's name, or a number: the index of
/// an argument or of a child named `-`. A path that ends at a child leads to its name.
pub(crate) fn within(db: &dyn Db, file: File, object: Place, path: &[&str]) -> Option<Place> {
    let Anchor::Item(id) = object.anchor else { return None };
    let Source::Markup(tree) = &parse(db, file).items.get(&id)?.source else { return None };
    let holds = |node: &Node| node.head_span().range().contains(&object.span.range().start);
    let (mut node, mut span) = (tree.root().descendants().filter(holds).last()?, object.span);
    if !node.is_object() && node.is("id") {
        node = tree.root();
    }
    for &step in path {
        let last_word = |child: &Node| same_word(child.name().text().rsplit('.').next().unwrap_or(""), step);
        let by_index = step.parse().ok().and_then(|index| node.children().filter(|child| child.is("-")).nth(index));
        match node.children().find(last_word).or(by_index) {
            Some(child) => (node, span) = (child, child.name().span()),
            None if last_word(&node) => {}
            None => {
                span = step.parse().ok().and_then(|at| node.arguments().nth(at)).map_or(span, |value| value.span());
                break;
            }
        }
    }
    Some(object.anchor.at(span))
}
