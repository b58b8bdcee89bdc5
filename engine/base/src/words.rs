//! Comparing, respelling and listing the words that users write.

use std::fmt::Display;

fn folded(word: &str) -> impl Iterator<Item = char> {
    word.chars().filter(|c| !matches!(c, '-' | '_')).flat_map(char::to_lowercase)
}

/// A word without its letter case, `-` and `_`: the form in which fields, keywords and enum values match.
pub fn fold(word: &str) -> String {
    if !word.is_ascii() {
        return folded(word).collect();
    }
    let mut folded = word.to_ascii_lowercase();
    if word.bytes().any(|byte| matches!(byte, b'-' | b'_')) {
        folded.retain(|letter| !matches!(letter, '-' | '_'));
    }
    folded
}

#[inline]
pub fn same_word(a: &str, b: &str) -> bool {
    // Most words that are compared differ in their first letter.
    if let ([a, ..], [b, ..]) = (a.as_bytes(), b.as_bytes())
        && a.is_ascii_alphabetic()
        && b.is_ascii_alphabetic()
        && !a.eq_ignore_ascii_case(b)
    {
        return false;
    }
    a == b || same_when_folded(a, b)
}

fn same_when_folded(a: &str, b: &str) -> bool {
    if a.is_ascii() && b.is_ascii() {
        let letters = |word| str::bytes(word).filter(|b| !matches!(b, b'-' | b'_')).map(|b| b.to_ascii_lowercase());
        return letters(a).eq(letters(b));
    }
    folded(a).eq(folded(b))
}

pub fn snake_case(word: &str) -> String {
    let letters: Vec<char> = word.chars().collect();
    let mut out = String::with_capacity(word.len() + 2);
    for (at, &letter) in letters.iter().enumerate() {
        if at > 0 && letter.is_uppercase() {
            let before = letters[at - 1];
            let ends_acronym = before.is_uppercase() && letters.get(at + 1).is_some_and(|next| next.is_lowercase());
            if before.is_lowercase() || ends_acronym {
                out.push('_');
            }
        }
        if letter == '-' { out.push('_') } else { out.extend(letter.to_lowercase()) }
    }
    out
}

/// `depth_test` as XLML has it by habit: `DepthTest`.
pub fn camel_case(word: &str) -> String {
    let capitalised = |piece: &str| {
        let mut letters = piece.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    word.split('_').map(capitalised).collect()
}

/// A name from another program, such as `Big Chest.001`, in `snake_case`. It may be empty, or start with a digit.
pub fn plain_name(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(snake_case).collect::<Vec<_>>().join("_")
}

pub fn is_identifier(word: &str) -> bool {
    word.starts_with(|c: char| c.is_alphabetic() || c == '_') && word.chars().all(|c| c.is_alphanumeric() || c == '_')
}

pub struct Guess<'a> {
    pub word: &'a str,
    /// One slip away, with no rival as near.
    pub certain: bool,
}

/// What other tools call things, folded, and their names here.
const SYNONYMS: &[(&str, &str)] = &[
    ("arrowdown", "down"),
    ("arrowleft", "left"),
    ("arrowright", "right"),
    ("arrowup", "up"),
    ("assert", "expect"),
    ("ctrl", "control"),
    ("del", "delete"),
    ("esc", "escape"),
    ("repeated", "repeat_text"),
    ("return", "enter"),
    ("spacebar", "space"),
    ("wait", "step"),
];

/// The word of `known` that `written` most likely was meant to be.
pub fn nearest<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> Option<Guess<'a>> {
    const LONGEST: usize = 200;
    if written.len() > LONGEST {
        return None;
    }
    let wanted = fold(written);
    let allowed = (wanted.chars().count() / 3).max(1);
    let synonym = SYNONYMS.iter().find(|(other, _)| *other == wanted).map(|(_, own)| *own);
    let mut meant = None;
    let mut near: Vec<(usize, &str)> = known
        .into_iter()
        .inspect(|&word| meant = meant.or((Some(word) == synonym).then_some(word)))
        .filter(|word| *word != written && word.len().abs_diff(written.len()) <= allowed + 3)
        .map(|word| (strsim::osa_distance(&wanted, &fold(word)), word))
        .filter(|(distance, word)| *distance <= allowed && *distance < word.len().max(wanted.len()))
        .collect();
    if let Some(word) = meant {
        return Some(Guess { word, certain: false });
    }
    near.sort_by_cached_key(|&(distance, word)| (distance, strsim::osa_distance(written, word), word));
    near.dedup();
    let &(distance, word) = near.first()?;
    let alone = near.get(1).is_none_or(|rival| rival.0 > distance);
    // `score2` beside `score1` is more likely a second thing than a slip.
    let has_the_digits = word.matches(char::is_numeric).eq(written.matches(char::is_numeric));
    Some(Guess { word, certain: alone && (distance == 0 || distance == 1 && wanted.len() > 3 && has_the_digits) })
}

fn listed(words: impl IntoIterator<Item = impl Display>, joint: &str) -> String {
    const MOST: usize = 12;
    let mut words: Vec<String> = words.into_iter().map(|word| format!("`{word}`")).collect();
    if words.len() > MOST {
        let more = words.len() - MOST + 1;
        words.truncate(MOST - 1);
        words.push(format!("{more} more"));
    }
    match words.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} {joint} {last}", others.join(", ")),
        None => String::new(),
    }
}

/// "`a`, `b` or `c`"
pub fn one_of(words: impl IntoIterator<Item = impl Display>) -> String {
    listed(words, "or")
}

/// "`a`, `b` and `c`"
pub fn all_of(words: impl IntoIterator<Item = impl Display>) -> String {
    listed(words, "and")
}

/// "1 error", "2 errors"
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Messages say "a `Name`" whatever the name; this makes it "an" before a vowel.
pub fn with_articles(message: &str) -> String {
    let mut out = String::with_capacity(message.len());
    let mut words = message.split(' ').peekable();
    while let Some(word) = words.next() {
        let next = words.peek().and_then(|next| next.strip_prefix('`'));
        let before_vowel = next.is_some_and(|name| name.starts_with(|letter| "aeioAEIO".contains(letter)));
        out += if word == "a" && before_vowel { "an" } else { word };
        out += if words.peek().is_some() { " " } else { "" };
    }
    out
}

/// Users' text, made safe for a terminal: nothing in it can move the cursor or reorder the line.
pub fn printable(text: &str) -> String {
    let hidden = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().map(|c| if hidden(c) && !matches!(c, '\n' | '\t') { '\u{fffd}' } else { c }).collect()
}

/// The start of a text that may be too long to quote in a message.
pub fn shortened(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((at, _)) => format!("{}…", &text[..at]),
        None => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_become_snake_case() {
        for (written, wanted) in
            [("DepthTest", "depth_test"), ("max-speed", "max_speed"), ("SRC_ALPHA", "src_alpha"), ("HDRMap", "hdr_map")]
        {
            assert_eq!(snake_case(written), wanted);
            assert!(same_word(written, wanted));
        }
    }

    #[test]
    fn a_guess_with_a_rival_is_not_certain() {
        assert!(nearest("positon", ["position", "rotation"]).is_some_and(|guess| guess.certain));
        assert!(nearest("coin3", ["coin1", "coin2"]).is_some_and(|guess| !guess.certain));
        assert!(nearest("score2", ["score1"]).is_some_and(|guess| !guess.certain));
        assert!(nearest("ArrowLeft", ["up", "left"]).is_some_and(|guess| guess.word == "left"));
        assert!(nearest("x", ["y", "speed"]).is_none());
    }
}
