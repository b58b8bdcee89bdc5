//! What comes from outside while a command runs: changed files, and lines on standard input.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use lindwurm_base::{Code, Name};
use lindwurm_driver::{Driver, Follower};
use lindwurm_vfs::{Manifest, MountError, Mounts, Notice, Watcher};

use crate::Stop;
use crate::terminal::{note, show, tally};

/// A game's folder or pack with its mods, not read yet.
pub struct Project {
    mounts: Arc<Mounts>,
    root: PathBuf,
    is_export: bool,
}

impl Project {
    pub fn at(path: &Path) -> Result<Self, Stop> {
        Self::with_mods(path, &[])
    }

    pub fn with_mods(path: &Path, mods: &[PathBuf]) -> Result<Self, Stop> {
        let mounts = Mounts::open(path, mods).map_err(Self::unmountable)?.into();
        Ok(Self { mounts, root: path.canonicalize().unwrap_or_else(|_| path.to_owned()), is_export: false })
    }

    /// This program's own file, if `export` has put a game into it.
    pub fn export_file() -> Option<PathBuf> {
        std::env::current_exe().ok().filter(|own| Manifest::ends_file(own))
    }

    pub fn of_export(file: &Path, mods: &[PathBuf]) -> Result<Self, Stop> {
        Ok(Self { is_export: true, ..Self::with_mods(file, mods)? })
    }

    pub fn unmountable(MountError { path, cause }: MountError) -> Stop {
        let message = format!("`{}` cannot be opened: {cause}", path.display());
        if cause.kind() == std::io::ErrorKind::InvalidData {
            Stop::Content(Some(message))
        } else {
            Stop::Machine(message)
        }
    }

    /// Whether a player is running a shipped game, and not its maker the engine.
    pub fn is_export(&self) -> bool {
        self.is_export
    }

    /// The game's folder, or its pack.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn mounts(&self) -> &Mounts {
        &self.mounts
    }

    pub fn compile(&self) -> Driver {
        Driver::open(self.mounts.clone())
    }

    /// If not, the folder of its saves is named as that of every untitled game is.
    pub fn has_own_saves(driver: &Driver) -> bool {
        !matches!(crate::storage::save_name(driver.compiler().program()).as_str(), "" | "lindwurm")
    }

    /// Shows a driver's diagnostics, and stops if there are errors.
    pub fn require_sound(driver: &Driver) -> Result<(), Stop> {
        let reports = driver.reports();
        if let [only] = &reports[..]
            && only.code == Code::NoGame
        {
            return Err(Stop::Content(Some(only.message.clone())));
        }
        show(&reports);
        if driver.build().is_some() && !driver.has_errors() {
            Ok(())
        } else {
            Err(Stop::Content(Some(format!("the game has {}", tally(&reports)))))
        }
    }
}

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
    /// When the driver's workers were set going, while they are.
    decoding_since: Option<Instant>,
    _watchers: Vec<Watcher>,
}

impl Inbox {
    /// Must come before the project is read, or an edit in between would be missed.
    pub fn watching(project: &Project) -> Self {
        let (sender, receiver) = channel();
        let notices = sender.clone();
        let watcher = project.mounts.watch(move |notice| _ = notices.send(Message::Notice(notice)));
        let watcher = watcher.inspect_err(|why| {
            note(&format!("warning: edits will not be noticed, as the folder cannot be watched: {why}"))
        });
        Self {
            sender,
            receiver,
            follower: Follower::default(),
            decoding_since: None,
            _watchers: watcher.unwrap_or_default(),
        }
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
            mail.edit = Some(Edit { began, assets: driver.refresh(&files) });
            self.decoding_since = driver.is_decoding().then(|| self.decoding_since.unwrap_or(began));
        }
        mail
    }
}
