//! A moment of an isolated session to go back to, with its slots.

use lindwurm_runtime::{Checkpoint, Checkpointer};

use super::Session;
use crate::storage::{Memory, Storage};

pub struct Bookmark {
    checkpoint: Checkpoint,
    /// The oldest first.
    slots: Vec<(String, Vec<u8>)>,
    steps: u64,
}

impl Bookmark {
    pub fn bytes(&self) -> usize {
        self.checkpoint.bytes() + self.slots.iter().map(|(_, save)| save.len()).sum::<usize>()
    }
}

impl Session<'_> {
    pub fn bookmark(&mut self, checkpointer: &mut Checkpointer) -> Bookmark {
        let (names, files) = (self.storage.slots().to_vec(), &mut self.storage.files);
        let slots =
            names.into_iter().rev().filter_map(|slot| files.read_slot(&slot).ok().map(|(save, _)| (slot, save)));
        Bookmark { slots: slots.collect(), checkpoint: checkpointer.take(self.game.world()), steps: self.steps }
    }

    pub fn resume(&mut self, Bookmark { checkpoint, slots, steps }: &Bookmark) {
        let mut memory = Memory::default();
        for (slot, save) in slots {
            memory.put(slot, Some(save.clone()));
        }
        self.game.resume(checkpoint);
        (self.storage, self.menus) = (Storage::new(Box::new(memory)), crate::menus::Menus::new(&self.build.program));
        (self.steps, self.recording.steps, self.wants_to_quit) = (*steps, *steps, false);
    }
}
