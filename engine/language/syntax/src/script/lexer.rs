use std::ops::Range;

use crate::Number;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Word,
    Symbol,
    Int(i128),
    Float(f64),
    StringStart,
    Text(String),
    /// The `{` of a value inside a string.
    ValueStart,
    Format,
    ValueEnd,
    StringEnd,
    Newline,
    Mistake(Box<Mistake>),
    End,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Mistake {
    pub message: String,
    pub help: Hint,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Hint {
    Say(&'static str),
    Write(String),
}

const SYMBOLS: &[&str] = &[
    "..=", "<<=", ">>=", "??=", "===", "!==", "==", "!=", "<=", ">=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=",
    "->", "=>", "..", "??", "?.", "<<", ">>", "&&", "||", "++", "**", "::", "+", "-", "*", "/", "%", "&", "|", "^",
    "~", "<", ">", "=", "!", "?", ".", ",", ":", ";", "(", ")", "[", "]", "{", "}",
];

pub(super) fn tokens(source: &str) -> Vec<(Token, Range<usize>)> {
    let mut lexer = Lexer { source, at: 0, tokens: Vec::new(), strings: Vec::new() };
    while lexer.at < source.len() {
        lexer.token();
    }
    lexer.abandon_strings();
    lexer.tokens.push((Token::End, source.len()..source.len()));
    lexer.tokens
}

struct Lexer<'s> {
    source: &'s str,
    at: usize,
    tokens: Vec<(Token, Range<usize>)>,
    /// The strings whose `{values}` are being read.
    strings: Vec<OpenString>,
}

struct OpenString {
    quote: char,
    first_token: usize,
    start: usize,
    /// Brackets that are open in the current value.
    brackets: usize,
}

impl<'s> Lexer<'s> {
    fn rest(&self) -> &'s str {
        &self.source[self.at..]
    }

    fn length_while(&self, wanted: impl Fn(char) -> bool) -> usize {
        self.rest().find(|letter| !wanted(letter)).unwrap_or(self.rest().len())
    }

    fn push(&mut self, token: Token, length: usize) {
        self.tokens.push((token, self.at..self.at + length));
        self.at += length;
    }

    fn mistake(&mut self, length: usize, message: impl Into<String>, help: Hint) {
        self.push(Token::Mistake(Box::new(Mistake { message: message.into(), help })), length);
    }

    /// Turns all since the start of the outermost open string into one mistake.
    fn abandon_strings(&mut self) {
        let Some(outermost) = self.strings.drain(..).next() else { return };
        let in_value = self.tokens.drain(outermost.first_token..).fold(0, |open, (token, _)| match token {
            Token::ValueStart => open + 1,
            Token::ValueEnd => open - 1,
            _ => open,
        }) > 0;
        let length = self.at - outermost.start;
        self.at = outermost.start;
        if in_value {
            self.mistake(length, "a `{` in this string is never closed", Hint::Say("write `{{` for a plain brace"));
        } else {
            self.mistake(length, "this string is never closed", Hint::Say("end it with the quote that began it"));
        }
    }

    fn token(&mut self) {
        let rest = self.rest();
        let Some(first) = rest.chars().next() else { return };
        let in_value = self.strings.last().is_some_and(|string| string.brackets == 0);
        match first {
            '\n' | '\r' => {
                self.abandon_strings();
                self.push(Token::Newline, 1);
            }
            _ if first.is_whitespace() => self.at += first.len_utf8(),
            _ if rest.starts_with("//") => self.at += self.length_while(|letter| !matches!(letter, '\n' | '\r')),
            _ if rest.starts_with("/*") => match rest[2..].find("*/") {
                Some(length) => self.at += length + 4,
                None => self.mistake(rest.len(), "this comment is never closed", Hint::Say("end it with `*/`")),
            },
            '\'' | '"' => {
                self.strings.push(OpenString {
                    quote: first,
                    first_token: self.tokens.len(),
                    start: self.at,
                    brackets: 0,
                });
                self.push(Token::StringStart, 1);
                self.string_text(first);
            }
            ':' if in_value => {
                self.push(Token::Format, self.length_while(|letter| !matches!(letter, '}' | '\n' | '\r')));
            }
            '}' if in_value => {
                self.push(Token::ValueEnd, 1);
                if let Some(string) = self.strings.last() {
                    self.string_text(string.quote);
                }
            }
            '0'..='9' if self.source[..self.at].ends_with('.') && !self.source[..self.at].ends_with("..") => {
                self.push(Token::Word, self.length_while(|letter| letter.is_ascii_digit()));
            }
            '0'..='9' => self.number(),
            '.' if rest[1..].starts_with(|letter: char| letter.is_ascii_digit()) && !self.follows_a_value() => {
                let length = 1 + rest[1..].bytes().take_while(u8::is_ascii_digit).count();
                self.mistake(length, "a number starts with a digit", Hint::Write(format!("0{}", &rest[..length])));
            }
            _ if first.is_alphabetic() || first == '_' => {
                self.push(Token::Word, word_length(rest));
            }
            _ => match SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
                Some(symbol) => {
                    if let Some(string) = self.strings.last_mut() {
                        string.brackets += usize::from(matches!(first, '(' | '[' | '{'));
                        string.brackets = string.brackets.saturating_sub(usize::from(matches!(first, ')' | ']' | '}')));
                    }
                    self.push(Token::Symbol, symbol.len());
                }
                None => self.stranger(first),
            },
        }
    }

    /// Whether a `.0` here is a tuple's item.
    fn follows_a_value(&self) -> bool {
        self.tokens.last().is_some_and(|(token, range)| {
            range.end == self.at && (*token == Token::Word || matches!(&self.source[range.clone()], ")" | "]"))
        })
    }

    fn stranger(&mut self, first: char) {
        let rest = self.rest();
        let is_curly = |letter| matches!(letter, '‘' | '’' | '“' | '”' | '„' | '`');
        if let Some(word) = ["#true", "#false", "#null"].into_iter().find(|word| rest.starts_with(word)) {
            let meant = word[1..].replace("null", "none");
            self.mistake(word.len(), format!("`{word}` is KDL, and this is script"), Hint::Write(meant));
        } else if first == '#' {
            let length = self.length_while(|letter| !matches!(letter, '\n' | '\r'));
            self.mistake(
                length,
                "`#` means nothing in a script",
                Hint::Say("comments start with `//`, and colours are `color(1, 0.5, 0)`"),
            );
        } else if matches!(first, '−' | '–') {
            self.mistake(first.len_utf8(), "this is a typographer's dash", Hint::Write("-".to_owned()));
        } else if is_curly(first) {
            let inner = &rest[first.len_utf8()..];
            let end = inner.char_indices().find(|&(_, letter)| is_curly(letter) || letter == '\n');
            let (length, help) = match end.filter(|&(_, letter)| letter != '\n') {
                Some((at, closer)) => (at + closer.len_utf8(), Hint::Write(format!("'{}'", &inner[..at]))),
                None => (0, Hint::Say("write `'`")),
            };
            self.mistake(first.len_utf8() + length, "strings need straight quotes", help);
        } else {
            self.mistake(first.len_utf8(), format!("`{first}` means nothing in a script"), Hint::Say("remove it"));
        }
    }

    fn number(&mut self) {
        let bytes = self.rest().as_bytes();
        let digit_at = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_digit);
        let mut length = 0;
        while let Some(&byte) = bytes.get(length) {
            let in_exponent =
                matches!(byte, b'+' | b'-') && matches!(bytes[length - 1], b'e' | b'E') && !bytes.starts_with(b"0x");
            if !(byte.is_ascii_alphanumeric() || byte == b'_' || (byte == b'.' || in_exponent) && digit_at(length + 1))
            {
                break;
            }
            length += 1;
        }
        let written = &self.rest()[..length];
        match Number::from_kdl(written) {
            // Sixteen hex digits spell a bit pattern.
            Some(Number::Int(value)) if written.starts_with("0x") && value >> 64 == 0 => {
                self.push(Token::Int((value as i64).into()), length);
            }
            Some(Number::Int(value)) => self.push(Token::Int(value), length),
            Some(Number::Float(value)) if value.is_finite() => self.push(Token::Float(value), length),
            _ => {
                self.mistake(
                    length,
                    "this is not a number",
                    Hint::Say("numbers look like `3`, `2.5`, `1e6` or `0xff`"),
                );
            }
        }
    }

    /// Reads a string's text up to its end or its next `{value}`.
    fn string_text(&mut self, quote: char) {
        let (start, mut text) = (self.at, String::new());
        while let Some(letter) = self.rest().chars().next().filter(|letter| !matches!(letter, '\n' | '\r')) {
            let doubled = self.rest().starts_with("{{") || self.rest().starts_with("}}");
            if letter == quote || letter == '{' && !doubled {
                self.tokens.push((Token::Text(text), start..self.at));
                if letter == quote {
                    self.strings.pop();
                }
                return self.push(if letter == quote { Token::StringEnd } else { Token::ValueStart }, 1);
            }
            if letter == '\\' {
                text.extend(self.escape());
            } else {
                text.push(letter);
                self.at += letter.len_utf8() + usize::from(doubled);
            }
        }
        self.abandon_strings();
    }

    fn escape(&mut self) -> Option<char> {
        let after = &self.rest()[1..];
        let (letter, length) = match after.chars().next() {
            Some('n') => (Some('\n'), 1),
            Some('r') => (Some('\r'), 1),
            Some('t') => (Some('\t'), 1),
            Some(letter @ ('\\' | '\'' | '"')) => (Some(letter), 1),
            Some('u') if after[1..].starts_with('{') => {
                let digits = after[2..].bytes().take_while(u8::is_ascii_hexdigit).count();
                let closed = after[2 + digits..].starts_with('}');
                let code = u32::from_str_radix(&after[2..2 + digits], 16).ok().filter(|_| closed);
                (code.and_then(char::from_u32), 2 + digits + usize::from(closed))
            }
            _ => (None, 0),
        };
        match letter {
            Some(_) => self.at += 1 + length,
            None => self.mistake(1 + length, "this escape is unknown", Hint::Say("write `\\\\` for a backslash")),
        }
        letter
    }
}

/// A library's name and `::` are part of the word that follows them.
fn word_length(text: &str) -> usize {
    let plain = |text: &str| text.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(text.len());
    let first = plain(text);
    let second = text[first..].strip_prefix("::").filter(|rest| rest.starts_with(char::is_alphabetic));
    second.map_or(first, |rest| first + 2 + plain(rest))
}
