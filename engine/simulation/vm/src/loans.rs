//! `inout` arguments that are changed without a copy, where that cannot be told from a copy.

use lindwurm_base::Name;
use lindwurm_program::code::{Function, Op, Path, Symbol};
use lindwurm_program::{Callee, Program};
use rustc_hash::FxHashSet;

use crate::machine::Position;
use crate::{Host, Machine, library, paths};

/// Whether nothing that a call may lead to can read a field, of any object.
pub(crate) fn is_blind_to(host: &impl Host, callee: &Symbol, field: Name) -> bool {
    let (program, mut waiting) = (host.program(), vec![callee]);
    let (mut seen, mut methods) = (FxHashSet::<*const Function>::default(), FxHashSet::default());
    let is_blind = |key| library::is_library_function(key) || host.leaf(key).is_some() || host.reads_no_fields(key);
    while let Some(symbol) = waiting.pop() {
        let mut functions = Vec::new();
        let mut callees = Vec::new();
        match symbol {
            Symbol::Field { field: own, .. } if *own == field => return false,
            Symbol::Native(call) if !is_blind(call.key) => return false,
            Symbol::Function(name) => functions.extend(program.function(*name)),
            Symbol::Instance(id) => functions.extend(program.code(id)),
            Symbol::Exact { class, method } => {
                callees.extend(program.method(*class, *method).map(|found| &found.callee));
            }
            Symbol::Virtual { method, .. } if methods.insert(*method) => callees.extend(overrides(program, *method)),
            _ => {}
        }
        for callee in callees {
            match callee {
                Callee::Script(function) => functions.push(function),
                Callee::Native { key, .. } if is_blind(*key) => {}
                Callee::Native { .. } => return false,
            }
        }
        for function in functions.into_iter().filter(|function| seen.insert(std::sync::Arc::as_ptr(function))) {
            if function.ops.iter().any(|op| matches!(op, Op::CallValue { .. })) {
                return false;
            }
            waiting.extend(&function.symbols);
        }
    }
    true
}

fn overrides(program: &Program, key: Name) -> impl Iterator<Item = &Callee> {
    let methods = program.classes().flat_map(|class| &class.behaviour.methods);
    methods.filter(move |method| method.key == key).map(|method| &method.callee)
}

/// The class and the name of the field at which a path of a function begins.
pub(crate) fn field_of(function: &Function, path: &Path) -> Option<(Name, Name)> {
    if let Symbol::Field { class, field, .. } = function.symbols[path.field?.1.index()] {
        Some((class, field))
    } else {
        None
    }
}

impl Machine {
    /// Puts back what a frame has lent to the call that has failed.
    #[cold]
    pub(crate) fn end_loans(&mut self, host: &mut impl Host, frame: Position) {
        let Some(address) = frame.next_op.checked_sub(1) else { return };
        let Some(routine) = self.image.routine_at(address) else { return };
        let (function, op) = (routine.function.clone(), routine.op_at(address));
        for loan in function.loans.iter().filter(|loan| loan.ops.contains(&op)) {
            let column = field_of(&function, &loan.path).and_then(|(class, field)| host.program().column(class, field));
            // Its place may be gone, and the failure that is reported is the first.
            let _ = paths::store(&(loan.path.clone(), column.unwrap_or(0)), self.cell_at(frame.base), loan.slot, host);
        }
    }
}
