//! A project's files as they were at one moment. An online game is built from these, since a save may change the real ones
//! while an edit is on its way.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use lindwurm_driver::{Driver, Files, is_content};
use lindwurm_vfs::{Bytes, MAX_TEXT_BYTES, Origin, Vfs, path};
use serde_bytes::ByteBuf;
use xxhash_rust::xxh3::xxh3_64;

/// A larger asset would hardly fit into an edit, and is not worth a copy in memory.
const LARGEST_HELD_ASSET: usize = 1 << 20;

/// Files by their paths. One that is deleted has no bytes.
pub(super) type Changes = BTreeMap<String, Option<ByteBuf>>;

#[derive(Clone, Default)]
struct File {
    /// `None` if the game does not use it.
    hash: Option<u64>,
    /// `None` if it is left in the project.
    bytes: Option<Bytes>,
}

impl File {
    fn held(bytes: Bytes) -> Self {
        // Git gives text other line ends on Windows.
        let hash = match std::str::from_utf8(&bytes) {
            Ok(text) => xxh3_64(text.replace('\r', "").as_bytes()),
            Err(_) => xxh3_64(&bytes),
        };
        Self { hash: Some(hash), bytes: Some(bytes) }
    }
}

#[derive(Clone)]
pub(super) struct Snapshot {
    files: BTreeMap<String, File>,
    project: Arc<dyn Vfs>,
}

impl Snapshot {
    /// Of the driver's last good build.
    pub fn of(driver: &Driver) -> Self {
        let project = driver.files().vfs();
        let others = driver.files().known_within("").into_iter();
        let others = others.filter(|file| !is_content(file) && !Files::is_built_in(file));
        let mut files: BTreeMap<_, _> = others.map(|file| (file.to_owned(), File::default())).collect();
        for asset in driver.asset_files().into_iter().filter(|file| !Files::is_built_in(file.as_str())) {
            if let Ok(bytes) = project.read_shared(asset.as_str(), MAX_TEXT_BYTES) {
                let mut file = File::held(bytes);
                file.bytes.take_if(|bytes| bytes.len() > LARGEST_HELD_ASSET);
                files.insert(asset.to_string(), file);
            }
        }
        files.extend(driver.good_texts().map(|(file, text)| (file.to_string(), File::held(text.to_owned().into()))));
        Self { files, project }
    }

    pub fn hash_of(&self, path: &str) -> Option<u64> {
        self.files.get(path)?.hash
    }

    pub fn with(&self, changes: &Changes) -> Self {
        let mut changed = self.clone();
        for (path, bytes) in changes {
            match bytes {
                Some(bytes) => changed.files.insert(path.clone(), File::held(bytes.to_vec().into())),
                None => changed.files.remove(path),
            };
        }
        changed
    }

    /// The files that `newer` uses and has otherwise, and those used here that it has deleted.
    pub fn paths_changed_in<'a>(&'a self, newer: &'a Self) -> impl Iterator<Item = &'a String> {
        let written = newer.files.iter().filter(|(path, file)| file.hash.is_some() && file.hash != self.hash_of(path));
        let deleted = self.files.iter().filter(|(path, file)| file.hash.is_some() && !newer.files.contains_key(*path));
        written.chain(deleted).map(|(path, _)| path)
    }

    /// What gives another snapshot this one's version of some files.
    pub fn as_changes<'a>(&self, paths: impl Iterator<Item = &'a String>) -> Changes {
        paths.map(|path| (path.clone(), self.read(path, MAX_TEXT_BYTES).ok().map(ByteBuf::from))).collect()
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

    fn problems(&self) -> Vec<lindwurm_base::Diagnostic> {
        self.project.problems()
    }

    fn origin(&self, path: &str) -> Option<Origin> {
        self.project.origin(path)
    }
}
