//! Chunks, whose entities load and unload by their distance.

mod index;
mod unloading;

use lindwurm_base::{MAX_NESTING, Name, native, schema_enum};
use lindwurm_vm::{Cell, Enum, ObjectId};
use lindwurm_world::{Binder, ClassFlags, Store, columns};

use self::index::ChunkIndex;
use self::unloading::{contents, put_to_sleep, remove_spare};
use crate::feature::{ClassHooks, Declaration, Feature};
use crate::native::{Existing, native_fn};
use crate::run::Run;

schema_enum! { enum Streaming { Near, Always, Never } }

columns! {
    struct ChunkColumns for Chunk {
        streaming: Enum<Streaming>, load_distance: f32, keeps_state: bool, loaded: bool, visits: i64,
    }
}

/// A chunk stays until it is this much farther than where it loads, so that pacing on the line loads nothing.
const UNLOADING_SHARE: f32 = 1.2;

#[derive(Clone)]
pub struct Chunks {
    columns: ChunkColumns,
    index: ChunkIndex,
}

impl Feature for Chunks {
    const DECLARATION: Declaration = Declaration {
        natives: &[native_fn!("Chunk.load_now", |run, _, this: Existing| {
            if run.world.store.is_live(this) && !run.world.features.chunks.is_loaded(&run.world.store, this) {
                load_chunk(run, this, &mut { i64::MAX });
            }
        })],
        classes: &[ClassHooks {
            is_loaded: Some(|world, chunk| world.features.chunks.is_loaded(&world.store, chunk)),
            ..ClassHooks::of("Chunk")
        }],
        load: Some(stream),
        scene_left: Some(|world| world.features.chunks.index.clear()),
        scene_started: Some(stream_at_once),
        ..Declaration::EMPTY
    };

    fn bind(binder: &mut Binder) -> Self {
        binder.flag_class("Chunk", ClassFlags::DEFERS_ENTITIES);
        Self { columns: ChunkColumns::bind(binder.program()), index: ChunkIndex::bind(binder) }
    }
}

impl Chunks {
    /// The classes of the chunks that are loaded or may soon be, so that the host can fetch their assets.
    pub fn near_classes(&self) -> &[Name] {
        &self.index.near_classes
    }

    fn is_loaded(&self, store: &Store, chunk: ObjectId) -> bool {
        store.get(chunk, self.columns.loaded)
    }
}

/// Gives what is left of the allowance. Loading and unloading each have all of it.
fn stream(run: &mut Run, allowance: i64) -> i64 {
    let Chunks { columns, index } = &mut run.world.features.chunks;
    let columns = *columns;
    let mut due = index.take_due(&mut run.world.store, columns);
    let (mut to_make, mut to_remove) = (allowance, allowance);
    for (share, chunk) in due.drain(..) {
        let (store, busy) = (&mut run.world.store, &mut run.world.features.chunks.index.busy);
        if !store.is_live(chunk) || !store.is_a(chunk, native!("Chunk")) {
            busy.remove(&chunk);
        } else if store.get(chunk, columns.loaded) {
            if share > UNLOADING_SHARE && to_remove > 0 {
                run.send_with_components(chunk, native!("unloading"), Cell::default());
                put_to_sleep(&mut run.world.store, columns, chunk);
                remove_spare(&mut run.world.store, columns, chunk, &mut to_remove);
            }
        } else if share <= 1.0 {
            if to_make > 0 {
                load_chunk(run, chunk, &mut to_make);
            }
        } else if busy.contains(&chunk) && remove_spare(store, columns, chunk, &mut to_remove) {
            busy.remove(&chunk);
        }
    }
    run.world.features.chunks.index.recycle(due);
    to_make
}

fn load_chunk(run: &mut Run, chunk: ObjectId, allowance: &mut i64) {
    let (store, columns) = (&mut run.world.store, run.world.features.chunks.columns);
    run.world.features.chunks.index.busy.insert(chunk);
    if !store.get(chunk, columns.keeps_state) && contents(store, chunk).any(|id| store.has_started(id)) {
        remove_spare(store, columns, chunk, &mut { i64::MAX });
    }
    if !run.world.stage(chunk, allowance) {
        return;
    }
    let store = &mut run.world.store;
    store.set_unwatched(chunk, columns.loaded, true);
    store.set_unwatched(chunk, columns.visits, store.get(chunk, columns.visits) + 1);
    let unstarted = run.world.wake(chunk);
    run.start_with_bindings(unstarted);
    let before = run.world.store.next_serial();
    run.send_with_components(chunk, native!("loaded"), Cell::default());
    *allowance -= (run.world.store.next_serial().0 - before.0) as i64;
}

/// Loads all that a new scene begins near, and the chunks in those.
fn stream_at_once(run: &mut Run) {
    for _ in 0..MAX_NESTING {
        stream(run, i64::MAX);
        if !run.world.features.chunks.index.is_stale(&run.world.store) {
            return;
        }
    }
}
