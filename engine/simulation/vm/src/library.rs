//! The functions of the standard library that need no world. `schema/library` declares and documents them; each is
//! bound by a key made of its name and its parameters' types.

mod collections;
mod easing;
mod numbers;
mod queues;
mod sets;
mod strings;
mod vectors;

use std::sync::LazyLock;

use lindwurm_base::Name;
use rustc_hash::FxHashMap;

pub use self::easing::ease;
pub(crate) use self::vectors::lane;
pub use self::vectors::{is_small_turn, looking, small_turn, turn};
use crate::link::NativeBody;
use crate::plain::PlainNative;
use crate::{Arguments, Declared, Objects, Outcome};

pub(crate) type LibraryFunction = fn(&mut Arguments, &dyn Objects) -> Outcome;
type Table = &'static [(&'static str, LibraryFunction)];

type PlainTable = &'static [(&'static str, PlainNative)];

static FUNCTIONS: LazyLock<FxHashMap<Name, NativeBody>> = LazyLock::new(|| {
    let general = [numbers::ALL, strings::ALL, collections::ALL, sets::ALL, queues::ALL].into_iter().flatten();
    let plain = [numbers::PLAIN, vectors::PLAIN].into_iter().flatten();
    let general = general.map(|&(key, function)| (Name::new(key), NativeBody::Library(function)));
    general.chain(plain.map(|&(key, function)| (Name::new(key), NativeBody::Plain(function.call)))).collect()
});

pub(crate) fn find(key: Name) -> Option<NativeBody> {
    FUNCTIONS.get(&key).copied()
}

/// `None` unless it is a library function of plain values.
pub fn lanes_function(key: Name) -> Option<crate::lanes::LanesFunction> {
    let (_, function) = numbers::PLAIN.iter().chain(vectors::PLAIN).find(|(own, _)| *own == key.as_str())?;
    Some(function.call_lanes)
}

/// Whether the function needs no world, so that a constant may call it.
pub fn is_library_function(key: Name) -> bool {
    FUNCTIONS.contains_key(&key)
}

pub fn library_keys() -> impl Iterator<Item = Name> {
    FUNCTIONS.keys().copied()
}

/// The library functions of plain values, by key. The others take their types from the call.
pub fn plain_library_parameters() -> impl Iterator<Item = (Name, &'static [Declared])> {
    numbers::PLAIN.iter().chain(vectors::PLAIN).map(|(key, function)| (Name::new(key), function.parameters))
}
