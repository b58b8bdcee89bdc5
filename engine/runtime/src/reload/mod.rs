//! Taking a changed program into a running world. Edits, `was=` and saves from other content are this one mechanism.
//!
//! Each object is compared as it was authored and as it is now, from the top down, and only where the dependency graph
//! says that something differs. That walk gives objects their new tables and parts. Values are merged after it, when
//! every object has its new class, and what is gone is removed last.

mod clocks;
mod defaults;
mod fields;
mod losses;
mod merge;
mod objects;
mod plan;
mod removal;
mod tiles;
mod top_level;

use std::rc::Rc;
use std::sync::Arc;

use lindwurm_base::{Name, native};
use lindwurm_program::{Blueprint, BoundField, Change, Class, Program};
use lindwurm_vm::{Cell, ObjectId, values};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::losses::Losses;
use self::merge::EditedField;
use self::plan::Plan;
use crate::World;
use crate::bindings::Errors;
use crate::events::Pausing;
use crate::game::Run;
use crate::layout::Layout;
use crate::lifecycle::Batch;
use crate::references::Resolver;
use crate::save::{Origin, SetAside};
use crate::table::Table;

/// Why a world meets other content. It decides who wins where both play and the content have changed a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Occasion {
    /// The edit wins, so that the maker sees it.
    Edit,
    /// Play wins, and what of it has no place is set aside.
    Restore,
}

struct Reload<'a> {
    world: &'a mut World,
    occasion: Occasion,
    old: &'a Program,
    new: &'a Program,
    change: &'a Change,
    /// The classes of the reshaped items, old and new.
    reshaped: FxHashSet<Name>,
    /// The layouts that tables had, where they have new ones.
    old_layouts: FxHashMap<usize, Rc<Layout>>,
    /// What the old content's names meant.
    old_names: Resolver,
    /// By the table that an object is in and the one that it belongs in.
    plans: FxHashMap<(usize, usize), Rc<Plan>>,
    /// By a class before and after: whether nothing differs in the parts that it gives its objects.
    same_parts: FxHashMap<(Name, Name), bool>,
    batch: Batch,
    reader: values::Reader,
    edited: Vec<EditedField>,
    /// Parts, each with a field that its holder binds no more and that has yet to take its authored value.
    unbound: Vec<(ObjectId, Name)>,
    /// Holders, each with a field of a part that it did not bind before.
    newly_bound: Vec<(ObjectId, BoundField)>,
    removed: FxHashSet<ObjectId>,
    /// Objects from other markup that play has put below a removed one.
    lodgers: Vec<ObjectId>,
    removed_globals: FxHashSet<ObjectId>,
    /// An object or a class is not all that it was, so a reference to it may be of the wrong class now.
    lineage_changed: bool,
    outcome: Outcome,
}

/// What is left to do once the world has its new shape.
#[derive(Default)]
pub(crate) struct Outcome {
    pub items: Vec<Name>,
    pub lost: Losses,
    pub created: Vec<ObjectId>,
    /// Their state is gone, and they are to enter the initial one.
    reentering: Vec<ObjectId>,
    pub set_aside: SetAside,
    /// The Game's columns that persist now and did not before.
    pub newly_persisted: Vec<usize>,
}

/// What came of an edit.
pub struct Applied {
    /// The items that differ.
    pub items: Vec<Name>,
    /// What could not be kept.
    pub lost: Vec<String>,
}

