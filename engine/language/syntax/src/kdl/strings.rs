//! Quoted, raw and multi-line strings.

use lindwurm_base::{Code, Span};

use super::Parser;
use super::chars::{is_newline, is_space};
use crate::blocks::likely_string_end;
use crate::text::Cooked;
use crate::tree::ScalarData;

/// A character of a multi-line string. Only those written literally can be indentation.
struct Letter {
    value: char,
    source: usize,
    literal: bool,
}

impl Letter {
    fn is_blank(&self) -> bool {
        self.literal && is_space(self.value)
    }
}

impl Parser<'_> {
    pub(super) fn string(&mut self) -> ScalarData {
        let start = self.at;
        let hashes = self.eat_while(|letter| letter == '#');
        let cooked = if self.eat("\"\"\"") {
            self.multi_line(start, hashes)
        } else {
            self.at += 1;
            self.single_line(start, hashes)
        };
        let span = self.since(start);
        self.builder.string(&cooked, span)
    }

    fn eat_closer(&mut self, quotes: &str, hashes: &str) -> bool {
        let found = self.rest().strip_prefix(quotes).is_some_and(|rest| rest.starts_with(hashes));
        self.at += if found { quotes.len() + hashes.len() } else { 0 };
        found
    }

    fn single_line(&mut self, start: usize, hashes: &str) -> Cooked {
        let (mut cooked, content) = (Cooked::default(), self.at);
        loop {
            let from = self.at;
            cooked.push(self.eat_while(|letter| !matches!(letter, '"' | '\\') && !is_newline(letter)), from);
            if self.eat_closer("\"", hashes) {
                return cooked;
            }
            let from = self.at;
            match self.peek() {
                Some('\\') if hashes.is_empty() => {
                    if let Some(letter) = self.escape() {
                        cooked.push_char(letter, from);
                    }
                }
                Some(letter @ ('"' | '\\')) => {
                    cooked.push_char(letter, from);
                    self.at += 1;
                }
                _ => break,
            }
        }
        let line = &self.source[content..self.at];
        if line.trim().is_empty() {
            let span = self.since(start);
            self.builder
                .give_up(Code::Syntax, span, "this string is never closed on its line")
                .help("text of several lines goes between `\"\"\"` lines");
            return cooked;
        }
        let curly = line.find(['”', '“']);
        self.at = content + curly.map_or_else(|| likely_string_end(line), |at| at + '”'.len_utf8());
        let span = self.since(start);
        let error = self.builder.error(span, "this string is never closed");
        match curly {
            Some(at) => {
                error.help("end it with a straight `\"`, not a curly one").edit(Span::new(content + at, self.at), "\"")
            }
            None => error.help(format!("end it with `\"{hashes}`; text of several lines goes between `\"\"\"` lines")),
        };
        cooked
    }

    /// Reads an escape. One of white space gives nothing.
    fn escape(&mut self) -> Option<char> {
        let start = self.at;
        self.at += 1;
        if !self.eat_while(|letter| is_space(letter) || is_newline(letter)).is_empty() {
            return None;
        }
        let letter = self.peek()?;
        self.at += letter.len_utf8();
        let meant = match letter {
            '"' | '\\' => Some(letter),
            'b' => Some('\u{8}'),
            'f' => Some('\u{c}'),
            'n' => Some('\n'),
            'r' => Some('\r'),
            't' => Some('\t'),
            's' => Some(' '),
            'u' if self.eat("{") => {
                let digits = self.eat_while(|digit| digit.is_ascii_hexdigit());
                let well_formed = self.eat("}") && digits.len() <= 6;
                u32::from_str_radix(digits, 16).ok().filter(|_| well_formed).and_then(char::from_u32)
            }
            _ => None,
        };
        if meant.is_none() {
            let span = self.since(start);
            self.builder.error(span, format!("KDL has no escape `{}`", &self.source[span.range()])).help(
                "write `\\\\` for a backslash, `/` in a path, and code with backslashes between `#\"\"\"` and `\"\"\"#`",
            );
        }
        meant
    }

    fn multi_line(&mut self, start: usize, hashes: &str) -> Cooked {
        let opener = self.since(start);
        let well_opened = self.eat_newline();
        let mut lines = vec![(Vec::new(), 0)];
        while !self.eat_closer("\"\"\"", hashes) {
            let source = self.at;
            let Some(value) = self.peek() else {
                self.builder
                    .give_up(Code::Syntax, opener, "this string is never closed")
                    .help(format!("end it with `\"\"\"{hashes}` on a line of its own"));
                return Cooked::default();
            };
            let last = lines.len() - 1;
            if self.eat_newline() {
                lines[last].1 = source;
                lines.push((Vec::new(), 0));
            } else if value == '\\' && hashes.is_empty() {
                lines[last].0.extend(self.escape().map(|value| Letter { value, source, literal: false }));
            } else {
                lines[last].0.push(Letter { value, source, literal: true });
                self.at += value.len_utf8();
            }
        }
        let closer = Span::new(self.at - 3 - hashes.len(), self.at);
        let (indentation, _) = lines.pop().unwrap_or_default();
        if !well_opened {
            self.builder
                .error(opener, "nothing may follow `\"\"\"` on its line")
                .help("start the text on the next line");
        } else if indentation.last().is_some_and(Letter::is_blank)
            && !indentation.iter().all(Letter::is_blank)
            && self.peek().is_some_and(is_newline)
        {
            // What would close it looks like the start of another.
            self.builder
                .give_up(Code::Syntax, opener, "this string is never closed")
                .help(format!("end it with `\"\"\"{hashes}` on a line of its own"));
        } else if !indentation.iter().all(Letter::is_blank) {
            self.builder
                .error(closer, "a closing `\"\"\"` must be the first thing on its line")
                .help("put it on the next line");
        } else {
            return self.dedented(&lines, &indentation);
        }
        Cooked::default()
    }

    fn dedented(&mut self, lines: &[(Vec<Letter>, usize)], indentation: &[Letter]) -> Cooked {
        let mut cooked = Cooked::default();
        for (number, (line, newline)) in lines.iter().enumerate() {
            if let Some(first) = line.iter().find(|letter| !letter.is_blank()) {
                let shared = line.iter().zip(indentation).take_while(|(a, b)| a.literal && a.value == b.value).count();
                if shared < indentation.len() {
                    self.builder
                        .error(Span::new(first.source, *newline), "this line is not indented like the closing `\"\"\"`")
                        .help("each line must start with the same spaces or tabs as that one");
                    return cooked;
                }
                for letter in &line[shared..] {
                    cooked.push_char(letter.value, letter.source);
                }
            }
            if number + 1 < lines.len() {
                cooked.push("\n", *newline);
            }
        }
        cooked
    }
}
