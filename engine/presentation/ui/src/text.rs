//! Shapes views' texts, and keeps what was shaped lately.

use std::ops::Range;

use cosmic_text::{Metrics, Wrap};
use glam::{Vec2, vec2};
use rustc_hash::FxHashMap;

use crate::fonts::{FontFile, Fonts};
use crate::paragraph::{MAX_FONT_PIXELS, Paragraph, Placed, Setting, Style, Typeface, shows_anything};
use crate::view::Scale;
use crate::{Text, TextPlace};

/// More than fits a screen.
const MAX_CHARACTERS: usize = 16_384;
/// Leaves room for tags.
const MAX_BYTES: usize = 16 * MAX_CHARACTERS;
const LINE_HEIGHT: f32 = 1.25;
/// Beyond so many texts, those that were not laid out lately are forgotten.
const MOST_KEPT: usize = 1024;

/// A text at its size in pixels.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Scaled {
    content: String,
    typeface: Typeface,
    one_line: bool,
    edited_lines: Option<u16>,
    pixels: u32,
    size: u32,
}

impl Scaled {
    pub fn of(text: &Text, scale: Scale) -> Option<Self> {
        let Text { typeface, one_line, edited_lines, .. } = *text;
        let pixels = scale.length(text.size * text.magnification).clamp(1.0, MAX_FONT_PIXELS) as u32;
        let content = &text.content[..text.content.floor_char_boundary(MAX_BYTES)];
        let takes_room =
            text.place != TextPlace::Hidden && (one_line || edited_lines.is_some() || shows_anything(content));
        let size = text.size.max(1.0) as u32;
        takes_room.then(|| Self { content: content.to_owned(), typeface, one_line, edited_lines, pixels, size })
    }

    fn line_height(&self) -> f32 {
        (self.pixels as f32 * LINE_HEIGHT).ceil()
    }

    fn height(&self, paragraph: &Paragraph) -> f32 {
        self.edited_lines
            .map_or(paragraph.extent().y, |lines| f32::from(lines) * self.line_height())
            .max(self.line_height())
    }

    fn paragraph(&self, fonts: &Fonts) -> Paragraph {
        let setting = Setting {
            typeface: self.typeface,
            metrics: Metrics::new(self.pixels as f32, self.line_height()),
            size: self.size as f32,
            most_characters: MAX_CHARACTERS,
            is_edited: self.edited_lines.is_some(),
            one_line: self.one_line,
        };
        let mut paragraph = Paragraph::new(&self.content, &setting, fonts);
        paragraph.buffer.set_wrap(if self.one_line { Wrap::None } else { Wrap::WordOrGlyph });
        paragraph
    }
}

/// A text in its box, which lies at `position` in its view.
pub(crate) struct Lines {
    pub position: Vec2,
    pub size: Vec2,
    pub line_height: f32,
    pub glyphs: Vec<Placed>,
    pub styles: Vec<Style>,
    /// Of a text that is edited.
    pub clusters: Vec<Cluster>,
}

/// Some bytes of a text, and the places at which they begin and end: from right to left in some scripts.
#[derive(Clone)]
pub(crate) struct Cluster {
    pub bytes: Range<usize>,
    pub from: f32,
    pub to: f32,
    /// Of its line.
    pub top: f32,
}

/// The top of a caret that stands before a byte.
pub(crate) fn caret_at(clusters: &[Cluster], byte: usize) -> Vec2 {
    let within = clusters.iter().find(|cluster| cluster.bytes.contains(&byte)).map(|cluster| {
        let share = (byte - cluster.bytes.start) as f32 / cluster.bytes.len() as f32;
        vec2(cluster.from + (cluster.to - cluster.from) * share, cluster.top)
    });
    let last = clusters.iter().filter(|cluster| cluster.bytes.end <= byte).max_by_key(|cluster| cluster.bytes.end);
    within.or(last.map(|last| vec2(last.to, last.top))).unwrap_or_default().round()
}

pub(crate) struct Texts {
    pub fonts: Fonts,
    /// Each with when it was last used.
    shaped: FxHashMap<Scaled, (Paragraph, u64)>,
    uses: u64,
    pub shapings: u64,
}

impl Texts {
    pub fn new(files: &[FontFile]) -> Self {
        Self { fonts: Fonts::new(files), shaped: FxHashMap::default(), uses: 0, shapings: 0 }
    }

    /// The text broken into lines no wider than `width`.
    fn wrapped(&mut self, text: &Scaled, width: Option<f32>) -> (&Paragraph, &Fonts) {
        let (paragraph, used) = self.shaped.entry(text.clone()).or_insert_with(|| {
            self.shapings += 1;
            (text.paragraph(&self.fonts), 0)
        });
        self.uses += 1;
        *used = self.uses;
        paragraph.wrap(width, &mut self.fonts);
        (paragraph, &self.fonts)
    }

    pub fn measure(&mut self, text: &Scaled, width: Option<f32>) -> Vec2 {
        let (paragraph, _) = self.wrapped(text, width);
        vec2(paragraph.extent().x, text.height(paragraph))
    }

    pub fn lines(&mut self, text: &Scaled, position: Vec2, size: Vec2) -> Lines {
        let (paragraph, fonts) = self.wrapped(text, Some(size.x));
        let (height, glyphs, mut clusters) = (text.height(paragraph), paragraph.glyphs(fonts), Vec::new());
        if text.edited_lines.is_some() {
            clusters.extend(glyphs.iter().map(|glyph| {
                let (left, right) = (glyph.cell.x, glyph.cell.x + glyph.cell.z);
                let (from, to) = if glyph.runs_leftwards { (right, left) } else { (left, right) };
                Cluster { bytes: glyph.bytes.clone(), from, to, top: glyph.cell.y }
            }));
            let side = if text.typeface.is_mirrored { size.x } else { 0.0 };
            let empty = paragraph.empty_lines().into_iter();
            clusters.extend(empty.map(|(byte, top)| Cluster { bytes: byte..byte, from: side, to: side, top }));
        }
        Lines {
            position: position + vec2(0.0, ((size.y - height) / 2.0).round()),
            size: vec2(size.x, height),
            line_height: text.line_height(),
            glyphs,
            styles: paragraph.styles.clone(),
            clusters,
        }
    }

    pub fn forget_old(&mut self) {
        if self.shaped.len() > MOST_KEPT {
            let mut ages: Vec<_> = self.shaped.values().map(|(_, used)| *used).collect();
            let middle = ages.len() / 2;
            let median = *ages.select_nth_unstable(middle).1;
            self.shaped.retain(|_, (_, used)| *used >= median);
        }
    }
}
