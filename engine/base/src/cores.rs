//! Spreads the larger loops of a tick or a frame over the cores.

use std::sync::LazyLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

/// So many things are worth waking a thread for. Give it to `with_min_len`, so that fewer are never split.
pub const SHARE: usize = 4096;
/// These loops are soon held back by memory.
const MOST_THREADS: usize = 8;

/// Runs a loop over so many things. The threads do nothing else, so that it never waits behind a decoder.
pub fn on_all_cores<T: Send>(things: usize, work: impl FnOnce() -> T + Send) -> T {
    static THREADS: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
        ThreadPoolBuilder::new().num_threads(cores).thread_name(|number| format!("frame {number}")).build().ok()
    });
    match (things >= 2 * SHARE).then(|| THREADS.as_ref()).flatten() {
        Some(threads) => threads.install(work),
        None => work(),
    }
}
