//! Which folder is a game's.
//!
//! A folder is named by the words of the game's `save_name` or title, and different titles can have the same words. So
//! the first game to write notes that the folder is its own, and another gets one whose name ends in a hash.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use lindwurm_base::{Name, native};
use lindwurm_program::Program;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::folder::SLOT_SUFFIX;
use crate::terminal::note;

/// Beside the games' folders.
const OWNERS: &str = ".owners";

/// What tells a game's saves from those of others.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub title: String,
    /// `None` unless it has a letter or a digit.
    pub save_name: Option<String>,
    #[serde(skip)]
    scenes: Vec<Name>,
}

/// The words in small letters, joined by `-`.
fn plain(name: &str) -> String {
    let name = name.to_lowercase();
    let words: Vec<_> = name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join("-").chars().take(60).collect()
}

impl Identity {
    pub fn of(program: &Program) -> Self {
        let game = program.game.and_then(|game| program.object(game));
        let text = |field| Some(game.as_ref()?.value(field).as_str()?.to_owned());
        let is_scene =
            |name: &Name| program.object(*name).is_some_and(|it| program.is_a(it.class.key, native!("Scene")));
        Self {
            title: text(native!("title")).unwrap_or_default(),
            save_name: text(native!("save_name")).filter(|name| !plain(name).is_empty()),
            scenes: program.unordered_items().map(|item| item.name).filter(is_scene).collect(),
        }
    }

    /// What the game's folder is named by.
    pub fn name(&self) -> &str {
        self.save_name.as_deref().unwrap_or(&self.title)
    }

    /// The key of a game's files in a browser's storage, which all games of a site share.
    pub fn key(&self) -> String {
        format!("lindwurm/{}", self.name().to_lowercase())
    }

    /// A `save_name` for a new game, which no other is likely to have.
    pub fn fresh_save_name(stem: &str) -> String {
        use std::hash::BuildHasher;
        let stem: String = plain(stem).chars().take(40).collect();
        plain(&format!("{stem} {:08x}", std::hash::RandomState::new().hash_one(SystemTime::now()) as u32))
    }

    /// If not, it goes by the title that every game has which has none.
    pub fn is_chosen(&self) -> bool {
        !matches!(self.name(), "" | "Lindwurm")
    }

    /// Whether it finds the files of a game that went by `earlier`. A `save_name` may continue a title.
    pub fn continues(&self, earlier: &Self) -> bool {
        plain(self.name()) == plain(earlier.name())
            && match (&self.save_name, &earlier.save_name) {
                (Some(own), Some(other)) => own.to_lowercase() == other.to_lowercase(),
                (Some(_), None) => true,
                (None, _) => self.title == earlier.title,
            }
    }
}

#[derive(Serialize, Deserialize)]
struct Owner {
    identity: Identity,
    /// What was in the folder before it had an owner, and when each was written. Any game of its name may have.
    inherited: BTreeMap<String, SystemTime>,
}

pub(super) struct Home {
    pub folder: PathBuf,
    owner_file: PathBuf,
    identity: Identity,
}

/// Its files, but for hidden ones.
fn files_in(folder: &Path) -> BTreeMap<String, SystemTime> {
    let describe = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().ok().filter(|name| !name.starts_with('.'))?;
        Some((name, entry.path().metadata().ok().filter(std::fs::Metadata::is_file)?.modified().ok()?))
    };
    folder.read_dir().into_iter().flatten().flatten().filter_map(describe).collect()
}

impl Home {
    fn named(data: &Path, name: &str, identity: &Identity) -> Self {
        Self { folder: data.join(name), owner_file: data.join(OWNERS).join(name), identity: identity.clone() }
    }

    /// `data` holds all games' folders.
    pub fn find(data: &Path, identity: Identity) -> Self {
        let name = format!("game-{}", plain(identity.name()));
        // No plain name has a dot.
        let hashed =
            |text: &str| Self::named(data, &format!("{name}.{:08x}", xxh3_64(text.as_bytes()) as u32), &identity);
        // A `save_name` that is added with the title's words continues the folder that the title had.
        let of_title = hashed(&identity.title);
        let apart = if of_title.folder.is_dir() { of_title } else { hashed(identity.name()) };
        let usual = Self::named(data, &name, &identity);
        if apart.folder.is_dir() {
            return apart;
        }
        let (owner, mut files) = (usual.owner(), files_in(&usual.folder));
        match &owner {
            Some(owner) if identity.continues(&owner.identity) => return usual,
            Some(owner) => files.retain(|file, written| owner.inherited.get(file) == Some(written)),
            None if identity.save_name.is_some() => return usual,
            None => {}
        }
        let count = files.len();
        files.retain(|file, _| !usual.is_anothers_save(file, owner.as_ref()));
        if owner.is_none() && files.len() == count {
            if count > 0 {
                // Otherwise every start would read all the saves. If it fails, so will the first write, which says why.
                let _ = usual.prepare();
            }
            return usual;
        }
        if !files.is_empty()
            && let Err(error) = copy_files(&usual.folder, &files, &apart.folder)
        {
            note(&format!(
                "warning: the saves in `{}` cannot be copied, and are used where they are: {error}",
                usual.folder.display()
            ));
            return usual;
        }
        apart
    }

    /// A note about a folder that is gone says nothing.
    fn owner(&self) -> Option<Owner> {
        serde_json::from_slice(&std::fs::read(&self.owner_file).ok()?).ok().filter(|_| self.folder.is_dir())
    }

    /// A save under another title may still be this game's, from before that was edited.
    fn is_anothers_save(&self, file: &str, owner: Option<&Owner>) -> bool {
        let read = || lindwurm_runtime::saved_content(&std::fs::read(self.folder.join(file)).ok()?).ok();
        let Some(maker) = file.ends_with(SLOT_SUFFIX).then(read).flatten().map(|content| Identity::of(&content)) else {
            return false;
        };
        let shares_a_scene =
            maker.scenes.iter().any(|scene| !scene.is_native() && self.identity.scenes.contains(scene));
        maker.title != self.identity.title
            && (!shares_a_scene || owner.is_some_and(|it| it.identity.title == maker.title))
    }

    /// Makes the folder, and notes whose it is. Until the file that this gives is dropped, other copies of the game wait here.
    pub fn prepare(&self) -> Result<File, String> {
        let prepare = || {
            std::fs::create_dir_all(self.owner_file.parent().unwrap_or(&self.owner_file))?;
            let lock = File::create(self.owner_file.with_added_extension("lock"))?;
            // Some network drives have no locks, and writing without one is better than not writing.
            let _ = lock.lock();
            if self.owner().is_none() {
                let owner = Owner { identity: self.identity.clone(), inherited: files_in(&self.folder) };
                lindwurm_vfs::write_atomically(&self.owner_file, &serde_json::to_vec(&owner)?)?;
            }
            std::fs::create_dir_all(&self.folder).map(|()| lock)
        };
        prepare().map_err(|error: io::Error| format!("`{}` cannot be made: {error}", self.folder.display()))
    }
}

/// The folder `to` appears with all of them, or not at all.
fn copy_files(from: &Path, files: &BTreeMap<String, SystemTime>, to: &Path) -> io::Result<()> {
    let draft = to.with_file_name(OWNERS).join(to.file_name().unwrap_or_default()).with_added_extension("draft");
    std::fs::create_dir_all(&draft)?;
    for (file, written) in files {
        std::fs::write(draft.join(file), std::fs::read(from.join(file))?)?;
        // Slots are listed by their dates.
        File::options().write(true).open(draft.join(file))?.set_modified(*written)?;
    }
    std::fs::rename(&draft, to)
}
