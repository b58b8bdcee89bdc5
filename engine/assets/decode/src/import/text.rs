//! What the text formats share.

use std::borrow::Cow;

use glam::Vec3;

use crate::Result;
use lindwurm_assets::{AssetError, refuse};
use lindwurm_vfs::Encoding;

/// U+FFFD stands for bytes that are not UTF-8; see [`check_encoding`].
pub(super) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    Encoding::decode(bytes).0
}

/// Refuses bytes that are not UTF-8 in the part of a line that is `read`: two names could come out alike. Gives a warning
/// of those in the rest.
pub(super) fn check_encoding(bytes: &[u8], read: fn(&str) -> &str) -> Result<Option<String>> {
    let (text, None) = Encoding::decode(bytes) else { return Ok(None) };
    let mut warning = None;
    for (number, line) in lines(&text).filter(|(_, line)| line.contains(char::REPLACEMENT_CHARACTER)) {
        if read(line).contains(char::REPLACEMENT_CHARACTER) {
            refuse!("line {number}: {} is not UTF-8; save the file as UTF-8", quoted(line));
        }
        warning.get_or_insert_with(|| format!("the comment in line {number} is not UTF-8"));
    }
    Ok(warning)
}

/// Of OBJ and MTL.
pub(super) fn before_comment(line: &str) -> &str {
    if line.starts_with('#') { "" } else { line.split(" #").next().unwrap_or(line) }
}

/// Each trimmed line with its number, whichever way lines end.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let ending = if text.contains('\n') { '\n' } else { '\r' };
    (1..).zip(text.split(ending).map(str::trim_ascii))
}

/// The first word, and all after it.
pub(super) fn split_word(text: &str) -> (&str, &str) {
    let end = text.bytes().position(|byte| byte.is_ascii_whitespace()).unwrap_or(text.len());
    (&text[..end], text[end..].trim_ascii_start())
}

/// A file's own text, for a message.
pub(super) fn quoted(text: &str) -> String {
    let shown: String = text.chars().take(100).map(|c| if c.is_control() { '\u{fffd}' } else { c }).collect();
    format!("`{shown}`")
}

/// As C's `atof` does, it stops where the number does: exporters write `1.#QNAN`. It takes a decimal comma too.
pub(super) fn number(word: Option<&str>) -> Result<f32> {
    let word = word.ok_or_else(|| AssetError::new("a number is missing"))?;
    word.parse().or_else(|_| {
        let start = word.replace(',', ".");
        let end = start.char_indices().find(|&(at, c)| c == '#' || at > 0 && matches!(c, '+' | '-'));
        let is_exponent = |at: usize| start[..at].ends_with(['e', 'E']);
        let end = end.map(|(at, _)| at).filter(|&at| !is_exponent(at)).unwrap_or(start.len());
        start[..end].parse().map_err(|_| AssetError(format!("{} is not a number", quoted(word))))
    })
}

pub(super) fn vector<'a>(words: &mut impl Iterator<Item = &'a str>) -> Result<Vec3> {
    Ok(Vec3::new(number(words.next())?, number(words.next())?, number(words.next())?))
}

/// From 0..1.
pub(super) fn color_bytes(color: Vec3) -> [u8; 4] {
    color.extend(1.0).to_array().map(|part| (part * 255.0 + 0.5) as u8)
}
