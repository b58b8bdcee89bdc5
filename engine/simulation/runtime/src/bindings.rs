//! Evaluating bindings, in the order that the dependency graph gives.

use std::rc::Rc;

use lindwurm_program::{Binding, BindingId};
use lindwurm_vm::{Cell, Failure, Fault, Flat, ObjectId, values};
use lindwurm_world::{Store, TableId};
use rustc_hash::FxHashMap;

use crate::feature::hooks;
use crate::run::{CallError, Run};

/// How often bindings that may read each other are evaluated before they are taken to be a cycle.
const MOST_PASSES: usize = 256;

/// What becomes of a binding's run-time error.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Errors {
    Report,
    /// Before `start` has run, a binding may read what is not there yet.
    Ignore,
}

/// One binding of all objects of a table. `index` is its place in the layout's.
#[derive(Clone, Copy)]
struct TableBinding {
    table: TableId,
    index: usize,
}

/// One binding of one object.
#[derive(Clone, Copy)]
pub(crate) struct ObjectBinding {
    id: ObjectId,
    index: usize,
}

struct Group {
    /// Its bindings may read each other, so they are evaluated until none changes.
    repeats: bool,
    bindings: Vec<TableBinding>,
}

pub(crate) struct BindingPlan {
    table_generation: u64,
    groups: Vec<Group>,
    ranks: FxHashMap<BindingId, usize>,
}

impl BindingPlan {
    fn of(store: &Store) -> Self {
        let mut users = FxHashMap::<BindingId, Vec<TableBinding>>::default();
        for table in store.all_tables() {
            for (index, (id, _)) in store.table(table).layout().bindings.iter().enumerate() {
                users.entry(*id).or_default().push(TableBinding { table, index });
            }
        }
        for users in users.values_mut() {
            users.sort_by_key(|user| store.table(user.table).layout().turn());
        }
        let groups = &store.program().bindings.groups;
        let of_tables = |ids: &[BindingId]| ids.iter().filter_map(|id| users.get(id)).flatten().copied().collect();
        Self {
            table_generation: store.table_generation(),
            groups: groups
                .iter()
                .map(|group| Group { repeats: group.repeats, bindings: of_tables(&group.bindings) })
                .collect(),
            ranks: groups.iter().flat_map(|group| &group.bindings).copied().zip(0..).collect(),
        }
    }
}

fn failure_of(binding: &Binding, message: &str) -> Failure {
    let function = &binding.function;
    Failure { object: None, fault: Fault::new(message), stack: vec![(function.name, function.anchor.at(binding.span))] }
}

impl Run<'_> {
    fn binding_plan(&mut self) -> Rc<BindingPlan> {
        let (store, plan) = (&self.world.store, &mut self.world.caches.binding_plan);
        plan.take_if(|plan| plan.table_generation != store.table_generation());
        plan.get_or_insert_with(|| Rc::new(BindingPlan::of(store))).clone()
    }

    pub fn evaluate_bindings(&mut self, errors: Errors) {
        for hook in hooks(|feature| feature.before_bindings) {
            hook(self, errors);
        }
        for group in &self.binding_plan().groups {
            if group.repeats {
                self.settle_group(group, errors);
            } else {
                self.evaluate_group(group, errors);
            }
        }
        for hook in hooks(|feature| feature.after_bindings) {
            hook(self, errors);
        }
    }

    fn settle_group(&mut self, group: &Group, errors: Errors) {
        for pass in 1..=MOST_PASSES {
            let Some(changed) = self.evaluate_group(group, errors) else { return };
            if pass == MOST_PASSES && errors == Errors::Report {
                let (_, binding) = &self.world.store.table(changed.table).layout().bindings[changed.index];
                let failure = failure_of(binding, "this binding never settles: its objects read each other in a cycle");
                self.world.report(failure);
            }
        }
    }

    /// Gives a binding whose value changed, if any did.
    fn evaluate_group(&mut self, group: &Group, errors: Errors) -> Option<TableBinding> {
        let mut changed = None;
        for &binding in &group.bindings {
            let layout = self.world.store.table(binding.table).layout().clone();
            for row in 0..self.world.store.table(binding.table).ids().len() {
                let id = self.world.store.table(binding.table).ids()[row];
                if self.evaluate_binding(id, &layout.bindings[binding.index].1, errors) {
                    changed = Some(binding);
                }
            }
        }
        changed
    }

    /// The bindings of some objects, in order.
    pub fn bindings_of(&mut self, objects: &[ObjectId]) -> Vec<ObjectBinding> {
        let mut bindings = Vec::new();
        for &id in objects {
            bindings.extend((0..self.world.store.layout(id).bindings.len()).map(|index| ObjectBinding { id, index }));
        }
        if bindings.len() > 1 {
            let (plan, store) = (self.binding_plan(), &self.world.store);
            bindings.sort_by_key(|binding| plan.ranks.get(&store.layout(binding.id).bindings[binding.index].0));
        }
        bindings
    }

    pub fn evaluate_each(&mut self, bindings: &[ObjectBinding], errors: Errors) {
        for &ObjectBinding { id, index } in bindings {
            self.evaluate_binding(id, &self.world.store.layout(id).clone().bindings[index].1, errors);
        }
    }

    /// Says whether the field changed.
    fn evaluate_binding(&mut self, id: ObjectId, binding: &Binding, errors: Errors) -> bool {
        let Some(target) = self.world.store.part_at(id, &binding.parts) else { return false };
        let Some(column) = self.world.store.layout(target).column(binding.field) else { return false };
        let mut value = std::mem::take(&mut self.world.caches.bound_value);
        let outcome = self.evaluate_into(id, binding, &mut value);
        let has_changed = outcome.is_ok() && set_bound(&mut self.world.store, target, column, &value);
        self.world.caches.bound_value = value;
        if let Err(CallError::Failed(failure)) = outcome
            && errors == Errors::Report
            && !hooks(|feature| feature.excuses_bindings).any(|excuses| excuses(self, id))
        {
            self.world.report(failure);
        }
        has_changed
    }

    #[inline(always)]
    fn evaluate_into(&mut self, id: ObjectId, binding: &Binding, value: &mut Flat) -> Result<(), CallError> {
        let ty = &binding.function.result;
        self.try_call(&binding.function, id, Cell::default(), |result| {
            value.resize(0, Default::default());
            value.push(result.first(ty.size()));
        })?;
        if binding.field.is_native() && !values::is_finite(value.whole(), ty) {
            return Err(CallError::Failed(failure_of(binding, "this field cannot be NaN or infinite")));
        }
        Ok(())
    }
}

/// Says whether the field changed.
fn set_bound(store: &mut Store, id: ObjectId, column: usize, value: &Flat) -> bool {
    let old = store.cell(id, column);
    let is_same = if value.refs.is_empty() {
        old.words == value.words
    } else {
        values::equal(old, value.whole(), store.field_type(id, column), store)
    };
    if !is_same {
        // The binding would give the same to an object that is made again, so the object does not count as modified.
        store.note_write(id, column);
        store.cell_unwatched(id, column).set(value.whole());
    }
    !is_same
}
