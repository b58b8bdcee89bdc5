//! How the objects of one table go over into another: which old column each new one continues.

use std::rc::Rc;

use lindwurm_base::name;
use lindwurm_program::migration::{earlier_field, match_clocks};
use lindwurm_program::{Program, Storage, keys};
use lindwurm_vm::{ObjectId, values};
use lindwurm_world::{Bound, Layout, TableId};

use super::{Occasion, Reload};

pub(super) struct Plan {
    pub old: Rc<Layout>,
    pub new: Rc<Layout>,
    /// For each new column.
    pub sources: Vec<Option<Source>>,
    /// The old columns that play may have written, and that no new one continues.
    pub dropped: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Source {
    pub column: usize,
    /// Its type differs, so its values are converted.
    pub converts: bool,
    /// What the class gives it differs.
    pub edited: bool,
    pub becomes_bound: bool,
}

impl Plan {
    fn between(old: Rc<Layout>, new: Rc<Layout>, program: &Program) -> Self {
        let old_field = |key| old.column(key).map(|at| &old.columns[at].field);
        let new_fields = new.columns.iter().map(|column| &column.field);
        let mut origins = Vec::with_capacity(new.columns.len());
        for column in &new.columns {
            let earlier = earlier_field(&column.field, old_field, new_fields.clone()).and_then(|key| old.column(key));
            // What a binding gave is not the field's own once the binding is gone.
            let is_own = |&at: &usize| old.columns[at].bound != Bound::Yes || column.bound == Bound::Yes;
            origins.push(earlier.filter(|_| column.field.storage == Storage::Column).filter(is_own));
        }
        for (clock, earlier) in match_clocks(old.columns.iter().map(|column| &column.field), program, new.class.key) {
            if let Some(column) = new.column(clock) {
                origins[column] = old.column(earlier);
            }
        }
        let mut sources = Vec::with_capacity(origins.len());
        for (origin, after) in origins.iter().zip(&new.columns) {
            let is_state = after.field.key == name!("state");
            sources.push(origin.map(|column| {
                let before = &old.columns[column];
                Source {
                    column,
                    converts: before.field.ty != after.field.ty && !is_state,
                    edited: before.authored != after.authored && !is_state,
                    becomes_bound: after.bound == Bound::Yes && before.bound != Bound::Yes && old.has_outline(),
                }
            }));
        }
        let is_dropped = |&at: &usize| old.columns[at].bound != Bound::Yes && !origins.contains(&Some(at));
        let dropped = (0..old.columns.len()).filter(is_dropped).collect();
        Self { old, new, sources, dropped }
    }

    fn has_new_clocks(&self) -> bool {
        let mut columns = self.new.columns.iter().zip(&self.sources);
        columns.any(|(column, source)| source.is_none() && column.field.storage != Storage::Column)
    }
}

impl Reload<'_> {
    pub(super) fn plan(&mut self, from: TableId, to: TableId) -> Rc<Plan> {
        if let Some(plan) = self.plans.get(&(from, to)) {
            return plan.clone();
        }
        let old = self.old_layouts.get(&from).unwrap_or(self.world.store.table(from).layout()).clone();
        let plan = Rc::new(Plan::between(old, self.world.store.table(to).layout().clone(), self.new));
        self.report_dropped_columns(from, &plan);
        let new_name = |base| self.change.renamed.get(&base).copied().unwrap_or(base);
        let is_unnamed = |base| keys::item_of(base) != base;
        self.lineage_changed |=
            plan.old.ancestry.iter().any(|&(base, _)| !is_unnamed(base) && !plan.new.is_a(new_name(base)));
        self.plans.insert((from, to), plan.clone());
        plan
    }

    fn report_dropped_columns(&mut self, from: TableId, plan: &Plan) {
        for &at in &plan.dropped {
            let (world, column) = (&*self.world, &plan.old.columns[at]);
            let is_untouched =
                |id| values::equal(world.store.cell(id, at), column.blank.whole(), &column.field.ty, &world.store);
            let is_built_in =
                |id| world.store.parent(id) == ObjectId::NONE && world.store.name(id).is_some_and(|it| it.is_native());
            if column.field.storage != Storage::Column {
                if plan.has_new_clocks() {
                    let class = keys::title(plan.old.class.key);
                    self.outcome.lost.add(format!("the count of a timer of `{class}`: no timer is like it now"));
                }
            } else if column.field.key.is_native()
                && world.store.table(from).objects().filter(|&id| !is_built_in(id)).all(is_untouched)
            {
                // That the engine has dropped a field of its own is of no interest while nothing was done with it.
            } else if !(column.field.persist && self.occasion != Occasion::Edit) {
                self.outcome.lost.add_field(&plan.old, at, "there is no such field now");
            }
        }
    }
}
