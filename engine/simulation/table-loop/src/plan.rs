//! A class's handlers as steps that only go forwards, with all calls inlined.

use std::ops::Range;

use lindwurm_base::Name;
use lindwurm_vm::lanes::{Lanes, LanesFunction, Mask};

use crate::Obstacle;

/// Indexes the registers of a block.
pub(crate) type Register = usize;
pub(crate) type Label = usize;

/// Frames lie below this register.
pub(crate) const FRAMES: Register = 512;
/// Each step may use these as it likes.
pub(crate) const SCRATCH: Register = FRAMES;
/// The object, and then the event's fields, which are followed by the object's own.
pub(crate) const ARGUMENTS: Register = SCRATCH + 16;

/// Writes the third from the first two, and gives the lanes in which that is a run-time error.
pub(crate) type Operation = fn(&Lanes, &Lanes, &mut Lanes) -> Mask;
pub(crate) type Test = fn(&Lanes, &Lanes) -> Mask;

pub(crate) enum Step {
    Constant {
        to: Register,
        bits: u64,
    },
    Copy {
        to: Register,
        from: Register,
    },
    Compute {
        to: Register,
        a: Register,
        b: Register,
        operation: Operation,
    },
    /// `used` is how many parts the result has, if it is a vector.
    Call {
        frame: Register,
        function: LanesFunction,
        used: u8,
    },
    Ask {
        to: Register,
        object: Register,
        question: Question,
    },
    /// The object's position and rotation in the scene, from its own pose in the six scratch registers that it replaces.
    OwnPose,
    /// Takes the lanes that have something to look at on. It writes their rotation over what `OwnPose` has given.
    LookAt {
        point: Register,
        otherwise: Label,
    },
    /// One of the plan's facts.
    Fact {
        to: Register,
        fact: usize,
    },
    /// The lanes in which the test is `when` go to the label.
    Branch {
        a: Register,
        b: Register,
        test: Test,
        when: bool,
        label: Label,
    },
    Jump(Label),
    Label(Label),
    /// Counts turns of the budget.
    Spend(u64),
    /// Notes one of the plan's assignments.
    Assigned(usize),
    Stop(Obstacle),
}

/// About any object.
pub(crate) enum Question {
    /// Some words of one of the plan's foreign fields.
    Field(usize, Range<usize>),
    Part(usize),
    Encloser,
    IsAlive,
    /// The entity above it. It is an error if there is none and one `is_needed`.
    Parent {
        is_needed: bool,
    },
    /// Its position and rotation in the scene.
    Pose,
}

/// What is the same for all objects, and is found once in each run.
#[derive(Clone, Copy)]
pub(crate) enum Fact {
    TickCount,
    First(Name),
    Count(Name),
}

#[derive(Clone, Copy)]
pub(crate) struct Field {
    pub key: Name,
    pub column: usize,
    pub words: usize,
}

/// A field of the object, which lies in registers while the handlers run.
pub(crate) struct OwnField {
    pub field: Field,
    pub register: Register,
    pub is_assigned: bool,
}

#[derive(Default)]
pub(crate) struct Plan {
    pub steps: Vec<Step>,
    pub registers: usize,
    pub labels: usize,
    pub own: Vec<OwnField>,
    /// What is read of other objects.
    pub foreign: Vec<Field>,
    /// The column of each assignment, in the order in which they can happen.
    pub assignments: Vec<usize>,
    pub facts: Vec<Fact>,
    pub reads_poses: bool,
}

impl Plan {
    pub fn assigned(&self) -> impl Iterator<Item = &OwnField> {
        self.own.iter().filter(|own| own.is_assigned)
    }

    /// No object takes more, beside what the facts count as.
    pub fn most_turns(&self) -> u64 {
        self.steps.iter().map(|step| if let Step::Spend(turns) = step { *turns } else { 0 }).sum()
    }
}
