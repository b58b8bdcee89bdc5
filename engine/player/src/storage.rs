//! Where a game's saves and persisted fields are kept.

use std::path::{Path, PathBuf};

use lindwurm_base::native;
use lindwurm_program::Program;
use lindwurm_runtime::{Persisted, World};
use rustc_hash::FxHashMap;

use crate::terminal::note;

/// So that a game cannot fill the disk with slots.
const MOST_SLOTS: usize = 1000;

pub(crate) enum Storage {
    /// A Test's, which ends with it.
    Memory(FxHashMap<String, Vec<u8>>),
    Folder {
        folder: Option<PathBuf>,
        /// As last read or written. `None` when fields do not persist, or their file must be left alone.
        persisted: Option<Persisted>,
    },
}

pub(crate) fn write_file(path: &Path, bytes: &[u8]) -> Result<(), String> {
    lindwurm_vfs::write_atomically(path, bytes)
        .map_err(|error| format!("`{}` cannot be written: {error}", path.display()))
}

/// A game's title as the name of one folder.
fn folder_name(title: &str) -> String {
    let words: Vec<_> = title.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    format!("game-{}", words.join("-").to_lowercase().chars().take(60).collect::<String>())
}

impl Storage {
    pub fn of_game(program: &Program, persists: bool) -> Self {
        let title = program.game.and_then(|game| program.object(game)).map(|game| game.value(native!("title")));
        let name = folder_name(title.as_ref().and_then(|title| title.as_str()).unwrap_or(""));
        Self::Folder {
            folder: dirs::data_dir().map(|data| data.join("lindwurm").join(name)),
            persisted: persists.then(Persisted::default),
        }
    }

    fn path(&self, file: &str) -> Result<PathBuf, String> {
        match self {
            Self::Folder { folder: Some(folder), .. } => Ok(folder.join(file)),
            _ => Err("this machine has no folder for games' data; set `HOME`".to_owned()),
        }
    }

    fn write(&self, file: &str, bytes: &[u8]) -> Result<(), String> {
        let (folder, path) = (self.path("")?, self.path(file)?);
        std::fs::create_dir_all(&folder).map_err(|error| format!("`{}` cannot be made: {error}", folder.display()))?;
        if !path.exists() && folder.read_dir().is_ok_and(|files| files.count() > MOST_SLOTS) {
            return Err(format!("`{}` is not written: a game has at most {MOST_SLOTS} slots", path.display()));
        }
        write_file(&path, bytes)
    }

    pub fn write_slot(&mut self, slot: &str, save: Vec<u8>) -> Result<(), String> {
        match self {
            Self::Memory(slots) => _ = slots.insert(slot.to_lowercase(), save),
            Self::Folder { .. } => self.write(&slot_file(slot), &save)?,
        }
        Ok(())
    }

    /// The save, and what to call it.
    pub fn read_slot(&self, slot: &str) -> Result<(Vec<u8>, String), String> {
        if let Self::Memory(slots) = self {
            return Ok((
                slots
                    .get(&slot.to_lowercase())
                    .cloned()
                    .ok_or_else(|| format!("nothing is saved in the slot `{slot}`"))?,
                slot.to_owned(),
            ));
        }
        let path = self.path(&slot_file(slot))?;
        Ok((
            std::fs::read(&path).map_err(|error| format!("`{}` cannot be restored: {error}", path.display()))?,
            path.display().to_string(),
        ))
    }

    pub fn read_persisted(&mut self) -> Persisted {
        let path = self.path(PERSISTED_FILE);
        let (Self::Folder { persisted: known @ Some(_), .. }, Ok(path)) = (self, path) else {
            return Persisted::default();
        };
        *known = match std::fs::read(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Some(Persisted::default()),
            read => read
                .map_err(|error| error.to_string())
                .and_then(|bytes| Persisted::from_bytes(&bytes).map_err(|error| error.to_string()))
                .inspect_err(|why| {
                    note(&format!(
                        "warning: `{}` is left as it is, and no field will persist until it is removed: {why}",
                        path.display()
                    ))
                })
                .ok(),
        };
        known.clone().unwrap_or_default()
    }

    /// Writes the persisted fields if they have changed.
    pub fn keep_persisted(&mut self, world: &World) {
        if let Self::Folder { persisted: Some(known), .. } = self
            && known.update(world.persisted())
        {
            let bytes = known.to_bytes();
            self.write(PERSISTED_FILE, &bytes).err().into_iter().for_each(|why| note(&format!("warning: {why}")));
        }
    }
}

const PERSISTED_FILE: &str = "persisted.settings";

/// The runtime allows only plain names. The prefix keeps one such as `con` from being a device on Windows.
fn slot_file(slot: &str) -> String {
    format!("slot-{}.save", slot.to_lowercase())
}
