//! Has the driver take in files as they are saved.

use std::sync::mpsc::{Receiver, channel};

use lindwurm_driver::Driver;
use lindwurm_player::terminal::note;
use lindwurm_player::{Edit, EditSource, Inbox, Project};
use lindwurm_watch::{Follower, Notice, Watchers};
use web_time::Instant;

/// What becomes of a version that lacks a class, an object or a field.
#[derive(Clone, Copy)]
pub enum Removals {
    /// It waits until the files rest, since it would destroy a running game's state.
    HeldBack,
    Taken,
}

struct LiveEdits {
    notices: Receiver<Notice>,
    follower: Follower,
    removals: Removals,
    /// When the driver's workers were set going, while they are.
    decoding_since: Option<Instant>,
    _watchers: Option<Watchers>,
}

/// Must come before the project is read, or an edit in between would be missed.
pub fn watch(project: &Project, removals: Removals) -> Inbox {
    let (mut inbox, (sender, notices)) = (Inbox::default(), channel());
    let wake = inbox.waker();
    let tell = move |notice| {
        let _ = sender.send(notice);
        wake();
    };
    let watchers = Watchers::of_mounts(project.mounts(), tell)
        .inspect_err(|why| {
            note(&format!("warning: edits will not be noticed, as the folder cannot be watched: {why}"));
        })
        .ok();
    let follower = Follower::of(project.mounts());
    inbox.edits = Some(Box::new(LiveEdits { notices, follower, removals, decoding_since: None, _watchers: watchers }));
    inbox
}

impl EditSource for LiveEdits {
    fn deadline(&self) -> Option<Instant> {
        self.follower.deadline()
    }

    fn take_edit(&mut self, driver: &mut Driver) -> Option<Edit> {
        let now = Instant::now();
        let files = self.follower.files_to_read(driver, self.notices.try_iter().collect(), now);
        let mut edit = None;
        if !files.is_empty() || driver.has_decoded() {
            let began = self.decoding_since.filter(|_| files.is_empty()).unwrap_or(now);
            let assets = match self.removals {
                Removals::HeldBack => self.follower.refresh(driver, &files),
                Removals::Taken => driver.refresh(&files),
            };
            edit = Some(Edit { began, assets });
            self.decoding_since = driver.is_decoding().then(|| self.decoding_since.unwrap_or(began));
        }
        if self.follower.release_removals(driver, Instant::now()) {
            edit.get_or_insert(Edit { began: now, assets: Vec::new() });
        }
        edit
    }
}
