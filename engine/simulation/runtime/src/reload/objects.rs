//! One object and its parts, as authored before and after.

use lindwurm_base::Name;
use lindwurm_program::migration::match_parts;
use lindwurm_program::{Blueprint, Part, PartSlot, Template, keys};
use lindwurm_vm::{ObjectId, Objects};
use lindwurm_world::{Life, Role, authored};
use rustc_hash::FxHashSet;

use super::Reload;
use super::moves::{NewSlot, OldPart};
use crate::feature::class_hook;

impl<'a> Reload<'a> {
    /// An object that is no part of another: a top-level or a spawned one.
    pub(super) fn root_object(&mut self, id: ObjectId, old: &Blueprint<'a>, new: &Blueprint<'a>) {
        self.object(id, old, new);
        self.remove_departed();
    }

    /// Takes an object from its old blueprint to its new one.
    pub fn object(&mut self, id: ObjectId, old: &Blueprint<'a>, new: &Blueprint<'a>) {
        let is_same_site = |(a, b): (&&Part, &&Part)| std::ptr::eq(*a, *b) || a.says_the_same(b);
        let says_the_same = old.sites.len() == new.sites.len() && old.sites.iter().zip(&new.sites).all(is_same_site);
        let is_unchanged = says_the_same && old.class.key == new.class.key && !self.reshaped.contains(&new.class.key);
        if !is_unchanged {
            self.fields(id, old, new, says_the_same);
            if let Some(site) = new.sites.first() {
                self.world.store.set_name(id, site.name);
            }
        }
        for (_, field) in self.unbound.extract_if(.., |(part, _)| *part == id) {
            let layout = self.world.store.layout(id).clone();
            if let Some(column) = layout.column(field) {
                self.world.store.write_in_batch(id, column, authored(new, &layout, column), &mut self.batch);
            }
        }
        let store = &self.world.store;
        let is_unloaded_scene = store.layout(id).role == Role::Scene && store.life(id) == Some(Life::Dormant);
        if is_unloaded_scene && self.world.state.prepared_scene != Some(id) && !self.world.is_suspended(id) {
            return;
        }
        if let Some(reload_copies) = class_hook(store.layout(id), |hooks| hooks.reload) {
            reload_copies(self, id, old, new);
        }
        let first_moves = (self.departures.len(), self.arrivals.len());
        self.walk_parts(id, old, new, is_unchanged);
        self.follow_moves(first_moves);
    }

    /// Pairing all parts off is slow, and most edits allow a shorter way.
    fn walk_parts(&mut self, id: ObjectId, old: &Blueprint<'a>, new: &Blueprint<'a>, is_unchanged: bool) {
        let adds_no_parts = |site: &&Part| site.template.parts.is_empty() && site.template.removed.is_empty();
        if !self.unbound.is_empty() {
            self.parts(id, old, new);
        } else if is_unchanged && new.sites.iter().all(|site| site.template.parts.is_empty())
            || old.sites.iter().chain(&new.sites).all(adds_no_parts) && self.has_the_same_parts(old, new)
        {
            // Nothing below it differs.
        } else if let ([before], [after]) = (&old.sites[..], &new.sites[..])
            && is_unchanged
            && !self.world.store.layout(id).has_parts
        {
            self.parts_by_position(id, &before.template, &after.template);
        } else {
            self.parts(id, old, new);
        }
    }

    /// The usual way down to what did change, as through a scene whose own markup is as it was.
    fn parts_by_position(&mut self, id: ObjectId, old: &'a Template, new: &'a Template) {
        for (slot, (before, after)) in old.parts.iter().zip(&new.parts).enumerate() {
            let part = self.world.store.part_slots(id)[slot];
            let may_differ = self.reshaped.contains(&after.class) || !after.template.parts.is_empty();
            if may_differ
                && self.world.store.exists(part)
                && let Some((before, after)) =
                    Blueprint::of_part(self.old, before).zip(Blueprint::of_part(self.new, after))
            {
                self.object(part, &before, &after);
            }
        }
    }

