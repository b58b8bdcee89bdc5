//! The settings file, which several running copies of a game may share.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use lindwurm_runtime::{Persisted, SaveError};

use super::home::Home;
use super::write_file;
use crate::terminal::note;

const FILE: &str = "persisted.settings";

/// `None` if there is no file, or a damaged one has just been set aside. One from a newer release is an error.
fn read_file(path: &Path) -> Result<Option<Persisted>, String> {
    let left_alone = |why: &dyn std::fmt::Display| format!("`{}` is left as it is: {why}", path.display());
    match std::fs::read(path).map(|bytes| Persisted::from_bytes(&bytes)) {
        Ok(Ok(stored)) => Ok(Some(stored)),
        Ok(Err(why @ SaveError::Version { .. })) => Err(left_alone(&why)),
        Ok(Err(why)) => {
            let aside =
                set_aside(path).map_err(|error| left_alone(&format!("{why}, and cannot be renamed: {error}")))?;
            note(&format!("warning: `{}` is set aside as `{}`: {why}", path.display(), aside.display()));
            Ok(None)
        }
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(left_alone(&error)),
    }
}

fn set_aside(path: &Path) -> std::io::Result<PathBuf> {
    let mut aside = path.with_added_extension("damaged");
    for number in 2.. {
        if aside.symlink_metadata().is_err() {
            break;
        }
        aside = path.with_added_extension(format!("damaged-{number}"));
    }
    std::fs::rename(path, &aside).map(|()| aside)
}

pub(super) fn read(home: &Home) -> Result<Persisted, String> {
    read_file(&home.folder.join(FILE)).map(Option::unwrap_or_default)
}

/// Makes in the file the changes that lead from `before` to `after`.
pub(super) fn update(home: &Home, before: &Persisted, after: &Persisted) -> Result<(), String> {
    let path = home.folder.join(FILE);
    let _turn = home.prepare()?;
    let mut stored = read_file(&path)?.unwrap_or_else(|| before.clone());
    stored.apply_changes(before, after);
    let bytes =
        stored.only_settings().to_bytes().map_err(|why| format!("`{}` cannot be written: {why}", path.display()))?;
    write_file(&path, &bytes)
}
