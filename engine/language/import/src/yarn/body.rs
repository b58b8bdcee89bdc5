//! A node's lines, choices and commands.

use lindwurm_base::Code;
use lindwurm_base::words::{shortened, snake_case};

use super::expression::{is_number, quoted_length, tokens, unquoted};
use super::line::{Line, split_at_end};
use super::{Node, Row, Translator, function_of, is_name, literal};

const DEEPEST: usize = 32;

pub(super) fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) =
        text.split_at(text.find(|it: char| !it.is_alphanumeric() && !"_.".contains(it)).unwrap_or(text.len()));
    (word, rest.trim())
}

/// The command of a row that is one: its word, and the rest.
pub(super) fn command_of<'t>(row: &Row<'t>) -> Option<(&'t str, &'t str)> {
    Some(first_word(split_at_end(row.text.strip_prefix("<<")?, ">>")?.0))
}

/// Where in a node the translation is.
#[derive(Clone, Copy)]
struct Within<'n, 't> {
    node: &'n Node<'t>,
    depth: usize,
    /// The title, the choice or the condition that the block is under.
    head: &'t str,
}

impl<'t> Within<'_, 't> {
    fn under(self, head: &'t str) -> Self {
        Self { depth: self.depth + 1, head, ..self }
    }

    /// What counts the visit.
    fn leaving(self) -> String {
        if self.node.counts_visits {
            format!("talk.count_visit({}); ", literal(self.node.title))
        } else {
            String::new()
        }
    }
}

