//! From a file's text to its top-level items.

use crate::imports::{self, Request, Role};
use lindwurm_import::{Format, Translation, yarn};
use std::sync::Arc;

use indexmap::IndexMap;
use lindwurm_base::words::{nearest, same_word};
use lindwurm_base::{Anchor, Code, Diagnostic, ItemId, Name, Span};
use lindwurm_program::keys;
use lindwurm_syntax::script::{self, ast};
use lindwurm_syntax::{Language, Node, Text, Tree};
use lindwurm_vfs::{Origin, path};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::db::{Db, File, ItemKey};
use crate::keyword;
use crate::patch::patched_item;
use crate::viewpoint::Viewpoint;

/// The schema's files go by paths in this folder.
pub const NATIVE_FOLDER: &str = "builtin";

pub(crate) fn is_native_file(file: Name) -> bool {
    file.as_str().strip_prefix(NATIVE_FOLDER).is_some_and(|rest| rest.starts_with('/'))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Class,
    Enum,
    Event,
    Object,
    Test,
    Function,
    Struct,
    Const,
    Patch,
    /// The line that names a table. Its rows are items of the table's own file.
    Records,
    /// Something that has a name and an error. Whatever uses the name is accepted.
    Broken,
}

impl Kind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Class => "a class",
            Self::Enum => "an enum",
            Self::Event => "an event",
            Self::Object => "an object",
            Self::Test => "a test",
            Self::Function => "a function",
            Self::Struct => "a struct",
            Self::Const => "a constant",
            Self::Patch => "a patch",
            Self::Records => "a table",
            Self::Broken => "broken",
        }
    }
}

/// An item's syntax, with spans that count from the item's start.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Source {
    Markup(Arc<Tree>),
    Script(Arc<ast::Item>),
}

impl Source {
    pub fn name_span(&self) -> Span {
        match self {
            Self::Script(item) => item.name.span,
            Self::Markup(tree) => {
                let root = tree.root();
                let name =
                    if root.is_object() { root.object_name().or(root.object_class()) } else { keyword::name_of(root) };
                name.unwrap_or(root.name()).span()
            }
        }
    }
}

#[derive(Debug, PartialEq)]
pub(crate) struct Entry {
    pub heading: Heading,
    pub offset: u32,
    pub source: Source,
}

/// What the project's index knows of an item.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Heading {
    pub id: ItemId,
    pub kind: Kind,
    pub aliases: Vec<Name>,
    /// An object's class, or what a patch changes, as written.
    pub class: Option<Name>,
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Parsed {
    pub items: IndexMap<ItemId, Entry, FxBuildHasher>,
    pub diagnostics: Vec<Diagnostic>,
    pub garbled: bool,
    /// The paths that a mod's file names with `replace`.
    pub replaces: Vec<(Name, Span)>,
    /// What it asks of other programs' files, each with the path as it is written.
    pub imports: Vec<(String, Request)>,
    /// If it is such a file, the texts that it has for each Language.
    pub translations: Vec<(String, Arc<Translation>)>,
}

/// All that the index needs of a file. It stays equal through most edits.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Summary {
    pub path: Name,
    pub headings: Vec<Heading>,
    /// The words of a garbled file. Any of them may be a declaration that the parser lost.
    pub lost_words: Vec<Name>,
    pub origin: Option<Origin>,
    pub replaces: Vec<Name>,
    pub imports: Vec<(String, Request)>,
    pub is_imported: bool,
}

impl Summary {
    /// Its layer, and its path there.
    pub fn whereabouts(&self) -> (usize, Name) {
        crate::replace::whereabouts(self.path, self.origin.as_ref())
    }
}

