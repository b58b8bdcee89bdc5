//! Encodes and writes files on a thread of its own, in the order in which they were asked for.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};

use lindwurm_runtime::Capture;

use super::write_file;

/// A game that saves faster than the disk can write is slowed down, rather than filling memory.
const MOST_WAITING: usize = 8;

pub(super) enum Change {
    Save { slot: String, capture: Box<Capture> },
    Write(Vec<u8>),
    Delete,
}

pub(super) struct Failure {
    /// If it was a save.
    pub slot: Option<String>,
    pub why: String,
}

struct Thread {
    orders: SyncSender<(PathBuf, Change)>,
    outcomes: Receiver<Option<Failure>>,
}

#[derive(Default)]
pub(super) struct Writer {
    /// Most runs never write.
    thread: Option<Thread>,
    unanswered: usize,
    failures: Vec<Failure>,
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), String> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder).map_err(|error| format!("`{}` cannot be made: {error}", folder.display()))?;
    write_file(path, bytes)
}

fn carry_out(path: &Path, change: Change) -> Option<Failure> {
    let (slot, outcome) = match change {
        Change::Save { slot, capture } => (Some(slot), write(path, &capture.into_save())),
        Change::Write(bytes) => (None, write(path, &bytes)),
        Change::Delete => {
            let error = std::fs::remove_file(path).err().filter(|error| error.kind() != ErrorKind::NotFound)?;
            (None, Err(format!("`{}` cannot be deleted: {error}", path.display())))
        }
    };
    outcome.err().map(|why| Failure { slot, why })
}

fn serve(orders: Receiver<(PathBuf, Change)>, outcomes: Sender<Option<Failure>>) {
    orders.into_iter().for_each(|(path, change)| _ = outcomes.send(carry_out(&path, change)));
}

impl Writer {
    pub fn order(&mut self, path: PathBuf, change: Change) {
        let thread = self.thread.get_or_insert_with(|| {
            let ((orders, to_do), (done, outcomes)) = (sync_channel(MOST_WAITING), channel());
            // Without the thread, orders come back and are carried out here.
            let _ = std::thread::Builder::new().name("saves".to_owned()).spawn(move || serve(to_do, done));
            Thread { orders, outcomes }
        });
        match thread.orders.send((path, change)) {
            Ok(()) => self.unanswered += 1,
            Err(refused) => self.failures.extend(carry_out(&refused.0.0, refused.0.1)),
        }
    }

    pub fn flush(&mut self) {
        let outcomes = self.thread.iter().flat_map(|thread| &thread.outcomes);
        self.failures.extend(outcomes.take(std::mem::take(&mut self.unanswered)).flatten());
    }

    pub fn take_failures(&mut self) -> Vec<Failure> {
        for outcome in self.thread.iter().flat_map(|thread| thread.outcomes.try_iter()) {
            self.unanswered -= 1;
            self.failures.extend(outcome);
        }
        std::mem::take(&mut self.failures)
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.flush();
    }
}
