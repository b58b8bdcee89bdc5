//! A project's files behind one interface. All content is read through it; it does not know what files mean.
//!
//! This crate's Rust API is internal to Lindwurm.

mod folder;
mod memory;
mod mounts;
mod pack;
pub mod path;
mod reading;
mod text;
mod watch;

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

pub use bytes::Bytes;
pub use folder::Folder;
pub use memory::Memory;
pub use mounts::{MountError, Mounts, Origin};
pub use pack::{Manifest, Pack, write_pack};
pub use reading::{fill_fresh, read_file};
pub use text::{Encoding, MAX_TEXT_BYTES};
pub use watch::{Notice, Watcher};

/// Files, named by paths from the project's root with `/` between folders.
pub trait Vfs: Send + Sync {
    /// Every file at or below `path` (empty for the root), but for [ignored](path::is_ignored) ones.
    fn list(&self, path: &str) -> Vec<String>;

    /// A file's bytes. One of more than `limit` bytes is refused unread, as [`io::ErrorKind::FileTooLarge`].
    fn read(&self, path: &str, limit: u64) -> io::Result<Vec<u8>>;

    /// As [`Self::read`], but a pack's stored member is not copied.
    fn read_shared(&self, path: &str, limit: u64) -> io::Result<Bytes> {
        self.read(path, limit).map(Bytes::from)
    }

    /// Replaces a file that is there, atomically.
    fn write(&self, _path: &str, _bytes: &[u8]) -> io::Result<()> {
        Err(io::Error::new(io::ErrorKind::ReadOnlyFilesystem, "it is inside a pack"))
    }

    /// `None` for the game's own files.
    fn origin(&self, _path: &str) -> Option<Origin> {
        None
    }
}

fn within_limit(size: u64, limit: u64) -> io::Result<()> {
    if size <= limit {
        return Ok(());
    }
    Err(io::Error::new(io::ErrorKind::FileTooLarge, format!("it is larger than the limit of {} MB", limit >> 20)))
}

/// Replaces a file in one step: whenever the process dies, the file is whole, either old or new.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        // A device or pipe, such as standard output, must not be renamed over.
        return std::fs::write(path, bytes);
    }
    write_atomically_with(path, |file, _| file.write_all(bytes))
}

/// As [`write_atomically`]. `fill` is given the draft and its path; if it fails, the old file stays.
pub fn write_atomically_with(path: &Path, fill: impl FnOnce(&mut File, &Path) -> io::Result<()>) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut file =
        tempfile::Builder::new().prefix(".saving-").make_in(folder, |path| std::fs::File::create_new(path))?;
    if let Ok(existing) = path.metadata() {
        file.as_file().set_permissions(existing.permissions())?;
    }
    let draft = file.path().to_owned();
    fill(file.as_file_mut(), &draft)?;
    file.as_file().sync_all()?;
    file.persist(&path).map(drop).map_err(|error| error.error)
}
