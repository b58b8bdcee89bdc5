//! What the text formats share.

use std::borrow::Cow;

use glam::Vec3;

use crate::Result;
use lindwurm_assets::AssetError;

/// UTF-8, UTF-16 with a byte order mark, or else Windows-1252.
pub(super) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let is_utf8 = std::str::from_utf8(bytes).is_ok();
    if is_utf8 { encoding_rs::UTF_8 } else { encoding_rs::WINDOWS_1252 }.decode(bytes).0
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
