use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::{Vfs, path, within_limit};

/// A project held in memory. Clones share their files.
#[derive(Clone, Default)]
pub struct Memory {
    files: Arc<Mutex<BTreeMap<String, Vec<u8>>>>,
    /// The part of them that it shows, with a `/` at its end.
    folder: String,
}

impl Memory {
    pub fn with<'a>(files: impl IntoIterator<Item = (&'a str, impl AsRef<[u8]>)>) -> Self {
        let memory = Self::default();
        for (path, bytes) in files {
            memory.write(path, bytes);
        }
        memory
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        self.files().insert(self.whole(path), bytes.as_ref().to_vec());
    }

    pub fn remove(&self, path: &str) {
        self.files().remove(&self.whole(path));
    }

    pub(crate) fn within(&self, folder: &str) -> Self {
        Self { files: self.files.clone(), folder: self.whole(folder) + "/" }
    }

    pub(crate) fn folder(&self) -> &str {
        &self.folder
    }

    fn whole(&self, path: &str) -> String {
        format!("{}{path}", self.folder)
    }

    fn files(&self) -> MutexGuard<'_, BTreeMap<String, Vec<u8>>> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Vfs for Memory {
    fn list(&self, start: &str) -> Vec<String> {
        let files = self.files();
        let own = files.keys().filter_map(|file| file.strip_prefix(&self.folder));
        own.filter(|file| path::is_within(file, start) && !path::is_ignored(file)).map(str::to_owned).collect()
    }

    fn read(&self, path: &str, limit: u64) -> io::Result<Vec<u8>> {
        let bytes = self.files().get(&self.whole(path)).cloned().ok_or(io::ErrorKind::NotFound)?;
        within_limit(bytes.len() as u64, limit)?;
        Ok(bytes)
    }

    fn write(&self, path: &str, bytes: &[u8]) -> io::Result<()> {
        Memory::write(self, path, bytes);
        Ok(())
    }
}
