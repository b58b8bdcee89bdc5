//! Half-typed text, finished so that the compiler can read as far as the cursor.

use lindwurm_compiler::{CURSOR, Probe};
use lindwurm_syntax::{Dialect, Language};

use crate::workspace::Subject;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Markup's braces, and XLML's parentheses.
    Block,
    /// One of markup's strings, which may hold code.
    String { escapes: bool, is_long: bool },
    /// Any of script's.
    Bracket,
    /// One of script's strings.
    Quote,
}

/// Something that is open at the cursor.
struct Open {
    kind: Kind,
    at: usize,
    closer: String,
}

/// The word being typed, and what surrounds it.
pub(crate) struct Typing<'t> {
    text: &'t str,
    language: Language,
    pub start: usize,
    pub end: usize,
    open: Vec<Open>,
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

impl<'t> Typing<'t> {
    /// `None` in a comment.
    pub fn at(text: &'t str, language: Language, cursor: usize) -> Option<Self> {
        let mut start = text[..cursor].trim_end_matches(is_in_word).len();
        let end = text.len() - text[cursor..].trim_start_matches(is_in_word).len();
        if let Some(before) = text[..start].strip_suffix("::") {
            start = before.trim_end_matches(is_in_word).len();
        }
        let open = open_at(&text[..start], language)?;
        let is_markup = language != Language::Script && open.iter().all(|open| open.kind == Kind::Block);
        start -= usize::from(is_markup && text[..start].ends_with('#'));
        Some(Self { text, language, start, end, open })
    }

    /// Where the text of the markup string that the cursor is in begins.
    pub fn string_start(&self) -> Option<usize> {
        self.open.iter().find(|open| matches!(open.kind, Kind::String { .. })).map(|open| open.at)
    }

    fn line_start(&self) -> usize {
        self.text[..self.start].rfind(['\n', '\r']).map_or(0, |newline| newline + 1)
    }

    /// What stands before the word on its line.
    pub fn lead(&self) -> &'t str {
        &self.text[self.line_start()..self.start]
    }

    pub fn is_outermost(&self) -> bool {
        self.open.is_empty() && self.lead().rsplit(';').next().is_some_and(|lead| lead.trim().is_empty())
    }

    /// What closes the innermost `count` things. An `if` or the like is given a block.
    fn closers(&self, count: usize) -> String {
        let brace = |open: &&Open| open.closer == "}" || matches!(open.kind, Kind::String { .. });
        let from = self.open.iter().rfind(|open| brace(open) && open.kind != Kind::Block).map_or(0, |open| open.at);
        let statement = self.text[from.max(self.line_start())..self.start].rsplit([';', '}']).next().unwrap_or("");
        let mut words = lindwurm_syntax::script::words(statement);
        let mut lacks_block = words.any(|word| matches!(word, "if" | "while" | "for" | "match" | "fn"));
        let mut closers = String::new();
        for open in self.open.iter().rev().take(count) {
            closers += if brace(&open) && std::mem::take(&mut lacks_block) { " {}" } else { "" };
            closers += &open.closer;
        }
        closers + if lacks_block { " {}" } else { "" }
    }

    /// What might follow the word, from the least change to the most.
    fn endings(&self) -> impl Iterator<Item = String> {
        let rest = &self.text[self.end..];
        let next_line = &rest[rest.find(['\n', '\r']).unwrap_or(rest.len())..];
        let is_long = |open: &&Open| matches!(open.kind, Kind::String { is_long: true, .. });
        let on_line = self.open.iter().rev().take_while(|open| open.at > self.line_start() && !is_long(open)).count();
        let in_line = self
            .open
            .iter()
            .rev()
            .take_while(|open| matches!(open.kind, Kind::Bracket | Kind::Quote) && open.at > self.line_start())
            .count();
        let may_be_property = self.language == Language::Markup(Dialect::Kdl) && self.string_start().is_none();
        let ending = move |number: usize| match number {
            0 => rest.to_owned(),
            1 => self.closers(in_line) + rest,
            2 => self.closers(on_line) + next_line,
            3 => self.closers(in_line) + next_line,
            _ => self.closers(self.open.len()),
        };
        let as_property =
            [0, 2].into_iter().filter(move |_| may_be_property).map(move |number| format!("=0{}", ending(number)));
        let mut tried = Vec::new();
        let all = (0..4).map(ending).chain(as_property).chain([4].into_iter().map(ending));
        all.filter(move |ending| {
            let is_new = !tried.contains(ending);
            tried.push(ending.clone());
            is_new
        })
    }

    /// Tries each ending until the compiler makes something of one.
    pub fn probe<T>(
        &self,
        subject: &mut Subject,
        typed: &str,
        mut use_of: impl FnMut(Probe) -> Option<T>,
    ) -> Option<T> {
        self.endings().find_map(|ending| {
            let text = format!("{}{CURSOR}{ending}", &self.text[..self.start]);
            use_of(subject.project.driver.probe(subject.file, &text, self.start, typed))
        })
    }
}

