//! Where a game's saves and persisted fields are kept.

mod folder;
mod home;
mod memory;
mod settings;
mod writer;

use std::path::Path;

use lindwurm_runtime::{Persisted, World};

pub use self::folder::Folder;
pub use self::home::Identity;
pub use self::memory::Memory;

/// So that a game cannot fill the disk with slots.
const MOST_SLOTS: usize = 1000;

/// A place for one game's slots and settings. A slot's name may come in any case, which makes no difference.
pub trait PlayerFiles {
    /// In small letters, the newest first.
    fn list_slots(&self) -> Vec<String>;

    fn list_mods(&self) -> Vec<lindwurm_program::Value> {
        Vec::new()
    }

    /// It may be written in the background; see [`Self::take_failures`].
    fn write_slot(&mut self, slot: &str, capture: lindwurm_runtime::Capture) -> Result<(), String>;

    fn delete_slot(&mut self, slot: &str) -> Result<(), String>;

    /// The save, and what to call it.
    fn read_slot(&mut self, slot: &str) -> Result<(Vec<u8>, String), String>;

    /// Until this is called, no setting is written.
    fn read_settings(&mut self) -> Persisted {
        Persisted::default()
    }

    /// Has the settings written that have changed.
    fn write_settings(&mut self, _: &World) {}

    /// Waits until all is written, if it can wait.
    fn flush(&mut self) {}

    /// Warns of what could not be written. Gives the slots among it, if there was anything.
    fn take_failures(&mut self) -> Option<Vec<String>> {
        None
    }

    /// Writes all that is owed. Fails if something is not written that the game has not been told of.
    fn finish(&mut self) -> Result<(), String> {
        Ok(())
    }
}

pub(crate) struct Storage {
    /// In small letters, the newest first, as they will be once all is written.
    slots: Vec<String>,
    pub files: Box<dyn PlayerFiles>,
}

pub fn write_file(path: &Path, bytes: &[u8]) -> Result<(), String> {
    lindwurm_vfs::write_atomically(path, bytes)
        .map_err(|error| format!("`{}` cannot be written: {error}", path.display()))
}

impl Storage {
    pub fn new(files: Box<dyn PlayerFiles>) -> Self {
        Self { slots: files.list_slots(), files }
    }

    pub fn slots(&self) -> &[String] {
        &self.slots
    }

    pub fn write_slot(&mut self, slot: &str, capture: lindwurm_runtime::Capture) -> Result<(), String> {
        let key = slot.to_lowercase();
        if self.slots.len() >= MOST_SLOTS && !self.slots.contains(&key) {
            return Err(format!("the slot `{slot}` is not written: a game has at most {MOST_SLOTS} slots"));
        }
        self.files.write_slot(slot, capture)?;
        self.slots.retain(|known| *known != key);
        self.slots.insert(0, key);
        Ok(())
    }

    pub fn delete_slot(&mut self, slot: &str) -> Result<(), String> {
        let key = slot.to_lowercase();
        self.slots.retain(|known| *known != key);
        self.files.delete_slot(slot)
    }

    /// As [`PlayerFiles::take_failures`].
    pub fn take_failures(&mut self) -> Option<Vec<String>> {
        let unsaved = self.files.take_failures()?;
        self.slots = self.files.list_slots();
        Some(unsaved)
    }

    /// All that a game begins with which is the player's.
    pub fn read_persisted(&mut self) -> Persisted {
        self.files.read_settings().with_slots(self.slots.clone()).with_mods(self.files.list_mods())
    }
}
