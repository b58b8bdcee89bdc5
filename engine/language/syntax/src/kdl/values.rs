//! Words, numbers and keywords, with hints for what people write in their place.

use kdl::KdlValue;
use lindwurm_base::words::shortened;

use super::Parser;
use super::chars::{is_forbidden, is_newline, is_space, is_word};
use crate::tree::ScalarData;
use crate::{Form, Number};

impl Parser<'_> {
    /// Reads one value, or reports why there is none. It consumes something unless the node ends here.
    pub(super) fn value(&mut self) -> Option<ScalarData> {
        let start = self.at;
        if self.at_node_end() || self.peek() == Some('{') {
            let span = self.since(start);
            self.builder.error(span, "a value is missing here");
            return None;
        }
        if self.rest().trim_start_matches('#').starts_with('"') {
            return Some(self.string());
        }
        self.eat("#");
        self.eat_while(is_word);
        if self.at == start || self.word_runs_on() {
            return Some(self.unquoted_text(start));
        }
        let (word, span) = (&self.source[start..self.at], self.since(start));
        let (text, form) = match word {
            "#true" | "#false" => (&word[1..], Form::Bool),
            "#null" => (&word[1..], Form::Null),
            "#inf" | "#-inf" | "#nan" => (word, Form::Number),
            "true" | "false" | "null" | "inf" | "-inf" | "nan" => {
                self.builder.error(span, format!("in KDL, `{word}` needs a `#` before it")).rewrite(format!("#{word}"));
                (word, Form::Bare)
            }
            _ if word.starts_with('#') => {
                self.unknown_keyword(start);
                (word, Form::Bare)
            }
            _ if starts_like_a_number(word) => {
                if Number::from_kdl(word).is_none() {
                    self.bad_number(start);
                }
                (word, Form::Number)
            }
            _ => (word, Form::Bare),
        };
        Some(self.builder.scalar(text, span, form))
    }

    fn word_runs_on(&self) -> bool {
        let mut next = self.rest().chars();
        match next.next() {
            Some('/') => !matches!(next.next(), Some('/' | '*' | '-')),
            Some('\\') => next.next().is_some_and(|after| is_word(after) || after == '\\'),
            letter => matches!(letter, Some('#' | '[' | ']' | '(')),
        }
    }

    /// Text with characters that a bare word cannot have.
    fn unquoted_text(&mut self, start: usize) -> ScalarData {
        self.eat_while(|letter| !(is_space(letter) || is_newline(letter) || matches!(letter, ';' | '{' | '}')));
        let (text, span) = (&self.source[start..self.at], self.since(start));
        let odd = text.chars().find(|&letter| !is_word(letter)).unwrap_or(' ');
        match odd {
            '/' | '\\' if text.len() > 1 => {
                let quoted = format!("\"{}\"", text.replace('\\', "/"));
                self.builder.error(span, format!("a path with `{odd}` needs quotes")).rewrite(quoted);
            }
            '[' | ']' => {
                self.builder
                    .error(span, "KDL has no `[lists]`")
                    .help("write the values with spaces between them: `1 2 3`");
            }
            '=' => {
                self.builder
                    .error(span, "this `=` has no name before it")
                    .help("a field's value follows its name: `speed 4`");
            }
            '(' if text.contains("(\"") => {
                self.builder.error(span, "this is XLML, in a KDL file").help("give the file the extension `.xlml`");
                self.builder.document.garbled = true;
            }
            _ => {
                self.builder.error(span, format!("text with `{odd}` needs quotes")).help("put `\"` around it");
            }
        }
        self.builder.scalar(text, span, Form::Bare)
    }

    fn unknown_keyword(&mut self, start: usize) {
        let (word, span) = (&self.source[start..self.at], self.since(start));
        if matches!(word.len(), 4 | 5 | 7 | 9) && word[1..].chars().all(|digit| digit.is_ascii_hexdigit()) {
            self.builder.error(span, "a colour with `#` needs quotes").rewrite(format!("\"{word}\""));
        } else if word == "#" {
            let after = self.at;
            self.eat_while(|letter| !is_newline(letter));
            let rest = &self.source[after..self.at];
            let error = self.builder.error(span, "comments in KDL start with `//`");
            // It may as well be a character of a legend, with its classes.
            if rest.contains(['{', '}']) || rest.split_whitespace().all(|word| word.starts_with(char::is_uppercase)) {
                error.help("write `//` for a comment, or `\"#\"` for the character");
            } else {
                error.rewrite("//");
            }
        } else {
            let error = self.builder.error(span, format!("KDL has no keyword `{}`", shortened(word)));
            error.suggest_or_list(word, ["#true", "#false", "#null"]);
        }
    }

    fn bad_number(&mut self, start: usize) {
        let (word, span) = (&self.source[start..self.at], self.since(start));
        let error = self.builder.error(span, format!("`{}` is not a number", shortened(word)));
        let guesses = [
            word.trim_end_matches(',').to_owned(),
            word.replacen(',', ".", 1),
            word.replacen('.', "0.", usize::from(word.trim_start_matches(['+', '-']).starts_with('.'))),
            format!("{word}0"),
            word.trim_end_matches('f').to_owned(),
        ];
        let is_thousands = word.rsplit_once(',').is_some_and(|(whole, end)| end.len() == 3 && whole != "0");
        match guesses.into_iter().find(|guess| Number::from_kdl(guess).is_some()) {
            Some(guess) if is_thousands => error.help(format!("write `{guess}` or `{}`", word.replace(',', ""))),
            Some(guess) if !word.ends_with(['e', 'E', 'x', 'o', 'b']) => error.rewrite(guess),
            _ => error.help("numbers have no units or commas; text that starts with a digit needs quotes"),
        };
    }
}

fn starts_like_a_number(word: &str) -> bool {
    let unsigned = word.strip_prefix(['+', '-']).unwrap_or(word);
    unsigned.strip_prefix('.').unwrap_or(unsigned).starts_with(|letter: char| letter.is_ascii_digit())
}

/// A string as KDL writes it: bare if it can be.
pub fn spell(text: &str) -> String {
    let unwritable = |letter: char| is_forbidden(letter) || is_newline(letter);
    let mut spelt = KdlValue::String(text.to_owned()).to_string();
    if !spelt.starts_with('"') && (starts_like_a_number(text) || text.contains(unwritable)) {
        spelt = format!("\"{spelt}\"");
    }
    spelt.chars().map(|c| if unwritable(c) { format!("\\u{{{:x}}}", c as u32) } else { c.to_string() }).collect()
}
