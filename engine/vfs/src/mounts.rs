//! A game with mods laid over it.
//!
//! A mod's file replaces what lies at its path below it. But a mod and its game may well both have a `tests.kdl` and know
//! nothing of each other, so markup and script stay side by side, the later under the name `tests (its mod).kdl`.

mod census;
mod in_memory;

use self::census::Census;
use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::{PoisonError, RwLock};

use bytes::Bytes;
use lindwurm_base::Diagnostic;

use crate::libraries::{Libraries, Library, folder_of};
use crate::package::{in_file, problem};
use crate::{Folder, Manifest, Pack, Vfs, path};
use crate::{Memory, Package, Role, mod_order};

const KEPT_SIDE_BY_SIDE: [&str; 4] = ["kdl", "xlml", "wurm", "yarn"];

/// The mod or the library that a file comes from.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Origin {
    /// From 1, in the order of the mods. A library is of layer 0, as the game is.
    pub layer: usize,
    pub mod_name: String,
    /// Within the mod.
    pub path: String,
    pub hides: Option<Hidden>,
    /// Whether what it declares goes by `mod_name::`, as with a manifest it does.
    pub has_namespace: bool,
}

impl Origin {
    pub fn is_a_mod(&self) -> bool {
        self.layer > 0
    }
}

/// Whose file of the same path cannot be reached any more.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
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
    pub excluded: Vec<String>,
    /// For a mod that a player has installed: the folder that its libraries must lie in.
    pub bounds: Option<PathBuf>,
    /// Its manifest, as it was when it was mounted.
    pub package: Package,
    members: Option<Arc<Pack>>,
    pub memory: Option<Memory>,
}

impl Mount {
    /// `is_a_wrapper` says whether a pack's only folder may be taken for its root.
    pub fn open(given: &Path, name: String, is_a_wrapper: impl Fn(&str) -> bool) -> io::Result<Self> {
        let real = dunce::canonicalize(given)?;
        if real.is_dir() {
            let folder = Arc::new(Folder::open(given)?);
            Ok(Self { folder: Some(folder.clone()), ..Self::new(folder, name) })
        } else if Pack::is_at(&real) {
            Ok(Self::of_pack(Pack::open(&real)?.unwrapped(is_a_wrapper), name, Some(&real)))
        } else {
            let why = "it is neither a folder nor a ZIP or RAR pack; for one of a game's files, give the game's folder";
            Err(io::Error::new(ErrorKind::InvalidInput, why))
        }
    }

    fn new(files: Arc<dyn Vfs>, name: String) -> Self {
        let package = Package::of(&*files);
        let name = if package.role == Role::Mod { package.name.clone() } else { name };
        Self {
            name,
            files,
            folder: None,
            pack: None,
            is_shipped: false,
            excluded: Vec::new(),
            bounds: None,
            package,
            members: None,
            memory: None,
        }
    }

    pub fn of_pack(pack: Pack, name: String, real: Option<&Path>) -> Self {
        let pack = Arc::new(pack);
        Self { pack: real.map(Path::to_owned), members: Some(pack.clone()), ..Self::new(pack, name) }
    }

    pub fn of_memory(files: Memory, name: String) -> Self {
        Self { memory: Some(files.clone()), ..Self::new(Arc::new(files), name) }
    }

    pub fn as_pack(&self) -> Option<&Pack> {
        self.members.as_deref()
    }

    /// The pack that holds the libraries which it was packed with.
    pub fn shipped_in(&self) -> Option<Arc<Pack>> {
        self.members.clone().filter(|pack| pack.manifest.is_some())
    }

    pub fn pack_file(&self) -> Option<PathBuf> {
        self.pack.clone()
    }

