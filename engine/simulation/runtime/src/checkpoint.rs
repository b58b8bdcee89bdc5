//! Copies of a game to go back to. They share no string, list or map with the running game, so that the game costs
//! and goes the same with them as without.

use lindwurm_vm::{Account, DeepCopier};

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
        let _span = tracing::debug_span!("checkpoint").entered();
        let world = deep_copy(world, &mut self.0);
        self.0.forget_outdated();
        Checkpoint { bytes: world.store.bytes() + world.features.bytes() + world.state.tasks.bytes(), world }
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

fn deep_copy(world: &World, copier: &mut DeepCopier) -> World {
    let mut state = world.state.clone();
    state.tasks.detach(copier);
    World::of_parts(world.store.deep_copy(copier), world.features.clone(), state, world.environment.clone())
}

impl Game {
    /// Goes on from where another game is.
    pub fn copy(&mut self, other: &World) {
        let (world, mut copier) = (&mut self.world, DeepCopier::new(Account::Scripts));
        if !world.store.could_become(&other.store) {
            self.replace_world(deep_copy(other, &mut copier));
            return;
        }
        // Online this happens in most frames, so the linked and compiled code is kept, and so is the memory.
        world.store.copy_from(&other.store, &mut copier);
        (world.features, world.state, world.outbox) =
            (other.features.clone(), other.state.clone(), crate::Outbox::default());
        world.state.tasks.detach(&mut copier);
        world.environment =
            crate::world::Environment { looping: world.environment.looping, ..other.environment.clone() };
        let crate::world::Caches { binding_plan, table_loops, .. } = std::mem::take(&mut world.caches);
        (world.caches.binding_plan, world.caches.table_loops) = (binding_plan, table_loops);
    }

    pub fn resume(&mut self, checkpoint: &Checkpoint) {
        self.copy(&checkpoint.world);
    }
}
