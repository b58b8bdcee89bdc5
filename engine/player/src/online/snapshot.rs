//! A project's files as they were at one moment. An online game is built from these, since a save may change the real ones
//! while an edit is on its way.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use lindwurm_base::Name;
use lindwurm_driver::{Driver, Files, is_content};
use lindwurm_vfs::{Bytes, MAX_TEXT_BYTES, Origin, Vfs, path};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use xxhash_rust::xxh3::xxh3_64;

/// A peer names a file's layer, and the compiler counts down from it.
const MOST_LAYERS: usize = 1 << 12;

/// Files by their paths. `None` deletes one.
pub(super) type Changes = BTreeMap<String, Option<SentFile>>;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct SentFile {
    bytes: ByteBuf,
    /// Another machine cannot tell which mod or library a new file is of.
    origin: Option<Origin>,
}

/// Where a snapshot has the bytes of its assets.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum AssetBytes {
    /// For a project that is not being edited.
    #[default]
    InProject,
    Copied,
}

/// What the game needs of a file.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    Nothing,
    /// It is shipped and not read, as a manual is.
    Presence,
    Bytes {
        hash: u64,
    },
}

#[derive(Clone)]
struct File {
    need: Need,
    /// `None` if it is left in the project.
    bytes: Option<Bytes>,
    origin: Option<Origin>,
}

impl File {
    fn new(bytes: Bytes, origin: Option<Origin>) -> Self {
        // Git gives text other line ends on Windows.
        let hash = match std::str::from_utf8(&bytes) {
            Ok(text) => xxh3_64(text.replace('\r', "").as_bytes()),
            Err(_) => xxh3_64(&bytes),
        };
        Self { need: Need::Bytes { hash }, bytes: Some(bytes), origin }
    }

    fn is_like(&self, other: &Self) -> bool {
        self.need == other.need && self.origin == other.origin
    }
}

#[derive(Clone)]
pub(super) struct Snapshot {
    files: BTreeMap<String, File>,
    project: Arc<dyn Vfs>,
    asset_bytes: AssetBytes,
}

impl Snapshot {
    /// Of the driver's last good build.
    pub fn of(driver: &Driver, asset_bytes: AssetBytes) -> Self {
        let (project, shipment, mut files) = (driver.files().vfs(), driver.shipment(), BTreeMap::new());
        project.at_once(&mut || {
            for path in driver.files().known_within("") {
                if !is_content(path) && !Files::is_built_in(path) {
                    let need = if shipment.includes(path) { Need::Presence } else { Need::Nothing };
                    files.insert(path.to_owned(), File { need, bytes: None, origin: project.origin(path) });
                }
            }
        });
        for (path, unit) in driver.good_content() {
            files.insert(path.to_string(), File::new(unit.text.to_string().into(), unit.origin.clone()));
        }
        let mut snapshot = Self { files, project, asset_bytes };
        snapshot.read_assets(&driver.asset_files());
        snapshot
    }

    /// Takes in those of them that it has not yet.
    pub fn read_assets(&mut self, paths: &[Name]) {
        for path in paths.iter().map(|path| path.as_str()).filter(|path| !Files::is_built_in(path)) {
            if self.hash_of(path).is_none()
                && let Ok(bytes) = self.project.read_shared(path, MAX_TEXT_BYTES)
            {
                let mut file = File::new(bytes, self.origin(path));
                file.bytes.take_if(|_| self.asset_bytes == AssetBytes::InProject);
                self.files.insert(path.to_owned(), file);
            }
        }
    }

    pub fn asset_bytes(&self) -> AssetBytes {
        self.asset_bytes
    }

    pub fn hash_of(&self, path: &str) -> Option<u64> {
        if let Need::Bytes { hash } = self.files.get(path)?.need { Some(hash) } else { None }
    }

    pub fn with(&self, changes: &Changes) -> Self {
        let mut changed = self.clone();
        for (path, sent) in changes {
            match sent {
                Some(SentFile { bytes, origin }) => {
                    let origin = origin.clone().filter(|origin| origin.layer < MOST_LAYERS);
                    changed.files.insert(path.clone(), File::new(bytes.to_vec().into(), origin))
                }
                None => changed.files.remove(path),
            };
        }
        changed
    }

    /// The files that `newer` needs and has otherwise, and those that it has deleted.
    pub fn paths_changed_in<'a>(&'a self, newer: &'a Self) -> impl Iterator<Item = &'a String> {
        let is_written = |&(path, file): &(&String, &File)| match (file.need, self.files.get(path)) {
            (Need::Nothing, _) => false,
            (Need::Presence, older) => older.is_none_or(|older| older.need == Need::Nothing),
            (Need::Bytes { .. }, older) => !older.is_some_and(|older| older.is_like(file)),
        };
        let deleted = self.files.keys().filter(|path| !newer.files.contains_key(*path));
        newer.files.iter().filter(is_written).map(|(path, _)| path).chain(deleted)
    }

    /// What gives another snapshot this one's version of some files.
    pub fn as_changes<'a>(&self, paths: impl Iterator<Item = &'a String>) -> Changes {
        let sent = |path: &str| {
            let file = self.files.get(path)?;
            let is_read = matches!(file.need, Need::Bytes { .. });
            let bytes = if is_read { self.read(path, MAX_TEXT_BYTES).ok()? } else { Vec::new() };
            Some(SentFile { bytes: bytes.into(), origin: file.origin.clone() })
        };
        paths.map(|path| (path.clone(), sent(path))).collect()
    }
}

impl Vfs for Snapshot {
    fn list(&self, start: &str) -> Vec<String> {
        self.files.keys().filter(|file| path::is_within(file, start) && !path::is_ignored(file)).cloned().collect()
    }

    fn read(&self, path: &str, limit: u64) -> io::Result<Vec<u8>> {
        self.read_shared(path, limit).map(Vec::from)
    }

    fn read_shared(&self, path: &str, limit: u64) -> io::Result<Bytes> {
        match &self.files.get(path).ok_or(io::ErrorKind::NotFound)?.bytes {
            Some(bytes) => lindwurm_vfs::within_limit(bytes.len() as u64, limit).map(|()| bytes.clone()),
            None => self.project.read_shared(path, limit),
        }
    }

    fn origin(&self, path: &str) -> Option<Origin> {
        self.files.get(path)?.origin.clone()
    }
}
