//! A Repeater's copies. The RepeaterItem that is written in it is only their pattern, and is despawned at once. A copy
//! is made from its blueprint and has the Repeater as its encloser, so that its code sees all that the pattern's does.

use std::ops::Range;

use lindwurm_base::{MAX_OBJECTS, native};
use lindwurm_program::Blueprint;
use lindwurm_vm::ObjectId;

use crate::World;
use crate::bindings::Errors;
use crate::game::Run;
use crate::lifecycle::Batch;
use crate::world::Selection;

/// What a Repeater that is no List has at most: more than can be seen.
const MOST_COPIES: i64 = 10_000;
const MOST_ROWS: i64 = 1000;
/// Repeaters in Repeaters multiply.
const MOST_IN_ALL: usize = 50_000;

pub(crate) fn pattern_of<'p>(repeater: &Blueprint<'p>) -> Option<Blueprint<'p>> {
    let parts = repeater.parts().into_iter().filter_map(|slot| slot.blueprint);
    parts.into_iter().rfind(|part| repeater.program.is_a(part.class.key, native!("RepeaterItem")))
}

impl World {
    /// In order of creation, which is that of their indexes.
    pub(crate) fn copies_in(&self, repeater: ObjectId) -> Vec<ObjectId> {
        let is_copy = |&id: &ObjectId| {
            self.is_live(id) && self.ties(id).encloser == repeater && !self.ties(repeater).parts.contains(&id)
        };
        let mut copies: Vec<_> = self.raw_children(repeater).filter(is_copy).collect();
        copies.sort_unstable_by_key(|id| id.0);
        copies
    }

    /// How many items a Repeater has, in sight or not.
    pub fn item_count(&self, id: ObjectId) -> i64 {
        let (columns, length) = (self.columns.views.list, self.get(id, self.columns.views.repeater.count).max(0));
        if self.is_a(id, native!("List")) { length.max(self.get(id, columns.items).list_len() as i64) } else { length }
    }

    /// The indexes that are to have a copy. A List is first scrolled to a new selection, and kept within its rows.
    fn wanted_items(&mut self, id: ObjectId) -> Range<i64> {
        let (columns, count) = (self.columns.views.list, self.item_count(id));
        if !self.is_a(id, native!("List")) {
            if count > MOST_COPIES {
                self.complain(id, format!("a Repeater has at most {MOST_COPIES} items; use a List for more"));
            }
            return 0..count.min(MOST_COPIES);
        }
        if count > 0 && self.get(id, columns.selected) >= count && !self.is_bound(id, columns.selected.0) {
            self.set(id, columns.selected, count - 1);
        }
        let (rows, selected) = (self.get(id, columns.visible_rows).clamp(1, MOST_ROWS), self.get(id, columns.selected));
        let mut first = self.get(id, columns.scroll);
        if selected != self.get(id, columns.revealed) && (0..count).contains(&selected) {
            first = first.clamp(selected - rows + 1, selected);
            self.set(id, columns.revealed, selected);
        }
        first = first.min(count - rows).max(0);
        self.set(id, columns.scroll, first);
        first..count.min(first + rows)
    }

    fn drop_patterns(&mut self, repeater: ObjectId) {
        for part in self.ties(repeater).parts.clone() {
            if self.is_live(part) && self.is_a(part, native!("RepeaterItem")) {
                self.despawn(part);
            }
        }
    }

    /// Gives the objects that were made.
    fn add_copies(&mut self, repeater: ObjectId, count: usize) -> Vec<ObjectId> {
        let tables = self.select(Selection::Class(native!("RepeaterItem")));
        let room = MOST_IN_ALL.saturating_sub(tables.iter().map(|&table| self.tables[table].live).sum());
        if room < count {
            self.complain(repeater, format!("all Repeaters together have at most {MOST_IN_ALL} items"));
        }
        if room == 0 {
            return Vec::new();
        }
        let (program, mut batch) = (self.program.clone(), Batch::default());
        let Some(pattern) = self.blueprint_of(&program, repeater).as_ref().and_then(pattern_of) else {
            return Vec::new();
        };
        for _ in 0..count.min(room) {
            if self.object_count() < MAX_OBJECTS {
                let copy = self.create(&pattern, repeater, repeater, &mut batch);
                // The name is the pattern's.
                self.ties_mut(copy).name = None;
            }
        }
        let mut created = self.finish(batch);
        for &id in &created {
            if self.is_a(id, native!("Repeater")) {
                self.drop_patterns(id);
            }
        }
        created.retain(|&id| self.is_live(id));
        created
    }
}

impl Run<'_> {
    /// Gives each Repeater its copies, and says whether any came, went or got another index.
    pub(super) fn repeat_views(&mut self) -> bool {
        let (index, mut changed) = (self.world.columns.views.repeated.index, false);
        for repeater in self.world.all(native!("Repeater")) {
            self.world.drop_patterns(repeater);
            if !self.world.is_live(repeater) || !self.world.object(repeater).started {
                continue;
            }
            let (wanted, had) = (self.world.wanted_items(repeater), self.world.copies_in(repeater).len());
            let missing = wanted.clone().count().saturating_sub(had);
            let created = if missing > 0 { self.world.add_copies(repeater, missing) } else { Vec::new() };
            changed |= !created.is_empty();
            for (copy, number) in self.world.copies_in(repeater).into_iter().zip(wanted.start..) {
                changed |= self.world.get(copy, index) != number || number >= wanted.end;
                self.world.set(copy, index, number);
                if number >= wanted.end {
                    self.world.despawn(copy);
                }
            }
            let bindings = self.bindings_of(&created);
            self.evaluate_each(&bindings, Errors::PassOver);
            self.start(created);
        }
        changed
    }

    /// Whether a view is in a pattern, or in a copy whose item has just gone. Its bindings may fail, and that is no error.
    pub fn is_in_spare_row(&mut self, id: ObjectId) -> bool {
        let copies: Vec<_> =
            self.world.view_chain(id).filter(|&view| self.world.is_a(view, native!("RepeaterItem"))).collect();
        copies.into_iter().any(|copy| {
            let repeater = self.world.parent(copy);
            if !self.world.is_a(repeater, native!("Repeater")) {
                return false;
            }
            // The Repeater's own bindings may not have had their turn yet.
            let bindings = self.bindings_of(&[repeater]);
            self.evaluate_each(&bindings, Errors::PassOver);
            self.world.ties(repeater).parts.contains(&copy)
                || self.world.get(copy, self.world.columns.views.repeated.index) >= self.world.item_count(repeater)
        })
    }
}
