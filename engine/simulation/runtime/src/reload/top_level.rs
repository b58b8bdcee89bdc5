//! Top-level objects, as authored before and after.

use lindwurm_base::Name;
use lindwurm_program::keys;
use lindwurm_program::migration::match_top_level;
use lindwurm_vm::ObjectId;
use lindwurm_world::Role;
use rustc_hash::FxHashMap;

use super::Reload;
use crate::save::Origin;

impl Reload<'_> {
    pub(super) fn top_level_objects(&mut self) {
        let (old, new) = (self.old, self.new);
        let mut names: Vec<Name> =
            self.change.reshaped.iter().copied().chain(old.game.filter(|_| old.game != new.game)).collect();
        names.sort_unstable();
        names.dedup();
        let earlier = match_top_level(old, new, &names, &self.change.renamed);
        let mut gone: FxHashMap<Name, ObjectId> =
            names.iter().filter_map(|&name| Some((name, self.world.store.remove_global(name)?))).collect();
        self.old_names.globals = gone.clone();
        // All are named before any is written, since their values may refer to each other.
        let mut kept = FxHashMap::default();
        for (&name, earlier) in &earlier {
            if let Some((id, before)) = gone.remove(earlier).zip(old.object(*earlier)) {
                self.world.store.set_global(name, id);
                kept.insert(name, (id, before));
            }
        }
        let renamed = earlier.iter().filter(|(new, old)| new != old).map(|(&new, &old)| (old, new));
        self.world.state.input.rename(&renamed.collect());
        for (name, after) in names.iter().filter_map(|&name| Some((name, new.object(name)?))) {
            if let Some((id, before)) = kept.get(&name) {
                self.root_object(*id, before, &after);
            } else {
                self.world.store.create_global(name, &after, &mut self.batch);
            }
        }
        for (name, id) in names.iter().filter_map(|name| Some((*name, *gone.get(name)?))) {
            self.remove_top_level(name, id);
        }
    }

    fn remove_top_level(&mut self, name: Name, id: ObjectId) {
        let (before, layout) = (self.old.object(name), self.world.store.layout(id).clone());
        let title = keys::title(name);
        if id == self.world.store.scene() {
            self.outcome.lost.add(format!("the scene `{title}` with all that was in it: it is not there now"));
        } else if layout.role != Role::Scene && self.world.store.is_modified(id) {
            let played = self.played_columns(id, before.as_ref(), &layout, 0..layout.columns.len());
            if !played.is_empty() {
                self.outcome.lost.add(format!("the values of `{title}`: it is not there now"));
            }
        }
        self.removed_globals.insert(id);
        // A scene that comes back begins afresh.
        self.remove(id, before.as_ref(), (layout.role != Role::Scene).then_some(Origin::TopLevel(name)));
    }
}
