//! Finds where a value is written, for diagnostics that are made after compiling.

use lindwurm_base::words::same_word;
use lindwurm_base::{Anchor, Place};
use lindwurm_syntax::Node;

use crate::db::{Db, File, ItemKey};
use crate::files::{Source, source};

/// The class, object or setting whose first line is at a place.
pub(crate) fn node_at(db: &dyn Db, file: File, place: Place) -> Option<Node<'_>> {
    let Anchor::Item(id) = place.anchor else { return None };
    let Source::Markup(tree) = source(db, ItemKey::new(db, file, id)).as_ref()? else { return None };
    let node = tree.root().at(place.span.start)?;
    Some(if !node.is_object() && node.is("id") { tree.root() } else { node })
}

/// The deepest place on a path from an object into its markup. Each step is a child's name, or a number: the index of
/// an argument or of a child named `-`. A path that ends at a child leads to its name.
pub(crate) fn within(db: &dyn Db, file: File, object: Place, path: &[&str]) -> Option<Place> {
    let (mut node, mut span) = (node_at(db, file, object)?, object.span);
    for &step in path {
        let last_word = |child: &Node| same_word(child.name().text().rsplit('.').next().unwrap_or(""), step);
        let by_index = step.parse().ok().and_then(|index| node.children().filter(|child| child.is("-")).nth(index));
        match node.children().filter(last_word).last().or(by_index) {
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
