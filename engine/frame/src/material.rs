use std::sync::Arc;

use glam::Vec4;
use lindwurm_shader::Program;

use crate::Image;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shading {
    Phong,
    Pbr,
    Unlit,
}

impl Shading {
    /// In the order of the schema's enum.
    pub const ALL: [Self; 3] = [Self::Phong, Self::Pbr, Self::Unlit];
}

/// The schema's `Material`, field for field; `default` gives the schema's defaults.
#[derive(Clone, Debug)]
pub struct Material {
    pub shading: Shading,
    pub diffuse_color: Vec4,
    pub specular_color: Vec4,
    pub ambient_color: Vec4,
    pub emissive_color: Vec4,
    pub shine: f32,
    pub metallic: f32,
    pub roughness: f32,
    pub diffuse_map: Option<Arc<Image>>,
    pub map_repeat: glam::Vec2,
    pub transparency: f32,
    pub cast_shadow: bool,
    pub receive_shadow: bool,
    pub backface_culling: bool,
    pub rendering_order: i32,
    /// With none, the scene pass's own program draws the material.
    pub surface: Option<Surface>,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            shading: Shading::Phong,
            diffuse_color: Vec4::ONE,
            specular_color: Vec4::new(0.3, 0.3, 0.3, 1.0),
            ambient_color: Vec4::ONE,
            emissive_color: Vec4::W,
            shine: 32.0,
            metallic: 0.0,
            roughness: 0.5,
            diffuse_map: None,
            map_repeat: glam::Vec2::ONE,
            transparency: 0.0,
            cast_shadow: true,
            receive_shadow: true,
            backface_culling: true,
            rendering_order: 0,
            surface: None,
        }
    }
}

/// What the schema's `Surface` adds to a material.
#[derive(Clone, Debug)]
pub struct Surface {
    pub program: Arc<Program>,
    /// By texture unit. Unit 0 falls back to the diffuse map, and any unit to white.
    pub images: Vec<(u32, Arc<Image>)>,
    pub blend: Blend,
    pub depth_test: bool,
    pub depth_writes: bool,
    pub color_writes: bool,
    /// Whether clockwise triangles are the back faces.
    pub backfacing: bool,
}

impl Surface {
    pub fn new(program: Arc<Program>) -> Self {
        let (images, blend) = (Vec::new(), Blend::REPLACE);
        Self { program, images, blend, depth_test: true, depth_writes: true, color_writes: true, backfacing: true }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Blend {
    pub source: BlendFactor,
    pub destination: BlendFactor,
}

impl Blend {
    pub const REPLACE: Self = Self { source: BlendFactor::One, destination: BlendFactor::Zero };
    pub const ALPHA: Self = Self { source: BlendFactor::SrcAlpha, destination: BlendFactor::OneMinusSrcAlpha };
}

/// OpenGL's factors. The constant is the material's diffuse colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BlendFactor {
    Zero,
    One,
    SrcColor,
    OneMinusSrcColor,
    SrcAlpha,
    OneMinusSrcAlpha,
    DstColor,
    OneMinusDstColor,
    DstAlpha,
    OneMinusDstAlpha,
    ConstantColor,
    OneMinusConstantColor,
    ConstantAlpha,
    OneMinusConstantAlpha,
    SrcAlphaSaturate,
}

impl BlendFactor {
    /// In the order of the schema's enum.
    pub const ALL: [Self; 15] = [
        Self::Zero,
        Self::One,
        Self::SrcColor,
        Self::OneMinusSrcColor,
        Self::SrcAlpha,
        Self::OneMinusSrcAlpha,
        Self::DstColor,
        Self::OneMinusDstColor,
        Self::DstAlpha,
        Self::OneMinusDstAlpha,
        Self::ConstantColor,
        Self::OneMinusConstantColor,
        Self::ConstantAlpha,
        Self::OneMinusConstantAlpha,
        Self::SrcAlphaSaturate,
    ];
}