#[salsa::tracked(lru = 16_777_216)]
pub(crate) fn parse(db: &dyn Db, file: File) -> Parsed {
    let (path, text) = (file.path(db), file.text(db));
    let origin = file.origin(db).as_ref();
    let (is_in_mod, namespace) = (origin.is_some_and(Origin::is_a_mod), Viewpoint::of_origin(path, origin).namespace());
    let own_path = origin.map_or(path.as_str(), |origin| {
        if is_in_mod { &origin.path } else { origin.path.split_once('/').unwrap_or_default().1 }
    });
    let is_manifest = lindwurm_vfs::MANIFESTS.contains(&own_path);
    let mut reader =
        Reader { path, is_in_mod, is_manifest, namespace, parsed: Parsed::default(), repeats: FxHashMap::default() };
    match Language::of_extension(&path::extension(path.as_str())) {
        Some(Language::Markup(dialect)) => {
            let document = db.reuse().parse(path, dialect, text);
            reader.parsed.diagnostics = document.diagnostics;
            reader.parsed.garbled = document.garbled;
            // What takes the place of the game's own must go by its names.
            reader.namespace.take_if(|_| document.items.iter().any(|item| item.tree.root().is("replace")));
            for item in document.items {
                let asked = imports::asked_by(item.tree.root());
                let request = |(file, role): (lindwurm_syntax::Scalar, Role)| {
                    (file.text().to_owned(), Request { role, namespace: reader.namespace })
                };
                reader.parsed.imports.extend(asked.map(request));
                reader.markup(item.tree, item.offset);
            }
        }
        _ if yarn::is_yarn(path.as_str()) => reader.dialogue(text),
        _ if let Some(format) = Format::of(path.as_str()) => reader.import(format, text, file.requests(db)),
        _ => reader.script(&Text::plain(&**text), 0),
    }
    reader.parsed
}

#[salsa::tracked]
pub(crate) fn summary(db: &dyn Db, file: File) -> Summary {
    const MOST_WORDS: usize = 100_000;
    let parsed = parse(db, file);
    let mut headings: Vec<_> = parsed.items.values().map(|entry| entry.heading.clone()).collect();
    headings.sort_by_key(|heading| heading.id);
    let mut lost_words = Vec::new();
    if parsed.garbled {
        for heading in &mut headings {
            heading.kind = Kind::Broken;
        }
        let words: std::collections::BTreeSet<_> = script::words(file.text(db)).take(MOST_WORDS).collect();
        let as_rows = words.iter().filter(|_| !file.requests(db).is_empty());
        lost_words.extend(as_rows.map(|word| Name::new(&lindwurm_base::words::plain_name(word))));
        lost_words.extend(words.into_iter().map(Name::new));
    }
    let replaces = parsed.replaces.iter().map(|&(path, _)| path).collect();
    let (imports, is_imported) = (parsed.imports.clone(), !file.requests(db).is_empty());
    Summary {
        path: file.path(db),
        headings,
        lost_words,
        origin: file.origin(db).clone(),
        replaces,
        imports,
        is_imported,
    }
}

/// With the patches of mods merged in.
pub(crate) fn source<'db>(db: &'db dyn Db, item: ItemKey<'db>) -> &'db Option<Source> {
    #[salsa::tracked]
    fn patched_source<'db>(db: &'db dyn Db, item: ItemKey<'db>) -> Option<Source> {
        patched_item(db, item.id(db)).map(|patched| Source::Markup(patched.tree.clone()))
    }
    if patched_item(db, item.id(db)).is_some() { patched_source(db, item) } else { own_source(db, item) }
}

#[salsa::tracked(lru = 16_777_216)]
pub(crate) fn own_source<'db>(db: &'db dyn Db, item: ItemKey<'db>) -> Option<Source> {
    parse(db, item.file(db)).items.get(&item.id(db)).map(|entry| entry.source.clone())
}

pub(crate) fn keep_at_most(db: &mut dyn Db, files: usize, items: usize) {
    parse::set_lru_capacity(db, files);
    own_source::set_lru_capacity(db, items);
}

