//! How a pass's pixels meet those that are there.

use lindwurm_base::schema_enum;

schema_enum! {
    /// OpenGL's factors. The constant is the material's diffuse colour.
    pub enum BlendFactor {
        Zero, One, SrcColor, OneMinusSrcColor, SrcAlpha, OneMinusSrcAlpha, DstColor, OneMinusDstColor, DstAlpha,
        OneMinusDstAlpha, ConstantColor, OneMinusConstantColor, ConstantAlpha, OneMinusConstantAlpha, SrcAlphaSaturate,
    }
    pub enum Comparison { Always, Never, Less, LessEqual, Equal, NotEqual, GreaterEqual, Greater }
    pub enum StencilAction { Keep, Zero, Replace, Increment, Decrement, Invert }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Blend {
    pub source: BlendFactor,
    pub destination: BlendFactor,
}

impl Blend {
    pub const REPLACE: Self = Self { source: BlendFactor::One, destination: BlendFactor::Zero };
    pub const ALPHA: Self = Self { source: BlendFactor::SrcAlpha, destination: BlendFactor::OneMinusSrcAlpha };
    pub const PREMULTIPLIED: Self = Self { source: BlendFactor::One, destination: BlendFactor::OneMinusSrcAlpha };
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stencil {
    pub test: Comparison,
    pub value: u8,
    pub drawn: StencilAction,
    pub failed: StencilAction,
    pub hidden: StencilAction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PassState {
    pub blend: Blend,
    /// Of distances: `Less` lets what is nearer through.
    pub depth: Comparison,
    pub depth_writes: bool,
    pub color_writes: bool,
    pub culls: bool,
    pub front_is_clockwise: bool,
    pub wireframe: bool,
    pub stencil: Stencil,
}

impl Default for PassState {
    fn default() -> Self {
        Self {
            blend: Blend::REPLACE,
            depth: Comparison::LessEqual,
            depth_writes: true,
            color_writes: true,
            culls: true,
            front_is_clockwise: false,
            wireframe: false,
            stencil: Stencil::default(),
        }
    }
}

impl PassState {
    /// For what lies flat on the picture.
    pub fn flat(blend: Blend) -> Self {
        Self { blend, depth: Comparison::Always, depth_writes: false, culls: false, ..Self::default() }
    }
}
