//! Diagnostics and their quick fixes.

use std::collections::BTreeMap;

use lindwurm_base::words::shortened;
use lindwurm_base::{Code, Name};
use lindwurm_driver::{Location, Report};
use lsp_types::{DiagnosticSeverity, DiagnosticTag, Position, Range, TextEdit};
use serde_json::{Value as Json, from_value, json};

use crate::lines::Encoding;
use crate::project::Project;
use crate::transport::{Answer, notify};
use crate::workspace::{Document, Subject};

/// What cannot be judged of a file without the rest of its game.
const NEED_A_GAME: [Code; 4] = [Code::NoGame, Code::Unused, Code::MissingFile, Code::OutsideProject];

/// Costs only the text of the lines that it is on.
pub(crate) fn range(location: &Location, encoding: Encoding) -> Range {
    let (text, bytes) = (&*location.text, &location.bytes);
    let column = |at: usize| {
        text[..at]
            .chars()
            .rev()
            .take_while(|letter| !matches!(letter, '\n' | '\r'))
            .map(|letter| encoding.width(letter))
            .sum()
    };
    let marked = &text[bytes.clone()];
    let (line, breaks) =
        (location.line as u32 - 1, marked.matches(['\n', '\r']).count() - marked.matches("\r\n").count());
    Range::new(Position::new(line, column(bytes.start)), Position::new(line + breaks as u32, column(bytes.end)))
}

pub(crate) fn diagnostic(project: &Project, report: &Report, encoding: Encoding) -> Json {
    let (own, elsewhere): (Vec<_>, Vec<_>) = report.labels.iter().partition(|label| label.location == report.location);
    let more =
        own.into_iter().map(|note| note.text.clone()).chain(report.help.iter().map(|help| format!("help: {help}")));
    let related = elsewhere.into_iter().filter_map(|label| {
        let location = json!({ "uri": project.uri(label.location.file?)?, "range": range(&label.location, encoding) });
        Some(json!({ "location": location, "message": label.text }))
    });
    let is_needless = matches!(report.code, Code::Unused | Code::UnreachableState | Code::NoEffect);
    json!({
        "range": range(&report.location, encoding),
        "severity": if report.is_error() { DiagnosticSeverity::ERROR } else { DiagnosticSeverity::WARNING },
        "code": report.code.slug(),
        "source": "lindwurm",
        "message": more.fold(report.message.clone(), |message, line| message + "\n" + &line),
        "relatedInformation": related.collect::<Json>(),
        "tags": is_needless.then_some(DiagnosticTag::UNNECESSARY).as_slice(),
    })
}

/// Tells of the files whose diagnostics differ, and of those among `edited` that are open.
pub(crate) fn publish(project: &mut Project, edited: &[String], open: &BTreeMap<String, Document>, encoding: Encoding) {
    project.reports = project.driver.reports();
    project.reports.retain(|report| project.disk.is_some() || !NEED_A_GAME.contains(&report.code));
    let mut now = BTreeMap::<String, Vec<Json>>::new();
    for report in &project.reports {
        if let Some(uri) = report.location.file.and_then(|file| project.uri(file)) {
            now.entry(uri).or_default().push(diagnostic(project, report, encoding));
        }
    }
    let edited = edited.iter().filter_map(|file| project.uris.get(&Name::new(file)));
    let differing =
        now.keys().chain(project.published.keys()).filter(|&uri| now.get(uri) != project.published.get(uri));
    let mut due: Vec<_> = edited.chain(differing).collect();
    // A file may be cleared under one spelling of its URI and filled under another.
    due.sort_by_key(|&uri| (now.contains_key(uri), uri));
    due.dedup();
    for uri in due {
        let mut params = json!({ "uri": uri, "diagnostics": now.get(uri).map_or(&[][..], Vec::as_slice) });
        if let Some(version) = open.get(uri).and_then(|document| document.version) {
            params["version"] = version.into();
        }
        notify("textDocument/publishDiagnostics", params);
    }
    project.published = now;
}

pub(crate) fn quick_fixes(subject: &mut Subject, params: &Json) -> Answer {
    let only = params["context"]["only"].as_array();
    if only.is_some_and(|kinds| !kinds.iter().any(|kind| kind == "quickfix" || kind == "")) {
        return Ok(json!([]));
    }
    let (asked, encoding) =
        (subject.lines().span(from_value(params["range"].clone())?).range(), subject.client.encoding);
    let (project, uri) = (&*subject.project, params["textDocument"]["uri"].as_str().unwrap_or(""));
    let is_here = |report: &&Report| {
        let Location { file, bytes, .. } = &report.location;
        *file == Some(subject.file) && bytes.start <= asked.end && asked.start <= bytes.end
    };
    let action = |report: &Report| {
        let edits = report.fix.iter().map(|fix| TextEdit::new(range(&fix.location, encoding), fix.text.clone()));
        let guess = || guessed(report).map(|word| TextEdit::new(range(&report.location, encoding), word.to_owned()));
        let edits: Vec<_> = if report.fix.is_empty() { vec![guess()?] } else { edits.collect() };
        let title = match edits[0].new_text.trim() {
            "" => "Remove it".to_owned(),
            text => format!("Write `{}`", shortened(text)),
        };
        Some(json!({
            "title": title, "kind": "quickfix", "isPreferred": !report.fix.is_empty(),
            "diagnostics": [diagnostic(project, report, encoding)], "edit": { "changes": { uri: edits } },
        }))
    };
    Ok(project.reports.iter().filter(is_here).filter_map(action).collect())
}

/// A suggestion that is too unsure for `check --fix`, but that a person can choose.
fn guessed(report: &Report) -> Option<&str> {
    let word = report.help.as_ref()?.strip_prefix("did you mean `")?.strip_suffix("`?")?;
    let marked = &report.location.text[report.location.bytes.clone()];
    [word, marked].into_iter().all(lindwurm_base::words::is_identifier).then_some(word)
}
