//! What an editor asks: what each name in a file means, and what could be written at a place.
//!
//! Both come from lowering the item once more with [`Notes`] switched on, so they cannot disagree with the checker,
//! and cost nothing while compiling.

mod candidates;
mod notes;
mod symbol;

use std::sync::Arc;

use lindwurm_base::words::{fold, same_word};
use lindwurm_base::{Anchor, ItemId, Name, Span, with_deep_stack};
use lindwurm_program::keys;
use salsa::Setter;

pub use self::candidates::{Candidate, Candidates};
pub use self::notes::{CURSOR, CallNote, Notes};
pub(crate) use self::notes::{Position, Wanted};
pub use self::symbol::{Mention, Sort, Symbol};
use crate::Compiler;
use crate::context::Context;
use crate::db::{Db, File, ItemKey};
use crate::files::{Entry, Kind, Source, parse, source};
use crate::index::definition;
use crate::lower::lower;
use crate::patch::{self, Layer, patched_item};

/// What the compiler makes of a text that has [`CURSOR`] in it.
#[derive(Default)]
pub struct Probe {
    /// `None` if the text is too broken to reach the cursor.
    pub candidates: Option<Candidates>,
    pub calls: Vec<CallNote>,
}

fn lower_noting(db: &dyn Db, file: File, id: ItemId) -> Notes {
    let mut cx = Context::new(db, Anchor::Item(id));
    cx.notes = Some(Box::default());
    if let Some(source) = source(db, ItemKey::new(db, file, id)) {
        lower(&mut cx, id, source);
    }
    let mut notes = cx.notes.map(|notes| *notes).unwrap_or_default();
    for &(again, original) in patched_item(db, id).iter().flat_map(|patched| &patched.echoes) {
        let same = |mention: &&Mention| mention.span.start <= original.start && original.end <= mention.span.end;
        let echo =
            notes.mentions.iter().find(same).map(|mention| Mention { span: again, declares: false, ..mention.clone() });
        notes.mentions.extend(echo);
    }
    notes
}

/// Adds what is written in one item, with spans that count from the start of its file.
fn note_item(db: &dyn Db, file: File, entry: &Entry, all: &mut Notes) {
    let id = entry.heading.id;
    let target = entry
        .heading
        .class
        .filter(|_| entry.heading.kind == Kind::Patch)
        .and_then(|name| patch::target(db, id.file, name));
    for (file, lowered) in [(file, id)].into_iter().chain(target.map(|target| (target.file, target.id))) {
        let layers = patched_item(db, lowered).map_or(&[][..], |patched| &patched.layers);
        all.absorb(lower_noting(db, file, lowered), |span| {
            let place = Layer::settle(layers, Anchor::Item(lowered).at(span));
            (place.anchor == Anchor::Item(id)).then(|| place.span.moved(entry.offset))
        });
    }
}

/// Cuts a mention down to the name itself, without quotes or what leads to it. False if no name stands there.
fn tighten(mention: &mut Mention, text: &str) -> bool {
    let Some(written) = text.get(mention.span.range()) else { return false };
    let inner = written.trim_end_matches(['"', '#']);
    let name = match mention.symbol.sort {
        Sort::File => inner.trim_start_matches(['"', '#']),
        _ => inner.rsplit(['.', '"', '#', ':']).next().unwrap_or(inner).trim_start(),
    };
    let end = mention.span.start as usize + inner.len();
    mention.span = Span::new(end - name.len(), end);
    let is_spelt = same_word(name, keys::unqualified(mention.symbol.name));
    mention.is_implied |= !is_spelt;
    // Code that the compiler makes up has spans of one byte.
    is_spelt || name.len() > 1
}

fn notes_of(db: &dyn Db, file: File) -> Notes {
    let mut notes = Notes::default();
    for entry in parse(db, file).items.values() {
        note_item(db, file, entry, &mut notes);
    }
    let text = file.text(db);
    notes.mentions.retain_mut(|mention| tighten(mention, text));
    notes.mentions.sort_by_key(|mention| (mention.span, mention.is_implied, !mention.declares));
    notes.mentions.dedup_by(|later, first| (later.span, later.symbol) == (first.span, first.symbol));
    notes.colors.sort_by_key(|(span, _)| *span);
    notes.colors.dedup();
    notes
}

