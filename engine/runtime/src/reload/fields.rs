//! One object's fields: which carry over, and which take a newly authored value.

use std::rc::Rc;

use lindwurm_base::Name;
use lindwurm_program::{Blueprint, Class, Field, Storage, Type, Value};
use lindwurm_vm::{Flat, ObjectId, Objects, Word, values};

use super::Reload;
use super::clocks::match_clocks;
use super::fitting::{fit_shape, holds_references};
use crate::World;
use crate::layout::{Bound, Layout};
use crate::lifecycle::authored;
use crate::world::Life;

/// How objects go from one layout to another.
pub(super) struct Plan {
    old: Rc<Layout>,
    new: Rc<Layout>,
    /// For each new column.
    sources: Vec<Option<Source>>,
}

#[derive(Clone, Copy)]
struct Source {
    column: usize,
    /// It is of a struct or enum that has been edited, so its values are converted by name.
    converts: bool,
    /// What the class gives it differs.
    edited: bool,
}

/// Whether a field has kept its type, though a struct or enum in it may have been edited.
fn is_same_type(old: &Type, new: &Type, renamed: &impl Fn(Name) -> Name) -> bool {
    match (old, new) {
        (Type::Enum(a), Type::Enum(b)) => {
            let is_state = |name: Name| name.as_str().ends_with(".state");
            let has_grown = a.name.is_native() && b.name.is_native() && a.words.iter().all(|it| b.words.contains(it));
            a.name == b.name || a.words == b.words || has_grown || is_state(a.name) && is_state(b.name)
        }
        (Type::Struct(a), Type::Struct(b)) => a.name == b.name,
        (Type::Object(a), Type::Object(b)) | (Type::Class(a), Type::Class(b)) => renamed(*a) == *b,
        (Type::Optional(a), Type::Optional(b)) | (Type::List(a), Type::List(b)) => is_same_type(a, b, renamed),
        (Type::Map(a), Type::Map(b)) => is_same_type(&a.0, &b.0, renamed) && is_same_type(&a.1, &b.1, renamed),
        _ => old == new,
    }
}

/// The old column that a field continues. Its `was=` counts once, and not after it has been followed.
fn origin(field: &Field, old: &Layout, new: &Layout) -> Option<usize> {
    let same = old.column(field.key);
    let is_renamed =
        |&was: &Name| same.is_none_or(|at| old.columns[at].field.was != Some(was) && new.column(was).is_none());
    field.was.filter(is_renamed).and_then(|was| old.column(was)).or(same)
}

/// An enum's first word stands in for a default, so another coming first does not undo what the game has set.
fn is_unsaid(value: &Value, field: &Field) -> bool {
    matches!(field.ty, Type::Enum(_)) && field.ty.zero().as_ref() == Some(value)
}

/// The run-time value, with what was edited in the authored one. A struct's members count one by one.
fn edited(current: &Value, old: &Value, new: &Value) -> Value {
    match (current, old, new) {
        _ if old == new => current.clone(),
        (Value::Struct(_), Value::Struct(_), Value::Struct(members)) => {
            let member = |(name, new): &(Name, Value)| {
                (
                    *name,
                    current
                        .member(*name)
                        .zip(old.member(*name))
                        .map_or(new.clone(), |(current, old)| edited(current, old, new)),
                )
            };
            Value::Struct(members.iter().map(member).collect())
        }
        _ => new.clone(),
    }
}

