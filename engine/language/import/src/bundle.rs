//! A map with the files that it names, such as its tile sets, as one text. Each of those follows a zero byte, which no text
//! has, as its path, another zero byte, and its text or else `?` and why it has none.

use std::collections::BTreeSet;

use lindwurm_base::words::shortened;
use lindwurm_base::{Anchor, Code, Span};
use lindwurm_vfs::{MAX_TEXT_BYTES, path};

use crate::{Format, Reader};

const UNREAD: char = '?';
const MOST_FILES: usize = 10_000;

pub(crate) fn main(text: &str) -> &str {
    text.split('\0').next().unwrap_or(text)
}

/// Each linked file's path, where its text begins, and that.
fn pieces(text: &str) -> impl Iterator<Item = (&str, usize, &str)> {
    let mut pieces = text.split('\0').skip(1);
    std::iter::from_fn(move || pieces.next().zip(pieces.next()))
        .map(|(path, own)| (path, own.as_ptr().addr() - text.as_ptr().addr(), own))
}

pub fn linked_files(text: &str) -> impl Iterator<Item = &str> {
    pieces(text).map(|(path, ..)| path)
}

/// The file in which an offset lies, unless that is the map itself; where its text begins; and that.
pub fn piece_at(text: &str, offset: usize) -> (Option<&str>, usize, &str) {
    let found = pieces(text).take_while(|&(_, start, _)| start <= offset).last();
    found.map_or((None, 0, main(text)), |(path, start, own)| (Some(path), start, own))
}

/// `read` gives the text of a file of the project, or why not.
pub fn with_linked_files(file: &str, text: String, read: &mut dyn FnMut(&str) -> Result<String, String>) -> String {
    let Some(format @ (Format::Tiled | Format::Ldtk)) = Format::of(file) else { return text };
    let links = |file: &str, text: &str| -> Vec<String> {
        let mut reader = Reader::new(format, text, Anchor::Nowhere, &[]);
        let written = if format == Format::Tiled { reader.tiled_links() } else { reader.ldtk_links() };
        written
            .iter()
            .filter_map(|written| path::resolve(path::folder(file), written))
            .filter(|path| !path.contains('\0'))
            .collect()
    };
    let (mut waiting, mut seen, mut whole) = (links(file, &text), BTreeSet::new(), text);
    while let Some(path) = waiting.pop().filter(|_| seen.len() < MOST_FILES && (whole.len() as u64) < MAX_TEXT_BYTES) {
        if seen.insert(path.clone()) {
            let own = read(&path).inspect(|own| waiting.extend(links(&path, own)));
            whole += &format!("\0{path}\0{}", own.unwrap_or_else(|why| format!("{UNREAD}{why}")));
        }
    }
    whole
}

/// A file that a map names.
pub(crate) struct Linked<'t> {
    pub path: &'t str,
    pub start: u32,
    pub text: &'t str,
}

impl<'t> Reader<'t> {
    pub(crate) fn linked(&mut self, from: &str, written: &str, span: Span) -> Option<Linked<'t>> {
        let Some(wanted) = path::resolve(path::folder(from), written) else {
            self.report(Code::OutsideProject, span, format!("`{}` is outside the project", shortened(written)))
                .help("copy the file into the project's folder, and name it there");
            return None;
        };
        let text = self.text;
        let known = self.linked.get_or_insert_with(|| pieces(text).map(|piece| (piece.0, piece)).collect());
        let why = match known.get(&*wanted) {
            Some(&(path, start, text)) if !text.starts_with(UNREAD) => {
                return Some(Linked { path, start: start as u32, text });
            }
            Some((.., why)) => why[1..].to_owned(),
            None => format!("a map may name {MOST_FILES} files, with {} MB in all", MAX_TEXT_BYTES >> 20),
        };
        self.report(Code::MissingFile, span, format!("`{wanted}` cannot be read: {why}"));
        None
    }
}

pub(crate) type Pieces<'t> = rustc_hash::FxHashMap<&'t str, (&'t str, usize, &'t str)>;

/// A path that is written in a file, from the project's root. One that leads outside is refused where it is used.
pub(crate) fn from_root(file: &str, written: &str) -> String {
    path::resolve(path::folder(file), written).unwrap_or_else(|| format!("/{written}"))
}

impl<'t> Reader<'t> {
    /// The path of the file in which something is written.
    pub(crate) fn piece_path(&self, span: Span) -> &'t str {
        piece_at(self.text, span.start as usize).0.unwrap_or(self.path())
    }
}
