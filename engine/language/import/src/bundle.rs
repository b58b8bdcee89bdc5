//! A map with the files that it names, such as its tile sets, as one text. Each of those follows a zero byte, which no text
//! has, as its path, another zero byte, and its text or else `?` and why it has none.

use std::collections::BTreeSet;

use lindwurm_base::words::shortened;
use lindwurm_base::{Anchor, Code, Span};
use lindwurm_vfs::{MAX_TEXT_BYTES, path};

use crate::{Format, Reader};

const UNREAD: char = '?';
const MOST_FILES: usize = 10_000;
const MOST_REPEATED_BYTES: usize = 16 << 20;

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

/// The map itself, which has no path here, and the linked files: each with where its text begins, and that.
pub fn files_in(text: &str) -> impl Iterator<Item = (Option<&str>, usize, &str)> {
    [(None, 0, main(text))].into_iter().chain(pieces(text).map(|(path, start, own)| (Some(path), start, own)))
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
                return self.count_repeated(text.len(), span).map(|()| Linked { path, start: start as u32, text });
            }
            Some((.., why)) => why[1..].to_owned(),
            None => format!("a map may name {MOST_FILES} files, with {} MB in all", MAX_TEXT_BYTES >> 20),
        };
        self.report(Code::MissingFile, span, format!("`{wanted}` cannot be read: {why}"));
        None
    }
}

pub(crate) type Pieces<'t> = rustc_hash::FxHashMap<&'t str, (&'t str, usize, &'t str)>;

/// A path that is written in a file, as the map would write it. One that leads outside is refused where it is used.
pub(crate) fn seen_from(map: &str, file: &str, written: &str) -> String {
    let Some(whole) = path::resolve(path::folder(file), written) else { return format!("/{written}") };
    let (mut rest, mut folders) = (&whole[..], path::folder(map).split('/').filter(|name| !name.is_empty()).peekable());
    while let Some((_, inner)) = rest.split_once('/').filter(|(first, _)| folders.next_if_eq(first).is_some()) {
        rest = inner;
    }
    folders.map(|_| "../").chain([rest]).collect()
}

impl<'t> Reader<'t> {
    /// The path of the file in which something is written.
    pub(crate) fn piece_path(&self, span: Span) -> &'t str {
        let holds =
            |&&(_, start, text): &&(&str, usize, &str)| (start..=start + text.len()).contains(&(span.start as usize));
        self.linked.iter().flat_map(|pieces| pieces.values()).find(holds).map_or(self.path(), |piece| piece.0)
    }

    /// Counts the bytes of a linked file each time that it is used, since a small map could use one without end.
    pub(crate) fn count_repeated(&mut self, bytes: usize, span: Span) -> Option<()> {
        let (most, before) = (2 * self.text.len() + MOST_REPEATED_BYTES, self.used_bytes);
        self.used_bytes = before.saturating_add(bytes);
        if before <= most && self.used_bytes > most {
            let message =
                format!("a map may repeat {} MB of its tile sets, templates and levels", MOST_REPEATED_BYTES >> 20);
            self.report(Code::TooLarge, span, message);
        }
        (self.used_bytes <= most).then_some(())
    }
}
