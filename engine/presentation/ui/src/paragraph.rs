//! A text with its tags, shaped as one, for views and signs alike.

use std::ops::Range;
use std::sync::Arc;

use cosmic_text::{Buffer, CacheKey, CacheKeyFlags, Metrics, Shaping};
use glam::{Vec2, Vec4, vec2, vec4};
use lindwurm_base::limit_reached;
use lindwurm_base::rich::{self, Ink, Tag};
use unicode_bidi::{BidiClass, bidi_class};
use unicode_segmentation::UnicodeSegmentation;

use crate::fonts::Fonts;
use crate::{Align, Font};

pub(crate) const MAX_FONT_PIXELS: f32 = 512.0;
const MOST_OPEN_TAGS: usize = 32;
/// Takes an icon's room: it is no space, and has no direction.
const ICON: &str = "■";
const RIGHT_TO_LEFT_MARK: &str = "\u{200f}";

/// How a text is set, whatever its tags say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Typeface {
    pub font: Font,
    /// What `[b]` takes.
    pub bold_font: Font,
    pub align: Align,
    /// The language reads from right to left, so the sides of `align` are swapped.
    pub is_mirrored: bool,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Style {
    is_bold: bool,
    is_italic: bool,
    scale: Option<f32>,
    pub is_underlined: bool,
    pub is_struck: bool,
    pub ink: Option<Ink>,
    pub icon: Option<String>,
    pub link: Option<Arc<str>>,
    pub tip: Option<Arc<str>>,
}

/// With the target of a link or the text of a tip, which all its glyphs share.
type OpenTag<'t> = (Tag<'t>, Option<Arc<str>>);

fn opened(tag: Tag) -> OpenTag {
    (tag, if let Tag::Link(text) | Tag::Tip(text) = tag { Some(text.into()) } else { None })
}

impl Style {
    /// `size` is what the text's own is called.
    fn of(open: &[OpenTag], size: f32) -> Self {
        let mut style = Self::default();
        for (tag, text) in open {
            match *tag {
                Tag::Bold => style.is_bold = true,
                Tag::Italic => style.is_italic = true,
                Tag::Underline => style.is_underlined = true,
                Tag::Strike => style.is_struck = true,
                Tag::Color(ink) => style.ink = Some(ink),
                Tag::Size(own) => style.scale = Some(own / size),
                Tag::Scale(scale) => style.scale = Some(style.scale.unwrap_or(1.0) * scale),
                Tag::Link(_) => {
                    style.link.clone_from(text);
                    style.is_underlined = true;
                }
                Tag::Tip(_) => style.tip.clone_from(text),
                Tag::Icon(_) | Tag::End(_) => {}
            }
        }
        style
    }
}

/// A glyph in its text's box.
#[derive(Clone)]
pub(crate) struct Placed {
    pub key: CacheKey,
    pub pen: Vec2,
    /// Its share of its line: x, y, width and height.
    pub cell: Vec4,
    /// Into the paragraph's styles.
    pub style: usize,
    /// How many characters come before it.
    pub character: u32,
    pub bytes: Range<usize>,
    pub runs_leftwards: bool,
    /// It is to be bold, and its font has no such face.
    pub is_thickened: bool,
}

impl Placed {
    pub fn font_pixels(&self) -> f32 {
        f32::from_bits(self.key.font_size_bits)
    }

    /// The rectangles of its underline and its strike.
    pub fn rules(&self, style: &Style) -> impl Iterator<Item = Vec4> + use<> {
        let (pixels, left, right) = (self.font_pixels(), self.cell.x.round(), (self.cell.x + self.cell.z).round());
        let at = |below: f32| vec4(left, (self.pen.y + below * pixels).round(), right - left, (pixels / 16.0).ceil());
        [style.is_underlined.then(|| at(0.12)), style.is_struck.then(|| at(-0.3))].into_iter().flatten()
    }

    /// Where an icon in its place stands.
    pub fn icon_box(&self) -> Vec4 {
        let side = self.cell.z.round();
        vec4(self.cell.x.round(), (self.pen.y - 0.35 * self.font_pixels() - side / 2.0).round(), side, side)
    }
}

