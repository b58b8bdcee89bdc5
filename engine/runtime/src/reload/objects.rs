//! One object and its parts, as authored before and after.

use lindwurm_base::{Name, native};
use lindwurm_program::migration::match_parts;
use lindwurm_program::{Blueprint, Class, Part, PartSlot, Template};
use lindwurm_vm::{ObjectId, Objects};
use rustc_hash::FxHashSet;

use super::Reload;
use crate::layout::Role;
use crate::lifecycle::authored;
use crate::save::Origin;
use crate::views::pattern_of;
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
        if self.world.is_a(id, native!("Repeater")) {
            self.repeated_views(id, old, new);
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
        let mut left = self.world.ties(id).parts.to_vec();
        let mut parts = Vec::with_capacity(after.len());
        let matches = match_parts(&before, &after, &self.change.renamed);
        let keeps_its_name = |(slot, earlier): &(&PartSlot, &Option<usize>)| {
            slot.name.is_some() && earlier.is_some_and(|at| before[at].name == slot.name)
        };
        if after.iter().zip(&matches).filter(keeps_its_name).count()
            < before.iter().filter(|slot| slot.name.is_some()).count()
        {
            let named = before.iter().zip(&left).filter_map(|(slot, &part)| Some((slot.name?, part)));
            self.old_names.parts.insert(id, named.collect());
        }
        let added = after.iter().zip(&matches).filter(|(_, earlier)| earlier.is_none());
        let added: FxHashSet<Name> = added.filter_map(|(slot, _)| Some(slot.blueprint.as_ref()?.class.named)).collect();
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
        let holder = Class::title(old.sites.first().and_then(|site| site.name).unwrap_or(old.class.key));
        for (part, slot) in left.into_iter().zip(&before).filter(|(part, _)| *part != ObjectId::NONE) {
            let Some(blueprint) = &slot.blueprint else { continue };
            let (class, title) = (blueprint.class.named, Class::title(slot.name.unwrap_or(blueprint.class.named)));
            if self.world.find(part).is_some() {
                self.outcome.lost.add(format!("`{title}` of `{holder}`: it is not there now"));
            } else if added.contains(self.change.renamed.get(&class).unwrap_or(&class)) {
                self.outcome.lost.add(format!("that `{title}` of `{holder}` was despawned: no object is like it now"));
            }
            self.remove(part, Some(blueprint), Origin::part(id, slot));
        }
    }

    /// A Repeater's copies take in the edits of their pattern, as parts would.
    fn repeated_views<'p>(&mut self, id: ObjectId, old: &Blueprint<'p>, new: &Blueprint<'p>) {
        let patterns = pattern_of(old).zip(pattern_of(new));
        for copy in self.world.copies_in(id) {
            match &patterns {
                Some((before, after)) => {
                    self.object(copy, before, after);
                    // The name is the pattern's.
                    self.world.ties_mut(copy).name = None;
                }
                None => self.remove(copy, None, None),
            }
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
                None => {
                    let (copied, holder) = (self.world.describe(copy), self.world.describe(id));
                    self.outcome
                        .lost
                        .add(format!("the copies of `{copied}` that `{holder}` made: it is not there now"));
                    self.remove(copy, None, None);
                }
            }
        }
        self.world.set_offspring(id, kept);
    }
}
