//! ZIP and RAR archives, mounted where they lie.

mod manifest;
mod rar;
mod write;
mod zip;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::ops::Bound;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;

pub use self::manifest::Manifest;
pub use self::write::{Packed, write_pack};
use crate::{Vfs, path, within_limit};

const MOST_MEMBERS: usize = 1_000_000;

/// A pack may expand to this much, and beyond it to `MOST_GROWTH` times its own size.
const FREE_EXPANSION: u64 = 1 << 30;
const MOST_GROWTH: u64 = 20;

const EXTENSIONS: [&str; 3] = ["zip", "pk3", "rar"];

#[derive(Clone)]
struct Member {
    size: u64,
    content: Content,
}

#[derive(Clone)]
enum Content {
    /// A slice of the mapped file, with its checksum.
    Stored(Bytes, u32),
    /// By its number in the archive.
    Compressed(usize),
    Refused(&'static str),
}

const A_LINK: Content = Content::Refused("it is a link, and a pack's links are not followed");
const ENCRYPTED: Content = Content::Refused("it is encrypted; make the pack without a password");

trait Decompress: Send + Sync {
    /// Gives no more than `size` + 1 bytes, whatever the data would expand to.
    fn decompress(&self, number: usize, size: u64) -> io::Result<Bytes>;
}

/// What a format's reader makes of an archive. The names are as the archive has them.
struct Listing {
    members: Vec<(String, Member)>,
    archive: Arc<dyn Decompress>,
}

fn damaged(why: impl ToString) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, why.to_string())
}

fn slice(map: &Bytes, start: u64, size: u64) -> io::Result<Bytes> {
    let end = start.checked_add(size).filter(|&end| end <= map.len() as u64);
    end.map(|end| map.slice(start as usize..end as usize)).ok_or_else(|| damaged("it is cut short"))
}

#[allow(unsafe_code)]
fn map(file: &File) -> io::Result<Bytes> {
    // SAFETY: the file must not be written to while it is mapped. Lindwurm replaces packs by renaming, which leaves
    // the mapped one as it is, and the manual asks the same of other programs.
    unsafe { memmap2::Mmap::map(file) }.map(Bytes::from_owner)
}

/// An archive's files. What is wrong with the archive itself is an error of kind [`ErrorKind::InvalidData`].
#[derive(Clone)]
pub struct Pack {
    members: BTreeMap<String, Member>,
    archive: Arc<dyn Decompress>,
    /// Only what `pack` and `export` wrote has one.
    pub manifest: Option<Manifest>,
}

impl Pack {
    pub fn open(path: &Path) -> io::Result<Self> {
        if !path.metadata()?.is_file() {
            return Err(io::Error::new(ErrorKind::InvalidInput, "it is neither a folder nor a file"));
        }
        Self::of_file(&File::open(path)?)
    }

    pub fn of_file(file: &File) -> io::Result<Self> {
        Self::of_bytes(map(file)?)
    }

    pub fn of_bytes(mut map: Bytes) -> io::Result<Self> {
        map.truncate(manifest::end_of_pack(&map).unwrap_or(map.len()));
        let manifest = Manifest::at_end_of(&map)?;
        let Listing { members, archive } = if map.starts_with(b"Rar!") { rar::list(&map) } else { zip::list(&map) }?;
        let limit = FREE_EXPANSION + MOST_GROWTH * map.len() as u64;
        if members.iter().fold(0u64, |sum, (_, member)| sum.saturating_add(member.size)) > limit {
            return Err(damaged(format!("it would expand past its limit of {} MB", limit >> 20)));
        }
        let inside = |(name, member): (String, Member)| match path::resolve("", &name) {
            Some(path) if !path.is_empty() && !path.contains('\0') => Ok((path, member)),
            _ => Err(damaged(format!("its member `{}` would lie outside the pack", name.escape_debug()))),
        };
        Ok(Self { members: members.into_iter().map(inside).collect::<io::Result<_>>()?, archive, manifest })
    }

    /// Whether a file is meant as a pack, by how it starts or ends or else by its name.
    pub fn is_at(path: &Path) -> bool {
        let has_signature = || {
            let mut start = [0; 4];
            File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
                && [b"PK\x03\x04", b"PK\x05\x06", b"Rar!"].contains(&&start)
        };
        path.is_file()
            && (EXTENSIONS.contains(&path::extension(&path.to_string_lossy()).as_str())
                || Manifest::ends_file(path)
                || has_signature())
    }

    /// The one folder that holds all its files, as when a folder is zipped whole.
    pub(crate) fn wrapper(&self) -> Option<&str> {
        let mut files = self.members.keys().filter(|file| !path::is_ignored(file));
        let (folder, _) = files.next().filter(|_| self.manifest.is_none())?.split_once('/')?;
        files.all(|file| path::is_within(file, folder)).then_some(folder)
    }

    /// Without the folders around all its files, as far as `is_a_wrapper` says that they are only that.
    pub fn unwrapped(mut self, is_a_wrapper: impl Fn(&str) -> bool) -> Self {
        while let Some(wrapper) = self.wrapper().filter(|wrapper| is_a_wrapper(wrapper)) {
            self = self.within(wrapper);
        }
        self
    }

    /// One of its folders, as a pack of its own.
    pub(crate) fn within(&self, folder: &str) -> Self {
        let inner =
            |(file, member): (&String, &Member)| Some((file.get(folder.len() + 1..)?.to_owned(), member.clone()));
        let members = self.at_or_below(folder).filter_map(inner).collect();
        Self { members, archive: self.archive.clone(), manifest: None }
    }

    fn at_or_below<'p>(&'p self, start: &'p str) -> impl Iterator<Item = (&'p String, &'p Member)> {
        let from = self.members.range::<str, _>((Bound::Included(start), Bound::Unbounded));
        from.take_while(move |(file, _)| file.starts_with(start)).filter(move |(file, _)| path::is_within(file, start))
    }
}

impl Vfs for Pack {
    fn list(&self, start: &str) -> Vec<String> {
        self.at_or_below(start).map(|(file, _)| file).filter(|file| !path::is_ignored(file)).cloned().collect()
    }

    fn read(&self, path: &str, limit: u64) -> io::Result<Vec<u8>> {
        self.read_shared(path, limit).map(Vec::from)
    }

    fn read_shared(&self, path: &str, limit: u64) -> io::Result<Bytes> {
        let member = self.members.get(path).ok_or(ErrorKind::NotFound)?;
        within_limit(member.size, limit)?;
        let bytes = match &member.content {
            Content::Stored(bytes, checksum) if *checksum == crc32fast::hash(bytes) => bytes.clone(),
            Content::Stored(..) => return Err(damaged("the pack is damaged: the checksum does not match")),
            Content::Compressed(number) => (self.archive.decompress(*number, member.size))
                .map_err(|why| damaged(format!("it cannot be unpacked: {why}")))?,
            Content::Refused(why) => return Err(io::Error::new(ErrorKind::PermissionDenied, *why)),
        };
        if bytes.len() as u64 != member.size {
            return Err(damaged(format!("the pack is damaged: this is not the {} bytes that it says", member.size)));
        }
        Ok(bytes)
    }
}
