//! The states to go on from: for each fact, the first in which it held.

use std::rc::Rc;

use fastrand::Rng;
use lindwurm_player::Bookmark;
use rustc_hash::FxHashMap;

use super::moves::Move;

const MOST_BYTES: usize = 512 << 20;
/// The rarest of so many states is chosen.
const CONTENDERS: usize = 12;

struct State {
    bookmark: Rc<Bookmark>,
    path: Vec<Move>,
    /// Those that held here first.
    facts: Vec<u64>,
    chosen: u32,
}

pub(super) struct Archive {
    states: Vec<State>,
    /// How often each fact has held.
    sightings: FxHashMap<u64, u32>,
    count: usize,
    bytes: usize,
}

impl State {
    fn bytes(&self) -> usize {
        self.bookmark.bytes() + size_of_val(&self.path[..])
    }

    fn familiarity(&self, sightings: &FxHashMap<u64, u32>) -> u32 {
        self.facts.iter().map(|fact| sightings[fact]).min().unwrap_or(0) + 3 * self.chosen
    }
}

impl Archive {
    pub fn new(start: Rc<Bookmark>) -> Self {
        let start = State { bookmark: start, path: Vec::new(), facts: Vec::new(), chosen: 0 };
        Self { bytes: start.bytes(), states: vec![start], sightings: FxHashMap::default(), count: 1 }
    }

    /// Of all the states that have been new.
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn choose(&mut self, random: &mut Rng) -> (Rc<Bookmark>, Vec<Move>) {
        let contenders = (0..CONTENDERS).map(|_| random.usize(..self.states.len()));
        let rarest = contenders.min_by_key(|&at| self.states[at].familiarity(&self.sightings)).unwrap_or(0);
        let state = &mut self.states[rarest];
        state.chosen += 1;
        (state.bookmark.clone(), state.path.clone())
    }

    pub fn note(&mut self, mut facts: Vec<u64>, path: &[Move], bookmark: impl FnOnce() -> Rc<Bookmark>) {
        facts.retain(|&fact| *self.sightings.entry(fact).and_modify(|count| *count += 1).or_insert(1) == 1);
        if facts.is_empty() {
            return;
        }
        self.bytes +=
            self.states.push_mut(State { bookmark: bookmark(), path: path.to_vec(), facts, chosen: 0 }).bytes();
        self.count += 1;
        if self.bytes > MOST_BYTES {
            self.states.sort_by_cached_key(|state| state.familiarity(&self.sightings));
            self.states.truncate(self.states.len().div_ceil(2));
            self.bytes = self.states.iter().map(State::bytes).sum();
        }
    }
}
