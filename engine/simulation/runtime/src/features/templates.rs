//! What Spawners and LegendEntries share. The entities in their markup are templates: they are never made as parts, and
//! each copy is made from the same markup as a part would be.

use glam::Vec3;
use lindwurm_program::migration::match_parts;
use lindwurm_program::{Blueprint, Program};
use lindwurm_vm::{List, ObjectId, Objects, schema_struct};
use lindwurm_world::{Binder, ClassFlags, Store, columns};

use crate::World;
use crate::feature::{ClassHooks, Declaration, Feature, TemplateCopy};
use crate::native::{Existing, native_fn};
use crate::reload::Reload;

schema_struct! { struct Entry { entity: ObjectId, template: i64 } }
columns! { struct HolderColumns for TemplateHolder { offspring: List<Entry> } }

#[derive(Clone, Copy)]
pub struct Templates {
    columns: HolderColumns,
}

impl Feature for Templates {
    const DECLARATION: Declaration = Declaration {
        natives: &[native_fn!("TemplateHolder.copies", |run, _, this: Existing| -> List<ObjectId> {
            run.world.features.templates.copies(&run.world.store, this).map(|(copy, _)| copy).collect()
        })],
        classes: &[ClassHooks {
            copies: Some(|world, holder, _| world.features.templates.copies(&world.store, holder).collect()),
            template_of: Some(|world, holder, _, wanted| {
                let mut copies = world.features.templates.copies(&world.store, holder);
                copies.find(|&(copy, _)| copy == wanted).map(|(_, slot)| slot)
            }),
            reload: Some(reload_copies),
            ..ClassHooks::of("TemplateHolder")
        }],
        ..Declaration::EMPTY
    };

    fn bind(binder: &mut Binder) -> Self {
        binder.flag_class("TemplateHolder", ClassFlags::DEFERS_ENTITIES);
        Self { columns: HolderColumns::bind(binder.program()) }
    }
}

impl Templates {
    /// The copies that are alive.
    fn copies(self, store: &Store, holder: ObjectId) -> impl Iterator<Item = TemplateCopy> {
        let entries = store.items(holder, self.columns.offspring).filter(|entry| store.is_alive(entry.entity));
        entries.map(|entry| (entry.entity, entry.template as usize))
    }

    /// How many copies a holder lists, of which some may be dead.
    pub(super) fn listed_count(self, store: &Store, holder: ObjectId) -> usize {
        store.item_count(holder, self.columns.offspring)
    }

    fn set_copies(self, store: &mut Store, holder: ObjectId, copies: Vec<TemplateCopy>) {
        let entries = copies.into_iter().map(|(entity, slot)| Entry { entity, template: slot as i64 });
        store.set(holder, self.columns.offspring, entries.collect());
    }

    pub(super) fn forget_dead_copies(self, store: &mut Store, holder: ObjectId) {
        if self.copies(store, holder).count() < self.listed_count(store, holder) {
            let alive = self.copies(store, holder).collect();
            self.set_copies(store, holder, alive);
        }
    }

    pub(super) fn add_copy(self, store: &mut Store, holder: ObjectId, (entity, slot): TemplateCopy) {
        if self.listed_count(store, holder).is_power_of_two() {
            self.forget_dead_copies(store, holder);
        }
        store.push_item(holder, self.columns.offspring, Entry { entity, template: slot as i64 });
    }
}

/// A holder's templates, each with its slot.
pub(super) fn templates_of<'p>(world: &World, program: &'p Program, holder: ObjectId) -> Vec<(usize, Blueprint<'p>)> {
    let Some(blueprint) = world.blueprint_of(program, holder) else { return Vec::new() };
    let parts = blueprint.parts().into_iter().enumerate().filter_map(|(slot, part)| Some((slot, part.blueprint?)));
    parts.filter(|(_, part)| world.store.is_deferred(holder, part)).collect()
}

/// Gives a new entity its position, which no edit of its class or template then reaches.
pub(super) fn give_position(store: &mut Store, entity: ObjectId, position: Vec3) {
    if position.is_finite() {
        let column = store.entity_columns().position;
        store.set_unwatched(entity, column, position);
        store.mark_given(entity, column.index());
    }
}

/// Copies take in the edits of their templates, as parts would.
fn reload_copies<'p>(reload: &mut Reload<'p>, holder: ObjectId, old: &Blueprint<'p>, new: &Blueprint<'p>) {
    let templates = reload.world.features.templates;
    let (before, after) = (old.parts(), new.parts());
    let matches = match_parts(&before, &after, reload.renamed_classes());
    let mut kept = Vec::new();
    for (copy, old_slot) in templates.copies(&reload.world.store, holder).collect::<Vec<_>>() {
        if let Some(slot) = matches.iter().position(|&earlier| earlier == Some(old_slot))
            && let Some((old, new)) = before[old_slot].blueprint.as_ref().zip(after[slot].blueprint.as_ref())
        {
            reload.object(copy, old, new);
            kept.push((copy, slot));
        } else {
            let [copied, holder] = [copy, holder].map(|id| reload.world.store.describe(id));
            reload.lose(format!("the copies of `{copied}` that `{holder}` made: it is not there now"));
            reload.remove(copy, None, None);
        }
    }
    templates.set_copies(&mut reload.world.store, holder, kept);
}
