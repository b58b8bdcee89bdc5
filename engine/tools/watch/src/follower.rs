//! Deciding when to believe what the file system says, given the ways in which editors save and tools change many files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use lindwurm_base::Name;
use lindwurm_driver::{Driver, Files, is_content};
use lindwurm_vfs::{Mounts, path};
use web_time::Instant;

use crate::Notice;

/// How long a file must stay empty, gone or half-written before that is taken for an edit.
const GRACE: Duration = Duration::from_secs(1);

/// By when a new folder is certainly watched.
const WATCH_DELAY: Duration = Duration::from_millis(100);

/// How long all files must rest before a class, an object or a field is taken to be gone, and not on its way to another.
const REST: Duration = Duration::from_millis(150);

/// How often git is asked whether it is done.
const GIT_POLL: Duration = Duration::from_millis(20);
/// Git also holds its lock while a commit's message is typed, and leaves it behind if it is killed. So a lock counts only
/// while it is young or files keep changing.
const GIT_PATIENCE: Duration = Duration::from_secs(5);

pub type Notices = Vec<Notice>;

/// Turns notices into files to read again. A finished write is passed on at once.
#[derive(Default)]
pub struct Follower {
    doubted: BTreeMap<String, Instant>,
    /// New folders to look into once more: what is written before their watch begins gives no notice.
    new_folders: BTreeMap<String, Instant>,
    folders: Vec<Arc<Path>>,
    checkout: Option<Checkout>,
    last_notice: Option<Instant>,
    holds_removals: bool,
}

/// What git has changed so far.
struct Checkout {
    notices: Notices,
    next_look: Instant,
    has_ended: bool,
}

/// The file that exists while git changes the folder.
fn git_lock(folder: &Path) -> Option<PathBuf> {
    let git = folder.ancestors().map(|above| above.join(".git")).find(|git| git.exists())?;
    // In a worktree or a submodule it is a file that names the real folder.
    let named = std::fs::read_to_string(&git)
        .ok()
        .and_then(|text| Some(git.with_file_name(text.strip_prefix("gitdir:")?.trim())));
    Some(named.unwrap_or(git).join("index.lock"))
}

impl Follower {
    pub fn of(mounts: &Mounts) -> Self {
        Self { folders: mounts.folders().collect(), ..Self::default() }
    }

    /// When this should be asked again even if no notice comes.
    pub fn deadline(&self) -> Option<Instant> {
        if let Some(checkout) = &self.checkout {
            return Some(checkout.next_look);
        }
        let rested = self.last_notice.filter(|_| self.holds_removals && !self.doubts_content()).map(|last| last + REST);
        self.doubted.values().chain(self.new_folders.values()).copied().chain(rested).min()
    }

    pub fn files_to_read(&mut self, driver: &Driver, notices: Notices, now: Instant) -> Vec<String> {
        // A log that is being written in the project never rests.
        if notices.iter().any(|notice| !matches!(notice, Notice::Writing(file) if !is_content(file))) {
            self.last_notice = Some(now);
        }
        let ages = || {
            self.folders
                .iter()
                .filter_map(|folder| git_lock(folder)?.metadata().ok()?.modified().ok())
                .map(|made| made.elapsed())
        };
        let checkout = match &mut self.checkout {
            None if notices.is_empty() || !ages().any(|age| age.unwrap_or_default() < GIT_PATIENCE) => {
                return self.sort_out(driver, notices, now);
            }
            None => self.checkout.insert(Checkout { notices: Vec::new(), next_look: now, has_ended: false }),
            Some(checkout) => checkout,
        };
        checkout.notices.extend(notices);
        if now < checkout.next_look {
            return Vec::new();
        }
        checkout.next_look = now + GIT_POLL;
        let has_ended = ages().next().is_none() || self.last_notice.is_some_and(|last| last + GIT_PATIENCE < now);
        // Its last notices may still be on their way when the lock goes, so that takes two looks.
        if !(std::mem::replace(&mut checkout.has_ended, has_ended) && has_ended) {
            return Vec::new();
        }
        let notices = self.checkout.take().map(|checkout| checkout.notices).unwrap_or_default();
        let mut files = self.sort_out(driver, notices, now);
        files.extend(std::mem::take(&mut self.doubted).into_keys());
        files
    }

    /// Refreshes a running game's driver. A version that lacks a class, an object or a field is held back for
    /// [`Self::release_removals`], since it would destroy state that the next file's save may have a place for.
    pub fn refresh(&mut self, driver: &mut Driver, files: &[String]) -> Vec<Name> {
        let renewed = driver.refresh_holding_removals(files);
        self.holds_removals = driver.holds_removals();
        renewed
    }

    /// Says whether the driver has a new build now.
    pub fn release_removals(&mut self, driver: &mut Driver, now: Instant) -> bool {
        let has_rested =
            self.last_notice.is_none_or(|last| last + REST <= now) && !self.doubts_content() && self.checkout.is_none();
        if !(self.holds_removals && has_rested) {
            return false;
        }
        self.holds_removals = false;
        driver.release_removals();
        true
    }

    fn doubts_content(&self) -> bool {
        self.doubted.keys().any(|file| is_content(file))
    }

    fn sort_out(&mut self, driver: &Driver, notices: Notices, now: Instant) -> Vec<String> {
        let (files, mut ready, mut gone) = (driver.files(), BTreeSet::new(), Vec::new());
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
            gone.extend(
                files
                    .known_within(path)
                    .into_iter()
                    .filter(|file| !present.contains(*file) && !Files::is_built_in(file)),
            );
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

#[cfg(test)]
mod tests {
    use lindwurm_vfs::Memory;

    use super::*;

    #[test]
    fn a_finished_write_counts_at_once_and_an_unfinished_one_after_its_grace() {
        let driver = Driver::open(Arc::new(Memory::with([("a.kdl", "Scene a"), ("b.kdl", "Scene b")])));
        let (mut follower, now) = (Follower::default(), Instant::now());
        let notices = vec![Notice::Changed("a.kdl".into()), Notice::Writing("b.kdl".into())];
        assert_eq!(follower.files_to_read(&driver, notices, now), ["a.kdl"]);
        assert_eq!(follower.files_to_read(&driver, Vec::new(), now + GRACE), ["b.kdl"]);
    }

    #[test]
    fn a_change_of_the_whole_folder_is_none_of_the_engines_files() {
        let driver = Driver::open(Arc::new(Memory::with([("a.kdl", "Scene a")])));
        let (mut follower, now) = (Follower::default(), Instant::now());
        assert_eq!(follower.files_to_read(&driver, vec![Notice::Changed(String::new())], now), ["a.kdl"]);
        assert_eq!(follower.files_to_read(&driver, Vec::new(), now + GRACE), [""; 0]);
    }
}
