//! The game's texts and fonts in the current language.

use std::sync::Arc;

use lindwurm_asset_store::Assets;
use lindwurm_base::{native, rich};
use lindwurm_program::{Program, Value};
use lindwurm_runtime::World;
use lindwurm_ui::{Font, Typeface, Ui, runs_leftwards};
use lindwurm_vm::ObjectId;
use lindwurm_world::{Store, columns};
use rustc_hash::FxHashMap;

use super::theme::Theme;
use crate::fonts::{GameFonts, bolder};

columns! {
    struct GameColumns for Game { language: ObjectId }
    struct LanguageColumns for Language { texts: Value, font: ObjectId, right_to_left: Option<bool> }
}

pub(super) struct Wording {
    columns: (GameColumns, LanguageColumns),
    pub fonts: GameFonts,
    /// The language that `texts` are for, and the program that they came from.
    source: (ObjectId, Program),
    texts: FxHashMap<Arc<str>, Arc<str>>,
    /// The original language has no texts, since the keys are written in it.
    shows_keys: bool,
    pub is_right_to_left: bool,
}

impl Wording {
    pub fn new(program: &Program) -> Self {
        Self {
            columns: (GameColumns::bind(program), LanguageColumns::bind(program)),
            fonts: GameFonts::new(program),
            source: Default::default(),
            texts: FxHashMap::default(),
            shows_keys: false,
            is_right_to_left: false,
        }
    }

    pub fn chosen_language(&self, store: &Store) -> ObjectId {
        store.get(store.game(), self.columns.0.language)
    }

    fn texts_of(&self, store: &Store, language: ObjectId) -> Vec<(Arc<str>, Arc<str>)> {
        let Value::Map(entries) = store.value(language, self.columns.1.texts) else { return Vec::new() };
        let entry = |entry: &(Value, Value)| match entry {
            (Value::String(key), Value::String(text)) => Some((key.clone(), text.clone())),
            _ => None,
        };
        entries.iter().filter_map(entry).collect()
    }

    /// Takes in another language, edited texts and changed font files.
    pub fn renew(&mut self, world: &World, assets: &Assets, ui: &mut Ui) {
        let store = &world.store;
        if let Some(files) = self.fonts.renew(store, assets) {
            ui.set_fonts(&files);
        }
        let (mut languages, chosen) = (store.all(native!("Language")), self.chosen_language(store));
        let current = if store.is_live(chosen) { chosen } else { languages.first().copied().unwrap_or_default() };
        if current == self.source.0 && (languages.is_empty() || store.program().differences(&self.source.1).is_empty())
        {
            return;
        }
        // In the order in which `tr` looks.
        let original = world.views().original_language();
        languages.sort_by_key(|&id| (id != current, id != original));
        self.source = (current, store.program().clone());
        self.shows_keys = store.is_live(original) && self.texts_of(store, original).is_empty();
        languages.truncate(if self.shows_keys { 1 } else { languages.len() });
        self.texts = languages.iter().rev().flat_map(|&language| self.texts_of(store, language)).collect();
        self.is_right_to_left = languages.first().is_some_and(|&language| {
            store.get(language, self.columns.1.right_to_left).unwrap_or_else(|| {
                let texts = self.texts_of(store, language);
                let directions = texts.iter().filter_map(|(_, text)| runs_leftwards(&rich::plain(&rich::marked(text))));
                directions.map(|is_leftward| if is_leftward { 1 } else { -1 }).sum::<i64>() > 0
            })
        });
    }

    /// What `@key` stands for. Any other text is itself, but for `@@`, which is a plain `@`.
    pub fn translated(&self, text: String) -> String {
        match text.strip_prefix('@') {
            Some(plain) if plain.starts_with('@') => plain.to_owned(),
            Some(key) if let Some(found) = self.texts.get(key) => found.to_string(),
            Some(key) if self.shows_keys => key.to_owned(),
            _ => text,
        }
    }

    /// The faces for a Font object, or for what the language or the theme has in its place. No object is `regular`.
    pub fn typeface(&self, store: &Store, id: ObjectId, theme: &Theme) -> Typeface {
        let language = self.source.0;
        let of_language = if store.is_live(language) { store.get(language, self.columns.1.font) } else { language };
        let face = |id| store.is_live(id).then(|| self.fonts.face(store, id));
        let regular = face(of_language).or(face(theme.font)).unwrap_or(Font::Regular);
        let bold = face(theme.bold_font).filter(|_| face(of_language).is_none()).unwrap_or(bolder(regular));
        let (font, bold_font) = match store.name(id) {
            Some(name) if name == native!("bold") => (bold, bold),
            Some(name) if name != native!("regular") => {
                (self.fonts.face(store, id), bolder(self.fonts.face(store, id)))
            }
            _ => (regular, bold),
        };
        Typeface { font, bold_font, is_mirrored: self.is_right_to_left, ..Typeface::default() }
    }
}
