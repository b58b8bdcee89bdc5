//! Work that is done off the frame's path.

use std::sync::{Arc, Condvar, LazyLock, Mutex, MutexGuard, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};
use web_time::Instant;

/// Apart from the compiler's threads, so that an edit never queues behind a level. There are two at least, so that a
/// small picture can pass a huge mesh.
static WORKERS: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let threads = std::thread::available_parallelism().map_or(0, |cores| cores.get() - 1).max(2);
    ThreadPoolBuilder::new().num_threads(threads).thread_name(|_| "assets".to_owned()).build().ok()
});

/// A result that a worker thread is making. One that is dropped before its turn is never made.
pub struct Task<T>(Arc<(Mutex<Option<T>>, Condvar)>);

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<T: Send + 'static> Task<T> {
    pub fn spawn(work: impl FnOnce() -> T + Send + 'static) -> Self {
        let task = Self(Arc::default());
        let owner = Arc::downgrade(&task.0);
        let run = move || {
            let Some(shared) = owner.upgrade() else { return };
            let result = work();
            *lock(&shared.0) = Some(result);
            shared.1.notify_all();
        };
        match &*WORKERS {
            Some(workers) => workers.spawn_fifo(run),
            None => run(),
        }
        task
    }

    /// Whether there is a result to take.
    pub fn is_done(&self) -> bool {
        lock(&self.0.0).is_some()
    }

    pub fn take(&self) -> Option<T> {
        lock(&self.0.0).take()
    }

    /// Returns when it is done, or at the deadline.
    pub fn wait_until(&self, deadline: Instant) {
        let patience = deadline.saturating_duration_since(Instant::now());
        drop(self.0.1.wait_timeout_while(lock(&self.0.0), patience, |result| result.is_none()));
    }
}
