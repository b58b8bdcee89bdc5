//! A bar on the terminal for work that turns out to be long.

use std::io::IsTerminal;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Work that is done sooner than this shows nothing.
const PATIENCE: Duration = Duration::from_millis(300);

/// It is drawn on standard error if that is a terminal, and wiped when it is dropped.
pub struct Progress {
    bar: ProgressBar,
    /// Dropping it ends the thread that draws.
    _alive: Sender<()>,
}

impl Progress {
    pub fn new(doing: &str, total: u64) -> Self {
        let style = ProgressStyle::with_template("{prefix} [{bar:30}] {percent}% {elapsed} {wide_msg}");
        let bar = ProgressBar::with_draw_target(Some(total), ProgressDrawTarget::hidden())
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> "))
            .with_prefix(doing.to_owned());
        let ((alive, ended), drawn) = (channel(), bar.clone());
        // One long step must show the bar too, so it cannot wait for `advance`.
        let draw = move || {
            let goes_on = || ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout);
            if goes_on() {
                drawn.set_draw_target(ProgressDrawTarget::stderr());
                drawn.tick();
                while goes_on() {
                    drawn.tick();
                }
            }
        };
        if total > 0 && std::io::stderr().is_terminal() {
            let _ = std::thread::Builder::new().spawn(draw);
        }
        Self { bar, _alive: alive }
    }

    /// Names what is being worked on.
    pub fn name(&self, what: &str) {
        self.bar.set_message(lindwurm_base::words::printable(what).replace('\n', " "));
    }

    pub fn advance(&self, amount: u64) {
        self.bar.inc(amount);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
