//! Which characters the built-in fonts and the game's have between them.

use std::sync::Arc;

use lindwurm_assets::Font;
use lindwurm_base::{Code, Diagnostic, Place};
use rustc_hash::FxHashMap;
use ttf_parser::Face;

#[derive(Default)]
pub(super) struct Glyphs {
    fonts: Vec<Arc<Font>>,
    known: FxHashMap<char, bool>,
}

/// Joiners, marks of direction and variation selectors steer the shaping, and are not drawn.
fn is_unseen(letter: char) -> bool {
    letter.is_control()
        || matches!(letter, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{fe00}'..='\u{fe0f}')
}

impl Glyphs {
    /// Says whether the fonts differ.
    pub fn renew(&mut self, fonts: Vec<Arc<Font>>) -> bool {
        let differ = fonts.len() != self.fonts.len() || fonts.iter().zip(&self.fonts).any(|(a, b)| !Arc::ptr_eq(a, b));
        if differ {
            *self = Self { fonts, known: FxHashMap::default() };
        }
        differ
    }

    fn has(&mut self, letter: char) -> bool {
        *self.known.entry(letter).or_insert_with(|| {
            let built_in = [dejavu::sans::regular(), dejavu::sans::bold(), dejavu::sans_mono::regular()];
            let mut files = self.fonts.iter().map(|font| Font::as_ref(font)).chain(built_in);
            files.any(|file| Face::parse(file, 0).is_ok_and(|face| face.glyph_index(letter).is_some()))
        })
    }

    pub fn check(&mut self, text: &str, place: impl FnOnce() -> Place) -> Option<Diagnostic> {
        let letter = text.chars().find(|&letter| !letter.is_ascii() && !is_unseen(letter) && !self.has(letter))?;
        let message = format!("no font of the game has `{letter}` (U+{:04X})", u32::from(letter));
        let mut warning = Diagnostic::new(Code::MissingGlyph, place(), message);
        warning.help("add a font that has it, as the `font` of the view, its Theme or its Language");
        Some(warning)
    }
}
