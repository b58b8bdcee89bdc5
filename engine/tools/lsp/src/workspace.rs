//! The open documents, and the project that each belongs to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::Sender;

use lindwurm_base::Name;
use lindwurm_driver::holds_a_game;
use lindwurm_syntax::Language;
use lindwurm_vfs::{Mounts, path};
use lindwurm_watch::{Notice, Watchers};
use lsp_types::TextDocumentContentChangeEvent;
use serde_json::{Value as Json, from_value};
use web_time::Instant;

use crate::lines::{Encoding, Lines};
use crate::project::{Disk, Project, schema_copies};
use crate::transport::{self, Event, Refusal};
use crate::{diagnostics, uri};

/// What the client has said that it understands.
#[derive(Clone, Copy)]
pub(crate) struct Client {
    pub encoding: Encoding,
    pub nests_symbols: bool,
    pub prepares_renaming: bool,
    pub refreshes_tokens: bool,
}

pub(crate) struct Document {
    text: String,
    language: String,
    pub version: Option<i64>,
    project: usize,
    file: Name,
}

pub(crate) struct Workspace {
    pub client: Client,
    pub projects: Vec<Project>,
    documents: BTreeMap<String, Document>,
    folders: Vec<PathBuf>,
    /// The client's `game` and `mods`, for work on a mod.
    configured: Option<(PathBuf, Vec<PathBuf>)>,
    events: Sender<Event>,
    requests_sent: i32,
}

/// The file that a request is about.
pub(crate) struct Subject<'w> {
    pub project: &'w mut Project,
    pub client: Client,
    pub file: Name,
    pub text: Arc<str>,
    pub language: Language,
}

impl Subject<'_> {
    pub fn lines(&self) -> Lines<'_> {
        Lines::of(&self.text, self.client.encoding)
    }

    /// The offset of the request's `position`.
    pub fn cursor(&self, params: &Json) -> Result<usize, Refusal> {
        Ok(self.lines().offset(from_value(params["position"].clone())?))
    }
}