/// Takes the rows that each begin with a mark, and those that are indented under them.
fn take_group<'r, 't>(rows: &mut &'r [Row<'t>], mark: &str) -> Vec<(&'t str, &'r [Row<'t>])> {
    let mut group: Vec<(&str, &[Row])> = Vec::new();
    while let Some((head, rest)) = rows.split_first()
        && let Some(text) = head.text.strip_prefix(mark)
        && (group.is_empty() || !head.follows_a_blank)
    {
        let body;
        (body, *rows) = rest.split_at(rest.iter().take_while(|row| row.indent > head.indent).count());
        group.push((text.trim_start(), body));
    }
    group
}

impl<'t> Translator<'t> {
    pub(super) fn body(&mut self, node: &Node<'t>) {
        let within = Within { node, depth: 0, head: node.title };
        self.whole_block(&node.rows, within);
        self.close(&within.leaving(), node.rows.last().map_or(node.title, |row| row.text));
    }

    fn whole_block(&mut self, mut rows: &[Row<'t>], within: Within<'_, 't>) {
        while let Some((word, _)) = self.block(&mut rows, within) {
            self.report(Code::Syntax, word, format!("this `<<{word}>>` belongs to nothing that has begun here"))
                .help("within a choice, an `<<if>>` must begin and end at the choice's indentation or deeper");
        }
    }

    /// Shows nothing. A conversation whose line an edit has cut goes on with the `show` after that, so one stands
    /// before all that is not a line.
    fn foothold(&mut self, name: &str, piece: &'t str) {
        let nothing = format!("builtin.DialogueLine('', '', [], [], {}, false)", literal(name));
        self.open(&format!("await talk.show(|| [{nothing}])\n"), piece);
    }

    /// Goes on until the rows end, or up to a command that ends a block, which it gives.
    fn block(&mut self, rows: &mut &[Row<'t>], within: Within<'_, 't>) -> Option<(&'t str, &'t str)> {
        let end = format!("end of {}", within.head);
        let mut last = within.head;
        while let Some(&row) = rows.first() {
            last = row.text;
            if within.depth > DEEPEST {
                self.report(Code::TooLarge, row.text, format!("choices and conditions nest {DEEPEST} deep at most"));
                *rows = &[];
            } else if row.text.starts_with("->") {
                self.choices(None, rows, within);
            } else if row.text.starts_with("=>") {
                self.foothold(row.text, row.text);
                self.line_group(rows, within);
            } else if let Some(inside) = row.text.strip_prefix("<<") {
                *rows = &rows[1..];
                let Some((inside, after)) = split_at_end(inside, ">>") else {
                    self.report(Code::Syntax, row.text, "this command has no `>>`");
                    continue;
                };
                if !after.trim().is_empty() && !["//", "#"].iter().any(|mark| after.trim().starts_with(mark)) {
                    self.report(Code::Syntax, after.trim(), "this follows a command")
                        .help("put it on a line of its own");
                }
                let is_an_end = ["elseif", "else", "endif", "endonce"].contains(&first_word(inside).0);
                if first_word(inside).0 != "declare" {
                    self.foothold(if is_an_end { &end } else { inside }, row.text);
                }
                match first_word(inside) {
                    end if is_an_end => return Some(end),
                    (word @ ("if" | "once"), _) => self.branches(word, inside, rows, within),
                    (word, rest) => self.command(word, rest, inside, within),
                }
            } else {
                *rows = &rows[1..];
                let line = self.line(row.text);
                if line.condition.is_none() && rows.first().is_some_and(|next| next.text.starts_with("->")) {
                    self.choices(Some(&line), rows, within);
                } else {
                    self.spoken_line(&line, within);
                }
            }
        }
        self.foothold(&end, &last[last.floor_char_boundary(last.len().saturating_sub(1))..]);
        None
    }

    fn say(&mut self, line: &Line<'t>) {
        self.open("await talk.show(|| [", line.written);
        self.write_line(line, None);
        self.close("])\n", line.written);
    }

    fn spoken_line(&mut self, line: &Line<'t>, within: Within) {
        let Some(condition) = line.condition else { return self.say(line) };
        let id = self.id(within.node.title, line.identity());
        self.foothold(&line.template, line.written);
        self.begin_branch(condition, &id);
        self.say(line);
        self.close("}\n", line.written);
    }

    fn begin_branch(&mut self, condition: &'t str, id: &str) {
        self.open("if ", condition);
        self.condition(condition, id);
        self.close(" {\n", condition);
        self.count_if_once(Some(condition), id);
    }

    fn count_if_once(&mut self, condition: Option<&str>, id: &str) {
        if let Some(condition) = condition.filter(|condition| first_word(condition).0 == "once") {
            self.close(&format!("talk.count_visit({id})\n"), condition);
        }
    }

    fn branches(&mut self, word: &'t str, condition: &'t str, rows: &mut &[Row<'t>], within: Within<'_, 't>) {
        let id = if word == "once" {
            self.id(within.node.title, rows.first().map_or("", |row| row.text))
        } else {
            String::new()
        };
        self.begin_branch(condition, &id);
        let (mut has_else, mut head) = (false, condition);
        let last = loop {
            match self.block(rows, within.under(head)) {
                Some((own @ "elseif", test)) if !has_else => {
                    head = test;
                    self.open("} else ", own);
                    self.begin_branch(test, &id);
                }
                Some((own @ "else", "")) if !has_else => {
                    self.open("} else {\n", own);
                    has_else = true;
                    head = own;
                }
                Some((own, "")) if own.strip_prefix("end") == Some(word) => break own,
                Some((own, _)) => {
                    self.report(Code::Syntax, own, format!("expected `<<end{word}>>` here"))
                        .help("a further test is written `<<elseif …>>`");
                }
                None => {
                    self.report(Code::Syntax, word, format!("this `<<{word}>>` has no `<<end{word}>>`"));
                    break word;
                }
            }
        };
        self.close("}\n", last);
    }

    /// `prompt` is the line before them, which stays in sight.
    fn choices(&mut self, prompt: Option<&Line<'t>>, rows: &mut &[Row<'t>], within: Within<'_, 't>) {
        let group = take_group(rows, "->");
        let lines: Vec<_> = group.iter().map(|(text, _)| self.line(text)).collect();
        let ids: Vec<_> = lines.iter().map(|line| self.id(within.node.title, line.identity())).collect();
        self.open("match await talk.show(|| [", prompt.unwrap_or(&lines[0]).written);
        if let Some(prompt) = prompt {
            self.write_line(prompt, None);
        }
        for (line, id) in lines.iter().zip(&ids) {
            self.write_line(line, Some(id));
        }
        let last = lines[lines.len() - 1].written;
        self.close("]) {\n", last);
        for ((line, id), (_, body)) in lines.iter().zip(&ids).zip(&group) {
            self.open(&format!("{id} => {{\n"), line.written);
            self.count_if_once(line.condition, id);
            self.whole_block(body, within.under(line.written));
            self.close("}\n", body.last().map_or(line.written, |row| row.text));
        }
        self.close("_ => {}\n}\n", last);
    }

    fn line_group(&mut self, rows: &mut &[Row<'t>], within: Within<'_, 't>) {
        let group = take_group(rows, "=>");
        let lines: Vec<_> = group.iter().map(|(text, _)| self.line(text)).collect();
        let ids: Vec<_> = lines.iter().map(|line| self.id(within.node.title, line.identity())).collect();
        self.open("match talk.pick([", lines[0].written);
        for (line, id) in lines.iter().zip(&ids) {
            self.open(&format!("({id}, "), line.written);
            let terms = line.condition.map(|condition| self.condition(condition, id));
            self.close(&terms.map_or("true, 0), ".to_owned(), |terms| format!(", {terms}), ")), line.written);
        }
        let last = lines[lines.len() - 1].written;
        self.close("]) {\n", last);
        for ((line, id), (_, body)) in lines.iter().zip(&ids).zip(&group) {
            self.open(&format!("{id} => {{\n"), line.written);
            self.say(line);
            self.whole_block(body, within.under(line.written));
            self.close("}\n", body.last().map_or(line.written, |row| row.text));
        }
        self.close("_ => {}\n}\n", last);
    }

    fn command(&mut self, word: &'t str, rest: &'t str, whole: &'t str, within: Within) {
        let leaving = within.leaving();
        match word {
            "declare" | "enum" | "case" | "endenum" => {}
            "set" => self.assignment(rest, whole),
            "jump" | "detour" if rest.is_empty() => {
                _ = self.report(Code::Syntax, whole, format!("`{word}` needs a node's title"));
            }
            "jump" => {
                self.open("talk.jump(", whole);
                self.destination(rest);
                self.close(&format!("); {leaving}if talk.is_leaving {{ return }}\n"), whole);
            }
            "detour" => {
                self.open("await talk.detour(", whole);
                self.destination(rest);
                self.close(&format!("); if talk.is_leaving {{ {leaving}return }}\n"), whole);
            }
            "stop" => self.write("talk.is_leaving = true; if talk.is_leaving { return }\n", whole),
            "return" => self.write(&format!("{leaving}if not talk.is_leaving {{ return }}\n"), whole),
            "call" => {
                self.open("await ", whole);
                self.expression(rest);
                self.close("\n", whole);
            }
            _ if word.split('.').all(is_name) => self.own_command(word, rest, whole),
            _ => {
                self.report(Code::Syntax, whole, "a command begins with a function's name")
                    .help("write it as in `<<give_item sword 2>>`");
            }
        }
    }

    /// The name of the function that gives this file's node with a title.
    fn finder(&self) -> String {
        format!("title_among_{}", function_of(self.titles[0]))
    }

    pub(super) fn write_finder(&mut self) {
        let mut titles = self.titles.clone();
        titles.sort_unstable();
        titles.dedup();
        let arms: String =
            titles.iter().map(|title| format!("{} => {}\n", literal(title), function_of(title))).collect();
        let head = format!("fn {}(title: string) -> async fn(builtin.DialogueBox)", self.finder());
        self.open(
            &format!(
                "{head} {{ match title {{\n{arms}_ => builtin.fail('this file has no node with that title')\n}} }}"
            ),
            self.titles[0],
        );
        self.finish_item();
    }

    /// A title, or code that gives one of this file's.
    fn destination(&mut self, written: &'t str) {
        if let Some(value) = written.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
            self.open(&format!("{}(", self.finder()), written);
            self.expression(value);
            self.close(")", written);
            self.jumps_by_value = true;
        } else if is_name(written) {
            self.write(&function_of(written), written);
        } else {
            self.report(Code::Syntax, written, format!("`{}` is no node's title", shortened(written)));
            self.write("builtin.fail('')", written);
        }
    }

    fn assignment(&mut self, rest: &'t str, whole: &'t str) {
        let mut words = tokens(rest);
        let Some((variable, operator)) = words.next().zip(words.next()).filter(|(variable, operator)| {
            variable.starts_with('$') && ["to", "=", "+=", "-=", "*=", "/=", "%="].contains(operator)
        }) else {
            self.report(Code::Syntax, whole, "this sets nothing").help("write it as in `<<set $gold to 10>>`");
            return;
        };
        self.expression(variable);
        self.write(&format!(" {} ", if operator == "to" { "=" } else { operator }), operator);
        self.expression(rest[(self.span(operator).end - self.span(rest).start) as usize..].trim());
        self.close("\n", whole);
    }

    /// The checker waits only for a function that takes time, and reads each word as its parameter's type asks.
    fn own_command(&mut self, word: &'t str, mut rest: &'t str, whole: &'t str) {
        self.open("await ", word);
        self.write(&word.split('.').map(snake_case).collect::<Vec<_>>().join("."), word);
        self.close("(", word);
        while !rest.is_empty() {
            let length = match rest.strip_prefix('{').and_then(|rest| split_at_end(rest, "}")) {
                Some((_, after)) => rest.len() - after.len(),
                None if rest.starts_with('"') => quoted_length(rest),
                None => rest.find(char::is_whitespace).unwrap_or(rest.len()),
            };
            let argument = &rest[..length];
            match argument.strip_prefix('{').and_then(|inner| inner.strip_suffix('}')) {
                Some(value) => self.expression(value),
                None if argument.starts_with('$') => self.expression(argument),
                None if is_number(argument) || ["true", "false"].contains(&argument) => self.write(argument, argument),
                None => self.text_argument(argument),
            }
            self.close(", ", argument);
            rest = rest[length..].trim_start();
        }
        self.close(")\n", whole);
    }

    /// A word, or a text in quotes, with values in braces.
    fn text_argument(&mut self, argument: &'t str) {
        if !argument.contains('{') {
            return self.write(&literal(&unquoted(argument).unwrap_or(argument.to_owned())), argument);
        }
        let mut rest = argument.trim_matches('"');
        while let Some((before, (value, after))) =
            rest.split_once('{').and_then(|(before, rest)| Some((before, split_at_end(rest, "}")?)))
        {
            self.open(&format!("{} + builtin.engine_spoken(", literal(before)), before);
            self.expression(value);
            self.close(") + ", value);
            rest = after;
        }
        self.close(&literal(rest), argument);
    }
}
