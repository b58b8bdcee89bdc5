//! What could be written at the cursor.

use lindwurm_base::Span;
use lindwurm_base::words::camel_case;
use lindwurm_compiler::{Candidate, Candidates, Sort};
use lindwurm_syntax::{Dialect, Language, script, spell_kdl};
use lsp_types::{CompletionItemKind as Kind, TextEdit};
use serde_json::{Value as Json, json};

use crate::describe;
use crate::transport::Answer;
use crate::unfinished::Typing;
use crate::workspace::Subject;

pub(crate) fn complete(subject: &mut Subject, params: &Json) -> Answer {
    let (text, cursor) = (subject.text.clone(), subject.cursor(params)?);
    let Some(typing) = Typing::at(&text, subject.language, cursor) else { return Ok(list(false, Vec::new())) };
    let (typed, string) = (&text[typing.start..cursor], typing.string_start());
    let (is_script, lead) = (subject.language == Language::Script, typing.lead());
    if typed.starts_with(|letter: char| letter.is_ascii_digit())
        || lead.ends_with('.') && ends_in_a_number(&lead[..lead.len() - 1])
    {
        return Ok(list(false, Vec::new()));
    } else if typing.is_outermost() && is_script {
        let keyword = |word| json!({ "label": word, "kind": Kind::KEYWORD });
        return Ok(list(false, ["fn", "async fn", "struct", "enum", "const"].map(keyword).into()));
    }
    // Outside quotes a bare word would serve as code, but it is the start of a property that is being typed.
    let may_be_code = is_script
        || string.is_some()
        || script::words(lead).last().is_some_and(|word| word.eq_ignore_ascii_case("click"));
    let found = if typing.is_outermost() {
        Some(subject.project.driver.compiler().top_level_candidates(subject.file, typed))
    } else {
        typing.probe(subject, typed, |probe| probe.candidates.filter(|found| may_be_code || !found.is_script))
    };
    let Candidates { mut all, is_incomplete, .. } = found.unwrap_or_default();
    if let Some(end) = typed.find("::") {
        all.retain(|candidate| candidate.label.starts_with(&typed[..end + 2]));
    }

    let (lines, program) = (subject.lines(), subject.project.driver.compiler().program());
    let word = lines.range(Span::new(typing.start, typing.end));
    let path_start = string.unwrap_or(
        typing.start - lead.len()
            + lead.trim_end_matches(|letter: char| !letter.is_whitespace() && letter != '=').len(),
    );
    let path_end = text.len()
        - text[typing.end..]
            .trim_start_matches(|letter: char| letter.is_alphanumeric() || "_-./".contains(letter))
            .len();
    let path = lines.range(Span::new(path_start.max(typing.start - lead.len()), path_end));
    let has_suffix = text[typing.end..].starts_with(['=', ':']);
    let item = |(rank, candidate): (usize, &Candidate)| {
        let (label, written) = spelling(candidate, subject.language, string.is_some());
        let written = written + if has_suffix { "" } else { candidate.suffix };
        let mut item = json!({
            "label": label, "kind": kind(candidate.symbol.sort), "sortText": format!("{rank:04}"),
            "filterText": label.trim_start_matches(|letter| letter == '.' || letter == '#' && !typed.starts_with('#')),
            "textEdit": TextEdit::new(if candidate.symbol.sort == Sort::File { path } else { word }, written),
        });
        for (key, value) in
            [("detail", &*candidate.detail), ("documentation", describe::doc(program, candidate.symbol))]
        {
            if !value.is_empty() {
                item[key] = value.into();
            }
        }
        item
    };
    Ok(list(is_incomplete, all.iter().enumerate().map(item).collect()))
}

fn list(is_incomplete: bool, items: Vec<Json>) -> Json {
    let mut list = json!({ "isIncomplete": is_incomplete });
    list["items"] = Json::Array(items);
    list
}

/// Whether a dot after this text is a decimal point.
fn ends_in_a_number(text: &str) -> bool {
    let before = text.trim_end_matches(|letter: char| letter.is_ascii_digit());
    before.len() < text.len() && !before.ends_with(|letter: char| letter.is_alphabetic() || letter == '_')
}

/// A candidate's label, and the text to write for it.
fn spelling(candidate: &Candidate, language: Language, in_string: bool) -> (String, String) {
    let (label, sort) = (&candidate.label, candidate.symbol.sort);
    let both = |text: String| (text.clone(), text);
    match language {
        Language::Markup(Dialect::Xlml) if candidate.is_node && sort == Sort::Class => {
            (label.clone(), format!("Object(\"{label}\")"))
        }
        Language::Markup(Dialect::Xlml) if candidate.is_node && sort != Sort::Part => both(camel_case(label)),
        Language::Markup(Dialect::Xlml) if label.starts_with('#') => both(camel_case(&label[1..])),
        _ if sort == Sort::File && !in_string => (label.clone(), format!("\"{label}\"")),
        Language::Markup(Dialect::Kdl) if sort == Sort::Word && !in_string => (label.clone(), spell_kdl(label)),
        _ => both(label.clone()),
    }
}

fn kind(sort: Sort) -> Kind {
    match sort {
        Sort::Class => Kind::CLASS,
        Sort::Enum => Kind::ENUM,
        Sort::Event | Sort::Handler => Kind::EVENT,
        Sort::Object | Sort::Part => Kind::REFERENCE,
        Sort::Function => Kind::FUNCTION,
        Sort::Struct => Kind::STRUCT,
        Sort::Constant => Kind::CONSTANT,
        Sort::Field | Sort::Member => Kind::FIELD,
        Sort::Method => Kind::METHOD,
        Sort::Word => Kind::ENUM_MEMBER,
        Sort::Parameter | Sort::Local(_) => Kind::VARIABLE,
        Sort::File => Kind::FILE,
        Sort::Keyword | Sort::Primitive => Kind::KEYWORD,
    }
}