impl Run<'_> {
    pub fn reload(&mut self, program: &Program) -> Applied {
        let settings = self.world.settings_before_edit();
        let mut outcome = self.take_in(program, Occasion::Edit);
        let applied =
            Applied { items: std::mem::take(&mut outcome.items), lost: std::mem::take(&mut outcome.lost).into_vec() };
        if applied.items.is_empty() {
            return applied;
        }
        self.world.take_settings_after_edit(settings);
        if self.world.script_budget() != self.machine.budget {
            self.machine.budget = self.world.script_budget();
            self.world.switched_off.clear();
        }
        self.world.forget_durations();
        self.settle(outcome);
        applied
    }

    /// Reshapes the world, and runs no code.
    pub fn take_in(&mut self, new: &Program, occasion: Occasion) -> Outcome {
        let old = std::mem::replace(&mut self.world.program, new.clone());
        let change = Change::between(&old, new);
        if change.is_empty() {
            return Outcome::default();
        }
        // A save lacks the program's functions, so it never differs in defaults alone.
        debug_assert!(occasion == Occasion::Edit || change.new_defaults.is_empty());
        self.world.complaints.clear();
        let items = change.reshaped.iter().flat_map(|&name| old.item(name).into_iter().chain(new.item(name)));
        let mut reload = Reload {
            reshaped: items.flat_map(|item| &item.classes).map(|class| class.key).collect(),
            world: self.world,
            occasion,
            old: &old,
            new,
            change: &change,
            old_layouts: FxHashMap::default(),
            old_names: Resolver::default(),
            plans: FxHashMap::default(),
            same_parts: FxHashMap::default(),
            batch: Batch::default(),
            reader: values::Reader::default(),
            edited: Vec::new(),
            unbound: Vec::new(),
            newly_bound: Vec::new(),
            removed: FxHashSet::default(),
            lodgers: Vec::new(),
            removed_globals: FxHashSet::default(),
            lineage_changed: !change.renamed.is_empty(),
            outcome: Outcome { items: change.items.clone(), ..Outcome::default() },
        };
        let retired = reload.renew_layouts();
        for &field in &change.new_defaults {
            reload.spread_default(field);
        }
        let spawned = reload.spawned_objects();
        reload.top_level_objects();
        for id in spawned {
            reload.spawned(id);
        }
        let outcome = reload.finish(&retired);
        if change.relink || !retired.is_empty() {
            self.machine.unlink();
            self.world.failed_at.clear();
            // What ran too long may have been mended in anything that it calls.
            self.world.switched_off.clear();
        }
        outcome
    }

    /// `start` for what is new, and then `reload` for all.
    pub fn settle(&mut self, outcome: Outcome) {
        if !self.world.is_a(self.world.scene, native!("Scene")) {
            return self.load_scene(self.world.get(self.world.game, self.world.columns.game.start), outcome.created);
        }
        self.evaluate_bindings(Errors::PassOver);
        self.start(outcome.created);
        for id in outcome.reentering.into_iter().filter(|&id| self.world.is_live(id)).collect::<Vec<_>>() {
            self.reset_clocks(id, &self.world.layout(id).clone());
            self.send(id, native!("enter"), Cell::default());
        }
        self.broadcast(native!("reload"), Cell::default(), Pausing::Ignored, self.world.next_serial);
        self.evaluate_bindings(Errors::Report);
    }
}

/// Whether a table is in the same selections with either. Making those anew costs a look at every table.
fn takes_the_same_turns(old: &Layout, new: &Layout) -> bool {
    let turns = |layout: &Layout| {
        let events: Vec<_> = layout.handlers.iter().map(|handler| handler.event).collect();
        let bindings: Vec<_> = layout.bindings.iter().map(|(id, _)| *id).collect();
        (events, bindings, layout.timers.len(), layout.sequences.len(), layout.gotos.len())
    };
    turns(old) == turns(new)
}

