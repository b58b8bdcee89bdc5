//! The materials that mesh files bring with them.

use std::sync::Arc;

use glam::{Vec3, Vec4};

use crate::Bitmap;

/// Colours are sRGB, as in markup.
#[derive(Clone, Debug, PartialEq)]
pub struct MeshMaterial {
    pub name: String,
    pub response: Response,
    /// With the opacity in `w`.
    pub diffuse_color: Vec4,
    pub emissive_color: Vec3,
    pub alpha: Alpha,
    pub two_sided: bool,
    pub diffuse_map: Option<Map>,
    pub specular_map: Option<Map>,
    pub emissive_map: Option<Map>,
    /// In tangent space, with green up.
    pub normal_map: Option<Map>,
    /// Heights.
    pub bump_map: Option<Map>,
    /// Roughness in green and metalness in blue.
    pub roughness_map: Option<Map>,
    /// In red.
    pub occlusion_map: Option<Map>,
}

/// How a surface answers to light.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Response {
    Phong { specular_color: Vec3, shine: f32 },
    Pbr { metallic: f32, roughness: f32 },
    Unlit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alpha {
    Ignored,
    /// What is less opaque than this is left out.
    Cutoff(f32),
    /// Blended, wherever the colour or its map is not opaque.
    Blended,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Map {
    pub bitmap: Arc<Bitmap>,
    /// Magnified without smoothing.
    pub crisp: bool,
    pub repeats: bool,
}

impl Default for MeshMaterial {
    fn default() -> Self {
        Self {
            name: String::new(),
            response: Response::Phong { specular_color: Vec3::splat(0.3), shine: 32.0 },
            diffuse_color: Vec4::ONE,
            emissive_color: Vec3::ZERO,
            alpha: Alpha::Blended,
            two_sided: false,
            diffuse_map: None,
            specular_map: None,
            emissive_map: None,
            normal_map: None,
            bump_map: None,
            roughness_map: None,
            occlusion_map: None,
        }
    }
}

impl MeshMaterial {
    pub fn maps(&self) -> impl Iterator<Item = &Map> {
        let colors = [&self.diffuse_map, &self.specular_map, &self.emissive_map];
        colors.into_iter().chain([&self.normal_map, &self.bump_map, &self.roughness_map, &self.occlusion_map]).flatten()
    }
}