    /// The path in its folder of a place on disk.
    pub fn path_of(&self, real: &Path) -> Option<String> {
        self.folder.as_ref()?.inside(real)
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

    /// What follows the stem of one of its files when an earlier layer has the same path.
    fn tag(&self) -> String {
        format!(" ({})", self.name.replace(['/', '\\'], " "))
    }
}

fn tagged(file: &str, tag: &str) -> Option<String> {
    let (stem, extension) = file.rsplit_once('.')?;
    KEPT_SIDE_BY_SIDE.contains(&extension.to_ascii_lowercase().as_str()).then(|| format!("{stem}{tag}.{extension}"))
}

#[derive(Default)]
pub struct Mounts {
    /// While it is read [at once](Vfs::at_once).
    census: RwLock<Option<Arc<Census>>>,
    /// The game, and then its mods.
    layers: Vec<Mount>,
    /// If what was opened is a library, this is it, and the game is an empty one.
    sole_library: Option<Library>,
    /// They follow the manifests' edits.
    libraries: RwLock<Arc<Libraries>>,
}

impl Mounts {
    /// Each path is a folder's or a pack's.
    pub fn open(game: &Path, mods: &[PathBuf]) -> Result<Self, MountError> {
        Self::with_installed(game, mods, 0)
    }

    /// The first so many of the mods are ones that a player has installed, and reach nothing outside themselves.
    pub fn with_installed(game: &Path, mods: &[PathBuf], installed: usize) -> Result<Self, MountError> {
        let (mut mounts, mut seen) = (Self::default(), Vec::<PathBuf>::new());
        for given in std::iter::once(game).chain(mods.iter().map(PathBuf::as_path)) {
            let failed = |cause| MountError { path: given.to_owned(), cause };
            let real = dunce::canonicalize(given).map_err(failed)?;
            if seen.contains(&real) {
                return Err(failed(io::Error::new(ErrorKind::InvalidInput, "it is given twice")));
            }
            let short = real.file_name().map(|name| name.to_string_lossy().into_owned());
            let short = short.filter(|short| mounts.layers.iter().skip(1).all(|mount| mount.name != *short));
            // A mod may be nothing but files for one of the game's own folders.
            let is_a_wrapper = |wrapper: &str| mounts.list(wrapper).is_empty();
            let mount = Mount::open(given, short.unwrap_or_else(|| given.display().to_string()), is_a_wrapper);
            mounts.add(Mount {
                bounds: (1..=installed).contains(&seen.len()).then(|| real.clone()),
                ..mount.map_err(failed)?
            });
            seen.push(real);
        }
        for mount in &mut mounts.layers {
            let inner = seen.iter().filter_map(|other| mount.folder.as_ref()?.inside(other));
            mount.excluded = inner.filter(|inner| !inner.is_empty()).collect();
        }
        mounts.settle();
        Ok(mounts)
    }

    fn add(&mut self, mut mount: Mount) {
        if self.layers.is_empty() && mount.package.role == Role::Library {
            mount.name.clone_from(&mount.package.name);
            let game = format!("Game {{ title \"{}\"; start stage }}\nScene stage\n", mount.name);
            self.layers.push(Mount {
                is_shipped: true,
                ..Mount::new(Arc::new(Memory::with([("game.kdl", game.as_str())])), String::new())
            });
            self.sole_library = Some(Library::new(mount));
            return;
        }
        let names = mount
            .as_pack()
            .and_then(|pack| pack.manifest.as_ref())
            .map(|manifest| manifest.mods.clone())
            .unwrap_or_default();
        let inner = |(name, number)| {
            Some(Mount::of_pack(mount.as_pack()?.within(&Manifest::folder_of_mod(number)), name, mount.pack.as_deref()))
        };
        let inner: Vec<_> = names.into_iter().zip(1..).filter_map(inner).collect();
        let is_shipped = self.layers.is_empty();
        self.layers.extend(std::iter::once(mount).chain(inner).map(|mount| Mount { is_shipped, ..mount }));
    }

    /// Lays a pack over the rest, with the mods that are in it. `real` is where it lies.
    pub fn add_pack(&mut self, pack: Pack, name: String, real: Option<&Path>) {
        self.add(Mount::of_pack(pack.unwrapped(|wrapper| self.list(wrapper).is_empty()), name, real));
        self.settle();
    }

    /// Puts the mods in the order that their manifests ask for, and finds the libraries.
    fn settle(&mut self) {
        let packages: Vec<_> = self.layers.iter().skip(1).map(|mount| &mount.package).collect();
        let sorted: Vec<_> = mod_order::sorted(&packages).into_iter().map(|at| self.layers[at + 1].clone()).collect();
        self.layers.splice(self.layers.len().min(1).., sorted);
        self.follow_manifests();
    }

