//! Lays a patch's nodes over an item's, as a subclass's lie over its base's. Values, bindings and methods that clash
//! are both kept here; lowering knows which fields they mean, and lets the later one win.

use lindwurm_base::words::{fold, same_word, snake_case};
use lindwurm_base::{Span, native};
use lindwurm_syntax::{Graft, Node, Scalar};
use rustc_hash::FxHashMap;

use super::{Overridden, classes_of};
use crate::db::Db;
use crate::keyword::{self, IN_CLASS, children_called};
use crate::viewpoint::Viewpoint;

pub(super) const UNPATCHABLE: [&str; 4] = ["extends", "abstract", "was", "id"];

/// What a child is known by, if a patch can add to it.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Part(String),
    State(String),
}

pub(super) struct Merger<'db> {
    db: &'db dyn Db,
    /// Of the item, and of the patches so far.
    pub viewpoints: Vec<Viewpoint>,
    pub spent: Vec<Span>,
    pub echoes: Vec<(Span, Span)>,
    pub overridden: Vec<Overridden>,
}

impl<'db> Merger<'db> {
    pub fn new(db: &'db dyn Db, viewpoint: Viewpoint) -> Self {
        Self { db, viewpoints: vec![viewpoint], spent: Vec::new(), echoes: Vec::new(), overridden: Vec::new() }
    }

    fn key(&self, node: Node) -> Option<Key> {
        if !node.is_object() {
            return keyword::name_of(node).filter(|_| node.is("state")).map(|name| Key::State(fold(name.text())));
        }
        let as_component = || {
            let classes = classes_of(self.db, node, &self.viewpoints);
            classes.contains(&native!("Component")).then(|| snake_case(lindwurm_program::keys::unqualified(classes[0])))
        };
        node.object_name().map(|name| name.text().to_owned()).or_else(as_component).map(Key::Part)
    }

    pub fn merge<'t>(&mut self, base: &mut Graft<'t>, patch: Graft<'t>) {
        let removals = children_called(patch.node, "remove").filter_map(keyword::name_of);
        for name in removals.filter(|_| !patch.node.is("state")) {
            let of_patches = base.children.iter().filter(|child| self.is_about(child.node, name.text()));
            let olds: Vec<_> = of_patches.filter_map(last_patched).collect();
            let (deed, new) = (format!("change `{}`, which one removes", name.text()), name.span().moved(patch.shift));
            self.overridden.extend(olds.into_iter().map(|old| Overridden { deed: deed.clone(), old, new }));
            if self.remove(base, name.text()) {
                self.spent.push(name.span().moved(patch.shift));
            }
        }
        if !patch.node.is("state") {
            let in_states = children_called(patch.node, "state").flat_map(Node::children);
            for name in patch.node.children().chain(in_states).filter_map(handler_name) {
                let new = name.span().moved(patch.shift);
                let replaced = remove_handlers(base, name.text()).into_iter();
                let deed = format!("have a handler named `{}`", name.text());
                self.overridden.extend(replaced.map(|old| Overridden { deed: deed.clone(), old, new }));
            }
        }
        if children_called(patch.node, "doc").next().is_some() {
            base.children.retain(|child| keyword::which(child.node, &["doc"]).is_none());
        }
        // Each is taken once, so what a patch says twice is the same error as anywhere.
        let mut known: FxHashMap<_, _> =
            base.children.iter().enumerate().filter_map(|(at, child)| Some((self.key(child.node)?, at))).collect();
        for child in patch.children.into_iter().filter(|child| keyword::which(child.node, &UNPATCHABLE).is_none()) {
            let at = self.key(child.node).and_then(|key| known.remove(&key));
            match at.map(|at| &mut base.children[at]).filter(|own| self.may_refine(own.node, child.node)) {
                Some(own) => {
                    self.echo(&child, own);
                    self.merge(own, child);
                }
                None => base.children.push(child),
            }
        }
    }

    /// Whether the node is this part, or reaches into it.
    fn is_about(&self, node: Node, part: &str) -> bool {
        self.key(node) == Some(Key::Part(part.to_owned()))
            || part_reached_by(node).is_some_and(|reached| same_word(reached, part))
    }

    fn may_refine(&self, own: Node, patch: Node) -> bool {
        !own.is_object()
            || classes_of(self.db, patch, &self.viewpoints)
                .first()
                .is_some_and(|class| classes_of(self.db, own, &self.viewpoints).contains(class))
    }

    fn echo(&mut self, patch: &Graft, own: &Graft) {
        let names = |graft: &Graft| {
            let node = graft.node;
            let names = if node.is_object() {
                [node.object_class(), node.object_name()]
            } else {
                [None, keyword::name_of(node)]
            };
            names.map(|name| name.map(|name| (name.text().to_owned(), name.text_span().moved(graft.shift))))
        };
        let pairs = names(patch).into_iter().zip(names(own)).filter_map(|(a, b)| a.zip(b));
        self.echoes.extend(pairs.filter(|(a, b)| fold(&a.0) == fold(&b.0)).map(|(a, b)| (a.1, b.1)));
    }

    /// Drops the part or the named handlers that the item itself has under a name. Says whether it had any.
    fn remove(&self, base: &mut Graft, name: &str) -> bool {
        let (handlers, part) = (remove_handlers(base, name).len(), Some(Key::Part(name.to_owned())));
        let parts = base.children.extract_if(.., |child| self.key(child.node) == part).count();
        // What the item says of the part, its own or inherited, goes with it.
        if parts > 0 || handlers == 0 {
            base.children.retain(|child| part_reached_by(child.node).is_none_or(|reached| !same_word(reached, name)));
        }
        handlers + parts > 0
    }
}

