//! Where a game's saves and persisted fields are kept.

mod writer;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use lindwurm_base::native;
use lindwurm_program::Program;
use lindwurm_runtime::{Persisted, World};
use rustc_hash::FxHashMap;

use self::writer::{Change, Writer};
use crate::terminal::note;

/// So that a game cannot fill the disk with slots.
const MOST_SLOTS: usize = 1000;
const PERSISTED_FILE: &str = "persisted.settings";
/// It keeps a slot such as `con` from being a device on Windows. The runtime allows only plain names.
const SLOT_PREFIX: &str = "slot-";
const SLOT_SUFFIX: &str = ".save";

pub(crate) enum Storage {
    /// A Test's, which ends with it.
    Memory(Memory),
    Folder(Folder),
}

#[derive(Default)]
pub(crate) struct Memory {
    slots: Vec<String>,
    saves: FxHashMap<String, Vec<u8>>,
}

pub(crate) struct Folder {
    path: Option<PathBuf>,
    /// As they will be once the writer has ended.
    slots: Vec<String>,
    /// As last read or written. `None` when fields do not persist, or their file must be left alone.
    persisted: Option<Persisted>,
    /// Whether a write has failed that may have been theirs.
    owes_persisted: bool,
    writer: Writer,
}

pub(crate) fn write_file(path: &Path, bytes: &[u8]) -> Result<(), String> {
    lindwurm_vfs::write_atomically(path, bytes)
        .map_err(|error| format!("`{}` cannot be written: {error}", path.display()))
}

/// What tells a game's saves from those of others, in small letters.
pub(crate) fn save_name(program: &Program) -> String {
    let game = program.game.and_then(|game| program.object(game));
    let plain = |field| {
        let name = game.as_ref()?.value(field).as_str()?.to_lowercase();
        let words: Vec<_> =
            name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        (!words.is_empty()).then(|| words.join("-").chars().take(60).collect())
    };
    plain(native!("save_name")).or_else(|| plain(native!("title"))).unwrap_or_default()
}

impl Folder {
    fn file(&self, name: &str) -> Result<PathBuf, String> {
        let folder = self.path.as_ref().ok_or("this machine has no folder for games' data; set `HOME`")?;
        Ok(folder.join(name))
    }

    fn slot_file(&self, slot: &str) -> Result<PathBuf, String> {
        self.file(&format!("{SLOT_PREFIX}{slot}{SLOT_SUFFIX}"))
    }

    fn write_persisted(&mut self) {
        let Some(known) = &self.persisted else { return };
        match self.file(PERSISTED_FILE) {
            Ok(path) => self.writer.order(path, Change::Write(known.to_bytes())),
            Err(why) => note(&format!("warning: {why}")),
        }
    }

    fn list_slots(&mut self) {
        let describe = |entry: std::fs::DirEntry| {
            let slot = entry.file_name().to_str()?.strip_prefix(SLOT_PREFIX)?.strip_suffix(SLOT_SUFFIX)?.to_owned();
            let facts = entry.path().metadata().ok().filter(std::fs::Metadata::is_file)?;
            (slot == slot.to_lowercase()).then(|| (Reverse(facts.modified().ok()), slot))
        };
        let entries = self.path.iter().flat_map(|folder| folder.read_dir()).flatten().flatten();
        let mut found: Vec<_> = entries.filter_map(describe).collect();
        found.sort_unstable();
        self.slots = found.into_iter().map(|(_, slot)| slot).collect();
    }
}

impl Storage {
    pub fn of_game(program: &Program, persists: bool) -> Self {
        let path = dirs::data_dir().map(|data| data.join("lindwurm").join(format!("game-{}", save_name(program))));
        let persisted = persists.then(Persisted::default);
        let mut folder =
            Folder { path, slots: Vec::new(), persisted, owes_persisted: false, writer: Writer::default() };
        folder.list_slots();
        Self::Folder(folder)
    }

    /// In small letters, the newest first.
    pub fn slots(&self) -> &[String] {
        let (Self::Memory(Memory { slots, .. }) | Self::Folder(Folder { slots, .. })) = self;
        slots
    }

    fn slots_without(&mut self, slot: &str) -> &mut Vec<String> {
        let (Self::Memory(Memory { slots, .. }) | Self::Folder(Folder { slots, .. })) = self;
        slots.retain(|known| known != slot);
        slots
    }

