//! A line that is spoken or chosen: its text, the values in it, its condition and its hashtags.

use lindwurm_base::Code;
use lindwurm_base::rich::{Tag, written_tags};
use lindwurm_base::words::shortened;

use super::expression::quoted_length;
use super::{Translator, literal};

/// Yarn's own tags, which give text.
const REPLACING_TAGS: [&str; 5] = ["select", "plural", "ordinal", "nomarkup", "/nomarkup"];

pub(super) struct Line<'t> {
    pub written: &'t str,
    /// With `{0}` and so on for the values. A `\` stays before what would otherwise mean something when it is shown.
    pub template: String,
    values: Vec<&'t str>,
    /// What stands between its `<<` and `>>`.
    pub condition: Option<&'t str>,
    tags: Vec<&'t str>,
}

impl Line<'_> {
    pub fn identity(&self) -> &str {
        if self.written.contains("#line:") { self.written } else { &self.template }
    }
}

/// Splits a text at the first `end` that stands in no string.
pub(super) fn split_at_end<'t>(text: &'t str, end: &str) -> Option<(&'t str, &'t str)> {
    let mut at = 0;
    while !text[at..].starts_with(end) {
        let first = text[at..].chars().next()?;
        at += if first == '"' { quoted_length(&text[at..]) } else { first.len_utf8() };
    }
    Some((text[..at].trim(), &text[at + end.len()..]))
}

impl<'t> Translator<'t> {
    pub(super) fn line(&mut self, written: &'t str) -> Line<'t> {
        let mut line = Line { written, template: String::new(), values: Vec::new(), condition: None, tags: Vec::new() };
        let mut rest = written;
        if written.starts_with("[[") && written.contains("]]") {
            self.report(Code::Syntax, written, "this is a choice or a jump of Yarn Spinner 1")
                .help("write `-> The choice`, and indented under it `<<jump Title>>`");
        }
        while let Some(first) =
            rest.chars().next().filter(|_| !["//", "#", "<<"].iter().any(|end| rest.starts_with(end)))
        {
            let (own, after) = rest.split_at(first.len_utf8());
            rest = after;
            match (first, after.chars().next()) {
                ('\\', Some(next)) => {
                    line.template.extend(Some('\\').filter(|_| !"#<>/".contains(next)).into_iter().chain([next]));
                    rest = &after[next.len_utf8()..];
                }
                ('{', _) if let Some((value, after)) = split_at_end(after, "}") => {
                    line.template += &format!("{{{}}}", line.values.len());
                    line.values.push(value);
                    rest = after;
                }
                ('{', _) => {
                    self.report(Code::Syntax, own, "this `{` has no `}`").help("write `\\{` for a plain brace");
                    rest = &after[after.len()..];
                }
                _ => line.template.push(first),
            }
        }
        line.template.truncate(line.template.trim_end().len());
        self.line_end(rest, &mut line);
        self.check_tags(&line);
        line
    }

    fn line_end(&mut self, mut rest: &'t str, line: &mut Line<'t>) {
        while !rest.is_empty() && !rest.starts_with("//") {
            if let Some(tag) = rest.strip_prefix('#') {
                let tag =
                    tag.split(|letter: char| letter.is_whitespace() || "#<".contains(letter)).next().unwrap_or(tag);
                line.tags.push(tag);
                rest = &rest[1 + tag.len()..];
            } else if let Some((inside, after)) = rest.strip_prefix("<<").and_then(|rest| split_at_end(rest, ">>"))
                && matches!(super::body::first_word(inside).0, "if" | "once")
                && line.condition.replace(inside).is_none()
            {
                rest = after;
            } else {
                self.report(Code::Syntax, rest, "only one `<<if …>>` or `<<once>>`, and hashtags, may end a line")
                    .help("put a command on a line of its own, and write `\\#` or `\\<` for a plain one");
                return;
            }
            rest = rest.trim_start();
        }
    }

    fn check_tags(&mut self, line: &Line<'t>) {
        let template = line.template.replace("\\\\", "").replace("\\[", "");
        let tags = written_tags(&template).filter_map(|(_, inside)| inside).take_while(|&inside| inside != "nomarkup");
        let is_own =
            |inside: &&str| inside.split_whitespace().next().is_some_and(|name| REPLACING_TAGS.contains(&name));
        let mut judged = tags.filter(|inside| !is_own(inside) && !inside.starts_with('/') && !inside.contains('{'));
        if let Some(why) = judged.find_map(|inside| Tag::read(inside).err()) {
            self.report(Code::BadTag, line.written, why)
                .help("it is left out when the line is shown; write `\\[` for a plain bracket");
        }
    }

    /// Writes a `DialogueLine`. One with an id is a choice.
    pub(super) fn write_line(&mut self, line: &Line<'t>, choice: Option<&str>) {
        let own_key = line.tags.iter().copied().find(|tag| tag.starts_with("line:"));
        if let Some(tag) = own_key
            && let Some(first) = self.line_tags.insert(tag, self.span(tag)).map(|span| self.anchor.at(span))
        {
            self.report(Code::DuplicateValue, tag, format!("the tag `#{}` is given twice", shortened(tag)))
                .label(first, "first given here");
        }
        let shadowed = line.tags.iter().find_map(|tag| Some(format!("line:{}", tag.strip_prefix("shadow:")?)));
        let key = own_key.or(shadowed.as_deref()).unwrap_or(&line.template);
        self.open("builtin.dialogue_line(", line.written);
        self.write(&literal(key), line.written);
        self.open(", ", line.written);
        self.write(&literal(&line.template), line.written);
        self.open(", [", line.written);
        for &value in &line.values {
            self.open("builtin.engine_spoken(", value);
            self.expression(value);
            self.close("), ", value);
        }
        let tags: Vec<_> = line.tags.iter().filter(|&&tag| Some(tag) != own_key).map(|tag| literal(tag)).collect();
        self.close(&format!("], [{}], {}, ", tags.join(", "), choice.unwrap_or("''")), line.written);
        match line.condition.zip(choice) {
            Some((condition, id)) => _ = self.condition(condition, id),
            None => self.close("true", line.written),
        }
        self.close("), ", line.written);
    }
}
