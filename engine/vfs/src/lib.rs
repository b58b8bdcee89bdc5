//! A project's files behind one interface. All content is read through it; it does not know what files mean.
//!
//! This crate's Rust API is internal to Lindwurm.

pub mod aseprite;
mod atomic;
mod folder;
mod libraries;
mod memory;
mod memory_game;
mod mod_order;
mod mounts;
mod overlay;
mod pack;
mod package;
pub mod path;
mod reading;
mod text;

use std::io;
use std::path::Path;

pub use atomic::{write_atomically, write_atomically_with};
pub use bytes::Bytes;
pub use folder::Folder;
pub use memory::Memory;
pub use memory_game::MemoryGame;
pub use mounts::{Hidden, MountError, Mounts, Origin};
pub use overlay::Overlay;
pub use pack::{Manifest, Pack, Packed, write_pack};
pub use package::{MANIFESTS, Package, Role};
pub use reading::{fill_fresh, read_file};
pub use text::{Encoding, MAX_TEXT_BYTES};

/// Files, named by paths from the project's root with `/` between folders.
pub trait Vfs: Send + Sync {
    /// Does something that reads many files. Which files there are may be taken to stay as it is meanwhile.
    fn at_once(&self, work: &mut dyn FnMut()) {
        work();
    }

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

    /// The path of a file on disk within the game or the mod that it lies in. That of a pack itself is empty.
    fn path_within(&self, _real: &Path) -> Option<String> {
        None
    }

    /// Whether reading `path` reads this file on disk, in the game or in any of its mods.
    fn is_read_from(&self, _path: &str, _real: &Path) -> bool {
        false
    }

    /// What is wrong with the manifests of the game, its mods and their libraries.
    fn problems(&self) -> Vec<lindwurm_base::Diagnostic> {
        Vec::new()
    }

    /// `None` for the game's own files.
    fn origin(&self, _path: &str) -> Option<Origin> {
        None
    }
}

/// Refuses a size as [`Vfs::read`] does.
pub fn within_limit(size: u64, limit: u64) -> io::Result<()> {
    if size <= limit {
        return Ok(());
    }
    Err(io::Error::new(io::ErrorKind::FileTooLarge, format!("it is larger than the limit of {} MB", limit >> 20)))
}
