use lindwurm_import::Format;
use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use lindwurm_asset_store::{AssetTracker, Assets, SimulatedAssets};
use lindwurm_base::{Anchor, Diagnostic, Name, Place, native, with_deep_stack};
use lindwurm_compiler::Whereabouts;
use lindwurm_compiler::{Compiler, Layer, SnippetKind, Unit};
use lindwurm_frame::RenderGraph;
use lindwurm_program::Program;
use lindwurm_program::code::Function;
use lindwurm_syntax::Readings;
use lindwurm_validators::{Content, Drawing, ObjectChecks, Validators, missing_extra_files};
use lindwurm_vfs::{Encoding, MAX_TEXT_BYTES, Memory, Overlay, Vfs};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::files::{Files, hidden_by_mod, is_content};
use crate::report::{Location, Report, Reporter, Source};
use crate::shaders::AssetFiles;
use crate::text::{NOT_WRITTEN_BACK, TextFile, read_text};

/// A version of the game that has no errors.
#[derive(Clone)]
pub struct Build {
    pub program: Program,
    pub assets: Arc<Assets>,
    pub render_graph: Arc<RenderGraph>,
}

impl Build {
    /// The file of the Game's `icon`.
    pub fn icon_file(&self) -> Option<Name> {
        let value = |object: Name, field| Some(self.program.object(object)?.value(field));
        Name::existing(value(value(self.program.game?, native!("icon"))?.as_global()?, native!("file"))?.as_str()?)
    }

    /// A POT file with every text that is to be translated.
    pub fn translation_template(&self) -> String {
        let texts = lindwurm_validators::texts_to_translate(&self.program);
        lindwurm_import::template(
            texts.iter().map(|(key, wanted)| (key.as_str(), wanted.is_plural, wanted.text.as_str())),
        )
    }

    pub fn icon(&self) -> Option<lindwurm_frame::Image> {
        self.assets.bitmap(self.icon_file()?)?.to_image().ok()
    }

    pub fn simulated_assets(&self) -> Rc<SimulatedAssets> {
        Rc::new(SimulatedAssets { program: self.program.clone(), assets: self.assets.clone() })
    }
}

/// Keeps a project's diagnostics and build up to date with its files.
pub struct Driver {
    pub(crate) files: Files,
    compiler: Compiler,
    validators: Validators,
    assets: AssetTracker,
    encodings: FxHashMap<Name, Option<Encoding>>,
    file_problems: BTreeMap<Name, Diagnostic>,
    drawing: Drawing,
    checks: ObjectChecks,
    missing_extras: Vec<Diagnostic>,
    manifest_problems: Vec<Diagnostic>,
    /// The program as of the last refresh, good or not.
    checked: Program,
    build: Option<Build>,
    /// The units of `build`, and the files whose units have changed since.
    pub(crate) good_units: FxHashMap<Name, Arc<Unit>>,
    changed_since: FxHashSet<Name>,
    /// While there are errors: a compiler of the last good texts, for code that is to run in that version.
    last_good_compiler: Option<Compiler>,
}

/// A project's program, with placeholders where it has errors. No asset is read, and no check of the whole is made.
pub fn compile_content(vfs: Arc<dyn Vfs>) -> Program {
    let (mut files, mut compiler) = (Files::new(vfs), Compiler::default());
    let all: Vec<_> = files.list("").iter().map(|file| Name::new(file)).chain(Files::schema()).collect();
    let mut edits = Vec::new();
    for file in all {
        files.note(file, true);
        if is_content(file.as_str()) {
            compiler.set_origin(file, files.vfs().origin(file.as_str()));
            edits.push((file, files.read_text(file).0.map(|read| read.text)));
        }
    }
    compiler.update_importing(edits, Some(files.table()), &mut |file| files.read_import(file).ok());
    compiler.program().clone()
}

pub(crate) fn compiler_of(units: &FxHashMap<Name, Arc<Unit>>, paths: lindwurm_compiler::PathTable) -> Compiler {
    let mut compiler = Compiler::default();
    for (&file, unit) in units {
        compiler.set_origin(file, unit.origin.clone());
    }
    compiler.update(units.iter().map(|(&file, unit)| (file, Some(unit.text.clone()))).collect(), Some(paths));
    compiler
}

/// The files that an imported map names, such as its tile sets.
fn linked_files(compiler: &Compiler, file: Name) -> impl Iterator<Item = &str> {
    let names_others = matches!(Format::of(file.as_str()), Some(Format::Tiled | Format::Ldtk));
    compiler.unit(file).filter(|_| names_others).into_iter().flat_map(|unit| lindwurm_import::linked_files(&unit.text))
}

