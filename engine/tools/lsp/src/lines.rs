//! Between offsets in a text and the protocol's lines and columns.

use lindwurm_base::Span;
use line_index::{LineCol, LineIndex, WideEncoding, WideLineCol};
use lsp_types::{Position, Range};

/// What a column counts.
#[derive(Clone, Copy)]
pub(crate) enum Encoding {
    Utf8,
    Utf16,
    Utf32,
}

impl Encoding {
    pub const ALL: [Self; 3] = [Self::Utf8, Self::Utf16, Self::Utf32];

    pub fn name(self) -> &'static str {
        match self {
            Self::Utf8 => "utf-8",
            Self::Utf16 => "utf-16",
            Self::Utf32 => "utf-32",
        }
    }

    fn wide(self) -> Option<WideEncoding> {
        match self {
            Self::Utf8 => None,
            Self::Utf16 => Some(WideEncoding::Utf16),
            Self::Utf32 => Some(WideEncoding::Utf32),
        }
    }

    pub fn width(self, letter: char) -> u32 {
        match self {
            Self::Utf8 => letter.len_utf8() as u32,
            Self::Utf16 => letter.len_utf16() as u32,
            Self::Utf32 => 1,
        }
    }
}

pub(crate) struct Lines<'t> {
    text: &'t str,
    index: LineIndex,
    encoding: Encoding,
}

impl<'t> Lines<'t> {
    pub fn of(text: &'t str, encoding: Encoding) -> Self {
        Self { text, index: lindwurm_driver::line_index(text), encoding }
    }

    pub fn position(&self, offset: usize) -> Position {
        let place = self.index.line_col((self.text.floor_char_boundary(offset) as u32).into());
        let wide = self.encoding.wide().and_then(|encoding| self.index.to_wide(encoding, place));
        Position::new(place.line, wide.map_or(place.col, |wide| wide.col))
    }

    pub fn range(&self, span: Span) -> Range {
        Range::new(self.position(span.start as usize), self.position(span.end as usize))
    }

    /// A column past its line's end is that end, and a line past the text's end is that end.
    pub fn offset(&self, position: Position) -> usize {
        let Some(line) = self.index.line(position.line) else { return self.text.len() };
        let text = self.text[line].trim_end_matches(['\n', '\r']);
        let wanted = WideLineCol { line: position.line, col: position.character.min(text.len() as u32) };
        let place = self.encoding.wide().and_then(|encoding| self.index.to_utf8(encoding, wanted));
        usize::from(line.start())
            + text.floor_char_boundary(place.map_or(wanted.col, |LineCol { col, .. }| col) as usize)
    }

    pub fn span(&self, range: Range) -> Span {
        let start = self.offset(range.start);
        Span::new(start, self.offset(range.end).max(start))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_offset_comes_back_from_its_position() {
        let text = "é😀a\r\nb\r\r😀\n";
        for encoding in Encoding::ALL {
            let lines = Lines::of(text, encoding);
            for (at, _) in text.char_indices().filter(|&(at, letter)| letter != '\n' || !text[..at].ends_with('\r')) {
                assert_eq!(lines.offset(lines.position(at)), at);
            }
            assert_eq!([lines.offset(Position::new(0, 99)), lines.offset(Position::new(99, 0))], [7, text.len()]);
        }
        assert_eq!(Lines::of(text, Encoding::Utf16).position(7), Position::new(0, 4));
    }
}
