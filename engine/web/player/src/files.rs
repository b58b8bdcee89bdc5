//! Saves and settings in the browser's storage. A page cannot wait for that, so the slots are read before the game
//! starts, and written behind it.

use lindwurm_player::PlayerFiles;
use lindwurm_player::terminal::note;
use lindwurm_runtime::{Persisted, SaveError, World};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    pub type Storage;

    #[wasm_bindgen(method)]
    fn slots(this: &Storage) -> Vec<String>;
    #[wasm_bindgen(method, js_name = readSlot)]
    fn read_slot(this: &Storage, slot: &str) -> Option<Vec<u8>>;
    #[wasm_bindgen(method, js_name = writeSlot)]
    fn write_slot(this: &Storage, slot: &str, save: Option<Vec<u8>>);
    #[wasm_bindgen(method, js_name = takeUnsaved)]
    fn take_unsaved(this: &Storage) -> Vec<String>;
    #[wasm_bindgen(method, js_name = readSettings)]
    fn read_settings(this: &Storage) -> Option<Vec<u8>>;
    #[wasm_bindgen(method, js_name = writeSettings)]
    fn write_settings(this: &Storage, settings: Vec<u8>) -> bool;
    #[wasm_bindgen(method, js_name = setSettingsAside)]
    fn set_settings_aside(this: &Storage);
}

pub(crate) struct BrowserFiles {
    storage: Storage,
    /// As they were last written. `None` while they are to be left alone.
    settings: Option<Persisted>,
}

impl BrowserFiles {
    pub fn new(storage: Storage) -> Self {
        Self { storage, settings: None }
    }

    /// `None` if there are none, or damaged ones have just been set aside. Those of a newer release are an error.
    fn stored_settings(&self) -> Result<Option<Persisted>, SaveError> {
        match self.storage.read_settings().map(|bytes| Persisted::from_bytes(&bytes)).transpose() {
            Err(why) if !matches!(why, SaveError::Version { .. }) => {
                note(&format!("warning: the stored settings are set aside: {why}"));
                self.storage.set_settings_aside();
                Ok(None)
            }
            outcome => outcome,
        }
    }
}

impl PlayerFiles for BrowserFiles {
    fn list_slots(&self) -> Vec<String> {
        self.storage.slots()
    }

    fn write_slot(&mut self, slot: &str, capture: lindwurm_runtime::Capture) -> Result<(), String> {
        let save = capture.into_save().map_err(|why| format!("the slot `{slot}` is not written: {why}"))?;
        self.storage.write_slot(slot, Some(save));
        Ok(())
    }

    fn delete_slot(&mut self, slot: &str) -> Result<(), String> {
        self.storage.write_slot(slot, None);
        Ok(())
    }

    fn read_slot(&mut self, slot: &str) -> Result<(Vec<u8>, String), String> {
        let save = self.storage.read_slot(slot).ok_or_else(|| format!("nothing is saved in the slot `{slot}`"))?;
        Ok((save, slot.to_owned()))
    }

    fn read_settings(&mut self) -> Persisted {
        match self.stored_settings() {
            Ok(stored) => self.settings = Some(stored.unwrap_or_default()),
            Err(why) => note(&format!("warning: no setting will be kept: {why}")),
        }
        self.settings.clone().unwrap_or_default()
    }

    /// What another tab has changed meanwhile stays.
    fn write_settings(&mut self, world: &World) {
        let now = world.persisted();
        let Some(before) = self.settings.as_ref().filter(|before| !now.says_the_same(before)) else { return };
        let Ok(stored) = self.stored_settings() else { return };
        let mut merged = stored.unwrap_or_else(|| before.clone());
        merged.apply_changes(before, &now);
        if merged.only_settings().to_bytes().is_ok_and(|bytes| self.storage.write_settings(bytes)) {
            self.settings = Some(now);
        }
    }

    fn take_failures(&mut self) -> Option<Vec<String>> {
        Some(self.storage.take_unsaved()).filter(|slots| !slots.is_empty())
    }
}
