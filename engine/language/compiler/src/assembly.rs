//! Putting compiled items together as a program.

use std::sync::Arc;

use lindwurm_base::{Name, native};
use lindwurm_program::{
    BindingOrder, DependencyGraph, FileUse, Item, ItemKind, Part, Program, Setting, Template, Value,
};
use rustc_hash::FxHashMap;

type Items = FxHashMap<Name, Arc<Item>>;

#[derive(Default)]
pub(crate) struct Assembly {
    pub program: Program,
    /// How many items use each object that a path stands for.
    implicit: FxHashMap<Name, usize>,
    /// Broken items, as they were when the dependency graph took their edges.
    graphed: Items,
}

impl Assembly {
    pub fn replace(&mut self, before: &Items, after: &Items, game: Option<Name>) {
        let (mut new_edges, mut new_effects) = (false, false);
        let gone = before.keys().filter(|name| !after.contains_key(name));
        for &name in after.keys().chain(gone) {
            let (old, new) = (before.get(&name), after.get(&name));
            if old.map(Arc::as_ptr) == new.map(Arc::as_ptr) {
                continue;
            }
            // Half-typed code loses and regains its references, which is no reason to build the graph each time.
            match self.graphed.remove(&name).or(old.cloned()).zip(new) {
                Some((old, new)) if new.broken && old.has_the_structure_of(new) => _ = self.graphed.insert(name, old),
                Some((old, new)) => new_edges |= !old.has_the_edges_of(new),
                None => new_edges = true,
            }
            new_effects |= old.zip(new).is_none_or(|(old, new)| !old.has_the_effects_of(new));
            self.program.set(name, new.cloned());
            for (item, step) in [(new, 1), (old, -1)] {
                let files = item.into_iter().flat_map(|item| &item.files);
                for file in files.filter(|file| file.implicit) {
                    self.count_implicit(file, step);
                }
            }
        }
        self.program.game = game;
        if new_edges {
            self.graphed.clear();
            self.program.graph = Arc::new(DependencyGraph::of(&self.program));
        }
        if new_effects {
            let order = BindingOrder::of(&self.program);
            if order != *self.program.bindings {
                self.program.bindings = Arc::new(order);
            }
        }
    }

    fn count_implicit(&mut self, file: &FileUse, step: isize) {
        let name = file.object_name();
        let count = self.implicit.entry(name).or_default();
        *count = count.saturating_add_signed(step);
        if *count == 0 {
            self.implicit.remove(&name);
            self.program.set(name, None);
        } else if self.program.item(name).is_none() {
            let value = Value::String(file.path.as_str().into());
            let setting = Setting { field: native!("file"), members: Box::default(), value };
            let template = Template { settings: [setting].into(), ..Template::default() };
            let object = Part { template, ..Part::plain(Some(name), file.reader) };
            let item = Item { sets: vec![native!("file")], ..Item::bare(name, ItemKind::Object(object)) };
            self.program.set(name, Some(Arc::new(item)));
        }
    }
}
