//! What `pack` and `export` say of a pack. It is the ZIP archive's comment, and so the last bytes of the file, unless
//! that is a program which has been signed since.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use super::damaged;

const MARK: &str = "lindwurm pack ";
const VERSION: u32 = 1;
const MOD: &str = "mod ";
/// How the programs begin that are signed by appending to them.
const PROGRAMS: [&[u8]; 2] = [b"MZ", b"\x7fELF"];
/// The longest comment, and room for several certificate chains.
const LONGEST_TAIL: usize = 256 << 10;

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

/// Where the pack ends that is behind a program. Signing appends a certificate, and pads before it.
pub(super) fn end_of_pack(bytes: &[u8]) -> Option<usize> {
    PROGRAMS.iter().any(|signature| bytes.starts_with(signature)).then(|| end_of_comment(bytes)).flatten()
}

fn end_of_comment(bytes: &[u8]) -> Option<usize> {
    const END_RECORD: &[u8] = b"PK\x05\x06";
    const RECORD_BYTES: usize = 22;
    let start = bytes.len().saturating_sub(LONGEST_TAIL);
    memchr::memmem::rfind_iter(&bytes[start..], END_RECORD).find_map(|at| {
        let (record, rest) = bytes[start + at..].split_first_chunk::<RECORD_BYTES>()?;
        let comment = rest.get(..u16::from_le_bytes([record[20], record[21]]).into())?;
        version(comment).map(|_| start + at + RECORD_BYTES + comment.len())
    })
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

    /// Whether `pack` or `export` wrote this file. It reads only its two ends.
    pub fn ends_file(path: &Path) -> bool {
        let look = || {
            let (mut file, mut start, mut tail) = (File::open(path)?, [0; 4], Vec::new());
            file.read_exact(&mut start)?;
            let is_program = PROGRAMS.iter().any(|signature| start.starts_with(signature));
            let length = if is_program { LONGEST_TAIL as u64 } else { 32 };
            file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(length)))?;
            file.take(length).read_to_end(&mut tail)?;
            io::Result::Ok(version(&tail).is_some() || is_program && end_of_comment(&tail).is_some())
        };
        look().unwrap_or(false)
    }
}
