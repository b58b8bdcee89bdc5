//! Objects and some of their plain fields, to be read on any thread.

use glam::{Quat, Vec3};
use lindwurm_vm::ObjectId;
use smallvec::SmallVec;

use crate::space::within;
use crate::store::{Links, Object};
use crate::{Life, Pose, Role, Store, TableId, Values, slot_of};

type Poses<'a> = (Values<'a, Vec3>, Values<'a, Quat>, Values<'a, Vec3>);

/// Its methods give `None` for a dead object.
pub struct Reader<'a> {
    objects: &'a [Object],
    links: &'a [Links],
    /// For each column that was asked for, its words in each table.
    columns: SmallVec<[&'a [u64]; 256]>,
    /// By table; none for what is no entity.
    poses: SmallVec<[Option<Poses<'a>>; 64]>,
    table_count: usize,
}

/// What decides how a live object takes an assignment.
#[derive(Clone, Copy)]
pub struct Condition {
    pub has_started: bool,
    pub is_modified: bool,
    pub has_tags: bool,
}

impl<'a> Reader<'a> {
    /// Each column, and the poses, cost a look at every table.
    pub fn new(store: &'a Store, columns: impl Iterator<Item = usize>, reads_poses: bool) -> Self {
        let words = |column: usize| {
            store.tables.iter().map(move |table| table.columns.get(column).map_or(&[][..], |values| &values.words))
        };
        let poses = store.tables.iter().take(if reads_poses { usize::MAX } else { 0 }).map(|table| {
            let entity = Some(store.entity).filter(|_| table.layout.role == Role::Entity)?;
            Some((table.values(entity.position), table.values(entity.rotation), table.values(entity.scale)))
        });
        Self {
            objects: &store.objects,
            links: store.links.items(),
            columns: columns.flat_map(words).collect(),
            poses: poses.collect(),
            table_count: store.tables.len(),
        }
    }

    #[inline(always)]
    fn find(&self, id: ObjectId) -> Option<&'a Object> {
        self.objects.get(slot_of(id)).filter(|object| object.id == id)
    }

    /// `None` unless it is live.
    #[inline(always)]
    pub fn condition(&self, id: ObjectId) -> Option<Condition> {
        let object = self.find(id).filter(|object| object.life == Life::Alive)?;
        let has_tags = object.tags | object.tags_below != 0;
        Some(Condition { has_started: object.is_started, is_modified: object.is_modified, has_tags })
    }

    pub fn is_alive(&self, id: ObjectId) -> bool {
        self.find(id).is_some_and(|object| object.life != Life::Dying)
    }

    pub fn table_of(&self, id: ObjectId) -> Option<TableId> {
        Some(self.find(id)?.table)
    }

    pub fn parent(&self, id: ObjectId) -> Option<ObjectId> {
        Some(self.find(id)?.parent)
    }

    pub fn encloser(&self, id: ObjectId) -> Option<ObjectId> {
        self.find(id).map(|_| self.links[slot_of(id)].encloser)
    }

    pub fn part(&self, id: ObjectId, slot: usize) -> Option<ObjectId> {
        self.find(id).map(|_| self.links[slot_of(id)].parts.get(slot).copied().unwrap_or_default())
    }

    /// Of one of the columns that were asked for, by its place among those.
    pub fn field(&self, id: ObjectId, asked: usize, words: usize) -> Option<&'a [u64]> {
        let object = self.find(id)?;
        self.columns[asked * self.table_count + object.table.index()].get(object.row as usize * words..)?.get(..words)
    }

    /// As [`Store::entity_chain`], each with its own pose.
    pub fn entity_chain(&self, id: ObjectId) -> impl Iterator<Item = (TableId, Pose)> {
        std::iter::successors(self.find(id), |inner| self.find(inner.parent)).map_while(|entity| {
            let ((position, rotation, scale), row) = (self.poses[entity.table.index()].as_ref()?, entity.row as usize);
            Some((entity.table, Pose { position: position.at(row), rotation: rotation.at(row), scale: scale.at(row) }))
        })
    }
}

impl Pose {
    /// The place in the scene of the first of an entity and those above it, as [`Store::pose`] gives it.
    pub fn of_chain(chain: impl Iterator<Item = Self>) -> Self {
        chain.reduce(within).unwrap_or(crate::space::ORIGIN)
    }
}