    /// Of two classes: the same parts, of classes that are as they were.
    fn has_the_same_parts(&mut self, old: &Blueprint, new: &Blueprint) -> bool {
        fn is_settled(template: &Template, reshaped: &FxHashSet<Name>) -> bool {
            template.parts.iter().all(|part| !reshaped.contains(&part.class) && is_settled(&part.template, reshaped))
        }
        *self.same_parts.entry((old.class.key, new.class.key)).or_insert_with(|| {
            let (before, after) = (self.old.lineage(old.class.key), self.new.lineage(new.class.key));
            let is_same = |(a, b): (&Template, &Template)| a.has_the_parts_of(b) && is_settled(b, &self.reshaped);
            before.len() == after.len()
                && before.iter().zip(&after).map(|(a, b)| (&a.template, &b.template)).all(is_same)
        })
    }

    fn parts(&mut self, id: ObjectId, old: &Blueprint<'a>, new: &Blueprint<'a>) {
        let mut left = self.world.store.part_slots(id).to_vec();
        if left.is_empty()
            && !self.world.store.layout(id).has_parts
            && new.sites.iter().all(|site| site.template.parts.is_empty())
        {
            return;
        }
        let (before, after) = (old.parts(), new.parts());
        let matches = match_parts(&before, &after, &self.change.renamed);
        self.note_old_names(id, &before, &after, &matches);
        let mut parts = Vec::with_capacity(after.len());
        for (slot, (new_slot, earlier)) in after.into_iter().zip(matches).enumerate() {
            let earlier =
                earlier.and_then(|at| Some((std::mem::take(left.get_mut(at)?), before[at].blueprint.as_ref()?)));
            parts.push(match (new_slot.blueprint, earlier) {
                (None, _) => ObjectId::NONE,
                (Some(blueprint), Some((part, earlier))) => {
                    if self.world.store.exists(part) {
                        self.object(part, earlier, &blueprint);
                    }
                    part
                }
                (Some(blueprint), None) => {
                    let part = self.new_part(id, &blueprint);
                    self.arrivals.push(NewSlot { holder: id, slot, blueprint });
                    part
                }
            });
        }
        self.world.store.set_part_slots(id, parts);
        let holder_title = keys::title(old.sites.first().and_then(|site| site.name).unwrap_or(old.class.key));
        for (part, slot) in left.into_iter().zip(before) {
            if let Some(blueprint) = slot.blueprint.filter(|_| part != ObjectId::NONE) {
                self.departures.push(OldPart { id: part, holder: id, holder_title, blueprint });
            }
        }
    }

    /// Remembers what a holder's parts were called, if any loses its name.
    fn note_old_names(&mut self, id: ObjectId, before: &[PartSlot], after: &[PartSlot], matches: &[Option<usize>]) {
        let keeps_its_name = |(slot, earlier): &(&PartSlot, &Option<usize>)| {
            slot.name.is_some() && earlier.is_some_and(|at| before[at].name == slot.name)
        };
        if after.iter().zip(matches).filter(keeps_its_name).count()
            < before.iter().filter(|slot| slot.name.is_some()).count()
        {
            let named =
                before.iter().zip(self.world.store.part_slots(id)).filter_map(|(slot, &part)| Some((slot.name?, part)));
            self.old_names.parts.insert(id, named.collect());
        }
    }

    /// None if the holder will make it later.
    fn new_part(&mut self, holder: ObjectId, blueprint: &Blueprint) -> ObjectId {
        let is_loaded = class_hook(self.world.store.layout(holder), |hooks| hooks.is_loaded)
            .is_some_and(|hook| hook(self.world, holder));
        let is_loaded = is_loaded || self.world.is_suspended(holder);
        let store = &mut self.world.store;
        if !is_loaded && store.is_deferred(holder, blueprint) {
            return ObjectId::NONE;
        }
        let part = store.create(blueprint, holder, holder, &mut self.batch);
        if !store.is_alive(holder) {
            store.despawn(part);
        }
        part
    }
}
