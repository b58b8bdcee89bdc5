use std::io;
use std::path::{Path, PathBuf};

use crate::{Vfs, path, read_file};

/// A project in a folder on disk.
pub struct Folder {
    root: PathBuf,
}

impl Folder {
    pub fn open(root: &Path) -> io::Result<Self> {
        let root = root.canonicalize()?;
        root.read_dir()?;
        Ok(Self { root })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The path from its root to a place on disk, if that is inside it.
    pub(crate) fn inside(&self, real: &Path) -> Option<String> {
        let names: Vec<_> = real.strip_prefix(&self.root).ok()?.iter().map(|name| name.to_string_lossy()).collect();
        Some(names.join("/"))
    }

    fn real(&self, path: &str) -> io::Result<PathBuf> {
        let real = self.root.join(path).canonicalize()?;
        if !real.starts_with(&self.root) {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is a link to outside the project"));
        }
        Ok(real)
    }
}

impl Vfs for Folder {
    fn list(&self, start: &str) -> Vec<String> {
        let mut files = Vec::new();
        let mut waiting = vec![start.to_owned()];
        while let Some(path) = waiting.pop() {
            let on_disk = self.root.join(&path);
            let Ok(found) = on_disk.symlink_metadata() else { continue };
            if found.is_dir() {
                let names = on_disk.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
                let names = names.map(|name| name.to_string_lossy().into_owned());
                waiting.extend(names.filter(|name| !path::is_ignored(name)).map(|name| path::join(&path, &name)));
            } else if found.is_file() || on_disk.is_file() {
                // Links to folders are not followed: they could loop, or list a file twice.
                files.push(path);
            }
        }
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
