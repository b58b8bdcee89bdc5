//! Chunks. When one unloads, its entities go dormant. Those that are just as their markup has them are then removed,
//! since they can be made again; so only what the game has changed takes memory.

use std::collections::BTreeSet;

use glam::Vec3;
use lindwurm_base::{Name, name, native};
use lindwurm_program::{Type, Value};
use lindwurm_vm::{Cell, ObjectId, values};
use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};
use rapier3d::parry::partitioning::Bvh;

use crate::game::Run;
use crate::layout::Role;
use crate::natives::Table;
use crate::watch::Concern;
use crate::world::{Life, slot};
use crate::{World, columns};

columns! {
    pub(super) struct ChunkColumns for Chunk { streaming: Option<Name>, load_distance: f32, keeps_state: bool, loaded: bool, visits: i64 }
    pub(super) struct LoaderColumns for ChunkLoader { reach: f32 }
}

/// A chunk stays until it is this much farther than where it loads, so that pacing on the line loads nothing.
const STAYING: f32 = 1.2;
/// From this much farther away its assets are fetched.
const FETCHING: f32 = 1.5;
const MOST_REACH: f32 = 4.0;

pub(super) const NATIVES: Table = &[("Chunk.load_now", |run, frame| {
    let chunk = run.receiver(frame)?;
    if run.world.is_live(chunk) && !run.world.get(chunk, run.world.columns.places.chunk.loaded) {
        run.load_chunk(chunk, &mut { i64::MAX });
    }
    Ok(())
})];

/// Finds the chunks that may have something to do. All of it follows from the world, so none of it is saved.
#[derive(Clone, Default)]
pub(crate) struct Streaming {
    /// The chunks that load by distance, by their slots.
    tree: Bvh,
    /// The largest reach that a leaf of the tree has had.
    farthest: f32,
    /// Those that are loaded, or have anything made, or have been written to.
    busy: BTreeSet<ObjectId>,
    /// Each loader's place and reach.
    loaders: Vec<(Vec3, f32)>,
    /// Each with how far it is, as a share of the distance at which it loads.
    due: Vec<(f32, ObjectId)>,
    /// The classes of those, in order.
    near: Vec<Name>,
}

impl World {
    fn index_chunks(&mut self) {
        if std::mem::take(&mut self.watch.all_chunks) {
            self.streaming.tree = Bvh::new();
            self.watch.chunks = self.each(native!("Chunk")).collect();
        }
        let columns = self.columns.places.chunk;
        while let Some(chunk) = self.watch.chunks.pop() {
            // A dead one's slot may be another chunk's by now; its leaf is dropped when it is next found.
            if !self.is_live(chunk) || !self.is_a(chunk, native!("Chunk")) {
                continue;
            }
            self.streaming.tree.remove(slot(chunk) as u32);
            let (at, distance) = (self.pose(chunk).position, self.get(chunk, columns.load_distance) * FETCHING);
            if at.is_finite() && self.is(chunk, columns.streaming, name!("near")) {
                let around = Aabb::from_half_extents(at.clamp_length_max(1e9), Vec3::splat(distance.clamp(0.0, 1e9)));
                self.streaming.tree.insert(around, slot(chunk) as u32);
                self.streaming.farthest = self.streaming.farthest.max(distance);
            }
            self.streaming.busy.insert(chunk);
        }
    }