/// A file that is no unit has no text here.
pub(crate) fn source_in_units<'a>(place: Place, unit: impl Fn(Name) -> Option<&'a Arc<Unit>>) -> Option<Source> {
    let layers = if let Anchor::Item(id) = place.anchor { unit(id.file)?.layers.get(&id) } else { None };
    let Place { anchor, span } = Layer::settle(layers.map_or(&[], Vec::as_slice), place);
    let file = anchor.file()?;
    let offset = if let Anchor::Item(id) = anchor { *unit(file)?.offsets.get(&id)? } else { 0 };
    let text = unit(file).map(|unit| unit.text.clone()).unwrap_or_default();
    Some(Source { file: Some(file), text, span: span.moved(offset) })
}

impl Driver {
    pub fn open(vfs: Arc<dyn Vfs>) -> Self {
        Self::with_compiler(vfs, Compiler::default())
    }

    pub fn with_compiler(vfs: Arc<dyn Vfs>, compiler: Compiler) -> Self {
        let mut driver = Self {
            files: Files::new(vfs),
            compiler,
            validators: Validators::default(),
            assets: AssetTracker::default(),
            encodings: FxHashMap::default(),
            file_problems: BTreeMap::new(),
            drawing: Drawing::default(),
            checks: ObjectChecks::default(),
            missing_extras: Vec::new(),
            manifest_problems: Vec::new(),
            checked: Program::default(),
            build: None,
            good_units: FxHashMap::default(),
            changed_since: FxHashSet::default(),
            last_good_compiler: None,
        };
        driver.files.vfs().at_once(&mut || {
            let all = driver.files.list("").iter().map(|file| Name::new(file)).chain(Files::schema()).collect();
            driver.take_in(all, true);
        });
        driver.keep_if_good();
        driver
    }

    /// Reads these files again; they may be new or gone. Gives the assets that were decoded anew.
    pub fn refresh(&mut self, files: &[impl AsRef<str>]) -> Vec<Name> {
        let renewed = self.take_in(files.iter().map(|file| Name::new(file.as_ref())).collect(), false);
        self.keep_if_good();
        renewed
    }

    /// As [`Self::refresh`], but a version that [removes](Program::removes_from) something does not become the build yet.
    pub fn refresh_holding_removals(&mut self, files: &[String]) -> Vec<Name> {
        let renewed = self.take_in(files.iter().map(|file| Name::new(file)).collect(), false);
        if !self.holds_removals() {
            self.keep_if_good();
        }
        renewed
    }

    pub fn holds_removals(&self) -> bool {
        !self.has_errors() && self.build.as_ref().is_some_and(|build| self.checked.removes_from(&build.program))
    }

    pub fn release_removals(&mut self) {
        self.keep_if_good();
    }

    /// From now on a refresh does not wait for a large asset, whose last version stands in until a later refresh. Content
    /// that names a new one is held back until then.
    pub fn decode_in_background(&mut self) {
        self.assets.works_in_background = true;
    }

    pub fn decodes_in_background(&self) -> bool {
        self.assets.works_in_background
    }

    pub fn is_decoding(&self) -> bool {
        self.assets.is_working()
    }

    /// If so, a refresh of no files will take something in.
    pub fn has_decoded(&self) -> bool {
        self.assets.has_news()
    }

    fn take_in(&mut self, files: Vec<Name>, mut paths_changed: bool) -> Vec<Name> {
        let _span = tracing::info_span!("compile", files = files.len()).entered();
        let read = |&file: &Name| match self
            .files
            .read(file.as_str(), if is_content(file.as_str()) { MAX_TEXT_BYTES } else { 0 })
        {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
                    && self.files.list(file.as_str()).is_empty() =>
            {
                None
            }
            bytes => Some(is_content(file.as_str()).then(|| read_text(file, bytes))),
        };
        let found: Vec<_> =
            if files.len() > 8 { files.par_iter().map(read).collect() } else { files.iter().map(read).collect() };
        self.manifest_problems = self.files.vfs().problems();
        let mut edits = Vec::new();
        for (&file, found) in files.iter().zip(found) {
            paths_changed |= self.files.note(file, found.is_some());
            let (text, problem) = found.flatten().unwrap_or_default();
            let origin = self.files.is_known(file.as_str()).then(|| self.files.vfs().origin(file.as_str())).flatten();
            let problem = problem.or_else(|| hidden_by_mod(file, origin.as_ref()?));
            self.compiler.set_origin(file, origin);
            match problem {
                Some(problem) => self.file_problems.insert(file, problem),
                None => self.file_problems.remove(&file),
            };
            self.encodings.extend(text.as_ref().map(|text| (file, text.encoding)));
            edits.extend(is_content(file.as_str()).then(|| (file, text.map(|text| text.text))));
        }
        self.compile(edits, &files, paths_changed);
        for &file in &files {
            if let Some(problem) = self.text(file).and_then(|text| text.encoding_problem(file, || self.readings(file)))
            {
                self.file_problems.insert(file, problem);
            }
        }
        with_deep_stack(|| self.validate(&files, paths_changed))
    }