    /// A folder's slot is written in the background; see [`Self::take_failures`].
    pub fn write_slot(&mut self, slot: &str, world: &World) -> Result<(), String> {
        let key = slot.to_lowercase();
        if self.slots().len() >= MOST_SLOTS && !self.slots().contains(&key) {
            return Err(format!("the slot `{slot}` is not written: a game has at most {MOST_SLOTS} slots"));
        }
        match self {
            Self::Memory(memory) => _ = memory.saves.insert(key.clone(), world.to_save()),
            Self::Folder(folder) => {
                let change = Change::Save { slot: slot.to_owned(), capture: world.capture().into() };
                folder.writer.order(folder.slot_file(&key)?, change);
            }
        }
        self.slots_without(&key).insert(0, key);
        Ok(())
    }

    pub fn delete_slot(&mut self, slot: &str) -> Result<(), String> {
        let key = slot.to_lowercase();
        self.slots_without(&key);
        match self {
            Self::Memory(memory) => _ = memory.saves.remove(&key),
            Self::Folder(folder) => folder.writer.order(folder.slot_file(&key)?, Change::Delete),
        }
        Ok(())
    }

    /// The save, and what to call it.
    pub fn read_slot(&mut self, slot: &str) -> Result<(Vec<u8>, String), String> {
        self.flush();
        match self {
            Self::Memory(memory) => {
                let save = memory.saves.get(&slot.to_lowercase());
                Ok((save.ok_or_else(|| format!("nothing is saved in the slot `{slot}`"))?.clone(), slot.to_owned()))
            }
            Self::Folder(folder) => {
                let path = folder.slot_file(&slot.to_lowercase())?;
                let save = std::fs::read(&path);
                let place = path.display().to_string();
                Ok((save.map_err(|error| format!("`{place}` cannot be restored: {error}"))?, place))
            }
        }
    }

    /// Waits until all is on the disk.
    pub fn flush(&mut self) {
        if let Self::Folder(folder) = self {
            folder.writer.flush();
        }
    }

    /// Warns of what the writer could not do. Gives the slots among it that were not saved, if there was anything.
    pub fn take_failures(&mut self) -> Option<Vec<String>> {
        let Self::Folder(folder) = self else { return None };
        let failures = Some(folder.writer.take_failures()).filter(|failures| !failures.is_empty())?;
        failures.iter().for_each(|failure| note(&format!("warning: {}", failure.why)));
        folder.owes_persisted |= failures.iter().any(|failure| failure.slot.is_none());
        folder.writer.flush();
        folder.list_slots();
        Some(failures.into_iter().filter_map(|failure| failure.slot).collect())
    }

    /// All that a game begins with which is the player's.
    pub fn read_persisted(&mut self) -> Persisted {
        let Self::Folder(folder) = self else { return Persisted::default() };
        if let (Some(_), Ok(path)) = (&folder.persisted, folder.file(PERSISTED_FILE)) {
            let read = match std::fs::read(&path) {
                Ok(bytes) => Persisted::from_bytes(&bytes).map_err(|error| error.to_string()),
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Persisted::default()),
                Err(error) => Err(error.to_string()),
            };
            if let Err(why) = &read {
                let path = path.display();
                note(&format!(
                    "warning: `{path}` is left as it is, and no field will persist until it is removed: {why}"
                ));
            }
            folder.persisted = read.ok();
        }
        folder.persisted.clone().unwrap_or_default().with_slots(folder.slots.clone())
    }

    /// Has the persisted fields written if they have changed.
    pub fn keep_persisted(&mut self, world: &World) {
        if let Self::Folder(folder) = self
            && folder.persisted.as_mut().is_some_and(|known| known.update(world.persisted()))
        {
            folder.write_persisted();
        }
    }

    /// Waits until all is on the disk, and tries once more the persisted fields that could not be written.
    pub fn finish(&mut self, world: &World) {
        self.keep_persisted(world);
        self.flush();
        self.take_failures();
        if let Self::Folder(folder @ Folder { owes_persisted: true, .. }) = self {
            folder.write_persisted();
            self.flush();
            self.take_failures();
        }
    }
}
