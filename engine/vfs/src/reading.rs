//! Reading a file into memory. It is not mapped, since an editor may cut it short while it is in use.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::sync::mpsc::channel;

use crate::within_limit;

/// Below this, starting a thread costs more than it saves.
const LARGE: usize = 4 << 20;
const PART: usize = 1 << 20;
const PAGE: usize = 4096;

pub fn read_file(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    let length = file.metadata()?.len();
    within_limit(length, limit)?;
    let mut bytes = vec![0; length as usize];
    // It may have shrunk or grown since it was measured.
    if fill_fresh(&mut bytes, |part| file.read_exact(part)).is_err() {
        bytes.clear();
        file.rewind()?;
    }
    file.take(limit + 1 - bytes.len() as u64).read_to_end(&mut bytes)?;
    within_limit(bytes.len() as u64, limit).map(|()| bytes)
}

/// Has `fill` write new memory, part by part and in order. The first touch of a page takes longer than filling it, so
/// another thread goes ahead and touches most of them.
pub fn fill_fresh(memory: &mut [u8], mut fill: impl FnMut(&mut [u8]) -> io::Result<()>) -> io::Result<()> {
    if memory.len() < LARGE || cfg!(target_arch = "wasm32") {
        return fill(memory);
    }
    std::thread::scope(|scope| {
        let ((sender, touched), parts) = (channel(), memory.chunks_mut(PART));
        let touch = move || {
            for part in parts {
                for byte in part.iter_mut().step_by(PAGE).take(PART / PAGE * 3 / 4) {
                    *byte = 0;
                }
                let _ = sender.send(part);
            }
        };
        std::thread::Builder::new().spawn_scoped(scope, touch)?;
        touched.into_iter().try_for_each(fill)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_file_comes_whole_and_one_past_the_limit_not_at_all() {
        let (file, bytes) = (tempfile::NamedTempFile::new().unwrap(), b"seven b".repeat(LARGE / 6));
        std::fs::write(&file, &bytes).unwrap();
        assert!(read_file(file.path(), bytes.len() as u64).unwrap() == bytes);
        assert_eq!(read_file(file.path(), LARGE as u64).unwrap_err().kind(), io::ErrorKind::FileTooLarge);
    }
}