/// Dialogue declares the variables that it uses, though the Game or other dialogue may have them already.
pub(super) fn drop_known_fields(base: &Graft, patch: &mut Graft) {
    let name =
        |child: &Graft| keyword::name_of(child.node).filter(|_| child.node.is("field")).map(|name| fold(name.text()));
    let known: rustc_hash::FxHashSet<_> = base.children.iter().filter_map(name).collect();
    patch.children.retain(|child| name(child).is_none_or(|name| !known.contains(&name)));
}

/// Where a patch has last said something in or below a node.
fn last_patched(graft: &Graft) -> Option<Span> {
    let own = (graft.shift > 0).then(|| graft.node.name().span().moved(graft.shift));
    graft
        .children
        .iter()
        .filter(|child| child.shift != graft.shift || own.is_none())
        .filter_map(last_patched)
        .chain(own)
        .max()
}

fn handler_name(node: Node<'_>) -> Option<Scalar<'_>> {
    keyword::which(node, &["on", "every", "after"])?;
    children_called(node, "name").flat_map(Node::arguments).next()
}

/// Drops the handlers and timers of a name, in states too. Gives where their names stood.
fn remove_handlers(base: &mut Graft, name: &str) -> Vec<Span> {
    let mut removed = Vec::new();
    let mut remove = |holder: &mut Graft| {
        holder.children.retain(|child| {
            let written = handler_name(child.node).filter(|written| written.text() == name);
            removed.extend(written.map(|written| written.span().moved(child.shift)));
            written.is_none()
        });
    };
    base.children.iter_mut().filter(|child| child.node.is("state")).for_each(&mut remove);
    remove(base);
    removed
}

/// The first word of a setting or binding that may reach into a part.
fn part_reached_by(node: Node<'_>) -> Option<&str> {
    let written: Scalar = match keyword::which(node, &IN_CLASS) {
        Some("bind") => keyword::first_argument(node, "field")?,
        None if !node.is_object() => node.name(),
        _ => return None,
    };
    written.text().split_once('.').map(|(first, _)| first).or(node.has_block().then(|| written.text()))
}
