//! Standard output and error.

use std::io::{ErrorKind, Write};
use std::sync::OnceLock;

use lindwurm_base::words::{counted, printable};
use lindwurm_driver::{Report, Style, render_all};

static FAILURE: OnceLock<String> = OnceLock::new();
static SINK: OnceLock<Box<dyn Sink>> = OnceLock::new();

static REDIRECTION: OnceLock<fn(&str)> = OnceLock::new();

/// Takes the place of standard error.
pub trait Sink: Send + Sync {
    fn write(&self, text: &str);

    /// Tells of an error, and ends the process without waiting for its other threads.
    fn abort(&self, message: &str) -> !;
}

/// Only the first one counts.
pub fn set_sink(sink: impl Sink + 'static) {
    SINK.get_or_init(|| Box::new(sink));
}

/// Sends both results and messages there from now on, for a command whose standard output is a protocol's.
pub fn redirect(write: fn(&str)) {
    REDIRECTION.get_or_init(|| write);
}

fn write_error(text: &str) {
    if let Some(write) = REDIRECTION.get() {
        return write(text);
    }
    match SINK.get() {
        Some(sink) => sink.write(text),
        None => _ = std::io::stderr().lock().write_all(text.as_bytes()),
    }
}

pub(crate) fn abort(message: &str) -> ! {
    if let Some(sink) = SINK.get() {
        sink.abort(message);
    }
    note(&format!("error: {message}"));
    std::process::abort()
}

/// A result, exactly as it is. If it cannot be written, the command goes on and fails at its end.
pub fn out(text: &str) {
    if let Some(write) = REDIRECTION.get() {
        return write(text);
    }
    let mut out = std::io::stdout().lock();
    note_written(out.write_all(text.as_bytes()).and_then(|()| out.flush()));
}

/// A reader that has gone away, as `head` does, has all that it wanted.
pub fn note_written(outcome: std::io::Result<()>) {
    if let Some(error) = outcome.err().filter(|error| error.kind() != ErrorKind::BrokenPipe) {
        FAILURE.get_or_init(|| format!("standard output cannot be written: {error}"));
    }
}

/// Why a result was not written, if one was not.
pub fn output_failure() -> Option<&'static str> {
    FAILURE.get().map(String::as_str)
}

/// Warns of the limits that have newly been reached.
pub fn tell_of_limits() {
    for warning in lindwurm_base::limits::take_warnings() {
        note(&format!("warning: {warning}"));
    }
}

/// A line that may hold users' text.
pub fn note(line: &str) {
    write_error(&format!("{}\n", printable(line)));
}

pub fn show(reports: &[Report]) {
    write_error(&render_all(reports, Style::of_standard_error()));
}

/// "2 errors and 1 warning"
pub fn tally(reports: &[Report]) -> String {
    let errors = reports.iter().filter(|report| report.is_error()).count();
    match (errors, reports.len() - errors) {
        (0, 0) => "no errors".to_owned(),
        (_, 0) => counted(errors, "error"),
        (0, warnings) => format!("no errors, {}", counted(warnings, "warning")),
        (_, warnings) => format!("{} and {}", counted(errors, "error"), counted(warnings, "warning")),
    }
}
