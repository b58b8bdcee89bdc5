//! Replacing a file in one step: whenever the process dies, the file is whole, either old or new.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use tempfile::{NamedTempFile, TempPath};

const DRAFT_PREFIX: &str = ".saving-";
const RANDOM_LETTERS: usize = 6;

pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        // A device or pipe, such as standard output, must not be renamed over.
        return std::fs::write(path, bytes);
    }
    write_atomically_with(path, |file| file.write_all(bytes))
}

/// As [`write_atomically`]. `fill` is given a draft that it can read too; if it fails, the old file stays.
pub fn write_atomically_with(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let path = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    remove_abandoned_drafts(folder);
    let write = |file: &mut File| {
        // The lock tells that the draft is not abandoned. Where there are no locks, its age alone does.
        let _ = file.try_lock();
        if let Ok(existing) = path.metadata() {
            file.set_permissions(existing.permissions())?;
        }
        fill(file)?;
        file.sync_all()
    };
    let draft = match unnamed::create(folder) {
        Some(mut file) => {
            write(&mut file)?;
            name_draft(folder, |name| unnamed::link(&file, name))?.into_temp_path()
        }
        None => {
            let mut draft = name_draft(folder, |name| File::create_new(name))?;
            write(draft.as_file_mut())?;
            draft.into_temp_path()
        }
    };
    rename(draft, &path)
}

/// On Windows a file cannot be replaced while another program has it open, as virus scanners and backups briefly do.
fn rename(mut draft: TempPath, path: &Path) -> io::Result<()> {
    const SHARING_VIOLATION: i32 = 32;
    const LONGEST_PAUSE: Duration = Duration::from_secs(1);
    let mut pause = Duration::from_millis(2);
    loop {
        let Err(failure) = draft.persist(path) else { return Ok(()) };
        let is_busy = failure.error.kind() == io::ErrorKind::PermissionDenied
            || failure.error.raw_os_error() == Some(SHARING_VIOLATION);
        if !cfg!(windows) || !is_busy || pause > LONGEST_PAUSE {
            return Err(failure.error);
        }
        std::thread::sleep(pause);
        pause *= 2;
        draft = failure.path;
    }
}

fn name_draft<T>(folder: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new().prefix(DRAFT_PREFIX).rand_bytes(RANDOM_LETTERS).make_in(folder, make)
}

/// A process that is killed leaves a named draft behind. Each folder is looked through once.
fn remove_abandoned_drafts(folder: &Path) {
    const YOUNGEST: Duration = Duration::from_secs(10);
    static SWEPT: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    if !SWEPT.lock().unwrap_or_else(PoisonError::into_inner).insert(folder.to_owned()) {
        return;
    }
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name();
        let letters = name.to_str().and_then(|name| name.strip_prefix(DRAFT_PREFIX)).unwrap_or("");
        let is_old = |facts: std::fs::Metadata| {
            facts.is_file() && facts.modified().is_ok_and(|at| at.elapsed().is_ok_and(|age| age > YOUNGEST))
        };
        if letters.len() == RANDOM_LETTERS
            && letters.bytes().all(|letter| letter.is_ascii_alphanumeric())
            && entry.metadata().is_ok_and(is_old)
            && File::open(entry.path())
                .is_ok_and(|draft| !matches!(draft.try_lock(), Err(std::fs::TryLockError::WouldBlock)))
        {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

/// A draft that has no name until it is whole goes with the process, however that ends.
#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::{File, Path, io};

    fn handle(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }

    /// `None` on a file system that cannot.
    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?);
        Path::new(&handle(&file)).exists().then_some(file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, handle(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use super::{File, Path, io};

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_keeps_the_old_file_and_an_abandoned_draft_is_removed() {
        let folder = tempfile::tempdir().unwrap();
        let (path, names) = (folder.path().join("a"), || folder.path().read_dir().unwrap().count());
        File::create(folder.path().join(".saving-a1B2c3")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        write_atomically(&path, b"old").unwrap();
        let failed = write_atomically_with(&path, |file| file.write_all(b"half").and(Err(io::Error::other("full"))));
        assert!(failed.is_err());
        assert_eq!((std::fs::read(&path).unwrap(), names()), (b"old".to_vec(), 1));
    }
}