    /// `files` are all that were read again, of which `edits` has the markup and script.
    fn compile(&mut self, mut edits: Vec<lindwurm_compiler::TextEdit>, files: &[Name], paths_changed: bool) {
        let mut read = |file: Name| {
            Some(self.files.read_import(file).unwrap_or_else(|problem| {
                self.file_problems.insert(file, *problem);
                Arc::default()
            }))
        };
        let edited: FxHashSet<_> = files.iter().map(|file| file.as_str()).collect();
        let is_edited = |&file: &Name| {
            edited.contains(file.as_str()) || linked_files(&self.compiler, file).any(|linked| edited.contains(linked))
        };
        let imported = self.compiler.imports().filter(is_edited).filter(|file| self.files.is_known(file.as_str()));
        edits.extend(imported.map(|file| (file, read(file))));
        let changed = self.compiler.update_importing(edits, paths_changed.then(|| self.files.table()), &mut read);
        self.changed_since.extend(changed);
        self.file_problems.retain(|&file, problem| {
            !problem.is_error() || is_content(file.as_str()) || self.compiler.is_imported(file)
        });
    }

    fn validate(&mut self, files: &[Name], paths_changed: bool) -> Vec<Name> {
        let program = self.compiler.program();
        let items = program.differences(&self.checked);
        let asset_files = AssetFiles { files: &self.files, paths: self.compiler.paths() };
        let renewed = tracing::info_span!("assets")
            .in_scope(|| self.assets.update(&asset_files, program, &items, files, paths_changed));
        let _span = tracing::info_span!("validate").entered();
        let place_within = &|object, path: &[&str]| self.compiler.place_within(object, path);
        let content = Content { program, assets: &self.assets.assets, place_within };
        self.drawing.update(content, &self.checked, &items, &renewed);
        let has_errors = self
            .file_problems
            .values()
            .chain(&self.manifest_problems)
            .chain(self.compiler.diagnostics())
            .any(Diagnostic::is_error);
        self.validators.update(program, &items, has_errors);
        let has_errors = has_errors || self.validators.diagnostics().any(Diagnostic::is_error);
        let must_wait = has_errors || self.assets.is_behind();
        self.checks.update(content, &items, !renewed.is_empty(), must_wait);
        self.missing_extras = missing_extra_files(content, |path| !self.files.known_within(path).is_empty());
        self.checked = program.clone();
        renewed
    }

    fn keep_if_good(&mut self) {
        let is_good = !self.has_errors() && !self.assets.is_behind();
        let Some(render_graph) = self.drawing.graph.clone().filter(|_| is_good) else { return };
        self.build = Some(Build { program: self.checked.clone(), assets: self.assets.assets.clone(), render_graph });
        self.last_good_compiler = None;
        for file in self.changed_since.drain() {
            match self.compiler.unit(file) {
                Some(unit) => self.good_units.insert(file, unit.clone()),
                None => self.good_units.remove(&file),
            };
        }
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        // What an unreadable file declares would be missed everywhere else.
        let all_read = !self.file_problems.values().any(Diagnostic::is_error) && self.manifest_problems.is_empty();
        let of_content =
            self.compiler.diagnostics().chain(self.validators.diagnostics()).chain(&self.assets.diagnostics);
        let of_content =
            of_content.chain(&self.drawing.diagnostics).chain(self.checks.diagnostics()).chain(&self.missing_extras);
        let is_readable = |file| self.file_problems.get(&file).is_none_or(|problem| !problem.is_error());
        let stands_alone = move |diagnostic: &Diagnostic| {
            diagnostic.code == lindwurm_base::Code::Syntax && diagnostic.place.anchor.file().is_none_or(is_readable)
        };
        self.file_problems
            .values()
            .chain(&self.manifest_problems)
            .chain(of_content.filter(move |diagnostic| all_read || stands_alone(diagnostic)))
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics().any(Diagnostic::is_error)
    }

    /// Every diagnostic with its places resolved: errors first, and then by file and position.
    pub fn reports(&self) -> Vec<Report> {
        self.reports_of(self.diagnostics())
    }

    /// Resolves a diagnostic about the last good build, such as a run-time error. `line` is the code that has no file.
    pub fn report_on_build(&self, diagnostic: &Diagnostic, line: &str) -> Report {
        let source = |place: Place| match place.anchor {
            Anchor::Nowhere => (!line.is_empty()).then(|| Source { file: None, text: line.into(), span: place.span }),
            _ => self.source(place, |file| self.good_units.get(&file)),
        };
        Reporter::new(&source).report(diagnostic)
    }

