//! Puts a game and a player together, as each target wants them. It touches no disk, so a web page can export too.
//!
//! This crate's Rust API is internal to Lindwurm.

mod details;
mod macos;
mod web;
mod windows;

use std::io::{self, Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, System, ZipWriter};

pub use self::details::Details;
pub use self::macos::app_bundle;
pub use self::web::{WebPlayer, web_site};
pub use self::windows::windows_program;

/// What the game is called in an export of several files.
pub const PACK: &str = "game.pack";

/// One of an export's files.
pub struct File {
    /// With `/` between folders.
    pub path: String,
    pub bytes: Vec<u8>,
    pub is_program: bool,
}

impl File {
    fn plain(path: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { path: path.into(), bytes: bytes.into(), is_program: false }
    }
}

/// The files as one archive, within `folder` unless that is empty.
pub fn zip_of(files: &[File], folder: &str) -> io::Result<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for file in files {
        let options = SimpleFileOptions::DEFAULT.system(System::Unix).compression_method(CompressionMethod::Deflated);
        let options = options.unix_permissions(if file.is_program { 0o755 } else { 0o644 });
        zip.start_file(lindwurm_vfs::path::join(folder, &file.path), options.large_file(file.bytes.len() >> 31 > 0))?;
        zip.write_all(&file.bytes)?;
    }
    Ok(zip.finish()?.into_inner())
}
