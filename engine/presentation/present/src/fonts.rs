//! The game's own font files.

use lindwurm_asset_store::Assets;
use lindwurm_base::native;
use lindwurm_program::Program;
use lindwurm_ui::{Font, FontFile};
use lindwurm_vm::{ObjectId, Text};
use lindwurm_world::{Store, columns};

use crate::fields::file_of;

columns! { struct FontColumns for Font { file: Option<Text>, weight: i64 } }

pub(crate) struct GameFonts {
    columns: FontColumns,
    /// As [`Font::Own`] numbers them.
    loaded: Vec<(ObjectId, FontFile)>,
}

impl GameFonts {
    pub fn new(program: &Program) -> Self {
        Self { columns: FontColumns::bind(program), loaded: Vec::new() }
    }

    fn present<'a>(
        &self,
        store: &'a Store,
        assets: &'a Assets,
    ) -> impl Iterator<Item = (ObjectId, FontFile)> + use<'a> {
        let columns = self.columns;
        store.each(native!("Font")).filter_map(move |id| {
            let weight = store.get(id, columns.weight).clamp(1, 1000) as u16;
            Some((id, FontFile { bytes: assets.font(file_of(store, id, columns.file)?)?, weight }))
        })
    }

    pub fn are_current(&self, store: &Store, assets: &Assets) -> bool {
        self.present(store, assets).eq(self.loaded.iter().cloned())
    }

    /// Gives the files if they have changed.
    pub fn renew(&mut self, store: &Store, assets: &Assets) -> Option<Vec<FontFile>> {
        if self.are_current(store, assets) {
            return None;
        }
        self.loaded = self.present(store, assets).collect();
        Some(self.loaded.iter().map(|(_, file)| file.clone()).collect())
    }

    /// No object is `regular`.
    pub fn face(&self, store: &Store, id: ObjectId) -> Font {
        match store.name(id) {
            Some(name) if name == native!("bold") => Font::Bold,
            Some(name) if name == native!("mono") => Font::Mono,
            _ => self.loaded.iter().position(|(known, _)| *known == id).map_or(Font::Regular, Font::Own),
        }
    }
}

/// What `[b]` takes in a font's text, if no other font is named for that.
pub(crate) fn bolder(font: Font) -> Font {
    match font {
        Font::Regular => Font::Bold,
        Font::Own(number) => Font::Heavy(number),
        Font::Bold | Font::Mono | Font::Heavy(_) => font,
    }
}
