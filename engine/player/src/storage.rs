//! Where a game's saves and persisted fields are kept.

mod folder;
mod home;
mod settings;
mod writer;

use std::path::Path;

use lindwurm_runtime::{Persisted, World};
use rustc_hash::FxHashMap;

use self::folder::Folder;
pub use self::home::Identity;

/// So that a game cannot fill the disk with slots.
const MOST_SLOTS: usize = 1000;

pub(crate) struct Storage {
    /// In small letters, the newest first. A folder's are as they will be once its writer has ended.
    slots: Vec<String>,
    place: Place,
}

enum Place {
    /// It ends with the process, as a Test's and a headless run's do.
    Memory(FxHashMap<String, Vec<u8>>),
    Folder(Box<Folder>),
}

pub fn write_file(path: &Path, bytes: &[u8]) -> Result<(), String> {
    lindwurm_vfs::write_atomically(path, bytes)
        .map_err(|error| format!("`{}` cannot be written: {error}", path.display()))
}

impl Storage {
    pub fn in_memory() -> Self {
        Self { slots: Vec::new(), place: Place::Memory(FxHashMap::default()) }
    }

    /// The player's own files.
    pub fn of_game(identity: Identity) -> Self {
        let folder = Folder::open(identity);
        Self { slots: folder.list_slots(), place: Place::Folder(folder.into()) }
    }

    pub fn slots(&self) -> &[String] {
        &self.slots
    }

    /// A folder's slot is written in the background; see [`Self::take_failures`].
    pub fn write_slot(&mut self, slot: &str, world: &World) -> Result<(), String> {
        let key = slot.to_lowercase();
        if self.slots.len() >= MOST_SLOTS && !self.slots.contains(&key) {
            return Err(format!("the slot `{slot}` is not written: a game has at most {MOST_SLOTS} slots"));
        }
        match &mut self.place {
            Place::Memory(saves) => {
                let save = world.to_save().map_err(|why| format!("the slot `{slot}` is not written: {why}"))?;
                saves.insert(key.clone(), save);
            }
            Place::Folder(folder) => folder.write_slot(slot, world.capture())?,
        }
        self.slots.retain(|known| *known != key);
        self.slots.insert(0, key);
        Ok(())
    }

    pub fn delete_slot(&mut self, slot: &str) -> Result<(), String> {
        let key = slot.to_lowercase();
        self.slots.retain(|known| *known != key);
        match &mut self.place {
            Place::Memory(saves) => _ = saves.remove(&key),
            Place::Folder(folder) => folder.delete_slot(slot)?,
        }
        Ok(())
    }

    /// The save, and what to call it.
    pub fn read_slot(&mut self, slot: &str) -> Result<(Vec<u8>, String), String> {
        match &mut self.place {
            Place::Memory(saves) => {
                let save =
                    saves.get(&slot.to_lowercase()).ok_or_else(|| format!("nothing is saved in the slot `{slot}`"))?;
                Ok((save.clone(), slot.to_owned()))
            }
            Place::Folder(folder) => folder.read_slot(slot),
        }
    }

    /// Waits until all is on the disk.
    pub fn flush(&mut self) {
        if let Place::Folder(folder) = &mut self.place {
            folder.flush();
        }
    }

    /// Warns of what the writer could not do. Gives the slots among it that were not saved, if there was anything.
    pub fn take_failures(&mut self) -> Option<Vec<String>> {
        let Place::Folder(folder) = &mut self.place else { return None };
        let unsaved = folder.take_failures()?;
        self.slots = folder.list_slots();
        Some(unsaved)
    }

    /// All that a game begins with which is the player's. Until this is called, no setting is written.
    pub fn read_persisted(&mut self) -> Persisted {
        match &mut self.place {
            Place::Memory(_) => Persisted::default(),
            Place::Folder(folder) => folder.read_settings().with_slots(self.slots.clone()),
        }
    }

    /// Has the settings written that have changed.
    pub fn keep_persisted(&mut self, world: &World) {
        if let Place::Folder(folder) = &mut self.place {
            folder.write_settings(world);
        }
    }

    /// Waits until all is on the disk. Fails if something is not that the game has not been told of.
    pub fn finish(&mut self) -> Result<(), String> {
        match &mut self.place {
            Place::Memory(_) => Ok(()),
            Place::Folder(folder) => folder.finish(),
        }
    }
}
