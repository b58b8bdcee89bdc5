//! What comes from outside while a command runs: edits, and lines on standard input.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use lindwurm_base::Name;
use lindwurm_driver::Driver;
use web_time::Instant;

enum Message {
    Wake,
    /// `None` at the end of input.
    Line(Option<String>),
}

/// Has a driver take in the edits of its files.
pub trait EditSource {
    /// When it must be asked again, even if it has not woken the inbox.
    fn deadline(&self) -> Option<Instant>;

    fn take_edit(&mut self, driver: &mut Driver) -> Option<Edit>;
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
    pub edits: Option<Box<dyn EditSource>>,
}

impl Default for Inbox {
    fn default() -> Self {
        let (sender, receiver) = channel();
        Self { sender, receiver, edits: None }
    }
}

impl Inbox {
    /// Ends the wait of [`Self::collect`], from any thread.
    pub fn waker(&self) -> impl Fn() + Clone + Send + Sync + use<> {
        let sender = self.sender.clone();
        move || _ = sender.send(Message::Wake)
    }

    /// Ends the input from any thread, and so the game, which still writes its saves and recording.
    pub fn closer(&self) -> impl Fn() + Clone + Send + Sync + use<> {
        let sender = self.sender.clone();
        move || _ = sender.send(Message::Line(None))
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
        let deadline = self.edits.as_ref().and_then(|edits| edits.deadline());
        let patience =
            deadline.map_or(patience, |deadline| patience.min(deadline.saturating_duration_since(Instant::now())));
        let mut mail = Mail::default();
        let first = if patience.is_zero() { None } else { self.receiver.recv_timeout(patience).ok() };
        for message in first.into_iter().chain(self.receiver.try_iter()) {
            match message {
                Message::Wake => {}
                Message::Line(Some(line)) => mail.lines.push(line),
                Message::Line(None) => mail.input_ended = true,
            }
        }
        mail.edit = self.edits.as_mut().and_then(|edits| edits.take_edit(driver));
        mail
    }
}
