//! The game's fonts, and its texts in the current language.

use std::sync::Arc;

use lindwurm_asset_store::Assets;
use lindwurm_base::native;
use lindwurm_program::{Program, Value};
use lindwurm_ui::{Font, FontFile, Ui};
use lindwurm_vm::{ObjectId, Text};
use lindwurm_world::{Store, columns};
use rustc_hash::FxHashMap;

use super::theme::Theme;
use crate::fields::file_of;

columns! {
    struct GameColumns for Game { language: ObjectId }
    struct LanguageColumns for Language { texts: Value, font: ObjectId }
    struct FontColumns for Font { file: Option<Text> }
}

pub(super) struct Wording {
    columns: (GameColumns, LanguageColumns, FontColumns),
    fonts: Vec<(ObjectId, FontFile)>,
    /// The language that `texts` are for, and the program that they came from.
    source: (ObjectId, Program),
    texts: FxHashMap<Arc<str>, Arc<str>>,
}

impl Wording {
    pub fn new(program: &Program) -> Self {
        let columns = (GameColumns::bind(program), LanguageColumns::bind(program), FontColumns::bind(program));
        Self { columns, fonts: Vec::new(), source: Default::default(), texts: FxHashMap::default() }
    }

    pub fn chosen_language(&self, store: &Store) -> ObjectId {
        store.get(store.game(), self.columns.0.language)
    }

    fn file(&self, (store, assets): (&Store, &Assets), font: ObjectId) -> Option<FontFile> {
        Some(assets.font(store.is_live(font).then(|| file_of(store, font, self.columns.2.file))??)?)
    }

    /// Whether none of the font files that it has has changed.
    pub fn has_fonts_of(&self, game: (&Store, &Assets)) -> bool {
        self.fonts.iter().all(|(font, old)| self.file(game, *font).is_some_and(|new| Arc::ptr_eq(&new, old)))
    }

    /// Takes in another language, edited texts and changed font files.
    pub fn renew(&mut self, store: &Store, assets: &Assets, ui: &mut Ui) {
        let loaded = |id| Some((id, self.file((store, assets), id)?));
        let fonts: Vec<_> = store.all(native!("Font")).into_iter().filter_map(loaded).collect();
        let is_same = |(new, old): (&(_, FontFile), &(_, FontFile))| Arc::ptr_eq(&new.1, &old.1);
        if fonts.len() != self.fonts.len() || !fonts.iter().zip(&self.fonts).all(is_same) {
            ui.set_fonts(&fonts.iter().map(|(_, file)| file.clone()).collect::<Vec<_>>());
        }
        self.fonts = fonts;

        let mut languages = store.all(native!("Language"));
        let chosen = self.chosen_language(store);
        languages.sort_by_key(|&id| id != chosen);
        let current = languages.first().copied().unwrap_or_default();
        if current != self.source.0 || !languages.is_empty() && !store.program().differences(&self.source.1).is_empty()
        {
            self.source = (current, store.program().clone());
            self.texts.clear();
            for &language in languages.iter().rev() {
                let Value::Map(entries) = store.value(language, self.columns.1.texts) else { continue };
                self.texts.extend(entries.iter().filter_map(|entry| match entry {
                    (Value::String(key), Value::String(text)) => Some((key.clone(), text.clone())),
                    _ => None,
                }));
            }
        }
    }

    /// What `@key` stands for. Any other text is itself, but for `@@`, which is a plain `@`.
    pub fn translated(&self, text: String) -> String {
        match text.strip_prefix('@') {
            Some(plain) if plain.starts_with('@') => plain.to_owned(),
            Some(key) if let Some(found) = self.texts.get(key) => found.to_string(),
            _ => text,
        }
    }

    /// The face for a Font object, or for what the language or the theme has in its place. No object is `regular`.
    pub fn font(&self, store: &Store, id: ObjectId, theme: &Theme) -> Font {
        let built_in = |id| match store.name(id) {
            Some(name) if name == native!("bold") => Some(Font::Bold),
            Some(name) if name == native!("mono") => Some(Font::Mono),
            Some(name) if name != native!("regular") => None,
            _ => Some(Font::Regular),
        };
        let language = self.source.0;
        let of_language = if store.is_live(language) { store.get(language, self.columns.1.font) } else { language };
        let stand_ins: &[ObjectId] = match built_in(id) {
            Some(Font::Regular) => &[of_language, theme.font],
            Some(Font::Bold) => &[of_language, theme.bold_font, theme.font],
            _ => &[],
        };
        let id = stand_ins.iter().copied().find(|&font| store.is_live(font)).unwrap_or(id);
        self.fonts.iter().position(|(known, _)| *known == id).map(Font::Own).or(built_in(id)).unwrap_or_default()
    }
}
