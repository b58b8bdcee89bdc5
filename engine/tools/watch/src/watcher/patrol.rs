//! Looks now and then for the changes that the system does not tell of: the project's folder being replaced, and edits
//! that reach a file through another of its links.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, SystemTime};

use notify::RecommendedWatcher;
use same_file::Handle;
use web_time::Instant;

use super::{Notice, Tell};
use lindwurm_vfs::Folder;

const SHORTEST_REST: Duration = Duration::from_millis(25);
/// With very many links, a rest is so many times as long as a round.
const REST_FACTOR: u32 = 20;

pub(super) enum Order {
    /// There may be new links at or below this path.
    Survey(String),
    Stop,
}

/// Differs when a file's content may. `None` while it cannot be reached.
type Stamp = Option<(SystemTime, u64, u64)>;

struct Link {
    told: Stamp,
    seen: Stamp,
}

pub(super) struct Patrol {
    folder: Arc<Folder>,
    tell: Tell,
    /// The watcher, and the folder that it watches. While that is held open, no other can pass for it.
    watching: (RecommendedWatcher, Handle),
    links: BTreeMap<String, Link>,
}

/// Its number on its file system, and how many names it has.
#[cfg(unix)]
fn inode(facts: &Metadata) -> (u64, u64) {
    use std::os::unix::fs::MetadataExt;
    (facts.ino(), facts.nlink())
}

#[cfg(not(unix))]
fn inode(_: &Metadata) -> (u64, u64) {
    (0, 1)
}

fn stamp(folder: &Folder, file: &str) -> Stamp {
    let facts = folder.root().join(file).metadata().ok()?;
    Some((facts.modified().ok()?, facts.len(), inode(&facts).0))
}

fn watch(folder: &Folder, tell: &Tell) -> Result<(RecommendedWatcher, Handle), String> {
    let handle = Handle::from_path(folder.root()).map_err(|error| error.to_string())?;
    Ok((super::watch(folder.root(), tell.clone())?, handle))
}

impl Patrol {
    pub fn start(folder: Arc<Folder>, tell: Tell) -> Result<Self, String> {
        let mut patrol = Self { watching: watch(&folder, &tell)?, folder, tell, links: BTreeMap::new() };
        patrol.survey("");
        Ok(patrol)
    }

    pub fn run(mut self, orders: &Receiver<Order>) {
        let mut due = Instant::now();
        loop {
            match orders.recv_timeout(due.saturating_duration_since(Instant::now())) {
                Ok(Order::Survey(path)) => self.survey(&path),
                Ok(Order::Stop) | Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {
                    let began = Instant::now();
                    self.follow_folder();
                    self.follow_links();
                    due = Instant::now() + SHORTEST_REST.max(began.elapsed() * REST_FACTOR);
                }
            }
        }
    }

    fn survey(&mut self, start: &str) {
        for (file, facts) in self.folder.entries(start) {
            if facts.is_symlink() || inode(&facts).1 > 1 {
                // The file may have changed again since it was last read, so a link that is new is told of once.
                let now = stamp(&self.folder, &file);
                self.links.entry(file).or_insert(Link { told: now.filter(|_| start.is_empty()), seen: now });
            }
        }
    }

    fn follow_folder(&mut self) {
        let is_replaced =
            self.folder.find_again() && Handle::from_path(self.folder.root()).is_ok_and(|now| now != self.watching.1);
        if is_replaced && let Ok(watching) = watch(&self.folder, &self.tell) {
            self.watching = watching;
            (self.tell)(Notice::Changed(String::new()));
        }
    }

    fn follow_links(&mut self) {
        let root = self.folder.root();
        self.links.retain(|file, link| {
            let now = stamp(&self.folder, file);
            // Nothing tells when the writer is done, so a change counts once it has stood for a round.
            if std::mem::replace(&mut link.seen, now) == now && std::mem::replace(&mut link.told, now) != now {
                (self.tell)(Notice::Changed(file.clone()));
            }
            now.is_some() || root.join(file).symlink_metadata().is_ok()
        });
    }
}