pub(crate) struct Paragraph {
    pub buffer: Buffer,
    pub styles: Vec<Style>,
    /// For each byte that is shaped, how many of the writer's characters come before it.
    characters: Vec<u32>,
}

/// What a paragraph is made of, besides its text.
pub(crate) struct Setting {
    pub typeface: Typeface,
    pub metrics: Metrics,
    /// What the font's size is called in a `[size]` tag.
    pub size: f32,
    pub most_characters: usize,
    /// Its bytes are a TextInput's, so nothing may be put among them.
    pub is_edited: bool,
    pub one_line: bool,
}

/// Whether a text's first letter is of a script that is written from right to left.
pub fn runs_leftwards(text: &str) -> Option<bool> {
    text.chars().map(bidi_class).find_map(|class| match class {
        BidiClass::L => Some(false),
        BidiClass::R | BidiClass::AL => Some(true),
        _ => None,
    })
}

/// The shaper takes one paragraph at a time, and fonts have no pictures for control characters.
fn shown_characters(text: &str, one_line: bool) -> impl Iterator<Item = char> {
    text.chars().filter_map(move |letter| match letter {
        '\n' | '\u{1c}'..='\u{1e}' | '\u{85}' | '\u{2028}' | '\u{2029}' => Some(if one_line { ' ' } else { '\n' }),
        _ => (!letter.is_control() || letter == '\t').then_some(letter),
    })
}

pub(crate) fn shows_anything(text: &str) -> bool {
    rich::runs(text)
        .any(|(tag, run)| matches!(tag, Some(Tag::Icon(_))) || shown_characters(run, false).next().is_some())
}

/// A text in runs of one style and font.
#[derive(Default)]
struct Runs {
    text: String,
    /// Each with its end.
    runs: Vec<(usize, usize, Font)>,
    characters: Vec<u32>,
    count: u32,
}

impl Runs {
    fn push(&mut self, text: &str, style: usize, font: Font, counts: bool) {
        self.text += text;
        for letter in text.chars() {
            self.characters.extend(std::iter::repeat_n(self.count, letter.len_utf8()));
            self.count += u32::from(counts);
        }
        self.runs.pop_if(|&mut (_, own_style, own_font)| (own_style, own_font) == (style, font));
        self.runs.push((self.text.len(), style, font));
    }
}

