//! An edit that changes only what classes give their fields. It is written down each column, past the objects that
//! have a value of their own, so no other markup is looked at.

use lindwurm_base::Name;
use lindwurm_program::{Blueprint, Template};
use lindwurm_vm::ObjectId;
use lindwurm_world::TableId;
use rustc_hash::FxHashMap;

use super::Reload;
use crate::World;
use crate::feature::class_hook;

type ByTable = FxHashMap<TableId, Vec<ObjectId>>;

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

    /// Lists those objects.
    fn mark(&self, world: &World, id: ObjectId, marks: &mut ByTable) {
        let store = &world.store;
        if !store.exists(id) {
            return;
        }
        if self.own {
            marks.entry(store.table_of(id)).or_default().push(id);
        }
        if self.parts.is_empty() {
            return;
        }
        for (slot, inner) in &self.parts {
            inner.mark(world, store.part_slots(id).get(*slot).copied().unwrap_or(ObjectId::NONE), marks);
        }
        if let Some(copies) = class_hook(store.layout(id), |hooks| hooks.copies)
            && let Some(blueprint) = world.blueprint_of(store.program(), id)
        {
            for (copy, template) in copies(world, id, &blueprint) {
                if let Ok(index) = self.parts.binary_search_by_key(&template, |(slot, _)| *slot) {
                    self.parts[index].1.mark(world, copy, marks);
                }
            }
        }
    }
}

impl Reload<'_> {
    fn objects_that_set(&self, field: Name) -> ByTable {
        let (world, program) = (&*self.world, self.new);
        let mut marks = ByTable::default();
        for item in program.unordered_items().filter(|item| item.sets.contains(&field)) {
            if let Some((object, id)) = program.object(item.name).zip(world.store.global(item.name)) {
                Overrides::of(&object, field).mark(world, id, &mut marks);
            }
            let holds_parts = |template: &Template| !template.parts.is_empty();
            let Some(class) = Blueprint::of_class(program, item.name).filter(|it| holds_parts(&it.class.template))
            else {
                continue;
            };
            let overrides = Overrides::of(&class, field);
            for table in
                program.subclasses([item.name]).into_iter().filter_map(|class| world.store.table_of_class(class))
            {
                for id in world.store.table(table).objects() {
                    overrides.mark(world, id, &mut marks);
                }
            }
        }
        marks
    }

    pub(super) fn spread_default(&mut self, field: Name) {
        let edited = self.old_layouts.iter().filter_map(|(&table, old)| {
            let (new, column) = (self.world.store.table(table).layout(), old.column(field)?);
            (old.columns[column].authored != new.columns[column].authored).then_some((table, column))
        });
        let mut edited: Vec<_> = edited.collect();
        edited.sort_unstable();
        let has_its_own = self.objects_that_set(field);
        for (table, number) in edited {
            self.world.store.reset_column(table, number, has_its_own.get(&table).map_or(&[], Vec::as_slice));
        }
    }
}
