//! Which assets are in memory. That decides only how long a frame takes, never what happens in it.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use lindwurm_base::{Name, native};
use lindwurm_program::{DependencyGraph, Program};
use rayon::{ThreadPool, ThreadPoolBuilder};
use rustc_hash::FxHashSet;

use super::Assets;
use super::slot::{Key, Kind, Slot};

/// Apart from the compiler's threads, so that an edit never queues behind a level.
static WORKERS: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let threads = std::thread::available_parallelism().map_or(1, |cores| (cores.get() - 1).max(1));
    ThreadPoolBuilder::new().num_threads(threads).thread_name(|_| "assets".to_owned()).build().ok()
});

/// The assets that some items need. It holds for later builds too.
#[derive(Clone, Default)]
pub struct Needs(FxHashSet<Key>);

impl Needs {
    pub fn add(&mut self, other: &Self) {
        self.0.extend(&other.0);
    }
}

/// The last graph and roots that were asked about, and the answer. Most edits change neither.
pub(super) type LastNeeds = Arc<Mutex<Option<(Arc<DependencyGraph>, Vec<Name>, Needs)>>>;

/// Assets on their way into memory.
pub struct Fetch {
    slots: Vec<Arc<Slot>>,
    total: usize,
    done: Arc<AtomicUsize>,
}

impl Fetch {
    /// From 0 to 1, by size.
    pub fn progress(&self) -> f32 {
        if self.is_done() { 1.0 } else { self.done.load(Ordering::Relaxed) as f32 / self.total as f32 }
    }

    pub fn is_done(&self) -> bool {
        self.done.load(Ordering::Acquire) >= self.total
    }

    /// Helps from the other end until all are there.
    pub fn wait(&self) {
        self.slots.iter().rev().for_each(|slot| _ = slot.get());
        self.done.store(self.total, Ordering::Release);
    }
}

impl Assets {
    /// What `roots` use, at any remove. It does not look into other scenes, nor into an item that `enters` refuses.
    /// That must answer alike for the same roots and dependency graph.
    pub fn needs(&self, program: &Program, roots: &[Name], enters: impl Fn(Name) -> bool) -> Needs {
        let mut last = self.last_needs.lock().unwrap_or_else(PoisonError::into_inner);
        last.take_if(|(graph, known, _)| !Arc::ptr_eq(graph, &program.graph) || known != roots);
        last.get_or_insert_with(|| (program.graph.clone(), roots.to_vec(), self.walk(program, roots, enters))).2.clone()
    }

    fn walk(&self, program: &Program, roots: &[Name], enters: impl Fn(Name) -> bool) -> Needs {
        let is_scene = |name: Name| {
            let object = program.item(name).and_then(|item| item.object());
            object.is_some_and(|object| program.is_a(object.class, native!("Scene")))
        };
        let (mut needs, mut waiting) = (Needs::default(), roots.to_vec());
        let mut seen: FxHashSet<_> = roots.iter().copied().collect();
        while let Some(name) = waiting.pop() {
            let Some(item) = program.item(name) else { continue };
            needs.0.extend(item.files.iter().map(|used| Key::File(used.path, Kind::of(used))));
            needs.0.extend(Some(Key::Generated(name)).filter(|key| self.slots.contains_key(key)));
            let used = item.uses.iter().map(|used| used.item);
            waiting.extend(used.filter(|&used| seen.insert(used) && !is_scene(used) && enters(used)));
        }
        needs
    }

    /// Has worker threads decode those that are not in memory.
    pub fn fetch(&self, needs: &Needs) -> Fetch {
        let wanted = needs.0.iter().filter_map(|key| self.slots.get(key));
        let slots: Vec<_> = wanted.filter(|slot| !slot.is_held()).cloned().collect();
        let done = Arc::new(AtomicUsize::new(0));
        for slot in &slots {
            let (slot, done) = (slot.clone(), done.clone());
            let decode = move || {
                slot.get();
                done.fetch_add(slot.bytes, Ordering::Release);
            };
            match &*WORKERS {
                Some(workers) => workers.spawn_fifo(decode),
                None => decode(),
            }
        }
        Fetch { total: slots.iter().map(|slot| slot.bytes).sum(), slots, done }
    }

    /// Frees all others. One that is asked for after all is decoded on the spot.
    pub fn keep_only(&self, needs: &Needs) {
        self.slots.iter().filter(|(key, _)| !needs.0.contains(key)).for_each(|(_, slot)| slot.free());
    }

    /// About how much memory those that are held take.
    pub fn bytes_held(&self) -> usize {
        self.slots.values().filter(|slot| slot.is_held()).map(|slot| slot.bytes).sum()
    }
}