/// What is open at the end of `text`, the outermost first. `None` if that is in a comment.
fn open_at(text: &str, language: Language) -> Option<Vec<Open>> {
    let (mut open, mut at, is_xlml) = (Vec::<Open>::new(), 0, language == Language::Markup(Dialect::Xlml));
    // Where among `open` the markup string is; there is one at most.
    let mut string: Option<usize> = None;
    while let Some(letter) = text[at..].chars().next() {
        let (rest, top) = (&text[at..], open.last().map(|open| open.kind));
        let (in_code, mut length, mut opened) =
            (string.is_some() || language == Language::Script, letter.len_utf8(), None);
        let escapes = string.is_some_and(|string| matches!(open[string].kind, Kind::String { escapes: true, .. }));
        let ends_string =
            string.map(|string| open[string].closer.trim_start()).filter(|closer| rest.starts_with(closer));
        match letter {
            _ if let Some(closer) = ends_string => {
                length = closer.len();
                open.truncate(string.take().unwrap_or(0));
            }
            '\\' if escapes || top == Some(Kind::Quote) => length += rest[1..].chars().next().map_or(0, char::len_utf8),
            '\n' | '\r' => {
                let ends_here = |open: &Open| {
                    matches!(open.kind, Kind::Quote | Kind::String { is_long: false, .. })
                        || open.kind == Kind::Block && open.closer == ")"
                };
                let line_start = text[..at].rfind(['\n', '\r']).unwrap_or(0);
                let on_line = open.partition_point(|open| open.at <= line_start);
                open.truncate(open[on_line..].iter().position(ends_here).map_or(open.len(), |first| on_line + first));
                string = string.filter(|&string| string < open.len());
            }
            '{' if top == Some(Kind::Quote) && rest.starts_with("{{") => length = 2,
            _ if open
                .last()
                .is_some_and(|open| open.closer.starts_with(letter) && !matches!(open.kind, Kind::String { .. })) =>
            {
                _ = open.pop();
            }
            '{' => opened = Some((if in_code { Kind::Bracket } else { Kind::Block }, "}".to_owned())),
            _ if top == Some(Kind::Quote) => {}
            '/' | ';' if rest.starts_with("//") || letter == ';' && is_xlml && !in_code => {
                let line = &rest[..rest.find(['\n', '\r']).unwrap_or(rest.len())];
                length = string.and_then(|string| line.find(open[string].closer.trim_start())).unwrap_or(line.len());
                (length < rest.len()).then_some(())?;
            }
            '/' if rest.starts_with("/*") && string.is_none() => length = rest[2..].find("*/")? + 4,
            '\'' | '"' if in_code => opened = Some((Kind::Quote, letter.to_string())),
            '(' | '[' if in_code => opened = Some((Kind::Bracket, if letter == '(' { ")" } else { "]" }.to_owned())),
            '(' if is_xlml => opened = Some((Kind::Block, ")".to_owned())),
            '#' if is_xlml && !in_code && rest.starts_with("##") => {
                length = 2;
                opened = Some((Kind::String { escapes: false, is_long: true }, " ##".to_owned()));
            }
            '"' if !in_code => {
                let hashes = &text[text[..at].trim_end_matches('#').len()..at];
                let (hashes, is_long) = (if is_xlml { "" } else { hashes }, !is_xlml && rest.starts_with("\"\"\""));
                let closer = format!("{}{hashes}", if is_long { "\n\"\"\"" } else { "\"" });
                length = if is_long { 3 } else { 1 };
                opened = Some((Kind::String { escapes: hashes.is_empty(), is_long }, closer));
            }
            _ => {}
        }
        at += length;
        if let Some((kind, closer)) = opened {
            string = string.or(matches!(kind, Kind::String { .. }).then_some(open.len()));
            open.push(Open { kind, at, closer });
        }
    }
    Some(open)
}
