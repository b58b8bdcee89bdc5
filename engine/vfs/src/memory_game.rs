//! A game that is on no disk, with its libraries and mods in its own folders.

use std::collections::BTreeSet;
use std::io;
use std::sync::{Arc, PoisonError, RwLock};

use lindwurm_base::Diagnostic;

use crate::{MANIFESTS, Memory, Mounts, Origin, Vfs, path};

/// Each folder in this one is a mod.
pub(crate) const MODS: &str = "mods";

/// Clones share their files.
#[derive(Clone)]
pub struct MemoryGame {
    files: Memory,
    mounts: Arc<RwLock<Arc<Mounts>>>,
}

impl Default for MemoryGame {
    fn default() -> Self {
        let files = Memory::default();
        Self { mounts: Arc::new(RwLock::new(Mounts::of_memory(files.clone()).into())), files }
    }
}

impl MemoryGame {
    /// With no bytes, the file is removed. Gives the files that must be read again.
    pub fn put(&self, file: &str, bytes: Option<Vec<u8>>) -> Vec<String> {
        let (old, was_there) = (self.mounts(), !self.files.list(file).is_empty());
        // What comes or goes may be a mod's first file, or hide another layer's.
        let moves_layers = was_there != bytes.is_some() && (path::is_within(file, MODS) || old.mods().next().is_some());
        let before = (moves_layers || MANIFESTS.contains(&path::file_name(file))).then(|| old.list(""));
        match bytes {
            Some(bytes) => self.files.write(file, bytes),
            None => self.files.remove(file),
        }
        let Some(before) = before else { return self.seen_as(file).into_iter().collect() };
        *self.mounts.write().unwrap_or_else(PoisonError::into_inner) = Mounts::of_memory(self.files.clone()).into();
        BTreeSet::from_iter(before.into_iter().chain(self.list(""))).into_iter().collect()
    }

    /// What the game calls the file that was put at a path; `None` if a mod hides it.
    pub fn seen_as(&self, file: &str) -> Option<String> {
        self.mounts().seen_from_memory(file)
    }

    /// Where the file was put that the game calls so.
    pub fn kept_as(&self, file: &str) -> String {
        self.mounts().kept_in_memory(file)
    }

    pub fn mounts(&self) -> Arc<Mounts> {
        self.mounts.read().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Vfs for MemoryGame {
    fn list(&self, start: &str) -> Vec<String> {
        self.mounts().list(start)
    }

    fn read(&self, path: &str, limit: u64) -> io::Result<Vec<u8>> {
        self.mounts().read(path, limit)
    }

    fn write(&self, path: &str, bytes: &[u8]) -> io::Result<()> {
        self.mounts().write(path, bytes)
    }

    fn problems(&self) -> Vec<Diagnostic> {
        self.mounts().problems()
    }

    fn origin(&self, file: &str) -> Option<Origin> {
        self.mounts().origin(file)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_in_a_folder_is_seen_under_its_name() {
        let game = MemoryGame::default();
        game.put("manifest.kdl", Some(b"use dice \"shared/dice\"".into()));
        assert_eq!(game.problems().len(), 1);
        game.put("shared/dice/die.kdl", Some(b"old".into()));
        assert!(
            game.put("shared/dice/manifest.kdl", Some(b"library dice".into())).contains(&"@dice/die.kdl".to_owned())
        );
        assert!(game.put("shared/dice/die.kdl", Some(b"new".into())).contains(&"@dice/die.kdl".to_owned()));
        assert_eq!(game.list(""), ["@dice/die.kdl", "@dice/manifest.kdl", "manifest.kdl"]);
        assert_eq!((game.read("@dice/die.kdl", 9).unwrap(), game.problems()), (b"new".into(), Vec::new()));
    }

    #[test]
    fn a_folder_in_mods_is_laid_over_the_game() {
        let game = MemoryGame::default();
        let put = |file, text: &str| game.put(file, Some(text.into()));
        for file in ["game.kdl", "a.png", "mods/hard/a.png"] {
            put(file, file);
        }
        assert_eq!(put("mods/hard/game.kdl", "old"), ["a.png", "game (hard).kdl", "game.kdl"]);
        assert_eq!(put("mods/hard/game.kdl", "new"), ["game (hard).kdl"]);
        assert_eq!(game.list(""), ["a.png", "game (hard).kdl", "game.kdl"]);
        assert_eq!(game.read("a.png", 99).unwrap(), b"mods/hard/a.png");
        assert_eq!((game.kept_as("game (hard).kdl").as_str(), game.seen_as("a.png")), ("mods/hard/game.kdl", None));
        assert!(game.put("mods/hard/a.png", None).contains(&"a.png".to_owned()));
        assert_eq!(game.read("a.png", 99).unwrap(), b"a.png");
        assert_eq!(game.put("mods/hard/game.kdl", None), ["a.png", "game (hard).kdl", "game.kdl"]);
    }
}
