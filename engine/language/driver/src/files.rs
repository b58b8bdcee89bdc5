//! The project's files together with the schema's.

use std::collections::BTreeSet;
use std::sync::Arc;

use lindwurm_base::{Anchor, Code, Diagnostic, Name, Span};
use lindwurm_compiler::{NATIVE_FOLDER, PathTable};
use lindwurm_syntax::Language;
use lindwurm_vfs::{Bytes, Hidden, MAX_TEXT_BYTES, Origin, Vfs, path};

use crate::text::{TextFile, read_text};

/// Warns of an asset that replaces an earlier mod's. The compiler judges markup.
pub(crate) fn hidden_by_mod(file: Name, origin: &Origin) -> Option<Diagnostic> {
    let Hidden::Mods(loser) = origin.hides.as_ref().filter(|_| !is_content(file.as_str()))? else { return None };
    let winner = &origin.mod_name;
    let message = format!("the mods `{loser}` and `{winner}` both have the file `{file}`");
    let mut warning = Diagnostic::new(Code::ModConflict, Anchor::File(file).at(Span::default()), message);
    warning.help(format!("that of `{winner}` counts; to let the other win, give the two mods in the other order"));
    Some(warning)
}

pub fn is_content(file: &str) -> bool {
    Language::of_extension(&path::extension(file)).is_some() || lindwurm_import::yarn::is_yarn(file)
}

pub struct Files {
    vfs: Arc<dyn Vfs>,
    /// The project's own.
    known: BTreeSet<&'static str>,
}

impl Files {
    pub fn new(vfs: Arc<dyn Vfs>) -> Self {
        Self { vfs, known: BTreeSet::new() }
    }

    /// For reading again later, on any thread.
    pub fn vfs(&self) -> Arc<dyn Vfs> {
        self.vfs.clone()
    }

    pub fn schema() -> impl Iterator<Item = Name> {
        lindwurm_schema::FILES.iter().map(|(file, _)| Name::new(&path::join(NATIVE_FOLDER, file)))
    }

    pub fn is_built_in(file: &str) -> bool {
        path::is_within(file, NATIVE_FOLDER)
    }

    pub fn is_known(&self, file: &str) -> bool {
        self.known.contains(file)
    }

    pub fn known_within(&self, start: &str) -> Vec<&'static str> {
        let alike = self
            .known
            .range::<str, _>((std::ops::Bound::Included(start), std::ops::Bound::Unbounded))
            .take_while(|file| file.starts_with(start));
        alike.copied().filter(|file| path::is_within(file, start)).collect()
    }

    pub fn list(&self, start: &str) -> Vec<String> {
        self.vfs.list(start)
    }

    /// Says whether that is news.
    pub fn note(&mut self, file: Name, exists: bool) -> bool {
        if exists { self.known.insert(file.as_str()) } else { self.known.remove(file.as_str()) }
    }

    pub fn table(&self) -> PathTable {
        PathTable::of(
            self.known
                .iter()
                .filter(|file| !path::is_within(file, NATIVE_FOLDER))
                .map(|file| Name::new(file))
                .chain(Self::schema()),
        )
    }

    pub fn read(&self, file: &str, limit: u64) -> std::io::Result<Vec<u8>> {
        let Some(native) = file.strip_prefix(NATIVE_FOLDER).and_then(|rest| rest.strip_prefix('/')) else {
            return self.vfs.read(file, limit);
        };
        let found = lindwurm_schema::FILES.iter().find(|(file, _)| *file == native);
        found.map(|(_, text)| text.as_bytes().to_vec()).ok_or_else(|| {
            std::io::Error::other(format!("the folder name `{NATIVE_FOLDER}` is the engine's; rename it"))
        })
    }

    /// As [`Self::read`], but a pack's stored member is not copied.
    pub fn read_shared(&self, file: &str, limit: u64) -> std::io::Result<Bytes> {
        if path::is_within(file, NATIVE_FOLDER) {
            self.read(file, limit).map(Bytes::from)
        } else {
            self.vfs.read_shared(file, limit)
        }
    }

    /// The text that stands for a file of another program.
    pub fn read_import(&self, file: Name) -> Result<Arc<str>, Box<Diagnostic>> {
        let mut read = |file: &str| {
            let bytes = self.read_shared(file, MAX_TEXT_BYTES).map_err(|error| error.to_string())?;
            lindwurm_import::text_of(file, &bytes)
        };
        read(file.as_str())
            .map(|text| lindwurm_import::with_linked_files(file.as_str(), text, &mut read).into())
            .map_err(|why| {
                let message = format!("`{file}` cannot be read: {why}");
                Diagnostic::new(Code::UnreadableFile, Anchor::File(file).at(Span::default()), message).into()
            })
    }

    pub fn read_text(&self, file: Name) -> (Option<TextFile>, Option<Diagnostic>) {
        read_text(file, self.read(file.as_str(), MAX_TEXT_BYTES))
    }
}
