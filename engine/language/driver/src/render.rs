//! Reports as text for a terminal, drawn by miette.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};
use std::io::IsTerminal;
use std::ops::Range;

use lindwurm_base::words::{counted, printable};
use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents, SourceCode, SourceSpan,
    SpanContents,
};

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
}

/// The first reports in full, and the rest counted by their code.
pub fn render_all(reports: &[Report], style: Style) -> String {
    let mut out: String = reports.iter().take(MOST_SHOWN).map(|report| report.render(style) + "\n").collect();
    let mut rest = BTreeMap::<&str, usize>::new();
    for report in reports.iter().skip(MOST_SHOWN) {
        *rest.entry(report.code.slug()).or_default() += 1;
    }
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
        let mut marks: Vec<_> =
            self.labels.iter().take(MOST_LABELS).map(|label| (&label.location, label.text.as_str())).collect();
        if marks.first().is_none_or(|(location, _)| **location != self.location) {
            marks.insert(0, (&self.location, ""));
        }
        let mut lines = MarkedLines::default();
        let labels = marks.into_iter().filter_map(|(location, text)| {
            let text = if text.is_empty() { None } else { Some(printable(text)) };
            Some(LabeledSpan::new_with_span(text, lines.add(location)?))
        });
        let labels: Vec<_> = labels.collect();
        // An empty file has no line to show its name above.
        let file = self.location.file.filter(|file| labels.is_empty() && !self.message.contains(file.as_str()));
        let message = file.map_or_else(|| self.message.clone(), |file| format!("`{file}`: {}", self.message));
        let drawn = Drawn { report: self, message, labels, lines };
        let theme = match style {
            Style::Plain => GraphicalTheme::unicode_nocolor(),
            Style::Coloured => GraphicalTheme::unicode(),
        };
        let mut out = String::new();
        let handler = GraphicalReportHandler::new_themed(theme).with_context_lines(0).with_wrap_lines(false);
        handler.render_report(&mut out, &drawn).map_or_else(|_| self.brief(), |()| out)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{}", printable(message))]
struct Drawn<'a> {
    report: &'a Report,
    message: String,
    labels: Vec<LabeledSpan>,
    lines: MarkedLines<'a>,
}

impl miette::Diagnostic for Drawn<'_> {
    fn code(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new(format!("{}[{}]", self.report.severity.word(), self.report.code.slug())))
    }

    fn severity(&self) -> Option<miette::Severity> {
        Some(if self.report.is_error() { miette::Severity::Error } else { miette::Severity::Warning })
    }

    fn help(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new(printable(self.report.help.as_ref()?)))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.lines)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.labels.iter().cloned()))
    }
}

/// The lines that a report points at, as one source: miette takes only one, and they may lie in several files.
#[derive(Debug, Default)]
struct MarkedLines<'a>(Vec<MarkedLine<'a>>);

#[derive(Debug)]
struct MarkedLine<'a> {
    /// The first mark on it.
    location: &'a Location,
    /// What is shown of it, which for a long line is the part around that mark.
    bytes: Range<usize>,
    /// With no control characters, since it goes to a terminal.
    shown: String,
    /// Where `shown` starts among the offsets of labels.
    offset: usize,
}

impl<'a> MarkedLines<'a> {
    /// Gives the span of a label for the location, unless that has no text.
    fn add(&mut self, location: &'a Location) -> Option<Range<usize>> {
        let (text, at) = (&*location.text, location.bytes.start);
        if text.is_empty() {
            return None;
        }
        let shows = |line: &MarkedLine| {
            line.location.file == location.file && (line.bytes.start..=line.bytes.end).contains(&at)
        };
        if !self.0.iter().any(shows) {
            let (least, most) =
                (text.ceil_char_boundary(at.saturating_sub(MARGIN)), text.floor_char_boundary(at + 2 * MARGIN));
            let start = text[least..at].rfind(['\n', '\r']).map_or(least, |newline| least + newline + 1);
            let end = text[at..most].find(['\n', '\r']).map_or(most, |length| at + length);
            let offset = self.0.last().map_or(0, |last| last.offset + last.shown.len() + 1);
            self.0.push(MarkedLine { location, bytes: start..end, shown: printable(&text[start..end]) + "\n", offset });
        }
        let line = self.0.iter().find(|line| shows(line))?;
        let offset =
            |at: usize| line.offset + printable(&line.location.text[line.bytes.start..at.min(line.bytes.end)]).len();
        Some(offset(at)..offset(location.bytes.end).max(offset(at) + 1))
    }
}

impl SourceCode for MarkedLines<'_> {
    /// A span is always read as its whole line, and one that runs into another line is refused.
    fn read_span(&self, span: &SourceSpan, _: usize, _: usize) -> Result<Box<dyn SpanContents<'_> + '_>, MietteError> {
        let holds = |line: &&MarkedLine| {
            line.offset <= span.offset() && span.offset() + span.len() <= line.offset + line.shown.len()
        };
        let MarkedLine { location, shown, offset, .. } = self.0.iter().find(holds).ok_or(MietteError::OutOfBounds)?;
        let (data, span) = (shown.as_bytes(), (*offset, shown.len()).into());
        let (line, column) = (location.line - 1, location.column - 1);
        Ok(Box::new(match location.file {
            Some(file) => MietteSpanContents::new_named(printable(file.as_str()), data, span, line, column, 1),
            None => MietteSpanContents::new(data, span, line, column, 1),
        }))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use lindwurm_vfs::Memory;

    use super::*;
    use crate::Driver;

    fn first_report(files: &[(&str, &str)]) -> String {
        Driver::open(Arc::new(Memory::with(files.iter().copied()))).reports()[0].render(Style::Plain)
    }

    #[test]
    fn labels_in_two_files_each_show_their_own_line() {
        let shown = first_report(&[("a.kdl", "Game { start s }\nScene s"), ("b.kdl", "\r\rScene s")]);
        assert!(
            shown.contains("[a.kdl:2:7]\n 2 │ Scene s\n") && shown.contains("[b.kdl:3:7]\n 3 │ Scene s\n"),
            "{shown}"
        );
    }

    #[test]
    fn a_long_line_is_cut_and_sends_no_control_character_to_the_terminal() {
        let padding = "é".repeat(100_000);
        let shown = first_report(&[("a.xlml", &format!("/* {padding} \x1b[2J */ Object(\"Scen\") /* {padding} */"))]);
        assert!(shown.len() < 1500 && !shown.contains('\x1b') && shown.contains("[a.xlml:1:100020]"), "{shown}");
    }
}
