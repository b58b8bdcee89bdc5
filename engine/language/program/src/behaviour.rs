use std::sync::Arc;

use lindwurm_base::{Name, Span};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::Signature;
use crate::Storage;
use crate::code::Function;

/// The code that a class adds. Every function's first parameter is the object.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Behaviour {
    pub methods: Vec<Method>,
    pub handlers: Vec<Handler>,
    pub timers: Vec<Timer>,
    pub gotos: Vec<Goto>,
    pub sequences: Vec<Sequence>,
    pub bindings: Vec<Binding>,
    pub rules: Vec<Rule>,
    /// The names of inherited handlers and timers that it drops.
    pub removed: Vec<Name>,
    /// The states that it declares first, and where.
    pub new_states: Vec<(Name, Span)>,
    /// The clocks of renamed states, each with how it was known under a former name of its state.
    pub former_clocks: Vec<(Name, Storage)>,
}

/// What a save, which holds no code, must know of it to go on under other code.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BehaviourOutline {
    /// The fields whose values come from its bindings, and so not from play.
    pub bound: Vec<BoundField>,
    /// For the clock of each `steps`, a hash of each step.
    pub steps: Vec<(Name, Vec<u64>)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BoundField {
    /// As in [`Binding`].
    pub target: Name,
    pub parts: Vec<u32>,
    pub field: Name,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Method {
    /// An override has the key of what it overrides.
    pub key: Name,
    pub was: crate::migration::FormerNames,
    pub signature: Arc<Signature>,
    pub callee: Callee,
    pub doc: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Callee {
    Script(Arc<Function>),
    /// Written in Rust, and bound by this key.
    Native {
        key: Name,
        pure: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Handler {
    pub event: Name,
    pub state: Option<Name>,
    pub name: Option<Name>,
    /// The class to which a filter narrows the event's first field.
    pub narrows_to: Option<Name>,
    /// Takes the event's fields, and applies the handler's filters itself.
    pub function: Arc<Function>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Seconds {
    Fixed(f64),
    /// Evaluated each time the count starts.
    Computed(Arc<Function>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Timer {
    pub clock: Name,
    pub state: Option<Name>,
    pub name: Option<Name>,
    pub repeats: bool,
    pub seconds: Seconds,
    pub function: Arc<Function>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Goto {
    /// `None` is from any other state.
    pub from: Option<Name>,
    pub to: Name,
    pub when: Option<Arc<Function>>,
    /// A clock and what it must reach.
    pub after: Option<(Name, Seconds)>,
}

/// A state's `steps`.
#[derive(Clone, Debug, PartialEq)]
pub struct Sequence {
    pub clock: Name,
    pub state: Name,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Do(Arc<Function>),
    Wait(Seconds),
    Until(Arc<Function>),
    Goto(Name),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    /// As written, such as `model.tint`.
    pub target: Name,
    /// The way from the object to the part that has the field.
    pub parts: Vec<u32>,
    /// The class of that part, as far as it is known.
    pub holder: Name,
    pub field: Name,
    pub function: Arc<Function>,
    pub span: Span,
    /// It is a `link`, so the field may be assigned too.
    pub two_way: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    pub holds: Arc<Function>,
    pub message: String,
    pub span: Span,
}

impl Step {
    fn hash(&self) -> u64 {
        match self {
            Self::Do(function) => function.fingerprint,
            Self::Until(function) => function.fingerprint.rotate_left(1),
            Self::Wait(Seconds::Computed(function)) => function.fingerprint.rotate_left(2),
            Self::Wait(Seconds::Fixed(seconds)) => seconds.to_bits(),
            Self::Goto(state) => xxh3_64(state.as_str().as_bytes()),
        }
    }
}

impl Behaviour {
    pub fn outline(&self) -> BehaviourOutline {
        let bound = |it: &Binding| BoundField { target: it.target, parts: it.parts.clone(), field: it.field };
        let steps = |sequence: &Sequence| (sequence.clock, sequence.steps.iter().map(Step::hash).collect());
        BehaviourOutline {
            bound: self.bindings.iter().filter(|binding| !binding.two_way).map(bound).collect(),
            steps: self.sequences.iter().map(steps).collect(),
        }
    }

    /// The code that must change nothing, each with what to call it in a message.
    pub fn pure_functions(&self) -> impl Iterator<Item = (&'static str, &Arc<Function>)> {
        let bindings = self.bindings.iter().map(|binding| ("a binding", &binding.function));
        bindings.chain(self.rules.iter().map(|rule| ("a rule", &rule.holds)))
    }

    pub fn functions(&self) -> Vec<&Arc<Function>> {
        fn computed(seconds: &Seconds) -> Option<&Arc<Function>> {
            if let Seconds::Computed(function) = seconds { Some(function) } else { None }
        }
        let mut all: Vec<_> = self.pure_functions().map(|(_, function)| function).collect();
        all.extend(self.methods.iter().filter_map(|method| method.callee.script()));
        all.extend(self.handlers.iter().map(|handler| &handler.function));
        for timer in &self.timers {
            all.extend(computed(&timer.seconds).into_iter().chain([&timer.function]));
        }
        for goto in &self.gotos {
            all.extend(goto.when.iter().chain(goto.after.as_ref().and_then(|(_, seconds)| computed(seconds))));
        }
        all.extend(self.sequences.iter().flat_map(|sequence| &sequence.steps).filter_map(|step| match step {
            Step::Do(function) | Step::Until(function) => Some(function),
            Step::Wait(seconds) => computed(seconds),
            Step::Goto(_) => None,
        }));
        all
    }
}

impl Callee {
    pub fn script(&self) -> Option<&Arc<Function>> {
        if let Self::Script(function) = self { Some(function) } else { None }
    }
}