impl Compiler {
    /// With spans that count from the start of the file, and mentions in the order of the text.
    pub fn notes(&self, path: Name) -> Notes {
        with_deep_stack(|| self.file(path).map(|file| notes_of(&self.db, file)).unwrap_or_default())
    }

    /// The files that have a word, however it is spelt.
    pub fn files_with_word(&self, word: &str) -> Vec<Name> {
        let (files, word) = (self.files(), fold(word));
        let found = self.each(&files, |db, file| fold(file.text(db)).contains(&word).then(|| file.path(db)));
        found.into_iter().flatten().collect()
    }

    /// Every mention of a symbol, and for a class also those of the components that go by its name.
    pub fn mentions_of(&self, symbol: Symbol) -> Vec<(Name, Mention)> {
        let word = lindwurm_vfs::path::file_name(keys::unqualified(symbol.name));
        let files: Vec<_> = self.files_with_word(word).into_iter().filter_map(|path| self.file(path)).collect();
        let is_wanted = |mention: &Mention| {
            mention.symbol == symbol || symbol.sort == Sort::Class && mention.named_after == Some(symbol.name)
        };
        let in_file = |db: &crate::db::Database, file: File| {
            let wanted = notes_of(db, file).mentions.into_iter().filter(is_wanted);
            wanted.map(|mention| (file.path(db), mention)).collect::<Vec<_>>()
        };
        with_deep_stack(|| self.each(&files, in_file)).concat()
    }

    pub fn declaration(&self, symbol: Symbol) -> Option<(Name, Span)> {
        if symbol.sort == Sort::File {
            return Some((symbol.name, Span::default()));
        }
        let declares = |mention: &Mention| mention.symbol == symbol && mention.declares;
        let home = definition(&self.db, keys::item_of(symbol.owner.unwrap_or(symbol.name))).map(|home| home.id.file);
        let at_home = home.and_then(|file| Some((file, self.notes(file).mentions.into_iter().find(declares)?)));
        let found = at_home.or_else(|| self.mentions_of(symbol).into_iter().find(|(_, mention)| declares(mention)));
        found.map(|(file, mention)| (file, mention.span))
    }

    /// Compiles the one item that has [`CURSOR`] at `at` in `text`, as if the file had that text, and then forgets it.
    /// `typed` is the start of the word that the cursor stands for.
    pub fn probe(&mut self, path: Name, text: &str, at: usize, typed: &str) -> Probe {
        let Some(file) = self.file(path) else { return Probe::default() };
        let (real, text) = (file.text(&self.db).clone(), Arc::<str>::from(text));
        with_deep_stack(|| {
            file.set_text(&mut self.db).to(text.clone());
            let mut notes = Notes::default();
            let parsed = parse(&self.db, file);
            let entry =
                parsed.items.values().filter(|entry| entry.offset as usize <= at).max_by_key(|entry| entry.offset);
            let holds_cursor = |entry: &&Entry| match &entry.source {
                Source::Markup(tree) => at < (entry.offset + tree.root().span().end) as usize,
                Source::Script(_) => true,
            };
            if let Some(id) = entry.filter(holds_cursor).filter(|_| !parsed.garbled).map(|entry| entry.heading.id) {
                self.set_inputs(vec![(path, Some(text))], None);
                note_item(&self.db, file, &parse(&self.db, file).items[&id], &mut notes);
            }
            let candidates = (!notes.wanted.is_empty()).then(|| self.candidates(path, &notes.wanted, typed));
            self.set_inputs(vec![(path, Some(real))], None);
            Probe { candidates, calls: notes.calls }
        })
    }

    /// What may begin a line at the top of a markup file.
    pub fn top_level_candidates(&self, path: Name, typed: &str) -> Candidates {
        with_deep_stack(|| self.candidates(path, &[Wanted::TopLevel], typed))
    }

    fn candidates(&self, path: Name, wanted: &[Wanted], typed: &str) -> Candidates {
        let is_in_mod = self
            .file(path)
            .is_some_and(|file| file.origin(&self.db).as_ref().is_some_and(lindwurm_vfs::Origin::is_a_mod));
        candidates::gather(&self.db, path, is_in_mod, wanted, typed)
    }
}
