//! Between places in the running version and the client's files and lines.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use lindwurm_base::{Name, Place};
use lindwurm_driver::{BuildSources, Driver};
use lindwurm_player::Project;
use lindwurm_vfs::Mounts;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::protocol::Counting;

/// A file as the client names it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ClientSource {
    path: Option<PathBuf>,
    pub source_reference: usize,
}

pub(crate) struct Sources {
    pub build: BuildSources,
    pub counting: Counting,
    mounts: Arc<Mounts>,
    /// The game's folder as it really is, and as the client calls it, perhaps through a link.
    root: (PathBuf, PathBuf),
    /// Files in packs, which the client asks for by their number here, from 1.
    referenced: Vec<Name>,
}

impl Sources {
    pub fn new(project: &Project, called: &Path, driver: &Driver, counting: Counting) -> Self {
        let is_plain = called.is_absolute() && called.components().all(|step| step != std::path::Component::ParentDir);
        let root = (project.root().to_owned(), if is_plain { called } else { project.root() }.to_owned());
        Self { build: driver.build_sources(), counting, mounts: project.mounts().clone(), root, referenced: Vec::new() }
    }

    pub fn file_of(&self, source: &ClientSource) -> Option<Name> {
        if let Some(number) = source.source_reference.checked_sub(1) {
            return self.referenced.get(number).copied();
        }
        Some(Name::new(&self.mounts.inside(&dunce::canonicalize(source.path.as_ref()?).ok()?)?))
    }

    fn source(&mut self, file: Name) -> Json {
        if let Some(real) =
            self.mounts.on_disk(file.as_str()).filter(|_| !lindwurm_base::Anchor::File(file).is_native())
        {
            let path = real.strip_prefix(&self.root.0).map_or_else(|_| real.clone(), |own| self.root.1.join(own));
            return json!({ "name": file.as_str(), "path": path.to_string_lossy() });
        }
        if !self.referenced.contains(&file) {
            self.referenced.push(file);
        }
        let number = self.referenced.iter().position(|&known| known == file).unwrap_or(0) + 1;
        json!({ "name": file.as_str(), "sourceReference": number })
    }

    /// A stack frame's `source`, `line` and `column`.
    pub fn position(&mut self, place: Place) -> Json {
        let location = self.build.locate(place);
        let Some(file) = location.file else { return json!({ "line": 0, "column": 0 }) };
        let (line, column) = (self.counting.line(location.line), self.counting.column(location.column));
        json!({ "source": self.source(file), "line": line, "column": column })
    }
}
