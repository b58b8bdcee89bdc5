//! The functions of the standard library that need no world. `schema/library` declares and documents them; each is
//! bound by a key made of its name and its parameters' types.

mod collections;
mod numbers;
mod strings;
mod vectors;

use std::sync::LazyLock;

use lindwurm_base::Name;
use rustc_hash::FxHashMap;

pub use self::numbers::ease;
pub(crate) use self::vectors::lane;
pub use self::vectors::{looking, turn};
use crate::{Arguments, Objects, Outcome};

pub(crate) type LibraryFunction = fn(&mut Arguments, &dyn Objects) -> Outcome;
type Table = &'static [(&'static str, LibraryFunction)];

/// A library function from a closure over plain values. `try` marks one that gives an [`Outcome`].
macro_rules! plain {
    (|$($name:ident: $ty:ty),*| $body:expr) => { plain!(try |$($name: $ty),*| Outcome::Ok($body)) };
    (try |$($name:ident: $ty:ty),*| $body:expr) => {
        |arguments, _| {
            let mut numbers = 0..;
            $(let $name: $ty = arguments.get(numbers.next().unwrap_or(0));)*
            arguments.give($body?)
        }
    };
}
use plain;

static FUNCTIONS: LazyLock<FxHashMap<Name, LibraryFunction>> = LazyLock::new(|| {
    let tables = [numbers::ALL, vectors::ALL, strings::ALL, collections::ALL];
    tables.into_iter().flatten().map(|&(key, function)| (Name::new(key), function)).collect()
});

pub(crate) fn find(key: Name) -> Option<LibraryFunction> {
    FUNCTIONS.get(&key).copied()
}

/// Whether the function needs no world, so that a constant may call it.
pub fn is_library_function(key: Name) -> bool {
    FUNCTIONS.contains_key(&key)
}

pub fn library_keys() -> impl Iterator<Item = Name> {
    FUNCTIONS.keys().copied()
}
