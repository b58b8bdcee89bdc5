use std::sync::Arc;

use lindwurm_base::Name;
use rustc_hash::FxHashMap;

const SHARDS: usize = 128;

type Shard<T> = Arc<FxHashMap<Name, Arc<T>>>;

/// A map that is cheap to copy, and whose copies share all but the shards in which they differ.
#[derive(Debug)]
pub(crate) struct Shards<T>(Arc<[Shard<T>; SHARDS]>);

impl<T> Default for Shards<T> {
    fn default() -> Self {
        Self(Arc::new(std::array::from_fn(|_| Arc::default())))
    }
}

impl<T> Clone for Shards<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: PartialEq> Shards<T> {
    pub fn get(&self, name: Name) -> Option<&Arc<T>> {
        self.0[name.to_word() as usize % SHARDS].get(&name)
    }

    fn shard_mut(&mut self, name: Name) -> &mut FxHashMap<Name, Arc<T>> {
        Arc::make_mut(&mut Arc::make_mut(&mut self.0)[name.to_word() as usize % SHARDS])
    }

    pub fn entry(&mut self, name: Name) -> &mut T
    where
        T: Clone + Default,
    {
        Arc::make_mut(self.shard_mut(name).entry(name).or_default())
    }

    pub fn set(&mut self, name: Name, value: Option<Arc<T>>) {
        let shard = self.shard_mut(name);
        match value {
            Some(value) => shard.insert(name, value),
            None => shard.remove(&name),
        };
    }

    /// In no particular order.
    pub fn values(&self) -> impl Iterator<Item = &Arc<T>> {
        self.0.iter().flat_map(|shard| shard.values())
    }

    /// The names whose values differ, sorted.
    pub fn differences(&self, other: &Self) -> Vec<Name> {
        let mut names = Vec::new();
        for (a, b) in self.0.iter().zip(other.0.iter()).filter(|(a, b)| !Arc::ptr_eq(a, b)) {
            let differs = |name, value| b.get(name).is_none_or(|other| !Arc::ptr_eq(value, other) && value != other);
            names.extend(a.iter().filter(|(name, value)| differs(*name, *value)).map(|(name, _)| *name));
            names.extend(b.keys().filter(|name| !a.contains_key(name)));
        }
        names.sort_unstable();
        names
    }
}
