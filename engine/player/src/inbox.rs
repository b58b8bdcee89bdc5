//! What comes from outside while a command runs: changed files, and lines on standard input.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use lindwurm_base::Name;
use lindwurm_driver::{Driver, Follower};
use lindwurm_vfs::{Notice, Watcher};

use crate::Project;
use crate::terminal::note;

enum Message {
    Notice(Notice),
    /// `None` at the end of input.
    Line(Option<String>),
}

/// An edit that the driver has taken in.
pub struct Edit {
    pub began: Instant,
    pub assets: Vec<Name>,
}

#[derive(Default)]
pub struct Mail {
    pub edit: Option<Edit>,
    pub lines: Vec<String>,
    pub input_ended: bool,
}

pub struct Inbox {
    sender: Sender<Message>,
    receiver: Receiver<Message>,
    follower: Follower,
    has_a_game: bool,
    /// When the driver's workers were set going, while they are.
    decoding_since: Option<Instant>,
    _watchers: Vec<Watcher>,
}

impl Inbox {
    /// Must come before the project is read, or an edit in between would be missed.
    pub fn watching(project: &Project) -> Self {
        let (sender, receiver) = channel();
        let notices = sender.clone();
        let watcher = project.mounts().watch(move |notice| _ = notices.send(Message::Notice(notice)));
        let watcher = watcher.inspect_err(|why| {
            note(&format!("warning: edits will not be noticed, as the folder cannot be watched: {why}"))
        });
        Self {
            sender,
            receiver,
            follower: Follower::of(project.mounts()),
            has_a_game: true,
            decoding_since: None,
            _watchers: watcher.unwrap_or_default(),
        }
    }

    /// With no running game whose state an edit could destroy, none needs to be held back.
    pub fn without_a_game(self) -> Self {
        Self { has_a_game: false, ..self }
    }

    /// Makes Ctrl+C, or a signal to end, count as the end of input, so that saves and recordings are still written.
    /// A second one ends the process at once.
    pub fn take_interrupts(&self) {
        const INTERRUPTED: i32 = 130;
        let mut sender = Some(self.sender.clone());
        // Without a handler, the first one ends the process.
        let _ = ctrlc::set_handler(move || match sender.take() {
            Some(sender) => _ = sender.send(Message::Line(None)),
            None => std::process::exit(INTERRUPTED),
        });
    }

    pub fn read_standard_input(&self) {
        let sender = self.sender.clone();
        std::thread::spawn(move || {
            let lines = std::io::BufRead::split(std::io::stdin().lock(), b'\n').map_while(Result::ok);
            let lines = lines.map(|line| Some(String::from_utf8_lossy(&line).into_owned()));
            lines.chain([None]).try_for_each(|line| sender.send(Message::Line(line)))
        });
    }

    /// Waits until something comes, for `patience` at most, and has the driver take in the edits among it.
    pub fn collect(&mut self, driver: &mut Driver, patience: Duration) -> Mail {
        let patience = self
            .follower
            .deadline()
            .map_or(patience, |deadline| patience.min(deadline.saturating_duration_since(Instant::now())));
        let (mut mail, mut notices) = (Mail::default(), Vec::new());
        for message in self.receiver.recv_timeout(patience).into_iter().chain(self.receiver.try_iter()) {
            match message {
                Message::Notice(notice) => notices.push(notice),
                Message::Line(Some(line)) => mail.lines.push(line),
                Message::Line(None) => mail.input_ended = true,
            }
        }
        let began = Instant::now();
        let files = self.follower.files_to_read(driver, notices, began);
        if !files.is_empty() || driver.has_decoded() {
            let began = self.decoding_since.filter(|_| files.is_empty()).unwrap_or(began);
            let assets = if self.has_a_game { self.follower.refresh(driver, &files) } else { driver.refresh(&files) };
            mail.edit = Some(Edit { began, assets });
            self.decoding_since = driver.is_decoding().then(|| self.decoding_since.unwrap_or(began));
        }
        if self.follower.release_removals(driver, Instant::now()) {
            mail.edit.get_or_insert(Edit { began, assets: Vec::new() });
        }
        mail
    }
}
