//! A game with mods laid over it.
//!
//! A mod's file replaces what lies at its path below it. But two mods may well both have a `mod.kdl` and know nothing
//! of each other, so markup and script that is not the game's stays, under the name `mod (its mod).kdl`.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;

use crate::{Folder, Manifest, Notice, Pack, Vfs, Watcher, path};

const KEPT_SIDE_BY_SIDE: [&str; 3] = ["kdl", "xlml", "wurm"];

/// The mod that a file comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// From 1, in the order in which the mods were given.
    pub layer: usize,
    pub mod_name: String,
    /// Within the mod.
    pub path: String,
    /// An earlier mod whose file this one hides.
    pub hides: Option<String>,
}

/// A folder or pack that could not be mounted.
#[derive(Debug)]
pub struct MountError {
    pub path: PathBuf,
    pub cause: io::Error,
}

pub(crate) struct Mount {
    pub name: String,
    pub files: Arc<dyn Vfs>,
    folder: Option<Arc<Folder>>,
    /// The mods that lie inside its folder, and are no part of it.
    excluded: Vec<String>,
}

impl Mount {
    fn packed(name: String, pack: Pack) -> Self {
        Self { name, files: Arc::new(pack), folder: None, excluded: Vec::new() }
    }

    pub fn list(&self, start: &str) -> Vec<String> {
        let mut files = self.files.list(start);
        files.retain(|file| !self.excluded.iter().any(|inner| path::is_within(file, inner)));
        files
    }

    fn has(&self, file: &str) -> bool {
        self.list(file).first().is_some_and(|first| first == file)
    }

    pub fn on_disk(&self, file: &str) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.root().join(file))
    }

    /// What follows the stem of one of its files when a later mod has the same path.
    fn tag(&self) -> String {
        format!(" ({})", self.name.replace(['/', '\\'], " "))
    }
}

fn tagged(file: &str, tag: &str) -> Option<String> {
    let (stem, extension) = file.rsplit_once('.')?;
    KEPT_SIDE_BY_SIDE.contains(&extension.to_ascii_lowercase().as_str()).then(|| format!("{stem}{tag}.{extension}"))
}

/// The game, and then its mods.
#[derive(Default)]
pub struct Mounts(Vec<Mount>);

impl Mounts {
    /// Each path is a folder's or a pack's.
    pub fn open(game: &Path, mods: &[PathBuf]) -> Result<Self, MountError> {
        let (mut mounts, mut seen) = (Self::default(), Vec::<PathBuf>::new());
        for given in std::iter::once(game).chain(mods.iter().map(PathBuf::as_path)) {
            let failed = |cause| MountError { path: given.to_owned(), cause };
            let real = given.canonicalize().map_err(failed)?;
            if seen.contains(&real) {
                return Err(failed(io::Error::new(ErrorKind::InvalidInput, "it is given twice")));
            }
            let short = real.file_name().map(|name| name.to_string_lossy().into_owned());
            let short = short.filter(|short| mounts.0.iter().skip(1).all(|mount| mount.name != *short));
            mounts.add(&real, short.unwrap_or_else(|| given.display().to_string())).map_err(failed)?;
            seen.push(real);
        }
        for mount in &mut mounts.0 {
            let inner = seen.iter().filter_map(|other| mount.folder.as_ref()?.inside(other));
            mount.excluded = inner.filter(|inner| !inner.is_empty()).collect();
        }
        Ok(mounts)
    }

    fn add(&mut self, real: &Path, name: String) -> io::Result<()> {
        if real.is_dir() {
            let folder = Arc::new(Folder::open(real)?);
            self.0.push(Mount { name, files: folder.clone(), folder: Some(folder), excluded: Vec::new() });
            return Ok(());
        } else if !Pack::is_at(real) {
            let why = "it is neither a folder nor a ZIP or RAR pack; for one of a game's files, give the game's folder";
            return Err(io::Error::new(ErrorKind::InvalidInput, why));
        }
        let mut pack = Pack::open(real)?;
        // A mod may be nothing but files for one of the game's own folders.
        while let Some(wrapper) = pack.wrapper().filter(|wrapper| self.list(wrapper).is_empty()) {
            pack = pack.within(wrapper);
        }
        let inner = pack.manifest.iter().flat_map(|manifest| &manifest.mods).zip(1..);
        let inner: Vec<_> = inner
            .map(|(name, number)| Mount::packed(name.clone(), pack.within(&Manifest::folder_of_mod(number))))
            .collect();
        self.0.push(Mount::packed(name, pack));
        self.0.extend(inner);
        Ok(())
    }

    pub(crate) fn layers(&self) -> &[Mount] {
        &self.0
    }

