//! What must be the same on each machine, and how another's differs.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use lindwurm_base::Name;
use lindwurm_base::words::{all_of, printable};
use lindwurm_driver::Build;
use lindwurm_program::ItemKind;
use lindwurm_runtime::{Format, content_hash};
use xxhash_rust::xxh3::xxh3_64;

use super::snapshot::{Changes, Snapshot};

pub(super) const FORMAT: Format = Format { kind: "online", versions: 1..=1, is_packed: true };
const ENGINE: &str = "the version of Lindwurm";
const MOST_NAMED: usize = 4;
/// Of what another machine sends, unpacked: a list of files or an edit, and a game's state.
pub(super) const MOST_FILE_BYTES: u64 = 4 << 20;
pub(super) const MOST_STATE_BYTES: u64 = 256 << 20;

pub(super) fn unseal<T: serde::de::DeserializeOwned>(bytes: &[u8], most: u64) -> Result<T, String> {
    check_size(bytes, most).and_then(|()| FORMAT.unseal(bytes).map_err(|why| why.to_string()))
}

pub(super) fn check_size(bytes: &[u8], most: u64) -> Result<(), String> {
    lindwurm_runtime::unpacks_within(bytes, most)
        .then_some(())
        .ok_or_else(|| format!("unpacked, it is larger than {} MB", most >> 20))
}

type List = (BTreeMap<String, u64>, Changes);

#[derive(Clone)]
pub(super) struct Content {
    pub hash: u64,
    /// A hash of each file, mods' too. Tests may differ, and do not count.
    files: BTreeMap<String, u64>,
}

impl Content {
    /// `assets` are all the files that were read for assets and imports.
    pub fn of(snapshot: &Snapshot, Build { program, .. }: &Build, assets: &[Name]) -> Self {
        let engine = xxh3_64(lindwurm_schema::STAMP.as_bytes());
        let mut files = BTreeMap::from([(ENGINE.to_owned(), engine)]);
        let mut hash = content_hash(program) ^ engine;
        let items = program.items().into_iter().filter(|item| !item.name.is_native());
        let (tests, items): (Vec<_>, Vec<_>) = items.partition(|item| matches!(item.kind, ItemKind::Test(_)));
        let of_tests: BTreeSet<_> = tests.iter().flat_map(|test| &test.files).map(|file| file.path).collect();
        let named = items.iter().flat_map(|item| &item.files).map(|file| file.path);
        for path in named.chain(assets.iter().copied().filter(|path| !of_tests.contains(path))) {
            if let (Entry::Vacant(entry), Some(of_file)) =
                (files.entry(path.to_string()), snapshot.hash_of(path.as_str()))
            {
                hash = hash.wrapping_add(*entry.insert(of_file));
            }
        }
        // Markup and script count by what they mean, so that a comment may differ.
        for path in items.iter().filter_map(|item| item.anchor.file()) {
            files.entry(path.to_string()).or_insert_with(|| snapshot.hash_of(path.as_str()).unwrap_or_default());
        }
        Self { hash, files }
    }

    /// With what has been edited since the game began, for one who comes late.
    pub fn list(&self, edited: &Changes) -> Vec<u8> {
        FORMAT.seal(&(&self.files, edited)).unwrap_or_default()
    }

    pub fn edits_in(list: &[u8]) -> Option<Changes> {
        unseal(list, MOST_FILE_BYTES).ok().map(|(_, edited): List| edited)
    }

    /// Those of its files that another has otherwise, or not at all.
    fn changed_from<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a String> {
        self.files.iter().filter(|&(path, hash)| other.files.get(path) != Some(hash)).map(|(path, _)| path)
    }

    pub fn difference(&self, list: &[u8]) -> String {
        let files = unseal::<List>(list, MOST_FILE_BYTES).unwrap_or_default().0;
        let theirs = Self { hash: 0, files };
        let (differing, own): (Vec<_>, Vec<_>) =
            self.changed_from(&theirs).partition(|path| theirs.files.contains_key(*path));
        let lacking: Vec<_> = theirs.changed_from(self).filter(|path| !self.files.contains_key(*path)).collect();
        let told = [("it differs in", differing), ("only this machine has", own), ("only the host has", lacking)]
            .into_iter()
            .filter(|(_, paths)| !paths.is_empty())
            .map(|(words, paths)| {
                let more = if paths.len() > MOST_NAMED {
                    format!(" and {} more", paths.len() - MOST_NAMED)
                } else {
                    String::new()
                };
                format!(
                    "; {words} {}{more}",
                    all_of(paths.iter().take(MOST_NAMED).map(|path| printable(&format!("{path:.80}"))))
                )
            });
        told.fold("this game is not the same as the host's".to_owned(), |text, more| text + &more)
    }
}
