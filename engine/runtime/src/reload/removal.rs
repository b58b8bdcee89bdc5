//! Removing objects that the new content has no place for. They stay until all values are merged, so that references to
//! them can be told from those that play has cleared.

use lindwurm_program::{Blueprint, Storage};
use lindwurm_vm::{ObjectId, Objects};

use super::{Occasion, Reload};
use crate::layout::{Bound, Layout, Role};
use crate::lifecycle::authored;
use crate::save::Origin;
use crate::world::Life;

impl Reload<'_> {
    /// Removes an object, its parts wherever they have been moved to, and what was spawned below it. `old` is how it was
    /// authored. With an `origin` a restore sets it aside.
    pub(super) fn remove(&mut self, id: ObjectId, old: Option<&Blueprint>, origin: Option<Origin>) {
        let origin = origin.filter(|_| self.occasion == Occasion::Restore && id != ObjectId::NONE);
        let Some(object) = self.world.find(id) else {
            if let Some(origin) = origin {
                self.outcome.set_aside.add_despawned(id, origin);
            }
            return;
        };
        let is_set_aside = origin.is_some() && object.life != Life::Dying;
        if !self.removed.insert(id) {
            return;
        }
        self.unbound.retain(|(part, _)| *part != id);
        if let Some(origin) = origin.filter(|_| is_set_aside) {
            self.outcome.set_aside.add_object(self.world, id, origin);
            let layout = self.world.layout(id).clone();
            self.set_aside_played(id, old, &layout, 0..layout.columns.len());
        }
        let slots = old.filter(|_| is_set_aside).map(Blueprint::parts).unwrap_or_default();
        for (at, part) in self.world.ties(id).parts.clone().into_iter().enumerate() {
            let slot = slots.get(at);
            self.remove(
                part,
                slot.and_then(|slot| slot.blueprint.as_ref()),
                slot.and_then(|slot| Origin::part(id, slot)),
            );
        }
        let mut children: Vec<_> = self.world.raw_children(id).filter(|child| !self.removed.contains(child)).collect();
        children.sort_unstable();
        for child in children {
            let encloser = self.world.ties(child).encloser;
            if encloser != id && self.world.is_alive(encloser) {
                self.lodgers.push(child);
                continue;
            }
            let class = self.world.layout(child).class.key;
            let blueprint = Blueprint::of_class(self.old, class).or_else(|| Blueprint::of_class(self.new, class));
            let origin = Origin::spawned(self.world, child).filter(|_| is_set_aside);
            self.remove(child, blueprint.as_ref(), origin);
        }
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
        let is_played = |&at: &usize| {
            let column = &layout.columns[at];
            let before = old.map_or_else(|| column.authored.clone(), |old| authored(old, layout, at));
            column.bound != Bound::Yes
                && !column.field.persist
                && self.reader.read(world.cell(id, at), &column.field.ty, world)
                    != self.old_names.value(world, id, before, &column.field.ty)
        };
        columns.filter(is_played).collect()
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
                let value = self.reader.read(self.world.cell(id, at), &field.ty, self.world);
                self.outcome.set_aside.add_value(id, field.key, self.world.portable(&value, &field.ty), None);
            }
        }
    }

    /// An entity whose own markup is still there outlives the one that play had put it on, in the same place.
    pub(super) fn rehouse_lodgers(&mut self) {
        while let Some(id) = self.lodgers.pop() {
            let world = &mut *self.world;
            if self.removed.contains(&world.ties(id).encloser) || world.role(id) != Some(Role::Entity) {
                self.remove(id, None, None);
            } else if !self.removed.contains(&id) {
                let pose = world.pose(id);
                let parent = world.entity_chain(id).skip(1).find(|above| !self.removed.contains(above));
                world.attach(id, parent.unwrap_or(world.scene));
                world.place(id, pose.position, pose.rotation);
            }
        }
    }

    pub(super) fn despawn_removed(&mut self) {
        let mut removed: Vec<_> = self.removed.iter().copied().collect();
        removed.sort_unstable();
        for &id in &removed {
            self.world.despawn(id);
        }
        // What was dying already is left to the tick's end, unless it goes along with what is removed.
        if !removed.is_empty() {
            self.world.reap();
        }
    }
}
