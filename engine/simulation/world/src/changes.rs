//! Lists what is written to, made, moved and removed, so that nothing has to be looked at in every tick.

use lindwurm_vm::ObjectId;

use crate::layout::Watched;
use crate::rules::{Listeners, Topics};
use crate::{Store, Tag, Topic};

/// For each topic, its objects in the order of their first change. One that was forgotten may still be in it.
#[derive(Clone, Default)]
pub(crate) struct ChangeLists([Vec<ObjectId>; Topics::BITS as usize]);

impl Store {
    /// Lists an object by hand, as one of the topic's watches would.
    pub fn note(&mut self, topic: Topic, id: ObjectId) {
        self.note_all(topic.bit(), id);
    }

    /// Lists an object that is dead, as a restored save may have to.
    pub fn note_dead(&mut self, topic: Topic, id: ObjectId) {
        debug_assert!(!self.exists(id));
        self.changes.0[usize::from(topic.0)].push(id);
    }

    #[inline]
    fn note_all(&mut self, topics: Topics, id: ObjectId) {
        if topics == 0 {
            return;
        }
        let Some(object) = self.find(id) else { return };
        let mut new = topics & self.rules.heard[usize::from(object.tags | object.tags_below)] & !object.listed;
        self.object_mut(id).listed |= new;
        while new != 0 {
            self.changes.0[new.trailing_zeros() as usize].push(id);
            new &= new - 1;
        }
    }

    #[inline]
    pub(crate) fn notify(&mut self, id: ObjectId, listeners: Listeners) {
        self.note_all(listeners.itself, id);
        self.note_all(listeners.parent, self.parent(id));
        self.note_all(listeners.scene, self.scene);
    }

    /// Tells those who watch a column that it is written to.
    #[inline]
    pub fn note_write(&mut self, id: ObjectId, column: usize) {
        let column = &self.layout(id).columns[column];
        if column.watched == Watched::Never {
            return;
        }
        let (listeners, is_pause) = (column.listeners, column.is_pause);
        if is_pause {
            self.note_pause(id);
        }
        self.notify(id, listeners);
    }

    /// Tells that an entity has moved, though its fields were written unwatched. Whoever moved it knows already.
    #[inline]
    pub fn note_move(&mut self, id: ObjectId, except: &[Topic]) {
        let known = except.iter().fold(0, |known, topic| known | topic.bit());
        self.notify(id, Listeners { itself: self.rules.moves.itself & !known, ..self.rules.moves });
    }

    /// An object has got a parent, its first or another.
    pub(crate) fn note_arrival(&mut self, id: ObjectId) {
        let layout = self.layout(id);
        let (own_tags, parent_tags, listeners) = (layout.own_tags, layout.parent_tags, layout.arrival_listeners);
        self.add_tags(id, own_tags);
        if parent_tags != 0 && self.exists(self.parent(id)) {
            self.add_tags(self.parent(id), parent_tags);
        }
        if self.is_live(id) {
            self.notify(id, listeners);
            self.notify(id, self.rules.moves);
        }
    }

    /// Gives a tag that no class gives.
    pub fn give_tag(&mut self, id: ObjectId, tag: Tag) {
        self.add_tags(id, tag.0);
    }

    /// Also tells the objects above of all tags that are at or below this one.
    fn add_tags(&mut self, id: ObjectId, tags: u8) {
        let object = self.object_mut(id);
        object.tags |= tags;
        let tags = object.tags | object.tags_below;
        let mut above = object.parent;
        while self.find(above).is_some_and(|object| object.tags_below & tags != tags) {
            self.object_mut(above).tags_below |= tags;
            above = self.parent(above);
        }
    }

    #[inline]
    pub fn has_tag(&self, id: ObjectId, tag: Tag) -> bool {
        self.object(id).tags & tag.0 != 0
    }

    /// Whether an object below this one has, or once had, the tag.
    #[inline]
    pub fn has_tag_below(&self, id: ObjectId, tag: Tag) -> bool {
        self.object(id).tags_below & tag.0 != 0
    }

    /// The objects that a topic lists. Some may have died since.
    pub fn changed(&self, topic: Topic) -> impl Iterator<Item = ObjectId> {
        self.changes.0[usize::from(topic.0)].iter().copied().filter(move |&id| self.is_listed(topic, id))
    }

    pub fn has_changes(&self, topic: Topic) -> bool {
        self.changed(topic).next().is_some()
    }

    fn is_listed(&self, topic: Topic, id: ObjectId) -> bool {
        self.find(id).is_none_or(|object| object.listed & topic.bit() != 0)
    }

    /// Takes the latest object off a topic's list. It may have died since.
    #[inline]
    pub fn take_changed(&mut self, topic: Topic) -> Option<ObjectId> {
        loop {
            let id = self.changes.0[usize::from(topic.0)].pop()?;
            if self.is_listed(topic, id) {
                self.forget_change(topic, id);
                return Some(id);
            }
        }
    }

    pub fn forget_change(&mut self, topic: Topic, id: ObjectId) {
        if self.exists(id) {
            self.object_mut(id).listed &= !topic.bit();
        }
    }

    pub fn forget_changes(&mut self, topic: Topic) {
        while self.take_changed(topic).is_some() {}
    }

    pub fn forget_changes_of_dead(&mut self, topic: Topic) {
        let mut listed = std::mem::take(&mut self.changes.0[usize::from(topic.0)]);
        listed.retain(|&id| self.exists(id));
        self.changes.0[usize::from(topic.0)] = listed;
    }
}
