//! The frame around all stored data: one line of text that names its kind and version and guards its content.

use std::fmt;
use std::io::{BufWriter, Read};
use std::ops::RangeInclusive;

use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

/// Of the content, unpacked.
const MOST_BYTES: u64 = 2 << 30;
/// Of arrays and maps. Each level of a value that holds others of its type takes several.
const DEEPEST: usize = 16_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SaveError {
    /// It is some other file.
    Foreign(&'static str),
    Version {
        version: u32,
        readable: RangeInclusive<u32>,
    },
    Damaged(String),
    /// It is whole, and holds something that no release so far has written.
    Unknown(String),
    TooLarge,
    Unencodable(String),
}

impl fmt::Display for SaveError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Foreign(kind) => write!(f, "it is not a Lindwurm {kind} file"),
            Self::Version { version, readable } if version < readable.start() => {
                write!(f, "it is of format version {version}, which no release has written")
            }
            Self::Version { version, readable } => {
                write!(f, "it is of format version {version}, and this Lindwurm reads up to {}", readable.end())
            }
            Self::Damaged(how) => write!(f, "it is damaged: {how}"),
            Self::Unknown(what) => write!(f, "it seems to be from a newer Lindwurm: {what}"),
            Self::TooLarge => write!(f, "unpacked, it is larger than the limit of {} GB", MOST_BYTES >> 30),
            Self::Unencodable(why) => write!(f, "it cannot be encoded: {why}"),
        }
    }
}

impl std::error::Error for SaveError {}

pub(super) fn unencodable(why: impl fmt::Display) -> SaveError {
    SaveError::Unencodable(why.to_string())
}

/// A kind of file: `lindwurm KIND VERSION CHECKSUM`, a line end, and the content as MessagePack with named fields.
pub struct Format {
    pub kind: &'static str,
    /// Those that are read. The last is written.
    pub versions: RangeInclusive<u32>,
    /// The content is in a zlib stream.
    pub is_packed: bool,
}

impl Format {
    /// Refuses what could not be read again.
    pub fn seal(&self, content: &impl Serialize) -> Result<Vec<u8>, SaveError> {
        let body =
            if self.is_packed { packed(content)? } else { rmp_serde::to_vec_named(content).map_err(unencodable)? };
        let line = format!("lindwurm {} {} {:016x}\n", self.kind, self.versions.end(), xxh3_64(&body));
        Ok([line.into_bytes(), body].concat())
    }

    pub fn unseal<T: DeserializeOwned>(&self, bytes: &[u8]) -> Result<T, SaveError> {
        let damaged = |how: &str| SaveError::Damaged(how.to_owned());
        let rest =
            bytes.strip_prefix(format!("lindwurm {} ", self.kind).as_bytes()).ok_or(SaveError::Foreign(self.kind))?;
        let end = rest
            .iter()
            .take(64)
            .position(|&byte| byte == b'\n')
            .ok_or_else(|| damaged("its first line is cut short"))?;
        let (line, body) = (String::from_utf8_lossy(&rest[..end]), &rest[end + 1..]);
        let (version, checksum) = line.split_once(' ').unwrap_or((&line, ""));
        match version.parse() {
            Ok(version @ 1..) if !self.versions.contains(&version) => {
                Err(SaveError::Version { version, readable: self.versions.clone() })
            }
            Ok(1..) if checksum == format!("{:016x}", xxh3_64(body)) => {
                let content = self.is_packed.then(|| unpacked(body)).transpose()?;
                let mut reader = rmp_serde::Deserializer::from_read_ref(content.as_deref().unwrap_or(body));
                reader.set_max_depth(DEEPEST);
                let read = lindwurm_base::with_deep_stack(|| T::deserialize(&mut reader));
                read.map_err(|error| SaveError::Unknown(lindwurm_base::words::printable(&error.to_string())))
            }
            _ => Err(damaged("its checksum does not match; it was cut short or altered")),
        }
    }
}

fn packed(content: &impl Serialize) -> Result<Vec<u8>, SaveError> {
    let mut buffer = BufWriter::with_capacity(1 << 16, ZlibEncoder::new(Vec::new(), Compression::new(3)));
    rmp_serde::encode::write_named(&mut buffer, content).map_err(unencodable)?;
    let mut packer = buffer.into_inner().map_err(unencodable)?;
    packer.try_finish().map_err(unencodable)?;
    if packer.total_in() > MOST_BYTES {
        return Err(SaveError::TooLarge);
    }
    packer.finish().map_err(unencodable)
}

fn unpacked(body: &[u8]) -> Result<Vec<u8>, SaveError> {
    let mut content = Vec::new();
    match ZlibDecoder::new(body).take(MOST_BYTES + 1).read_to_end(&mut content) {
        Ok(length) if length as u64 <= MOST_BYTES => Ok(content),
        Ok(_) => Err(SaveError::TooLarge),
        Err(error) => Err(SaveError::Damaged(error.to_string())),
    }
}

/// Whether what a packed [`Format`] has sealed unpacks to so many bytes at most. Finding out takes no memory.
pub fn unpacks_within(sealed: &[u8], most: u64) -> bool {
    let body = sealed.splitn(2, |&byte| byte == b'\n').nth(1).unwrap_or_default();
    std::io::copy(&mut ZlibDecoder::new(body).take(most + 1), &mut std::io::sink())
        .ok()
        .is_none_or(|length| length <= most)
}
