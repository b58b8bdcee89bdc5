//! Diagnostics with their places resolved to files, lines and columns. Serialised, a report is the JSON diagnostic.

use lindwurm_import::Format;
use std::ops::Range;
use std::sync::Arc;

use lindwurm_base::words::with_articles;
use lindwurm_base::{Code, Diagnostic, Name, Place, Severity, Span};
use line_index::{LineIndex, WideEncoding};
use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};

/// Past this many, diagnostics are counted and not resolved.
const MOST_REPORTS: usize = 5000;

/// The text that a place lies in, and where.
pub struct Source {
    pub file: Option<Name>,
    pub text: Arc<str>,
    pub span: Span,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Location {
    pub file: Option<Name>,
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    #[serde(skip)]
    pub bytes: Range<usize>,
    #[serde(skip)]
    pub text: Arc<str>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ReportLabel {
    #[serde(flatten)]
    pub location: Location,
    pub text: String,
}

/// Replaces the text from `line` and `column` up to `end_line` and `end_column`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Fix {
    #[serde(flatten)]
    pub location: Location,
    pub end_line: usize,
    pub end_column: usize,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Report {
    #[serde(serialize_with = "word")]
    pub severity: Severity,
    #[serde(serialize_with = "slug")]
    pub code: Code,
    pub message: String,
    #[serde(flatten)]
    pub location: Location,
    pub help: Option<String>,
    /// The first may be at the report's own place.
    pub labels: Vec<ReportLabel>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fix: Vec<Fix>,
}

fn word<S: Serializer>(severity: &Severity, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(severity.word())
}

fn slug<S: Serializer>(code: &Code, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(code.slug())
}

impl Report {
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// On one line, with its place if it has one.
    pub fn brief(&self) -> String {
        let place = self
            .location
            .file
            .map_or(String::new(), |file| format!("{file}:{}:{}: ", self.location.line, self.location.column));
        format!("{place}{}{}", self.message, self.help.as_ref().map_or(String::new(), |help| format!(" ({help})")))
    }

    /// Resolves diagnostics about one text that is no part of a project.
    pub fn all_in<'d>(file: Name, text: &Arc<str>, diagnostics: impl Iterator<Item = &'d Diagnostic>) -> Vec<Self> {
        Reporter::new(&|place| Some(Source { file: Some(file), text: text.clone(), span: place.span })).all(diagnostics)
    }
}

pub(crate) struct Reporter<'a> {
    source: &'a dyn Fn(Place) -> Option<Source>,
    lines: FxHashMap<Option<Name>, LineIndex>,
    /// The files that a map's text is made of, by where they begin in it.
    linked: FxHashMap<Name, Vec<(u32, Name, Arc<str>)>>,
}

impl<'a> Reporter<'a> {
    pub fn new(source: &'a dyn Fn(Place) -> Option<Source>) -> Self {
        Self { source, lines: FxHashMap::default(), linked: FxHashMap::default() }
    }

    fn source(&mut self, place: Place) -> Option<Source> {
        let whole = (self.source)(place)?;
        let is_a_map = |file: &Name| matches!(Format::of(file.as_str()), Some(Format::Tiled | Format::Ldtk));
        let Some(map) = whole.file.filter(is_a_map) else { return Some(whole) };
        let files = self.linked.entry(map).or_insert_with(|| {
            let files = lindwurm_import::files_in(&whole.text);
            files.map(|(path, start, own)| (start as u32, path.map_or(map, Name::new), own.into())).collect()
        });
        let (start, file, text) = &files[files.partition_point(|(start, ..)| *start <= whole.span.start) - 1];
        Some(Source { file: Some(*file), text: text.clone(), span: whole.span.relative_to(*start) })
    }

