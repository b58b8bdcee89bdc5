use std::ops::Range;

use lindwurm_base::Span;

/// Script text that knows where in its file each byte stands, though escapes and indentation are gone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text {
    string: String,
    /// Pairs of offsets, here and in the source. Between two pairs both advance together.
    origins: Vec<(u32, u32)>,
}

impl Text {
    /// Text that is its own source.
    pub fn plain(string: impl Into<String>) -> Self {
        Self::mapped(string.into(), vec![(0, 0)])
    }

    pub(crate) fn mapped(string: String, origins: Vec<(u32, u32)>) -> Self {
        Self { string, origins }
    }

    /// Several texts as one, with a space between each two.
    pub fn joined(texts: impl Iterator<Item = Self>) -> Self {
        let mut all = Self::mapped(String::new(), Vec::new());
        for text in texts {
            all.string += if all.string.is_empty() { "" } else { " " };
            all.origins.extend(text.origins.iter().map(|&(at, source)| (at + all.string.len() as u32, source)));
            all.string += &text.string;
        }
        all
    }

    /// This text within code that the compiler makes up, all of which is taken to stand where this ends.
    pub fn between(&self, before: &str, after: &str) -> Self {
        let (whole, rest) = (self.whole_span(), (before.len() + self.string.len()) as u32);
        let last = whole.end.saturating_sub(1);
        let own = self.origins.iter().map(|&(at, source)| (at + before.len() as u32, source));
        let origins = (0..before.len() as u32).map(|at| (at, last)).chain(own);
        let origins = origins.chain((0..after.len() as u32).map(|at| (rest + at, last)));
        Self::mapped(format!("{before}{}{after}", self.string), origins.collect())
    }

    /// Code that the compiler makes up for what stands at a span.
    pub fn made_up(code: &str, span: Span) -> Self {
        Self::mapped(code.to_owned(), (0..code.len().max(1) as u32).map(|at| (at, span.start)).collect())
    }

    /// Adds code that a reader makes up for what is written at a span, and which ends where that does.
    pub fn push_made_up(&mut self, code: &str, span: Span) {
        let (first, last) = (self.string.len() as u32, span.end.saturating_sub(1).max(span.start));
        let origin = |at: u32| if at + 1 == code.len() as u32 && at > 0 { last } else { (span.start + at).min(last) };
        for at in 0..code.len() as u32 {
            if self.origins.is_empty() || self.origin((first + at) as usize) != origin(at) {
                self.origins.push((first + at, origin(at)));
            }
        }
        self.string += code;
    }

    pub fn as_str(&self) -> &str {
        &self.string
    }

    fn origin(&self, at: usize) -> u32 {
        let after = self.origins.partition_point(|&(from, _)| from as usize <= at);
        self.origins.get(after.saturating_sub(1)).map_or(0, |&(from, source)| source + (at as u32).saturating_sub(from))
    }

    /// Where a range of this text was written.
    pub fn span(&self, range: Range<usize>) -> Span {
        let start = self.origin(range.start);
        Span { start, end: if range.is_empty() { start } else { (self.origin(range.end - 1) + 1).max(start) } }
    }

    /// The text that was written at a span.
    pub fn written_at(&self, span: Span) -> &str {
        let offset = |source: u32| self.string.char_indices().map(|(at, _)| at).find(|&at| self.origin(at) >= source);
        let start = offset(span.start).unwrap_or(0);
        &self.string[start..offset(span.end).unwrap_or(self.string.len()).max(start)]
    }

    pub fn whole_span(&self) -> Span {
        self.span(0..self.string.len())
    }

    /// A piece whose spans count from its own start, and where that start is.
    pub fn piece(&self, range: Range<usize>) -> (u32, Self) {
        let offset = self.origin(range.start);
        let first = self.origins.partition_point(|&(at, _)| at as usize <= range.start);
        let within = self.origins[first..].iter().take_while(|&&(at, _)| (at as usize) < range.end);
        let moved = within.map(|&(at, source)| (at - range.start as u32, source.saturating_sub(offset)));
        (offset, Self::mapped(self.string[range.clone()].to_owned(), std::iter::once((0, 0)).chain(moved).collect()))
    }
}

/// A string's content while a parser gathers it.
#[derive(Default)]
pub(crate) struct Cooked {
    pub text: String,
    pub origins: Vec<(u32, u32)>,
}

impl Cooked {
    /// Adds text that was written at `source`.
    pub fn push(&mut self, text: &str, source: usize) {
        let at = self.text.len() as u32;
        let follows_on = self.origins.last().is_some_and(|&(from, origin)| origin + (at - from) == source as u32);
        if !follows_on && !text.is_empty() {
            self.origins.push((at, source as u32));
        }
        self.text.push_str(text);
    }

    pub fn push_char(&mut self, letter: char, source: usize) {
        self.push(letter.encode_utf8(&mut [0; 4]), source);
    }
}
