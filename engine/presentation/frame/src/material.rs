use lindwurm_assets::Finish;
use std::sync::Arc;

use glam::{Vec2, Vec4};
use lindwurm_assets::{Alpha, Map, MapPlacements, MeshMaterial, Response};
use lindwurm_shader::Program;

use crate::{Inputs, PassState};

lindwurm_base::schema_enum! { pub enum Shading { Phong, Pbr, Unlit } }

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MaterialMap {
    Diffuse,
    Specular,
    Ambient,
    Emissive,
    Roughness,
    Normal,
    Bump,
    Reflection,
    Occlusion,
    Finish,
    CoatNormal,
}

impl MaterialMap {
    pub const ALL: [Self; 11] = [
        Self::Diffuse,
        Self::Specular,
        Self::Ambient,
        Self::Emissive,
        Self::Roughness,
        Self::Normal,
        Self::Bump,
        Self::Reflection,
        Self::Occlusion,
        Self::Finish,
        Self::CoatNormal,
    ];

    /// What programs call it. A device binds only 16, so maps that no material has together share a name.
    pub fn slot(self) -> &'static str {
        match self {
            Self::Diffuse => "diffuse_map",
            Self::Specular | Self::Finish => "specular_map",
            Self::Ambient | Self::Occlusion => "ambient_map",
            Self::Emissive => "emissive_map",
            Self::Roughness => "roughness_map",
            Self::Normal => "normal_map",
            Self::Bump | Self::CoatNormal => "bump_map",
            Self::Reflection => "reflection_map",
        }
    }

    pub fn is_data(self) -> bool {
        matches!(self, Self::Roughness | Self::Normal | Self::Bump | Self::Occlusion | Self::Finish | Self::CoatNormal)
    }
}

/// The schema's `Material`; `default` gives the schema's defaults, and no pass.
#[derive(Clone, Debug)]
pub struct Material {
    pub shading: Shading,
    /// With the opacity in `w`.
    pub diffuse_color: Vec4,
    pub specular_color: Vec4,
    pub ambient_color: Vec4,
    pub emissive_color: Vec4,
    pub shine: f32,
    pub shine_strength: f32,
    pub metallic: f32,
    pub roughness: f32,
    pub reflectivity: f32,
    pub bumpiness: f32,
    pub use_ambient_only: bool,
    /// By [`MaterialMap`].
    pub maps: [Option<Map>; MaterialMap::ALL.len()],
    pub map_repeat: Vec2,
    /// These three are as in [`MeshMaterial`].
    pub placements: Option<Arc<MapPlacements>>,
    pub occlusion: f32,
    pub has_vertex_alpha: bool,
    pub finish: Finish,
    pub alpha: Alpha,
    pub cast_shadow: bool,
    pub receive_shadow: bool,
    pub billboard: bool,
    /// Its diffuse map's alpha is the coverage of letters, whose edges are to stay sharp when they are enlarged.
    pub is_lettering: bool,
    /// Instances show parts of its maps, which must not run into each other.
    pub is_sheet: bool,
    /// Though unlit, it takes its ambient colour and the flat lights.
    pub takes_flat_light: bool,
    /// It lies on something solid, so it comes before all else that is seen through.
    pub is_decal: bool,
    pub margin: f32,
    /// Into [`Frame::passes`](crate::Frame::passes).
    pub passes: std::ops::Range<usize>,
}

/// One drawing of a material's models.
#[derive(Clone, Debug, Default)]
pub struct SurfacePass {
    /// With none, the scene pass's own.
    pub program: Option<Arc<Program>>,
    pub inputs: Inputs,
    pub state: PassState,
    pub order: i32,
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
            shine_strength: 1.0,
            metallic: 0.0,
            roughness: 0.5,
            reflectivity: 0.0,
            bumpiness: 1.0,
            use_ambient_only: false,
            maps: Default::default(),
            map_repeat: Vec2::ONE,
            placements: None,
            occlusion: 1.0,
            has_vertex_alpha: false,
            finish: Finish::default(),
            alpha: Alpha::Blended,
            cast_shadow: true,
            receive_shadow: true,
            billboard: false,
            is_lettering: false,
            is_sheet: false,
            takes_flat_light: false,
            is_decal: false,
            margin: 0.0,
            passes: 0..0,
        }
    }
}

impl Material {
    pub fn is_glass(&self) -> bool {
        self.finish.glass > 0.0 && self.shading != Shading::Unlit
    }

    pub fn map(&self, which: MaterialMap) -> Option<&Map> {
        self.maps[which as usize].as_ref()
    }
}

impl From<&MeshMaterial> for Material {
    fn from(from: &MeshMaterial) -> Self {
        let maps = MaterialMap::ALL.map(|which| match which {
            MaterialMap::Diffuse => from.diffuse_map.clone(),
            MaterialMap::Specular => from.specular_map.clone(),
            MaterialMap::Emissive => from.emissive_map.clone(),
            MaterialMap::Roughness => from.roughness_map.clone(),
            MaterialMap::Normal => from.normal_map.clone(),
            MaterialMap::Bump => from.bump_map.clone(),
            MaterialMap::Occlusion => from.occlusion_map.clone(),
            MaterialMap::Finish => from.finish_map.clone(),
            MaterialMap::CoatNormal => from.coat_normal_map.clone(),
            MaterialMap::Ambient | MaterialMap::Reflection => None,
        });
        let (diffuse_color, emissive_color) = (from.diffuse_color, from.emissive_color.extend(1.0));
        let material = Self {
            diffuse_color,
            emissive_color,
            maps,
            alpha: from.alpha,
            finish: from.finish,
            bumpiness: from.bumpiness,
            occlusion: from.occlusion,
            placements: from.placements.clone(),
            has_vertex_alpha: from.has_vertex_alpha,
            ..Self::default()
        };

        match from.response {
            Response::Phong { specular_color, shine } => {
                Self { specular_color: specular_color.extend(1.0), shine, ..material }
            }
            Response::Pbr { metallic, roughness } => Self { shading: Shading::Pbr, metallic, roughness, ..material },
            Response::Unlit => Self { shading: Shading::Unlit, ..material },
        }
    }
}
