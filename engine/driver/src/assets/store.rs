//! Decodes the files that content names, once each, and again when they change.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use lindwurm_base::{Anchor, Code, Diagnostic, Name};
use lindwurm_compiler::PathTable;
use lindwurm_program::{FileUse, Program};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::loading::{FileSource, Finder, Links};
use super::recipes::Generated;
use super::slot::{Key, Kind, Slot, Source};
use super::{Assets, Progress};
use crate::files::Files;
use crate::shaders::{self, ShaderProblem};

/// Every asset is decoded to check it. Past this many bytes they are not kept, so a game may be larger than memory.
const KEPT_FROM_CHECKING: usize = 512 << 20;

enum Decoded {
    /// With its warnings.
    Asset(Arc<Slot>, Vec<String>),
    Shader(Arc<lindwurm_shader::Program>),
    /// Reported wherever the file is named.
    Unreadable(String),
    /// Reported in the shader's own text.
    BadShader(Diagnostic),
}

struct Entry {
    decoded: Decoded,
    /// Every file that was read for it, with the text of a shader's.
    read: Vec<(Name, Option<Arc<str>>)>,
    links: Links,
}

#[derive(Default)]
pub(crate) struct AssetStore {
    entries: FxHashMap<(Name, Kind), Entry>,
    /// The items that name files.
    users: BTreeMap<Name, (Anchor, Vec<FileUse>)>,
    generated: Generated,
    pub assets: Arc<Assets>,
    pub diagnostics: Vec<Diagnostic>,
}

impl AssetStore {
    /// Gives the paths of the assets that were decoded anew.
    pub fn update(
        &mut self,
        files: &Files,
        paths: &PathTable,
        program: &Program,
        items: &[Name],
        edited: &[Name],
        paths_changed: bool,
    ) -> Vec<Name> {
        let finder = Finder::new(files);
        let (uses_changed, meshes_changed) = (self.note_uses(program, items), self.generated.note(program, items));
        let (before, edited): (_, FxHashSet<_>) = (self.entries.len(), edited.iter().collect());
        self.entries.retain(|&(path, kind), entry| {
            // A new file may be one that was missing, or one that is nearer than what was found.
            let leads_elsewhere = || match kind {
                Kind::Shader => !lindwurm_vfs::path::is_within(path.as_str(), lindwurm_compiler::NATIVE_FOLDER),
                _ => entry.links.iter().any(|(written, found)| finder.find(path, written) != *found),
            };
            !(entry.read.iter().any(|(file, _)| edited.contains(file)) || paths_changed && leads_elsewhere())
        });
        if !uses_changed && !meshes_changed && self.entries.len() == before {
            return Vec::new();
        }
        let wanted: FxHashSet<_> =
            self.users.values().flat_map(|(_, uses)| uses).map(|used| (used.path, Kind::of(used))).collect();
        self.entries.retain(|key, _| wanted.contains(key));
        let missing: Vec<_> = wanted.into_iter().filter(|key| !self.entries.contains_key(key)).collect();
        let (progress, kept) = (Progress::new("reading assets", missing.len() as u64), AtomicUsize::new(0));
        let load = |&(path, kind): &(Name, Kind)| {
            let entry = if kind == Kind::Shader {
                load_shader(files, paths, path)
            } else {
                progress.name(path.as_str());
                load(files, &finder, path, kind)
            };
            if let Decoded::Asset(slot, _) = &entry.decoded
                && kept.fetch_add(slot.bytes, Ordering::Relaxed) > KEPT_FROM_CHECKING
            {
                slot.free();
            }
            progress.advance(1);
            ((path, kind), entry)
        };
        self.entries.extend(missing.par_iter().with_max_len(1).map(load).collect::<Vec<_>>());
        self.publish(program);
        let mut renewed: Vec<_> = missing.into_iter().map(|(path, _)| path).collect();
        renewed.sort_unstable();
        renewed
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

    fn publish(&mut self, program: &Program) {
        let mut assets = Assets::default();
        self.diagnostics.clear();
        for (anchor, used) in self.users.values().flat_map(|(anchor, uses)| uses.iter().map(move |used| (anchor, used)))
        {
            let (path, kind, place) = (used.path, Kind::of(used), anchor.at(used.span));
            match &self.entries[&(path, kind)].decoded {
                Decoded::Asset(slot, warnings) => {
                    let is_first = assets.slots.insert(Key::File(path, kind), slot.clone()).is_none();
                    for warning in warnings.iter().filter(|_| is_first) {
                        let message = format!("`{path}` is incomplete: {warning}");
                        let warning = self.diagnostics.push_mut(Diagnostic::new(Code::IncompleteAsset, place, message));
                        if warning.message.ends_with("is missing") {
                            warning.help("put that file beside the mesh");
                        }
                    }
                }
                Decoded::Shader(shader) => _ = assets.shaders.insert(path, shader.clone()),
                Decoded::Unreadable(why) => self.diagnostics.push(Diagnostic::new(
                    Code::BadAsset,
                    place,
                    format!("`{path}` cannot be read: {why}"),
                )),
                Decoded::BadShader(error) => self.diagnostics.push(error.clone()),
            }
        }
        self.generated.make(program, &self.assets, &mut assets);
        self.assets = Arc::new(assets);
    }

    /// The text of a shader file as it was last read.
    pub fn text(&self, file: Name) -> Option<Arc<str>> {
        self.entries.values().flat_map(|entry| &entry.read).find(|(read, _)| *read == file)?.1.clone()
    }
}

fn load(files: &Files, finder: &Finder, path: Name, kind: Kind) -> Entry {
    let mut source = FileSource { vfs: files.vfs(), path, kind, links: Links::default() };
    let outcome = source.read(finder);
    let links = source.links.clone();
    let read = links.values().flatten().chain([&path]).map(|&file| (file, None)).collect();
    let decoded = match outcome {
        Ok((asset, warnings)) => Decoded::Asset(Slot::new(Source::File(source), asset), warnings),
        Err(why) => Decoded::Unreadable(why),
    };
    Entry { decoded, read, links }
}

fn load_shader(files: &Files, paths: &PathTable, path: Name) -> Entry {
    let mut read = Vec::new();
    let decoded = match shaders::load(files, paths, path, &mut read) {
        Ok(program) => Decoded::Shader(program),
        Err(ShaderProblem::Unreadable(why)) => Decoded::Unreadable(why),
        Err(ShaderProblem::Invalid(error)) => Decoded::BadShader(error),
    };
    Entry { decoded, read, links: Links::default() }
}
