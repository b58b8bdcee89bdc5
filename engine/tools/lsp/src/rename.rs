//! Renaming, across markup and script. The new text is compiled first, and refused if it would mean something else.

use std::collections::BTreeMap;

use lindwurm_base::words::{camel_case, is_identifier, snake_case};
use lindwurm_base::{Code, Name, Span};
use lindwurm_compiler::{Mention, Sort};
use lindwurm_driver::Report;
use lindwurm_vfs::{MAX_TEXT_BYTES, Vfs};
use lsp_types::TextEdit;
use serde_json::{Map, Value as Json, json};

use crate::navigation::{mention_among, mention_at, mentions_of, ranges};
use crate::transport::{Answer, Refusal};
use crate::workspace::Subject;

type Edits = BTreeMap<Name, Vec<(Span, String)>>;

fn renameable(subject: &Subject, params: &Json) -> Result<Option<Mention>, Refusal> {
    let Some(mention) = mention_at(subject, params)? else { return Ok(None) };
    let name = &subject.text[mention.span.range()];
    let why = match mention.symbol.sort {
        _ if mention.symbol.is_native() => format!("`{name}` is the engine's, and cannot be renamed"),
        Sort::File => "rename the file itself; `lindwurm check --fix` follows one that has moved".to_owned(),
        Sort::Field if mention.symbol.name.as_str() == "state" => "`state` cannot be renamed".to_owned(),
        _ if mention.is_implied => format!("`{name}` is not the name that it was declared with"),
        _ => return Ok(Some(mention)),
    };
    Err(why.into())
}

pub(crate) fn prepare(subject: &mut Subject, params: &Json) -> Answer {
    Ok(renameable(subject, params)?.map_or(Json::Null, |mention| json!(subject.lines().range(mention.span))))
}

pub(crate) fn rename(subject: &mut Subject, params: &Json) -> Answer {
    let asked: String = serde_json::from_value(params["newName"].clone())?;
    let Some(Mention { symbol, span, .. }) = renameable(subject, params)? else { return Ok(Json::Null) };
    if !is_identifier(&asked) {
        return Err(
            format!("`{asked}` cannot be a name: one has letters, digits and `_`, and starts with a letter").into()
        );
    }
    let (old, new) = (
        symbol.name.as_str(),
        if matches!(symbol.sort, Sort::Field | Sort::Word) { snake_case(&asked) } else { asked },
    );
    let concerned = subject.project.driver.compiler().files_with_word(old);
    let hides_uses = |report: &&Report| {
        report.code == Code::Syntax && report.location.file.is_some_and(|file| concerned.contains(&file))
    };
    if let Some(report) = subject.project.reports.iter().find(hides_uses) {
        return Err(format!("a use might be missed; first mend {}", report.brief()).into());
    }
    let mentions = mentions_of(subject, symbol);
    if mentions.iter().any(|(_, mention)| mention.symbol == symbol && mention.declares && mention.is_implied) {
        return Err(format!("`{old}` goes by the name of its class; rename that, or give it a name").into());
    }
    let mut edits = Edits::new();
    for (file, mention) in mentions.iter().filter(|(_, mention)| !mention.is_implied) {
        let text = subject.project.text(*file).unwrap_or_default();
        let spelt = match mention.symbol == symbol {
            false => snake_case(&new),
            true if text[mention.span.range()].starts_with(char::is_uppercase)
                && !old.starts_with(char::is_uppercase) =>
            {
                camel_case(&new)
            }
            true => new.clone(),
        };
        edits.entry(*file).or_default().push((mention.span, spelt));
    }
    let mut changes = Map::new();
    for (&file, edits) in &edits {
        let uri = subject.project.uri(file).ok_or_else(|| format!("`{file}` uses it, and is inside a pack"))?;
        let ranges = ranges(subject, file, edits.iter().map(|(span, _)| *span));
        changes.insert(
            uri,
            ranges.into_iter().zip(edits).map(|(range, (_, text))| json!(TextEdit::new(range, text.clone()))).collect(),
        );
    }
    try_out(subject, &edits, span, mentions.len())?;
    Ok(json!({ "changes": changes }))
}

/// Compiles the edited texts, and then goes back to the real ones. The name at `asked_at` must still have `count` mentions.
fn try_out(subject: &mut Subject, edits: &Edits, asked_at: Span, count: usize) -> Result<(), String> {
    let project = &mut *subject.project;
    let files: Vec<_> = edits.keys().map(|file| file.as_str()).collect();
    let before: Vec<_> = files.iter().map(|file| project.unsaved.read(file, MAX_TEXT_BYTES).ok()).collect();
    let errors_before: Vec<_> = project.driver.reports().into_iter().filter(Report::is_error).collect();
    for (&file, edits) in edits {
        let old = project.text(file).unwrap_or_default();
        let (mut text, mut copied) = (String::new(), 0);
        for (span, new) in edits {
            text.extend([&old[copied..span.start as usize], new]);
            copied = span.end as usize;
        }
        project.unsaved.write(file.as_str(), text + &old[copied..]);
    }
    project.driver.refresh(&files);
    let is_new = |report: &Report| {
        let place = |report: &Report| (report.code, report.location.file, report.location.line);
        report.is_error() && errors_before.iter().all(|old| place(old) != place(report))
    };
    let error = project.driver.reports().into_iter().find(is_new);
    let still_means_the_same = edits.get(&subject.file).is_none_or(|edits| {
        let growth = edits
            .iter()
            .filter(|(span, _)| *span < asked_at)
            .map(|(span, new)| new.len() as isize - span.range().len() as isize);
        let at = (asked_at.start as usize).saturating_add_signed(growth.sum());
        let mentions = subject.project.driver.compiler().notes(subject.file).mentions;
        mention_among(&mentions, at).is_some_and(|renamed| mentions_of(subject, renamed.symbol).len() == count)
    });
    for (file, text) in files.iter().zip(before) {
        match text {
            Some(text) => subject.project.unsaved.write(file, text),
            None => subject.project.unsaved.remove(file),
        }
    }
    subject.project.driver.refresh(&files);
    match error {
        Some(error) => Err(format!("that name would not compile: {}", error.message)),
        None if still_means_the_same => Ok(()),
        None => Err("that name would hide another, or be hidden by it".to_owned()),
    }
}
