//! Reads the files of other programs as content. Each becomes a text, in which diagnostics can point, and then trees
//! such as markup has. Nothing here knows a project's classes.
//!
//! This crate's Rust API is internal to Lindwurm.

mod aseprite;
mod bundle;
mod gettext;
mod gltf;
mod json;
mod ldtk;
mod names;
mod parts;
mod plurals;
mod records;
mod table;
mod tiled;
mod translation;
mod workbook;
pub mod yarn;

use lindwurm_base::{Anchor, Code, Diagnostic, Span};
use lindwurm_syntax::Sketch;
use lindwurm_vfs::{Encoding, path};

pub use bundle::{files_in, linked_files, with_linked_files};
pub use gettext::template;
pub use names::{hidden_class, record_name};
pub use translation::Translation;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// CSV or TSV.
    Separated,
    Workbook,
    Json,
    Gettext,
    Gltf,
    Tiled,
    Ldtk,
    Aseprite,
}

impl Format {
    pub fn of(file: &str) -> Option<Self> {
        Some(match path::extension(file).as_str() {
            "csv" | "tsv" => Self::Separated,
            "xlsx" | "ods" => Self::Workbook,
            "json" => Self::Json,
            "po" | "pot" => Self::Gettext,
            "glb" | "gltf" => Self::Gltf,
            "tmx" | "tmj" => Self::Tiled,
            "ldtk" => Self::Ldtk,
            "aseprite" | "ase" => Self::Aseprite,
            _ => return None,
        })
    }

    pub fn holds_records(self) -> bool {
        matches!(self, Self::Separated | Self::Workbook | Self::Json)
    }

    pub fn holds_texts(self) -> bool {
        matches!(self, Self::Separated | Self::Workbook | Self::Gettext)
    }

    pub fn holds_a_scene(self) -> bool {
        matches!(self, Self::Gltf | Self::Tiled | Self::Ldtk | Self::Aseprite)
    }
}

/// A file's own text, or for a binary one a text that says the same.
pub fn text_of(file: &str, bytes: &[u8]) -> Result<String, String> {
    if bytes.starts_with(b"version https://git-lfs") {
        return Err("it is only a Git LFS pointer; run `git lfs pull`".to_owned());
    }
    match Format::of(file) {
        Some(Format::Workbook) => workbook::text_of(bytes),
        Some(Format::Aseprite) => aseprite::text_of(bytes),
        Some(Format::Gltf) if bytes.starts_with(b"glTF") => gltf::text_of(bytes),
        _ => Some(Encoding::decode(bytes).0.into_owned())
            .filter(|text| !text.contains('\0'))
            .ok_or_else(|| "it holds zero bytes, so it is not text, or is UTF-16 without a byte order mark".to_owned()),
    }
}

/// Says which cell is at an offset of a workbook's text, since no line of the file itself does.
pub fn cell_at(file: &str, text: &str, offset: usize) -> Option<String> {
    workbook::cell_at(text, offset).filter(|_| Format::of(file) == Some(Format::Workbook))
}

/// Reads one file, and gathers what is wrong with it.
pub struct Reader<'t> {
    format: Format,
    text: &'t str,
    anchor: Anchor,
    /// The words that mean something in markup, and so name no field or part.
    keywords: &'t [&'t str],
    /// By path, once one has been asked for.
    linked: Option<bundle::Pieces<'t>>,
    /// Of those, each as often as it has been used.
    used_bytes: usize,
    pub diagnostics: Vec<Diagnostic>,
}

impl<'t> Reader<'t> {
    pub fn new(format: Format, text: &'t str, anchor: Anchor, keywords: &'t [&'t str]) -> Self {
        Self { format, text, anchor, keywords, linked: None, used_bytes: 0, diagnostics: Vec::new() }
    }

    /// An object for each row. `None` if the file cannot be made out.
    pub fn records(&mut self, class: &str, sheet: Option<&str>) -> Option<Vec<Sketch>> {
        self.check_encoding()?;
        if self.format == Format::Json { self.json_records(class) } else { self.table_records(class, sheet) }
    }

    /// The [`hidden_class`] that the class `name` extends, and the objects that it needs.
    pub fn scene(&mut self, name: &str, base: Option<&str>) -> Option<Vec<Sketch>> {
        self.check_encoding()?;
        let class = Sketch::made("Class", [hidden_class(name)], Span::default());
        let class = class.with([Sketch::made("Extends", [base.unwrap_or("builtin.Entity")], Span::default())]);
        match self.format {
            Format::Tiled => self.tiled(name, class),
            Format::Ldtk => self.ldtk(name, class),
            Format::Aseprite => self.aseprite(class),
            _ => self.gltf(name, class),
        }
    }

    /// `columns` are the headings under which a table may have this language, the likeliest first.
    pub fn translation(&mut self, columns: &[&str], sheet: Option<&str>) -> Option<Translation> {
        self.check_encoding()?;
        if self.format == Format::Gettext { self.gettext() } else { self.table_translation(columns, sheet) }
    }

    fn report(&mut self, code: Code, span: Span, message: impl Into<String>) -> &mut Diagnostic {
        self.diagnostics.push_mut(Diagnostic::new(code, self.anchor.at(span), message))
    }

    /// The path of the file itself.
    fn path(&self) -> &'static str {
        self.anchor.file().map_or("", |file| file.as_str())
    }

    /// The name of the node for a property of something in a level, unless it is left out.
    fn property(&mut self, written: &str, span: Span) -> Option<lindwurm_syntax::Word> {
        let name = names::field_name(written).filter(|name| name == "was" || self.may_be_a_field(name, span))?;
        Some(lindwurm_syntax::Word::typed(name, span, lindwurm_syntax::Notation::Exact))
    }

    fn check_encoding(&mut self) -> Option<()> {
        let Some((at, mark)) = self.text.match_indices(char::REPLACEMENT_CHARACTER).next() else { return Some(()) };
        let message = "these bytes are not UTF-8, so it is not known which letters they are";
        let help = match self.format {
            Format::Separated => "save it as \"CSV UTF-8\", or name the .xlsx or .ods file itself",
            _ => "open the file in the encoding that it was written in, and save it as UTF-8",
        };
        self.report(Code::UnreadableFile, Span::new(at, at + mark.len()), message).help(help);
        None
    }

    /// Whether a heading or a property's name could be a field's. Reports one that is a keyword.
    fn may_be_a_field(&mut self, name: &str, span: Span) -> bool {
        let first = name.split('.').next().unwrap_or(name);
        let is_keyword = self.keywords.iter().any(|keyword| lindwurm_base::words::same_word(first, keyword));
        if is_keyword {
            self.report(Code::NoEffect, span, format!("`{first}` is a keyword, so no field has this name"))
                .help("rename it; a name that starts with `_` is left out without a warning");
        }
        !is_keyword
    }
}
