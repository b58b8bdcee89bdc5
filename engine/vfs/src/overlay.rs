use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use crate::{Bytes, Memory, Origin, Vfs};

/// A project as it would be if some files were saved.
pub struct Overlay {
    pub unsaved: Memory,
    pub saved: Arc<dyn Vfs>,
}

impl Vfs for Overlay {
    fn at_once(&self, work: &mut dyn FnMut()) {
        self.saved.at_once(work);
    }

    fn list(&self, start: &str) -> Vec<String> {
        let all: BTreeSet<_> = self.saved.list(start).into_iter().chain(self.unsaved.list(start)).collect();
        all.into_iter().collect()
    }

    fn read(&self, path: &str, limit: u64) -> io::Result<Vec<u8>> {
        self.read_shared(path, limit).map(Vec::from)
    }

    fn read_shared(&self, path: &str, limit: u64) -> io::Result<Bytes> {
        match self.unsaved.read_shared(path, limit) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => self.saved.read_shared(path, limit),
            found => found,
        }
    }

    fn problems(&self) -> Vec<lindwurm_base::Diagnostic> {
        self.saved.problems()
    }

    fn origin(&self, path: &str) -> Option<Origin> {
        self.saved.origin(path)
    }
}
