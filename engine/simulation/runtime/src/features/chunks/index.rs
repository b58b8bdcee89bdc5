//! Finds the chunks that may have something to do. All of it follows from the store, so none of it is saved.

use std::collections::BTreeSet;

use glam::Vec3;
use lindwurm_base::{Name, native};
use lindwurm_vm::ObjectId;
use lindwurm_world::{Binder, Change, Store, Subject, Tag, Topic, Watch, columns, slot_of};
use parry3d::bounding_volume::{Aabb, BoundingVolume};
use parry3d::partitioning::Bvh;

use super::{ChunkColumns, Streaming};

columns! { struct LoaderColumns for ChunkLoader { reach: f32 } }

/// From this much farther away than where it loads, a chunk's assets are fetched.
const FETCHING_SHARE: f32 = 1.5;
const MOST_REACH: f32 = 4.0;

/// Chunks, each with how far it is as a share of the distance at which it loads.
type Due = Vec<(f32, ObjectId)>;

#[derive(Clone, Copy)]
struct Loader {
    position: Vec3,
    reach: f32,
}

#[derive(Clone)]
pub(super) struct ChunkIndex {
    loader: LoaderColumns,
    is_chunk: Tag,
    edited: Topic,
    /// Lists chunks, and the entities that have chunks below them.
    moved: Topic,
    /// Any chunk may be anywhere.
    is_all_stale: bool,
    /// The chunks that load by distance, by their slots.
    tree: Bvh,
    /// The largest distance that a leaf of the tree has had.
    farthest: f32,
    /// The chunks that are loaded, or have anything made, or have been written to.
    pub busy: BTreeSet<ObjectId>,
    pub near_classes: Vec<Name>,
    /// These two are kept for their memory.
    loaders: Vec<Loader>,
    due: Due,
}

impl ChunkIndex {
    pub fn bind(binder: &mut Binder) -> Self {
        let is_chunk = binder.tag(&[("Chunk", Subject::Itself)]);
        let edits = [
            Watch(Change::Life("Chunk"), Subject::Itself),
            Watch(Change::Write("Chunk", &["streaming", "load_distance"]), Subject::Itself),
        ];
        Self {
            loader: LoaderColumns::bind(binder.program()),
            is_chunk,
            edited: binder.topic(None, &edits),
            moved: binder.topic(Some(is_chunk), &[Watch(Change::Move, Subject::Itself)]),
            is_all_stale: false,
            tree: Bvh::new(),
            farthest: 0.0,
            busy: BTreeSet::new(),
            near_classes: Vec::new(),
            loaders: Vec::new(),
            due: Vec::new(),
        }
    }

    pub fn clear(&mut self) {
        self.is_all_stale = true;
        self.farthest = 0.0;
        self.busy.clear();
        self.near_classes.clear();
    }

    pub fn is_stale(&self, store: &Store) -> bool {
        store.has_changes(self.edited) || store.has_changes(self.moved)
    }

    fn update(&mut self, store: &mut Store, columns: ChunkColumns) {
        while let Some(id) = store.take_changed(self.moved) {
            if store.exists(id) {
                self.is_all_stale |= store.has_tag_below(id, self.is_chunk);
                self.renew_leaf(store, columns, id);
            }
        }
        while let Some(id) = store.take_changed(self.edited) {
            self.renew_leaf(store, columns, id);
        }
        if std::mem::take(&mut self.is_all_stale) {
            self.tree = Bvh::new();
            for chunk in store.each(native!("Chunk")) {
                self.renew_leaf(store, columns, chunk);
            }
        }
    }

    fn renew_leaf(&mut self, store: &Store, columns: ChunkColumns, chunk: ObjectId) {
        // A dead one's slot may be another chunk's by now, so its leaf stays, and is passed over when it is found.
        if !store.is_live(chunk) || !store.is_a(chunk, native!("Chunk")) {
            return;
        }
        let leaf = slot_of(chunk) as u32;
        self.tree.remove(leaf);
        let position = store.pose(chunk).position;
        let distance = store.get(chunk, columns.load_distance) * FETCHING_SHARE;
        if position.is_finite() && store.word(chunk, columns.streaming) == Streaming::Near {
            let half_size = Vec3::splat(distance.clamp(0.0, 1e9));
            self.tree.insert(Aabb::from_half_extents(position.clamp_length_max(1e9), half_size), leaf);
            self.farthest = self.farthest.max(distance);
        }
        self.busy.insert(chunk);
    }

    /// With no ChunkLoader, cameras load chunks.
    fn find_loaders(&mut self, store: &Store) {
        self.loaders.clear();
        for loader in store.each(native!("ChunkLoader")) {
            let reach = store.get(loader, self.loader.reach).clamp(0.0, MOST_REACH);
            self.loaders.push(Loader { position: store.pose(store.parent(loader)).position, reach });
        }
        if self.loaders.is_empty() {
            let cameras = store.each(native!("Camera"));
            self.loaders.extend(cameras.map(|camera| Loader { position: store.pose(camera).position, reach: 1.0 }));
        }
    }

    /// Infinite for what is no live chunk.
    fn distance_share(&self, store: &Store, columns: ChunkColumns, chunk: ObjectId) -> f32 {
        if !store.is_live(chunk) || !store.is_a(chunk, native!("Chunk")) {
            return f32::INFINITY;
        }
        match store.word(chunk, columns.streaming) {
            Streaming::Always => 0.0,
            Streaming::Never => f32::INFINITY,
            Streaming::Near => {
                let position = store.pose(chunk).position;
                let distance = store.get(chunk, columns.load_distance).max(1e-6);
                let share = |loader: &Loader| loader.position.distance(position) / (distance * loader.reach);
                self.loaders.iter().map(share).fold(f32::INFINITY, f32::min)
            }
        }
    }

    /// The chunks that are near a loader or busy, the nearest first.
    pub fn take_due(&mut self, store: &mut Store, columns: ChunkColumns) -> Due {
        self.update(store, columns);
        let mut due = std::mem::take(&mut self.due);
        if self.tree.is_empty() && self.busy.is_empty() {
            return due;
        }
        self.find_loaders(store);
        for loader in &self.loaders {
            let around =
                Aabb::from_half_extents(loader.position, Vec3::splat((loader.reach - 1.0).max(0.0) * self.farthest));
            for slot in self.tree.leaves(|node| node.aabb().intersects(&around)) {
                let chunk = store.object_in_slot(slot as usize);
                if !self.busy.contains(&chunk) {
                    due.push((self.distance_share(store, columns, chunk), chunk));
                }
            }
        }
        due.retain(|&(share, _)| share <= FETCHING_SHARE);
        due.extend(self.busy.iter().map(|&chunk| (self.distance_share(store, columns, chunk), chunk)));
        due.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        due.dedup();
        let near = due.iter().filter(|(share, _)| *share <= FETCHING_SHARE);
        self.near_classes.clear();
        self.near_classes.extend(near.map(|&(_, chunk)| store.layout(chunk).class.named));
        self.near_classes.sort_unstable_by_key(|class| class.to_word());
        self.near_classes.dedup();
        due
    }

    pub fn recycle(&mut self, due: Due) {
        self.due = due;
    }
}
