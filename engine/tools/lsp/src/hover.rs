//! What a name is: its type and doc, and for a field its default, its range and where its value comes from.

use lindwurm_base::words::shortened;
use lindwurm_base::{Name, Span};
use lindwurm_compiler::Mention;
use lindwurm_driver::{Address, Driver, ValueSource};
use lindwurm_program::{Field, Storage, keys};
use serde_json::{Value as Json, json};

use crate::describe;
use crate::navigation::mention_at;
use crate::transport::Answer;
use crate::workspace::Subject;

/// Content's own words, so that Markdown makes no link, picture or tag of them.
fn as_text(text: &str) -> String {
    let is_balanced =
        text.matches('`').count().is_multiple_of(2) && !text.contains("``") && !text.contains(['\\', '\n']);
    let escaped = |piece: &str| {
        piece
            .chars()
            .flat_map(|letter| "\\`[]<>*".contains(letter).then_some('\\').into_iter().chain([letter]))
            .collect()
    };
    if !is_balanced {
        return escaped(text);
    }
    let pieces = text
        .split('`')
        .enumerate()
        .map(|(number, piece)| if number % 2 == 0 { escaped(piece) } else { piece.to_owned() });
    pieces.collect::<Vec<String>>().join("`")
}

fn as_code(text: &str) -> String {
    format!("`{}`", shortened(text).replace(['`', '\n', '\r'], " "))
}

pub(crate) fn hover(subject: &mut Subject, params: &Json) -> Answer {
    let Some(mention) = mention_at(subject, params)? else { return Ok(Json::Null) };
    let driver = &subject.project.driver;
    let program = driver.compiler().program();
    let mut paragraphs = vec![
        format!("```wurm\n{}\n```", describe::heading(program, &mention).replace('`', "'")),
        as_text(describe::doc(program, mention.symbol)),
    ];
    if let Some(field) = describe::field(program, mention.symbol) {
        paragraphs.push(terms(field));
        paragraphs.extend(inheritance(driver, subject.file, &mention, field));
    }
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    Ok(
        json!({ "contents": { "kind": "markdown", "value": paragraphs.join("\n\n") }, "range": subject.lines().range(mention.span) }),
    )
}

fn terms(field: &Field) -> String {
    let default = match () {
        () if field.storage == Storage::Computed => "Worked out by the engine".to_owned(),
        () if field.required => "Required".to_owned(),
        () => format!("Default {}", as_code(&field.default.shown(&field.ty))),
    };
    let range = match (field.min, field.max) {
        (Some(min), Some(max)) => format!("; from {min} to {max}"),
        (Some(min), None) => format!("; at least {min}"),
        (None, Some(max)) => format!("; at most {max}"),
        (None, None) => String::new(),
    };
    format!(
        "{default}{range}{}{}.",
        if field.read_only { "; read only" } else { "" },
        if field.persist { "; kept between runs" } else { "" }
    )
}

/// For a setting, what it overrides and what overrides it; for any other use, the value that the class gives.
fn inheritance(driver: &Driver, file: Name, mention: &Mention, field: &Field) -> Vec<String> {
    let of_setting = mention.setting.and_then(|(item, span)| driver.address_of_setting(item, span));
    let Some(address) = of_setting.or(mention.through.map(|root| Address { root, slots: Vec::new() })) else {
        return Vec::new();
    };
    let sources = driver.sources_of(&address, field.key);
    let is_here = |source: &ValueSource| {
        let span = Span::new(source.location.bytes.start, source.location.bytes.end);
        source.location.file == Some(file) && span.to(mention.span) == span
    };
    let said = |lead: &str, source: &ValueSource| {
        let place = source
            .location
            .file
            .filter(|_| !source.item.is_native())
            .map(|file| format!("{file}:{}", source.location.line));
        let place = place.map_or(String::new(), |place| format!(" at {}", as_code(&place)));
        let by = source.mod_name.as_ref().map_or(String::new(), |name| format!(" in the mod {}", as_code(name)));
        format!(
            "{lead} {}, from {}{place}{by}.",
            as_code(&source.value.shown(&field.ty)),
            as_code(keys::title(source.item))
        )
    };
    match sources.iter().position(is_here) {
        Some(here) => {
            let before = sources[..here]
                .last()
                .filter(|_| !field.required || here > 1)
                .map(|source| said("Overrides the inherited", source));
            before
                .into_iter()
                .chain(sources[here + 1..].last().map(|source| said("Is overridden by", source)))
                .collect()
        }
        None if field.storage == Storage::Computed || field.required && sources.len() < 2 => Vec::new(),
        None => sources.last().map(|source| said("Starts as", source)).into_iter().collect(),
    }
}
