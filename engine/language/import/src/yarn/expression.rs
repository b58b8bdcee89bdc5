//! Yarn's expressions. Its operators bind otherwise than script's, so each gets its parentheses.

use lindwurm_base::Code;
use lindwurm_base::words::{shortened, snake_case};

use super::{Translator, function_of, is_name, literal};

const MOST_TOKENS: usize = 120;

/// Spellings, the script for them, and how tightly they bind.
const OPERATORS: [(&[&str], &str, u8); 14] = [
    (&["and", "&&"], "and", 1),
    (&["or", "||"], "or", 1),
    (&["xor", "^"], "!=", 1),
    (&["==", "is", "eq"], "==", 2),
    (&["!=", "neq"], "!=", 2),
    (&["<", "lt"], "<", 3),
    (&["<=", "lte"], "<=", 3),
    (&[">", "gt"], ">", 3),
    (&[">=", "gte"], ">=", 3),
    (&["+"], "+", 4),
    (&["-"], "-", 4),
    (&["*"], "*", 5),
    (&["/"], "/", 5),
    (&["%"], "%", 5),
];
const PREFIX: u8 = 6;

/// The length of a string in quotes at a text's start, or of all the text if that has no end.
pub(super) fn quoted_length(text: &str) -> usize {
    let mut letters = text.char_indices().skip(1);
    while let Some((at, letter)) = letters.next() {
        match letter {
            '"' => return at + 1,
            '\\' => _ = letters.next(),
            _ => {}
        }
    }
    text.len()
}

pub(super) fn unquoted(token: &str) -> Option<String> {
    Some(token.strip_prefix('"')?.strip_suffix('"')?.replace("\\\\", "\0").replace("\\\"", "\"").replace('\0', "\\"))
}

pub(super) fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_start();
        let is_in_word = |letter: char| letter.is_alphanumeric() || "_.$".contains(letter);
        let length = match text.chars().next()? {
            '"' => quoted_length(text),
            first if is_in_word(first) => text.find(|letter| !is_in_word(letter)).unwrap_or(text.len()),
            _ if ["==", "!=", "<=", ">=", "&&", "||", "+=", "-=", "*=", "/=", "%="]
                .iter()
                .any(|it| text.starts_with(it)) =>
            {
                2
            }
            first => first.len_utf8(),
        };
        let token;
        (token, text) = text.split_at(length);
        Some(token)
    })
}

pub(super) fn is_number(token: &str) -> bool {
    let digits = token.strip_prefix('-').unwrap_or(token);
    digits.splitn(2, '.').all(|part| !part.is_empty() && part.bytes().all(|digit| digit.is_ascii_digit()))
}

/// Whether it is worked out by an operator that gives true or false.
pub(super) fn is_a_test(text: &str) -> bool {
    tokens(text)
        .any(|token| ["not", "!"].contains(&token) || OPERATORS.iter().any(|it| it.2 <= 3 && it.0.contains(&token)))
}

/// Script, in pieces that each stand for a token.
type Pieces<'t> = Vec<(String, &'t str)>;
/// The token at which an expression goes wrong, and what was to come there.
type Mistake<'t> = (Option<&'t str>, &'static str);

struct Parser<'a, 't> {
    tokens: &'a [&'t str],
    translator: &'a Translator<'t>,
}

