use lindwurm_base::Name;
use lindwurm_program::Program;

use crate::linked::{Departure, Position};
use crate::{Cell, CellMut, Fault, Machine, NativeFrame, Outcome, Registers};
use crate::{Ref, Stop};

/// An object as a register holds it. What the number means is the host's business, but zero is no object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(pub u64);

impl ObjectId {
    pub const NONE: Self = Self(0);
}

/// What comparing and printing values must know about objects.
pub trait Objects {
    /// False once an object is despawned: an optional that holds it then reads as `none`.
    fn is_alive(&self, object: ObjectId) -> bool;

    /// Its name, or its class's if it has none.
    fn describe(&self, object: ObjectId) -> String;

    /// As [`Self::describe`], and enough to tell it from others of its class.
    fn identify(&self, object: ObjectId) -> String {
        self.describe(object)
    }
}

/// Where the objects that code works on live.
pub trait Host: Objects + Sized {
    fn program(&self) -> &Program;

    fn global(&mut self, name: Name) -> Outcome<ObjectId>;

    /// The object's class, with a small number that stands for that class until the machine is unlinked.
    fn class_of(&self, object: ObjectId) -> Outcome<(usize, Name)>;

    /// Whether the object, which may be dying, is of this class or a subclass.
    fn is_a(&self, object: ObjectId, class: Name) -> bool;

    fn field(&mut self, object: ObjectId, column: usize) -> Outcome<Cell<'_>>;

    fn field_mut(&mut self, object: ObjectId, column: usize) -> Outcome<CellMut<'_>>;

    /// A field whose type takes exactly so many words.
    fn plain_field<const WORDS: usize>(&mut self, object: ObjectId, column: usize) -> Outcome<&[u64; WORDS]> {
        self.field(object, column)?.words.first_chunk().ok_or_else(Fault::dead_object)
    }

    fn plain_field_mut<const WORDS: usize>(&mut self, object: ObjectId, column: usize) -> Outcome<&mut [u64; WORDS]> {
        self.field_mut(object, column)?.words.first_chunk_mut().ok_or_else(Fault::dead_object)
    }

    fn part(&mut self, object: ObjectId, index: usize) -> Outcome<ObjectId>;

    /// The object whose markup holds this one.
    fn encloser(&self, object: ObjectId) -> Outcome<ObjectId>;

    /// What holds all that is alive, and so can be found when a holder between is dead.
    fn outermost(&self) -> ObjectId {
        ObjectId::NONE
    }

    /// The host's number for a native function that has plain values and runs no code, and so can be called without
    /// leaving the inner loop.
    fn leaf(&self, _key: Name) -> Option<u32> {
        None
    }

    fn call_leaf(&mut self, _leaf: u32, _registers: &mut Registers) -> Outcome {
        unreachable!("a host that gives leaves calls them")
    }

    /// Whether one of its other natives is sure to run no code, and to read no string, list or map of a field.
    fn reads_no_fields(&self, _key: Name) -> bool {
        false
    }

    /// The host's number for any other native function, if it has it.
    fn native(&self, key: Name) -> Option<usize>;

    /// Takes the frames of a call that has begun to wait, the outermost first. Only its own natives can cause that.
    fn adopt(&mut self, _frames: Vec<Ref>) {}

    /// Is told of each statement before it runs, while the machine is [watched](Machine::watch).
    fn stop(&mut self, _machine: &mut Machine, _stop: Stop) {}

    /// Runs machine code from a gate on, if it has some. Each time that its function returns, `again` says whether to run
    /// it once more. A host that has no compiler is never asked.
    fn run_compiled(
        &mut self,
        _machine: &mut Machine,
        _gate: usize,
        _at: &mut Position,
        _again: impl FnMut(&mut Machine, &Self) -> bool,
    ) -> Departure {
        Departure::Interpret
    }

    /// Runs a native function, which may run more code on the machine.
    fn call_native(&mut self, native: usize, machine: &mut Machine, frame: &NativeFrame) -> Outcome;
}
