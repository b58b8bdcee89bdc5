//! One object and its parts, as authored before and after.

use lindwurm_base::{Name, native};
use lindwurm_program::{Blueprint, Class, Part, PartSlot, Template};
use lindwurm_vm::{ObjectId, Objects};
use rustc_hash::FxHashSet;

use super::Reload;
use super::matching::match_parts;
use crate::layout::Role;
use crate::lifecycle::authored;
use crate::world::Life;

impl Reload<'_> {
    pub(super) fn object<'p>(&mut self, id: ObjectId, old: &Blueprint<'p>, new: &Blueprint<'p>) {
        let is_same_site = |(a, b): (&&Part, &&Part)| std::ptr::eq(*a, *b) || a.says_the_same(b);
        let says_the_same = old.sites.len() == new.sites.len() && old.sites.iter().zip(&new.sites).all(is_same_site);
        let is_unchanged = says_the_same && old.class.key == new.class.key && !self.reshaped.contains(&new.class.key);
        if !is_unchanged {
            self.fields(id, old, new, says_the_same);
            if let Some(site) = new.sites.first() {
                self.world.ties_mut(id).name = site.name;
            }
        }
        for (_, field) in self.unbound.extract_if(.., |(part, _)| *part == id) {
            let layout = self.world.layout(id).clone();
            if let Some(column) = layout.column(field) {
                self.world.write(id, column, authored(new, &layout, column), &mut self.batch);
            }
        }
        let adds_no_parts = |site: &&Part| site.template.parts.is_empty() && site.template.removed.is_empty();
        let is_scene = self.world.layout(id).role == Role::Scene;
        if is_scene && self.world.object(id).life == Life::Dormant && self.world.prepared != Some(id) {
            return;
        }
        match (&old.sites[..], &new.sites[..]) {
            _ if !self.unbound.is_empty() || self.world.is_a(id, native!("TemplateHolder")) => self.parts(id, old, new),
            _ if is_unchanged && new.sites.iter().all(|site| site.template.parts.is_empty()) => {}
            _ if old.sites.iter().chain(&new.sites).all(adds_no_parts) && self.has_the_same_parts(old, new) => {}
            // The usual way down to what did change, as through a scene: its parts pair off by their position.
            ([before], [after]) if is_unchanged && !self.world.layout(id).has_parts => {
                for (slot, (before, after)) in before.template.parts.iter().zip(&after.template.parts).enumerate() {
                    let part = self.world.ties(id).parts[slot];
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

    fn parts<'p>(&mut self, id: ObjectId, old: &Blueprint<'p>, new: &Blueprint<'p>) {
        if self.world.ties(id).parts.is_empty()
            && !self.world.layout(id).has_parts
            && new.sites.iter().all(|site| site.template.parts.is_empty())
        {
            return;
        }
        let (before, after) = (old.parts(), new.parts());
        let mut left = std::mem::take(&mut self.world.ties_mut(id).parts).into_vec();
        let mut parts = Vec::with_capacity(after.len());
        let matches = match_parts(&before, &after, &self.change.renamed);
        if self.world.is_a(id, native!("TemplateHolder")) {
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
        self.world.ties_mut(id).parts = parts.into();
        for part in left.into_iter().filter(|&part| self.world.find(part).is_some()).collect::<Vec<_>>() {
            self.lose(format!(
                "`{}` of `{}`: it is not there now",
                self.world.describe(part),
                Class::title(old.sites.first().and_then(|site| site.name).unwrap_or(old.class.key))
            ));
            self.remove(part);
        }
    }

    /// A TemplateHolder's copies take in the edits of their templates, as parts would.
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
        let Some(object) = self.world.find_ties(id) else { return };
        let parts = object.parts.clone();
        self.unbound.retain(|(part, _)| *part != id);
        self.removes_any = true;
        self.world.despawn(id);
        parts.into_iter().for_each(|part| self.remove(part));
    }
}
