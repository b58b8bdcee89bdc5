use std::ops::Range;

use crate::Name;

/// A range of bytes, counted from an [`Anchor`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// Text files are limited to 256 MB, so their offsets fit.
    #[inline]
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    pub fn to(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn at_start(self) -> Self {
        Self { start: self.start, end: self.start }
    }

    pub fn at_end(self) -> Self {
        Self { start: self.end, end: self.end }
    }

    pub fn moved(self, by: u32) -> Self {
        Self { start: self.start + by, end: self.end + by }
    }

    pub fn relative_to(self, origin: u32) -> Self {
        Self { start: self.start.saturating_sub(origin), end: self.end.saturating_sub(origin) }
    }
}

/// A top-level item, known by its name and never by its position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ItemId {
    pub file: Name,
    pub name: Name,
    /// How many earlier items of the file have the same name.
    pub repeat: u32,
}

/// What a [`Span`] counts from. Spans within an item count from the item, so editing one item moves no other's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Anchor {
    /// Text that has no file: the project as a whole, or a line typed at the console.
    #[default]
    Nowhere,
    File(Name),
    Item(ItemId),
}

impl Anchor {
    pub fn at(self, span: Span) -> Place {
        Place { anchor: self, span }
    }

    /// Whether it is in the schema.
    pub fn is_native(self) -> bool {
        self.file().is_some_and(|file| file.as_str().starts_with("builtin/"))
    }

    pub fn file(self) -> Option<Name> {
        match self {
            Self::Nowhere => None,
            Self::File(file) | Self::Item(ItemId { file, .. }) => Some(file),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub anchor: Anchor,
    pub span: Span,
}
