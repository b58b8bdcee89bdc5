//! A view as plain data. What bears on sizes ([`Layout`], [`Text`]) is apart from what does not ([`Place`], [`Look`]),
//! so that fading, recolouring or moving a view lays nothing out.

use glam::{Vec2, Vec4, vec2};

use crate::{Font, Typeface};

lindwurm_base::schema_enum! {
    pub enum Anchor { TopLeft, Top, TopRight, Left, Center, Right, BottomLeft, Bottom, BottomRight }
    pub enum Align { Left, Center, Right }
    pub enum Direction { Column, Row }
    pub enum Justify { Start, Center, End, Spread }
    pub enum AlignItems { Auto, Start, Center, End, Stretch }
    pub enum TextPlace { First, Last, Hidden }
}

impl Anchor {
    /// Where it lies in a box, in 0..1.
    pub fn fraction(self) -> Vec2 {
        vec2((self as u8 % 3).into(), (self as u8 / 3).into()) / 2.0
    }
}

/// Lengths are in the units of its [`Root`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct View {
    pub id: u64,
    pub layout: Layout,
    pub text: Text,
    pub place: Place,
    pub look: Look,
    pub role: Role,
    pub children: Vec<View>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Layout {
    /// The width, and the least height. Zero fits the content.
    pub size: Vec2,
    /// The size as a share of the holder's, where it is not zero.
    pub share: Vec2,
    pub grow: f32,
    pub padding: Vec2,
    pub gap: f32,
    pub direction: Direction,
    /// Unless it is zero, the children fill a grid.
    pub columns: u16,
    pub justify: Justify,
    pub align_items: AlignItems,
    /// It takes no room in its holder, and stands at its anchor there.
    pub floating: bool,
    pub scrolls: bool,
    /// Children that do not fit go on in further rows or columns.
    pub wraps: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Text {
    /// It may be [marked](lindwurm_base::rich::marked).
    pub content: String,
    pub typeface: Typeface,
    pub size: f32,
    /// By how much the player has enlarged it.
    pub magnification: f32,
    pub place: TextPlace,
    /// It is cut off where it would wrap, and takes a line's room even when empty.
    pub one_line: bool,
    /// It is typed into, and takes the room of so many lines.
    pub edited_lines: Option<u16>,
}

impl Default for Text {
    fn default() -> Self {
        let (content, typeface, place) = Default::default();
        Self { content, typeface, size: 0.0, magnification: 1.0, place, one_line: false, edited_lines: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    /// In 0..1 of the holder.
    pub anchor: Vec2,
    /// Inwards from an anchor at the right or bottom.
    pub offset: Vec2,
    /// A further offset, as a share of the holder's size.
    pub share: Vec2,
    /// In degrees, clockwise.
    pub angle: f32,
    pub zoom: f32,
    /// What it is turned and zoomed about, in 0..1 of itself.
    pub pivot: Vec2,
    /// How many seconds it takes to a new place, size, angle, zoom or opacity.
    pub transition: f32,
}

impl Default for Place {
    fn default() -> Self {
        let [anchor, offset, share] = [Vec2::ZERO; 3];
        Self { anchor, offset, share, angle: 0.0, zoom: 1.0, pivot: Vec2::splat(0.5), transition: 0.0 }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Look {
    pub color: Vec4,
    /// Its text has an outline even with something behind it.
    pub outlined: bool,
    pub background: Vec4,
    pub border: f32,
    pub border_color: Vec4,
    pub corner_radius: f32,
    /// How far it stands off what is behind it, which gives it a shadow and a sheen.
    pub elevation: f32,
    /// From solid (0) to unseen (1), for its children too.
    pub transparency: f32,
    pub picture: Option<Picture>,
    /// It has the focus, so it is scrolled into sight and gets a ring of this colour.
    pub focus: Option<Vec4>,
    pub selection: Option<Selection>,
    /// A scroll bar that the caller keeps: where its thumb begins and how long it is, in 0..1.
    pub bar: Option<Vec2>,
    /// How many characters of its text are shown, if not all.
    pub revealed: Option<u32>,
    /// These three are what its text's tags may name.
    pub accent: Vec4,
    pub muted: Vec4,
    pub icons: Vec<(String, Picture)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Picture {
    /// Into the interface's pictures.
    pub index: u32,
    /// x, y, width and height in 0..1.
    pub region: Vec4,
    /// Of the region, in its own pixels.
    pub size: Vec2,
    pub fit: Fit,
    pub tint: Vec4,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fit {
    Stretch,
    /// Keeps its shape, and shows all of it.
    Contain,
    /// Keeps its shape, and fills the view.
    Cover,
    /// So many of its pixels along each edge keep their size.
    Slice(f32),
}

/// Byte offsets into the text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Selection {
    pub caret: usize,
    pub other_end: usize,
    pub color: Vec4,
}

/// What a view does with the pointer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// Lets it through.
    #[default]
    Passive,
    /// Keeps it from what is behind.
    Backing,
    /// Lights up under it.
    Button,
    /// Is dragged along.
    Track,
    /// Places its caret.
    Field,
    /// Is a view's scroll bar.
    Bar,
}

/// A view that no other holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Root {
    pub view: View,
    /// Its part of the picture: x, y, width and height in pixels.
    pub area: Vec4,
    /// How many pixels a length of one is.
    pub scale: f32,
    /// The pixel that it stands on, in place of its anchor.
    pub above: Option<Vec2>,
    /// Covers the area behind it with this colour, and keeps the pointer from all that is there.
    pub shade: Option<Vec4>,
}

impl Root {
    /// Lengths are pixels of a picture 720 high, or 960 wide if it is narrower than that.
    pub fn new(view: View, screen: Vec2) -> Self {
        let scale = (screen / vec2(960.0, 720.0)).min_element();
        Self { view, area: Vec4::new(0.0, 0.0, screen.x, screen.y), scale, above: None, shade: None }
    }
}

impl View {
    /// White text on nothing.
    pub fn label(id: u64, content: impl Into<String>, font: Font, size: f32) -> Self {
        let typeface = Typeface { font, bold_font: Font::Bold, ..Typeface::default() };
        let text = Text { content: content.into(), typeface, size, ..Text::default() };
        Self { id, text, look: Look { color: Vec4::ONE, ..Look::default() }, ..Self::default() }
    }

    /// Whether its left and right are swapped, for a language that reads from right to left.
    pub(crate) fn is_mirrored(&self) -> bool {
        self.text.typeface.is_mirrored
    }

    pub(crate) fn has_the_shape_of(&self, other: &Self) -> bool {
        (&self.layout, &self.text, self.children.len()) == (&other.layout, &other.text, other.children.len())
            && self.children.iter().zip(&other.children).all(|(a, b)| a.has_the_shape_of(b))
    }
}

/// Turns authored lengths into whole pixels that layout can work with, whatever a script put in them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Scale(pub f32);

impl Scale {
    pub fn signed(self, length: f32) -> f32 {
        pixels(length * self.0)
    }

    pub fn length(self, length: f32) -> f32 {
        self.signed(length).max(0.0)
    }

    /// A line that is there at all is a pixel wide.
    pub fn line(self, width: f32) -> f32 {
        if width > 0.0 { self.length(width).max(1.0) } else { 0.0 }
    }
}

pub(crate) fn pixels(length: f32) -> f32 {
    if length.is_nan() { 0.0 } else { length.clamp(-32_768.0, 32_768.0).round() }
}
