//! The pictures of the Texts that are shown.

use std::sync::Arc;

use lindwurm_asset_store::Assets;
use lindwurm_assets::Bitmap;
use lindwurm_base::native;
use lindwurm_program::Program;
use lindwurm_ui::{Font, FontFile, Lettering, SignStyle};
use lindwurm_vm::{ObjectId, Text};
use lindwurm_world::{Store, columns};
use rustc_hash::FxHashMap;

use crate::fields::file_of;

columns! { struct FontColumns for Font { file: Option<Text> } }

/// A picture, and whether this frame has shown it.
type Sign = (Option<Arc<Bitmap>>, bool);

pub(super) struct Signs {
    columns: FontColumns,
    lettering: Lettering,
    /// The game's own, as `lettering` numbers them.
    fonts: Vec<(ObjectId, FontFile)>,
    has_seen_fonts: bool,
    pictures: FxHashMap<SignStyle, FxHashMap<String, Sign>>,
}

impl Signs {
    pub fn new(program: &Program) -> Self {
        Self {
            columns: FontColumns::bind(program),
            lettering: Lettering::default(),
            fonts: Vec::new(),
            has_seen_fonts: false,
            pictures: FxHashMap::default(),
        }
    }

    fn take_in_fonts(&mut self, store: &Store, assets: &Assets) {
        let loaded = |id| Some((id, assets.font(file_of(store, id, self.columns.file)?)? as FontFile));
        let fonts = || store.each(native!("Font")).filter_map(loaded);
        let identity = |(id, file): &(ObjectId, FontFile)| (*id, Arc::as_ptr(file).addr());
        if !fonts().map(|font| identity(&font)).eq(self.fonts.iter().map(identity)) {
            self.fonts = fonts().collect();
            self.lettering = Lettering::new(self.fonts.iter().map(|(_, file)| file.clone()).collect());
            self.pictures.clear();
        }
    }

    pub fn font(&mut self, store: &Store, assets: &Assets, id: ObjectId) -> Font {
        if !std::mem::replace(&mut self.has_seen_fonts, true) {
            self.take_in_fonts(store, assets);
        }
        match store.name(id) {
            Some(name) if name == native!("bold") => Font::Bold,
            Some(name) if name == native!("mono") => Font::Mono,
            _ => self.fonts.iter().position(|(known, _)| *known == id).map_or(Font::Regular, Font::Own),
        }
    }

    pub fn picture(&mut self, text: &str, style: SignStyle) -> Option<Arc<Bitmap>> {
        let pictures = self.pictures.entry(style).or_default();
        if !pictures.contains_key(text) {
            let picture = self.lettering.picture(text, style).map(|image| Arc::new(image.into()));
            pictures.insert(text.to_owned(), (picture, true));
        }
        let (picture, is_shown) = pictures.get_mut(text)?;
        *is_shown = true;
        picture.clone()
    }

    pub fn end_frame(&mut self) {
        self.has_seen_fonts = false;
        self.pictures.retain(|_, pictures| {
            pictures.retain(|_, (_, is_shown)| std::mem::take(is_shown));
            !pictures.is_empty()
        });
    }
}
