//! Finding the files that content names.

use lindwurm_base::Name;
use lindwurm_base::words::nearest;
use lindwurm_vfs::path;
use rustc_hash::FxHashMap;

use crate::db::{Db, PairKey};

/// Every file of the project, by its path in lower case.
#[derive(Debug, Default, PartialEq)]
pub struct PathTable(FxHashMap<String, Vec<Name>>);

#[derive(Clone, Debug, PartialEq)]
pub enum FileLookup {
    Found(Name),
    /// It matches only when letter case is ignored.
    WrongCase(Name),
    /// With the files that were most likely meant.
    Missing(Vec<Name>),
    Outside,
}

impl PathTable {
    pub fn of(paths: impl IntoIterator<Item = Name>) -> Self {
        let mut table = Self::default();
        for path in paths {
            table.0.entry(path::composed(path.as_str()).to_lowercase()).or_default().push(path);
        }
        table
    }

    /// The project's files, in no particular order.
    pub(crate) fn own(&self) -> impl Iterator<Item = Name> {
        self.0.values().flatten().copied().filter(|file| !path::is_within(file.as_str(), crate::NATIVE_FOLDER))
    }

    /// Looks beside the file that names the path, then from the root of its library, and of the project.
    pub fn find(&self, from: &str, written: &str) -> FileLookup {
        let library = from.split_once('/').filter(|_| from.starts_with('@')).unwrap_or_default().0;
        let tried: Vec<String> = [path::folder(from), library, ""]
            .into_iter()
            .filter_map(|folder| path::resolve(folder, written))
            .map(|path| path::composed(&path).into_owned())
            .collect();
        let alike = |path: &String| self.0.get(&path.to_lowercase()).map_or(&[][..], Vec::as_slice);
        if let Some(&exact) =
            tried.iter().find_map(|path| alike(path).iter().find(|found| path::composed(found.as_str()) == **path))
        {
            return FileLookup::Found(exact);
        }
        match tried.iter().map(alike).find(|found| !found.is_empty()) {
            Some(&[only]) => FileLookup::WrongCase(only),
            Some(several) => FileLookup::Missing(several.to_vec()),
            None if tried.is_empty() => FileLookup::Outside,
            None => FileLookup::Missing(self.likely(written)),
        }
    }

    /// Files of the same name in other folders, or else of the nearest name.
    fn likely(&self, written: &str) -> Vec<Name> {
        let wanted = path::file_name(written).to_lowercase();
        let own = || self.0.iter().filter(|(path, _)| !path::is_within(path, crate::NATIVE_FOLDER));
        let names = || own().map(|(path, _)| path::file_name(path));
        let name = names().find(|name| *name == wanted).or_else(|| Some(nearest(&wanted, names())?.word));
        let mut found: Vec<Name> =
            own().filter(|(path, _)| Some(path::file_name(path)) == name).flat_map(|(_, all)| all.clone()).collect();
        found.sort_unstable();
        found
    }
}

pub(crate) fn find_file<'db>(db: &'db dyn Db, from: Name, written: &str) -> &'db FileLookup {
    #[salsa::tracked]
    fn find_file<'db>(db: &'db dyn Db, key: PairKey<'db>) -> FileLookup {
        db.workspace().paths(db).find(key.first(db).as_str(), key.second(db).as_str())
    }
    find_file(db, PairKey::new(db, from, Name::new(written)))
}
