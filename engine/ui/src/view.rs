use glam::{Vec2, Vec4, vec2, vec4};

/// Lengths are in pixels of a window this high, and grow with the window.
pub const REFERENCE_HEIGHT: f32 = 720.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ViewKind {
    Panel,
    Label,
    Button,
}

macro_rules! choices {
    ($($name:ident { $($value:ident),* })*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($value),* }

        impl $name {
            /// In the order of the schema's enum.
            pub const ALL: &[Self] = &[$(Self::$value),*];
        }
    )*};
}

choices! {
    Anchor { TopLeft, Top, TopRight, Left, Center, Right, BottomLeft, Bottom, BottomRight }
    Align { Left, Center, Right }
    Direction { Column, Row }
    Font { Regular, Bold, Mono }
}

impl Anchor {
    /// Where it lies in the window, in 0..1.
    pub(crate) fn fraction(self) -> Vec2 {
        vec2((self as u8 % 3).into(), (self as u8 / 3).into()) / 2.0
    }
}

/// The schema's `View`, field for field.
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    pub id: u64,
    pub kind: ViewKind,
    pub text: String,
    pub anchor: Anchor,
    pub offset: Vec2,
    /// The width, and the least height. Zero fits the content.
    pub size: Vec2,
    pub font: Font,
    pub font_size: f32,
    pub align: Align,
    pub color: Vec4,
    pub background: Vec4,
    pub padding: Vec2,
    pub corner_radius: f32,
    pub gap: f32,
    pub direction: Direction,
    pub children: Vec<View>,
}

impl View {
    /// A view with the schema's defaults for its class.
    pub fn new(kind: ViewKind, id: u64, text: impl Into<String>) -> Self {
        let label = Self {
            id,
            kind,
            text: text.into(),
            anchor: Anchor::TopLeft,
            offset: Vec2::ZERO,
            size: Vec2::ZERO,
            font: Font::Regular,
            font_size: 26.0,
            align: Align::Left,
            color: Vec4::ONE,
            background: Vec4::ZERO,
            padding: Vec2::ZERO,
            corner_radius: 10.0,
            gap: 12.0,
            direction: Direction::Column,
            children: Vec::new(),
        };
        match kind {
            ViewKind::Label => label,
            ViewKind::Button => Self {
                align: Align::Center,
                background: vec4(0.2, 0.42, 0.85, 1.0),
                padding: vec2(28.0, 10.0),
                ..label
            },
            ViewKind::Panel => Self {
                font: Font::Bold,
                font_size: 34.0,
                align: Align::Center,
                background: vec4(0.08, 0.09, 0.13, 0.94),
                padding: vec2(28.0, 24.0),
                corner_radius: 16.0,
                ..label
            },
        }
    }
}

/// Turns authored lengths into whole pixels that layout can work with, whatever a script put in them.
#[derive(Clone, Copy)]
pub(crate) struct Scale(pub f32);

impl Scale {
    pub fn signed(self, length: f32) -> f32 {
        let pixels = length * self.0;
        if pixels.is_nan() { 0.0 } else { pixels.clamp(-32_768.0, 32_768.0).round() }
    }

    pub fn length(self, length: f32) -> f32 {
        self.signed(length).max(0.0)
    }
}