    /// Only the last of them, which may be a mod.
    pub fn into_last(mut self) -> Self {
        Self(self.0.pop().into_iter().collect())
    }

    /// The layers that have this very path, the last first.
    fn holders<'m>(&'m self, file: &'m str) -> impl Iterator<Item = usize> + 'm {
        (0..self.0.len()).rev().filter(move |&layer| self.0[layer].has(file))
    }

    /// The name under which a layer's file is seen, if it is.
    fn seen_as(&self, layer: usize, file: &str) -> Option<String> {
        if self.holders(file).next().is_none_or(|top| top <= layer) {
            return Some(file.to_owned());
        }
        tagged(file, &self.0[layer].tag()).filter(|_| !self.0[0].has(file))
    }

    /// The layer that a file is read from, and its path there.
    fn locate(&self, file: &str) -> (usize, String) {
        let untagged = |layer: usize| {
            let (stem, extension) = file.rsplit_once('.')?;
            let own = format!("{}.{extension}", stem.strip_suffix(&self.0[layer].tag())?);
            (self.0[layer].has(&own) && self.seen_as(layer, &own)? == file).then_some((layer, own))
        };
        let mods = || (1..self.0.len()).rev();
        let in_mod = mods().find(|&layer| self.0[layer].has(file)).map(|layer| (layer, file.to_owned()));
        in_mod.or_else(|| mods().find_map(untagged)).unwrap_or((0, file.to_owned()))
    }

    /// Where a file is kept, unless that is in a pack.
    pub fn on_disk(&self, file: &str) -> Option<PathBuf> {
        let (layer, own) = self.locate(file);
        self.0[layer].on_disk(&own)
    }

    /// What a file on disk is called in the project. `real` has no links among its folders.
    pub fn inside(&self, real: &Path) -> Option<String> {
        let within = |layer: usize| Some((layer, self.0[layer].folder.as_ref()?.inside(real)?));
        let (layer, file) = (0..self.0.len()).rev().find_map(within)?;
        self.seen_as(layer, &file).filter(|file| !path::is_ignored(file))
    }

    /// Tells of changes in every mounted folder until the watchers are dropped. `tell` is called on other threads.
    pub fn watch(&self, tell: impl Fn(Notice) + Clone + Send + 'static) -> Result<Vec<Watcher>, String> {
        let tags: Vec<_> = self.0.iter().skip(1).filter(|_| self.0.len() > 2).map(Mount::tag).collect();
        let tell = move |notice: Notice| {
            let (Notice::Writing(file) | Notice::Changed(file)) = &notice;
            let again = if matches!(notice, Notice::Writing(_)) { Notice::Writing } else { Notice::Changed };
            tags.iter().filter_map(|tag| tagged(file, tag)).for_each(|file| tell(again(file)));
            tell(notice);
        };
        self.0
            .iter()
            .filter_map(|mount| mount.folder.as_ref())
            .map(|folder| Watcher::start(folder, tell.clone()))
            .collect()
    }
}

impl Vfs for Mounts {
    fn list(&self, start: &str) -> Vec<String> {
        if let [only] = &self.0[..] {
            return only.list(start);
        }
        let mut files = BTreeSet::new();
        for (layer, mount) in self.0.iter().enumerate() {
            let seen = |file: String| if layer == 0 { Some(file) } else { self.seen_as(layer, &file) };
            files.extend(mount.list(start).into_iter().filter_map(seen).filter(|file| path::is_within(file, start)));
        }
        if files.is_empty() && self.locate(start).0 > 0 {
            files.insert(start.to_owned());
        }
        files.into_iter().collect()
    }

    fn read(&self, path: &str, limit: u64) -> io::Result<Vec<u8>> {
        let (layer, own) = self.locate(path);
        self.0[layer].files.read(&own, limit)
    }

    fn read_shared(&self, path: &str, limit: u64) -> io::Result<Bytes> {
        let (layer, own) = self.locate(path);
        self.0[layer].files.read_shared(&own, limit)
    }

    fn write(&self, path: &str, bytes: &[u8]) -> io::Result<()> {
        let (layer, own) = self.locate(path);
        self.0[layer].files.write(&own, bytes)
    }

    fn origin(&self, file: &str) -> Option<Origin> {
        let (layer, path) = Some(self.locate(file)).filter(|(layer, _)| *layer > 0)?;
        let hidden =
            self.holders(&path).find(|&other| (1..layer).contains(&other) && self.seen_as(other, &path).is_none());
        let hides = hidden.map(|other| self.0[other].name.clone());
        Some(Origin { layer, mod_name: self.0[layer].name.clone(), path, hides })
    }
}