struct Reader {
    path: Name,
    is_in_mod: bool,
    is_manifest: bool,
    namespace: Option<Name>,
    parsed: Parsed,
    repeats: FxHashMap<Name, u32>,
}

impl Reader {
    fn name(&self, written: &str) -> Name {
        // `|` and the prefix of native names mean something in keys; such names are refused later.
        let written = written.replace('|', "¦").replace("builtin.", "builtin·");
        match self.namespace {
            _ if is_native_file(self.path) => Name::native(&written),
            Some(namespace) => keys::qualified(namespace, &written),
            None => Name::new(&written),
        }
    }

    fn count(&mut self, name: Name) -> u32 {
        let count = self.repeats.entry(name).or_default();
        *count += 1;
        *count - 1
    }

    fn add(&mut self, name: Name, kind: Kind, offset: u32, source: Source) -> &mut Heading {
        let id = ItemId { file: self.path, name, repeat: self.count(name) };
        let heading = Heading { id, kind, aliases: Vec::new(), class: None };
        &mut self.parsed.items.entry(id).or_insert(Entry { heading, offset, source }).heading
    }

    fn error(&mut self, code: Code, span: Span, message: String) -> &mut Diagnostic {
        self.parsed.diagnostics.push(Diagnostic::new(code, Anchor::File(self.path).at(span), message));
        let last = self.parsed.diagnostics.len() - 1;
        &mut self.parsed.diagnostics[last]
    }

    fn script(&mut self, text: &Text, offset: u32) {
        let mut diagnostics = Vec::new();
        for item in script::parse_items(text, Anchor::File(self.path), &mut diagnostics) {
            // Parsed again on its own, it has spans that do not depend on what stands before it.
            let (start, piece) = text.piece(item.range.clone());
            let alone = script::parse_items(&piece, Anchor::Nowhere, &mut Vec::new()).into_iter().next();
            let Some(alone) = alone else { continue };
            let kind = match alone.kind {
                ast::ItemKind::Function(_) => Kind::Function,
                ast::ItemKind::Struct { .. } => Kind::Struct,
                ast::ItemKind::Enum { .. } => Kind::Enum,
                ast::ItemKind::Const { .. } => Kind::Const,
                ast::ItemKind::Broken => Kind::Broken,
            };
            self.add(self.name(item.name.name.as_str()), kind, offset + start, Source::Script(Arc::new(alone)));
        }
        for mut diagnostic in diagnostics {
            diagnostic.place.span = diagnostic.place.span.moved(offset);
            for edit in &mut diagnostic.fix {
                edit.span = edit.span.moved(offset);
            }
            self.parsed.diagnostics.push(diagnostic);
        }
    }

    fn dialogue(&mut self, text: &str) {
        let mut dialogue = yarn::read(text, Anchor::File(self.path));
        for code in &dialogue.scripts {
            self.script(code, 0);
        }
        if let Some(item) = dialogue.variables.and_then(lindwurm_syntax::Sketch::into_item) {
            self.markup(item.tree, item.offset);
        }
        self.parsed.diagnostics.append(&mut dialogue.diagnostics);
    }

    fn import(&mut self, format: Format, text: &str, requests: &[Request]) {
        let keywords: Vec<_> = keyword::reserved_in_markup().collect();
        let mut reader = lindwurm_import::Reader::new(format, text, Anchor::File(self.path), &keywords);
        for Request { role, namespace } in requests {
            let sketches = match role {
                Role::Records { class, sheet } => reader.records(class, sheet.as_deref()),
                Role::Scene { class, base } => reader.scene(class, base.as_deref()),
                Role::Texts { language, columns, sheet } => {
                    let texts =
                        reader.translation(&columns.iter().map(String::as_str).collect::<Vec<_>>(), sheet.as_deref());
                    self.parsed.translations.extend(texts.map(|texts| (language.clone(), texts.into())));
                    continue;
                }
            };
            // The names of a table's rows would be missed wherever they are used.
            self.parsed.garbled |= sketches.is_none() && matches!(role, Role::Records { .. });
            self.namespace = *namespace;
            for item in sketches.into_iter().flatten().filter_map(lindwurm_syntax::Sketch::into_item) {
                self.markup(item.tree, item.offset);
            }
        }
        self.parsed.diagnostics.append(&mut reader.diagnostics);
    }

