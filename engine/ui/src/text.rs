//! Shapes text, and keeps it shaped for as long as some view shows it.

use std::sync::Arc;

use cosmic_text::{Attrs, Buffer, Family, FontSystem, Metrics, Shaping, Weight, fontdb};
use glam::Vec2;
use rustc_hash::FxHashMap;

use crate::view::Scale;
use crate::{Align, Font, View};

/// More than fits a screen.
const MAX_CHARACTERS: usize = 16_384;
const MAX_FONT_PIXELS: f32 = 512.0;
const LINE_HEIGHT: f32 = 1.25;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Text {
    content: String,
    font: Font,
    align: Align,
    pub pixels: u32,
}

impl Text {
    pub fn of(view: &View, scale: Scale) -> Option<Self> {
        let pixels = scale.length(view.font_size).clamp(1.0, MAX_FONT_PIXELS) as u32;
        let content: String = shown_characters(&view.text).take(MAX_CHARACTERS).collect();
        (!content.is_empty()).then_some(Self { content, font: view.font, align: view.align, pixels })
    }
}

pub(crate) struct Texts {
    fonts: FontSystem,
    shaped: FxHashMap<Text, Shaped>,
}

struct Shaped {
    buffer: Buffer,
    used: bool,
}

impl Default for Texts {
    fn default() -> Self {
        Self { fonts: built_in_fonts(), shaped: FxHashMap::default() }
    }
}

impl Texts {
    /// The text broken into lines no wider than `width`.
    pub fn wrapped(&mut self, text: &Text, width: Option<f32>) -> (&Buffer, &mut FontSystem) {
        let shaped = self.shaped.entry(text.clone()).or_insert_with(|| Shaped { buffer: buffer(text), used: true });
        shaped.used = true;
        shaped.buffer.set_size(width, None);
        shaped.buffer.shape_until_scroll(&mut self.fonts, false);
        (&shaped.buffer, &mut self.fonts)
    }

    pub fn forget_unused(&mut self) {
        self.shaped.retain(|_, shaped| std::mem::take(&mut shaped.used));
    }
}

pub(crate) fn extent(buffer: &Buffer) -> Vec2 {
    let corners = buffer.layout_runs().map(|run| Vec2::new(run.line_w, run.line_top + run.line_height));
    corners.fold(Vec2::ZERO, Vec2::max).ceil()
}

fn buffer(text: &Text) -> Buffer {
    let size = text.pixels as f32;
    let attrs = match text.font {
        Font::Regular => Attrs::new().family(Family::Name("DejaVu Sans")),
        Font::Bold => Attrs::new().family(Family::Name("DejaVu Sans")).weight(Weight::BOLD),
        Font::Mono => Attrs::new().family(Family::Name("DejaVu Sans Mono")),
    };
    let align = match text.align {
        Align::Left => cosmic_text::Align::Left,
        Align::Center => cosmic_text::Align::Center,
        Align::Right => cosmic_text::Align::Right,
    };
    let mut buffer = Buffer::new_empty(Metrics::new(size, (size * LINE_HEIGHT).ceil()));
    buffer.set_text(&text.content, &attrs, Shaping::Advanced, Some(align));
    buffer
}

pub(crate) fn built_in_fonts() -> FontSystem {
    let mut faces = fontdb::Database::new();
    for file in [dejavu::sans::regular(), dejavu::sans::bold(), dejavu::sans_mono::regular()] {
        faces.load_font_source(fontdb::Source::Binary(Arc::new(file)));
    }
    FontSystem::new_with_locale_and_db("en-US".to_owned(), faces)
}

/// The shaper takes one paragraph at a time, and fonts have no pictures for control characters.
pub(crate) fn shown_characters(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter_map(|c| match c {
        '\u{1c}'..='\u{1e}' | '\u{85}' | '\u{2028}' | '\u{2029}' => Some('\n'),
        _ => (!c.is_control() || matches!(c, '\n' | '\t')).then_some(c),
    })
}
