use crate::imports::{self, Import};
use lindwurm_import::Format;
use std::collections::BTreeMap;
use std::sync::Arc;

use lindwurm_base::{Anchor, DEEP_STACK, Diagnostic, Name, Place, with_deep_stack};
use lindwurm_program::Program;
use lindwurm_syntax::Readings;
use lindwurm_vfs::Origin;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use salsa::{Database as _, Setter};

use crate::assembly::Assembly;
use crate::context::Context;
use crate::db::{Database, Db, File, QueryLog};
use crate::files::{Kind, Summary, parse, summary};
use crate::index::{Index, game};
use crate::lower::lower;
use crate::paths::PathTable;
use crate::snippet::Lookups;
use crate::unit::{Exports, Unit, exports, unit};

/// A content file's new text, or that it is gone.
pub type TextEdit = (Name, Option<Arc<str>>);

/// Gives the text of a file of another program that markup has come to name.
pub type ReadImport<'a> = &'a mut dyn FnMut(Name) -> Option<Arc<str>>;

/// Up to this many files are not worth waking other threads for.
const FEW: usize = 4;

/// After compiling more files than this at once, their syntax is worth freeing.
const MANY: usize = 256;
/// So many are compiled in this many rounds, and their syntax is freed after each.
const ROUNDS: usize = 8;

/// Keeps a program up to date with its files.
pub struct Compiler {
    pub(crate) db: Database,
    log: Option<QueryLog>,
    /// Salsa cannot forget an input, so a file that comes back takes up its old one.
    inputs: FxHashMap<Name, File>,
    summaries: BTreeMap<&'static str, (File, Summary)>,
    /// The mod of each file that is in one.
    origins: FxHashMap<Name, Origin>,
    imports: BTreeMap<Name, Import>,
    units: FxHashMap<Name, Arc<Unit>>,
    /// The files whose units have diagnostics.
    faulty: FxHashSet<Name>,
    /// How many units [look into](Unit::looks_into) each item.
    lookers: FxHashMap<Name, usize>,
    pub(crate) snippet_lookups: Lookups,
    assembly: Assembly,
}

impl Default for Compiler {
    fn default() -> Self {
        Self::with_log(None)
    }
}

impl Compiler {
    /// Compiles the schema together with some files of markup and script, each given by its path and its text.
    pub fn of_texts(texts: &[(&str, &str)]) -> Self {
        let schema =
            lindwurm_schema::FILES.iter().map(|&(file, text)| (format!("{}/{file}", crate::NATIVE_FOLDER), text));
        let files: Vec<_> = schema.chain(texts.iter().map(|&(file, text)| (file.to_owned(), text))).collect();
        let is_content =
            |file: &str| lindwurm_syntax::Language::of_extension(&lindwurm_vfs::path::extension(file)).is_some();
        let content = files.iter().filter(|(file, _)| is_content(file));
        let mut compiler = Self::default();
        compiler.update(
            content.map(|(file, text)| (Name::new(file), Some((*text).into()))).collect(),
            Some(PathTable::of(files.iter().map(|(file, _)| Name::new(file)))),
        );
        compiler
    }

    fn with_log(log: Option<QueryLog>) -> Self {
        Self {
            db: Database::new(log.clone()),
            log,
            inputs: FxHashMap::default(),
            summaries: BTreeMap::new(),
            origins: FxHashMap::default(),
            imports: BTreeMap::new(),
            units: FxHashMap::default(),
            faulty: FxHashSet::default(),
            lookers: FxHashMap::default(),
            snippet_lookups: Lookups::default(),
            assembly: Assembly::default(),
        }
    }

    /// A compiler that notes which queries run, for [`Self::take_log`].
    pub fn logging() -> Self {
        Self::with_log(Some(QueryLog::default()))
    }

    /// How often each query has run since the last call.
    pub fn take_log(&self) -> BTreeMap<String, usize> {
        let mut counts = BTreeMap::new();
        for key in self.log.iter().filter_map(|log| log.lock().ok()).flat_map(|mut log| std::mem::take(&mut *log)) {
            *counts.entry(self.db.ingredient_debug_name(key.ingredient_index()).into_owned()).or_default() += 1;
        }
        counts
    }

    /// Holds placeholders while there are errors.
    pub fn program(&self) -> &Program {
        &self.assembly.program
    }

    pub fn unit(&self, file: Name) -> Option<&Arc<Unit>> {
        self.units.get(&file)
    }

    pub(crate) fn file(&self, path: Name) -> Option<File> {
        self.summaries.get(path.as_str()).map(|known| known.0)
    }

