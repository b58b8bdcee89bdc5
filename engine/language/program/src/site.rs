//! Places in code that a running game holds on to: a function that is kept as a value, and an `await`. They are known by
//! what is written there, so that saves can hold them and edits can move them.

use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use lindwurm_base::Name;
use serde::{Deserialize, Serialize};

use crate::{FunctionType, Type, Value};

/// A count that is shared by all that it counts, and is final once their item is compiled.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tally(Arc<AtomicU32>);

impl Tally {
    /// Counts one more, and gives how many came before it.
    pub fn add(&self) -> u32 {
        self.0.fetch_add(1, Ordering::Relaxed)
    }

    pub fn get(&self) -> u32 {
        self.0.load(Ordering::Relaxed)
    }
}

impl PartialEq for Tally {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

/// What tells a piece of code from others of its kind.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    /// Hashes of its own text, of its statement, and of those before and after that. Zero is none.
    pub text: u64,
    pub statement: u64,
    pub before: u64,
    pub after: u64,
    /// Its place among those of its kind, and among those of them that have its text.
    pub number: u32,
    pub twin: u32,
    /// How many of its kind there are, and how many of those have its text.
    pub of: Tally,
    pub twins: Tally,
}

impl Mark {
    /// Which of some marks this one has become. Its text, a neighbour or its place must tell.
    pub(crate) fn find<'m, T>(&self, candidates: impl Iterator<Item = (&'m Self, T)>) -> Option<T> {
        let likeness = |new: &Self| {
            let is_same = |a: u64, b: u64| u32::from(a == b && a != 0);
            let place = u32::from(self.number == new.number && self.of == new.of);
            let around = 2 * (is_same(self.before, new.before) + is_same(self.after, new.after) + place);
            // If one of several twins is gone, it may be this one.
            if self.text == new.text && new.twins.get() >= self.twins.get() {
                let is_that_twin = u32::from(self.twin == new.twin && self.twins == new.twins);
                return 7 + around + 3 * (is_same(self.statement, new.statement) + is_that_twin);
            }
            // When a statement is deleted, its neighbours come to stand much as it did.
            let is_a_neighbour = is_same(self.before, new.statement) + is_same(self.after, new.statement) > 0
                && self.statement != new.statement;
            let is_between_both = (self.before, self.after) == (new.before, new.after);
            let may_be_deleted = self.text != new.text && new.of.get() < self.of.get() && !is_between_both;
            if is_a_neighbour || may_be_deleted { 0 } else { around + u32::from(self.text == new.text) }
        };
        let rank = |new: &Self| (std::cmp::Reverse(likeness(new)), new.number.abs_diff(self.number));
        candidates.filter(|(new, _)| likeness(new) >= 2).min_by_key(|(new, _)| rank(new)).map(|(_, found)| found)
    }

    /// The one in the statement that came after this one's.
    pub(crate) fn find_next<'m, T>(&self, candidates: impl Iterator<Item = (&'m Self, T)>) -> Option<T> {
        let next = candidates.filter(|(new, _)| self.after != 0 && new.statement == self.after);
        next.min_by_key(|(new, _)| new.number.abs_diff(self.number)).map(|(_, found)| found)
    }
}

/// Which function is meant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CodeId {
    /// The item that holds it.
    pub item: Name,
    /// The class of its `self`.
    pub class: Option<Name>,
    /// What it is there, such as `on start`, or a method's name.
    pub role: Name,
    /// It is written inside a `state`.
    pub in_state: bool,
    /// The default for a function that has a name.
    pub mark: Mark,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    /// One that the compiler has made starts with `#`.
    pub name: Name,
    pub ty: Type,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wait {
    pub mark: Mark,
    /// What it calls.
    pub callee: Name,
    /// What it is given when it goes on.
    pub result: Type,
    /// Those of a `wait`, if they are a literal.
    pub seconds: Option<f64>,
}

/// A place from which code can go on, with the variables that it needs for that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Site {
    pub code: CodeId,
    pub ty: Arc<FunctionType>,
    /// `None` is the function's start.
    pub wait: Option<Wait>,
    pub variables: Vec<Variable>,
}

/// A site with the values of its variables: a function as a value, or one frame of a waiting task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Capture {
    pub site: Arc<Site>,
    pub values: Vec<Value>,
}

impl Site {
    /// The start of a top-level function.
    pub fn of_function(name: Name, ty: FunctionType) -> Self {
        let code = CodeId { item: name, class: None, role: name, in_state: false, mark: Mark::default() };
        Self { code, ty: ty.into(), wait: None, variables: Vec::new() }
    }

    /// A site that is no code, and only gives one value its type.
    pub fn of_value(ty: Type) -> Self {
        let name = lindwurm_base::name!("#value");
        let nothing = FunctionType { parameters: Vec::new(), result: Type::Unit, is_async: false };
        Self { variables: vec![Variable { name, ty }], ..Self::of_function(name, nothing) }
    }

    /// Whether both are written the same. Functions are equal if this holds and their variables are equal.
    pub fn is_written_like(&self, other: &Self) -> bool {
        let is_lambda = self.code.mark.text != 0;
        self.code.mark.text == other.code.mark.text
            && (is_lambda || self.code.role == other.code.role)
            && self.variables.len() == other.variables.len()
    }
}

/// Names count by their text, so that a hash is the same in every run.
impl Hash for Site {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let place = |mark: &Mark| (mark.text, mark.number);
        (self.code.role.as_str(), place(&self.code.mark), self.wait.as_ref().map(|wait| place(&wait.mark))).hash(state);
    }
}

impl Capture {
    pub fn variable(&self, name: Name) -> Option<&Value> {
        self.values.get(self.site.variables.iter().position(|variable| variable.name == name)?)
    }
}
