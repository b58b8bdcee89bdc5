//! The frame around all stored data: one line of text that names its kind and version and guards its content.

use std::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SaveError {
    /// It is some other file.
    Foreign(&'static str),
    Newer {
        version: u32,
        newest: u32,
    },
    Damaged(String),
}

impl fmt::Display for SaveError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Foreign(kind) => write!(f, "it is not a Lindwurm {kind} file"),
            Self::Newer { version, newest } => {
                write!(f, "it is of format version {version}, and this Lindwurm reads up to {newest}")
            }
            Self::Damaged(how) => write!(f, "it is damaged: {how}"),
        }
    }
}

impl std::error::Error for SaveError {}

/// `lindwurm KIND VERSION CHECKSUM`, a line end, and the content as MessagePack with named fields.
pub fn seal(kind: &str, version: u32, content: &impl Serialize) -> Vec<u8> {
    // Plain data written to memory cannot fail.
    let body = rmp_serde::to_vec_named(content).unwrap_or_default();
    [format!("lindwurm {kind} {version} {:016x}\n", xxh3_64(&body)).into_bytes(), body].concat()
}

pub fn unseal<T: DeserializeOwned>(kind: &'static str, newest: u32, bytes: &[u8]) -> Result<T, SaveError> {
    let damaged = |how: &str| SaveError::Damaged(how.to_owned());
    let rest = bytes.strip_prefix(format!("lindwurm {kind} ").as_bytes()).ok_or(SaveError::Foreign(kind))?;
    let end =
        rest.iter().take(64).position(|&byte| byte == b'\n').ok_or_else(|| damaged("its first line is cut short"))?;
    let (line, body) = (String::from_utf8_lossy(&rest[..end]), &rest[end + 1..]);
    let (version, checksum) = line.split_once(' ').unwrap_or((&line, ""));
    match version.parse() {
        Ok(version) if version > newest => Err(SaveError::Newer { version, newest }),
        Ok(1..) if checksum == format!("{:016x}", xxh3_64(body)) => {
            rmp_serde::from_slice(body).map_err(|error| damaged(&error.to_string()))
        }
        _ => Err(damaged("its checksum does not match; it was cut short or altered")),
    }
}