    fn markup(&mut self, tree: Arc<Tree>, offset: u32) {
        let root = tree.root();
        let kind = [("class", Kind::Class), ("enum", Kind::Enum), ("event", Kind::Event)]
            .into_iter()
            .find(|(word, _)| root.is(word));
        let source = Source::Markup(tree.clone());
        let judged = !self.parsed.garbled && !root.is_broken();
        if root.is_object() {
            self.object(root, offset, source, judged);
        } else if root.is("script") {
            match keyword::code_of(root) {
                _ if root.is_broken() => self.parsed.garbled = true,
                Some(code) => self.script(&code.code(), offset),
                None if judged => {
                    let span = root.head_span().moved(offset);
                    self.error(Code::BadKeyword, span, "`script` takes its code, as one string".into());
                }
                None => {}
            }
        } else if root.is("records") {
            let stem = format!("records#{}", self.path);
            let number = self.count(Name::new(&stem));
            self.add(self.name(&format!("{stem}#{number}")), Kind::Records, offset, source);
        } else if let Some(word) = ["library", "mod", "use"].into_iter().find(|word| root.is(word)) {
            if judged && !self.is_manifest {
                self.error(
                    Code::Misplaced,
                    root.name().span().moved(offset),
                    format!("`{word}` belongs in a manifest"),
                )
                .help("move it to `manifest.kdl`, at the top of the game's, library's or mod's folder");
            }
        } else if root.is("replace") && self.is_in_mod {
            self.replace(root, offset, judged);
        } else if let Some(target) = root.arguments().next().filter(|target| {
            root.is("patch") && (self.is_in_mod || target.text().contains("::") || yarn::is_yarn(self.path.as_str()))
        }) {
            let name = self.name(&format!("patch#{}#{}", self.path, target.text()));
            self.add(name, if root.is_broken() { Kind::Broken } else { Kind::Patch }, offset, source).class =
                Some(Name::new(target.text()));
        } else if let Some((name, (_, kind))) = keyword::name_of(root).zip(kind) {
            let aliases = root
                .children()
                .filter(|child| child.is("alias") && is_native_file(self.path))
                .flat_map(Node::arguments);
            // KDL can only name a class that is capitalised.
            let capitalised = |alias: &str| alias[..1].to_uppercase() + &alias[1..];
            let aliases =
                aliases.flat_map(|alias| [self.name(alias.text()), self.name(&capitalised(alias.text()))]).collect();
            self.add(self.name(name.text()), if root.is_broken() { Kind::Broken } else { kind }, offset, source)
                .aliases = aliases;
        } else {
            if let Some(name) = root.arguments().next().filter(|_| !root.is("patch") && !root.is("replace")) {
                self.add(self.name(name.text()), Kind::Broken, offset, source);
            }
            if judged {
                self.stray(root, offset, kind.is_some() || root.is("patch") && self.is_in_mod);
            }
        }
    }

    fn replace(&mut self, root: Node, offset: u32, judged: bool) {
        if judged && (root.arguments().len() == 0 || root.has_children()) {
            self.error(
                Code::BadKeyword,
                root.head_span().moved(offset),
                "`replace` takes paths, and nothing else".into(),
            )
            .help("write it as in `replace \"levels/cave.kdl\"`");
        }
        for written in root.arguments() {
            let path = path::resolve("", written.text()).unwrap_or_else(|| written.text().to_owned());
            self.parsed.replaces.push((Name::new(&path), written.text_span().moved(offset)));
        }
    }

