//! Which assets are in memory. That decides how soon a thing is seen or heard, never what happens in the game.

use std::sync::Arc;
use std::time::Duration;

use lindwurm_base::{Name, native};
use lindwurm_program::Program;
use rustc_hash::FxHashSet;
use web_time::Instant;

use crate::Assets;
use crate::slot::{Key, Kind, Slot};

/// The assets that some items need. It holds for later builds too.
#[derive(Clone, Default)]
pub struct Needs {
    pub(crate) keys: FxHashSet<Key>,
    /// All that was looked into.
    pub(crate) items: Vec<Name>,
    /// The other scenes that those name.
    next_scenes: Vec<Name>,
}

impl Needs {
    pub fn add(&mut self, other: &Self) {
        self.keys.extend(&other.keys);
    }

    pub fn items(&self) -> &[Name] {
        &self.items
    }

    pub fn next_scenes(&self) -> &[Name] {
        &self.next_scenes
    }
}

/// Assets on their way into memory.
#[derive(Default)]
pub struct Fetch(Vec<Arc<Slot>>);

impl Fetch {
    /// From 0 to 1, by size.
    pub fn progress(&self) -> f32 {
        let total: usize = self.0.iter().map(|slot| slot.bytes).sum();
        let left: usize = self.0.iter().filter(|slot| slot.is_freed()).map(|slot| slot.bytes).sum();
        1.0 - left as f32 / total.max(1) as f32
    }

    pub fn is_done(&self) -> bool {
        !self.0.iter().any(|slot| slot.is_freed())
    }

    pub fn wait_at_most(&self, patience: Duration) {
        let began = Instant::now();
        while lindwurm_base::HAS_THREADS && !self.is_done() && began.elapsed() < patience {
            std::thread::sleep(patience / 32);
        }
    }
}

impl Assets {
    /// What `roots` use, at any remove. It does not look into other scenes, nor into an item that `enters` refuses.
    pub fn needs(&self, program: &Program, roots: &[Name], enters: impl Fn(Name) -> bool) -> Needs {
        let is_scene = |name: Name| {
            let object = program.item(name).and_then(|item| item.object());
            object.is_some_and(|object| program.is_a(object.class, native!("Scene")))
        };
        let (mut needs, mut waiting) = (Needs::default(), roots.to_vec());
        let mut seen: FxHashSet<_> = roots.iter().copied().collect();
        while let Some(name) = waiting.pop() {
            let Some(item) = program.item(name) else { continue };
            needs.items.push(name);
            needs.keys.extend(item.files.iter().map(|used| Key::File(used.path, Kind::of(used))));
            needs.keys.extend(Some(Key::Generated(name)).filter(|key| self.slots.contains_key(key)));
            for used in item.uses.iter().map(|used| used.item).filter(|&used| seen.insert(used)) {
                if is_scene(used) {
                    needs.next_scenes.push(used);
                } else if enters(used) {
                    waiting.push(used);
                }
            }
        }
        needs
    }

    /// Has worker threads decode those that are not in memory, after what they have been asked for before.
    pub fn fetch(&self, needs: &Needs) -> Fetch {
        let wanted = needs.keys.iter().filter_map(|key| self.slots.get(key));
        Fetch(wanted.filter(|slot| slot.get_or_fetch().is_none()).cloned().collect())
    }

    /// Frees all others. One that is asked for after all is decoded again.
    pub fn keep_only(&self, needs: &Needs) {
        for (_, slot) in self.slots.iter().filter(|(key, _)| !needs.keys.contains(key)) {
            slot.free();
        }
    }

    /// About how much memory those that are held take.
    pub fn bytes_held(&self) -> usize {
        self.slots.values().filter(|slot| !slot.is_freed()).map(|slot| slot.bytes).sum()
    }
}
