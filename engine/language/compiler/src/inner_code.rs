//! The functions that an item has beside those that it declares, and what tells alike pieces of code apart.

use std::sync::Arc;

use lindwurm_base::Name;
use lindwurm_program::code::Function;
use lindwurm_program::{CodeId, Mark, Tally, Type};
use rustc_hash::FxHashMap;

/// Hashes of a piece of code, of its statement, and of those before and after that.
#[derive(Clone, Copy, Default)]
pub(crate) struct Surroundings {
    pub text: u64,
    pub statement: u64,
    pub before: u64,
    pub after: u64,
}

/// Numbers the pieces of code of one kind.
#[derive(Default)]
pub(crate) struct Marker {
    all: Tally,
    by_text: FxHashMap<u64, Tally>,
}

impl Marker {
    pub fn mark(&mut self, Surroundings { text, statement, before, after }: Surroundings) -> Mark {
        let twins = self.by_text.entry(text).or_default().clone();
        Mark { text, statement, twin: twins.add(), before, after, number: self.all.add(), of: self.all.clone(), twins }
    }
}

#[derive(Default)]
pub(crate) struct InnerCode {
    pub item: Option<Name>,
    pub functions: Vec<Arc<Function>>,
    /// Each with its type arguments, and whether it has errors.
    pub instances: Vec<(CodeId, Vec<Type>, bool)>,
    /// How many instances are being checked inside each other.
    pub depth: usize,
    markers: FxHashMap<(Option<Name>, Name), Marker>,
}

impl InnerCode {
    pub fn of_item(item: Option<Name>) -> Self {
        Self { item, ..Self::default() }
    }

    /// Without surroundings, its role is its name and tells it from all others.
    pub fn identify(
        &mut self,
        class: Option<Name>,
        role: Name,
        in_state: bool,
        surroundings: Option<Surroundings>,
    ) -> CodeId {
        let mark = surroundings.map(|it| self.markers.entry((class, role)).or_default().mark(it)).unwrap_or_default();
        CodeId { item: self.item.unwrap_or(lindwurm_base::name!("#loose")), class, role, in_state, mark }
    }
}