    fn source<'a>(&self, place: Place, unit: impl Fn(Name) -> Option<&'a Arc<Unit>>) -> Option<Source> {
        let source = source_in_units(place, &unit)?;
        let of_asset = source.file.filter(|&file| unit(file).is_none()).and_then(|file| self.assets.text(file));
        Some(Source { text: of_asset.unwrap_or(source.text), ..source })
    }

    pub(crate) fn locate<'a>(&self, place: Place, unit: impl Fn(Name) -> Option<&'a Arc<Unit>>) -> Location {
        Reporter::new(&|place| self.source(place, &unit)).locate(place)
    }

    /// What `check` would say first if a file had this text.
    pub(crate) fn first_error_with(&self, file: Name, text: &str) -> Option<String> {
        let trial =
            Self::open(Arc::new(Overlay { unsaved: Memory::with([(file.as_str(), text)]), saved: self.files.vfs() }));
        trial.first_error()
    }

    pub fn first_error(&self) -> Option<String> {
        self.reports().into_iter().find(Report::is_error).map(|error| error.message)
    }

    /// The project's markup and script, as they were in the last good build.
    pub fn good_content(&self) -> impl Iterator<Item = (Name, &Unit)> {
        let is_own = |file: &str| is_content(file) && !Files::is_built_in(file);
        self.good_units.iter().filter(move |(file, _)| is_own(file.as_str())).map(|(&file, unit)| (file, &**unit))
    }

    /// Every file that was read for an asset, a shader or an import.
    pub fn asset_files(&self) -> Vec<Name> {
        let linked = self.compiler.imports().flat_map(|file| linked_files(&self.compiler, file)).map(Name::new);
        self.assets.files_read().into_iter().chain(self.compiler.imports()).chain(linked).collect()
    }

    /// Resolves diagnostics about the files as they are now, as [`Self::reports`] does.
    pub fn reports_of<'a>(&self, diagnostics: impl Iterator<Item = &'a Diagnostic>) -> Vec<Report> {
        Reporter::new(&|place| self.source(place, |file| self.compiler.unit(file))).all(diagnostics)
    }

    /// The last version that had no errors.
    pub fn build(&self) -> Option<&Build> {
        self.build.as_ref()
    }

    /// The engine's own render graph, to show errors with before there is a build.
    pub fn fallback_render_graph() -> Arc<RenderGraph> {
        static GRAPH: LazyLock<Arc<RenderGraph>> =
            LazyLock::new(|| Driver::open(Arc::new(Memory::default())).drawing.graph.unwrap_or_default());
        GRAPH.clone()
    }

    pub fn files(&self) -> &Files {
        &self.files
    }

    pub fn compiler(&self) -> &Compiler {
        &self.compiler
    }

    /// See [`Compiler::probe`].
    pub fn probe(&mut self, file: Name, text: &str, at: usize, typed: &str) -> lindwurm_compiler::Probe {
        self.compiler.probe(file, text, at, typed)
    }

    pub fn text(&self, file: Name) -> Option<TextFile> {
        Some(TextFile { text: self.compiler.unit(file)?.text.clone(), encoding: *self.encodings.get(&file)? })
    }

    pub fn read(&self, file: &str) -> std::io::Result<Vec<u8>> {
        self.files.read_shared(file, MAX_TEXT_BYTES).map(Vec::from)
    }

    /// Replaces a content file's text where it is kept, in its own encoding. It is not taken in until a refresh.
    pub fn write_text(&self, file: Name, text: &str) -> std::io::Result<()> {
        let encoding = self.encodings.get(&file).ok_or(ErrorKind::NotFound)?;
        let encoding = encoding.ok_or_else(|| std::io::Error::other(NOT_WRITTEN_BACK))?;
        self.files.vfs().write(file.as_str(), &encoding.encode(text))
    }

    pub fn readings(&self, file: Name) -> Readings {
        self.compiler.readings(file)
    }

    /// Compiles code for the last good build, as if it stood inside `scene`.
    pub fn snippet(&mut self, scene: Name, code: &str, kind: SnippetKind) -> Result<Arc<Function>, Vec<Report>> {
        self.snippet_in(&Whereabouts::of_scene(scene), code, kind)
    }

    pub fn snippet_in(
        &mut self,
        around: &Whereabouts,
        code: &str,
        kind: SnippetKind,
    ) -> Result<Arc<Function>, Vec<Report>> {
        let compiler = if self.changed_since.is_empty() {
            &self.compiler
        } else {
            self.last_good_compiler.get_or_insert_with(|| compiler_of(&self.good_units, self.files.table()))
        };
        compiler
            .snippet(around, code, kind)
            .map_err(|errors| errors.iter().map(|error| self.report_on_build(error, code)).collect())
    }
}