impl Reload<'_> {
    /// Gives tables the new layouts of their classes. One whose columns differ is retired, and its objects will move.
    fn renew_layouts(&mut self) -> Vec<usize> {
        let affected: Vec<_> = if self.old.bindings.in_parts == self.new.bindings.in_parts {
            let changed = self.change.items.iter().filter_map(|&item| self.old.item(item));
            let classes = self.old.subclasses(changed.flat_map(|item| &item.classes).map(|class| class.key));
            classes.iter().filter_map(|class| self.world.table_of.get(class).copied()).collect()
        } else {
            self.world.table_of.values().copied().collect()
        };
        let (mut retired, mut new_turns) = (Vec::new(), !Arc::ptr_eq(&self.old.bindings, &self.new.bindings));

        for table in affected {
            let old = self.world.tables[table].layout.clone();
            match Layout::of(self.new, old.class.key).filter(|new| new.has_the_columns_of(&old)) {
                Some(new) => self.world.tables[table].layout = Rc::new(new),
                None => retired.extend(self.world.table_of.remove(&old.class.key)),
            }
            self.world.watch.pauses_entities |= self.world.tables[table].layout.begins_paused();
            new_turns |= !takes_the_same_turns(&old, &self.world.tables[table].layout);
            self.old_layouts.insert(table, old);
        }
        let is_class_changed = |&name: &Name| {
            self.old.class(name).is_some_and(|old| self.new.class(name).is_none_or(|new| new.base != old.base))
        };
        self.lineage_changed |= self.change.items.iter().any(is_class_changed);
        if new_turns || !retired.is_empty() {
            self.world.tables_changed();
        }
        retired.sort_unstable();
        retired
    }

    /// The objects of reshaped classes that no markup reaches: spawned ones, and parts that have outlived their holder.
    fn spawned_objects(&self) -> Vec<ObjectId> {
        let world = &*self.world;
        let tables = self.reshaped.iter().filter_map(|class| world.table_of.get(class)).chain(self.old_layouts.keys());
        let tables: FxHashSet<usize> =
            tables.copied().filter(|&table| self.reshaped.contains(&world.tables[table].layout.class.key)).collect();
        let is_loose =
            |&id: &ObjectId| world.parent(id) != ObjectId::NONE && world.find(world.ties(id).encloser).is_none();
        let mut loose: Vec<_> =
            tables.into_iter().flat_map(|table| world.tables[table].objects()).filter(is_loose).collect();
        loose.sort_unstable_by_key(|id| id.0);
        loose
    }

    fn spawned(&mut self, id: ObjectId) {
        if self.removed.contains(&id) {
            return;
        }
        let (class, role) = (self.world.layout(id).class.key, self.world.layout(id).role);
        let old = Blueprint::of_class(self.old, class);
        let new = Blueprint::of_class(self.new, self.change.renamed.get(&class).copied().unwrap_or(class));
        let new = new.filter(|new| {
            !new.class.is_abstract
                && self.world.table_for(new.class.key).is_some_and(|table| self.world.tables[table].layout.role == role)
        });
        match (&old, new) {
            (Some(old), Some(new)) => self.object(id, old, &new),
            _ => {
                let class = Class::title(class);
                self.outcome.lost.add(format!("the spawned objects of `{class}`: there is no such class to spawn now"));
                self.remove(id, old.as_ref(), Origin::spawned(self.world, id));
            }
        }
    }

    fn finish(mut self, retired: &[usize]) -> Outcome {
        for id in retired.iter().flat_map(|&table| self.world.tables[table].objects()).collect::<Vec<_>>() {
            self.remove(id, None, None);
        }
        self.outcome.created = self.world.finish(std::mem::take(&mut self.batch));
        self.rehouse_lodgers();
        self.merge_fields();
        self.mend_references();
        self.report_newly_bound();
        self.despawn_removed();
        for &table in retired {
            self.world.tables[table] = Table::new(self.world.tables[table].layout.clone());
            self.world.free_tables.push(table);
        }
        let arrivals = self.plans.keys().filter(|(from, to)| from != to).map(|&(_, to)| to);
        let top_level = self.change.items.iter().filter_map(|&name| self.world.global(name));
        let top_level = top_level.map(|id| self.world.object(id).table as usize);
        for table in arrivals.chain(top_level).collect::<FxHashSet<_>>() {
            self.world.tidy(table);
        }
        self.outcome
    }
}
