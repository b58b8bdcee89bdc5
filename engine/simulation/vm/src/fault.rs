use lindwurm_base::{Code, Diagnostic, Name, Place};

use crate::machine::MAX_CALL_DEPTH;

/// Why code cannot go on. It is one pointer wide, to keep results small on the hot path.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault(Box<Cause>);

#[derive(Clone, Debug, PartialEq)]
enum Cause {
    Said(String),
    OverBudget(u64),
    TooDeep,
}

pub type Outcome<T = ()> = Result<T, Fault>;

impl Fault {
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Cause::Said(message.into())))
    }

    #[cold]
    pub(crate) fn over_budget(budget: u64) -> Self {
        Self(Box::new(Cause::OverBudget(budget)))
    }

    #[cold]
    pub(crate) fn too_deep() -> Self {
        Self(Box::new(Cause::TooDeep))
    }

    pub(crate) fn is_too_deep(&self) -> bool {
        *self.0 == Cause::TooDeep
    }

    #[cold]
    pub fn dead_object() -> Self {
        Self::new("this object has been despawned or removed")
    }

    #[cold]
    pub(crate) fn not_finite() -> Self {
        Self::new("this field cannot be NaN or infinite")
    }

    #[cold]
    pub(crate) fn overflow() -> Self {
        Self::new("the result is too large for an int")
    }

    #[cold]
    pub(crate) fn bad_index(index: i64, length: usize) -> Self {
        Self::new(format!("index {index} is outside this list, whose length is {length}"))
    }

    /// Linked code disagrees with the program, which the compiler should have made impossible.
    #[cold]
    pub(crate) fn unlinked(name: Name) -> Self {
        Self::new(format!("`{name}` is not available here"))
    }

    pub fn is_over_budget(&self) -> bool {
        matches!(*self.0, Cause::OverBudget(_))
    }

    pub fn message(&self) -> String {
        match &*self.0 {
            Cause::Said(message) => message.clone(),
            Cause::TooDeep => format!("calls are nested more than {MAX_CALL_DEPTH} deep"),
            Cause::OverBudget(budget) => {
                format!("this call ran past the `script_budget` of {budget} loop turns and calls")
            }
        }
    }
}

/// A fault with its call stack.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub fault: Fault,
    /// Each function and where it was, the innermost first.
    pub stack: Vec<(Name, Place)>,
    /// What the `self` of the innermost function that has one is called.
    pub object: Option<String>,
}

impl Failure {
    pub fn new(fault: Fault, stack: Vec<(Name, Place)>) -> Self {
        Self { fault, stack, object: None }
    }

    pub fn diagnostic(&self) -> Diagnostic {
        const MOST_CALLERS: usize = 8;
        let (function, place) =
            self.stack.first().map_or((None, Place::default()), |&(name, place)| (Some(name), place));
        let mut diagnostic = Diagnostic::new(Code::RunTime, place, self.fault.message());
        diagnostic.note = function.map(|function| match &self.object {
            Some(object) => format!("in {function}, for `{object}`"),
            None => format!("in {function}"),
        });
        let mut callers: Vec<(usize, (Name, Place))> = Vec::new();
        for &caller in self.stack.iter().skip(1) {
            match callers.iter_mut().find(|(_, known)| *known == caller) {
                Some((times, _)) => *times += 1,
                None => callers.push((1, caller)),
            }
        }
        for (times, (name, place)) in callers.into_iter().take(MOST_CALLERS) {
            let times = if times > 1 { format!(", {times} times") } else { String::new() };
            diagnostic.label(place, format!("called from {name}{times}"));
        }
        diagnostic
    }
}