    pub fn all<'d>(&mut self, diagnostics: impl Iterator<Item = &'d Diagnostic>) -> Vec<Report> {
        let mut sorted: Vec<_> = diagnostics.collect();
        sorted.sort_by_cached_key(|diagnostic| {
            let place = self.source(diagnostic.place).map(|source| (source.file.map(Name::as_str), source.span.start));
            (diagnostic.code.severity(), place, diagnostic.message.clone())
        });
        sorted.dedup();
        // A level may have a thousand things with the same class or property.
        let mut told = rustc_hash::FxHashSet::default();
        sorted.retain(|it| {
            let level =
                it.place.anchor.file().filter(|file| Format::of(file.as_str()).is_some_and(Format::holds_a_scene));
            level.is_none()
                || !matches!(it.code, Code::MissingClass | Code::NoEffect)
                || told.insert((level, &it.message))
        });
        if sorted.len() > MOST_REPORTS {
            lindwurm_base::limit_reached!("only the first {MOST_REPORTS} diagnostics are counted");
        }
        let mut reports: Vec<_> =
            sorted.into_iter().take(MOST_REPORTS).map(|diagnostic| self.report(diagnostic)).collect();
        // What a parser makes of the rest of a broken line is guesswork.
        let line = |report: &Report| (report.code, report.location.file, report.location.line);
        reports.dedup_by(|later, first| first.code == Code::Syntax && line(later) == line(first));
        reports
    }

    pub fn report(&mut self, diagnostic: &Diagnostic) -> Report {
        let anchor = diagnostic.place.anchor;
        let own = diagnostic.note.iter().map(|note| (diagnostic.place, note));
        let labels = own.chain(diagnostic.labels.iter().map(|label| (label.place, &label.text)));
        let mut labels: Vec<_> =
            labels.map(|(place, text)| ReportLabel { location: self.locate(place), text: text.clone() }).collect();
        let location = self.locate(diagnostic.place);
        let imported = anchor.file().filter(|file| Format::of(file.as_str()).is_some());
        if let Some(cell) =
            imported.and_then(|file| lindwurm_import::cell_at(file.as_str(), &location.text, location.bytes.start))
        {
            match labels.first_mut().filter(|_| diagnostic.note.is_some()) {
                Some(note) => note.text = format!("{cell}: {}", note.text),
                None => labels.insert(0, ReportLabel { location: location.clone(), text: cell }),
            }
        }
        // Fixes are spelt as markup, which another program's file is not.
        let is_yarn = anchor.file().is_some_and(|file| lindwurm_import::yarn::is_yarn(file.as_str()));
        let fix = diagnostic.fix.iter().filter(|_| imported.is_none() && !is_yarn).map(|edit| {
            let end = self.locate(anchor.at(edit.span.at_end()));
            Fix {
                location: self.locate(anchor.at(edit.span)),
                end_line: end.line,
                end_column: end.column,
                text: edit.text.clone(),
            }
        });
        let (fix, code) = (fix.collect(), diagnostic.code);
        let is_undeclared = is_yarn && code == Code::UnknownField && diagnostic.fix.is_empty();
        let help = match diagnostic.help.as_deref() {
            help if is_undeclared && help.is_none_or(|help| !help.starts_with("did you mean")) => {
                Some("declare a variable as in `<<declare $gold = 0>>`, or give the Game the field")
            }
            help if is_yarn
                && diagnostic.message.contains("no `node_")
                && help.is_none_or(|help| !help.starts_with("did you mean")) =>
            {
                Some("no node has this title")
            }
            help => help,
        };
        Report {
            severity: code.severity(),
            code,
            message: with_articles(&diagnostic.message),
            location,
            help: help.map(with_articles),
            labels,
            fix,
        }
    }

    pub fn locate(&mut self, place: Place) -> Location {
        let Some(Source { file, text, span }) = self.source(place) else {
            return Location { line: 1, column: 1, ..Location::default() };
        };
        let span = span.range();
        let bytes =
            text.floor_char_boundary(span.start)..text.ceil_char_boundary(span.end.max(span.start).min(text.len()));
        let lines = self.lines.entry(file).or_insert_with(|| line_index(&text));
        let place = lines.line_col((bytes.start as u32).into());
        let column = lines.to_wide(WideEncoding::Utf32, place).map_or(place.col, |wide| wide.col);
        Location { file, line: place.line as usize + 1, column: column as usize + 1, bytes, text }
    }
}

/// A carriage return by itself also ends a line, in markup and for editors.
pub fn line_index(text: &str) -> LineIndex {
    LineIndex::new(&text.replace("\r\n", " \n").replace('\r', "\n"))
}
