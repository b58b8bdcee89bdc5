//! Deciding when to believe what the file system says, given the ways in which editors save.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use lindwurm_vfs::{Notice, path};

use crate::Driver;
use crate::files::is_content;

/// How long a file must stay empty, gone or half-written before that is taken for an edit.
const GRACE: Duration = Duration::from_secs(1);

/// By when a new folder is certainly watched.
const WATCH_DELAY: Duration = Duration::from_millis(100);

pub type Notices = Vec<Notice>;

/// Turns notices into files to read again. A finished write is passed on at once.
#[derive(Default)]
pub struct Follower {
    doubted: BTreeMap<String, Instant>,
    /// New folders to look into once more: what is written before their watch begins gives no notice.
    new_folders: BTreeMap<String, Instant>,
}

impl Follower {
    /// When [`Self::files_to_read`] should be called again even if no notice comes.
    pub fn deadline(&self) -> Option<Instant> {
        self.doubted.values().chain(self.new_folders.values()).min().copied()
    }

    pub fn files_to_read(&mut self, driver: &Driver, notices: Notices, now: Instant) -> Vec<String> {
        let (files, mut ready, mut gone) = (&driver.files, BTreeSet::new(), Vec::new());
        // Only the last word on each path counts, and a folder that is told of twice is listed once.
        let last_words: BTreeMap<String, bool> = notices
            .into_iter()
            .map(|notice| match notice {
                Notice::Writing(path) => (path, false),
                Notice::Changed(path) => (path, true),
            })
            .collect();
        for (path, is_finished) in &last_words {
            if !is_finished {
                ready.remove(path);
                self.doubted.insert(path.clone(), now + GRACE);
                continue;
            }
            let present: BTreeSet<String> = files.list(path).into_iter().collect();
            if !present.contains(path) && files.known_within(path).is_empty() {
                self.new_folders.insert(path.clone(), now + WATCH_DELAY);
            }
            gone.extend(files.known_within(path).into_iter().filter(|file| !present.contains(*file)));
            for file in present {
                if files.is_known(&file) && files.read(&file, 0).is_ok() {
                    self.doubted.entry(file).or_insert(now + GRACE);
                } else {
                    self.doubted.remove(&file);
                    ready.insert(file);
                }
            }
        }
        for (folder, _) in self.new_folders.extract_if(.., |_, due| *due <= now) {
            let may_be_news =
                |file: &String| !self.doubted.contains_key(file) && (is_content(file) || !files.is_known(file));
            ready.extend(files.list(&folder).into_iter().filter(may_be_news));
        }
        self.doubted.extend(gone.iter().map(|&file| (file.to_owned(), now + GRACE)));
        // A file that goes as one of its kind comes has moved, and keeping both would declare everything twice.
        let arrived: BTreeSet<_> =
            ready.iter().filter(|file| !files.is_known(file)).map(|file| path::extension(file)).collect();
        let is_due = |file: &String, due: &mut Instant| {
            *due <= now || arrived.contains(&path::extension(file)) && files.list(file).is_empty()
        };
        ready.extend(self.doubted.extract_if(.., is_due).map(|(file, _)| file));
        ready.into_iter().collect()
    }
}
