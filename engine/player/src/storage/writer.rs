//! Encodes and writes files on a thread of its own, in the order in which they were asked for.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};

use lindwurm_runtime::{Capture, Persisted};

use super::home::Home;
use super::{settings, write_file};

/// A game that saves faster than the disk can write is slowed down, rather than filling memory.
const MOST_WAITING: usize = 8;

pub(super) enum Change {
    Save { slot: String, file: PathBuf, capture: Box<Capture> },
    Settings { before: Box<Persisted>, after: Box<Persisted> },
    Delete(PathBuf),
}

pub(super) struct Failure {
    /// If it was a save.
    pub slot: Option<String>,
    /// If it was a change of the settings.
    pub settings_before: Option<Box<Persisted>>,
    pub why: String,
}

struct Thread {
    orders: SyncSender<(Arc<Home>, Change)>,
    outcomes: Receiver<Option<Failure>>,
}

#[derive(Default)]
pub(super) struct Writer {
    /// Most runs never write.
    thread: Option<Thread>,
    unanswered: usize,
    failures: Vec<Failure>,
}

fn carry_out(home: &Home, change: Change) -> Option<Failure> {
    let failure = |why| Failure { slot: None, settings_before: None, why };
    match change {
        Change::Save { slot, file, capture } => {
            let save = capture.into_save().map_err(|why| format!("`{}` cannot be written: {why}", file.display()));
            let why = save.and_then(|save| home.prepare().and_then(|_turn| write_file(&file, &save))).err()?;
            Some(Failure { slot: Some(slot), ..failure(why) })
        }
        Change::Settings { before, after } => {
            let why = settings::update(home, &before, &after).err()?;
            Some(Failure { settings_before: Some(before), ..failure(why) })
        }
        Change::Delete(file) => {
            let error = std::fs::remove_file(&file).err().filter(|error| error.kind() != ErrorKind::NotFound)?;
            Some(failure(format!("`{}` cannot be deleted: {error}", file.display())))
        }
    }
}

fn serve(orders: Receiver<(Arc<Home>, Change)>, outcomes: Sender<Option<Failure>>) {
    for (home, change) in orders {
        let _ = outcomes.send(carry_out(&home, change));
    }
}

impl Writer {
    pub fn order(&mut self, home: Arc<Home>, change: Change) {
        let thread = self.thread.get_or_insert_with(|| {
            let ((orders, to_do), (done, outcomes)) = (sync_channel(MOST_WAITING), channel());
            // Without the thread, orders come back and are carried out here.
            let _ = std::thread::Builder::new().name("saves".to_owned()).spawn(move || serve(to_do, done));
            Thread { orders, outcomes }
        });
        match thread.orders.send((home, change)) {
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
