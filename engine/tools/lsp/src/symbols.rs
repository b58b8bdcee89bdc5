//! A file's outline, and the search for a name in all files.

use lindwurm_base::words::fold;
use lindwurm_base::{Anchor, Name, Span};
use lindwurm_syntax::script::ast::ItemKind;
use lindwurm_syntax::{Language, Node, Text, script};
use lindwurm_vfs::path;
use lsp_types::SymbolKind as Kind;
use serde_json::{Value as Json, json};

use crate::lines::Lines;
use crate::transport::Answer;
use crate::workspace::{Subject, Workspace};

const MOST_FOUND: usize = 500;

struct Entry {
    name: String,
    detail: String,
    kind: Kind,
    whole: Span,
    selection: Span,
    children: Vec<Entry>,
}

fn outline(language: Language, text: &str) -> Vec<Entry> {
    match language {
        Language::Script => in_script(&Text::plain(text), 0, Kind::FUNCTION),
        Language::Markup(dialect) => {
            let items = lindwurm_syntax::parse(dialect, text, Anchor::Nowhere).items;
            items.iter().flat_map(|item| in_markup(item.tree.root(), item.offset, Kind::FUNCTION)).collect()
        }
    }
}

/// `function` is what a `fn` is there.
fn in_script(code: &Text, offset: u32, function: Kind) -> Vec<Entry> {
    let entry = |item: script::ast::Item| {
        let kind = match item.kind {
            ItemKind::Struct { .. } => Kind::STRUCT,
            ItemKind::Enum { .. } => Kind::ENUM,
            ItemKind::Const { .. } => Kind::CONSTANT,
            _ => function,
        };
        let (whole, selection) = (code.span(item.range).to(item.name.span).moved(offset), item.name.span.moved(offset));
        Entry { name: item.name.name.to_string(), detail: String::new(), kind, whole, selection, children: Vec::new() }
    };
    script::parse_items(code, Anchor::Nowhere, &mut Vec::new()).into_iter().map(entry).collect()
}

fn in_markup(node: Node, offset: u32, function: Kind) -> Vec<Entry> {
    let (first, keyword) = (node.arguments().next(), fold(node.name().text()));
    let after_first = || node.arguments().skip(1).map(|word| word.text()).collect::<Vec<_>>().join(" ");
    let (name, kind, detail) = match keyword.as_str() {
        _ if node.is_object() => {
            let class = node.object_class();
            (
                node.object_name().or(class),
                Kind::OBJECT,
                node.object_name().and(class).map_or("", |class| class.text()).to_owned(),
            )
        }
        _ if node.is_property() => return Vec::new(),
        "script" => return first.map_or(Vec::new(), |code| in_script(&code.code(), offset, function)),
        "class" => (first, Kind::CLASS, String::new()),
        "enum" => (first, Kind::ENUM, String::new()),
        "field" => (first, Kind::FIELD, after_first()),
        "patch" => (first, Kind::CLASS, keyword),
        "state" => (first, Kind::ENUM_MEMBER, keyword),
        "event" | "on" | "every" | "after" => (first, Kind::EVENT, keyword),
        _ => return Vec::new(),
    };
    let Some(name) = name.filter(|name| !name.text().trim().is_empty()) else { return Vec::new() };
    let (whole, selection) = (node.span().to(name.span()).moved(offset), name.text_span().moved(offset));
    let children = node.children().flat_map(|child| in_markup(child, offset, Kind::METHOD)).collect();
    let is_handler = kind == Kind::EVENT && detail != "event";
    let (name, detail) = if is_handler {
        (format!("{detail} {}", name.text()), String::new())
    } else {
        (name.text().to_owned(), detail)
    };
    vec![Entry { name, detail, kind, whole, selection, children }]
}

fn nested(entries: Vec<Entry>, lines: &Lines) -> Json {
    let symbol = |entry: Entry| {
        json!({
            "name": entry.name, "detail": entry.detail, "kind": entry.kind, "range": lines.range(entry.whole),
            "selectionRange": lines.range(entry.selection), "children": nested(entry.children, lines),
        })
    };
    entries.into_iter().map(symbol).collect()
}

/// Adds those whose names have the folded `query` in them.
fn flatten(entries: &[Entry], holder: &str, query: &str, (uri, lines): (&str, &Lines), found: &mut Vec<Json>) {
    for entry in entries {
        if fold(&entry.name).contains(query) {
            let location = json!({ "uri": uri, "range": lines.range(entry.whole) });
            found
                .push(json!({ "name": entry.name, "kind": entry.kind, "containerName": holder, "location": location }));
        }
        flatten(&entry.children, &entry.name, query, (uri, lines), found);
    }
}

pub(crate) fn in_document(subject: &mut Subject, params: &Json) -> Answer {
    let (entries, lines, mut found) = (outline(subject.language, &subject.text), subject.lines(), Vec::new());
    if subject.client.nests_symbols {
        return Ok(nested(entries, &lines));
    }
    flatten(&entries, "", "", (params["textDocument"]["uri"].as_str().unwrap_or(""), &lines), &mut found);
    Ok(Json::Array(found))
}

pub(crate) fn in_workspace(workspace: &Workspace, query: &str) -> Json {
    let (query, mut found) = (fold(query), Vec::new());
    for project in &workspace.projects {
        let readable = |file: Name| {
            Some((project.uri(file)?, project.text(file)?, Language::of_extension(&path::extension(file.as_str()))?))
        };
        for (uri, text, language) in project.driver.compiler().files_with_word(&query).into_iter().filter_map(readable)
        {
            flatten(
                &outline(language, &text),
                "",
                &query,
                (&uri, &Lines::of(&text, workspace.client.encoding)),
                &mut found,
            );
            if found.len() >= MOST_FOUND {
                return Json::Array(found);
            }
        }
    }
    Json::Array(found)
}