    pub(crate) fn libraries(&self) -> Arc<Libraries> {
        self.libraries.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Reads the manifests again. Gives the folders whose files have come or gone with that.
    pub fn follow_manifests(&self) -> Vec<String> {
        let (old, mut users, mut problems) = (self.libraries(), Vec::new(), Vec::new());
        let packages: Vec<_> = self.layers.iter().map(|mount| Package::of(&*mount.files)).collect();
        let mods: Vec<_> = packages.iter().skip(1).collect();
        for (layer, (mount, package)) in self
            .layers
            .iter()
            .zip(&packages)
            .enumerate()
            .filter(|(_, (mount, _))| !mount.package.file.is_empty() || mount.folder.is_some())
        {
            let file = self.seen_as(layer, package.file).unwrap_or_default();
            let mut own = layer.checked_sub(1).map(|at| mod_order::problems(&mods, at)).unwrap_or_default();
            if layer == 0 && package.role == Role::Mod {
                let error =
                    own.push_mut(problem(package.span, format!("`{}` is a mod, and needs its game", package.name)));
                error.help("give the game's folder, and this one after `--mod`");
            } else if (package.role, &package.name) != (mount.package.role, &mount.package.name) {
                own.push(problem(
                    package.span,
                    "a folder gets its name when it is opened; start again to change that".to_owned(),
                ));
            }
            problems.extend(own.into_iter().map(|problem| in_file(problem, &file)));
            users.push((mount, package.clone(), file));
        }
        let mut new = Libraries::find(users, self.sole_library.clone(), &old);
        for (package, layer) in
            mods.iter().zip(1..).filter(|(package, _)| new.all.iter().any(|it| it.mount.name == package.name))
        {
            let clash = problem(package.span, format!("a library is called `{}` too", package.name));
            problems.push(in_file(clash, &self.seen_as(layer, package.file).unwrap_or_default()));
        }
        new.problems.extend(problems);
        let folders = |libraries: &Libraries| -> BTreeSet<(String, Option<PathBuf>)> {
            let own = libraries.all.iter().map(|library| (folder_of(&library.mount.name), library.mount.on_disk("")));
            own.chain(self.layers.iter().flat_map(|mount| libraries.inside(mount)).map(|inner| (inner, None))).collect()
        };
        let changed = folders(&old).symmetric_difference(&folders(&new)).map(|(folder, _)| folder.clone()).collect();
        *self.libraries.write().unwrap_or_else(PoisonError::into_inner) = new.into();
        changed
    }

    /// A mount's files, without the libraries that lie in it.
    pub(crate) fn files_of(&self, mount: &Mount, start: &str) -> Vec<String> {
        let (mut files, libraries) = (mount.list(start), self.libraries().inside(mount));
        files.retain(|file| !libraries.iter().any(|inner| path::is_within(file, inner)));
        files
    }

    pub(crate) fn sole_library(&self) -> Option<&Library> {
        self.sole_library.as_ref()
    }

    /// The names of the mods.
    pub fn mods(&self) -> impl Iterator<Item = &str> {
        self.layers.iter().skip(1).map(|mount| mount.name.as_str())
    }

    fn of_layers(layers: Vec<Mount>, sole_library: Option<Library>) -> Self {
        let mounts = Self { layers, sole_library, ..Self::default() };
        mounts.follow_manifests();
        mounts
    }

    /// The mount that a file is read from, and its path there.
    fn source(&self, file: &str) -> io::Result<(Arc<dyn Vfs>, String)> {
        let libraries = self.libraries();
        let (mount, own) = match libraries.locate(file) {
            Some((library, own)) => (&library.mount, own.to_owned()),
            None => {
                let (layer, own) = self.locate(file);
                (&self.layers[layer], own)
            }
        };
        if libraries.inside(mount).iter().any(|inner| path::is_within(&own, inner)) {
            return Err(ErrorKind::NotFound.into());
        }
        Ok((mount.files.clone(), own))
    }

    pub(crate) fn layers(&self) -> &[Mount] {
        &self.layers
    }

    /// The roots of those that are no packs.
    pub fn folders(&self) -> impl Iterator<Item = Arc<Path>> {
        self.mounted_folders().into_iter().map(|(_, folder)| folder.root())
    }

    /// The game as it was shipped; `None` if that is all there is.
    pub fn without_added_mods(&self) -> Option<Self> {
        let shipped: Vec<_> = self.layers.iter().filter(|mount| mount.is_shipped).cloned().collect();
        (shipped.len() < self.layers.len()).then(|| Self::of_layers(shipped, self.sole_library.clone()))
    }

    /// All but the mod that lies at a place on disk, and that alone.
    pub fn split_off(&self, real: &Path) -> (Self, Self) {
        let is_it = |mount: &Mount| {
            mount.path_of(real).is_some_and(|inner| inner.is_empty()) || mount.pack.as_deref() == Some(real)
        };
        let (own, rest) = self.layers.iter().cloned().partition(is_it);
        (Self::of_layers(rest, self.sole_library.clone()), Self::of_layers(own, None))
    }

    fn census(&self) -> Option<Arc<Census>> {
        self.census.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Those of some layers that have this very path, in order.
    fn holders(&self, file: &str, layers: Range<usize>) -> impl DoubleEndedIterator<Item = usize> {
        let (census, mut asked) = (self.census(), layers.clone());
        let known = census.as_ref().and_then(|census| census.holders.get(file)).map_or(&[][..], Vec::as_slice);
        let known = known[known.partition_point(|&at| at < layers.start)..known.partition_point(|&at| at < layers.end)]
            .to_vec();
        if census.is_some() {
            asked = 0..0;
        }
        known.into_iter().chain(asked.filter(move |&layer| self.layers[layer].has(file)))
    }

    /// The name under which a layer's file is seen, if it is.
    fn seen_as(&self, layer: usize, file: &str) -> Option<String> {
        match tagged(file, &self.layers[layer].tag()) {
            Some(tagged) if self.holders(file, 0..layer).next().is_some() => Some(tagged),
            None if self.holders(file, layer + 1..self.layers.len()).next().is_some() => None,
            _ => Some(file.to_owned()),
        }
    }

    /// The layer that a file is read from, and its path there.
    fn locate(&self, file: &str) -> (usize, String) {
        let untagged = |layer: usize| {
            let (stem, extension) = file.rsplit_once('.')?;
            let own = format!("{}.{extension}", stem.strip_suffix(&self.layers[layer].tag())?);
            (self.layers[layer].has(&own) && self.seen_as(layer, &own)? == file).then_some((layer, own))
        };
        if self.layers.len() == 1 {
            return (0, file.to_owned());
        }
        let plain = self
            .holders(file, 0..self.layers.len())
            .rfind(|&layer| self.seen_as(layer, file).is_some_and(|seen| seen == file));
        let plain = plain.map(|layer| (layer, file.to_owned()));
        let renamed = || match self.census() {
            Some(census) => census.renamed.get(file).cloned(),
            None => (1..self.layers.len()).rev().find_map(untagged),
        };
        plain.or_else(renamed).unwrap_or((0, file.to_owned()))
    }

    /// Where a file is kept, unless that is in a pack.
    pub fn on_disk(&self, file: &str) -> Option<PathBuf> {
        if let Some((library, own)) = self.libraries().locate(file) {
            return library.mount.on_disk(own);
        }
        let (layer, own) = self.locate(file);
        self.layers[layer].on_disk(&own)
    }

    /// What a file on disk is called in the project. `real` has no links among its folders.
    pub fn inside(&self, real: &Path) -> Option<String> {
        let in_layer = || self.innermost(real).and_then(|(layer, file)| self.seen_as(layer, &file));
        self.in_library(real).or_else(in_layer).filter(|file| !path::is_ignored(file))
    }

    fn in_library(&self, real: &Path) -> Option<String> {
        let inside = |library: &Library| Some((library.mount.path_of(real)?, folder_of(&library.mount.name)));
        let (own, folder) = self.libraries().all.iter().filter_map(inside).min_by_key(|(own, _)| own.len())?;
        Some(if own.is_empty() { folder } else { path::join(&folder, &own) })
    }

    /// The layer whose folder a place on disk lies in, and its path there.
    fn innermost(&self, real: &Path) -> Option<(usize, String)> {
        (0..self.layers.len()).rev().find_map(|layer| Some((layer, self.layers[layer].folder.as_ref()?.inside(real)?)))
    }

    /// Each with the folder of the project under which its files are seen.
    pub fn mounted_folders(&self) -> Vec<(String, Arc<Folder>)> {
        let libraries = self.libraries();
        let of_libraries = libraries.all.iter().map(|library| (folder_of(&library.mount.name), &library.mount));
        let all = self.layers.iter().map(|mount| (String::new(), mount)).chain(of_libraries);
        all.filter_map(|(seen_under, mount)| Some((seen_under, mount.folder.clone()?))).collect()
    }

    /// The other paths under which a mod's file may be seen.
    pub fn aliases(&self, file: &str) -> impl Iterator<Item = String> {
        self.layers.iter().skip(1).filter_map(move |mount| tagged(file, &mount.tag()))
    }
}

impl Vfs for Mounts {
    fn at_once(&self, work: &mut dyn FnMut()) {
        let set = |census| *self.census.write().unwrap_or_else(PoisonError::into_inner) = census;
        set((self.layers.len() > 1).then(|| Census::of(self).into()));
        work();
        set(None);
    }

    fn list(&self, start: &str) -> Vec<String> {
        let libraries = self.libraries();
        let in_library = |library: &Library, start: &str| {
            let folder = folder_of(&library.mount.name);
            self.files_of(&library.mount, start).into_iter().map(move |file| path::join(&folder, &file))
        };
        if let Some((library, start)) = libraries.locate(start) {
            return in_library(library, start).collect();
        } else if let ([only], []) = (&self.layers[..], &libraries.all[..]) {
            return only.list(start);
        }
        let mut files: BTreeSet<_> =
            libraries.all.iter().filter(|_| start.is_empty()).flat_map(|library| in_library(library, "")).collect();
        for (layer, mount) in self.layers.iter().enumerate() {
            let seen = |file: String| if layer == 0 { Some(file) } else { self.seen_as(layer, &file) };
            files.extend(
                self.files_of(mount, start).into_iter().filter_map(seen).filter(|file| path::is_within(file, start)),
            );
        }
        if files.is_empty() && self.locate(start).0 > 0 {
            files.insert(start.to_owned());
        }
        files.into_iter().collect()
    }

    fn read(&self, path: &str, limit: u64) -> io::Result<Vec<u8>> {
        let (files, own) = self.source(path)?;
        files.read(&own, limit)
    }

    fn read_shared(&self, path: &str, limit: u64) -> io::Result<Bytes> {
        let (files, own) = self.source(path)?;
        files.read_shared(&own, limit)
    }

    fn write(&self, path: &str, bytes: &[u8]) -> io::Result<()> {
        let (files, own) = self.source(path)?;
        files.write(&own, bytes)
    }

    fn path_within(&self, real: &Path) -> Option<String> {
        if self.layers.iter().any(|mount| mount.pack.as_deref() == Some(real)) {
            return Some(String::new());
        }
        self.in_library(real).or_else(|| self.innermost(real).map(|(_, file)| file))
    }

    fn is_read_from(&self, path: &str, real: &Path) -> bool {
        self.layers
            .iter()
            .filter_map(|mount| mount.on_disk(path))
            .chain(self.on_disk(path))
            .any(|file| same_file::is_same_file(file, real).unwrap_or(false))
    }

    fn problems(&self) -> Vec<Diagnostic> {
        self.libraries().problems.clone()
    }

    fn origin(&self, file: &str) -> Option<Origin> {
        if let Some((library, _)) = self.libraries().locate(file) {
            return Some(Origin {
                layer: 0,
                mod_name: library.mount.name.clone(),
                path: file.to_owned(),
                hides: None,
                has_namespace: true,
            });
        }
        let (layer, path) = Some(self.locate(file)).filter(|(layer, _)| *layer > 0)?;
        let hidden = self.holders(&path, 0..layer).rfind(|&other| self.seen_as(other, &path).is_none());
        let hides =
            hidden.map(|other| if other == 0 { Hidden::Games } else { Hidden::Mods(self.layers[other].name.clone()) });
        Some(Origin {
            layer,
            mod_name: self.layers[layer].name.clone(),
            path,
            hides,
            has_namespace: self.layers[layer].package.role == Role::Mod,
        })
    }
}
