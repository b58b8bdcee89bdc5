//! Decodes the files that content names, once each, and again when they change.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use lindwurm_base::{Diagnostic, Name};
use lindwurm_vfs::Vfs;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use web_time::Instant;

use crate::ProjectFiles;
use crate::loading::{FileSource, Finder, Links};
use crate::slot::{Kind, Slot, Source};
use crate::{LoadedShader, ShaderProblem};
use crate::{Progress, Task};

/// Every asset is decoded to check it. Past this many bytes they are not kept, so a game may be larger than memory.
const KEPT_FROM_CHECKING: usize = 512 << 20;

pub(crate) type FileKey = (Name, Kind);

pub(crate) enum Decoded {
    Asset {
        slot: Arc<Slot>,
        pieces: Vec<(lindwurm_decode::Piece, Arc<Slot>)>,
        warnings: Vec<String>,
    },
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

/// What has happened to the project's files.
#[derive(Default)]
pub(crate) struct Edits {
    pub files: FxHashSet<Name>,
    /// Some have come or gone.
    pub paths_changed: bool,
}

struct Decoding {
    task: Task<Entry>,
    /// Which files it reads is known only when it ends.
    meanwhile: Edits,
}

#[derive(Default)]
pub(crate) struct Entries {
    /// One that is outdated stays until its successor is there.
    done: FxHashMap<FileKey, Entry>,
    decoding: FxHashMap<FileKey, Decoding>,
    /// Those that are to be decoded, and are not with a worker.
    due: Vec<FileKey>,
    finder: OnceLock<Arc<Finder>>,
}

impl Entries {
    pub fn get(&self, key: FileKey) -> Option<&Decoded> {
        self.done.get(&key).map(|entry| &entry.decoded)
    }

    /// The text of a shader file as it was last read.
    pub fn text(&self, file: Name) -> Option<Arc<str>> {
        self.done.values().flat_map(|entry| &entry.read).find(|(read, _)| *read == file)?.1.clone()
    }

    pub fn files_read(&self) -> impl Iterator<Item = Name> {
        self.done.values().flat_map(|entry| &entry.read).map(|&(file, _)| file).chain(self.being_decoded())
    }

    pub fn being_decoded(&self) -> impl Iterator<Item = Name> {
        self.decoding.keys().map(|&(path, _)| path)
    }

    /// Whether there is one of which no version has been decoded yet. A scene's old pieces do not fit its new nodes.
    pub fn lacks_any(&self) -> bool {
        self.decoding.keys().any(|key| key.1 == Kind::Pieces || !self.done.contains_key(key))
    }

    pub fn any_has_arrived(&self) -> bool {
        self.decoding.values().any(|decoding| decoding.task.is_done())
    }

    pub fn keep_exactly(&mut self, wanted: &FxHashSet<FileKey>) {
        self.done.retain(|key, _| wanted.contains(key));
        self.decoding.retain(|key, _| wanted.contains(key));
        self.due.retain(|key| wanted.contains(key));
        self.due.extend(wanted.iter().filter(|key| !self.done.contains_key(key) && !self.decoding.contains_key(key)));
    }

    pub fn note(&mut self, files: &dyn ProjectFiles, edits: &Edits) {
        if edits.paths_changed {
            self.finder.take();
        }
        let outdated = self.done.iter().filter(|(key, _)| !self.decoding.contains_key(key));
        let outdated = outdated.filter(|&(&key, entry)| self.is_outdated(files, key, entry, edits));
        let outdated: Vec<_> = outdated.map(|(&key, _)| key).collect();
        self.due.extend(outdated);
        for (&key, decoding) in &mut self.decoding {
            decoding.meanwhile.files.extend(&edits.files);
            decoding.meanwhile.paths_changed |= edits.paths_changed;
            self.due.extend(edits.files.contains(&key.0).then_some(key));
        }
    }

    fn is_outdated(&self, files: &dyn ProjectFiles, (path, kind): FileKey, entry: &Entry, edits: &Edits) -> bool {
        // A new file may be one that was missing, or one that is nearer than what was found.
        let leads_elsewhere = || match kind {
            Kind::Shader => !files.is_built_in(path),
            _ => entry.links.iter().any(|(written, found)| self.finder(files, kind).find(path, written) != *found),
        };
        entry.read.iter().any(|(file, _)| edits.files.contains(file)) || edits.paths_changed && leads_elsewhere()
    }

