//! The end of an object: it is despawned, is dying for the rest of the tick, and is then removed.

use lindwurm_vm::{ObjectId, Objects};
use smallvec::SmallVec;

use crate::store::{Links, Object};
use crate::{Life, Store, TableId, slot_of};

impl Store {
    /// Wakes an object or makes it dormant, but none below it. To end one, use [`Self::despawn`].
    pub fn set_life(&mut self, id: ObjectId, life: Life) {
        let object = self.object_mut(id);
        let (table, row, before) = (object.table, object.row as usize, std::mem::replace(&mut object.life, life));
        let table = &mut self.tables[table.index()];
        if life == Life::Alive {
            table.first_live.update(|first| first.min(row));
        }
        table.live = table.live + usize::from(life == Life::Alive) - usize::from(before == Life::Alive);
        let listeners = table.layout.life_listeners;
        if life != Life::Dying {
            self.pauses.note_change();
        }
        self.notify(id, listeners);
    }

    /// Marks an object and all below it as dying, unless it is dying or dead already.
    pub fn despawn(&mut self, id: ObjectId) {
        if !self.is_alive(id) {
            return;
        }
        if self.exists(self.parent(id)) {
            self.set_modified(self.parent(id), true);
        }
        let mut next = self.dying.len();
        self.set_life(id, Life::Dying);
        self.dying.push(id);
        while let Some(&id) = self.dying.get(next) {
            next += 1;
            let mut child = self.links(id).first_child as usize;
            while child != 0 {
                let Object { id, life, .. } = self.objects[child];
                if life != Life::Dying {
                    self.set_life(id, Life::Dying);
                    self.dying.push(id);
                }
                child = self.links[child].next_sibling as usize;
            }
        }
    }

    /// Despawns all that is below an object, and empties its slots.
    pub fn despawn_children(&mut self, id: ObjectId) {
        for child in self.all_children(id).collect::<Vec<_>>() {
            self.despawn(child);
        }
        self.set_part_slots(id, Vec::new());
    }

    /// In the order in which they were despawned.
    pub fn dying(&self) -> &[ObjectId] {
        &self.dying
    }

    /// Makes the dying dead.
    pub fn remove_dying(&mut self) {
        let mut dying = std::mem::take(&mut self.dying);
        for &id in &dying {
            self.detach(id);
        }
        let mut vacated = SmallVec::<[(TableId, usize); 8]>::new();
        for id in dying.drain(..) {
            debug_assert_eq!(self.links(id).first_child, 0, "a child outlives its parent");
            *self.links_mut(id) = Links::default();
            let Object { table, row, .. } = std::mem::replace(self.object_mut(id), Object::vacant());
            self.tables[table.index()].vacate(row as usize);
            self.free_slots.push(slot_of(id) as u32);
            match vacated.iter_mut().rfind(|(known, _)| *known == table) {
                Some((_, count)) => *count += 1,
                None => vacated.push((table, 1)),
            }
        }
        self.dying = dying;
        for (table, count) in vacated {
            let moved = |id, row: usize| self.objects[slot_of(id)].row = row as u32;
            self.tables[table.index()].close_gaps(64 + 8 * count, moved);
        }
    }
}
