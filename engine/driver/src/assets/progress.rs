//! A bar on the terminal for work that turns out to be long.

use std::sync::Once;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Work that is done sooner than this shows nothing.
const PATIENCE: Duration = Duration::from_millis(300);

/// It is drawn on standard error if that is a terminal, and wiped when it is dropped.
pub struct Progress {
    bar: ProgressBar,
    began: Instant,
    shown: Once,
}

impl Progress {
    pub fn new(doing: &str, total: u64) -> Self {
        let style = ProgressStyle::with_template("{prefix} [{bar:30}] {percent}% {wide_msg}");
        let bar = ProgressBar::with_draw_target(Some(total), ProgressDrawTarget::hidden())
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> "))
            .with_prefix(doing.to_owned());
        Self { bar, began: Instant::now(), shown: Once::new() }
    }

    /// Names what is being worked on.
    pub fn name(&self, what: &str) {
        self.bar.set_message(lindwurm_base::words::printable(what).replace('\n', " "));
    }

    pub fn advance(&self, amount: u64) {
        if self.began.elapsed() > PATIENCE {
            self.shown.call_once(|| self.bar.set_draw_target(ProgressDrawTarget::stderr()));
        }
        self.bar.inc(amount);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
