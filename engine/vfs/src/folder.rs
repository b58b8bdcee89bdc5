use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use crate::{Vfs, path, read_file};

/// A project in a folder on disk.
pub struct Folder {
    /// It may lead through links, which may come to lead elsewhere.
    given: PathBuf,
    root: RwLock<Arc<Path>>,
}

impl Folder {
    pub fn open(given: &Path) -> io::Result<Self> {
        let root = dunce::canonicalize(given)?;
        root.read_dir()?;
        Ok(Self { given: std::path::absolute(given)?, root: RwLock::new(root.into()) })
    }

    /// It has no links in it.
    pub fn root(&self) -> Arc<Path> {
        self.root.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Follows the path that it was opened by to where that leads now. Says whether there is a folder.
    pub fn find_again(&self) -> bool {
        let Some(root) = dunce::canonicalize(&self.given).ok().filter(|root| root.is_dir()) else { return false };
        *self.root.write().unwrap_or_else(PoisonError::into_inner) = root.into();
        true
    }

    /// All at or below a path but folders and ignored files, in no order. Links are not followed: they could loop.
    pub fn entries(&self, start: &str) -> Vec<(String, Metadata)> {
        let (root, mut entries, mut waiting) = (self.root(), Vec::new(), vec![start.to_owned()]);
        while let Some(path) = waiting.pop() {
            let on_disk = root.join(&path);
            let Ok(found) = on_disk.symlink_metadata() else { continue };
            if found.is_dir() {
                let names = on_disk.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
                let names = names.map(|name| name.to_string_lossy().into_owned());
                waiting.extend(names.filter(|name| !path::is_ignored(name)).map(|name| path::join(&path, &name)));
            } else {
                entries.push((path, found));
            }
        }
        entries
    }

    /// The path from its root to a place on disk, if that is inside it.
    pub(crate) fn inside(&self, real: &Path) -> Option<String> {
        let names: Vec<_> = real.strip_prefix(self.root()).ok()?.iter().map(|name| name.to_string_lossy()).collect();
        Some(names.join("/"))
    }

    fn real(&self, path: &str) -> io::Result<PathBuf> {
        let real = dunce::canonicalize(self.root().join(path))?;
        if !real.starts_with(self.root()) {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is a link to outside the project"));
        }
        Ok(real)
    }
}

impl Vfs for Folder {
    fn list(&self, start: &str) -> Vec<String> {
        let is_file = |(path, found): &(String, Metadata)| found.is_file() || self.root().join(path).is_file();
        let mut files: Vec<_> = self.entries(start).into_iter().filter(is_file).map(|(path, _)| path).collect();
        files.sort_unstable();
        files
    }

    fn read(&self, path: &str, limit: u64) -> io::Result<Vec<u8>> {
        let real = self.real(path)?;
        if !real.metadata()?.is_file() {
            return Err(io::ErrorKind::NotFound.into());
        }
        read_file(&real, limit)
    }

    fn write(&self, path: &str, bytes: &[u8]) -> io::Result<()> {
        crate::write_atomically(&self.real(path)?, bytes)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn links_do_not_lead_out_of_the_project() {
        let outer = tempfile::tempdir().unwrap();
        let root = outer.path().join("game");
        std::fs::create_dir(&root).unwrap();
        std::fs::write(outer.path().join("secret.kdl"), "secret").unwrap();
        std::os::unix::fs::symlink(outer.path().join("secret.kdl"), root.join("a.kdl")).unwrap();
        std::os::unix::fs::symlink(outer.path(), root.join("up")).unwrap();
        let folder = Folder::open(&root).unwrap();
        assert_eq!(folder.list(""), ["a.kdl"]);
        assert_eq!(folder.read("a.kdl", 100).unwrap_err().kind(), io::ErrorKind::PermissionDenied);
    }
}
