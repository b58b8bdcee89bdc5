//! From a name to its declaration and its uses.

use lindwurm_base::{Name, Span};
use lindwurm_compiler::{Mention, Sort, Symbol};
use lsp_types::{DocumentHighlightKind, Range};
use serde_json::{Value as Json, json};

use crate::lines::Lines;
use crate::transport::{Answer, Refusal};
use crate::workspace::Subject;

/// The name that an offset is in, or else at the end of.
pub(crate) fn mention_among(mentions: &[Mention], at: usize) -> Option<&Mention> {
    let inside = mentions.iter().find(|mention| mention.span.range().contains(&at));
    inside.or_else(|| mentions.iter().find(|mention| mention.span.end as usize == at))
}

pub(crate) fn mention_at(subject: &Subject, params: &Json) -> Result<Option<Mention>, Refusal> {
    let mentions = subject.project.driver.compiler().notes(subject.file).mentions;
    Ok(mention_among(&mentions, subject.cursor(params)?).cloned())
}

/// In order of file and place.
pub(crate) fn mentions_of(subject: &Subject, symbol: Symbol) -> Vec<(Name, Mention)> {
    let compiler = subject.project.driver.compiler();
    if !matches!(symbol.sort, Sort::Local(_)) {
        return compiler.mentions_of(symbol);
    }
    let mentions = compiler.notes(subject.file).mentions.into_iter();
    mentions.filter(|mention| mention.symbol == symbol).map(|mention| (subject.file, mention)).collect()
}

/// The ranges of spans that are in one file.
pub(crate) fn ranges(subject: &Subject, file: Name, spans: impl Iterator<Item = Span>) -> Vec<Range> {
    let text = subject.project.text(file).unwrap_or_default();
    let lines = Lines::of(&text, subject.client.encoding);
    spans.map(|span| lines.range(span)).collect()
}

pub(crate) fn definition(subject: &mut Subject, params: &Json) -> Answer {
    let symbol = mention_at(subject, params)?
        .map(|mention| mention.symbol)
        .filter(|symbol| !matches!(symbol.sort, Sort::Keyword | Sort::Primitive));
    let location = symbol.and_then(|symbol| {
        let (file, span) = subject.project.driver.compiler().declaration(symbol)?;
        Some(
            json!({ "uri": subject.project.uri_to_show(file)?, "range": ranges(subject, file, [span].into_iter())[0] }),
        )
    });
    Ok(location.unwrap_or_default())
}

pub(crate) fn references(subject: &mut Subject, params: &Json) -> Answer {
    let Some(Mention { symbol, .. }) = mention_at(subject, params)? else { return Ok(Json::Null) };
    let mut found = mentions_of(subject, symbol);
    found.retain(|(_, mention)| {
        mention.symbol == symbol && (!mention.declares || params["context"]["includeDeclaration"] != false)
    });
    let mut locations = Vec::new();
    for in_file in found.chunk_by(|a, b| a.0 == b.0) {
        let Some(uri) = subject.project.uri(in_file[0].0) else { continue };
        let ranges = ranges(subject, in_file[0].0, in_file.iter().map(|(_, mention)| mention.span));
        locations.extend(ranges.into_iter().map(|range| json!({ "uri": uri, "range": range })));
    }
    Ok(Json::Array(locations))
}

pub(crate) fn highlights(subject: &mut Subject, params: &Json) -> Answer {
    let (mentions, lines) = (subject.project.driver.compiler().notes(subject.file).mentions, subject.lines());
    let symbol = mention_among(&mentions, subject.cursor(params)?)
        .map(|mention| mention.symbol)
        .filter(|symbol| symbol.sort != Sort::Keyword);
    let same = mentions.iter().filter(|mention| Some(mention.symbol) == symbol);
    Ok(same.map(|mention| json!({ "range": lines.range(mention.span), "kind": DocumentHighlightKind::TEXT })).collect())
}
