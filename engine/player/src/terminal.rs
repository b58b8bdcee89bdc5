//! Standard output and error. A reader that has gone away is no reason to stop, let alone to panic.

use std::io::Write;

use lindwurm_base::words::{counted, printable};
use lindwurm_driver::{Report, Style, render_all};

/// A result, exactly as it is.
pub fn out(text: &str) {
    let mut out = std::io::stdout().lock();
    let _ = out.write_all(text.as_bytes()).and_then(|()| out.flush());
}

/// A line that may hold users' text.
pub fn note(line: &str) {
    let _ = writeln!(std::io::stderr().lock(), "{}", printable(line));
}

pub fn show(reports: &[Report]) {
    let _ = std::io::stderr().lock().write_all(render_all(reports, Style::of_standard_error()).as_bytes());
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
