//! A game's folder among the player's files.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::Arc;

use lindwurm_runtime::{Persisted, World};

use super::home::{Home, Identity};
use super::writer::{Change, Writer};
use super::{PlayerFiles, settings};
use crate::terminal::note;

/// It keeps a slot such as `con` from being a device on Windows. The runtime allows only plain names.
const SLOT_PREFIX: &str = "slot-";
pub(super) const SLOT_SUFFIX: &str = ".save";

pub struct Folder {
    mods: Vec<lindwurm_program::Value>,
    /// `None` on a machine that has no folder for games' data.
    home: Option<Arc<Home>>,
    /// As they were last handed to the writer. `None` while their file is to be left alone.
    settings: Option<Persisted>,
    /// The settings of before a write that has failed, whose changes are still to be made.
    owed_since: Option<Persisted>,
    writer: Writer,
}

impl Folder {
    pub fn open(identity: Identity) -> Self {
        let home = dirs::data_dir().map(|data| Home::find(&data.join("lindwurm"), identity).into());
        Self { home, settings: None, owed_since: None, writer: Writer::default(), mods: Vec::new() }
    }

    /// What the Game's `installed_mods` is to list.
    pub fn with_mods(mut self, mods: Vec<lindwurm_program::Value>) -> Self {
        self.mods = mods;
        self
    }

    fn home(&self) -> Result<Arc<Home>, String> {
        self.home.clone().ok_or_else(|| "this machine has no folder for games' data; set `HOME`".to_owned())
    }

    fn slot_file(&self, slot: &str) -> Result<PathBuf, String> {
        Ok(self.home()?.folder.join(format!("{SLOT_PREFIX}{}{SLOT_SUFFIX}", slot.to_lowercase())))
    }
}

impl PlayerFiles for Folder {
    fn list_mods(&self) -> Vec<lindwurm_program::Value> {
        self.mods.clone()
    }

    fn list_slots(&self) -> Vec<String> {
        let describe = |entry: std::fs::DirEntry| {
            let slot = entry.file_name().to_str()?.strip_prefix(SLOT_PREFIX)?.strip_suffix(SLOT_SUFFIX)?.to_owned();
            let facts = entry.path().metadata().ok().filter(std::fs::Metadata::is_file)?;
            (slot == slot.to_lowercase()).then(|| (Reverse(facts.modified().ok()), slot))
        };
        let entries = self.home.iter().flat_map(|home| home.folder.read_dir()).flatten().flatten();
        let mut found: Vec<_> = entries.filter_map(describe).collect();
        found.sort_unstable();
        found.into_iter().map(|(_, slot)| slot).collect()
    }

    fn write_slot(&mut self, slot: &str, capture: lindwurm_runtime::Capture) -> Result<(), String> {
        let change = Change::Save { slot: slot.to_owned(), file: self.slot_file(slot)?, capture: capture.into() };
        self.writer.order(self.home()?, change);
        Ok(())
    }

    fn delete_slot(&mut self, slot: &str) -> Result<(), String> {
        self.writer.order(self.home()?, Change::Delete(self.slot_file(slot)?));
        Ok(())
    }

    fn read_slot(&mut self, slot: &str) -> Result<(Vec<u8>, String), String> {
        self.flush();
        let file = self.slot_file(slot)?;
        let place = file.display().to_string();
        Ok((std::fs::read(&file).map_err(|error| format!("`{place}` cannot be restored: {error}"))?, place))
    }

    fn read_settings(&mut self) -> Persisted {
        match self.home().and_then(|home| settings::read(&home)) {
            Ok(stored) => self.settings = Some(stored),
            Err(why) => note(&format!("warning: no setting will be kept: {why}")),
        }
        self.settings.clone().unwrap_or_default()
    }

    fn write_settings(&mut self, world: &World) {
        let (Some(home), Some(known)) = (&self.home, &mut self.settings) else { return };
        let now = world.persisted();
        if !now.says_the_same(known) {
            let before = std::mem::replace(known, now.clone());
            let before = self.owed_since.take().unwrap_or(before);
            self.writer.order(home.clone(), Change::Settings { before: before.into(), after: now.into() });
        }
    }

    fn flush(&mut self) {
        self.writer.flush();
    }

    fn take_failures(&mut self) -> Option<Vec<String>> {
        let failures = Some(self.writer.take_failures()).filter(|failures| !failures.is_empty())?;
        let mut unsaved = Vec::new();
        for failure in failures {
            note(&format!("warning: {}", failure.why));
            unsaved.extend(failure.slot);
            self.owed_since = self.owed_since.take().or(failure.settings_before.map(|before| *before));
        }
        self.flush();
        Some(unsaved)
    }

    /// Tries once more the settings that could not be written.
    fn finish(&mut self) -> Result<(), String> {
        self.flush();
        let unsaved = self.take_failures().unwrap_or_default();
        if let (Some(home), Some(before), Some(after)) = (&self.home, self.owed_since.take(), &self.settings) {
            settings::update(home, &before, after)?;
        }
        unsaved.first().map_or(Ok(()), |slot| Err(format!("the slot `{slot}` was not saved")))
    }
}
