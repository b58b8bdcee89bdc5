//! Slots that end with the process, as a Test's and a headless run's do.

use super::PlayerFiles;

/// By their names in small letters, the oldest first.
#[derive(Default)]
pub struct Memory(Vec<(String, Vec<u8>)>);

impl Memory {
    /// Gives the save that was there.
    pub fn put(&mut self, slot: &str, save: Option<Vec<u8>>) -> Option<Vec<u8>> {
        let key = slot.to_lowercase();
        let old = self.0.extract_if(.., |(known, _)| *known == key).next();
        self.0.extend(save.map(|save| (key, save)));
        old.map(|(_, save)| save)
    }
}

impl PlayerFiles for Memory {
    fn list_slots(&self) -> Vec<String> {
        self.0.iter().rev().map(|(slot, _)| slot.clone()).collect()
    }

    fn write_slot(&mut self, slot: &str, capture: lindwurm_runtime::Capture) -> Result<(), String> {
        self.put(slot, Some(capture.into_save().map_err(|why| format!("the slot `{slot}` is not written: {why}"))?));
        Ok(())
    }

    fn delete_slot(&mut self, slot: &str) -> Result<(), String> {
        self.put(slot, None);
        Ok(())
    }

    fn read_slot(&mut self, slot: &str) -> Result<(Vec<u8>, String), String> {
        let key = slot.to_lowercase();
        let found = self.0.iter().find(|(known, _)| *known == key);
        found
            .map(|(_, save)| (save.clone(), slot.to_owned()))
            .ok_or_else(|| format!("nothing is saved in the slot `{slot}`"))
    }
}
