//! A game that is on no disk, with the libraries in its own folders.

use std::io;
use std::sync::{Arc, PoisonError, RwLock};

use lindwurm_base::Diagnostic;

use crate::{MANIFESTS, Memory, Mounts, Origin, Vfs, path};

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
        match bytes {
            Some(bytes) => self.files.write(file, bytes),
            None => self.files.remove(file),
        }
        let old = self.mounts();
        if !MANIFESTS.contains(&path::file_name(file)) {
            let libraries = old.libraries();
            let seen = libraries.all.iter().filter_map(|library| {
                let inner = file.strip_prefix(library.mount.memory.as_ref()?.folder())?;
                Some(path::join(&crate::libraries::folder_of(&library.mount.name), inner))
            });
            return seen.chain([file.to_owned()]).collect();
        }
        *self.mounts.write().unwrap_or_else(PoisonError::into_inner) = Mounts::of_memory(self.files.clone()).into();
        [old.list(""), self.list(""), vec![file.to_owned()]].concat()
    }

    fn mounts(&self) -> Arc<Mounts> {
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
}