    /// Lists the chunks that are near a loader or busy, the nearest first.
    fn survey(&mut self, due: &mut Vec<(f32, ObjectId)>) {
        let mut loaders = std::mem::take(&mut self.streaming.loaders);
        let reach = |loader| self.get(loader, self.columns.places.loader.reach).clamp(0.0, MOST_REACH);
        loaders.clear();
        loaders.extend(self.each(native!("ChunkLoader")).map(|id| (self.pose(self.parent(id)).position, reach(id))));
        if loaders.is_empty() {
            loaders.extend(self.each(native!("Camera")).map(|camera| (self.pose(camera).position, 1.0)));
        }
        let columns = self.columns.places.chunk;
        let share = |chunk: ObjectId| match self.get(chunk, columns.streaming) {
            word if word == Some(name!("always")) => 0.0,
            word if word == Some(name!("never")) => f32::INFINITY,
            _ => {
                let (at, distance) = (self.pose(chunk).position, self.get(chunk, columns.load_distance).max(1e-6));
                loaders.iter().map(|(from, reach)| from.distance(at) / (distance * reach)).fold(f32::INFINITY, f32::min)
            }
        };
        let near = loaders.iter().flat_map(|&(at, reach)| {
            let around = Aabb::from_half_extents(at, Vec3::splat((reach - 1.0).max(0.0) * self.streaming.farthest));
            self.streaming.tree.leaves(move |node| node.aabb().intersects(&around))
        });
        let chunks = near.map(|slot| self.objects[slot as usize].id).filter(|id| !self.streaming.busy.contains(id));
        let is_chunk = |&id: &ObjectId| self.is_live(id) && self.layout(id).concern == Concern::Chunk;
        due.extend(chunks.filter(is_chunk).map(|chunk| (share(chunk), chunk)).filter(|&(share, _)| share <= FETCHING));
        let busy = self.streaming.busy.iter();
        due.extend(busy.map(|&chunk| (if is_chunk(&chunk) { share(chunk) } else { f32::INFINITY }, chunk)));
        due.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        due.dedup();
        let mut near = std::mem::take(&mut self.streaming.near);
        near.clear();
        near.extend(
            due.iter().filter(|(share, _)| *share <= FETCHING).map(|&(_, chunk)| self.layout(chunk).class.named),
        );
        near.sort_unstable_by_key(|class| class.to_word());
        near.dedup();
        self.streaming.near = near;
        self.streaming.loaders = loaders;
    }

    /// The entities directly in a chunk that stream with it.
    fn contents(&self, chunk: ObjectId) -> impl Iterator<Item = ObjectId> {
        self.raw_children(chunk)
            .filter(|&id| self.role(id) == Some(Role::Entity) && self.object(id).life != Life::Dying)
    }

    fn put_to_sleep(&mut self, chunk: ObjectId) {
        let (columns, mut waiting) = (self.columns.places.chunk, Vec::new());
        self.keep(chunk, columns.loaded, false);
        for top in self.contents(chunk).collect::<Vec<_>>() {
            waiting.push(top);
            while let Some(id) = waiting.pop() {
                if self.object(id).life == Life::Alive {
                    self.set_life(id, Life::Dormant);
                }
                if self.layout(id).concern == Concern::Chunk {
                    self.keep(id, columns.loaded, false);
                }
                // Making it again would start it again.
                let is_changed = self.object(id).changed || self.layout(id).starts;
                self.object_mut(top).changed |= is_changed;
                self.keep_what_is_named(id, top, chunk);
                waiting.extend(self.raw_children(id));
            }
        }
    }

    /// An entity that is made again is another object, so one that a neighbour's field holds must stay.
    fn keep_what_is_named(&mut self, id: ObjectId, top: ObjectId, chunk: ObjectId) {
        let (layout, mut named) = (self.layout(id).clone(), Vec::new());
        for (number, column) in layout.columns.iter().enumerate().filter(|(_, column)| column.holds_objects) {
            if let Type::Object(_) = column.field.ty.without_optional() {
                let other = ObjectId(self.cell(id, number).words[0]);
                named.extend(self.find(other).filter(|other| other.parent != ObjectId::NONE).map(|other| other.id));
            } else {
                self.read(id, number).map_objects(&mut |reference| {
                    named.push(values::live(reference));
                    Value::None
                });
            }
        }
        for other in named {
            let mut above = std::iter::successors(self.find(other), |inner| self.find(inner.parent));
            if let Some(kept) =
                above.find(|above| above.parent == chunk).map(|kept| kept.id).filter(|&kept| kept != top)
            {
                self.object_mut(kept).changed = true;
            }
        }
    }

