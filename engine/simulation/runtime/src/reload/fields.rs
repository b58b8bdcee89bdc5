//! Takes one object's fields into its new class.

use lindwurm_base::Name;
use lindwurm_base::native;
use lindwurm_program::{Blueprint, Storage, Type, Value, keys};
use lindwurm_vm::{ObjectId, Word};
use lindwurm_world::{Layout, TableId, authored};

use super::merge::EditedField;
use super::plan::Plan;
use super::{Occasion, Reload};

impl Reload<'_> {
    /// `says_the_same` is whether the object's own markup does.
    pub(super) fn fields(&mut self, id: ObjectId, old: &Blueprint, new: &Blueprint, says_the_same: bool) {
        let from = self.world.store.table_of(id);
        let Some(to) = self.world.store.ensure_table(new.class.key) else { return };
        let plan = self.plan(from, to);
        if self.occasion == Occasion::Restore {
            self.set_aside_played(id, Some(old), &plan.old, plan.dropped.iter().copied());
        }
        let mut converted = if from == to { Vec::new() } else { self.move_row(id, to, &plan) };
        self.note_bindings_of_parts(id, &plan);
        for (number, (source, column)) in plan.sources.iter().zip(&plan.new.columns).enumerate() {
            let Some(source) = source else {
                self.new_field(id, new, &plan.new, number);
                continue;
            };
            let earlier = &plan.old.columns[source.column].field;
            if earlier.storage != column.field.storage && earlier.storage != Storage::Column {
                self.adjust_clock(id, &plan, source.column, number);
            }
            let sets = |blueprint: &Blueprint, key| blueprint.own_settings().any(|setting| setting.field == key);
            let is_set_anew = || {
                !(says_the_same && earlier.key == column.field.key)
                    && (sets(new, column.field.key) || sets(old, earlier.key))
            };
            let is_overruled = source.becomes_bound && self.occasion == Occasion::Restore;
            if !(source.edited || source.converts || is_overruled || is_set_anew()) {
                continue;
            }
            let (mut before, after) = (authored(old, &plan.old, source.column), authored(new, &plan.new, number));
            if source.converts || is_overruled || before != after {
                let mut current = converted.extract_if(.., |(at, _)| *at == number).next().map(|(_, current)| current);
                if column.field.key == native!("rows")
                    && let Some(renumbered) = super::grids::renumbering(old, new)
                {
                    let store = &self.world.store;
                    (current, before) =
                        (Some(renumbered(&current.unwrap_or_else(|| store.read(id, number)))), renumbered(&before));
                }
                let old_type = earlier.ty.clone();
                self.edited.push(EditedField { id, column: number, old_type, current, before, after, is_overruled });
            }
        }
        self.state(id, &plan);
    }

    fn new_field(&mut self, id: ObjectId, new: &Blueprint, layout: &Layout, column: usize) {
        let (value, field) = (authored(new, layout, column), &layout.columns[column].field);
        if value == Value::None && matches!(field.ty, Type::Object(_) | Type::Class(_)) {
            let (class, key) = (keys::title(new.class.key), field.key);
            self.outcome
                .lost
                .add(format!("a whole `{class}`: those that were spawned have nothing in the new field `{key}`"));
        }
        self.world.store.write_in_batch(id, column, value, &mut self.batch);
    }

    fn note_bindings_of_parts(&mut self, id: ObjectId, plan: &Plan) {
        for bound in plan.old.bound.iter().filter(|bound| !bound.parts.is_empty()) {
            if plan.new.bound.iter().all(|kept| kept.target != bound.target) {
                self.unbound.extend(self.world.store.part_at(id, &bound.parts).map(|part| (part, bound.field)));
            }
        }
        if self.occasion == Occasion::Restore && plan.old.has_outline() {
            for bound in plan.new.bound.iter().filter(|bound| !bound.parts.is_empty()) {
                if plan.old.bound.iter().all(|known| known.target != bound.target) {
                    self.newly_bound.push((id, bound.clone()));
                }
            }
        }
    }

    pub(super) fn report_newly_bound(&mut self) {
        for (holder, bound) in std::mem::take(&mut self.newly_bound) {
            let world = &*self.world;
            if let Some(part) = world.store.part_at(holder, &bound.parts).filter(|&part| world.store.is_modified(part))
                && let Some(column) = world.store.layout(part).column(bound.field)
                && let Some(blueprint) = world.blueprint_of(self.new, part)
                && world.store.read(part, column) != authored(&blueprint, world.store.layout(part), column)
            {
                let class = keys::title(world.store.layout(holder).class.key);
                self.outcome.lost.add(format!("the values of `{class}.{}`: it is bound now", bound.target));
                let value = world.store.portable(&world.store.read(part, column), world.store.field_type(part, column));
                self.outcome.set_aside.add_value(part, bound.field, value, None);
            }
        }
    }

    fn state(&mut self, id: ObjectId, plan: &Plan) {
        let (Some(column), class) = (plan.new.state, &plan.new.class) else { return };
        let state = Option::<Name>::read(self.world.store.cell(id, column)).filter(|_| plan.sources[column].is_some());
        if state.is_some_and(|state| class.states.contains(&state)) {
            return;
        }
        let renamed =
            class.former_states.iter().find(|(former, _)| Some(*former) == state).map(|&(_, present)| present);
        renamed.or(class.states.first().copied()).write(self.world.store.cell_mut(id, column));
        if renamed.is_some() {
            return;
        }
        self.outcome.reentering.push(id);
        if let Some(state) = state {
            let title = keys::title(class.key);
            self.outcome.lost.add(format!("the state `{state}` of `{title}`: there is no such state now"));
            if self.occasion == Occasion::Restore {
                let stand_in = self.world.store.read(id, column);
                self.outcome.set_aside.add_value(
                    id,
                    plan.new.columns[column].field.key,
                    Value::Word(state),
                    Some(stand_in),
                );
            }
        }
    }

    /// Moves an object to another table. Gives the old values of the columns that must be converted.
    fn move_row(&mut self, id: ObjectId, to: TableId, plan: &Plan) -> Vec<(usize, Value)> {
        let store = &mut self.world.store;
        let sources = || plan.sources.iter().enumerate().filter_map(|(column, source)| Some((column, (*source)?)));
        let mut converted = Vec::new();
        for (column, source) in sources().filter(|(_, source)| source.converts) {
            let ty = &plan.old.columns[source.column].field.ty;
            converted.push((column, self.reader.read(store.cell(id, source.column), ty, store)));
        }
        let is_copied = |column: usize| plan.sources[column].is_some_and(|source| !source.converts);
        store.move_row(id, to, sources().map(|(column, source)| (column, source.column)), is_copied);
        converted
    }
}
