//! What `pack` and `export` say of a pack. It is the ZIP archive's comment, and so the last bytes of the file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use super::damaged;

const MARK: &str = "lindwurm pack ";
const VERSION: u32 = 1;
const MOD: &str = "mod ";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Manifest {
    pub version: u32,
    /// The names of the mods that were packed with the game, in order.
    pub mods: Vec<String>,
}

/// The version that the last line names.
fn version(bytes: &[u8]) -> Option<u32> {
    let tail = String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(MARK.len() + 12)..]);
    tail.rsplit_once(MARK)?.1.strip_suffix('\n')?.parse().ok()
}

impl Manifest {
    pub(super) fn new(mods: Vec<String>) -> Self {
        Self { version: VERSION, mods }
    }

    /// Where the files of its nth mod lie. The dot keeps them from being the game's.
    pub(crate) fn folder_of_mod(number: usize) -> String {
        format!(".mods/{number}")
    }

    pub(super) fn to_comment(&self) -> String {
        let mods: String = self.mods.iter().map(|name| format!("{MOD}{}\n", name.replace('\n', " "))).collect();
        format!("\n{mods}{MARK}{}\n", self.version)
    }

    pub(super) fn at_end_of(bytes: &[u8]) -> io::Result<Option<Self>> {
        let Some(version) = version(bytes) else { return Ok(None) };
        if version > VERSION {
            return Err(damaged(format!(
                "it has format version {version}, and this Lindwurm reads up to {VERSION}; use a newer one"
            )));
        }
        let tail = String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(usize::from(u16::MAX))..]);
        let mut mods: Vec<_> = tail.lines().rev().skip(1).map_while(|line| line.strip_prefix(MOD)).collect();
        mods.reverse();
        Ok(Some(Self { version, mods: mods.into_iter().map(str::to_owned).collect() }))
    }

    /// Whether `pack` or `export` wrote this file. It reads only the last few bytes.
    pub fn ends_file(path: &Path) -> bool {
        let mut tail = [0; 32];
        let read = File::open(path).and_then(|mut file| {
            file.seek(SeekFrom::End(-(tail.len() as i64)))?;
            file.read_exact(&mut tail)
        });
        read.is_ok() && version(&tail).is_some()
    }
}
