//! Taking a changed program into a running world. Edits, `was=` and saves from other content are this one mechanism.
//!
//! Each object is compared as it was authored and as it is now, from the top down, and only where the dependency graph
//! says that something differs. That walk gives objects their new tables and parts. Values are merged after it, when
//! every object has its new class, and what is gone is removed last.

mod clocks;
mod defaults;
mod fields;
mod grids;
mod losses;
mod merge;
mod moves;
mod objects;
mod plan;
mod removal;
mod tasks;
mod top_level;

use std::rc::Rc;
use std::sync::Arc;

use lindwurm_base::{Name, native};
use lindwurm_program::{Blueprint, BoundField, Change, Program, keys};
use lindwurm_vm::{Cell, ObjectId, values};
use lindwurm_world::{Batch, Layout, Resolver, TableId};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::losses::Losses;
use self::merge::EditedField;
use self::moves::{NewSlot, OldPart};
use self::plan::Plan;
use crate::bindings::Errors;
use crate::events::Pausing;
use crate::feature::hooks;
use crate::run::Run;
use crate::save::{Origin, SetAside};
use crate::{World, save};

/// Why a world meets other content. It decides who wins where both play and the content have changed a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Occasion {
    /// The edit wins, so that the maker sees it.
    Edit,
    /// A save gets the code that it lacks. The content is the same, so nothing else changes.
    Resume,
    /// A save from other content. Play wins, and what of it has no place is set aside.
    Restore,
}

