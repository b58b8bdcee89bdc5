//! The native methods and library functions that need the world. The schema declares them; each is bound by its key.

mod entities;
mod game;
mod leaves;
mod objects;
mod reflection;
pub(crate) mod sound;

use std::sync::LazyLock;

use lindwurm_base::Name;
use lindwurm_vm::{NativeFrame, ObjectId, Outcome, Word, Work};

pub(crate) use self::leaves::LEAVES;
use crate::World;
use crate::game::Run;

type Native = fn(&mut Run, &NativeFrame) -> Outcome;
pub(crate) type Table = &'static [(&'static str, Native)];

static NATIVES: LazyLock<Vec<(Name, Native)>> = LazyLock::new(|| {
    let tables = [entities::ALL, game::ALL, objects::ALL, reflection::ALL, sound::ALL, crate::views::NATIVES];
    let others = [crate::controls::NATIVES, crate::particles::NATIVES, crate::terrain::NATIVES];
    let groups = crate::physics::NATIVES.into_iter().chain(crate::places::NATIVES).chain(crate::animation::NATIVES);
    tables.into_iter().chain(others).chain(groups).flatten().map(|&(key, native)| (Name::new(key), native)).collect()
});

pub(crate) fn find(key: Name) -> Option<usize> {
    NATIVES.iter().position(|(known, _)| *known == key)
}

#[inline]
pub(crate) fn call(number: usize, run: &mut Run, frame: &NativeFrame) -> Outcome {
    // What making one object counts as against the budget.
    const TURNS_OF_AN_OBJECT: usize = 40;
    let (made, dying) = (run.world.next_serial, run.world.dying.len());
    let outcome = NATIVES[number].1(run, frame);
    let made = (run.world.next_serial - made) as usize;
    frame.spend(Work::Turns(TURNS_OF_AN_OBJECT * made + run.world.dying.len().saturating_sub(dying)));
    outcome
}

impl World {
    /// The key of every function that the runtime supplies.
    pub fn native_keys() -> impl Iterator<Item = Name> {
        NATIVES.iter().map(|(key, _)| *key).chain(LEAVES.iter().map(|(key, _)| Name::new(key)))
    }
}

impl Run<'_> {
    pub fn argument<T: Word>(&mut self, frame: &NativeFrame, index: usize) -> T {
        self.machine.arguments(frame).get(index)
    }

    /// The first argument, an object that must not be dead.
    pub fn receiver(&mut self, frame: &NativeFrame) -> Outcome<ObjectId> {
        let id = self.argument(frame, 0);
        self.world.existing(id).map(|_| id)
    }
}

/// A native that only reads its receiver.
pub(crate) fn getter<T: Word>(run: &mut Run, frame: &NativeFrame, get: impl FnOnce(&World, ObjectId) -> T) -> Outcome {
    let id = run.receiver(frame)?;
    run.machine.arguments(frame).give(get(run.world, id))
}

pub(crate) fn object_list(objects: Vec<ObjectId>) -> lindwurm_vm::Ref {
    lindwurm_vm::Ref::from_list(lindwurm_vm::Flat {
        len: objects.len(),
        words: objects.into_iter().map(|id| id.0).collect(),
        refs: Vec::new(),
    })
}
