use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::{Vfs, path, within_limit};

/// A project held in memory. Clones share their files.
#[derive(Clone, Default)]
pub struct Memory(Arc<Mutex<BTreeMap<String, Vec<u8>>>>);

impl Memory {
    pub fn with<'a>(files: impl IntoIterator<Item = (&'a str, impl AsRef<[u8]>)>) -> Self {
        let memory = Self::default();
        for (path, bytes) in files {
            memory.write(path, bytes);
        }
        memory
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        self.files().insert(path.to_owned(), bytes.as_ref().to_vec());
    }

    pub fn remove(&self, path: &str) {
        self.files().remove(path);
    }

    fn files(&self) -> MutexGuard<'_, BTreeMap<String, Vec<u8>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Vfs for Memory {
    fn list(&self, start: &str) -> Vec<String> {
        self.files().keys().filter(|file| path::is_within(file, start) && !path::is_ignored(file)).cloned().collect()
    }

    fn read(&self, path: &str, limit: u64) -> io::Result<Vec<u8>> {
        let bytes = self.files().get(path).cloned().ok_or(io::ErrorKind::NotFound)?;
        within_limit(bytes.len() as u64, limit)?;
        Ok(bytes)
    }

    fn write(&self, path: &str, bytes: &[u8]) -> io::Result<()> {
        Memory::write(self, path, bytes);
        Ok(())
    }
}
