//! A game with mods laid over it.
//!
//! A mod's file replaces what lies at its path below it. But a mod and its game may well both have a `tests.kdl` and know
//! nothing of each other, so markup and script stay side by side, the later under the name `tests (its mod).kdl`.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;

use crate::{Folder, Manifest, Pack, Vfs, path};

const KEPT_SIDE_BY_SIDE: [&str; 3] = ["kdl", "xlml", "wurm"];

/// The mod that a file comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// From 1, in the order in which the mods were given.
    pub layer: usize,
    pub mod_name: String,
    /// Within the mod.
    pub path: String,
    pub hides: Option<Hidden>,
}

/// Whose file of the same path cannot be reached any more.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hidden {
    Games,
    Mods(String),
}

/// A folder or pack that could not be mounted.
#[derive(Debug)]
pub struct MountError {
    pub path: PathBuf,
    pub cause: io::Error,
}

#[derive(Clone)]
pub(crate) struct Mount {
    pub name: String,
    pub files: Arc<dyn Vfs>,
    folder: Option<Arc<Folder>>,
    /// The pack on disk that it comes from.
    pack: Option<PathBuf>,
    /// It is the game, or a mod that was packed with it.
    is_shipped: bool,
    /// The mods that lie inside its folder, and are no part of it.
    excluded: Vec<String>,
}

impl Mount {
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