    /// Only meshes name other files, so no other kind pays for a list of them all.
    fn finder(&self, files: &dyn ProjectFiles, kind: Kind) -> Arc<Finder> {
        match kind {
            Kind::Mesh | Kind::Pieces => self.finder.get_or_init(|| Finder::new(files.all()).into()).clone(),
            _ => Arc::default(),
        }
    }

    /// Decodes all that is due, and gives what that was.
    pub fn decode_now(&mut self, files: &dyn ProjectFiles) -> Vec<FileKey> {
        let due = std::mem::take(&mut self.due);
        if due.is_empty() {
            return due;
        }
        for key in &due {
            self.done.remove(key);
        }
        let (progress, kept) = (Progress::new("reading assets", due.len() as u64), AtomicUsize::new(0));
        let load = |&(path, kind): &FileKey| {
            let entry = if kind == Kind::Shader {
                load_shader(files, path)
            } else {
                progress.name(path.as_str());
                load(files.vfs(), &self.finder(files, kind), (path, kind))
            };
            if let Decoded::Asset { slot, .. } = &entry.decoded
                && kept.fetch_add(slot.bytes, Ordering::Relaxed) > KEPT_FROM_CHECKING
            {
                slot.free();
            }
            progress.advance(1);
            ((path, kind), entry)
        };
        let loaded: Vec<_> = due.par_iter().with_max_len(1).map(load).collect();
        self.done.extend(loaded);
        due
    }

    /// Hands what is due to the workers, and waits for it until the deadline. Gives all that has arrived.
    pub fn decode_in_background(&mut self, files: &dyn ProjectFiles, deadline: Instant) -> Vec<FileKey> {
        let started = self.start(files);
        // Shaders are text, and take no longer than other text does.
        let mut renewed = self.decode_now(files);
        for key in &started {
            self.decoding[key].task.wait_until(deadline);
        }
        let arrived: Vec<_> = self.decoding.extract_if(|_, decoding| decoding.task.is_done()).collect();
        for (key, Decoding { task, meanwhile }) in arrived {
            match task.take().filter(|entry| !self.is_outdated(files, key, entry, &meanwhile)) {
                Some(entry) => {
                    self.done.insert(key, entry);
                    renewed.push(key);
                }
                None => self.due.push(key),
            }
        }
        self.start(files);
        renewed
    }

    fn start(&mut self, files: &dyn ProjectFiles) -> Vec<FileKey> {
        let started: Vec<_> = self.due.extract_if(.., |(_, kind)| *kind != Kind::Shader).collect();
        for &key in &started {
            let (vfs, finder) = (files.vfs(), self.finder(files, key.1));
            let task = Task::spawn(move || load(vfs, &finder, key));
            self.decoding.insert(key, Decoding { task, meanwhile: Edits::default() });
        }
        started
    }
}

fn load(vfs: Arc<dyn Vfs>, finder: &Finder, (path, kind): FileKey) -> Entry {
    let mut source = FileSource { vfs, path, kind, links: Links::default() };
    let outcome = source.read(finder);
    let links = source.links.clone();
    let read = links.values().flatten().chain([&path]).map(|&file| (file, None)).collect();
    let decoded = match outcome {
        Ok((asset, warnings)) => {
            let slot = Slot::new(Source::File(source), asset);
            Decoded::Asset { pieces: slot.pieces(), slot, warnings }
        }
        Err(why) => Decoded::Unreadable(why),
    };
    Entry { decoded, read, links }
}

fn load_shader(files: &dyn ProjectFiles, path: Name) -> Entry {
    let LoadedShader { program, read } = files.load_shader(path);
    let decoded = match program {
        Ok(program) => Decoded::Shader(program),
        Err(ShaderProblem::Unreadable(why)) => Decoded::Unreadable(why),
        Err(ShaderProblem::Invalid(error)) => Decoded::BadShader(*error),
    };
    Entry { decoded, read, links: Links::default() }
}