impl Reload<'_> {
    fn plan(&mut self, from: usize, to: usize) -> Rc<Plan> {
        if let Some(plan) = self.plans.get(&(from, to)) {
            return plan.clone();
        }
        let (old, new) = (
            self.old_layouts.get(&from).unwrap_or(&self.world.tables[from].layout).clone(),
            self.world.tables[to].layout.clone(),
        );
        let renamed = |class: Name| self.change.renamed.get(&class).copied().unwrap_or(class);
        let mut origins: Vec<Option<usize>> = new
            .columns
            .iter()
            .map(|column| {
                let field = &column.field;

                let is_kept = |&at: &usize| {
                    is_same_type(&old.columns[at].field.ty, &field.ty, &renamed)
                        && (old.columns[at].bound != Bound::Yes || column.bound == Bound::Yes)
                };
                origin(field, &old, &new).filter(|_| field.storage == Storage::Column).filter(is_kept)
            })
            .collect();
        match_clocks(&old, &new, &mut origins);
        let source = |(origin, column): (&Option<usize>, &crate::layout::ColumnLayout)| {
            let (at, is_state) = ((*origin)?, column.field.key == lindwurm_base::name!("state"));
            let before = &old.columns[at];
            Some(Source {
                column: at,
                converts: before.field.ty != column.field.ty && !is_state,
                edited: before.authored != column.authored && !is_state,
            })
        };
        let sources: Vec<_> = origins.iter().zip(&new.columns).map(source).collect();
        self.lineage_changed |= sources
            .iter()
            .zip(&new.columns)
            .any(|(source, column)| source.is_some_and(|source| source.converts) && holds_references(&column.field.ty));
        for (at, column) in old.columns.iter().enumerate().filter(|(at, column)| {
            column.field.storage == Storage::Column && column.bound != Bound::Yes && !origins.contains(&Some(*at))
        }) {
            // That the engine has changed a field of its own is of no interest while nothing was done with it.
            let is_untouched = |id| {
                values::equal(
                    self.world.tables[from].cell(self.world.object(id).row as usize, at),
                    column.blank.whole(),
                    &column.field.ty,
                    &*self.world,
                )
            };
            let is_built_in =
                |id| self.world.parent(id) == ObjectId::NONE && self.world.name(id).is_some_and(Name::is_native);
            if column.field.key.is_native()
                && self.world.tables[from].objects().filter(|&id| !is_built_in(id)).all(is_untouched)
            {
                continue;
            }
            let why = if new.column(column.field.key).is_some() {
                "its type is another now"
            } else {
                "there is no such field now"
            };
            self.lose(format!("the values of `{}.{}`: {why}", Class::title(old.class.key), column.field.key));
        }
        self.lineage_changed |= old.ancestry.iter().any(|&(base, _)| !new.is_a(base));
        let plan = Rc::new(Plan { old, new, sources });
        self.plans.insert((from, to), plan.clone());
        plan
    }

    /// `says_the_same` is whether the object's own markup does.
    pub(super) fn fields(&mut self, id: ObjectId, old: &Blueprint, new: &Blueprint, says_the_same: bool) {
        let from = self.world.object(id).table as usize;
        let Some(to) = self.world.table_for(new.class.key) else { return };
        let plan = self.plan(from, to);
        let converted = if from == to { Vec::new() } else { self.world.move_row(id, to, &plan) };
        if from != to {
            self.world.note_arrival(id);
        }

        for (_, binding) in plan.old.bindings.iter().filter(|(_, binding)| !binding.parts.is_empty()) {
            if plan.new.bindings.iter().all(|(kept, _)| kept.target != binding.target) {
                self.unbound.extend(self.world.bound_object(id, binding).map(|part| (part, binding.field)));
            }
        }
        for (number, (source, column)) in plan.sources.iter().zip(&plan.new.columns).enumerate() {
            let Some(source) = source else {
                let value = authored(new, &plan.new, number);
                if value == Value::None && matches!(column.field.ty, Type::Object(_) | Type::Class(_)) {
                    let (class, key) = (Class::title(new.class.key), column.field.key);
                    self.lose(format!(
                        "a whole `{class}`: those that were spawned have nothing in the new field `{key}`"
                    ));
                }
                self.world.write(id, number, value, &mut self.batch);
                continue;
            };
            let earlier = &plan.old.columns[source.column].field;
            if earlier.storage != column.field.storage && matches!(earlier.storage, Storage::Clock { .. }) {
                self.world.adjust_clock(id, (&plan.old, source.column), (&plan.new, number));
            }
            let sets = |blueprint: &Blueprint, key| blueprint.own_settings().any(|setting| setting.field == key);
            let is_set_anew = || {
                !(says_the_same && earlier.key == column.field.key)
                    && (sets(new, column.field.key) || sets(old, earlier.key))
            };
            if !(source.edited || source.converts || is_set_anew()) {
                continue;
            }
            let (before, after) = (authored(old, &plan.old, source.column), authored(new, &plan.new, number));
            let current = converted.iter().find(|(at, _)| *at == number).map(|(_, current)| current);
            let before = match source.converts {
                true if is_unsaid(&before, earlier) && is_unsaid(&after, &column.field) && current != Some(&before) => {
                    after.clone()
                }
                true => fit_shape(&self.with_new_names(&before), &column.field.ty).unwrap_or(before),
                false => before,
            };
            let is_edited = before != after && !self.world.was_given(id, number);
            let value = match current {
                Some(current) => match fit_shape(current, &column.field.ty) {
                    Some(current) if is_edited => edited(&current, &before, &after),
                    kept => kept.unwrap_or(after),
                },
                None if is_edited && matches!(after, Value::Struct(_)) => {
                    edited(&self.world.read(id, number), &before, &after)
                }
                None if is_edited => after,
                None => continue,
            };
            self.world.write(id, number, value, &mut self.batch);
        }
        if let Some(column) = plan.new.state {
            let state = Option::<Name>::read(self.world.cell(id, column)).filter(|_| plan.sources[column].is_some());
            if state.is_none_or(|state| !plan.new.class.states.contains(&state)) {
                plan.new.class.states.first().copied().write(self.world.cell_mut(id, column));
                self.outcome.reentering.push(id);
                state.into_iter().for_each(|state| {
                    self.lose(format!(
                        "the state `{state}` of `{}`: there is no such state now",
                        Class::title(new.class.key)
                    ))
                });
            }
        }
    }
}

impl World {
    /// Moves an object to another table. Gives the old values of the columns that must be converted.
    fn move_row(&mut self, id: ObjectId, to: usize, plan: &Plan) -> Vec<(usize, Value)> {
        let object = self.object(id);
        let (from, old_row, life, old_given) =
            (object.table as usize, object.row as usize, object.life, self.ties(id).given);
        let (row, mut converted, mut given) = (self.tables[to].push(id), Vec::new(), 0);
        let mut carried = Flat::default();
        for (number, source) in
            plan.sources.iter().enumerate().filter_map(|(number, source)| Some((number, (*source)?)))
        {
            let cell = self.tables[from].cell(old_row, source.column);
            if source.converts {
                converted.push((
                    number,
                    values::read(cell, &plan.old.columns[source.column].field.ty, self as &dyn Objects),
                ));
            } else {
                carried.resize(0, Default::default());
                carried.push(cell);
                self.tables[to].cell_mut(row, number).set(carried.whole());
            }
            given |=
                (old_given.checked_shr(source.column as u32).unwrap_or(0) & 1).checked_shl(number as u32).unwrap_or(0);
        }
        self.tables[from].vacate(old_row);
        self.tables[from].live -= usize::from(life == Life::Alive);
        self.tables[to].live += usize::from(life == Life::Alive);
        let object = self.object_mut(id);
        (object.table, object.row) = (to as u32, row as u32);
        self.ties_mut(id).given = given;
        converted
    }
}
