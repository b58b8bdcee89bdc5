//! Top-level objects: which of the new is which of the old.

use lindwurm_base::{Name, native};
use lindwurm_program::Blueprint;
use lindwurm_vm::ObjectId;
use rustc_hash::FxHashMap;

use super::Reload;

/// An unnamed object is looked for among this many old ones that are not yet accounted for.
const MOST_CANDIDATES: usize = 256;

/// Such an object goes by its file, class and position.
fn is_unnamed(name: Name) -> bool {
    name.as_str().split('#').count() > 2
}

fn is_scene(blueprint: &Blueprint) -> bool {
    blueprint.program.is_a(blueprint.class.key, native!("Scene"))
}

impl Reload<'_> {
    /// From new names to old: unnamed objects of which the same is said, then the same name, then a forerunner.
    fn match_top_level(&self, names: &[Name]) -> FxHashMap<Name, Name> {
        let (old, new) = (self.old, self.new);
        let now: Vec<_> = names.iter().filter_map(|&name| Some((name, new.object(name)?))).collect();
        let left: Vec<_> = names.iter().rev().filter_map(|&name| Some((name, old.object(name)?))).collect();
        let mut found = FxHashMap::default();
        let (mut unnamed, named): (Vec<_>, Vec<_>) = left.into_iter().partition(|(name, _)| is_unnamed(*name));
        for (name, after) in now.iter().filter(|(name, _)| is_unnamed(*name)) {
            let is_same = |(_, before): &(Name, Blueprint)| {
                before.class.key == after.class.key && before.sites[0].template.says_the_same(&after.sites[0].template)
            };
            if let Some(back) = unnamed.iter().rev().take(MOST_CANDIDATES).position(is_same) {
                found.insert(*name, unnamed.remove(unnamed.len() - 1 - back).0);
            }
        }
        let mut left: Vec<_> = named.into_iter().chain(unnamed).collect();
        left.retain(|&(name, _)| {
            let goes_on = new.object(name).is_some() && !found.contains_key(&name);
            found.extend(goes_on.then_some((name, name)));
            !goes_on
        });
        for (name, after) in &now {
            let is_forerunner = |(earlier, before): &(Name, Blueprint)| {
                after.sites[0].was == Some(*earlier)
                    || (Some(*earlier), Some(*name)) == (old.game, new.game)
                    || is_unnamed(*name) && is_unnamed(*earlier) && before.class.named == after.class.named
            };
            if !found.contains_key(name)
                && let Some(at) = left.iter().rposition(is_forerunner)
            {
                found.insert(*name, left.remove(at).0);
            }
        }
        found
    }

    pub(super) fn top_level_objects(&mut self) {
        let (old, new) = (self.old, self.new);
        let mut names: Vec<Name> =
            self.change.reshaped.iter().copied().chain(old.game.filter(|_| old.game != new.game)).collect();
        names.sort_unstable();
        names.dedup();
        let earlier = self.match_top_level(&names);
        let mut gone: FxHashMap<Name, ObjectId> =
            names.iter().filter_map(|&name| Some((name, self.world.globals.remove(&name)?))).collect();
        // All are named before any is written, since their values may refer to each other.
        let mut kept = FxHashMap::default();
        for (&name, &earlier) in &earlier {
            let is_alike = |(before, after): &(Blueprint, Blueprint)| is_scene(before) == is_scene(after);
            if let Some((before, _)) = old.object(earlier).zip(new.object(name)).filter(is_alike)
                && let Some(id) = gone.remove(&earlier)
            {
                self.world.globals.insert(name, id);
                kept.insert(name, (id, before));
            }
        }
        for (name, after) in names.iter().filter_map(|&name| Some((name, new.object(name)?))) {
            if let Some((id, before)) = kept.get(&name) {
                self.object(*id, before, &after);
            } else {
                let id = self.world.create(&after, ObjectId::NONE, ObjectId::NONE, &mut self.batch);
                self.world.globals.insert(name, id);
            }
        }
        for &id in names.iter().filter_map(|name| gone.get(name)) {
            self.removed_globals.insert(id);
            self.remove(id);
        }
        self.world.game = new.game.and_then(|game| self.world.global(game)).unwrap_or_default();
    }
}
