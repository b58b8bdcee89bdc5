use std::collections::BTreeMap;
use std::sync::Arc;

use lindwurm_base::{Anchor, DEEP_STACK, Diagnostic, Name, Place, native, with_deep_stack};
use lindwurm_program::code::Function;
use lindwurm_program::{
    BindingOrder, DependencyGraph, FileUse, Item, ItemKind, Part, Program, Setting, Template, Value,
};
use lindwurm_syntax::{Readings, Text};
use lindwurm_vfs::Origin;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use salsa::{Database as _, Setter};

use crate::check::{Checker, SnippetKind};
use crate::context::Context;
use crate::db::{Database, Db, File, QueryLog};
use crate::files::{Kind, Summary, parse, summary};
use crate::index::{Index, game};
use crate::lower::lower;
use crate::outline::class_of_object;
use crate::paths::PathTable;
use crate::unit::{Exports, Unit, exports, unit};

/// A content file's new text, or that it is gone.
pub type TextEdit = (Name, Option<Arc<str>>);

/// Up to this many files are not worth waking other threads for.
const FEW: usize = 4;

/// After compiling more files than this at once, their syntax is worth freeing.
const MANY: usize = 256;

/// Keeps a program up to date with its files.
pub struct Compiler {
    pub(crate) db: Database,
    log: Option<QueryLog>,
    /// Salsa cannot forget an input, so a file that comes back takes up its old one.
    inputs: FxHashMap<Name, File>,
    summaries: BTreeMap<&'static str, (File, Summary)>,
    /// The mod of each file that is in one.
    origins: FxHashMap<Name, Origin>,
    units: FxHashMap<Name, Arc<Unit>>,
    /// The files whose units have diagnostics.
    faulty: FxHashSet<Name>,
    /// How many items use each object that a path stands for.
    implicit: FxHashMap<Name, usize>,
    /// Broken items, as they were when the dependency graph took their edges.
    graphed: FxHashMap<Name, Arc<Item>>,
    program: Program,
}

impl Default for Compiler {
    fn default() -> Self {
        Self::with_log(None)
    }
}

