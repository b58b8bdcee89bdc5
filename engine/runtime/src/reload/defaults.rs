//! An edit that changes only what classes give their fields. It is written down each column, past the objects that
//! have a value of their own, so no other markup is looked at.

use lindwurm_base::{Name, native};
use lindwurm_program::{Blueprint, Template};
use lindwurm_vm::ObjectId;

use super::Reload;
use crate::World;
use crate::world::slot;

/// Where, in an object and its parts, markup gives a field a value.
struct Overrides {
    own: bool,
    /// By slot, in order.
    parts: Vec<(usize, Overrides)>,
}

impl Overrides {
    fn of(object: &Blueprint, field: Name) -> Self {
        let own = object.own_settings().any(|setting| setting.field == field);
        let has_parts = object.sites.is_empty() || object.sites.iter().any(|site| !site.template.parts.is_empty());
        let slots = if has_parts { object.parts() } else { Vec::new() };
        let parts =
            slots.iter().enumerate().filter_map(|(at, part)| Some((at, Self::of(part.blueprint.as_ref()?, field))));
        Self { own, parts: parts.filter(|(_, inner)| inner.own || !inner.parts.is_empty()).collect() }
    }

    /// Marks those objects, by their slots in the world.
    fn mark(&self, world: &World, id: ObjectId, marks: &mut [bool]) {
        let Some(object) = world.find_ties(id) else { return };
        marks[slot(id)] |= self.own;
        for (at, inner) in &self.parts {
            object.parts.get(*at).into_iter().for_each(|&part| inner.mark(world, part, marks));
        }
        if !self.parts.is_empty() && world.is_a(id, native!("TemplateHolder")) {
            for (copy, template) in world.offspring(id) {
                let found = self.parts.binary_search_by_key(&template, |(at, _)| *at);
                found.into_iter().for_each(|found| self.parts[found].1.mark(world, copy, marks));
            }
        }
    }
}

impl Reload<'_> {
    fn objects_that_set(&self, field: Name) -> Vec<bool> {
        let (world, program) = (&*self.world, self.new);
        let mut marks = vec![false; world.objects.len()];
        for item in program.unordered_items().filter(|item| item.sets.contains(&field)) {
            if let Some((object, id)) = program.object(item.name).zip(world.global(item.name)) {
                Overrides::of(&object, field).mark(world, id, &mut marks);
            }
            let holds_parts = |template: &Template| !template.parts.is_empty();
            let Some(class) = Blueprint::of_class(program, item.name).filter(|it| holds_parts(&it.class.template))
            else {
                continue;
            };
            let overrides = Overrides::of(&class, field);
            for &table in program.subclasses([item.name]).iter().filter_map(|class| world.table_of.get(class)) {
                world.tables[table].objects().for_each(|id| overrides.mark(world, id, &mut marks));
            }
        }
        marks
    }

    pub(super) fn spread_default(&mut self, field: Name) {
        let edited = self.old_layouts.iter().filter_map(|(&table, old)| {
            let (new, column) = (&self.world.tables[table].layout, old.column(field)?);
            (old.columns[column].authored != new.columns[column].authored).then_some((table, column))
        });
        let mut edited: Vec<_> = edited.collect();
        edited.sort_unstable();
        let has_its_own = self.objects_that_set(field);
        for (table, number) in edited {
            let layout = self.world.tables[table].layout.clone();
            let column = &layout.columns[number];
            for row in 0..self.world.tables[table].ids.len() {
                let id = self.world.tables[table].ids[row];
                if id != ObjectId::NONE && !has_its_own[slot(id)] && !self.world.ties(id).given.contains(number) {
                    self.world.note(id, column.concern);
                    self.world.tables[table].cell_mut(row, number).set(column.blank.whole());
                }
            }
        }
    }
}
