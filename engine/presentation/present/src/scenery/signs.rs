//! The pictures of the Texts that are shown.

use std::sync::Arc;

use lindwurm_asset_store::Assets;
use lindwurm_assets::Bitmap;
use lindwurm_program::Program;
use lindwurm_ui::{Font, Lettering, SignStyle};
use lindwurm_vm::ObjectId;
use lindwurm_world::Store;
use rustc_hash::FxHashMap;

use crate::fonts::GameFonts;

struct Sign {
    picture: Option<Arc<Bitmap>>,
    /// Those that it was made with.
    icons: Vec<Arc<Bitmap>>,
    is_shown: bool,
}

pub(super) struct Signs {
    lettering: Lettering,
    fonts: GameFonts,
    has_seen_fonts: bool,
    signs: FxHashMap<SignStyle, FxHashMap<String, Sign>>,
}

impl Signs {
    pub fn new(program: &Program) -> Self {
        Self {
            lettering: Lettering::default(),
            fonts: GameFonts::new(program),
            has_seen_fonts: false,
            signs: FxHashMap::default(),
        }
    }

    pub fn font(&mut self, store: &Store, assets: &Assets, id: ObjectId) -> Font {
        if !std::mem::replace(&mut self.has_seen_fonts, true)
            && let Some(files) = self.fonts.renew(store, assets)
        {
            self.lettering = Lettering::new(files);
            self.signs.clear();
        }
        self.fonts.face(store, id)
    }

    pub fn picture(&mut self, text: &str, style: SignStyle, icons: &[(&str, Arc<Bitmap>)]) -> Option<Arc<Bitmap>> {
        let (signs, bitmaps) = (self.signs.entry(style).or_default(), icons.iter().map(|(_, bitmap)| bitmap));
        if signs.get(text).is_none_or(|sign| !sign.icons.iter().map(Arc::as_ptr).eq(bitmaps.clone().map(Arc::as_ptr))) {
            let icon = |wanted: &str| icons.iter().find(|(name, _)| *name == wanted).map(|(_, bitmap)| bitmap.clone());
            let picture = self.lettering.picture(text, style, icon).map(|image| Arc::new(image.into()));
            signs.insert(text.to_owned(), Sign { picture, icons: bitmaps.cloned().collect(), is_shown: true });
        }
        let sign = signs.get_mut(text)?;
        sign.is_shown = true;
        sign.picture.clone()
    }

    pub fn end_frame(&mut self) {
        self.has_seen_fonts = false;
        self.signs.retain(|_, signs| {
            signs.retain(|_, sign| std::mem::take(&mut sign.is_shown));
            !signs.is_empty()
        });
    }
}