    /// Removes what can be made again, until the allowance is spent. Says whether nothing is left to remove.
    fn thin(&mut self, chunk: ObjectId, allowance: &mut i64) -> bool {
        let forgets = !self.get(chunk, self.columns.places.chunk.keeps_state);
        let was_changed = self.object(chunk).changed;
        let is_spare = |world: &Self, id: ObjectId| {
            world.object(id).life == Life::Dormant
                && (forgets || !world.object(id).changed && world.ties(id).encloser == chunk)
        };
        let mut spare: Vec<_> = self.contents(chunk).filter(|&id| is_spare(self, id)).collect();
        spare.sort_unstable();
        while *allowance > 0
            && let Some(id) = spare.pop()
        {
            let before = self.dying.len();
            self.despawn(id);
            *allowance -= (self.dying.len() - before) as i64;
            self.ties_mut(chunk)
                .parts
                .iter_mut()
                .rev()
                .filter(|part| **part == id)
                .take(1)
                .for_each(|part| *part = ObjectId::NONE);
        }
        if forgets && spare.is_empty() {
            for slot in 0..self.ties(chunk).parts.len() {
                if self.find(self.ties(chunk).parts[slot]).is_none_or(|part| part.life == Life::Dying) {
                    self.ties_mut(chunk).parts[slot] = ObjectId::NONE;
                }
            }
        }
        self.object_mut(chunk).changed = was_changed;
        spare.is_empty()
    }

    /// The classes of the chunks that are loaded or may soon be, so that the host can fetch their assets.
    pub fn near_chunk_classes(&self) -> &[Name] {
        &self.streaming.near
    }

    pub(crate) fn is_unloaded(&self, id: ObjectId) -> bool {
        self.layout(id).concern == Concern::Chunk && !self.get(id, self.columns.places.chunk.loaded)
    }
}

impl Run<'_> {
    /// One tick's work on chunks and on the scene that is being prepared.
    pub fn stream(&mut self) {
        let allowance = self.world.allowance();
        let left = self.stream_chunks(allowance);
        self.world.stage_scene(left.max(allowance / 2).max(1));
    }

    /// Gives what is left of the allowance. Loading and unloading each have all of it.
    pub fn stream_chunks(&mut self, allowance: i64) -> i64 {
        self.world.index_chunks();
        if self.world.streaming.tree.is_empty() && self.world.streaming.busy.is_empty() {
            return allowance;
        }
        let (mut due, mut to_make, mut to_remove) =
            (std::mem::take(&mut self.world.streaming.due), allowance, allowance);
        self.world.survey(&mut due);
        for (share, chunk) in due.drain(..) {
            if !self.world.is_live(chunk) {
                self.world.streaming.busy.remove(&chunk);
                continue;
            }
            match (self.world.is_unloaded(chunk), share <= 1.0, share > STAYING) {
                (true, true, _) if to_make > 0 => self.load_chunk(chunk, &mut to_make),
                (false, _, true) if to_remove > 0 => {
                    self.send_with_components(chunk, native!("unloading"), Cell::default());
                    self.world.put_to_sleep(chunk);
                    self.world.thin(chunk, &mut to_remove);
                }
                (true, false, _)
                    if self.world.streaming.busy.contains(&chunk) && self.world.thin(chunk, &mut to_remove) =>
                {
                    _ = self.world.streaming.busy.remove(&chunk)
                }
                _ => {}
            }
        }
        self.world.streaming.due = due;
        to_make
    }

    fn load_chunk(&mut self, chunk: ObjectId, allowance: &mut i64) {
        let columns = self.world.columns.places.chunk;
        self.world.streaming.busy.insert(chunk);
        if !self.world.get(chunk, columns.keeps_state)
            && self.world.contents(chunk).any(|id| self.world.object(id).started)
        {
            self.world.thin(chunk, &mut { i64::MAX });
        }
        if self.world.stage(chunk, allowance) {
            self.world.keep(chunk, columns.loaded, true);
            self.world.keep(chunk, columns.visits, self.world.get(chunk, columns.visits) + 1);
            self.world.unstarted = self.world.wake(chunk);
            self.start_spawned();
            let before = self.world.next_serial;
            self.send_with_components(chunk, native!("loaded"), Cell::default());
            *allowance -= (self.world.next_serial - before) as i64;
        }
    }

    /// Loads all that a new scene begins near, and the chunks in those.
    pub fn stream_at_once(&mut self) {
        for _ in 0..lindwurm_base::MAX_NESTING {
            self.stream_chunks(i64::MAX);
            if self.world.watch.chunks.is_empty() {
                return;
            }
        }
    }
}
