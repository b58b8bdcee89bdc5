//! One object and its parts, as authored before and after.

use lindwurm_base::native;
use lindwurm_program::{Blueprint, Class, Part, PartSlot};
use lindwurm_vm::{ObjectId, Objects};

use super::Reload;
use super::matching::match_parts;
use crate::layout::Role;
use crate::lifecycle::authored;
use crate::world::Life;

impl Reload<'_> {
    pub(super) fn object<'p>(&mut self, id: ObjectId, old: &Blueprint<'p>, new: &Blueprint<'p>) {
        let is_same_site = |(a, b): (&&Part, &&Part)| std::ptr::eq(*a, *b) || a.says_the_same(b);
        let is_unchanged = old.class.key == new.class.key
            && !self.reshaped.contains(&new.class.key)
            && old.sites.len() == new.sites.len()
            && old.sites.iter().zip(&new.sites).all(is_same_site);
        if !is_unchanged {
            self.fields(id, old, new);
            if let Some(site) = new.sites.first() {
                self.world.object_mut(id).name = site.name;
            }
        }
        for (_, field) in self.unbound.extract_if(.., |(part, _)| *part == id) {
            let layout = self.world.layout(id).clone();
            if let Some(column) = layout.column(field) {
                self.world.write(id, column, authored(new, &layout, column), &mut self.batch);
            }
        }
        let is_scene = self.world.layout(id).role == Role::Scene;
        if is_scene && self.world.object(id).life == Life::Dormant && self.world.prepared != Some(id) {
            return;
        }
        match (&old.sites[..], &new.sites[..]) {
            _ if !self.unbound.is_empty() || self.world.is_a(id, native!("Spawner")) => self.parts(id, old, new),
            _ if is_unchanged && new.sites.iter().all(|site| site.template.parts.is_empty()) => {}
            // The usual way down to what did change, as through a scene: its parts pair off by their position.
            ([before], [after]) if is_unchanged && !self.world.layout(id).has_parts => {
                for (slot, (before, after)) in before.template.parts.iter().zip(&after.template.parts).enumerate() {
                    let part = self.world.object(id).parts[slot];
                    let may_differ = self.reshaped.contains(&after.class) || !after.template.parts.is_empty();
                    if may_differ
                        && self.world.find(part).is_some()
                        && let Some((before, after)) =
                            Blueprint::of_part(self.old, before).zip(Blueprint::of_part(self.new, after))
                    {
                        self.object(part, &before, &after);
                    }
                }
            }
            _ => self.parts(id, old, new),
        }
    }

    fn parts<'p>(&mut self, id: ObjectId, old: &Blueprint<'p>, new: &Blueprint<'p>) {
        if self.world.object(id).parts.is_empty()
            && !self.world.layout(id).has_parts
            && new.sites.iter().all(|site| site.template.parts.is_empty())
        {
            return;
        }
        let (before, after) = (old.parts(), new.parts());
        let mut left = std::mem::take(&mut self.world.object_mut(id).parts).into_vec();
        let mut parts = Vec::with_capacity(after.len());
        let matches = match_parts(&before, &after, &self.change.renamed);
        if self.world.is_a(id, native!("Spawner")) {
            self.offspring(id, &before, &after, &matches);
        }
        let is_loaded = self.world.is_a(id, native!("Chunk")) && !self.world.is_unloaded(id);
        for (slot, earlier) in after.iter().zip(matches) {
            let earlier =
                earlier.and_then(|at| Some((std::mem::take(left.get_mut(at)?), before[at].blueprint.as_ref()?)));
            parts.push(match (&slot.blueprint, earlier) {
                (None, _) => ObjectId::NONE,
                (Some(blueprint), Some((part, earlier))) => {
                    if self.world.find(part).is_some() {
                        self.object(part, earlier, blueprint);
                    }
                    part
                }
                (Some(blueprint), None) if !is_loaded && self.world.is_deferred(id, blueprint) => ObjectId::NONE,
                (Some(blueprint), None) => {
                    let part = self.world.create(blueprint, id, id, &mut self.batch);
                    if !self.world.is_alive(id) {
                        self.world.despawn(part);
                    }
                    part
                }
            });
        }
        self.world.object_mut(id).parts = parts.into();
        for part in left.into_iter().filter(|&part| self.world.find(part).is_some()).collect::<Vec<_>>() {
            self.lose(format!(
                "`{}` of `{}`: it is not there now",
                self.world.describe(part),
                Class::title(old.sites.first().and_then(|site| site.name).unwrap_or(old.class.key))
            ));
            self.remove(part);
        }
    }

    /// A Spawner's copies take in the edits of their templates, as parts would.
    fn offspring<'p>(
        &mut self,
        id: ObjectId,
        before: &[PartSlot<'p>],
        after: &[PartSlot<'p>],
        matches: &[Option<usize>],
    ) {
        let mut kept = Vec::new();
        for (copy, was) in self.world.offspring(id).collect::<Vec<_>>() {
            let now = matches.iter().position(|&earlier| earlier == Some(was));
            match now.and_then(|now| Some((now, before[was].blueprint.as_ref()?, after[now].blueprint.as_ref()?))) {
                Some((now, old, new)) => {
                    self.object(copy, old, new);
                    kept.push((copy, now));
                }
                None => self.remove(copy),
            }
        }
        self.world.set_offspring(id, kept);
    }

    /// Removes an object, its children, and its parts wherever they have been moved to.
    pub(super) fn remove(&mut self, id: ObjectId) {
        let Some(object) = self.world.find(id) else { return };
        let parts = object.parts.clone();
        self.unbound.retain(|(part, _)| *part != id);
        self.removes_any = true;
        self.world.despawn(id);
        parts.into_iter().for_each(|part| self.remove(part));
    }
}
