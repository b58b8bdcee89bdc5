//! The materials that mesh files bring with them.

use std::sync::Arc;

use glam::{Affine2, Vec3, Vec4};
use lindwurm_base::math;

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
    /// How much of the occlusion map's shade counts.
    pub occlusion: f32,
    /// Multiplies the finish's glass, thickness, clear coat and its roughness, in that order.
    pub finish_map: Option<Map>,
    pub coat_normal_map: Option<Map>,
    /// Multiplies the effect of the normal map and the bump map.
    pub bumpiness: f32,
    /// Its triangles' corners have an alpha that must be blended.
    pub has_vertex_alpha: bool,
    /// With none, every map lies as the vertices' `uv` says.
    pub placements: Option<Arc<MapPlacements>>,
    pub finish: Finish,
}

/// Of the diffuse, emissive, normal, roughness, occlusion, finish and coat normal maps.
pub type MapPlacements = [MapPlacement; 7];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MapPlacement {
    pub uses_second_uv: bool,
    pub transform: Affine2,
    /// Across and down.
    pub wrapping: [Wrapping; 2],
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Wrapping {
    #[default]
    Repeat,
    Clamp,
    Mirror,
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
            occlusion: 1.0,
            finish_map: None,
            coat_normal_map: None,
            bumpiness: 1.0,
            has_vertex_alpha: false,
            placements: None,
            finish: Finish::default(),
        }
    }
}

impl MeshMaterial {
    pub fn maps(&self) -> impl Iterator<Item = &Map> {
        let colors = [&self.diffuse_map, &self.specular_map, &self.emissive_map];
        let data = [&self.normal_map, &self.bump_map, &self.roughness_map, &self.occlusion_map];
        colors.into_iter().chain(data).chain([&self.finish_map, &self.coat_normal_map]).flatten()
    }
}

/// Glass and clear coat.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Finish {
    /// The share of light that goes through it.
    pub glass: f32,
    /// In the mesh's units; with 0 it bends no light.
    pub glass_thickness: f32,
    /// What is left of white light that has gone so far, as linear light.
    pub glass_filter: Vec3,
    pub refractive_index: f32,
    pub clear_coat: f32,
    pub clear_coat_roughness: f32,
    /// Multiplies the effect of the coat's normal map.
    pub coat_bumpiness: f32,
}

impl Finish {
    /// For its mesh at another size.
    pub fn scaled(self, scale: f32) -> Self {
        let glass_filter = self.glass_filter.map(|left| math::pow(left, scale));
        Self { glass_thickness: self.glass_thickness * scale, glass_filter, ..self }
    }
}

impl Default for Finish {
    fn default() -> Self {
        Self {
            glass: 0.0,
            glass_thickness: 0.0,
            glass_filter: Vec3::ONE,
            refractive_index: 1.5,
            clear_coat: 0.0,
            clear_coat_roughness: 0.0,
            coat_bumpiness: 1.0,
        }
    }
}
