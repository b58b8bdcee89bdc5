//! How objects hang together. An object moves and dies with its parent, and was written in the markup of its encloser,
//! whose part it is. The two differ once code has moved it.

use lindwurm_base::{MAX_NESTING, Name};
use lindwurm_vm::{Fault, ObjectId, Outcome};

use crate::{Role, Store, slot_of};

impl Store {
    /// For an entity at the root it is the scene, and for a top-level object none.
    #[inline]
    pub fn parent(&self, id: ObjectId) -> ObjectId {
        self.object(id).parent
    }

    /// The object whose markup holds this one; none for one that is top-level or spawned.
    #[inline]
    pub fn encloser(&self, id: ObjectId) -> ObjectId {
        self.links(id).encloser
    }

    pub fn set_encloser(&mut self, id: ObjectId, encloser: ObjectId) {
        self.links_mut(id).encloser = encloser;
    }

    /// The object and its parents, upwards. Nothing if it is dead.
    pub fn ancestors(&self, id: ObjectId) -> impl Iterator<Item = ObjectId> {
        std::iter::successors(self.find(id), |inner| self.find(inner.parent)).map(|object| object.id)
    }

    /// The object and its enclosers, outwards, as far as they exist.
    pub fn enclosers(&self, id: ObjectId) -> impl Iterator<Item = ObjectId> {
        std::iter::successors(self.find(id), |inner| self.find(self.encloser(inner.id))).map(|object| object.id)
    }

    /// The object and its parents, as long as they are entities.
    #[inline]
    pub fn entity_chain(&self, id: ObjectId) -> impl Iterator<Item = ObjectId> {
        self.chain_of(id, Role::Entity)
    }

    /// The object and its parents, as long as they have this role.
    #[inline]
    pub fn chain_of(&self, id: ObjectId, role: Role) -> impl Iterator<Item = ObjectId> {
        let fitting = move |id| (self.role(id) == Some(role)).then_some(id);
        std::iter::successors(fitting(id), move |&inner| fitting(self.parent(inner)))
    }

    /// Its children in no particular order, dormant and dying ones too.
    pub fn all_children(&self, id: ObjectId) -> impl Iterator<Item = ObjectId> {
        let occupied = |slot: u32| (slot != 0).then_some(slot as usize);
        let first = occupied(self.links(id).first_child);
        std::iter::successors(first, move |&child| occupied(self.links[child].next_sibling))
            .map(|child| self.objects[child].id)
    }

    /// Its live children: its own parts as they stand in the markup, and then others in order of creation.
    pub fn children(&self, id: ObjectId) -> Vec<ObjectId> {
        let own = self.parts(id).filter(|&part| self.parent(part) == id);
        let mut others: Vec<_> =
            self.all_children(id).filter(|&child| self.is_live(child) && self.encloser(child) != id).collect();
        others.sort_unstable();
        own.chain(others).collect()
    }

    /// An entity's oldest live component of a class.
    pub fn component(&self, entity: ObjectId, class: Name) -> Option<ObjectId> {
        let is_wanted = |&child: &ObjectId| {
            self.is_live(child) && self.layout(child).role == Role::Component && self.layout(child).is_a(class)
        };
        self.all_children(entity).filter(is_wanted).min()
    }

    /// Its parts by [slot](lindwurm_program::PartSlot), and none if it is dead. A slot is [`ObjectId::NONE`] until its
    /// part is made. A part that was despawned keeps its id there, and so stays despawned.
    #[inline]
    pub fn part_slots(&self, id: ObjectId) -> &[ObjectId] {
        if self.exists(id) { &self.links(id).parts } else { &[] }
    }

    pub fn part_slots_mut(&mut self, id: ObjectId) -> &mut [ObjectId] {
        &mut self.links_mut(id).parts
    }

    pub fn set_part_slots(&mut self, id: ObjectId, parts: Vec<ObjectId>) {
        self.links_mut(id).parts = parts.into();
    }

    /// Its live parts, as they stand in the markup.
    pub fn parts(&self, id: ObjectId) -> impl Iterator<Item = ObjectId> {
        self.part_slots(id).iter().copied().filter(|&part| self.is_live(part))
    }

    /// The live part that a path of slots leads to.
    pub fn part_at(&self, holder: ObjectId, slots: &[u32]) -> Option<ObjectId> {
        let mut part = holder;
        for &slot in slots {
            part = *self.part_slots(part).get(slot as usize)?;
        }
        self.is_live(part).then_some(part)
    }

    /// Gives an object another parent, or none.
    pub fn attach(&mut self, id: ObjectId, parent: ObjectId) {
        if self.parent(id) != ObjectId::NONE && self.may_be_paused() {
            self.pauses.note_change();
        }
        self.detach(id);
        if parent != ObjectId::NONE {
            debug_assert!(id != parent, "an object cannot be its own parent");
            let slot = slot_of(id) as u32;
            let first = std::mem::replace(&mut self.links_mut(parent).first_child, slot);
            self.links[first as usize].previous_sibling = slot;
            self.links_mut(id).next_sibling = first;
            self.object_mut(id).parent = parent;
        }
        self.note_arrival(id);
    }

    pub(crate) fn detach(&mut self, id: ObjectId) {
        let parent = std::mem::take(&mut self.object_mut(id).parent);
        let previous = std::mem::take(&mut self.links_mut(id).previous_sibling);
        let next = std::mem::take(&mut self.links_mut(id).next_sibling);
        if previous != 0 {
            self.links[previous as usize].next_sibling = next;
        } else if self.exists(parent) {
            self.links_mut(parent).first_child = next;
        }
        self.links[next as usize].previous_sibling = previous;
    }

    /// Checks that an object with so many levels below it can hang on `parent`.
    ///
    /// # Errors
    /// If the tree would be deeper than all that walks it expects.
    pub fn check_depth(&self, parent: ObjectId, levels_below: usize) -> Outcome {
        if self.ancestors(parent).count() + levels_below > MAX_NESTING {
            return Err(Fault::new(format!("objects cannot be nested more than {MAX_NESTING} levels deep")));
        }
        Ok(())
    }
}
