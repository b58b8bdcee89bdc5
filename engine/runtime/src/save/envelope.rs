//! The frame around all stored data: one line of text that names its kind and version and guards its content.

use std::fmt;
use std::io::{BufWriter, Read};

use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

/// How a zlib stream begins. MessagePack with named fields never does.
const ZLIB: u8 = 0x78;
/// Of the content, unpacked.
const MOST_BYTES: u64 = 2 << 30;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SaveError {
    /// It is some other file.
    Foreign(&'static str),
    Newer {
        version: u32,
        newest: u32,
    },
    Damaged(String),
    /// It is whole, and holds something that no release so far has written.
    Unknown(String),
}

impl fmt::Display for SaveError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Foreign(kind) => write!(f, "it is not a Lindwurm {kind} file"),
            Self::Newer { version, newest } => {
                write!(f, "it is of format version {version}, and this Lindwurm reads up to {newest}")
            }
            Self::Damaged(how) => write!(f, "it is damaged: {how}"),
            Self::Unknown(what) => write!(f, "it seems to be from a newer Lindwurm: {what}"),
        }
    }
}

impl std::error::Error for SaveError {}

/// `lindwurm KIND VERSION CHECKSUM`, a line end, and the content as MessagePack with named fields.
pub fn seal(kind: &str, version: u32, content: &impl Serialize) -> Vec<u8> {
    // Plain data written to memory cannot fail.
    framed(kind, version, rmp_serde::to_vec_named(content).unwrap_or_default())
}

/// The same with the content in a zlib stream.
pub(super) fn seal_packed(kind: &str, version: u32, content: &impl Serialize) -> Vec<u8> {
    let mut packer = BufWriter::with_capacity(1 << 16, ZlibEncoder::new(Vec::new(), Compression::new(3)));
    let _ = rmp_serde::encode::write_named(&mut packer, content);
    framed(kind, version, packer.into_inner().ok().and_then(|packer| packer.finish().ok()).unwrap_or_default())
}

fn unpacked(body: &[u8]) -> Result<Vec<u8>, SaveError> {
    let mut content = Vec::new();
    match ZlibDecoder::new(body).take(MOST_BYTES + 1).read_to_end(&mut content) {
        Ok(length) if length as u64 <= MOST_BYTES => Ok(content),
        Ok(_) => Err(SaveError::Damaged(format!("it would unpack to more than {} GB", MOST_BYTES >> 30))),
        Err(error) => Err(SaveError::Damaged(error.to_string())),
    }
}

fn framed(kind: &str, version: u32, body: Vec<u8>) -> Vec<u8> {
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
            let content = (body.first() == Some(&ZLIB)).then(|| unpacked(body)).transpose()?;
            let read = lindwurm_base::with_deep_stack(|| rmp_serde::from_slice(content.as_deref().unwrap_or(body)));
            read.map_err(|error| SaveError::Unknown(lindwurm_base::words::printable(&error.to_string()).to_string()))
        }
        _ => Err(damaged("its checksum does not match; it was cut short or altered")),
    }
}