impl Compiler {
    fn with_log(log: Option<QueryLog>) -> Self {
        Self {
            db: Database::new(log.clone()),
            log,
            inputs: FxHashMap::default(),
            summaries: BTreeMap::new(),
            origins: FxHashMap::default(),
            units: FxHashMap::default(),
            faulty: FxHashSet::default(),
            implicit: FxHashMap::default(),
            graphed: FxHashMap::default(),
            program: Program::default(),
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
        &self.program
    }

    pub fn unit(&self, file: Name) -> Option<&Arc<Unit>> {
        self.units.get(&file)
    }

    pub(crate) fn file(&self, path: Name) -> Option<File> {
        self.summaries.get(path.as_str()).map(|known| known.0)
    }

    pub(crate) fn files(&self) -> Vec<File> {
        self.summaries.values().map(|known| known.0).collect()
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
        patches.filter_map(|patch| Some(crate::patch::target(&self.db, patch.class?)?.file))
    }

    /// Takes in edits, and the new list of all files if that has changed. Gives the files whose units changed.
    pub fn update(&mut self, edits: Vec<TextEdit>, paths: Option<PathTable>) -> Vec<Name> {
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
            let edited: Vec<Name> = edits.iter().map(|(path, _)| *path).chain(reached).collect();
            let index_changed = self.set_inputs(edits, paths);

            // Asking salsa about a file costs a check of all that it read, so only those that may differ are asked.
            let is_contained = !index_changed
                && known
                    .zip(before)
                    .is_some_and(|(files, before)| self.is_contained(&before, &all_exports(&self.db, &files), &edited));
            let mut stale: Vec<Name> =
                if is_contained { self.faulty.iter().copied().collect() } else { self.units.keys().copied().collect() };
            stale.extend(edited);
            stale.sort_unstable_by_key(|path| path.to_word());
            stale.dedup();
            let changed = self.renew_units(stale);
            if changed.len() > MANY {
                self.db.forget_syntax();
            }
            changed
        })
    }

    /// Whether no file but the `edited` ones can tell the two versions of their items apart.
    fn is_contained(&self, before: &[Exports], after: &[Exports], edited: &[Name]) -> bool {
        let looked_into = |item: Name| {
            self.units.iter().any(|(file, unit)| unit.looks_into.contains(&item) && !edited.contains(file))
        };
        before.len() == after.len()
            && before.iter().zip(after).all(|(old, new)| {
                (old.item, &old.outside) == (new.item, &new.outside)
                    && (old.inside == new.inside || !looked_into(old.item))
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
        let workspace = self.db.workspace();
        if let Some(paths) = paths.filter(|paths| paths != self.paths()) {
            workspace.set_paths(&mut self.db).to(Arc::new(paths));
        }
        let (mut present, mut changed) = (Vec::new(), false);
        for (path, text) in edits {
            let (is_gone, text, origin) = (text.is_none(), text.unwrap_or_default(), self.origins.get(&path).cloned());
            let file =
                *self.inputs.entry(path).or_insert_with(|| File::new(&self.db, path, text.clone(), origin.clone()));
            if *file.origin(&self.db) != origin {
                file.set_origin(&mut self.db).to(origin);
            }
            if *file.text(&self.db) != text {
                file.set_text(&mut self.db).to(text);
            }
            match is_gone {
                true => changed |= self.summaries.remove(path.as_str()).is_some(),
                false => present.push(file),
            }
        }
        for (&file, summary) in present.iter().zip(self.each(&present, |db, file| summary(db, file).clone())) {
            let path = file.path(&self.db).as_str();
            if self.summaries.get(path).is_none_or(|known| known.1 != summary) {
                self.summaries.insert(path, (file, summary));
                changed = true;
            }
        }
        if changed {
            let index = Index::of(self.summaries.values().map(|(file, summary)| (*file, summary)));
            workspace.set_index(&mut self.db).to(Arc::new(index));
        }
        changed
    }

    fn renew_units(&mut self, stale: Vec<Name>) -> Vec<Name> {
        let present: Vec<File> = stale.iter().filter_map(|path| Some(self.summaries.get(path.as_str())?.0)).collect();
        let mut fresh: FxHashMap<_, _> =
            self.each(&present, |db, file| (file.path(db), unit(db, file).clone())).into_iter().collect();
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
            before.extend(old.iter().flat_map(|unit| &unit.items).map(|item| (item.name, item.clone())));
            after.extend(new.iter().flat_map(|unit| &unit.items).map(|item| (item.name, item.clone())));
        }
        self.renew_program(before, after);
        changed
    }

    fn renew_program(&mut self, before: FxHashMap<Name, Arc<Item>>, after: FxHashMap<Name, Arc<Item>>) {
        let (mut new_edges, mut new_reads) = (false, false);
        let gone = before.keys().filter(|name| !after.contains_key(name));
        for &name in after.keys().chain(gone) {
            let (old, new) = (before.get(&name), after.get(&name));
            if old.map(Arc::as_ptr) == new.map(Arc::as_ptr) {
                continue;
            }
            // Half-typed code loses and regains its references, which is no reason to build the graph each time.
            match self.graphed.remove(&name).or(old.cloned()).zip(new) {
                Some((old, new)) if new.broken && old.has_the_structure_of(new) => _ = self.graphed.insert(name, old),
                Some((old, new)) => new_edges |= !old.has_the_edges_of(new),
                None => new_edges = true,
            }
            new_reads |= old.zip(new).is_none_or(|(old, new)| !old.has_the_reads_of(new));
            self.program.set(name, new.cloned());
            for (item, step) in [(new, 1), (old, -1)] {
                item.iter()
                    .flat_map(|item| &item.files)
                    .filter(|file| file.implicit)
                    .for_each(|file| self.count_implicit(file, step));
            }
        }
        self.program.game = game(&self.db);
        if new_edges {
            self.graphed.clear();
            self.program.graph = Arc::new(DependencyGraph::of(&self.program));
        }
        if new_reads {
            self.program.bindings = Arc::new(BindingOrder::of(&self.program));
        }
    }

    fn count_implicit(&mut self, file: &FileUse, step: isize) {
        let name = file.object_name();
        let count = self.implicit.entry(name).or_default();
        *count = count.saturating_add_signed(step);
        if *count == 0 {
            self.implicit.remove(&name);
            self.program.set(name, None);
        } else if self.program.item(name).is_none() {
            let setting = Setting {
                field: native!("file"),
                members: Box::default(),
                value: Value::String(file.path.as_str().into()),
            };
            let template = Template { settings: [setting].into(), ..Template::default() };
            let object = Part { template, ..Part::plain(Some(name), file.reader) };
            self.program.set(name, Some(Arc::new(Item::bare(name, ItemKind::Object(object)))));
        }
    }

    /// Compiles code as if it stood inside `scene`. Its function takes the scene, and its spans count from its start.
    pub fn snippet(&self, scene: Name, code: &str, kind: SnippetKind) -> Result<Arc<Function>, Vec<Diagnostic>> {
        with_deep_stack(|| {
            let (mut cx, scope) = (
                Context::new(&self.db, Anchor::Nowhere),
                [class_of_object(&self.db, scene).unwrap_or(native!("Scene"))],
            );
            let function = Checker::new(&mut cx, &scope).snippet(&Text::plain(code), kind);
            cx.diagnostics.retain(Diagnostic::is_error);
            if cx.diagnostics.is_empty() && !cx.tainted { Ok(function) } else { Err(cx.diagnostics) }
        })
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
