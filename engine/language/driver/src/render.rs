//! Reports as text for a terminal, with their source drawn by miette.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::io::IsTerminal;

use lindwurm_base::words::{counted, printable};
use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, NamedSource, SourceCode};

use crate::{Location, Report};

/// More than this many are summarised.
const MOST_SHOWN: usize = 20;
const MOST_LABELS: usize = 12;
/// How much of a long line is shown on either side of what is marked, in bytes.
const MARGIN: usize = 90;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Plain,
    Coloured,
}

impl Style {
    pub fn of_standard_error() -> Self {
        let unwanted = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        if std::io::stderr().is_terminal() && !unwanted { Self::Coloured } else { Self::Plain }
    }

    fn paint(self, codes: &str, text: &str) -> String {
        if self == Self::Plain { text.to_owned() } else { format!("\x1b[{codes}m{text}\x1b[0m") }
    }
}

/// The first reports in full, and the rest counted by their code.
pub fn render_all(reports: &[Report], style: Style) -> String {
    let mut out: String = reports.iter().take(MOST_SHOWN).map(|report| report.render(style) + "\n").collect();
    let mut rest = BTreeMap::<&str, usize>::new();
    reports.iter().skip(MOST_SHOWN).for_each(|report| *rest.entry(report.code.slug()).or_default() += 1);
    if !rest.is_empty() {
        let kinds: Vec<_> = rest.iter().map(|(code, count)| format!("{count} {code}")).collect();
        let _ = writeln!(
            out,
            "{} not shown: {}\n",
            counted(reports.len() - MOST_SHOWN, "more diagnostic"),
            kinds.join(", ")
        );
    }
    out
}

impl Report {
    pub fn render(&self, style: Style) -> String {
        let heading = style.paint(
            if self.is_error() { "1;31" } else { "1;33" },
            &format!("{}[{}]", self.severity.word(), self.code.slug()),
        );
        let mut out = format!("{heading}: {}\n", style.paint("1", &printable(&self.message)));
        let mut marks: Vec<(&Location, &str)> =
            self.labels.iter().take(MOST_LABELS).map(|label| (&label.location, label.text.as_str())).collect();
        if marks.first().is_none_or(|(location, _)| **location != self.location) {
            marks.insert(0, (&self.location, ""));
        }
        while let Some(&(first, _)) = marks.first() {
            // Marks on one line share a picture.
            let is_near = |other: &Location| {
                (other.file, other.line) == (first.file, first.line)
                    && other.bytes.start.abs_diff(first.bytes.start) < MARGIN
            };
            let together: Vec<_> = marks.extract_if(.., |(other, _)| is_near(other)).collect();
            out += &excerpt(first, &together, self.is_error(), style);
        }
        if let Some(help) = &self.help {
            let _ = writeln!(out, "  {} {}", style.paint("36", "help:"), printable(help));
        }
        out
    }
}

#[derive(Debug)]
struct Excerpt {
    source: NamedSource<String>,
    labels: Vec<LabeledSpan>,
    is_error: bool,
}

impl fmt::Display for Excerpt {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }
}

impl std::error::Error for Excerpt {}

impl miette::Diagnostic for Excerpt {
    fn severity(&self) -> Option<miette::Severity> {
        Some(if self.is_error { miette::Severity::Error } else { miette::Severity::Warning })
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.source)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.labels.iter().cloned()))
    }
}

/// One line of source with its marks. Miette is given only that line, cleaned and cut to a readable length.
fn excerpt(first: &Location, marks: &[(&Location, &str)], is_error: bool, style: Style) -> String {
    let (text, at) = (&*first.text, first.bytes.start);
    if text.is_empty() {
        return String::new();
    }
    let start = text[..at]
        .rfind(['\n', '\r'])
        .map_or(0, |newline| newline + 1)
        .max(text.ceil_char_boundary(at.saturating_sub(MARGIN)));
    let end = text[at..]
        .find(['\n', '\r'])
        .map_or(text.len(), |length| at + length)
        .min(text.floor_char_boundary(at + 2 * MARGIN));
    let offset = |at: usize| first.line - 1 + printable(&text[start..at.clamp(start, end)]).len();
    let label = |&(location, said): &(&Location, &str)| {
        let (from, to) = (offset(location.bytes.start), offset(location.bytes.end));
        LabeledSpan::new(Some(printable(said)).filter(|said| !said.is_empty()), from, (to - from).max(1))
    };
    let line = format!("{}{} ", "\n".repeat(first.line - 1), printable(&text[start..end]));
    let excerpt = Excerpt { source: NamedSource::new("", line), labels: marks.iter().map(label).collect(), is_error };
    let theme = if style == Style::Plain { GraphicalTheme::unicode_nocolor() } else { GraphicalTheme::unicode() };
    let mut drawn = String::new();
    let _ = GraphicalReportHandler::new_themed(theme)
        .with_context_lines(1)
        .with_width(400)
        .render_report(&mut drawn, &excerpt);
    let mut lines = drawn.lines().skip_while(|line| !line.contains('╭'));
    let indent = lines.next().and_then(|top| top.find('╭')).unwrap_or(0);
    let place = first.file.map_or("───".to_owned(), |file| {
        format!("[{}:{}:{}]", printable(file.as_str()), first.line, first.column)
    });
    // Without a line of context miette would show only the marked text; that line is an empty one of ours.
    lines
        .skip(usize::from(first.line > 1))
        .fold(format!("{:indent$}╭─{place}\n", ""), |out, line| out + line.trim_end() + "\n")
}
