//! Removing objects that the new content has no place for. They stay until all values are merged, so that references to
//! them can be told from those that play has cleared.

use lindwurm_program::{Blueprint, Storage};
use lindwurm_vm::{ObjectId, Objects};
use lindwurm_world::{Bound, Layout, Role, Store, authored};

use super::{Occasion, Reload};
use crate::feature::{BuiltChild, class_hook};
use crate::save::Origin;

fn is_played(store: &Store, id: ObjectId) -> bool {
    store.is_modified(id) || store.all_children(id).any(|child| is_played(store, child))
}

impl<'a> Reload<'a> {
    /// Removes an object, its parts wherever they have been moved to, and what was spawned below it. `old` is how it was
    /// authored. With an `origin` a restore sets it aside.
    pub fn remove(&mut self, id: ObjectId, old: Option<&Blueprint>, origin: Option<Origin>) {
        let origin = origin.filter(|_| self.occasion == Occasion::Restore && id != ObjectId::NONE);
        if !self.world.store.exists(id) {
            if let Some(origin) = origin {
                self.outcome.set_aside.add_despawned(id, origin);
            }
            return;
        }
        if !self.removed.insert(id) {
            return;
        }
        self.unbound.retain(|(part, _)| *part != id);
        let (origin, layout) = (origin.filter(|_| self.world.store.is_alive(id)), self.world.store.layout(id).clone());
        if let Some(origin) = origin {
            self.outcome.set_aside.add_object(&self.world.store, id, origin);
            self.set_aside_played(id, old, &layout, 0..layout.columns.len());
            if let Some(built_children) = class_hook(&layout, |hooks| hooks.built_children) {
                for child in built_children(self.world, id) {
                    self.remove_built(id, child);
                }
            }
        }
        let slots = old.filter(|_| origin.is_some()).map(Blueprint::parts).unwrap_or_default();
        for (slot, part) in self.world.store.part_slots(id).to_vec().into_iter().enumerate() {
            let blueprint = slots.get(slot).and_then(|slot| slot.blueprint.as_ref());
            self.remove(part, blueprint, blueprint.and_then(|blueprint| Origin::part(id, blueprint)));
        }
        let mut children: Vec<_> =
            self.world.store.all_children(id).filter(|child| !self.removed.contains(child)).collect();
        children.sort_unstable();
        for child in children {
            let encloser = self.world.store.encloser(child);
            if encloser != id && self.world.store.is_alive(encloser) {
                self.orphans.push(child);
            } else {
                let origin = origin.and(Origin::spawned(&self.world.store, child));
                self.remove(child, self.class_blueprint(child).as_ref(), origin);
            }
        }
    }

    /// Removes a child that its holder has built. A restore sets it aside if play has done anything to it.
    pub fn remove_built(&mut self, holder: ObjectId, (key, child): BuiltChild) {
        // A save has `none` in place of one that was despawned.
        if child == ObjectId::NONE && self.occasion == Occasion::Restore {
            return self.outcome.set_aside.add_despawned(child, Origin::built(holder, key));
        }
        let store = &self.world.store;
        let origin = (!store.exists(child) || is_played(store, child)).then(|| Origin::built(holder, key));
        let blueprint = if store.exists(child) { self.class_blueprint(child) } else { None };
        self.remove(child, blueprint.as_ref(), origin);
    }

    pub fn is_removed(&self, id: ObjectId) -> bool {
        self.removed.contains(&id)
    }

    fn class_blueprint(&self, id: ObjectId) -> Option<Blueprint<'a>> {
        let class = self.world.store.layout(id).class.key;
        Blueprint::of_class(self.old, class).or_else(|| Blueprint::of_class(self.new, class))
    }

    /// Those of the columns in which play has left something other than what `old` authored.
    pub(super) fn played_columns(
        &mut self,
        id: ObjectId,
        old: Option<&Blueprint>,
        layout: &Layout,
        columns: impl Iterator<Item = usize>,
    ) -> Vec<usize> {
        let world = &*self.world;
        let differs = |&at: &usize| {
            let column = &layout.columns[at];
            let before = old.map_or_else(|| column.authored.clone(), |old| authored(old, layout, at));
            column.bound != Bound::Yes
                && !column.field.persist
                && self.reader.read(world.store.cell(id, at), &column.field.ty, &world.store)
                    != self.old_names.value(&world.store, id, before, &column.field.ty)
        };
        columns.filter(differs).collect()
    }

    pub(super) fn set_aside_played(
        &mut self,
        id: ObjectId,
        old: Option<&Blueprint>,
        layout: &Layout,
        columns: impl Iterator<Item = usize>,
    ) {
        for at in self.played_columns(id, old, layout, columns) {
            let field = &layout.columns[at].field;
            // A clock's key tells only its place in the class, which another may have in an object that stays.
            if field.storage == Storage::Column || self.removed.contains(&id) {
                let value = self.reader.read(self.world.store.cell(id, at), &field.ty, &self.world.store);
                self.outcome.set_aside.add_value(id, field.key, self.world.store.portable(&value, &field.ty), None);
            }
        }
    }

    /// An entity whose own markup is still there outlives the one that play had put it on, in the same place.
    pub(super) fn rehouse_orphans(&mut self) {
        while let Some(id) = self.orphans.pop() {
            let world = &mut *self.world;
            if self.removed.contains(&world.store.encloser(id)) || world.store.role(id) != Some(Role::Entity) {
                self.remove(id, None, None);
            } else if !self.removed.contains(&id) {
                let pose = world.store.pose(id);
                let parent = world.store.entity_chain(id).skip(1).find(|above| !self.removed.contains(above));
                world.store.attach(id, parent.unwrap_or(world.store.scene()));
                world.store.place(id, pose.position, pose.rotation);
            }
        }
    }

    pub(super) fn despawn_removed(&mut self) {
        let mut removed: Vec<_> = self.removed.iter().copied().collect();
        removed.sort_unstable();
        for &id in &removed {
            self.world.store.despawn(id);
        }
        // What was dying already is left to the tick's end, unless it goes along with what is removed.
        if !removed.is_empty() {
            self.world.store.remove_dying();
        }
    }
}
