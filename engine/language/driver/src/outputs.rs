//! Keeps a command's output from landing on one of the maker's files.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use lindwurm_base::Name;
use lindwurm_vfs::Manifest;

use crate::Driver;
use crate::files::is_content;

#[derive(Clone, Copy, PartialEq)]
pub enum OutputKind {
    Recording,
    Save,
    Picture,
    /// The picture that a Test compares with.
    Reference,
    Sound,
    /// A pack or an export.
    Game,
}

impl OutputKind {
    /// Whether a file could be an earlier output of this kind.
    fn could_be(self, file: &Path) -> bool {
        let signature: &[u8] = match self {
            Self::Recording => b"lindwurm recording ",
            Self::Save => b"lindwurm save ",
            Self::Picture | Self::Reference => {
                return File::open(file).is_ok_and(|file| lindwurm_decode::is_own_png(BufReader::new(file)));
            }
            Self::Sound => b"RIFF",
            Self::Game => return Manifest::ends_file(file),
        };
        let mut start = vec![0; signature.len()];
        File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == signature
    }
}

impl Driver {
    /// Refuses markup and script wherever they lie, and in the project all but an earlier output that the game does not use.
    pub fn check_output(&self, path: &Path, kind: OutputKind) -> Result<(), String> {
        let refusal = |why: &str| Err(format!("`{}` {why}; give another file to write", path.display()));
        let real = dunce::canonicalize(path).ok();
        let is_source = |path: &Path| {
            let name = path.to_string_lossy();
            is_content(&name) || ["wgsl", "sp"].contains(&lindwurm_vfs::path::extension(&name).as_str())
        };
        if is_source(path) || real.as_deref().is_some_and(is_source) {
            return refusal("has the name of a game's source file");
        }
        let Some(real) = real.filter(|real| real.metadata().is_ok_and(|facts| facts.is_file() && facts.len() > 0))
        else {
            return Ok(());
        };
        let Some(file) = self.files.vfs().path_within(&real) else { return Ok(()) };
        let is_among =
            |files: Vec<Name>| files.into_iter().any(|used| self.files.vfs().is_read_from(used.as_str(), &real));
        if file.is_empty() {
            refusal("is the game itself, or a mod of it")
        } else if is_among(self.asset_files()) || kind != OutputKind::Reference && is_among(self.reference_pictures()) {
            refusal("is a file that the game uses")
        } else if kind == OutputKind::Reference || kind.could_be(&real) {
            Ok(())
        } else {
            refusal("is one of the game's own files")
        }
    }
}
