//! Evaluating bindings, in the order that the dependency graph gives.

use std::rc::Rc;

use lindwurm_program::{Binding, BindingId};
use lindwurm_vm::{Cell, Failure, Fault, Flat, ObjectId, values};
use rustc_hash::FxHashMap;

use crate::World;
use crate::game::Run;

/// How often bindings that may read each other are evaluated before they are taken to be a cycle.
const MOST_PASSES: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Errors {
    Report,
    /// Before `start` has run, a binding may read what is not there yet.
    PassOver,
}

pub(crate) struct BindingPlan {
    /// For each group: whether it repeats, and its bindings as a table and a number within that table's.
    groups: Vec<(bool, Vec<(usize, usize)>)>,
    ranks: FxHashMap<BindingId, usize>,
}

impl World {
    fn binding_plan(&mut self) -> Rc<BindingPlan> {
        let plan = || {
            let mut users = FxHashMap::<BindingId, Vec<(usize, usize)>>::default();
            for &table in self.table_of.values() {
                self.tables[table]
                    .layout
                    .bindings
                    .iter()
                    .enumerate()
                    .for_each(|(number, (id, _))| users.entry(*id).or_default().push((table, number)));
            }
            users.values_mut().for_each(|users| users.sort_by_key(|&(table, _)| self.tables[table].layout.turn()));
            let groups = &self.program.bindings.groups;
            let members =
                |bindings: &[BindingId]| bindings.iter().filter_map(|id| users.get(id)).flatten().copied().collect();
            let ranks = groups.iter().flat_map(|group| &group.bindings).copied().zip(0..).collect();
            Rc::new(BindingPlan {
                groups: groups.iter().map(|group| (group.repeats, members(&group.bindings))).collect(),
                ranks,
            })
        };
        self.binding_plan.get_or_insert_with(plan).clone()
    }

    /// The live part that a binding's slots lead to.
    pub(crate) fn part_at(&self, holder: ObjectId, slots: &[u32]) -> Option<ObjectId> {
        let part =
            slots.iter().try_fold(holder, |outer, &slot| self.find_ties(outer)?.parts.get(slot as usize).copied());
        part.filter(|&part| self.is_live(part))
    }
}

impl Run<'_> {
    pub fn evaluate_bindings(&mut self, errors: Errors) {
        if errors == Errors::Report {
            self.announce_pieces();
        }
        for (repeats, members) in &self.world.binding_plan().groups {
            let passes = if *repeats { MOST_PASSES } else { 1 };
            let unsettled = (0..passes).try_fold(None, |_, _| self.pass(members, errors).map(Some)).flatten();
            if let Some((table, number)) = unsettled.filter(|_| *repeats && errors == Errors::Report) {
                let (_, binding) = &self.world.tables[table].layout.bindings[number];
                let fault = Fault::new("this binding never settles: its objects read each other in a cycle");
                self.report(Failure {
                    fault,
                    stack: vec![(binding.function.name, binding.function.anchor.at(binding.span))],
                });
            }
        }
        if !self.world.watch.levels.is_empty() {
            self.renew_levels();
            if errors == Errors::Report {
                self.announce_pieces();
            }
        }
        self.update_views();
    }

    /// Gives a binding whose value changed, if any did.
    fn pass(&mut self, members: &[(usize, usize)], errors: Errors) -> Option<(usize, usize)> {
        let mut changed = None;
        for &(table, number) in members {
            let layout = self.world.tables[table].layout.clone();
            for row in 0..self.world.tables[table].ids.len() {
                if self.evaluate_binding(self.world.tables[table].ids[row], &layout.bindings[number].1, errors) {
                    changed = Some((table, number));
                }
            }
        }
        changed
    }

    /// The bindings of some objects, in order.
    pub fn bindings_of(&mut self, objects: &[ObjectId]) -> Vec<(ObjectId, usize)> {
        let numbers = |&id: &ObjectId| (0..self.world.layout(id).bindings.len()).map(move |number| (id, number));
        let mut bindings: Vec<_> = objects.iter().flat_map(numbers).collect();
        if bindings.len() > 1 {
            let plan = self.world.binding_plan();
            bindings.sort_by_key(|&(id, number)| plan.ranks.get(&self.world.layout(id).bindings[number].0));
        }
        bindings
    }

    pub fn evaluate_each(&mut self, bindings: &[(ObjectId, usize)], errors: Errors) {
        for &(id, number) in bindings {
            self.evaluate_binding(id, &self.world.layout(id).clone().bindings[number].1, errors);
        }
    }

    /// Says whether the field changed.
    fn evaluate_binding(&mut self, id: ObjectId, binding: &Binding, errors: Errors) -> bool {
        let Some(target) = self.world.part_at(id, &binding.parts) else { return false };
        let Some(column) = self.world.layout(target).column(binding.field) else { return false };
        let (function, mut value) = (&binding.function, std::mem::take(&mut self.world.scratch));
        let outcome = self.try_call(function, id, Cell::default(), |result| {
            value.resize(0, Default::default());
            value.push(result.first(function.result.size()));
        });
        let outcome = outcome.and_then(|()| {
            match binding.field.is_native() && !values::is_finite(value.whole(), &function.result) {
                true => Err(Some(Failure {
                    fault: Fault::new("this field cannot be NaN or infinite"),
                    stack: vec![(function.name, function.anchor.at(binding.span))],
                })),
                false => Ok(self.set_bound(target, column, &value)),
            }
        });
        self.world.scratch = value;
        outcome.unwrap_or_else(|failure| {
            failure
                .filter(|_| errors == Errors::Report && !self.is_in_spare_row(id))
                .into_iter()
                .for_each(|failure| self.report(failure));
            false
        })
    }

    fn set_bound(&mut self, id: ObjectId, column: usize, value: &Flat) -> bool {
        let (old, ty) = (self.world.cell(id, column), &self.world.layout(id).columns[column].field.ty);
        let is_same = if value.refs.is_empty() {
            old.words == value.words
        } else {
            values::equal(old, value.whole(), ty, self.world)
        };
        if !is_same {
            // The binding would give the same to an object that is made again, so this does not count as a change.
            self.world.note(id, self.world.layout(id).columns[column].concern);
            self.world.unwatched(id, column).set(value.whole());
        }
        !is_same
    }
}
