//! Copies of a world to go back to. They share no string, list or map with the running game, so that the game costs
//! and goes the same with them as without.

use lindwurm_vm::{Account, DeepCopier, Flat};

use crate::world::{Object, Ties};
use crate::{Game, World};

pub struct Checkpoint {
    world: World,
    bytes: usize,
}

/// Takes checkpoints, which share among themselves what has not changed between them.
pub struct Checkpointer(DeepCopier);

impl Default for Checkpointer {
    fn default() -> Self {
        Self(DeepCopier::new(Account::History))
    }
}

impl Checkpointer {
    pub fn take(&mut self, world: &World) -> Checkpoint {
        let world = world.detached(&mut self.0);
        self.0.forget_outdated();
        let columns = world.tables.iter().flat_map(|table| &table.columns);
        let bytes = columns.map(|column| size_of_val(&column.words[..]) + size_of_val(&column.refs[..])).sum::<usize>()
            + world.objects.len() * (size_of::<Object>() + size_of::<Ties>())
            + world.physics.as_ref().map_or(0, |physics| physics.bytes());
        Checkpoint { world, bytes }
    }

    /// About how much memory the strings, lists and maps of all checkpoints take.
    pub fn shared_bytes(&self) -> usize {
        Account::History.bytes()
    }
}

impl Checkpoint {
    /// About how much memory it takes beside its strings, lists and maps.
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl World {
    fn detached(&self, copier: &mut DeepCopier) -> Self {
        let mut world = Self { curves: Default::default(), scratch: Flat::default(), ..self.clone() };
        for value in world.tables.iter_mut().flat_map(|table| &mut table.columns).flat_map(|column| &mut column.refs) {
            copier.detach(value);
        }
        world
    }
}

impl Game {
    pub fn resume(&mut self, checkpoint: &Checkpoint) {
        self.replace_world(checkpoint.world.detached(&mut DeepCopier::new(Account::Scripts)));
    }
}