    /// What follows the stem of one of its files when an earlier layer has the same path.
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
            let real = dunce::canonicalize(given).map_err(failed)?;
            if seen.contains(&real) {
                return Err(failed(io::Error::new(ErrorKind::InvalidInput, "it is given twice")));
            }
            let short = real.file_name().map(|name| name.to_string_lossy().into_owned());
            let short = short.filter(|short| mounts.0.iter().skip(1).all(|mount| mount.name != *short));
            mounts.add(given, &real, short.unwrap_or_else(|| given.display().to_string())).map_err(failed)?;
            seen.push(real);
        }
        for mount in &mut mounts.0 {
            let inner = seen.iter().filter_map(|other| mount.folder.as_ref()?.inside(other));
            mount.excluded = inner.filter(|inner| !inner.is_empty()).collect();
        }
        Ok(mounts)
    }

    fn add(&mut self, given: &Path, real: &Path, name: String) -> io::Result<()> {
        if real.is_dir() {
            let (folder, is_shipped) = (Arc::new(Folder::open(given)?), self.0.is_empty());
            self.0.push(Mount {
                name,
                files: folder.clone(),
                folder: Some(folder),
                pack: None,
                is_shipped,
                excluded: Vec::new(),
            });
        } else if Pack::is_at(real) {
            self.add_pack(Pack::open(real)?, name, Some(real));
        } else {
            let why = "it is neither a folder nor a ZIP or RAR pack; for one of a game's files, give the game's folder";
            return Err(io::Error::new(ErrorKind::InvalidInput, why));
        }
        Ok(())
    }

    /// Lays a pack over the rest, with the mods that are in it. `real` is where it lies.
    pub fn add_pack(&mut self, mut pack: Pack, name: String, real: Option<&Path>) {
        // A mod may be nothing but files for one of the game's own folders.
        while let Some(wrapper) = pack.wrapper().filter(|wrapper| self.list(wrapper).is_empty()) {
            pack = pack.within(wrapper);
        }
        let inner = pack.manifest.iter().flat_map(|manifest| &manifest.mods).zip(1..);
        let inner: Vec<_> =
            inner.map(|(name, number)| (name.clone(), pack.within(&Manifest::folder_of_mod(number)))).collect();
        let is_shipped = self.0.is_empty();
        for (name, files) in std::iter::once((name, pack)).chain(inner) {
            let pack = real.map(Path::to_owned);
            self.0.push(Mount { name, files: Arc::new(files), folder: None, pack, is_shipped, excluded: Vec::new() });
        }
    }

    pub(crate) fn layers(&self) -> &[Mount] {
        &self.0
    }

    /// The roots of those that are no packs.
    pub fn folders(&self) -> impl Iterator<Item = Arc<Path>> {
        self.0.iter().filter_map(|mount| Some(mount.folder.as_ref()?.root()))
    }

    /// The game as it was shipped; `None` if that is all there is.
    pub fn without_added_mods(&self) -> Option<Self> {
        let shipped: Vec<_> = self.0.iter().filter(|mount| mount.is_shipped).cloned().collect();
        (shipped.len() < self.0.len()).then_some(Self(shipped))
    }

    /// All but the last, and the last alone, which may be a mod.
    pub fn split_last(&self) -> (Self, Self) {
        let (rest, last) = self.0.split_at(self.0.len().saturating_sub(1));
        (Self(rest.to_vec()), Self(last.to_vec()))
    }

    /// The layers that have this very path, the last first.
    fn holders<'m>(&'m self, file: &'m str) -> impl Iterator<Item = usize> + 'm {
        (0..self.0.len()).rev().filter(move |&layer| self.0[layer].has(file))
    }

    /// The name under which a layer's file is seen, if it is.
    fn seen_as(&self, layer: usize, file: &str) -> Option<String> {
        match tagged(file, &self.0[layer].tag()) {
            Some(tagged) if self.0[..layer].iter().any(|earlier| earlier.has(file)) => Some(tagged),
            None if self.0[layer + 1..].iter().any(|later| later.has(file)) => None,
            _ => Some(file.to_owned()),
        }
    }

    /// The layer that a file is read from, and its path there.
    fn locate(&self, file: &str) -> (usize, String) {
        let untagged = |layer: usize| {
            let (stem, extension) = file.rsplit_once('.')?;
            let own = format!("{}.{extension}", stem.strip_suffix(&self.0[layer].tag())?);
            (self.0[layer].has(&own) && self.seen_as(layer, &own)? == file).then_some((layer, own))
        };
        if self.0.len() == 1 {
            return (0, file.to_owned());
        }
        let plain = self.holders(file).find(|&layer| self.seen_as(layer, file).is_some_and(|seen| seen == file));
        let plain = plain.map(|layer| (layer, file.to_owned()));
        plain.or_else(|| (1..self.0.len()).rev().find_map(untagged)).unwrap_or((0, file.to_owned()))
    }

    /// Where a file is kept, unless that is in a pack.
    pub fn on_disk(&self, file: &str) -> Option<PathBuf> {
        let (layer, own) = self.locate(file);
        self.0[layer].on_disk(&own)
    }

    /// What a file on disk is called in the project. `real` has no links among its folders.
    pub fn inside(&self, real: &Path) -> Option<String> {
        let (layer, file) = self.innermost(real)?;
        self.seen_as(layer, &file).filter(|file| !path::is_ignored(file))
    }

    /// The layer whose folder a place on disk lies in, and its path there.
    fn innermost(&self, real: &Path) -> Option<(usize, String)> {
        (0..self.0.len()).rev().find_map(|layer| Some((layer, self.0[layer].folder.as_ref()?.inside(real)?)))
    }

    pub fn mounted_folders(&self) -> impl Iterator<Item = &Arc<Folder>> {
        self.0.iter().filter_map(|mount| mount.folder.as_ref())
    }

    /// The other paths under which a mod's file may be seen.
    pub fn aliases(&self, file: &str) -> impl Iterator<Item = String> {
        self.0.iter().skip(1).filter_map(move |mount| tagged(file, &mount.tag()))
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

    fn path_within(&self, real: &Path) -> Option<String> {
        if self.0.iter().any(|mount| mount.pack.as_deref() == Some(real)) {
            return Some(String::new());
        }
        self.innermost(real).map(|(_, file)| file)
    }

    fn is_read_from(&self, path: &str, real: &Path) -> bool {
        self.0
            .iter()
            .filter_map(|mount| mount.on_disk(path))
            .any(|file| same_file::is_same_file(file, real).unwrap_or(false))
    }

    fn origin(&self, file: &str) -> Option<Origin> {
        let (layer, path) = Some(self.locate(file)).filter(|(layer, _)| *layer > 0)?;
        let hidden = self.holders(&path).find(|&other| other < layer && self.seen_as(other, &path).is_none());
        let hides =
            hidden.map(|other| if other == 0 { Hidden::Games } else { Hidden::Mods(self.0[other].name.clone()) });
        Some(Origin { layer, mod_name: self.0[layer].name.clone(), path, hides })
    }
}
