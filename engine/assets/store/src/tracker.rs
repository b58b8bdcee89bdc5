//! Keeps a project's assets, and what is wrong with them, in line with its content and its files.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use lindwurm_base::{Anchor, Code, Diagnostic, Name};
use lindwurm_program::{FileUse, Program};
use web_time::Instant;

use crate::Assets;
use crate::ProjectFiles;
use crate::entries::{Decoded, Edits, Entries};
use crate::generated::Generated;
use crate::slot::{Key, Kind};

/// A frame waits so long for the workers, so that a small asset is in the game as soon as a text would be.
const PATIENCE: Duration = Duration::from_millis(4);

#[derive(Default)]
pub struct AssetTracker {
    entries: Entries,
    /// The items that name files.
    users: BTreeMap<Name, (Anchor, Vec<FileUse>)>,
    generated: Generated,
    pub works_in_background: bool,
    pub assets: Arc<Assets>,
    pub diagnostics: Vec<Diagnostic>,
}

impl AssetTracker {
    /// Gives the paths of the assets that were decoded anew, and the names of generated meshes that came late.
    pub fn update(
        &mut self,
        files: &dyn ProjectFiles,
        program: &Program,
        items: &[Name],
        edited: &[Name],
        paths_changed: bool,
    ) -> Vec<Name> {
        let (uses_changed, meshes_changed) = (self.note_uses(program, items), self.generated.note(program, items));
        self.entries.note(files, &Edits { files: edited.iter().copied().collect(), paths_changed });
        if uses_changed {
            let uses = self.users.values().flat_map(|(_, uses)| uses);
            self.entries.keep_exactly(&uses.map(|used| (used.path, Kind::of(used))).collect());
        }
        let deadline = self.works_in_background.then(|| Instant::now() + PATIENCE);
        let decoded = match deadline {
            Some(deadline) => self.entries.decode_in_background(files, deadline),
            None => self.entries.decode_now(files),
        };
        let mut renewed = self.generated.take_arrived();
        renewed.extend(decoded.iter().map(|&(path, _)| path));
        if uses_changed || meshes_changed || !renewed.is_empty() {
            let mut assets = self.of_files();
            if meshes_changed || decoded.iter().any(|&(_, kind)| matches!(kind, Kind::Mesh | Kind::Pieces)) {
                self.generated.remake(program, &assets, deadline);
            }
            self.generated.add_to(&mut assets);
            self.assets = assets.into();
        }
        renewed.sort_unstable();
        renewed.dedup();
        renewed
    }

    /// Whether content names an asset of which no version is there yet. Until it is, that content cannot be judged.
    pub fn is_behind(&self) -> bool {
        self.entries.lacks_any() || self.generated.lacks_any()
    }

    pub fn is_working(&self) -> bool {
        self.entries.being_decoded().next().is_some() || self.generated.is_being_made()
    }

    /// Whether a worker has ended, so that an update would bring something.
    pub fn has_news(&self) -> bool {
        self.entries.any_has_arrived() || self.generated.has_arrived()
    }

    /// Says whether they have changed.
    fn note_uses(&mut self, program: &Program, items: &[Name]) -> bool {
        let mut changed = false;
        for &name in items {
            let uses =
                program.item(name).filter(|item| !item.files.is_empty()).map(|item| (item.anchor, item.files.clone()));
            changed |= self.users.get(&name) != uses.as_ref();
            match uses {
                Some(uses) => self.users.insert(name, uses),
                None => self.users.remove(&name),
            };
        }
        changed
    }

    /// Also renews the diagnostics.
    fn of_files(&mut self) -> Assets {
        let mut assets = Assets::default();
        self.diagnostics.clear();
        for (anchor, used) in self.users.values().flat_map(|(anchor, uses)| uses.iter().map(move |used| (anchor, used)))
        {
            let (path, kind, place) = (used.path, Kind::of(used), anchor.at(used.span));
            match self.entries.get((path, kind)) {
                Some(Decoded::Asset { slot, pieces, warnings }) => {
                    let is_first = assets.slots.insert(Key::File(path, kind), slot.clone()).is_none();
                    for (piece, slot) in pieces.iter().take_while(|_| is_first) {
                        assets.slots.insert(Key::Piece(path, *piece), slot.clone());
                    }
                    for warning in warnings.iter().filter(|_| is_first) {
                        let message = format!("`{path}` is incomplete: {warning}");
                        let warning = self.diagnostics.push_mut(Diagnostic::new(Code::IncompleteAsset, place, message));
                        if warning.message.ends_with("is missing") {
                            warning.help("put that file beside the mesh");
                        }
                    }
                }
                Some(Decoded::Shader(shader)) => _ = assets.shaders.insert(path, shader.clone()),
                Some(Decoded::Unreadable(why)) => self.diagnostics.push(Diagnostic::new(
                    Code::BadAsset,
                    place,
                    format!("`{path}` cannot be read: {why}"),
                )),
                Some(Decoded::BadShader(error)) => self.diagnostics.push(error.clone()),
                None => {}
            }
        }
        assets
    }

    pub fn files_read(&self) -> Vec<Name> {
        self.entries.files_read().collect()
    }

    /// The text of a shader file as it was last read.
    pub fn text(&self, file: Name) -> Option<Arc<str>> {
        self.entries.text(file)
    }
}
