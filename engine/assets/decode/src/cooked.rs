//! Keeps the results of slow imports on disk, by the hash of their source. Nothing in it is ever needed.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bytemuck::Pod;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

/// Its last byte is the version. Raise that whenever an importer's results change.
const SIGNATURE: [u8; 8] = *b"LWCOOK\0\x04";
/// Smaller sources are read about as fast as a cached copy is found.
const SMALLEST_SOURCE: usize = 256 << 10;
const MOST_BYTES: u64 = 4 << 30;
const EXTENSION: &str = "cooked";

/// The default one keeps nothing.
#[derive(Clone, Debug, Default)]
pub struct Cache {
    folder: Option<PathBuf>,
}

/// What can be kept, as a row of arrays.
pub(crate) trait Cooked: Sized {
    fn arrays(&self, put: &mut dyn FnMut(&[u8]));
    fn from_arrays(arrays: &mut Arrays) -> Option<Self>;
}

pub(crate) struct Arrays {
    file: File,
    left: u64,
    checksum: Xxh3,
}

impl Arrays {
    fn word(&mut self) -> Option<[u8; 8]> {
        let mut word = [0; 8];
        self.file.read_exact(&mut word).ok().map(|()| word)
    }

    pub fn next<T: Pod>(&mut self) -> Option<Vec<T>> {
        let length = u64::from_le_bytes(self.word()?);
        self.left = self.left.checked_sub(length)?;
        let mut items = bytemuck::zeroed_vec(length as usize / size_of::<T>());
        // Each piece is hashed while it is still in the processor's cache.
        let fill = |part: &mut [u8]| {
            let mut pieces = part.chunks_mut(256 << 10);
            pieces.try_for_each(|piece| self.file.read_exact(piece).map(|()| self.checksum.update(piece)))
        };
        lindwurm_vfs::fill_fresh(bytemuck::cast_slice_mut(&mut items), fill).ok()?;
        Some(items)
    }
}

impl Cache {
    pub fn at(folder: PathBuf) -> Self {
        Self { folder: Some(folder) }
    }

    /// The one in the user's cache folder.
    pub fn of_user() -> Self {
        Self { folder: dirs::cache_dir().map(|folder| folder.join("lindwurm").join("cooked")) }
    }

    /// What `import` makes of `source`, from an earlier run if that is intact.
    pub(crate) fn get<T: Cooked>(
        &self,
        kind: &str,
        source: &[u8],
        import: impl FnOnce() -> crate::Result<T>,
    ) -> crate::Result<T> {
        let Some(folder) = self.folder.as_ref().filter(|_| source.len() >= SMALLEST_SOURCE) else { return import() };
        let path = folder.join(format!("{:032x}.{kind}.{EXTENSION}", xxh3_128(source)));
        if let Some(found) = read(&path) {
            return Ok(found);
        }
        let made = import()?;
        // A full or read-only disk costs only time.
        if write(folder, &path, &made).is_ok() {
            let _ = prune(folder, MOST_BYTES);
        }
        Ok(made)
    }
}

fn read<T: Cooked>(path: &Path) -> Option<T> {
    let file = File::open(path).ok()?;
    let mut arrays = Arrays { left: file.metadata().ok()?.len(), file, checksum: Xxh3::new() };
    arrays.word().filter(|signature| *signature == SIGNATURE)?;
    let found = T::from_arrays(&mut arrays)?;
    let _ = arrays.file.set_modified(SystemTime::now());
    (arrays.word()? == arrays.checksum.digest().to_le_bytes()).then_some(found)
}

fn write(folder: &Path, path: &Path, made: &impl Cooked) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().suffix(&format!(".{EXTENSION}")).tempfile_in(folder)?;
    let (mut checksum, mut failure) = (Xxh3::new(), file.write_all(&SIGNATURE).err());
    made.arrays(&mut |bytes| {
        checksum.update(bytes);
        let written = file.write_all(&(bytes.len() as u64).to_le_bytes()).and_then(|()| file.write_all(bytes));
        failure = failure.take().or(written.err());
    });
    failure.map_or(Ok(()), Err)?;
    file.write_all(&checksum.digest().to_le_bytes())?;
    file.persist(path).map(drop).map_err(|error| error.error)
}

/// Removes what has gone unused longest.
fn prune(folder: &Path, most_bytes: u64) -> io::Result<()> {
    let describe = |entry: std::fs::DirEntry| {
        let facts = entry.metadata().ok().filter(|_| entry.path().extension().is_some_and(|end| end == EXTENSION))?;
        Some((facts.modified().ok()?, facts.len(), entry.path()))
    };
    let mut files: Vec<_> = folder.read_dir()?.flatten().filter_map(describe).collect();
    files.sort_unstable();
    let mut kept = 0;
    for (_, size, path) in files.into_iter().rev() {
        kept += size;
        if kept > most_bytes {
            std::fs::remove_file(path)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_files_go_first_and_strangers_stay() {
        let folder = tempfile::tempdir().unwrap();
        for (age, name) in ["new.cooked", "old.cooked", "older.txt"].into_iter().enumerate() {
            let mut file = File::create(folder.path().join(name)).unwrap();
            file.write_all(&[0; 100]).unwrap();
            file.set_modified(SystemTime::now() - std::time::Duration::from_secs(100 * age as u64)).unwrap();
        }
        prune(folder.path(), 150).unwrap();
        let exists = ["new.cooked", "old.cooked", "older.txt"].map(|name| folder.path().join(name).exists());
        assert_eq!(exists, [true, false, true]);
    }
}
