use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;

/// How many frames an asset that still exists may go undrawn before its GPU copy is freed.
const PATIENCE: u32 = 3600;

/// What was made from shared assets, known by each asset's address.
pub(crate) struct Cache<Asset, Made> {
    entries: FxHashMap<usize, Entry<Asset, Made>>,
}

struct Entry<Asset, Made> {
    /// Keeps the address from being given to another asset.
    asset: Weak<Asset>,
    made: Made,
    idle_frames: u32,
}

impl<Asset, Made> Default for Cache<Asset, Made> {
    fn default() -> Self {
        Self { entries: FxHashMap::default() }
    }
}

impl<Asset, Made> Cache<Asset, Made> {
    pub fn get(&mut self, asset: &Arc<Asset>, make: impl FnOnce() -> Made) -> &mut Made {
        let entry = self.entries.entry(Arc::as_ptr(asset).addr());
        let entry = entry.or_insert_with(|| Entry { asset: Arc::downgrade(asset), made: make(), idle_frames: 0 });
        entry.idle_frames = 0;
        &mut entry.made
    }

    pub fn end_frame(&mut self) {
        self.entries.retain(|_, entry| {
            entry.idle_frames += 1;
            entry.asset.strong_count() > 0 && entry.idle_frames < PATIENCE
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_lives_as_long_as_its_asset() {
        let (mut cache, asset) = (Cache::default(), Arc::new(()));
        cache.get(&asset, || 1);
        cache.end_frame();
        assert_eq!(*cache.get(&asset, || 2), 1);
        drop(asset);
        cache.end_frame();
        assert!(cache.entries.is_empty());
    }
}