impl Paragraph {
    pub fn new(text: &str, setting: &Setting, fonts: &Fonts) -> Self {
        let Setting { typeface, metrics, most_characters, .. } = *setting;
        // A sentence that begins with a foreign name still runs as its language does, and so do arrows and brackets.
        let is_leftward = |letter| matches!(bidi_class(letter), BidiClass::R | BidiClass::AL);
        let is_turned = typeface.is_mirrored
            && !setting.is_edited
            && (text.contains(is_leftward) || !text.contains(char::is_alphanumeric));
        let (mut runs, mut styles, mut open) = (Runs::default(), Vec::new(), Vec::<OpenTag>::new());
        for (tag, run) in rich::runs(text).take(most_characters) {
            match tag {
                Some(Tag::End(name)) => {
                    if let Some(begun) = open.iter().rposition(|(own, _)| name.is_empty() || own.name() == name) {
                        open.remove(begun);
                    }
                }
                Some(Tag::Icon(name)) => {
                    styles.push(Style { icon: Some(name.to_owned()), ..Style::of(&open, setting.size) });
                    runs.push(ICON, styles.len() - 1, Font::Regular, false);
                }
                tag => open.extend(tag.filter(|_| open.len() < MOST_OPEN_TAGS).map(opened)),
            }
            let style = styles.push_mut(Style::of(&open, setting.size));
            let (font, style) = (if style.is_bold { typeface.bold_font } else { typeface.font }, styles.len() - 1);
            let mut shown = shown_characters(run, setting.one_line);
            let run: String = shown.by_ref().take(most_characters - runs.count as usize).collect();
            if shown.next().is_some() {
                limit_reached!("a text shows {most_characters} characters here; the rest is left out");
            }
            for grapheme in run.graphemes(true) {
                if is_turned && (runs.text.is_empty() || runs.text.ends_with('\n')) {
                    runs.push(RIGHT_TO_LEFT_MARK, style, font, false);
                }
                runs.push(grapheme, style, fonts.for_emoji(grapheme).unwrap_or(font), true);
            }
        }
        let attributes = |number: usize, font| {
            let style: &Style = &styles[number];
            let mut attributes = fonts.attributes(font).metadata(number);
            if let Some(scale) = style.scale {
                let pixels = (metrics.font_size * scale).round().clamp(1.0, MAX_FONT_PIXELS);
                attributes =
                    attributes.metrics(Metrics::new(pixels, (pixels * metrics.line_height / metrics.font_size).ceil()));
            } else {
                attributes = attributes.metrics(metrics);
            }
            match style.icon {
                Some(_) => attributes.letter_spacing(0.2),
                None if style.is_italic => attributes.cache_key_flags(CacheKeyFlags::FAKE_ITALIC),
                None => attributes,
            }
        };
        let align = match (typeface.align, typeface.is_mirrored) {
            (Align::Center, _) => Some(cosmic_text::Align::Center),
            // Each paragraph begins at the side that its script does.
            (Align::Left, false) => None,
            (Align::Right, true) => Some(cosmic_text::Align::Left),
            (Align::Left, true) | (Align::Right, false) => Some(cosmic_text::Align::Right),
        };
        let (mut buffer, mut start, own) = (Buffer::new_empty(metrics), 0, fonts.attributes(typeface.font));
        match runs.runs[..] {
            [] => buffer.set_text("", &own, Shaping::Advanced, align),
            [(_, style, font)] => buffer.set_text(&runs.text, &attributes(style, font), Shaping::Advanced, align),
            _ => {
                let spans = runs.runs.iter().map(|&(end, style, font)| {
                    (&runs.text[std::mem::replace(&mut start, end)..end], attributes(style, font))
                });
                buffer.set_rich_text(spans, &own, Shaping::Advanced, align);
            }
        }
        Self { buffer, styles, characters: runs.characters }
    }

    pub fn wrap(&mut self, width: Option<f32>, fonts: &mut Fonts) {
        self.buffer.set_size(width, None);
        self.buffer.shape_until_scroll(&mut fonts.system, false);
    }

    pub fn extent(&self) -> Vec2 {
        let corners = self.buffer.layout_runs().map(|run| Vec2::new(run.line_w, run.line_top + run.line_height));
        corners.fold(Vec2::ZERO, Vec2::max).ceil()
    }

    /// The byte at which each line that the writer has begun does.
    fn line_starts(&self) -> Vec<usize> {
        let lengths = self.buffer.lines.iter().map(|line| line.text().len() + 1);
        lengths.scan(0, |next, length| Some(std::mem::replace(next, *next + length))).collect()
    }

    /// The byte and the top of each line that has nothing in it.
    pub fn empty_lines(&self) -> Vec<(usize, f32)> {
        let starts = self.line_starts();
        self.buffer
            .layout_runs()
            .filter(|run| run.glyphs.is_empty())
            .map(|run| (starts[run.line_i], run.line_top))
            .collect()
    }

    pub fn glyphs(&self, fonts: &Fonts) -> Vec<Placed> {
        let (starts, mut all) = (self.line_starts(), Vec::new());
        for run in self.buffer.layout_runs() {
            all.extend(run.glyphs.iter().map(|glyph| {
                let (physical, start) = (glyph.physical((0.0, run.line_y.round()), 1.0), starts[run.line_i]);
                Placed {
                    key: physical.cache_key,
                    pen: vec2(physical.x as f32, physical.y as f32),
                    cell: vec4(glyph.x, run.line_top, glyph.w, run.line_height),
                    style: glyph.metadata,
                    character: self.characters.get(start + glyph.start).copied().unwrap_or(0),
                    bytes: start + glyph.start..start + glyph.end,
                    runs_leftwards: glyph.level.is_rtl(),
                    is_thickened: self.styles[glyph.metadata].is_bold
                        && !fonts.is_bold(glyph.font_id, glyph.font_weight),
                }
            }));
        }
        all
    }
}
