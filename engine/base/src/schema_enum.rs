//! Rust enums that stand for enums of the schema. Each variant's word is its name in snake case.

use crate::Name;

pub trait SchemaEnum: Copy + Default + 'static {
    /// Every variant, in the order of their declaration.
    const ALL: &'static [Self];

    /// The words of [`Self::ALL`].
    fn words() -> &'static [Name];

    fn word(self) -> Name;

    fn from_word(word: Name) -> Option<Self> {
        Self::words().iter().position(|&known| known == word).map(|index| Self::ALL[index])
    }
}

/// Declares enums that implement [`SchemaEnum`]. The first variant is the default.
#[macro_export]
macro_rules! schema_enum {
    ($($(#[$attribute:meta])* $vis:vis enum $name:ident { $first:ident $(, $other:ident)* $(,)? })*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        $(#[$attribute])*
        $vis enum $name {
            #[default]
            $first,
            $($other),*
        }

        impl $crate::SchemaEnum for $name {
            const ALL: &'static [Self] = &[Self::$first, $(Self::$other),*];

            fn words() -> &'static [$crate::Name] {
                static WORDS: std::sync::LazyLock<Vec<$crate::Name>> = std::sync::LazyLock::new(|| {
                    let variants = [stringify!($first), $(stringify!($other)),*];
                    variants.map(|variant| $crate::Name::new(&$crate::words::snake_case(variant))).into()
                });
                &WORDS
            }

            fn word(self) -> $crate::Name {
                Self::words()[self as usize]
            }
        }
    )*};
}

#[cfg(test)]
mod tests {
    use super::*;

    schema_enum! { enum Corner { TopLeft, Center } }

    #[test]
    fn a_variant_goes_by_its_name_in_snake_case() {
        assert_eq!(Corner::TopLeft.word().as_str(), "top_left");
        assert_eq!(Corner::from_word(Name::new("center")), Some(Corner::Center));
        assert_eq!(Corner::from_word(Name::new("middle")), None);
    }
}