impl<'t> Parser<'_, 't> {
    fn take(&mut self, wanted: &str) -> Option<&'t str> {
        self.tokens.first().filter(|&&token| token == wanted)?;
        self.tokens.split_off_first().copied()
    }

    fn binary(&mut self, least: u8) -> Result<Pieces<'t>, Mistake<'t>> {
        let mut left = self.operand()?;
        while let Some(&token) = self.tokens.first()
            && let Some(&(_, script, binding)) = OPERATORS.iter().find(|it| it.2 >= least && it.0.contains(&token))
        {
            self.take(token);
            left.push((format!(" {script} "), token));
            left.extend(self.binary(binding + 1)?);
            left = enclosed("(", left, ")");
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Pieces<'t>, Mistake<'t>> {
        let token = *self.tokens.split_off_first().ok_or((None, "a value"))?;
        let script =
            match token {
                "(" => {
                    let inner = self.binary(0)?;
                    return self.take(")").map(|_| inner).ok_or((self.tokens.first().copied(), "`)`"));
                }
                "-" => return Ok(enclosed("(-", self.binary(PREFIX)?, ")")),
                "!" | "not" => return Ok(enclosed("(not ", self.binary(PREFIX)?, ")")),
                "true" | "false" => token.to_owned(),
                "null" => "none".to_owned(),
                _ if is_number(token) => token.to_owned(),
                _ if let Some(text) = unquoted(token) => literal(&text),
                _ if let Some(path) = token.strip_prefix('$').filter(|path| path.split('.').all(is_name)) => {
                    return Ok(self.translator.variable(path, token));
                }
                _ if token.split('.').all(is_name) && self.take("(").is_some() => return self.call(token),
                _ if let Some((kind, case)) = token.split_once('.').filter(|(_, case)| is_name(case)) => {
                    if is_name(kind) { format!("{kind}.{}", snake_case(case)) } else { literal(case) }
                }
                _ if is_name(token) => return Err((Some(token), "a `$` before a variable, or quotes around a text")),
                _ => return Err((Some(token), "a value")),
            };
        Ok(vec![(script, token)])
    }

    fn call(&mut self, name: &'t str) -> Result<Pieces<'t>, Mistake<'t>> {
        let only = self.tokens.first().filter(|_| self.tokens.get(1) == Some(&")"));
        let title = only
            .and_then(|&token| Some((unquoted(token).map(|it| it.replace('.', "_")).filter(|it| is_name(it))?, token)));
        let mut arguments = Pieces::new();
        let end = loop {
            if let Some(end) = self.take(")") {
                break end;
            } else if !arguments.is_empty() {
                arguments.push((", ".to_owned(), self.take(",").ok_or((self.tokens.first().copied(), "`,` or `)`"))?));
            }
            arguments.extend(self.binary(0)?);
        };
        let (before, function, after) = match name {
            "inc" => ("(1 + ", "builtin.floor", ")"),
            "dec" => ("(-1 + ", "builtin.ceil", ")"),
            "decimal" => ("", "builtin.fract", ""),
            "string" => ("", "builtin.engine_spoken", ""),
            _ => ("", name, ""),
        };
        let mut pieces = vec![(function.to_owned(), name), ("(".to_owned(), &name[name.len()..])];
        pieces.extend(arguments);
        pieces.push((")".to_owned(), end));
        if let ("visited" | "visited_count", Some((title, token))) = (name, title) {
            // Naming the node's function has the title checked.
            pieces.extend([(", ".to_owned(), end), (function_of(&title), token)]);
            return Ok(enclosed("(", pieces, ").0"));
        }
        Ok(enclosed(before, pieces, after))
    }
}

fn enclosed<'t>(before: &str, mut pieces: Pieces<'t>, after: &str) -> Pieces<'t> {
    let (first, last) = (pieces[0].1, pieces[pieces.len() - 1].1);
    pieces.insert(0, (before.to_owned(), &first[..0]));
    pieces.push((after.to_owned(), &last[last.floor_char_boundary(last.len().saturating_sub(1))..]));
    pieces
}

impl<'t> Translator<'t> {
    /// One with a mistake is reported, and stands as code that never gives a value.
    pub(super) fn expression(&mut self, text: &'t str) {
        let tokens: Vec<_> = tokens(text).take(MOST_TOKENS + 1).collect();
        let mut parser = Parser { tokens: &tokens, translator: self };
        let parsed = match parser.binary(0) {
            _ if tokens.len() > MOST_TOKENS => Err((None, "a shorter expression")),
            Ok(_) if parser.tokens.first() == Some(&"=") => Err((Some(parser.tokens[0]), "`==`, which compares")),
            Ok(_) if let Some(&extra) = parser.tokens.first() => Err((Some(extra), "an operator")),
            parsed => parsed,
        };
        match parsed {
            Ok(pieces) => {
                for (script, token) in pieces {
                    self.write(&script, token);
                }
            }
            Err((token, wanted)) => {
                let found = token.map_or(String::new(), |token| format!(", not `{}`", shortened(token)));
                self.report(Code::Syntax, token.unwrap_or(text), format!("expected {wanted}{found}"));
                self.write("builtin.fail('')", text);
            }
        }
    }

    /// `once`, `once if …`, `if …` or a bare test. Gives how many things it asks, by which the most fitting line is chosen.
    pub(super) fn condition(&mut self, text: &'t str, id: &str) -> usize {
        let (first, rest) = super::body::first_word(text);
        match first {
            "once" => {
                self.write(&format!("not builtin.visited({id})"), first);
                if rest.is_empty() {
                    return 1;
                }
                self.close(" and ", first);
                if super::body::first_word(rest).0 == "once" {
                    // Which reports the mistake.
                    self.expression(rest);
                    return 1;
                }
                1 + self.condition(rest, id)
            }
            _ => {
                let test = if first == "if" { rest } else { text };
                self.expression(test);
                1 + tokens(test).filter(|token| OPERATORS.iter().any(|it| it.2 == 1 && it.0.contains(token))).count()
            }
        }
    }
}
