//! Remembers what was made of a shared string, list or map, so that going through many holders of one costs what one does.

use lindwurm_program::{Type, Value};
use rustc_hash::FxHashMap;

use crate::Ref;

/// Something that several places may hold.
pub(crate) trait Shareable: Clone {
    /// Where it lies, if it is shared and long.
    fn shared_address(&self) -> Option<usize>;
}

impl Shareable for Ref {
    fn shared_address(&self) -> Option<usize> {
        self.address_if_shared(Value::WORTH_SHARING)
    }
}

impl Shareable for Value {
    fn shared_address(&self) -> Option<usize> {
        Value::shared_address(self)
    }
}

/// Each source is held, so that no other gets its address. One list can be held under several types.
pub(crate) struct Memo<S, T>(FxHashMap<usize, Vec<(S, Type, T)>>);

impl<S, T> Default for Memo<S, T> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<S: Shareable, T: Clone> Memo<S, T> {
    pub fn get(&self, source: &S, ty: &Type) -> Option<T> {
        let known = self.0.get(&source.shared_address()?)?;
        known.iter().find(|(_, own, _)| own == ty).map(|(.., made)| made.clone())
    }

    pub fn insert(&mut self, source: &S, ty: &Type, made: &T) {
        if let Some(address) = source.shared_address() {
            self.0.entry(address).or_default().push((source.clone(), ty.clone(), made.clone()));
        }
    }
}