    fn object(&mut self, root: Node, offset: u32, source: Source, judged: bool) {
        let Some(class) = root.object_class().map(|class| class.text()) else {
            if judged {
                let span = root.name().span().moved(offset);
                self.error(Code::BadKeyword, span, "`Object` needs a class".into())
                    .help("write it as `Object(\"Material\")`");
            }
            return;
        };
        let own_name = root.object_name().map(|name| self.name(name.text()));
        let named_by_file = ["shader", "material", "gui"].contains(&path::extension(self.path.as_str()).as_str());
        let by_file = Name::new(&self.path.as_str().replace('|', "¦"));
        let unnamed = |reader: &mut Self| {
            let stem = format!("{class}#{}", reader.path);
            let number = reader.count(Name::new(&stem));
            reader.name(&format!("{stem}#{number}"))
        };
        let (name, kind, alias) = match own_name {
            Some(name) if class == "Test" => (keys::tagged(&name.to_string(), "test"), Kind::Test, None),
            None if class == "Test" => (unnamed(self), Kind::Test, None),
            _ if named_by_file && !self.repeats.contains_key(&by_file) => (by_file, Kind::Object, own_name),
            Some(name) => (name, Kind::Object, None),
            None => (unnamed(self), Kind::Object, None),
        };
        let heading = self.add(name, kind, offset, source);
        heading.aliases = alias.into_iter().collect();
        heading.class = Some(Name::new(class));
    }

    /// Reports a top-level node that declares nothing.
    fn stray(&mut self, root: Node, offset: u32, lacks_name: bool) {
        const TOP_LEVEL: [&str; 5] = ["class", "enum", "event", "script", "records"];
        let (word, span) = (root.name().text(), root.name().span().moved(offset));
        if lacks_name {
            self.error(Code::BadKeyword, span, format!("`{word}` needs a name"));
        } else if root.is("replace") {
            self.error(Code::Misplaced, span, "`replace` belongs in a mod".into())
                .help("in the game itself, delete the file");
        } else if root.is("patch") {
            self.error(Code::Misplaced, span, "`patch` belongs in a mod".into())
                .help("in the game itself, edit the class or object, or patch a library's as in `patch cards::Card`; a mod is a folder of its own, given with `--mod`");
        } else if keyword::IN_CLASS.iter().any(|keyword| same_word(word, keyword)) {
            self.error(Code::Misplaced, span, format!("`{word}` belongs inside a class or an object"));
        } else if ["fn", "async", "struct", "const"].contains(&word) {
            self.error(Code::Misplaced, span, format!("`{word}` is script, not markup"))
                .help("put it in a `script` string or a `.wurm` file");
        } else if let Some(class) = ["Game", "Scene", "Test", "Material", "Action", "Axis", "Sound"]
            .into_iter()
            .find(|class| same_word(word, class))
        {
            let error = self.error(Code::BadKeyword, span, format!("`{word}` is not how an object is written"));
            match root.dialect() {
                lindwurm_syntax::Dialect::Kdl => error.rewrite(class),
                lindwurm_syntax::Dialect::Xlml => error.help(format!("write `Object(\"{class}\")`")),
            };
        } else {
            let shown = lindwurm_base::words::shortened(word);
            let error = self.error(Code::BadKeyword, span, format!("`{shown}` cannot stand at the top of a file"));
            if nearest(word, TOP_LEVEL).is_none() || !error.suggest(word, TOP_LEVEL) {
                error.help(match root.dialect() {
                    lindwurm_syntax::Dialect::Kdl => {
                        "expected `class`, `enum`, `event`, `script`, or an object, whose class is capitalised"
                    }
                    lindwurm_syntax::Dialect::Xlml => {
                        "expected `Class`, `Enum`, `Event`, `Script` or `Object(\"ClassName\")`"
                    }
                });
            }
        }
    }
}
