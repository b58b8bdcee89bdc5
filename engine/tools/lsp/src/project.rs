//! One game, or one file that belongs to none, with the editor's unsaved text laid over it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lindwurm_base::Name;
use lindwurm_compiler::NATIVE_FOLDER;
use lindwurm_driver::{Driver, Report};
use lindwurm_vfs::{Memory, Mounts, Overlay, Vfs, path, write_atomically};
use lindwurm_watch::{Follower, Notices, Watchers};
use serde_json::Value as Json;
use web_time::Instant;

use crate::uri;

/// A game's folder, and its mods.
pub(crate) struct Disk {
    pub mounts: Arc<Mounts>,
    /// Each folder as it really is, and as the client calls it.
    pub folders: Vec<(PathBuf, PathBuf)>,
    pub _watchers: Option<Watchers>,
}

pub(crate) struct Project {
    pub driver: Driver,
    /// `None` for a file that belongs to no game.
    pub disk: Option<Disk>,
    pub unsaved: Memory,
    /// The URI of each open file, as the client spells it.
    pub uris: BTreeMap<Name, String>,
    /// To be read again.
    pub stale: BTreeSet<String>,
    pub notices: Notices,
    pub follower: Follower,
    pub reports: Vec<Report>,
    /// The diagnostics that the client has, by URI.
    pub published: BTreeMap<String, Vec<Json>>,
    is_new: bool,
}

impl Project {
    pub fn new(disk: Option<Disk>) -> Self {
        let saved =
            disk.as_ref().map_or_else(|| Arc::new(Memory::default()) as Arc<dyn Vfs>, |disk| disk.mounts.clone());
        Self { disk, ..Self::over(saved) }
    }

    pub fn over(saved: Arc<dyn Vfs>) -> Self {
        let unsaved = Memory::default();
        Self {
            driver: Driver::open(Arc::new(Overlay { unsaved: unsaved.clone(), saved })),
            disk: None,
            unsaved,
            uris: BTreeMap::new(),
            stale: BTreeSet::new(),
            notices: Vec::new(),
            follower: Follower::default(),
            reports: Vec::new(),
            published: BTreeMap::new(),
            is_new: true,
        }
    }

    /// Compiles what has changed. Gives those files, unless there is nothing new to tell.
    pub fn refresh(&mut self) -> Option<Vec<String>> {
        let from_disk = self.follower.files_to_read(&self.driver, std::mem::take(&mut self.notices), Instant::now());
        self.stale.extend(from_disk);
        let files: Vec<_> = std::mem::take(&mut self.stale).into_iter().collect();
        if !files.is_empty() {
            self.driver.refresh(&files);
        }
        (std::mem::take(&mut self.is_new) || !files.is_empty()).then_some(files)
    }

    /// What it calls a file on disk, if that is one of its own.
    pub fn file_at(&self, on_disk: &Path) -> Option<String> {
        self.disk.as_ref()?.mounts.inside(&uri::real(on_disk))
    }

    /// `None` for a file inside a pack.
    pub fn uri(&self, file: Name) -> Option<String> {
        if let Some(open) = self.uris.get(&file) {
            return Some(open.clone());
        } else if path::is_within(file.as_str(), NATIVE_FOLDER) {
            return None;
        }
        let disk = self.disk.as_ref()?;
        let real = disk.mounts.on_disk(file.as_str())?;
        let as_called =
            disk.folders.iter().find_map(|(folder, called)| Some(called.join(real.strip_prefix(folder).ok()?)));
        Some(uri::from_path(&as_called.unwrap_or(real)))
    }

    /// As [`Self::uri`], but one of the engine's files is first put where an editor can open it.
    pub fn uri_to_show(&self, file: Name) -> Option<String> {
        if !path::is_within(file.as_str(), NATIVE_FOLDER) {
            return self.uri(file);
        }
        let (copy, text) = (schema_copies()?.join(file.as_str()), self.text(file)?);
        if std::fs::read(&copy).ok().is_none_or(|old| old != text.as_bytes()) {
            std::fs::create_dir_all(copy.parent()?).and_then(|()| write_atomically(&copy, text.as_bytes())).ok()?;
        }
        Some(uri::from_path(&copy))
    }

    pub fn text(&self, file: Name) -> Option<Arc<str>> {
        Some(self.driver.compiler().unit(file)?.text.clone())
    }
}

pub(crate) fn schema_copies() -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join("lindwurm").join(concat!("schema-", env!("CARGO_PKG_VERSION"))))
}
