use std::cell::Cell;
use std::cmp::Ordering;
use std::fmt;
use std::hash::BuildHasher;
use std::sync::LazyLock;

use lasso::{Key, Spur, ThreadedRodeo};
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

static NAMES: LazyLock<ThreadedRodeo<Spur, FxBuildHasher>> =
    LazyLock::new(|| ThreadedRodeo::with_hasher(FxBuildHasher));

const RECENT: usize = 512;

type Recent = [Cell<Option<(Spur, &'static str)>>; RECENT];

thread_local! {
    // The table takes a lock for each question, and the same few names are asked about over and over.
    static BY_TEXT: Recent = const { [const { Cell::new(None) }; RECENT] };
    static BY_KEY: Recent = const { [const { Cell::new(None) }; RECENT] };
static ADDS_NONE: Cell<bool> = const { Cell::new(false) };
}

const NATIVE_PREFIX: &str = "builtin.";

/// An interned string. It compares, sorts and is stored as its text; its number differs between runs.
///
/// What the engine declares is named `builtin.Thing`, so content can hide it without a clash.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name(Spur);

impl Name {
    pub fn new(text: &str) -> Self {
        BY_TEXT.with(|recent| {
            let slot = &recent[FxBuildHasher.hash_one(text) as usize % RECENT];
            slot.get().filter(|&(_, known)| known == text).map_or_else(
                || {
                    let name = Self(NAMES.get_or_intern(text));
                    slot.set(Some((name.0, name.as_str())));
                    name
                },
                |(key, _)| Self(key),
            )
        })
    }

    /// While `read` runs, a name that nothing has is deserialized as the empty one, so a stranger cannot grow the table.
    pub fn adding_none<T>(read: impl FnOnce() -> T) -> T {
        let before = ADDS_NONE.replace(true);
        let value = read();
        ADDS_NONE.set(before);
        value
    }

    /// The name, if anything has it. Text made while a game runs must not grow the table.
    pub fn existing(text: &str) -> Option<Self> {
        NAMES.get(text).map(Self)
    }

    pub fn native(text: &str) -> Self {
        Self::new(&[NATIVE_PREFIX, text].concat())
    }

    /// As [`Self::existing`], for what the engine declares.
    pub fn existing_native(text: &str) -> Option<Self> {
        Self::existing(&[NATIVE_PREFIX, text].concat())
    }

    pub fn as_str(self) -> &'static str {
        BY_KEY.with(|recent| {
            let slot = &recent[self.0.into_usize() % RECENT];
            let known =
                slot.get().filter(|&(key, _)| key == self.0).unwrap_or_else(|| (self.0, NAMES.resolve(&self.0)));
            slot.set(Some(known));
            known.1
        })
    }

    pub fn is_native(self) -> bool {
        self.as_str().starts_with(NATIVE_PREFIX)
    }

    /// The name as users write it.
    pub fn bare(self) -> &'static str {
        let text = self.as_str();
        text.strip_prefix(NATIVE_PREFIX).unwrap_or(text)
    }

    /// The name as a register holds it; never zero.
    #[inline]
    pub fn to_word(self) -> u64 {
        self.0.into_usize() as u64 + 1
    }

    pub fn from_word(word: u64) -> Option<Self> {
        let key = Spur::try_from_usize(usize::try_from(word.checked_sub(1)?).ok()?)?;
        NAMES.contains_key(&key).then_some(Self(key))
    }
}

/// The [`Name`] of something that the schema declares, interned once.
#[macro_export]
macro_rules! native {
    ($text:literal) => {{
        static NAME: std::sync::LazyLock<$crate::Name> = std::sync::LazyLock::new(|| $crate::Name::native($text));
        *NAME
    }};
}

/// A fixed [`Name`], interned once.
#[macro_export]
macro_rules! name {
    ($text:literal) => {{
        static NAME: std::sync::LazyLock<$crate::Name> = std::sync::LazyLock::new(|| $crate::Name::new($text));
        *NAME
    }};
}

impl Ord for Name {
    fn cmp(&self, other: &Self) -> Ordering {
        if self == other { Ordering::Equal } else { self.as_str().cmp(other.as_str()) }
    }
}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.bare())
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl Serialize for Name {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let read = |text: String| {
            if ADDS_NONE.get() { Self::existing(&text).unwrap_or(Self::new("")) } else { Self::new(&text) }
        };
        String::deserialize(deserializer).map(read)
    }
}