    /// Those of markup and script.
    pub(crate) fn files(&self) -> Vec<File> {
        self.summaries.values().filter(|known| !known.1.is_imported).map(|known| known.0).collect()
    }

    /// The files of other programs that markup names.
    pub fn imports(&self) -> impl Iterator<Item = Name> {
        self.imports.keys().copied()
    }

    pub fn is_imported(&self, file: Name) -> bool {
        self.imports.contains_key(&file)
    }

    pub fn paths(&self) -> &PathTable {
        self.db.workspace().paths(&self.db)
    }

    /// In no particular order.
    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.faulty.iter().flat_map(|file| &self.units[file].diagnostics)
    }

    /// Says which mod a file is from. It counts from the file's next edit.
    pub fn set_origin(&mut self, file: Name, origin: Option<Origin>) {
        match origin {
            Some(origin) => self.origins.insert(file, origin),
            None => self.origins.remove(&file),
        };
    }

    /// The files whose items a file's patches change.
    fn patched_files(&self, file: File) -> impl Iterator<Item = File> {
        let patches = summary(&self.db, file).headings.iter().filter(|heading| heading.kind == Kind::Patch);
        patches.filter_map(|patch| Some(crate::patch::target(&self.db, patch.id.file, patch.class?)?.file))
    }

    /// Takes in edits, and the new list of all files if that has changed. Gives the files whose units changed.
    pub fn update(&mut self, edits: Vec<TextEdit>, paths: Option<PathTable>) -> Vec<Name> {
        self.update_importing(edits, paths, &mut |_| None)
    }

    /// The same, where the edits need not have every file that markup imports.
    pub fn update_importing(&mut self, edits: Vec<TextEdit>, paths: Option<PathTable>, read: ReadImport) -> Vec<Name> {
        with_deep_stack(|| {
            let known: Option<Vec<File>> = edits
                .iter()
                .map(|(path, text)| self.summaries.get(path.as_str()).filter(|_| text.is_some()).map(|known| known.0))
                .collect();
            let known = known.filter(|files| files.len() <= FEW && paths.is_none());
            let known: Option<Vec<File>> =
                known.map(|files| files.iter().flat_map(|&file| self.patched_files(file).chain([file])).collect());
            let all_exports =
                |db: &Database, files: &[File]| files.iter().flat_map(|&file| exports(db, file)).collect::<Vec<_>>();
            let before = known.as_ref().map(|files| all_exports(&self.db, files));

            let reached = known.iter().flatten().map(|file| file.path(&self.db));
            let mut edited: FxHashSet<Name> = edits.iter().map(|(path, _)| *path).chain(reached).collect();
            let mut lowered = std::mem::take(&mut *self.db.reuse().lowered());
            let index_changed = self.set_inputs_importing(edits, paths, read);
            edited.extend(self.imports.keys().filter(|file| !self.units.contains_key(file)));
            let after = known.filter(|_| !index_changed).map(|files| all_exports(&self.db, &files));
            let both = before.as_deref().zip(after.as_deref());
            lowered.retain(|&item, _| both.is_some_and(|(before, after)| self.is_unaffected(item, before, after)));
            self.db.reuse().lowered().extend(lowered);

            // Asking salsa about a file costs a check of all that it read, so only those that may differ are asked.
            let is_contained = both.is_some_and(|(before, after)| self.is_contained(before, after, &edited));
            let mut stale: Vec<Name> =
                if is_contained { self.faulty.iter().copied().collect() } else { self.units.keys().copied().collect() };
            stale.extend(&edited);
            stale.sort_unstable_by_key(|path| path.to_word());
            stale.dedup();
            self.snippet_lookups.forget(|file| !is_contained || stale.contains(&file));
            self.renew_units(stale, &edited)
        })
    }

    /// Whether no file but the `edited` ones can tell the two versions of their items apart.
    fn is_contained(&self, before: &[Exports], after: &[Exports], edited: &FxHashSet<Name>) -> bool {
        let looked_into = |item: Name| {
            let own = edited.iter().filter_map(|file| self.units.get(file));
            self.lookers.get(&item).is_some_and(|&all| all > own.filter(|unit| unit.looks_into.contains(&item)).count())
        };
        before.len() == after.len()
            && before.iter().zip(after).all(|(old, new)| {
                (old.item, &old.outside) == (new.item, &new.outside)
                    && (old.is_surely_alike_inside(new) || !looked_into(old.item))
            })
    }

    /// Whether an item sees the same of all others in both versions.
    fn is_unaffected(&self, item: Name, before: &[Exports], after: &[Exports]) -> bool {
        let unit = crate::index::definition(&self.db, item).and_then(|found| self.units.get(&found.id.file));
        let looks_into = |other: Name| other != item && unit.is_none_or(|unit| unit.looks_into.contains(&other));
        before.len() == after.len()
            && before.iter().zip(after).all(|(old, new)| {
                (old.item, &old.outside) == (new.item, &new.outside)
                    && (old.is_surely_alike_inside(new) || !looks_into(old.item))
            })
    }

    pub(crate) fn each<T: Send>(&self, files: &[File], ask: impl Fn(&Database, File) -> T + Sync) -> Vec<T> {
        // The threads end with their work: an allocator keeps what is freed for as long as the thread that took it lives.
        let side_by_side = |pool: &rayon::ThreadPool| {
            let db = self.db.clone();
            pool.install(|| files.par_iter().map_with(db, |db, &file| ask(db, file)).collect())
        };
        let pool = (files.len() > FEW).then(|| rayon::ThreadPoolBuilder::new().stack_size(DEEP_STACK));
        let answers = pool.and_then(|pool| pool.build_scoped(rayon::ThreadBuilder::run, side_by_side).ok());
        answers.unwrap_or_else(|| files.iter().map(|&file| ask(&self.db, file)).collect())
    }

    /// Says whether the index changed.
    pub(crate) fn set_inputs(&mut self, edits: Vec<TextEdit>, paths: Option<PathTable>) -> bool {
        self.set_inputs_importing(edits, paths, &mut |_| None)
    }

    fn set_inputs_importing(&mut self, edits: Vec<TextEdit>, paths: Option<PathTable>, read: ReadImport) -> bool {
        self.db.reuse().lowered().clear();
        let (workspace, paths) = (self.db.workspace(), paths.filter(|paths| paths != self.paths()));
        let paths_changed = paths.map(|paths| workspace.set_paths(&mut self.db).to(Arc::new(paths))).is_some();
        let (offered, own): (Vec<_>, Vec<_>) =
            edits.into_iter().partition(|(path, _)| Format::of(path.as_str()).is_some());
        let mut changed = self.set_files(own);
        if changed || paths_changed || !offered.is_empty() {
            changed |= self.set_imports(offered.into_iter().collect(), read);
        }
        if changed {
            let index = Index::of(self.summaries.values().map(|(file, summary)| (*file, summary)));
            workspace.set_index(&mut self.db).to(Arc::new(index));
        }
        changed
    }

    /// Says whether other files may see a difference.
    fn set_imports(&mut self, mut offered: FxHashMap<Name, Option<Arc<str>>>, read: ReadImport) -> bool {
        let wanted = imports::wanted(self.summaries.values().map(|(file, summary)| (*file, summary)), self.paths());
        let before = std::mem::replace(&mut self.imports, wanted);
        let mut edits: Vec<_> =
            before.keys().filter(|path| !self.imports.contains_key(path)).map(|&path| (path, None)).collect();
        for (&path, import) in &self.imports {
            let fresh =
                offered.remove(&path).flatten().or_else(|| if before.contains_key(&path) { None } else { read(path) });
            if fresh.is_some() || before.get(&path) != Some(import) {
                edits.push((path, fresh.or_else(|| Some(self.inputs.get(&path)?.text(&self.db).clone()))));
            }
        }
        self.set_files(edits) | (before != self.imports)
    }

    /// Says whether a summary changed.
    fn set_files(&mut self, edits: Vec<TextEdit>) -> bool {
        let (mut present, mut changed) = (Vec::new(), false);
        for (path, text) in edits {
            let Import { origin, requests } = self
                .imports
                .get(&path)
                .cloned()
                .unwrap_or_else(|| Import { origin: self.origins.get(&path).cloned(), requests: Vec::new() });
            let (is_gone, text) = (text.is_none(), text.unwrap_or_default());
            let new = || File::new(&self.db, path, text.clone(), origin.clone(), requests.clone());
            let file = *self.inputs.entry(path).or_insert_with(new);
            if *file.requests(&self.db) != requests {
                file.set_requests(&mut self.db).to(requests);
            }
            if *file.origin(&self.db) != origin {
                file.set_origin(&mut self.db).to(origin);
            }
            // An editor's probe may drop an import for a moment, and cannot read it again.
            if *file.text(&self.db) != text && !(is_gone && Format::of(path.as_str()).is_some()) {
                file.set_text(&mut self.db).to(text);
            }
            if is_gone { changed |= self.summaries.remove(path.as_str()).is_some() } else { present.push(file) }
        }
        for (&file, summary) in present.iter().zip(self.each(&present, |db, file| summary(db, file).clone())) {
            let path = file.path(&self.db).as_str();
            if self.summaries.get(path).is_none_or(|known| known.1 != summary) {
                self.summaries.insert(path, (file, summary));
                changed = true;
            }
        }
        changed
    }

    fn ask_units(&mut self, mut files: Vec<File>, edited: &FxHashSet<Name>) -> FxHashMap<Name, Arc<Unit>> {
        let ask = |db: &Database, file: File| (file.path(db), unit(db, file).clone());
        if files.len() <= MANY {
            return self.each(&files, ask).into_iter().collect();
        }
        // A scene may ask about every class, which is cheap once the classes are compiled.
        let has_objects = |file: &File| summary(&self.db, *file).headings.iter().any(|item| item.kind == Kind::Object);
        files.sort_by_cached_key(has_objects);
        let (mut units, mut left) = (FxHashMap::default(), &files[..]);
        for round in files.chunks(files.len().div_ceil(ROUNDS)) {
            let answers = self.each(round, ask);
            let is_new =
                |(path, unit): &(Name, Arc<Unit>)| self.units.get(path).is_none_or(|old| !Arc::ptr_eq(old, unit));
            left = &left[round.len()..];
            if answers.iter().filter(|answer| is_new(answer)).count() > MANY / ROUNDS {
                let parsed: Vec<_> =
                    left.iter().copied().filter(|file| edited.contains(&file.path(&self.db))).collect();
                self.db.forget_syntax(&parsed);
            }
            units.extend(answers);
        }
        units
    }

    fn renew_units(&mut self, stale: Vec<Name>, edited: &FxHashSet<Name>) -> Vec<Name> {
        let mut fresh = self.ask_units(stale.iter().filter_map(|&path| self.file(path)).collect(), edited);
        let (mut changed, mut before, mut after) = (Vec::new(), FxHashMap::default(), FxHashMap::default());
        for path in stale {
            let new = fresh.remove(&path);
            let old = match &new {
                Some(new) => self.units.insert(path, new.clone()),
                None => self.units.remove(&path),
            };
            if old.as_ref().map(Arc::as_ptr) == new.as_ref().map(Arc::as_ptr) {
                continue;
            }
            changed.push(path);
            if new.as_ref().is_some_and(|new| !new.diagnostics.is_empty()) {
                self.faulty.insert(path)
            } else {
                self.faulty.remove(&path)
            };
            for (unit, step) in [(&new, 1), (&old, -1)] {
                for &item in unit.iter().flat_map(|unit| &unit.looks_into) {
                    let count = self.lookers.entry(item).or_default();
                    *count = count.saturating_add_signed(step);
                }
            }
            before.extend(old.iter().flat_map(|unit| &unit.items).map(|item| (item.name, item.clone())));
            after.extend(new.iter().flat_map(|unit| &unit.items).map(|item| (item.name, item.clone())));
        }
        self.assembly.replace(&before, &after, game(&self.db));
        changed
    }

    /// Where, within the object at `object`, a value is written: `["rows", "2"]` is the third value of the field `rows`.
    /// It gives the deepest place on that path that the markup has.
    pub fn place_within(&self, object: Place, path: &[&str]) -> Place {
        let file = object.anchor.file().and_then(|file| self.inputs.get(&file));
        file.and_then(|&file| crate::places::within(&self.db, file, object, path)).unwrap_or(object)
    }

    /// Whether an object's first line is at a place, and not a setting that reaches into a part.
    pub fn declares_an_object(&self, place: Place) -> bool {
        let file = place.anchor.file().and_then(|file| self.inputs.get(&file));
        file.and_then(|&file| crate::places::node_at(&self.db, file, place)).is_some_and(|node| node.is_object())
    }

    /// What each of a file's values was taken for.
    pub fn readings(&self, path: Name) -> Readings {
        let entries = self.inputs.get(&path).into_iter().flat_map(|&file| parse(&self.db, file).items.values());
        let mut readings = Readings::default();
        for entry in entries {
            let mut cx = Context::new(&self.db, Anchor::Item(entry.heading.id));
            cx.readings = Some(Vec::new());
            with_deep_stack(|| lower(&mut cx, entry.heading.id, &entry.source));
            readings.extend(cx.readings.into_iter().flatten().map(|(start, reading)| (start + entry.offset, reading)));
        }
        readings
    }
}
