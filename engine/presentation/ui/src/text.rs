//! Shapes text, and keeps what was shaped lately.

use std::ops::Range;

use cosmic_text::{Buffer, CacheKey, Metrics, Shaping, Wrap};
use glam::{Vec2, vec2};
use lindwurm_base::limit_reached;
use rustc_hash::FxHashMap;

use crate::fonts::{FontFile, Fonts};
use crate::view::Scale;
use crate::{Align, Font, Text, TextPlace};

/// More than fits a screen.
const MAX_CHARACTERS: usize = 16_384;
const MAX_FONT_PIXELS: f32 = 512.0;
const LINE_HEIGHT: f32 = 1.25;
/// Beyond so many texts, those that were not laid out lately are forgotten.
const MOST_KEPT: usize = 1024;

/// A text at its size in pixels.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Scaled {
    content: String,
    font: Font,
    align: Align,
    pub one_line: bool,
    pixels: u32,
}

impl Scaled {
    pub fn of(text: &Text, scale: Scale) -> Option<Self> {
        let pixels = scale.length(text.size).clamp(1.0, MAX_FONT_PIXELS) as u32;
        if text.content.len() > MAX_CHARACTERS && shown_characters(&text.content).nth(MAX_CHARACTERS).is_some() {
            limit_reached!("a view shows {MAX_CHARACTERS} characters of its text; the rest is left out");
        }
        let shown = shown_characters(&text.content).take(MAX_CHARACTERS);
        let content: String = shown.map(|c| if text.one_line && c == '\n' { ' ' } else { c }).collect();
        let takes_room = text.place != TextPlace::Hidden && (text.one_line || !content.is_empty());
        takes_room.then_some(Self { content, font: text.font, align: text.align, one_line: text.one_line, pixels })
    }

    fn line_height(&self) -> f32 {
        (self.pixels as f32 * LINE_HEIGHT).ceil()
    }
}

/// A text in its box, which lies at `position` in its view.
pub(crate) struct Lines {
    pub position: Vec2,
    pub size: Vec2,
    pub font_pixels: f32,
    /// Each with the pen's place in the box.
    pub glyphs: Vec<(CacheKey, Vec2)>,
    /// Of a text on one line.
    pub clusters: Vec<Cluster>,
}

/// Some bytes of a text, and the places at which they begin and end: from right to left in some scripts.
#[derive(Clone)]
pub(crate) struct Cluster {
    pub bytes: Range<usize>,
    pub from: f32,
    pub to: f32,
}

impl Lines {
    pub fn caret_at(&self, byte: usize) -> f32 {
        let within = self.clusters.iter().find(|cluster| cluster.bytes.contains(&byte)).map(|cluster| {
            let share = (byte - cluster.bytes.start) as f32 / cluster.bytes.len() as f32;
            cluster.from + (cluster.to - cluster.from) * share
        });
        let last = self.clusters.iter().max_by_key(|cluster| cluster.bytes.end);
        within.or(last.map(|last| last.to)).unwrap_or(0.0).round()
    }
}

pub(crate) struct Texts {
    pub fonts: Fonts,
    /// Each with when it was last used.
    shaped: FxHashMap<Scaled, (Buffer, u64)>,
    uses: u64,
    pub shapings: u64,
}

impl Texts {
    pub fn new(files: &[FontFile]) -> Self {
        Self { fonts: Fonts::new(files), shaped: FxHashMap::default(), uses: 0, shapings: 0 }
    }

    /// The text broken into lines no wider than `width`.
    fn wrapped(&mut self, text: &Scaled, width: Option<f32>) -> &Buffer {
        let (buffer, used) = self.shaped.entry(text.clone()).or_insert_with(|| {
            self.shapings += 1;
            (buffer(text, &self.fonts), 0)
        });
        self.uses += 1;
        *used = self.uses;
        buffer.set_size(width, None);
        buffer.shape_until_scroll(&mut self.fonts.system, false);
        buffer
    }

    pub fn measure(&mut self, text: &Scaled, width: Option<f32>) -> Vec2 {
        extent(self.wrapped(text, width)).max(vec2(0.0, text.line_height()))
    }

    pub fn lines(&mut self, text: &Scaled, position: Vec2, size: Vec2) -> Lines {
        let buffer = self.wrapped(text, Some(size.x));
        let height = extent(buffer).y.max(text.line_height());
        let (mut glyphs, mut clusters) = (Vec::new(), Vec::new());
        for run in buffer.layout_runs() {
            for glyph in run.glyphs {
                let physical = glyph.physical((0.0, run.line_y.round()), 1.0);
                glyphs.push((physical.cache_key, vec2(physical.x as f32, physical.y as f32)));
                let (left, right) = (glyph.x, glyph.x + glyph.w);
                let (from, to) = if glyph.level.is_rtl() { (right, left) } else { (left, right) };
                clusters.extend(text.one_line.then_some(Cluster { bytes: glyph.start..glyph.end, from, to }));
            }
        }
        let position = position + vec2(0.0, ((size.y - height) / 2.0).round());
        Lines { position, size: vec2(size.x, height), font_pixels: text.pixels as f32, glyphs, clusters }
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

pub(crate) fn extent(buffer: &Buffer) -> Vec2 {
    let corners = buffer.layout_runs().map(|run| Vec2::new(run.line_w, run.line_top + run.line_height));
    corners.fold(Vec2::ZERO, Vec2::max).ceil()
}

pub(crate) fn alignment(align: Align) -> cosmic_text::Align {
    match align {
        Align::Left => cosmic_text::Align::Left,
        Align::Center => cosmic_text::Align::Center,
        Align::Right => cosmic_text::Align::Right,
    }
}

fn buffer(text: &Scaled, fonts: &Fonts) -> Buffer {
    let align = alignment(text.align);
    let mut buffer = Buffer::new_empty(Metrics::new(text.pixels as f32, text.line_height()));
    buffer.set_wrap(if text.one_line { Wrap::None } else { Wrap::WordOrGlyph });
    buffer.set_text(&text.content, &fonts.attributes(text.font), Shaping::Advanced, Some(align));
    buffer
}

/// The shaper takes one paragraph at a time, and fonts have no pictures for control characters.
pub(crate) fn shown_characters(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter_map(|c| match c {
        '\u{1c}'..='\u{1e}' | '\u{85}' | '\u{2028}' | '\u{2029}' => Some('\n'),
        _ => (!c.is_control() || matches!(c, '\n' | '\t')).then_some(c),
    })
}