pub(crate) struct Reload<'a> {
    pub world: &'a mut World,
    occasion: Occasion,
    old: &'a Program,
    new: &'a Program,
    change: &'a Change,
    /// The classes of the reshaped items, old and new.
    reshaped: FxHashSet<Name>,
    /// The layouts that tables had, where they have new ones.
    old_layouts: FxHashMap<TableId, Rc<Layout>>,
    /// What the old content's names meant.
    old_names: Resolver,
    /// By the table that an object is in and the one that it belongs in.
    plans: FxHashMap<(TableId, TableId), Rc<Plan>>,
    /// By a class before and after: whether nothing differs in the parts that it gives its objects.
    same_parts: FxHashMap<(Name, Name), bool>,
    batch: Batch,
    reader: values::Reader,
    edited: Vec<EditedField>,
    /// Parts, each with a field that its holder binds no more and that has yet to take its authored value.
    unbound: Vec<(ObjectId, Name)>,
    /// Holders, each with a field of a part that it did not bind before.
    newly_bound: Vec<(ObjectId, BoundField)>,
    /// The parts that their holders have no more, and the slots that are new. One may have moved to the other.
    departures: Vec<OldPart<'a>>,
    arrivals: Vec<NewSlot<'a>>,
    removed: FxHashSet<ObjectId>,
    /// Objects from other markup that play has put below a removed one.
    orphans: Vec<ObjectId>,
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
        let settings = save::settings_before_edit(self.world);
        let mut outcome = self.take_in(program, Occasion::Edit);
        let applied =
            Applied { items: std::mem::take(&mut outcome.items), lost: std::mem::take(&mut outcome.lost).into_vec() };
        if applied.items.is_empty() {
            return applied;
        }
        save::take_settings_after_edit(self.world, settings);
        if self.world.script_budget() != self.machine.budget {
            self.machine.budget = self.world.script_budget();
            self.world.state.switched_off.clear();
        }
        clocks::forget_durations(&mut self.world.store);
        self.settle(outcome);
        applied
    }

    /// Reshapes the world, and runs no code.
    pub fn take_in(&mut self, new: &Program, occasion: Occasion) -> Outcome {
        let old = self.world.store.replace_program(new.clone());
        let change = Change::between(&old, new);
        if change.is_empty() {
            return Outcome::default();
        }
        // A save lacks the program's functions, so it never differs in defaults alone.
        debug_assert!(occasion == Occasion::Edit || change.new_defaults.is_empty());
        self.world.state.reported.complaints.clear();
        self.world.caches.table_loops = Default::default();
        self.world.caches.neighbours = Default::default();
        let mut reload = Reload::new(self.world, occasion, (&old, new), &change);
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
            self.machine.forget_loose_code();
            self.machine.unlink();
            self.world.state.reported.places.clear();
            // What ran too long may have been mended in anything that it calls.
            self.world.state.switched_off.clear();
        }
        outcome
    }

    /// `start` for what is new, and then `reload` for all.
    pub fn settle(&mut self, outcome: Outcome) {
        if !self.world.store.is_a(self.world.store.scene(), native!("Scene")) {
            return self.load_scene(self.world.first_scene(), outcome.created);
        }
        self.evaluate_bindings(Errors::Ignore);
        self.start(outcome.created);

        for id in outcome.reentering {
            if self.world.store.is_live(id) {
                self.reset_clocks(id, &self.world.store.layout(id).clone());
                self.send(id, native!("enter"), Cell::default());
            }
        }
        self.broadcast(native!("reload"), Cell::default(), Pausing::Ignored);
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

impl<'a> Reload<'a> {
    fn new(
        world: &'a mut World,
        occasion: Occasion,
        (old, new): (&'a Program, &'a Program),
        change: &'a Change,
    ) -> Self {
        let items = change.reshaped.iter().flat_map(|&name| old.item(name).into_iter().chain(new.item(name)));
        Self {
            reshaped: items.flat_map(|item| &item.classes).map(|class| class.key).collect(),
            world,
            occasion,
            old,
            new,
            change,
            old_layouts: FxHashMap::default(),
            old_names: Resolver::default(),
            plans: FxHashMap::default(),
            same_parts: FxHashMap::default(),
            batch: Batch::default(),
            reader: values::Reader::default(),
            edited: Vec::new(),
            unbound: Vec::new(),
            newly_bound: Vec::new(),
            departures: Vec::new(),
            arrivals: Vec::new(),
            removed: FxHashSet::default(),
            orphans: Vec::new(),
            removed_globals: FxHashSet::default(),
            lineage_changed: !change.renamed.is_empty(),
            outcome: Outcome { items: change.items.clone(), ..Outcome::default() },
        }
    }

    /// From classes' old names to their new ones.
    pub fn renamed_classes(&self) -> &'a FxHashMap<Name, Name> {
        &self.change.renamed
    }

    /// Lists something that could not be kept.
    pub fn lose(&mut self, what: String) {
        self.outcome.lost.add(what);
    }

    /// Finishes objects that a feature has made, which then start with the others.
    pub fn add_created(&mut self, batch: Batch) {
        let created = self.world.finish(batch);
        self.outcome.created.extend(created);
    }

    /// Gives tables the new layouts of their classes, and gives those that are retired: their objects will move.
    fn renew_layouts(&mut self) -> Vec<TableId> {
        let store = &mut self.world.store;
        let affected: Vec<_> = if self.old.bindings.in_parts == self.new.bindings.in_parts {
            let changed = self.change.items.iter().filter_map(|&item| self.old.item(item));
            let classes = self.old.subclasses(changed.flat_map(|item| &item.classes).map(|class| class.key));
            classes.into_iter().filter_map(|class| store.table_of_class(class)).collect()
        } else {
            store.all_tables().collect()
        };
        let (mut retired, mut has_new_turns) = (Vec::new(), !Arc::ptr_eq(&self.old.bindings, &self.new.bindings));
        for table in affected {
            let old = store.table(table).layout().clone();
            if !store.renew_layout(table) {
                retired.push(table);
            }
            has_new_turns |= !takes_the_same_turns(&old, store.table(table).layout());
            self.old_layouts.insert(table, old);
        }
        let has_another_base = |&name: &Name| {
            self.old.class(name).is_some_and(|old| self.new.class(name).is_none_or(|new| new.base != old.base))
        };
        self.lineage_changed |= self.change.items.iter().any(has_another_base);
        if has_new_turns || !retired.is_empty() {
            store.note_tables_changed();
        }
        retired.sort_unstable();
        retired
    }

    /// The objects of reshaped classes that no markup reaches: spawned ones, and parts that have outlived their holder.
    fn spawned_objects(&self) -> Vec<ObjectId> {
        let store = &self.world.store;
        let tables = self
            .reshaped
            .iter()
            .filter_map(|&class| store.table_of_class(class))
            .chain(self.old_layouts.keys().copied());
        let tables: FxHashSet<_> =
            tables.filter(|&table| self.reshaped.contains(&store.table(table).layout().class.key)).collect();
        let is_loose = |&id: &ObjectId| store.parent(id) != ObjectId::NONE && !store.exists(store.encloser(id));
        let mut loose: Vec<_> =
            tables.into_iter().flat_map(|table| store.table(table).objects()).filter(is_loose).collect();
        loose.sort_unstable();
        loose
    }

    fn spawned(&mut self, id: ObjectId) {
        if self.removed.contains(&id) {
            return;
        }
        let store = &mut self.world.store;
        let (class, role) = (store.layout(id).class.key, store.layout(id).role);
        let old = Blueprint::of_class(self.old, class);
        let new = Blueprint::of_class(self.new, self.change.renamed.get(&class).copied().unwrap_or(class));
        let new = new.filter(|new| {
            store.ensure_table(new.class.key).is_some_and(|table| store.table(table).layout().role == role)
        });
        if let Some((old, new)) = old.as_ref().zip(new) {
            self.root_object(id, old, &new);
        } else {
            self.lose(format!("the spawned objects of `{}`: there is no such class to spawn now", keys::title(class)));
            self.remove(id, old.as_ref(), Origin::spawned(&self.world.store, id));
        }
    }

    fn finish(mut self, retired: &[TableId]) -> Outcome {
        for id in retired.iter().flat_map(|&table| self.world.store.table(table).objects()).collect::<Vec<_>>() {
            self.remove(id, None, None);
        }
        let batch = std::mem::take(&mut self.batch);
        self.add_created(batch);
        self.merge_fields();
        if self.occasion == Occasion::Restore {
            for hook in hooks(|feature| feature.content_restored) {
                hook(&mut self);
            }
        }
        self.rehouse_orphans();
        self.mend_references();
        self.report_newly_bound();
        tasks::take_in(&mut self);
        self.despawn_removed();
        let store = &mut self.world.store;
        for &table in retired {
            store.free_table(table);
        }
        let with_arrivals = self.plans.keys().filter(|(from, to)| from != to).map(|&(_, to)| to);
        let top_level = self.change.items.iter().filter_map(|&name| store.global(name)).map(|id| store.table_of(id));
        for table in with_arrivals.chain(top_level).collect::<FxHashSet<_>>() {
            store.sort_rows(table);
        }
        self.outcome
    }
}
