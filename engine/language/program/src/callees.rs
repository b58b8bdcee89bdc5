//! What the calls of function values may reach.

use lindwurm_base::Name;
use rustc_hash::FxHashSet;

use crate::code::Function;
use crate::{CodeId, Program};

/// Follows the calls of function values during a walk through code. Such a call may reach the values of its type that the
/// walked code makes, or any of that type if the code also reads one from a field.
#[derive(Default)]
pub struct ValueCalls<'p> {
    called: FxHashSet<Name>,
    read: FxHashSet<Name>,
    made: Vec<&'p (Name, CodeId)>,
    searched: FxHashSet<Name>,
    given: FxHashSet<*const Function>,
}

impl<'p> ValueCalls<'p> {
    pub fn note(&mut self, function: &'p Function) {
        let values = &function.effects.values;
        self.called.extend(&values.called);
        self.read.extend(&values.read);
        self.made.extend(&values.made);
    }

    /// The functions that it has not given before.
    pub fn more(&mut self, program: &'p Program) -> Vec<&'p Function> {
        let wanted: FxHashSet<Name> =
            self.called.intersection(&self.read).copied().filter(|&ty| self.searched.insert(ty)).collect();
        if !wanted.is_empty() {
            let functions = program.items().into_iter().flat_map(|item| item.functions());
            self.made.extend(
                functions.flat_map(|function| &function.effects.values.made).filter(|(ty, _)| wanted.contains(ty)),
            );
        }
        let reached =
            self.made.extract_if(.., |(ty, _)| self.called.contains(ty)).filter_map(|(_, id)| program.code(id));
        reached.map(|function| &**function).filter(|&function| self.given.insert(function)).collect()
    }
}