impl Workspace {
    pub fn new(params: &Json, events: Sender<Event>) -> Self {
        let can = |pointer: &str| params["capabilities"].pointer(pointer) == Some(&Json::Bool(true));
        let offered = params["capabilities"]["general"]["positionEncodings"].as_array().into_iter().flatten();
        let mut known = offered.filter_map(|name| Encoding::ALL.into_iter().find(|known| name == known.name()));
        let client = Client {
            encoding: known.next().unwrap_or(Encoding::Utf16),
            nests_symbols: can("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
            prepares_renaming: can("/textDocument/rename/prepareSupport"),
            refreshes_tokens: can("/workspace/semanticTokens/refreshSupport"),
        };
        let uris = params["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        let folders: Vec<_> = uris.chain([&params["rootUri"]]).filter_map(|uri| uri::to_path(uri.as_str()?)).collect();
        let (options, base) = (&params["initializationOptions"], folders.first().cloned().unwrap_or_default());
        let given = |path: &Json| path.as_str().filter(|path| !path.is_empty()).map(|path| base.join(path));
        let mut mods: Vec<_> = options["mods"].as_array().into_iter().flatten().filter_map(given).collect();
        let game = given(&options["game"]);
        // With a game elsewhere, what the editor has open is a mod of it.
        let real = |path: &PathBuf| dunce::canonicalize(path).unwrap_or_else(|_| path.clone());
        let is_base = |path: &PathBuf| real(path) == real(&base);
        if game.as_ref().is_some_and(|game| !real(game).starts_with(real(&base))) && !mods.iter().any(is_base) {
            mods.push(base.clone());
        }
        let configured = game.or((!mods.is_empty()).then(|| base.clone())).map(|game| (game, mods));
        Self { client, projects: Vec::new(), documents: BTreeMap::new(), folders, configured, events, requests_sent: 0 }
    }

    /// Opens the games that the client's folders hold, so that their mistakes show before any file is opened.
    pub fn open_folders(&mut self) {
        if let Some((game, mods)) = self.configured.take() {
            self.open_project(&game, &mods);
        }
        for folder in self.folders.clone().into_iter().filter(|folder| holds_a_game(folder)) {
            if self.project_at(&folder).is_none() {
                self.open_project(&folder, &[]);
            }
        }
    }

    pub fn change_folders(&mut self, added: &[String], removed: &[String]) {
        for folder in removed.iter().filter_map(|uri| uri::to_path(uri)) {
            self.folders.retain(|known| *known != folder);
            let unused = self.project_at(&folder).filter(|&number| self.projects[number].uris.is_empty());
            if let Some(number) = unused {
                self.retire(number);
            }
        }
        self.folders.extend(added.iter().filter_map(|uri| uri::to_path(uri)));
        self.open_folders();
    }

    /// Leaves an empty project in its place, since watchers know the others by their numbers.
    fn retire(&mut self, number: usize) {
        let published = std::mem::take(&mut self.projects[number].published);
        self.projects[number] = Project::new(None);
        self.projects[number].published = published;
    }

    fn project_at(&self, folder: &Path) -> Option<usize> {
        let real = dunce::canonicalize(folder).ok()?;
        self.projects
            .iter()
            .position(|project| project.disk.iter().flat_map(|disk| &disk.folders).any(|(own, _)| *own == real))
    }

    fn open_project(&mut self, game: &Path, mods: &[PathBuf]) -> Option<usize> {
        let mounts = Mounts::open(game, mods)
            .map(std::sync::Arc::new)
            .inspect_err(|error| {
                transport::warn(&format!("`{}` cannot be opened: {}", error.path.display(), error.cause));
            })
            .ok()?;
        let (number, events) = (self.projects.len(), self.events.clone());
        let watchers = Watchers::of_mounts(&mounts, move |notice| _ = events.send(Event::Disk(number, notice)));
        let watchers =
            watchers.inspect_err(|why| transport::warn(&format!("changes on disk will not be noticed: {why}")));
        let folders = mods.iter().map(PathBuf::as_path).chain([game]).filter_map(|called| {
            let real = dunce::canonicalize(called).ok()?;
            let is_plain = called.components().all(|step| step != std::path::Component::ParentDir);
            Some((real.clone(), if is_plain { called.to_owned() } else { real }))
        });
        let disk = Disk { mounts, folders: folders.collect(), _watchers: watchers.ok() };
        self.projects.push(Project::new(Some(disk)));
        Some(number)
    }

    /// The project of the nearest folder above a file that holds a game, and the file's name in it.
    fn home_of(&mut self, uri: &str) -> Option<(usize, String)> {
        let on_disk = uri::to_path(uri)?;
        let is_new_game = |folder: &Path| {
            Some(folder) == on_disk.parent()
                && on_disk.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("game"))
                && folder.is_dir()
        };
        // A library's file goes with a game that uses it, so that a rename reaches that too.
        let in_library = |(number, project): (usize, &Project)| {
            Some((number, project.file_at(&on_disk).filter(|file| file.starts_with('@'))?))
        };
        if let Some(home) = self.projects.iter().enumerate().find_map(in_library) {
            return Some(home);
        }
        let root = on_disk
            .ancestors()
            .skip(1)
            .find(|folder| self.project_at(folder).is_some() || is_new_game(folder) || holds_a_game(folder))?;
        let number = self.project_at(root).or_else(|| self.open_project(root, &[]))?;
        Some((number, self.projects[number].file_at(&on_disk)?))
    }

    pub fn open(&mut self, uri: String, language: &str, text: String, version: Option<i64>) {
        self.close(&uri);
        if uri::to_path(&uri).zip(schema_copies()).is_some_and(|(file, copies)| file.starts_with(copies)) {
            return;
        }
        let home = self.home_of(&uri);
        // Dialogue means nothing without its game.
        if home.is_none() && path::extension(&uri) == "yarn" {
            return;
        }
        let (project, file) = home.unwrap_or_else(|| {
            let extensions = [&*path::extension(&uri), language, "kdl"].map(str::to_owned);
            let extension = extensions.into_iter().find(|extension| Language::of_extension(extension).is_some());
            let free = self.projects.iter().position(|project| project.disk.is_none() && project.uris.is_empty());
            self.projects.extend(free.is_none().then(|| Project::new(None)));
            (free.unwrap_or(self.projects.len() - 1), format!("file.{}", extension.unwrap_or_default()))
        });
        let file = Name::new(&file);
        self.projects[project].uris.insert(file, uri.clone());
        self.documents.insert(uri.clone(), Document { text, language: language.to_owned(), version, project, file });
        self.change(&uri, Vec::new(), version);
    }

    pub fn change(&mut self, uri: &str, changes: Vec<TextDocumentContentChangeEvent>, version: Option<i64>) {
        let Some(document) = self.documents.get_mut(uri) else { return };
        for change in changes {
            let span = change.range.map(|range| Lines::of(&document.text, self.client.encoding).span(range));
            document.text.replace_range(span.map_or(0..document.text.len(), |span| span.range()), &change.text);
        }
        document.version = version;
        let project = &mut self.projects[document.project];
        project.unsaved.write(document.file.as_str(), &document.text);
        project.stale.insert(document.file.as_str().to_owned());
    }

    pub fn close(&mut self, uri: &str) -> Option<Document> {
        let document = self.documents.remove(uri)?;
        let project = &mut self.projects[document.project];
        project.uris.remove(&document.file);
        project.unsaved.remove(document.file.as_str());
        project.stale.insert(document.file.as_str().to_owned());
        Some(document)
    }

    /// A Game may have been saved beside files that had none.
    pub fn rehome_strays(&mut self) {
        let strays =
            self.projects.iter().filter(|project| project.disk.is_none()).flat_map(|project| project.uris.values());
        for uri in strays.cloned().collect::<Vec<_>>() {
            if let Some(document) = self.home_of(&uri).and_then(|_| self.close(&uri)) {
                self.catch_up();
                self.open(uri, &document.language, document.text, document.version);
            }
        }
    }

    /// The client's word is believed at once, where the watcher's waits to see whether a file comes back.
    pub fn changed_on_disk(&mut self, uri: &str) {
        let Some(on_disk) = uri::to_path(uri) else { return };
        for project in &mut self.projects {
            let Some(file) = project.file_at(&on_disk) else { continue };
            project.stale.extend((!on_disk.is_dir()).then(|| file.clone()));
            project.notices.push(Notice::Changed(file));
        }
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.projects.iter().filter_map(|project| project.follower.deadline()).min()
    }

    /// Compiles what has changed, and tells the client of the diagnostics.
    pub fn catch_up(&mut self) {
        for project in &mut self.projects {
            let Some(files) = project.refresh() else { continue };
            diagnostics::publish(project, &files, &self.documents, self.client.encoding);
            // A client asks anew for a file that it has edited, but cannot know that the others' names have changed.
            if self.client.refreshes_tokens && files.iter().any(|file| !project.uris.contains_key(&Name::new(file))) {
                self.requests_sent += 1;
                transport::request(self.requests_sent, "workspace/semanticTokens/refresh");
            }
        }
    }

    /// The file need not be open.
    pub fn subject(&mut self, uri: &str) -> Option<Subject<'_>> {
        let open = self.documents.get(uri).map(|document| (document.project, document.file));
        let (number, file) = open.or_else(|| self.home_of(uri).map(|(number, file)| (number, Name::new(&file))))?;
        let project = &mut self.projects[number];
        let (text, language) = (project.text(file)?, Language::of_extension(&path::extension(file.as_str()))?);
        Some(Subject { project, client: self.client, file, text, language })
    }
}
